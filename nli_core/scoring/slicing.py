"""A run's slices: its predictions, metadata and traits, put together and tested."""

from weakref import WeakKeyDictionary

import pandas as pd

from nli_core.analysis.mistakes.candidates import Slice, candidate_slices
from nli_core.analysis.mistakes.kept_columns import with_kept
from nli_core.analysis.mistakes.slices import rank_slices
from nli_core.analysis.mistakes.tagged import Tags
from nli_core.errors import L1LensError
from nli_core.runs.stored import StoredRun
from nli_core.system.progress import Progress, silent
from nli_core.system.threads import heavy_work

_MEASURED: WeakKeyDictionary[StoredRun, pd.DataFrame] = WeakKeyDictionary()


def traits_of(run: StoredRun, progress: Progress = silent) -> pd.DataFrame | None:
    """A run's stored traits, or else those of its essays, measured once. None if it has neither."""
    stored = run.table("traits")
    if stored is not None or not run.texts():
        return stored
    if run not in _MEASURED:
        # Imported here, so that browsing a run that has its traits does not wait for scikit-learn.
        from nli_core.scoring.traits import traits_on_demand

        with heavy_work.turn() as jobs:
            if run not in _MEASURED:
                _MEASURED[run] = traits_on_demand(run, jobs, progress)
    return _MEASURED[run]


def slices_of(
    run: StoredRun, model: str, tags: Tags | None = None, progress: Progress = silent
) -> list[Slice]:
    """The slices of a model's predictions that have enough writers to be tested."""
    predictions = with_kept(run.predictions(model), run.essays)
    return candidate_slices(predictions, traits_of(run, progress), tags)


def slice_table(
    run: StoredRun, model: str, tags: Tags | None = None, progress: Progress = silent
) -> pd.DataFrame:
    """The table that `Run.slices` describes."""
    return rank_slices(run.predictions(model), run.labels, slices_of(run, model, tags, progress))


def slice_predictions(
    run: StoredRun, model: str, name: str, tags: Tags | None = None
) -> pd.DataFrame:
    """A model's predictions in the slice of that name."""
    for one in slices_of(run, model, tags):
        if one.name == name:
            return run.predictions(model).iloc[one.rows]
    raise L1LensError(f"The run has no slice “{name}”. Give a name from its table of `slices`.")
