"""The choices that settle how a file is read."""

from dataclasses import dataclass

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
