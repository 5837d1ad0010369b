from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

from nli_core.analysis.mistakes.spread import concentration, error_spread
from nli_core.analysis.scores.length import trend
from nli_core.summaries.findings import (
    errors_stay_related,
    findings,
    findings_summary,
    length_helps,
    sentence_errors_spread,
    stacking_helps,
)
from tests.analysis.planted import LABELS, answered, table, write_run

EIGHT = ["Dutch", "German", "Italian", "Spanish", "Japanese", "Korean", "Hindi", "Telugu"]


def confused(size, towards, share, labels=EIGHT):
    """Half are wrong; `share` of the errors of L1 i go to `towards(i)`, the rest anywhere."""
    codes = np.arange(size) % len(labels)
    rows = answered(np.array(labels)[codes], 0.5, labels=labels)
    led = (rows["gold"] != rows["predicted"]) & (np.random.default_rng(1).random(size) < share)
    rows.loc[led, "predicted"] = np.array(labels)[towards(codes[led])]
    return rows


def sentences(size, gain, seed=0):
    length = np.random.default_rng(seed + 50).integers(4, 64, size)
    gold, chance = np.resize(LABELS, size), 0.4 + gain * (np.log2(length) - 4)
    return answered(gold, chance, seed=seed, n_tokens=length, writer=np.arange(size) // 8)


@pytest.mark.parametrize(
    ("size", "gain", "status"),
    [
        (4000, 0.08, "holds"),
        (4000, -0.08, "does not hold"),
        (60_000, 0, "does not hold"),
        (200, 0, "unclear"),
    ],
)
def test_length(size, gain, status):
    assert length_helps(sentences(size, gain), LABELS).status == status


def test_the_slope_is_a_regression_with_a_term_for_each_l1():
    rows = sentences(900, 0.05)
    inputs = np.c_[np.log2(rows["n_tokens"]), pd.get_dummies(rows["gold"], drop_first=True)]
    fit = LinearRegression().fit(inputs, rows["gold"] == rows["predicted"])
    assert trend(rows).value == pytest.approx(fit.coef_[0])


def test_repeated_sentences_do_not_narrow_the_slopes_interval():
    rows = sentences(900, 0.05)
    assert vars(trend(pd.concat([rows] * 5))) == pytest.approx(vars(trend(rows)))


def test_an_easy_l1_with_long_sentences_is_no_effect_of_length():
    gold = np.resize(LABELS, 4000)
    length = np.random.default_rng(3).integers(5, 20, 4000) + 30 * (gold == "Dutch")
    rows = answered(gold, np.where(gold == "Dutch", 0.9, 0.3), n_tokens=length)
    assert length_helps(rows, LABELS).status != "holds"


def test_spread_is_the_exponential_of_scipys_entropy():
    documents = table(["Dutch"] * 4, ["German", "German", "German", "Italian"])
    spread = error_spread(documents, table(["Dutch"] * 9, ["Spanish"] * 9), LABELS)
    assert (spread.errors, spread.sentences) == (4, 1)
    assert spread.documents == pytest.approx(np.exp(stats.entropy([3, 1])))


@pytest.mark.parametrize(
    ("of_documents", "of_sentences", "status"),
    [(0.7, 0, "holds"), (0, 0.7, "does not hold"), (0, 0, "unclear")],
)
def test_spread_is_judged_at_equal_numbers_of_errors(of_documents, of_sentences, status):
    # Without equal numbers, 10 errors an L1 would always look less diffuse than 500.
    documents = confused(160, lambda code: code ^ 1, of_documents)
    others = confused(8000, lambda code: code ^ 1, of_sentences)
    assert sentence_errors_spread(documents, others, EIGHT).status == status


def test_errors_within_families_and_pairs():
    found = errors_stay_related(confused(1600, lambda code: code ^ 1, 0.6), EIGHT)
    assert found.status == "holds"
    names = ["All related L1s", "Same language family", "Japanese–Korean", "Hindi–Telugu"]
    assert found.table["name"].tolist() == names
    assert found.figures["expected"] == pytest.approx(8 / 56)
    assert "cannot be tested" not in found.summary


def test_errors_across_families():
    found = errors_stay_related(confused(1600, lambda code: (code + 2) % 8, 0.6), EIGHT)
    assert found.status == "does not hold"


def test_the_p_value_is_that_of_every_permutation():
    labels = EIGHT[:6]
    rows = confused(300, lambda code: code ^ 1, 0.05, labels)
    rates = pd.crosstab(rows["gold"], rows["predicted"], normalize="index").loc[labels, labels]
    related = np.zeros((6, 6), bool)
    related[[0, 1, 2, 3], [1, 0, 3, 2]] = True
    sums = np.array([rates.to_numpy()[np.ix_(o, o)][related].sum() for o in permutations(range(6))])
    found = concentration(rows, labels, related)
    assert found.p == pytest.approx((sums >= sums[0] - 1e-12).mean(), abs=0.02)
    assert found.share.value == pytest.approx(sums[0] / (6 - np.trace(rates)))


def test_missing_pairs_and_too_few_l1s_are_said():
    found = errors_stay_related(confused(800, lambda code: code ^ 1, 0.9, LABELS), LABELS)
    assert found.status == "unclear"
    assert "too few ways" in found.summary
    assert "lacks Japanese, Korean, Hindi and Telugu" in found.summary


@pytest.mark.parametrize(
    ("stacked", "status"), [(0.7, "holds"), (0.3, "does not hold"), (0.5, "unclear")]
)
def test_stacking(stacked, status):
    gold = np.resize(LABELS, 400)
    assert stacking_helps(answered(gold, 0.5), answered(gold, stacked, seed=1)).status == status


@pytest.mark.parametrize("labels", [["x", "y"], ["Dutch", "German"], EIGHT])
def test_a_bare_run_without_errors_tests_nothing(tmp_path, labels):
    rows = answered(np.resize(labels, 40), 1, labels=labels)
    tested = findings(write_run(tmp_path / "run", {"mine": rows}, labels=labels))
    assert not any(finding.figures for finding in tested)
    assert findings_summary(tested) == "Of the paper's 4 findings, 4 are unclear on this run."
