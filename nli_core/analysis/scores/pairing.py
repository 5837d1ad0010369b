"""Putting two models' predictions on common ground, when they may come from different runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nli_core.analysis.inference.bootstrap import ratio
from nli_core.analysis.mistakes import confusion
from nli_core.analysis.scores.comparison import (
    Difference,
    align,
    compare,
    compare_unpaired,
    outcomes,
)
from nli_core.analysis.source import RunTables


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

    Two corpora may well both number their essays from 1, and one essay has another id in a run of
    several corpora. So essays are matched by their two `checksums`, indexed by id. Where those are
    missing an id decides, unless a fifth of such ids disagree on the L1.
    """
    labels = sorted(set(a["gold"].unique()) & set(b["gold"].unique()))
    as_in_a = b.assign(id=b["id"].map(_same_essays(a, b, checksums)).astype("str"), own=b["id"])
    first, second = align(a, as_in_a)
    if len(first):
        second["id"] = second.pop("own")
        return Pairing(first, second, sorted(first["gold"].unique()), True)
    return Pairing(a[a["gold"].isin(labels)], b[b["gold"].isin(labels)], labels, False)


def _same_essays(a: pd.DataFrame, b: pd.DataFrame, checksums: Sequence[pd.Series]) -> dict:
    """The id in `a` of each essay of `b` that it has too."""
    gold_a, gold_b = (rows.groupby("id")["gold"].first() for rows in (a, b))
    ids = gold_a.index.intersection(gold_b.index)
    known = [each[each.fillna("") != ""] for each in checksums] or [pd.Series(dtype="str")] * 2
    first, second = (each.reindex(ids) for each in known)
    unknown = first.isna() | second.isna()
    agree = (gold_a[ids] == gold_b[ids])[unknown]
    same = ids[(first == second) | (unknown & (agree.sum() >= 0.8 * len(agree)))]
    in_a, in_b = (each.drop(same, errors="ignore").drop_duplicates(keep=False) for each in known)
    renamed = in_b.map(dict(zip(in_a, in_a.index, strict=True))).dropna()
    return renamed.to_dict() | dict(zip(same, same, strict=True))


def choose_among(rows: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """The rows as if the model knew only `labels`: their probabilities are scaled to add up to 1,
    and an answer outside them becomes the likeliest. A row without probabilities keeps its answer.
    """
    columns = [f"p_{label}" for label in labels]
    others = [name for name in rows.columns if name.startswith("p_") and name not in columns]
    probabilities = rows[columns].to_numpy(float)
    best = np.array(labels, dtype=object)[np.nan_to_num(probabilities, nan=-1).argmax(axis=1)]
    kept = rows["predicted"].isin(labels) | np.isnan(probabilities).all(axis=1)
    rows = rows.drop(columns=others).assign(predicted=rows["predicted"].where(kept, best))
    if others:
        rows[columns] = shares = ratio(probabilities, np.nansum(probabilities, 1, keepdims=True))
        rows["confidence"] = np.fmax.reduce(shares, axis=1)
    return rows


@dataclass(frozen=True)
class Study:
    """Two models' rows, the same rows as they are counted (by L1 or by family), and the tests."""

    rows: Pairing
    counted: Pairing
    macro_f1: Difference
    accuracy: Difference
    outcomes: pd.Series
    """Empty where the rows are not paired."""
    cells: pd.DataFrame

    def select(
        self, side: int, wanted: Sequence[str], gold: str | None, predicted: str | None
    ) -> pd.DataFrame:
        """The first (0) or the second (1) model's rows in a line or a cell of the matrix.

        Paired rows are those with a `wanted` outcome and, for a cell, those that entered or left
        it. They gain the columns `outcome` and `other`, the other model's answer.
        """
        inside = [
            confusion.in_cell(each, self.counted.labels, gold, predicted)
            for each in (self.counted.a, self.counted.b)
        ]
        own, other = (self.rows.b, self.rows.a) if side else (self.rows.a, self.rows.b)
        if not self.rows.paired:
            return own[inside[side]]
        kept = inside[0] != inside[1] if predicted else inside[0]
        own = own.assign(other=other["predicted"], outcome=self.outcomes)
        return own[kept & self.outcomes.isin(wanted)]


def shared_labels(first: RunTables, second: RunTables) -> list[str]:
    """The L1s that both runs know."""
    return [label for label in first.labels if label in second.labels]


def compare_runs(
    first: RunTables, a: str, second: RunTables, b: str, restrict: bool, by_family: bool
) -> Study | None:
    """The model `a` of one run against `b` of the same or another; None without a shared L1.

    With `restrict`, each chooses again among the `shared_labels`.
    """
    checksums = [run.essays.set_index("id")["checksum"] for run in (first, second)]
    rows = pair(first.predictions(a), second.predictions(b), checksums)
    if not rows.labels:
        return None
    labels = shared_labels(first, second)
    if restrict:
        rows = replace(rows, a=choose_among(rows.a, labels), b=choose_among(rows.b, labels))
    x, y = rows.a, rows.b
    if by_family:
        (x, _), (y, labels) = (confusion.merge_language_families(each, labels) for each in (x, y))
    if rows.paired and (found := compare(x, y)):
        macro_f1, accuracy, changes = found.macro_f1, found.accuracy, outcomes(x, y)
    else:
        macro_f1, accuracy = (compare_unpaired(x, y, name) for name in ("macro_f1", "accuracy"))
        changes = pd.Series()
        if first is not second:  # Their writers are different people, even under the same ids.
            x, y = x.assign(writer="a" + x["writer"]), y.assign(writer="b" + y["writer"])
    counted = Pairing(x, y, labels, rows.paired)
    return Study(rows, counted, macro_f1, accuracy, changes, confusion.difference(x, y, labels))
