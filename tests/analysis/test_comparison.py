from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from nli_core.analysis.scores import comparison, leaderboard, pairing, published
from nli_core.summaries import table_2
from tests.analysis.guesses import guesses, table


def test_one_row_per_writer_gets_mcnemars_exact_test():
    a, b = guesses(), guesses(skill=0.5, seed=1)
    right_a, right_b = (rows["gold"] == rows["predicted"] for rows in (a, b))
    fixed, broken = (~right_a & right_b).sum(), (right_a & ~right_b).sum()
    found = comparison.compare(a, b.sample(frac=1, random_state=0))
    assert (found.n, found.fixed, found.broken) == (300, fixed, broken)
    assert found.accuracy.test == "McNemar"
    assert found.accuracy.p == pytest.approx(stats.binomtest(fixed, fixed + broken).pvalue)
    assert found.accuracy.difference == pytest.approx((fixed - broken) / 300)


@pytest.mark.slow
def test_the_permutation_agrees_with_trying_every_swap_of_writers():
    gold, writers = "AAAAAABBBBBBCC", "aabbccddeeffgg"
    first, second = "ABBCAACCBABBAB", "AAACABBBBABBCC"
    gaps = []
    for swaps in product([False, True], repeat=7):
        swapped = np.repeat(swaps, 2)
        a, b = np.where(swapped, [[*second], [*first]], [[*first], [*second]])
        gaps.append(f1_score([*gold], b, average="macro") - f1_score([*gold], a, average="macro"))
    found = comparison.compare(table(gold, first, writers), table(gold, second, writers))
    assert found.macro_f1.difference == pytest.approx(gaps[0])
    assert found.macro_f1.p == pytest.approx(np.mean(np.abs(gaps) >= gaps[0] - 1e-9), abs=0.025)
    assert found.accuracy.test == "permutation by writer"


@pytest.mark.parametrize("per_writer", [1, 3])
def test_p_does_not_depend_on_which_model_comes_first(per_writer):
    a, b = guesses(80, per_writer, seed=1), guesses(80, per_writer, skill=0.45, seed=2)
    forth, back = comparison.compare(a, b), comparison.compare(b, a)
    assert (forth.macro_f1.p, forth.accuracy.p) == (back.macro_f1.p, back.accuracy.p)


@pytest.mark.parametrize("metric", ["macro_f1", "accuracy"])
def test_an_unpaired_test_is_mirrored_when_the_models_change_places(metric):
    a, b = guesses(80, 1, seed=1), guesses(90, 1, skill=0.45, seed=2)
    forth = comparison.compare_unpaired(a, b, metric)
    back = comparison.compare_unpaired(b, a, metric)
    assert (forth.p, forth.low, forth.high) == pytest.approx((back.p, -back.high, -back.low))


def test_many_rows_from_one_writer_are_one_piece_of_evidence():
    gold, before = "A" * 60 + "BB", "B" * 62
    assert comparison.compare(table(gold, before), table(gold, gold)).macro_f1.exceeds_noise
    writers = "w" * 60 + "xy"
    found = comparison.compare(table(gold, before, writers), table(gold, gold, writers))
    assert (found.macro_f1.p, found.accuracy.p) == (1, 1)


def test_the_interval_is_paired():
    a = guesses(2000)
    b = a.assign(predicted=a["predicted"].where(a.index >= 200, a["gold"]))
    change = (b["gold"] == b["predicted"]) * 1.0 - (a["gold"] == a["predicted"])
    expected = stats.ttest_1samp(change, 0).confidence_interval()
    found = comparison.compare(a, b).accuracy
    assert (found.low, found.high) == pytest.approx(expected, abs=0.002)


def test_unpaired_interval_equals_welchs():
    a, b = guesses(1500), guesses(900, skill=0.5, seed=1)
    right_a, right_b = ((rows["gold"] == rows["predicted"]) * 1.0 for rows in (a, b))
    expected = stats.ttest_ind(right_b, right_a, equal_var=False).confidence_interval()
    found = comparison.compare_unpaired(a, b, "accuracy")
    assert (found.low, found.high) == pytest.approx(expected, abs=0.006)
    assert found.exceeds_noise == (expected.low > 0)


def test_a_model_does_not_differ_from_itself_nor_compare_with_a_stranger():
    rows = guesses()
    same = comparison.compare(rows, rows).macro_f1
    assert (same.low, same.high, same.p) == (0, 0, 1)
    assert comparison.compare(rows, rows.assign(id="other" + rows["id"])) is None


