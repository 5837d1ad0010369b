"""An L1's named patterns, and the words that go with it: how many writers have each, and where."""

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
from nli_core.patterns import LANGUAGE, library
from nli_core.results import Writers
from nli_core.run import Run
from nli_core.search import query_for
from nli_core.wording import counted, p_text

_PAGE = 8


@shell.per_run
def _rows(run: Run, label: str) -> pd.DataFrame:
    """What is established, patterns before words, and then the L1's commonest other patterns."""
    rows = compare_with_others(run.table("reasons"), label).drop(columns=["rivals", "essays"])
    named = rows["family"] == PATTERN
    found = (rows[own & rows["established"]] for own in (named, ~named))
    rest = rows[named & ~rows["established"] & (rows["users"] + rows["other_users"] > 0)]
    return pd.concat([*found, rest.sort_values("share", ascending=False, kind="stable")])


def clearest_l1(run: Run) -> str | None:
    """The L1 with the surest sign, which is the one to open on."""
    table = run.table("reasons")
    return (
        None
        if table is None
        else next(iter(table.query("established").nsmallest(1, "q")["l1"]), None)
    )


def signs(run: Run, label: str, answer: DeltaGenerator, controls: DeltaGenerator) -> None:
    """The view. Its sentence goes in `answer`."""
    if not offer_reasons(run):
        return
    rows = _rows(run, label)
    with answer:
        shell.answer(_answer(rows, label))
    if run.language != LANGUAGE:
        st.caption("The named patterns are for English, so only words and phrases were tested.")
    if rows.empty:
        return
    values = (rows["family"] + ":" + rows["feature"]).tolist()
    asked = shell.remembered("sign", values)
    place = values.index(asked) if asked else 0
    chosen = rows.iloc[place]
    left, right = st.columns([2, 1], gap="medium")
    with left:
        table = st.container()
        with download_row():
            page = paged(len(rows), _PAGE, key=f"signs-{label}", showing=place, url="rows")
            shell.csv_button(rows, "patterns", about={"L1": label})
        with table:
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
                key="signs",
                values=values[page],
                selected=asked,
                on_pick=lambda value: shell.update(sign=value),
            )
        st.caption(
            "Select a row to read it in the essays. Shares are of the training writers who do it "
            "at least once, with 95% intervals. The test compares rates per word within each "
            "prompt, and q is corrected for every L1 and everything tested. It does not allow for "
            "level: Search can."
        )
    with right:
        st.markdown(f"**{shell.md(_title(chosen['name']))}**, by L1")
        if chosen["family"] == PATTERN and (known := library().patterns.get(chosen["feature"])):
            st.caption(shell.md(known.explanation))
        users = shares(run, chosen["family"], chosen["feature"])
        shell.show_chart(
            usage_chart(users, run.labels),
            "writers-by-l1",
            f"The share of each L1's writers who have it: {chosen['name']}",
            data=users,
            about={"Pattern": chosen["name"]},
        )
    if asked:  # A concordance needs the essays parsed, which opening the page should not wait for.
        in_context(run, label, chosen)


def _answer(rows: pd.DataFrame, label: str) -> str:
    found, name = rows[rows["established"]], f"**{shell.md(label)}**"
    if len(rows) and rows["q"].isna().all():
        return (
            f"No pattern could be tested for {name}: too few writers have one, or too few of "
            "other L1s had the same prompts."
        )
    if found.empty:
        return f"Nothing goes with {name} beyond noise among this run's writers."
    best, more = found.iloc[0], len(found) - 1
    own, others = (Writers(best[f"{side}users"], best[f"{side}writers"]) for side in ("", "other_"))
    return (
        f"**{shell.md(_title(best['name']))}** goes with {name}: {own} of its {own.of:,} writers "
        f"have it, against {others} of the others, and per word it is {best['ratio']:.1f} times as "
        "common." + f" {counted(more, 'more sign')} passed the test." * bool(more)
    )


def _title(name: str) -> str:
    return name[0].upper() + name[1:]


def _cells(row: Mapping[Any, Any]) -> list[Cell | str]:
    def share(side: str) -> str:
        writers = Writers(row[f"{side}users"], row[f"{side}writers"])
        return f"{writers} ({100 * row[f'{side}low']:.0f}–{100 * row[f'{side}high']:.0f})"

    verdict = Cell("untested" if pd.isna(row["q"]) else "within noise")
    if row["established"]:
        verdict = Cell(f"▲ {row['ratio']:.1f}× as often", note="q" + p_text(row["q"])[1:])
    return [
        Cell(_title(row["name"]), note=row["kind"]),
        share(""),
        share("other_"),
        verdict,
        search_cell(row["family"], row["feature"]),
    ]


def in_context(run: Run, label: str, row: pd.Series, ids: list[str] | None = None) -> None:
    """The concordance of a `family, feature, name` in one L1's essays, or in some of them."""
    if (query := query_for(row["family"], row["feature"])) is None:
        st.caption("Search cannot look for this kind of feature. An essay's arithmetic marks it.")
    elif shell.offer_text(run, "context-text"):
        with shell.messages():
            prepare_index(run)
            whose = "these" if ids else f"{shell.md(label)} writers'"
            st.markdown(f"**In {whose} essays:** {shell.md(row['name'])}")
            found = run.search(query, where={"id": ids} if ids else None)
            search_lines(run, found, label, "mixed", key="sign", scope=(query, *(ids or ())))
