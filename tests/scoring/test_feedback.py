"""Marks in their phrases, a teacher's decisions about them, and the sheet that a student gets."""

from dataclasses import replace

import lxml.html
import pytest

from nli_core.report.feedback import feedback_sheets
from nli_core.results import PatternMatch, Score
from nli_core.scoring.batch import FileResult, results_table
from nli_core.scoring.classroom import marks_summary
from nli_core.scoring.phrases import phrase_of
from nli_core.scoring.review import Review, marks_by_key


def marked(text, *marks):
    """A score with a mark for each `(words, correction, *suggestions)`."""
    matches = []
    for number, (words, correction, *suggestions) in enumerate(marks):
        start = text.index(words)
        name = f"rule-{number}"
        match = PatternMatch(name, "error", name, start, start + len(words), correction, "Why.")
        matches.append(replace(match, suggestions=suggestions))
    return Score("Polish", {"Polish": 1.0}, "ensemble", text, 0, {}, [], patterns=matches)


def sheet_of(score):
    return lxml.html.fromstring(feedback_sheets({"Al": score}))


@pytest.mark.parametrize(
    ("text", "mark", "expected"),
    [
        (
            "Although she is young, but she works hard every day.",
            (", but", ","),
            "“…she is young, but she works hard…” → “…she is young, she works hard…”",
        ),
        (
            "Yes. She bought car. It is red.",
            ("car", None, "a car", "the car"),
            "“She bought car.” → perhaps “She bought a car.” or “She bought the car.”",
        ),
        ("Hi\nI'm agree\nBye", ("'m agree", " agree"), "“I'm agree” → “I agree”"),
        ("We can to go.", ("to", ""), "“We can to go.” → “We can go.”"),
        ("It is so so.", ("so so", None), "“It is [so so].”"),
    ],
)
def test_a_correction_is_shown_in_its_phrase(text, mark, expected):
    score = marked(text, mark)
    assert str(phrase_of(score, score.patterns[0])) == expected


def test_a_corrected_phrase_repeats_no_other_error_and_only_new_words_stand_out():
    score = marked("She live in big city now.", ("She live", "She lives"), ("big city", None))
    first, second = (phrase_of(score, match) for match in score.patterns)
    assert first.advice == [("She ", "lives", " in…")]
    assert str(second.written) == "…in big city now."


def test_decisions_follow_their_marks_through_an_edit_elsewhere():
    text = "Well, all of us know that she live in a town, and bought car."
    marks = ("live", "lives"), ("car", None, "a car", "the car")
    first, second = marks_by_key(marked(text, *marks))
    review = Review({first}, {second: "her car"})
    (kept,) = review.apply(marked(f"A title\n\n{text}", *marks)).patterns
    assert (kept.id, kept.correction, kept.suggestions) == ("rule-1", "her car", ["her car"])


def test_of_two_marks_in_the_same_words_one_can_be_dismissed():
    line = "Everybody knows it depends of the weather today. "
    score = marked(line * 2, ("depends of", "depends on"))
    (first,) = score.patterns
    second = replace(first, start=first.start + len(line), end=first.end + len(line))
    score = replace(score, patterns=[first, second])
    assert Review({list(marks_by_key(score))[1]}).apply(score).patterns == [first]


def test_marks_on_one_phrase_keep_their_numbers_apart_and_lose_no_text():
    text = "I have many friend here <now>."
    score = marked(text, ("many friend here", None), ("friend", "friends"), ("now", None))
    (essay,) = sheet_of(score).find_class("essay")
    assert essay.text_content() == "I have many friend here1, 2 <now3>."


def test_a_sheet_says_which_corrections_are_only_suggestions():
    score = marked("She live here. We saw car.", ("live", "lives"), ("car", None, "a car", "cars"))
    advice = [line.text_content() for line in sheet_of(score).xpath("//*[@class='advice']//p")]
    assert advice == ["She lives here.", "perhaps We saw a car.", "or We saw cars."]


def test_a_text_in_another_language_is_not_called_free_of_errors(tiny_run):
    german = tiny_run.score("Der Hund läuft heute schnell nach Hause. " * 12)
    english = tiny_run.score("My friend likes the old book.")
    assert "not checked" in marks_summary(german)
    assert "not checked" in sheet_of(german).text_content()
    assert marks_summary(english) == "no common error"
    table = results_table(tiny_run, [FileResult("de", german), FileResult("en", english)])
    assert list(table["n_errors"].fillna(-1)) == [-1, 0]
