"""A feature or a query where it occurs in the corpus, and the essay of a line that is opened."""

from collections.abc import Callable, Sequence

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.held_out import held_out
from dashboard.components.picker import Cell, Column, paged, picker
from nli_core.charts import palette
from nli_core.run import Run
from nli_core.search import query_for
from nli_core.search.searching import Search

_LINES = 15

Marks = Callable[[str], Sequence[tuple[int, int]]]


def search_lines(
    run: Run, found: Search, l1: str | None, order: str, *, key: str, scope: object
) -> None:
    """A search's lines, a page at a time. The page and the open line last as long as `scope`."""
    table, scope = st.container(), f"{key}-{hash((scope, l1, order)):x}"
    with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        rows = paged(found.n_lines(l1), _LINES, key=scope, url="page")
        with table:
            opened = _table(run, found.lines(l1, order, rows), key, scope)
        _hint(opened)
        shell.csv_button(lambda: found.lines(l1, order), f"{key}-concordance")
    _essay(run, opened, run.models[0], found.marks)


def search_link(family: str, feature: str) -> None:
    """A link to a feature's search, where it has one."""
    if query := query_for(family, feature):
        shell.link("search", "Search for it in every L1", {"q": query})


def _table(run: Run, lines: pd.DataFrame, key: str, scope: int | str) -> str | None:
    """Draw `id, l1, before, match, after, start`, and return the essay of the open line."""
    colours, records = palette.colours(run.labels), lines.to_dict("records")
    values = [f"{line['start']}:{line['id']}" for line in records]
    # A page has room for one open essay, and a list of essays may have taken it.
    opened = shell.remembered("line", [] if shell.value("item") else values, scope=scope)
    longest = max((len(line["match"]) for line in records), default=0)
    picker(
        "Concordance",
        [
            Column("L1", 12),
            Column("Before", kind="before"),
            Column("Match", min(5 + 0.8 * longest, 32), "match"),
            Column("After"),
        ],
        [
            [Cell(own["l1"], colours.get(own["l1"])), own["before"], own["match"], own["after"]]
            for own in records
        ],
        key=f"{key}-lines",
        values=values,
        selected=opened,
        on_pick=lambda value: shell.update(line=value, item=None, sentence=None),
    )
    return opened and opened.split(":", 1)[1]


def _hint(opened: str | None) -> None:
    if opened is None:
        st.caption("Select a line to open its essay.", width="content")
    else:
        st.button(
            "Close the essay",
            icon=":material/close:",
            key="close-line",
            type="tertiary",
            on_click=lambda: shell.update(line=None),
        )


def _essay(run: Run, essay_id: str | None, model: str, marks: Marks) -> None:
    if essay_id is not None:
        with st.container(border=True):
            held_out(run, essay_id, model, None, marks=marks(essay_id))
