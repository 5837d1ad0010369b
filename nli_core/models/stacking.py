"""The sentence statistics, which are the extra features of the paper's stacked models.

The sentence model gives each sentence of an essay a probability, or confidence, for each L1. A
stacked model, or "stack", sees summaries of those, such as each L1's mean over the sentences.
"""

from collections.abc import Sequence

import numpy as np

# Each summary takes one column per L1. First is the statistic that a recipe asks for, then a name.
_SUMMARIES = (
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
STATISTICS = tuple(dict.fromkeys(statistic for statistic, _ in _SUMMARIES))
"""The values that `Recipe.statistics` may hold."""


def statistic_names(labels: Sequence[str]) -> list[str]:
    """Return a readable name for each value of `sentence_statistics`."""
    return [
        f"{name} of the sentence scores for {label}" for _, name in _SUMMARIES for label in labels
    ]


def statistic_columns(statistics: Sequence[str], n_labels: int) -> np.ndarray:
    """Return a mask of the values of `sentence_statistics` that belong to the given statistics."""
    return np.repeat([statistic in statistics for statistic, _ in _SUMMARIES], n_labels)


def sentence_statistics(confidences: np.ndarray) -> np.ndarray:
    """Compute one essay's statistics, as a vector, from one row of probabilities per sentence."""
    n_sentences, n_labels = confidences.shape
    mean = confidences.mean(axis=0)
    deviation = confidences.std(axis=0)
    # In logs and relative to chance, or the product would mostly measure the number of sentences.
    log_product = np.log(np.maximum(confidences, 1e-9) * n_labels).sum(axis=0)

    # An essay of one or two sentences repeats its last value to make three.
    first_three = np.minimum(np.arange(3), n_sentences - 1)
    ascending = np.sort(confidences, axis=0)
    highest = ascending[::-1][first_three]
    lowest = ascending[first_three]
    return np.vstack([mean, deviation, log_product, highest, lowest]).ravel()
