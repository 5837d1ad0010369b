"""The slices in which a model goes wrong: their table, one opened slice, and Audit's links."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.change_study import change_link
from dashboard.components.item_list import item_list
from dashboard.components.picker import Cell, Column, paged, picker
from dashboard.components.tags import tags_by_essay
from dashboard.components.waiting import progress_bar
from nli_core.analysis.mistakes import candidates, filters
from nli_core.analysis.mistakes.slices import PULL, findings, rank_slices
from nli_core.formatting.wording import counted, listed
from nli_core.run import Run
from nli_core.scoring.slicing import slices_of, traits_of
from nli_core.summaries.slices import METHOD, missing_traits, slice_cells, slice_sentence

_PAGE = 8
_COLUMNS = [
    Column("Slice", kind="wrap"),
    Column("Essays", 8, "number"),
    Column("What is counted", 25, "wrap", "“Wrongly called” counts the essays of other L1s"),
    Column("In the slice", 11, "number"),
    Column("In the rest", 11, "number"),
    Column("q", 8, "number", "The p-value, corrected for all the slices that were tried"),
]


def prepare_traits(run: Run) -> None:
    """Measure the traits of a run that stores none, with a progress bar. It happens once."""
    with progress_bar() as progress:
        traits_of(run, progress)


@shell.shared_per_run
def _tested(
    run: Run, model: str, tags: dict[str, list[str]], has_text: bool
) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """`has_text` is only part of the cache's key: essays can arrive after the run was opened."""
    slices = slices_of(run, model, tags)
    table = rank_slices(run.predictions(model), run.labels, slices)
    return table, {one.name: one.rows for one in slices}


def tested_slices(run: Run, model: str) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """The table of `Run.slices`, and the row numbers of each slice's predictions by its name."""
    prepare_traits(run)
    return _tested(run, model, tags_by_essay(run), bool(run.texts()))


def chosen_slice(run: Run, model: str) -> str | None:
    """The slice that the URL names. It is open on the Slices tab, and filters the Predictions."""
    if shell.value("slice") is None:
        return None
    return shell.remembered("slice", list(tested_slices(run, model)[1]))


def slices_view(run: Run, model: str, chosen: str | None) -> None:
    """The slices that stand out, or all of them, and under them the chosen one."""
    table, members = tested_slices(run, model)
    if not table.empty:
        standing_out = findings(table)
        with st.container(horizontal=True, vertical_alignment="center"):
            if len(standing_out):
                verb = "stands" if len(standing_out) == 1 else "stand"
                st.markdown(
                    f"**{len(standing_out)}** of {counted(len(table), 'slice')} {verb} out. "
                    "Select one to read its essays."
                )
            show_all = shell.toggle("List every slice", "all_slices")
        shown = table if show_all else standing_out
        _slice_table(run, model, shown, table, chosen)
    if chosen is not None and chosen in set(table["slice"]):
        _opened_slice(run, model, table, chosen, members[chosen])
    st.caption(
        "Slices are made from traits of the text, such as capitals or misspellings, and from "
        f"length, prompt, level and kept columns. {METHOD} {missing_traits(run)}"
    )


def tag_slices(run: Run, model: str) -> None:
    """The owner's tags as slices. Selecting one opens it on the Slices tab."""
    if not tags_by_essay(run):
        return
    table, _ = tested_slices(run, model)
    tagged = table[table["source"] == "tag"]
    st.header("Your tags as slices", anchor=False)
    if len(tagged):
        _slice_table(run, model, tagged, tagged, None)
    st.caption(
        f"A tag needs {candidates.MIN_WRITERS} writers to be tested. If you tagged mostly model "
        "errors, its accuracy only shows which essays you read. So Audit and the report leave "
        "tags out."
    )


def _slice_table(
    run: Run, model: str, shown: pd.DataFrame, download: pd.DataFrame, chosen: str | None
) -> None:
    names = shown["slice"].tolist()
    place = st.container()
    with shell.download_row():
        showing = names.index(chosen) if chosen in names else None
        key = f"{run.stamp}-{model}-{len(names)}"
        page = paged(len(names), _PAGE, key=key, showing=showing, url="slices_page")
        if names:
            printed = pd.DataFrame([slice_cells(row) for row in shown.to_dict("records")])
            shell.latex_button(printed, "slices", METHOD, {"Model": model})
        shell.csv_button(download, "slices", "All slices as CSV", {"Model": model})
    if not names:
        return
    with place:
        picker(
            "Slices",
            _COLUMNS,
            [_cells(row) for row in shown.iloc[page].to_dict("records")],
            key="slices",
            values=names[page],
            selected=chosen,
            on_pick=partial(_toggle, chosen),
        )


def _toggle(chosen: str | None, picked: str) -> None:
    shell.update(slice=None if picked == chosen else picked, errors_tab="Slices", item=None)


def _cells(row: Mapping[Any, Any]) -> list[Cell | str]:
    name, *figures = slice_cells(row).values()
    note = f"Explained by: {row['explained_by']}" if pd.notna(row["explained_by"]) else ""
    return [Cell(name, note=note), *figures]


def _opened_slice(run: Run, model: str, table: pd.DataFrame, name: str, rows: np.ndarray) -> None:
    row = table[table["slice"] == name].iloc[0].to_dict()
    unit = shell.unit(run, model)
    st.header(shell.md(name), anchor=False)
    st.markdown(shell.md(f"{slice_sentence(row, unit)} {_certainty(row, unit, table)}"))
    with st.container(horizontal=True, vertical_alignment="center"):
        as_filter = partial(shell.update, errors_tab=None, result=None)
        st.button("Filter the predictions by it", on_click=as_filter, icon=":material/filter_alt:")
        change_link(run, model, row["change"])

    inside = filters.ordered(run.predictions(model).iloc[rows], "confidently-wrong")
    if row["effect"] == PULL:
        pulled = (inside["predicted"] == row["pulled_to"]) & (inside["gold"] != row["pulled_to"])
        inside = pd.concat([inside[pulled], inside[~pulled]])
    item_list(run, model, inside, key="slice-essays", about={"Model": model, "Slice": name})


def _certainty(row: Mapping[Any, Any], unit: str, table: pd.DataFrame) -> str:
    """The size and interval of a slice's rate, and how it stands to the other slices."""
    n, low, high = row["n"], row["low"], row["high"]
    if row["effect"] == PULL:
        n, low, high = row["share_n"], row["share_low"], row["share_high"]
    text = f"That rests on {counted(n, unit[:-1])} (95% interval {low:.0%} to {high:.0%})."
    if not row["significant"]:
        return f"{text} With so many slices tried, the difference is within noise."
    if pd.notna(row["explained_by"]):
        return f"{text} Most of it is explained by “{row['explained_by']}”."
    explained = [f"“{name}”" for name in table["slice"][table["explained_by"] == row["slice"]]]
    return f"{text} It also explains {listed(explained, 3)}." if explained else text


def slice_links(run: Run) -> None:
    """For Audit's check of the slices: the way to their essays."""
    found = findings(tested_slices(run, run.default_model)[0])
    if found.empty:
        shell.link("errors", "See every slice", {"errors_tab": "Slices", "all_slices": True})
        return
    first = found.iloc[0].to_dict()
    with st.container(horizontal=True):
        shell.link("errors", "Read these essays", {"errors_tab": "Slices", "slice": first["slice"]})
        change_link(run, run.default_model, first["change"])
