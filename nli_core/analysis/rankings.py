"""What recursive feature elimination kept, and how early: the paper's Figure 3."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from nli_core.features.catalogue import FAMILIES, visible

TASKS = ("document", "sentence")
RARE_SHARE = 0.01
"""A family is rare when it has less than this share of the selected features in both tasks."""

_SMOOTHING_WINDOWS = 30
_FEWEST_FOR_SPLINE = 5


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
        for family in FAMILIES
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
    counts = counts.reindex(index=bins, columns=[f for f in FAMILIES if f in counts], fill_value=0)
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
    group = own["family"].map({key: family.group for key, family in FAMILIES.items()})
    counts = own.groupby(["bin", group.rename("group")], observed=True).size()
    return counts.reset_index(name="features")


def rare_families(shares: pd.DataFrame) -> list[str]:
    """The families of `family_shares` with too few selected features for a curve."""
    largest = shares.groupby("family", sort=False)["share"].max()
    return [str(family) for family in largest.index[largest < RARE_SHARE]]


def family_ranks(rankings: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    """`task, family, selected, before, best, median`; the ranks are NaN if none was selected."""
    ranks = rankings.groupby(["task", "family"], observed=True)["rank"]
    ranks = ranks.agg(best="min", median="median").reset_index()
    return shares[["task", "family", "selected", "before"]].merge(ranks, how="left")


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

    `text` is matched literally, in any letter case. White space can be typed as it is or with the
    signs that stand for it.
    """
    rows = rankings[rankings["task"] == task]
    if bin_number is not None:
        rows = rows[rows["bin"] == bin_number]
    if families:
        rows = rows[rows["family"].isin(families)]
    if labels:
        rows = rows[rows["l1"].isin(labels)]
    if text:
        wanted = visible("char", text).casefold()
        found = [wanted in visible("char", name).casefold() for name in rows["feature"].tolist()]
        rows = rows[np.array(found, bool)]
    return rows.sort_values("rank")
