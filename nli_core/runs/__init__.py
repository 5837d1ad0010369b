"""The run folder: the only thing between training and browsing."""

from nli_core.runs.folder import FORMAT, OUTSIDE, list_runs
from nli_core.runs.run import Run, load_run

__all__ = ["FORMAT", "OUTSIDE", "Run", "list_runs", "load_run"]
