"""Filter the held-out predictions, open one, and see in which slices accuracy is lowest."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.item_list import item_list
from dashboard.components.picker import Column, paged, picker
from dashboard.shell.display import download_row
from dashboard.shell.navigation import PAGES
from dashboard.shell.state import Value
from nli_core.analysis.about import chance
from nli_core.analysis.mistakes import filters, slices
from nli_core.analysis.mistakes.kept_columns import with_kept
from nli_core.analysis.scores.metrics import accuracy
from nli_core.charts.estimates import slices_chart
from nli_core.run import Run
from nli_core.wording import counted

RESULTS: dict[str, Literal["right", "wrong"] | None] = {
    "Wrong": "wrong",
    "Right": "right",
    "All": None,
}
KEYS = {"gold": "true", "prompt": "prompts", "level": "levels"}
"""The URL's key for a column's filter. A kept column's is its own name, `meta_<NAME>`."""
OTHER_KEYS = ["taken_for", "confidence", "shortest", "longest", "words"]
TABS = ["Predictions", "Slices"]
MOST_VALUES = 25
SLICE_COLUMNS = [
    Column("Slice", 40, "wrap"),
    Column("n", 9, "number"),
    Column("Accuracy", None, "number"),
    Column("95% interval", None, "number"),
    Column("The rest", None, "number"),
    Column("q", 10, "number", "The p-value, corrected by Benjamini–Hochberg"),
]


@st.cache_resource(max_entries=4, show_spinner=False, hash_funcs={Run: lambda run: run.stamp})
def predictions(run: Run, model: str) -> pd.DataFrame:
    """A model's rows with the run's kept columns. The result is shared: read only."""
    return with_kept(run.predictions(model), run.essays)


@shell.per_run
def worst_slices(run: Run, model: str) -> pd.DataFrame:
    return slices.worst_slices(predictions(run, model))


@shell.per_run
def accuracy_by(run: Run, model: str, column: str) -> pd.DataFrame:
    return slices.accuracy_by(predictions(run, model), column)


def facets(rows: pd.DataFrame) -> list[str]:
    """The columns beside the L1 that these rows can be filtered and sliced by."""
    return [name for name in ("prompt", "level", *slices.kept_in(rows)) if rows[name].notna().any()]


def filter_keys(rows: pd.DataFrame) -> list[str]:
    return [*KEYS.values(), *OTHER_KEYS, *slices.kept_in(rows)]


def set_filters(rows: pd.DataFrame, **values: Value) -> None:
    shell.update(**dict.fromkeys(filter_keys(rows)) | values)


def list_errors(rows: pd.DataFrame, conditions: Mapping[Any, Any]) -> None:
    """Go to the errors of a slice, given as columns and values."""
    columns = [name for name in (*KEYS, *slices.kept_in(rows)) if name in conditions]
    values: dict[str, Value] = {KEYS.get(name, name): str(conditions[name]) for name in columns}
    ends = {end: int(conditions[end]) for end in ("shortest", "longest") if end in conditions}
    set_filters(rows, result=None, errors_tab=None, **values, **ends)


def ask_filter(run: Run, rows: pd.DataFrame, unit: str) -> filters.Filter:
    """The controls that this run's data can support."""
    outside = sorted(set(rows["predicted"].unique()) - set(run.labels))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        result = shell.switch("Result", list(RESULTS), "result")
        gold = shell.choose_many("True L1", run.labels, "true")
        predicted = shell.choose_many("Predicted L1", [*run.labels, *outside], "taken_for")
        words = ""
        if run.texts():
            words = shell.text_box(
                f"Words in the {unit}",
                "words",
                type="search",
                max_chars=200,
                placeholder="Any",
                help='Whole words in any case; all must occur. Put a "phrase in quotes", and end a '
                "word with \\* to match its beginning.",
            )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = {
            name: shell.choose_many(
                shell.md(name.capitalize() if name in KEYS else slices.title_of(name)),
                slices.natural_order(rows[name]),
                KEYS.get(name, name),
            )
            for name in facets(rows)
        }
        length = ask_length(rows, unit) if rows["n_tokens"].nunique() > 1 else None
        low, high = 0, 100
        if rows["confidence"].notna().any():
            low, high = shell.span("Confidence", "confidence", 0, 100, format="%d%%")
    return filters.Filter(
        gold=gold,
        predicted=predicted,
        outcome=RESULTS[result],
        confidence=None if (low, high) == (0, 100) else (low / 100, high / 100),
        length=length,
        prompt=chosen.pop("prompt", []),
        level=chosen.pop("level", []),
        words=words,
        kept=chosen,
    )


def ask_length(rows: pd.DataFrame, unit: str) -> tuple[int, int] | None:
    ends = {"shortest": int(rows["n_tokens"].min()), "longest": int(rows["n_tokens"].max())}
    asked = [
        shell.number(label, key, placeholder=str(ends[key]), scope=unit)
        for key, label in (("shortest", "Fewest tokens"), ("longest", "Most tokens"))
    ]
    if asked == [None, None]:
        return None
    return asked[0] or 0, ends["longest"] if asked[1] is None else asked[1]


