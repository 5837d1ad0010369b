"""The writers whose essays, taken together, speak most against their label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nli_core.analysis.scores.writers import WriterTotals, writer_totals

SWAPPED_SHARE = 0.05
LISTED = 20
"""How many writers from the top of the list are shown, and judged by the `SwapTrial`."""

_TRIALS = 200


@dataclass(frozen=True)
class SwapTrial:
    """How well the list finds labels that were swapped at random, on average over many trials."""

    writers: int
    swapped: int
    """How many writers got another L1 in each trial."""
    top: int
    """How many writers from the top of the list were looked at."""
    precision: float
    """The share of those who had a swapped label."""
    recall: float
    """The share of the swapped labels that were among them."""
    chance: float
    """The precision of a list in random order."""


def doubtful_labels(predictions: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """`writer, gold, suggested, essays, strength` where another L1 beats the label.

    `Run.doubtful_labels` describes the table.
    """
    totals = writer_totals(predictions, labels)
    gold = pd.Index(labels).get_indexer(totals.writers["gold"])
    suggested, strength = _best_other_l1(totals.scores, gold)
    table = totals.writers.assign(suggested=np.array(labels)[suggested], strength=strength)
    table = table[table["strength"] > 0].sort_values("strength", ascending=False, kind="stable")
    table = table[["writer", "gold", "suggested", "essays", "strength"]].reset_index(drop=True)
    table.attrs["swap_trial"] = vars(_swap_trial(totals, gold))
    table.attrs["unit"] = "log-odds" if totals.has_probabilities else "votes"
    return table


def _best_other_l1(scores: np.ndarray, gold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each writer's best other L1, and its lead over their label."""
    rows = np.arange(len(scores))
    others = scores.copy()
    others[rows, gold] = -np.inf
    return others.argmax(axis=1), others.max(axis=1) - scores[rows, gold]


def _swap_trial(totals: WriterTotals, gold: np.ndarray) -> SwapTrial:
    """Give some writers another L1, rank all again, and count those that reach the top.

    The models are not trained again. A writer's own label never reached the model that held them
    out, so this only leaves out the harm that the other wrong labels would do to it.
    """
    random = np.random.default_rng(0)
    n_writers, n_labels = totals.scores.shape
    n_swapped = max(round(SWAPPED_SHARE * n_writers), 1)
    top = min(LISTED, n_writers)
    _, unswapped = _best_other_l1(totals.scores, gold)
    found = 0
    for _ in range(_TRIALS):
        swapped = random.choice(n_writers, n_swapped, replace=False)
        shifts = random.integers(1, max(n_labels, 2), n_swapped)
        wrong = (gold[swapped] + shifts) % n_labels
        strength = unswapped.copy()
        _, strength[swapped] = _best_other_l1(totals.scores[swapped], wrong)
        strength += 1e-9 * random.random(n_writers)  # Ties fall at random.
        first = np.argpartition(-strength, top - 1)[:top]
        found += int(np.isin(first, swapped).sum())
    found_per_trial = found / _TRIALS
    return SwapTrial(
        writers=n_writers,
        swapped=n_swapped,
        top=top,
        precision=found_per_trial / top,
        recall=found_per_trial / n_swapped,
        chance=n_swapped / n_writers,
    )
