"""Counting, for each essay, every word, phrase and tag sequence that a contrast tests."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.analysis.inference.frequency import users
from nli_core.features.names import PLACEHOLDER, find_names
from nli_core.features.streams import CLOSED_CLASSES
from nli_core.features.tokens import Coded
from nli_core.search.index import Index
from nli_core.search.tokens import Attribute
from nli_core.system.threads import heavy_work

KINDS = ("words", "phrases", "function", "grammar", "errors")
FEWEST_WRITERS = 5
"""What fewer writers use is not tested."""

_SAME_TOKENS = 0.85
"""Two tags count as one if they mark this share of each other's tokens."""
_FAMILIES = {"word": ("word", 3), "pos": ("pos", 3), "tag": ("tag", 1), "dep-path": ("dep", 2)}
"""The attribute that each family reads, and its longest n-gram."""


@dataclass(frozen=True)
class Inventory:
    """Counts with a row per essay, and a column per row of `features`."""

    counts: sparse.csr_array
    features: pd.DataFrame
    """`family, feature, kind, is_name`."""


_COUNTED: WeakKeyDictionary[Index, Inventory] = WeakKeyDictionary()


def inventory_of(index: Index) -> Inventory:
    """An index's words, phrases and grammar, counted once."""
    if index not in _COUNTED:
        with heavy_work.turn():
            if index not in _COUNTED:
                blocks, tables = zip(*_counts_by_family(index), strict=True)
                features = pd.concat(tables, ignore_index=True)
                _COUNTED[index] = Inventory(sparse.hstack(blocks, format="csr"), features)
    return _COUNTED[index]


def errors_of(index: Index) -> Inventory:
    """An index's corrections, by type."""
    types = Coded.of(edit.type for _, _, edit in index.edits)
    essay = index.essay_at(np.array([first for first, _, _ in index.edits]))
    shape = (len(index.essays), len(types.symbols))
    counts = sparse.csr_array((np.ones(len(essay)), (essay, types.codes)), shape=shape)
    features = pd.DataFrame({"feature": pd.Series(types.symbols, dtype=str)})
    return Inventory(counts, features.assign(family="error", kind="errors", is_name=False))


def _counts_by_family(index: Index) -> Iterator[tuple[sparse.csc_array, pd.DataFrame]]:
    """The counts and the features for each family and each length of n-gram."""
    pos = index.columns["pos"]
    typed = index.as_typed
    is_proper_noun = pos.has([pos.symbols["propn"]])
    is_name = find_names(typed.symbols, typed.codes, is_proper_noun, index.language)
    is_name |= typed.test(PLACEHOLDER.fullmatch)
    is_function_word = pos.has([pos.symbols[tag.lower()] for tag in (*CLOSED_CLASSES, "PUNCT")])
    next_token = np.where(index.room > 1, np.arange(1, len(index) + 1), -1)

    for family, (attribute, longest) in _FAMILIES.items():
        column = index.columns[attribute]
        is_path = family == "dep-path"
        links = index.heads if is_path else next_token
        for counts, tokens, ngrams in _common_ngrams(index, column, links, longest):
            one_occurrence = np.zeros(counts.shape[1], np.int64)
            one_occurrence[ngrams] = np.arange(len(ngrams))
            codes = column.codes[tokens[:, one_occurrence]]
            symbols = np.array(column.shown, object)[codes].T
            names = [" > ".join(row[::-1]) if is_path else " ".join(row) for row in symbols]
            features = pd.DataFrame({"feature": pd.Series(names, dtype=str)})
            features = features.assign(family=family, kind="grammar", is_name=False)

            is_unigram = len(tokens) == 1
            if family == "word":
                features["is_name"] = _mostly(is_name[tokens].any(axis=0), ngrams)
                features["kind"] = "words" if is_unigram else "phrases"
                if is_unigram:
                    function_words = _mostly(is_function_word[tokens[0]], ngrams)
                    features.loc[function_words, ["family", "kind"]] = "function"
            elif is_unigram:
                is_new = ~_redundant_tags(index, attribute)[codes[0]]
                counts = counts[:, is_new]
                features = features[is_new]
            yield counts, features


def _redundant_tags(index: Index, attribute: str) -> np.ndarray:
    """Which tags mark nearly the same tokens as an earlier family's symbol, as `det` does `DET`."""
    column = index.columns[attribute]
    attributes = [name for name, _ in _FAMILIES.values()]
    redundant = np.zeros(len(column.shown), bool)
    for earlier in attributes[: attributes.index(attribute)]:
        pairs = (column.codes, index.columns[earlier].codes)
        together = sparse.csr_array((np.ones(len(index), np.int32), pairs)).tocoo()
        own_total = together.sum(axis=1)[together.row]
        other_total = together.sum(axis=0)[together.col]
        nearly_same = together.data >= _SAME_TOKENS * np.maximum(own_total, other_total)
        redundant[together.row[nearly_same]] = True
    return redundant


def _mostly(flags: np.ndarray, ngrams: np.ndarray) -> np.ndarray:
    """For each n-gram, whether at least half of its occurrences have the flag."""
    return 2 * np.bincount(ngrams, flags) >= np.bincount(ngrams)


def _common_ngrams(
    index: Index, column: Attribute, links: np.ndarray, longest: int
) -> Iterator[tuple[sparse.csc_array, np.ndarray, np.ndarray]]:
    """For each length, the n-grams that enough writers use. `links` leads to a token's next one.

    Yields their counts by essay; their occurrences, each a column of tokens; and the number of each
    occurrence's n-gram. Only these are extended, since a rare n-gram has no common extension.
    """
    tokens = np.arange(len(links), dtype=np.int32)[None]
    ngrams = np.zeros(len(links), np.int64)
    essay_of_token = np.repeat(np.arange(len(index.essays), dtype=np.int32), np.diff(index.bounds))
    for _ in range(longest):
        ngrams, distinct = pd.factorize(ngrams * len(column.shown) + column.codes[tokens[-1]])
        entries = (np.ones(len(ngrams), np.int32), (essay_of_token[tokens[0]], ngrams))
        counts = sparse.csc_array(entries, shape=(len(index.essays), len(distinct)))

        is_common = users(counts, index.writers) >= FEWEST_WRITERS
        new_numbers = np.cumsum(is_common) - 1
        kept = is_common[ngrams]
        tokens = tokens[:, kept]
        ngrams = new_numbers[ngrams[kept]]
        yield counts[:, is_common], tokens, ngrams

        following = links[tokens[-1]].astype(np.int32)
        tokens = np.vstack([tokens, following])[:, following >= 0]
        ngrams = ngrams[following >= 0]
