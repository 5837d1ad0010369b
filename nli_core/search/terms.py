"""The parts of a query after it has been read.

A `Term` stands for a stretch of tokens, and a `Test` for what one token must be like. As a string,
each says in words what it means, which is how a search tells its user how the query was read.
"""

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
"""The attributes that label a stretch of several tokens, instead of one."""
_UNIVERSAL = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
CHOICES = {
    "pos": _UNIVERSAL.split(),
    "case": ["lower", "title", "upper", "other"],
    **{name: ["yes", "no"] for name in ("inflected", "misspelt", "glued")},
}
"""The values of the attributes that are the same in every language."""
RELATIVES = {
    "head": "head",
    "child": "dependent",
    "prev": "previous token",
    "next": "next token",
    "behind": "previous token, in any sentence,",
    "earlier": "token earlier in the sentence",
    "later": "token later in the sentence",
}
_HAS_LETTER_OR_DIGIT = r"(?=.*[^\W_])"


def without_typography(text: str) -> str:
    """A word with plain quotes, dashes and letters in place of typographic ones."""
    if text.isascii() and "--" not in text:
        return text
    return prepare(text).text or text


def fold(text: str) -> str:
    """A word without its letter case and typography."""
    return without_typography(text).lower()


@dataclass(frozen=True)
class Value:
    """One word or value of a query.

    `text` is what to look for: a folded string or, if it is `wild`, a pattern for `fnmatch`.
    `typed` is how the user wrote it, at the characters `start:end` of the query.
    """

    text: str
    wild: bool
    typed: str
    start: int
    end: int
    quoted: bool = False

    def is_among(self, symbols: dict[str, int]) -> bool:
        """Whether it stands for any of `symbols`."""
        if not self.wild:
            return self.text in symbols
        pattern = re.compile(fnmatch.translate(self.text))
        return any(pattern.match(symbol) for symbol in symbols)

    @cached_property
    def marked(self) -> bool:
        """Whether it has a mark among its letters, at which the parser may have split it."""
        letters = re.sub(r"[*?]", "x", self.text) if self.wild else self.text
        return len(letters) > 1 and not letters.isalnum()

    @property
    def only_wildcards(self) -> bool:
        """Whether it is like `*` or `??*`, with no letter of its own."""
        return self.wild and not self.text.strip("*?")

    def __str__(self) -> str:
        return f"like “{self.typed}”" if self.wild else f"“{self.typed}”"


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
        """One regular expression for the values that have a wildcard, if any has."""
        patterns = []
        for value in self.values:
            if value.wild:
                pattern = fnmatch.translate(value.text)
                if value.only_wildcards and self.attribute in WRITTEN:
                    pattern = _HAS_LETTER_OR_DIGIT + pattern  # Punctuation is no word.
                patterns.append(pattern)
        return re.compile("|".join(patterns)) if patterns else None

    @cached_property
    def only_plain_words(self) -> bool:
        """Whether its values are in small letters, with no marks at which a word may be split."""
        return all(not value.marked and value.text == value.text.lower() for value in self.values)

    def among(self, symbols: dict[str, int]) -> list[int]:
        """The codes of the symbols that it stands for."""
        if len(self.exact) < len(symbols):  # Only the smaller of the two is gone through.
            found = symbols.keys() & self.exact
        else:
            found = set(self.exact.intersection(symbols))
        if self.wild:
            found.update(filter(self.wild.match, symbols))
        return [symbols[symbol] for symbol in found]

    @cached_property
    def may_span_tokens(self) -> bool:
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
        return f"a {RELATIVES[self.relative]} {_test_in_words(self.test, bracketed=True)}"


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
    def spanning_test(self) -> Test | None:
        """The test that several tokens together may pass. Any one of them may pass the others."""
        spanning = [
            one
            for one in self.tests
            if (isinstance(one, Condition) and one.may_span_tokens)
            or (isinstance(one, Joined) and one.spanning_test)
        ]
        on_layers = [one for one in spanning if layers_in(one)]
        return next(iter(on_layers or spanning), None)


Test = Condition | Related | Not | Joined


def _test_in_words(test: Test, bracketed: bool = False) -> str:
    """A test in words, to follow “a token”."""
    if isinstance(test, Joined):
        conjunction = " and " if test.every else " or "
        text = conjunction.join(_test_in_words(one, bracketed=True) for one in test.tests)
        return f"({text})" if bracketed else text
    if isinstance(test, Not):
        if isinstance(test.test, Condition | Related):
            return f"without {test.test}"
        return f"not {_test_in_words(test.test, bracketed=True)}"
    return f"with {test}"


@dataclass(frozen=True, eq=False)
class Token:
    """A token in brackets, or `typed` words. With no test, any token fits."""

    test: Test | None = None
    typed: bool = False

    def __str__(self) -> str:
        if self.typed and isinstance(self.test, Condition):
            return " or ".join(_word_in_words(value) for value in self.test.values)
        if self.test is None:
            return "any token"
        noun = "a stretch" if layers_in(self.test) else "a token"
        return f"{noun} {_test_in_words(self.test)}"


def _word_in_words(value: Value) -> str:
    if not value.wild:
        return str(value)
    return "any word" if value.text == "*" else f"a word {value}"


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


START = Edge("a sentence's start")
END = Edge("a sentence's end")
SPACE = Edge("a space")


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
        extents = [extent(one) for one in term.terms]
        leasts = [least for least, _ in extents]
        mosts = [most for _, most in extents]
        if isinstance(term, Row):
            return sum(leasts), sum(mosts)
        return min(leasts), max(mosts)
    return (1, 1) if isinstance(term, Token) else (0, 0)


def needs(part: Term | Test | None) -> list[frozenset[str]]:
    """Sets of words or lemmas. A text can match only if it has a word from each of them."""
    match part:
        case Condition("word" | "lemma") if not any(v.wild or v.marked for v in part.values):
            return [part.exact]
        case Token(one) | Related(_, one):
            return needs(one)
        case Repeat(one, least) if least:
            return needs(one)
        case Row(parts) | Joined(parts, True):
            return [need for one in parts for need in needs(one)]
        case Either(parts) | Joined(parts):
            alternatives = [needs(one) for one in parts]
            if all(alternatives):
                return [frozenset[str]().union(*(sets[-1] for sets in alternatives))]
    return []


@dataclass(frozen=True)
class Query:
    """A query as it was read. A match is `marked`, and must stand between `before` and `after`.

    `conditions` lists all its words and conditions, and `advice` ends its `reading`.
    """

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
