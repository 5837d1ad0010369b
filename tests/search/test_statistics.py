"""Planted differences are found, and what only looks like one is not."""

import numpy as np
import pytest
from scipy import sparse, stats

from nli_core import L1LensError
from nli_core.analysis.inference import frequency
from nli_core.search.contrasting import Contrast
from nli_core.search.searching import Search
from tests.search import made

GOLD = np.repeat(["A", "B", "C"], [20, 50, 70])


@pytest.fixture
def essays():
    rng = np.random.default_rng(0)
    return [made.writing(rng, rng.integers(100, 300)) for _ in GOLD]


def with_word(essays, word, chosen, times=2):
    return [own + [word] * times * bool(use) for own, use in zip(essays, chosen, strict=True)]


def test_rates_by_hand():
    essays = [["a", "b", "a", ","], ["b", "b"], ["a", "c", "c", "c", "c"], ["c"] * 4]
    found = Search(made.index(essays, "XXXY", writer=["u", "v", "u", "w"]), "a").to_dict()
    x, y = found["by_l1"]["X"], found["by_l1"]["Y"]
    assert (found["query"], found["hits"], found["p"]) == ("a", 3, 1)
    assert list(x) == ["hits", "words", "per_1000", "low", "high", "writers", "writers_using"]
    assert [x[key] for key in ("hits", "words", "writers", "writers_using")] == [3, 10, 2, 1]
    assert x["low"] < x["per_1000"] == 300 < x["high"]
    assert (y["low"], y["high"]) == pytest.approx((0, 1000 * stats.chi2.ppf(0.975, 2) / 2 / 4))


def test_planted_overuse_and_underuse_are_found(essays):
    index = made.index(with_word(with_word(essays, "more", GOLD == "A"), "less", GOLD != "A"), GOLD)
    assert Search(index, "more").answer.startswith("A writers use it more than the others")
    assert Search(index, "less").answer.startswith("A writers use it less than the others")
    assert "within noise" in Search(index, "w3").answer
    for other, n_other in ((None, 120), ("B", 50)):
        found = Contrast(index, "A", other)
        rows = found.only("words").findings.set_index("feature")
        assert np.sign(rows["log_ratio"]).to_dict() == {"more": 1, "less": -1}
        assert rows.loc["more", ["writers_l1", "writers_other"]].tolist() == [20, 0]
        assert rows.loc["less", ["writers_l1", "writers_other"]].tolist() == [0, n_other]
        assert found.rows["q"].is_monotonic_increasing


