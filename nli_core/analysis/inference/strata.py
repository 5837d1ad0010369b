"""Dividing essays into strata, so that a test compares only essays that are alike.

A stratum is the essays that share a prompt and a corpus and, if the user asks, a level or the value
of a kept column.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nli_core.analysis.mistakes.kept_columns import categories, kept_names
from nli_core.errors import L1LensError, Message, Option
from nli_core.formatting.wording import listed
from nli_core.schema import KEPT_PREFIX

NOTHING = "none"
"""Among the columns to adjust for: not even the usual ones."""
USUAL = ("prompt", "corpus")
"""The columns that are adjusted for unless the user says otherwise."""
_ESSAYS_PER_VALUE = 5
"""With fewer essays than this to each value, a column of numbers is put in bins."""


@dataclass(frozen=True)
class Strata:
    """Each essay's stratum as a number, and the columns whose values a stratum's essays share."""

    codes: np.ndarray
    names: tuple[str, ...]

    @property
    def alike(self) -> str:
        """For example " with the same prompt and level", or nothing."""
        if not self.names:
            return ""
        return f" with the same {listed(self.names)}"


def columns_of(essays: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the prompt, the level and the kept columns, by the names that users know."""
    columns = {"prompt": essays["prompt"], "level": essays["level"]}
    for name in kept_names(essays):
        shown_name = f"{name} (kept)" if name in columns else name
        columns[shown_name] = essays[KEPT_PREFIX + name]
    return columns


def column_named(name: str, known: Collection[str], option: str) -> str:
    """Find the column that a user means by `name`, whatever its letter case.

    If it is none of `known`, the error says what to give for `option`.
    """
    wanted = str(name).strip().casefold()
    matches = [column for column in known if column.casefold() == wanted]
    if matches:
        return name if name in matches else matches[0]
    choice = Message("Give ", Option(option), f" one of: {', '.join(known)}. ")
    raise L1LensError(
        f"The essays have no values in “{name}”. ",
        choice if known else "",
        "To use another column of the corpus, name it in ",
        Option("keep_columns"),
        " when the corpus is read.",
    )


def strata_of(essays: pd.DataFrame, adjust: str | Sequence[str] | None = None) -> Strata:
    """Divide the essays by the `USUAL` columns and those in `adjust`. A blank is a value too."""
    columns = {name: values for name, values in columns_of(essays).items() if values.notna().any()}
    asked = [adjust] if isinstance(adjust, str) else list(adjust or [])
    wanted = [column_named(name, [*columns, NOTHING], "adjust") for name in asked]
    if NOTHING not in wanted:
        wanted = [*USUAL, *wanted]

    codes = np.zeros(len(essays), np.int64)
    names = []
    for name in dict.fromkeys(wanted):
        if name not in columns:
            continue
        values = _number_values(columns[name])
        if values.any():  # A column with a single value divides nothing.
            codes = pd.factorize(codes * len(essays) + values)[0]
            names.append(name)
    return Strata(codes, tuple(names))


def _number_values(column: pd.Series) -> np.ndarray:
    """Number a column's values from 0, ignoring letter case and spacing.

    Levels, and numbers that few essays share, such as marks, are put in bins first. Numbers that
    many share, such as those of tasks, stay apart.
    """
    words = column.astype("str").str.casefold().str.split()
    values = words.str.join(" ").fillna("")
    has_many_values = values.nunique() * _ESSAYS_PER_VALUE > len(column)
    if column.name == "level" or has_many_values:
        values = categories(column)
    return pd.factorize(values, use_na_sentinel=False)[0]
