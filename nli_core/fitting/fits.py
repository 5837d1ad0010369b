"""Fitting and calibrating models in every fold."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed
from scipy.special import softmax

from nli_core.fitting.dataset import Dataset
from nli_core.fitting.folds import Fold, Split
from nli_core.fitting.matrices import build_matrix, fit_weighting, with_dense
from nli_core.fitting.solving import Solver, Statistics
from nli_core.models.linear import LinearModel
from nli_core.models.recipes import Recipe
from nli_core.models.score_map import ScoreMap, calibrate
from nli_core.models.stacking import summarise


@dataclass(frozen=True)
class Fitted:
    """A fold's calibrated model."""

    model: LinearModel
    cost: float
    logits: np.ndarray
    """For every row: from `model` in the test part, from inner fits in the training part."""
    calibration: ScoreMap
    """What turned the SVM's scores into logits. It is already a part of `model`."""


@dataclass(frozen=True)
class _Fit:
    """One split's scores of its test rows, and its models if they are wanted: one per cost."""

    scores: list[np.ndarray]
    models: list[LinearModel]


@dataclass(frozen=True)
class _Variant:
    """One of the models that share a split's matrix. A stack brings its fold's dense features."""

    recipe: Recipe
    dense: np.ndarray | None
    keep: bool


def share_a_matrix(a: Recipe, b: Recipe) -> bool:
    """Whether two recipes differ in nothing that matters to a fit but their statistics."""
    if len(a.costs) > 1:  # The second cost moves the solution that the stacks start from.
        return a is b
    same = replace(a, description=b.description, statistics=b.statistics, scores_text=b.scores_text)
    return same == b


def fit_folds(
    data: Dataset,
    recipe: Recipe,
    folds: Sequence[Fold],
    stacked: Mapping[Fold, np.ndarray],
    progress: Callable[[int, int], None],
) -> dict[Fold, Fitted]:
    """`fit_together` for one recipe."""
    fitted = fit_together(data, {"": (recipe, folds)}, stacked, progress)
    return {fold: one for _, fold, one in fitted}


def fit_together(
    data: Dataset,
    wanted: Mapping[str, tuple[Recipe, Sequence[Fold]]],
    stacked: Mapping[Fold, np.ndarray],
    progress: Callable[[int, int], None],
) -> Iterator[tuple[str, Fold, Fitted]]:
    """Fit recipes that `share_a_matrix`, each in its folds, on the active joblib backend.

    Each fit is yielded as soon as it is whole, and is the same whatever is fitted beside it.
    `stacked` has each fold's result of `with_statistics`, for the recipes that use them.
    """

    def key(name: str, fold: Fold) -> tuple[str, Fold | None]:
        # A stack's features differ from fold to fold. Any other model's fits can be shared.
        return name, fold if wanted[name][0].statistics else None

    waiting = [(name, fold) for name, (_, folds) in wanted.items() for fold in folds]
    tasks: dict[Split, dict[tuple[str, Fold | None], _Variant]] = {}
    for keep in (False, True):
        for name, fold in waiting:
            recipe = wanted[name][0]
            variant = _Variant(recipe, stacked[fold] if recipe.statistics else None, keep)
            for split in [fold.split] if keep else fold.inner:
                tasks.setdefault(split, {})[key(name, fold)] = variant
    # Those with weights to keep come last, so that none waits in memory for its inner fits.
    order = sorted(tasks, key=lambda split: any(one.keep for one in tasks[split].values()))
    calls = (delayed(_fit_split)(data, split, list(tasks[split].values())) for split in order)
    done: dict[Split, dict[tuple[str, Fold | None], _Fit]] = {}
    progress(0, len(order))
    for fits, split in zip(
        Parallel(return_as="generator", batch_size=1)(calls), order, strict=True
    ):
        done[split] = dict(zip(tasks[split], fits, strict=True))
        progress(len(done), len(order))
        for name, fold in [one for one in waiting if done.keys() >= {one[1].split, *one[1].inner}]:
            waiting.remove((name, fold))
            own = {part: done[part][key(name, fold)] for part in [fold.split, *fold.inner]}
            fitted = _calibrated(data, wanted[name][0], fold, own)
            own[fold.split].models.clear()
            yield name, fold, fitted


def _fit_split(data: Dataset, split: Split, variants: Sequence[_Variant]) -> list[_Fit]:
    widest = max(variants, key=lambda variant: bool(variant.recipe.statistics))
    recipe, rows = widest.recipe, data.rows(widest.recipe)
    dense = rows.dense if widest.dense is None else widest.dense
    train, test = rows.within(split.train), rows.within(split.test)
    shared = fit_weighting(data, recipe, train, dense)
    values, held_out = (build_matrix(data, recipe, shared, part, dense) for part in (train, test))
    n_statistics, inner = dense.shape[1] - rows.dense.shape[1], not any(v.keep for v in variants)
    solver = Solver(data.settings, len(data.labels), recipe, values, held_out, rows.y[train], inner)
    means = np.empty(0) if inner else values.T @ np.full(len(train), 1 / len(train), np.float32)
    first = len(shared.ids) - n_statistics

    fits = []
    for variant in variants:
        own = rows.dense if variant.dense is None else variant.dense
        weighting = with_dense(shared, data, variant.recipe, train, own)
        statistics = np.zeros((len(own), n_statistics), np.float32)
        if variant.dense is not None:
            statistics[:] = weighting.dense_values(own)[:, -n_statistics:]
        fit, width = _Fit([], []), len(weighting.ids)
        parts = Statistics(statistics[train], statistics[test])
        for scores, weights, bias in solver.solve(parts, variant.keep):
            fit.scores.append(scores)
            if weights is not None:
                usual = np.concatenate([means[:first], parts.train.mean(axis=0)])[:width]
                fit.models.append(LinearModel(weighting, weights[:width], bias, usual))
        fits.append(fit)
    return fits


def _calibrated(data: Dataset, recipe: Recipe, fold: Fold, fits: Mapping[Split, _Fit]) -> Fitted:
    """Choose the cost and calibrate, on the inner scores of the fold's training rows alone."""
    rows = data.rows(recipe)
    scores = np.zeros((len(recipe.costs), len(rows.y), len(data.labels)))
    # The fold's own fit has the last word on its test rows.
    for split in [*fold.inner, fold.split]:
        scores[:, rows.within(split.test)] = fits[split].scores
    train = rows.within(fold.split.train)
    options = [calibrate(own[train], rows.y[train]) for own in scores]
    best = int(np.argmin([option.loss for option in options]))
    chosen = options[best]
    model = fits[fold.split].models[best].calibrated(chosen)
    logits = scores[best] @ chosen.matrix + chosen.offsets
    return Fitted(model, recipe.costs[best], logits, chosen)


def with_statistics(data: Dataset, sentence_model: Fitted) -> np.ndarray:
    """The essays' dense features, followed by the statistics of their sentences' confidences."""
    confidences = softmax(sentence_model.logits, axis=1)
    essays = np.split(confidences, np.flatnonzero(np.diff(data.sentences.essay)) + 1)
    return np.hstack([data.essays.dense, [summarise(essay) for essay in essays]])
