"""The library of patterns, and finding their matches in parsed text."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np

from nli_core.annotate.parsed import Parsed
from nli_core.features.tokens import Coded
from nli_core.patterns.correcting import Fix, propose_fix
from nli_core.patterns.matches import Match, separate
from nli_core.patterns.records import Definitions, Pattern
from nli_core.patterns.rules import MOST_WORDS, Rule
from nli_core.patterns.words import Essay, Word
from nli_core.search.matching import Matcher
from nli_core.search.tokens import Attribute, Layer, TokenTable

_DATA = Path(__file__).parent / "data"
BUILT_IN_FILES = (_DATA / "words.toml", *sorted((_DATA / "patterns").glob("*.toml")))
_TEXTS_AT_ONCE = 200


@dataclass
class _Place:
    """Words that fit a rule. A search only counts them, so their fix is made when asked for."""

    words: list[Word]
    rule: Rule

    @cached_property
    def fix(self) -> Fix:
        return propose_fix(self.words, self.rule.correction, self.rule.suggestions)


class Library:
    """The built-in patterns for English, and those in a user's `files`."""

    def __init__(self, files: Sequence[Path] = ()) -> None:
        definitions = Definitions()
        for file in BUILT_IN_FILES:
            definitions.read(file, check=False)  # The tests check them.
        self._built_in_errors = {
            pattern.id for pattern in definitions.patterns.values() if pattern.kind == "error"
        }
        for file in files:
            definitions.read(file)
        self.patterns = definitions.patterns
        """The patterns by their ids."""
        self.rules = definitions.rules
        """Each pattern's rules, by its id."""

    def find(self, parsed: Parsed) -> list[Match]:
        """The matches in one text, in its order. Built-in errors never overlap one another."""
        return self.find_all([parsed])[0]

    def find_all(self, parses: Sequence[Parsed]) -> list[list[Match]]:
        """The matches in each of many texts."""
        found: list[list[Match]] = []
        for offset in range(0, len(parses), _TEXTS_AT_ONCE):
            found += self._find_in_table(TokenTable(parses[offset : offset + _TEXTS_AT_ONCE]))
        return found

    def layer(self, table: TokenTable) -> Layer:
        """The spans that a search for `[pattern=…]` finds.

        A pattern is run alone, when a query first names it, so it also counts the few places
        that `find` gives to another pattern.
        """
        patterns = list(self.patterns.values())

        @cache
        def spans(code: int) -> list[tuple[int, int]]:
            places = self._places(patterns[code], Matcher(table), _essays(table))
            return [(one.words[0].place, len(one.words)) for one in places]

        def select(codes: list[int]) -> tuple[np.ndarray, np.ndarray]:
            rows = np.array([span for code in set(codes) for span in spans(code)], np.int64)
            starts, lengths = rows.reshape(-1, 2).T
            return starts, lengths

        return Layer(Attribute.of_tags(Coded.of(self.patterns), []), select)

    def _find_in_table(self, table: TokenTable) -> list[list[Match]]:
        matcher, essays = Matcher(table), _essays(table)
        errors: list[list[Match]] = [[] for _ in essays]
        others: list[list[Match]] = [[] for _ in essays]
        nouns: list[set[int]] = [set() for _ in essays]
        for pattern in self.patterns.values():
            group = errors if pattern.id in self._built_in_errors else others
            for place in self._places(pattern, matcher, essays):
                number = place.words[0].essay.number
                group[number].append(Match(pattern, *place.fix, place.rule))
                nouns[number].update(word.start for word in place.words if word.pos == "NOUN")

        found = []
        for essay in essays:
            matches = separate(errors[essay.number], essay.text, nouns[essay.number])
            matches += others[essay.number]
            found.append(sorted(matches, key=lambda match: (match.start, match.end)))
        return found

    def _places(self, pattern: Pattern, matcher: Matcher, essays: list[Essay]) -> Iterator[_Place]:
        """A pattern's matches. Of two that overlap, the earlier rule's wins, then the longer."""
        table = matcher.table
        lacks = table.vocabulary.isdisjoint
        taken: set[int] = set()
        for rule in self.rules[pattern.id]:
            if any(map(lacks, rule.needed_words)):
                continue
            for places in _stretches(rule, matcher):
                if not taken.isdisjoint(places):
                    continue
                essay = essays[table.bounds.searchsorted(places.start, "right") - 1]
                words = [Word(essay, place) for place in places]
                place = _Place(words, rule)
                if _is_too_long(words, pattern):
                    continue
                if rule.only_with_suggestion and not place.fix.suggestions:
                    continue
                taken.update(places)
                yield place


def _essays(table: TokenTable) -> list[Essay]:
    return [Essay(table, number) for number in range(len(table.texts))]


def _stretches(rule: Rule, matcher: Matcher) -> Iterator[range]:
    """The tokens that fit a rule's query, the longest stretches first."""
    for length, starts in sorted(matcher.matches(rule.query).items(), reverse=True):
        for first in np.flatnonzero(matcher.flags(starts)).tolist():
            yield range(first, first + length)


def _is_too_long(words: list[Word], pattern: Pattern) -> bool:
    if pattern.kind != "error" or len(words) <= MOST_WORDS:
        return False
    return 1 + sum(not word.glued for word in words[1:]) > MOST_WORDS


def library(*files: str | os.PathLike[str]) -> Library:
    """Load the named patterns.

    Parameters
    ----------
    *files : str or path
        Pattern files of one's own. Those that `L1LENS_PATTERNS` names are added too.

    Returns
    -------
    Library
        The built-in patterns and the files'. It is kept until one of the files is edited.

    Raises
    ------
    L1LensError
        If a file cannot be used. The message names the pattern and the remedy.
    """
    from_environment = filter(None, os.environ.get("L1LENS_PATTERNS", "").split(os.pathsep))
    paths = dict.fromkeys(Path(name).expanduser().resolve() for name in (*from_environment, *files))
    edited = tuple(path.stat().st_mtime_ns if path.exists() else None for path in paths)
    return _cached_library(tuple(paths), edited)


@lru_cache(maxsize=4)
def _cached_library(paths: tuple[Path, ...], edited: tuple[int | None, ...]) -> Library:
    """The times at which the files were `edited` serve only as part of the cache's key."""
    return Library(paths)
