"""Finding a query's matches among all tokens at once.

A set of tokens is one Python integer, with a bit for each token, so a step of a query costs one
operation however many matches there are: nanoseconds for an essay, and under a millisecond for a
corpus. As in spaCy's `Matcher`, every distinct stretch is a match.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nli_core.errors import Message, Option
from nli_core.search.query import QueryError, parse_query
from nli_core.search.terms import (
    ATTRIBUTES,
    LAYERS,
    SPACE,
    WRITTEN,
    Condition,
    Edge,
    Either,
    Joined,
    Not,
    Query,
    Related,
    Repeat,
    Row,
    Term,
    Test,
    Token,
    Value,
    layers_in,
)
from nli_core.search.tokens import Layer, TokenTable

Stretches = dict[int, int]
"""For each number of tokens, the set of tokens at which a match of that length starts."""

_LONGEST = 63
_TAGS = ("pos", "tag", "dep")
_SHORT = 2000
"""Up to this many tokens, a set for every word costs less than a NumPy call for each condition."""
_ANY_LETTER = re.compile(r"\w[.$]|(?<!\\)\.\w")
NO_LAYER = {
    "error": Message(
        "These essays have no corrections. Name the corrected text in ",
        Option("corrected_column"),
        " when the corpus is read.",
    ),
    "pattern": "Named patterns are not at hand for these essays. They are for English.",
}


@dataclass(frozen=True)
class Matches:
    """Where a query matches."""

    starts: dict[int, np.ndarray]
    """For each number of tokens, how many matches of that length start at each token."""
    counts: np.ndarray
    """How many matches start at each token."""
    absent: list[str]
    """The query's words and lemmas that no essay has."""
    reading: str
    """How the query was read, in words."""

    def spans(self, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first token of each match that begins at one of `starts`, and its length."""
        sizes = np.array(sorted(self.starts), np.int64)
        times = np.array([self.starts[size][starts] for size in sizes], np.uint8)
        times = times.reshape(len(sizes), len(starts)).T
        rows, columns = np.nonzero(times)
        repeats = times[rows, columns]
        return starts[rows].repeat(repeats), sizes[columns].repeat(repeats)


def find(table: TokenTable, query: str) -> Matches:
    """The matches of a query. None crosses the end of a sentence."""
    read, matcher = parse_query(query), Matcher(table)
    absent = [
        f"the {ATTRIBUTES[one.attribute]} “{value.typed}”".removeprefix("the word ")
        for one in read.conditions
        for value in _absent(matcher, one, query)
    ]
    starts = {n: matcher.flags(bits).view(np.uint8) for n, bits in matcher.matches(read).items()}
    (first, *others) = read.marked.terms
    if isinstance(first, Token) and not others:  # Two corrections of one word are two hits.
        for name in {one.attribute for one in layers_in(first.test)}:
            own = [one for one in layers_in(first.test) if one.attribute == name]
            codes = {code for one in own for code in matcher.codes(one)}
            firsts, lengths = table.layers[name].select(list(codes))
            for n, times in starts.items():
                spans = np.bincount(firsts[lengths == n], minlength=len(table))
                times *= spans.clip(1, 255).astype(np.uint8)
    counts = np.zeros(len(table), np.uint16)
    for times in starts.values():
        counts += times
    return Matches(starts, counts, absent, read.reading)


def _absent(matcher: "Matcher", condition: Condition, query: str) -> list[Value]:
    """The words that no essay has. A tag or a label that does not exist is a slip, and stops."""
    table, name, values = matcher.table, condition.attribute, condition.values
    if name in LAYERS and name not in table.layers:
        raise QueryError(NO_LAYER[name], query, values[0].start, values[-1].end)
    column = table.column(name)
    missing = [value for value in values if not value.is_among(column.symbols)]
    if missing and name not in WRITTEN:
        value, problem = missing[0], f"“{missing[0].typed}” is not a {ATTRIBUTES[name]} here. "
        for other in _TAGS if name in _TAGS else ():
            if value.is_among(table.column(other).symbols):
                problem += f"It is a {ATTRIBUTES[other]}: write {other}={value.typed}. "
        known = " ".join(sorted(filter(None, column.shown), key=str.lower))
        problem += f"The values of {name} are: {known}"
        raise QueryError(problem, query, value.start, value.end)
    missing = [value for value in missing if not matcher.stretches(Condition(name, (value,)))]
    for value in missing:
        if value.quoted and _ANY_LETTER.search(query[value.start : value.end]):
            problem = (
                "Regular expressions are not read. Without quotes, ? is any one letter, as in "
                "wom?n, and * any letters. To find a mark itself, put \\ first."
            )
            raise QueryError(problem, query, value.start, value.end)
    return missing


def _united(parts: Iterable[Stretches]) -> Stretches:
    found: Stretches = {}
    for part in parts:
        for length, starts in part.items():
            if starts:
                found[length] = found.get(length, 0) | starts
    return found


def _bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


class Matcher:
    """Runs queries on one table, and remembers what they share."""

    def __init__(self, table: TokenTable) -> None:
        self.table, self.size = table, len(table)
        self.tokens = (1 << self.size) - 1
        self.places = 2 * self.tokens + 1
        """Before each token, and after the last."""
        self.edges = self.set_of(table.sentences)
        self.inner = self.places ^ self.edges
        self._fitting: dict[Test | None, Stretches] = {}
        self._passed: dict[Test, int] = {}
        self._having: dict[tuple[str, frozenset[int]], int] = {}
        self._sets: dict[str, list[int]] = {}

    def set_of(self, places: np.ndarray) -> int:
        """Numbered places as a set."""
        flags = np.zeros(self.size + 1, bool)
        flags[places] = True
        return _bits(flags)

    def flags(self, tokens: int, count: int = 0) -> np.ndarray:
        """A set of tokens as an array of booleans."""
        packed = np.frombuffer(tokens.to_bytes(self.size // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, count=count or self.size, bitorder="little").view(bool)

    def matches(self, query: Query) -> Stretches:
        """The stretches that fit the query's marked part, and stand in its context."""
        found = self.term(query.marked)
        if found and query.after.terms:
            after = self.term(query.after)
            places = 0
            for length, starts in after.items():
                places |= starts & self.inner if length else starts
            found = _united([{n: starts & places >> n for n, starts in found.items()}])
        if found and query.before.terms:
            before = self.term(query.before)
            places = 0
            for length, starts in before.items():
                places |= starts << length & self.inner if length else starts
            found = _united([{n: starts & places for n, starts in found.items()}])
        return found

    def term(self, term: Term) -> Stretches:
        """The stretches that fit a term. No set in it is empty."""
        match term:
            case Token(test):
                if test not in self._fitting:
                    self._fitting[test] = self.stretches(test) if test else {1: self.tokens}
                return self._fitting[test]
            case Row(terms):
                found = {0: self.places}
                for one in terms:
                    if not (found := self.then(found, self.term(one))):
                        break
                return found
            case Either(terms):
                return _united(map(self.term, terms))
            case Repeat(one, least, most):
                step, times = self.term(one), [{0: self.places}]
                while len(times) <= most and times[-1]:
                    times.append(self.then(times[-1], step))
                return _united(times[least:])
            case Edge():
                return {0: self.places ^ self.fused if term is SPACE else self.edges}

    def then(self, first: Stretches, second: Stretches) -> Stretches:
        """The stretches of `first` that one of `second` follows in the same sentence."""
        found: Stretches = {}
        for more, following in second.items():
            inside = following & self.inner if more else following
            for length, starts in first.items():
                both = starts & (inside >> length if length else following)
                if both and length + more <= _LONGEST:
                    found[length + more] = found.get(length + more, 0) | both
        return found

    def stretches(self, test: Test) -> Stretches:
        """What passes a test: tokens, a layer's spans, and words that the parser split."""
        if isinstance(test, Joined) and (wide := test.wide):
            if not test.every:
                return _united(map(self.stretches, test.tests))
            found = self.stretches(wide)
            if found.keys() - {1}:
                for other in (one for one in test.tests if one is not wide):
                    passed = self.passes(other)
                    found = {n: starts & _within(passed, n) for n, starts in found.items()}
                return _united([found])
        elif isinstance(test, Condition) and test.attribute in LAYERS:
            return self.spans(self.table.layers[test.attribute], self.codes(test))
        elif isinstance(test, Condition) and test.wide:
            return self.words(test)
        return {1: passed} if (passed := self.passes(test)) else {}

    def passes(self, test: Test) -> int:
        """The tokens that pass a test. Those in a layer's span have its label."""
        if (found := self._passed.get(test)) is not None:
            return found
        match test:
            case Condition(attribute) if attribute in LAYERS:
                found = 0
                for length, starts in self.stretches(test).items():
                    found |= _within(starts << length - 1, length)
            case Condition(attribute):
                found = self.having(attribute, self.codes(test))
            case Not(other):
                found = self.tokens ^ self.passes(other)
            case Related(relative, other):
                found = (found := self.passes(other)) and self.related(relative, found)
            case Joined(tests, every):
                found = self.tokens if every else 0
                for other in tests:
                    found = found & self.passes(other) if every else found | self.passes(other)
                    if every and not found:
                        break
        self._passed[test] = found
        return found

    def related(self, relative: str, tokens: int) -> int:
        """The tokens whose head, dependent or neighbour is one of `tokens`."""
        if relative == "prev":
            return tokens << 1 & self.inner
        if relative == "behind":
            return tokens << 1 & ~self.set_of(self.table.bounds)
        if relative == "next":
            return (tokens & self.inner) >> 1
        if relative in ("earlier", "later"):
            found, reach, step = 0, self.inner, 1
            while reach:  # Each round looks twice as far.
                both = found | tokens
                found |= both << step & reach if relative == "earlier" else (both & reach) >> step
                reach, step = reach & reach << step, 2 * step
            return found
        heads = self.table.heads  # A root's head, -1, is the place after the last token.
        if relative == "head":
            return _bits(self.flags(tokens, self.size + 1).take(heads))
        return self.set_of(heads[self.flags(tokens)]) & self.tokens

    def having(self, attribute: str, codes: list[int]) -> int:
        """The tokens whose attribute has one of `codes`."""
        if not codes:
            return 0
        if self.size > _SHORT:
            if (key := (attribute, frozenset(codes))) not in self._having:
                self._having[key] = _bits(self.table.column(attribute).has(codes))
            return self._having[key]
        if attribute not in self._sets:
            column = self.table.column(attribute)
            sets = self._sets[attribute] = [0] * len(column.shown)
            for at, code in enumerate(column.codes.tolist()):
                sets[code] |= 1 << at
        return sum(map(self._sets[attribute].__getitem__, codes))

    def codes(self, condition: Condition) -> list[int]:
        """The codes that a condition's values stand for."""
        return condition.among(self.table.column(condition.attribute).symbols)

    def spans(self, layer: Layer, codes: list[int]) -> Stretches:
        """A layer's spans that have one of `codes`."""
        starts, lengths = layer.select(codes)
        return {n: self.set_of(starts[lengths == n]) for n in np.unique(lengths).tolist()}

    @cached_property
    def fused(self) -> int:
        """The tokens that go on from the letters of the one before."""
        return _bits(self.table.fused)

    def words(self, condition: Condition) -> Stretches:
        """Words, however the parser split them: `don't` is `do` and `n't`."""
        single, parts, split = self.passes(condition), [], self.table.split_words
        for value in condition.values:
            if not value.wild and (value.marked or value.text.lower() in split.labels.symbols):
                parts.append(self.spelled(condition.attribute, value.text))
            elif value.marked and condition.attribute == "word":
                whole = self.spans(split, Condition("word", (value,)).among(split.labels.symbols))
                for length, starts in whole.items():  # `*n't` finds `don't` only once.
                    single &= ~_within(starts << length - 1, length)
                parts.append(whole)
        return _united([{1: single}, *parts])

    def spelled(self, attribute: str, word: str) -> Stretches:
        """The runs of tokens that spell a word."""
        symbols, glued = self.table.column(attribute).symbols, self.having("glued", [1])
        upto: dict[int, Stretches] = {0: {0: self.places}}
        for cut in range(len(word)):
            for end in range(cut + 1, len(word) + 1) if upto.get(cut) else ():
                if (piece := word[cut:end]) in symbols:
                    fits = self.having(attribute, [symbols[piece]])
                    if cut and word[cut - 1].isalnum() and piece.isalnum():  # Not `in to`.
                        fits &= glued
                    upto[end] = _united([upto.get(end, {}), self.then(upto[cut], {1: fits})])
        return upto.get(len(word), {})


def _within(tokens: int, length: int) -> int:
    """The starts of the stretches of `length` that hold one of `tokens`."""
    for _ in range(length - 1):
        tokens |= tokens >> 1
    return tokens
