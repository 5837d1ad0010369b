"""Putting two models' predictions on common ground, when they may come from different runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nli_core.analysis.comparison import align


@dataclass(frozen=True)
class Pairing:
    """Two models' rows of the L1s in `labels`, which both were tested on.

    Where `paired`, `a` and `b` are the same texts in the same order.
    """

    a: pd.DataFrame
    b: pd.DataFrame
    labels: list[str]
    paired: bool


def pair(a: pd.DataFrame, b: pd.DataFrame, checksums: Sequence[pd.Series] = ()) -> Pairing:
    """Keep the texts that both models predicted or, failing any, the L1s that both met.

    Two corpora may well both number their essays from 1. So an id counts as shared only where the
    two `checksums`, indexed by id, agree; and none does if most shared ids disagree on the L1.
    """
    labels = sorted(set(a["gold"].unique()) & set(b["gold"].unique()))
    first, second = align(a[a["id"].isin(_same_essays(a, b, checksums))], b)
    if len(first):
        return Pairing(first, second, sorted(first["gold"].unique()), True)
    return Pairing(a[a["gold"].isin(labels)], b[b["gold"].isin(labels)], labels, False)


def _same_essays(a: pd.DataFrame, b: pd.DataFrame, checksums: Sequence[pd.Series]) -> pd.Index:
    gold_a, gold_b = (rows.groupby("id")["gold"].first() for rows in (a, b))
    ids = gold_a.index.intersection(gold_b.index)
    proven = np.zeros(len(ids), dtype=bool)
    unknown = ~proven
    if len(checksums):
        first, second = (each.reindex(ids).fillna("").to_numpy() for each in checksums)
        unknown = (first == "") | (second == "")
        proven = ~unknown & (first == second)
    agree = (gold_a[ids] == gold_b[ids]).to_numpy()[unknown]
    return ids[proven | (unknown & (agree.sum() >= 0.8 * len(agree)))]


def choose_among(rows: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """The rows with each answer outside `labels` changed to the likeliest of them.

    A row without probabilities keeps its answer.
    """
    probabilities = rows[[f"p_{label}" for label in labels]].to_numpy()
    best = np.array(labels, dtype=object)[np.nan_to_num(probabilities, nan=-1).argmax(axis=1)]
    kept = rows["predicted"].isin(labels) | np.isnan(probabilities).all(axis=1)
    return rows.assign(predicted=rows["predicted"].where(kept, best))
