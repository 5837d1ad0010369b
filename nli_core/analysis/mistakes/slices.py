"""Accuracy in parts of the data, and a search for the parts where it is worst."""

import re
from itertools import combinations

import numpy as np
import pandas as pd

from nli_core.analysis.inference.rates import group_rates
from nli_core.analysis.mistakes.filters import is_right
from nli_core.notation import p_value
from nli_core.schema import KEPT_PREFIX
from nli_core.wording import counted

MIN_WRITERS = 8
"""A slice with fewer writers is not tested."""

FALSE_DISCOVERY_RATE = 0.05

_ORDINAL_LEVELS = ("low", "beginner", "elementary", "medium", "intermediate", "high", "advanced")
_COLUMNS = ["slice", "n", "writers", "accuracy", "low", "high", "rest", "p", "q", "significant"]
_CONDITIONS = ["gold", "prompt", "level", "shortest", "longest"]


def accuracy_by(predictions: pd.DataFrame, column: str) -> pd.DataFrame:
    """`value, n, writers, accuracy, low, high` for each value of a column, in natural order."""
    rows = predictions[predictions[column].notna()]
    values = natural_order(rows[column])
    group = pd.Index(values).get_indexer(rows[column])
    rates = group_rates(group, is_right(rows), _writers(rows))
    table = rates.assign(value=values, accuracy=rates["rate"]).reset_index(drop=True)
    return table[["value", "n", "writers", "accuracy", "low", "high"]]


def natural_order(values: pd.Series) -> list[str]:
    """The distinct values, with 2 before 10 and with low, medium and high in that order.

    Categories keep their own order.
    """
    if isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered:
        return values.cat.remove_unused_categories().cat.categories.tolist()

    def key(value: str) -> tuple[int, list[str]]:
        text = str(value).casefold()
        ordinal = _ORDINAL_LEVELS.index(text) if text in _ORDINAL_LEVELS else len(_ORDINAL_LEVELS)
        return ordinal, [
            part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text)
        ]

    return sorted(values.dropna().unique().tolist(), key=key)


def kept_in(predictions: pd.DataFrame) -> list[str]:
    """The columns that `kept.with_kept` added to the rows."""
    return [column for column in predictions.columns if column.startswith(KEPT_PREFIX)]


def title_of(column: str) -> str:
    """What a column that slices is called in a sentence."""
    return "true L1" if column == "gold" else column.removeprefix(KEPT_PREFIX)


