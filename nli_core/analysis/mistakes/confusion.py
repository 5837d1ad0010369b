"""Confusion matrices, and tests of the difference between two.

A matrix is a long table, with a row for each cell: each pair of a true L1, `gold`, and a
`predicted` one. `rows` is always a table of predictions.
"""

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
    """Count the predictions in each cell of the matrix.

    The columns are `gold, predicted, n, row_total, row_share, column_total, column_share`. If some
    predictions are none of `labels`, they are counted as `OUTSIDE`.
    """
    gold, predicted = _number_labels(rows, labels)
    width = len(labels) + 1
    counts = np.bincount(gold * width + predicted, minlength=len(labels) * width)
    table = _all_cells(labels).assign(n=counts)
    for axis, side in (("row", "gold"), ("column", "predicted")):
        table[f"{axis}_total"] = table.groupby(side)["n"].transform("sum")
        table[f"{axis}_share"] = ratio(table["n"], table[f"{axis}_total"])
    return _without_unused_outside(table, table["n"])


def in_cell(
    rows: pd.DataFrame, labels: Sequence[str], gold: str | None, predicted: str | None
) -> np.ndarray:
    """Say which rows a cell counts. None stands for any L1, which gives a whole row or column."""
    gold_codes, predicted_codes = _number_labels(rows, labels)
    names = [*labels, OUTSIDE]
    chosen = np.ones(len(rows), dtype=bool)
    if gold is not None:
        chosen &= gold_codes == names.index(gold)
    if predicted is not None:
        chosen &= predicted_codes == names.index(predicted)
    return chosen


def cell_rate(
    rows: pd.DataFrame, labels: Sequence[str], gold: str, predicted: str
) -> dict[str, float]:
    """Compute the share of the rows of `gold` that got `predicted`, as `n, rate, low, high`."""
    own = rows.loc[rows["gold"] == gold, ["writer", "gold", "predicted"]]
    return overall_rate(in_cell(own, labels, gold, predicted), pd.factorize(own["writer"])[0])


def top_confusions(rows: pd.DataFrame, labels: Sequence[str], limit: int = 8) -> pd.DataFrame:
    """List the `cells` with the most model errors, with the `low` and `high` of `row_share`."""
    table = cells(rows, labels)
    wrong = table[(table["gold"] != table["predicted"]) & (table["n"] > 0)]
    top = wrong.sort_values(["n", "row_share"], ascending=False, kind="stable").head(limit)
    rates = [
        cell_rate(rows, labels, gold, predicted)
        for gold, predicted in zip(top["gold"], top["predicted"], strict=True)
    ]
    top = top.assign(low=[rate["low"] for rate in rates], high=[rate["high"] for rate in rates])
    return top.reset_index(drop=True)


def order_by_language_family(labels: Sequence[str]) -> list[str]:
    """Sort labels so that each language family is together, and those of no known family last."""

    def sort_key(label: str) -> tuple[bool, str, str]:
        family = family_of(label) or ""
        return not family, family, label

    return sorted(labels, key=sort_key)


def order_by_confusability(table: pd.DataFrame) -> list[str]:
    """Sort the labels of a `cells` table so that those taken for each other are neighbours."""
    from scipy.cluster import hierarchy  # Slow to import, and seldom needed.

    labels = list(table["gold"].unique())
    n_labels = len(labels)
    if n_labels < 3:
        return labels
    shares = table["row_share"].fillna(0).to_numpy().reshape(n_labels, -1)
    shares = shares[:, :n_labels]  # Without the column `OUTSIDE`.
    similarity = (shares + shares.T) / 2
    distances = 1 - similarity[np.triu_indices(n_labels, 1)]
    tree = hierarchy.linkage(distances, "average", optimal_ordering=True)
    return [labels[place] for place in hierarchy.leaves_list(tree)]


def language_families(labels: Sequence[str]) -> dict[str, str]:
    """Each label's language family. A label of no known family stands for itself."""
    return {label: family_of(label) or label for label in labels}


