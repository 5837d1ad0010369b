import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nli_core.errors import L1LensError
from nli_core.scoring.before_after import compare_scores
from nli_core.scoring.differences import (
    changed_words,
    count_changed_words,
    is_edited_version,
    link_sentences,
)

seeded = settings(derandomize=True, max_examples=150, database=None, deadline=None)
texts = st.text("ab AB.,'\n", max_size=25)

A, B, C = "My friend likes the old book.", "A student sells the lamp.", "We walk home at night."
TEXT = f"{A} {B}\n\n{C}"


def edits(old, new):
    return [tuple(piece) for piece in changed_words(old, new) if piece.is_changed]


@pytest.mark.parametrize(
    ("old", "new", "expected", "n_words"),
    [
        ("It depends of you.", "It depends on you.", [("of", "on")], 1),
        ("She bought car.", "She bought a new car.", [("", "a new ")], 2),
        ("I am agree.", "I agree.", [("am ", "")], 1),
        ("Yes , we do.", "Yes, we do.", [(" ", "")], 0),
        ("One.\n\nTwo.", "One. Two.", [("\n\n", " ")], 0),
        ("We don't go, no", "WE DON'T GO, no", [("We don't go", "WE DON'T GO")], 3),
    ],
)
def test_changed_words_are_those_that_a_reader_would_name(old, new, expected, n_words):
    assert edits(old, new) == expected
    assert count_changed_words(changed_words(old, new)) == n_words


@seeded
@given(texts, texts)
def test_the_pieces_join_up_to_both_texts(old, new):
    pieces = changed_words(old, new)
    assert "".join(piece.old for piece in pieces) == old
    assert "".join(piece.new for piece in pieces) == new


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ([A, B.upper(), C], [([0], [0]), ([1], [1]), ([2], [2])]),
        ([A, "Nothing else matters.", C], [([0], [0]), ([1], [1]), ([2], [2])]),
        ([A, C], [([0], [0]), ([1], []), ([2], [1])]),
        (["Hello.", A, B, C], [([], [0]), ([0], [1]), ([1], [2]), ([2], [3])]),
        ([C, A, B], [([2], [0]), ([0], [1]), ([1], [2])]),
        (["My friend likes it.", "The old book.", B, C], [([0], [0, 1]), ([1], [2]), ([2], [3])]),
        ([A, "A student sells the lamp, and we walk home."], [([0], [0]), ([1, 2], [1])]),
        (["A student sells a lamp.", C], [([0], []), ([1], [0]), ([2], [1])]),
    ],
    ids=["recased", "rewritten", "removed", "added", "moved", "split", "joined", "two edits"],
)
def test_each_sentence_is_linked_to_what_it_became(new, expected):
    assert [(link.old, link.new) for link in link_sentences([A, B, C], new)] == expected


@seeded
@given(st.lists(texts, max_size=6), st.lists(texts, max_size=6))
def test_every_sentence_is_in_one_link_and_the_new_ones_in_order(old, new):
    links = link_sentences(old, new)
    assert sorted(index for link in links for index in link.old) == list(range(len(old)))
    assert [index for link in links for index in link.new] == list(range(len(new)))


def test_an_edit_is_told_from_another_text():
    assert is_edited_version(TEXT, TEXT.replace("old", "new").upper())
    assert not is_edited_version(TEXT, "My sister likes the town, and the sea is at the door.")


@pytest.mark.parametrize(
    "edited",
    [
        TEXT.replace("A student", "Indeed, a student"),
        TEXT.upper(),
        f"{C} {A}\n\n{B}\n",
        f"{A} Nowadays, it rains. {B}",
        f"{A}\n\nPage 2\n\n{B} {C}",
        "Hello.",
    ],
)
def test_the_sentences_moves_add_up_to_the_change_in_the_probabilities(tiny_run, edited):
    before, after = (tiny_run.score(text, as_essay=False) for text in (TEXT, edited))
    comparison = compare_scores(before, after)
    label, against = comparison.default_pair()
    odds = [score.probabilities[label] / score.probabilities[against] for score in (before, after)]
    whole = math.log(odds[1] / odds[0])
    assert whole >= 0
    assert comparison.moves(label, against)["move"].sum() == pytest.approx(whole, abs=1e-4)
    assert comparison.move(label, against) == pytest.approx(whole, abs=1e-4)
    assert "".join(piece.new for piece in comparison.pieces) == edited
    for passage in comparison.passages:
        assert edited[slice(*passage.span)] == "".join(piece.new for piece in passage.words)


def test_a_planted_word_moves_its_own_sentence_towards_its_l1(tiny_run):
    edited = TEXT.replace("A student", "Indeed, a student")
    comparison = compare_scores(tiny_run.score(TEXT), tiny_run.score(edited))
    moves = comparison.moves("Italian", "German")
    assert list(moves["status"]) == ["unchanged", "changed", "unchanged"]
    assert moves["move"].idxmax() == 1 and moves["move"][1] > 0
    assert not comparison.is_reordered


def test_shuffled_sentences_are_no_changed_words(tiny_run):
    comparison = compare_scores(tiny_run.score(TEXT), tiny_run.score(f"{B} {C}\n\n{A}"))
    assert comparison.is_reordered
    assert not any(piece.is_changed for piece in comparison.pieces)


def test_scores_by_two_models_are_refused(tiny_run):
    essay_id, text = next(iter(tiny_run.texts().items()))
    held_out = tiny_run.score(text)
    assert held_out.corpus_essay == essay_id
    with pytest.raises(L1LensError, match="same fitted model"):
        compare_scores(held_out, tiny_run.score(f"{text} {A}", as_essay=False))
