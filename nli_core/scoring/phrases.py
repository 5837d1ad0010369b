"""A mark with the words around it, as written and as corrected.

On its own, a correction such as ", but → ," cannot be read. In its phrase it can.
"""

import re
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from nli_core.results import PatternMatch, Score

_WORDS_AROUND = 3
_CHARACTERS_AROUND = 60
_NEIGHBOURS = 10
"""How many marks on either side could lie in a phrase. A text may have thousands."""
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s|(?<=[.!?][\"”’')])\s|\n")
_TOKEN = re.compile(r"[\w'’]+|\W")


class Wording(NamedTuple):
    """A phrase in three parts, of which the middle one is to stand out."""

    before: str
    words: str
    after: str

    def __str__(self) -> str:
        return "".join(self)


@dataclass(frozen=True)
class Phrase:
    """A mark in its phrase, and that phrase with each text that could replace the marked words."""

    written: Wording
    corrected: dict[str, Wording]
    """By the replacement, the likeliest first."""
    is_sure: bool
    """Whether the first is a safe correction or a teacher's, rather than a suggestion."""

    @property
    def advice(self) -> list[Wording]:
        """What a student is shown: the sure correction alone, or else every suggestion."""
        wordings = list(self.corrected.values())
        return wordings[:1] if self.is_sure else wordings

    def __str__(self) -> str:
        if not self.advice:
            before, words, after = self.written
            return f"“{before}[{words}]{after}”"
        advice = " or ".join(f"“{wording}”" for wording in self.advice)
        arrow = "→" if self.is_sure else "→ perhaps"
        return f"“{self.written}” {arrow} {advice}"


def phrase_of(score: Score, match: PatternMatch) -> Phrase:
    """Put one of a text's marks in its phrase.

    The phrase has up to three words on either side. It stops at the ends of the sentence, and
    short of any other marked error, so that a corrected phrase repeats no error that is known.

    Parameters
    ----------
    score : Score
        The text, with all of its marks in `patterns`.
    match : PatternMatch
        The mark to show.

    Returns
    -------
    Phrase
        As a string it reads: “It depends of the person.” → “It depends on the person.”
    """
    first = max(match.start - _CHARACTERS_AROUND, 0)
    last = match.end + _CHARACTERS_AROUND
    place = bisect_left(score.patterns, match.start, key=lambda other: other.start)
    for other in score.patterns[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]:
        if other.kind == "error" and other.end <= match.start:
            first = max(first, other.end)
        elif other.kind == "error" and other.start >= match.end:
            last = min(last, other.start)
    written = Wording(
        _words_before(score.text, first, match.start),
        re.sub(r"\s*\n\s*", " ", score.text[match.start : match.end]),
        _words_after(score.text, match.end, last),
    )
    sure = [] if match.correction is None else [match.correction]
    corrected = {text: _replace_words(written, text) for text in [*sure, *match.suggestions]}
    return Phrase(written, corrected, is_sure=bool(sure))


def _words_before(text: str, first: int, start: int) -> str:
    stretch = text[first:start]
    in_sentence = _SENTENCE_BREAK.split(stretch)[-1]
    words = re.findall(r"\S+\s*", in_sentence)
    is_cut = in_sentence == stretch and first > 0
    if is_cut and not text[first - 1].isspace():
        # What is left of the cut word goes, unless it is joined to the marked words.
        words = re.findall(r"\S+\s*", re.sub(r"^\S*\s", "", stretch))
    dots = "…" if is_cut or len(words) > _WORDS_AROUND else ""
    return dots + "".join(words[-_WORDS_AROUND:])


def _words_after(text: str, end: int, last: int) -> str:
    stretch = text[end:last]
    in_sentence = _SENTENCE_BREAK.split(stretch)[0]
    if text[end - 1 : end] in (".", "!", "?") and stretch[:1].isspace():
        return ""
    words = re.findall(r"\s*\S+", in_sentence)
    is_cut = in_sentence == stretch and last < len(text)
    if is_cut and len(words) > 1 and text[last - 1 : last + 1].isalnum():
        words = words[:-1]  # It is the beginning of a word.
    shown = "".join(words[:_WORDS_AROUND])
    if is_cut or len(words) > _WORDS_AROUND:
        return shown.rstrip(",;:") + "…"
    return shown


def _replace_words(written: Wording, replacement: str) -> Wording:
    """The phrase with the replacement put in. Only its new words stand out, if it has any."""
    before, marked, after = written
    if not replacement:
        joined = before.rstrip() + after if before else after.lstrip()
        return Wording(joined, "", "")
    old_tokens, new_tokens = _TOKEN.findall(marked), _TOKEN.findall(replacement)
    start = Prefix.similarity(old_tokens, new_tokens)
    same_at_end = Postfix.similarity(old_tokens[start:], new_tokens[start:])
    end = len(new_tokens) - same_at_end
    new_words = "".join(new_tokens[start:end])
    if not any(map(str.isalnum, new_words)):
        return Wording(before, replacement, after)
    return Wording(
        before + "".join(new_tokens[:start]), new_words, "".join(new_tokens[end:]) + after
    )
