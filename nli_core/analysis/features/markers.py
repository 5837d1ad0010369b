"""The features that give an L1 away, and how many writers use them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from nli_core.analysis.inference.rates import wilson


def training_writers(essays: pd.DataFrame, *, split: bool) -> dict[str, int]:
    """The writers of each L1 in the last fit: all of them, or a split's training side."""
    if split:
        tested = essays.loc[essays["fold"] >= 0, "writer"]
        essays = essays[~essays["writer"].isin(tested)]
    counts = essays.groupby("gold")["writer"].nunique()
    return {str(label): int(count) for label, count in counts.items()}


def markers_of(markers: pd.DataFrame, label: str, writers: Mapping[str, int]) -> pd.DataFrame:
    """An L1's markers, strongest first, with their `own` and `others` share of writers."""
    rows = markers[markers["l1"] == label].sort_values("rank")
    others = [other for other in writers if other != label]
    return rows.assign(
        own=rows[f"w_{label}"] / writers.get(label, 0),
        others=rows[[f"w_{other}" for other in others]].sum(axis=1)
        / sum(writers[other] for other in others),
    )


def by_gap_in_use(markers: pd.DataFrame) -> pd.DataFrame:
    """Rows of `markers_of`, those that set the L1's writers furthest apart first.

    The gap is Cohen's h, by which 20% against 2% counts for more than 60% against 42%.
    """
    gap = np.arcsin(np.sqrt(markers["own"])) - np.arcsin(np.sqrt(markers["others"]))
    return markers.iloc[np.argsort(-gap.to_numpy(), kind="stable")]


def usage(marker: pd.Series, writers: Mapping[str, int]) -> pd.DataFrame:
    """`label, users, writers, share, low, high` of one marker, with Wilson's 95% interval."""
    rows = [(label, int(marker[f"w_{label}"]), count) for label, count in writers.items()]
    table = pd.DataFrame(rows, columns=["label", "users", "writers"])
    table["share"] = table["users"] / table["writers"]
    table["low"], table["high"] = wilson(table["share"].to_numpy(), table["writers"].to_numpy())
    return table.sort_values("share", ascending=False, kind="stable").reset_index(drop=True)
