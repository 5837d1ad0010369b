"""Solving the SVMs of one split, by the quickest of three routes to the same solution.

- The plain route fits a scikit-learn estimator for each model and cost.
- With few rows, their inner products are computed once, and serve every cost and every stack.
- With many rows, the SVM without sentence statistics is solved once, as the "base solution", and
  each stack starts from there. Fits that only serve calibration also stop sooner.

The last two are the shortcuts that `Recipe.shortcuts` allows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nli_core.fitting.settings import Settings
from nli_core.models import svm_kernels as kernels
from nli_core.models.recipes import Recipe
from nli_core.models.svm import LinearSVM, make_svm, one_against_rest
from nli_core.models.svm_dual import (
    DualSolution,
    aligned_weights,
    combine_rows,
    csr_arrays,
    multiply_rows,
)
from nli_core.models.svm_gram import inner_products, solve_from_products
from nli_core.models.svm_primal import has_few_features

_DEFAULT_SVM = LinearSVM()
"""The shortcuts take their `tol` and `max_iter` from here, unless they have their own."""

_PRODUCTS_TOL = 0.003
_INNER_TOL = 0.15
"""The tolerance of fits whose scores only serve calibration."""

_ABSENT_SCORE = -1
"""The score, in every row, of an L1 that no training row has."""


class Solution(NamedTuple):
    """The test rows' scores, the weights if they are wanted, and the bias.

    Inside `SplitSolver`, each has a column per binary problem. Callers get a column per L1.
    """

    scores: np.ndarray
    weights: np.ndarray | None
    bias: np.ndarray


class Statistics(NamedTuple):
    """One model's values for the last columns of the matrices. Only a stack's are not zero."""

    train: np.ndarray
    test: np.ndarray


class _BaseSolution(NamedTuple):
    """The SVM at the recipe's first cost, with the statistics at zero."""

    solution: DualSolution
    converged: bool
    squared_lengths: np.ndarray
    """Each training row's squared length, without the statistics."""