def show_predictions(run: Run, model: str, wanted: filters.Filter) -> None:
    rows, unit = predictions(run, model), shell.unit(run, model)
    chosen = filters.select(rows, wanted, run.texts())
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{len(chosen):,}** of {counted(len(rows), unit[:-1])}", width="content")
        if wanted.narrows:
            st.button(
                "Clear filters",
                on_click=set_filters,
                args=(rows,),
                icon=":material/filter_alt_off:",
            )
        st.space("stretch")
        if len(chosen):
            orders = {filters.ORDERS[order]: order for order in filters.orders_for(rows)}
            title = shell.choose(
                "Order", list(orders), "sort", label_visibility="collapsed", width=230
            )
            chosen = filters.ordered(chosen, orders[title])
            about = shell.settings("model", "result", *filter_keys(rows), "sort")
            download = partial(filters.with_text, chosen, run.texts())
            shell.csv_button(download, "selection", "Selection as CSV", about)
    if len(chosen):
        item_list(run, model, chosen, key="errors")
    elif wanted.narrows:
        st.info(f"No {unit} meet all of these conditions.", icon=":material/search_off:")
    else:
        st.info(f"It gets no {unit} {wanted.outcome}.", icon=":material/search_off:")


def show_worst(run: Run, model: str) -> None:
    st.subheader("Worst slices", anchor=False)
    tested = worst_slices(run, model)
    if tested.empty:
        shell.lacks(f"No slice of this run has {slices.MIN_WRITERS} or more writers to test.")
        return
    worse = tested[tested["significant"]]
    st.markdown(
        f"**{len(worse) or 'None'}** of {counted(len(tested), 'slice')} "
        f"{'are' if len(worse) > 1 else 'is'} worse than the rest by more than noise, after "
        "correcting for having tried them all."
        + " Select one to list its errors."
        * bool(len(worse))
    )
    table = st.container()
    with download_row():
        page = worse.iloc[paged(len(worse), 10, key=f"{run.stamp}-{model}", url="slices_page")]
        shell.csv_button(tested, "slices", "All slices as CSV", {"Model": model})
    if len(page):
        rows = predictions(run, model)
        with table:
            picker(
                "The worst slices",
                SLICE_COLUMNS,
                slices.printed(page),
                key="slices",
                values=[str(place) for place in page.index],
                on_pick=lambda place: list_errors(rows, worse.loc[int(place)].dropna().to_dict()),
            )
    st.caption(
        "A slice fixes one or two of true L1, prompt, level, quarter of the lengths and the run's "
        "kept columns. One with two conditions counts only if it is also worse than each alone. "
        "Intervals and tests allow for rows that share a writer."
    )


def show_accuracy_by(run: Run, model: str, column: str) -> None:
    rows, name = predictions(run, model), slices.title_of(column)
    st.subheader(f"Accuracy by {shell.md(name)}", anchor=False)
    table = accuracy_by(run, model, column)
    largest = slices.largest(table, MOST_VALUES)
    shell.show_clickable(
        slices_chart(largest, accuracy(rows), chance(run)),
        f"accuracy-by-{column}",
        f"Accuracy by {name}",
        lambda mark: list_errors(rows, {column: mark["name"]}),
        data=table,
        about={"Model": model},
        legend="Bars are 95% intervals.",
    )
    part = f" These are the {len(largest)} largest of {len(table):,}; the CSV has all."
    st.caption(f"Click one to list its errors.{part if len(table) > len(largest) else ''}")


def show_slices(run: Run, model: str) -> None:
    show_worst(run, model)
    columns = facets(predictions(run, model))
    for start in range(0, len(columns), 2):
        for place, column in zip(st.columns(2, gap="large"), columns[start:], strict=False):
            with place:
                show_accuracy_by(run, model, column)
    if missing := [name for name in ("prompt", "level") if name not in columns]:
        shell.lacks(
            f"This run records no {' and no '.join(f'{name}s' for name in missing)}. To slice by "
            "them, or by a column of your own, choose that column when you bring the data."
        )


def headline(run: Run, model: str) -> str:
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
            f" Its surest error takes {shell.md(worst['gold'])} for "
            f"{shell.md(worst['predicted'])}, at {worst['confidence']:.0%}."
        )
    return text


run = shell.current_run()
shell.header(PAGES["errors"].question)
slot = st.container()
model = shell.choose_model(run)
with slot:
    shell.answer(headline(run, model))
listing, slicing = shell.tabs(TABS, "errors_tab")
with listing:
    # Drawn behind the other tab too, so that a look at the slices does not clear the filters.
    wanted = ask_filter(run, predictions(run, model), shell.unit(run, model, 1))
    if listing.open:
        show_predictions(run, model, wanted)
if slicing.open:
    with slicing:
        show_slices(run, model)
