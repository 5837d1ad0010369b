"""Hiding names, addresses and phone numbers in essays before they go to a language model."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from nli_core.annotate.lexicon import lexicon
from nli_core.annotate.parsed import Parsed, Span
from nli_core.features.names import find_names
from nli_core.runs.parses import parse_essays
from nli_core.runs.personal import english_words
from nli_core.runs.stored import StoredRun
from nli_core.system.progress import Progress

MASK = "[NAME]"
_MASKS_IN_A_ROW = re.compile(rf"{re.escape(MASK)}(?:[ -]?{re.escape(MASK)})+")
_WORD = re.compile(r"[^\W\d_]+")

# Without "www.", only an ending that is no word: writers often leave out the space in "end.It".
_ENDINGS = "com|org|net|edu|gov|info|io|eu|uk|pl|fr|ru|cn|jp|kr|br|tr|gr|nl|ch|pt|cz|(?-i:de|es)"
_ADDRESS = re.compile(
    r"(?i)(?<![\w.+-])(?:[\w.+-]*@\w[\w.-]*|\w+://\S+)(?<![.,;:!?)\"”’])|"
    r"\bwww\d?\.\S+(?<![.,;:!?)\"”’])|"
    rf"(?<![\w.-])(?:[\w-]+\.)+(?:{_ENDINGS})\b(?:/\S*)?(?<![.,;:!?)\"”’])"
)
_GROUPS_OF_DIGITS = re.compile(r"(?:\(?\+ ?|\()?\d(?:(?:\)?[ \u00a0]?[-–/]?[ \u00a0]?\(?|\.)\d)+")
_FEWEST_PHONE_DIGITS = 7
_YEAR = r"(?:1[5-9]|20)\d\d"
_DATE_OR_AMOUNT = re.compile(
    rf"\(?(?:{_YEAR}(?:\D+{_YEAR})+|\d\d?[-./]\d\d?[-./]{_YEAR}|{_YEAR}[-./]\d\d?[-./]\d\d?|"
    r"[1-9]\d{0,2}(?:[ .]?\d{3})*[ .]?000[ .]?000|\d\d?[ .]\d{3}[ .]000|"
    r"\d\d?\.\d\d ?[-–] ?\d\d?\.\d\d)"
)


def without_names(run: StoredRun, texts: Mapping[str, str], progress: Progress) -> dict[str, str]:
    """`texts` with a mask for each person, place, language, address and phone number.

    Everything else stays exactly as it was typed.
    """
    ids = run.essays["id"]
    to_parse = {one: _in_usual_case(texts.get(one, ""), run.language) for one in ids}
    parses = dict(zip(ids, parse_essays(run, to_parse, progress=progress), strict=True))
    masked = {}
    for essay_id, text in texts.items():
        spans = [*_names(parses[essay_id], run.language), *_contact_details(text)]
        masked[essay_id] = _with_masks(text, spans)
    return masked


def _in_usual_case(text: str, language: str) -> str:
    """The text with its words in capitals written as usual, since taggers find names by case.

    Each character keeps its place.
    """
    common = lexicon(language).common
    dictionary = english_words() if language == "en" else frozenset()

    def recased(match: re.Match[str]) -> str:
        word = match[0]
        if not word.isupper() or word == "I":
            return word
        lower, title = word.lower(), word.title()
        if lower in common or (lower in dictionary and title not in dictionary):
            usual = lower
        elif word in dictionary and title not in dictionary:  # Such as DVD.
            usual = word
        else:
            usual = title
        return usual if len(usual) == len(word) else word

    return _WORD.sub(recased, text)


def _names(parsed: Parsed, language: str) -> list[Span]:
    is_proper = np.array([pos == "PROPN" for pos in parsed.pos], dtype=bool)
    is_name = find_names(parsed.words, np.arange(len(is_proper)), is_proper, language)
    spans = np.column_stack([parsed.starts, parsed.ends])[is_name]
    return [(start, end) for start, end in parsed.as_given(spans).tolist()]


def _contact_details(text: str) -> Iterator[Span]:
    for address in _ADDRESS.finditer(text):
        yield address.span()
    for number in _GROUPS_OF_DIGITS.finditer(text):
        digits = sum(character.isdigit() for character in number[0])
        if digits >= _FEWEST_PHONE_DIGITS and not _DATE_OR_AMOUNT.fullmatch(number[0]):
            yield number.span()


def _with_masks(text: str, spans: list[Span]) -> str:
    pieces = []
    reached = 0
    for start, end in sorted(spans):
        if start >= reached:
            pieces += [text[reached:start], MASK]
        reached = max(reached, end)
    pieces.append(text[reached:])
    return _MASKS_IN_A_ROW.sub(MASK, "".join(pieces))
