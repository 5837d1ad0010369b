"""Dual coordinate descent (Hsieh et al., 2008), for all the binary problems of an SVM at once.

Each training row has a dual variable `alpha >= 0` in each problem, and the weights are the sum of
the rows times `alpha * signs`. A "sweep" visits the rows in random order, moves each one's `alpha`
to its best value given the others, and updates the weights to match. With the squared hinge loss,
a row's cost enters only as `ridge = 1 / (2 * cost)`, which is added to its squared length.

LIBLINEAR does the same, one problem after another. But the time for a sparse row goes in fetching
its features' weights from memory. Here the weights of one feature for up to 16 problems share a
cache line, so one fetch serves them all.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from nli_core.models import svm_kernels as kernels
from nli_core.models.svm_damping import ColumnExtractor, Damping
from nli_core.models.svm_kernels import CsrArrays

_FLOATS_PER_CACHE_LINE = 16

_MOST_REVISITS = 20

_FINEST_TOL = 1e-5
"""Single precision cannot resolve a smaller gradient."""


def csr_arrays(X: Any, dtype: Any = np.float32) -> CsrArrays:
    """Return `X` as the arrays of a CSR matrix. Values that are so stored are not copied."""
    X = X.tocsr() if sparse.issparse(X) else sparse.csr_array(X)
    return (
        np.ascontiguousarray(X.data, dtype),
        np.ascontiguousarray(X.indices),
        np.ascontiguousarray(X.indptr, np.int64),
    )


def _lanes(n_problems: int) -> kernels.Lanes:
    """Choose the length of the kernels' SIMD vectors, and return a tuple of that length.

    A tuple's length is part of its type, so Numba compiles a kernel for each vector length.
    """
    for n_lanes in (1, 4, 8):
        if n_problems <= n_lanes:
            return (0,) * n_lanes
    return (0,) * _FLOATS_PER_CACHE_LINE


def aligned_weights(n_features: int, n_problems: int) -> np.ndarray:
    """Make zero weights, with a row for each feature, in the layout that the kernels need.

    The rows are padded with extra columns to a whole number of SIMD vectors. The array begins at
    the start of a cache line, so that no vector lies across two.
    """
    n_lanes = len(_lanes(n_problems))
    width = math.ceil(n_problems / n_lanes) * n_lanes
    size = n_features * width
    memory = np.zeros(size + _FLOATS_PER_CACHE_LINE, np.float32)
    address_in_floats = memory.ctypes.data // memory.itemsize
    skip = -address_in_floats % _FLOATS_PER_CACHE_LINE
    return memory[skip : skip + size].reshape(n_features, width)


def combine_rows(matrix: CsrArrays, n_features: int, factors: np.ndarray) -> np.ndarray:
    """Compute `matrix.T @ factors`, as aligned weights."""
    n_problems = factors.shape[1]
    weights = aligned_weights(n_features, n_problems)
    kernels.add_rows(matrix, factors, weights, _lanes(n_problems))
    return weights


def multiply_rows(matrix: CsrArrays, weights: np.ndarray, n_problems: int) -> np.ndarray:
    """Compute `matrix @ weights` for aligned weights, without the columns of padding."""
    return kernels.dot_rows(matrix, weights, _lanes(n_problems))[:, :n_problems]


@dataclass
class DualSolution:
    """The solver's state, which `descend` improves in place until it solves the SVM."""

    alpha: np.ndarray
    """The dual variables, of shape (n_samples, n_problems)."""
    weights: np.ndarray
    """Aligned weights. At convergence they are `X.T @ (alpha * signs)`."""
    bias: np.ndarray
    """The intercept of each problem."""

    @property
    def n_problems(self) -> int:
        """The number of binary problems. `weights` may have more columns, as padding."""
        return len(self.bias)

    @classmethod
    def start(
        cls, matrix: CsrArrays, n_features: int, signs: np.ndarray, alpha: np.ndarray | None = None
    ) -> Self:
        """Begin at zero, or at the dual variables of an earlier fit to the same samples."""
        if alpha is None:
            n_problems = signs.shape[1]
            weights = aligned_weights(n_features, n_problems)
            return cls(np.zeros(signs.shape), weights, np.zeros(n_problems))
        signed_alpha = alpha * signs
        weights = combine_rows(matrix, n_features, signed_alpha)
        return cls(alpha, weights, signed_alpha.sum(axis=0))

    def descend(
        self,
        matrix: CsrArrays,
        signs: np.ndarray,
        costs: np.ndarray,
        *,
        tol: float,
        max_iter: int,
        rng: np.random.Generator,
        extract_columns: ColumnExtractor | None = None,
    ) -> tuple[int, bool]:
        """Sweep until no row's violation, which is its projected gradient, exceeds `tol`.

        Return the number of sweeps, and whether the descent converged within `max_iter` of them.
        """
        tol = max(tol, _FINEST_TOL)
        used_rows = np.flatnonzero(costs.any(axis=1))
        ridge = 0.5 / np.maximum(costs, 1e-100)
        damping = Damping(matrix, len(self.weights), used_rows, ridge, extract_columns)
        all_violations = np.zeros(len(signs))

        def sweep(rows: np.ndarray) -> np.ndarray:
            """Visit some rows in random order, and return the violations that they had."""
            kernels.sweep(
                rng.permutation(rows),
                (matrix, signs, ridge),
                (
                    damping.columns,
                    damping.corrections,
                    damping.bias_shares,
                    damping.squared_lengths,
                ),
                (self.alpha, self.weights, self.bias),
                all_violations,
                _lanes(self.n_problems),
            )
            return all_violations[rows]

        for n_sweeps in range(1, max_iter + 1):
            violations = sweep(used_rows)
            move, score_change = damping.catch_up_move(self.alpha * signs, self.weights, self.bias)
            # Several more such moves may be to come, hence the smaller limit.
            has_caught_up = score_change <= max(tol / 4, _FINEST_TOL)
            if violations.max() <= tol and has_caught_up:
                return n_sweeps, True
            self.weights[damping.columns, : self.n_problems] += move[:-1]
            self.bias += move[-1]
            _revisit_slow_rows(sweep, used_rows, violations, tol)
        return max_iter, False


def _revisit_slow_rows(
    sweep: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, violations: np.ndarray, tol: float
) -> None:
    """Spend up to one more sweep's work on the rows that lag, such as near-duplicates."""
    threshold = max(2 * np.median(violations), tol / 2)
    slow_rows = rows[violations > threshold]
    visits_left = len(rows)
    for _ in range(_MOST_REVISITS):
        if not 0 < len(slow_rows) <= visits_left:
            break
        visits_left -= len(slow_rows)
        still_slow = sweep(slow_rows) > threshold / 2
        slow_rows = slow_rows[still_slow]
