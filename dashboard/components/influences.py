"""The training essays that pushed a held-out essay most towards its answer."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components import background
from dashboard.components.explanation import Question
from dashboard.components.fold_source import offer_refit, refit_is_wanted, refit_obstacle
from dashboard.components.memory import Memory
from dashboard.components.picker import Cell, Column, picker
from dashboard.components.reader import marked_text
from nli_core.charts import palette
from nli_core.errors import L1LensError
from nli_core.formatting.notation import signed
from nli_core.results import Span
from nli_core.run import Run
from nli_core.system.progress import Progress

_PATIENCE = 1.5
"""How many seconds the page waits for a fitted fold's answer before it shows progress instead."""


def influential_essays(
    run: Run, essay_id: str, model: str, question: Question, memory: Memory
) -> None:
    """List the essays that taught `model` its answer, and under them the one that is open."""
    st.subheader("The training essays that taught it", anchor=False)
    chosen = shell.linked_essay(run, "taught_by")
    table = _find(run, essay_id, model, question)
    if table is None:
        return
    label, against = shell.md(question.label), shell.md(question.against)
    if table.empty:
        st.caption(f"No training essay pushes this one towards {label} rather than {against}.")
        return
    records = {row["id"]: row for row in table.to_dict("records")}

    def toggle(picked: str) -> None:
        shell.update(taught_by=None if picked == chosen else shell.essay_link_name(run, picked))

    colours = palette.colours(run.labels)
    picker(
        "The training essays",
        [
            Column("Training essay", 20),
            Column("Its L1", 14),
            Column("Push", 9, "number", "Its part of the score, beyond an average essay’s"),
            Column("Wording that they share", kind="wrap"),
        ],
        [_cells(row, colours) for row in records.values()],
        key=memory.key("influences"),
        values=list(records),
        selected=chosen,
        on_pick=toggle,
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            f"These pushed most towards {label} rather than {against}. Select one to read it "
            "beside this essay.",
            width="stretch",
        )
        about = {"Essay": essay_id, "Model": model, "For": question.label}
        flat = table.assign(shared=table["shared"].map(" | ".join))
        shell.csv_button(flat, "training-essays", about=about | {"Against": question.against})
    if chosen in records:
        _side_by_side(run, essay_id, records[chosen], model, memory)


def _find(run: Run, essay_id: str, model: str, question: Question) -> pd.DataFrame | None:
    """The table of `Run.influences`. Without it, draw its progress or say why there is none."""
    obstacle = refit_obstacle(run)
    if obstacle:
        st.caption(f"They are found by fitting the essay’s fold again. {obstacle}")
        return None
    if not refit_is_wanted(run):
        offer_refit(run, "refit-for-influences")
        return None

    def work(progress: Progress) -> pd.DataFrame:
        label, against = question.label, question.against
        return run.influences(essay_id, label, against, model=model, progress=progress)

    fold = int(run.essays.loc[run.essays["id"] == essay_id, "fold"].iloc[0])
    subject = (run.stamp, essay_id, model, question.label, question.against)
    task = background.start("influences", subject, work)
    if not task.is_done(within=_PATIENCE if run.fold_models.is_ready(model, fold) else 0):
        background.show_progress(task, "Looking for them.")
        return None
    try:
        return task.future.result()
    except L1LensError as error:
        st.caption(shell.md(error))
        return None


def _cells(row: dict[Any, Any], colours: dict[str, str]) -> list[Cell | str]:
    phrases = " · ".join(f"“{phrase}”" for phrase in row["shared"]) or "–"
    shared = Cell(phrases)
    if not row["alike"]:  # The model learns as much from what an L1's essays are not like.
        shared = Cell("It pushes by being unlike this essay", note=f"They share only: {phrases}")
    return [row["id"], Cell(row["gold"], colours[row["gold"]]), signed(row["push"]), shared]


def _side_by_side(run: Run, essay_id: str, row: dict[Any, Any], model: str, memory: Memory) -> None:
    """The opened essay and a training essay, with their shared wording ringed."""
    texts, other = run.texts(), row["id"]
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown(f"**Training essay {shell.md(other)}** · {shell.md(row['gold'])}")
        marked_text(texts[other], _places(texts[other], row["shared"]), key=memory.key("teacher"))
        if (run.predictions(model)["id"] == other).any():
            query = {"model": model, "result": "All", "item": shell.essay_link_name(run, other)}
            shell.link("errors", "Open it with its own answer", query)
        else:
            st.caption("It only served for training, so no model gives it an answer.")
    with right:
        st.markdown("**This essay**, with the shared wording ringed")
        text = texts[essay_id]
        marked_text(text, _places(text, row["shared"]), key=memory.key("taught"))


def _places(text: str, phrases: Iterable[str]) -> list[Span]:
    """Where the phrases stand in a text as whole words, in any letter case and spacing."""
    places = []
    for phrase in phrases:
        pattern = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", phrase)))
        # A word must start and end there, but a punctuation mark may touch one.
        whole = rf"(?:(?<!\w)|(?=\W)){pattern}(?:(?!\w)|(?<=\W))"
        places += [match.span() for match in re.finditer(whole, text, re.IGNORECASE)]
    return places
