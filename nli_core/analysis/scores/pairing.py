"""Comparing two models that may come from different runs, with other essays or other L1s."""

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

_LEAST_AGREEMENT = 0.8
"""Shared ids are taken for the same essays only if this share of them agree on the L1."""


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
    """Keep the texts that both models predicted or, if there are none, the L1s that both met.

    Two corpora may well both number their essays from 1, and one essay has another id in a run of
    several corpora. So essays are matched by their two `checksums`, indexed by id. Where those are
    missing an id decides, unless a fifth of such ids disagree on the L1.
    """
    ids_in_a = b["id"].map(_match_essays(a, b, checksums)).astype("str")
    shared_a, shared_b = align(a, b.assign(id=ids_in_a, own_id=b["id"]))
    if len(shared_a):
        shared_b["id"] = shared_b.pop("own_id")
        return Pairing(shared_a, shared_b, sorted(shared_a["gold"].unique()), paired=True)
    labels = sorted(set(a["gold"].unique()) & set(b["gold"].unique()))
    return Pairing(a[a["gold"].isin(labels)], b[b["gold"].isin(labels)], labels, paired=False)


def _match_essays(a: pd.DataFrame, b: pd.DataFrame, checksums: Sequence[pd.Series]) -> dict:
    """Map the id of each essay of `b` that `a` has too to its id in `a`."""
    checksums_a = checksums_b = pd.Series(dtype="str")
    if checksums:
        checksums_a, checksums_b = (own[own.fillna("") != ""] for own in checksums)

    # First, the essays that have the same id in both.
    gold_a = a.groupby("id")["gold"].first()
    gold_b = b.groupby("id")["gold"].first()
    ids = gold_a.index.intersection(gold_b.index)
    in_a = checksums_a.reindex(ids)
    in_b = checksums_b.reindex(ids)
    is_same = in_a == in_b
    lacks_checksum = in_a.isna() | in_b.isna()
    agrees_on_l1 = (gold_a[ids] == gold_b[ids])[lacks_checksum]
    if agrees_on_l1.sum() >= _LEAST_AGREEMENT * len(agrees_on_l1):
        is_same |= lacks_checksum
    same_ids = ids[is_same]

    # Then, of the rest, those whose checksum occurs exactly once on each side.
    rest_a = checksums_a.drop(same_ids, errors="ignore").drop_duplicates(keep=False)
    rest_b = checksums_b.drop(same_ids, errors="ignore").drop_duplicates(keep=False)
    id_by_checksum = dict(zip(rest_a, rest_a.index, strict=True))
    renamed = rest_b.map(id_by_checksum).dropna()
    return renamed.to_dict() | {essay_id: essay_id for essay_id in same_ids}


def choose_among(rows: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """Return the predictions as if the model knew only `labels`.

    Their probabilities are scaled to add up to 1, and an answer outside them becomes the likeliest
    of them. A row without probabilities keeps its answer.
    """
    columns = [f"p_{label}" for label in labels]
    other_columns = [name for name in rows.columns if name.startswith("p_") and name not in columns]
    probabilities = rows[columns].to_numpy(float)
    likeliest = np.nan_to_num(probabilities, nan=-1).argmax(axis=1)
    keeps_answer = rows["predicted"].isin(labels) | np.isnan(probabilities).all(axis=1)
    predicted = rows["predicted"].where(keeps_answer, np.array(labels, dtype=object)[likeliest])

    rows = rows.drop(columns=other_columns).assign(predicted=predicted)
    if other_columns:
        scaled = ratio(probabilities, np.nansum(probabilities, axis=1, keepdims=True))
        rows[columns] = scaled
        rows["confidence"] = np.fmax.reduce(scaled, axis=1)
    return rows


@dataclass(frozen=True)
class Study:
    """All that the Compare page shows of two models.

    Attributes
    ----------
    rows : Pairing
        The two models' predictions.
    counted : Pairing
        The same rows as they are counted: by L1, or by language family.
    macro_f1, accuracy : Difference
        The tests.
    outcomes : Series
        Whether each row was fixed, broken or neither. Empty if the rows are not paired.
    cells : DataFrame
        The `confusion.difference` of the two matrices.
    """

    rows: Pairing
    counted: Pairing
    macro_f1: Difference
    accuracy: Difference
    outcomes: pd.Series
    cells: pd.DataFrame

    def select(
        self, side: int, wanted: Sequence[str], gold: str | None, predicted: str | None
    ) -> pd.DataFrame:
        """Select the first (`side` 0) or the second (1) model's rows in a part of the matrix.

        The part is a cell or, if `gold` or `predicted` is None, a whole column or row. Paired rows
        are those with a `wanted` outcome and, for a cell, those that entered or left it. They gain
        the columns `outcome` and `other`, the other model's answer.
        """
        inside_a = confusion.in_cell(self.counted.a, self.counted.labels, gold, predicted)
        inside_b = confusion.in_cell(self.counted.b, self.counted.labels, gold, predicted)
        own = self.rows.b if side else self.rows.a
        if not self.rows.paired:
            return own[inside_b if side else inside_a]

        other = self.rows.a if side else self.rows.b
        own = own.assign(other=other["predicted"], outcome=self.outcomes)
        entered_or_left = inside_a != inside_b
        kept = entered_or_left if predicted else inside_a
        return own[kept & self.outcomes.isin(wanted)]


def shared_labels(first: RunTables, second: RunTables) -> list[str]:
    """The L1s that both runs know."""
    return [label for label in first.labels if label in second.labels]


def compare_runs(
    first: RunTables, a: str, second: RunTables, b: str, restrict: bool, by_family: bool
) -> Study | None:
    """Compare the model `a` of one run with the model `b` of the same run or another.

    With `restrict`, each model chooses again among the `shared_labels`. With `by_family`, answers
    are counted by language family. None if the models were tested on no L1 in common.
    """
    checksums = [run.essays.set_index("id")["checksum"] for run in (first, second)]
    rows = pair(first.predictions(a), second.predictions(b), checksums)
    if not rows.labels:
        return None
    labels = shared_labels(first, second)
    if restrict:
        rows = replace(rows, a=choose_among(rows.a, labels), b=choose_among(rows.b, labels))

    counted_a = rows.a
    counted_b = rows.b
    if by_family:
        counted_a, _ = confusion.merge_language_families(counted_a, labels)
        counted_b, labels = confusion.merge_language_families(counted_b, labels)

    paired_test = compare(counted_a, counted_b) if rows.paired else None
    if paired_test is not None:
        macro_f1 = paired_test.macro_f1
        accuracy = paired_test.accuracy
        changes = outcomes(counted_a, counted_b)
    else:
        macro_f1 = compare_unpaired(counted_a, counted_b, "macro_f1")
        accuracy = compare_unpaired(counted_a, counted_b, "accuracy")
        changes = pd.Series()
        if first is not second:  # Their writers are different people, even under the same ids.
            counted_a = counted_a.assign(writer="a" + counted_a["writer"])
            counted_b = counted_b.assign(writer="b" + counted_b["writer"])

    counted = Pairing(counted_a, counted_b, labels, rows.paired)
    cells = confusion.difference(counted_a, counted_b, labels)
    return Study(rows, counted, macro_f1, accuracy, changes, cells)
