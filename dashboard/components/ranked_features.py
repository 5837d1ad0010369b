"""The ranked features themselves: by bin, or searched by text, family and L1."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.picker import Cell, Column, paged, picker
from nli_core.analysis.features import rankings
from nli_core.charts import palette
from nli_core.charts.features import bin_strip
from nli_core.features.catalogue import FAMILIES, SPACE_KEY, describe, visible
from nli_core.run import Run
from nli_core.search import query_for

_PAGE = 20


@shell.per_run
def _groups(run: Run, task: str) -> pd.DataFrame:
    return rankings.bin_groups(run.rankings, task)


@shell.per_run
def _worded(run: Run, task: str) -> pd.DataFrame:
    return rankings.with_words(rankings.search(run.rankings, task))


def ranked_features(run: Run, ranked: pd.DataFrame, tasks: list[str]) -> None:
    """The filters, a strip of the bins to click on, and one page of the features that pass."""
    strip = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        task = shell.switch("Task", [task.capitalize() for task in tasks], "task").lower()
        groups = _groups(run, task)
        number = shell.number(
            "Bin", "bin", 1, int(groups["bin"].max()), placeholder="All", width=110
        )
        text = shell.text_box(
            "Containing", "search", placeholder="A word, or a plain name", type="search"
        )
        titles = {FAMILIES[key].title: key for key in rankings.in_order(ranked["family"].unique())}
        families = [
            titles[title] for title in shell.choose_many("Family", list(titles), "families")
        ]
        labels = shell.choose_many("Points to", run.labels, "points_to")
    with strip:
        shell.show_clickable(
            bin_strip(groups, number),
            "bins",
            "The groups of families that make up each bin",
            lambda mark: shell.update(bin=int(mark["bin"])),
            data=groups,
            about={"Task": task},
        )
    st.caption(
        "Click a bin to list its features, or search them all. A linked feature opens its search "
        f"in the essays. {SPACE_KEY}"
    )
    shell.reveal()

    found = rankings.search(
        _worded(run, task) if text else ranked,
        task,
        bin_number=number,
        text=text,
        families=families,
        labels=labels,
    )
    if found.empty:
        st.caption("No selected feature passes these filters. Clear one to see more.")
        return
    table = st.container()
    filters = (run.stamp, task, number, text, *families, *labels)
    about = {"Task": task} | shell.settings("bin", "search", "families", "points_to")
    with shell.download_row():
        page = found.iloc[paged(len(found), _PAGE, key=f"ranked-{hash(filters)}", url="page")]
        shell.csv_button(
            lambda: rankings.with_words(found),
            "ranked-features",
            f"All {len(found):,} as CSV",
            about,
        )
    colours = palette.colours(run.labels)
    with table:
        picker(
            "Ranked features",
            [
                Column("In plain words", kind="wrap"),
                Column("Feature", 24, "wrap", lesser=True),
                Column("Points to", 14),
                Column("Rank", 8, "number"),
                Column("Bin", 6, "number"),
            ],
            [_cells(row, colours) for row in page.to_dict("records")],
            key="ranked",
        )


def _cells(row: dict[Any, Any], colours: dict[str, str]) -> list[Cell | str]:
    family, feature = row["family"], row["feature"]
    query = query_for(family, feature)
    link = query and shell.address("search", {"q": query})
    return [
        Cell(describe(family, feature), link=link),
        Cell(visible(family, feature), note=FAMILIES[family].title),
        Cell(row["l1"], colours.get(row["l1"])),
        f"{row['rank']:,}",
        str(row["bin"]),
    ]
