"""A topic is no finding, a habit is one, and groups and filters choose who is compared."""

import numpy as np
import pytest
from scipy import sparse

from nli_core import L1LensError
from nli_core.analysis.inference import frequency
from nli_core.analysis.inference.strata import strata_of
from nli_core.search.contrasting import Contrast
from nli_core.search.searching import Search
from tests.search import made

GOLD = np.repeat(["A", "B"], [60, 80])
MOSTLY = np.where((GOLD == "A") ^ (np.arange(140) % 4 == 0), "travel", "work")


def corpus(prompt, topic=None, gold=GOLD, **columns):
    """Essays on travel say "trip", and A's writers say "own"."""
    rng, topic = np.random.default_rng(0), prompt if topic is None else topic
    essays = [
        made.writing(rng, 120)
        + ["trip"] * rng.poisson(4 * (about == "travel"))
        + ["own"] * rng.poisson(0.2 + 2 * (l1 == "A"))
        for about, l1 in zip(topic, gold, strict=True)
    ]
    return made.index(essays, gold, prompt=prompt, **columns)


def words_found(index, **options):
    return set(Contrast(index, "A", **options).only("words").findings["feature"])


@pytest.mark.parametrize(
    "prompt",
    [
        MOSTLY,
        np.where(MOSTLY == "travel", None, MOSTLY),
        [own.upper() + " " if n % 3 else own for n, own in enumerate(MOSTLY)],
        [f"{own} {n % 15}" for n, own in enumerate(MOSTLY)],
    ],
    ids=["named", "blank", "spelled variously", "tiny strata"],
)
def test_a_topic_is_no_finding_and_a_habit_is(prompt):
    index = corpus(prompt, MOSTLY)
    assert words_found(index) == {"own"}
    assert words_found(index, adjust="none") == {"own", "trip"}
    topic, plain = Search(index, "trip"), Search(index, "trip", adjust="none")
    assert plain.p < 0.001 and topic.p > 0.05 and topic.by_l1.equals(plain.by_l1)
    assert (
        "The prompt may explain" in topic.warnings[-1] and "Name it in adjust" in plain.warnings[0]
    )
    assert Search(index, "own").answer.startswith("A writers use it more than B writers with the")


@pytest.mark.parametrize("strays", [0, 2])
def test_where_each_l1_has_its_own_prompt_nothing_is_found(strays):
    index = corpus(np.where((GOLD == "A") & (np.arange(140) >= strays), "travel", "work"))
    search, found = Search(index, "own"), Contrast(index, "A")
    assert search.p == 1 and found.findings.empty
    assert all("cannot be separated from prompt" in own.answer for own in (search, found))
    assert "adjust='none'" in found.warnings[0]


def test_an_l1_with_a_prompt_of_its_own_is_named_and_the_others_are_tested():
    gold = np.repeat(["A", "B", "C"], [50, 50, 40])
    index = corpus(np.where(gold == "C", "travel", "work"), gold=gold)
    assert Search(index, "trip").p == 1
    assert Search(index, "own").p < 0.001
    assert Search(index, "own").warnings[0].endswith("from prompt there: C.")


