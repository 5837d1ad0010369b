"""The paper's recursive feature elimination, which is scikit-learn's `RFE` in two stages.

Each step fits an SVM and drops the features with the smallest weights. The first stage takes large
steps, until only the selected features are left. The second drops those a bin at a time, and the
order in which they go is their ranking.

The matrix shrinks in place as features drop, and each fit starts from the last one's solution:
the weights of the surviving features still match the dual variables, so nothing is recomputed.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_X_y

from nli_core.models.svm import ClassWeight, make_svm, one_against_rest
from nli_core.models.svm_dual import DualSolution, aligned_weights, csr_arrays
from nli_core.models.svm_kernels import CsrArrays, extract_columns
from nli_core.selection.checkpoint import Checkpoint, fingerprint
from nli_core.selection.kernels import column_counts, compact_columns, compact_rows
from nli_core.version import __version__

_FIRST_STAGE_STEP = 0.01
"""Each step of the first stage drops this share of the features that there were at the start."""

_USUAL_TOL = 0.01

# When a step drops under this share of the surviving features, the last solution is nearly right,
# and the next fit corrects what one sweep leaves. The last bins are still solved to `_USUAL_TOL`.
_SMALL_STEP = 0.05
_SMALL_STEP_TOL = 0.2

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
    """List how many features there are at the start of each step.

    The number falls by 1% of `n_features` down to `keep`, and then by one bin at a time.
    """
    n_selected = min(keep, n_features)
    if n_selected == 0:
        return []
    step = max(1, int(_FIRST_STAGE_STEP * n_features))
    first_stage = range(n_features, n_selected, -step)
    without_last_bin = (n_selected - 1) // bin_size * bin_size
    second_stage = range(without_last_bin, 0, -bin_size)
    return [*first_stage, n_selected, *second_stage]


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
    """Rank the best columns of `X`, by the sum over classes of their squared weights.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The samples. No row of a sparse matrix may list a column twice.
    y : array-like of shape (n_samples,)
        Their classes.
    C, class_weight, solver, seed
        The SVM's settings, as for `make_svm`.
    keep : int, default=40_000
        How many features to select and rank.
    bin_size : int, default=100
        How many features each step of the second stage drops.
    checkpoint : Path, optional
        A file for the unfinished work. A call with the same data and settings goes on from there,
        to the same result. The file stays for the caller to remove.
    progress : callable, optional
        Is told the steps done and the steps in all. It may raise an exception to stop the work.
    overwrite : bool, default=False
        Whether a CSR `X` may be destroyed, which saves the memory of a copy.
    tol : float, optional
        The tolerance of every fit. With it, or with LIBLINEAR, each step has a fit of its own.
        By default, steps that drop little weight share a fit, and small steps are solved roughly.

    Returns
    -------
    Ranking
        The selected columns, best first.
    """
    if keep < 1 or bin_size < 1:
        raise ValueError(f"keep and bin_size must be 1 or more, not {keep} and {bin_size}.")
    X, y = check_X_y(X, y, accept_sparse="csr", dtype=np.float32, ensure_min_features=0)
    n_features = X.shape[1]
    sizes = schedule(n_features, keep, bin_size)
    svm = make_svm(solver, C=C, class_weight=class_weight, seed=seed, tol=tol)
    matrix = _writable_arrays(X, overwrite)
    state = _Elimination(matrix, n_features, y, svm, n_selected=min(keep, n_features))

    checkpoint_file = None
    if checkpoint is not None:
        settings = (__version__, _LITTLE_WEIGHT, X.shape, solver, seed, keep, bin_size, tol)
        key = fingerprint(settings, [*matrix, state.signs, state.costs])
        checkpoint_file = Checkpoint(checkpoint, key)
        saved = checkpoint_file.load()
        if saved:
            state.restore(saved)

    def report_progress() -> None:
        try:
            if progress:
                progress(state.steps_done, len(sizes))
        except BaseException:  # The caller is stopping the work, so keep what has been done.
            if checkpoint_file:
                checkpoint_file.save(state.to_arrays())
            raise

    report_progress()
    while state.steps_done < len(sizes):
        # The last step leaves no feature.
        later_sizes = [*sizes[state.steps_done + 1 :], 0]
        if solver != "native":
            state.drop_features(state.fit_from_zero(), later_sizes[:1])
        elif tol is not None:
            state.drop_features(state.continue_fit(tol), later_sizes[:1])
        else:
            weights = state.continue_fit(state.default_tol(later_sizes[0]))
            state.drop_features(weights, later_sizes)

        is_finished = state.steps_done == len(sizes)
        if checkpoint_file and (checkpoint_file.is_due or is_finished):
            checkpoint_file.save(state.to_arrays())
        report_progress()

    bins = np.arange(state.n_selected) // bin_size + 1
    return Ranking(state.ranked_columns, bins, state.ranked_classes)


def _writable_arrays(X: Any, overwrite: bool) -> CsrArrays:
    """Return `X` as CSR arrays that may be changed: its own if `overwrite` allows, or copies."""
    data, indices, indptr = csr_arrays(X)
    if overwrite and data.flags.writeable and indices.flags.writeable:
        return data, indices, indptr.copy()
    return data.copy(), indices.copy(), indptr.copy()


class _Elimination:
    """An elimination under way: the surviving features, the SVM on them, and the ranks so far.

    The columns of `matrix` are renumbered as features drop. `survivors[j]` is the number that its
    column `j` had in the matrix that was given. `ranked_columns` is filled from the end, as the
    worst of the selected features are the first to go.
    """

    def __init__(
        self, matrix: CsrArrays, n_features: int, y: np.ndarray, svm: Any, n_selected: int
    ) -> None:
        self.matrix = matrix
        self.y = y
        self.svm = svm
        self.n_selected = n_selected
        _, self.signs, self.costs = one_against_rest(y, svm.C, svm.class_weight)

        # The commonest columns go first, so that most fetches fall within a few pages of memory.
        self.survivors = np.argsort(-column_counts(matrix, n_features), kind="stable")
        new_numbers = np.argsort(self.survivors).astype(np.int32)
        self._squared_lengths = compact_columns(matrix, new_numbers)

        self.solution = DualSolution.start(matrix, n_features, self.signs)
        self.ranked_columns = np.zeros(n_selected, np.int64)
        self.ranked_classes = np.zeros(n_selected, np.int64)
        self.steps_done = 0
        self._extracted_columns: dict[int, np.ndarray] = {}

    def default_tol(self, next_size: int) -> float:
        """Choose the tolerance of the fit for a step that will leave `next_size` features."""
        is_small_step = next_size > (1 - _SMALL_STEP) * len(self.survivors)
        return _SMALL_STEP_TOL if is_small_step and self.steps_done > 0 else _USUAL_TOL

    def continue_fit(self, tol: float) -> np.ndarray:
        """Fit with our own solver, from the last solution. Return a row of weights per feature."""
        # Seeded by the step, so that a resumed elimination draws the same orders.
        rng = np.random.default_rng([self.svm.random_state, self.steps_done])
        _, converged = self.solution.descend(
            self.matrix,
            self.signs,
            self.costs,
            tol=tol,
            max_iter=self.svm.max_iter,
            rng=rng,
            extract_columns=self._extract_columns,
        )
        if not converged:
            message = "A fit did not converge, so the ranking is approximate. Scale the features."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self.solution.weights[:, : self.solution.n_problems]

    def _extract_columns(self, heavy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the `heavy` columns, and each row's squared length without them.

        The solver asks for much the same columns at every step. Remembering them, by their
        original numbers, saves it a pass over the matrix.
        """
        originals = self.survivors[heavy].tolist()
        if any(column not in self._extracted_columns for column in originals):
            values, _ = extract_columns(self.matrix, len(self.survivors), heavy)
            self._extracted_columns = dict(zip(originals, values.T, strict=True))

        values = np.empty((len(self.y), len(originals)), np.float32)
        for position, column in enumerate(originals):
            values[:, position] = self._extracted_columns[column]
        heavy_squares = (values**2).sum(axis=1, dtype=np.float64)
        return values, (self._squared_lengths - heavy_squares).clip(min=0)

    def fit_from_zero(self) -> np.ndarray:
        """Fit the estimator afresh, as LIBLINEAR must. Return a row of weights per feature."""
        data, indices, indptr = self.matrix
        n_values = indptr[-1]
        # Copies, in LIBLINEAR's types, because SciPy may sort them.
        copies = (
            data[:n_values].astype(np.float64),
            indices[:n_values].astype(np.int32),
            indptr.astype(np.int32),
        )
        X = sparse.csr_array(copies, shape=(len(self.y), len(self.survivors)))
        X.sum_duplicates()
        return self.svm.fit(X, self.y).coef_.T

    def drop_features(self, weights: np.ndarray, sizes: Sequence[int]) -> None:
        """Drop the features with the smallest weights, and rank them if they were selected.

        `sizes` is how many features would be left after each of the coming steps. This takes the
        first step, and as many more as drop little weight.
        """
        n_survivors = len(self.survivors)
        in_second_stage = n_survivors <= self.n_selected
        if not in_second_stage:  # Stop at the end of the first stage: the second begins with a fit.
            sizes = [size for size in sizes if size >= self.n_selected]

        importance = np.einsum("jk,jk->j", weights, weights)
        n_steps = _count_steps_to_take(importance, sizes)
        n_kept = sizes[n_steps - 1]
        dropped = _least_important(importance, self.survivors, n_survivors - n_kept)
        if in_second_stage:
            self.ranked_columns[n_kept:n_survivors] = self.survivors[dropped]
            self.ranked_classes[n_kept:n_survivors] = _favoured_classes(weights[dropped])

        kept = np.ones(n_survivors, bool)
        kept[dropped] = False
        self._keep_columns(kept)
        self.solution.weights = compact_rows(self.solution.weights, kept)
        self.steps_done += n_steps

    def _keep_columns(self, kept: np.ndarray) -> None:
        """Shrink the matrix to the columns in a mask."""
        new_numbers = np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1)
        self._squared_lengths = compact_columns(self.matrix, new_numbers)
        self.survivors = self.survivors[kept]

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return all that `restore` needs. Recomputing the weights would round them differently."""
        return {
            "fits": np.array(self.steps_done),
            "alive": self.survivors,
            "columns": self.ranked_columns,
            "classes": self.ranked_classes,
            "alpha": self.solution.alpha,
            "weights": self.solution.weights,
            "bias": self.solution.bias,
        }

    def restore(self, saved: dict[str, np.ndarray]) -> None:
        """Go from the start straight to a state that `to_arrays` gave."""
        self._keep_columns(np.isin(self.survivors, saved["alive"]))
        weights = aligned_weights(len(self.survivors), self.solution.n_problems)
        weights[:] = saved["weights"]
        self.solution = DualSolution(saved["alpha"], weights, saved["bias"])
        self.steps_done = int(saved["fits"])
        self.ranked_columns = saved["columns"]
        self.ranked_classes = saved["classes"]


def _count_steps_to_take(importance: np.ndarray, sizes: Sequence[int]) -> int:
    """Count the steps down to `sizes` that together drop little weight. It is at least one."""
    running_total = np.cumsum(np.sort(importance), dtype=np.float64)
    n_dropped = len(importance) - np.array(sizes)
    drops_little = running_total[n_dropped - 1] < _LITTLE_WEIGHT * running_total[-1]
    return max(int(drops_little.sum()), 1)


def _least_important(importance: np.ndarray, columns: np.ndarray, count: int) -> np.ndarray:
    """Return the `count` least important positions, best first. Ties favour lower `columns`."""
    threshold = np.partition(importance, count - 1)[count - 1]
    candidates = np.flatnonzero(importance <= threshold)
    best_first = np.lexsort((columns[candidates], -importance[candidates]))
    return candidates[best_first][-count:]


def _favoured_classes(weights: np.ndarray) -> np.ndarray:
    """Return the class that each feature's row of weights speaks for most."""
    if weights.shape[1] == 1:  # Two classes are one problem, whose positive side is the second.
        return (weights[:, 0] > 0).astype(np.int64)
    return weights.argmax(axis=1)
