"""Recursive feature elimination for the paper's two tasks."""

import threading
from concurrent.futures import CancelledError

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from nli_core.fitting.dataset import Dataset
from nli_core.fitting.matrices import build_matrix, fit_weighting
from nli_core.progress import Progress
from nli_core.runs.writing import RANKED, Draft
from nli_core.selection import eliminate


def write_rankings(
    draft: Draft, data: Dataset, essays: np.ndarray, jobs: int, progress: Progress
) -> None:
    """Rank the features of the training `essays`. Checkpoints beside the run let it resume."""
    stopped, tasks = threading.Event(), [task for task in RANKED if task in data.recipes]
    if not tasks:
        return

    def rank(task: str) -> tuple[pd.DataFrame, dict[str, int]]:
        def report(done: int, total: int) -> None:
            if stopped.is_set():
                raise CancelledError
            progress(f"Ranking {task} features", done, total)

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
            progress=report,
            overwrite=True,
        )
        table = pd.DataFrame(data.vocabulary.names(weighting.ids[ranking.columns]))
        table.insert(0, "task", task)
        table.insert(1, "rank", np.arange(1, len(table) + 1))
        table.insert(2, "bin", ranking.bins)
        table["l1"] = [data.labels[label] for label in ranking.classes]
        sizes = np.bincount(data.vocabulary.family_codes[weighting.ids]).tolist()
        named = zip(data.vocabulary.families, sizes, strict=False)
        return table, {family: size for family, size in named if size}

    try:
        results = Parallel(jobs, backend="threading")(delayed(rank)(task) for task in tasks)
    finally:  # After an interruption, the threads would otherwise run on.
        stopped.set()
    draft.table("rankings", pd.concat([table for table, _ in results]))
    draft.info["rfe"] = {task: sizes for task, (_, sizes) in zip(tasks, results, strict=True)}
