"""Prediction rows as arrays, for the statistics that rest on probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Scored:
    """The predictions that have a probability for every L1. L1s and writers are numbered."""

    rows: pd.DataFrame
    probabilities: np.ndarray
    gold: np.ndarray
    writer: np.ndarray

    @classmethod
    def of(cls, predictions: pd.DataFrame, labels: Sequence[str]) -> "Scored":
        """Read the `gold`, `writer` and `p_<L1>` columns of a table of predictions."""
        matrix = predictions.reindex(columns=[f"p_{label}" for label in labels]).to_numpy(float)
        gold = pd.Index(labels).get_indexer(predictions["gold"])
        usable = (gold >= 0) & ~np.isnan(matrix).any(axis=1)
        rows = predictions[usable]
        writer = pd.factorize(rows["writer"], sort=True, use_na_sentinel=False)[0]
        return cls(rows, matrix[usable], gold[usable], writer)

    def __len__(self) -> int:
        return len(self.gold)

    @property
    def truth(self) -> np.ndarray:
        """The probability that each row gives to its true L1."""
        return self.probabilities[np.arange(len(self)), self.gold]

    @property
    def confidence(self) -> np.ndarray:
        """The probability of each row's likeliest L1."""
        return self.probabilities.max(axis=1)

    @property
    def right(self) -> np.ndarray:
        """Whether each row's likeliest L1 is the true one."""
        return self.probabilities.argmax(axis=1) == self.gold


def has_probabilities(predictions: pd.DataFrame, labels: Sequence[str]) -> bool:
    """Whether any row has a probability for every L1."""
    return len(Scored.of(predictions, labels)) > 0


def balanced_weights(gold: np.ndarray) -> np.ndarray:
    """Row weights that add up to 1 and give each L1 that occurs the same total."""
    counts = np.bincount(gold)
    return 1 / (counts[gold] * np.count_nonzero(counts))
