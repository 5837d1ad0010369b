"""How often groups of writers use something, with writers as the units. See docs/search.md."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse, special

from nli_core.analysis.inference.rates import Z_95

LEVEL = 0.05
FEWEST_USERS = 3
"""What fewer writers use is never a finding, however small their group is."""
_AT_ONCE = 4_000_000
"""How many writers' sums for features are held in memory."""


def rates(
    hits: np.ndarray, words: np.ndarray, group: np.ndarray, writer: np.ndarray
) -> pd.DataFrame:
    """`hits, words, per_1000, low, high, writers, writers_using` by group, from a row per essay.

    The interval is Poisson's exact one, widened by how much more the writers differ than chance
    would make them. One writer's 200 uses are then as uncertain as a single use, and the
    interval always reaches down to the rate without the group's heaviest user.
    """
    essays = pd.DataFrame({"hits": hits, "words": words, "group": group, "writer": writer})
    writers = essays[words > 0].groupby(["group", "writer"]).sum()
    by_group = writers.groupby("group")
    totals = by_group.transform("sum")
    surplus = writers["hits"] - writers["words"] * totals["hits"] / totals["words"]
    table = by_group.sum()
    n, total = by_group.size().to_numpy(), table["hits"].to_numpy()
    spare = np.maximum(n - 1, 1)
    variance = (surplus**2).groupby("group").sum().to_numpy() * n / spare
    variance *= (special.stdtrit(spare, 0.975) / Z_95) ** 2
    clump = np.maximum(np.where(n > 1, variance / np.maximum(total, 1), total), 1)
    scale = 1000 / table["words"].to_numpy()
    low = np.nan_to_num(special.gammaincinv(total / clump, 0.025))
    return table.assign(
        per_1000=total * scale,
        low=np.minimum(low * clump, total - by_group["hits"].max().to_numpy()) * scale,
        high=special.gammaincinv(total / clump + 1, 0.975) * clump * scale,
        writers=n,
        writers_using=(writers["hits"] > 0).groupby("group").sum(),
    )


def users(hits: sparse.sparray, writer: np.ndarray, chosen: np.ndarray | None = None) -> np.ndarray:
    """How many writers use each feature in the `chosen` essays. `hits` has a row per essay."""
    return np.bincount((_members(writer, chosen) @ hits).nonzero()[1], minlength=hits.shape[1])


