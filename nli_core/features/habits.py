"""Families beyond the paper's, for the ensemble. They describe how one writes, not about what."""

import re
from collections.abc import Callable

import numpy as np

from nli_core.features.lexicon import describe_edit, lexicon
from nli_core.features.names import MASK
from nli_core.features.streams import Stream, in_order, of_tokens
from nli_core.features.tokens import Column, Tokens

_SHORTEST_CHECKED = 4


def skeleton(tokens: Tokens) -> Stream:
    """Common words and punctuation as typed, and every other word as its part of speech."""
    common = lexicon(tokens.language).common
    rare = tokens.words.test(lambda word: word.lower() not in common and word[-1].isalnum())
    return of_tokens(tokens, tokens.words.map(str.lower).unless(rare, tokens.tags))


def spelling(tokens: Tokens) -> Stream:
    """Each misspelling as the edit that leads to it from the intended word: kind, then letters."""
    known, words = lexicon(tokens.language), tokens.words.map(str.lower)
    edits = {}
    for code, word in enumerate(words.symbols):
        suspect = (
            len(word) >= _SHORTEST_CHECKED and word.isalpha() and word not in known.frequencies
        )
        if suspect and (intended := known.intended(word)):
            edits[code] = describe_edit(word, intended)
    names = tokens.pos.test("PROPN".__eq__) & tokens.words.test(str.istitle)
    slips = np.flatnonzero(np.isin(words.codes, list(edits)) & ~names)
    column = Column.of(name for code in words.codes[slips].tolist() for name in edits[code])
    places = np.repeat(slips, 2)
    sentences = np.searchsorted(places, tokens.sentences)
    return in_order(column, sentences, tokens.starts[places], tokens.ends[places])


def _shape(word: str) -> str:
    if word == MASK or word.isalpha():
        return "a" if word.islower() else "A"
    return re.sub(r"[^\W\d_]+", "a", re.sub(r"\d+", "0", word))


def _gap(space: str) -> str:
    # How many line breaks part two paragraphs depends on the program that a text was copied from.
    return "\n" if "\n" in space else space[:2]


def typing_habits(tokens: Tokens) -> Stream:
    """Each token's shape with the white space after it, read on across the ends of sentences."""
    essays = tokens.sentences[tokens.essays]
    following = np.append(tokens.starts[1:], 0)
    following[essays[1:] - 1] = tokens.ends[essays[1:] - 1]
    shapes = tokens.words.map(_shape)
    pieces = zip(shapes.codes.tolist(), tokens.ends.tolist(), following.tolist(), strict=True)
    column = Column.of(shapes.symbols[code] + _gap(tokens.text[end:to]) for code, end, to in pieces)
    links = in_order(column, essays, tokens.starts, following).links
    return Stream(column.symbols, column.codes, links, tokens.sentences, tokens.starts, following)


HABIT_STREAMS: dict[str, Callable[[Tokens], Stream]] = {
    "skeleton": skeleton,
    "spelling": spelling,
    "habit": typing_habits,
}
