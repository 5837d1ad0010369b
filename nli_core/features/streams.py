"""`Stream`, the sequence of symbols whose n-grams are counted, and the paper's streams.

Every feature family of n-grams is one small function from `Tokens` to a `Stream`. Its symbols may
be characters, words, tags or anything else. Counting, pruning and highlighting then work in the
same way for all of them.

Stored runs score new text with these functions, so what each one yields must never change.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nli_core.features.etymology import UNKNOWN, origins
from nli_core.features.names import MASK
from nli_core.features.tokens import Coded, Tokens, bounds_from_sizes, concatenate_ranges

CLOSED_CLASSES = frozenset({"ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"})
"""The parts of speech of function words."""

_MOST_SIBLINGS = 40
"""Larger groups are lists or noise. They never recur, and naming them takes quadratic time."""


@dataclass(frozen=True)
class Stream:
    """The symbols of one feature family in some essays, one at each position.

    An n-gram starts at any position and follows `links` n - 1 times. A link usually leads to the
    next position, but it can also lead up a parse tree.
    """

    symbols: list[str]
    """The distinct symbols."""
    codes: np.ndarray
    """The symbol at each position, as an index into `symbols`."""
    links: np.ndarray
    """The position that comes after each one, or -1 where n-grams end."""
    sentences: np.ndarray
    """Each sentence's first position, and then the number of positions."""
    starts: np.ndarray
    ends: np.ndarray
    """Position `i` stands for the characters `starts[i]:ends[i]` of the text."""


def left_to_right_links(n_positions: int, bounds: np.ndarray) -> np.ndarray:
    """Link each position to the next, unless the next is one of `bounds`."""
    links = np.arange(1, n_positions + 1, dtype=np.int32)
    last_positions = bounds[bounds > 0] - 1
    links[last_positions] = -1
    return links


