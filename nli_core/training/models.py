"""Fitting every model of a run, and writing what each predicts and what the last fits learned."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from nli_core.annotate.parsed import Parsed
from nli_core.models.catalogue import MODELS, SCORING_MODELS, SENTENCE
from nli_core.models.linear import LinearModel
from nli_core.models.recipes import RECIPES
from nli_core.progress import Progress
from nli_core.runs.predictions import PredictionTables, sentence_table
from nli_core.runs.writing import Draft
from nli_core.training.dataset import Dataset
from nli_core.training.fitting import fit_folds, with_statistics
from nli_core.training.folds import Fold, Plan
from nli_core.training.markers import find_markers
from nli_core.training.matrices import build_matrix


def write_models(
    draft: Draft,
    data: Dataset,
    plan: Plan,
    essays: pd.DataFrame,
    parsed: Sequence[Parsed],
    progress: Progress,
) -> None:
    """Fit the models one after another, so that only one's weights are in memory at a time."""
    tables = PredictionTables(data.labels, data.vocabulary, essays, sentence_table(essays, parsed))
    stacked: dict[Fold, np.ndarray] = {}
    costs = {}

    def fit(name: str) -> None:
        scores_text = name == SENTENCE or name in SCORING_MODELS
        folds = list(dict.fromkeys([*plan.held_out, *[plan.last] * scores_text]))
        report = partial(progress, f"Fitting {name}")
        fitted = fit_folds(data, RECIPES[name], folds, stacked, report)
        costs[name] = [fitted[fold].cost for fold in folds]
        for fold in plan.held_out:
            dense = stacked[fold] if RECIPES[name].statistics else data.rows(RECIPES[name]).dense
            _predict(tables, data, name, fitted[fold].model, fold, dense)
        if name == SENTENCE:
            stacked.update({fold: with_statistics(data, fitted[fold]) for fold in folds})
        if scores_text:
            draft.arrays(f"weights-{name}", fitted[plan.last].model.to_arrays())
        if name == "document":
            train = data.essays.within(plan.last.split.train)
            markers = find_markers(data, fitted[plan.last].model, train, essays["id"], parsed)
            draft.table("markers", markers)

    for name in RECIPES:
        fit(name)
    progress("Saving", 0, 1)
    tables.write(draft)
    draft.arrays("vocabulary", data.vocabulary.to_arrays())
    draft.info |= {
        "models": [name for name in MODELS if name != SENTENCE],
        "sentence_models": [SENTENCE],
        "scoring_models": list(SCORING_MODELS),
        "costs": costs,
    }


def _predict(
    tables: PredictionTables,
    data: Dataset,
    name: str,
    model: LinearModel,
    fold: Fold,
    dense: np.ndarray,
) -> None:
    recipe = RECIPES[name]
    test = data.rows(recipe).within(fold.split.test)
    tables.add(name, model, test, build_matrix(data, recipe, model.weighting, test, dense))
    prompts = data.vocabulary.dense_ids("prompt") - data.vocabulary.n_ngrams
    if np.isin(prompts, model.weighting.dense_columns).any():
        withheld = dense.copy()
        withheld[:, prompts] = np.nan
        values = build_matrix(data, recipe, model.weighting, test, withheld)
        tables.add_unprompted(name, test, model.scores(values))
