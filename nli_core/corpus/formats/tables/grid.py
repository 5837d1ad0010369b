"""Finding the table in a grid of cells that may have titles, gaps and repeated headers."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import chain, islice

from nli_core.corpus import limits
from nli_core.corpus.columns import key
from nli_core.corpus.messages import CONTROLS, quoted
from nli_core.corpus.types import Place
from nli_core.errors import L1LensError, Option
from nli_core.formatting.wording import counted

Row = tuple[int, list[str]]
"""A row's number, as a spreadsheet shows it, and its cells."""

HEADER_WITHIN = 30
_SAMPLE = 300
# PELIC's annotations, which are most of its size and of no use here.
_IGNORED_COLUMNS = {"tokens", "toklempos"}


@dataclass
class Table:
    """Rows that are as wide as the header, whose names are unique."""

    name: str
    header: list[str]
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    sheet: str | None = None
    places: dict[int, Place] = field(default_factory=dict)
    """Where a row is, by its number, if the table's name and that number do not say it all."""
    captions: dict[str, str] = field(default_factory=dict)
    """What further header rows say of a column, such as a survey's question."""
    further_headers: list[Place] = field(default_factory=list)

    @property
    def title(self) -> str:
        """The file's name, and the sheet's in a workbook of several."""
        return f"{self.name}, {self.sheet}" if self.sheet else self.name

    def place(self, number: int) -> Place:
        """Where a user finds the row with this number."""
        return self.places.get(number) or Place(self.title, number)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.header)}

    def column(self, name: str) -> list[str]:
        """One column's cells."""
        at = self._positions[name]
        return [cells[at] for _, cells in self.rows]

    def sample(self, column: str) -> list[str]:
        """Some of a column's filled cells."""
        return sample_of(self.column(column))

    def records(self, columns: Mapping[str, str]) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's number, and its cell for each role in `columns`."""
        places = {role: self._positions[column] for role, column in columns.items()}
        for number, cells in self.rows:
            yield number, {role: cells[place] for role, place in places.items()}


def sample_of(cells: Iterable[str]) -> list[str]:
    """Up to a few hundred of the filled cells, evenly spread."""
    values = list(filter(None, map(str.strip, cells)))
    return values[:: len(values) // _SAMPLE + 1]


class ListCell(str):
    """A cell that held a list. It reads as its items joined by commas."""

    items: list[str]


def as_text(value: object) -> str:
    """A typed cell as its user would write it."""
    if isinstance(value, str):
        return str(value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, list | tuple):
        items = list(map(as_text, value))
        nested = any(isinstance(item, list) for item in value)
        cell = ListCell(json.dumps(value, default=str) if nested else ", ".join(items))
        cell.items = items
        return cell
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays. A float32 prints as it was typed.
        plain = value.tolist()
        return as_text(float(str(value)) if isinstance(plain, float) else plain)
    return str(value)


def check_size(name: str, rows: int, columns: int) -> None:
    """Refuse a table that would not fit in memory, however small its file."""
    for size, limit, unit in (
        (rows, limits.MAX_TABLE_ROWS, "rows"),
        (columns, limits.MAX_TABLE_COLUMNS, "columns"),
        (rows * columns, limits.MAX_TABLE_CELLS, "cells"),
    ):
        if size > limit:
            raise L1LensError(
                f"{quoted(name)} has more than {limit:,} {unit}, which is the limit for a table. "
                "Remove the rows and columns that are not needed."
            )


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that have something in them."""
    return (row for row in rows if any(map(str.strip, row[1])))


def locate_header(rows: Sequence[Row], known: Set[str]) -> tuple[int, int]:
    """The position of the header among a grid's first rows, and how many known names it has."""
    hits = [len(set(map(key, cells[: limits.MAX_TABLE_COLUMNS])) & known) for _, cells in rows]
    if max(hits) >= 2:
        return hits.index(max(hits)), max(hits)
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows]
    usual = max(Counter(widths).items(), key=lambda item: (item[1], item[0]))[0]
    first = next(
        place for place, width in enumerate(widths) if width >= max(usual - 1, min(usual, 2))
    )
    return first, hits[first]


