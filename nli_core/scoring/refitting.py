"""Getting back from a run to the counts that it was trained on, and to its folds' models."""

from collections.abc import Sequence
from functools import lru_cache

from nli_core.annotate.parsed import Parsed
from nli_core.fitting.dataset import Dataset, build_dataset
from nli_core.fitting.fits import Fitted, fit_folds, with_statistics
from nli_core.fitting.folds import Fold, FoldPlan, make_plan
from nli_core.fitting.settings import Settings
from nli_core.fitting.workers import start_workers
from nli_core.models.attribution import Attribution
from nli_core.models.recipes import SENTENCE
from nli_core.progress import Progress, silent
from nli_core.runs.parses import parse_essays
from nli_core.runs.stored import StoredRun
from nli_core.runs.weights import require_own_fits
from nli_core.sharing import heavy_work


def rebuild_dataset(
    run: StoredRun, parsed: Sequence[Parsed], progress: Progress = silent
) -> tuple[Dataset, FoldPlan]:
    """Count the run's essays again and plan its folds again, by what the run records."""
    settings = Settings.recorded(run.info["settings"])
    data = build_dataset(run.essays, parsed, settings, run.recipes, progress)
    return data, make_plan(run.essays, settings)


class FoldModels:
    """A run's fold models, fitted again on demand. The last few stay in memory."""

    def __init__(self, run: StoredRun) -> None:
        require_own_fits(run)
        with heavy_work.turn() as jobs:
            self._data, self._plan = rebuild_dataset(run, parse_essays(run, jobs=jobs))
        self.vocabulary = self._data.vocabulary
        self._fit = lru_cache(maxsize=6)(self._fit_anew)

    def get(self, name: str, fold: int) -> Attribution:
        """The model `name` as it was fitted for one fold."""
        return Attribution(self._fit(name, self._plan.held_out[fold]).model, self.vocabulary)

    def _fit_anew(self, name: str, fold: Fold) -> Fitted:
        data, recipe, stacked = self._data, self._data.recipes[name], {}
        if recipe.statistics:
            stacked[fold] = with_statistics(data, self._fit(SENTENCE, fold))
        with heavy_work.turn() as jobs, start_workers(jobs) as workers, workers.fitting(data):
            return fit_folds(data, recipe, [fold], stacked, lambda *_: None)[fold]