@dataclass
class SplitSolver:
    """Solves the models that share one split's matrices.

    The last stored values of every row are the sentence statistics. They are overwritten in place
    for each model, so that the matrices need not be copied.
    """

    settings: Settings
    n_labels: int
    recipe: Recipe
    X_train: sparse.csr_array
    X_test: sparse.csr_array
    y: np.ndarray
    is_inner: bool
    """Whether all the fits on these matrices only serve calibration."""

    def solve(self, statistics: Statistics, keep_weights: bool) -> list[Solution]:
        """Solve the SVM with the given statistics, once for each of the recipe's costs."""
        costs = self.recipe.costs
        present_labels = np.unique(self.y)
        n_features = self.X_train.shape[1]
        if len(present_labels) < 2 or n_features == 0:
            return [self._untrained_solution(keep_weights) for _ in costs]

        may_take_shortcuts = self.recipe.shortcuts and self.settings.solver == "native"
        if not may_take_shortcuts or has_few_features(self.X_train):
            solutions = self._solve_plainly(costs, statistics)
        elif len(self.y) <= self.recipe.products_up_to:
            solutions = self._solve_from_products(costs, statistics, keep_weights)
        else:
            solutions = self._solve_from_base(costs, statistics)

        # Each solution is copied as it comes, because the next cost may reuse its arrays.
        by_label = []
        for scores, weights, bias in solutions:
            kept_weights = None
            if keep_weights and weights is not None:
                kept_weights = self._columns_by_label(weights, present_labels, 0, np.float32)
            by_label.append(
                Solution(
                    self._columns_by_label(scores, present_labels, _ABSENT_SCORE, float),
                    kept_weights,
                    self._columns_by_label(bias, present_labels, _ABSENT_SCORE, float),
                )
            )
        return by_label

    def _untrained_solution(self, keep_weights: bool) -> Solution:
        """Return a solution that favours no L1, for a split with nothing to learn from."""
        n_test, n_features = self.X_test.shape
        scores = np.full((n_test, self.n_labels), _ABSENT_SCORE, float)
        weights = np.zeros((n_features, self.n_labels), np.float32) if keep_weights else None
        return Solution(scores, weights, np.full(self.n_labels, _ABSENT_SCORE, float))

    def _columns_by_label(
        self, by_problem: np.ndarray, present_labels: np.ndarray, if_absent: float, dtype: type
    ) -> np.ndarray:
        """Copy an array whose last axis is the binary problems, perhaps padded, to one by L1."""
        if len(present_labels) == 2:  # Two classes are one problem, whose score is for the second.
            present = by_problem[..., :1] * [-1, 1]
        else:
            present = by_problem[..., : len(present_labels)]
        if len(present_labels) == self.n_labels:
            return np.array(present, dtype, order="C")
        by_label: np.ndarray = np.full((*by_problem.shape[:-1], self.n_labels), if_absent, dtype)
        by_label[..., present_labels] = present
        return by_label

    def _write_statistics(self, statistics: Statistics) -> None:
        _overwrite_row_ends(self.X_train, statistics.train)
        _overwrite_row_ends(self.X_test, statistics.test)

    def _zero_statistics(self, statistics: Statistics) -> None:
        zeros = Statistics(np.zeros_like(statistics.train), np.zeros_like(statistics.test))
        self._write_statistics(zeros)

    @cached_property
    def _signs_and_unit_costs(self) -> tuple[np.ndarray, np.ndarray]:
        """Each training row's sign in each binary problem, and its cost there if C is 1."""
        _, signs, unit_costs = one_against_rest(self.y, 1.0, "balanced")
        return signs, unit_costs

    def _solve_plainly(self, costs: Sequence[float], statistics: Statistics) -> Iterator[Solution]:
        self._write_statistics(statistics)
        svm = make_svm(
            self.settings.solver, C=costs[0], class_weight="balanced", seed=self.settings.seed
        )
        if isinstance(svm, LinearSVM):
            svm.set_params(warm_start=True)
        for cost in costs:
            svm.set_params(C=cost).fit(self.X_train, self.y)
            weights = svm.coef_.T.astype(np.float32, order="C")
            yield Solution(self.X_test @ weights + svm.intercept_, weights, svm.intercept_)

    @cached_property
    def _base_products(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows' inner products. The statistics must be zero when this is first read."""
        n_features = self.X_train.shape[1]
        return inner_products(csr_arrays(self.X_train), csr_arrays(self.X_test), n_features)

    def _solve_from_products(
        self, costs: Sequence[float], statistics: Statistics, keep_weights: bool
    ) -> Iterator[Solution]:
        self._zero_statistics(statistics)
        train_products, test_products = self._base_products
        self._write_statistics(statistics)
        train_products = train_products + statistics.train @ statistics.train.T
        test_products = test_products + statistics.test @ statistics.train.T

        signs, unit_costs = self._signs_and_unit_costs
        for cost in costs:
            factors = solve_from_products(
                train_products,
                signs,
                cost * unit_costs,
                tol=_PRODUCTS_TOL,
                max_iter=_DEFAULT_SVM.max_iter,
                seed=self.settings.seed,
            )
            if factors is None:  # It did not converge, and `LinearSVM` has Newton's method.
                yield from self._solve_plainly([cost], statistics)
                continue
            weights = None
            if keep_weights:
                weights = combine_rows(csr_arrays(self.X_train), self.X_train.shape[1], factors)
            bias = factors.sum(axis=0)
            yield Solution(test_products @ factors + bias, weights, bias)

    @cached_property
    def _base(self) -> _BaseSolution:
        """The base solution. The statistics must be zero when this is first read."""
        matrix = csr_arrays(self.X_train)
        signs, _ = self._signs_and_unit_costs
        solution = DualSolution.start(matrix, self.X_train.shape[1], signs)
        squared_lengths = kernels.row_squares(matrix)
        converged = self._descend(solution, self.recipe.costs[0], squared_lengths)
        return _BaseSolution(solution, converged, squared_lengths)

    def _solve_from_base(
        self, costs: Sequence[float], statistics: Statistics
    ) -> Iterator[Solution]:
        self._zero_statistics(statistics)
        solution, first_cost_is_solved, squared_lengths = self._base
        self._write_statistics(statistics)
        if statistics.train.any():
            solution = self._copy_with_statistics(solution, statistics.train)
            squared_lengths = squared_lengths + (statistics.train**2).sum(axis=1)
            first_cost_is_solved = False

        for cost in costs:
            if cost == costs[0] and first_cost_is_solved:
                converged = True
            else:
                converged = self._descend(solution, cost, squared_lengths)
            if not converged:  # `LinearSVM` has Newton's method to fall back on.
                yield from self._solve_plainly([cost], statistics)
                continue
            scores = multiply_rows(csr_arrays(self.X_test), solution.weights, solution.n_problems)
            yield Solution(scores + solution.bias, solution.weights, solution.bias)

    def _copy_with_statistics(self, base: DualSolution, statistics: np.ndarray) -> DualSolution:
        """Copy the base solution, and give the statistics the weights that its `alpha` implies."""
        n_statistics = statistics.shape[1]
        signs, _ = self._signs_and_unit_costs
        weights = aligned_weights(len(base.weights), base.n_problems)
        weights[:-n_statistics] = base.weights[:-n_statistics]
        weights[-n_statistics:] = combine_rows(
            csr_arrays(statistics), n_statistics, base.alpha * signs
        )
        return DualSolution(base.alpha.copy(), weights, base.bias.copy())

    def _descend(self, solution: DualSolution, cost: float, squared_lengths: np.ndarray) -> bool:
        """Improve `solution` in place for one cost, and return whether it converged."""
        matrix = csr_arrays(self.X_train)
        signs, unit_costs = self._signs_and_unit_costs

        def extract_columns(heavy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            if len(heavy) == 0:  # The lengths are known, which saves a pass over the matrix.
                return np.zeros((len(signs), 0), np.float32), squared_lengths
            return kernels.extract_columns(matrix, self.X_train.shape[1], heavy)

        # Where the inner fits choose between costs, a small error could tip the choice.
        may_be_rough = self.is_inner and len(self.recipe.costs) == 1
        _, converged = solution.descend(
            matrix,
            signs,
            cost * unit_costs,
            tol=_INNER_TOL if may_be_rough else _DEFAULT_SVM.tol,
            max_iter=_DEFAULT_SVM.max_iter,
            rng=np.random.default_rng(self.settings.seed),
            extract_columns=extract_columns,
        )
        return converged


def _overwrite_row_ends(matrix: sparse.csr_array, values: np.ndarray) -> None:
    """Replace the last stored values of each row by that row of `values`."""
    row_ends = matrix.indptr[1:, None]
    offsets = np.arange(-values.shape[1], 0)
    matrix.data[row_ends + offsets] = values
