"""How often groups of writers use something, and whether they differ. See docs/search.md.

`rates` gives each group's rate with an interval. `Surplus.test` is the test: it asks how unusual a
group's use would be if writers were shuffled between the groups. It needs no actual shuffling,
because the mean, variance and skew of the shuffled statistic can be computed.

A hit is one use of a feature. A stratum is a set of comparable essays, such as those on one prompt,
and writers are shuffled only within it. A cell is all that one writer wrote in one stratum.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse, special

from nli_core.analysis.inference.rates import Z_95

LEVEL = 0.05
"""A p-value or a q-value below this is a finding."""
FEWEST_USERS = 3
"""What fewer writers use is never a finding, however small their group is."""
_MOST_SUMS_AT_ONCE = 4_000_000
"""How many writers' sums for features are held in memory."""


def rates(
    hits: np.ndarray, words: np.ndarray, group: np.ndarray, writer: np.ndarray
) -> pd.DataFrame:
    """Compute each group's hits per 1,000 words. The arguments have an entry for each essay.

    The interval is Poisson's exact one, widened by how much more the writers differ than chance
    would make them. One writer's 200 uses are then as uncertain as a single use, and the
    interval always reaches down to the rate without the group's heaviest user.

    Returns
    -------
    DataFrame
        `hits, words, per_1000, low, high, writers, writers_using`, indexed by group.
    """
    essays = pd.DataFrame({"hits": hits, "words": words, "group": group, "writer": writer})
    writers = essays[words > 0].groupby(["group", "writer"]).sum()
    by_group = writers.groupby("group")
    table = by_group.sum()
    n_writers = by_group.size().to_numpy()
    total = table["hits"].to_numpy()

    # The variance of a group's hits, from how far each writer lies from the group's rate.
    group_totals = by_group.transform("sum")
    residuals = writers["hits"] - writers["words"] * group_totals["hits"] / group_totals["words"]
    degrees_of_freedom = np.maximum(n_writers - 1, 1)
    variance = (residuals**2).groupby("group").sum().to_numpy() * n_writers / degrees_of_freedom
    variance *= (special.stdtrit(degrees_of_freedom, 0.975) / Z_95) ** 2

    # So many hits are worth one independent hit. All those of a lone writer are worth one.
    dispersion = np.where(n_writers > 1, variance / np.maximum(total, 1), total)
    dispersion = np.maximum(dispersion, 1)
    low = np.nan_to_num(special.gammaincinv(total / dispersion, 0.025)) * dispersion
    high = special.gammaincinv(total / dispersion + 1, 0.975) * dispersion
    without_heaviest_user = total - by_group["hits"].max().to_numpy()

    scale = 1000 / table["words"].to_numpy()
    return table.assign(
        per_1000=total * scale,
        low=np.minimum(low, without_heaviest_user) * scale,
        high=high * scale,
        writers=n_writers,
        writers_using=(writers["hits"] > 0).groupby("group").sum(),
    )


def users(hits: sparse.sparray, writer: np.ndarray, chosen: np.ndarray | None = None) -> np.ndarray:
    """Count the writers who use each feature in the `chosen` essays. `hits` has a row per essay."""
    hits_by_writer = _membership(writer, chosen) @ hits
    _, features_used = hits_by_writer.nonzero()
    return np.bincount(features_used, minlength=hits.shape[1])


