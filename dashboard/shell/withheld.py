"""A run as visitors see it: every figure, but no essay and nobody's id."""

from pathlib import Path

import pandas as pd

from nli_core.run import Run
from nli_core.runs.personal import personal_columns
from nli_core.schema import RunInfo

_QUOTING = ("text", "original", "correction", "rationale", "response")


class Withheld(Run):
    """All of a run's tables come through here, so no page can forget to hide something."""

    def __init__(self, path: Path, info: RunInfo) -> None:
        super().__init__(path, info)
        self.stamp += " withheld"
        essays = Run(path, info).essays
        self._ids = _numbered(essays["id"])
        self._writers = _numbered(essays["writer"])
        self._shown: dict[str, pd.DataFrame] = {}

    def __reduce__(self) -> tuple[object, ...]:
        """What Streamlit's caches know it by: their rule for a `Run` skips its subclasses."""
        return Withheld.open, (self.path,), {"stamp": self.stamp}

    def texts(self) -> dict[str, str]:
        return {}

    def _table(self, name: str) -> pd.DataFrame:
        if name not in self._shown:
            stored = Run(self.path, self.info)._table(name)
            table = stored.copy()
            for column in stored:
                if column in ("id", "id_a", "id_b"):
                    table[column] = stored[column].map(self._ids)
                elif column == "writer":
                    table[column] = stored[column].map(self._writers)
                elif column == "examples":
                    table[column] = [[self._ids[one] for one in ids] for ids in table[column]]
                elif column in _QUOTING:
                    table[column] = None
                elif name == "essays" and column in personal_columns(stored):
                    del table[column]
            if name == "studies":  # In its rows about whole writers, `id` is the writer.
                table.loc[stored["setting"] == "writer", "id"] = stored["id"].map(self._writers)
            self._shown[name] = table
        return self._shown[name]


def _numbered(values: pd.Series) -> dict[str, str]:
    return {value: f"#{number}" for number, value in enumerate(values.unique(), 1)}
