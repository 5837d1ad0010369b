"""Fitting every model of a run, and writing what each predicts and what the last fits learned."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from nli_core.annotate.parsed import Parsed
from nli_core.features.paging import page_out
from nli_core.fitting.dataset import Dataset
from nli_core.fitting.fits import Fitted, fit_together, share_a_matrix, with_statistics
from nli_core.fitting.folds import Fold, FoldPlan
from nli_core.fitting.matrices import build_matrix
from nli_core.models.attribution import SentenceCounts
from nli_core.models.linear import LinearModel
from nli_core.models.recipes import DOCUMENT, SENTENCE
from nli_core.progress import Progress
from nli_core.runs.predictions import PredictionTables
from nli_core.runs.rows import sentence_table
from nli_core.runs.writing import Draft
from nli_core.scoring.tallying import CauseTally
from nli_core.training.markers import find_markers


def write_models(
    draft: Draft,
    data: Dataset,
    plan: FoldPlan,
    essays: pd.DataFrame,
    parsed: Sequence[Parsed],
    progress: Progress,
) -> None:
    """Fit the models in turn, and keep no fit's weights in memory once they have been used."""
    sentences = sentence_table(essays, parsed)
    tables = PredictionTables(data.labels, data.recipes, data.vocabulary, essays, sentences)
    train = data.essays.within(plan.last.split.train)
    stacked: dict[Fold, np.ndarray] = {}
    costs: dict[str, list[float]] = {name: [] for name in data.recipes}
    # Causes take seconds for each model, so only the default model's are stored.
    default = next(name for name, recipe in data.recipes.items() if not recipe.of_sentences)
    causes = CauseTally(data, parsed, default)

    def record(name: str, fold: Fold, fitted: Fitted) -> None:
        recipe = data.recipes[name]
        costs[name].append(fitted.cost)
        if fold in plan.held_out:
            dense = stacked[fold] if recipe.statistics else data.rows(recipe).dense
            _predict(tables, data, name, fitted.model, fold, dense)
            if name == default:
                causes.add_fold(fitted.model, fold, dense)
        if name == SENTENCE:
            stacked[fold] = with_statistics(data, fitted)
        if recipe.scores_text and fold is plan.last:
            draft.arrays(f"weights-{name}", fitted.model.to_arrays())
            if name == DOCUMENT:
                draft.table(
                    "markers", find_markers(data, fitted.model, train, essays["id"], parsed)
                )

    waiting = dict(data.recipes)
    while waiting:
        name, first = next(iter(waiting.items()))
        together = {
            other: (
                waiting.pop(other),
                list(dict.fromkeys([*plan.held_out, *[plan.last] * one.scores_text])),
            )
            for other, one in list(waiting.items())
            if share_a_matrix(first, one)
        }
        more = f" and {len(together) - 1} more" if len(together) > 1 else ""
        for result in fit_together(
            data, together, stacked, partial(progress, f"Fitting {name}{more}")
        ):
            record(*result)
    tables.write(draft)
    draft.table("causes", causes.table().assign(model=default))
    draft.arrays("vocabulary", data.vocabulary.to_arrays())
    draft.info["costs"] = costs


def _predict(
    tables: PredictionTables,
    data: Dataset,
    name: str,
    model: LinearModel,
    fold: Fold,
    dense: np.ndarray,
) -> None:
    recipe = data.recipes[name]
    test = data.rows(recipe).within(fold.split.test)
    families = [family for view in recipe.views for family in view.families]

    def placed(essay: int) -> SentenceCounts:
        start, stop = np.searchsorted(data.sentences.essay, [essay, essay + 1])
        return data.sentences.counts(start, stop, families)

    tables.add(name, model, test, build_matrix(data, recipe, model.weighting, test, dense), placed)
    page_out(*chain.from_iterable(data.sentences.blocks.values()))
    prompts = data.vocabulary.dense_ids("prompt") - data.vocabulary.n_ngrams
    if np.isin(prompts, model.weighting.dense_columns).any():
        withheld = dense.copy()
        withheld[:, prompts] = np.nan
        values = build_matrix(data, recipe, model.weighting, test, withheld)
        tables.add_unprompted(name, test, model.scores(values))
