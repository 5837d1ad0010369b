"""The Languages page's first view: an L1's reasons, and its other named patterns.

It shows how many writers have each, and the essays of the one that is selected.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import shell
from dashboard.components.concordance import search_lines
from dashboard.components.feature_words import search_cell
from dashboard.components.indexing import prepare_index
from dashboard.components.picker import Cell, Column, paged, picker
from dashboard.intake.study import offer_reasons
from dashboard.shell.display import download_row
from nli_core.analysis.features.reason_table import PATTERN, compare_with_others, shares
from nli_core.charts.estimates import usage_chart
from nli_core.formatting.wording import p_text
from nli_core.patterns import LANGUAGE, library
from nli_core.results import Writers
from nli_core.run import Run
from nli_core.search import query_for

_ROWS_PER_PAGE = 8
_SELECTED = "sign"
"""The key of the selected row in the page's address. Saved links have it under this name."""


def l1_with_surest_reason(run: Run) -> str | None:
    """Name the L1 that the page opens on. None if the run has no reason for any."""
    table = run.table("reasons")
    if table is None or not table["established"].any():
        return None
    passed = table[table["established"]]
    return passed["l1"][passed["q"].idxmin()]


def show_reasons(run: Run, label: str, answer: DeltaGenerator, controls: DeltaGenerator) -> None:
    """Draw the view, with its opening sentence in `answer`. It adds nothing to `controls`."""
    if not offer_reasons(run):
        return
    rows = _listed_rows(run, label)
    with answer:
        shell.answer(_summarise(rows, label))
    if run.language != LANGUAGE:
        st.caption("The named patterns are for English, so only words and phrases were tested.")
    if rows.empty:
        return

    keys = (rows["family"] + ":" + rows["feature"]).tolist()
    selected = shell.remembered(_SELECTED, keys)
    row = rows.iloc[keys.index(selected) if selected else 0]
    left, right = st.columns([2, 1], gap="medium")
    with left:
        _show_table(rows, label, keys, selected)
    with right:
        _show_shares_by_l1(run, row)
    # A concordance needs the essays parsed, which opening the page should not wait for.
    if selected:
        show_in_essays(run, label, row)


def show_in_essays(run: Run, label: str, row: pd.Series) -> None:
    """Show the concordance of a row's `family, feature, name` in one L1's essays."""
    query = query_for(row["family"], row["feature"])
    if query is None:
        st.caption(
            "Search cannot look for this kind of feature. Open an essay to see it among the "
            "contributions."
        )
        return
    if not shell.offer_text(run, "context-text"):
        return
    with shell.messages():
        prepare_index(run)
        st.markdown(f"**In {shell.md(label)} writers' essays:** {shell.md(row['name'])}")
        search_lines(run, run.search(query), label, "mixed", key="sign", scope=(query,))


@shell.per_run
def _listed_rows(run: Run, label: str) -> pd.DataFrame:
    """List the patterns that passed the test, the words that did, and then the other patterns."""
    rows = compare_with_others(run.table("reasons"), label).drop(columns=["rivals", "essays"])
    is_pattern = rows["family"] == PATTERN
    passed = rows["established"]
    is_used = rows["users"] + rows["other_users"] > 0
    other_patterns = rows[is_pattern & ~passed & is_used]
    other_patterns = other_patterns.sort_values("share", ascending=False, kind="stable")
    return pd.concat([rows[is_pattern & passed], rows[~is_pattern & passed], other_patterns])


def _summarise(rows: pd.DataFrame, label: str) -> str:
    """Put the L1's first reason into a sentence, or say why it has none."""
    l1 = f"**{shell.md(label)}**"
    if len(rows) and rows["q"].isna().all():
        return (
            f"No pattern could be tested for {l1}: too few writers have one, or too few of "
            "other L1s had the same prompts."
        )
    reasons = rows[rows["established"]]
    if reasons.empty:
        return f"Nothing goes with {l1} beyond noise among this run's writers."

    first = reasons.iloc[0]
    own = Writers(first["users"], first["writers"])
    others = Writers(first["other_users"], first["other_writers"])
    summary = (
        f"**{shell.md(_capitalise(first['name']))}** goes with {l1}: {own} of its {own.of:,} "
        f"writers have it, against {others} of the others, and per word it is "
        f"{first['ratio']:.1f} times as common."
    )
    if len(reasons) > 1:
        summary += f" {len(reasons) - 1:,} more passed the test."
    return summary


def _show_table(rows: pd.DataFrame, label: str, keys: list[str], selected: str | None) -> None:
    table_slot = st.container()
    place = keys.index(selected) if selected else 0
    with download_row():
        page = paged(len(rows), _ROWS_PER_PAGE, key=f"reasons-{label}", showing=place, url="rows")
        shell.csv_button(rows, "patterns", about={"L1": label})
    with table_slot:
        picker(
            f"The patterns of {label} writers",
            [
                Column("In their essays", kind="wrap"),
                Column(f"{label} writers", 18, "number"),
                Column("Other writers", 18, "number"),
                Column("The test", 20, "number", f"Whether it goes with {label}"),
                Column("", 10),
            ],
            [_cells(row) for row in rows.iloc[page].to_dict("records")],
            key="l1-reasons",
            values=keys[page],
            selected=selected,
            on_pick=lambda key: shell.update(**{_SELECTED: key}),
        )
    st.caption(
        "A row with ▲ passed the test. Select any row to read it in the essays. Shares are of the "
        "training writers who do it at least once, with 95% intervals. The test compares rates per "
        "word within each prompt, and q is corrected for every L1 and everything tested. It does "
        "not allow for level: Search can."
    )


def _show_shares_by_l1(run: Run, row: pd.Series) -> None:
    st.markdown(f"**{shell.md(_capitalise(row['name']))}**, by L1")
    if row["family"] == PATTERN:
        pattern = library().patterns.get(row["feature"])
        if pattern:
            st.caption(shell.md(pattern.explanation))
    by_l1 = shares(run, row["family"], row["feature"])
    shell.show_chart(
        usage_chart(by_l1, run.labels),
        "writers-by-l1",
        f"The share of each L1's writers who have it: {row['name']}",
        data=by_l1,
        about={"Pattern": row["name"]},
    )


def _cells(row: Mapping[Any, Any]) -> list[Cell | str]:
    if row["established"]:
        q_text = "q" + p_text(row["q"]).removeprefix("p")
        verdict = Cell(f"▲ {row['ratio']:.1f}× as often", note=q_text)
    elif pd.isna(row["q"]):
        verdict = Cell("untested")
    else:
        verdict = Cell("within noise")
    return [
        Cell(_capitalise(row["name"]), note=row["kind"]),
        _share_text(row["users"], row["writers"], row["low"], row["high"]),
        _share_text(row["other_users"], row["other_writers"], row["other_low"], row["other_high"]),
        verdict,
        search_cell(row["family"], row["feature"]),
    ]


def _share_text(users: int, writers: int, low: float, high: float) -> str:
    """For example "31% (24–39)"."""
    return f"{Writers(users, writers)} ({100 * low:.0f}–{100 * high:.0f})"


def _capitalise(name: str) -> str:
    """Unlike `str.capitalize`, this leaves the other letters as they are."""
    return name[0].upper() + name[1:]