def left_to_right_stream(
    column: Coded, sentences: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> Stream:
    """Make a stream whose n-grams run left to right and stop at the end of a sentence."""
    links = left_to_right_links(len(column.codes), sentences)
    return Stream(column.symbols, column.codes, links, sentences, starts, ends)


def of_tokens(tokens: Tokens, column: Coded, keep: np.ndarray | None = None) -> Stream:
    """Make a stream with one symbol per token. Most feature families are one call of this.

    Parameters
    ----------
    tokens : Tokens
        The table of tokens that a `Family`'s `stream` function is given.
    column : Coded
        A string for each token. Take `tokens.words`, `tokens.lemmas`, `tokens.pos`, `tokens.tags`
        or `tokens.relations`, or derive one, as in `tokens.words.map(lambda word: word[-3:])`.
    keep : ndarray of bool, optional
        Which tokens to use, such as `tokens.words.test(str.isalpha)`. N-grams skip the others.
        By default, all tokens are used.

    Returns
    -------
    Stream
        The symbols. Their n-grams run left to right, and stop at the end of a sentence.
    """
    if keep is None:
        return left_to_right_stream(column, tokens.sentences, tokens.starts, tokens.ends)
    kept = Coded(column.symbols, column.codes[keep])
    n_kept_before = bounds_from_sizes(keep)
    sentences = n_kept_before[tokens.sentences]
    return left_to_right_stream(kept, sentences, tokens.starts[keep], tokens.ends[keep])


def characters(tokens: Tokens) -> Stream:
    """Give each sentence's characters as typed. A masked name shrinks to one placeholder."""
    code_points = np.frombuffer(tokens.text.encode("utf-32-le"), np.uint32)
    sentence_starts = tokens.starts[tokens.sentences[:-1]]
    sentence_ends = tokens.ends[tokens.sentences[1:] - 1]
    offsets = concatenate_ranges(sentence_starts, sentence_ends)

    if len(tokens.masked):
        # A name's first character becomes the placeholder, and its others are skipped.
        name_starts = tokens.starts[tokens.masked]
        code_points = code_points.copy()
        code_points[name_starts] = ord(MASK)
        is_skipped = np.zeros(len(code_points), bool)
        is_skipped[concatenate_ranges(name_starts + 1, tokens.ends[tokens.masked])] = True
        offsets = offsets[~is_skipped[offsets]]

    code_points = code_points[offsets]
    distinct, codes = _factorize(code_points, limit=code_points.max(initial=0) + 1)
    column = Coded([chr(code_point) for code_point in distinct], codes)
    sentences = np.append(np.searchsorted(offsets, sentence_starts), len(offsets))
    return left_to_right_stream(column, sentences, offsets, offsets + 1)


def _factorize(values: np.ndarray, limit: int) -> tuple[list[int], np.ndarray]:
    """Do what `np.unique(values, return_inverse=True)` does, faster, for integers below `limit`."""
    is_present = np.zeros(limit, bool)
    is_present[values] = True
    code_of_value = np.cumsum(is_present, dtype=np.int32) - 1
    return np.flatnonzero(is_present).tolist(), code_of_value[values]


def words(tokens: Tokens) -> Stream:
    """Give the tokens as typed."""
    return of_tokens(tokens, tokens.words)


def lemmas(tokens: Tokens) -> Stream:
    """Give the lemmas, in lower case."""
    return of_tokens(tokens, tokens.lemmas)


def function_words(tokens: Tokens) -> Stream:
    """Reduce each sentence to its function words, in lower case."""
    is_function_word = tokens.pos.test(lambda pos: pos in CLOSED_CLASSES)
    return of_tokens(tokens, tokens.words.map(str.lower), keep=is_function_word)


def etymology(tokens: Tokens) -> Stream:
    """Replace each word by the language that its lemma comes from, and leave out punctuation."""
    origin_of = origins(tokens.language)
    languages = tokens.lemmas.map(lambda lemma: origin_of.get(lemma, UNKNOWN))
    return of_tokens(tokens, languages, keep=tokens.pos.test(lambda pos: pos != "PUNCT"))


def parts_of_speech(tokens: Tokens) -> Stream:
    """Give the universal part-of-speech tags."""
    return of_tokens(tokens, tokens.pos)


def pos_and_next_lemma(tokens: Tokens) -> Stream:
    """Join each token's part of speech to the lemma of the next token, as in "DET+dog"."""
    has_next = np.ones(len(tokens.starts), bool)
    has_next[tokens.sentences[1:] - 1] = False
    firsts = np.flatnonzero(has_next)
    seconds = firsts + 1

    # Each pair becomes one integer, so that a string is built only for each distinct pair.
    n_tags = len(tokens.pos.symbols)
    pairs = tokens.lemmas.codes[seconds].astype(np.int64) * n_tags + tokens.pos.codes[firsts]
    distinct_pairs, codes = _factorize(pairs, limit=n_tags * len(tokens.lemmas.symbols))
    symbols = []
    for pair in distinct_pairs:
        lemma, tag = divmod(pair, n_tags)
        symbols.append(f"{tokens.pos.symbols[tag]}+{tokens.lemmas.symbols[lemma]}")

    sentences = bounds_from_sizes(has_next)[tokens.sentences]
    return left_to_right_stream(
        Coded(symbols, codes), sentences, tokens.starts[firsts], tokens.ends[seconds]
    )


def relations_in_order(tokens: Tokens) -> Stream:
    """Give the dependency relations in sentence order."""
    return of_tokens(tokens, tokens.relations)


def relations_along_paths(tokens: Tokens) -> Stream:
    """Give the dependency relations, linked so that an n-gram runs from a word up to its heads."""
    return Stream(
        symbols=tokens.relations.symbols,
        codes=tokens.relations.codes,
        links=tokens.heads,
        sentences=tokens.sentences,
        starts=tokens.starts,
        ends=tokens.ends,
    )


def subtrees(tokens: Tokens) -> Stream:
    """Give each word's relation, in brackets, among those of its siblings: "nsubj [prep] punct".

    Siblings are the words that have the same head, in sentence order.
    """
    n_tokens = len(tokens.heads)
    # A root has no siblings, so each gets a made-up head of its own.
    heads = np.where(tokens.heads < 0, n_tokens + np.arange(n_tokens), tokens.heads)
    by_head = np.argsort(heads, kind="stable")
    group_starts = np.flatnonzero(np.diff(heads[by_head], prepend=-1))
    group_bounds = np.append(group_starts, n_tokens)
    group_sizes = np.diff(group_bounds)

    # Spelling a group with one character per relation lets a dictionary recognise it, so that
    # symbols are built only for each distinct group.
    spelled = tokens.relations.codes[by_head].astype("<u4").tobytes().decode("utf-32-le")
    groups = Coded.of([spelled[start:end] for start, end in pairwise(group_bounds.tolist())])
    symbols: list[str] = []
    first_symbol_of_group = []
    for group in groups.symbols:
        first_symbol_of_group.append(len(symbols))
        if len(group) <= _MOST_SIBLINGS:
            relations = [tokens.relations.symbols[ord(character)] for character in group]
            symbols += _bracket_each_in_turn(relations)

    # The members of a group take its symbols in order.
    first_symbols = np.array(first_symbol_of_group, np.int64)[groups.codes]
    codes = np.empty(n_tokens, np.int32)
    codes[by_head] = concatenate_ranges(first_symbols, first_symbols + group_sizes)
    keep = np.empty(n_tokens, bool)
    keep[by_head] = np.repeat(group_sizes <= _MOST_SIBLINGS, group_sizes)
    return of_tokens(tokens, Coded(symbols, codes), keep)


def _bracket_each_in_turn(names: list[str]) -> list[str]:
    """Turn `["a", "b"]` into `["[a] b", "a [b]"]`."""
    return [" ".join([*names[:i], f"[{name}]", *names[i + 1 :]]) for i, name in enumerate(names)]
