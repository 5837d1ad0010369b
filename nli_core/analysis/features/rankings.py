"""Tables of what recursive feature elimination kept, and how it ranked it: the paper's Figure 3.

`rankings` is a run's `rankings.parquet`, with a row for each selected feature and the columns
`task, family, feature, l1, rank, bin`. The task is the model that was ranked, and a bin is a
stretch of the ranking, numbered from 1 for the best features. A family is a feature family here.
"""

import re
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from nli_core.features.catalogue import FAMILIES, describe, with_visible_spaces

TASKS = ("document", "sentence")
RARE_SHARE = 0.01
"""A family is rare when it has less than this share of the selected features in both tasks."""

_SMOOTHING_WINDOWS = 30
_FEWEST_FOR_SPLINE = 5
_STRAIGHTEN_QUOTES = str.maketrans("’‘“”", "''\"\"")
_TERM = re.compile(r"""[\w']+|[^\w\s"+]""")
_BRACKETED_EXAMPLE = re.compile(r" \([^()]+\)")
_FILLERS = {"the", "that", "with", "and", "then", "any", "from"}
"""Words that most features' descriptions hold. Someone who types one means the essays' word."""


def family_groups() -> dict[str, list[str]]:
    """The families of each group, in the catalogue's order."""
    groups: dict[str, list[str]] = {}
    for key, family in FAMILIES.items():
        groups.setdefault(family.group, []).append(key)
    return groups


def in_order(families: Iterable[str]) -> list[str]:
    """Sort families into the catalogue's order, with those that it does not know last."""
    given = set(families)
    return [*(key for key in FAMILIES if key in given), *sorted(given - FAMILIES.keys())]


def family_shares(rankings: pd.DataFrame, before: Mapping[str, Mapping[str, int]]) -> pd.DataFrame:
    """Compute each family's share of the selected features, and of all features before selection.

    `before` counts the features by task and family. The columns are `task, family, selected, share,
    before, share_before, ratio`. A ratio above 1 means that selection favours the family. It is NaN
    where `before` does not count the family.
    """
    selected = rankings.groupby(["task", "family"], observed=True).size()
    rows = []
    for task in TASKS:
        if not (rankings["task"] == task).any():
            continue
        counts_before = before.get(task, {})
        for family in in_order([*rankings["family"].unique(), *counts_before]):
            n_selected = selected.get((task, family), 0)
            n_before = counts_before.get(family, 0)
            if n_selected or n_before:
                rows.append((task, family, n_selected, n_before))

    table = pd.DataFrame(rows, columns=["task", "family", "selected", "before"])
    totals = table.groupby("task")[["selected", "before"]].transform("sum")
    table["share"] = table["selected"] / totals["selected"]
    table["share_before"] = (table["before"] / totals["before"]).where(table["before"] > 0)
    table["ratio"] = table["share"] / table["share_before"]
    return table[["task", "family", "selected", "share", "before", "share_before", "ratio"]]


def bin_shares(rankings: pd.DataFrame, task: str) -> pd.DataFrame:
    """The share of each family's selected features that falls in each bin.

    One row per bin of the longer ranking, and one column, adding up to 1, per family of the task.
    """
    own = rankings[rankings["task"] == task]
    counts = own.groupby(["bin", "family"], observed=True).size().unstack(fill_value=0)
    bins = pd.RangeIndex(1, int(rankings["bin"].max()) + 1, name="bin")
    counts = counts.reindex(index=bins, columns=in_order(counts), fill_value=0)
    return counts / counts.sum()


def bin_differences(rankings: pd.DataFrame) -> pd.DataFrame:
    """Subtract the sentences' `bin_shares` from the documents', for the families that both have."""
    document, sentence = (bin_shares(rankings, task) for task in TASKS)
    both = [family for family in document if family in sentence]
    return document[both] - sentence[both]


def smoothed(curves: pd.DataFrame) -> pd.DataFrame:
    """Each column as a cubic smoothing spline over the bins, which keeps its total.

    All curves get the same stiffness, that of a window a thirtieth of the ranking wide, so that
    they can be compared. Fewer than five bins are left as they are.
    """
    from scipy.interpolate import make_smoothing_spline  # Slow to import, and seldom needed.

    if len(curves) < _FEWEST_FOR_SPLINE or curves.empty:
        return curves
    bins = curves.index.to_numpy(float)
    stiffness = max(len(bins) / _SMOOTHING_WINDOWS, 1) ** 4
    spline = make_smoothing_spline(bins, curves.to_numpy(float), lam=stiffness)
    return pd.DataFrame(spline(bins), index=curves.index, columns=curves.columns)


def bin_groups(rankings: pd.DataFrame, task: str) -> pd.DataFrame:
    """Count each bin's features by their group of families, as `bin, group, features`."""
    rows = rankings[rankings["task"] == task]
    group_of_family = {key: FAMILIES[key].group for key in rows["family"].unique()}
    rows = rows.assign(group=rows["family"].map(group_of_family))
    return rows.groupby(["bin", "group"], observed=True).size().reset_index(name="features")


