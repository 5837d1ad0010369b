"""The studies of `l1lens study`, on a run's own splits and recorded recipe.

Three are here: ablation, the learning curve and controlled length. `change_study` has the fourth.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.analysis.scores.studies import POOLED, WHOLE
from nli_core.annotate.parsed import Parsed
from nli_core.features.catalogue import FAMILIES
from nli_core.fitting.dataset import Dataset
from nli_core.fitting.fits import Fitted, fit_folds
from nli_core.fitting.folds import Fold, restrict_training
from nli_core.fitting.workers import Workers
from nli_core.models.linear import LinearModel
from nli_core.models.recipes import ENSEMBLE, Recipe
from nli_core.run import Run
from nli_core.runs.writing import Draft
from nli_core.scoring.refitting import rebuild_dataset
from nli_core.scoring.text_features import TextFeatures
from nli_core.system.progress import Progress
from nli_core.training.change_study import study_changes

SIZES = (12.5, 25, 50)
"""Percentages of the training writers, besides all of them."""

_COLUMNS = ["study", "setting", "id", "gold", "predicted"]


def write_studies(
    draft: Draft, run: Run, parsed: Sequence[Parsed], workers: Workers, progress: Progress
) -> None:
    """Write `studies.parquet`. The studies share one fit of the whole model in each fold."""
    data, plan = rebuild_dataset(run, parsed, progress)
    essays, folds, recipe = run.essays, plan.held_out, data.recipes[ENSEMBLE]
    ablations = dict(_ablations(recipe))
    parts = []
    writers = {}

    with workers.fitting(data):
        n_steps = len(ablations) + 1
        whole = _fit(data, recipe, folds, progress, "Ablation", 0, n_steps)
        parts.append(_answers(essays, data.labels, whole, "ablation", WHOLE))
        for step, (setting, ablated) in enumerate(ablations.items(), 1):
            fitted = _fit(data, ablated, folds, progress, "Ablation", step, n_steps)
            parts.append(_answers(essays, data.labels, fitted, "ablation", setting))
        for step, (size, sample) in enumerate(_samples(essays, folds, data.settings.seed)):
            smaller = restrict_training(folds, sample)
            fitted = _fit(data, recipe, smaller, progress, "Learning curve", step, len(SIZES))
            parts.append(_answers(essays, data.labels, fitted, "size", f"{size:g}"))
            writers[f"{size:g}"] = _mean_training_writers(essays, smaller)
    parts.append(_answers(essays, data.labels, whole, "size", "100"))
    writers["100"] = _mean_training_writers(essays, folds)

    parts += _lengths(essays, data, whole, parsed, progress)
    models = [whole[fold].model for fold in folds]
    changes = study_changes(run, ENSEMBLE, models, data.vocabulary, parsed, workers, progress)
    draft.table("studies", pd.concat([*(part[_COLUMNS] for part in parts), changes]))
    draft.info["studies"] = {"model": ENSEMBLE, "writers": writers}


def _fit(
    data: Dataset,
    recipe: Recipe,
    folds: list[Fold],
    progress: Progress,
    stage: str,
    step: int,
    n_steps: int,
) -> dict[Fold, Fitted]:
    """Fit a recipe in every fold, as one of the steps of a stage."""

    def report(done: int, total: int) -> None:
        progress(stage, step * total + done, n_steps * total)

    return fit_folds(data, recipe, folds, {}, report)


def _answers(
    essays: pd.DataFrame, labels: list[str], fitted: dict[Fold, Fitted], study: str, setting: str
) -> pd.DataFrame:
    """The held-out answers of one setting."""
    answers = np.full(len(essays), -1)
    for fold, fit in fitted.items():
        answers[fold.split.test] = fit.logits[fold.split.test].argmax(axis=1)
    held_out = answers >= 0
    predicted = np.array(labels, object)[answers[held_out]]
    rows = essays.loc[held_out, ["id", "gold"]]
    return rows.assign(study=study, setting=setting, predicted=predicted)


def _mean_training_writers(essays: pd.DataFrame, folds: list[Fold]) -> float:
    return float(np.mean([essays["writer"][fold.split.train].nunique() for fold in folds]))


def _ablations(recipe: Recipe) -> Iterator[tuple[str, Recipe]]:
    """The recipe without each group of feature families, and with that group alone."""
    families = [name for view in recipe.views for name in view.families]
    groups = list(dict.fromkeys(FAMILIES[name].group for name in families))
    if len(groups) < 2:
        return
    for group in groups:
        yield f"without:{group}", _with_groups(recipe, set(groups) - {group})
    for group in groups:
        yield f"only:{group}", _with_groups(recipe, {group})


def _with_groups(recipe: Recipe, groups: set[str]) -> Recipe:
    views = []
    for view in recipe.views:
        kept = {name: n for name, n in view.families.items() if FAMILIES[name].group in groups}
        if kept:
            views.append(replace(view, families=kept))
    return replace(recipe, views=tuple(views))


def _samples(
    essays: pd.DataFrame, folds: list[Fold], seed: int
) -> Iterator[tuple[float, np.ndarray]]:
    """For each size, the essays of that share of each L1's writers. The samples are nested.

    An L1's writers are dealt from the folds in turn, and at least two are kept, so that every
    training part has its share of every L1.
    """
    ever_trained_on = np.any([fold.split.train for fold in folds], axis=0)
    writers = essays[ever_trained_on].drop_duplicates("writer").sample(frac=1, random_state=seed)
    place_in_fold = writers.groupby(["gold", "fold"]).cumcount()
    writers = writers.iloc[np.argsort(place_in_fold, kind="stable")]
    place_in_l1 = writers.groupby("gold").cumcount()
    writers_of_l1 = writers.groupby("gold")["id"].transform("size")
    for size in SIZES:
        n_kept = np.maximum(np.floor(writers_of_l1 * size / 100 + 0.5), 2)
        kept = writers["writer"][place_in_l1 < n_kept]
        yield size, essays["writer"].isin(kept).to_numpy()


def _lengths(
    essays: pd.DataFrame,
    data: Dataset,
    fitted: dict[Fold, Fitted],
    parsed: Sequence[Parsed],
    progress: Progress,
) -> list[pd.DataFrame]:
    """What each fold's model says of the start of its essays, and of all of a writer's together."""
    tested = essays[np.any([fold.split.test for fold in fitted], axis=0)]
    n_sentences = [len(parsed[place].sentences) - 1 for place in tested.index]
    # Doubling goes on until nearly every essay is whole.
    last_power = int(np.ceil(np.log2(np.percentile(n_sentences, 90))))
    cuts = {f"first:{2**power}": 2**power for power in range(last_power + 1)}
    by_writer = tested.groupby("writer")["fold"]
    can_pool = by_writer.size().max() > 1 and by_writer.nunique().max() == 1
    families = [name for view in data.recipes[ENSEMBLE].views for name in view.families]
    language, mask_names = data.settings.language, data.settings.mask_names

    rows = {}  # By the essay's place in the corpus.
    for fold, fit in fitted.items():
        for writer, own in essays[fold.split.test].groupby("writer"):
            whole_essays = []
            for place, essay_id, gold in own[["id", "gold"]].itertuples():
                found = TextFeatures(parsed[place], data.vocabulary, language, mask_names, families)
                whole_essays.append(found.essay_counts)
                openings = [found.opening_counts(cut) for cut in cuts.values()]
                answers = zip(cuts, _predict(data, fit.model, openings), strict=True)
                rows[place] = [(setting, essay_id, gold, answer) for setting, answer in answers]
            if can_pool:
                together = sum(whole_essays[1:], whole_essays[0])
                (answer,) = _predict(data, fit.model, [together])
                rows[own.index[0]].append((POOLED, writer, own["gold"].iloc[0], answer))
            progress("Controlled length", len(rows), len(tested))
    in_order = [row for place in sorted(rows) for row in rows[place]]
    table = pd.DataFrame(in_order, columns=["setting", "id", "gold", "predicted"])
    table["study"] = "length"
    return [table[table["setting"] == setting] for setting in [*cuts, POOLED]]


def _predict(data: Dataset, model: LinearModel, counts: list[sparse.csr_array]) -> list[str]:
    """The answer for each row of n-gram counts. Dense features count as unknown."""
    unknown = np.full((len(counts), len(data.vocabulary.dense)), np.nan)
    values = model.weighting.transform(sparse.vstack(counts, format="csr"), unknown)
    return [data.labels[best] for best in model.scores(values).argmax(axis=1)]
