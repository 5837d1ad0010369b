"""Turning British spelling into American, and back.

A rule proposes the other spelling, and two word lists must confirm it: pyspellchecker's, which is
American, and the British one that ERRANT ships.
"""

import re
from collections.abc import Mapping
from functools import cache

from nli_core.annotate.lexicon import lexicon, package_file

_WORD = re.compile(r"[^\W\d_]+")

_IZE = (r"(?<=\w{3})is(?=(e|es|ed|ing|ers?|able|ations?|ational)$)", "iz")
# Each is what a British word has, and what the American one has in its place.
_RULES = [
    _IZE,
    (r"(?<=l)ys(?=(e|ed|ing)$)", "yz"),
    (r"(?<=\w{2})our(?=(s|ed|ing|ers?|ites?|abl[ey]|al|ful|less|hoods?|ly|y)?$)", "or"),
    (r"(?<=\w{2}[tb])re(?=s?$)", "er"),
    (r"(?<=\w{2}t)red$", "ered"),
    (r"(?<=\w{3}[ea])ll(?=(ed|ing|ers?|ors?|ous)$)", "l"),
    (r"(?<=fen)c(?=e(s|less)?$)", "s"),
    (r"(?<=log)ue(?=s?$)", ""),
    (r"(?<=gram)me(?=s?$)", ""),
]
_FALSE_PAIRS = {"amour", "outre", "scourer", "timbres"}
"""What the rules and the lists would pair with another word, as "scourer" with "scorer"."""
_RAREST = 100
"""The American list has stray forms up to this frequency, which confirm nothing."""


def to_american(text: str) -> str:
    """The text with "color" for "colour", "realize" for "realise", and so on."""
    american, _ = _pairs()
    return _respell(text, american)


def to_british(text: str) -> str:
    """The text with "colour" for "color". "Meter" and "program" are British too, and stay."""
    _, british = _pairs()
    return _respell(text, british)


def _respell(text: str, spellings: Mapping[str, str]) -> str:
    def respelt(match: re.Match[str]) -> str:
        word = match[0]
        new = spellings.get(word.lower())
        if new is None:
            return word
        if word.isupper():
            return new.upper()
        return new.capitalize() if word[0].isupper() else new

    return _WORD.sub(respelt, text)


@cache
def _pairs() -> tuple[dict[str, str], dict[str, str]]:
    """The American spelling of each British word, and the British spelling of each American one."""
    frequencies = lexicon("en").frequencies
    listed = package_file("errant", "en/resources/en_GB-large.txt").read_text(encoding="utf-8")
    british_words = {word for word in listed.split() if word.islower()}
    any_rule = re.compile("|".join(pattern for pattern, _ in _RULES))
    to_american, to_british = {}, {}
    for british in sorted(filter(any_rule.search, british_words - _FALSE_PAIRS)):
        for rule in _RULES:
            american = re.sub(*rule, british)
            if american == british or frequencies.get(american, 0) <= _RAREST:
                continue
            # If both lists have both, they are two words, as "timbre" and "timber" are.
            only_american = american not in british_words
            only_british = frequencies.get(british, 0) <= _RAREST
            if only_american or only_british:
                to_american[british] = american
            if only_american or (only_british and rule == _IZE):
                to_british[american] = british
    return to_american, to_british
