"""Accuracy in parts of the data, and a search for the parts where it is worst."""

from itertools import combinations

import numpy as np
import pandas as pd

from nli_core.analysis.inference.rates import group_rates
from nli_core.analysis.mistakes.filters import is_right
from nli_core.analysis.mistakes.kept_columns import facets, kept_names, sliced
from nli_core.schema import KEPT_PREFIX
from nli_core.wording import counted

MIN_WRITERS = 8
"""A slice with fewer writers is not tested."""

FALSE_DISCOVERY_RATE = 0.05

_COLUMNS = ["slice", "n", "writers", "accuracy", "low", "high", "rest", "p", "q", "significant"]
_CONDITIONS = ["gold", "prompt", "level", "shortest", "longest"]


def accuracy_by(predictions: pd.DataFrame, column: str) -> pd.DataFrame:
    """`value, n, writers, accuracy, low, high` for each slice of a column that has any values."""
    rows = predictions if column in facets(predictions) else predictions[:0]
    own = sliced(rows[column]).cat
    rates = group_rates(own.codes.to_numpy(), is_right(rows), _writers(rows))
    table = rates.assign(value=own.categories, accuracy=rates["rate"]).reset_index(drop=True)
    return table[["value", "n", "writers", "accuracy", "low", "high"]]


def title_of(column: str) -> str:
    """What a column that slices is called in a sentence."""
    return "true L1" if column == "gold" else column.removeprefix(KEPT_PREFIX)


def largest(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """The `most` values of an `accuracy_by` table that have the most rows, in their order."""
    return table.nlargest(most, "n").sort_index()


def worst_slices(predictions: pd.DataFrame) -> pd.DataFrame:
    """Every slice that was tested, the strongest evidence of low accuracy first.

    A slice fixes one or two of true L1, quarter of the lengths and the `facets`. `rest` is the
    accuracy of all other rows, `p` the one-sided p-value of being worse than they are, and `q` its
    Benjamini-Hochberg correction over all the slices. A slice of two conditions must also be worse
    than the rest of each, so that one hard L1 does not fill the list.

    `slice` names it; `gold, prompt, level, shortest, longest` and the kept columns hold its
    conditions.
    """
    from scipy import stats

    right, writer = is_right(predictions), _writers(predictions)
    values = predictions[["gold"]].assign(
        **{name: sliced(predictions[name]) for name in facets(predictions)},
        length=_length_bands(predictions["n_tokens"].astype(float)),
    )
    codes = {name: pd.factorize(values[name], sort=True)[0] + 1 for name in values}
    varied = [name for name in values if values[name].nunique() > 1]
    everything = group_rates(np.zeros(len(right), int), right, writer)
    singles = {name: group_rates(codes[name], right, writer) for name in varied}

    found = []
    for names in [*combinations(varied, 1), *combinations(varied, 2)]:
        group = codes[names[0]] * (len(right) + 1) + codes[names[-1]]
        rates, first = group_rates(group, right, writer), np.unique(group, return_index=True)[1]
        wholes = [everything.loc[np.zeros(len(rates), int)]]
        if len(names) == 2:
            wholes += [singles[name].loc[codes[name][first]] for name in names]
        own = values[list(names)].iloc[first].set_index(rates.index).astype(object)
        tested = (rates["writers"] >= MIN_WRITERS) & own.notna().all(axis=1)
        for whole in wholes:
            tested &= rates["n"] < whole["n"].to_numpy()
        if tested.any():
            rates, wholes = rates[tested], [whole[tested.to_numpy()] for whole in wholes]
            p = np.max([_p_worse(rates, whole) for whole in wholes], axis=0)
            found.append(rates.assign(rest=_rest(rates, wholes[0]), p=p).join(_named(own[tested])))
    columns = [*_COLUMNS, *_CONDITIONS, *(KEPT_PREFIX + name for name in kept_names(predictions))]
    if not found:
        return pd.DataFrame(columns=columns)
    table = pd.concat(found, ignore_index=True).rename(columns={"rate": "accuracy"})
    table["q"] = stats.false_discovery_control(table["p"])
    table["significant"] = table["q"] <= FALSE_DISCOVERY_RATE
    return table.sort_values(["p", "accuracy"], ignore_index=True).reindex(columns=columns)


def _writers(rows: pd.DataFrame) -> np.ndarray:
    return pd.factorize(rows["writer"], use_na_sentinel=False)[0]


def _length_bands(length: pd.Series) -> pd.Series | None:
    """Each row's quarter of the lengths, as the pair of its fewest and most tokens."""
    if length.nunique() < 2:
        return None
    band = pd.qcut(length, 4, labels=False, duplicates="drop")
    ends = length.groupby(band).agg(["min", "max"]).astype(int)
    return band.map({key: (low, high) for key, low, high in ends.itertuples()})


def _named(conditions: pd.DataFrame) -> pd.DataFrame:
    """Slices' conditions with their name in `slice`, and with the ends of a band of lengths."""
    table = conditions.copy()
    if "length" in table:
        bands = list(table["length"])
        table[["shortest", "longest"]] = bands
        table["length"] = [f"{a}–{b} tokens" if a < b else counted(a, "token") for a, b in bands]
    phrases = [[f"{title_of(name)} {one}" for one in table[name]] for name in conditions.columns]
    return table.assign(slice=[", ".join(row) for row in zip(*phrases, strict=True)])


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
