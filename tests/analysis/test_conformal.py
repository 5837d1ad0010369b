import numpy as np
import pytest

from nli_core.analysis.confidence.conformal import prediction_set, set_quality, threshold
from tests.analysis.planted import LABELS, calibrated, table


def sets(rows, cut):
    scores = rows[[f"p_{label}" for label in LABELS]].to_numpy()
    return [prediction_set(dict(zip(LABELS, row, strict=True)), cut) for row in scores]


def balanced_coverage(rows, cut):
    held = [gold in own for gold, own in zip(rows["gold"], sets(rows, cut), strict=True)]
    return rows.assign(held=held).groupby("gold")["held"].mean().mean()


def test_threshold_by_hand():
    # Nine essays need the ceil(0.8 * 10) = 8th highest probability of the truth.
    truth = np.array([0.9, 0.8, 0.7, 0.6, 0.45, 0.4, 0.3, 0.2, 0.1])
    rows = table(["a"] * 9, probabilities=np.c_[truth, 1 - truth], labels=["a", "b"])
    assert threshold(rows, ["a", "b"]) == 0.2
    assert threshold(rows, ["a", "b"], coverage=0.3) == 1  # The likeliest L1 alone is enough.
    assert threshold(rows[:3], ["a", "b"]) == 0


def test_a_set_is_ordered_and_never_empty():
    probabilities = {"a": 0.2, "b": 0.5, "c": 0.3}
    assert prediction_set(probabilities, 0.3) == ["b", "c"]
    assert prediction_set(probabilities, 0.9) == ["b"]


def test_a_large_easy_class_does_not_set_the_threshold():
    rows = calibrated([3000, 300, 300, 300])
    rows.loc[rows["gold"] == "Dutch", [f"p_{label}" for label in LABELS]] = [0.97, 0.01, 0.01, 0.01]
    cut = threshold(rows, LABELS)
    assert 0.8 <= balanced_coverage(rows, cut) < 0.803
    assert balanced_coverage(rows, cut + 0.005) < 0.8


def test_new_essays_are_covered_as_promised():
    cut = threshold(calibrated(800, sharpen=3), LABELS)
    assert balanced_coverage(calibrated(1500, sharpen=3, seed=1), cut) == pytest.approx(
        0.8, abs=0.02
    )


def test_each_fold_is_judged_by_the_others_threshold():
    rows = calibrated([90, 40, 30, 60])
    for fold, own in rows.groupby("fold"):
        found = sets(own, threshold(rows[rows["fold"] != fold], LABELS))
        rows.loc[own.index, "size"] = [len(one) for one in found]
        rows.loc[own.index, "held"] = [
            float(g in s) for g, s in zip(own["gold"], found, strict=True)
        ]
    expected = rows.groupby("gold")[["held", "size"]].mean()
    quality = set_quality(rows, LABELS)
    assert quality.by_label[["coverage", "mean_size"]].to_numpy() == pytest.approx(
        expected.to_numpy()
    )
    assert [quality.coverage, quality.mean_size] == pytest.approx(expected.mean().tolist())
    assert quality.sizes["size"] @ quality.sizes["share"] == pytest.approx(quality.mean_size)


def test_one_test_split_is_dealt_into_parts():
    quality = set_quality(calibrated(250, fold=0), LABELS)
    assert quality.coverage == pytest.approx(0.8, abs=0.015)
    assert 1 < quality.mean_size < 2


def test_without_probabilities_there_are_no_sets():
    assert set_quality(table(LABELS, LABELS), LABELS) is None