def from_grid(name: str, grid: Iterable[Row], known: Set[str], lines: Sequence[int] = ()) -> Table:
    """The table in `grid`.

    For a text file, `lines` holds the line on which each row starts, by the row's number. There,
    a row with too many or too few cells is a sign of a stray separator.
    """
    rows = filled(grid)
    top = list(islice(rows, HEADER_WITHIN))
    if not top:
        raise L1LensError(f"{quoted(name)} is empty. Check that it is the right file.")
    check_size(name, 0, max(len(cells) for _, cells in top))
    place, _ = locate_header(top, known)
    names = top[place][1]
    table = Table(name, unique_names(names), [])
    if place:
        table.notes.append(f"Ignored {counted(place, 'title row')} above the header.")
    bulk = [at for at, cell in enumerate(names) if key(cell) in _IGNORED_COLUMNS - known]
    width = max(at for at, cell in enumerate(names, start=1) if cell.strip())
    short = []
    for number, cells in chain(top[place + 1 :], rows):
        check_size(name, len(table.rows) + 1, len(names))
        if cells == names:  # Files that were joined end to end repeat their header.
            continue
        if lines and any(cell.strip() for cell in cells[len(names) :]):
            raise L1LensError(
                f"Line {lines[number]} of {quoted(name)} has {len(cells)} cells, but the header "
                f"has {len(names)}. Put quotation marks around any text that holds the separator, "
                "or name the separator with ",
                Option("delimiter"),
                ".",
            )
        if lines and len(cells) < width:
            short.append(lines[number])
        if lines and lines[number] != number:
            table.places[number] = Place(name, number, lines[number])
        cells = cells[: len(names)] + [""] * (len(names) - len(cells))
        for at in bulk:
            cells[at] = ""
        table.rows.append((number, cells))
    if short:
        table.notes.append(
            f"Found too few cells on {counted(len(short), 'line')}, first on line {short[0]}. "
            "An essay with line breaks is cut short unless it is in quotation marks."
        )
    return table


def stack(parts: Sequence[Table], constants: Mapping[str, Sequence[str]]) -> Table:
    """The rows of `parts`, one below the other, under all of their columns.

    `constants` are further columns, each with one value for each part. They replace any of the
    same name.
    """
    # A column is the same in another table, however it is spelled there.
    owns = [dict(zip(unique_names(map(key, p.header)), p.header, strict=True)) for p in parts]
    names: dict[str, str] = {}
    for identity, column in chain.from_iterable(own.items() for own in owns):
        names.setdefault(identity, column)
    names = {identity: name for identity, name in names.items() if identity not in constants}
    table = Table(parts[0].name, unique_names([*names.values(), *constants]), [])
    check_size(table.name, sum(len(part.rows) for part in parts), len(table.header))
    for at, part in enumerate(parts):
        table.notes.extend(note for note in part.notes if note not in table.notes)
        table.captions = part.captions | table.captions
        table.further_headers.extend(part.further_headers)
        own = [values[at] for values in constants.values()]
        for number, row in part.records(owns[at]):
            table.rows.append((len(table.rows) + 1, [*(row.get(n, "") for n in names), *own]))
            table.places[len(table.rows)] = part.place(number)
    return table


def unique_names(cells: Iterable[str]) -> list[str]:
    """Header cells, tidied, with a name for each blank one and a number for each repeat."""
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for place, cell in enumerate(cells, start=1):
        printable = (
            CONTROLS.sub(" ", cell.replace("\ufeff", "")).encode("utf-8", "replace").decode()
        )
        name = base = " ".join(printable.split()) or f"column {place}"
        while name in names:
            repeats[base] += 1
            name = f"{base} ({repeats[base] + 1})"
        names[name] = None
    return list(names)
