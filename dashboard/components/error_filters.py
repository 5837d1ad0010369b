"""The filters of the Errors page, and the predictions that pass them."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.indexing import prepare_index
from dashboard.components.slices import tested_slices
from dashboard.components.tags import tags_by_essay
from nli_core.analysis.mistakes import filters
from nli_core.analysis.mistakes.candidates import title_of
from nli_core.analysis.mistakes.kept_columns import facets
from nli_core.analysis.mistakes.tagged import has_any_tag, tag_options
from nli_core.errors import L1LensError
from nli_core.run import Run

RESULTS: dict[str, Literal["right", "wrong"] | None] = {
    "Wrong": "wrong",
    "Right": "right",
    "All": None,
}
_KEYS = {"prompt": "prompts", "level": "levels"}
_WORDS_HELP = (
    "A word, a phrase or a pattern, as on the Search page: `because`, `in order to`, `wom?n`, "
    "`agree*` or `[lemma=be] agree`."
)


@dataclass(frozen=True)
class Choices:
    """What the filters are set to."""

    columns: filters.Filter
    words: str
    tags: list[str]
    slice: str | None


def key_of(column: str) -> str:
    """The URL's key for the filter by a prompt, a level or a kept column."""
    return _KEYS.get(column, column)


def filter_keys(rows: pd.DataFrame) -> list[str]:
    """The URL's keys of all the filters that these predictions can have."""
    return ["true", "taken_for", "words", "slice", *_folded_keys(rows)]


def _folded_keys(rows: pd.DataFrame) -> list[str]:
    return [*map(key_of, facets(rows)), "tags", "shortest", "longest", "confidence"]


def ask_filters(run: Run, rows: pd.DataFrame, unit: str, chosen_slice: str | None) -> Choices:
    """Draw the filters that this run's data can support. `unit` is "essay" or "sentence"."""
    other_answers = sorted(set(rows["predicted"].unique()) - set(run.labels))
    values, words = {}, ""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        result = shell.switch("Result", list(RESULTS), "result")
        values["gold"] = shell.choose_many("True L1", run.labels, "true")
        answers = run.labels + other_answers
        values["predicted"] = shell.choose_many("Predicted L1", answers, "taken_for")
        if run.texts():
            words = shell.text_box(
                f"Words in the {unit}",
                "words",
                type="search",
                max_chars=200,
                placeholder="Any",
                help=_WORDS_HELP,
            )

    tags, wanted_tags = tags_by_essay(run), []
    ranges: dict[str, tuple[float, float]] = {}
    if tags or facets(rows) or rows[["n_tokens", "confidence"]].notna().any(axis=None):
        is_in_use = any(shell.value(key) for key in _folded_keys(rows) if tags or key != "tags")
        more = st.expander("More filters", is_in_use, type="compact")
        with more.container(horizontal=True, vertical_alignment="bottom"):
            if tags:
                wanted_tags = shell.choose_many("Your tags", tag_options(tags), "tags")
            for column in facets(rows):
                label = shell.md(column.capitalize() if column in _KEYS else title_of(column))
                options = list(rows[column].cat.remove_unused_categories().cat.categories)
                values[column] = shell.choose_many(label, options, key_of(column))
            ranges = _ask_ranges(rows, unit)
    columns = filters.Filter(RESULTS[result], values, ranges)
    return Choices(columns, words.strip(), wanted_tags, chosen_slice)


def _ask_ranges(rows: pd.DataFrame, unit: str) -> dict[str, tuple[float, float]]:
    ranges: dict[str, tuple[float, float]] = {}
    tokens = rows["n_tokens"]
    if tokens.nunique() > 1:
        ask = partial(shell.number, scope=unit)
        fewest = ask("Fewest tokens", "shortest", placeholder=f"{tokens.min():.0f}")
        most = ask("Most tokens", "longest", placeholder=f"{tokens.max():.0f}")
        if (fewest, most) != (None, None):
            ranges["n_tokens"] = fewest or 0, tokens.max() if most is None else most
    if rows["confidence"].notna().any():
        low, high = shell.span("Confidence", "confidence", 0, 100, format="%d%%")
        if (low, high) != (0, 100):
            ranges["confidence"] = low / 100, high / 100
    return ranges


def is_narrowed(choices: Choices) -> bool:
    """Whether any filter is set but the one for right or wrong answers."""
    return choices.columns.narrows or bool(choices.words or choices.tags or choices.slice)


def apply_filters(run: Run, model: str, rows: pd.DataFrame, choices: Choices) -> pd.DataFrame:
    """The rows that pass every filter. Words that are no query raise an `L1LensError`."""
    if choices.slice:
        _, members = tested_slices(run, model)
        rows = rows.iloc[members[choices.slice]]
    rows = filters.select(rows, choices.columns)
    if choices.tags:
        rows = rows[has_any_tag(rows["id"], tags_by_essay(run), choices.tags)]
    if choices.words:
        prepare_index(run)
        rows = filters.containing(rows, _matches(run, choices.words, "start" in rows))
    return rows


@shell.per_run
def _matches(run: Run, query: str, by_sentence: bool) -> pd.DataFrame:
    """The `id` of each essay with a match or, for sentences, each match's `id` and `start`."""
    found = run.search(query)
    if not by_sentence:
        essays = found.per_essay()
        return essays.loc[essays["hits"] > 0, ["id"]]
    if found.n_lines() < found.hits:
        raise L1LensError(
            f"With {found.hits:,} matches, this is too common to filter sentences by. "
            "Add a word to it."
        )
    return found.lines()[["id", "start"]]
