"""Summaries of an essay's sentence confidences, which the stack appends to its features."""

from collections.abc import Sequence

import numpy as np

_COLUMNS = (
    ("avg", "mean"),
    ("stddev", "standard deviation"),
    ("prod", "product"),
    ("top3", "highest"),
    ("top3", "second highest"),
    ("top3", "third highest"),
    ("top3", "lowest"),
    ("top3", "second lowest"),
    ("top3", "third lowest"),
)
STATISTICS = tuple(dict.fromkeys(statistic for statistic, _ in _COLUMNS))


def statistic_names(labels: Sequence[str]) -> list[str]:
    """A readable name for each column of `summarise`."""
    return [
        f"{name} of the sentence scores for {label}" for _, name in _COLUMNS for label in labels
    ]


def statistic_columns(statistics: Sequence[str], n_labels: int) -> np.ndarray:
    """Which columns of `summarise` belong to the given statistics."""
    return np.repeat([statistic in statistics for statistic, _ in _COLUMNS], n_labels)


def summarise(confidences: np.ndarray) -> np.ndarray:
    """One essay's statistics, from one row of probabilities per sentence.

    The product is taken in logs and relative to chance, or it would mostly measure the number of
    sentences. An essay of one or two sentences repeats its last value among the top three.
    """
    n_sentences, n_labels = confidences.shape
    rising = np.sort(confidences, axis=0)
    three = np.minimum(np.arange(3), n_sentences - 1)
    product = np.log(np.maximum(confidences, 1e-9) * n_labels).sum(axis=0)
    parts = [confidences.mean(axis=0), confidences.std(axis=0), product]
    return np.vstack([*parts, rising[::-1][three], rising[three]]).ravel()
