"""The table that all pages use. Its cells are plain text, and its rows can be clicked.

Unlike a `st.dataframe`, its selection is a value that the page owns, so it can come from the URL
and never points at the wrong row when the rows change.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Literal

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.browser import mount
from dashboard.shell.display import About
from nli_core.charts.palette import VERDICTS

_PRINTED_ROWS = 15
_FIGURE = r"[-+−–<≤\d]|$"


@dataclass(frozen=True)
class Column:
    """`width` is a percentage; the columns without one share what is left.

    Where a table is too narrow for its columns, as on a phone, each row becomes a card with its
    values named. A `lesser` column is left out of the cards.
    """

    title: str
    width: float | None = None
    kind: Literal["text", "wrap", "number", "bar", "before", "match"] = "text"
    help: str = ""
    lesser: bool = False


@dataclass(frozen=True)
class Cell:
    """Text with a dot of `colour` or a bar of `size` (0 to 1) before it, and a `note` under it.

    `link` is another page of the dashboard, which opens in a new tab.
    """

    text: str
    colour: str | None = None
    size: float | None = None
    note: str = ""
    link: str | None = None


def picker(
    name: str,
    columns: Sequence[Column],
    rows: Sequence[Sequence[Cell | str]],
    *,
    key: str,
    values: Sequence[str] | None = None,
    selected: str | None = None,
    on_pick: Callable[[str], None] | None = None,
    reveal: str | None = None,
) -> None:
    """Draw the rows. With `values`, one for each row, a click passes that row's to `on_pick`.

    The table scrolls into view whenever `reveal` changes.
    """

    def picked(value: str) -> None:
        if on_pick is not None and value in (values or ()):
            on_pick(value)

    data = {
        "name": name,
        "columns": [asdict(column) for column in columns],
        "rows": [[_as_data(cell) for cell in row] for row in rows],
        "values": None if values is None else list(values),
        "selected": selected,
        "reveal": reveal,
    }
    mount("picker", "<table></table>", data, key, picked)


def _as_data(cell: Cell | str) -> dict[str, object]:
    return asdict(Cell(cell) if isinstance(cell, str) else cell)


def printed_table(
    cells: pd.DataFrame,
    name: str,
    description: str,
    *,
    notes: Sequence[str] = (),
    data: pd.DataFrame | None = None,
    latex: tuple[pd.DataFrame, str] | None = None,
    about: About = None,
) -> None:
    """Cells that are already text, with their downloads. `notes` go under the first column's.

    The CSV holds `data`, or else the cells. `latex` is the cells and the caption for a paper.
    """
    columns = []
    for place, (title, texts) in enumerate(cells.items()):
        is_figures = place > 0 and texts.str.match(_FIGURE).all()
        columns.append(Column(str(title), kind="number" if is_figures else "wrap"))
    rows = []
    for (first, *rest), note in zip(cells.to_numpy(), notes or [""] * len(cells), strict=True):
        others = [Cell(text, VERDICTS.get(text)) for text in rest]
        rows.append([Cell(first, note=note), *others])
    table = st.container()
    with shell.download_row():
        page = paged(len(rows), _PRINTED_ROWS, key=f"{name}-page-{len(rows)}")
        if latex:
            shell.latex_button(latex[0], name, latex[1], about)
        shell.csv_button(cells if data is None else data, name, about=about)
    with table:
        picker(description, columns, rows[page], key=name)


def paged(
    total: int, size: int, *, key: str, showing: int | None = None, url: str | None = None
) -> slice:
    """Page buttons, and the rows of the current page: at first, the one with row `showing`.

    `key` must change whenever the rows do. The page is kept in the URL under `url`: give one
    for any list that a link can bring back, which a pasted text's cannot be.
    """
    if total <= size:
        return slice(0, total)
    with st.container(horizontal=True, vertical_alignment="center"):
        count = st.container(width="content")
        first = (showing or 0) // size + 1
        pages = math.ceil(total / size)
        if url:
            page = shell.page_number(pages, url, first, scope=key)
        else:
            page = st.pagination(pages, default=first, key=key, width="stretch")
        start = size * (page - 1)
        stop = min(start + size, total)
        count.caption(f"{start + 1:,}–{stop:,} of {total:,}", width="content")
    return slice(start, stop)
