"""Everything that a contrast tests, counted by essay."""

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
from nli_core.sharing import heavy_work

KINDS = ("words", "phrases", "function", "grammar", "errors")
FEWEST_WRITERS = 5
"""What fewer writers use is not tested."""

_SAME = 0.85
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
                blocks, tables = zip(*_blocks(index), strict=True)
                features = pd.concat(tables, ignore_index=True)
                _COUNTED[index] = Inventory(sparse.hstack(blocks, format="csr"), features)
    return _COUNTED[index]


def errors_of(index: Index) -> Inventory:
    """An index's corrections, by type."""
    types = Coded.of(edit.type for *_, edit in index.edits)
    essay = index.essay_at(np.array([first for first, *_ in index.edits]))
    shape = (len(index.essays), len(types.symbols))
    counts = sparse.csr_array((np.ones(len(essay)), (essay, types.codes)), shape=shape)
    features = pd.DataFrame({"feature": pd.Series(types.symbols, dtype=str)})
    return Inventory(counts, features.assign(family="error", kind="errors", is_name=False))


def _blocks(index: Index) -> Iterator[tuple[sparse.csc_array, pd.DataFrame]]:
    pos, typed = index.columns["pos"], index.as_typed
    named = find_names(typed.symbols, typed.codes, pos.has([pos.symbols["propn"]]), index.language)
    named |= typed.test(PLACEHOLDER.fullmatch)
    closed = pos.has([pos.symbols[name.lower()] for name in (*CLOSED_CLASSES, "PUNCT")])
    in_a_row = np.where(index.room > 1, np.arange(1, len(index) + 1), -1)
    for family, (attribute, longest) in _FAMILIES.items():
        column, is_path = index.columns[attribute], family == "dep-path"
        links = index.heads if is_path else in_a_row
        for counts, places, ids in _ngrams(index, column, links, longest):
            example = np.zeros(counts.shape[1], np.int64)
            example[ids] = np.arange(len(ids))
            symbols = np.array(column.shown, object)[column.codes[places[:, example]]].T
            names = [" > ".join(one[::-1]) if is_path else " ".join(one) for one in symbols]
            table = pd.DataFrame({"feature": pd.Series(names, dtype=str)})
            table = table.assign(family=family, kind="grammar", is_name=False)
            if family == "word":
                table["is_name"] = _mostly(named[places].any(axis=0), ids)
                table["kind"] = "words" if len(places) == 1 else "phrases"
                if len(places) == 1:
                    table.loc[_mostly(closed[places[0]], ids), ["family", "kind"]] = "function"
            elif len(places) == 1:
                new = ~_repeats(index, attribute)[column.codes[places[0, example]]]
                counts, table = counts[:, new], table[new]
            yield counts, table


def _repeats(index: Index, attribute: str) -> np.ndarray:
    """Which tags mark nearly the same tokens as an earlier family's symbol, as `det` does `DET`."""
    own, attributes = index.columns[attribute], [name for name, _ in _FAMILIES.values()]
    repeats = np.zeros(len(own.shown), bool)
    for earlier in attributes[: attributes.index(attribute)]:
        pairs = (own.codes, index.columns[earlier].codes)
        both = sparse.csr_array((np.ones(len(index), np.int32), pairs)).tocoo()
        larger = np.maximum(both.sum(axis=1)[both.row], both.sum(axis=0)[both.col])
        repeats[both.row[both.data >= _SAME * larger]] = True
    return repeats


def _mostly(flags: np.ndarray, ids: np.ndarray) -> np.ndarray:
    return 2 * np.bincount(ids, flags) >= np.bincount(ids)


def _ngrams(
    index: Index, column: Attribute, links: np.ndarray, longest: int
) -> Iterator[tuple[sparse.csc_array, np.ndarray, np.ndarray]]:
    """For each length: the counts, the tokens of every occurrence, and its n-gram's number."""
    places, ids = np.arange(len(links), dtype=np.int32)[None], np.zeros(len(links), np.int64)
    essay = np.repeat(np.arange(len(index.essays), dtype=np.int32), np.diff(index.bounds))
    for _ in range(longest):
        ids, distinct = pd.factorize(ids * len(column.shown) + column.codes[places[-1]])
        entries = (np.ones(len(ids), np.int32), (essay[places[0]], ids))
        counts = sparse.csc_array(entries, shape=(len(index.essays), len(distinct)))
        common = users(counts, index.writers) >= FEWEST_WRITERS
        places, ids = places[:, common[ids]], (np.cumsum(common) - 1)[ids[common[ids]]]
        yield counts[:, common], places, ids
        following = links[places[-1]].astype(np.int32)
        places, ids = np.vstack([places, following])[:, following >= 0], ids[following >= 0]
