"""Reading Excel workbooks. openpyxl is slow to load, so this is imported only for one."""

import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Set
from contextlib import closing
from functools import partial
from itertools import chain
from typing import IO, Any

import openpyxl.utils.escape

from nli_core.corpus.columns import column_named
from nli_core.corpus.formats.documents.office import entities_refused
from nli_core.corpus.formats.files import check_unpacked, safe_name
from nli_core.corpus.formats.tables.grid import (
    HEADER_WITHIN,
    Row,
    Table,
    as_text,
    check_size,
    filled,
    from_grid,
)
from nli_core.corpus.messages import quoted
from nli_core.errors import L1LensError, Option

_MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)["']""")
_PROLOGUE = 4096
_BLOCK = 2**24
_LONGEST_TAG = 100
"""Of the tags that are looked for."""

Merges = dict[int, list[tuple[int, int]]]
"""For the first row of merged cells, the column of each and its last row."""


def read_excel(name: str, stream: IO[bytes], sheet: str | None, known: Set[str]) -> list[Table]:
    """Read the chosen worksheet, or else each that is visible and has something in it."""
    merges = _check_and_find_merges(name, stream)
    tables = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles and extensions.
        with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True)) as book:
            sheets = {each.title: each for each in book.worksheets}
            visible = [title for title in sheets if sheets[title].sheet_state == "visible"]
            chosen = column_named(list(sheets), sheet or "", Option("sheet"), noun="sheet")
            for title in [chosen] if chosen else visible:
                rows = filled(_rows(sheets[title], merges[sheets[title]._worksheet_path]))
                first = next(rows, None)
                if first:
                    tables.append(from_grid(name, chain([first], rows), known))
                    tables[-1].sheet = safe_name(title) if len(sheets) > 1 else None
    if not tables:
        raise L1LensError(f"{quoted(sheet or name)} is empty. Check that it is the right one.")
    return tables


def _check_and_find_merges(name: str, stream: IO[bytes]) -> dict[str, Merges]:
    """Check a workbook's size, and find its merged cells, which openpyxl does not stream."""
    merges: dict[str, Merges] = defaultdict(dict)
    with zipfile.ZipFile(stream) as package:
        parts = package.infolist()
        check_unpacked(name, sum(part.file_size for part in parts), len(parts))
        for part in parts:
            with package.open(part) as content:
                _check_prologue(name, content.read(_PROLOGUE))
                content.seek(0)
                rows = cells = 0
                for block in _blocks(content):
                    rows += block.count(b"</c></row>")
                    cells += block.count(b"</c>")
                    check_size(name, rows - HEADER_WITHIN, cells // rows if rows else 0)
                    for column, first, last in _MERGED.findall(block):
                        at = openpyxl.utils.column_index_from_string(column.decode()) - 1
                        merges[part.filename].setdefault(int(first), []).append((at, int(last)))
    return merges


def _check_prologue(name: str, prologue: bytes) -> None:
    if b"<!ENTITY" in prologue:  # openpyxl leaves them alone too, but would call the file damaged.
        raise entities_refused(name)
    if b"purl.oclc.org/ooxml/spreadsheetml" in prologue:
        raise L1LensError(
            f"{quoted(name)} is a Strict Open XML spreadsheet, which is not read. "
            "Save it as an ordinary Excel workbook (.xlsx), or as .csv."
        )


def _blocks(content: IO[bytes]) -> Iterator[bytes]:
    """XML in blocks that cut no tag in two. A small workbook can unpack to gigabytes."""
    rest = b""
    for chunk in iter(partial(content.read, _BLOCK), b""):
        block, end, rest = (rest[-_LONGEST_TAG:] + chunk).rpartition(b">")
        yield block + end


def _rows(sheet: Any, merges: Merges) -> Iterator[Row]:
    """A sheet's rows. A merged cell's value goes to each of its rows that is not empty."""
    sheet.reset_dimensions()  # The stated size is often wrong, either way.
    held: dict[int, tuple[str, int]] = {}  # By column, a merged cell's value and its last row.
    for number, row in enumerate(sheet.iter_rows(), start=1):
        cells = [_as_shown(cell) for cell in row]
        held = {at: (value, last) for at, (value, last) in held.items() if last >= number}
        if held and any(map(str.strip, cells)):
            cells += [""] * (max(held) + 1 - len(cells))
            for at, (value, _) in held.items():
                cells[at] = value
        held |= {at: (cells[at], last) for at, last in merges.get(number, ()) if at < len(cells)}
        yield number, cells


def _as_shown(cell: Any) -> str:
    text = as_text(cell.value)
    if isinstance(cell.value, str):  # Excel stores a carriage return as _x000D_.
        return str(openpyxl.utils.escape.unescape(text))
    if text.isdigit() and re.fullmatch("0+", cell.number_format or ""):
        return text.zfill(len(cell.number_format))
    return text