def largest(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """The `most` values of an `accuracy_by` table that have the most rows, in their order."""
    return table.nlargest(most, "n").sort_index()


def worst_slices(predictions: pd.DataFrame) -> pd.DataFrame:
    """Every slice that was tested, the strongest evidence of low accuracy first.

    A slice fixes one or two of true L1, prompt, level, quarter of the lengths and the `kept_in`
    columns. `rest` is the accuracy of all other rows, `p` the one-sided p-value of being worse than
    they are, and `q` its Benjamini-Hochberg correction over all the slices. A slice of two
    conditions must also be worse than the rest of each, so that one hard L1 does not fill the list.

    `slice` names it in words; `gold, prompt, level, shortest, longest` and the kept columns hold
    its conditions.
    """
    from scipy import stats

    kept = kept_in(predictions)
    right, writer = is_right(predictions), _writers(predictions)
    facets = predictions[["gold", "prompt", "level", *kept]]
    facets = facets.assign(length=_length_bands(predictions))
    codes = {name: pd.factorize(facets[name], sort=True) for name in facets}
    codes = {name: pair for name, pair in codes.items() if len(pair[1]) > 1}
    everything = group_rates(np.zeros(len(right), int), right, writer)
    singles = {name: group_rates(code + 1, right, writer) for name, (code, _) in codes.items()}

    found = []
    for names in [*combinations(codes, 1), *combinations(codes, 2)]:
        shape = [len(codes[name][1]) + 1 for name in names]  # Place 0 is for a missing value.
        group = np.ravel_multi_index([codes[name][0] + 1 for name in names], shape)
        rates = group_rates(group, right, writer)
        places = dict(zip(names, np.unravel_index(rates.index, shape), strict=True))
        wholes = [everything.loc[np.zeros(len(rates), int)]]
        if len(names) == 2:
            wholes += [singles[name].loc[place] for name, place in places.items()]
        tested = np.all(
            [rates["writers"] >= MIN_WRITERS]
            + [place > 0 for place in places.values()]
            + [whole["n"].to_numpy() > rates["n"].to_numpy() for whole in wholes],
            axis=0,
        )
        if tested.any():
            rates, wholes = rates[tested], [whole[tested] for whole in wholes]
            values = {name: codes[name][1][place[tested] - 1] for name, place in places.items()}
            found.append(
                _described(rates, values).assign(
                    rest=_rest(rates, wholes[0]),
                    p=np.max([_p_worse(rates, whole) for whole in wholes], axis=0),
                )
            )
    if not found:
        return pd.DataFrame(columns=_COLUMNS + _CONDITIONS + kept)
    table = pd.concat(found, ignore_index=True).rename(columns={"rate": "accuracy"})
    table["q"] = stats.false_discovery_control(table["p"])
    table["significant"] = table["q"] <= FALSE_DISCOVERY_RATE
    table = table.sort_values(["p", "accuracy"], ignore_index=True)
    return table.reindex(columns=_COLUMNS + _CONDITIONS + kept)


def printed(slices: pd.DataFrame) -> list[list[str]]:
    """Rows of `worst_slices` as text: the slice, n, accuracy, its interval, the rest's, and q."""
    return [
        [
            row["slice"],
            f"{row['n']:,}",
            f"{row['accuracy']:.0%}",
            f"{row['low']:.0%} to {row['high']:.0%}",
            f"{row['rest']:.0%}",
            p_value(row["q"]),
        ]
        for row in slices.to_dict("records")
    ]


def _writers(rows: pd.DataFrame) -> np.ndarray:
    return pd.factorize(rows["writer"], use_na_sentinel=False)[0]


def _length_bands(predictions: pd.DataFrame) -> pd.Series:
    """Each row's quarter of the lengths, as the pair of its fewest and most tokens."""
    length = predictions["n_tokens"].astype(float)
    if length.nunique() < 2:
        return pd.Series(None, index=predictions.index, dtype=object)
    band = pd.qcut(length, 4, labels=False, duplicates="drop")
    ends = length.groupby(band).agg(["min", "max"]).astype(int)
    return band.map({key: (low, high) for key, low, high in ends.itertuples()})


def _band_name(band: tuple[int, int]) -> str:
    return f"{band[0]}–{band[1]} tokens" if band[0] < band[1] else counted(band[0], "token")


def _described(rates: pd.DataFrame, values: dict[str, pd.Index]) -> pd.DataFrame:
    columns: dict[str, list] = {name: list(own) for name, own in values.items()}
    shown = dict(columns)
    if bands := columns.pop("length", None):
        shown["length"] = list(map(_band_name, bands))
        columns["shortest"], columns["longest"] = map(list, zip(*bands, strict=True))
    phrases = [[f"{title_of(name)} {value}" for value in own] for name, own in shown.items()]
    return rates.assign(slice=[", ".join(row) for row in zip(*phrases, strict=True)], **columns)


def _rest(part: pd.DataFrame, whole: pd.DataFrame) -> np.ndarray:
    """The accuracy of the rows of `whole` that are not in `part`."""
    (n, rate), (total, overall) = (t[["n", "rate"]].to_numpy().T for t in (part, whole))
    return np.clip((total * overall - n * rate) / (total - n), 0, 1)


def _p_worse(part: pd.DataFrame, whole: pd.DataFrame) -> np.ndarray:
    """Fisher's one-sided test of `part` against the rest of `whole`, on effective counts.

    Shrinking the counts to what they are worth as independent rows is Rao and Scott's correction.
    """
    from scipy import stats

    worth = (whole["effective"] / whole["n"]).to_numpy()
    inside = np.round(part["effective"].to_numpy())
    outside = np.round((whole["n"].to_numpy() - part["n"].to_numpy()) * worth)
    # Rounding never makes a slice look worse than it is.
    hits = np.ceil(part["rate"].to_numpy() * inside - 1e-9)
    other_hits = np.floor(_rest(part, whole) * outside + 1e-9)
    return np.clip(stats.hypergeom.cdf(hits, inside + outside, hits + other_hits, inside), 0, 1)
