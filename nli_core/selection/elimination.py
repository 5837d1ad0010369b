"""The paper's two-stage recursive feature elimination.

The matrix shrinks in place as features drop, and each fit starts from the last one's solution:
the weights of the surviving features still match the dual variables, so nothing is recomputed.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_X_y

from nli_core.models.svm import ClassWeight, make_svm, one_against_rest
from nli_core.models.svm_dual import Dual, aligned_weights, rows_of
from nli_core.models.svm_kernels import Rows, survey
from nli_core.selection.checkpoint import Checkpoint, fingerprint
from nli_core.selection.kernels import column_counts, compact_columns, compact_rows
from nli_core.version import __version__

_COARSE_STEP = 0.01
_NATIVE_TOL = 0.01

# After a step that drops so small a share of the features, the last solution is nearly right, and
# the next step corrects what one sweep leaves. The last bins are still solved to `_NATIVE_TOL`.
_SMALL_STEP, _SMALL_STEP_TOL = 0.05, 0.2

_LITTLE_WEIGHT = 0.02
"""Steps share a fit while all that they drop holds less than this share of the squared weights."""


@dataclass(frozen=True)
class Ranking:
    """The selected features, best first."""

    columns: np.ndarray
    """Each feature's column in the matrix that was given."""
    bins: np.ndarray
    """Its bin, from 1. Only the last bin can be short."""
    classes: np.ndarray
    """The class that weighted it highest in its last fit, as an index into the sorted classes."""


