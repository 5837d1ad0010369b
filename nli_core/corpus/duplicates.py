"""Essays that are copies of each other, or nearly so."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

MIN_SHARED = 0.5
"""The share of the shorter text's word trigrams from which two texts count as near-duplicates.

Replacing every sixth word leaves that much. A draft that was continued has all of its own.
"""

_QUOTATION = 40
"""A text of fewer trigrams may be a mere phrase of a longer one, so it counts as this long."""

_MIN_VOTES = 0.05
_BANDS, _ROWS = 60, 4  # A band agrees for 98% of the pairs whose Jaccard index is 0.5.
_MIX = np.uint64(0x9E3779B97F4A7C15)
_WORD = re.compile(r"\w+")


def near_duplicates(texts: Mapping[str, str]) -> pd.DataFrame:
    """Pairs of near-identical texts as `id_a, id_b, similarity`, the most similar first.

    `similarity` is the Jaccard index of word trigrams, without case, punctuation and spacing.
    A group of n copies is given as n - 1 pairs that connect it.
    """
    ids: list[str] = []
    shingles: list[np.ndarray] = []
    first_with: dict[bytes, str] = {}
    pairs = []
    # The order decides which pairs are compared, so it must not change when ids become pseudonyms.
    for essay_id, own in sorted(_shingles(texts), key=lambda one: (one[1].tobytes(), one[0])):
        original = first_with.setdefault(own.tobytes(), essay_id)
        if original == essay_id:
            ids.append(essay_id)
            shingles.append(own)
        else:
            pairs.append((original, essay_id, 1.0))

    groups = DisjointSet(range(len(ids)))
    for a, b, size in _candidates(shingles):
        if not groups.connected(a, b):
            shared = len(np.intersect1d(shingles[a], shingles[b], assume_unique=True))
            if shared >= MIN_SHARED * size:
                groups.merge(a, b)
                similarity = shared / (len(shingles[a]) + len(shingles[b]) - shared)
                pairs.append((min(ids[a], ids[b]), max(ids[a], ids[b]), similarity))

    table = pd.DataFrame(pairs, columns=["id_a", "id_b", "similarity"])
    table = table.astype({"id_a": "str", "id_b": "str", "similarity": float})
    order = ["similarity", "id_a", "id_b"]
    return table.sort_values(order, ascending=[False, True, True], ignore_index=True)


def duplicate_groups(pairs: pd.DataFrame) -> pd.DataFrame:
    """`id, group` for each essay in `pairs`. Groups count from 1, the largest first."""
    groups = DisjointSet([*pairs["id_a"], *pairs["id_b"]])
    for a, b in zip(pairs["id_a"], pairs["id_b"], strict=True):
        groups.merge(a, b)
    members = sorted(map(sorted, groups.subsets()), key=lambda ids: (-len(ids), ids))
    rows = [(essay_id, number) for number, ids in enumerate(members, 1) for essay_id in ids]
    return pd.DataFrame(rows, columns=["id", "group"]).astype({"id": "str", "group": int})


def with_copy_groups(essays: pd.DataFrame, texts: Iterable[str]) -> pd.DataFrame:
    """A table of essays with `copy_group`: a number that copies of one text share, or null."""
    groups = duplicate_groups(near_duplicates(dict(zip(essays["id"], texts, strict=True))))
    return essays.join(
        groups.set_index("id")["group"].astype("Int64").rename("copy_group"), on="id"
    )


def _shingles(texts: Mapping[str, str]) -> Iterator[tuple[str, np.ndarray]]:
    """The distinct hashed word trigrams of each text that has words."""
    word_hash = cache(lambda word: zlib.crc32(word.encode()))
    for essay_id, text in texts.items():
        words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
        if words:
            words += [""] * (3 - len(words))
            hashes = np.fromiter(map(word_hash, words), np.uint64, len(words))
            mixed = ((hashes[:-2] * _MIX + hashes[1:-1]) * _MIX + hashes[2:]) * _MIX
            yield essay_id, np.unique((mixed >> np.uint64(32)).astype(np.uint32))


def _candidates(shingles: list[np.ndarray]) -> Iterator[tuple[int, int, int]]:
    """Pairs worth comparing, each with the number of trigrams that its share is taken of.

    Rare trigrams bring most copies together. Formulaic texts have none, and need MinHash's bands.
    """
    if len(shingles) < 2:
        return
    # RandomState's stream is frozen, so the same corpus gives the same pairs in every NumPy.
    scale, shift = np.random.RandomState(0).randint(2**32, size=(2, _BANDS, _ROWS, 1), dtype="u4")
    bands = [((scale | 1) * own + shift).min(axis=2).sum(axis=1) for own in shingles]
    sizes = np.array([len(own) for own in shingles])
    a, b, votes = _neighbours(shingles)
    size = np.clip(_QUOTATION, np.minimum(sizes[a], sizes[b]), np.maximum(sizes[a], sizes[b]))
    yield from np.column_stack([a, b, size])[votes >= _MIN_VOTES * size].tolist()
    a, b, _ = _neighbours(bands)  # By the longer text, or one bare prompt would join its answers.
    yield from np.column_stack([a, b, np.maximum(sizes[a], sizes[b])]).tolist()


def _neighbours(keys: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of texts, and for how many keys the first is the last before the second to have it.

    So a phrase that thousands quote costs thousands of comparisons, and does not join them all.
    """
    every = np.concatenate(keys)
    order = np.argsort(every, kind="stable")
    texts = np.arange(len(keys)).repeat([len(own) for own in keys])[order]
    again = np.flatnonzero(np.diff(every[order]) == 0)
    codes, votes = np.unique(texts[again] * len(keys) + texts[again + 1], return_counts=True)
    return *np.divmod(codes, len(keys)), votes
