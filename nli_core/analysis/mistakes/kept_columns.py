"""Prompt, level and the columns that a user kept, as categories to filter and slice by."""

import re

import numpy as np
import pandas as pd

from nli_core.schema import KEPT_PREFIX

MOST_NUMBERS = 8
"""A column with more distinct numbers than this is put in bins."""

BINS = 4
BLANK = "(blank)"

_ORDINAL_LEVELS = ("low", "beginner", "elementary", "medium", "intermediate", "high", "advanced")
# A leading zero marks a code, such as a class or a postcode, which has no order to bin by.
_NUMBER = r"[-+]?(?:0|[1-9]\d*)(?:[.,]\d+)?"
_FLAG = r"(\.\d+) ?[A-Za-z]$"  # As in the mark 5.3T. The class 7A is no number.
_THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"


def kept_names(essays: pd.DataFrame) -> list[str]:
    """The kept columns of a run's `essays`, by the names that the user gave them."""
    return [name.removeprefix(KEPT_PREFIX) for name in essays if name.startswith(KEPT_PREFIX)]


def kept_columns(essays: pd.DataFrame) -> pd.DataFrame:
    """Each kept column as ordered categories of text, by essay id and under the user's name."""
    by_id = essays.set_index("id")
    columns = {name: categories(by_id[KEPT_PREFIX + name]) for name in kept_names(essays)}
    return pd.DataFrame(columns, by_id.index)


def with_kept(rows: pd.DataFrame, essays: pd.DataFrame) -> pd.DataFrame:
    """Rows that have an essay's `id`, with its prompt, level and `meta_<NAME>` columns `sliced`.

    The bins come from all the essays, so they are the same for any choice of rows.
    """
    by_id = essays.set_index("id")
    return rows.assign(
        **{
            name: categories_with_blank(by_id[name]).reindex(rows["id"]).array
            for name in facets(essays)
        }
    )


def facets(table: pd.DataFrame) -> list[str]:
    """Those of prompt, level and the kept columns that have a value in some row."""
    names = ["prompt", "level", *(KEPT_PREFIX + name for name in kept_names(table))]
    return [name for name in names if name in table and table[name].notna().any()]


def categories_with_blank(column: pd.Series) -> pd.Series:
    """A column's `categories` and, last, `BLANK`, so that the slices add up to the whole."""
    is_done = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    own = column if is_done else categories(column)
    own = own.cat.set_categories(list(dict.fromkeys([*own.cat.categories, BLANK])))
    return own.fillna(BLANK).cat.remove_unused_categories()


def categories(values: pd.Series) -> pd.Series:
    """Cells as ordered categories of text. A blank cell is missing.

    Cells that differ only in case or spacing get their commonest spelling. Where most cells are
    numbers, those come first, by size. Many numbers go in `BINS` bins of about equal counts, each
    named by its least and greatest number. A `prompt` is a name, even if it is a number.
    """
    text = _in_commonest_spelling(values)
    numbers = _numbers(values, text.str.replace(_FLAG, r"\1", regex=True))
    groups = _bins(numbers)
    if numbers.nunique() <= MOST_NUMBERS:
        numbers = groups = _numbers(values, text)
    if values.name == "prompt" or 2 * numbers.count() <= text.count():
        numbers = groups = pd.Series(np.nan, values.index)
    ends = numbers.groupby(groups).agg(["min", "max"])
    names = {group: _span(low, high) for group, low, high in ends.itertuples()}
    order = dict.fromkeys([*names.values(), *natural_order(text[numbers.isna()])])
    named = text.astype(object).mask(numbers.notna(), groups.map(names))
    return named.astype(pd.CategoricalDtype(pd.Index(list(order), dtype="str"), ordered=True))


def _in_commonest_spelling(values: pd.Series) -> pd.Series:
    text = values.astype("str").str.replace(r"\s+", " ", regex=True)
    text = text.str.strip().replace("", None)
    rarest_first = text.value_counts().index[::-1]
    spellings = {str(one).casefold(): one for one in rarest_first}
    return text.str.casefold().map(spellings).astype("str")


def natural_order(values: pd.Series) -> list[str]:
    """The distinct values, with 2 before 10 and with low, medium and high in that order."""

    def key(value: str) -> tuple[int, list[str]]:
        text = str(value).casefold()
        ordinal = _ORDINAL_LEVELS.index(text) if text in _ORDINAL_LEVELS else len(_ORDINAL_LEVELS)
        parts = re.split(r"(\d+)", text)
        return ordinal, [part.zfill(20) if part.isdigit() else part for part in parts]

    return sorted(values.dropna().unique().tolist(), key=key)


def _numbers(values: pd.Series, text: pd.Series) -> pd.Series:
    """The cells that are numbers, written with a decimal point or a decimal comma."""
    if pd.api.types.is_float_dtype(values):
        return values.astype(float).where(np.isfinite)
    with_commas = text[text.str.contains(",") & text.str.contains(r"\d")]
    if with_commas.str.fullmatch(_THOUSANDS).all():
        text = text.str.replace(",", "")
    return text.where(text.str.fullmatch(_NUMBER)).str.replace(",", ".").astype(float)


def _bins(numbers: pd.Series) -> pd.Series:
    """Each number's bin. Equal numbers share one, and a very common number gets its own."""
    return np.floor((numbers.rank() - 0.5) / numbers.count() * BINS)


def _span(low: float, high: float) -> str:
    first, last = (f"{number:.15g}".replace("-", "−") for number in (low, high))
    if low == high:
        return first
    return f"{first} to {last}" if low < 0 else f"{first}–{last}"
