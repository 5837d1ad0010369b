"""Solving an SVM by Newton's method, for the data on which coordinate descent is slow.

That is data with few features, or with features of very unequal scale. Each binary problem is
solved by itself, by minimising `w @ w / 2 + sum(costs * max(slack, 0) ** 2)` over the weights `w`.
A sample's `slack` is `1 - sign * score`: how far it falls short of its margin.
"""

from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.sparse.linalg import LinearOperator, cg

_FEW_FEATURES = 128
_FEW_DENSE_FEATURES = 1024


def has_few_features(X: Any) -> bool:
    """Tell whether exact Newton steps are cheaper than coordinate descent is likely to be."""
    n_samples, n_features = X.shape
    if n_features <= _FEW_FEATURES:
        return True
    return not sparse.issparse(X) and n_features <= min(n_samples, _FEW_DENSE_FEATURES)


def solve_by_newton(
    X: Any, signs: np.ndarray, costs: np.ndarray, weights: np.ndarray, *, tol: float, max_iter: int
) -> tuple[int, bool]:
    """Move `weights` to the solution, in place. It has a row per problem, with the intercept last.

    Return the most steps that a problem took, and whether all converged.
    """
    X = _add_intercept_column(X)
    most_steps = 0
    all_converged = True
    for problem, w in enumerate(weights):
        n_steps, converged = _solve_one(X, signs[:, problem], costs[:, problem], w, tol, max_iter)
        most_steps = max(most_steps, n_steps)
        all_converged = all_converged and converged
    return most_steps, all_converged


def _add_intercept_column(X: Any) -> Any:
    """Append a column of ones. The result is float64, and is dense if `X` has few features."""
    ones = np.ones((X.shape[0], 1))
    if has_few_features(X):
        dense = X.toarray() if sparse.issparse(X) else X
        return np.ascontiguousarray(np.hstack([dense, ones]))
    return sparse.hstack([sparse.csr_array(X), sparse.csr_array(ones)], format="csr")


def _solve_one(
    X: Any, signs: np.ndarray, costs: np.ndarray, w: np.ndarray, tol: float, max_iter: int
) -> tuple[int, bool]:
    """Solve one binary problem in `w`. Return the steps taken, and whether they converged."""
    # Far below `tol`, since a short step proves little by itself: the Hessian changes as samples
    # cross the margin.
    negligible_gain = max(tol * 1e-3, 1e-9)
    for n_steps in range(1, max_iter + 1):
        slack = 1 - signs * (X @ w)
        curvature = np.where(slack > 0, 2 * costs, 0.0)
        gradient = w - (curvature * signs * slack) @ X
        direction, was_found = _newton_direction(X, curvature, gradient)
        margin_gains = signs * (X @ direction)
        w += _step_length(w, direction, slack, margin_gains, costs) * direction
        if was_found and np.abs(margin_gains).max() <= negligible_gain:
            return n_steps, True
    return max_iter, False


def _newton_direction(
    X: Any, curvature: np.ndarray, gradient: np.ndarray
) -> tuple[np.ndarray, bool]:
    """Solve `hessian @ direction = -gradient`. Return the direction, and whether it was found.

    The Hessian is `identity + X.T @ diag(curvature) @ X`. For dense `X` it is factorised. For
    sparse `X` it would be too large to form, so conjugate gradients only multiply by it.
    """
    if sparse.issparse(X):

        def times_hessian(vector: np.ndarray) -> np.ndarray:
            return vector + (curvature * (X @ vector)) @ X

        operator = LinearOperator((len(gradient), len(gradient)), times_hessian, dtype=np.float64)
        direction, status = cg(operator, -gradient, rtol=1e-3, maxiter=1000)
        return direction, status == 0

    inside_margin = curvature > 0
    scaled = X[inside_margin] * np.sqrt(curvature[inside_margin, None])
    hessian = scaled.T @ scaled
    # Beside huge values the identity's 1 is lost in rounding. The second term then keeps the
    # matrix positive definite, and otherwise it is too small to matter.
    hessian[np.diag_indices_from(hessian)] += 1 + 1e-13 * hessian.diagonal()
    return linalg.cho_solve(linalg.cho_factor(hessian), -gradient), True


def _step_length(
    w: np.ndarray,
    direction: np.ndarray,
    slack: np.ndarray,
    margin_gains: np.ndarray,
    costs: np.ndarray,
) -> float:
    """Find the multiple of `direction`, up to 1, at which the objective is lowest.

    `margin_gains` is how much a whole step would take off each sample's slack.
    """
    penalty_slope = w @ direction
    penalty_curvature = direction @ direction
    loss_factors = 2 * costs * margin_gains

    def slope(length: float) -> float:
        slack_left = np.maximum(slack - length * margin_gains, 0)
        return penalty_slope + length * penalty_curvature - loss_factors @ slack_left

    if slope(0) < 0 < slope(1):
        return optimize.brentq(slope, 0, 1)
    return 1.0