@dataclass(frozen=True)
class Cells:
    """The units that the test shuffles. A cell is all that one writer wrote in one stratum.

    Cells are in the order of their strata. An essay with no words is in none.

    Attributes
    ----------
    essays : sparse array
        A row for each cell, with a 1 for each of its essays.
    writer, stratum, words : ndarray
        Each cell's writer, its stratum, and how many words it has.
    """

    essays: sparse.csr_array
    writer: np.ndarray
    stratum: np.ndarray
    words: np.ndarray

    @classmethod
    def of(cls, words: np.ndarray, writer: np.ndarray, strata: np.ndarray | int = 0) -> "Cells":
        """Make the cells from each essay's number of words, and its writer and stratum from 0."""
        used = np.flatnonzero(words)
        n_writers = writer.max(initial=0) + 1
        key_of_essay = strata * n_writers + writer
        keys, cell_of_essay = np.unique(key_of_essay[used], return_inverse=True)
        essays = sparse.csr_array(
            (np.ones(len(used), np.int32), (cell_of_essay, used)), shape=(len(keys), len(words))
        )
        _, stratum = np.unique(keys // n_writers, return_inverse=True)
        return cls(essays, keys % n_writers, stratum, essays @ words.astype(float))

    def pick(self, by_essay: np.ndarray) -> np.ndarray:
        """Look up each cell's value of something that its essays share, such as their L1."""
        first_essays = self.essays.indices[self.essays.indptr[:-1]]
        return by_essay[first_essays]

    def overlap(self, side: np.ndarray) -> float:
        """Measure how far the essays in the mask `side` lie in the same strata as the others.

        It is the share of the smaller side's cells that can be paired with one of the other side
        in their stratum. It is 0 if so few can that no test could tell the sides from the strata.
        """
        inside = np.bincount(self.stratum, self.pick(side))
        outside = np.bincount(self.stratum) - inside
        pairs = np.minimum(inside, outside).sum()
        smaller_side = min(inside.sum(), outside.sum())
        if pairs < np.clip(smaller_side, 1, FEWEST_USERS):
            return 0.0
        return float(pairs / smaller_side)


class Surplus:
    """How much more each cell uses each feature than its stratum does, and the test on that.

    A cell's score is its hits less those expected in its stratum, over the square root of its
    words. Its mean is 0 and its variance the same whatever the length, so that longer essays do not
    pass for more use. Hits are capped first, so that one prolific writer cannot make a finding.

    Most cells lack most features, so the scores are never held as one dense matrix. The work is
    done on entries, each a feature in a cell that has it, and on blocks, each a feature in a
    stratum that has it.

    Parameters
    ----------
    hits : sparse array
        A row for each essay and a column for each feature.
    cells : Cells
        The cells of those essays.

    Attributes
    ----------
    capped : sparse array
        The hits that count, with a row for each cell.
    """

    def __init__(self, hits: sparse.sparray, cells: Cells) -> None:
        self.cells = cells
        self._root_words = np.sqrt(cells.words)
        self._is_only_cell = np.bincount(cells.writer)[cells.writer] == 1

        counts = (cells.essays @ hits).tocsc()
        counts.eliminate_zeros()
        cell = counts.indices
        stratum = cells.stratum[cell]
        feature = np.repeat(np.arange(hits.shape[1]), np.diff(counts.indptr))
        starts_block = (np.diff(feature, prepend=-1) != 0) | (np.diff(stratum, prepend=-1) != 0)
        self._block_of_entry = np.cumsum(starts_block) - 1
        self._stratum_of_block = stratum[starts_block]
        self._feature_of_block = feature[starts_block]

        capped = self._cap_hits(counts.data.astype(float), cell)
        self.capped = sparse.csc_array((capped, cell, counts.indptr), shape=counts.shape)

        # A score is `scaled_hits - rate * root_words - mean`, with the rate and mean of its block.
        self._scaled_hits = capped / self._root_words[cell]
        self._rate = self._sum_entries(capped) / self._sum_stratum(cells.words)
        expected = self._rate * self._sum_stratum(self._root_words)
        n_cells = self._sum_stratum(np.ones_like(self._root_words))
        self._mean = (self._sum_entries(self._scaled_hits) - expected) / n_cells

    def test(self, side: np.ndarray, *, cautious: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Test, for each feature, the essays in the mask `side` against the others.

        The statistic is the sum of the side's scores. Its mean, variance and skew under shuffling
        are known, and a gamma curve with those moments gives its far tail.

        `cautious` is for many tests at once, which read the farthest tail: it takes off half a hit,
        since counts move in whole steps, and doubles the nearer tail in place of adding the two.

        Returns
        -------
        z, p : ndarray
            `z` is above 0 where the side uses a feature more. `p` is two-sided.
        """
        cells = self.cells
        n_features = self.capped.shape[1]
        if not cells.overlap(side):
            return np.zeros(n_features), np.ones(n_features)

        is_inside = cells.pick(side)
        n = np.bincount(cells.stratum)
        share = np.bincount(cells.stratum, is_inside) / n
        centred_side = is_inside - share[cells.stratum]
        total = self._sum_scores(sparse.csr_array(centred_side[None]))[0]

        # The standard deviation and the skew of being on the side, in each stratum.
        side_deviation = np.sqrt(share * (1 - share))
        side_skew = (1 - 2 * share) / np.where(side_deviation > 0, side_deviation, np.inf)
        variance, third_moment = self._shuffled_moments(
            side_deviation * np.sqrt(n / np.maximum(n - 1, 1)),
            side_skew * np.sqrt(n * (n - 1)) / np.maximum(n - 2, 1),
        )
        # A writer's own style weighs more in long texts. That matters if the smaller side has them.
        actual = np.bincount(cells.writer, centred_side * self._root_words)
        typical = np.bincount(cells.writer, side_deviation[cells.stratum] * self._root_words)
        variance *= max(actual @ actual / (typical @ typical), 1)

        rounding_noise = 1e-10 * np.bincount(self._feature_of_block, self._rate, n_features)
        varies = variance > rounding_noise
        deviation = np.sqrt(np.where(varies, variance, 1))
        half_a_hit = 0.5 / self._root_words[centred_side > 0].mean() if cautious else 0
        distance = np.maximum(np.abs(total) - half_a_hit, 0)
        z = np.where(varies, distance / deviation, 0.0)

        skew = np.sign(total) * third_moment / deviation**3
        nearer_tail = _tail_probability(z, skew)
        other_tail = nearer_tail if cautious else _tail_probability(z, -skew)
        p = np.where(z > 0, np.minimum(nearer_tail + other_tail, 1), 1.0)
        return z * np.sign(total), p

    def _cap_hits(self, hits: np.ndarray, cell: np.ndarray) -> np.ndarray:
        """Cut each entry's hits down to the most that chance could give."""
        words = self.cells.words
        stratum_words = self._sum_stratum(words)
        # A longer text may repeat itself, and is allowed more.
        allowance = np.clip(words / np.quantile(words, 0.25), 1, 4)[cell]
        for _ in range(2):  # The first rate still holds a prolific writer's hits.
            rate = self._sum_entries(hits) / stratum_words
            expected = rate[self._block_of_entry] * words[cell]
            hits = np.minimum(hits, allowance + expected + 3 * np.sqrt(expected * allowance))
        return hits

    def _sum_entries(self, by_entry: np.ndarray) -> np.ndarray:
        """For each block, sum a value over its entries."""
        return np.bincount(self._block_of_entry, by_entry)

    def _sum_stratum(self, by_cell: np.ndarray) -> np.ndarray:
        """For each block, sum a value over all the cells of its stratum."""
        return np.bincount(self.cells.stratum, by_cell)[self._stratum_of_block]

    def _as_matrix(self, by_block: np.ndarray) -> sparse.csr_array:
        """Lay out the blocks' values with a row for each stratum and a column for each feature."""
        shape = (self.cells.stratum[-1] + 1, self.capped.shape[1])
        places = (self._stratum_of_block, self._feature_of_block)
        return sparse.csr_array((by_block, places), shape=shape)

    @cached_property
    def _score_factors(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Two sparse matrices whose product has each cell's score for each feature."""
        in_stratum = _membership(self.cells.stratum).T
        left = [
            sparse.diags_array(1 / self._root_words),
            sparse.diags_array(-self._root_words) @ in_stratum,
            -in_stratum,
        ]
        right = [self.capped.tocsr(), self._as_matrix(self._rate), self._as_matrix(self._mean)]
        return sparse.hstack(left, format="csr"), sparse.vstack(right, format="csr")

    def _sum_scores(self, weights: sparse.csr_array) -> np.ndarray:
        """For each row of weights, and each feature, take the weighted sum of the cells' scores."""
        left, right = self._score_factors
        return (weights @ left @ right).toarray()

    @cached_property
    def _squares_and_cubes(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """By stratum, the summed squares and cubes of the scores of writers with only one cell."""
        # A cell without the feature scores `a * r + b`, where `r` is the root of its words. Expand
        # the square and the cube of that to get the sums as if nobody used the feature.
        a = -self._rate
        b = -self._mean
        n, sum_r, sum_r2, sum_r3 = (
            self._sum_stratum(np.where(self._is_only_cell, self._root_words**power, 0))
            for power in range(4)
        )
        squares = a * (a * sum_r2 + 2 * b * sum_r) + b * b * n
        cubes = a * a * (a * sum_r3 + 3 * b * sum_r2) + b * b * (3 * a * sum_r + b * n)

        # Then add what the cells that do use it change.
        cell = self.capped.indices
        block = self._block_of_entry
        is_only_cell = self._is_only_cell[cell]
        unused = np.where(is_only_cell, a[block] * self._root_words[cell] + b[block], 0)
        used = np.where(is_only_cell, self._scaled_hits + unused, 0)
        squares += self._sum_entries(used * used - unused * unused)
        cubes += self._sum_entries(used * used * used - unused * unused * unused)
        return self._as_matrix(squares), self._as_matrix(cubes)

    def _shuffled_moments(
        self, deviation: np.ndarray, skew: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Compute the second and third moments of the shuffled statistic, for each feature.

        `deviation` and `skew` are those of being on the side, in each stratum.
        """
        cells = self.cells
        squares, cubes = self._squares_and_cubes
        second = deviation**2 @ squares
        third = (skew * deviation**3) @ cubes

        # A writer with several cells changes sides with all at once, so those are added up first.
        cell_weights = np.where(self._is_only_cell, 0, deviation[cells.stratum])
        weights = _membership(cells.writer, cell_weights)
        weights = weights[weights.sum(axis=1) > 0]
        writer_skews = weights @ skew[cells.stratum] / weights.sum(axis=1)
        n_features = max(len(second), 1)
        batch_size = max(_MOST_SUMS_AT_ONCE // n_features, 1)
        for start in range(0, len(writer_skews), batch_size):
            batch = slice(start, start + batch_size)
            sums = self._sum_scores(weights[batch])
            second += np.einsum("wf,wf->f", sums, sums)
            third += np.einsum("w,wf,wf,wf->f", writer_skews[batch], sums, sums, sums)
        return second, third


def _membership(group: np.ndarray, weights: np.ndarray | None = None) -> sparse.csr_array:
    """Make a matrix with a row for each group, which holds the weights of its members."""
    values = np.ones(len(group)) if weights is None else weights.astype(float)
    return sparse.csr_array((values, (group, np.arange(len(group)))))


def _tail_probability(z: np.ndarray, skew: np.ndarray) -> np.ndarray:
    """Compute the chance of `z` or more, by Pearson's type III curve: a shifted gamma."""
    shape = 4 / np.maximum(np.abs(skew), 1e-3) ** 2
    from_mean = z * np.sqrt(shape)
    long_tail = special.gammaincc(shape, shape + from_mean)
    short_tail = special.gammainc(shape, np.maximum(shape - from_mean, 0))
    # The curve's short side stops dead, which a real sum need not do.
    short_tail = np.maximum(short_tail, special.ndtr(-1.25 * z))
    return np.where(skew > 0, long_tail, short_tail)


@dataclass(frozen=True)
class Difference:
    """Whether groups differ at all, and the one that stands out most."""

    p: float
    group: int
    z: float
    """Above 0 if that group uses it more than the others."""


def difference(hits: np.ndarray, group: np.ndarray, cells: Cells) -> Difference:
    """Test whether groups differ in one feature. `hits` and `group` have an entry for each essay.

    Each group is tested against the rest, and Simes's rule joins the tests.
    """
    untested = Difference(p=1.0, group=0, z=0.0)
    groups = [one for one in np.unique(group) if cells.overlap(group == one)]
    if not groups:
        return untested
    groups_in_stratum = pd.Series(cells.pick(group)).groupby(cells.stratum).transform("nunique")
    is_comparable_use = (groups_in_stratum > 1) & (cells.essays @ hits > 0)
    if len(np.unique(cells.writer[is_comparable_use])) < FEWEST_USERS:
        return untested

    surplus = Surplus(sparse.csr_array(hits[:, None]), cells)
    z, p = np.hstack([surplus.test(group == one) for one in groups])
    ranks = np.arange(1, len(p) + 1)
    joint_p = (np.sort(p) * len(p) / ranks).min()
    # Two groups mirror each other, and the one that uses it more is the one to name.
    standout = np.argmax(z) if len(groups) == 2 else np.argmin(p)
    return Difference(float(joint_p), int(groups[standout]), float(z[standout]))


def false_discovery(p: np.ndarray) -> np.ndarray:
    """Turn p-values into Benjamini and Hochberg's q-values."""
    from scipy.stats import false_discovery_control  # scipy.stats is slow to import.

    return false_discovery_control(p) if len(p) else p
