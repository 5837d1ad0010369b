"""Aligning and typing corrections, on model-written text and cases worked by hand."""

import io
import random
from dataclasses import replace

import pytest

from nli_core.annotate.cache import parse_corpus
from nli_core.annotate.download import find_pipeline
from nli_core.annotate.edits import _errant_classifier, with_edits
from nli_core.corpus.types import Correction, Mark

pytestmark = pytest.mark.slow


def edits(text, corrected, marks=None, language="en"):
    pipeline = find_pipeline("en_core_web_sm")
    parses = parse_corpus([text], pipeline, keep=False)
    correction = None if corrected is None else Correction(corrected, marks)
    return with_edits(parses, [correction], replace(pipeline, language=language), keep=False)[
        0
    ].edits


def test_the_example_of_errants_own_manual():
    assert edits("This are gramamtical sentence.", "This is a grammatical sentence.") == (
        (5, 8, "are", "is", "R:VERB:SVA", None),
        (9, 9, "", "a", "M:DET", None),
        (9, 20, "gramamtical", "grammatical", "R:SPELL", None),
    )


def test_places_are_those_of_the_text_as_given():
    text = "\u200bWell…  it’s\tﬁne.\n\nShe has the two dog\nWe left."
    found = edits(text, "Well... it's fine. She has two dogs. We left.")
    assert [(text[e.start : e.end], e.correction, e.type) for e in found] == [
        ("the", "", "U:DET"),
        ("dog", "dogs", "R:NOUN:NUM"),
        ("", ".", "M:PUNCT"),
    ]
    assert found[-1].start == text.index("\nWe")


def test_no_change_is_not_the_same_as_no_correction():
    text = "Mr. Li, e.g., can't come at 5.30 (well-known)."
    assert edits(text, "Mr . Li , e . g . , ca n't come at 5.30 ( well - known ) .") == ()
    assert edits(text, None) is None


def test_an_examiners_mark_stays_one_edit_and_keeps_its_code():
    text, corrected = "I look to car. Bye", "I see the car. Bye ."
    marks = (Mark(0, 9, 0, 5, "RV"), Mark(10, 10, 6, 9, "MD"), Mark(18, 18, 18, 20, "MP"))
    found = edits(text, corrected, marks)
    assert [(e.start, e.original, e.correction, e.code) for e in found] == [
        (2, "look to", "see", "RV"),
        (10, "", "the", "MD"),
        (18, "", ".", "MP"),
    ]
    assert [e.type for e in found[1:]] == ["M:DET", "M:PUNCT"]


def test_a_mark_inside_a_token_takes_in_the_whole_token():
    marks = (Mark(5, 6, 5, 5, "UP"), Mark(16, 19, 15, 18, "S"))
    found = edits("Buy 1,000 cats, ect. today", "Buy 1000 cats, etc. today", marks)
    assert [(e.original, e.correction) for e in found] == [("1,000", "1000"), ("ect", "etc")]


def test_another_language_gets_the_operation_and_the_part_of_speech():
    text = "yesterday he sat in chair and always was sad"
    found = edits(text, "Yesterday he sat on the chair and was always sad", language="xx")
    assert [e.type for e in found] == ["R:ORTH", "R:PREP", "M:DET", "R:WO"]


@pytest.mark.parametrize("seed", range(4))
def test_applying_the_edits_gives_the_corrected_words(seed):
    rng, words = (
        random.Random(seed),
        ["the", "a", "cat", "dogs", "ran", "sleeps", "in", "to", "we", ",", ".", "And"],
    )
    old = rng.choices(words, k=150)
    new = [w for word in old for w in rng.choices([[word], [], rng.sample(words, 2)], [5, 1, 1])[0]]
    new[50:50] = ["new"] * 130 * seed  # Longer than anything that is aligned.
    text = " ".join(old)
    for edit in reversed(edits(text, " ".join(new))):
        assert text[edit.start : edit.end] == edit.original
        text = f"{text[: edit.start]} {edit.correction} {text[edit.end :]}"
    assert text.split() == new


@pytest.mark.parametrize("locale_encoding", ["cp1253", "cp932", "cp1252"])
def test_errants_word_list_is_read_as_utf_8_in_any_locale(monkeypatch, locale_encoding):
    def open_in_locale(file, mode="r", *args, **named):
        if "b" not in mode and len(args) < 2:
            named.setdefault("encoding", locale_encoding)
        return io.open(file, mode, *args, **named)  # noqa: UP020

    monkeypatch.setattr("builtins.open", open_in_locale)
    _errant_classifier.cache_clear()
    # A word that the list lacks would make this a misspelling.
    [edit] = edits("We sat in the café.", "We sat in the cave.")
    assert edit.type == "R:NOUN"
