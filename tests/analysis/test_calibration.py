import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import top_k_accuracy_score

from nli_core.analysis.confidence.calibration import (
    accuracy_by_coverage,
    calibration,
    expected_calibration_error,
    reliability,
    top_k_accuracy,
)
from tests.analysis.planted import LABELS, calibrated, table


def test_error_by_hand_weights_the_l1s_equally():
    # Three rows of a, all right at 0.75, and one of b, wrong at 0.95: (0.25 + 0.95) / 2.
    rows = table(list("aaab"), probabilities=[[0.75, 0.25]] * 3 + [[0.95, 0.05]], labels=["a", "b"])
    assert expected_calibration_error(rows, ["a", "b"]) == pytest.approx(0.6)


def test_reliability_of_even_classes_is_scikit_learns_curve():
    rows = calibrated(200, sharpen=2)
    right = rows["gold"] == rows["predicted"]
    accuracy, confidence = calibration_curve(right, rows["confidence"], n_bins=10)
    found = reliability(rows, LABELS)
    assert found["accuracy"].tolist() == pytest.approx(accuracy)
    assert found["confidence"].tolist() == pytest.approx(confidence)


@pytest.mark.parametrize(
    ("sharpen", "verdict"), [(1, "well calibrated"), (3, "overconfident"), (0.3, "underconfident")]
)
def test_verdict_on_uneven_classes(sharpen, verdict):
    found = calibration(calibrated([1500, 200, 400, 300], sharpen=sharpen), LABELS)
    assert found.verdict == verdict
    assert (found.error <= found.noise) == (sharpen == 1)


def test_a_few_rows_earn_no_praise():
    assert calibration(calibrated(5), LABELS).verdict == "too little tested to judge"


def test_top_k_is_scikit_learns():
    rows = calibrated([50, 20, 30, 40])
    scores = rows[[f"p_{label}" for label in LABELS]]
    expected = [top_k_accuracy_score(rows["gold"], scores, k=k) for k in (1, 2, 3)]
    found = top_k_accuracy(rows, LABELS)
    assert found["accuracy"].tolist() == pytest.approx([*expected, 1])
    assert found["chance"].tolist() == [0.25, 0.5, 0.75, 1]


def test_tied_probabilities_earn_only_chance():
    found = top_k_accuracy(table(LABELS, probabilities=np.full((4, 4), 0.25)), LABELS)
    assert found["accuracy"].tolist() == found["chance"].tolist()


def test_abstaining_by_hand_keeps_ties_together():
    first = np.array([0.9, 0.8, 0.8, 0.6])
    rows = table(list("aabb"), probabilities=np.c_[first, 1 - first], labels=["a", "b"])
    found = accuracy_by_coverage(rows, ["a", "b"])[["threshold", "coverage", "accuracy"]]
    assert found.to_numpy() == pytest.approx(
        np.array([[0.9, 0.25, 1], [0.8, 0.75, 2 / 3], [0.6, 1, 0.5]])
    )


def test_rows_without_probabilities_are_left_out():
    rows = calibrated(20)
    rows.loc[:9, "p_Dutch"] = np.nan
    assert calibration(rows, LABELS) == calibration(rows[10:], LABELS)


def test_the_noise_of_a_large_table_is_what_simulation_gives(monkeypatch):
    rows = calibrated(4000)
    simulated = calibration(rows, LABELS).noise
    monkeypatch.setattr("nli_core.analysis.confidence.calibration._MOST_SIMULATED_ROWS", 0)
    assert calibration(rows, LABELS).noise == pytest.approx(simulated, rel=0.1)
