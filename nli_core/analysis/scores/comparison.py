"""Two models on the same essays: what changed, and whether it exceeds noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from nli_core.analysis.inference.bootstrap import distinct_rows, interval, resample, weighted_sums
from nli_core.analysis.scores.metrics import class_tallies, from_tallies, gold_labels
from nli_core.notation import at_floor

ALPHA = 0.05
PERMUTATIONS = 2000
OUTCOMES = ("fixed", "broken", "both right", "both wrong")


@dataclass(frozen=True)
class Difference:
    """One metric of the models `a` and `b`. The interval is that of `b - a`."""

    a: float
    b: float
    low: float
    high: float
    p: float
    test: str
    """`McNemar`, `permutation by writer` or `unpaired bootstrap`."""
    bound: bool = False
    """Whether `p` is the lowest that the test's resamples can give, and so only an upper bound."""

    @property
    def difference(self) -> float:
        """How far `b` is ahead of `a`."""
        return self.b - self.a

    @property
    def exceeds_noise(self) -> bool:
        """Whether the test rejects, at 5%, that the two models are equally good."""
        return self.p < ALPHA


@dataclass(frozen=True)
class Comparison:
    """`b` against `a` on their `n` shared rows. `fixed` were wrong in `a` and are right in `b`."""

    n: int
    fixed: int
    broken: int
    macro_f1: Difference
    accuracy: Difference


def align(a: pd.DataFrame, b: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that both tables have, in the same order and with `a`'s writers.

    Rows match when they agree in essay, sentence span and true L1.
    """
    keys = [key for key in ("id", "index", "start", "end", "gold") if key in a and key in b]
    pairs = a[keys].assign(in_a=range(len(a))).merge(b[keys].assign(in_b=range(len(b))), on=keys)
    a = a.iloc[pairs["in_a"]].reset_index(drop=True)
    return a, b.iloc[pairs["in_b"]].reset_index(drop=True).assign(writer=a["writer"])


def outcomes(a: pd.DataFrame, b: pd.DataFrame) -> pd.Series:
    """For aligned rows, which of `OUTCOMES` the change from `a` to `b` is."""
    before, after = a["gold"] == a["predicted"], b["gold"] == b["predicted"]
    codes = np.select([~before & after, before & ~after, before], [0, 1, 2], 3)
    return pd.Series(pd.Categorical.from_codes(codes, list(OUTCOMES)), index=a.index)


def compare(a: pd.DataFrame, b: pd.DataFrame) -> Comparison | None:
    """Test `b` against `a` on the rows that they share; None if they share none.

    Accuracy gets McNemar's exact test where each writer has one row. Otherwise, and always for
    macro-F1, which is no sum over rows, the two models' answers are swapped writer by writer.
    """
    a, b = align(a, b)
    if a.empty:
        return None
    labels = gold_labels(a)
    first, second = class_tallies(a, labels), class_tallies(b, labels)
    before, after = first.sum(axis=0), second.sum(axis=0)
    scores = from_tallies(before), from_tallies(after)
    drawn = np.split(resample(sparse.hstack([first, second], format="csr")), 2, axis=1)
    moved = swapped_sums(second - first)
    counts = outcomes(a, b).value_counts()
    fixed, broken = int(counts["fixed"]), int(counts["broken"])

    def difference(metric: str) -> Difference:
        def gap(of_a: np.ndarray, of_b: np.ndarray) -> np.ndarray:
            return (from_tallies(of_b)[metric] - from_tallies(of_a)[metric])[..., 0]

        if metric == "accuracy" and a["writer"].is_unique:
            p, test, bound = mcnemar(fixed, broken), "McNemar", False
        else:
            null = np.abs(gap(before + moved, after - moved))
            as_large = null >= np.abs(gap(before, after)) - 1e-12
            p, test = (1 + int(as_large.sum())) / (1 + len(null)), "permutation by writer"
            bound = not as_large.any()
        low, high = interval(gap(*drawn))
        value_a, value_b = (float(score[metric][0]) for score in scores)
        return Difference(value_a, value_b, float(low), float(high), p, test, bound)

    return Comparison(len(a), fixed, broken, difference("macro_f1"), difference("accuracy"))


def compare_unpaired(a: pd.DataFrame, b: pd.DataFrame, metric: str) -> Difference:
    """Test `b` against `a` on different rows, by resampling each table's writers on its own."""
    tallies = [class_tallies(rows, gold_labels(rows)) for rows in (a, b)]
    value_a, value_b = (float(from_tallies(each.sum(axis=0))[metric][0]) for each in tallies)
    # The seeds go by score, so that the test does not depend on which model comes first.
    seeds = (0, 1) if (value_a, len(a)) <= (value_b, len(b)) else (1, 0)
    first, second = (
        from_tallies(resample(each, seed=seed))[metric][:, 0]
        for seed, each in zip(seeds, tallies, strict=True)
    )
    gaps = second - first
    low, high = interval(gaps)
    tail = (1 + int(min((gaps <= 0).sum(), (gaps >= 0).sum()))) / (1 + len(gaps))
    p, bound = min(1.0, 2 * tail), at_floor(tail, len(gaps))
    return Difference(value_a, value_b, float(low), float(high), p, "unpaired bootstrap", bound)


def changes_by_label(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """For aligned rows, how many of each `gold` L1 had each of `OUTCOMES`, and `n`."""
    counts = outcomes(a, b).groupby(a["gold"]).value_counts().unstack()
    table = pd.DataFrame({outcome: counts[outcome] for outcome in OUTCOMES})
    return table.assign(n=table.sum(axis=1)).reset_index()


def swapped_sums(changes: sparse.csr_array, permutations: int = PERMUTATIONS) -> np.ndarray:
    """The column sums of `changes`, one row per writer, over random halves of the writers.

    Negated changes get the same halves, so a test does not depend on which model comes first.
    """
    values = changes.sorted_indices().data
    sign = np.sign(values[values != 0][:1]).prod()
    kinds, counts = distinct_rows(changes * sign)
    rng = np.random.default_rng(0)
    swapped = rng.integers(
        2, size=(permutations, len(counts)), dtype=np.min_scalar_type(counts.max())
    )
    repeated = counts > 1
    swapped[:, repeated] = rng.binomial(counts[repeated], 0.5, (permutations, repeated.sum()))
    return weighted_sums(kinds, swapped) * sign


def mcnemar(fixed: int, broken: int) -> float:
    """The two-sided p-value of McNemar's exact test."""
    if fixed == broken:
        return 1.0
    return min(1.0, 2 * float(special.bdtr(min(fixed, broken), fixed + broken, 0.5)))


def holm(p_values: Sequence[float] | np.ndarray) -> np.ndarray:
    """p-values adjusted by Holm's method for having made all of these tests."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1.0)
