"""The main stage of training: fitting every model in every fold, and writing the results.

The weights of all those fits would not fit in memory together. So each fit is used as soon as it
is ready, to predict and explain its held-out essays, and is then dropped. Only the last fits, on
all training essays, have their weights stored.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from nli_core.annotate.parsed import Parsed
from nli_core.features.paging import page_out
from nli_core.fitting.dataset import Dataset
from nli_core.fitting.fits import Fitted, dense_with_statistics, fit_together, share_a_matrix
from nli_core.fitting.folds import Fold, FoldPlan
from nli_core.fitting.matrices import build_matrix
from nli_core.models.attribution import SentenceCounts
from nli_core.models.linear import LinearModel
from nli_core.models.recipes import DOCUMENT, SENTENCE, Recipe
from nli_core.runs.predictions import PredictionTables
from nli_core.runs.rows import sentence_table
from nli_core.runs.writing import Draft
from nli_core.scoring.tallying import CauseTally
from nli_core.system.progress import Progress
from nli_core.training.top_features import find_top_features


def write_models(
    draft: Draft,
    data: Dataset,
    plan: FoldPlan,
    essays: pd.DataFrame,
    parsed: Sequence[Parsed],
    progress: Progress,
) -> None:
    """Fit the dataset's recipes, and write their predictions and weights into the new run."""
    sentences = sentence_table(essays, parsed)
    tables = PredictionTables(data.labels, data.recipes, data.vocabulary, essays, sentences)
    # Causes take seconds for each model, so only the default model's are stored.
    default_model = next(name for name, recipe in data.recipes.items() if not recipe.of_sentences)
    tallies = {default_model: CauseTally(data, parsed, default_model)}
    chosen_costs: dict[str, list[float]] = {name: [] for name in data.recipes}
    # Each fold's dense features for the stacks. The sentence model is fitted first, and fills this.
    stacked: dict[Fold, np.ndarray] = {}

    def use_fit(name: str, fold: Fold, fitted: Fitted) -> None:
        recipe = data.recipes[name]
        chosen_costs[name].append(fitted.cost)
        if name == SENTENCE:
            stacked[fold] = dense_with_statistics(data, fitted)
        if fold in plan.held_out:
            dense = stacked[fold] if recipe.statistics else data.rows(recipe).dense
            _predict_held_out(tables, data, name, fitted.model, fold, dense)
            if name in tallies:
                tallies[name].add_fold(fitted.model, fold, dense)
        if recipe.scores_text and fold is plan.last:
            draft.arrays(f"weights-{name}", fitted.model.to_arrays())
            if name == DOCUMENT:
                train = data.essays.within(fold.split.train)
                top_features = find_top_features(data, fitted.model, train, essays["id"], parsed)
                draft.table("markers", top_features)

    for group in _groups_that_share_a_matrix(data.recipes):
        wanted = {name: (recipe, _folds_to_fit(recipe, plan)) for name, recipe in group.items()}
        first, *others = group
        stage = f"Fitting {first} and {len(others)} more" if others else f"Fitting {first}"
        for name, fold, fitted in fit_together(data, wanted, stacked, partial(progress, stage)):
            use_fit(name, fold, fitted)
        if default_model in group:
            # Now rather than at the end, where it would add to the memory of all the predictions.
            draft.table("causes", tallies.pop(default_model).table().assign(model=default_model))

    tables.write(draft)
    draft.arrays("vocabulary", data.vocabulary.to_arrays())
    draft.info["costs"] = chosen_costs


def _groups_that_share_a_matrix(recipes: Mapping[str, Recipe]) -> Iterator[dict[str, Recipe]]:
    """Yield the recipes in their order, each with the later ones that can be fitted beside it."""
    waiting = dict(recipes)
    while waiting:
        first = next(iter(waiting.values()))
        names = [name for name, recipe in waiting.items() if share_a_matrix(first, recipe)]
        yield {name: waiting.pop(name) for name in names}


def _folds_to_fit(recipe: Recipe, plan: FoldPlan) -> list[Fold]:
    """List the held-out folds and, for a model that scores new text, the last fit."""
    folds = list(plan.held_out)
    # In a corpus with its own test set, the one held-out fold is also the last fit.
    if recipe.scores_text and plan.last not in folds:
        folds.append(plan.last)
    return folds


def _predict_held_out(
    tables: PredictionTables,
    data: Dataset,
    name: str,
    model: LinearModel,
    fold: Fold,
    dense: np.ndarray,
) -> None:
    """Add one model's predictions and explanations for a fold's held-out rows to `tables`."""
    recipe = data.recipes[name]
    test = data.rows(recipe).within(fold.split.test)
    families = [family for view in recipe.views for family in view.families]

    def counts_by_sentence(essay: int) -> SentenceCounts:
        start, stop = np.searchsorted(data.sentences.essay, [essay, essay + 1])
        return data.sentences.counts(start, stop, families)

    values = build_matrix(data, recipe, model.weighting, test, dense)
    tables.add(name, model, test, values, counts_by_sentence)
    del values  # A second matrix may be built below.
    for block in data.sentences.blocks.values():
        page_out(*block)

    # A pasted text often comes without its prompt, so also record how the model does without it.
    prompt_columns = data.vocabulary.dense_ids("prompt") - data.vocabulary.n_ngrams
    sees_prompt = np.isin(prompt_columns, model.weighting.dense_columns).any()
    if sees_prompt:
        without_prompt = dense.copy()
        without_prompt[:, prompt_columns] = np.nan
        values = build_matrix(data, recipe, model.weighting, test, without_prompt)
        tables.add_unprompted(name, test, model.scores(values))
