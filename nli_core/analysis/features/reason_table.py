"""Reading `reasons.parquet`: what goes with each L1 among a run's writers, and how common it is."""

import numpy as np
import pandas as pd

from nli_core.analysis.inference.rates import wilson
from nli_core.analysis.source import RunTables

PATTERN = "pattern"
"""The family of the named patterns. Their `feature` is the pattern's id."""

GAP = 1.5
"""How many times the others' rate a sign must have: among the L1's writers, and in a text."""

_KEY, _COUNTS = ["family", "feature"], ["users", "writers", "hits", "words"]


def counted_essays(essays: pd.DataFrame, *, split: bool) -> np.ndarray:
    """Which essays the signs are counted in: no copy twice, and none of a split's test writers."""
    tested = essays["writer"].isin(essays.loc[(essays["fold"] >= 0) & split, "writer"])
    copies = essays.reindex(columns=["copy_group"])["copy_group"]  # Older runs have none.
    repeated = copies.notna() & copies.duplicated()
    return (~tested & ~repeated).to_numpy()


def compare_with_others(
    signs: pd.DataFrame, label: str, against: str | None = None
) -> pd.DataFrame:
    """An L1's rows, the surest first, beside the counts of `against` or of all the others.

    Each side has `share, low, high` of its writers, and a `rate` per word. The other side's
    columns begin with `other_`, and `ratio` is of the two rates.
    """
    rest = signs[signs["l1"] != label] if against is None else signs[signs["l1"] == against]
    others = _with_shares(rest.groupby(_KEY)[_COUNTS].sum()).add_prefix("other_")
    rows = _with_shares(signs[signs["l1"] == label]).join(others, on=_KEY, how="inner")
    # One more hit, shared by the sides' sizes, keeps the ratio finite.
    least = 1 / (rows["words"] + rows["other_words"])
    rows["ratio"] = (rows["rate"] + least) / (rows["other_rate"] + least)
    return rows.sort_values("q", kind="stable")


def select_reasons(signs: pd.DataFrame, label: str, against: str | None = None) -> pd.DataFrame:
    """The rows of `compared` that can be a reason for `label`: established, and by a wide gap."""
    rows = compare_with_others(
        signs[signs.groupby(_KEY)["established"].transform("any")], label, against
    )
    holds = np.array([against in (None, *rivals) for rivals in rows["rivals"]], bool)
    wide = (rows["ratio"] >= GAP) & (rows["share"] > rows["other_share"])
    return rows[rows["established"] & wide & holds]


def shares(run: RunTables, family: str, feature: str) -> pd.DataFrame | None:
    """`label, users, writers, share, low, high, established`, or None if it was not counted."""
    if (signs := run.table("reasons")) is None:
        return None
    rows = _with_shares(signs[(signs["family"] == family) & (signs["feature"] == feature)])
    rows = rows.rename(columns={"l1": "label"}).sort_values("share", ascending=False, kind="stable")
    columns = ["label", "users", "writers", "share", "low", "high", "established"]
    return rows[columns].reset_index(drop=True) if len(rows) else None


def _with_shares(counts: pd.DataFrame) -> pd.DataFrame:
    share = counts["users"] / counts["writers"]
    low, high = wilson(share.to_numpy(float), counts["writers"].to_numpy(float))
    return counts.assign(share=share, low=low, high=high, rate=counts["hits"] / counts["words"])
