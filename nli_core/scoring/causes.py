"""The causes of one cell of a confusion matrix.

A cause is a word, or something that no word owns, such as the grammar. It is measured by how much
more it contributes to the wrong answer in the cell's essays than in the essays of the same L1 that
the model got right. The difference between those two groups is called the gap.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd

from nli_core.errors import L1LensError
from nli_core.runs.parses import all_texts
from nli_core.runs.stored import StoredRun
from nli_core.system.progress import Progress
from nli_core.system.threads import heavy_work

if TYPE_CHECKING:
    from nli_core.scoring.refitting import FoldModels

_COLUMNS = ["cause", "essays", "in_cell", "in_right", "share", "kind", "right_essays"]
_FEWEST_ESSAYS = 2


def cell_rows(run: StoredRun, model: str, gold: str, predicted: str) -> pd.DataFrame:
    """A model's predictions that have this true L1 and this answer."""
    rows = run.predictions(model)
    return rows[(rows["gold"] == gold) & (rows["predicted"] == predicted)]


def leading_words(causes: pd.DataFrame, cell_size: int, most: int = 5) -> pd.DataFrame:
    """The words that a cell's essays have and that push them furthest to the wrong answer.

    A word of a single essay says nothing about the group, unless that essay is the whole cell.
    """
    pushes = (causes["kind"] == "word") & (causes["share"] > 0)
    recurs = causes["essays"] >= min(_FEWEST_ESSAYS, cell_size)
    return causes[pushes & recurs].head(most)


class Causes:
    """A run's causes: those that it stores, and other models' once their folds are fitted again."""

    def __init__(self, run: StoredRun, fold_models: Callable[[], FoldModels]) -> None:
        self._run = run
        self._fold_models = fold_models
        self._worked_out: dict[str, pd.DataFrame] = {}

    def is_ready(self, model: str) -> bool:
        """Whether a model's causes can be had without fitting anything."""
        stored = self._run.table("causes")
        is_stored = stored is not None and bool((stored["model"] == model).any())
        return is_stored or model in self._worked_out

    def of_cell(self, gold: str, predicted: str, model: str, progress: Progress) -> pd.DataFrame:
        """See `Run.causes`."""
        self._check(gold, predicted, model)
        if cell_rows(self._run, model, gold, predicted).empty:
            return pd.DataFrame(columns=_COLUMNS)
        if cell_rows(self._run, model, gold, gold).empty:
            raise L1LensError(
                f"“{model}” gets no {gold} essay right, so there are none to compare this cell "
                "with. Choose another model, or explain the essays one by one."
            )
        table = self._all_cells(model, progress)
        rows = table[(table["gold"] == gold) & (table["predicted"] == predicted)]
        rows = rows.astype({"in_cell": float, "in_right": float})
        gaps = rows["in_cell"] - rows["in_right"]
        rows = rows.assign(share=gaps / gaps.sum())[_COLUMNS]
        return rows.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    def _check(self, gold: str, predicted: str, model: str) -> None:
        run = self._run
        run.predictions(model)  # It names the models, if this is none of them.
        for label in (gold, predicted):
            if label not in run.labels:
                known = ", ".join(run.labels)
                raise L1LensError(f"The run has no L1 “{label}”. Use one of: {known}.")
        if gold == predicted:
            raise L1LensError("Only a wrong answer has causes. Name two different L1s.")
        if model not in run.recipes:
            raise L1LensError(
                f"“{model}” was imported, so its weights are unknown and its answers cannot be "
                "traced to words. The Confusion page compares the words of its cells instead."
            )

    def _all_cells(self, model: str, progress: Progress) -> pd.DataFrame:
        stored = self._run.table("causes")
        if stored is not None and (stored["model"] == model).any():
            return stored[stored["model"] == model]
        if model not in self._worked_out:
            all_texts(self._run)  # Without the essays, this says how to supply them.
            from nli_core.scoring.tallying import causes_by_refitting  # It loads the solver.

            with heavy_work.turn():
                if model not in self._worked_out:  # Another thread may have done it meanwhile.
                    table = causes_by_refitting(self._fold_models(), model, progress)
                    self._worked_out[model] = table
        return self._worked_out[model]
