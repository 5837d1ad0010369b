"""The models of a run's folds, fitted again from its essays.

A run stores each fold's predictions but not its weights. Whatever needs the model that held an
essay out gets it from `Run.fold_models`, so that the essays are counted once and each fold is
fitted once.
"""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nli_core.annotate.parsed import Parsed
from nli_core.errors import L1LensError
from nli_core.features.vocabulary import Vocabulary
from nli_core.fitting.dataset import Dataset, build_dataset
from nli_core.fitting.fits import Fitted, dense_with_statistics, fit_folds
from nli_core.fitting.folds import FoldPlan, make_plan
from nli_core.fitting.settings import Settings
from nli_core.fitting.workers import start_workers
from nli_core.models.attribution import Attribution
from nli_core.models.recipes import SENTENCE
from nli_core.runs.parses import parse_essays
from nli_core.runs.stored import StoredRun
from nli_core.runs.weights import require_own_fits
from nli_core.system.progress import Progress, silent
from nli_core.system.threads import heavy_work


def rebuild_dataset(
    run: StoredRun, parsed: Sequence[Parsed], progress: Progress = silent
) -> tuple[Dataset, FoldPlan]:
    """Count the run's essays again and plan its folds again, by what the run records."""
    settings = Settings.recorded(run.info["settings"])
    data = build_dataset(run.essays, parsed, settings, run.recipes, progress)
    return data, make_plan(run.essays, settings)


@dataclass(frozen=True)
class _Corpus:
    parsed: Sequence[Parsed]
    data: Dataset
    plan: FoldPlan


@dataclass(frozen=True)
class _FoldModel:
    fitted: Fitted
    attribution: Attribution
    dense: np.ndarray


class FoldModels:
    """A run's fold models, each fitted on first use. Threads may share it.

    A fold is a number from the column `fold` of `run.essays`. A given split has the one fold 0.
    There is room in memory for every fold of two models, which is what a stack needs, and for one
    fold of each of the others. The fits that were used longest ago make way.

    Parameters
    ----------
    run : StoredRun
        A run that L1 Lens trained.
    """

    def __init__(self, run: StoredRun) -> None:
        require_own_fits(run)
        self._run = run
        self._corpus: _Corpus | None = None
        self._models: OrderedDict[tuple[str, int], _FoldModel] = OrderedDict()
        self._models_lock = threading.Lock()
        self.folds = range(int(run.essays["fold"].max()) + 1)
        """The numbers of the folds."""

    def prepare(self, progress: Progress = silent) -> None:
        """Parse and count the essays now, with progress. Otherwise their first use does it."""
        self._prepared(progress)

    @property
    def parsed(self) -> Sequence[Parsed]:
        """Every essay's parse, in the order of `run.essays`."""
        return self._prepared().parsed

    @property
    def data(self) -> Dataset:
        """The counts that the run was trained on."""
        return self._prepared().data

    @property
    def plan(self) -> FoldPlan:
        """The essays that each fit may see. `plan.held_out[fold]` belongs to a fold's number."""
        return self._prepared().plan

    @property
    def vocabulary(self) -> Vocabulary:
        """The features that the fold models know."""
        return self.data.vocabulary

    def get(self, name: str, fold: int, progress: Progress = silent) -> Attribution:
        """The model `name` of one fold, ready to score and explain text."""
        return self._model(name, fold, progress).attribution

    def fitted(self, name: str, fold: int, progress: Progress = silent) -> Fitted:
        """The same model with its cost, and its logits for every row of the corpus."""
        return self._model(name, fold, progress).fitted

    def dense(self, name: str, fold: int, progress: Progress = silent) -> np.ndarray:
        """Every row's dense features as this fit saw them, with the statistics of a stack."""
        return self._model(name, fold, progress).dense

    def is_ready(self, name: str, fold: int) -> bool:
        """Whether the model is in memory, so that asking for it takes no time."""
        return (name, fold) in self._models

    def fit_all(self, name: str, progress: Progress = silent) -> None:
        """Fit every fold of a model. Folds share inner fits, so this beats asking for each."""
        self._fit(name, self.folds, progress)

    def _prepared(self, progress: Progress = silent) -> _Corpus:
        if self._corpus is not None:
            return self._corpus
        with heavy_work.turn() as jobs:
            if self._corpus is None:  # Another thread may have done it during the wait.
                parsed = parse_essays(self._run, jobs=jobs, progress=progress)
                data, plan = rebuild_dataset(self._run, parsed, progress)
                self._corpus = _Corpus(parsed, data, plan)
            return self._corpus

    def _model(self, name: str, fold: int, progress: Progress) -> _FoldModel:
        model = self._recall(name, fold)
        if model is not None:
            return model
        with heavy_work.turn():  # No other thread can fit, and so push it out, until it is read.
            self._fit(name, [fold], progress)
            return self._models[name, fold]

    def _recall(self, name: str, fold: int) -> _FoldModel | None:
        with self._models_lock:
            if (name, fold) in self._models:
                self._models.move_to_end((name, fold))
            return self._models.get((name, fold))

    def _remember(self, name: str, fold: int, model: _FoldModel) -> None:
        room = 2 * len(self.folds) + len(self._run.scoring_models)
        with self._models_lock:
            self._models[name, fold] = model
            while len(self._models) > room:
                self._models.popitem(last=False)

    def _fit(self, name: str, numbers: Sequence[int], progress: Progress) -> None:
        """Fit those of the folds that are not in memory."""
        self._require_known(name, numbers)
        if all(self._recall(name, number) for number in numbers):
            return
        with heavy_work.turn() as jobs:
            corpus = self._prepared(progress)
            data, recipe = corpus.data, self._run.recipes[name]
            missing = [number for number in numbers if self._recall(name, number) is None]
            folds = {corpus.plan.held_out[number]: number for number in missing}
            stacked = {}
            if recipe.statistics:
                self._fit(SENTENCE, missing, progress)
                for fold, number in folds.items():
                    stacked[fold] = dense_with_statistics(data, self.fitted(SENTENCE, number))
            report = partial(progress, f"Fitting {name} again")
            with start_workers(jobs) as workers, workers.fitting(data):
                fits = fit_folds(data, recipe, list(folds), stacked, report)
            for fold, fitted in fits.items():
                attribution = Attribution(fitted.model, data.vocabulary)
                dense = stacked.get(fold, data.rows(recipe).dense)
                self._remember(name, folds[fold], _FoldModel(fitted, attribution, dense))

    def _require_known(self, name: str, numbers: Sequence[int]) -> None:
        if name not in self._run.recipes:
            raise L1LensError(
                f"L1 Lens did not train “{name}”, so it cannot fit it again. "
                f"Choose one of: {', '.join(self._run.recipes)}."
            )
        for number in numbers:
            if number not in self.folds:
                raise L1LensError(
                    f"The run has no fold {number}. An essay that only served for training was "
                    "never held out, so choose another."
                )
