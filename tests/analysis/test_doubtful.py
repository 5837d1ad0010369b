"""What a writer's essays say together: doubtful labels, and the score per writer."""

import numpy as np
import pytest

from nli_core.analysis.mistakes.doubtful import doubtful_labels
from nli_core.analysis.scores.writers import score_per_writer
from tests.analysis.planted import LABELS, answered, calibrated, table


def test_strength_is_the_summed_log_odds_against_the_label():
    probabilities = [[0.2, 0.8], [0.6, 0.4], [0.9, 0.1], [0.9, 0.1]]
    rows = table(list("aaba"), None, probabilities, ["a", "b"], writer=list("xxyz"))
    found = doubtful_labels(rows, ["a", "b"])
    assert found.iloc[:, :4].to_numpy().tolist() == [["y", "b", "a", 1], ["x", "a", "b", 2]]
    assert found["strength"].tolist() == pytest.approx(np.log([9, 0.8 * 0.4 / (0.2 * 0.6)]))


def test_without_probabilities_the_answers_are_votes():
    rows = table(list("aaaabb"), ["b", "b", "a", "(other)", "a", "b"], labels=["a", "b"])
    found = doubtful_labels(rows.assign(writer=list("xxxxyy")), ["a", "b"])
    assert found.to_numpy().tolist() == [["x", "a", "b", 4, 1]]


@pytest.mark.parametrize("signal", [0.05, 1.0, 3.0])
def test_the_swap_trial_foretells_how_many_wrong_labels_reach_the_top(signal):
    rows = calibrated(250, signal=signal, writer=np.arange(1000) // 2)
    random, shares = np.random.default_rng(1), []
    for _ in range(12):
        swapped = random.choice(500, 25, replace=False)
        shift = np.isin(np.arange(500), swapped) * random.integers(1, 4, 500)
        gold = np.array(LABELS)[(np.arange(1000) // 250 + shift.repeat(2)) % 4]
        top = doubtful_labels(rows.assign(gold=gold), LABELS).head(20)
        shares.append(top["writer"].isin(swapped).mean())
    trial = doubtful_labels(rows, LABELS).attrs["swap_trial"]
    assert trial["precision"] == pytest.approx(np.mean(shares), abs=0.07)
    assert (trial["swapped"], trial["chance"]) == (25, 0.05)


def test_the_score_per_writer_is_that_of_the_summed_log_probabilities():
    rows = calibrated(60, writer=np.arange(240) // 3)
    sums = np.log(rows.filter(like="p_")).groupby(rows["writer"]).sum()
    expected = np.mean(sums.to_numpy().argmax(axis=1) == np.arange(80) // 20)
    essay, writer = score_per_writer(rows, LABELS).to_dict("records")
    assert (essay["n"], writer["n"], writer["accuracy"]) == (240, 80, pytest.approx(expected))
    assert writer["macro_f1"] > essay["macro_f1"]


def test_writers_of_one_essay_each_have_no_score_per_writer():
    assert score_per_writer(answered(LABELS * 10, 0.5), LABELS) is None