def merge_language_families(
    rows: pd.DataFrame, labels: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Replace each L1 by its language family, in the rows and in the labels."""
    families = language_families(labels)
    merged = rows.assign(
        gold=rows["gold"].map(families).fillna(OUTSIDE),
        predicted=rows["predicted"].map(families).fillna(OUTSIDE),
    )
    return merged, sorted(set(families.values()))


def difference(
    a: pd.DataFrame, b: pd.DataFrame, labels: Sequence[str], axis: str = "row"
) -> pd.DataFrame:
    """Compare the matrices of the predictions `a` and `b`, cell by cell.

    Shares are of a cell's row or, with `axis="column"`, of its column.

    Returns
    -------
    DataFrame
        `gold, predicted, n_a, n_b, share_a, share_b`; `n_change` and `share_change`, which are `b`
        less `a`; and `p, exceeds_noise`. `p` tests the change of share, adjusted by Holm's method
        for the number of cells that changed for any writer.
    """
    counts, shares, p = _test_cells(a, b, labels, axis)
    # No true L1 is `OUTSIDE`, so each matrix loses its last row.
    table = _all_cells(labels)
    table["n_a"], table["n_b"] = counts[:, :-1].reshape(2, -1)
    table["share_a"], table["share_b"] = shares[:, :-1].reshape(2, -1)
    table["n_change"] = table["n_b"] - table["n_a"]
    table["share_change"] = table["share_b"] - table["share_a"]

    unadjusted = p[:-1].ravel()
    tested = ~np.isnan(unadjusted)
    adjusted = np.ones(len(table))
    adjusted[tested] = holm(unadjusted[tested])
    table["p"] = adjusted
    table["exceeds_noise"] = adjusted < ALPHA
    return _without_unused_outside(table, table["n_a"] + table["n_b"])


def _test_cells(
    a: pd.DataFrame, b: pd.DataFrame, labels: Sequence[str], axis: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the counts and shares by (model, gold, predicted), and p by (gold, predicted)."""
    size = len(labels) + 1
    writer = pd.factorize(pd.concat([a["writer"], b["writer"]]))[0]
    model = np.repeat([0, 1], [len(a), len(b)])
    gold, predicted = np.concatenate([_number_labels(a, labels), _number_labels(b, labels)], axis=1)
    # A line is what the shares are of: a row of the matrix, or a column.
    line, place_in_line = (gold, predicted) if axis == "row" else (predicted, gold)

    counts = np.zeros((2, size, size), dtype=int)
    p = np.full((size, size), np.nan)
    for code in np.unique(line):
        in_line = line == code
        writers, writer_of_row = np.unique(writer[in_line], return_inverse=True)
        tallies = np.zeros((2, len(writers), size), dtype=int)
        np.add.at(tallies, (model[in_line], writer_of_row, place_in_line[in_line]), 1)
        counts[:, code] = tallies.sum(axis=1)
        p[code] = _test_line(tallies)
    shares = ratio(counts, counts.sum(axis=2, keepdims=True))
    if axis == "row":
        return counts, shares, p
    return counts.swapaxes(1, 2), shares.swapaxes(1, 2), p.T


def _test_line(tallies: np.ndarray) -> np.ndarray:
    """Compute the p-values for one line of the matrix, from counts by (model, writer, cell).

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
    pooled_share = tallies.sum(axis=(0, 1)) / totals.sum()
    surplus_a, surplus_b = (tallies - pooled_share * per_writer) / totals
    parts = surplus_b - surplus_a
    # When few essays are set against many sentences, a cell with no essay shows none of their
    # variance. So unequal totals put a floor under it.
    total_a, total_b = totals.ravel()
    least_variance = pooled_share * (1 - pooled_share) * abs(1 / total_b - 1 / total_a)
    for cell, part in enumerate(parts.T):
        moved = part[np.abs(part) > 1e-12]
        if not len(moved):
            continue
        all_of_one_size = np.allclose(np.abs(moved), abs(moved[0]))
        if all_of_one_size and not least_variance[cell]:
            p[cell] = mcnemar(int((moved > 0).sum()), int((moved < 0).sum()))
        else:
            variance = max((moved**2).sum(), least_variance[cell])
            p[cell] = 2 * special.ndtr(-abs(moved.sum()) / np.sqrt(variance))
    return p


def _number_labels(rows: pd.DataFrame, labels: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Number the true and the predicted L1s as in `labels`. `OUTSIDE` gets the next number."""
    gold = positions(rows["gold"], labels)
    predicted = positions(rows["predicted"], labels)
    return gold, np.where(predicted < 0, len(labels), predicted)


def _all_cells(labels: Sequence[str]) -> pd.DataFrame:
    pairs = pd.MultiIndex.from_product([labels, [*labels, OUTSIDE]], names=["gold", "predicted"])
    return pairs.to_frame(index=False)


def _without_unused_outside(table: pd.DataFrame, counts: pd.Series) -> pd.DataFrame:
    is_outside = table["predicted"] == OUTSIDE
    if counts[is_outside].any():
        return table
    return table[~is_outside].reset_index(drop=True)
