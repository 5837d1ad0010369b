"""Keeping the intercept and a few "heavy" columns from slowing dual coordinate descent.

A step of the descent is inversely proportional to the row's squared length. When the intercept or
some dense columns make up most of that length, every step is too short for all the other, "light"
features, and a fit takes hundreds of sweeps. So the heavy weights follow the dual variables only
in part during a sweep, and catch up between sweeps. This is the proximal point method on those
weights alone: it changes the way to the solution, not the solution.

Products use `einsum` because BLAS may round differently with another number of threads.
"""

from collections.abc import Callable

import numpy as np

from nli_core.models import svm_kernels as kernels

ColumnExtractor = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""Given some columns, returns what `kernels.extract_columns` would, but without a pass over the
matrix if it can avoid one."""

_SAMPLED_ROWS = 64
_MOST_HEAVY_COLUMNS = 128

_HEAVY_SHARE = 0.01
"""A column is heavy if its mean square exceeds this share of a row's light squared length."""

_ALLOWED_SHARE = 0.15
"""Once damped, all heavy columns together may add this share to a row's light squared length."""

_CROSSINGS_PER_SWEEP = 20
"""Heavy weights must be able to cross their range about this many times in a sweep. That limits
the damping when there are few rows."""


class Damping:
    """The heavy columns of a matrix, and the part of each step that their weights take.

    Attributes
    ----------
    columns : ndarray of shape (n_heavy,)
        The heavy columns. The intercept is always damped too.
    corrections : ndarray of shape (n_samples, n_heavy)
        What to add to a row's heavy values to get their damped values.
    bias_shares : ndarray of shape (n_samples,)
        Each row's damped value of the intercept's constant feature, which is 1 undamped.
    squared_lengths : ndarray of shape (n_samples,)
        Each row's squared length after damping.
    """

    def __init__(
        self,
        matrix: kernels.CsrArrays,
        n_columns: int,
        used_rows: np.ndarray,
        ridge: np.ndarray,
        extract_columns: ColumnExtractor | None = None,
    ) -> None:
        smallest_share = _CROSSINGS_PER_SWEEP / len(used_rows)
        sample = used_rows[:: max(1, len(used_rows) // _SAMPLED_ROWS)]
        mean_squares = kernels.column_squares(matrix, sample, n_columns) / len(sample)
        self.columns, typical_light_square = _find_heavy_columns(
            mean_squares, np.median(ridge[sample]), max(smallest_share, _HEAVY_SHARE)
        )

        if extract_columns is None:
            heavy_values, light_squares = kernels.extract_columns(matrix, n_columns, self.columns)
        else:
            heavy_values, light_squares = extract_columns(self.columns)
        # The last column is the intercept's constant feature.
        self._values = np.column_stack([heavy_values, np.ones(len(heavy_values))])

        share_per_column = max(smallest_share, _ALLOWED_SHARE / self._values.shape[1])
        limit = typical_light_square * share_per_column
        self._damper = _damping_matrix(self._values[used_rows], limit)
        damped = np.einsum("ia,ab->ib", self._values, self._damper)

        self.squared_lengths = light_squares + np.einsum("ia,ia->i", self._values, damped)
        self.bias_shares = damped[:, -1].copy()
        self.corrections = (damped[:, :-1] - heavy_values).astype(np.float32)

    def catch_up_move(
        self, signed_alpha: np.ndarray, weights: np.ndarray, bias: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """Work out how the heavy weights should move towards what the dual variables imply.

        Return the move, with a row for each heavy column and a last one for the bias, and the
        largest change that it would make to any training score.
        """
        current = np.vstack([weights[self.columns, : len(bias)], bias])
        implied = np.einsum("ia,ik->ak", self._values, signed_alpha)
        move = np.einsum("ab,bk->ak", self._damper, implied - current)
        score_changes = np.einsum("ia,ak->ik", self._values, move)
        return move, np.abs(score_changes).max()


def _find_heavy_columns(
    mean_squares: np.ndarray, ridge: float, share: float
) -> tuple[np.ndarray, float]:
    """Return the heavy columns, and a typical row's light squared length, with the ridge."""
    # The light length is at least the ridge, so no other column can be heavy.
    candidates = np.flatnonzero(mean_squares > share * ridge)
    largest_first = np.argsort(-mean_squares[candidates], kind="stable")
    candidates = candidates[largest_first[:_MOST_HEAVY_COLUMNS]]

    total = mean_squares.sum(dtype=np.float64)
    in_candidates = mean_squares[candidates].sum(dtype=np.float64)
    light_square = max(total - in_candidates, 0) + ridge
    heavy = candidates[mean_squares[candidates] > share * light_square]
    return heavy.astype(np.int32), light_square


def _damping_matrix(values: np.ndarray, limit: float) -> np.ndarray:
    """Return the matrix that lets no direction of `values` add more than `limit` to a mean square.

    It works on principal directions, not on columns, because dense columns are often close to
    collinear.
    """
    second_moments = np.einsum("ia,ib->ab", values, values) / len(values)
    mean_squares, directions = np.linalg.eigh(second_moments)
    factors = limit / np.maximum(mean_squares, limit)
    return np.einsum("ad,d,bd->ab", directions, factors, directions)
