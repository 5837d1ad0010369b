from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from nli_core.corpus import Corpus, Essay, read_corpus
from nli_core.corpus.duplicates import duplicate_groups, near_duplicates
from nli_core.fitting.settings import Settings
from nli_core.training.essays import select_essays

BEGINNERS = Path(__file__).parents[1] / "fixtures" / "corpora" / "beginners.csv"


def random_texts(count, seed=0):
    words = np.random.default_rng(seed).integers(2000, size=(count, 120))
    return {f"t{number:04}": " ".join(f"w{w}" for w in row) for number, row in enumerate(words)}


def trigrams(text):
    words = text.split()
    return {*zip(words, words[1:], words[2:], strict=False)}


def test_similarity_is_that_of_the_word_trigrams():
    pairs = near_duplicates({"a": "a b c d e f g", "b": "a b c d e f x", "c": "g f e d c b a"})
    assert pairs.to_numpy().tolist() == [["a", "b", pytest.approx(4 / 6)]]


def test_case_punctuation_and_spacing_do_not_hide_a_copy():
    pairs = near_duplicates({"a": "Well, I like it. So there!", "b": "well I  LIKE it\nso there"})
    assert pairs["similarity"].tolist() == [1]


def test_it_finds_what_comparing_every_pair_finds():
    texts = random_texts(60)
    for number, (key, text) in enumerate(list(texts.items())[:30]):
        step = 3 + number
        texts[f"{key}-copy"] = " ".join(w if i % step else "x" for i, w in enumerate(text.split()))
    every = {
        pair: [trigrams(texts[key]) for key in pair] for pair in combinations(sorted(texts), 2)
    }
    expected = {
        pair: len(a & b) / len(a | b)
        for pair, (a, b) in every.items()
        if 2 * len(a & b) >= min(len(a), len(b))
    }
    found = {(a, b): value for a, b, value in near_duplicates(texts).itertuples(index=False)}
    assert 20 < len(expected) < 30
    assert found == pytest.approx(expected)


def test_a_draft_and_an_edited_short_answer_are_copies_and_a_quoted_phrase_is_not():
    essay, other = (text.split() for text in random_texts(2).values())
    short = other[:28]
    edited = ["x" if place % 7 == 3 else word for place, word in enumerate(short)]
    texts = {"essay": essay, "draft": essay[:35], "phrase": essay[50:62], "a": short, "b": edited}
    pairs = near_duplicates({name: " ".join(words) for name, words in texts.items()})
    assert sorted(pairs[["id_a", "id_b"]].to_numpy().tolist()) == [["a", "b"], ["draft", "essay"]]


def test_a_prompt_given_as_an_answer_does_not_join_all_who_quote_it():
    texts = random_texts(50)
    prompt = " ".join(texts.pop("t0020").split()[:30])
    texts = {name: f"{prompt} {text}" for name, text in texts.items()} | {"t0020": prompt}
    assert len(duplicate_groups(near_duplicates(texts))) <= 3


def test_the_order_of_the_texts_does_not_matter():
    texts = random_texts(20)
    texts |= {f"copy{n}": f"{texts['t0003']} and {n}" for n in range(5)}
    assert near_duplicates(texts).equals(near_duplicates(dict(reversed(texts.items()))))


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["", " ending{}"])
def test_thousands_of_copies_make_one_group_of_few_pairs(ending):
    text = random_texts(1)["t0000"]
    pairs = near_duplicates({str(n): text + ending.format(n) for n in range(2000)})
    assert len(pairs) == 1999
    assert duplicate_groups(pairs)["group"].tolist() == [1] * 2000


@pytest.mark.parametrize(
    "texts", [{}, {"a": "one"}, {"a": "", "b": "..."}, {"a": "no", "b": "yes"}]
)
def test_no_duplicates_gives_an_empty_table_with_its_columns(texts):
    pairs = near_duplicates(texts)
    assert (len(pairs), list(pairs)) == (0, ["id_a", "id_b", "similarity"])
    assert duplicate_groups(pairs).empty


def groups_of(texts):
    return duplicate_groups(near_duplicates(texts)).groupby("group")["id"].agg(set).tolist()


def test_beginners_who_share_a_formula_are_all_trained_on():
    chosen = select_essays(read_corpus(BEGINNERS), Settings())
    assert (len(chosen.essays), len(chosen.labels), chosen.notes) == (170, 4, [])


def test_real_copies_are_found_among_formulas():
    texts = {essay.id: essay.text for essay in read_corpus(BEGINNERS).essays}
    texts["same"] = texts["Ge1"].upper()
    texts["edited"] = texts["Ge0"].replace("white", "grey")
    texts["longer"] = texts["Ge3"] + " Thank you."
    assert groups_of(texts) == [{"Ge0", "edited"}, {"Ge1", "same"}, {"Ge3", "longer"}]


def test_a_beginners_text_is_a_copy_when_continued_or_misspelt():
    texts = {essay.id: essay.text for essay in read_corpus(BEGINNERS).essays}
    texts["continued"] = texts["Ge0"] + " Yesterday I went to the zoo and saw an elephant."
    texts["misspelt"] = texts["Ge1"].replace("years", "yeers").replace("live", "life")
    assert groups_of(texts) == [{"Ge0", "continued"}, {"Ge1", "misspelt"}]


def test_a_long_template_is_no_copy():
    frame = random_texts(1)["t0000"].split()
    filled = {
        str(n): " ".join(word if at % 15 else f"own{n}" for at, word in enumerate(frame))
        for n in range(60)
    }
    assert groups_of(filled) == []


def test_a_class_that_copied_one_essay_with_small_changes_is_one_group():
    texts, rng = random_texts(80), np.random.default_rng(0)
    copies = {}
    for n in range(16):
        words = texts["t0000"].split()
        for at in rng.choice(len(words), 5, replace=False):
            words[at] = f"own{n}"
        copies[f"copy{n}"] = " ".join(words)
    assert groups_of(texts | copies) == [{"t0000", *copies}]


def test_writers_whom_copies_join_are_still_counted_as_writers():
    l1s = ["German", "Polish"] * 20 + ["Greek"] * 20
    texts = list(random_texts(41).values())
    essays = [Essay(str(n), texts[min(n, 40)], l1, f"w{n}") for n, l1 in enumerate(l1s)]
    notes = select_essays(Corpus("c", essays), Settings()).notes
    assert "Greek 20 (whom copies of essays join into 1 group)" in notes[0]
