"""The learner errors that were corrected in an L1's essays, by type, beside the other L1s'."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import shell
from dashboard.components.indexing import choose_adjust
from dashboard.components.picker import Cell, Column, paged, picker
from dashboard.shell.navigation import address
from nli_core.analysis.features.learner_errors import ANY, error_profiles
from nli_core.analysis.inference.frequency import LEVEL
from nli_core.analysis.inference.strata import strata_of
from nli_core.charts import palette
from nli_core.charts.search import rate_bars
from nli_core.features.terms import error_name
from nli_core.formatting.notation import p_value
from nli_core.formatting.wording import counted
from nli_core.run import Run
from nli_core.search.searching import rate_text

_PAGE = 10


@shell.per_run
def _profiles(run: Run, adjust: list[str]) -> pd.DataFrame:
    table = error_profiles(run.edits(), run.essays, adjust)
    names = ["any correction" if kind == ANY else error_name(kind) for kind in table["type"]]
    return table.assign(name=names)


def error_profile(run: Run, label: str, answer: DeltaGenerator, controls: DeltaGenerator) -> None:
    """The view. Its sentence goes in `answer`, and its control after those in `controls`."""
    with controls:
        adjust = choose_adjust(run)
    table = _profiles(run, adjust)
    rows = table[table["label"] == label].sort_values(["hits", "type"], ascending=[False, True])
    found = rows[(rows["type"] != ANY) & (rows["q"] < LEVEL) & (rows["z"] > 0)].nlargest(1, "z")
    with answer:
        shell.answer(_answer(rows, found, label))
    if rows.empty:
        return
    kinds, colours = rows["type"].tolist(), palette.colours(run.labels)
    default = ANY if found.empty else found["type"].iloc[0]
    place = kinds.index(shell.remembered("error", kinds) or default)
    chosen = rows.iloc[place]
    left, right = st.columns([3, 2], gap="medium")
    with left:
        listing = st.container()
        with shell.download_row():
            page = paged(len(rows), _PAGE, key=f"errors-{label}", showing=place, url="page")
            shell.csv_button(rows, "error-profile", about=shell.settings("l1", "adjust"))
        with listing:
            longest = rows.loc[rows["type"] != ANY, ["per_1000", "other_per_1000"]].max(axis=None)
            picker(
                f"The corrections of {label} writers, per 1,000 words",
                [
                    Column("Per 1,000 words", kind="wrap"),
                    Column(f"{label} writers", 21, "bar"),
                    Column("Other writers", 21, "bar"),
                    Column("Differs?", 16, "number"),
                    Column("", 11),
                ],
                [
                    _cells(row, colours[label], longest, adjust)
                    for row in rows.iloc[page].to_dict("records")
                ],
                key="errors",
                values=kinds[page],
                selected=chosen["type"],
                on_pick=lambda kind: shell.update(error=kind),
            )
    with right:
        st.markdown(f"**{shell.md(chosen['name'].capitalize())}**, by L1")
        by_l1 = table[table["type"] == chosen["type"]].sort_values("per_1000", ascending=False)
        shell.show_clickable(
            rate_bars(by_l1, colours, label),
            "errors-by-l1",
            f"Corrections per 1,000 words in each L1: {chosen['name']}",
            lambda mark: shell.update(l1=mark["label"]),
            data=by_l1,
            about={"Type": chosen["type"]},
        )
        alike = strata_of(run.essays, adjust).alike
        left_out = int((~run.essays["corrected"]).sum())
        caption = (
            f"Rates as counted, with 95% intervals. The test compares {shell.md('writers' + alike)}"
            ", and q is corrected for every type and L1."
        )
        if left_out:
            caption += f" It leaves out {counted(left_out, 'essay')} that nobody corrected."
        st.caption(caption)


def _answer(rows: pd.DataFrame, found: pd.DataFrame, label: str) -> str:
    name = f"**{shell.md(label)}**"
    if rows.empty:
        return (
            f"Nobody corrected the essays of {name} writers, so their learner errors are unknown."
        )
    total = rows[rows["type"] == ANY].iloc[0]
    opening = f"{name} writers get **{rate_text(total['per_1000'])}** corrections per 1,000 words"
    if pd.isna(total["q"]):
        return f"{opening}. Too few corrected essays of other L1s are comparable for a test."
    opening += f", and the others {rate_text(total['other_per_1000'])}."
    if found.empty:
        return f"{opening} No type is commoner in theirs beyond noise."
    best = found.iloc[0]
    return (
        f"{opening} The type that goes with them most surely is **{best['name']}**: "
        f"{rate_text(best['per_1000'])} against {rate_text(best['other_per_1000'])}."
    )


def _cells(row: Mapping[Any, Any], colour: str, longest: float, adjust: list[str]) -> list[Cell]:
    def rate(side: str, shade: str) -> Cell:
        low, own, high = (row[side + name] for name in ("low", "per_1000", "high"))
        if pd.isna(own):
            return Cell("–")
        size = None if row["type"] == ANY else own / longest
        return Cell(rate_text(own), shade, size, f"{rate_text(low)}–{rate_text(high)}")

    verdict = Cell("untested" if pd.isna(row["q"]) else "within noise")
    if row["q"] < LEVEL:
        verdict = Cell("▲ more" if row["z"] > 0 else "▼ fewer", note=f"q {p_value(row['q'])}")
    search = address("search", {"q": f"[error={row['type']}]", "adjust": adjust})
    return [
        Cell(row["name"].capitalize(), note="all types" if row["type"] == ANY else row["type"]),
        rate("", colour),
        rate("other_", palette.MUTED),
        verdict,
        Cell("Search", link=search),
    ]
