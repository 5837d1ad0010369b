import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn import metrics as reference
from sklearn.dummy import DummyClassifier

from nli_core.analysis.inference import bootstrap
from nli_core.analysis.scores import length, metrics
from nli_core.schema import OUTSIDE
from tests.analysis.guesses import LABELS, guesses, table


@pytest.mark.parametrize("outside", [0, 0.2])
def test_scores_equal_scikit_learn(outside):
    rows = guesses(outside=outside)
    gold, predicted = rows["gold"], rows["predicted"]
    assert (predicted == OUTSIDE).any() == bool(outside)
    expected = {
        "accuracy": reference.accuracy_score(gold, predicted),
        "macro_f1": reference.f1_score(gold, predicted, labels=LABELS, average="macro"),
    }
    found = metrics.summary(rows)
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert [metrics.accuracy(rows), metrics.macro_f1(rows)] == pytest.approx([*expected.values()])
    np.testing.assert_allclose(
        metrics.per_class(rows, LABELS)[["precision", "recall", "f1", "n"]].T,
        reference.precision_recall_fscore_support(gold, predicted, labels=LABELS),
    )


def test_an_l1_that_is_never_the_truth_is_no_class_of_macro_f1():
    rows = table("AAB", "ACB")
    assert metrics.macro_f1(rows) == pytest.approx((2 / 3 + 1) / 2)
    by_l1 = metrics.per_class(rows, list("ABCD")).set_index("label")
    assert by_l1.loc["C", "precision"] == 0
    assert by_l1.loc["C", ["recall", "recall_low"]].isna().all()
    assert by_l1.loc["D", ["precision", "recall", "f1"]].isna().all()


@pytest.mark.parametrize("per_writer", [1, 6])
def test_intervals_equal_scipy_bootstrap_of_writers(per_writer):
    rows = guesses(400, per_writer)
    codes = [metrics.positions(rows[side], LABELS) for side in ("gold", "predicted")]
    cells = (codes[0] * 4 + codes[1]).reshape(400, per_writer)

    def macro_f1(writers):
        matrix = np.bincount(cells[writers].ravel(), minlength=16).reshape(4, 4)
        return np.mean(2 * matrix.diagonal() / (matrix.sum(axis=0) + matrix.sum(axis=1)))

    expected = stats.bootstrap(
        [np.arange(400)], macro_f1, n_resamples=3000, method="percentile", rng=1
    ).confidence_interval
    found = metrics.summary(rows)
    tolerance = 0.08 * (expected.high - expected.low)
    assert [found["macro_f1_low"], found["macro_f1_high"]] == pytest.approx(expected, abs=tolerance)


def test_repeating_a_writers_rows_does_not_narrow_the_interval():
    rows = guesses(200)
    once, often = metrics.summary(rows), metrics.summary(pd.concat([rows] * 20))
    assert (often["n"], often["writers"]) == (4000, 200)
    for end in ("accuracy_low", "accuracy_high"):
        assert often[end] == pytest.approx(once[end], abs=0.01)


def test_a_perfect_score_on_few_writers_is_not_certain():
    found = metrics.summary(table("AABBB", "AABBB"))
    expected = stats.binomtest(5, 5).proportion_ci(method="wilson")
    assert (found["accuracy_low"], found["accuracy_high"]) == pytest.approx(expected)


def test_no_rows_give_no_scores():
    rows = guesses()[:0]
    assert metrics.summary(rows)["n"] == 0
    assert np.isnan([metrics.summary(rows)["accuracy"], metrics.macro_f1(rows)]).all()


def test_majority_baseline_equals_scikit_learn():
    rows = guesses()
    answers = DummyClassifier().fit(rows, rows["gold"]).predict(rows)
    found = metrics.baselines(rows, LABELS)
    assert found.loc["chance", "accuracy"] == 0.25
    assert found.loc["majority"].tolist() == [
        answers[0],
        pytest.approx(reference.accuracy_score(rows["gold"], answers)),
        pytest.approx(reference.f1_score(rows["gold"], answers, average="macro")),
    ]


def test_distinct_rows_are_counted():
    kinds, counts = bootstrap.distinct_rows(sparse.csr_array([[1, 0], [0, 1], [1, 0], [1, 1]]))
    found = dict(zip(map(tuple, kinds.toarray()), counts, strict=True))
    assert found == {(1, 0): 2, (0, 1): 1, (1, 1): 1}


@pytest.mark.parametrize("equal_width", [False, True])
@pytest.mark.parametrize("only", [[], ["French", "Polish"]])
def test_each_length_bin_equals_scikit_learn(equal_width, only):
    rows = guesses(300, 4)
    bins = length.by_length(rows, 5, equal_width, only)
    labels = only or LABELS
    assert len(bins) == 5
    assert bins["n"].sum() == rows["gold"].isin(labels).sum()
    for found in bins.itertuples():
        inside = rows[rows["n_tokens"].between(found.shortest, found.longest)]
        pair = inside["gold"], inside["predicted"]
        assert found.macro_f1 == pytest.approx(
            reference.f1_score(*pair, labels=labels, average="macro")
        )
        assert found.accuracy == pytest.approx(
            reference.recall_score(*pair, labels=labels, average="micro")
        )


def test_length_bins_by_hand():
    rows = table("AAAAAB", "AABBAB").assign(n_tokens=[2, 2, 2, 2, 9, None])
    bins = length.by_length(rows, 5)
    assert bins[["tokens", "n", "accuracy"]].to_numpy().tolist() == [["2–8", 4, 0.5], ["9", 1, 1]]
    assert length.by_length(rows, only=["B"]).empty
    assert length.by_length(rows.assign(n_tokens=None)).empty


def test_one_runaway_sentence_does_not_stretch_the_bins():
    lengths = np.array([*range(1, 41)] * 5 + [5000])
    assert length.bin_starts(lengths, 4, equal_width=True).tolist() == [1, 11, 21, 31]


def test_chance_for_chosen_l1s_is_what_guessing_gets():
    rows = guesses(40_000, skill=0)
    guessed = metrics.summary(rows, ["French"])
    for name, value in length.chance(rows, LABELS, ["French"]).items():
        assert value == pytest.approx(guessed[name], abs=0.01)
