"""Shortlists of L1s that hold the true one a given share of the time, by conformal prediction.

A shortlist, or conformal set, is the likeliest L1 and every other whose probability reaches a
threshold. Its coverage is how often it holds the truth. Of all rules with the same coverage,
thresholding calibrated probabilities gives the smallest sets on average.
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
"""Into how many parts a single test split is dealt, to stand in for folds."""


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
    """Find the highest threshold whose sets have the `coverage`, with L1s weighted equally.

    With too few predictions to promise that coverage it is 0, and a set holds every L1.
    """
    scored = Scored.of(predictions, labels)
    return _find_threshold(_covering_thresholds(scored), scored.gold, coverage)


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
    """Measure the coverage and size of the sets.

    Each fold gets the threshold that the other folds give, unless one is `given` for all. None
    without probabilities, or with fewer than two writers.
    """
    scored = Scored.of(predictions, labels)
    if not scored.writer.any():  # Writers are numbered from 0.
        return None
    covering = _covering_thresholds(scored)
    if given is None:
        overall_threshold, row_thresholds = _thresholds_by_fold(scored, covering, coverage)
    else:
        overall_threshold = given
        row_thresholds = np.full(len(scored), given, float)
    covered = covering >= row_thresholds
    n_reaching = (scored.probabilities >= row_thresholds[:, None]).sum(axis=1)
    size = np.maximum(n_reaching, 1)

    weight = balanced_weights(scored.gold)
    overall = overall_rate(covered, scored.writer, weight)
    return SetQuality(
        target=coverage,
        threshold=overall_threshold,
        inherited=given is not None,
        coverage=overall["rate"],
        low=overall["low"],
        high=overall["high"],
        mean_size=float(weight @ size),
        n=len(scored),
        by_label=_coverage_by_label(scored, labels, covered, size),
        sizes=_count_sizes(size, weight, len(labels)),
    )


def threshold_of(run: RunTables, model: str) -> float:
    """Return the threshold of a model's shortlists. A scored corpus keeps the trained run's."""
    inherited = _inherited_threshold(run, model)
    if inherited is not None:
        return inherited
    return threshold(run.predictions(model, prompt_withheld=True), run.labels)


def quality_of(run: RunTables, model: str) -> SetQuality | None:
    """Measure how a model's shortlists did on the run's essays, with the prompt withheld."""
    predictions = run.predictions(model, prompt_withheld=True)
    return set_quality(predictions, run.labels, given=_inherited_threshold(run, model))


def _inherited_threshold(run: RunTables, model: str) -> float | None:
    return run.info["evaluation"].get("thresholds", {}).get(model)


def _coverage_by_label(
    scored: Scored, labels: Sequence[str], covered: np.ndarray, size: np.ndarray
) -> pd.DataFrame:
    table = group_rates(scored.gold, covered, scored.writer).rename(columns={"rate": "coverage"})
    table["label"] = [labels[code] for code in table.index]
    table["mean_size"] = pd.Series(size).groupby(scored.gold).mean()
    return table[["label", "n", "coverage", "low", "high", "mean_size"]].reset_index(drop=True)


def _count_sizes(size: np.ndarray, weight: np.ndarray, n_labels: int) -> pd.DataFrame:
    """Count the sets of each size. Sizes up to 4 get a row even if no set has them."""
    table = pd.Series(weight).groupby(size).agg(n="size", share="sum")
    largest = max(size.max(), min(n_labels, 4))
    return table.reindex(range(1, largest + 1), fill_value=0).reset_index(names="size")


def _covering_thresholds(scored: Scored) -> np.ndarray:
    """For each row, find the highest threshold at which its set still holds the true L1."""
    return np.where(scored.right, 1.0, scored.truth)


def _thresholds_by_fold(
    scored: Scored, covering: np.ndarray, coverage: float
) -> tuple[float, np.ndarray]:
    """Return the threshold that all the rows give, and each row's from the other folds."""
    folds = _folds_of(scored)
    order = np.argsort(-covering)  # Sorted once, so that each fold's own sort has nothing to do.
    sorted_covering = covering[order]
    sorted_gold = scored.gold[order]
    sorted_folds = folds[order]

    row_thresholds = np.empty(len(scored))
    for fold in range(folds.max() + 1):
        others = sorted_folds != fold
        own_threshold = _find_threshold(sorted_covering[others], sorted_gold[others], coverage)
        row_thresholds[folds == fold] = own_threshold
    return _find_threshold(sorted_covering, sorted_gold, coverage), row_thresholds


def _find_threshold(covering: np.ndarray, gold: np.ndarray, coverage: float) -> float:
    """Lower the threshold, row by row, until the covered rows weigh enough."""
    if not len(covering):
        return 0.0
    weight = balanced_weights(gold)
    order = np.argsort(-covering, kind="stable")
    # The usual (n + 1) / n, which leaves room for the new essay, with Kish's effective n.
    needed = coverage * (1 + weight @ weight)
    last = np.searchsorted(np.cumsum(weight[order]), needed - 1e-12)
    if last == len(covering):
        return 0.0
    return float(covering[order[last]])


def _folds_of(scored: Scored) -> np.ndarray:
    """Number each row's fold from 0. A single test split is dealt by writer into `_PARTS`."""
    folds = pd.factorize(scored.rows["fold"], use_na_sentinel=False)[0]
    if folds.any():
        return folds
    # Dealing the writers out in order of L1 gives every part its share of each L1.
    _, first_rows = np.unique(scored.writer, return_index=True)
    writers_by_l1 = np.argsort(scored.gold[first_rows], kind="stable")
    part_of_writer = np.empty_like(first_rows)
    part_of_writer[writers_by_l1] = np.arange(len(first_rows)) % _PARTS
    return part_of_writer[scored.writer]
