"""Newton's method on the primal, for the data on which coordinate descent is slow.

That is data with few features, or with features of very unequal scale.
"""

from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.sparse.linalg import LinearOperator, cg

from nli_core.models import svm_kernels as kernels
from nli_core.models.svm_dual import rows_of

_FEW_FEATURES, _FEW_DENSE_FEATURES = 128, 1024


def has_small_hessian(X: Any) -> bool:
    """Whether exact Newton steps are cheaper than coordinate descent is likely to be."""
    n_samples, n_features = X.shape
    most = 0 if sparse.issparse(X) else min(n_samples, _FEW_DENSE_FEATURES)
    return n_features <= max(most, _FEW_FEATURES)


class _Dense:
    """X with a column of ones, and exact Newton steps."""

    def __init__(self, X: Any) -> None:
        self.X = np.ones((X.shape[0], X.shape[1] + 1))
        self.X[:, :-1] = X.toarray() if sparse.issparse(X) else X

    def times(self, w: np.ndarray) -> np.ndarray:
        return self.X @ w

    def transposed_times(self, factors: np.ndarray) -> np.ndarray:
        return factors @ self.X

    def solve(self, curvature: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, bool]:
        inside = curvature > 0
        scaled = self.X[inside] * np.sqrt(curvature[inside, None])
        hessian = scaled.T @ scaled
        # The second term is lost in rounding unless the 1 is, and then keeps the matrix definite.
        hessian[np.diag_indices_from(hessian)] += 1 + 1e-13 * hessian.diagonal()
        return linalg.cho_solve(linalg.cho_factor(hessian), target), True


class _Sparse:
    """X with an implied column of ones, and Newton steps by conjugate gradients."""

    def __init__(self, X: Any) -> None:
        self.rows, self.size = rows_of(X, X.dtype), X.shape[1] + 1

    def times(self, w: np.ndarray) -> np.ndarray:
        return kernels.multiply(self.rows, w[:, None])[:, 0] + w[-1]

    def transposed_times(self, factors: np.ndarray) -> np.ndarray:
        out = np.zeros(self.size)
        kernels.add_transposed(self.rows, factors[:, None], out[:, None])
        out[-1] = factors.sum()
        return out

    def solve(self, curvature: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, bool]:
        hessian = LinearOperator(
            (self.size, self.size),
            lambda v: v + self.transposed_times(curvature * self.times(v)),
            dtype=np.float64,
        )
        direction, unfinished = cg(hessian, target, rtol=1e-3, maxiter=1000)
        return direction, not unfinished


def newton(
    X: Any, signs: np.ndarray, costs: np.ndarray, start: np.ndarray, *, tol: float, max_iter: int
) -> tuple[int, bool]:
    """Move each row of `start` (weights, then the intercept) to its class's solution, in place.

    Return the most steps that a class took, and whether all converged.
    """
    matrix = _Dense(X) if has_small_hessian(X) else _Sparse(X)
    outcomes = [
        _minimise(matrix, signs[:, k], costs[:, k], w, tol, max_iter) for k, w in enumerate(start)
    ]
    return max(steps for steps, _ in outcomes), all(converged for _, converged in outcomes)


def _minimise(
    matrix: _Dense | _Sparse,
    signs: np.ndarray,
    costs: np.ndarray,
    w: np.ndarray,
    tol: float,
    max_iter: int,
) -> tuple[int, bool]:
    for steps in range(1, max_iter + 1):
        slack = 1 - signs * matrix.times(w)
        curvature = 2 * costs * (slack > 0)
        gradient = w - matrix.transposed_times(curvature * signs * slack)
        direction, solved = matrix.solve(curvature, -gradient)
        gain = signs * matrix.times(direction)
        w += _step_length(w, direction, slack, gain, costs) * direction
        # A short step proves little by itself: the Hessian changes as samples cross the margin.
        if solved and np.abs(gain).max() <= max(tol * 1e-3, 1e-9):
            return steps, True
    return max_iter, False


def _step_length(
    w: np.ndarray, direction: np.ndarray, slack: np.ndarray, gain: np.ndarray, costs: np.ndarray
) -> float:
    """The best multiple of `direction`, up to 1."""
    along, length, pull = w @ direction, direction @ direction, 2 * costs * gain

    def slope(t: float) -> float:
        return along + t * length - pull @ np.maximum(slack - t * gain, 0)

    return optimize.brentq(slope, 0, 1) if slope(0) < 0 < slope(1) else 1.0
