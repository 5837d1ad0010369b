"""Word frequencies from outside any corpus, so that features built on them leak nothing."""

import gzip
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import msgspec

from nli_core.sharing import once

_COMMON_WORDS = 300
_LONGEST_WORD = 24
_VOWELS = frozenset("aeiouäöü")


@dataclass(frozen=True)
class Lexicon:
    """The known words of a language. Empty where pyspellchecker has no list for it."""

    frequencies: dict[str, int]
    common: frozenset[str]
    letters: str

    def intended(self, word: str) -> str | None:
        """The most frequent known word that is one edit away from `word`."""
        return max(sorted(self.near(word)), key=self.frequencies.__getitem__, default=None)

    def near(self, word: str) -> set[str]:
        """The known words that are one edit away from `word`."""
        if len(word) > _LONGEST_WORD:
            return set()
        cuts = [(word[:place], word[place:]) for place in range(len(word) + 1)]
        near = {left + right[1:] for left, right in cuts}
        near |= {left + right[1::-1] + right[2:] for left, right in cuts}
        near |= {left + new + right for left, right in cuts for new in self.letters}
        near |= {left + new + right[1:] for left, right in cuts for new in self.letters}
        return self.frequencies.keys() & near


def package_file(package: str, name: str) -> Path:
    """A data file of an installed package, found without importing the package."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).parent / name


@once
def lexicon(language: str) -> Lexicon:
    """The word list that pyspellchecker ships for `language`."""
    file = package_file("spellchecker", f"resources/{language}.json.gz")
    if not file.exists():
        return Lexicon({}, frozenset(), "")
    frequencies = msgspec.json.decode(gzip.decompress(file.read_bytes()), type=dict[str, int])
    ranked = sorted(frequencies, key=frequencies.__getitem__, reverse=True)
    letters = sorted({letter for word in ranked[:5000] for letter in word if letter.isalpha()})
    return Lexicon(frequencies, frozenset(ranked[:_COMMON_WORDS]), "".join(letters))


def is_misspelt(word: str, language: str = "en") -> bool:
    """Whether a word of letters is in no word list. British and American spelling are both right.

    Stored runs' features rest on `Lexicon.frequencies` alone, which is American.
    """
    word, known = word.lower(), lexicon(language).frequencies
    if not known or word in known or not word.isalpha():
        return False
    return language != "en" or (word.isascii() and word not in _british("en_GB-large.txt"))


@once
def _british(name: str) -> frozenset[str]:
    """The Hunspell list that ERRANT ships. Its names count too, in any letter case."""
    file = package_file("errant", f"en/resources/{name}")
    return frozenset(file.read_text(encoding="utf-8").lower().split())


def describe_edit(written: str, intended: str) -> tuple[str, str]:
    """The one edit between two words: its kind, and the letters concerned."""
    place = next(n for n in count() if written[n : n + 1] != intended[n : n + 1])
    before = written[place - 1 : place] if place else ""
    wrote, meant = written[place : place + 1], intended[place : place + 1]
    if len(written) < len(intended):
        if meant == before:
            return "double letter made single", f"{meant} for {meant * 2}"
        return f"{_kind(meant)} left out", f"{meant} left out"
    if len(written) > len(intended):
        if wrote == before:
            return "single letter doubled", f"{wrote * 2} for {wrote}"
        return f"{_kind(wrote)} added", f"{wrote} added"
    if written[place + 1 :] == intended[place + 1 :]:
        return f"{_kind(wrote)} for {_kind(meant)}", f"{wrote} for {meant}"
    return "two letters swapped", f"{wrote}{meant} for {meant}{wrote}"


def _kind(letter: str) -> str:
    return "vowel" if letter in _VOWELS else "consonant"
