"""Traits of a text that a reader can see, such as capitals, digits or long sentences.

No model is trained on these. They sort essays into slices, to find where a model goes wrong. They
need no parser, so any run that has its essays can work them out in a moment. Runs store each
trait under its key: to measure something else, add a trait with a new key.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nli_core.annotate.lexicon import is_misspelt
from nli_core.annotate.lines import LIST_MARKER
from nli_core.annotate.preparing import prepare
from nli_core.features.names import PLACEHOLDER, find_names

LEARNER_ERRORS = "learner_errors"
"""The key of the one trait that needs a parse. `scoring/traits.py` measures it."""

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_SENTENCE_BREAK = re.compile(r"""[.!?]+["')]*\s+|(?<=[^\W\d_]{2})[.!?]+(?=[^\W\d_])""")
_GREETING = re.compile(
    r"\W*(dear|hello|hi|hey|to whom|liebe[rs]?|hallo|sehr geehrte\w*|querid[oa]s?|estimad[oa]s?"
    r"|hola|ch[eè]re?s?|bonjour|salut|car[oa]|ciao|gentile|olá|prezad[oa]s?)\b",
    re.IGNORECASE,
)
_MOSTLY_CAPITALS = 0.5
_HARDLY_ANY_CAPITALS = 0.001
_SHORTEST_CHECKED_WORD = 3
_REMEMBERED_WORDS = 8192


class Text:
    """An essay, cut into the parts that traits are measured on."""

    def __init__(self, text: str, language: str = "en") -> None:
        prepared = prepare(text, language=language)
        self.language = language
        self.text = prepared.text
        starts = prepared.blocks or [0]
        ends = [*starts[1:], len(self.text)]
        self.paragraphs = [self.text[start:end] for start, end in zip(starts, ends, strict=True)]
        self.sentences: list[list[str]] = []
        """The words of each sentence."""
        for paragraph in self.paragraphs:
            for sentence in _SENTENCE_BREAK.split(PLACEHOLDER.sub(" ", paragraph)):
                words = _WORD.findall(sentence)
                if words:
                    self.sentences.append(words)
        self.words = [word for sentence in self.sentences for word in sentence]
        letters = "".join(self.words)
        self.capitals = sum(map(str.isupper, letters)) / max(len(letters), 1)
        """The share of its letters that are capitals."""

    @property
    def has_mixed_case(self) -> bool:
        """Whether a capital means something here, because most letters are small and some not."""
        return _HARDLY_ANY_CAPITALS < self.capitals < _MOSTLY_CAPITALS

    def per_100_words(self, count: int) -> float:
        """A count as a rate."""
        return 100 * count / len(self.words)


@dataclass(frozen=True)
class Trait:
    """Something to measure in a text, and the names of the slices that it makes.

    A slice whose name is empty is not made.
    """

    measure: Callable[[Text], float] | None
    """Gives NaN where the trait does not apply. None for a trait that needs more than the text."""
    present: str = ""
    """The essays whose value is above 0."""
    absent: str = ""
    high: str = ""
    low: str = ""
    unit: str = "per 100 words"
    change: str | None = None
    """The change to the essays that tests whether the trait moves the model's answers."""


def _counted(noun: str, measure: Callable[[Text], float], change: str | None = None) -> Trait:
    """A trait that is the rate of something, such as digits."""
    names = f"With {noun}", f"With no {noun}", f"With many {noun}", f"With few {noun}"
    return Trait(measure, *names, change=change)


def _rate_of(pattern: str) -> Callable[[Text], float]:
    compiled = re.compile(pattern)
    return lambda text: text.per_100_words(len(compiled.findall(text.text)))


def _in_mixed_case(measure: Callable[[Text], float]) -> Callable[[Text], float]:
    """In an essay that is all capitals or all small letters, these would only say so again."""
    return lambda text: measure(text) if text.has_mixed_case else math.nan


def _words_in_capitals(text: Text) -> float:
    return text.per_100_words(sum(len(word) > 1 for word in filter(str.isupper, text.words)))


def _small_starts(text: Text) -> float:
    return text.per_100_words(sum(sentence[0].islower() for sentence in text.sentences))


def _names(text: Text) -> float:
    """Countries and languages, and other words with a capital inside a sentence."""
    count = 0
    for first, *others in text.sentences:
        count += _is_name(first, False, text.language)
        count += sum(_is_name(word, True, text.language) for word in others)
    return text.per_100_words(count)