def rare_families(shares: pd.DataFrame) -> list[str]:
    """The families of `family_shares` with too few selected features for a curve."""
    largest = shares.groupby("family", sort=False)["share"].max()
    return [str(family) for family in largest.index[largest < RARE_SHARE]]


def curves(
    rankings: pd.DataFrame, shares: pd.DataFrame, task: str | None, smooth: bool
) -> dict[str, pd.DataFrame]:
    """Make a table of curves for each group of families, leaving out the rare families.

    The curves are the `bin_shares` of `task` or, if that is None, the `bin_differences`.
    """
    table = bin_shares(rankings, task) if task else bin_differences(rankings)
    table = table.drop(columns=rare_families(shares), errors="ignore")
    if smooth:
        table = smoothed(table)
        if task:  # A spline may dip below 0, which a share cannot.
            table = table.clip(lower=0)
    families_by_group: dict[str, list[str]] = {}
    for family in table.columns:
        families_by_group.setdefault(FAMILIES[family].group, []).append(family)
    return {group: table[families] for group, families in families_by_group.items()}


def rare_ranks(rankings: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    """List the families too rare for a curve, as `task, family, selected, before, best, median`.

    The last two are ranks, and are NaN where no feature was selected.
    """
    ranks = rankings.groupby(["task", "family"], observed=True)["rank"]
    ranks = ranks.agg(best="min", median="median").reset_index()
    rare = shares[shares["family"].isin(rare_families(shares))].sort_values(["family", "task"])
    return rare[["task", "family", "selected", "before"]].merge(ranks, how="left")


def measure_ranks(rankings: pd.DataFrame, measures: Collection[str]) -> pd.DataFrame:
    """List the ranks of the `measures` and the selected prompts.

    The columns are `family, feature` and one for each task, with NaN where it was not selected.
    """
    selected = rankings[rankings["family"].isin(["measure", "prompt"])].sort_values("rank")
    ranks: dict[tuple[str, str], dict[str, int]] = {}
    for row in selected.to_dict("records"):
        rank_by_task = ranks.setdefault((row["family"], row["feature"]), {})
        rank_by_task[row["task"]] = row["rank"]
    for measure in measures:
        ranks.setdefault(("measure", measure), {})
    rows = [
        {"family": family, "feature": feature, **rank_by_task}
        for (family, feature), rank_by_task in ranks.items()
    ]
    return pd.DataFrame(rows, columns=["family", "feature", *TASKS])


def search(
    rankings: pd.DataFrame,
    task: str,
    *,
    bin_number: int | None = None,
    text: str = "",
    families: Collection[str] = (),
    labels: Collection[str] = (),
) -> pd.DataFrame:
    """A task's features that pass every filter given, best first.

    `text` is looked for in a feature's own name and, as whole words, in its plain wording. Letter
    case and the shape of quotes are ignored. White space can be typed as it is or as it is shown.
    """
    rows = rankings[rankings["task"] == task]
    if bin_number is not None:
        rows = rows[rows["bin"] == bin_number]
    if families:
        rows = rows[rows["family"].isin(families)]
    if labels:
        rows = rows[rows["l1"].isin(labels)]
    if text:
        rows = rows[_name_contains(rows, text) | _description_contains(rows, text)]
    return rows.sort_values("rank")


def with_words(rankings: pd.DataFrame) -> pd.DataFrame:
    """Add each feature's plain description as the column `words`, which speeds `search` up."""
    if "words" in rankings:
        return rankings
    pairs = zip(rankings["family"].tolist(), rankings["feature"].tolist(), strict=True)
    words = [describe(family, feature, examples=False) for family, feature in pairs]
    return rankings.assign(words=pd.Series(words, rankings.index, "str"))


def _name_contains(rows: pd.DataFrame, text: str) -> np.ndarray:
    def normalise(name: str) -> str:
        return with_visible_spaces("char", name).translate(_STRAIGHTEN_QUOTES).casefold()

    wanted = normalise(text)
    return np.array([wanted in normalise(name) for name in rows["feature"].tolist()], bool)


def _description_contains(rows: pd.DataFrame, text: str) -> np.ndarray:
    """Say for each feature whether its plain description has the words of `text` in a row."""
    wanted = _split_terms(text)
    if all(len(term) < 3 or term in _FILLERS for term in wanted):
        return np.zeros(len(rows), bool)
    wanted_phrase = f" {' '.join(wanted)} "
    longest_word = max(wanted, key=len).split("'")[0]

    def matches(description: str) -> bool:
        if longest_word not in description.casefold():  # Much quicker than splitting it.
            return False
        return wanted_phrase in f" {' '.join(_split_terms(description))} "

    return np.array([matches(one) for one in with_words(rows)["words"].tolist()], bool)


def _split_terms(phrase: str) -> list[str]:
    phrase = _BRACKETED_EXAMPLE.sub("", phrase)
    return _TERM.findall(phrase.translate(_STRAIGHTEN_QUOTES).casefold())
