"""The CSV file that holds a user's tags and notes: where it is, and how it is read and written.

Users edit it in a spreadsheet, so it is read as leniently as a corpus. Columns of their own are
written back as they were.
"""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import pandas as pd
import platformdirs

from nli_core.corpus.columns import key
from nli_core.corpus.formats.decoding import read_text
from nli_core.corpus.formats.tables.delimited import read_delimited
from nli_core.errors import L1LensError
from nli_core.formatting.export import to_csv
from nli_core.options import ReadOptions
from nli_core.runs.folder import beside
from nli_core.runs.writing import locked, recover, why_unwritten
from nli_core.system import paths

Row = dict[str, str]
"""A row's cells, by the name of their column."""

COLUMNS = ("id", "tag", "note", "l1", "fingerprint")

_HEADERS = {name: name for name in COLUMNS} | {"tags": "tag", "notes": "note"}
_SECONDS_TO_WAIT = 20
# A spreadsheet would run the first as a formula, and turn the second into a number or a date.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_FIGURES = re.compile(r"'*\d[\d\W]*\Z")


def tags_path(run_path: Path) -> Path:
    """Return the file for a run's tags.

    It is in the run's folder. An upgrade replaces the shipped run's folder, so the tags of that
    run are kept with the user's data.
    """
    if run_path == paths.SHIPPED_RUN.resolve():
        return platformdirs.user_data_path("l1-lens", False) / "tags" / run_path.name / "tags.csv"
    return run_path / "tags.csv"


def read_rows(file: Path) -> tuple[list[Row], str | None]:
    """Read the file's rows, each of which has all of `COLUMNS`. A missing file has none.

    Also returns the file's encoding, if it is not Unicode and so had to be guessed.
    """
    try:
        content = file.read_bytes()
    except FileNotFoundError:
        return [], None
    except OSError as error:
        raise L1LensError(f"The tags in {file} cannot be read: {why_unwritten(error)}") from error
    if not content.strip():
        return [], None
    try:
        decoded = read_text(file.name, content)
        stream = io.BytesIO(decoded.text.encode())
        table = read_delimited(file.name, stream, ReadOptions(encoding="utf-8"), set(_HEADERS))
    except L1LensError as error:
        cause = str(error).split(". ")[0]  # The rest names options that only a corpus has.
        raise _unreadable(file, cause) from error
    names = [_HEADERS.get(key(title), title) for title in table.header]
    if "id" not in names or "tag" not in names:
        raise _unreadable(file, "Its header needs the columns “id” and “tag”")
    for name in COLUMNS:
        if sum(re.fullmatch(rf"{name}( \(\d+\))?", other) is not None for other in names) > 1:
            raise _unreadable(file, f"It has more than one “{name}” column")
    rows = []
    for _, cells in table.rows:
        given = {name: _unprotect(cell.strip()) for name, cell in zip(names, cells, strict=True)}
        rows.append(dict.fromkeys(COLUMNS, "") | given)
    return rows, decoded.guess


def _unreadable(file: Path, cause: str) -> L1LensError:
    return L1LensError(
        f"The tags in {file} cannot be read. {cause}. Mend the file and save it as CSV. "
        "Nothing in it was changed."
    )


@contextmanager
def editing_rows(run_path: Path) -> Iterator[list[Row]]:
    """Yield a run's rows to be changed in place, and then save them in one step.

    Other threads and processes wait meanwhile, and so does the replacement of the run's folder.
    """
    file = tags_path(run_path)
    recover(run_path)  # A replacement that was killed may have left the file in the old folder.
    try:
        if file.parent != run_path:
            file.parent.mkdir(parents=True, exist_ok=True)
        with locked(beside(file.parent, "tags-lock"), _SECONDS_TO_WAIT):
            rows, _ = read_rows(file)
            yield rows
            _replace(file.resolve(), _as_csv(rows))
    except filelock.Timeout as error:
        raise L1LensError(f"Another process is writing {file}. Try again.") from error
    except OSError as error:
        raise L1LensError(
            f"The tags could not be saved to {file}: {why_unwritten(error)}"
        ) from error


def _as_csv(rows: list[Row]) -> bytes:
    columns = dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)])
    table = pd.DataFrame(rows, columns=list(columns), dtype="str").fillna("")
    for name in ("tag", "note"):
        table[name] = table[name].map(_protect)
    return to_csv(table)


def _protect(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would not leave as it is."""
    if _FORMULA.match(text) or _FIGURES.match(text):
        return f"'{text}"
    return text


def _unprotect(cell: str) -> str:
    if cell.startswith("'") and _protect(cell[1:]) == cell:
        return cell[1:]
    return cell


def _replace(file: Path, content: bytes) -> None:
    """Write a file so that a reader finds all of the old content or all of the new."""
    draft = beside(file, "draft")
    try:
        # Notes may quote the essays, so a new file is for its owner alone.
        draft.touch(0o600)
        if file.exists():
            draft.chmod(file.stat().st_mode)
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
