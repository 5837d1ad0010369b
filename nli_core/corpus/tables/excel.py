"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Set
from contextlib import closing
from itertools import islice
from typing import IO, Any

from nli_core.corpus.columns import key
from nli_core.corpus.documents import entities_refused
from nli_core.corpus.files import check_unpacked
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.tables.grid import (
    HEADER_WITHIN,
    Row,
    Table,
    as_text,
    filled,
    from_grid,
    locate_header,
)
from nli_core.errors import L1LensError


def read_excel(name: str, stream: IO[bytes], sheet: str | None, known: Set[str]) -> Table:
    """Read the chosen worksheet, or the one whose header is recognised."""
    import openpyxl

    _check_package(name, stream)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles and extensions.
        with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True)) as book:
            sheets = {each.title: each for each in book.worksheets}
            title = _named(sheets, sheet) if sheet else _likeliest(name, sheets, known)
            table = from_grid(name, _rows(sheets[title]), known, ragged=True)
    if len(sheets) > 1:
        table.notes.append(f"Read the sheet {quoted(title)}; --sheet chooses another.")
    return table


def _check_package(name: str, stream: IO[bytes]) -> None:
    with zipfile.ZipFile(stream) as package:
        parts = package.infolist()
        check_unpacked(name, sum(part.file_size for part in parts), len(parts))
        for part in parts:
            with package.open(part) as content:
                # openpyxl leaves entities alone too, but would call the file damaged.
                if b"<!ENTITY" in content.read(4096):
                    raise entities_refused(name)


def _named(sheets: dict[str, Any], wanted: str) -> str:
    for title in sorted(sheets, key=lambda title: title != wanted):
        if key(title) == key(wanted):
            return title
    raise L1LensError(
        f"There is no sheet {quoted(wanted)}. Give --sheet one of {listing(sheets, 12)}."
    )


def _likeliest(name: str, sheets: dict[str, Any], known: Set[str]) -> str:
    hits = {}
    for title, sheet in sheets.items():
        top = list(islice(filled(_rows(sheet)), HEADER_WITHIN))
        if top and sheet.sheet_state == "visible":
            hits[title] = min(locate_header(top, known)[1], 2)
    best = [title for title in hits if hits[title] == max(hits.values())]
    if len(best) > 1:
        raise L1LensError(
            f"{quoted(name)} has several sheets that could hold the data: {listing(best, 12)}. "
            "Choose one with --sheet."
        )
    return best[0] if best else next(iter(sheets))


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # The stated size is often wrong, either way.
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        yield number, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    text = as_text(cell.value)
    if isinstance(cell.value, str):
        return str(unescape(text))  # Excel stores a carriage return as _x000D_.
    if text.isdigit() and re.fullmatch("0+", cell.number_format or ""):
        return text.zfill(len(cell.number_format))
    return text
