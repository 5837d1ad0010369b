"""Reading Excel workbooks. openpyxl is slow to load, so this is imported only for one."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Set
from contextlib import closing
from itertools import chain
from typing import IO, Any

import openpyxl.utils.escape

from nli_core.corpus.columns import TableError, find_column
from nli_core.corpus.formats.documents.office import entities_refused
from nli_core.corpus.formats.files import check_unpacked, readable
from nli_core.corpus.formats.tables.grid import (
    HEADER_WITHIN,
    Row,
    Table,
    as_text,
    check_size,
    filled,
    from_grid,
)
from nli_core.corpus.messages import listing, quoted
from nli_core.errors import L1LensError, Option

_MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)["']""")
_BLOCK = 2**24

Merges = dict[int, list[tuple[int, int]]]
"""For the first row of merged cells, the column of each and its last row."""


def read_excel(name: str, stream: IO[bytes], sheet: str | None, known: Set[str]) -> list[Table]:
    """Read the chosen worksheet, or else each that is visible and has something in it."""
    merges = _find_merged_cells(name, stream)
    tables = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles and extensions.
        with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True)) as book:
            sheets = {each.title: each for each in book.worksheets}
            visible = [title for title in sheets if sheets[title].sheet_state == "visible"]
            for title in [_find_sheet(list(sheets), sheet)] if sheet else visible:
                merged = merges.get(sheets[title]._worksheet_path, {})
                rows = filled(_unmerged(_rows(sheets[title]), merged))
                first = next(rows, None)
                if first:
                    tables.append(from_grid(name, chain([first], rows), known))
                    tables[-1].sheet = readable(title) if len(sheets) > 1 else None
    if not tables:
        raise L1LensError(f"{quoted(sheet or name)} is empty. Check that it is the right one.")
    return tables


def _find_merged_cells(name: str, stream: IO[bytes]) -> dict[str, Merges]:
    """Check a workbook's size, and find the merged cells, which openpyxl does not stream."""
    merges: dict[str, Merges] = {}
    with zipfile.ZipFile(stream) as package:
        parts = package.infolist()
        check_unpacked(name, sum(part.file_size for part in parts), len(parts))
        for part in parts:
            with package.open(part) as content:
                head = content.read(4096)
                # openpyxl leaves entities alone too, but would call the file damaged.
                if b"<!ENTITY" in head:
                    raise entities_refused(name)
                if b"purl.oclc.org/ooxml/spreadsheetml" in head:
                    raise L1LensError(
                        f"{quoted(name)} is a Strict Open XML spreadsheet, which is not read. "
                        "Save it as an ordinary Excel workbook (.xlsx), or as .csv."
                    )
                if "worksheets/" not in part.filename:
                    continue
                found = merges[part.filename] = {}
                rows = cells = 0
                while head:
                    # A block ends with a tag, so that none is cut in two.
                    block, end, rest = (head + content.read(_BLOCK)).rpartition(b">")
                    head = (rest if end else b"") + content.read(1)
                    rows += block.count(b"</c></row>")
                    cells += block.count(b"</c>")
                    check_size(name, rows - HEADER_WITHIN, cells // max(rows, 1))
                    for column, first, last in _MERGED.findall(block):
                        at = openpyxl.utils.column_index_from_string(column.decode()) - 1
                        found.setdefault(int(first), []).append((at, int(last)))
    return merges


def _find_sheet(titles: list[str], wanted: str) -> str:
    title = find_column(titles, wanted)
    if title:
        return title
    raise TableError(
        f"There is no sheet {quoted(wanted)}. Give ",
        Option("sheet"),
        f" one of {listing(titles, 12)}.",
        absent=Option("sheet", wanted),
    )


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # The stated size is often wrong, either way.
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        yield number, [_as_shown(cell) for cell in cells]


def _unmerged(rows: Iterator[Row], merges: Merges) -> Iterator[Row]:
    """Give a merged cell's value to each of its rows that has anything of its own."""
    held: dict[int, tuple[str, int]] = {}
    for number, cells in rows:
        held = {at: (value, last) for at, (value, last) in held.items() if last >= number}
        if held and any(map(str.strip, cells)):
            cells += [""] * (max(held) + 1 - len(cells))
            for at, (value, _) in held.items():
                cells[at] = value
        held |= {at: (cells[at], last) for at, last in merges.get(number, ()) if at < len(cells)}
        yield number, cells


def _as_shown(cell: Any) -> str:
    text = as_text(cell.value)
    if isinstance(cell.value, str):
        return str(
            openpyxl.utils.escape.unescape(text)
        )  # Excel stores a carriage return as _x000D_.
    if text.isdigit() and re.fullmatch("0+", cell.number_format or ""):
        return text.zfill(len(cell.number_format))
    return text
