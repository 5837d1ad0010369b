"""Filter the held-out predictions, open one, and see in which slices accuracy is lowest."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.item_list import item_list
from dashboard.components.picker import Column, paged, picker
from dashboard.shell.navigation import PAGES
from nli_core.analysis.about import chance
from nli_core.analysis.mistakes import filters, slices
from nli_core.analysis.mistakes.kept_columns import facets, with_kept
from nli_core.analysis.scores.metrics import accuracy
from nli_core.charts.estimates import slices_chart
from nli_core.notation import p_value
from nli_core.run import Run
from nli_core.wording import counted

RESULTS: dict[str, Literal["right", "wrong"] | None] = {
    "Wrong": "wrong",
    "Right": "right",
    "All": None,
}
KEYS = {"gold": "true", "predicted": "taken_for", "prompt": "prompts", "level": "levels"}
"""The URL's key for a column's filter. A kept column's is its own name, `meta_<NAME>`."""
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
SLICE_COLUMNS = [
    Column("Slice", 40, "wrap"),
    *(Column(title, kind="number") for title in ("n", "Accuracy", "95% interval", "The rest")),
    Column("q", 10, "number", "The p-value, corrected by Benjamini–Hochberg"),
]


@shell.shared_per_run
def predictions(run: Run, model: str) -> pd.DataFrame:
    return with_kept(run.predictions(model), run.essays)


@shell.per_run
def worst_slices(run: Run, model: str) -> pd.DataFrame:
    return slices.worst_slices(predictions(run, model))


@shell.per_run
def accuracy_by(run: Run, model: str, column: str) -> pd.DataFrame:
    return slices.accuracy_by(predictions(run, model), column)


def more_keys(rows: pd.DataFrame) -> list[str]:
    return [*(KEYS.get(name, name) for name in facets(rows)), "shortest", "longest", "confidence"]


def filter_keys(rows: pd.DataFrame) -> list[str]:
    return ["true", "taken_for", "words", *more_keys(rows)]


def list_errors(rows: pd.DataFrame, conditions: Mapping[Any, Any]) -> None:
    """Go to the errors of a slice, given as columns and values."""
    values = {KEYS.get(name, name): value for name, value in conditions.items()}
    keys = {key: values.get(key) for key in filter_keys(rows)}
    shell.update(result=None, errors_tab=None, **keys)


def ask_filter(run: Run, rows: pd.DataFrame, unit: str) -> filters.Filter:
    """The controls that this run's data can support."""
    outside = sorted(set(rows["predicted"].unique()) - set(run.labels))
    values, words = {}, ""
    ranges: dict[str, tuple[float, float]] = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        result = shell.switch("Result", list(RESULTS), "result")
        values["gold"] = shell.choose_many("True L1", run.labels, "true")
        values["predicted"] = shell.choose_many("Predicted L1", run.labels + outside, "taken_for")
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
    if not facets(rows) and rows[["n_tokens", "confidence"]].isna().all(axis=None):
        return filters.Filter(RESULTS[result], values, words=words)
    more = st.expander("More filters", any(map(shell.value, more_keys(rows))), type="compact")
    with more.container(horizontal=True, vertical_alignment="bottom"):
        for name in facets(rows):
            label = shell.md(name.capitalize() if name in KEYS else slices.title_of(name))
            options = list(rows[name].cat.remove_unused_categories().cat.categories)
            values[name] = shell.choose_many(label, options, KEYS.get(name, name))
        if (tokens := rows["n_tokens"]).nunique() > 1:
            ask = partial(shell.number, scope=unit)
            fewest = ask("Fewest tokens", "shortest", placeholder=f"{tokens.min():.0f}")
            most = ask("Most tokens", "longest", placeholder=f"{tokens.max():.0f}")
            if (fewest, most) != (None, None):
                ranges["n_tokens"] = fewest or 0, tokens.max() if most is None else most
        if rows["confidence"].notna().any():
            low, high = shell.span("Confidence", "confidence", 0, 100, format="%d%%")
            if (low, high) != (0, 100):
                ranges["confidence"] = low / 100, high / 100
    return filters.Filter(RESULTS[result], values, ranges, words)


def show_predictions(run: Run, model: str, wanted: filters.Filter) -> None:
    rows, unit = predictions(run, model), shell.unit(run, model)
    chosen = filters.select(rows, wanted, run.texts())
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{len(chosen):,}** of {counted(len(rows), unit[:-1])}", width="content")
        if wanted.narrows:
            clear = partial(shell.update, **dict.fromkeys(filter_keys(rows)))
            st.button("Clear filters", on_click=clear, icon=":material/filter_alt_off:")
        st.space("stretch")
        orders = [
            title
            for title, (_, column, first) in ORDERS.items()
            if rows[column].notna().any() and {first, wanted.outcome} != {"right", "wrong"}
        ]
        order = shell.choose("Order", orders, "sort", label_visibility="collapsed", width=230)
    if len(chosen):
        # The download has each prompt and level as the corpus gave it.
        chosen = chosen.assign(**run.predictions(model).loc[chosen.index, ["prompt", "level"]])
        about = shell.settings("model", *filter_keys(rows), "sort") | {"Result": wanted.outcome}
        item_list(
            run, model, filters.ordered(chosen, ORDERS[order][0]), key="selection", about=about
        )
    elif wanted.narrows:
        st.info(f"No {unit} meet all of these conditions.", icon=":material/search_off:")
    else:
        st.info(f"It gets no {unit} {wanted.outcome}.", icon=":material/search_off:")


def slice_cells(row: Mapping[Any, Any]) -> list[str]:
    rate, low, high, rest = (f"{row[name]:.0%}" for name in ("accuracy", "low", "high", "rest"))
    return [row["slice"], f"{row['n']:,}", rate, f"{low} to {high}", rest, p_value(row["q"])]


def show_worst(run: Run, model: str) -> None:
    st.header("Worst slices", anchor=False)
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
    with shell.download_row():
        page = worse.iloc[paged(len(worse), 10, key=f"{run.stamp}-{model}", url="slices_page")]
        shell.csv_button(tested, "slices", "All slices as CSV", {"Model": model})
    if len(page):
        rows = predictions(run, model)
        with table:
            picker(
                "The worst slices",
                SLICE_COLUMNS,
                [slice_cells(row) for row in page.to_dict("records")],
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
    st.header(f"Accuracy by {shell.md(name)}", anchor=False)
    table = accuracy_by(run, model, column)
    largest = slices.largest(table, MOST_VALUES)
    shell.show_clickable(
        slices_chart(largest, accuracy(rows), chance(run)),
        f"accuracy-by-{column}",
        f"Accuracy by {name}",
        lambda mark: list_errors(rows, {column: mark["key"]}),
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
listing, slicing = shell.tabs(["Predictions", "Slices"], "errors_tab")
with listing:
    # Drawn behind the other tab too, so that a look at the slices does not clear the filters.
    wanted = ask_filter(run, predictions(run, model), shell.unit(run, model, 1))
    if listing.open:
        show_predictions(run, model, wanted)
if slicing.open:
    with slicing:
        show_slices(run, model)
