"""Turning the prompt, the level and the user's own columns into categories to filter and slice by.

A kept column is one of the corpus's that the user asked to keep. A run stores it as `meta_<NAME>`.
"""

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
_LETTER_AFTER_DECIMAL = r"(\.\d+) ?[A-Za-z]$"  # As in the mark 5.3T. The class 7A is no number.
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
    """Add the essays' `facets`, as categories, to rows that have an essay's `id`.

    The bins come from all the essays, so they are the same for any choice of rows.
    """
    by_id = essays.set_index("id")
    columns = {}
    for name in facets(essays):
        by_essay = categories_with_blank(by_id[name])
        columns[name] = by_essay.reindex(rows["id"]).array
    return rows.assign(**columns)


def facets(table: pd.DataFrame) -> list[str]:
    """List the columns to slice by: prompt, level and the kept ones, if they have any value."""
    names = ["prompt", "level", *(KEPT_PREFIX + name for name in kept_names(table))]
    return [name for name in names if name in table and table[name].notna().any()]


def categories_with_blank(column: pd.Series) -> pd.Series:
    """Make a column's `categories`, with `BLANK` last, so that the slices add up to the whole."""
    is_converted = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    if not is_converted:
        column = categories(column)
    if BLANK not in column.cat.categories:
        column = column.cat.add_categories(BLANK)
    return column.fillna(BLANK).cat.remove_unused_categories()


def categories(values: pd.Series) -> pd.Series:
    """Turn a column into ordered categories of text. A blank cell is missing.

    Cells that differ only in case or spacing get their commonest spelling. Where most cells are
    numbers, those come first, by size. Many numbers go in `BINS` bins of about equal counts, each
    named by its least and greatest number. A `prompt` is a name, even if it is a number.
    """
    text = _in_commonest_spelling(values)
    numbers, bins = _numbers_and_bins(values, text)
    ends = numbers.groupby(bins).agg(["min", "max"])
    bin_names = {key: _name_range(low, high) for key, low, high in ends.itertuples()}

    other_names = natural_order(text[numbers.isna()])
    order = list(dict.fromkeys([*bin_names.values(), *other_names]))
    names = text.astype(object).mask(numbers.notna(), bins.map(bin_names))
    return names.astype(pd.CategoricalDtype(pd.Index(order, dtype="str"), ordered=True))


def _numbers_and_bins(values: pd.Series, text: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return each cell's number and its bin. Both are NaN for a cell that is treated as text."""
    numbers = _read_numbers(values, text.str.replace(_LETTER_AFTER_DECIMAL, r"\1", regex=True))
    if numbers.nunique() > MOST_NUMBERS:
        bins = _bin_numbers(numbers)
    else:  # Each number is a category of its own, and one with a letter stays apart.
        numbers = _read_numbers(values, text)
        bins = numbers
    is_mostly_numbers = 2 * numbers.count() > text.count()
    if is_mostly_numbers and values.name != "prompt":
        return numbers, bins
    nothing = pd.Series(np.nan, values.index)
    return nothing, nothing


def _in_commonest_spelling(values: pd.Series) -> pd.Series:
    text = values.astype("str").str.replace(r"\s+", " ", regex=True)
    text = text.str.strip().replace("", None)
    rarest_first = text.value_counts().index[::-1]
    spellings = {str(one).casefold(): one for one in rarest_first}  # The last of each stays.
    return text.str.casefold().map(spellings).astype("str")


def natural_order(values: pd.Series) -> list[str]:
    """The distinct values, with 2 before 10 and with low, medium and high in that order."""

    def key(value: str) -> tuple[int, list[str]]:
        text = str(value).casefold()
        ordinal = _ORDINAL_LEVELS.index(text) if text in _ORDINAL_LEVELS else len(_ORDINAL_LEVELS)
        parts = re.split(r"(\d+)", text)
        return ordinal, [part.zfill(20) if part.isdigit() else part for part in parts]

    return sorted(values.dropna().unique().tolist(), key=key)


def _read_numbers(values: pd.Series, text: pd.Series) -> pd.Series:
    """Read the cells that are numbers, with a decimal point or comma. The rest are NaN."""
    if pd.api.types.is_float_dtype(values):
        return values.astype(float).where(np.isfinite)
    with_commas = text[text.str.contains(",") & text.str.contains(r"\d")]
    if with_commas.str.fullmatch(_THOUSANDS).all():
        text = text.str.replace(",", "")
    return text.where(text.str.fullmatch(_NUMBER)).str.replace(",", ".").astype(float)


def _bin_numbers(numbers: pd.Series) -> pd.Series:
    """Each number's bin. Equal numbers share one, and a very common number gets its own."""
    return np.floor((numbers.rank() - 0.5) / numbers.count() * BINS)


def _name_range(low: float, high: float) -> str:
    first, last = (f"{number:.15g}".replace("-", "−") for number in (low, high))
    if low == high:
        return first
    return f"{first} to {last}" if low < 0 else f"{first}–{last}"
