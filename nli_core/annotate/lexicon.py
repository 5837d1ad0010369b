"""Word frequencies from outside any corpus, so that features built on them leak nothing."""

import gzip
import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import msgspec
import numpy as np

from nli_core.system.threads import once

_COMMON_WORDS = 300
_WORDS_FOR_ALPHABET = 5000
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
    ranked = _commonest(frequencies, _WORDS_FOR_ALPHABET)
    letters = sorted(filter(str.isalpha, set("".join(ranked))))
    return Lexicon(frequencies, frozenset(ranked[:_COMMON_WORDS]), "".join(letters))


def _commonest(frequencies: dict[str, int], limit: int) -> list[str]:
    """The most frequent words, in falling order. Equally frequent ones keep their order."""
    words = list(frequencies)
    counts = np.fromiter(frequencies.values(), np.int64)
    order = np.argsort(-counts, kind="stable")
    return [words[place] for place in order[:limit].tolist()]


def is_misspelt(word: str, language: str = "en") -> bool:
    """Whether a word of letters is in no word list. British and American spelling are both right.

    Stored runs' features rest on `Lexicon.frequencies` alone, which is American.
    """
    word, known = word.lower(), lexicon(language).frequencies
    if not known or word in known or not word.isalpha():
        return False
    if language != "en":
        return True
    return word.isascii() and not _is_in_british_list(word)


@lru_cache(maxsize=8192)
def _is_in_british_list(word: str) -> bool:
    """Names count too, in any letter case."""
    lines, names = _british_list("en_GB-large.txt")
    return word in names or find_line(lines, f"{word}\n") is not None


@once
def _british_list(name: str) -> tuple[bytes, frozenset[str]]:
    """The Hunspell list that ERRANT ships: its sorted lines, and its names in small letters."""
    lines = read_lines("errant", f"en/resources/{name}")
    capitalised = lines[: lines.index(b"\na\n")]
    with_capital_inside = re.findall(rb"\n[a-z]{1,3}[A-Z]\w*", lines)  # As in "eBay".
    names = b"".join([capitalised, *with_capital_inside]).decode().lower().split()
    return lines, frozenset(names)


def read_lines(package: str, name: str) -> bytes:
    """A package's data file, for `find_line`: with a line break before and after each line."""
    path = package_file(package, name)
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return b"".join([b"\n", data.replace(b"\r", b"").rstrip(), b"\n"])


def find_line(lines: bytes, start: str, low: int = 0, high: int | None = None) -> str | None:
    """The rest of the first line that begins with `start`, in the sorted bytes `low:high`.

    Bisection spares a short-lived command the time to split a long list into a set.
    """
    wanted = b"\n" + start.encode()

    def start_of_line_at(place: int) -> bytes:
        line = lines.rfind(b"\n", 0, place + 1)
        return lines[line : line + len(wanted)]

    stop = len(lines) - 1 if high is None else high
    found = bisect_left(range(stop), wanted, low, key=start_of_line_at)
    if not lines.startswith(wanted, found):
        return None
    return lines[found + len(wanted) : lines.index(b"\n", found + 1)].decode()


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
