"""The Contrast view of Languages: what one L1's writers use more, and less, than others."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import shell
from dashboard.components.concordance import search_lines
from dashboard.components.indexing import choose_groups, group_colours, prepare_index, show_remarks
from dashboard.components.picker import Cell, Column, paged, picker
from nli_core.analysis.inference.frequency import LEVEL
from nli_core.charts.search import contrast_scatter
from nli_core.formatting.notation import p_value
from nli_core.run import Run
from nli_core.search import query_for
from nli_core.search.contrasting import Contrast, Kind, in_words
from nli_core.search.searching import rate_text

KINDS: dict[str, Kind | None] = {
    "All": None,
    "Words": "words",
    "Phrases": "phrases",
    "Function words": "function",
    "Grammar": "grammar",
    "Errors": "errors",
}
"""Each kind by its name in the page's address."""
_KIND_TITLES = {name: name for name in KINDS} | {"Errors": "Learner errors"}
_ROWS_PER_PAGE = 9
_MOST_ROWS = 900


@shell.shared_per_run
def _contrast(run: Run, groups: list[str], names: bool, adjust: list[str]) -> Contrast:
    return run.contrast(*groups, names=names, adjust=adjust)


def contrast(run: Run, l1: str, answer: DeltaGenerator, controls: DeltaGenerator) -> None:
    """The view. Its sentence goes in `answer`, and its controls after those in `controls`."""
    with controls:
        kinds = [name for name in KINDS if name != "Errors" or "corrected" in run.essays]
        chosen = shell.choose("Features", kinds, "kind", format_func=_KIND_TITLES.get, width=160)
        kind = KINDS[chosen]
        names = shell.toggle(
            "Names", "names", help="Places, people and languages tell of topic, not of transfer."
        )
    groups, adjust = choose_groups(run, l1)
    if not shell.offer_text(run, "contrast-text"):
        return
    with shell.messages():
        prepare_index(run)
        with st.spinner("Testing every word and pattern"):
            found = _contrast(run, groups, names, adjust)
        if kind is not None:
            found = found.only(kind)
        with answer:
            shell.answer(shell.md(found.answer))
        show_remarks(found)
        if not found.rows.empty and not found.groups.why_untestable:
            _show_rows(run, found, (*groups, kind, names, *adjust))


def _show_rows(run: Run, found: Contrast, scope: tuple[object, ...]) -> None:
    rows = found.rows.assign(key=found.rows["family"] + ":" + found.rows["feature"])
    keys = rows["key"].tolist()
    chosen = shell.remembered("term", keys, scope=scope)
    place = keys.index(chosen) if chosen else 0
    sides = (found.l1, found.other or "Other")
    about = {"L1": found.l1, "Against": found.other} | shell.settings("kind", "names", "adjust")
    left, right = st.columns([5, 6], gap="medium")
    with left:
        shell.show_clickable(
            contrast_scatter(rows, sides, group_colours(run, sides), keys[place]),
            "contrast",
            "Words and patterns, by the share of each side's writers who use them",
            lambda mark: shell.update(term=mark["key"], terms=None),
            title=f"{found.l1} against {found.other or 'the other L1s'}",
            legend="Triangles differ in rate per word, with q below 0.05.",
            about=about,
        )
    with right:
        table = st.container()
        with shell.download_row():
            listed = min(len(rows), _MOST_ROWS)
            showing = place if place < listed else None
            page = paged(
                listed, _ROWS_PER_PAGE, key=f"terms-{hash(scope):x}", showing=showing, url="terms"
            )
            shell.csv_button(found.rows, "contrast-table", about=about)
        with table:
            _table(rows.iloc[page], sides, keys[place])
    st.caption(
        "This is about the writers' language, and involves no model. "
        f"{found.writers[0]:,} writers against {found.writers[1]:,}. ▲ and ▼ have q below 0.05, "
        f"corrected for {found.tested:,} tests. They compare rates per 1,000 words, writer by "
        "writer, so what everyone uses can still differ. The chart samples the points within "
        "noise, and the CSV has every row."
    )
    _show_in_context(run, found, rows.iloc[place].to_dict())


def _table(rows: pd.DataFrame, sides: tuple[str, str], selected: str) -> None:
    def cells(row: Mapping[Any, Any]) -> list[Cell | str]:
        rates = " against ".join(rate_text(row[f"per_1000_{side}"]) for side in ("l1", "other"))
        sign = ""
        if row["q"] < LEVEL:
            sign = "▲ " if row["z"] > 0 else "▼ "
        return [
            Cell(in_words(row), note=f"{rates} per 1,000"),
            *(f"{row[share]:.0%}" for share in ("share_l1", "share_other")),
            f"{sign}{2 ** row['log_ratio']:.2f}×",
            p_value(row["q"]),
        ]

    # The name of a group of L1s is too long for a column's title.
    short = ("These" if "+" in sides[0] else sides[0], "Other" if "+" in sides[1] else sides[1])
    picker(
        "The contrast, the surest differences first",
        [
            Column("Feature", kind="wrap"),
            *(
                Column(f"{name} writers", 16, "number", f"{side} writers who use it")
                for name, side in zip(short, sides, strict=True)
            ),
            Column("Ratio", 16, "number", "Of the rates, smoothed and with heavy users capped"),
            Column("q", 13, "number", "The expected share of false findings down to this row"),
        ],
        [cells(row) for row in rows.to_dict("records")],
        key="terms-table",
        values=rows["key"].tolist(),
        selected=selected,
        on_pick=lambda key: shell.update(term=key),
    )


def _show_in_context(run: Run, found: Contrast, row: Mapping[Any, Any]) -> None:
    query = query_for(row["family"], row["feature"])
    if query is None:
        return
    # What an L1's writers never use can only be shown from the other side.
    whose = found.l1 if row["writers_l1"] else found.other
    st.header("In context", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"{shell.md(whose or 'Other')} writers using {shell.md(in_words(row))}")
        shell.link("search", "Search for it in every L1", {"q": query})
    search_lines(run, run.search(query), whose, "mixed", key="contrast", scope=query)
