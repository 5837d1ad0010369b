"""Solving the SVMs of one split: plainly, or by the shortcuts that a recipe may take.

With few essays, their inner products are computed once and serve every cost and every stack. With
many, each stack starts from the solution without its statistics, and the fits that only serve
calibration stop sooner. All three ways solve the same problem.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from nli_core.fitting.settings import Settings
from nli_core.models import svm_kernels as kernels
from nli_core.models.recipes import Recipe
from nli_core.models.svm import LinearSVM, make_svm, one_against_rest
from nli_core.models.svm_dual import Dual, aligned_weights, combine_rows, multiply_rows, rows_of
from nli_core.models.svm_gram import inner_products, solve_dual
from nli_core.models.svm_primal import has_small_hessian

_USUAL = LinearSVM()
_PRODUCTS_TOL = 0.003
_INNER_TOL = 0.15
"""For fits whose scores only serve calibration."""


class Solution(NamedTuple):
    """The held-out rows' scores and, where they are wanted, the weights. A column per class."""

    scores: np.ndarray
    weights: np.ndarray | None
    bias: np.ndarray


class Statistics(NamedTuple):
    """The last values of every training row and every held-out row. All zero but for a stack."""

    train: np.ndarray
    test: np.ndarray


@dataclass
class Solver:
    """One split's matrices. `inner` says that no fit on them is kept."""

    settings: Settings
    n_labels: int
    recipe: Recipe
    values: sparse.csr_array
    held_out: sparse.csr_array
    y: np.ndarray
    inner: bool

    def solve(self, statistics: Statistics, keep: bool) -> list[Solution]:
        """A solution for each cost. An L1 that no training row has scores -1 everywhere."""
        present, costs = np.unique(self.y), self.recipe.costs
        if len(present) < 2 or self.values.shape[1] == 0:
            scores, weights = (
                np.zeros((n, 0)) for n in (self.held_out.shape[0], self.values.shape[1])
            )
            empty = Solution(scores, weights if keep else None, np.zeros(0))
            return [self._by_label(empty, present[:0]) for _ in costs]
        if (
            not self.recipe.shortcuts
            or self.settings.solver != "native"
            or has_small_hessian(self.values)
        ):
            solutions = self._plainly(costs, statistics)
        elif len(self.y) <= self.recipe.products_up_to:
            solutions = self._by_products(costs, statistics, keep)
        else:
            solutions = self._from_anchor(costs, statistics)
        return [
            self._by_label(one if keep else one._replace(weights=None), present)
            for one in solutions
        ]

    def _set(self, statistics: Statistics) -> None:
        for values, block in zip((self.values, self.held_out), statistics, strict=True):
            values.data[values.indptr[1:, None] + np.arange(-block.shape[1], 0)] = block

    def _clear(self, statistics: Statistics) -> None:
        self._set(Statistics(*map(np.zeros_like, statistics)))

    def _plainly(self, costs: Sequence[float], statistics: Statistics) -> Iterator[Solution]:
        self._set(statistics)
        solver, seed = self.settings.solver, self.settings.seed
        svm = make_svm(solver, C=costs[0], class_weight="balanced", seed=seed)
        if isinstance(svm, LinearSVM):
            svm.set_params(warm_start=True)
        for cost in costs:
            svm.set_params(C=cost).fit(self.values, self.y)
            weights = svm.coef_.T.astype(np.float32, order="C")
            yield Solution(self.held_out @ weights + svm.intercept_, weights, svm.intercept_)

    @cached_property
    def _problem(self) -> tuple[np.ndarray, np.ndarray]:
        return one_against_rest(self.y, 1.0, "balanced")[1:]

    @cached_property
    def _products(self) -> tuple[np.ndarray, np.ndarray]:
        return inner_products(rows_of(self.values), rows_of(self.held_out), self.values.shape[1])

    def _by_products(
        self, costs: Sequence[float], statistics: Statistics, keep: bool
    ) -> Iterator[Solution]:
        self._clear(statistics)
        (own, crossed), (signs, unit_costs) = self._products, self._problem
        own = own + statistics.train @ statistics.train.T
        crossed = crossed + statistics.test @ statistics.train.T
        self._set(statistics)
        limits: dict[str, Any] = {"tol": _PRODUCTS_TOL, "max_iter": _USUAL.max_iter}
        for cost in costs:
            factors = solve_dual(own, signs, cost * unit_costs, seed=self.settings.seed, **limits)
            if factors is None:
                yield from self._plainly([cost], statistics)
                continue
            rows, bias = rows_of(self.values), factors.sum(axis=0)
            weights = combine_rows(rows, self.values.shape[1], factors) if keep else None
            yield Solution(crossed @ factors + bias, weights, bias)

    @cached_property
    def _anchor(self) -> tuple[Dual, bool, np.ndarray]:
        """The solution without statistics, whether it converged, and the rows' squared lengths."""
        rows = rows_of(self.values)
        dual, squares = (
            Dual.start(rows, self.values.shape[1], self._problem[0]),
            kernels.row_squares(rows),
        )
        return dual, self._descend(dual, self.recipe.costs[0], squares), squares

    def _from_anchor(self, costs: Sequence[float], statistics: Statistics) -> Iterator[Solution]:
        self._clear(statistics)
        dual, solved, squares = self._anchor
        self._set(statistics)
        if statistics.train.any():
            weights = aligned_weights(len(dual.weights), len(dual.bias))
            dual, width = (
                Dual(dual.alpha.copy(), weights, dual.bias.copy()),
                statistics.train.shape[1],
            )
            weights[:-width] = self._anchor[0].weights[:-width]
            weights[-width:] = combine_rows(
                rows_of(statistics.train), width, dual.alpha * self._problem[0]
            )
            solved, squares = False, squares + (statistics.train**2).sum(axis=1)
        for cost in costs:
            if (solved and cost == costs[0]) or self._descend(dual, cost, squares):
                scores = multiply_rows(rows_of(self.held_out), dual.weights, len(dual.bias))
                yield Solution(scores + dual.bias, dual.weights, dual.bias)
            else:  # `LinearSVM` has Newton's method to fall back on.
                yield from self._plainly([cost], statistics)

    def _descend(self, dual: Dual, cost: float, squares: np.ndarray) -> bool:
        rows, (signs, unit_costs) = rows_of(self.values), self._problem

        def survey(heavy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            if len(heavy):
                return kernels.survey(rows, self.values.shape[1], heavy)
            return np.zeros((len(signs), 0), np.float32), squares

        # Where the inner fits choose between costs, a small error could tip the choice.
        tol = _INNER_TOL if self.inner and len(self.recipe.costs) == 1 else _USUAL.tol
        limits: dict[str, Any] = {"tol": tol, "max_iter": _USUAL.max_iter, "survey": survey}
        rng = np.random.default_rng(self.settings.seed)
        return dual.descend(rows, signs, cost * unit_costs, rng=rng, **limits)[1]

    def _by_label(self, solution: Solution, present: np.ndarray) -> Solution:
        """Copies with a column for every L1. Two classes are one problem, and so one column."""

        def spread(part: np.ndarray, absent: float, kind: type) -> np.ndarray:
            own = part[..., :1] * [-1, 1] if len(present) == 2 else part[..., : len(present)]
            if len(present) == self.n_labels:
                return np.array(own, kind, order="C")
            full: np.ndarray = np.full((*part.shape[:-1], self.n_labels), absent, kind)
            full[..., present] = own
            return full

        scores, weights, bias = solution
        weights = None if weights is None else spread(weights, 0, np.float32)
        return Solution(spread(scores, -1, float), weights, spread(bias, -1, float))
