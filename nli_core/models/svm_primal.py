"""Newton's method on the primal, for the data on which coordinate descent is slow.

That is data with few features, or with features of very unequal scale.
"""

from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.sparse.linalg import LinearOperator, cg

_FEW_FEATURES, _FEW_DENSE_FEATURES = 128, 1024


def has_small_hessian(X: Any) -> bool:
    """Whether exact Newton steps are cheaper than coordinate descent is likely to be."""
    n_samples, n_features = X.shape
    most = 0 if sparse.issparse(X) else min(n_samples, _FEW_DENSE_FEATURES)
    return n_features <= max(most, _FEW_FEATURES)


def _with_ones(X: Any) -> Any:
    """X in double precision with a column for the intercept: dense if its Hessian is small."""
    ones = np.ones((X.shape[0], 1))
    if has_small_hessian(X):
        return np.ascontiguousarray(np.hstack([X.toarray() if sparse.issparse(X) else X, ones]))
    return sparse.hstack([sparse.csr_array(X), sparse.csr_array(ones)], format="csr")


def _direction(X: Any, curvature: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, bool]:
    """The Newton step and whether it was found: exactly, or else by conjugate gradients."""
    if sparse.issparse(X):
        shape = (len(target), len(target))
        operator = LinearOperator(shape, lambda v: v + (curvature * (X @ v)) @ X, dtype=np.float64)
        direction, unfinished = cg(operator, target, rtol=1e-3, maxiter=1000)
        return direction, not unfinished
    inside = curvature > 0
    scaled = X[inside] * np.sqrt(curvature[inside, None])
    hessian = scaled.T @ scaled
    # The second term is lost in rounding unless the 1 is, and then keeps the matrix definite.
    hessian[np.diag_indices_from(hessian)] += 1 + 1e-13 * hessian.diagonal()
    return linalg.cho_solve(linalg.cho_factor(hessian), target), True


def newton(
    X: Any, signs: np.ndarray, costs: np.ndarray, start: np.ndarray, *, tol: float, max_iter: int
) -> tuple[int, bool]:
    """Move each row of `start` (weights, then the intercept) to its class's solution, in place.

    Return the most steps that a class took, and whether all converged.
    """
    X = _with_ones(X)
    outcomes = [
        _minimise(X, signs[:, k], costs[:, k], w, tol, max_iter) for k, w in enumerate(start)
    ]
    return max(steps for steps, _ in outcomes), all(converged for _, converged in outcomes)


def _minimise(
    X: Any, signs: np.ndarray, costs: np.ndarray, w: np.ndarray, tol: float, max_iter: int
) -> tuple[int, bool]:
    for steps in range(1, max_iter + 1):
        slack = 1 - signs * (X @ w)
        curvature = 2 * costs * (slack > 0)
        gradient = w - (curvature * signs * slack) @ X
        direction, solved = _direction(X, curvature, -gradient)
        gain = signs * (X @ direction)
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
