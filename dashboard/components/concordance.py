"""The concordance of a search: each hit in its context, and the essay of the open line."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.held_out import held_out
from dashboard.components.picker import Cell, Column, paged, picker
from dashboard.components.reader import Mark
from dashboard.shell.state import rewrite
from nli_core.charts import palette
from nli_core.run import Run
from nli_core.search.searching import Order, Search

Line = dict[Any, Any]
"""A row of `Search.lines`."""

_LINES = 15


def search_lines(
    run: Run,
    found: Search,
    l1: str | None,
    order: Order,
    *,
    key: str,
    scope: object,
    url: str = "page",
) -> None:
    """A search's lines, a page at a time. The page and the open line last as long as `scope`.

    The page number is kept in the URL under `url`, which no other list on the page may use.
    """
    scope = f"{key}-{hash((scope, l1, order)):x}"
    table = st.container()
    with shell.download_row():
        rows = paged(found.n_lines(l1), _LINES, key=scope, url=url)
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
        spans = found.marks(opened["id"])
        marks = [Mark(start, end, focus=start == opened["start"]) for start, end in spans]
        model = run.default_model if run.models else ""
        with st.container(border=True):
            held_out(run, opened["id"], model, None, marks=marks)


def _table(run: Run, lines: pd.DataFrame, key: str, scope: str) -> Line | None:
    """Draw the lines, and return the open one."""
    records = lines.to_dict("records")
    opened = _open_line(run, records, scope)
    colours = palette.colours(run.labels)
    matches = [Cell(line["match"], note=_correction(line)) for line in records]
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
            [Cell(line["l1"], colours.get(line["l1"])), line["before"], match, line["after"]]
            for line, match in zip(records, matches, strict=True)
        ],
        key=f"{key}-lines",
        values=[_link_name(run, line) for line in records],
        selected=None if opened is None else _link_name(run, opened),
        on_pick=lambda name: shell.update(line=name, item=None, sentence=None),
    )
    return opened


def _open_line(run: Run, lines: list[Line], scope: str) -> Line | None:
    """The line that the address names, by its essay's pseudonym or its real id."""
    by_name = {}
    if not shell.value("item"):  # A page has room for one open essay, and a list may have it.
        for line in lines:
            by_name[_link_name(run, line)] = line
            by_name[f"{line['start']}:{line['id']}"] = line
    name = shell.remembered("line", list(by_name), scope=scope)
    if name is None:
        return None
    rewrite("line", _link_name(run, by_name[name]), scope)
    return by_name[name]


def _link_name(run: Run, line: Line) -> str:
    return f"{line['start']}:{shell.essay_link_name(run, line['id'])}"


def _correction(line: Line) -> str:
    if pd.isna(line.get("error")):
        return ""
    return f"→ {line['correction'] or '(deleted)'} · {line['error']}"