@dataclass(frozen=True)
class Cells:
    """What the test shuffles: a cell is all that one writer wrote in one stratum, such as a prompt.

    Cells are in the order of their strata. An essay with no words is in none.
    """

    essays: sparse.csr_array
    """Which essays each cell has."""
    writer: np.ndarray
    stratum: np.ndarray
    words: np.ndarray

    @classmethod
    def of(cls, words: np.ndarray, writer: np.ndarray, strata: np.ndarray | int = 0) -> "Cells":
        """From each essay's words, and its writer and its stratum as numbers."""
        used, n_writers = np.flatnonzero(words), writer.max(initial=0) + 1
        keys, cell = np.unique((strata * n_writers + writer)[used], return_inverse=True)
        entries = (np.ones(len(used), np.int32), (cell, used))
        essays = sparse.csr_array(entries, shape=(len(keys), len(words)))
        stratum = np.unique(keys // n_writers, return_inverse=True)[1]
        return cls(essays, keys % n_writers, stratum, essays @ words.astype(float))

    def pick(self, by_essay: np.ndarray) -> np.ndarray:
        """Each cell's value of something that its essays share, such as their L1."""
        return by_essay[self.essays.indices[self.essays.indptr[:-1]]]

    def overlap(self, side: np.ndarray) -> float:
        """The share of the smaller side that finds a partner of the other side in its stratum.

        It is 0 where so few do that the sides cannot be told from the strata.
        """
        n, m = np.bincount(self.stratum), np.bincount(self.stratum, self.pick(side))
        pairs, smaller = np.minimum(m, n - m).sum(), min(m.sum(), (n - m).sum())
        return float(pairs / smaller) if pairs >= np.clip(smaller, 1, FEWEST_USERS) else 0.0


class Surplus:
    """Each cell's capped hits less those expected in its stratum, over the root of its words.

    That score's mean is 0 and its variance the same whatever the length, so that longer essays do
    not pass for more use. `hits` has a row per essay and a column per feature.
    """

    def __init__(self, hits: sparse.sparray, cells: Cells) -> None:
        self.cells, self._roots = cells, np.sqrt(cells.words)
        counts = (cells.essays @ hits).tocsc()
        counts.eliminate_zeros()
        cell, stratum = counts.indices, cells.stratum[counts.indices]
        # A block is one feature in one stratum. Only those with a hit are worked on.
        feature = np.repeat(np.arange(hits.shape[1]), np.diff(counts.indptr))
        opens = (np.diff(feature, prepend=-1) != 0) | (np.diff(stratum, prepend=-1) != 0)
        self._block, self._places = np.cumsum(opens) - 1, (stratum[opens], feature[opens])

        capped, words = counts.data.astype(float), self._in_stratum(cells.words)
        stretch = np.clip(cells.words / np.quantile(cells.words, 0.25), 1, 4)[cell]
        for _ in range(2):  # The first rate still holds a prolific writer's hits.
            expected = (self._in_block(capped) / words)[self._block] * cells.words[cell]
            # The most hits that chance could give. A longer text may repeat itself.
            capped = np.minimum(capped, stretch + expected + 3 * np.sqrt(expected * stretch))
        self.capped = sparse.csc_array((capped, cell, counts.indptr), shape=counts.shape)
        """The hits that count, by cell."""
        self._seen, self._rate = capped / self._roots[cell], self._in_block(capped) / words
        surplus = self._in_block(self._seen) - self._rate * self._in_stratum(self._roots)
        self._mean = surplus / self._in_stratum(np.ones_like(self._roots))
        self._alone = np.bincount(cells.writer)[cells.writer] == 1

    def _in_block(self, by_hit: np.ndarray) -> np.ndarray:
        return np.bincount(self._block, by_hit)

    def _in_stratum(self, by_cell: np.ndarray) -> np.ndarray:
        return np.bincount(self.cells.stratum, by_cell)[self._places[0]]

    def _by_stratum(self, by_block: np.ndarray) -> sparse.csr_array:
        shape = (self.cells.stratum[-1] + 1, self.capped.shape[1])
        return sparse.csr_array((by_block, self._places), shape=shape)

    @cached_property
    def _scores(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Two sparse matrices whose product is the scores, `seen - rate * roots - mean`."""
        per_root, member = sparse.diags_array(1 / self._roots), _members(self.cells.stratum).T
        left = [per_root, sparse.diags_array(-self._roots) @ member, -member]
        right = [self.capped.tocsr(), self._by_stratum(self._rate), self._by_stratum(self._mean)]
        return sparse.hstack(left, format="csr"), sparse.vstack(right, format="csr")

    def _weighted(self, weights: sparse.csr_array) -> np.ndarray:
        """For each row of weights, and each feature, the weighted sum of the cells' scores."""
        return (weights @ self._scores[0] @ self._scores[1]).toarray()

    @cached_property
    def _powers(self) -> list[sparse.csr_array]:
        """By stratum, the summed squares and cubes of the scores of writers with only one cell."""
        cell, rate, mean = self.capped.indices, -self._rate, -self._mean
        alone = self._alone[cell]
        unused = (rate[self._block] * self._roots[cell] + mean[self._block]) * alone
        used = self._seen * alone + unused
        n, r, rr, rrr = (self._in_stratum(self._alone * self._roots**k) for k in range(4))
        # The sums as if nobody used the feature, and then what its users change.
        squares = rate * (rate * rr + 2 * mean * r) + mean * mean * n
        cubes = rate * rate * (rate * rrr + 3 * mean * rr) + mean * mean * (3 * rate * r + mean * n)
        squares += self._in_block(used * used - unused * unused)
        cubes += self._in_block(used * used * used - unused * unused * unused)
        return [self._by_stratum(squares), self._by_stratum(cubes)]

    def _moments(self, spread: np.ndarray, skew: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The shuffled sum's second and third moments, from those of a side in each stratum."""
        cells = self.cells
        second, third = spread**2 @ self._powers[0], (skew * spread**3) @ self._powers[1]
        # A writer changes sides with all their cells at once, so those are added up first.
        weights = _members(cells.writer, spread[cells.stratum] * ~self._alone)
        weights = weights[weights.sum(axis=1) > 0]
        skews = weights @ skew[cells.stratum] / weights.sum(axis=1)
        step = max(_AT_ONCE // max(len(second), 1), 1)
        for start in range(0, len(skews), step):
            sums = self._weighted(weights[start : start + step])
            second += np.einsum("wf,wf->f", sums, sums)
            third += np.einsum("w,wf,wf,wf->f", skews[start : start + step], sums, sums, sums)
        return second, third

    def test(self, side: np.ndarray, *, cautious: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """`z` and the two-sided p of the essays `side` against the others, for each feature.

        It is the test that shuffles writers between the sides, within each stratum. The mean,
        variance and skew of the shuffled sum are known, and a gamma curve gives its far tail.
        `cautious` is for many tests at once, which read the farthest tail: it takes off half a hit,
        since counts move in whole steps, and doubles the nearer tail in place of adding the two.
        """
        cells, own, roots = self.cells, self.cells.pick(side), self._roots
        if not cells.overlap(side):
            return np.zeros(self.capped.shape[1]), np.ones(self.capped.shape[1])
        n = np.bincount(cells.stratum)
        share = np.bincount(cells.stratum, own) / n
        even, pull = np.sqrt(share * (1 - share)), own - share[cells.stratum]
        total = self._weighted(sparse.csr_array(pull[None]))[0]
        lean = (1 - 2 * share) / np.where(even > 0, even, np.inf)
        variance, third = self._moments(
            even * np.sqrt(n / np.maximum(n - 1, 1)),
            lean * np.sqrt(n * (n - 1)) / np.maximum(n - 2, 1),
        )
        # Personal habits weigh more in long texts, which matters if the smaller side has them.
        real, usual = (np.bincount(cells.writer, by * roots) for by in (pull, even[cells.stratum]))
        variance *= max(real @ real / (usual @ usual), 1)
        varies = variance > 1e-10 * np.bincount(self._places[1], self._rate, len(total))
        deviation = np.sqrt(np.where(varies, variance, 1))
        step = 0.5 / roots[pull > 0].mean() if cautious else 0
        z = np.maximum(np.abs(total) - step, 0) / deviation * varies
        skew = np.sign(total) * third / deviation**3
        p = _tail(z, skew) + _tail(z, skew if cautious else -skew)
        return z * np.sign(total), np.where(z > 0, np.minimum(p, 1), 1.0)


def _members(group: np.ndarray, weights: np.ndarray | None = None) -> sparse.csr_array:
    """A row for each group, with the weights of its members."""
    values = np.ones(len(group)) if weights is None else weights.astype(float)
    return sparse.csr_array((values, (group, np.arange(len(group)))))


def _tail(z: np.ndarray, skew: np.ndarray) -> np.ndarray:
    """The chance of `z` or more, by Pearson's type III curve."""
    shape = 4 / np.maximum(np.abs(skew), 1e-3) ** 2
    reach = z * np.sqrt(shape)
    # The curve's short side stops dead, which a real sum need not do.
    short = np.maximum(
        special.gammainc(shape, np.maximum(shape - reach, 0)), special.ndtr(-1.25 * z)
    )
    return np.where(skew > 0, special.gammaincc(shape, shape + reach), short)


@dataclass(frozen=True)
class Difference:
    """Whether groups differ at all, and the one that stands out most."""

    p: float
    group: int
    z: float
    """Above 0 if that group uses it more than the others."""


def difference(hits: np.ndarray, group: np.ndarray, cells: Cells) -> Difference:
    """Test each group against the rest and join the tests by Simes's rule. A row is an essay."""
    groups = [one for one in np.unique(group) if cells.overlap(group == one)]
    if not groups:
        return Difference(1.0, 0, 0.0)
    mixed = pd.Series(cells.pick(group)).groupby(cells.stratum).transform("nunique") > 1
    if len(np.unique(cells.writer[mixed & (cells.essays @ hits > 0)])) < FEWEST_USERS:
        return Difference(1.0, 0, 0.0)
    surplus = Surplus(sparse.csr_array(hits[:, None]), cells)
    z, p = np.hstack([surplus.test(group == one) for one in groups])
    joined = (np.sort(p) * len(p) / np.arange(1, len(p) + 1)).min()
    # Two groups mirror each other, and the one that uses it more is the one to name.
    first = np.argmax(z) if len(groups) == 2 else np.argmin(p)
    return Difference(float(joined), int(groups[first]), float(z[first]))


def false_discovery(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's q-values."""
    from scipy.stats import false_discovery_control

    return false_discovery_control(p) if len(p) else p
