"""Testing one model against another: which answers changed, and whether that exceeds noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse, special

from nli_core.analysis.inference.bootstrap import distinct_rows, interval, resample, weighted_sums
from nli_core.analysis.scores.metrics import class_tallies, from_tallies, gold_labels
from nli_core.formatting.notation import is_lowest_possible_p

ALPHA = 0.05
PERMUTATIONS = 2000
OUTCOMES = ("fixed", "broken", "both right", "both wrong")


@dataclass(frozen=True)
class Difference:
    """One metric of two models, with the test of their difference.

    Attributes
    ----------
    a, b : float
        The score of the first model, and of the second.
    low, high : float
        The 95% interval of `b - a`, from resampling writers.
    p : float
        The two-sided p-value of the test that the models are equally good.
    test : str
        Which test that was: "McNemar", "permutation by writer" or "unpaired bootstrap".
    bound : bool
        Whether `p` is the lowest that the test's resamples can give, and so only an upper bound.
    """

    a: float
    b: float
    low: float
    high: float
    p: float
    test: str
    bound: bool = False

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
    """A paired test of the model `b` against the model `a`, as `Run.compare` returns it.

    Attributes
    ----------
    n : int
        How many essays or sentences both models predicted. Everything here is on those.
    fixed : int
        How many of them `a` got wrong and `b` got right.
    broken : int
        How many of them `a` got right and `b` got wrong.
    macro_f1, accuracy : Difference
        Each has the two scores `a` and `b`, their `difference`, its 95% interval from `low` to
        `high`, the test's `p`, and `exceeds_noise`, which is true if `p` is below 0.05.

    Examples
    --------
    >>> import nli_core
    >>> result = nli_core.load_run().compare("baseline-words", "ensemble")
    >>> result.fixed > result.broken
    True
    >>> result.macro_f1.exceeds_noise
    True
    """

    n: int
    fixed: int
    broken: int
    macro_f1: Difference
    accuracy: Difference


def align(a: pd.DataFrame, b: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Keep the rows that both tables have, in the same order and with the writers of `a`.

    Rows match when they agree in essay, sentence span and true L1.
    """
    keys = [key for key in ("id", "index", "start", "end", "gold") if key in a and key in b]
    numbered_a = a[keys].assign(in_a=range(len(a)))
    numbered_b = b[keys].assign(in_b=range(len(b)))
    pairs = numbered_a.merge(numbered_b, on=keys)
    a = a.iloc[pairs["in_a"]].reset_index(drop=True)
    b = b.iloc[pairs["in_b"]].reset_index(drop=True)
    return a, b.assign(writer=a["writer"])


def outcomes(a: pd.DataFrame, b: pd.DataFrame) -> pd.Series:
    """For aligned rows, say which of `OUTCOMES` the change from `a` to `b` is."""
    right_in_a = a["gold"] == a["predicted"]
    right_in_b = b["gold"] == b["predicted"]
    conditions = [~right_in_a & right_in_b, right_in_a & ~right_in_b, right_in_a & right_in_b]
    codes = np.select(conditions, [0, 1, 2], default=3)  # In the order of `OUTCOMES`.
    return pd.Series(pd.Categorical.from_codes(codes, list(OUTCOMES)), index=a.index)


def compare(a: pd.DataFrame, b: pd.DataFrame) -> Comparison | None:
    """Test `b` against `a` on the rows that they share; None if they share none.

    Accuracy gets McNemar's exact test where each writer has one row. Otherwise, and always for
    macro-F1, which is no sum over rows, the two models' answers are swapped writer by writer.
    """
    a, b = align(a, b)
    if a.empty:
        return None
    counts = outcomes(a, b).value_counts()
    fixed = int(counts["fixed"])
    broken = int(counts["broken"])

    labels = gold_labels(a)
    tallies_a = class_tallies(a, labels)
    tallies_b = class_tallies(b, labels)
    sums_a = tallies_a.sum(axis=0)
    sums_b = tallies_b.sum(axis=0)
    # Side by side, so that both models get the same draw of writers.
    resampled = resample(sparse.hstack([tallies_a, tallies_b], format="csr"))
    resampled_a, resampled_b = np.split(resampled, 2, axis=1)
    swapped = swapped_sums(tallies_b - tallies_a)

    def permutation_test(metric: str) -> Difference:
        score_a = float(_score(sums_a, metric))
        score_b = float(_score(sums_b, metric))
        low, high = interval(_score(resampled_b, metric) - _score(resampled_a, metric))
        by_chance = _score(sums_b - swapped, metric) - _score(sums_a + swapped, metric)
        n_as_large = int((np.abs(by_chance) >= abs(score_b - score_a) - 1e-12).sum())
        p = (1 + n_as_large) / (1 + len(by_chance))
        test = "permutation by writer"
        return Difference(score_a, score_b, float(low), float(high), p, test, n_as_large == 0)

    accuracy = permutation_test("accuracy")
    if a["writer"].is_unique:
        accuracy = replace(accuracy, p=mcnemar(fixed, broken), test="McNemar", bound=False)
    return Comparison(len(a), fixed, broken, permutation_test("macro_f1"), accuracy)


