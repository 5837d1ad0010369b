"""How often groups of writers use something, with writers as the units. See docs/search.md."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from nli_core.analysis.inference.rates import Z_95

LEVEL = 0.05
FEWEST_USERS = 3
"""What fewer writers use is never a finding, however small their group is."""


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


def _cap(expected: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    """The most hits that chance could give. A text `stretch` times as long may repeat itself."""
    return stretch + expected + 3 * np.sqrt(expected * stretch)


@dataclass(frozen=True)
class Surplus:
    """Each writer's capped hits less those expected, over the root of their words, by feature.

    Its mean is 0 and its variance the same whatever the writer's length, so that longer essays do
    not pass for more use. It is `seen - rate * roots`, which keeps it sparse.
    """

    seen: sparse.csc_array
    rate: np.ndarray
    roots: np.ndarray
    moments: tuple[np.ndarray, np.ndarray]
    """Each feature's second and third central moments over the writers."""
    mean: np.ndarray

    @classmethod
    def of(cls, hits: sparse.csc_array, words: np.ndarray) -> "Surplus":
        """From counts with a row per writer and a column per feature."""
        n, n_features = hits.shape
        feature = np.repeat(np.arange(n_features), np.diff(hits.indptr))
        own_words, counts = words[hits.indices], hits.data.astype(float)

        def summed(values: np.ndarray) -> np.ndarray:
            return np.bincount(feature, values, n_features)

        stretch = np.clip(words / np.quantile(words, 0.25), 1, 4)[hits.indices]
        for _ in range(2):  # The first rate still holds a prolific writer's hits.
            expected = (summed(counts) / words.sum())[feature] * own_words
            counts = np.minimum(counts, _cap(expected, stretch))
        rate, roots = summed(counts) / words.sum(), np.sqrt(words)
        own_roots = roots[hits.indices]
        seen = counts / own_roots
        unused = -rate[feature] * own_roots
        used = seen + unused
        first = (summed(seen) - rate * roots.sum()) / n
        second = (summed(used * used - unused * unused) + rate**2 * words.sum()) / n
        cubes = used * used * used - unused * unused * unused
        third = (summed(cubes) - rate**3 * (roots * words).sum()) / n
        moments = (second - first**2, third - 3 * first * second + 2 * first**3)
        matrix = sparse.csc_array((seen, hits.indices, hits.indptr), shape=hits.shape)
        return cls(matrix, rate, roots, moments, first)

    def test(self, side: np.ndarray, *, cautious: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """`z` and the two-sided p of the writers `side` against the others, for each feature.

        It is the test that shuffles writers between the sides. The mean, variance and skew of the
        shuffled sum are known exactly, and a gamma curve with them gives its far tail.
        `cautious` is for many tests at once, which read the farthest tail: it takes off half a hit,
        since counts move in whole steps, and doubles the nearer tail in place of adding the two.
        """
        n, m = len(side), int(side.sum())
        total = self.seen.T @ side.astype(float) - self.rate * self.roots[side].sum()
        total -= m * self.mean
        variance = m * (n - m) / max(n - 1, 1) * self.moments[0]
        # Personal habits weigh more in long texts, which matters if the smaller side has them.
        leverage = (side - m / n) ** 2
        variance *= max(np.average(self.roots**2, weights=leverage) / (self.roots**2).mean(), 1)
        third = m * (n - m) * (n - 2 * m) / max((n - 1) * (n - 2), 1) * self.moments[1]
        varies = variance > 1e-9 * self.rate**2 * (self.roots**2).mean()
        deviation = np.sqrt(np.where(varies, variance, 1))
        step = 0.5 / self.roots[side].mean() if cautious else 0
        z = np.maximum(np.abs(total) - step, 0) / deviation * varies
        skew = np.sign(total) * third / deviation**3
        p = _tail(z, skew) + _tail(z, skew if cautious else -skew)
        return z * np.sign(total), np.where(z > 0, np.minimum(p, 1), 1.0)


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


def difference(hits: np.ndarray, exposure: np.ndarray, group: np.ndarray) -> Difference:
    """Test each group against the rest and join the tests by Simes's rule. A row is a writer.

    `exposure` is their words, or anything else that their hits should be in proportion to.
    """
    counts = exposure > 0
    hits, exposure, group = hits[counts], exposure[counts], group[counts]
    groups = np.unique(group)
    if len(groups) < 2 or np.count_nonzero(hits) < FEWEST_USERS:
        return Difference(1.0, 0, 0.0)
    surplus = Surplus.of(sparse.csc_array(hits[:, None]), exposure)
    z, p = np.hstack([surplus.test(group == one) for one in groups])
    joined = (np.sort(p) * len(p) / np.arange(1, len(p) + 1)).min()
    # Two groups mirror each other, and the one that uses it more is the one to name.
    first = np.argmax(z) if len(groups) == 2 else np.argmin(p)
    return Difference(float(joined), int(groups[first]), float(z[first]))


def explains(
    hits: np.ndarray, words: np.ndarray, group: np.ndarray, writer: np.ndarray, other: pd.Series
) -> bool:
    """Whether `other`, such as the prompt, accounts for the groups' difference. A row is an essay.

    It does if the difference shrinks by half, or by a quarter and into noise, once each essay is
    expected to have the rate of its own prompt.
    """
    kinds = pd.factorize(other, use_na_sentinel=False)[0]
    if not 1 < kinds.max(initial=0) + 1 <= len(kinds) / 4:  # A prompt each would explain anything.
        return False
    own_group = np.zeros(writer.max() + 1, int)
    own_group[writer] = group
    own_hits = np.bincount(writer, hits)
    plain = difference(own_hits, np.bincount(writer, words), own_group)
    if plain.p >= LEVEL:
        return False
    rate = np.bincount(kinds, hits) / np.maximum(np.bincount(kinds, words), 1)
    expected = rate[kinds] * words
    within = difference(own_hits, np.bincount(writer, expected), own_group)
    lead = group == plain.group
    before = hits[lead].sum() - words[lead].sum() * hits.sum() / words.sum()
    after = (hits - expected)[lead].sum()
    return bool(abs(after) <= abs(before) * (0.75 if within.p >= LEVEL else 0.5))


def false_discovery(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's q-values."""
    from scipy.stats import false_discovery_control

    return false_discovery_control(p) if len(p) else p
