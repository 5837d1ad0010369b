"""Functions that read a run's table of reasons, `reasons.parquet`.

A reason is a pattern, word or phrase that goes with an L1, by a test over the run's writers. The
table has a row for each L1 and each `family, feature` that was counted:

- `users` of the L1's `writers` have it at least once, with `hits` in `words` words in all.
- `q` is the test's corrected p-value, and `established` says whether it passed.
- `rivals` lists the single L1s against which it passes too.

`nli_core.scoring.reason_tests` makes the table.
"""

import numpy as np
import pandas as pd

from nli_core.analysis.inference.rates import wilson
from nli_core.analysis.source import RunTables

PATTERN = "pattern"
"""The feature family of the named patterns. Their `feature` is the pattern's id."""

MIN_RATIO = 1.5
"""A reason must be this many times as common as in the other writers' essays.

That holds both for the L1's writers as a group, and for a text in which the reason is shown.
"""

_FEATURE = ["family", "feature"]
_COUNTS = ["users", "writers", "hits", "words"]


def counted_essays(essays: pd.DataFrame, *, split: bool) -> np.ndarray:
    """Say for each essay whether it counts in the tests.

    Of a group of copies, only the first counts. If the corpus has its own `split`, no essay counts
    whose writer is on the test side.
    """
    copy_group = essays.reindex(columns=["copy_group"])["copy_group"]  # Older runs have none.
    left_out = copy_group.notna() & copy_group.duplicated()
    if split:
        test_writers = essays.loc[essays["fold"] >= 0, "writer"]
        left_out |= essays["writer"].isin(test_writers)
    return (~left_out).to_numpy()


def compare_with_others(
    table: pd.DataFrame, label: str, against: str | None = None
) -> pd.DataFrame:
    """Put one L1's rows beside the counts of the L1 `against`, or else of all the other L1s.

    Returns
    -------
    DataFrame
        The L1's rows, the lowest `q` first. They gain the `share` of writers who have the feature,
        its 95% interval from `low` to `high`, and the `rate` per word. The same columns and the
        counts of the other side begin with `other_`. `ratio` is `rate` over `other_rate`.
    """
    is_own = table["l1"] == label
    is_other = ~is_own if against is None else table["l1"] == against
    other_counts = table[is_other].groupby(_FEATURE)[_COUNTS].sum()
    others = _add_shares(other_counts).add_prefix("other_")
    rows = _add_shares(table[is_own]).join(others, on=_FEATURE, how="inner")

    # One more hit, spread over both sides' words, keeps the ratio finite.
    smoothing = 1 / (rows["words"] + rows["other_words"])
    rows["ratio"] = (rows["rate"] + smoothing) / (rows["other_rate"] + smoothing)
    return rows.sort_values("q", kind="stable")


def select_reasons(table: pd.DataFrame, label: str, against: str | None = None) -> pd.DataFrame:
    """Keep the rows of `compare_with_others` that can be given as a reason for `label`.

    Such a feature passed the test, also against the L1 `against` if one is given. It is at least
    `MIN_RATIO` times as common per word, and a larger share of the L1's writers have it.
    """
    passed_for_some_l1 = table.groupby(_FEATURE)["established"].transform("any")
    rows = compare_with_others(table[passed_for_some_l1], label, against)

    is_reason = rows["established"] & (rows["ratio"] >= MIN_RATIO)
    is_reason &= rows["share"] > rows["other_share"]
    if against is not None:
        is_reason &= np.array([against in rivals for rivals in rows["rivals"]], bool)
    return rows[is_reason]


def shares(run: RunTables, family: str, feature: str) -> pd.DataFrame | None:
    """Look up the share of each L1's writers who have one feature.

    Returns
    -------
    DataFrame or None
        `label, users, writers, share, low, high, established`, the largest share first. None if
        the run did not count this feature.
    """
    table = run.table("reasons")
    if table is None:
        return None
    rows = table[(table["family"] == family) & (table["feature"] == feature)]
    if rows.empty:
        return None
    rows = _add_shares(rows).rename(columns={"l1": "label"})
    rows = rows.sort_values("share", ascending=False, kind="stable", ignore_index=True)
    return rows[["label", "users", "writers", "share", "low", "high", "established"]]


def _add_shares(counts: pd.DataFrame) -> pd.DataFrame:
    share = counts["users"] / counts["writers"]
    low, high = wilson(share.to_numpy(float), counts["writers"].to_numpy(float))
    return counts.assign(share=share, low=low, high=high, rate=counts["hits"] / counts["words"])
