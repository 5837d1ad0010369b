"""The `RunTables` protocol: the parts of a run that the statistics read."""

from typing import Protocol

import pandas as pd

from nli_core.schema import RunInfo


class RunTables(Protocol):
    """A run as tables. `runs.stored.StoredRun` implements this, and documents each member."""

    info: RunInfo
    labels: list[str]
    models: list[str]
    sentence_models: list[str]

    @property
    def essays(self) -> pd.DataFrame: ...
    def table(self, name: str) -> pd.DataFrame | None: ...
    def predictions(self, model: str, *, prompt_withheld: bool = False) -> pd.DataFrame: ...
    def texts(self) -> dict[str, str]: ...