def schedule(n_features: int, keep: int, bin_size: int) -> list[int]:
    """Each step's features: 1% of the first count fewer down to `keep`, then a bin fewer."""
    selected = min(keep, n_features)
    coarse = range(n_features, selected, -max(1, int(_COARSE_STEP * n_features)))
    fine = range((selected - 1) // bin_size * bin_size, 0, -bin_size)
    return [*coarse, selected, *fine] if selected else []


def eliminate(
    X: Any,
    y: Any,
    *,
    C: float,
    class_weight: ClassWeight,
    solver: str,
    seed: int,
    keep: int = 40_000,
    bin_size: int = 100,
    checkpoint: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
    overwrite: bool = False,
    tol: float | None = None,
) -> Ranking:
    """Rank the best `keep` columns of `X` by the sum over classes of their squared weights.

    `progress` is told the steps done and the steps in all, and may raise to stop the work.
    With a `tol`, or LIBLINEAR, every step has a fit of its own.
    A call with the same data, settings and `checkpoint` goes on from there, to the same result.
    The file stays for the caller to remove. With `overwrite`, a CSR `X` is used up, not copied.
    No row of `X` may list a column twice.
    """
    if keep < 1 or bin_size < 1:
        raise ValueError(f"keep and bin_size must be 1 or more, not {keep} and {bin_size}.")
    X, y = check_X_y(X, y, accept_sparse="csr", dtype=np.float32, ensure_min_features=0)
    sizes = schedule(X.shape[1], keep, bin_size)
    svm = make_svm(solver, C=C, class_weight=class_weight, seed=seed, tol=tol)
    data, indices, indptr = rows_of(X)
    in_place = overwrite and data.flags.writeable and indices.flags.writeable
    rows = (
        (data, indices, indptr.copy()) if in_place else (data.copy(), indices.copy(), indptr.copy())
    )
    state = _Elimination(rows, X.shape[1], y, svm, min(keep, X.shape[1]))

    file = None
    if checkpoint is not None:
        settings = (__version__, _LITTLE_WEIGHT, X.shape, solver, seed, keep, bin_size, tol)
        file = Checkpoint(checkpoint, fingerprint(settings, [*rows, state.signs, state.costs]))
        if saved := file.load():
            state.restore(saved)

    def report() -> None:
        try:
            if progress:
                progress(state.steps, len(sizes))
        except BaseException:
            if file:
                file.save(state.arrays())
            raise

    report()
    while state.steps < len(sizes):
        ahead = np.array([*sizes[state.steps + 1 :], 0])
        small = state.steps > 0 and ahead[0] > (1 - _SMALL_STEP) * len(state.alive)
        usual = _SMALL_STEP_TOL if small else _NATIVE_TOL
        weights = state.descend(tol or usual) if solver == "native" else state.refit()
        state.shrink(weights, ahead if solver == "native" and tol is None else ahead[:1])
        if file and (file.due or state.steps == len(sizes)):
            file.save(state.arrays())
        report()
    return Ranking(state.columns, np.arange(len(state.columns)) // bin_size + 1, state.classes)


class _Elimination:
    """The surviving features, the solution on them, and the ranks given so far."""

    def __init__(self, rows: Rows, n_features: int, y: np.ndarray, svm: Any, selected: int) -> None:
        self.rows, self.y, self.svm = rows, y, svm
        _, self.signs, self.costs = one_against_rest(y, svm.C, svm.class_weight)
        # The commonest columns go first, so that most fetches fall within a few pages of memory.
        self.alive = np.argsort(-column_counts(rows, n_features), kind="stable")
        self._squares = compact_columns(rows, np.argsort(self.alive).astype(np.int32))
        self.dual = Dual.start(rows, n_features, self.signs)
        self.columns, self.classes = np.zeros((2, selected), np.int64)
        self.steps = 0
        self._heavy: dict[int, np.ndarray] = {}

    def descend(self, tol: float) -> np.ndarray:
        """The weights by feature and class, from the native solver's warm start."""
        rng = np.random.default_rng([self.svm.random_state, self.steps])
        _, converged = self.dual.descend(
            self.rows,
            self.signs,
            self.costs,
            tol=tol,
            max_iter=self.svm.max_iter,
            rng=rng,
            survey=self._survey,
        )
        if not converged:
            message = "A fit did not converge, so the ranking is approximate. Scale the features."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self.dual.weights[:, : self.signs.shape[1]]

    def _survey(self, heavy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What the solver would find in a pass of its own over the matrix."""
        columns = self.alive[heavy].tolist()
        if not self._heavy.keys() >= set(columns):
            values, _ = survey(self.rows, len(self.alive), heavy)
            self._heavy = dict(zip(columns, values.T, strict=True))
        values = np.array([self._heavy[column] for column in columns], np.float32)
        values = np.ascontiguousarray(values.reshape(len(columns), len(self.y)).T)
        return values, (self._squares - (values**2).sum(axis=1, dtype=np.float64)).clip(0)

    def refit(self) -> np.ndarray:
        """The weights by feature and class, from a fresh fit."""
        data, indices, indptr = self.rows
        # A copy, in LIBLINEAR's types, because SciPy may sort it.
        arrays = data[: indptr[-1]].astype(np.float64), indices[: indptr[-1]].astype(np.int32)
        X = sparse.csr_array((*arrays, indptr.astype(np.int32)), (len(self.y), len(self.alive)))
        X.sum_duplicates()
        return self.svm.fit(X, self.y).coef_.T

    def shrink(self, weights: np.ndarray, sizes: np.ndarray) -> None:
        """Keep the most important features, and rank the others if they were selected.

        It steps to the first of `sizes`, and on through them while little weight is lost.
        """
        importance = np.einsum("jk,jk->j", weights, weights)
        if len(self.alive) > len(self.columns):  # The second stage begins with a fit.
            sizes = sizes[sizes >= len(self.columns)]
        lost = np.cumsum(np.sort(importance), dtype=np.float64)
        steps = max(int((lost[len(lost) - sizes - 1] < _LITTLE_WEIGHT * lost[-1]).sum()), 1)
        size = sizes[steps - 1]
        dropped = _least(importance, self.alive, len(importance) - size)
        if len(self.alive) <= len(self.columns):
            ranks, own = slice(size, len(self.alive)), weights[dropped]
            self.columns[ranks] = self.alive[dropped]
            self.classes[ranks] = own.argmax(axis=1) if own.shape[1] > 1 else own[:, 0] > 0
        kept = np.ones(len(self.alive), bool)
        kept[dropped] = False
        self._keep(kept)
        self.dual.weights = compact_rows(self.dual.weights, kept)
        self.steps += steps

    def _keep(self, kept: np.ndarray) -> None:
        self._squares = compact_columns(
            self.rows, np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1)
        )
        self.alive = self.alive[kept]

    def arrays(self) -> dict[str, np.ndarray]:
        """All that `restore` needs. Recomputing the weights would round them differently."""
        return {
            "fits": np.array(self.steps),
            "alive": self.alive,
            "columns": self.columns,
            "classes": self.classes,
            "alpha": self.dual.alpha,
            "weights": self.dual.weights,
            "bias": self.dual.bias,
        }

    def restore(self, saved: dict[str, np.ndarray]) -> None:
        """Go from the start straight to a saved state."""
        self._keep(np.isin(self.alive, saved["alive"]))
        weights = aligned_weights(len(self.alive), self.signs.shape[1])
        weights[:] = saved["weights"]
        self.dual = Dual(saved["alpha"], weights, saved["bias"])
        self.steps, self.columns, self.classes = (
            int(saved["fits"]),
            saved["columns"],
            saved["classes"],
        )


def _least(importance: np.ndarray, columns: np.ndarray, count: int) -> np.ndarray:
    """The `count` least important positions, best first. Ties favour lower `columns`."""
    candidates = np.flatnonzero(importance <= np.partition(importance, count - 1)[count - 1])
    return candidates[np.lexsort((columns[candidates], -importance[candidates]))][-count:]
