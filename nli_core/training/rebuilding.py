"""Getting back from a run to the counts that it was trained on."""

from collections.abc import Mapping

from nli_core.annotate.cache import parse_corpus
from nli_core.errors import L1LensError
from nli_core.models.catalogue import SENTENCE
from nli_core.models.linear import LinearModel
from nli_core.models.recipes import RECIPES
from nli_core.progress import Progress, silent
from nli_core.runs import Run
from nli_core.runs.weights import parser_of
from nli_core.training.dataset import Dataset, build_dataset
from nli_core.training.fitting import Fitted, fit_folds, with_statistics
from nli_core.training.folds import Fold, Plan, make_plan
from nli_core.training.settings import Settings
from nli_core.training.workers import start_workers


def rebuild_dataset(
    run: Run, texts: Mapping[str, str], *, jobs: int = -1, progress: Progress = silent
) -> tuple[Dataset, Plan]:
    """Count the run's essays again, and plan its folds again."""
    if run.info["evaluation"]["kind"] not in ("folds", "split"):
        raise L1LensError(
            f"The run {run.name} holds predictions of models that were trained elsewhere, so they "
            "cannot be fitted again. Use a run made by `l1lens train`."
        )
    lacking = (~run.essays["id"].isin(texts)).sum()
    if lacking:
        name = run.info["corpus"].get("fetch_name")
        remedy = f"Get them with `l1lens fetch {name}`" if name else "Name the corpus with --corpus"
        raise L1LensError(
            f"This needs the text of every essay, and the run {run.name} lacks {lacking:,}. "
            f"{remedy}."
        )
    settings = Settings.recorded(run.info["settings"])
    in_order = [texts[essay_id] for essay_id in run.essays["id"]]
    parsed = parse_corpus(in_order, parser_of(run), jobs=jobs, progress=progress)
    return build_dataset(run.essays, parsed, settings, progress), make_plan(run.essays, settings)


class FoldModels:
    """A run's fold models, fitted again on demand. The last few stay in memory."""

    _KEPT = 6

    def __init__(self, run: Run) -> None:
        self._data, self._plan = rebuild_dataset(run, run.texts())
        self.vocabulary = self._data.vocabulary
        self._fitted: dict[tuple[str, Fold], Fitted] = {}

    def get(self, name: str, fold: int) -> LinearModel:
        """The model `name` as it was fitted for one fold."""
        return self._fit(name, self._plan.held_out[fold]).model

    def _fit(self, name: str, fold: Fold) -> Fitted:
        fitted = self._fitted.pop((name, fold), None)
        if fitted is None:
            stacked = {}
            if RECIPES[name].statistics:
                stacked[fold] = with_statistics(self._data, self._fit(SENTENCE, fold))
            with start_workers(-1) as workers, workers.fitting(self._data):
                folds = fit_folds(self._data, RECIPES[name], [fold], stacked, lambda *_: None)
            fitted = folds[fold]
        self._fitted = dict([*self._fitted.items(), ((name, fold), fitted)][-self._KEPT :])
        return fitted
