"""Two models' confusion matrices, their difference, and the texts behind a cell."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.difference import difference_matrix
from dashboard.components.drivers import drivers
from dashboard.components.item_list import item_list
from dashboard.shell import md
from dashboard.shell.navigation import PAGES
from nli_core.analysis.mistakes import confusion, filters
from nli_core.charts.confusion import Cell, matrix_chart
from nli_core.run import Run
from nli_core.schema import OUTSIDE
from nli_core.summaries.findings import base_model
from nli_core.wording import listed

VALUES = {"Row %": "row_share", "Column %": "column_share", "Counts": "n"}
ORDERS = ("Name", "Family", "Confusability")
READINGS = {
    "Row %": "Each row adds up to 100%, so the diagonal is recall.",
    "Column %": "Each column adds up to 100%, so the diagonal is precision.",
    "Counts": "",
}
MOST_SIDE_BY_SIDE = 12


def counted_rows(run: Run, model: str, by_family: bool) -> tuple[pd.DataFrame, list[str]]:
    """A model's predictions and labels, as L1s or as families."""
    rows = run.predictions(model)[["writer", "gold", "predicted"]]
    return confusion.collapse(rows, run.labels) if by_family else (rows, run.labels)


@shell.per_run
def cells(run: Run, model: str, by_family: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A matrix and its commonest confusion."""
    rows, labels = counted_rows(run, model, by_family)
    return confusion.cells(rows, labels), confusion.top_confusions(rows, labels, 1)


@shell.per_run
def changes(run: Run, models: list[str], by_family: bool, axis: str) -> pd.DataFrame:
    """The second model's matrix less the first's."""
    (a, labels), (b, _) = (counted_rows(run, model, by_family) for model in models)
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
        f"{share_text(cell['row_share'], cell)}."
    )


def share_text(share: float, ends: Any) -> str:
    return f"{share:.0%} (95% interval {ends['low']:.0%} to {ends['high']:.0%})"


def pick(model: str, mark: dict[str, Any]) -> None:
    """Make a clicked cell the chosen one."""
    shell.update(**mark, side=model)


def matrices(
    run: Run,
    tables: dict[str, pd.DataFrame],
    order: list[str],
    values: str,
    chosen: dict[str, Cell],
) -> None:
    """The matrices beside each other or, if they are too large for that, one under the other."""
    legend = "Right answers are teal and errors orange, each on its own scale. " + READINGS[values]
    narrow = len(order) <= MOST_SIDE_BY_SIDE
    places = st.columns(2, gap="medium") if narrow else [st.container(), st.container()]
    for number, (model, table) in enumerate(tables.items()):
        other, size = list(tables.values())[number - 1], table["n"].sum()
        beside = other if values != "Counts" or size == other["n"].sum() else None
        cell = chosen.get(model, (None, None))
        with places[number]:
            st.markdown(f"**{md(model)}** :gray[· {size:,} {shell.unit(run, model)}]")
            shell.show_clickable(
                matrix_chart(table, order, VALUES[values], beside=beside, chosen=cell),
                ("confusion-left", "confusion-right")[number],
                f"Confusion matrix of {size:,} held-out {shell.unit(run, model)}",
                partial(pick, model),
                data=table,
                about={"Model": model, "Showing": values} | shell.settings("order", "grouped"),
                legend=legend,
            )
    st.caption(legend)


def cell_contents(
    run: Run, model: str, by_family: bool, gold: str | None, predicted: str | None
) -> None:
    """The texts in a cell, a row or a column, and the features that put them there."""
    rows, labels = counted_rows(run, model, by_family)
    inside = run.predictions(model)[confusion.in_cell(rows, labels, gold, predicted)]
    unit, is_l1 = shell.unit(run, model), gold in run.labels and not by_family
    verb = "recognised as" if gold == predicted else "taken for"
    title = f"{md(gold or 'All')} {unit}" + (f" {verb} {md(predicted)}" if predicted else "")
    size = f"{len(inside):,}"
    if gold and predicted and len(inside):
        rate = confusion.cell_rate(rows, labels, gold, predicted)
        size += f" of {rate['n']:,}, or {share_text(rate['rate'], rate)}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{title}**: {size}", width="stretch")
        if is_l1 and predicted in run.labels and gold != predicted:
            label = f"Contrast {md(gold)} and {md(predicted)} writers"
            shell.link("languages", label, {"l1": gold, "other": predicted})
        if is_l1 and "corrected" in run.essays:
            shell.link("languages", f"{md(gold)} writers’ errors", {"l1": gold, "view": "Errors"})
    if inside.empty:
        st.caption(f"This cell is empty: the model did that to none of the {unit}.")
        return
    facts = {"Model": model, "True": gold, "Predicted": predicted}
    item_list(run, model, filters.ordered(inside, "surest"), key="cell", about=facts)
    if is_l1 and gold and predicted and predicted in run.labels:
        st.header("What drives it", anchor=False)
        drivers(run, model, gold, predicted, key="cell-drivers")


run = shell.current_run()
shell.header(PAGES["confusion"].question)
answer = st.container()
every, first = [*run.models, *run.sentence_models], base_model(run)
wished = ["sentence", *run.sentence_models, *every]  # The paper's pair, where the run has it.
others = [name for name in wished if name in every and name != first]
with st.container(horizontal=True):
    left = shell.choose_model(run, "left", "First model", first)
    right = shell.choose_model(run, "right", "Second model", others[0]) if others else left
with st.container(horizontal=True, vertical_alignment="bottom"):
    values = shell.switch("Show", list(VALUES), "values")
    ordering = shell.choose("Order by", ORDERS, "order", width=140)
    by_family = shell.toggle("Families", "grouped", help="Merge the L1s of each branch")

models = list(dict.fromkeys([left, right]))
tables = {name: cells(run, name, by_family)[0] for name in models}
with answer:
    shell.answer(headline(run, left, cells(run, left, by_family)[1]))
order = labels = sorted(tables[left]["gold"].unique())
if ordering == "Confusability":
    order = confusion.by_confusability(tables[left])
elif ordering == "Family":
    order = confusion.by_family(labels)

# The cell's controls are read before the charts are drawn, so that a URL's cell is outlined.
charts = st.container()
st.header("Inside a cell", anchor=False)
answers = labels + [OUTSIDE] * any(OUTSIDE in set(table["predicted"]) for table in tables.values())
with st.container(horizontal=True):
    gold = shell.choose_or_none("True L1", labels, "gold", width=170)
    predicted = shell.choose_or_none("Predicted L1", answers, "predicted", width=170)
    side = shell.choose("By the model", models, "side", width=170) if models[1:] else left
with charts:
    both, less = shell.tabs(["Side by side", "Difference"], "matrices")
    with both if both.open else less:
        if both.open:
            matrices(run, tables, order, values, {side: (gold, predicted)})
        elif left != right:
            axis = "column" if values == "Column %" else "row"
            table = changes(run, models, by_family, axis)
            # Essays and sentences cannot be subtracted as counts.
            counts = values == "Counts" and table["n_a"].sum() == table["n_b"].sum()
            scale = "counts" if counts else axis
            about = {"From": left, "To": right, "In": scale} | shell.settings("order", "grouped")
            difference_matrix(table, order, scale, (gold, predicted), partial(pick, side), about)
        elif others:
            shell.lacks("A difference takes two models. Choose two unlike ones above.")
        if not others:
            st.caption(f"This run has one model, so none stands beside it. {shell.ADD_A_MODEL}")
    if by_family:
        members = pd.Series(confusion.families(run.labels))
        groups = members.index.groupby(members).items()
        st.caption(" · ".join(f"**{md(name)}**: {md(listed(own, None))}" for name, own in groups))
shell.reveal()
if gold or predicted:
    cell_contents(run, side, by_family, gold, predicted)
else:
    st.caption("Click a cell above to read what is in it, and to see which features drive it.")
