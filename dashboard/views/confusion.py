"""Two models' confusion matrices, their difference, and the texts behind a cell."""

from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.drivers import drivers
from dashboard.components.item_list import item_list
from dashboard.shell import md
from dashboard.shell.navigation import PAGES
from nli_core.analysis.mistakes import confusion, filters
from nli_core.charts.confusion import STAR, Cell, difference_chart, matrix_chart
from nli_core.run import Run
from nli_core.schema import OUTSIDE
from nli_core.wording import counted

VALUES = {"Row %": "row_share", "Column %": "column_share", "Counts": "n"}
ORDERS = ("Name", "Family", "Confusability")
READINGS = {
    "Row %": "Each row adds up to 100%, so the diagonal is recall.",
    "Column %": "Each column adds up to 100%, so the diagonal is precision.",
    "Counts": "",
}
MOST_SIDE_BY_SIDE = 12

About = dict[str, str | None]


class Matrix(NamedTuple):
    """What one matrix counts."""

    model: str
    by_family: bool


def counted_rows(run: Run, matrix: Matrix) -> tuple[pd.DataFrame, list[str]]:
    """A model's predictions and labels, as L1s or as families."""
    rows = run.predictions(matrix.model)[["writer", "gold", "predicted"]]
    return confusion.collapse(rows, run.labels) if matrix.by_family else (rows, run.labels)


