"""A query where it occurs in the corpus, and the essay of a line that is opened."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.held_out import held_out
from dashboard.components.picker import Cell, Column, paged, picker
from dashboard.components.reader import Mark
from nli_core.charts import palette
from nli_core.run import Run
from nli_core.search.searching import Search

_LINES = 15


def search_lines(
    run: Run, found: Search, l1: str | None, order: str, *, key: str, scope: object
) -> None:
    """A search's lines, a page at a time. The page and the open line last as long as `scope`."""
    table, scope = st.container(), f"{key}-{hash((scope, l1, order)):x}"
    with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        rows = paged(found.n_lines(l1), _LINES, key=scope, url="page")
        with table:
            opened = _table(run, found.lines(l1, order, rows), key, scope)
        if opened is None:
            st.caption("Select a line to open its essay.", width="content")
        else:
            close = partial(shell.update, line=None)
            st.button("Close the essay", icon=":material/close:", type="tertiary", on_click=close)
        about = {"Query": found.query, "L1": l1} | shell.settings("group", "other", "value")
        shell.csv_button(lambda: found.lines(l1, order), f"{key}-concordance", about=about)
    if opened is not None:
        with st.container(border=True):
            start, essay = opened.split(":", 1)
            marks = [Mark(*span, focus=str(span[0]) == start) for span in found.marks(essay)]
            held_out(run, essay, next(iter(run.models), ""), None, marks=marks)


def _table(run: Run, lines: pd.DataFrame, key: str, scope: int | str) -> str | None:
    """Draw the lines, and return the open one as `start:id`."""
    colours, records = palette.colours(run.labels), lines.to_dict("records")
    values = [f"{line['start']}:{line['id']}" for line in records]
    # A page has room for one open essay, and a list of essays may have taken it.
    opened = shell.remembered("line", [] if shell.value("item") else values, scope=scope)
    matches = [Cell(own["match"], note=_corrected(own)) for own in records]
    longest = max((max(len(cell.text), 0.8 * len(cell.note)) for cell in matches), default=0)
    picker(
        "Concordance",
        [
            Column("L1", 12),
            Column("Before", kind="before"),
            Column("Match", min(5 + 0.8 * longest, 32), "match"),
            Column("After"),
        ],
        [
            [Cell(own["l1"], colours.get(own["l1"])), own["before"], match, own["after"]]
            for own, match in zip(records, matches, strict=True)
        ],
        key=f"{key}-lines",
        values=values,
        selected=opened,
        on_pick=lambda value: shell.update(line=value, item=None, sentence=None),
    )
    return opened


def _corrected(line: dict[Any, Any]) -> str:
    if pd.isna(line.get("error")):
        return ""
    return f"→ {line['correction'] or '(deleted)'} · {line['error']}"
