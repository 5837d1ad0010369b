"""The library of patterns, and their matches in parsed text."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from nli_core.annotate.parsed import Parsed
from nli_core.features.tokens import Coded
from nli_core.patterns.correcting import Word, correct
from nli_core.patterns.records import Pattern, Records, Rule
from nli_core.search.matching import Matcher
from nli_core.search.tokens import Attribute, Layer, TokenTable

MOST_WORDS = 5
"""The most words that an error covers."""
_OWN = Path(__file__).parent / "data"
_BATCH = 200


@dataclass(frozen=True)
class Match:
    """A pattern at the characters `start:end` of a text as given."""

    pattern: Pattern
    start: int
    end: int
    correction: str | None
    """What to put in their place, where that is safe to say."""

    @property
    def id(self) -> str:
        """The pattern's id."""
        return self.pattern.id


class Library:
    """Patterns for English. Each finds its matches whatever the others find."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._records = Records()
        for file in files:
            self._records.read(file)
        self.patterns = self._records.patterns
        """The patterns by their ids."""

    def find(self, parsed: Parsed) -> list[Match]:
        """The matches in one text, in its order. Those of different patterns may overlap."""
        return self.find_all([parsed])[0]

    def find_all(self, parses: Sequence[Parsed]) -> list[list[Match]]:
        """The matches in each of many texts."""
        found: list[list[Match]] = [[] for _ in parses]
        for offset in range(0, len(parses), _BATCH):
            table = TokenTable(parses[offset : offset + _BATCH])
            matcher = Matcher(table)
            for pattern in self.patterns.values():
                for first, stop, rule in self._places(pattern, matcher):
                    essay = int(table.bounds.searchsorted(first, "right")) - 1
                    match = self._match(pattern, rule, table, first, stop, table.texts[essay])
                    found[offset + essay].append(match)
        return [sorted(own, key=lambda match: (match.start, match.end)) for own in found]

    def layer(self, table: TokenTable) -> Layer:
        """The spans for `[pattern=…]`. Each pattern is run when a query first names it."""
        patterns = list(self.patterns.values())

        @cache
        def spans(code: int) -> list[tuple[int, int]]:
            places = self._places(patterns[code], Matcher(table))
            return [(first, stop - first) for first, stop, _ in places]

        def select(codes: list[int]) -> tuple[np.ndarray, np.ndarray]:
            rows = np.array([span for code in set(codes) for span in spans(code)], np.int64)
            return rows.reshape(-1, 2)[:, 0], rows.reshape(-1, 2)[:, 1]

        return Layer(Attribute.of_tags(Coded.of(self.patterns), []), select)

    def _places(self, pattern: Pattern, matcher: Matcher) -> list[tuple[int, int, Rule]]:
        """Of matches that overlap, the earlier rule's is kept, and then the longer."""
        found, taken, glued = [], set[int](), matcher.table.glued
        for rule in self._records.rules[pattern.id]:
            if any(map(matcher.table.vocabulary.isdisjoint, rule.needs)):
                continue
            for length, starts in sorted(matcher.matches(rule.query).items(), reverse=True):
                for first in np.flatnonzero(matcher.flags(starts)).tolist():
                    tokens = range(first, first + length)
                    short = length - glued[first + 1 : tokens.stop].sum() <= MOST_WORDS
                    if taken.isdisjoint(tokens) and (short or pattern.kind == "habit"):
                        taken.update(tokens)
                        found.append((first, first + length, rule))
        return found

    def _match(
        self, pattern: Pattern, rule: Rule, table: TokenTable, first: int, stop: int, text: str
    ) -> Match:
        spans, lemmas = table.spans[first:stop].tolist(), table.columns["lemma"]
        start, end, correction = spans[0][0], spans[-1][1], None
        if rule.correction is not None:
            tokens = [
                Word(text[slice(*span)], lemmas.shown[lemmas.codes[at]], table.glued[at])
                for at, span in enumerate(spans, first)
            ]
            opens = first == 0 or table.room[first - 1] == 1
            correction = correct(rule.correction, tokens, self._records.words, bool(opens))
        return Match(pattern, start, end, correction if correction != text[start:end] else None)


def library(*files: str | os.PathLike[str]) -> Library:
    """Our patterns, those in `files`, and those in the files that `L1LENS_PATTERNS` names."""
    named = [*filter(None, os.environ.get("L1LENS_PATTERNS", "").split(os.pathsep)), *files]
    paths = dict.fromkeys(Path(one).expanduser().resolve() for one in named)
    return _library(tuple((path, path.exists() and path.stat().st_mtime_ns) for path in paths))


@lru_cache(maxsize=4)
def _library(files: tuple[tuple[Path, int], ...]) -> Library:
    """A file that has been edited is read again."""
    own = [_OWN / "words.toml", *sorted((_OWN / "patterns").glob("*.toml"))]
    return Library([*own, *(path for path, _ in files)])
