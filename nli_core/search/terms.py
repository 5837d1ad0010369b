"""What a query is made of. Each term, as a string, says in words how it was read."""

from __future__ import annotations

import fnmatch
import re
from dataclasses import dataclass
from functools import cached_property

from nli_core.annotate.preparing import prepare

ATTRIBUTES = {
    "word": "word",
    "text": "case-sensitive word",
    "lemma": "lemma",
    "pos": "part of speech",
    "tag": "tag",
    "dep": "relation",
    "case": "letter case",
    "inflected": "value of inflected",
    "misspelt": "value of misspelt",
    "glued": "value of glued",
    "error": "correction type",
    "pattern": "named pattern",
}
WRITTEN = ("word", "text", "lemma")
"""The attributes whose values are the writers' own."""
LAYERS = ("error", "pattern")
_UNIVERSAL = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
CHOICES = {
    "pos": _UNIVERSAL.split(),
    "case": ["lower", "title", "upper", "other"],
    **{name: ["yes", "no"] for name in ("inflected", "misspelt", "glued")},
}
RELATIVES = {
    "head": "head",
    "child": "dependent",
    "prev": "previous token",
    "next": "next token",
    "behind": "previous token, in any sentence,",
    "earlier": "token earlier in the sentence",
    "later": "token later in the sentence",
}


def plain(text: str) -> str:
    """A word without its typography."""
    return text if text.isascii() and "--" not in text else prepare(text).text or text


def fold(text: str) -> str:
    """A word without its letter case and typography."""
    return plain(text).lower()


@dataclass(frozen=True)
class Value:
    """A folded string, or with `wild` a pattern for `fnmatch`, and its place in the query."""

    text: str
    wild: bool
    typed: str
    start: int
    end: int
    quoted: bool = False

    def is_among(self, symbols: dict[str, int]) -> bool:
        """Whether it stands for any of `symbols`."""
        return any(map(_fitting([self]).match, symbols)) if self.wild else self.text in symbols

    @cached_property
    def marked(self) -> bool:
        """Whether it has a mark among its letters, at which the parser may have split it."""
        letters = re.sub(r"[*?]", "x", self.text) if self.wild else self.text
        return len(letters) > 1 and not letters.isalnum()

    def __str__(self) -> str:
        return f"like “{self.typed}”" if self.wild else f"“{self.typed}”"


def _fitting(values: list[Value]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(value.text) for value in values))


@dataclass(frozen=True, eq=False)
class Condition:
    """An attribute of a token has one of `values`, or one of the `listed` words."""

    attribute: str
    values: tuple[Value, ...]
    listed: frozenset[str] = frozenset()

    @cached_property
    def exact(self) -> frozenset[str]:
        """The values that have no wildcard."""
        return self.listed | {value.text for value in self.values if not value.wild}

    @cached_property
    def wild(self) -> re.Pattern[str] | None:
        """The values that have one."""
        return _fitting(wild) if (wild := [value for value in self.values if value.wild]) else None

    def among(self, symbols: dict[str, int]) -> list[int]:
        """The codes of the symbols that it stands for."""
        exact = self.exact  # Of two collections, only the smaller is gone through.
        found = symbols.keys() & exact if len(exact) < len(symbols) else exact.intersection(symbols)
        if self.wild:
            found = found.union(filter(self.wild.match, symbols))
        return [symbols[symbol] for symbol in found]

    @cached_property
    def wide(self) -> bool:
        """Whether several tokens together may fit it."""
        return self.attribute in ("word", "text", *LAYERS)

    def __str__(self) -> str:
        article = "a" if self.wild else "the"
        return f"{article} {ATTRIBUTES[self.attribute]} {' or '.join(map(str, self.values))}"


@dataclass(frozen=True, eq=False)
class Related:
    """One of a token's `RELATIVES` passes `test`."""

    relative: str
    test: Test

    def __str__(self) -> str:
        return f"a {RELATIVES[self.relative]} {_having(self.test, bracketed=True)}"


@dataclass(frozen=True, eq=False)
class Not:
    """A token fails `test`."""

    test: Test


@dataclass(frozen=True, eq=False)
class Joined:
    """A token passes `every` one of the tests, or else any."""

    tests: tuple[Test, ...]
    every: bool

    @cached_property
    def wide(self) -> Test | None:
        """The test that several tokens together may pass. Any one of them may pass the others."""
        wide = [one for one in self.tests if isinstance(one, Condition | Joined) and one.wide]
        return min(wide, key=lambda one: not layers_in(one), default=None)


