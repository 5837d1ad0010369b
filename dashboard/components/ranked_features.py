"""The Features page's list of ranked features, with filters by bin, text, family and L1."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.picker import Cell, Column, paged, picker
from nli_core.analysis.features import rankings
from nli_core.charts import palette
from nli_core.charts.features import bin_strip
from nli_core.features.catalogue import FAMILIES, SPACE_KEY, describe, with_visible_spaces
from nli_core.run import Run
from nli_core.search import query_for

_ROWS_PER_PAGE = 20


@shell.per_run
def _groups_by_bin(run: Run, task: str) -> pd.DataFrame:
    return rankings.bin_groups(run.rankings, task)


@shell.per_run
def _features_with_words(run: Run, task: str) -> pd.DataFrame:
    return rankings.with_words(rankings.search(run.rankings, task))


def show_ranked_features(run: Run, ranked: pd.DataFrame, tasks: list[str]) -> None:
    """Draw a strip of the bins to click on, the filters, and a page of the features that pass."""
    strip_slot = st.container()
    family_by_title = {
        FAMILIES[key].title: key for key in rankings.in_order(ranked["family"].unique())
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        task = shell.switch("Task", [task.capitalize() for task in tasks], "task").lower()
        groups = _groups_by_bin(run, task)
        last_bin = int(groups["bin"].max())
        bin_number = shell.number("Bin", "bin", 1, last_bin, placeholder="All", width=110)
        text = shell.text_box(
            "Containing", "search", placeholder="A word, or a plain name", type="search"
        )
        titles = shell.choose_many("Feature family", list(family_by_title), "families")
        labels = shell.choose_many("Points to", run.labels, "points_to")
    with strip_slot:
        _show_strip(groups, task, bin_number)
    st.caption(
        "Click a bin to list its features, or search them all. A linked feature opens its search "
        f"in the essays. {SPACE_KEY}"
    )
    shell.reveal()

    families = [family_by_title[title] for title in titles]
    searched = _features_with_words(run, task) if text else ranked
    found = rankings.search(
        searched, task, bin_number=bin_number, text=text, families=families, labels=labels
    )
    if found.empty:
        st.caption("No selected feature passes these filters. Clear one to see more.")
        return
    # Other filters give the pager another key, which takes it back to the first page.
    filters = (run.stamp, task, bin_number, text, *families, *labels)
    _show_table(run, found, task, pager_key=f"ranked-{hash(filters)}")


def _show_strip(groups: pd.DataFrame, task: str, bin_number: int | None) -> None:
    shell.show_clickable(
        bin_strip(groups, bin_number),
        "bins",
        "The groups of feature families that make up each bin",
        lambda mark: shell.update(bin=int(mark["bin"])),
        data=groups,
        about={"Task": task},
    )


def _show_table(run: Run, found: pd.DataFrame, task: str, pager_key: str) -> None:
    table_slot = st.container()
    about = {"Task": task} | shell.settings("bin", "search", "families", "points_to")
    with shell.download_row():
        page = paged(len(found), _ROWS_PER_PAGE, key=pager_key, url="page")
        shell.csv_button(
            lambda: rankings.with_words(found),
            "ranked-features",
            f"All {len(found):,} as CSV",
            about,
        )
    colours = palette.colours(run.labels)
    with table_slot:
        picker(
            "Ranked features",
            [
                Column("In plain words", kind="wrap"),
                Column("Feature", 24, "wrap", lesser=True),
                Column("Points to", 14),
                Column("Rank", 8, "number"),
                Column("Bin", 6, "number"),
            ],
            [_cells(row, colours) for row in found.iloc[page].to_dict("records")],
            key="ranked",
        )


def _cells(row: dict[Any, Any], colours: dict[str, str]) -> list[Cell | str]:
    family = row["family"]
    feature = row["feature"]
    query = query_for(family, feature)
    link = shell.address("search", {"q": query}) if query else None
    return [
        Cell(describe(family, feature), link=link),
        Cell(with_visible_spaces(family, feature), note=FAMILIES[family].title),
        Cell(row["l1"], colours.get(row["l1"])),
        f"{row['rank']:,}",
        str(row["bin"]),
    ]
