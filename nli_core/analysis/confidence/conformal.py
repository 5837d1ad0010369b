"""Conformal sets: the fewest L1s that hold the truth a given share of the time.

A set is the likeliest L1 and every other whose probability reaches a threshold. Of all rules with
the same coverage, thresholding calibrated probabilities gives the smallest sets on average.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nli_core.analysis.confidence.probabilities import Scored, balanced_weights
from nli_core.analysis.inference.rates import group_rates, overall_rate
from nli_core.analysis.source import RunTables

COVERAGE = 0.8
_PARTS = 5


@dataclass(frozen=True)
class SetQuality:
    """How the sets did on predictions that had no part in setting their threshold."""

    target: float
    threshold: float
    """The threshold for new essays, set on all the held-out predictions."""
    inherited: bool
    """Whether it was set on another corpus instead, so that `target` is no promise here."""
    coverage: float
    low: float
    high: float
    mean_size: float
    n: int
    by_label: pd.DataFrame
    """`label, n, coverage, low, high, mean_size`."""
    sizes: pd.DataFrame
    """`size, n, share`; the shares weight the L1s equally."""


def threshold(
    predictions: pd.DataFrame, labels: Sequence[str], coverage: float = COVERAGE
) -> float:
    """The highest threshold whose sets hold the truth `coverage` of the time, L1s weighted equally.

    With too few predictions to promise that coverage it is 0, and a set holds every L1.
    """
    scored = Scored.of(predictions, labels)
    return _threshold(_reach(scored), scored.gold, coverage)


def prediction_set(probabilities: Mapping[str, float], threshold: float) -> list[str]:
    """The likeliest L1 and the others that reach `threshold`, likeliest first."""
    ranked = sorted(probabilities, key=lambda label: -probabilities[label])
    return ranked[:1] + [label for label in ranked[1:] if probabilities[label] >= threshold]


def set_quality(
    predictions: pd.DataFrame,
    labels: Sequence[str],
    coverage: float = COVERAGE,
    given: float | None = None,
) -> SetQuality | None:
    """Coverage and size of each fold's sets under the other folds' threshold, or a `given` one.

    One fixed test split is dealt by writer into five parts, which serve as the folds.
    None without probabilities, or with fewer than two writers.
    """
    scored = Scored.of(predictions, labels)
    if not scored.writer.any():
        return None
    reach, parts = _reach(scored), _parts(scored)
    cut = np.full(len(scored), given, float)
    order = np.argsort(-reach)  # Sorted once, so that each part's own sort has nothing to do.
    falling, golds, owners = reach[order], scored.gold[order], parts[order]
    for part in range(parts.max() + 1) if given is None else ():
        others = owners != part
        cut[parts == part] = _threshold(falling[others], golds[others], coverage)
    covered = reach >= cut
    size = np.maximum((scored.probabilities >= cut[:, None]).sum(axis=1), 1)

    weight = balanced_weights(scored.gold)
    overall = overall_rate(covered, scored.writer, weight)
    rates = group_rates(scored.gold, covered, scored.writer)
    by_label = rates.assign(
        label=[labels[code] for code in rates.index],
        coverage=rates["rate"],
        mean_size=pd.Series(size).groupby(scored.gold).mean(),
    )[["label", "n", "coverage", "low", "high", "mean_size"]].reset_index(drop=True)
    sizes = pd.Series(weight).groupby(size).agg(n="size", share="sum")
    sizes = sizes.reindex(range(1, max(size.max(), min(len(labels), 4)) + 1), fill_value=0)
    return SetQuality(
        target=coverage,
        threshold=_threshold(falling, golds, coverage) if given is None else given,
        inherited=given is not None,
        coverage=overall["rate"],
        low=overall["low"],
        high=overall["high"],
        mean_size=float(weight @ size),
        n=len(scored),
        by_label=by_label,
        sizes=sizes.reset_index(names="size"),
    )


def threshold_of(run: RunTables, model: str) -> float:
    """The threshold of a model's shortlists. A scored corpus keeps that of the trained run."""
    given = run.info["evaluation"].get("thresholds", {}).get(model)
    return (
        threshold(run.predictions(model, prompt_withheld=True), run.labels)
        if given is None
        else given
    )


def quality_of(run: RunTables, model: str) -> SetQuality | None:
    """How those shortlists did on the run's essays, with the prompt withheld."""
    given = run.info["evaluation"].get("thresholds", {}).get(model)
    return set_quality(run.predictions(model, prompt_withheld=True), run.labels, given=given)


def _reach(scored: Scored) -> np.ndarray:
    """The highest threshold at which each row's set still holds the truth."""
    return np.where(scored.right, 1.0, scored.truth)


def _threshold(reach: np.ndarray, gold: np.ndarray, coverage: float) -> float:
    if not len(reach):
        return 0.0
    weight = balanced_weights(gold)
    order = np.argsort(-reach, kind="stable")
    # The usual (n + 1) / n, which leaves room for the new essay, with Kish's effective n.
    needed = coverage * (1 + weight @ weight)
    place = np.searchsorted(np.cumsum(weight[order]), needed - 1e-12)
    return float(reach[order[place]]) if place < len(reach) else 0.0


def _parts(scored: Scored) -> np.ndarray:
    folds = pd.factorize(scored.rows["fold"], use_na_sentinel=False)[0]
    if folds.any():
        return folds
    # Dealing the writers out in order of L1 gives every part its share of each L1.
    first_rows = np.unique(scored.writer, return_index=True)[1]
    place = np.empty_like(first_rows)
    place[np.argsort(scored.gold[first_rows], kind="stable")] = np.arange(len(place))
    return (place % _PARTS)[scored.writer]
