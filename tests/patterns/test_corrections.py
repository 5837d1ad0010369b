"""Corrections give correct English, and correct English is left alone.

The sentences in `sentences/` are model-written.
"""

import re
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path

import pytest

from nli_core.annotate.download import default_pipeline, find_pipeline
from nli_core.annotate.lexicon import is_misspelt
from nli_core.annotate.parser import parse
from nli_core.annotate.preparing import prepare
from nli_core.patterns import apply_corrections, library
from nli_core.patterns.dictionaries import indefinite_articles, inflect, pair_frequency
from nli_core.patterns.spelling import guess_words

SENTENCES = Path(__file__).parent / "sentences"


def errors_in(*texts):
    parses = parse(list(map(prepare, texts)), find_pipeline(default_pipeline("en")).folder)
    found = library().find_all(parses)
    return [[match for match in matches if match.pattern.kind == "error"] for matches in found]


def lines(name):
    return [line for line in (SENTENCES / name).read_text("utf-8").splitlines() if line]


def test_correct_english_has_no_errors():
    texts = lines("correct.txt")
    assert [text for text, errors in zip(texts, errors_in(*texts), strict=True) if errors] == []


def test_the_correction_or_else_a_suggestion_gives_the_right_form():
    texts, rights = zip(*(line.split("\t") for line in lines("corrections.tsv")), strict=True)
    missed = []
    for text, right, errors in zip(texts, rights, errors_in(*texts), strict=True):
        choices = [
            [one] if one.correction else [replace(one, correction=s) for s in one.suggestions]
            for one in errors
        ]
        results = [apply_corrections(text, chosen) for chosen in product(*choices)]
        if right not in results:
            missed.append((text, results))
    assert missed == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I have a lot of foreign friend.", ["missing-plural"]),
        ("She gave me a advices.", ["uncountable-plural"]),
        ("There is many informations.", ["uncountable-plural"]),
        ("She have car.", ["singular-subject", "missing-article"]),
        ("i want go there.", ["small-i", "missing-to"]),
    ],
)
def test_each_fault_gets_one_mark_of_its_own(text, expected):
    [errors] = errors_in(text)
    assert [match.id for match in errors] == expected
    assert all(one.end <= other.start for one, other in pairwise(errors))


def test_an_explanation_fits_its_match():
    [marry], [other] = errors_in("He will marry with her.", "I live in other country.")
    assert "no preposition" in marry.explanation
    assert "“another”" in other.explanation and "“many”" not in other.explanation


def test_the_tense_around_a_verb_ranks_its_suggestions():
    [past], [present] = errors_in(
        "We met at noon and talked. Then she open the box.", "She open the shop every day."
    )
    assert (past.correction, past.suggestions) == (None, ("she opened", "she opens"))
    assert (present.correction, present.suggestions) == ("She opens", ("She opens",))


def test_a_correction_is_not_safe_if_a_verb_out_of_its_reach_must_change_too():
    [mark] = errors_in("The informations that you gave me last week were wrong.")[0]
    assert (mark.correction, mark.suggestions) == (None, ("information",))


def test_a_noun_is_first_made_plural_where_that_is_usual():
    [students], [job] = errors_in("It is important for student.", "I am looking for job.")
    assert students.suggestions[0] == "for students"
    assert job.suggestions == ("for a job", "for the job", "for jobs")


def test_the_words_around_a_misspelling_rank_its_suggestions():
    assert guess_words("leter", "your", "of", ()).words[0] == "letter"
    assert guess_words("leter", "years", "we", ()).words[0] == "later"
    assert guess_words("tteokbokki", "ate", "and", ()).words == []


def test_dictionary_lookups():
    forms = [("dye", "VBG"), ("run", "VBN"), ("wake", "VBN"), ("stay", "VBN"), ("lecture", "NNS")]
    assert [inflect(*form) for form in forms] == ["dyeing", "run", "woken", "stayed", "lectures"]
    assert inflect("zzzz", "VBD") is None
    words = ["ewe", "honest", "useable", "herb"]
    assert list(map(indefinite_articles, words)) == [("a",), ("an",), ("a",), ("an", "a")]
    # The first two are in different halves of their file.
    assert pair_frequency("in", "order") > pair_frequency("zoom", "range") > 0
    assert pair_frequency("order", "zzzz") == 0


@pytest.mark.corpus
def test_a_correction_in_real_text_glues_no_words_and_ends_its_match(real_corpus):
    tokenised = real_corpus("jfleg/dev.src").read_text("utf-8").splitlines()
    texts = [re.sub(r" (?=[,.;:!?]|n't|'\w)", "", line.strip()) for line in tokenised]
    found = errors_in(*texts)
    marks = [match for errors in found for match in errors]
    assert sum(bool(match.suggestions) for match in marks) > 0.9 * len(marks) > 500
    assert all(a.end <= b.start for errors in found for a, b in pairwise(errors))

    cases = [
        (text, match)
        for text, errors in zip(texts, found, strict=True)
        for match in errors
        if match.correction is not None
    ]
    corrected = [apply_corrections(text, [match]) for text, match in cases]
    faults = []
    for (text, match), new, errors in zip(cases, corrected, errors_in(*corrected), strict=True):
        new_words = set(re.findall(r"\w+", new.lower())) - set(re.findall(r"\w+", text.lower()))
        glued = [word for word in new_words if len(word) > 2 and _is_no_word(word, new)]
        badly_spaced = len(re.findall(r"  | [,.]", new)) > len(re.findall(r"  | [,.]", text))
        end = match.start + len(match.correction)
        left = [e for e in errors if e.id == match.id and e.start < end and match.start < e.end]
        if glued or badly_spaced or left:
            faults.append((match.id, new[max(match.start - 20, 0) : end + 20]))
    assert faults == []


def _is_no_word(word, text):
    return is_misspelt(word) and f"{word}'t" not in text.lower()
