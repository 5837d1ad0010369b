"""The stage of training that ranks features by recursive elimination, for the Features page.

The paper ranks them for two tasks, classifying essays and classifying sentences. Each task is named
after its model, `document` or `sentence`. `nli_core.selection` has the method itself.
"""

import threading
from concurrent.futures import CancelledError

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from nli_core.features.vocabulary import Vocabulary
from nli_core.fitting.dataset import Dataset
from nli_core.fitting.matrices import build_matrix, fit_weighting
from nli_core.runs.writing import RANKED, Draft
from nli_core.selection import eliminate
from nli_core.system.progress import Progress


def write_rankings(
    draft: Draft, data: Dataset, essays: np.ndarray, jobs: int, progress: Progress
) -> None:
    """Rank the features of the training essays in the mask `essays`, and write the rankings.

    Checkpoints beside the run let an interrupted ranking resume.
    """
    tasks = [task for task in RANKED if task in data.recipes]
    if not tasks:
        return
    stopped = threading.Event()

    def report_or_stop(stage: str, done: int, total: int) -> None:
        if stopped.is_set():
            raise CancelledError
        progress(stage, done, total)

    calls = (delayed(_rank)(draft, data, task, essays, report_or_stop) for task in tasks)
    try:
        results = Parallel(jobs, backend="threading")(calls)
    finally:  # After an interruption, the threads would otherwise run on.
        stopped.set()
    tables, family_sizes = zip(*results, strict=True)
    draft.table("rankings", pd.concat(tables))
    draft.info["rfe"] = dict(zip(tasks, family_sizes, strict=True))


def _rank(
    draft: Draft, data: Dataset, task: str, essays: np.ndarray, progress: Progress
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Rank one task's features. Also return each feature family's size before the elimination."""
    recipe = data.recipes[task]
    rows = data.rows(recipe)
    train = rows.within(essays)
    weighting = fit_weighting(data, recipe, train, rows.dense)
    ranking = eliminate(
        build_matrix(data, recipe, weighting, train, rows.dense),
        rows.y[train],
        C=recipe.costs[0],
        class_weight="balanced",
        solver=data.settings.solver,
        seed=data.settings.seed,
        checkpoint=draft.checkpoint(task),
        progress=lambda done, total: progress(f"Ranking {task} features", done, total),
        overwrite=True,
    )
    table = pd.DataFrame(data.vocabulary.names(weighting.ids[ranking.columns]))
    table.insert(0, "task", task)
    table.insert(1, "rank", np.arange(1, len(table) + 1))
    table.insert(2, "bin", ranking.bins)
    table["l1"] = [data.labels[label] for label in ranking.classes]
    return table, _count_by_family(data.vocabulary, weighting.ids)


def _count_by_family(vocabulary: Vocabulary, feature_ids: np.ndarray) -> dict[str, int]:
    """Count the features of each feature family that has any."""
    codes, sizes = np.unique(vocabulary.family_codes[feature_ids], return_counts=True)
    return {vocabulary.families[code]: int(size) for code, size in zip(codes, sizes, strict=True)}