@pytest.mark.slow
@pytest.mark.parametrize("others", [0, 4, 30])
@pytest.mark.parametrize("n_essays", [1, 20])
def test_one_writer_who_uses_a_word_200_times_is_no_finding(essays, others, n_essays):
    essays = with_word(essays, "pet", np.isin(range(140), np.linspace(0, 139, others).round()), 1)
    essays += [essays[1] + ["pet"] * (200 // n_essays)] * n_essays
    writers = [*map(str, range(140)), *["keen"] * n_essays]
    index = made.index(essays, [*GOLD, *"A" * n_essays], writer=writers)
    found = Search(index, "pet")
    assert found.p > 0.05
    assert found.by_l1["low"]["A"] <= found.by_l1["high"]["B"]
    assert "One writer has 200 of the" in found.warnings[0]
    assert "pet" not in set(Contrast(index, "A").findings["feature"])


@pytest.mark.slow
def test_shuffled_labels_give_p_below_5_percent_about_5_percent_of_the_time(essays):
    rng, words = np.random.default_rng(1), np.array([len(own) for own in essays], float)
    counts = np.array([[own.count(word) for own in essays] for word in made.VOCABULARY[:200:5]])
    groups = np.unique(GOLD, return_inverse=True)[1]
    cells = frequency.Cells.of(words, np.arange(len(words)))
    p = [frequency.difference(hits, rng.permutation(groups), cells).p for hits in [*counts] * 20]
    assert 0.03 < np.mean(np.array(p) < 0.05) < 0.07


def test_a_contrast_of_shuffled_labels_nearly_always_finds_nothing(essays):
    rng, index = np.random.default_rng(2), made.index(essays, GOLD)
    found = 0
    for _ in range(40):
        index.essays["gold"] = rng.permutation(GOLD)
        found += not Contrast(index, "A").findings.empty
    assert found <= 2


@pytest.mark.parametrize("sizes", [[200], [120, 60, 20], [4] * 50])
def test_the_curve_agrees_with_real_shuffles_within_strata(sizes):
    rng, strata = np.random.default_rng(3), np.repeat(np.arange(len(sizes)), sizes)
    words, side = rng.integers(100, 400, 200), rng.random(200) < 0.15 + 0.3 * (strata % 2)
    hits = rng.poisson(words * np.where(side, 0.0038, 0.003) * (1 + strata % 2))
    cells = frequency.Cells.of(words, np.arange(200), strata)
    surplus = frequency.Surplus(sparse.csr_array(hits[:, None]), cells)
    capped, real, sums = surplus.capped.toarray()[:, 0], 0, 0
    for own in (strata == one for one in range(len(sizes))):
        scores = (capped - words * capped[own].sum() / words[own].sum())[own] / words[own] ** 0.5
        scores -= scores.mean()
        real += scores @ side[own]
        sums += rng.permuted(np.tile(scores, (40_000, 1)), axis=1) @ side[own]
    assert surplus.test(side)[1][0] == pytest.approx(np.mean(abs(sums) >= abs(real)), rel=0.3)


def test_intervals_hold_the_true_rate_when_writers_differ():
    rng, group = np.random.default_rng(4), np.repeat(np.arange(1000), 40)
    words = rng.integers(100, 500, len(group))
    hits = rng.poisson(words * 0.005 * rng.gamma(1, size=len(group)))
    table = frequency.rates(hits, words, group, np.arange(len(group)))
    assert 0.93 < ((table["low"] < 5) & (table["high"] > 5)).mean() < 0.99


@pytest.mark.slow
@pytest.mark.parametrize("repeated", [False, True])
def test_longer_essays_are_not_more_use(repeated):
    rng = np.random.default_rng(5)
    long = [made.writing(rng, 100) * 4 if repeated else made.writing(rng, 400) for _ in range(60)]
    index = made.index(long + [made.writing(rng, 100) for _ in range(60)], "A" * 60 + "B" * 60)
    assert Contrast(index, "A", "B").findings["feature"].tolist() == []
    assert np.mean([Search(index, word).p < 0.05 for word in made.VOCABULARY[::10]]) <= 0.125


def test_splits_by_a_kept_column():
    essays = [["a", "b"], ["a", "a"], ["b", "b"], ["a", "b"]]
    found = Search(made.index(essays, "XYXY", meta_year=["10", "9", "9", None]), "a")
    assert found.split("year").fillna("all")[["value", "l1", "hits", "words"]].values.tolist() == [
        ["9", "all", 2, 4],
        ["9", "X", 0, 2],
        ["9", "Y", 2, 2],
        ["10", "all", 1, 2],
        ["10", "X", 1, 2],
        ["(blank)", "all", 1, 2],
        ["(blank)", "Y", 1, 2],
    ]
    with pytest.raises(L1LensError, match="one of: year"):
        found.split("level")


def test_lines_sort_by_context_and_forms_are_counted():
    essays = [text.split() for text in ("z go b", "m goes a", "a Go c")]
    found = Search(made.index(essays, "XXY"), "go*")
    assert found.lines(order="left")["before"].tolist() == ["a ", "m ", "z "]
    assert found.lines(order="right")["after"].tolist() == [" a", " b", " c"]
    again = Search(made.index([["a", "a"], ["a", "a"]], "XY"), "a").lines(order="mixed")
    assert set(again["id"][:2]) == {"e0", "e1"} and not again.duplicated().any()
    assert found.lines("Y")["match"].tolist() == ["Go"]
    assert found.forms().values.tolist() == [["go", 2, 2], ["goes", 1, 1]]
    assert found.marks("e1") == [(2, 6)]


def test_names_are_hidden_unless_asked_for(essays):
    index = made.index(with_word(essays, "Poland", GOLD == "A", 1), GOLD)
    assert "poland" not in set(Contrast(index, "A").rows["feature"])
    assert Contrast(index, "A", names=True).rows["feature"][0] == "poland"


def test_too_many_hits_are_sampled_for_lines_but_all_counted(essays, monkeypatch):
    monkeypatch.setattr("nli_core.search.searching.MOST_LINES", 100)
    found = Search(made.index(essays, GOLD), "[]")
    assert (found.hits, len(found.lines())) == (sum(map(len, essays)), 100)
    assert "sample of 100" in found.notes[0]


def test_users_text_stays_text_in_a_notebook(essays):
    index = made.index(with_word(essays, "<i>", GOLD == "A"), np.where(GOLD == "A", "<u>", GOLD))
    for shown in (Search(index, "<i>")._repr_html_(), Contrast(index, "<u>")._repr_html_()):
        assert "&lt;i&gt;" in shown and "<i>" not in shown and "<u>" not in shown