Test = Condition | Related | Not | Joined


def _having(test: Test, bracketed: bool = False) -> str:
    if isinstance(test, Joined):
        text = (" and " if test.every else " or ").join(_having(t, True) for t in test.tests)
        return f"({text})" if bracketed else text
    if isinstance(test, Not):
        simple = isinstance(test.test, Condition | Related)
        return f"without {test.test}" if simple else f"not {_having(test.test, True)}"
    return f"with {test}"


@dataclass(frozen=True, eq=False)
class Token:
    """A token in brackets, or `typed` words. With no test, any token fits."""

    test: Test | None = None
    typed: bool = False

    def __str__(self) -> str:
        if self.typed and isinstance(self.test, Condition):
            return " or ".join(f"a word {v}" if v.wild else str(v) for v in self.test.values)
        if self.test is None:
            return "any token"
        return f"{'a stretch' if layers_in(self.test) else 'a token'} {_having(self.test)}"


def layers_in(test: Test | None) -> list[Condition]:
    """The conditions that make a token in brackets stand for a layer's whole span."""
    if isinstance(test, Joined):
        return [found for one in test.tests for found in layers_in(one)]
    return [test] if isinstance(test, Condition) and test.attribute in LAYERS else []


@dataclass(frozen=True)
class Edge:
    """A place between tokens."""

    name: str

    def __str__(self) -> str:
        return self.name


START, END, SPACE = Edge("a sentence's start"), Edge("a sentence's end"), Edge("a space")


@dataclass(frozen=True, eq=False)
class Row:
    """Terms one after another."""

    terms: tuple[Term, ...]

    def __str__(self) -> str:
        return ", then ".join(str(term) for term in self.terms if term is not SPACE)


@dataclass(frozen=True, eq=False)
class Either:
    """Any one of some terms."""

    terms: tuple[Term, ...]

    def __str__(self) -> str:
        return f"either {' or '.join(map(_grouped, self.terms))}"


@dataclass(frozen=True, eq=False)
class Repeat:
    """A term, `least` to `most` times."""

    term: Term
    least: int
    most: int

    def __str__(self) -> str:
        times = self.most if self.least == self.most else f"{self.least} to {self.most}"
        return f"{_grouped(self.term)} {times} times"


Term = Token | Edge | Row | Either | Repeat


def _grouped(term: Term) -> str:
    return f"({term})" if isinstance(term, Row | Either) else str(term)


def extent(term: Term) -> tuple[int, int]:
    """The fewest and the most tokens that a term asks for."""
    if isinstance(term, Repeat):
        least, most = extent(term.term)
        return least * term.least, max(most, 1) * term.most
    if isinstance(term, Row | Either):
        leasts, mosts = zip((0, 0), *map(extent, term.terms), strict=True)
        return (sum(leasts), sum(mosts)) if isinstance(term, Row) else (min(leasts[1:]), max(mosts))
    return (1, 1) if isinstance(term, Token) else (0, 0)


def needs(part: Term | Test | None) -> list[frozenset[str]]:
    """Sets of words or lemmas: a text that lacks a whole set cannot match."""
    match part:
        case Condition("word" | "lemma") if not any(v.wild or v.marked for v in part.values):
            return [part.exact]
        case Token(one) | Related(_, one):
            return needs(one)
        case Repeat(one, least) if least:
            return needs(one)
        case Row(parts) | Joined(parts, True):
            return [need for one in parts for need in needs(one)]
        case Either(parts) | Joined(parts) if all(each := [needs(one) for one in parts]):
            return [frozenset[str]().union(*(own[-1] for own in each))]
    return []


@dataclass(frozen=True)
class Query:
    """A query as it was read. A match is `marked`, and must stand between `before` and `after`."""

    text: str
    before: Row
    marked: Row
    after: Row
    conditions: tuple[Condition, ...]
    advice: str = ""

    @property
    def layers(self) -> set[str]:
        """The `LAYERS` that it asks for."""
        return {one.attribute for one in self.conditions}.intersection(LAYERS)

    @property
    def reading(self) -> str:
        """How the query was read, in words."""
        sides = {"after": self.before, "before": self.after}
        context = "".join(f"; only {side} {row}" for side, row in sides.items() if row.terms)
        return f"Read as: {self.marked}{context}.{self.advice}"
