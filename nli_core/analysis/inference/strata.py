"""Which essays are alike enough to compare: those of one prompt, corpus, level or kept value."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nli_core.analysis.mistakes.kept_columns import categories, kept_names
from nli_core.errors import L1LensError, Message, Option
from nli_core.schema import KEPT_PREFIX
from nli_core.wording import listed

NOTHING = "none"
"""Among the columns to adjust for: not even the usual ones."""
USUAL = ("prompt", "corpus")
_ESSAYS_PER_VALUE = 5


@dataclass(frozen=True)
class Strata:
    """Each essay's stratum as a number, and the columns whose values a stratum's essays share."""

    codes: np.ndarray
    names: tuple[str, ...]

    @property
    def alike(self) -> str:
        """For example " with the same prompt and level", or nothing."""
        return f" with the same {listed(self.names)}" * bool(self.names)


def columns_of(essays: pd.DataFrame) -> dict[str, pd.Series]:
    """The prompt, the level and the kept columns, under the names that users know them by."""
    found = {name: essays[name] for name in ("prompt", "level")}
    for name in kept_names(essays):
        found[f"{name} (kept)" if name in found else name] = essays[KEPT_PREFIX + name]
    return found


def column_named(name: str, known: Collection[str], option: str) -> str:
    """The one of `known` that a user means by `name`, given as the value of `option`."""
    for one in sorted(known, key=lambda one: one != name):
        if one.casefold() == str(name).strip().casefold():
            return one
    choice = Message("Give ", Option(option), f" one of: {', '.join(known)}. ")
    raise L1LensError(
        f"The essays have no values in “{name}”. ",
        choice if known else "",
        "To use another column of the corpus, name it in ",
        Option("keep_columns"),
        " when the corpus is read.",
    )


def strata_of(essays: pd.DataFrame, adjust: str | Sequence[str] | None = None) -> Strata:
    """The strata of the `USUAL` columns and those in `adjust`. A blank is a value too."""
    columns = {name: own for name, own in columns_of(essays).items() if own.notna().any()}
    asked = [adjust] if isinstance(adjust, str) else list(adjust or [])
    named = [column_named(name, [*columns, NOTHING], "adjust") for name in asked]
    codes, names = np.zeros(len(essays), np.int64), []
    for name in dict.fromkeys(named if NOTHING in named else [*USUAL, *named]):
        if name in columns and (own := _values(columns[name])).any():
            codes = pd.factorize(codes * len(essays) + own)[0]
            names.append(name)
    return Strata(codes, tuple(names))


def _values(column: pd.Series) -> np.ndarray:
    """Values as numbers from 0. A level, or a number that few share, is binned; a task is not."""
    exact = column.astype("str").str.casefold().str.split().str.join(" ").fillna("")
    is_mark = column.name == "level" or exact.nunique() * _ESSAYS_PER_VALUE > len(column)
    return pd.factorize(categories(column) if is_mark else exact, use_na_sentinel=False)[0]
