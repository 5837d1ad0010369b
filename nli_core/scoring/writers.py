"""How many of a run's training writers use a feature."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nli_core.analysis.features.markers import training_writers
from nli_core.runs.stored import StoredRun
from nli_core.runs.weights import load_usage


@dataclass(frozen=True)
class WriterCounts:
    """`users` has a row per L1 and a column per n-gram, or per entry of the sorted `ids`."""

    totals: np.ndarray
    users: np.ndarray
    ids: np.ndarray | None = None

    def of(self, feature_id: int) -> np.ndarray | None:
        """The writers of each L1 who use an n-gram, if the run counted them."""
        if self.ids is None:
            return self.users[:, feature_id].astype(int)
        place = int(np.searchsorted(self.ids, feature_id))
        return self.users[:, place] if feature_id in self.ids[place : place + 1] else None


@lru_cache(maxsize=4)
def writer_counts(run: StoredRun) -> WriterCounts | None:
    """Format 1 counts only its markers. A scored corpus does not know who was trained on."""
    kind = run.info["evaluation"]["kind"]
    if kind not in ("folds", "split"):
        return None
    writers = training_writers(run.essays, split=kind == "split")
    totals = np.array([writers.get(label, 0) for label in run.labels])
    if (usage := load_usage(run)) is not None:
        return WriterCounts(totals, usage)
    if (markers := run.table("markers")) is None:
        return None
    ids, rows = np.unique(markers["feature_id"].to_numpy(), return_index=True)
    users = markers[[f"w_{label}" for label in run.labels]].to_numpy(int)[rows]
    return WriterCounts(totals, users.T, ids)
