"""Two models' confusion matrices, their difference, and the causes and texts of one cell."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.causes import cell_causes
from dashboard.components.difference import difference_matrix
from dashboard.components.item_list import item_list
from dashboard.shell import md
from dashboard.shell.navigation import PAGES
from nli_core.analysis.mistakes import confusion, filters
from nli_core.charts.confusion import Cell, matrix_chart
from nli_core.formatting.wording import listed
from nli_core.run import Run
from nli_core.schema import OUTSIDE

VALUES = {"Row %": "row_share", "Column %": "column_share", "Counts": "n"}
ORDERS = {"Name": "Name", "Family": "Language family", "Confusability": "Confusability"}
"""The title of each order, by its name in the page's address."""
HOW_TO_READ = {
    "Row %": "Each row adds up to 100%, so the diagonal is recall.",
    "Column %": "Each column adds up to 100%, so the diagonal is precision.",
    "Counts": "",
}
MOST_SIDE_BY_SIDE = 12


def rows_and_labels(run: Run, model: str, by_family: bool) -> tuple[pd.DataFrame, list[str]]:
    """A model's predictions and labels, as L1s or as language families."""
    rows = run.predictions(model)[["writer", "gold", "predicted"]]
    return confusion.merge_language_families(rows, run.labels) if by_family else (rows, run.labels)


