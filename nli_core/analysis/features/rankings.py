"""What recursive feature elimination kept, and how early: the paper's Figure 3."""

import re
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from nli_core.features.catalogue import FAMILIES, describe, visible

TASKS = ("document", "sentence")
RARE_SHARE = 0.01
"""A family is rare when it has less than this share of the selected features in both tasks."""

_SMOOTHING_WINDOWS = 30
_FEWEST_FOR_SPLINE = 5
_STRAIGHT = str.maketrans("’‘“”", "''\"\"")
_TERM = re.compile(r"""[\w']+|[^\w\s"+]""")
_EXAMPLE = re.compile(r" \([^()]+\)")
_FILLERS = {"the", "that", "with", "and", "then", "any", "from"}
"""Words that most wordings hold. Someone who types them means the essays' own."""


def family_groups() -> dict[str, list[str]]:
    """The families of each group, in the catalogue's order."""
    groups: dict[str, list[str]] = {}
    for key, family in FAMILIES.items():
        groups.setdefault(family.group, []).append(key)
    return groups


def in_order(families: Iterable[str]) -> list[str]:
    """Families in the catalogue's order, and then those that it does not know."""
    given = set(families)
    return [*(key for key in FAMILIES if key in given), *sorted(given - FAMILIES.keys())]


def family_shares(rankings: pd.DataFrame, before: Mapping[str, Mapping[str, int]]) -> pd.DataFrame:
    """Each family's share of the selected features, and of all features before selection.

    The columns are `task, family, selected, share, before, share_before, ratio`. A ratio above 1
    means that selection favours the family. It is NaN where `before` does not count the family.
    """
    selected = rankings.groupby(["task", "family"], observed=True).size()
    rows = [
        (task, family, selected.get((task, family), 0), before.get(task, {}).get(family, 0))
        for task in TASKS
        if (rankings["task"] == task).any()
        for family in in_order([*rankings["family"].unique(), *before.get(task, {})])
    ]
    table = pd.DataFrame(rows, columns=["task", "family", "selected", "before"])
    table = table[(table["selected"] > 0) | (table["before"] > 0)].reset_index(drop=True)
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
    """`bin_shares` of the documents less those of the sentences, for the families in both."""
    document, sentence = (bin_shares(rankings, task) for task in TASKS)
    both = [family for family in document if family in sentence]
    return document[both] - sentence[both]


def smoothed(curves: pd.DataFrame) -> pd.DataFrame:
    """Each column as a cubic smoothing spline over the bins, which keeps its total.

    All curves get the same stiffness, that of a window a thirtieth of the ranking wide, so that
    they can be compared. Fewer than five bins are left as they are.
    """
    from scipy.interpolate import make_smoothing_spline

    if len(curves) < _FEWEST_FOR_SPLINE or curves.empty:
        return curves
    bins = curves.index.to_numpy(float)
    stiffness = max(len(bins) / _SMOOTHING_WINDOWS, 1) ** 4
    spline = make_smoothing_spline(bins, curves.to_numpy(float), lam=stiffness)
    return pd.DataFrame(spline(bins), index=curves.index, columns=curves.columns)


def bin_groups(rankings: pd.DataFrame, task: str) -> pd.DataFrame:
    """`bin, group, features`: how many of each bin's features belong to each group of families."""
    own = rankings[rankings["task"] == task]
    group = own["family"].map({key: FAMILIES[key].group for key in own["family"].unique()})
    counts = own.groupby(["bin", group.rename("group")], observed=True).size()
    return counts.reset_index(name="features")


def rare_families(shares: pd.DataFrame) -> list[str]:
    """The families of `family_shares` with too few selected features for a curve."""
    largest = shares.groupby("family", sort=False)["share"].max()
    return [str(family) for family in largest.index[largest < RARE_SHARE]]


def curves(
    rankings: pd.DataFrame, shares: pd.DataFrame, task: str | None, smooth: bool
) -> dict[str, pd.DataFrame]:
    """By group, the `bin_shares` of a task or else the `bin_differences`, but for rare ones."""
    table = bin_shares(rankings, task) if task else bin_differences(rankings)
    table = table.drop(columns=rare_families(shares), errors="ignore")
    if smooth:
        table = smoothed(table).clip(lower=0 if task else None)
    groups = dict.fromkeys(FAMILIES[family].group for family in table)
    return {group: table[[f for f in table if FAMILIES[f].group == group]] for group in groups}


def rare_ranks(rankings: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    """`task, family, selected, before, best, median` of the families too rare for a curve.

    The ranks are NaN where none was selected.
    """
    ranks = rankings.groupby(["task", "family"], observed=True)["rank"]
    ranks = ranks.agg(best="min", median="median").reset_index()
    rare = shares[shares["family"].isin(rare_families(shares))].sort_values(["family", "task"])
    return rare[["task", "family", "selected", "before"]].merge(ranks, how="left")


def measure_ranks(rankings: pd.DataFrame, measures: Collection[str]) -> pd.DataFrame:
    """`family, feature` and a rank for each task, of the `measures` and the selected prompts.

    The rank is NaN where a task did not select the feature.
    """
    own = rankings[rankings["family"].isin(["measure", "prompt"])].sort_values("rank")
    ranks: dict[tuple[str, str], dict[str, int]] = {}
    for row in own.to_dict("records"):
        ranks.setdefault((row["family"], row["feature"]), {})[row["task"]] = row["rank"]
    ranks |= {("measure", name): {} for name in measures if ("measure", name) not in ranks}
    rows = [(*name, *(found.get(task, np.nan) for task in TASKS)) for name, found in ranks.items()]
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
    case and the shape of quotes are ignored. White space can be typed as it is or as its sign.
    """
    rows = rankings[rankings["task"] == task]
    if bin_number is not None:
        rows = rows[rows["bin"] == bin_number]
    if families:
        rows = rows[rows["family"].isin(families)]
    if labels:
        rows = rows[rows["l1"].isin(labels)]
    if text:
        rows = rows[_named(rows, text) | _worded(rows, text)]
    return rows.sort_values("rank")


def with_words(rankings: pd.DataFrame) -> pd.DataFrame:
    """The rankings with each feature's plain wording in `words`, which speeds `search` up."""
    if "words" in rankings:
        return rankings
    pairs = zip(rankings["family"].tolist(), rankings["feature"].tolist(), strict=True)
    words = [describe(*pair, examples=False) for pair in pairs]
    return rankings.assign(words=pd.Series(words, rankings.index, "str"))


def _named(rows: pd.DataFrame, text: str) -> np.ndarray:
    def folded(name: str) -> str:
        return visible("char", name).translate(_STRAIGHT).casefold()

    wanted = folded(text)
    return np.array([wanted in folded(name) for name in rows["feature"].tolist()], bool)


def _worded(rows: pd.DataFrame, text: str) -> np.ndarray:
    def words(phrase: str) -> list[str]:
        return _TERM.findall(_EXAMPLE.sub("", phrase).translate(_STRAIGHT).casefold())

    wanted = words(text)
    if all(len(word) < 3 or word in _FILLERS for word in wanted):
        return np.zeros(len(rows), bool)
    inside, phrases = f" {' '.join(wanted)} ", with_words(rows)["words"].tolist()
    likely = max(wanted, key=len).split("'")[0]
    return np.array(
        [likely in one.casefold() and inside in f" {' '.join(words(one))} " for one in phrases],
        bool,
    )