@lru_cache(_REMEMBERED_WORDS)
def _is_name(word: str, inside_sentence: bool, language: str) -> bool:
    # Every German noun has a capital, so there it says nothing.
    capitalised = inside_sentence and word.istitle() and "'" not in word and language != "de"
    return bool(find_names([word], np.zeros(1, int), np.array([capitalised]), language)[0])


def _misspellings(text: Text) -> float:
    return text.per_100_words(sum(_is_misspelling(word, text.language) for word in text.words))


@lru_cache(_REMEMBERED_WORDS)
def _is_misspelling(word: str, language: str) -> bool:
    """A word with a capital may be a name, so it does not count."""
    is_checked = len(word) >= _SHORTEST_CHECKED_WORD and not word.istitle()
    return is_checked and is_misspelt(word, language)


def _has_list(text: Text) -> bool:
    return sum(bool(LIST_MARKER.match(paragraph)) for paragraph in text.paragraphs) > 1


TRAITS = {
    "capitals": Trait(
        lambda text: text.capitals >= _MOSTLY_CAPITALS, "Written in capitals", change="upper-case"
    ),
    "lower_case": Trait(
        lambda text: text.capitals <= _HARDLY_ANY_CAPITALS,
        "Written without capitals",
        change="lower-case",
    ),
    "one_paragraph": Trait(
        lambda text: len(text.paragraphs) == 1,
        "Written as one paragraph",
        "Written in several paragraphs",
        change="one-paragraph",
    ),
    "letter": Trait(
        lambda text: bool(_GREETING.match(text.text)),
        "With a letter's opening",
        "Without a letter's opening",
    ),
    "list": Trait(_has_list, "With a list"),
    "digits": _counted("digits", _rate_of(r"(?<![\w_])\d+")),
    "exclamations": _counted("exclamation marks", _rate_of("!")),
    "questions": _counted("question marks", _rate_of(r"\?")),
    "quotations": _counted("quotation marks", _rate_of(r"""["«»„]|(?<!\w)'(?=\w[^']*'(?!\w))""")),
    "brackets": _counted("brackets", _rate_of(r"[(\[]")),
    "ellipses": _counted("ellipses", _rate_of(r"\.{2,}")),
    "colons": _counted("colons or semicolons", _rate_of(r"[:;](?!\d)")),
    "commas": _counted("commas", _rate_of(r",(?!\d)")),
    "apostrophes": _counted("apostrophes", _rate_of(r"\w'\w")),
    "space_before": _counted(
        "spaces before punctuation", _rate_of(r"\w +[,.;:!?](?![.\d])"), "tidy-spacing"
    ),
    "no_space_after": _counted(
        "missing spaces after punctuation",
        _rate_of(r"[^\W\d_]{2} ?[,.;:!?][^\W\d_]"),
        "tidy-spacing",
    ),
    "double_spaces": _counted("double spaces", _rate_of("  "), "tidy-spacing"),
    "words_in_capitals": _counted(
        "words in capitals", _in_mixed_case(_words_in_capitals), "lower-case"
    ),
    "small_starts": _counted(
        "sentences that start with a small letter", _in_mixed_case(_small_starts), "lower-case"
    ),
    "foreign_characters": _counted("accents or special characters", _rate_of(r"[^\x00-\x7f▯]")),
    "names": _counted("names", _in_mixed_case(_names), "mask-names"),
    "misspellings": _counted("misspellings", _misspellings, "fix-errors"),
    LEARNER_ERRORS: Trait(
        None,
        "With learner errors",
        "With no learner errors",
        "With many learner errors",
        "With few learner errors",
        change="fix-errors",
    ),
    "sentence_length": Trait(
        lambda text: len(text.words) / len(text.sentences),
        high="With long sentences",
        low="With short sentences",
        unit="words on average",
    ),
    "word_length": Trait(
        lambda text: sum(map(len, text.words)) / len(text.words),
        high="With long words",
        low="With short words",
        unit="letters on average",
    ),
    "paragraphs": Trait(
        lambda text: len(text.paragraphs) if len(text.paragraphs) > 1 else math.nan,
        high="With many paragraphs",
        unit="in all",
        change="one-paragraph",
    ),
}
"""Every trait, by the name of its column in `traits.parquet`."""


def measure_traits(text: Text) -> dict[str, float]:
    """The value of each trait that needs only the text. A text without words has none."""
    if not text.words:
        return {}
    return {key: float(trait.measure(text)) for key, trait in TRAITS.items() if trait.measure}
