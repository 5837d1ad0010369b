"""A scored text's named patterns, and the background to them for its writer's L1."""

from dataclasses import replace

from nli_core.annotate.language import is_in
from nli_core.annotate.parsed import Parsed
from nli_core.corpus.messages import quoted
from nli_core.errors import L1LensError, Option
from nli_core.formatting.wording import listed
from nli_core.languages import is_language, normalise_label
from nli_core.patterns import LANGUAGE, Library, background
from nli_core.results import PatternMatch, Score
from nli_core.runs.stored import StoredRun

ENGLISH_ONLY = "Named patterns are for English, so none is looked for in this run's language."
_WORDS_TO_JUDGE = 30


def has_patterns(run: StoredRun) -> bool:
    """Whether the run's essays are in the language that patterns are for."""
    return run.language == LANGUAGE


def find_patterns(parsed: Parsed, library: Library) -> list[PatternMatch]:
    """The matches in the order of the text, as yet without background.

    A text in another language has none, or every word of it would be called misspelt.
    """
    words = [word.lower() for word in parsed.words if word.isalpha()]
    if len(words) >= _WORDS_TO_JUDGE and not is_in(LANGUAGE, words):
        return []
    return [
        PatternMatch(
            id=match.id,
            kind=match.pattern.kind,
            name=match.pattern.name,
            start=match.start,
            end=match.end,
            correction=match.correction,
            explanation=match.explanation,
            suggestions=list(match.suggestions),
        )
        for match in library.find(parsed)
    ]


def named_l1(run: StoredRun, typed: str | None) -> str | None:
    """One of the run's L1s, however it is spelt, or else the English name of any language."""
    if typed is None or typed in run.labels:
        return typed
    name = normalise_label(typed)
    for label in run.labels:
        if name.casefold() in (label.casefold(), normalise_label(label).casefold()):
            return label
    if not is_language(name):
        raise L1LensError(
            f"{quoted(typed)} is no language that is known here. Give ",
            Option("l1"),
            f" a language's name or code, or one of {listed(run.labels, None, 'or')}.",
        )
    return name


def with_l1(score: Score, l1: str | None, library: Library) -> Score:
    """The score of a writer whose L1 is `l1`, or with None the model's answer."""
    patterns = [
        replace(one, background=background(library.patterns[one.id], l1 or score.predicted))
        for one in score.patterns
    ]
    return replace(score, l1=l1, patterns=patterns)
