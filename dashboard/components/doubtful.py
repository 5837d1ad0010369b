"""Audit's list of the writers whose essays speak most against their label."""

from functools import partial

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.item_list import item_list
from dashboard.components.picker import Cell, Column, paged, picker
from nli_core.analysis.mistakes.doubtful import LISTED, doubtful_labels
from nli_core.charts import palette
from nli_core.run import Run
from nli_core.summaries.writers import doubtful_cells, doubtful_method, doubtful_summary

_PAGE = 5
_COLUMNS = [
    Column("Writer"),
    Column("Label", 20),
    Column("Suggested", 20),
    Column("Essays", 10, "number"),
    Column("Strength", 12, "number"),
]


@shell.per_run
def _doubtful(run: Run) -> pd.DataFrame:
    return doubtful_labels(run.predictions(run.default_model), run.labels)


def doubtful_section(run: Run) -> None:
    """The list under its heading, with how far to trust it. A row opens that writer's essays."""
    table, model = _doubtful(run), run.default_model
    st.header("Which labels are worth checking?", anchor=False)
    st.markdown(
        f"These writers' essays speak most against their label, by the {shell.md(model)} model. "
        f"{doubtful_summary(table)}"
        if len(table)
        else doubtful_summary(table)
    )
    if table.empty:
        return
    top = table.head(LISTED)
    # The URL holds a writer's place in the list, so that no link carries an id.
    places = [str(place + 1) for place in range(len(top))]
    chosen = shell.remembered("doubtful", places)
    listing = st.container()
    with shell.download_row():
        showing = None if chosen is None else places.index(chosen)
        page = paged(len(top), _PAGE, key=f"doubtful-{run.stamp}", showing=showing)
        shell.csv_button(table, "doubtful-labels", about={"Model": model})
    with listing:
        picker(
            "Doubtful labels",
            _COLUMNS,
            _rows(run, top.iloc[page]),
            key="doubtful-rows",
            values=places[page],
            selected=chosen,
            on_pick=partial(_toggle, chosen),
        )
    st.caption(doubtful_method(table))
    if showing is not None:
        rows, writer = run.predictions(model), top.iloc[showing]
        own = rows[(rows["writer"] == writer["writer"]) & (rows["gold"] == writer["gold"])]
        item_list(run, model, own, key="doubtful-essays", about={"Model": model})


def _toggle(chosen: str | None, picked: str) -> None:
    # Audit lists one group of essays at a time, so an opened change is closed.
    shell.update(doubtful=None if picked == chosen else picked, change=None, item=None)


def _rows(run: Run, table: pd.DataFrame) -> list[list[Cell | str]]:
    colours = palette.colours(run.labels)
    rows: list[list[Cell | str]] = []
    for row in table.to_dict("records"):
        writer, label, suggested, *figures = doubtful_cells(row).values()
        l1s = [Cell(name, colours.get(name)) for name in (label, suggested)]
        rows.append([writer, *l1s, *figures])
    return rows
