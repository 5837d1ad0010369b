"""Confusion matrices as long tables: one row per true and predicted L1."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from nli_core.analysis.inference.bootstrap import ratio
from nli_core.analysis.inference.rates import overall_rate
from nli_core.analysis.scores.comparison import ALPHA, holm, mcnemar
from nli_core.analysis.scores.metrics import positions
from nli_core.languages import family_of
from nli_core.schema import OUTSIDE


def cells(rows: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """`gold, predicted, n`, the totals of the cell's row and column, and its share of each.

    Predictions that are none of `labels` get the column `OUTSIDE`, if there are any.
    """
    gold, predicted = _codes(rows, labels)
    size = len(labels)
    counts = np.bincount(gold * (size + 1) + predicted, minlength=size * (size + 1))
    table = _grid(labels).assign(n=counts)
    for axis, side in (("row", "gold"), ("column", "predicted")):
        table[f"{axis}_total"] = table.groupby(side)["n"].transform("sum")
        table[f"{axis}_share"] = ratio(table["n"], table[f"{axis}_total"])
    return _without_unused_outside(table, table["n"])


def in_cell(
    rows: pd.DataFrame, labels: Sequence[str], gold: str | None, predicted: str | None
) -> np.ndarray:
    """Which rows a cell counts. None stands for any L1, which gives a whole row or column."""
    true, answered = _codes(rows, labels)
    names = [*labels, OUTSIDE]
    chosen = np.ones(len(rows), dtype=bool)
    for codes, name in ((true, gold), (answered, predicted)):
        if name is not None:
            chosen &= codes == names.index(name)
    return chosen


def cell_rate(
    rows: pd.DataFrame, labels: Sequence[str], gold: str, predicted: str
) -> dict[str, float]:
    """`n, rate, low, high`: of the `n` rows of `gold`, the share that was given `predicted`."""
    own = rows.loc[rows["gold"] == gold, ["writer", "gold", "predicted"]]
    return overall_rate(in_cell(own, labels, gold, predicted), pd.factorize(own["writer"])[0])


def top_confusions(rows: pd.DataFrame, labels: Sequence[str], limit: int = 8) -> pd.DataFrame:
    """The error cells that hold the most rows, with the `low` and `high` of `row_share`."""
    table = cells(rows, labels)
    errors = table[(table["gold"] != table["predicted"]) & (table["n"] > 0)]
    top = errors.sort_values(["n", "row_share"], ascending=False, kind="stable").head(limit)
    rates = [
        cell_rate(rows, labels, *pair) for pair in zip(top["gold"], top["predicted"], strict=True)
    ]
    ends = {end: [rate[end] for rate in rates] for end in ("low", "high")}
    return top.assign(**ends).reset_index(drop=True)


def order_by_language_family(labels: Sequence[str]) -> list[str]:
    """The labels with each language family together, and those of no known family last."""
    return sorted(labels, key=lambda name: (not family_of(name), family_of(name) or "", name))


def order_by_confusability(table: pd.DataFrame) -> list[str]:
    """The labels of a `cells` table, so that those taken for each other are neighbours."""
    from scipy.cluster import hierarchy

    labels = list(table["gold"].unique())
    if len(labels) < 3:
        return labels
    shares = table["row_share"].fillna(0).to_numpy().reshape(len(labels), -1)[:, : len(labels)]
    distances = 1 - (shares + shares.T)[np.triu_indices(len(labels), 1)] / 2
    tree = hierarchy.linkage(distances, "average", optimal_ordering=True)
    return [labels[place] for place in hierarchy.leaves_list(tree)]


def language_families(labels: Sequence[str]) -> dict[str, str]:
    """Each label's language family. A label of no known family stands for itself."""
    return {label: family_of(label) or label for label in labels}


