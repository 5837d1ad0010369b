"""The choices that settle how a corpus or a table of predictions is read."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from nli_core.errors import L1LensError, Option

if TYPE_CHECKING:
    import pandas as pd

NO_COLUMN = "none"
"""As the name of an optional column: use none, even if one has a usual name."""


@dataclass(frozen=True)
class ReadOptions:
    """How to read a corpus. Whatever is left as None is worked out from the files."""

    text_column: str | None = None
    l1_column: str | None = None
    id_column: str | None = None
    writer_column: str | None = None
    prompt_column: str | None = None
    level_column: str | None = None
    split_column: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    """One character, or `tab`."""
    sheet: str | None = None
    """The worksheet of an Excel file."""
    table: str | None = None
    """The file to read in a folder or archive that holds several tables."""
    min_words: int | None = None
    """Shorter essays are skipped. By default none is, except in PELIC."""
    language: str | None = None
    """The language of the essays to read, in a corpus that has several, as MERLIN does."""
    labels: Mapping[str, str] | None = field(default=None, hash=False)
    """L1 cells as typed, and exactly what each becomes. An empty value leaves those rows out."""
    join: "str | os.PathLike[str] | pd.DataFrame | None" = field(default=None, hash=False)
    """A table whose columns are added: a file in the corpus's folder or archive, or any other."""
    join_on: str | None = None
    """The column that both tables have, or `OURS=THEIRS` where its two names differ."""
    keep_columns: Sequence[str] | None = None
    """Further columns to keep in the run. None is kept unasked, since they may be personal."""
    corrected_column: str | None = None
    """The column with each essay as someone corrected it. None is taken unasked."""
    tracked: str | None = None
    """`reject` reads a document as it was before its tracked changes, and `accept` as after."""
    keep_all: bool | None = None
    """Read a document's comments, page numbers, references, header and tags too."""

    def __post_init__(self) -> None:
        if self.tracked not in (None, "reject", "accept"):
            raise L1LensError(Option("tracked"), f" takes reject or accept, not “{self.tracked}”.")
        if not isinstance(self.labels, Mapping | None):
            raise L1LensError(
                Option("labels"), ' takes a dictionary, such as {"BR": "Portuguese"}.'
            )
        labels = {
            str(old): str("" if new is None else new) for old, new in (self.labels or {}).items()
        }
        kept = [self.keep_columns] if isinstance(self.keep_columns, str) else self.keep_columns
        object.__setattr__(self, "labels", labels or None)
        names = () if kept is None else tuple(dict.fromkeys(map(str, kept)))
        object.__setattr__(self, "keep_columns", names or None)

    def recorded(self) -> dict[str, Any]:
        """The options that were set, as JSON. A run gets shared, so it holds no local path."""
        record = {one.name: getattr(self, one.name) for one in fields(self)}
        if self.join is not None:
            is_path = isinstance(self.join, str | os.PathLike)
            record["join"] = os.path.basename(record["join"]) if is_path else "DataFrame"  # noqa: PTH119
        if self.keep_columns:
            record["keep_columns"] = list(self.keep_columns)
        return {name: value for name, value in record.items() if value is not None}


@dataclass(frozen=True)
class ImportOptions:
    """How to read predictions. Whatever is left as None is worked out from the file."""

    id_column: str | None = None
    gold_column: str | None = None
    predicted_column: str | None = None
    text_column: str | None = None
    writer_column: str | None = None
    prompt_column: str | None = None
    level_column: str | None = None
    index_column: str | None = None
    """The number of the sentence in its essay, which makes the rows sentences."""
    model_column: str | None = None
    """The model's name, in a table that holds several."""
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    labels: Mapping[str, str] | None = None
    """A new label for each gold label or answer as typed. An empty one leaves those rows out."""
