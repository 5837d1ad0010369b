"""The runs that visitors are given. Hiding happens here alone, so no page can forget it.

To a visitor, a run looks as if it had been trained with `--no-text`: it has no essays, and its ids
and writers are pseudonyms. A column of text stays hidden unless it is known to be harmless, so a
new table is safe before anyone has thought about it.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd

from nli_core.errors import L1LensError
from nli_core.features.edits import without_words
from nli_core.run import Run
from nli_core.runs.folder import read_table
from nli_core.runs.personal import personal_columns
from nli_core.runs.pseudonyms import hide_unknown_labels, pseudonym_function
from nli_core.schema import KEPT_PREFIX, OUTSIDE, RunInfo

ID_COLUMNS = {"id", "id_a", "id_b", "writer"}
ID_LIST_COLUMNS = {"examples"}
PUBLIC_COLUMNS = {
    "cause",
    "checksum",
    "code",
    "family",
    "feature",
    "kind",
    "level",
    "model",
    "name",
    "prompt",
    "served_by",
    "setting",
    "status",
    "study",
    "task",
    "topic",
    "trained_on",
    "type",
}
"""The columns of text that a run without text has too. Columns of L1s need not be listed."""


class RunWithoutTags(Run):
    """A run for a visitor who may read its essays. The tags and notes stay the owner's."""

    def __init__(self, path: Path, info: RunInfo) -> None:
        super().__init__(path, info)
        self.stamp += f" {type(self).__name__}"

    def __reduce__(self) -> tuple[object, ...]:
        """What Streamlit's caches know it by, since their rule for a `Run` skips subclasses."""
        return type(self).open, (self.path,), {"stamp": self.stamp}

    def tags(self) -> pd.DataFrame:
        return pd.DataFrame(columns=["id", "tag", "note"], dtype="str")

    def tag(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise L1LensError("Only the dashboard's owner can tag essays.")


class VisitorRun(RunWithoutTags):
    """A run with all its figures, but with no essay and nobody's id."""

    def __init__(self, path: Path, info: RunInfo) -> None:
        super().__init__(path, _info_without_text(info))
        self._pseudonym = _public_name_function(info)
        self._public_tables: dict[str, pd.DataFrame] = {}

    def texts(self) -> dict[str, str]:
        """No essays, even where their corpus is on this machine."""
        return {}

    def _table(self, name: str) -> pd.DataFrame:
        if name not in self._public_tables:
            table = read_table(self.path, f"{name}.parquet")
            if name == "essays":
                table = table.drop(columns=personal_columns(table))
            for column in table:
                table[column] = self._public_values(table[column])
            if {"family", "feature"} <= set(table):
                _hide_corrected_words(table)
            self._public_tables[name] = table
        return self._public_tables[name]

    def _public_values(self, column: pd.Series) -> pd.Series:
        name = str(column.name)
        if name in ID_COLUMNS:
            names = {real: self._pseudonym(real) for real in column.dropna().unique()}
            return column.map(names).astype("str")
        if name in ID_LIST_COLUMNS:
            return column.map(lambda ids: [self._pseudonym(real) for real in ids])
        if name in PUBLIC_COLUMNS or name.startswith(KEPT_PREFIX):
            return column
        if _holds_only_numbers_or(column, {*self.labels, OUTSIDE}):
            return column
        return pd.Series(None, column.index, dtype="str")


def link_name_function(run: Run) -> Callable[[str], str]:
    """A function from an id in `run` to what visitors call that essay."""
    return _public_name_function(run.info)


def _public_name_function(info: RunInfo) -> Callable[[str], str]:
    if info["corpus"].get("pseudonyms"):
        return str  # The ids are pseudonyms already, and stay as they are.
    return _pseudonyms()


@cache
def _pseudonyms() -> Callable[[str], str]:
    """One function for the server's life, so that links hold even if its key cannot be stored."""
    return pseudonym_function()


def _info_without_text(info: RunInfo) -> RunInfo:
    """`run.json` as training with `--no-text` would have written it."""
    info = deepcopy(info)
    info["files"].pop("texts.parquet", None)
    corpus = info["corpus"]
    corpus["pseudonyms"] = True
    if "small_labels" in corpus:
        corpus["small_labels"] = hide_unknown_labels(corpus["small_labels"])
    return info


def _holds_only_numbers_or(column: pd.Series, words: set[str]) -> bool:
    """Whether every value, or every item of a column of lists, is a number or one of `words`."""
    if pd.api.types.is_numeric_dtype(column):
        return True
    values = column.explode().dropna().infer_objects()
    return pd.api.types.is_numeric_dtype(values) or bool(values.isin(words).all())


def _hide_corrected_words(features: pd.DataFrame) -> None:
    """Leave only the type of the edit in the name of a feature that quotes a correction."""
    quoting = features["family"] == "edit-words"
    if quoting.any():
        names = features.loc[quoting, "feature"]
        features.loc[quoting, "feature"] = names.map(without_words, na_action="ignore")
