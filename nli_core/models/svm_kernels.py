"""The solver's inner loops. A matrix is the tuple `(data, indices, indptr)` of a CSR matrix."""

import numpy as np

from nli_core.models.svm_simd import kernel, load, multiply_add, prefetch, splat, store

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]
Lanes = tuple[int, ...]

_AHEAD = 48
"""How many non-zeros ahead a feature's weights are requested from memory."""


@kernel
def _dot(
    data: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    first: int,
    out: np.ndarray,
    lanes: Lanes,
) -> None:
    """Set `out` to one row times the weights of the classes from `first` on."""
    width, count = weights.shape[1], len(data)
    # Two sums, so that each addition need not wait for the one before.
    even = odd = splat(0.0, lanes)
    for p in range(min(_AHEAD, count)):
        prefetch(weights, indices[p] * width + first)
    paired = max(count - _AHEAD, 0) // 2
    for pair in range(paired):
        p = 2 * pair
        prefetch(weights, indices[p + _AHEAD] * width + first)
        prefetch(weights, indices[p + _AHEAD + 1] * width + first)
        a = load(weights, indices[p] * width + first, lanes)
        b = load(weights, indices[p + 1] * width + first, lanes)
        even = multiply_add(splat(data[p], lanes), a, even)
        odd = multiply_add(splat(data[p + 1], lanes), b, odd)
    for p in range(2 * paired, count):
        a = load(weights, indices[p] * width + first, lanes)
        even = multiply_add(splat(data[p], lanes), a, even)
    store(out, 0, multiply_add(splat(1.0, lanes), even, odd))


@kernel
def _add(
    data: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    first: int,
    steps: np.ndarray,
    lanes: Lanes,
) -> None:
    """Add one row, times each class's step, to the weights of the classes from `first` on."""
    width, step = weights.shape[1], load(steps, 0, lanes)
    for p in range(len(data)):
        at = indices[p] * width + first
        store(weights, at, multiply_add(splat(data[p], lanes), step, load(weights, at, lanes)))


@kernel
def sweep(
    rows: Rows,
    order: np.ndarray,
    norms: np.ndarray,
    signs: np.ndarray,
    ridge: np.ndarray,
    alpha: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    lanes: Lanes,
) -> float:
    """Minimise over each row's dual variables in turn. Return the largest projected gradient."""
    data, indices, indptr = rows
    classes = signs.shape[1]
    scores = np.zeros(len(lanes), np.float32)
    steps = np.zeros(len(lanes), np.float32)
    worst = 0.0
    for i in order:
        values, columns = data[indptr[i] : indptr[i + 1]], indices[indptr[i] : indptr[i + 1]]
        for first in range(0, classes, len(lanes)):
            _dot(values, columns, weights, first, scores, lanes)
            steps[:] = 0
            moved = False
            for k in range(first, min(first + len(lanes), classes)):
                old = alpha[i, k]
                gradient = signs[i, k] * (scores[k - first] + bias[k]) - 1 + ridge[i, k] * old
                if old > 0 or gradient < 0:
                    worst = max(worst, abs(gradient))
                    alpha[i, k] = max(old - gradient / (norms[i] + 1 + ridge[i, k]), 0.0)
                    steps[k - first] = (alpha[i, k] - old) * signs[i, k]
                    bias[k] += steps[k - first]
                    moved = True
            if moved:
                _add(values, columns, weights, first, steps, lanes)
    return worst


@kernel
def squared_norms(rows: Rows, n_columns: int) -> np.ndarray:
    """Each row's squared length, also when a row lists a column twice."""
    data, indices, indptr = rows
    norms = np.zeros(len(indptr) - 1)
    dense = np.zeros(n_columns, np.float32)
    for i in range(len(norms)):
        values, columns = data[indptr[i] : indptr[i + 1]], indices[indptr[i] : indptr[i + 1]]
        total = 0.0
        for p in range(len(values)):
            dense[np.uintp(columns[p])] += values[p]
        for p in range(len(values)):
            total += np.float64(dense[np.uintp(columns[p])]) ** 2
            dense[np.uintp(columns[p])] = 0
        norms[i] = total
    return norms


@kernel
def multiply(rows: Rows, weights: np.ndarray) -> np.ndarray:
    """`X @ weights` in double precision. SciPy would copy both to do this."""
    data, indices, indptr = rows
    out = np.zeros((len(indptr) - 1, weights.shape[1]))
    for i in range(len(out)):
        for p in range(indptr[i], indptr[i + 1]):
            value, j = np.float64(data[p]), indices[p]
            for k in range(weights.shape[1]):
                out[i, k] += value * weights[j, k]
    return out


@kernel
def add_transposed(rows: Rows, factors: np.ndarray, out: np.ndarray) -> None:
    """Add `X.T @ factors` to `out`."""
    data, indices, indptr = rows
    for i in range(len(factors)):
        for p in range(indptr[i], indptr[i + 1]):
            value, j = data[p], indices[p]
            for k in range(factors.shape[1]):
                out[j, k] += value * factors[i, k]
