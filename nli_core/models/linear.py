"""A fitted linear model, as a run stores it and as scoring uses it.

`Weighting` turns counts into feature values, much as a fitted `TfidfTransformer` does, and
`LinearModel` turns feature values into one logit for each L1. Neither needs a compiler.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from nli_core.models.calibration import Calibration

_HIGHEST_LEVEL = 127
"""A stored weight is one signed byte, and this value stands for its feature's largest weight."""


@dataclass(frozen=True)
class Weighting:
    """The features that one fit kept, and how it scales them.

    A feature has an id in the run's vocabulary, and a column in this fit's matrices. The n-grams
    take the first columns. The dense features, which are numbers such as a length, take the rest.

    An n-gram's value is `log(1 + count) * scale`, and then each view is brought to its norm.
    A dense feature's value is `(x - centre) * scale`, clipped to its limit, or 0 if x is missing.
    """

    ids: np.ndarray
    """The feature id of each column."""
    scales: np.ndarray
    """The scale of each column. For an n-gram it is a power of the idf."""
    views: np.ndarray
    """For each n-gram, the index of its view in the recipe."""
    norms: np.ndarray
    """For each view, the Euclidean length that its values have in every row."""
    dense_columns: np.ndarray
    """For each dense feature, its position among all the vocabulary's dense features."""
    centres: np.ndarray
    """For each dense feature, its mean in training."""
    limits: np.ndarray
    """For each dense feature, its largest absolute value."""

    @property
    def n_ngrams(self) -> int:
        """The number of columns that are n-grams."""
        return len(self.views)

    @cached_property
    def column_of(self) -> np.ndarray:
        """For each n-gram id, its column, or -1 if this fit left the n-gram out.

        The last entry is an extra -1, so `take(ids, mode="clip")` also answers for larger ids.
        """
        ngram_ids = self.ids[: self.n_ngrams]
        columns = np.full(ngram_ids.max(initial=-1) + 2, -1, np.int32)
        columns[ngram_ids] = np.arange(len(ngram_ids))
        return columns

    def dense_values(self, dense: np.ndarray) -> np.ndarray:
        """Pick this fit's features from the raw numbers in `dense`, and scale them."""
        centred = dense[:, self.dense_columns] - self.centres
        values = centred * self.scales[self.n_ngrams :]
        return np.nan_to_num(np.clip(values, -self.limits, self.limits))

    def transform(self, counts: sparse.csr_array, dense: np.ndarray) -> sparse.csr_array:
        """Turn n-gram counts, with a column per feature id, and raw numbers into feature values.

        This is for a few rows. `fitting.matrices.build_matrix` does the same for a corpus.
        """
        n_rows = counts.shape[0]
        n_dense = len(self.dense_columns)
        values, columns, indptr = self._ngram_values(counts)

        # Each row's dense features go after its n-grams.
        row_ends = np.repeat(indptr[1:], n_dense)
        values = np.insert(values, row_ends, self.dense_values(dense).ravel())
        columns = np.insert(columns, row_ends, np.tile(np.arange(n_dense) + self.n_ngrams, n_rows))
        indptr += np.arange(n_rows + 1) * n_dense
        shape = (n_rows, len(self.ids))
        return sparse.csr_array((values.astype(np.float32), columns, indptr), shape=shape)

    def _ngram_values(self, counts: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Weight the n-grams that this fit kept. Return the three arrays of a CSR matrix."""
        columns = self.column_of.take(counts.indices, mode="clip")
        kept = np.flatnonzero(columns >= 0)
        columns = columns[kept]
        indptr = np.searchsorted(kept, counts.indptr)
        values = np.log1p(counts.data[kept]) * self.scales[columns]

        # The values of one view in one row form a group, which is brought to the view's norm.
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(indptr))
        views = self.views[columns]
        groups = rows * len(self.norms) + views
        group_lengths = np.sqrt(np.bincount(groups, weights=values**2))
        values *= self.norms[views] / group_lengths[groups]
        return values, columns, indptr


@dataclass(frozen=True)
class LinearModel:
    """A fitted model, whose scores are `values @ weights + bias`."""

    weighting: Weighting
    weights: np.ndarray
    """A row for each feature, and a column for each L1."""
    bias: np.ndarray
    means: np.ndarray
    """Each feature's mean value in the training rows. Contributions are measured from it."""

    def scores(self, values: sparse.csr_array) -> np.ndarray:
        """Score each row of feature values for each L1. A calibrated model's scores are logits."""
        return (values @ self.weights).astype(np.float64) + self.bias

    def calibrated(self, calibration: Calibration) -> "LinearModel":
        """Return a model whose weights and bias include the calibration."""
        # Adding one number to all logits changes no probability, so the weights can be centred.
        matrix = calibration.matrix - calibration.matrix.mean(axis=1, keepdims=True)
        weights = self.weights @ matrix.astype(np.float32)
        bias = self.bias @ matrix + calibration.offsets
        return replace(self, weights=weights, bias=bias)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the arrays that a run stores, which are rounded to keep it small."""
        arrays = {field.name: getattr(self.weighting, field.name) for field in fields(Weighting)}
        # The ids rise, so their differences compress well.
        arrays["id_steps"] = np.diff(arrays.pop("ids"), prepend=0).astype(np.int32)
        arrays["peaks"], arrays["levels"] = _round_to_bytes(self.weights)
        arrays["bias"] = self.bias
        arrays["means"] = self.means.astype(np.float16)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "LinearModel":
        """Rebuild a model from the result of `to_arrays`."""
        stored_names = [field.name for field in fields(Weighting) if field.name != "ids"]
        stored = {name: arrays[name] for name in stored_names}
        weighting = Weighting(ids=np.cumsum(arrays["id_steps"]), **stored)
        weight_per_level = arrays["peaks"].astype(np.float32) / _HIGHEST_LEVEL
        weights = arrays["levels"] * weight_per_level[:, None]
        return cls(weighting, weights, arrays["bias"], arrays["means"].astype(np.float32))


def _round_to_bytes(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each feature's largest absolute weight, and each weight in 127ths of that."""
    peaks = np.abs(weights).max(axis=1, initial=1e-4).astype(np.float16)
    levels = weights * (_HIGHEST_LEVEL / peaks.astype(np.float32))[:, None]
    # In place, because there can be millions of weights.
    np.clip(levels, -_HIGHEST_LEVEL, _HIGHEST_LEVEL, out=levels)
    np.rint(levels, out=levels)
    return peaks, levels.astype(np.int8)