def test_changes_by_label_by_hand():
    changes = comparison.changes_by_label(table("AAABB", "BBAAB"), table("AAABB", "AABAB"))
    assert changes.to_dict("list") == {
        "gold": ["A", "B"],
        "fixed": [2, 0],
        "broken": [1, 0],
        "both right": [0, 1],
        "both wrong": [0, 1],
        "n": [3, 2],
    }


def test_holm_by_hand():
    assert comparison.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_pairing_keeps_the_essays_and_labels_in_both():
    found = pairing.pair(table("AABBC", "ACBBC"), table("AABB", "BABA"))
    assert found.paired
    assert found.labels == ["A", "B"]
    assert ["".join(rows["predicted"]) for rows in (found.a, found.b)] == ["ACBB", "BABA"]


def test_two_corpora_that_both_count_from_zero_are_not_paired():
    a, b = table("AABBC", "AABBC"), table("ABABD", "ABABD")
    found = pairing.pair(a, b)
    assert (found.paired, found.labels, len(found.a), len(found.b)) == (False, ["A", "B"], 4, 4)
    texts = [pd.Series(list(letters), a["id"]) for letters in ("vwxyz", "VWXYZ", "vwXYZ")]
    assert not pairing.pair(a, a, texts[:2]).paired
    assert pairing.pair(a, a, texts[::2]).a["id"].tolist() == ["0", "1"]


def test_choosing_among_shared_labels():
    rows = table("AAA", "CCB").assign(p_A=[0.1, np.nan, 0.1], p_B=[0.3, np.nan, 0.6])
    chosen = pairing.choose_among(rows.assign(p_C=[0.6, np.nan, 0.3], confidence=0.6), ["A", "B"])
    assert chosen["predicted"].tolist() == ["B", "C", "B"]
    assert chosen["confidence"][0] == pytest.approx(0.3 / (0.1 + 0.3))


def test_an_essay_is_paired_by_its_text_under_another_id():
    a = table("AAB", "ABB")
    b = table("BAA", "BAA").assign(id=["x/2", "x/1", "y/0"])
    sums = [pd.Series(list("pqr"), a["id"]), pd.Series(list("rqz"), b["id"])]
    found = pairing.pair(a, b, sums)
    assert (found.a["id"].tolist(), found.b["id"].tolist()) == (["1", "2"], ["x/1", "x/2"])
    assert comparison.outcomes(found.a, found.b).tolist() == ["fixed", "both right"]


def test_a_changed_cell_holds_what_entered_or_left_it():
    rows = {"a": table("AAAAB", "BBACB"), "b": table("AAAAB", "BABCB")}
    essays = rows["a"].assign(checksum=None)
    run = SimpleNamespace(labels=list("ABC"), essays=essays, predictions=rows.get)
    found = pairing.compare_runs(run, "a", run, "b", restrict=False, by_family=False)
    moved = found.select(1, comparison.OUTCOMES, "A", "B")
    assert moved[["id", "predicted", "other", "outcome"]].to_numpy().tolist() == [
        ["1", "A", "B", "fixed"],
        ["2", "B", "A", "broken"],
    ]


def test_leaderboard_tells_real_differences_from_noise():
    base = guesses(800)
    models = {
        "mine": guesses(800, skill=0.9, seed=1),
        "stacked": base.assign(predicted=base["predicted"].where(base.index > 2, base["gold"])),
        "sentence-features": guesses(800, skill=0, seed=2),
        "document": base,
    }
    board = leaderboard.leaderboard(models, "document")
    assert board["model"].tolist() == ["document", "sentence-features", "stacked", "mine"]
    assert board["verdict"].tolist() == ["reference", "worse", "within noise", "better"]
    printed = table_2.formatted(board)
    assert printed["Published"].tolist() == ["0.8818", "0.8747", "0.8363", "0.8828", ""]
    assert printed.loc[0, "Macro-F1 (95%)"] == ""


@pytest.mark.parametrize(
    ("layout", "kind", "expected"),
    [("nli-2017", "split", True), ("nli-2017", "folds", False), ("toefl11", "split", False)],
)
def test_only_the_2017_test_set_is_comparable(layout, kind, expected):
    info = {"corpus": {"layout": layout}, "evaluation": {"kind": kind}}
    assert published.comparable(info) is expected


def test_handicaps_are_only_those_that_the_corpus_has():
    like_toefl = pd.DataFrame({"gold": ["A", "B"] * 6000, "n_tokens": 335, "level": "high"})
    assert table_2.harder_than_paper(like_toefl) == {}
    small = pd.DataFrame({"gold": [*"AAAB"], "n_tokens": 200, "level": ["C1", "B2.ii", "C2", "B1"]})
    figures = " ".join(table_2.harder_than_paper(small).values())
    for part in ("4 against 12,100", "200 tokens", "75% are", "from 1 to 3"):
        assert part in figures
