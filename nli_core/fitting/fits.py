"""Fitting a recipe in every fold, and calibrating each fold's model.

A fold's model needs an SVM on the fold's own split, for the weights, and one on each of its inner
splits, for the scores that choose the cost and calibrate. Splits are the unit of parallel work.

Most of the time goes in building matrices, so work is shared in two ways. A split that serves
several folds is fitted once. And the document model and its stacks, which differ only in their
last few columns, are fitted on one matrix.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed

from nli_core.fitting.dataset import Dataset
from nli_core.fitting.folds import Fold, Split
from nli_core.fitting.matrices import build_matrix, fit_dense_weighting, fit_weighting
from nli_core.fitting.solving import SplitSolver, Statistics
from nli_core.models.calibration import Calibration, calibrate, to_probabilities
from nli_core.models.linear import LinearModel, Weighting
from nli_core.models.recipes import Recipe
from nli_core.models.stacking import sentence_statistics


@dataclass(frozen=True)
class Fitted:
    """A fold's calibrated model."""

    model: LinearModel
    cost: float
    """The SVM's C, as the inner folds chose it."""
    logits: np.ndarray
    """Out-of-fold logits for every row: from `model` in the test part, and from the inner fits in
    the training part."""
    calibration: Calibration
    """What turned the SVM's scores into logits. It is already a part of `model`."""


@dataclass(frozen=True)
class _Request:
    """One model to fit on a split's matrix."""

    recipe: Recipe
    dense: np.ndarray | None
    """For a stack, its fold's dense features with the sentence statistics."""
    keep_weights: bool
    """False for an inner fit, of which only the scores are needed."""


@dataclass(frozen=True)
class _SplitFit:
    """The uncalibrated result of a request. Each list has one entry per cost of the recipe."""

    test_scores: list[np.ndarray]
    models: list[LinearModel]
    """Empty unless the weights were to be kept."""


_RequestKey = tuple[str, Fold | None]
"""A model's name and, where its features depend on the fold that it serves, that fold."""


def share_a_matrix(a: Recipe, b: Recipe) -> bool:
    """Tell whether two recipes differ in nothing that matters to a fit but their statistics."""
    if len(a.costs) > 1:  # The second cost moves the solution that the stacks start from.
        return a is b
    return b == replace(
        a, description=b.description, statistics=b.statistics, scores_text=b.scores_text
    )


def fit_folds(
    data: Dataset,
    recipe: Recipe,
    folds: Sequence[Fold],
    stacked: Mapping[Fold, np.ndarray],
    progress: Callable[[int, int], None],
) -> dict[Fold, Fitted]:
    """Fit and calibrate one recipe in some folds. The parameters are as for `fit_together`."""
    results = fit_together(data, {"": (recipe, folds)}, stacked, progress)
    return {fold: fitted for _, fold, fitted in results}


def fit_together(
    data: Dataset,
    wanted: Mapping[str, tuple[Recipe, Sequence[Fold]]],
    stacked: Mapping[Fold, np.ndarray],
    progress: Callable[[int, int], None],
) -> Iterator[tuple[str, Fold, Fitted]]:
    """Fit and calibrate recipes that `share_a_matrix`, on the active joblib backend.

    Parameters
    ----------
    data : Dataset
        The corpus.
    wanted : mapping
        For each model's name, its recipe and the folds to fit it in.
    stacked : mapping
        Each fold's result of `dense_with_statistics`. Only the stacks need it.
    progress : callable
        Is told the splits done and the splits in all.

    Yields
    ------
    name, fold, fitted
        Each model as soon as it is ready. It is the same whatever is fitted beside it.
    """
    requests = _requests_by_split(wanted, stacked)

    def has_weights_to_keep(split: Split) -> bool:
        return any(request.keep_weights for request in requests[split].values())

    # Those with weights to keep come last, so that none waits in memory for its inner fits.
    splits = sorted(requests, key=has_weights_to_keep)
    calls = (delayed(_fit_split)(data, split, list(requests[split].values())) for split in splits)
    progress(0, len(splits))
    results = Parallel(return_as="generator", batch_size=1)(calls)

    waiting = [(name, fold) for name, (_, folds) in wanted.items() for fold in folds]
    done: dict[Split, dict[_RequestKey, _SplitFit]] = {}
    for fits, split in zip(results, splits, strict=True):
        done[split] = dict(zip(requests[split], fits, strict=True))
        progress(len(done), len(splits))
        for name, fold in waiting.copy():
            needed_splits = [fold.split, *fold.inner]
            if not all(needed in done for needed in needed_splits):
                continue
            waiting.remove((name, fold))
            recipe, _ = wanted[name]
            key = _request_key(name, recipe, fold)
            fold_fits = {needed: done[needed][key] for needed in needed_splits}
            fitted = _calibrate_fold(data, recipe, fold, fold_fits)
            fold_fits[fold.split].models.clear()  # Free the uncalibrated weights.
            yield name, fold, fitted


