"""Finding a corpus's frequent n-grams, and counting them in each essay and sentence.

This is the `fit_transform` of a `CountVectorizer`, for any stream of symbols. It builds no string
for an n-gram. Instead it sorts the positions of the stream by their first symbol, then each
frequent group by its second symbol, and so on. An n-gram is never commoner than its prefix, so
the rare ones drop out early.

The loops are compiled with Numba, so scoring must not import this module. It uses `Trie.find`.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nli_core.features.catalogue import stream_of
from nli_core.features.paging import move_to_file
from nli_core.features.streams import Stream
from nli_core.features.tokens import Tokens
from nli_core.features.vocabulary import Trie
from nli_core.system.compiling import kernel
from nli_core.system.progress import Progress, silent

MOST_OCCURRENCES = np.iinfo(np.uint16).max
"""A count takes two bytes, so it stops here."""

_SHARED = -1
"""In place of the writer of an n-gram, once it has enough writers."""


class FamilyCounts(NamedTuple):
    """One feature family's counts, as the arrays of a CSR matrix of essays or sentences.

    The indices are feature ids. Within a row they are in no special order.
    """

    indptr: np.ndarray
    indices: np.ndarray
    counts: np.ndarray


@dataclass(frozen=True)
class Counts:
    """Each feature family's n-grams, and how often they occur in each essay and each sentence."""

    tries: dict[str, Trie]
    essays: dict[str, FamilyCounts]
    sentences: dict[str, FamilyCounts]


def count_ngrams(
    tokens: Tokens,
    longest: Mapping[str, int],
    writers: np.ndarray,
    *,
    min_count: int = 4,
    min_writers: int = 2,
    in_sentences: Collection[str] = (),
    progress: Progress = silent,
) -> Counts:
    """Find and count the frequent n-grams of some feature families.

    What is too rare in the whole corpus is too rare in any part of it, so it is dropped here.
    Each fit prunes again on its own training essays.

    Parameters
    ----------
    tokens : Tokens
        The corpus.
    longest : mapping of str to int
        The feature families, each with its longest n-gram. Feature ids follow this order.
    writers : ndarray of int
        Each essay's writer, as a number from 0.
    min_count : int, default=4
        How often an n-gram must occur.
    min_writers : {1, 2}, default=2
        How many writers must use it.
    in_sentences : collection of str, default=()
        The feature families to count in each sentence too.
    progress : callable, optional
        Is told of each feature family.
    """
    counts = Counts(tries={}, essays={}, sentences={})
    first_id = 0
    for done, (family, length) in enumerate(longest.items()):
        progress("Counting features", done, len(longest))
        stream = stream_of(family, tokens)
        essay_bounds = stream.sentences[tokens.essays]
        writer_at = np.repeat(writers.astype(np.int32), np.diff(essay_bounds))
        trie, ngram_at = _build_trie(stream, writer_at, length, min_count, min_writers > 1)
        n_ngrams = len(trie.keys)

        counts.tries[family] = trie
        counts.essays[family] = _count_by_row(ngram_at, essay_bounds, n_ngrams, first_id)
        if family in in_sentences:
            counts.sentences[family] = _count_by_row(ngram_at, stream.sentences, n_ngrams, first_id)
        first_id += n_ngrams
    progress("Counting features", len(longest), len(longest))
    return counts


def _build_trie(
    stream: Stream, writer_at: np.ndarray, longest: int, min_count: int, needs_two_writers: bool
) -> tuple[Trie, np.ndarray]:
    """Find the frequent n-grams of a stream, one length after another.

    Return their trie, and an array `ngram_at`. `ngram_at[n - 1, position]` is the index in the
    trie of the n-gram that starts at that position, or -1 if it is too rare.
    """
    n_positions = len(stream.codes)
    n_symbols = max(len(stream.symbols), 1)
    ngram_at = np.full((longest, n_positions), -1, np.int32)

    # To begin with there is one group: the empty n-gram, which occurs everywhere and has index -1.
    starts = tails = np.arange(n_positions, dtype=np.int32)
    groups = np.array([0, n_positions])
    first_prefix = -1
    keys = []
    levels = [0]
    for level in range(longest):
        first_index = levels[-1]
        starts, tails, groups, new_keys = _extend_ngrams(
            starts,
            tails,
            groups,
            stream.codes,
            stream.links,
            writer_at,
            n_symbols,
            min_count,
            needs_two_writers,
            first_prefix,
            first_index,
            ngram_at[level],
        )
        keys.append(new_keys)
        levels.append(first_index + len(new_keys))
        first_prefix = first_index

    # Only the symbols that are in use stay, so a run holds no word that one writer alone wrote.
    prefixes, last_symbols = np.divmod(np.concatenate(keys), n_symbols)
    is_used = np.bincount(last_symbols, minlength=n_symbols) > 0
    used_symbols = [stream.symbols[code] for code in np.flatnonzero(is_used).tolist()]
    new_codes = np.cumsum(is_used) - 1
    renumbered_keys = prefixes * len(used_symbols) + new_codes[last_symbols]
    return Trie(used_symbols, renumbered_keys, np.array(levels)), ngram_at