def compare_unpaired(a: pd.DataFrame, b: pd.DataFrame, metric: str) -> Difference:
    """Test `b` against `a` on different rows, by resampling each table's writers on its own."""
    tallies_a = class_tallies(a, gold_labels(a))
    tallies_b = class_tallies(b, gold_labels(b))
    score_a = float(_score(tallies_a.sum(axis=0), metric))
    score_b = float(_score(tallies_b.sum(axis=0), metric))

    # The seeds go by score, so that the test does not depend on which model comes first.
    seed_a = 0 if (score_a, len(a)) <= (score_b, len(b)) else 1
    resampled_a = _score(resample(tallies_a, seed=seed_a), metric)
    resampled_b = _score(resample(tallies_b, seed=1 - seed_a), metric)
    differences = resampled_b - resampled_a
    low, high = interval(differences)

    n_on_rarer_side = int(min((differences <= 0).sum(), (differences >= 0).sum()))
    one_sided = (1 + n_on_rarer_side) / (1 + len(differences))
    p = min(1.0, 2 * one_sided)
    bound = is_lowest_possible_p(one_sided, len(differences))
    return Difference(score_a, score_b, float(low), float(high), p, "unpaired bootstrap", bound)


def _score(sums: np.ndarray, metric: str) -> np.ndarray:
    """Compute one metric from the column sums of `class_tallies`, or from each row of such sums."""
    return from_tallies(sums)[metric][..., 0]


def changes_by_label(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """For aligned rows, count each L1's outcomes. The columns are `gold`, `OUTCOMES` and `n`."""
    counts = outcomes(a, b).groupby(a["gold"]).value_counts().unstack()
    table = pd.DataFrame({outcome: counts[outcome] for outcome in OUTCOMES})
    return table.assign(n=table.sum(axis=1)).reset_index()


def swapped_sums(changes: sparse.csr_array, permutations: int = PERMUTATIONS) -> np.ndarray:
    """Sum `changes` over a random half of the writers, once for each permutation.

    `changes` has a row for each writer: one model's tallies less the other's. A sum is therefore
    what moves from one model to the other if those writers' answers are swapped.
    """
    # Make the first change positive, so that the halves do not depend on which model comes first.
    values = changes.sorted_indices().data
    nonzero = values[values != 0]
    sign = np.sign(nonzero[0]) if len(nonzero) else 1.0
    distinct, counts = distinct_rows(changes * sign)

    # Draw how many of the writers who share each distinct row are swapped.
    rng = np.random.default_rng(0)
    dtype = np.min_scalar_type(counts.max())
    n_swapped = rng.integers(2, size=(permutations, len(counts)), dtype=dtype)
    is_shared = counts > 1
    n_swapped[:, is_shared] = rng.binomial(counts[is_shared], 0.5, (permutations, is_shared.sum()))
    return weighted_sums(distinct, n_swapped) * sign


def mcnemar(fixed: int, broken: int) -> float:
    """The two-sided p-value of McNemar's exact test."""
    if fixed == broken:
        return 1.0
    return min(1.0, 2 * float(special.bdtr(min(fixed, broken), fixed + broken, 0.5)))


def holm(p_values: Sequence[float] | np.ndarray) -> np.ndarray:
    """Adjust p-values by Holm's method for having made all of these tests."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1.0)