def _request_key(name: str, recipe: Recipe, fold: Fold) -> _RequestKey:
    # A stack's features differ from fold to fold. Any other model's fits can be shared.
    return name, (fold if recipe.statistics else None)


def _requests_by_split(
    wanted: Mapping[str, tuple[Recipe, Sequence[Fold]]], stacked: Mapping[Fold, np.ndarray]
) -> dict[Split, dict[_RequestKey, _Request]]:
    """Work out which models to fit on each split."""
    requests: dict[Split, dict[_RequestKey, _Request]] = {}
    # One fold's own split can be another's inner split. The request that keeps the weights is
    # made second, so that it replaces the other.
    for keep_weights in (False, True):
        for name, (recipe, folds) in wanted.items():
            for fold in folds:
                dense = stacked[fold] if recipe.statistics else None
                request = _Request(recipe, dense, keep_weights)
                splits = [fold.split] if keep_weights else fold.inner
                for split in splits:
                    requests.setdefault(split, {})[_request_key(name, recipe, fold)] = request
    return requests


def _fit_split(data: Dataset, split: Split, requests: Sequence[_Request]) -> list[_SplitFit]:
    """Build one split's matrices, and fit each requested model on them."""
    # If any model is a stack, the matrices are built for it, to have columns for the statistics.
    stacks = [request for request in requests if request.recipe.statistics]
    widest = stacks[0] if stacks else requests[0]
    rows = data.rows(widest.recipe)
    dense = rows.dense if widest.dense is None else widest.dense
    n_statistics = dense.shape[1] - rows.dense.shape[1]

    train = rows.within(split.train)
    test = rows.within(split.test)
    shared_weighting = fit_weighting(data, widest.recipe, train, dense)
    X_train = build_matrix(data, widest.recipe, shared_weighting, train, dense)
    X_test = build_matrix(data, widest.recipe, shared_weighting, test, dense)
    is_inner = not any(request.keep_weights for request in requests)
    solver = SplitSolver(
        data.settings, len(data.labels), widest.recipe, X_train, X_test, rows.y[train], is_inner
    )

    shared_means = np.empty(0)
    if not is_inner:
        column_means = X_train.T @ np.full(len(train), 1 / len(train), np.float32)
        shared_means = column_means[: len(column_means) - n_statistics]

    fits = []
    for request in requests:
        own_dense = rows.dense if request.dense is None else request.dense
        weighting = fit_dense_weighting(shared_weighting, data, request.recipe, train, own_dense)
        statistics = np.zeros((len(own_dense), n_statistics), np.float32)
        if request.dense is not None:
            statistics[:] = weighting.dense_values(own_dense)[:, -n_statistics:]
        own_columns = Statistics(statistics[train], statistics[test])
        fits.append(_fit_request(solver, request, weighting, own_columns, shared_means))
    return fits


def _fit_request(
    solver: SplitSolver,
    request: _Request,
    weighting: Weighting,
    statistics: Statistics,
    shared_means: np.ndarray,
) -> _SplitFit:
    """Solve one model for each of its costs. `shared_means` covers all but the statistics."""
    # A model that is not a stack drops the columns that the matrix has for the statistics.
    n_features = len(weighting.ids)
    fit = _SplitFit(test_scores=[], models=[])
    for scores, weights, bias in solver.solve(statistics, request.keep_weights):
        fit.test_scores.append(scores)
        if weights is not None:
            means = np.concatenate([shared_means, statistics.train.mean(axis=0)])
            fit.models.append(
                LinearModel(weighting, weights[:n_features], bias, means[:n_features])
            )
    return fit


def _calibrate_fold(
    data: Dataset, recipe: Recipe, fold: Fold, fits: Mapping[Split, _SplitFit]
) -> Fitted:
    """Choose the cost and calibrate, on the inner scores of the fold's training rows alone."""
    rows = data.rows(recipe)
    scores_by_cost = np.zeros((len(recipe.costs), len(rows.y), len(data.labels)))
    # An inner split may also score the fold's test rows. The fold's own fit overwrites those.
    for split in [*fold.inner, fold.split]:
        scores_by_cost[:, rows.within(split.test)] = fits[split].test_scores

    train = rows.within(fold.split.train)
    calibrations = [calibrate(scores[train], rows.y[train]) for scores in scores_by_cost]
    best = int(np.argmin([calibration.loss for calibration in calibrations]))
    calibration = calibrations[best]
    model = fits[fold.split].models[best].calibrated(calibration)
    logits = scores_by_cost[best] @ calibration.matrix + calibration.offsets
    return Fitted(model, recipe.costs[best], logits, calibration)


def dense_with_statistics(data: Dataset, sentence_model: Fitted) -> np.ndarray:
    """Return a stack's dense features: the essays' own, followed by their sentence statistics."""
    confidences = to_probabilities(sentence_model.logits)
    essay_starts = np.flatnonzero(np.diff(data.sentences.essay)) + 1
    statistics = [sentence_statistics(essay) for essay in np.split(confidences, essay_starts)]
    return np.hstack([data.essays.dense, statistics])
