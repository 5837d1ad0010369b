"""The Errors page: a model's held-out predictions, the slices where it goes wrong, and tags."""

from functools import partial

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.error_filters import (
    Choices,
    apply_filters,
    ask_filters,
    filter_keys,
    is_narrowed,
    key_of,
)
from dashboard.components.item_list import item_list
from dashboard.components.slices import chosen_slice, slices_view, tag_slices, tested_slices
from dashboard.components.tags import tag_counts
from dashboard.shell.navigation import PAGES
from nli_core.analysis.about import chance
from nli_core.analysis.mistakes import filters, slices
from nli_core.analysis.mistakes.candidates import title_of
from nli_core.analysis.mistakes.kept_columns import facets, with_kept
from nli_core.analysis.scores.metrics import accuracy
from nli_core.charts.estimates import slices_chart
from nli_core.formatting.wording import counted
from nli_core.run import Run
from nli_core.summaries.slices import slices_summary

ORDERS = {
    "Most confidently wrong": ("confidently-wrong", "confidence", "wrong"),
    "Most confidently right": ("confidently-right", "confidence", "right"),
    "Least confident": ("unsure", "confidence", None),
    "Longest": ("longest", "n_tokens", None),
    "Shortest": ("shortest", "n_tokens", None),
    "Corpus order": ("corpus", "id", None),
}
"""Each order, the column that it needs, and the outcome that it puts first."""
MOST_VALUES = 25


@shell.shared_per_run
def predictions(run: Run, model: str) -> pd.DataFrame:
    return with_kept(run.predictions(model), run.essays)


@shell.per_run
def accuracy_by(run: Run, model: str, column: str) -> pd.DataFrame:
    return slices.accuracy_by(predictions(run, model), column)


def headline(run: Run, model: str) -> str:
    """How many predictions are wrong, and the surest of those."""
    rows, unit = run.predictions(model), shell.unit(run, model)
    wrong = filters.select(rows, filters.Filter(outcome="wrong"))
    name = f"The **{shell.md(model)}** model"
    if wrong.empty:
        return f"{name} gets all {len(rows):,} held-out {unit} right."
    text = (
        f"{name} gets **{len(wrong):,} of {len(rows):,}** held-out {unit} wrong "
        f"({len(wrong) / len(rows):.0%})."
    )
    worst = filters.ordered(wrong, "confidently-wrong").iloc[0]
    if pd.notna(worst["confidence"]):
        text += (
            f" Its surest wrong answer takes {shell.md(worst['gold'])} for "
            f"{shell.md(worst['predicted'])}, at {worst['confidence']:.0%}."
        )
    return text


def show_predictions(run: Run, model: str, choices: Choices) -> None:
    """The predictions that pass the filters, under their count."""
    rows, unit, outcome = predictions(run, model), shell.unit(run, model), choices.columns.outcome
    chosen = apply_filters(run, model, rows, choices)
    with st.container(horizontal=True, vertical_alignment="center"):
        count = f"**{len(chosen):,}** of {counted(len(rows), unit[:-1])}"
        if choices.slice:
            count += f", in the slice **{shell.md(choices.slice)}**"
        st.markdown(count, width="content")
        if is_narrowed(choices):
            clear = partial(shell.update, **dict.fromkeys(filter_keys(rows)))
            st.button("Clear filters", on_click=clear, icon=":material/filter_alt_off:")
        link_to_cell(model, choices.columns)
        st.space("stretch")
        orders = [
            title
            for title, (_, column, first) in ORDERS.items()
            if rows[column].notna().any() and {first, outcome} != {"right", "wrong"}
        ]
        order = shell.choose("Order", orders, "sort", label_visibility="collapsed", width=230)
    if chosen.empty:
        reason = f"It gets no {unit} {outcome}."
        if is_narrowed(choices):
            reason = f"No {unit} meet all of these conditions."
        st.info(reason, icon=":material/search_off:")
        return
    # The download has each prompt and level as the corpus gave it.
    chosen = chosen.assign(**run.predictions(model).loc[chosen.index, ["prompt", "level"]])
    about = shell.settings("model", *filter_keys(rows), "sort")
    about_all = {**about, "Slice": choices.slice, "Result": outcome}
    in_order = filters.ordered(chosen, ORDERS[order][0])
    item_list(run, model, in_order, key="selection", about=about_all)


def link_to_cell(model: str, wanted: filters.Filter) -> None:
    """Where the filters single out a cell of the confusion matrix, link to it for this model."""
    gold, predicted = wanted.values["gold"], wanted.values["predicted"]
    if len(gold) == 1 and len(predicted) == 1 and gold != predicted:
        cell = {"left": model, "gold": gold[0], "predicted": predicted[0]}
        shell.link("confusion", "This cell's causes", cell)


def list_errors(rows: pd.DataFrame, column: str, value: str) -> None:
    """Go to the model errors that have one value of a prompt, a level or a kept column."""
    keys = dict.fromkeys(filter_keys(rows)) | {key_of(column): value}
    shell.update(result=None, errors_tab=None, **keys)


def show_accuracy_by(run: Run, model: str) -> None:
    """One chart of accuracy, by whichever of prompt, level and the kept columns is chosen."""
    rows = predictions(run, model)
    columns = facets(rows)
    if not columns:
        st.caption(
            "This run records no prompts and no levels. To slice by them, or by a column of your "
            "own, choose that column when you bring the data."
        )
        return
    column = columns[0]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        heading = st.container()
        if len(columns) > 1:
            column = shell.choose(
                "Accuracy by",
                columns,
                "by",
                format_func=title_of,
                label_visibility="collapsed",
                width=200,
            )
    name = title_of(column)
    heading.header(f"Accuracy by {shell.md(name)}", anchor=False)
    table = accuracy_by(run, model, column)
    largest = slices.largest(table, MOST_VALUES)
    shell.show_clickable(
        slices_chart(largest, accuracy(rows), chance(run)),
        f"accuracy-by-{column}",
        f"Accuracy by {name}",
        lambda mark: list_errors(rows, column, mark["key"]),
        data=table,
        about={"Model": model},
        legend="Bars are 95% intervals.",
    )
    caption = "Click one to list its wrong answers."
    if len(table) > len(largest):
        caption += f" These are the {len(largest)} largest of {len(table):,}; the CSV has all."
    st.caption(caption)


run = shell.current_run()
shell.header(PAGES["errors"].question)
answer = st.container()
model = shell.choose_model(run)
names = ["Predictions", "Slices", "Tags"] if shell.is_owner() else ["Predictions", "Slices"]
tabs = dict(zip(names, shell.tabs(names, "errors_tab"), strict=True))
with answer:
    if tabs["Slices"].open:
        table, _ = tested_slices(run, model)
        shell.answer(shell.md(slices_summary(table, shell.unit(run, model))))
    else:
        shell.answer(headline(run, model))

opened_slice = chosen_slice(run, model)
with tabs["Predictions"]:
    # Drawn behind the other tabs too, so that a look at those does not clear the filters.
    choices = ask_filters(run, predictions(run, model), shell.unit(run, model, 1), opened_slice)
    if tabs["Predictions"].open:
        with shell.messages():
            show_predictions(run, model, choices)
if tabs["Slices"].open:
    with tabs["Slices"]:
        slices_view(run, model, opened_slice)
        show_accuracy_by(run, model)
if "Tags" in tabs and tabs["Tags"].open:
    with tabs["Tags"]:
        tag_counts(run, model)
        tag_slices(run, model)
