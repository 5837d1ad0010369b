import numpy as np
import pytest
from scipy import stats

from nli_core.analysis.inference.stratified import Outcome, log_p_more_often


def exact_p(tables):
    """The exact test's tail, from the sum of one hypergeometric variable for each stratum."""
    chances = np.ones(1)
    for inside, events, outside, other_events in tables:
        own = stats.hypergeom(inside + outside, events + other_events, inside)
        chances = np.convolve(chances, own.pmf(np.arange(inside + 1)))
    return chances[sum(table[1] for table in tables) :].sum()


@pytest.mark.parametrize(
    "tables",
    [
        [(20, 12, 200, 30)],
        [(4, 4, 60, 5)],
        [(30, 9, 70, 21)],
        [(30, 5, 70, 30)],
        [(2, 2, 13, 1), (3, 3, 12, 2), (1, 1, 14, 0)],
        [(10, 6, 90, 4), (0, 0, 50, 9), (8, 3, 40, 30), (5, 0, 20, 0)],
        [(100, 95, 900, 40), (50, 45, 500, 10)],
        [(1, 1, 30, 2)] * 14,
        [(5, 0, 20, 3)],
        [(5, 5, 20, 20)],
    ],
)
def test_p_is_close_to_the_exact_tests(tables):
    (log_p,) = log_p_more_often(np.array(tables, float).T[None])
    assert log_p == pytest.approx(np.log(exact_p(tables)), rel=0.03, abs=0.05)


def test_a_writers_identical_rows_count_once():
    happened = np.repeat([True, True, False, True, False, False], 10)
    outcome = Outcome(happened, np.zeros(60, int), np.arange(60) // 10, 1)
    assert outcome.counts(np.arange(30)).ravel().tolist() == pytest.approx([3, 2, 3, 1])
    # Cutting the strata through every writer adds no evidence.
    halves = outcome.counts(np.arange(30), split=np.arange(0, 60, 2))
    assert halves.ravel().tolist() == pytest.approx([1.5, 1.5, 1, 1, 1.5, 1.5, 0.5, 0.5])
