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
    """The error that a perfectly calibrated model stays below 95% of the time on as many rows."""
    confidence: float
    accuracy: float
    low: float
    high: float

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
    """`start, end, n, share, confidence, accuracy, low, high` of each bin that has rows.

    A bin holds the confidences above `start` and up to `end`.
    """
    scored = Scored.of(predictions, labels)
    weight, place = balanced_weights(scored.gold), _bin_of(scored.confidence)
    rates = group_rates(place, scored.right, scored.writer, weight)
    share = np.bincount(place, weight)[rates.index]
    return rates.assign(
        start=rates.index / BINS,
        end=(rates.index + 1) / BINS,
        share=share,
        confidence=np.bincount(place, weight * scored.confidence)[rates.index] / share,
        accuracy=rates["rate"],
    )[["start", "end", "n", "share", "confidence", "accuracy", "low", "high"]].reset_index(
        drop=True
    )


def expected_calibration_error(predictions: Rows, labels: Sequence[str]) -> float:
    """The mean gap between confidence and accuracy over equal-width bins, L1s weighted equally."""
    scored = Scored.of(predictions, labels)
    gaps = balanced_weights(scored.gold) * (scored.right - scored.confidence)
    return float(np.abs(np.bincount(_bin_of(scored.confidence), gaps)).sum())


def calibration(predictions: Rows, labels: Sequence[str]) -> Calibration:
    """The calibration error, with what is needed to judge it."""
    scored = Scored.of(predictions, labels)
    weight, confidence = balanced_weights(scored.gold), scored.confidence
    accuracy = overall_rate(scored.right, scored.writer, weight)
    return Calibration(
        n=len(scored),
        error=expected_calibration_error(scored, labels),
        noise=_noise(confidence, weight),
        confidence=float(weight @ confidence),
        accuracy=accuracy["rate"],
        low=accuracy["low"],
        high=accuracy["high"],
    )


def _noise(confidence: np.ndarray, weight: np.ndarray) -> float:
    """The 95th percentile of the error, were each row right just as often as it is sure."""
    random, place = np.random.default_rng(0), _bin_of(confidence)
    if len(confidence) > _MOST_SIMULATED_ROWS:  # A bin's gap is then as good as normal.
        spread = np.sqrt(np.bincount(place, weight**2 * confidence * (1 - confidence)))
        gaps = random.normal(0, spread, (10 * _SIMULATIONS, len(spread)))
    else:
        draws = (random.random(len(confidence)) < confidence for _ in range(_SIMULATIONS))
        gaps = np.array([np.bincount(place, weight * (right - confidence)) for right in draws])
    return float(np.quantile(np.abs(gaps).sum(axis=1), 0.95))


def top_k_accuracy(predictions: Rows, labels: Sequence[str]) -> pd.DataFrame:
    """`k, n, accuracy, low, high, chance`: how often the truth is among the k likeliest L1s."""
    scored = Scored.of(predictions, labels)
    truth, earlier = scored.truth[:, None], np.arange(len(labels)) < scored.gold[:, None]
    # Ties go to the earlier label, as in `argmax`.
    ahead = (scored.probabilities > truth) | ((scored.probabilities == truth) & earlier)
    ranks, present = ahead.sum(axis=1) + 1, np.count_nonzero(np.bincount(scored.gold))
    rows = [
        {"k": k, **overall_rate(ranks <= k, scored.writer), "chance": min(k / present, 1)}
        for k in range(1, len(labels) + 1)
    ]
    return pd.DataFrame(rows).rename(columns={"rate": "accuracy"})


def accuracy_by_coverage(predictions: Rows, labels: Sequence[str], steps: int = 20) -> pd.DataFrame:
    """`threshold, coverage, n, accuracy, low, high` if the model abstains below each threshold.

    Coverage rises to 1 in `steps` steps, or fewer: rows of equal confidence stay together.
    """
    scored = Scored.of(predictions, labels)
    order = np.argsort(scored.confidence)
    confidence, right, writer = scored.confidence[order], scored.right[order], scored.writer[order]
    kept = -(-np.arange(1, steps + 1) * len(scored) // steps)
    rows = []
    for cut in np.unique(confidence[len(scored) - kept])[::-1]:
        first = np.searchsorted(confidence, cut)
        rate = overall_rate(right[first:], writer[first:])
        rows.append({"threshold": cut, "coverage": rate["n"] / len(scored), **rate})
    return pd.DataFrame(rows).rename(columns={"rate": "accuracy"})


def rows_to_quote(top_k: pd.DataFrame, by_coverage: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The rows to quote: three guesses, or fewer among few L1s; and the surest quarter."""
    guesses = min(3, len(top_k) // 2)
    return top_k.iloc[guesses - 1], by_coverage[by_coverage["coverage"] >= 0.25].iloc[0]


def _bin_of(confidence: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.arange(1, BINS) / BINS, confidence)