@shell.per_run
def cells(run: Run, model: str, by_family: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A matrix and its commonest confusion."""
    rows, labels = counted_rows(run, Matrix(model, by_family))
    return confusion.cells(rows, labels), confusion.top_confusions(rows, labels, 1)


@shell.per_run
def changes(run: Run, left: str, right: str, by_family: bool, axis: str) -> pd.DataFrame:
    """The right-hand matrix less the left-hand one."""
    (a, labels), (b, _) = (counted_rows(run, Matrix(name, by_family)) for name in (left, right))
    return confusion.difference(a, b, labels, axis)


def headline(run: Run, model: str, top: pd.DataFrame) -> str:
    """The commonest confusion in a sentence."""
    unit = shell.unit(run, model)
    if top.empty:
        return f"The **{md(model)}** model confuses none of these: all of its {unit} are right."
    cell = top.iloc[0]
    taken_for = (
        "something outside the labels" if cell["predicted"] == OUTSIDE else cell["predicted"]
    )
    return (
        f"Most often, the {md(model)} model takes **{md(cell['gold'])}** {unit} "
        f"for **{md(taken_for)}**: {cell['n']:,} of {cell['row_total']:,}, or "
        f"{cell['row_share']:.0%} (95% interval {cell['low']:.0%} to {cell['high']:.0%})."
    )


def pick(model: str | None, mark: dict[str, Any]) -> None:
    """Make a clicked cell the chosen one."""
    shell.update(gold=mark["gold"], predicted=mark["predicted"], side=model or shell.value("side"))


def matrices(
    run: Run, tables: dict[str, pd.DataFrame], order: list[str], values: str, about: About
) -> None:
    """The matrices beside each other or, if they are too large for that, one under the other."""
    legend = "Right answers are teal and errors orange, each on its own scale. " + READINGS[values]
    narrow = len(order) <= MOST_SIDE_BY_SIDE
    places = st.columns(2, gap="medium") if narrow else [st.container(), st.container()]
    listed = shell.value("side") if shell.value("side") in tables else None
    for number, (model, table) in enumerate(tables.items()):
        other = list(tables.values())[number - 1]
        like = values != "Counts" or table["n"].sum() == other["n"].sum()
        chosen = chosen_cell() if model == (listed or next(iter(tables))) else (None, None)
        with places[number]:
            st.markdown(f"**{md(model)}** :gray[· {table['n'].sum():,} {shell.unit(run, model)}]")
            shell.show_clickable(
                matrix_chart(
                    table, order, VALUES[values], beside=other if like else None, chosen=chosen
                ),
                ("confusion-left", "confusion-right")[number],
                "Confusion matrix, with true L1s in rows and predicted L1s in columns",
                partial(pick, model),
                data=table,
                title=f"Confusion matrix of {table['n'].sum():,} held-out {shell.unit(run, model)}",
                about={"Model": model, **about},
                legend=legend,
            )
    st.caption(legend)


def difference(
    run: Run, models: list[str], by_family: bool, order: list[str], values: str, about: About
) -> None:
    """The second matrix less the first."""
    if len(models) < 2:
        several = len(run.models + run.sentence_models) > 1
        how = "Choose two unlike ones above." if several else shell.ADD_A_MODEL
        shell.lacks(f"A difference takes two models. {how}")
        return
    left, right = models
    axis = "column" if values == "Column %" else "row"
    table = changes(run, left, right, by_family, axis)
    counts = values == "Counts" and table["n_a"].sum() == table["n_b"].sum()
    scale = shell.unit(run, left) if counts else f"percentage points of each {axis}"
    st.markdown(f"**{md(right)}** less **{md(left)}** :gray[· in {scale}]")
    with st.container(width=max(520, 120 + 64 * len(order))):
        shell.show_clickable(
            difference_chart(
                table, order, "n_change" if counts else "share_change", chosen=chosen_cell()
            ),
            "confusion-difference",
            "The second confusion matrix less the first",
            partial(pick, None),
            data=table,
            title=f"Change in the confusion matrix, in {scale}",
            about={"From": left, "To": right, **about},
            legend=f"Teal is where {right} does better, orange where it does worse. {STAR}",
        )
    st.caption(
        f"Teal is where {md(right)} does better, orange where it does worse. A star marks a change "
        f"that exceeds noise: {counted(int(table['exceeds_noise'].sum()), 'cell')} here, by a test "
        "paired by writer and corrected for the number of cells."
        + (
            " The models count unlike things, so shares are shown."
            * (values == "Counts" and not counts)
        )
    )


def chosen_cell() -> Cell:
    """The cell in the controls under the matrices."""
    return shell.value("gold"), shell.value("predicted")


def cell_contents(run: Run, matrix: Matrix, gold: str | None, predicted: str | None) -> None:
    """The texts in a cell, a row or a column, and the features that put them there."""
    rows, labels = counted_rows(run, matrix)
    inside = run.predictions(matrix.model)[confusion.in_cell(rows, labels, gold, predicted)]
    unit = shell.unit(run, matrix.model)
    is_pair = gold in run.labels and predicted in run.labels and not matrix.by_family
    verb = "recognised as" if gold == predicted else "taken for"
    title = f"{md(gold or 'All')} {unit}" + (f" {verb} {md(predicted)}" if predicted else "")
    size = f"{len(inside):,}"
    if gold and predicted and len(inside):
        rate = confusion.cell_rate(rows, labels, gold, predicted)
        size += (
            f" of {rate['n']:,}, or {rate['rate']:.0%} "
            f"(95% interval {rate['low']:.0%} to {rate['high']:.0%})"
        )
    inside = filters.ordered(inside, "surest")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{title}**: {size}", width="stretch")
        if is_pair and gold != predicted:
            label = f"Contrast {md(gold)} and {md(predicted)} writers"
            shell.link("languages", label, {"l1": gold, "other": predicted})
        if gold in run.labels and not matrix.by_family and "corrected" in run.essays:
            shell.link("languages", f"{md(gold)} writers’ errors", {"l1": gold, "view": "Errors"})
    if inside.empty:
        st.caption(f"This cell is empty: the model did that to none of the {unit}.")
        return
    about = {"Model": matrix.model, "True": gold, "Predicted": predicted}
    item_list(run, matrix.model, inside, key="cell", about=about)
    if gold and predicted and is_pair:
        st.subheader("What drives it", anchor=False)
        drivers(run, matrix.model, gold, predicted, key="cell-drivers")


run = shell.current_run()
shell.header(PAGES["confusion"].question)
answer = st.container()
every = [*run.models, *run.sentence_models]
first = "document" if "document" in every else every[0]  # The paper's pair, where the run has it.
second = next(
    (
        name
        for name in ["sentence", *run.sentence_models, *every]
        if name in every and name != first
    ),
    None,
)
with st.container(horizontal=True):
    left = right = shell.choose_model(run, "left", "First model", first)
    if second:
        right = shell.choose_model(run, "right", "Second model", second)
with st.container(horizontal=True, vertical_alignment="bottom"):
    values = shell.switch("Show", list(VALUES), "values")
    ordering = shell.choose("Order by", ORDERS, "order", width=140)
    by_family = shell.toggle("Families", "grouped", help="Merge the L1s of each branch")

models = list(dict.fromkeys([left, right]))
tables = {name: cells(run, name, by_family)[0] for name in models}
with answer:
    shell.answer(headline(run, left, cells(run, left, by_family)[1]))
labels = sorted(tables[left]["gold"].unique())
order = labels
if ordering == "Confusability":
    order = confusion.by_confusability(tables[left])
elif ordering == "Family":
    order = confusion.by_family(labels)

# The cell's controls are read before the charts are drawn, so that a URL's cell is outlined.
charts = st.container()
st.subheader("Inside a cell", anchor=False)
outside = any((table["predicted"] == OUTSIDE).any() for table in tables.values())
with st.container(horizontal=True):
    gold = shell.choose_or_none("True L1", labels, "gold", width=170)
    predicted = shell.choose_or_none(
        "Predicted L1", labels + [OUTSIDE] * outside, "predicted", width=170
    )
    side = shell.choose("By the model", models, "side", width=170) if models[1:] else left
about: About = {
    "Showing": values,
    "Order": None if ordering == "Name" else ordering,
    "Merged": "by family" if by_family else None,
}
with charts:
    both, less = shell.tabs(["Side by side", "Difference"], "matrices")
    if less.open:
        with less:
            difference(run, models, by_family, order, values, about)
    else:
        with both:
            matrices(run, tables, order, values, about)
            if not second:
                st.caption(f"This run has one model, so none stands beside it. {shell.ADD_A_MODEL}")
    if by_family:
        members = pd.Series(confusion.families(run.labels))
        groups = (
            f"**{md(family)}**: {md(', '.join(own.index))}"
            for family, own in members.groupby(members)
        )
        st.caption(" · ".join(groups))
shell.reveal()
if gold or predicted:
    cell_contents(run, Matrix(side, by_family), gold, predicted)
else:
    st.caption("Click a cell above to read what is in it, and to see which features drive it.")
