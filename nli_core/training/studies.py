"""Three experiments on a run's own splits and recorded recipe: ablation, size and length."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.annotate.parsed import Parsed
from nli_core.features.catalogue import FAMILIES
from nli_core.fitting.dataset import Dataset
from nli_core.fitting.fits import Fitted, fit_folds
from nli_core.fitting.folds import Fold, restricted
from nli_core.models.recipes import ENSEMBLE, Recipe
from nli_core.progress import Progress
from nli_core.runs.writing import Draft
from nli_core.scoring.text_features import TextFeatures

SIZES = (12.5, 25, 50)
"""Percentages of the training writers, besides all of them."""


def write_studies(
    draft: Draft,
    essays: pd.DataFrame,
    data: Dataset,
    folds: list[Fold],
    parsed: Sequence[Parsed],
    progress: Progress,
) -> None:
    """Write `studies.parquet`."""
    recipe, labels = data.recipes[ENSEMBLE], np.array(data.labels, object)
    parts, writers = [], {}

    def fit(stage: str, step: int, steps: int, own: Recipe, on: list[Fold]) -> dict[Fold, Fitted]:
        def report(done: int, total: int) -> None:
            progress(stage, step * total + done, steps * total)

        return fit_folds(data, own, on, {}, report)

    def record(study: str, setting: str, fitted: dict[Fold, Fitted]) -> None:
        answers = np.full(len(essays), -1)
        for fold, one in fitted.items():
            answers[fold.split.test] = one.logits[fold.split.test].argmax(axis=1)
        rows = essays.loc[answers >= 0, ["id", "gold"]]
        parts.append(
            rows.assign(study=study, setting=setting, predicted=labels[answers[answers >= 0]])
        )
        if study == "size":
            sizes = [essays["writer"][fold.split.train].nunique() for fold in fitted]
            writers[setting] = float(np.mean(sizes))

    ablated = dict(_ablations(recipe))
    whole = fit("Ablation", 0, len(ablated) + 1, recipe, folds)
    record("ablation", "all", whole)
    for step, (setting, own) in enumerate(ablated.items(), 1):
        record("ablation", setting, fit("Ablation", step, len(ablated) + 1, own, folds))
    for step, (size, sample) in enumerate(_samples(essays, folds, data.settings.seed)):
        smaller = restricted(folds, sample)
        record("size", f"{size:g}", fit("Learning curve", step, len(SIZES), recipe, smaller))
    record("size", "100", whole)
    parts += _lengths(essays, data, whole, parsed, partial(progress, "Controlled length"))
    draft.table("studies", pd.concat(parts)[["study", "setting", "id", "gold", "predicted"]])
    draft.info["studies"] = {"model": ENSEMBLE, "writers": writers}


def _ablations(recipe: Recipe) -> Iterator[tuple[str, Recipe]]:
    """The recipe without each group of families, and with that group alone."""
    groups = dict.fromkeys(FAMILIES[name].group for view in recipe.views for name in view.families)
    for kind, inside in (("without", False), ("only", True)):
        for group in groups if len(groups) > 1 else ():
            views = []
            for view in recipe.views:
                kept = {
                    f: n for f, n in view.families.items() if (FAMILIES[f].group == group) == inside
                }
                views += [replace(view, families=kept)] if kept else []
            yield f"{kind}:{group}", replace(recipe, views=tuple(views))


def _samples(
    essays: pd.DataFrame, folds: list[Fold], seed: int
) -> Iterator[tuple[float, np.ndarray]]:
    """For each size, the essays of that share of each L1's writers. The samples are nested.

    An L1's writers are dealt from the folds in turn, and at least two are kept, so that every
    training part has its share of every L1.
    """
    trains = np.any([fold.split.train for fold in folds], axis=0)
    people = essays[trains].drop_duplicates("writer").sample(frac=1, random_state=seed)
    people = people.iloc[np.argsort(people.groupby(["gold", "fold"]).cumcount(), kind="stable")]
    place, total = people.groupby("gold").cumcount(), people.groupby("gold")["id"].transform("size")
    for size in SIZES:
        kept = people["writer"][place < np.maximum(np.floor(total * size / 100 + 0.5), 2)]
        yield size, essays["writer"].isin(kept).to_numpy()


def _lengths(
    essays: pd.DataFrame,
    data: Dataset,
    fitted: dict[Fold, Fitted],
    parsed: Sequence[Parsed],
    progress: partial[None],
) -> list[pd.DataFrame]:
    """What each fold's model says of the start of its essays, and of all of a writer's together."""
    tested = essays[np.any([fold.split.test for fold in fitted], axis=0)]
    sizes = [len(parsed[essay].sentences) - 1 for essay in tested.index]
    # Doubling goes on until nearly every essay is whole.
    cuts = [2**power for power in range(int(np.ceil(np.log2(np.percentile(sizes, 90)))) + 1)]
    by_writer = tested.groupby("writer")["fold"]
    pooling = by_writer.size().max() > 1 and by_writer.nunique().max() == 1
    families = [name for view in data.recipes[ENSEMBLE].views for name in view.families]
    settings, rows = data.settings, {}
    for fold, one in fitted.items():

        def answers(counts: list[sparse.csr_array], one: Fitted = one) -> list[str]:
            unknown = np.full((len(counts), len(data.vocabulary.dense)), np.nan)
            values = one.model.weighting.transform(sparse.vstack(counts, format="csr"), unknown)
            return [data.labels[best] for best in one.model.scores(values).argmax(axis=1)]

        for writer, own in essays[fold.split.test].groupby("writer"):
            together = []
            for place, essay_id, gold in own[["id", "gold"]].itertuples():
                found = TextFeatures(
                    parsed[place], data.vocabulary, settings.language, settings.mask_names, families
                )
                together.append(found.essay_counts)
                said = answers([found.opening_counts(cut) for cut in cuts])
                rows[place] = [
                    (f"first:{n}", essay_id, gold, a) for n, a in zip(cuts, said, strict=True)
                ]
            if pooling:
                (pooled,) = answers([sum(together[1:], together[0])])
                rows[own.index[0]].append(("writer", writer, own["gold"].iloc[0], pooled))
            progress(len(rows), len(tested))
    listed = [row for place in sorted(rows) for row in rows[place]]
    table = pd.DataFrame(listed, columns=["setting", "id", "gold", "predicted"]).assign(
        study="length"
    )
    return [table[table["setting"] == name] for name in [*(f"first:{n}" for n in cuts), "writer"]]