def test_adjust_adds_to_prompt_and_corpus():
    task = np.where(MOSTLY == "travel", 0, 1) + 2 * (np.arange(140) // 4 % 10)  # Not to be binned.
    index = corpus(["p", "q"] * 70, MOSTLY, level=MOSTLY, meta_task=task.astype(str))
    assert "The level may explain" in Search(index, "trip").warnings[0]
    assert words_found(index, adjust=["Level"]) == words_found(index, adjust="task") == {"own"}
    assert Search(index, "own", adjust="level").adjusted == ("prompt", "level")
    assert Search(index, "own", adjust=["none", "level"]).adjusted == ("level",)
    assert words_found(corpus([None] * 140, MOSTLY, meta_corpus=MOSTLY)) == {"own"}
    with pytest.raises(L1LensError, match="adjust one of: prompt, level, task, none"):
        Search(index, "own", adjust="age")


def test_an_examiners_marks_are_adjusted_for_in_the_bins_that_they_are_split_by():
    marks = [f"{n % 5 + 1}.{n % 3 + 1}{'T' * (n % 47 == 0)}" for n in range(140)]
    index = corpus([None] * 140, level=marks)
    bins = Search(index, "own").split("level")["value"].unique()
    assert len(set(strata_of(index.essays, "level").codes)) == len(bins) == 4


def test_a_difference_that_the_prompts_hide_is_found_the_right_way_round():
    rng, rate = np.random.default_rng(1), np.where(MOSTLY == "work", 16, 2) + 3 * (GOLD == "A")
    index = made.index([["x"] * n + ["y"] * 200 for n in rng.poisson(rate)], GOLD, prompt=MOSTLY)
    found, row = Search(index, "x"), Contrast(index, "A").rows.set_index("feature").loc["x"]
    assert found.by_l1["per_1000"].idxmax() == "B" and found.answer.startswith("A writers use it m")
    assert row["log_ratio"] < 0 < row["z"] and "other way round" in Contrast(index, "A").warnings[0]


@pytest.mark.parametrize(("n_prompts", "own", "others"), [(4, 3, 3), (60, 8, 2), (60, 2, 8)])
def test_writers_on_several_prompts_count_once(n_prompts, own, others):
    """2,000 features with strong tastes by writer and by prompt, and none by L1."""
    rng, is_a = np.random.default_rng(2), np.arange(150) < 40
    writer = np.repeat(np.arange(150), np.where(is_a, own, others))
    prompt = (n_prompts * rng.beta(np.where(is_a[writer], 1, 2), 1.5)).astype(int)
    words = rng.integers(100, 400, len(writer))
    tastes = rng.gamma(1, size=(150, 2000))[writer] * rng.gamma(1, size=(n_prompts, 2000))[prompt]
    hits = sparse.csr_array(rng.poisson(words[:, None] * np.geomspace(3e-4, 3e-2, 2000) * tastes))
    p = frequency.Surplus(hits, frequency.Cells.of(words, writer, prompt)).test(is_a[writer])[1]
    assert 0.015 < np.mean(p < 0.05) < 0.065
    assert np.mean(p < 0.001) < 0.003


def test_groups_of_l1s():
    gold = np.repeat(["A", "B", "C", "D"], 35)
    index = corpus([None] * 140, gold=gold)
    each, grouped = Search(index, "own").by_l1, Search(index, "own", l1="a + C")
    hits = each["hits"]
    assert grouped.by_l1["hits"].to_dict() == {
        "A+C": hits["A"] + hits["C"],
        "Other": hits["B"] + hits["D"],
    }
    assert set(grouped.lines("A+C")["l1"]) == set(grouped.lines("C+A")["l1"]) == {"A", "C"}
    assert Search(index, "own", l1=["B+C", "D"]).p > 0.05 > grouped.p
    found = Contrast(index, "A+B", "C")
    assert (found.l1, found.other, found.writers) == ("A+B", "C", (70, 35))
    with pytest.raises(L1LensError, match="B cannot be contrasted with itself"):
        Contrast(index, "A+B", "B+C")


def test_where_takes_lists_and_the_rows_by_essay_add_up():
    level = ["A2", "B1", "B2", None] * 35
    index = corpus(MOSTLY, level=level, meta_hits=np.arange(140).astype(str))
    table = Search(index, "own").per_essay()
    assert list(table) == ["id", "writer", "l1", "hits", "words", "prompt", "level", "hits (kept)"]
    assert table["hits"].tolist() == [text.split().count("own") for text in index.texts]
    for where, chosen in [
        ({"level": ["a2", "B2"]}, table["level"].isin(["A2", "B2"])),
        ({"level": None, "l1": "A"}, table["level"].isna() & (table["l1"] == "A")),
        ({"id": ["e3", "e90"]}, table["id"].isin(["e3", "e90"])),
        ({"hits": 7}, table["id"] == "e7"),
        ({"hits": 7, "level": "A2"}, table["id"] == "none"),
    ]:
        found = Search(index, "own", where)
        assert found.hits == table["hits"][chosen].sum() and found.answer
        assert found.per_essay()["id"].tolist() == table["id"][chosen].tolist()


def test_an_essay_that_was_entered_twice_is_evidence_once():
    rng = np.random.default_rng(3)
    essays = [made.writing(rng, 80) + ["own"] * (n % 3 + (n < 60)) for n in range(140)]
    once, twice = (Search(made.index(essays * n, [*GOLD] * n), "own") for n in (1, 2))
    assert (twice.hits, twice.p) == (2 * once.hits, once.p)
    assert twice.notes == ["In the rates but not in the test: 140 copied essays."]


def test_two_splits_are_crossed_and_add_up():
    index = corpus(MOSTLY, level=["B1", "A2", None, "B1"] * 35)
    found = Search(index, "own")
    rows = found.split(["level", "prompt"]).query("l1.isna()").set_index("value")["hits"]
    assert list(rows.index)[::2] == ["A2 / travel", "B1 / travel", "(blank) / travel"]
    assert rows.sum() == found.hits
    assert rows["B1 / work"] == Search(index, "own", {"level": "B1", "prompt": "work"}).hits
