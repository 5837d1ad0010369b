"""In a run of several corpora: how a model of each does on its own essays, and on the others'."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from nli_core.fitting.dataset import Dataset
from nli_core.fitting.fits import fit_folds
from nli_core.fitting.folds import assign_folds, make_plan, restricted
from nli_core.progress import Progress
from nli_core.runs.writing import Draft
from nli_core.schema import CORPUS, TRAINING_ONLY


def write_corpora(draft: Draft, data: Dataset, essays: pd.DataFrame, progress: Progress) -> None:
    """Write `corpora.parquet`, if there are several corpora and they share two L1s.

    Every essay of those L1s is answered once by a model of each corpus. The same fits answer
    within a corpus and across, so the two differ in nothing but where the essays come from.
    """
    models = [
        name
        for name, recipe in data.recipes.items()
        if recipe.scores_text and not (recipe.of_sentences or recipe.statistics)
    ]
    if not models or CORPUS not in essays or essays[CORPUS].nunique() < 2:
        return
    settings = replace(data.settings, group_by="writer")
    writers = essays.groupby(["gold", CORPUS])["writer"].nunique().unstack(fill_value=0)
    shared = writers.index[(writers >= settings.folds).all(axis=1)]
    if len(shared) < 2:
        return
    rows = essays[essays["gold"].isin(shared) & essays[CORPUS].notna()]
    folds = np.full(len(essays), TRAINING_ONLY)
    folds[rows.index] = assign_folds(rows.assign(gold=rows["gold"] + rows[CORPUS]), settings)
    plan = make_plan(essays.assign(fold=folds), settings)
    columns, parts = pd.Index(data.labels).get_indexer(shared), []
    for name, own in rows.groupby(CORPUS, sort=False):
        smaller = restricted(plan.held_out, essays.index.isin(own.index))
        report = partial(progress, f"Fitting {models[0]} on {name} alone")
        answers = np.zeros(len(essays), int)
        for fold, one in fit_folds(data, data.recipes[models[0]], smaller, {}, report).items():
            answers[fold.split.test] = one.logits[fold.split.test][:, columns].argmax(axis=1)
        predicted = shared[answers[rows.index]]
        parts.append(rows[["id", "gold"]].assign(trained_on=name, predicted=predicted))
    draft.table("corpora", pd.concat(parts).assign(model=models[0]))
