"""Families that see an essay's corrections. Each symbol starts with the type of its edit."""

from collections.abc import Callable, Iterator

import numpy as np
from rapidfuzz.distance import Levenshtein

from nli_core.annotate.parsed import Edit
from nli_core.features.streams import Stream, in_order
from nli_core.features.terms import FINE_TAGS, error_name
from nli_core.features.tokens import Coded, Tokens

_MOST_WORDS = 3
"""A longer change never recurs."""
_RESPELLED = ("R:SPELL", "R:MORPH", "R:NOUN:INFL", "R:VERB:INFL")


def kinds(tokens: Tokens) -> Stream:
    """Each edit's type, alone and beside the tags around it, and the corpus's own code."""

    def symbols(first: int, stop: int, edit: Edit) -> Iterator[str]:
        yield edit.type
        for side, tag in _around(tokens, tokens.tags, first, stop):
            yield f"{edit.type} {side} {tag}"
        if edit.code:
            yield f"marked {edit.code}"

    return _stream(tokens, symbols)


def wordings(tokens: Tokens) -> Stream:
    """What each edit took out and put in: words and, within a misspelling, letters."""

    def symbols(first: int, stop: int, edit: Edit) -> Iterator[str]:
        old = " ".join(
            tokens.words.symbols[code] for code in tokens.words.codes[first:stop]
        ).lower()
        new = (edit.correction or "").lower()
        if max(stop - first, len(new.split())) > _MOST_WORDS:
            return
        yield f"{edit.type} “{old}” → “{new}”"
        if old and new:
            yield f"{edit.type} “{old}” → …"
            yield f"{edit.type} … → “{new}”"
        for side, lemma in _around(tokens, tokens.lemmas, first, stop):
            yield f"{edit.type} {side} “{lemma}”"
        if edit.type in _RESPELLED:
            for change, a, b, c, d in Levenshtein.opcodes(old, new).as_list():
                if change != "equal":
                    yield f"{edit.type} letters “{old[a:b]}” → “{new[c:d]}”"
                    left = old[max(a - 1, 0) : a]
                    yield f"{edit.type} letters “{left}{old[a:b]}” → “{left}{new[c:d]}”"
                    right = old[b : b + 1]
                    yield f"{edit.type} letters “{old[a:b]}{right}” → “{new[c:d]}{right}”"

    return _stream(tokens, symbols)


def phrase(feature: str, examples: bool) -> str:
    """A feature of either family in plain words."""
    kind, _, rest = feature.partition(" ")
    side, _, tag = rest.partition(" ")
    if side in ("after", "before") and tag in FINE_TAGS:
        rest = f"{side} any {FINE_TAGS[tag].name}"
    return f"a correction: {error_name(kind)} {rest}".replace("“”", "nothing").strip()


def _around(tokens: Tokens, column: Coded, first: int, stop: int) -> Iterator[tuple[str, str]]:
    """An edit's neighbours within its sentence."""
    sentence = tokens.sentences.searchsorted(first, "right")
    if first > tokens.sentences[sentence - 1]:
        yield "after", column.symbols[column.codes[first - 1]]
    if stop < tokens.sentences[sentence]:
        yield "before", column.symbols[column.codes[stop]]


def _stream(tokens: Tokens, symbols: Callable[[int, int, Edit], Iterator[str]]) -> Stream:
    found = [
        (name, one[0], one[1]) for one in tokens.edits for name in dict.fromkeys(symbols(*one))
    ]
    firsts, stops = np.array([one[1:] for one in found], np.int64).reshape(-1, 2).T
    column, sentences = Coded.of(one[0] for one in found), np.searchsorted(firsts, tokens.sentences)
    ends = tokens.ends[np.maximum(firsts, stops - 1)]
    return in_order(column, sentences, tokens.starts[firsts], ends)
