"""Compiled loops that drop features from a matrix and its weights, without copying either."""

import numpy as np

from nli_core.models.svm_kernels import CsrArrays, sum_of_squares
from nli_core.system.compiling import kernel


@kernel
def column_counts(matrix: CsrArrays, n_columns: int) -> np.ndarray:
    """Count each column's values. `np.bincount` would copy the indices to twice their size."""
    _, indices, indptr = matrix
    counts = np.zeros(n_columns, np.int32)
    for p in range(indptr[-1]):
        counts[np.uintp(indices[p])] += 1
    return counts


@kernel
def compact_columns(matrix: CsrArrays, new_numbers: np.ndarray) -> np.ndarray:
    """Give each column its new number in place, and drop those whose new number is negative.

    The values that stay move to the front of the arrays, which keep their lengths. Return each
    row's new squared length.
    """
    data, indices, indptr = matrix
    old_start = n_kept = np.uintp(0)
    squares = np.zeros(len(indptr) - 1)
    for i in range(1, len(indptr)):
        new_start = n_kept
        old_end = np.uintp(indptr[i])
        for p in range(old_start, old_end):
            # Writing always and advancing sometimes avoids a branch that cannot be predicted.
            column = new_numbers[np.uintp(indices[p])]
            data[n_kept] = data[p]
            indices[n_kept] = max(column, 0)  # Leave no -1 behind, since SciPy trusts every index.
            n_kept += np.uintp(column >= 0)
        squares[i - 1] = sum_of_squares(data[new_start:n_kept])
        old_start = old_end
        indptr[i] = n_kept
    return squares


@kernel
def compact_rows(weights: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Move the kept rows to the front, and return a view of them."""
    count = 0
    for j in range(len(weights)):
        if kept[j]:
            for k in range(weights.shape[1]):
                weights[count, k] = weights[j, k]
            count += 1
    return weights[:count]
