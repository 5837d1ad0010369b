"""The solver's inner loops. A matrix is the tuple `(data, indices, indptr)` of a CSR matrix."""

import numpy as np

from nli_core.compiling import kernel
from nli_core.models.svm_simd import load, multiply_add, prefetch, splat, store

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]
Lanes = tuple[int, ...]

_AHEAD = 128
"""How many non-zeros ahead a feature's weights are requested from memory."""


@kernel
def row(rows: Rows, i: int) -> tuple[np.ndarray, np.ndarray]:
    """The values and the columns of one row."""
    data, indices, indptr = rows
    return data[indptr[i] : indptr[i + 1]], indices[indptr[i] : indptr[i + 1]]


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
    order: np.ndarray,
    problem: tuple[Rows, np.ndarray, np.ndarray],
    damping: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    state: tuple[np.ndarray, np.ndarray, np.ndarray],
    violations: np.ndarray,
    lanes: Lanes,
) -> None:
    """Minimise over each row's dual variables in turn, and note its largest projected gradient."""
    rows, signs, ridge = problem
    heavy, corrections, bias_shares, norms = damping
    alpha, weights, bias = state
    scores = np.zeros(len(lanes), np.float32)
    steps = np.zeros(len(lanes), np.float32)
    for i in order:
        values, columns = row(rows, i)
        violations[i] = 0
        for first in range(0, len(bias), len(lanes)):
            _dot(values, columns, weights, first, scores, lanes)
            steps[:] = 0
            worst = 0.0
            for k in range(first, min(first + len(lanes), len(bias))):
                old, sign = alpha[i, k], signs[i, k]
                gradient = sign * (scores[k - first] + bias[k]) - 1 + ridge[i, k] * old
                worst = max(worst, abs(gradient) if old > 0 else -gradient)
                change = max(-gradient / (norms[i] + ridge[i, k]), -old)
                alpha[i, k] += change
                bias[k] += change * sign * bias_shares[i]
                steps[k - first] = change * sign
            if worst > 0:
                violations[i] = max(violations[i], worst)
                _add(values, columns, weights, first, steps, lanes)
                _add(corrections[i], heavy, weights, first, steps, lanes)


@kernel
def square(values: np.ndarray) -> float:
    """The sum of squares."""
    a = b = c = d = 0.0  # Four sums, so that each addition need not wait for the one before.
    for p in range(0, len(values) - 3, 4):
        a, b = a + values[p] ** 2, b + values[p + 1] ** 2
        c, d = c + values[p + 2] ** 2, d + values[p + 3] ** 2
    for value in values[len(values) // 4 * 4 :]:
        a += value**2
    return a + b + c + d


@kernel
def row_squares(rows: Rows) -> np.ndarray:
    """Each row's squared length, if it lists no column twice."""
    return np.array([square(row(rows, i)[0]) for i in range(len(rows[2]) - 1)])


@kernel
def column_squares(rows: Rows, chosen: np.ndarray, n_columns: int) -> np.ndarray:
    """Each column's sum of squares over the chosen rows."""
    squares = np.zeros(n_columns, np.float32)
    for i in chosen:
        values, columns = row(rows, i)
        for p in range(len(values)):
            squares[np.uintp(columns[p])] += values[p] * values[p]
    return squares


@kernel
def survey(rows: Rows, n_columns: int, heavy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `heavy` columns as a dense matrix, and each row's squared length without them.

    A row may list a column twice.
    """
    n_rows = len(rows[2]) - 1
    block, norms = np.zeros((n_rows, len(heavy)), np.float32), np.zeros(n_rows)
    dense = np.zeros(n_columns, np.float32)
    for i in range(n_rows):
        values, columns = row(rows, i)
        for p in range(len(values)):
            dense[np.uintp(columns[p])] += values[p]
        for h in range(len(heavy)):
            block[i, h], dense[heavy[h]] = dense[heavy[h]], 0
        total = 0.0
        for p in range(len(values)):
            value = np.float64(dense[np.uintp(columns[p])])
            dense[np.uintp(columns[p])] = 0
            total += value * value
        norms[i] = total
    return block, norms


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
def add_rows(rows: Rows, factors: np.ndarray, weights: np.ndarray, lanes: Lanes) -> None:
    """Add `X.T @ factors` to aligned `weights`, a vector of classes at a time."""
    steps = np.zeros(len(lanes), np.float32)
    for i in range(len(factors)):
        values, columns = row(rows, i)
        for first in range(0, factors.shape[1], len(lanes)):
            own = factors[i, first : first + len(lanes)]
            steps[:] = 0
            steps[: len(own)] = own
            _add(values, columns, weights, first, steps, lanes)


@kernel
def dot_rows(rows: Rows, weights: np.ndarray, lanes: Lanes) -> np.ndarray:
    """`X @ weights` for aligned `weights`, in single precision."""
    out = np.zeros((len(rows[2]) - 1, weights.shape[1]), np.float32)
    for i in range(len(out)):
        values, columns = row(rows, i)
        for first in range(0, weights.shape[1], len(lanes)):
            _dot(values, columns, weights, first, out[i, first:], lanes)
    return out
