"""Whether a model's confidence can be believed, and what it is good for.

Probabilities assume equal priors, so the calibration figures weight the L1s equally. Top-k accuracy
and abstention count every row once, as accuracy does. All need rows that have probabilities.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nli_core.analysis.confidence.probabilities import Rows, Scored, balanced_weights
from nli_core.analysis.inference.rates import group_rates, overall_rate

BINS = 10
_SIMULATIONS = 200
_MOST_SIMULATED_ROWS = 20_000
_MOST_NOISE = 0.12  # With more noise than this, even a poor model would pass as calibrated.


@dataclass(frozen=True)
class Calibration:
    """A model's confidence against how often it is right, with the L1s weighted equally."""

    n: int
    error: float
    """The expected calibration error."""
    noise: float
    """What `error` stays below 95% of the time, for a perfect model on as many rows."""
    confidence: float
    """The mean probability of the model's answers."""
    accuracy: float
    low: float
    high: float
    """`low` to `high` is the 95% interval of the accuracy."""

    @property
    def verdict(self) -> str:
        """The figures in a word or two."""
        if self.confidence > self.high:
            return "overconfident"
        if self.confidence < self.low:
            return "underconfident"
        if self.error > self.noise:
            return "calibrated only on average"
        return "well calibrated" if self.noise <= _MOST_NOISE else "too little tested to judge"


def reliability(predictions: Rows, labels: Sequence[str]) -> pd.DataFrame:
    """Put the predictions in bins by confidence, and compute each bin's accuracy.

    The columns are `start, end, n, share, confidence, accuracy, low, high`. A bin holds the
    confidences above `start` and up to `end`. Empty bins are left out.
    """
    scored = Scored.of(predictions, labels)
    weight = balanced_weights(scored.gold)
    bin_of_row = _bin_of(scored.confidence)
    table = group_rates(bin_of_row, scored.right, scored.writer, weight)

    bins = table.index
    table["start"] = bins / BINS
    table["end"] = (bins + 1) / BINS
    table["share"] = np.bincount(bin_of_row, weight)[bins]
    table["confidence"] = np.bincount(bin_of_row, weight * scored.confidence)[bins] / table["share"]
    table = table.rename(columns={"rate": "accuracy"}).reset_index(drop=True)
    return table[["start", "end", "n", "share", "confidence", "accuracy", "low", "high"]]


def expected_calibration_error(predictions: Rows, labels: Sequence[str]) -> float:
    """Average the distance of confidence from accuracy over bins, with L1s weighted equally."""
    scored = Scored.of(predictions, labels)
    differences = balanced_weights(scored.gold) * (scored.right - scored.confidence)
    by_bin = np.bincount(_bin_of(scored.confidence), differences)
    return float(np.abs(by_bin).sum())


def calibration(predictions: Rows, labels: Sequence[str]) -> Calibration:
    """Measure the calibration error, and what is needed to judge it."""
    scored = Scored.of(predictions, labels)
    weight = balanced_weights(scored.gold)
    accuracy = overall_rate(scored.right, scored.writer, weight)
    return Calibration(
        n=len(scored),
        error=expected_calibration_error(scored, labels),
        noise=_simulate_noise(scored.confidence, weight),
        confidence=float(weight @ scored.confidence),
        accuracy=accuracy["rate"],
        low=accuracy["low"],
        high=accuracy["high"],
    )


def _simulate_noise(confidence: np.ndarray, weight: np.ndarray) -> float:
    """Find the calibration error's 95th percentile, were each row right as often as it is sure."""
    rng = np.random.default_rng(0)
    bin_of_row = _bin_of(confidence)
    if len(confidence) > _MOST_SIMULATED_ROWS:  # A bin's difference is then as good as normal.
        variances = np.bincount(bin_of_row, weight**2 * confidence * (1 - confidence))
        differences = rng.normal(0, np.sqrt(variances), (10 * _SIMULATIONS, len(variances)))
    else:
        simulations = []
        for _ in range(_SIMULATIONS):
            right = rng.random(len(confidence)) < confidence
            simulations.append(np.bincount(bin_of_row, weight * (right - confidence)))
        differences = np.array(simulations)
    errors = np.abs(differences).sum(axis=1)
    return float(np.quantile(errors, 0.95))


def top_k_accuracy(predictions: Rows, labels: Sequence[str]) -> pd.DataFrame:
    """Compute how often the true L1 is among the k likeliest, for each k.

    The columns are `k, n, accuracy, low, high, chance`.
    """
    scored = Scored.of(predictions, labels)
    truth = scored.truth[:, None]
    is_likelier = scored.probabilities > truth
    # Ties go to the earlier label, as in `argmax`.
    is_earlier = np.arange(len(labels)) < scored.gold[:, None]
    wins_tie = (scored.probabilities == truth) & is_earlier
    rank_of_truth = (is_likelier | wins_tie).sum(axis=1) + 1

    n_present = np.count_nonzero(np.bincount(scored.gold))
    rows = []
    for k in range(1, len(labels) + 1):
        rate = overall_rate(rank_of_truth <= k, scored.writer)
        rows.append({"k": k, **rate, "chance": min(k / n_present, 1)})
    return pd.DataFrame(rows).rename(columns={"rate": "accuracy"})


def accuracy_by_coverage(predictions: Rows, labels: Sequence[str], steps: int = 20) -> pd.DataFrame:
    """Compute the accuracy of a model that abstains when its confidence is below a threshold.

    The columns are `threshold, coverage, n, accuracy, low, high`. Coverage is the share of rows
    answered. It rises to 1 in `steps` steps, or fewer: rows of equal confidence stay together.
    """
    scored = Scored.of(predictions, labels)
    order = np.argsort(scored.confidence)
    confidence = scored.confidence[order]
    right = scored.right[order]
    writer = scored.writer[order]

    n_answered = np.ceil(np.arange(1, steps + 1) * len(scored) / steps).astype(int)
    thresholds = np.unique(confidence[len(scored) - n_answered])
    rows = []
    for threshold in thresholds[::-1]:
        first = np.searchsorted(confidence, threshold)
        rate = overall_rate(right[first:], writer[first:])
        rows.append({"threshold": threshold, "coverage": rate["n"] / len(scored), **rate})
    return pd.DataFrame(rows).rename(columns={"rate": "accuracy"})


def rows_to_quote(top_k: pd.DataFrame, by_coverage: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Choose the row of each table that a summary quotes.

    They are three guesses, or fewer among few L1s, and the surest quarter of the answers.
    """
    guesses = min(3, len(top_k) // 2)
    surest_quarter = by_coverage[by_coverage["coverage"] >= 0.25].iloc[0]
    return top_k.iloc[guesses - 1], surest_quarter


def _bin_of(confidence: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.arange(1, BINS) / BINS, confidence)