@kernel
def _extend_ngrams(
    starts: np.ndarray,
    tails: np.ndarray,
    groups: np.ndarray,
    codes: np.ndarray,
    links: np.ndarray,
    writer_at: np.ndarray,
    n_symbols: int,
    min_count: int,
    needs_two_writers: bool,
    first_prefix: int,
    first_index: int,
    ngram_at: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Lengthen every n-gram by one symbol: one pass of a radix sort, with no hashing.

    `starts` says where each occurrence of an n-gram starts, and `tails` where its next symbol is,
    or -1. The entries `groups[g]:groups[g + 1]` are the occurrences of the n-gram with the index
    `first_prefix + g`.

    `codes` and `links` are the `Stream`'s. A link leads to the next position, or up a parse tree.

    Return `starts`, `tails` and `groups` for the longer n-grams that are frequent, and their keys
    in the trie. They get indices from `first_index` on, which are also written into `ngram_at`.
    """
    new_starts = np.empty_like(starts)
    new_tails = np.empty_like(tails)
    following = np.empty_like(tails)
    most_ngrams = len(starts) // min_count + 1
    new_groups = np.zeros(most_ngrams + 1, np.int64)
    keys = np.empty(most_ngrams, np.int64)

    # The symbols that follow the current group. Listing them saves clearing whole arrays.
    seen = np.empty(n_symbols, np.int32)
    # For each such symbol: how often it follows, its one writer, the longer n-gram's index, and
    # where that n-gram's next occurrence goes in the new arrays.
    count = np.zeros(n_symbols, np.int32)
    writer = np.empty(n_symbols, np.int32)
    index = np.empty(n_symbols, np.int32)
    slot = np.empty(n_symbols, np.int32)

    n_new = filled = 0
    for at in range(len(tails)):
        following[at] = codes[tails[at]] if tails[at] >= 0 else -1
    for group in range(len(groups) - 1):
        # Count the symbols that follow this n-gram.
        n_seen = 0
        for at in range(groups[group], groups[group + 1]):
            symbol = following[at]
            if symbol < 0:
                continue
            if count[symbol] == 0:
                seen[n_seen] = symbol
                n_seen += 1
                writer[symbol] = writer_at[tails[at]] if needs_two_writers else _SHARED
            elif writer[symbol] != _SHARED and writer[symbol] != writer_at[tails[at]]:
                writer[symbol] = _SHARED
            count[symbol] += 1

        # Keep those that are frequent and have enough writers.
        n_kept = 0
        for place in range(n_seen):
            symbol = seen[place]
            if count[symbol] >= min_count and writer[symbol] == _SHARED:
                seen[n_kept] = symbol
                n_kept += 1
            else:
                count[symbol] = 0
                index[symbol] = -1
        if n_kept == 0:
            continue

        # Number the longer n-grams, in the order of their keys, and reserve room for each.
        if n_kept > 1:
            seen[:n_kept].sort()
        for place in range(n_kept):
            symbol = seen[place]
            keys[n_new] = (first_prefix + group + 1) * n_symbols + symbol
            index[symbol] = first_index + n_new
            slot[symbol] = filled
            filled += count[symbol]
            count[symbol] = 0
            n_new += 1
            new_groups[n_new] = filled

        # Move each occurrence into the group of its longer n-gram.
        for at in range(groups[group], groups[group + 1]):
            symbol = following[at]
            if symbol >= 0 and index[symbol] >= 0:
                new_starts[slot[symbol]] = starts[at]
                new_tails[slot[symbol]] = links[tails[at]]
                slot[symbol] += 1
                ngram_at[starts[at]] = index[symbol]
    return new_starts[:filled], new_tails[:filled], new_groups[: n_new + 1], keys[:n_new].copy()


def _count_by_row(
    ngram_at: np.ndarray, bounds: np.ndarray, n_ngrams: int, first_id: int
) -> FamilyCounts:
    """Count the n-grams that start in each row: between one of `bounds` and the next."""
    indptr = np.zeros(len(bounds), np.int64)
    # There is room for every occurrence to be a different n-gram, and the rest is cut off below.
    indices = np.empty(ngram_at.size + 1, np.int32)
    counts = np.empty(ngram_at.size + 1, np.uint16)
    _fill_counts(ngram_at, bounds, n_ngrams, first_id, indptr, indices, counts)
    indices.resize(indptr[-1], refcheck=False)
    counts.resize(indptr[-1], refcheck=False)
    return FamilyCounts(indptr, move_to_file(indices), move_to_file(counts))


@kernel
def _fill_counts(
    ngram_at: np.ndarray,
    bounds: np.ndarray,
    n_ngrams: int,
    first_id: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Write the counts of `_count_by_row` into `indptr`, `indices` and `counts`.

    Whether an n-gram is new to a row cannot be predicted, so the loop has no `if`: it always writes
    the n-gram down, and advances only if its tally was zero. Tallies are kept at `ngram + 1`. The
    -1 of "no n-gram" thus lands on entry 0, which starts at 1 so that it never looks new.
    """
    tally = np.zeros(n_ngrams + 1, np.int32)
    filled = 0
    for row in range(len(bounds) - 1):
        tally[0] = 1
        for level in range(len(ngram_at)):
            for ngram in ngram_at[level, bounds[row] : bounds[row + 1]]:
                indices[filled] = ngram + 1
                filled += tally[ngram + 1] == 0
                tally[ngram + 1] += 1
        for at in range(indptr[row], filled):
            counts[at] = min(tally[indices[at]], MOST_OCCURRENCES)
            tally[indices[at]] = 0
            indices[at] += first_id - 1
        indptr[row + 1] = filled
