import numpy as np
import pytest
from scipy import stats

from nli_core.analysis.inference.rates import group_rates, overall_rate


@pytest.mark.parametrize(("hits", "n"), [(0, 7), (1, 1), (3, 10), (12, 12), (41, 200)])
def test_one_row_per_writer_gives_wilsons_interval(hits, n):
    found = overall_rate(np.arange(n) < hits, np.arange(n))
    expected = stats.binomtest(hits, n).proportion_ci(method="wilson")
    assert (found["low"], found["high"]) == pytest.approx(tuple(expected))


def test_repeating_each_writers_row_adds_no_certainty():
    hit = np.arange(30) < 12
    once = overall_rate(hit, np.arange(30))
    repeated = overall_rate(np.repeat(hit, 15), np.repeat(np.arange(30), 15))
    assert repeated == pytest.approx({**once, "n": 450})


def test_intervals_cover_the_truth_when_writers_differ():
    random = np.random.default_rng(0)
    writer = np.repeat(np.arange(1000 * 20), 12)  # 1,000 studies of 20 writers.
    hit = random.random(len(writer)) < random.beta(1.2, 2.8, 1000 * 20)[writer]
    rates = group_rates(writer // 20, hit, writer)
    assert 0.935 < ((rates["low"] <= 0.3) & (rates["high"] >= 0.3)).mean() < 0.975