def merge_language_families(
    rows: pd.DataFrame, labels: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The rows and the labels, with each L1 replaced by its family."""
    family = language_families(labels)
    gold, predicted = (rows[side].map(family).fillna(OUTSIDE) for side in ("gold", "predicted"))
    return rows.assign(gold=gold, predicted=predicted), sorted(set(family.values()))


def difference(
    a: pd.DataFrame, b: pd.DataFrame, labels: Sequence[str], axis: str = "row"
) -> pd.DataFrame:
    """Per cell, `b` less `a` as a count (`n_change`) and as a share of its row or column.

    `p` tests the change of share, adjusted by Holm's method for the number of cells that changed
    for any writer. `exceeds_noise` is true below 5%.
    """
    size = len(labels) + 1
    writer = pd.factorize(pd.concat([a["writer"], b["writer"]]))[0]
    side = np.repeat([0, 1], [len(a), len(b)])
    gold, predicted = np.concatenate([_codes(a, labels), _codes(b, labels)], axis=1)
    line, place = (gold, predicted) if axis == "row" else (predicted, gold)

    counts, p = np.zeros((2, size, size), dtype=int), np.full((size, size), np.nan)
    for code in np.unique(line):
        own = line == code
        writers, members = np.unique(writer[own], return_inverse=True)
        tallies = np.zeros((2, len(writers), size), dtype=int)
        np.add.at(tallies, (side[own], members, place[own]), 1)
        counts[:, code], p[code] = tallies.sum(axis=1), _share_test(tallies)
    shares = ratio(counts, counts.sum(axis=2, keepdims=True))
    if axis != "row":
        counts, shares, p = counts.swapaxes(1, 2), shares.swapaxes(1, 2), p.T

    table = _grid(labels)
    table["n_a"], table["n_b"] = counts[:, :-1].reshape(2, -1)
    table["share_a"], table["share_b"] = shares[:, :-1].reshape(2, -1)
    table["n_change"] = table["n_b"] - table["n_a"]
    table["share_change"] = table["share_b"] - table["share_a"]
    raw = p[:-1].ravel()
    tested = ~np.isnan(raw)
    adjusted = np.ones(len(table))
    adjusted[tested] = holm(raw[tested])
    table["p"], table["exceeds_noise"] = adjusted, adjusted < ALPHA
    return _without_unused_outside(table, table["n_a"] + table["n_b"])


def _share_test(tallies: np.ndarray) -> np.ndarray:
    """p-values for one line of the matrix, from counts by (model, writer, cell).

    Each writer's part in a cell's change would be as likely with the opposite sign if the models
    were alike. Where all parts are of one size that is McNemar's exact test; otherwise the
    permutation distribution is taken as normal, since sampled permutations could not reach the
    small p-values that hundreds of cells call for.
    """
    per_writer = tallies.sum(axis=2, keepdims=True)
    totals = per_writer.sum(axis=1, keepdims=True)
    p = np.full(tallies.shape[2], np.nan)
    if not totals.all():
        return p
    pooled = tallies.sum(axis=(0, 1)) / totals.sum()
    first, second = (tallies - pooled * per_writer) / totals
    parts = second - first
    # Few essays against many sentences: an empty cell of the first shows none of its variance.
    least = pooled * (1 - pooled) * abs(np.diff(1 / totals.ravel())[0])
    for cell, part in enumerate(parts.T):
        moved = part[np.abs(part) > 1e-12]
        if not len(moved):
            continue
        if not least[cell] and np.allclose(np.abs(moved), abs(moved[0])):
            p[cell] = mcnemar(int((moved > 0).sum()), int((moved < 0).sum()))
        else:
            spread = np.sqrt(max((moved**2).sum(), least[cell]))
            p[cell] = 2 * special.ndtr(-abs(moved.sum()) / spread)
    return p


def _codes(rows: pd.DataFrame, labels: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    predicted = positions(rows["predicted"], labels)
    return positions(rows["gold"], labels), np.where(predicted < 0, len(labels), predicted)


def _grid(labels: Sequence[str]) -> pd.DataFrame:
    pairs = pd.MultiIndex.from_product([labels, [*labels, OUTSIDE]], names=["gold", "predicted"])
    return pairs.to_frame(index=False)


def _without_unused_outside(table: pd.DataFrame, counts: pd.Series) -> pd.DataFrame:
    outside = table["predicted"] == OUTSIDE
    return table if counts[outside].any() else table[~outside].reset_index(drop=True)
