"""Finding a query's matches among all tokens at once.

A set of tokens is one Python integer, with a bit for each token, so a step of a query costs one
operation however many matches there are: nanoseconds for an essay, and under a millisecond for a
corpus. `a & b` is the tokens in both sets, `a << 1` the tokens that follow one in `a`, and `a >> 1`
those that precede one. As in spaCy's `Matcher`, every distinct stretch is a match.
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
from nli_core.search.tokens import LONGEST_MATCH, Layer, TokenTable

Stretches = dict[int, int]
"""For each number of tokens, the set of tokens at which a match of that length starts."""

_TAGS = ("pos", "tag", "dep")
_SHORT = 2000
"""Up to this many tokens, a set for every word costs less than a NumPy call for each condition."""
_REGEX_DOT_OR_END = re.compile(r"\w[.$]|(?<!\\)\.\w")
_FORM_BEFORE_NT = {"can": "ca", "will": "wo", "shall": "sha"}
"""What the parser leaves of these words in `can't`, `won't` and `shan't`."""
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
        lengths = np.array(sorted(self.starts), np.int64)
        counts = np.array([self.starts[length][starts] for length in lengths], np.uint8)
        counts = counts.reshape(len(lengths), len(starts)).T
        rows, columns = np.nonzero(counts)
        repeats = counts[rows, columns]
        return starts[rows].repeat(repeats), lengths[columns].repeat(repeats)


def find(table: TokenTable, query: str) -> Matches:
    """Find the matches of a user's query. None crosses the end of a sentence.

    Raises
    ------
    QueryError
        If the query cannot be read, or names a tag or a label that does not exist.
    """
    parsed = parse_query(query)
    matcher = Matcher(table, in_contractions=True)
    absent = []
    for condition in parsed.conditions:
        kind = "" if condition.attribute == "word" else f"the {ATTRIBUTES[condition.attribute]} "
        for value in _absent_values(matcher, condition, query):
            absent.append(f"{kind}“{value.typed}”")

    starts = {
        length: matcher.flags(tokens).view(np.uint8)
        for length, tokens in matcher.matches(parsed).items()
    }
    first, *others = parsed.marked.terms
    if isinstance(first, Token) and not others:
        _count_every_span(matcher, layers_in(first.test), starts)
    counts = np.zeros(len(table), np.uint16)
    for of_one_length in starts.values():
        counts += of_one_length
    return Matches(starts, counts, absent, parsed.reading)


def _count_every_span(
    matcher: "Matcher", conditions: list[Condition], starts: dict[int, np.ndarray]
) -> None:
    """Raise the counts in `starts` where spans coincide: two corrections of a word are two hits."""
    table = matcher.table
    for layer in {condition.attribute for condition in conditions}:
        codes = set()
        for condition in conditions:
            if condition.attribute == layer:
                codes.update(matcher.codes(condition))
        firsts, lengths = table.layers[layer].select(list(codes))
        for length, counts in starts.items():
            n_spans = np.bincount(firsts[lengths == length], minlength=len(table))
            counts *= n_spans.clip(1, 255).astype(np.uint8)


def _absent_values(matcher: "Matcher", condition: Condition, query: str) -> list[Value]:
    """The words that no essay has. A tag or a label that does not exist is a slip, and stops."""
    table = matcher.table
    attribute = condition.attribute
    values = condition.values
    if attribute in LAYERS and attribute not in table.layers:
        raise QueryError(NO_LAYER[attribute], query, values[0].start, values[-1].end)
    symbols = table.column(attribute).symbols
    unknown = [value for value in values if not value.is_among(symbols)]
    if unknown and attribute not in WRITTEN:
        value = unknown[0]
        raise QueryError(_about_unknown(table, attribute, value), query, value.start, value.end)

    # A word such as `don't` is no single token, and may be there all the same.
    absent = [value for value in unknown if not matcher.has_word(attribute, value)]
    for value in absent:
        if value.quoted and _REGEX_DOT_OR_END.search(query[value.start : value.end]):
            problem = (
                "Regular expressions are not read. Without quotes, ? is any one letter, as in "
                "wom?n, and * any letters. To find a mark itself, put \\ first."
            )
            raise QueryError(problem, query, value.start, value.end)
    return absent


def _about_unknown(table: TokenTable, attribute: str, value: Value) -> str:
    """The message for a tag or a label that does not exist. It lists those that do."""
    problem = f"“{value.typed}” is not a {ATTRIBUTES[attribute]} here. "
    if attribute in _TAGS:
        for other in _TAGS:
            if value.is_among(table.column(other).symbols):
                problem += f"It is a {ATTRIBUTES[other]}: write {other}={value.typed}. "
    known = sorted(filter(None, table.column(attribute).shown), key=str.lower)
    return f"{problem}The values of {attribute} are: {' '.join(known)}"


class Matcher:
    """Runs queries on one table, and remembers the sets that they share.

    Parameters
    ----------
    table : TokenTable
        The tokens to search.
    in_contractions : bool, default=False
        Whether a typed `can` also finds the `ca` of `can't`, as `do` finds the `do` of `don't`.
        Patterns leave this off, since a correction cannot be built from `ca`.
    """

    def __init__(self, table: TokenTable, *, in_contractions: bool = False) -> None:
        self.table = table
        self._in_contractions = in_contractions
        self._size = len(table)
        self._all_tokens = (1 << self._size) - 1
        # A place lies before a token, or after the last one.
        self._all_places = 2 * self._all_tokens + 1
        self._sentence_edges = self._set_of(table.sentences)
        self._inside_sentences = self._all_places ^ self._sentence_edges

        self._stretches_by_test: dict[Test | None, Stretches] = {}
        self._tokens_by_test: dict[Test, int] = {}
        self._tokens_by_codes: dict[tuple[str, frozenset[int]], int] = {}
        self._tokens_of_each_code: dict[str, list[int]] = {}

    def matches(self, query: Query) -> Stretches:
        """The stretches that fit the query's marked part, and stand in its context."""
        found = self._fitting(query.marked)
        if found and query.after.terms:
            ends = 0
            for length, starts in self._fitting(query.after).items():
                ends |= (starts & self._inside_sentences) if length else starts
            found = _union([{n: starts & (ends >> n) for n, starts in found.items()}])
        if found and query.before.terms:
            beginnings = 0
            for length, starts in self._fitting(query.before).items():
                beginnings |= ((starts << length) & self._inside_sentences) if length else starts
            found = _union([{n: starts & beginnings for n, starts in found.items()}])
        return found

    def flags(self, tokens: int, count: int = 0) -> np.ndarray:
        """A set of tokens as an array of booleans: one for each token, or else `count`."""
        packed = np.frombuffer(tokens.to_bytes(self._size // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, count=count or self._size, bitorder="little").view(bool)

    def codes(self, condition: Condition) -> list[int]:
        """The codes that a condition's values stand for."""
        return condition.among(self.table.column(condition.attribute).symbols)

    def has_word(self, attribute: str, value: Value) -> bool:
        """Whether a word or a lemma occurs anywhere, as one token or as several."""
        condition = Condition(attribute, (value,))
        return bool(self._fitting(Token(condition, typed=attribute == "word")))

    def _fitting(self, term: Term) -> Stretches:
        """The stretches that fit a term. No set in the result is empty."""
        if isinstance(term, Token):  # Most terms are, and this is quicker than a `case`.
            if term.test not in self._stretches_by_test:
                self._stretches_by_test[term.test] = self._fitting_token(term)
            return self._stretches_by_test[term.test]
        match term:
            case Row(terms):
                found = {0: self._all_places}
                for one in terms:
                    found = self._followed_by(found, self._fitting(one))
                    if not found:
                        break
                return found
            case Either(terms):
                return _union(map(self._fitting, terms))
            case Repeat(one, least, most):
                once = self._fitting(one)
                by_repeats = [{0: self._all_places}]
                while len(by_repeats) <= most and by_repeats[-1]:
                    by_repeats.append(self._followed_by(by_repeats[-1], once))
                return _union(by_repeats[least:])
            case Edge():
                if term is SPACE:
                    return {0: self._all_places ^ self._fused_tokens}
                return {0: self._sentence_edges}

    def _fitting_token(self, token: Token) -> Stretches:
        if token.test is None:
            return {1: self._all_tokens}
        found = self._passing_stretches(token.test)
        if self._in_contractions and token.typed and isinstance(token.test, Condition):
            return _union([found, {1: self._shortened_before_nt(token.test)}])
        return found

    def _shortened_before_nt(self, words: Condition) -> int:
        """The tokens such as the `ca` of `can't` that stand for one of `words`."""
        forms = [_FORM_BEFORE_NT[word] for word in words.exact & _FORM_BEFORE_NT.keys()]
        if not forms:
            return 0
        shortened = self._passing_tokens(Condition("word", (), frozenset(forms)))
        negations = self._passing_tokens(Condition("word", (), frozenset(["n't", "nt"])))
        return shortened & self._with_relative("next", negations)

    def _followed_by(self, first: Stretches, second: Stretches) -> Stretches:
        """The stretches of `first`, each joined with one of `second` in the same sentence."""
        found: Stretches = {}
        for added, following in second.items():
            inside = (following & self._inside_sentences) if added else following
            for length, starts in first.items():
                both = starts & ((inside >> length) if length else following)
                total = length + added
                if both and total <= LONGEST_MATCH:
                    found[total] = found.get(total, 0) | both
        return found

    def _passing_stretches(self, test: Test) -> Stretches:
        """What passes a test: single tokens, a layer's spans, and words that the parser split."""
        if isinstance(test, Condition) and test.attribute in LAYERS:
            return self._spans(self.table.layers[test.attribute], self.codes(test))
        if isinstance(test, Condition) and test.may_span_tokens:
            return self._words(test)
        if isinstance(test, Joined) and test.spanning_test:
            if not test.every:
                return _union(map(self._passing_stretches, test.tests))
            found = self._passing_stretches(test.spanning_test)
            if found.keys() - {1}:
                return self._holding_each(
                    found, [t for t in test.tests if t is not test.spanning_test]
                )
        tokens = self._passing_tokens(test)
        return {1: tokens} if tokens else {}

    def _holding_each(self, stretches: Stretches, tests: list[Test]) -> Stretches:
        """The stretches in which each of `tests` is passed by some token."""
        for test in tests:
            tokens = self._passing_tokens(test)
            stretches = {
                length: starts & _starts_of_stretches_with(tokens, length)
                for length, starts in stretches.items()
            }
        return _union([stretches])

    def _passing_tokens(self, test: Test) -> int:
        """The single tokens that pass a test. Those in a layer's span have its label."""
        found = self._tokens_by_test.get(test)
        if found is not None:
            return found
        found = 0
        # Patterns come here thousands of times for an essay, and `match` takes twice as long.
        if isinstance(test, Condition):
            if test.attribute in LAYERS:
                for length, starts in self._passing_stretches(test).items():
                    found |= _tokens_of_stretches(starts, length)
            else:
                found = self._with_codes(test.attribute, self.codes(test))
        elif isinstance(test, Not):
            found = self._all_tokens ^ self._passing_tokens(test.test)
        elif isinstance(test, Related):
            relatives = self._passing_tokens(test.test)
            if relatives:
                found = self._with_relative(test.relative, relatives)
        elif test.every:
            found = self._all_tokens
            for other in test.tests:
                found &= self._passing_tokens(other)
                if not found:
                    break
        else:
            for other in test.tests:
                found |= self._passing_tokens(other)
        self._tokens_by_test[test] = found
        return found

    def _with_relative(self, relative: str, tokens: int) -> int:
        """The tokens whose head, dependent or neighbour is one of `tokens`."""
        if relative == "prev":
            return (tokens << 1) & self._inside_sentences
        if relative == "behind":
            return (tokens << 1) & ~self._set_of(self.table.bounds)
        if relative == "next":
            return (tokens & self._inside_sentences) >> 1
        if relative in ("earlier", "later"):
            return self._in_same_sentence(tokens, following=relative == "earlier")
        heads = self.table.heads  # A root's head, -1, is the place after the last token.
        if relative == "head":
            return _as_set(self.flags(tokens, self._size + 1).take(heads))
        return self._set_of(heads[self.flags(tokens)]) & self._all_tokens

    def _in_same_sentence(self, tokens: int, following: bool) -> int:
        """The tokens that follow, or else precede, one of `tokens` anywhere in its sentence."""
        found = 0
        step = 1
        far_enough_in = self._inside_sentences  # At least `step` tokens after a sentence's start.
        while far_enough_in:  # Each round looks twice as far.
            reached = found | tokens
            if following:
                found |= (reached << step) & far_enough_in
            else:
                found |= (reached & far_enough_in) >> step
            far_enough_in &= far_enough_in << step
            step *= 2
        return found

    def _with_codes(self, attribute: str, codes: list[int]) -> int:
        """The tokens whose attribute has one of `codes`."""
        if not codes:
            return 0
        if self._size > _SHORT:
            key = (attribute, frozenset(codes))
            if key not in self._tokens_by_codes:
                self._tokens_by_codes[key] = _as_set(self.table.column(attribute).has(codes))
            return self._tokens_by_codes[key]
        if attribute not in self._tokens_of_each_code:
            column = self.table.column(attribute)
            sets = [0] * len(column.shown)
            for token, code in enumerate(column.codes.tolist()):
                sets[code] |= 1 << token
            self._tokens_of_each_code[attribute] = sets
        sets = self._tokens_of_each_code[attribute]
        found = 0
        for code in codes:
            found |= sets[code]
        return found

    def _spans(self, layer: Layer, codes: list[int]) -> Stretches:
        """A layer's spans that have one of `codes`."""
        starts, lengths = layer.select(codes)
        return {n: self._set_of(starts[lengths == n]) for n in np.unique(lengths).tolist()}

    @cached_property
    def _fused_tokens(self) -> int:
        """The tokens that go on from the letters of the one before."""
        return _as_set(self.table.fused)

    @cached_property
    def _split_vocabulary(self) -> frozenset[str]:
        return frozenset(self.table.split_words.labels.symbols)

    def _words(self, condition: Condition) -> Stretches:
        """Words, however the parser split them: `don't` is `do` and `n't`."""
        single_tokens = self._passing_tokens(condition)
        split_words = self.table.split_words
        if condition.only_plain_words and condition.exact.isdisjoint(self._split_vocabulary):
            return {1: single_tokens} if single_tokens else {}
        longer = []
        for value in condition.values:
            if not value.wild:
                if value.marked or value.text.lower() in split_words.labels.symbols:
                    longer.append(self._spelling(condition.attribute, value.text))
            elif value.marked and condition.attribute == "word":
                codes = Condition("word", (value,)).among(split_words.labels.symbols)
                whole_words = self._spans(split_words, codes)
                for length, starts in whole_words.items():  # `*n't` finds `don't` only once.
                    single_tokens &= ~_tokens_of_stretches(starts, length)
                longer.append(whole_words)
        return _union([{1: single_tokens}, *longer])

    def _spelling(self, attribute: str, word: str) -> Stretches:
        """The runs of tokens that together spell a word."""
        symbols = self.table.column(attribute).symbols
        glued = self._with_codes("glued", [1])
        # For each number of the word's first letters, the stretches that spell them.
        spelling: dict[int, Stretches] = {0: {0: self._all_places}}
        for cut in range(len(word)):
            if not spelling.get(cut):
                continue
            for end in range(cut + 1, len(word) + 1):
                piece = word[cut:end]
                if piece not in symbols:
                    continue
                tokens = self._with_codes(attribute, [symbols[piece]])
                if cut and word[cut - 1].isalnum() and piece.isalnum():  # `into` is not `in to`.
                    tokens &= glued
                extended = self._followed_by(spelling[cut], {1: tokens})
                spelling[end] = _union([spelling.get(end, {}), extended])
        return spelling.get(len(word), {})

    def _set_of(self, places: np.ndarray) -> int:
        """Numbered places as a set."""
        flags = np.zeros(self._size + 1, bool)
        flags[places] = True
        return _as_set(flags)


def _as_set(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _union(parts: Iterable[Stretches]) -> Stretches:
    """The stretches that are in any of `parts`, with no empty set among them."""
    found: Stretches = {}
    for part in parts:
        for length, starts in part.items():
            if starts:
                found[length] = found.get(length, 0) | starts
    return found


def _starts_of_stretches_with(tokens: int, length: int) -> int:
    """Where the stretches of `length` start that hold one of `tokens`."""
    for _ in range(length - 1):
        tokens |= tokens >> 1
    return tokens


def _tokens_of_stretches(starts: int, length: int) -> int:
    """Every token of the stretches of `length` that begin at `starts`."""
    for _ in range(length - 1):
        starts |= starts << 1
    return starts
