"""Recursive feature elimination for the paper's two tasks."""

import threading
from concurrent.futures import CancelledError
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from nli_core.errors import L1LensError, Option
from nli_core.fitting.dataset import Dataset
from nli_core.fitting.matrices import build_matrix, fit_weighting
from nli_core.models.recipes import DOCUMENT, SENTENCE
from nli_core.progress import Progress
from nli_core.run import Run
from nli_core.runs.weights import require_own_fits
from nli_core.runs.writing import Draft, beside
from nli_core.selection import eliminate

_TASKS = (DOCUMENT, SENTENCE)


def require_rankable(run: Run) -> None:
    """Refuse a run that has neither task."""
    require_own_fits(run)
    if run.recipes.keys().isdisjoint(_TASKS):
        raise L1LensError(
            f"The ranking is of the features of “{DOCUMENT}” and “{SENTENCE}”, and the run "
            f"{run.name} has neither. Train it again with one of them among its ",
            Option("models"),
            ".",
        )


def write_rankings(
    draft: Draft, out: Path, data: Dataset, essays: np.ndarray, jobs: int, progress: Progress
) -> None:
    """Rank the features of the training `essays`. Checkpoints beside `out` let it resume."""
    stopped, tasks = threading.Event(), [task for task in _TASKS if task in data.recipes]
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
            checkpoint=_checkpoint(out, task),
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


def remove_checkpoints(out: Path) -> None:
    """Forget the state of an elimination whose result is safely in the run."""
    for task in _TASKS:
        _checkpoint(out, task).unlink(missing_ok=True)


def _checkpoint(out: Path, task: str) -> Path:
    return beside(out.resolve(), f"rfe-{task}")
