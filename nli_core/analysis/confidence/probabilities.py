"""The `Scored` class: predictions as arrays, for the statistics that need probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from nli_core.analysis.scores.metrics import positions


@dataclass(frozen=True)
class Scored:
    """The predictions that have a probability for every L1.

    Attributes
    ----------
    rows : DataFrame
        Those predictions.
    probabilities : ndarray
        A row for each of them, and a column for each L1.
    gold, writer : ndarray of int
        The column of each row's true L1, and its writer as a number from 0.
    """

    rows: pd.DataFrame
    probabilities: np.ndarray
    gold: np.ndarray
    writer: np.ndarray

    @classmethod
    def of(cls, predictions: "Rows", labels: Sequence[str]) -> "Scored":
        """Read the `gold`, `writer` and `p_<L1>` columns. A `Scored` is returned as it is."""
        if isinstance(predictions, Scored):
            return predictions
        matrix, gold, usable = _read_columns(predictions, labels)
        if not usable.all():
            predictions = predictions[usable]
            matrix = matrix[usable]
            gold = gold[usable]
        writer = pd.factorize(predictions["writer"], use_na_sentinel=False)[0]
        return cls(predictions, matrix, gold, writer)

    def __len__(self) -> int:
        return len(self.gold)

    @cached_property
    def truth(self) -> np.ndarray:
        """The probability that each row gives to its true L1."""
        return self.probabilities[np.arange(len(self)), self.gold]

    @cached_property
    def confidence(self) -> np.ndarray:
        """The probability of each row's likeliest L1."""
        return self.probabilities.max(axis=1)

    @cached_property
    def right(self) -> np.ndarray:
        """Whether each row's likeliest L1 is the true one."""
        return self.probabilities.argmax(axis=1) == self.gold


Rows: TypeAlias = pd.DataFrame | Scored
"""Predictions. Several statistics of a large table are quicker from one `Scored`."""


def _read_columns(
    rows: pd.DataFrame, labels: Sequence[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the probabilities, the column of the true L1, and which rows have both in full."""
    matrix = rows.reindex(columns=[f"p_{label}" for label in labels]).to_numpy(float)
    gold = positions(rows["gold"], labels)
    usable = (gold >= 0) & ~np.isnan(matrix).any(axis=1)
    return matrix, gold, usable


def has_probabilities(predictions: pd.DataFrame, labels: Sequence[str]) -> bool:
    """Whether any row has a probability for every L1."""
    _, _, usable = _read_columns(predictions, labels)
    return bool(usable.any())


def balanced_weights(gold: np.ndarray) -> np.ndarray:
    """Row weights that add up to 1 and give each L1 that occurs the same total."""
    counts = np.bincount(gold)
    return 1 / (counts[gold] * np.count_nonzero(counts))
