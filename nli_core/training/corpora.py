"""The stage of training that measures what carries over between corpora, in a run of several.

One model is fitted on each corpus alone, and answers the held-out essays of all of them. The same
fits answer within a corpus and across corpora, so the two scores differ only in where the essays
come from.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from nli_core.fitting.dataset import Dataset
from nli_core.fitting.fits import fit_folds
from nli_core.fitting.folds import Fold, assign_folds, make_plan, restrict_training
from nli_core.fitting.settings import Settings
from nli_core.runs.writing import Draft
from nli_core.schema import CORPUS, TRAINING_ONLY
from nli_core.system.progress import Progress


def write_corpora(draft: Draft, data: Dataset, essays: pd.DataFrame, progress: Progress) -> None:
    """Write `corpora.parquet`, if there are several corpora and they share at least two L1s.

    It has a row for each essay of those L1s and each corpus that the model was `trained_on`.
    """
    model = _model_to_compare(data)
    if model is None or CORPUS not in essays or essays[CORPUS].nunique() < 2:
        return
    settings = replace(data.settings, group_by="writer")
    shared_l1s = _l1s_in_every_corpus(essays, min_writers=settings.folds)
    if len(shared_l1s) < 2:
        return
    compared = essays[essays["gold"].isin(shared_l1s) & essays[CORPUS].notna()]
    folds = _plan_folds(essays, compared, settings)
    shared_columns = pd.Index(data.labels).get_indexer(shared_l1s)

    tables = []
    for corpus, own_essays in compared.groupby(CORPUS, sort=False):
        own_folds = restrict_training(folds, essays.index.isin(own_essays.index))
        report = partial(progress, f"Fitting {model} on {corpus} alone")
        fits = fit_folds(data, data.recipes[model], own_folds, stacked={}, progress=report)

        answers = np.zeros(len(essays), int)
        for fold, fitted in fits.items():
            test_logits = fitted.logits[fold.split.test]
            answers[fold.split.test] = test_logits[:, shared_columns].argmax(axis=1)
        predicted = shared_l1s[answers[compared.index]]
        tables.append(compared[["id", "gold"]].assign(trained_on=corpus, predicted=predicted))
    draft.table("corpora", pd.concat(tables).assign(model=model))


def _model_to_compare(data: Dataset) -> str | None:
    """Name the first essay model that scores text and needs no sentence model, if there is one."""
    for name, recipe in data.recipes.items():
        if recipe.scores_text and not recipe.of_sentences and not recipe.statistics:
            return name
    return None


def _l1s_in_every_corpus(essays: pd.DataFrame, min_writers: int) -> pd.Index:
    """List the L1s that have enough writers in each of the corpora."""
    n_writers = essays.groupby(["gold", CORPUS])["writer"].nunique().unstack(fill_value=0)
    has_enough = (n_writers >= min_writers).all(axis=1)
    return n_writers.index[has_enough]


def _plan_folds(essays: pd.DataFrame, compared: pd.DataFrame, settings: Settings) -> list[Fold]:
    """Plan folds that hold out the `compared` essays, stratified by both L1 and corpus."""
    strata = compared["gold"] + compared[CORPUS]
    fold_numbers = np.full(len(essays), TRAINING_ONLY)
    fold_numbers[compared.index] = assign_folds(compared.assign(gold=strata), settings)
    return make_plan(essays.assign(fold=fold_numbers), settings).held_out
