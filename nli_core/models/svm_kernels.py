"""The compiled inner loops of dual coordinate descent. `svm_dual` explains the method.

Numba cannot take a SciPy matrix, so a sparse matrix is passed as `CsrArrays`.

"Aligned" weights come from `svm_dual.aligned_weights`. They have a row for each feature, and that
row's values for up to 16 binary problems are read and written as one SIMD vector (`svm_simd`).
`lanes` is a tuple whose length is the length of such a vector; its contents are not used.

Indices are cast with `np.uintp` in the hottest loops. Numba then need not check for the negative
indices that count from the end.
"""

import numpy as np

from nli_core.models.svm_simd import load, multiply_add, prefetch, splat, store
from nli_core.system.compiling import kernel

CsrArrays = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The `data`, `indices` and `indptr` of a CSR matrix."""

Lanes = tuple[int, ...]

_LOOKAHEAD = 128
"""How many non-zeros ahead a feature's weights are requested from memory."""


@kernel
def count_rows(matrix: CsrArrays) -> int:
    """Return the number of rows."""
    _, _, indptr = matrix
    return len(indptr) - 1


@kernel
def row(matrix: CsrArrays, i: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the stored values of row `i`, and their columns."""
    data, indices, indptr = matrix
    return data[indptr[i] : indptr[i + 1]], indices[indptr[i] : indptr[i + 1]]


@kernel
def _score_row(
    data: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    first: int,
    out: np.ndarray,
    lanes: Lanes,
) -> None:
    """Set `out` to one sparse row's scores, for one vector of problems that starts at `first`.

    Most of the time would go in waiting for weights to arrive from memory, so each feature's are
    requested `_LOOKAHEAD` non-zeros before they are needed. The last loop takes the row's end,
    where there is nothing left to request.
    """
    width = weights.shape[1]
    count = len(data)
    # Two sums, so that each addition need not wait for the one before.
    even = odd = splat(0.0, lanes)
    for p in range(min(_LOOKAHEAD, count)):
        prefetch(weights, indices[p] * width + first)
    paired = max(count - _LOOKAHEAD, 0) // 2
    for pair in range(paired):
        p = 2 * pair
        prefetch(weights, indices[p + _LOOKAHEAD] * width + first)
        prefetch(weights, indices[p + _LOOKAHEAD + 1] * width + first)
        a = load(weights, indices[p] * width + first, lanes)
        b = load(weights, indices[p + 1] * width + first, lanes)
        even = multiply_add(splat(data[p], lanes), a, even)
        odd = multiply_add(splat(data[p + 1], lanes), b, odd)
    for p in range(2 * paired, count):
        a = load(weights, indices[p] * width + first, lanes)
        even = multiply_add(splat(data[p], lanes), a, even)
    store(out, 0, multiply_add(splat(1.0, lanes), even, odd))  # This is `even + odd`.


@kernel
def _add_row(
    data: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    first: int,
    steps: np.ndarray,
    lanes: Lanes,
) -> None:
    """Add a sparse row times `steps` to the weights of the vector of problems from `first` on."""
    width = weights.shape[1]
    step = load(steps, 0, lanes)
    for p in range(len(data)):
        at = indices[p] * width + first
        store(weights, at, multiply_add(splat(data[p], lanes), step, load(weights, at, lanes)))


@kernel
def sweep(
    order: np.ndarray,
    problem: tuple[CsrArrays, np.ndarray, np.ndarray],
    damping: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    state: tuple[np.ndarray, np.ndarray, np.ndarray],
    violations: np.ndarray,
    lanes: Lanes,
) -> None:
    """Visit the rows in `order`, and move each one's dual variables to their best values.

    This changes `state`, which holds the arrays of a `DualSolution`. It also sets each visited
    row's entry of `violations` to how far from optimal the row was: its largest projected gradient
    in any problem. `damping` holds the arrays of a `Damping`.
    """
    matrix, signs, ridge = problem
    heavy, corrections, bias_shares, squared_lengths = damping
    alpha, weights, bias = state
    scores = np.zeros(len(lanes), np.float32)
    steps = np.zeros(len(lanes), np.float32)
    for i in order:
        values, columns = row(matrix, i)
        violations[i] = 0
        for first in range(0, len(bias), len(lanes)):
            _score_row(values, columns, weights, first, scores, lanes)
            steps[:] = 0
            worst = 0.0
            for k in range(first, min(first + len(lanes), len(bias))):
                old = alpha[i, k]
                sign = signs[i, k]
                gradient = sign * (scores[k - first] + bias[k]) - 1 + ridge[i, k] * old
                # At zero, alpha cannot fall, so only a negative gradient is a violation.
                worst = max(worst, abs(gradient) if old > 0 else -gradient)
                # The step to the minimum along this variable, cut short where alpha would be < 0.
                change = max(-gradient / (squared_lengths[i] + ridge[i, k]), -old)
                alpha[i, k] += change
                bias[k] += change * sign * bias_shares[i]
                steps[k - first] = change * sign
            if worst > 0:
                violations[i] = max(violations[i], worst)
                _add_row(values, columns, weights, first, steps, lanes)
                # Take back the part of the step that the heavy columns do not follow.
                _add_row(corrections[i], heavy, weights, first, steps, lanes)


@kernel
def sum_of_squares(values: np.ndarray) -> float:
    """Add up the squares of `values`."""
    a = b = c = d = 0.0  # Four sums, so that each addition need not wait for the one before.
    for p in range(0, len(values) - 3, 4):
        a, b = a + values[p] ** 2, b + values[p + 1] ** 2
        c, d = c + values[p + 2] ** 2, d + values[p + 3] ** 2
    for value in values[len(values) // 4 * 4 :]:
        a += value**2
    return a + b + c + d


@kernel
def row_squares(matrix: CsrArrays) -> np.ndarray:
    """Compute each row's squared length. No row may list a column twice."""
    return np.array([sum_of_squares(row(matrix, i)[0]) for i in range(count_rows(matrix))])


@kernel
def column_squares(matrix: CsrArrays, chosen: np.ndarray, n_columns: int) -> np.ndarray:
    """Compute each column's sum of squares over the `chosen` rows."""
    squares = np.zeros(n_columns, np.float32)
    for i in chosen:
        values, columns = row(matrix, i)
        for p in range(len(values)):
            squares[np.uintp(columns[p])] += values[p] * values[p]
    return squares


@kernel
def extract_columns(
    matrix: CsrArrays, n_columns: int, heavy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `heavy` columns as a dense matrix, and each row's squared length without them.

    A row may list a column twice. So each row is first added up in a dense scratch row, which is
    set back to zero as it is read.
    """
    n_rows = count_rows(matrix)
    block = np.zeros((n_rows, len(heavy)), np.float32)
    squared_lengths = np.zeros(n_rows)
    scratch = np.zeros(n_columns, np.float32)
    for i in range(n_rows):
        values, columns = row(matrix, i)
        for p in range(len(values)):
            scratch[np.uintp(columns[p])] += values[p]
        for h in range(len(heavy)):
            block[i, h] = scratch[heavy[h]]
            scratch[heavy[h]] = 0
        total = 0.0
        for p in range(len(values)):
            value = np.float64(scratch[np.uintp(columns[p])])
            scratch[np.uintp(columns[p])] = 0
            total += value * value
        squared_lengths[i] = total
    return block, squared_lengths


@kernel
def multiply(matrix: CsrArrays, weights: np.ndarray) -> np.ndarray:
    """Compute `matrix @ weights` in double precision. SciPy would copy both to do this."""
    data, indices, indptr = matrix
    out = np.zeros((len(indptr) - 1, weights.shape[1]))
    for i in range(len(out)):
        for p in range(indptr[i], indptr[i + 1]):
            value = np.float64(data[p])
            j = indices[p]
            for k in range(weights.shape[1]):
                out[i, k] += value * weights[j, k]
    return out


@kernel
def add_rows(matrix: CsrArrays, factors: np.ndarray, weights: np.ndarray, lanes: Lanes) -> None:
    """Add `matrix.T @ factors` to aligned `weights`, one vector of problems at a time."""
    steps = np.zeros(len(lanes), np.float32)
    for i in range(len(factors)):
        values, columns = row(matrix, i)
        for first in range(0, factors.shape[1], len(lanes)):
            row_factors = factors[i, first : first + len(lanes)]
            steps[:] = 0
            steps[: len(row_factors)] = row_factors
            _add_row(values, columns, weights, first, steps, lanes)


@kernel
def dot_rows(matrix: CsrArrays, weights: np.ndarray, lanes: Lanes) -> np.ndarray:
    """Compute `matrix @ weights` for aligned `weights`, in single precision."""
    out = np.zeros((count_rows(matrix), weights.shape[1]), np.float32)
    for i in range(len(out)):
        values, columns = row(matrix, i)
        for first in range(0, weights.shape[1], len(lanes)):
            _score_row(values, columns, weights, first, out[i, first:], lanes)
    return out
