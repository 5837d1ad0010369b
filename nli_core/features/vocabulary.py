"""`Vocabulary`: the id and the name of every feature that a run knows.

There can be millions of n-grams, too many for a dictionary of strings. So each feature family's
are kept in a `Trie`, as one sorted array of integers. All of this is plain NumPy, so scoring a
text waits for no compiler.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from nli_core.features.catalogue import FAMILIES
from nli_core.features.streams import Stream


@dataclass(frozen=True)
class Trie:
    """One feature family's n-grams, shortest first. An n-gram's index is its place in `keys`.

    An n-gram is a shorter n-gram, its prefix, followed by one more symbol. Its key is
    `(index of the prefix + 1) * len(symbols) + index of the symbol`, where the empty prefix has
    the index -1. The keys are sorted, so an n-gram is found by binary search.

    With the symbols "a" and "b", the keys `[0, 1, 3]` are the n-grams "a", "b" and "a b".
    """

    symbols: list[str]
    keys: np.ndarray
    levels: np.ndarray
    """`levels[n]` is the number of n-grams of length n or less."""

    @cached_property
    def _code_of_symbol(self) -> dict[str, int]:
        return {symbol: code for code, symbol in enumerate(self.symbols)}

    def spell(self, index: int) -> list[str]:
        """Return the symbols of the n-gram with a given index."""
        spelled = []
        while index >= 0:
            prefix, symbol = divmod(int(self.keys[index]), len(self.symbols))
            spelled.append(self.symbols[symbol])
            index = prefix - 1
        return spelled[::-1]

    def find(self, stream: Stream) -> list[tuple[np.ndarray, np.ndarray]]:
        """Find the known n-grams in a stream.

        The result has a pair of arrays for each length, from 1: the positions where a known
        n-gram of that length starts, and the index of the n-gram at each.
        """
        if not len(self.keys):
            return []
        own_codes = [self._code_of_symbol.get(symbol, -1) for symbol in stream.symbols]
        codes = np.array(own_codes, np.int64)[stream.codes]
        codes = np.append(codes, -1)  # A link of -1 reads this entry, which is an unknown symbol.

        # For each match so far: where it starts, where its next symbol is, and its n-gram's index.
        starts = tails = np.arange(len(stream.codes))
        prefixes = np.full(len(starts), -1)
        found = []
        for low, high in pairwise(self.levels):
            if low == high:
                break
            next_symbols = codes[tails]
            keys = (prefixes + 1) * len(self.symbols) + next_symbols
            nearest = low + np.searchsorted(self.keys[low:high], keys)
            nearest = np.minimum(nearest, high - 1)
            is_known = (next_symbols >= 0) & (self.keys[nearest] == keys)

            starts = starts[is_known]
            prefixes = nearest[is_known]
            tails = stream.links[tails[is_known]]
            found.append((starts, prefixes))
        return found


class Vocabulary:
    """Gives every feature an id: the n-grams family by family, and then the dense features.

    Attributes
    ----------
    tries : dict of str to Trie
        The n-grams of each feature family.
    dense : list of (str, str)
        The feature family and the name of each feature that is a number rather than a count.
    first_id : dict of str to int
        The id of each trie's first n-gram. An n-gram's id is that plus its index in the trie.
    n_ngrams : int
        The number of n-grams, which is also the id of the first dense feature.
    families : list of str
        All the feature families, in the order of their ids.
    """

    def __init__(self, tries: Mapping[str, Trie], dense: Iterable[tuple[str, str]] = ()) -> None:
        self.tries = dict(tries)
        self.dense = list(dense)
        self.first_id: dict[str, int] = {}
        self.n_ngrams = 0
        for family, trie in self.tries.items():
            self.first_id[family] = self.n_ngrams
            self.n_ngrams += len(trie.keys)
        dense_families = [family for family, _ in self.dense]
        self.families = list(dict.fromkeys([*self.tries, *dense_families]))

    def id_range(self, family: str, longest: int) -> tuple[int, int]:
        """Return the start and the stop of the ids of a family's n-grams, up to a length."""
        first = self.first_id[family]
        levels = self.tries[family].levels
        longest = min(longest, len(levels) - 1)
        return first, first + int(levels[longest])

    def dense_ids(self, family: str) -> np.ndarray:
        """Return the ids of a feature family's dense features."""
        is_in_family = [own_family == family for own_family, _ in self.dense]
        return self.n_ngrams + np.flatnonzero(is_in_family)

    @cached_property
    def family_codes(self) -> np.ndarray:
        """For each feature, the index of its family in `families`."""
        sizes = np.array([len(trie.keys) for trie in self.tries.values()], np.int64)
        ngrams = np.repeat(np.arange(len(self.tries), dtype=np.int8), sizes)
        dense = [self.families.index(family) for family, _ in self.dense]
        return np.concatenate([ngrams, np.array(dense, np.int8)])

    def name(self, feature_id: int) -> tuple[str, str]:
        """Return a feature's family and its readable name."""
        if feature_id >= self.n_ngrams:
            return self.dense[feature_id - self.n_ngrams]
        family = self.families[self.family_codes[feature_id]]
        symbols = self.tries[family].spell(feature_id - self.first_id[family])
        return family, FAMILIES[family].spell(symbols)

    def names(self, ids: Iterable[int]) -> dict[str, list[Any]]:
        """Name some features, as the columns `feature_id`, `family` and `feature` of a table."""
        feature_ids = [int(feature_id) for feature_id in ids]
        named = [self.name(feature_id) for feature_id in feature_ids]
        return {
            "feature_id": feature_ids,
            "family": [family for family, _ in named],
            "feature": [feature for _, feature in named],
        }

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the arrays that a run stores."""
        symbols = {family: trie.symbols for family, trie in self.tries.items()}
        strings = json.dumps({"symbols": symbols, "dense": self.dense}).encode()
        arrays = {"strings": np.frombuffer(strings, np.uint8)}
        for family, trie in self.tries.items():
            # The keys rise, so their differences compress well.
            arrays[f"{family}.key_steps"] = np.diff(trie.keys, prepend=0)
            arrays[f"{family}.levels"] = trie.levels
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Vocabulary":
        """Rebuild a vocabulary from the result of `to_arrays`."""
        strings = json.loads(arrays["strings"].tobytes())
        tries = {}
        for family, symbols in strings["symbols"].items():
            keys = np.cumsum(arrays[f"{family}.key_steps"])
            tries[family] = Trie(symbols, keys, arrays[f"{family}.levels"])
        return cls(tries, [(family, name) for family, name in strings["dense"]])
