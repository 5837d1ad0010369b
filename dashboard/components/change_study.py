"""Audit's section on changes to the essays: a row for each, which opens the answers it flips."""

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.item_list import item_list
from dashboard.components.picker import Cell, Column, picker
from dashboard.components.study import study_answer
from dashboard.intake.study import offer_change_study
from dashboard.shell.state import pending
from nli_core.analysis.scores.changes import NAMED_L1, flipped, tried_essays
from nli_core.changes import CHANGES, CONTROL
from nli_core.charts import palette
from nli_core.formatting.notation import points, signed
from nli_core.formatting.wording import counted
from nli_core.run import Run
from nli_core.summaries import changes
from nli_core.summaries.studies import Study, changed_text, printed

_COLUMNS = [
    Column("Change", kind="wrap"),
    Column("Essays altered", 12, "number", "The others had nothing to change.", lesser=True),
    Column("Answers that flip", 19, "bar", "Of all the sampled essays, altered or not."),
    Column("Interval", 10, "number"),
    Column("Change in macro-F1", 18, "number"),
    Column("L1 that gains", 22, "text", "Its share of all the answers grows beyond noise."),
]


@shell.per_run
def _study(run: Run) -> Study | None:
    return changed_text(run)


@shell.per_run
def _flipped_essays(run: Run, change: str) -> pd.DataFrame:
    return flipped(tried_essays(run)[change])


def change_study(run: Run) -> None:
    """Draw the section. The open change is in the URL as `change`."""
    st.header(changes.QUESTION, anchor=False)
    study = _study(run)
    if study is None:
        offer_change_study(run)
        _reveal_once(shell.remembered("change", list(CHANGES)))
        return
    st.markdown(study_answer(study))
    rows = {row["setting"]: row for row in study.table.to_dict("records")}
    opened = shell.remembered("change", list(rows))
    picker(
        changes.QUESTION,
        _COLUMNS,
        [_cells(run, row) for row in rows.values()],
        key="changes",
        values=list(rows),
        selected=opened,
        on_pick=lambda name: _select(None if name == opened else name),
    )
    _method_and_downloads(study)
    _reveal_once(opened)
    if opened is not None:
        _open_change(run, study.model, rows[opened])


def change_link(run: Run, model: str, change: str | None) -> None:
    """Link to the change that tests a finding. Without that study, Audit offers to make it."""
    titles = {one.name: one.title for one in run.changes()}
    if model not in run.recipes or change not in titles:  # An imported model cannot be tested.
        return
    study = _study(run)
    other_model = f" on {study.model}" if study and study.model != model else ""
    label = f"Test it{other_model} with the change “{titles[change]}”"
    shell.link("audit", label, {"change": change})


def _select(change: str | None) -> None:
    """The page's lists share the key `item`, so only one is open at a time."""
    shell.update(change=change, item=None, doubtful=None)


def _cells(run: Run, row: changes.Row) -> list[Cell | str]:
    flips_interval = f"{100 * row['flips_low']:.0f}–{row['flips_high']:.0%}"
    f1_interval = f"{signed(row['difference_low'])} to {signed(row['difference_high'])}"
    return [
        Cell(row["name"], note="The control" if row["setting"] == CONTROL else ""),
        f"{row['changed']:,} of {row['n']:,}",
        Cell(f"{row['flips']:.0%}", size=row["flips"]),
        flips_interval,
        Cell(signed(row["difference"]), note=f1_interval),
        _gain_cell(run, row),
    ]


def _gain_cell(run: Run, row: changes.Row) -> Cell:
    gainer = row["gainer"]
    if pd.isna(gainer):
        return Cell("None clearly")
    if gainer == NAMED_L1:
        interval = f"{row['gain_low']:.0%} to {row['gain_high']:.0%}"
        return Cell("The named one", note=f"{row['gain']:.0%} move to it ({interval})")
    interval = f"{points(row['gain_low'])} to {points(row['gain_high'])}"
    colour = palette.colours(run.labels)[gainer]
    return Cell(gainer, colour, note=f"{points(row['gain'])} points ({interval})")


def _method_and_downloads(study: Study) -> None:
    header, *rows = printed(study.key, study.table.to_dict("records"))
    about = {"Model": study.model}
    with shell.download_row():
        st.caption(
            f"Select a change to list the answers of {shell.md(study.model)} that it flips. "
            "Intervals are 95%, over writers.",
            width="content",
            help=shell.md(study.method),
        )
        caption = f"{study.question} {study.method}"
        shell.latex_button(pd.DataFrame(rows, columns=header), "study-change", caption, about)
        shell.csv_button(study.table, "study-change", about=about)


def _open_change(run: Run, model: str, row: changes.Row) -> None:
    name = row["setting"]
    essays = _flipped_essays(run, name)
    st.subheader(f"{shell.md(row['name'])}: {counted(len(essays), 'flipped answer')}", anchor=False)
    st.markdown(shell.md(f"{changes.effect_in_words(row)}."))
    known = CHANGES.get(name)
    if known:
        st.caption(f"{shell.md(known.description)} The essays that moved most come first.")
    titles = {"after": "Once changed", "target": "Country of"}
    shown = ["after", "target"] if essays["target"].notna().any() else ["after"]
    item_list(
        run,
        model,
        essays.drop(columns=["before", "changed"]).rename(columns=titles),
        key="flipped",
        extra=[titles[column] for column in shown],
        about={"Model": model, "Change": name},
        change=name if known else None,
    )


def _reveal_once(change: str | None) -> None:
    """Scroll here when a click or a link opens a change. An open essay scrolls to itself."""
    last: dict[str, str | None] = shell.private("revealed change", dict)
    if change and change != last.get("name") and shell.value("item") is None:
        pending().add("reveal")
    last["name"] = change
    shell.reveal()
