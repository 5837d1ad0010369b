"""One answer for each writer, from all of their held-out essays together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nli_core.analysis.scores.metrics import summary

_LEAST_PROBABILITY = 1e-6
"""An imported model's 0 must not outweigh all of a writer's other essays."""
_FEWEST_WRITERS = 5


@dataclass(frozen=True)
class WriterTotals:
    """What each writer's essays say together."""

    writers: pd.DataFrame
    """`writer, gold, essays`. A writer who has two labels has two rows."""
    scores: np.ndarray
    """For each of those and each L1, the sum of the log-probabilities, or else of the answers."""
    has_probabilities: bool


def writer_totals(predictions: pd.DataFrame, labels: Sequence[str]) -> WriterTotals:
    """Add up each writer's predictions. Unless all of them have probabilities, each is one vote."""
    probabilities = predictions[[f"p_{label}" for label in labels]].to_numpy(float)
    has_probabilities = not np.isnan(probabilities).any()
    if has_probabilities:
        values = np.log(probabilities.clip(min=_LEAST_PROBABILITY))
    else:
        values = predictions["predicted"].to_numpy()[:, None] == np.array(labels, object)
    groups = predictions.groupby(["writer", "gold"], sort=False, dropna=False)
    scores = np.zeros((groups.ngroups, len(labels)))
    np.add.at(scores, groups.ngroup().to_numpy(), values)
    writers = groups["id"].nunique().rename("essays").reset_index()
    return WriterTotals(writers, scores, has_probabilities)


def score_per_writer(predictions: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame | None:
    """The `summary` of single essays and of whole writers, with `unit` "essay" and "writer".

    Both rows are about the writers who have several essays. None if there are too few of those.
    """
    has_several = predictions.groupby("writer", dropna=False)["id"].transform("nunique") > 1
    essays = predictions[has_several]
    if essays["writer"].nunique() < _FEWEST_WRITERS:
        return None
    totals = writer_totals(essays, labels)
    # Tied votes fall at random, or the first L1 of the alphabet would win them all.
    jitter = 1e-9 * np.random.default_rng(0).random(totals.scores.shape)
    answers = np.array(labels, object)[(totals.scores + jitter).argmax(axis=1)]
    if not totals.has_probabilities:
        answers[totals.scores.sum(axis=1) == 0] = None
    writers = totals.writers.assign(predicted=answers)
    return pd.DataFrame(
        [{"unit": "essay", **summary(essays)}, {"unit": "writer", **summary(writers)}]
    )
