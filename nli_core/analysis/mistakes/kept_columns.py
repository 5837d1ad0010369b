"""The columns of her corpus that a user chose to keep, as categories to filter and slice by."""

import numpy as np
import pandas as pd

from nli_core.analysis.mistakes.slices import natural_order
from nli_core.schema import KEPT_PREFIX

MOST_NUMBERS = 8
"""A column with more distinct numbers than this is put in bins."""

BINS = 4

# A leading zero marks a code, such as a class or a postcode, which has no order to bin by.
_NUMBER = r"[-+]?(?:0|[1-9]\d*)(?:[.,]\d+)?"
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
    """Rows that have an essay's `id`, with its categories in a `meta_<NAME>` column each.

    The bins come from all the essays, so they are the same for any choice of rows.
    """
    kept = kept_columns(essays).add_prefix(KEPT_PREFIX)
    return rows.drop(columns=list(kept), errors="ignore").join(kept, on="id")


def categories(values: pd.Series) -> pd.Series:
    """Cells as ordered categories of text. A blank cell is missing.

    Where most cells are numbers, those come first, by size. Many numbers go in `BINS` bins of about
    equal counts, each named by its least and greatest number. Other cells stay as they are.
    """
    text = values.astype("str").str.strip().replace("", None)
    numbers = _numbers(values, text)
    if 2 * numbers.count() <= text.count():
        numbers = pd.Series(np.nan, values.index)
    groups = _bins(numbers) if numbers.nunique() > MOST_NUMBERS else numbers
    ends = numbers.groupby(groups).agg(["min", "max"])
    names = {group: _span(low, high) for group, low, high in ends.itertuples()}
    order = dict.fromkeys([*names.values(), *natural_order(text[numbers.isna()])])
    named = text.astype(object).mask(numbers.notna(), groups.map(names))
    return named.astype(pd.CategoricalDtype(pd.Index(list(order), dtype="str"), ordered=True))


def _numbers(values: pd.Series, text: pd.Series) -> pd.Series:
    """The cells that are numbers, written with a decimal point or a decimal comma."""
    if pd.api.types.is_float_dtype(values):
        return values.astype(float).where(np.isfinite)
    if text[text.str.contains(",") & text.str.contains(r"\d")].str.fullmatch(_THOUSANDS).all():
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