@shell.per_run
def cells(run: Run, model: str, by_family: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A matrix and its commonest confusion."""
    rows, labels = rows_and_labels(run, model, by_family)
    return confusion.cells(rows, labels), confusion.top_confusions(rows, labels, 1)


@shell.per_run
def differences(run: Run, models: list[str], by_family: bool, axis: str) -> pd.DataFrame:
    """The second model's matrix less the first's."""
    first, labels = rows_and_labels(run, models[0], by_family)
    second, _ = rows_and_labels(run, models[1], by_family)
    return confusion.difference(first, second, labels, axis)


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
    """A share with the interval that `ends` has as `low` and `high`."""
    return f"{share:.0%} (95% interval {ends['low']:.0%} to {ends['high']:.0%})"


def choose_models(run: Run) -> list[str]:
    """The controls for the two models. The result has one name if both are the same."""
    first = shell.choose_model(run, "left", "First model", run.default_model)
    candidates = [run.sentence_model, *run.sentence_models, *run.models]
    others = [name for name in candidates if name not in (None, run.default_model)]
    if not others:
        return [first]
    second = shell.choose_model(run, "right", "Second model", others[0])
    return [first] if second == first else [first, second]


def choose_values(run: Run, models: list[str]) -> str:
    """The control for what the cells show."""
    options = list(VALUES)
    sizes = {len(run.predictions(model)) for model in models}
    if shell.value("matrices") == "Difference" and len(sizes) > 1:
        options.remove("Counts")  # Essays and sentences cannot be subtracted as counts.
    return shell.switch("Show", options, "values")


def pick(model: str, mark: dict[str, Any]) -> None:
    """Make a clicked cell the chosen one."""
    shell.update(**mark, side=model)


def matrices(
    run: Run, tables: dict[str, pd.DataFrame], order: list[str], values: str, side: str, cell: Cell
) -> None:
    """The matrices beside each other. If they are too large, only that of the model `side`.

    One under the other, the second would come between a clicked cell and its contents.
    """
    legend = "Right answers are teal and wrong ones orange, each on its own scale. "
    legend += HOW_TO_READ[values]
    if len(order) <= MOST_SIDE_BY_SIDE:
        places = dict(zip(tables, st.columns(2, gap="medium"), strict=False))
    else:
        places = {side: st.container()}
    for number, (model, table) in enumerate(tables.items()):
        if model not in places:
            continue
        size = table["n"].sum()
        other = list(tables.values())[number - 1]
        shares_a_scale = values != "Counts" or size == other["n"].sum()
        chart = matrix_chart(
            table,
            order,
            VALUES[values],
            beside=other if shares_a_scale else None,
            chosen=cell if model == side else (None, None),
        )
        with places[model]:
            st.markdown(f"**{md(model)}** :gray[· {size:,} {shell.unit(run, model)}]")
            shell.show_clickable(
                chart,
                ("confusion-left", "confusion-right")[number],
                f"Confusion matrix of {size:,} held-out {shell.unit(run, model)}",
                partial(pick, model),
                data=table,
                about={"Model": model, "Showing": values} | shell.settings("order", "grouped"),
                legend=legend,
            )
    st.caption(legend)


def difference(
    run: Run,
    models: list[str],
    by_family: bool,
    order: list[str],
    values: str,
    side: str,
    cell: Cell,
) -> None:
    """The second matrix less the first."""
    axis = "column" if values == "Column %" else "row"
    scale = "counts" if values == "Counts" else axis
    about = {"From": models[0], "To": models[1], "In": scale} | shell.settings("order", "grouped")
    table = differences(run, models, by_family, axis)
    difference_matrix(table, order, scale, cell, partial(pick, side), about)


def cell_contents(
    run: Run, model: str, by_family: bool, gold: str | None, predicted: str | None
) -> None:
    """The texts in a cell, a row or a column and, for a wrong cell, what put them there."""
    rows, labels = rows_and_labels(run, model, by_family)
    inside = run.predictions(model)[confusion.in_cell(rows, labels, gold, predicted)]
    unit = shell.unit(run, model)
    is_l1 = gold in run.labels and not by_family
    is_wrong_cell = is_l1 and predicted in run.labels and gold != predicted

    title = f"{md(gold or 'All')} {unit}"
    if predicted:
        title += f" {'recognised as' if gold == predicted else 'taken for'} {md(predicted)}"
    size = f"{len(inside):,}"
    if gold and predicted and len(inside):
        rate = confusion.cell_rate(rows, labels, gold, predicted)
        size += f" of {rate['n']:,}, or {share_text(rate['rate'], rate)}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{title}**: {size}", width="stretch")
        if is_wrong_cell:
            label = "About the language: contrast the writers"
            shell.link("languages", label, {"l1": gold, "other": predicted})
        if is_l1 and "corrected" in run.essays:
            label = f"{md(gold)} writers’ learner errors"
            shell.link("languages", label, {"l1": gold, "view": "Errors"})
    if inside.empty:
        st.caption(f"This cell is empty: the model did that to none of the {unit}.")
        return
    if is_wrong_cell:
        cell_causes(run, model, str(gold), str(predicted))
        st.subheader(f"The {unit}", anchor=False)
    facts = {"Model": model, "True": gold, "Predicted": predicted}
    item_list(run, model, filters.ordered(inside, "surest"), key="cell", about=facts)


run = shell.current_run()
shell.header(PAGES["confusion"].question)
answer = st.container()
with st.container(horizontal=True):
    models = choose_models(run)
with st.container(horizontal=True, vertical_alignment="bottom"):
    values = choose_values(run, models)
    ordering = shell.choose("Order by", list(ORDERS), "order", format_func=ORDERS.get, width=170)
    by_family = shell.toggle("Language families", "grouped", help="Merge the L1s of each branch")
    top_controls = st.container(width="content")

tables = {name: cells(run, name, by_family)[0] for name in models}
with answer:
    shell.answer(headline(run, models[0], cells(run, models[0], by_family)[1]))
labels = sorted(tables[models[0]]["gold"].unique())
order = labels
if ordering == "Confusability":
    order = confusion.order_by_confusability(tables[models[0]])
elif ordering == "Family":
    order = confusion.order_by_language_family(labels)
answers = list(labels)
if any(OUTSIDE in set(table["predicted"]) for table in tables.values()):
    answers.append(OUTSIDE)

# The cell's controls are read before the charts are drawn, so that a URL's cell is outlined.
charts = st.container()
st.header("Inside a cell", anchor=False)
with st.container(horizontal=True):
    gold = shell.choose_or_none("True L1", labels, "gold", width=170)
    predicted = shell.choose_or_none("Predicted L1", answers, "predicted", width=170)
    side = models[0]
    if len(models) > 1 and len(labels) <= MOST_SIDE_BY_SIDE:
        side = shell.choose("By the model", models, "side", width=170)
    elif len(models) > 1:
        with top_controls:
            side = shell.switch("The matrix of", models, "side")

with charts:
    matrices_tab, difference_tab = shell.tabs(["Side by side", "Difference"], "matrices")
    has_one_model = len(run.models) + len(run.sentence_models) == 1
    with matrices_tab if matrices_tab.open else difference_tab:
        if matrices_tab.open:
            matrices(run, tables, order, values, side, (gold, predicted))
        elif len(models) > 1:
            difference(run, models, by_family, order, values, side, (gold, predicted))
        elif not has_one_model:
            shell.lacks("A difference takes two models. Choose two unlike ones above.")
        if has_one_model:
            st.caption(f"This run has one model, so none stands beside it. {shell.ADD_A_MODEL}")
    if by_family:
        members = pd.Series(confusion.language_families(run.labels))
        groups = members.index.groupby(members).items()
        st.caption(" · ".join(f"**{md(name)}**: {md(listed(own, None))}" for name, own in groups))

start_of_contents = st.container()
if gold or predicted:
    cell_contents(run, side, by_family, gold, predicted)
else:
    st.caption("Click a cell above to see its causes and to read what is in it.")
with start_of_contents:  # Last, because the page cannot scroll to what is not yet drawn.
    shell.reveal()
