"""Essays that are copies of each other, or nearly so."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

MIN_SIMILARITY = 0.5
"""The Jaccard similarity of word trigrams from which two texts count as near-duplicates.

Replacing every tenth word of a text leaves about 0.54.
"""

# MinHash proposes a pair of similarity s with probability 1 - (1 - s**3)**40:
# 99.5% at 0.5, and 4% at 0.1.
_BANDS, _ROWS = 40, 3
_MIN_ESTIMATE = 0.36  # Three standard errors of the MinHash estimate below MIN_SIMILARITY.
_MIX = np.uint64(0x9E3779B97F4A7C15)
_WORD = re.compile(r"\w+")


def near_duplicates(texts: Mapping[str, str]) -> pd.DataFrame:
    """Pairs of near-identical texts as `id_a, id_b, similarity`, the most similar first.

    Case, punctuation and spacing are ignored. A group of n copies is given as n - 1 pairs that
    connect it, so the table is never longer than the corpus.
    """
    ids: list[str] = []
    shingles: list[np.ndarray] = []
    first_with: dict[bytes, str] = {}
    pairs = []
    for essay_id, own in _shingles(texts):
        original = first_with.setdefault(own.tobytes(), essay_id)
        if original == essay_id:
            ids.append(essay_id)
            shingles.append(own)
        else:
            pairs.append((original, essay_id, 1.0))

    groups = DisjointSet(range(len(ids)))
    for a, b in _candidates(shingles):
        if not groups.connected(a, b):
            shared = len(np.intersect1d(shingles[a], shingles[b], assume_unique=True))
            similarity = shared / (len(shingles[a]) + len(shingles[b]) - shared)
            if similarity >= MIN_SIMILARITY:
                groups.merge(a, b)
                pairs.append((ids[a], ids[b], similarity))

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
    """The distinct hashed word trigrams of each text that has words, in order of id."""
    word_hash = cache(lambda word: zlib.crc32(word.encode()))
    for essay_id in sorted(texts):
        words = _WORD.findall(unicodedata.normalize("NFKC", texts[essay_id]).casefold())
        if words:
            words += [""] * (3 - len(words))
            hashes = np.fromiter(map(word_hash, words), np.uint64, len(words))
            mixed = ((hashes[:-2] * _MIX + hashes[1:-1]) * _MIX + hashes[2:]) * _MIX
            yield essay_id, np.unique((mixed >> np.uint64(32)).astype(np.uint32))


def _candidates(shingles: list[np.ndarray]) -> Iterator[tuple[int, int]]:
    """Pairs whose MinHash signatures agree in a whole band and in enough places overall."""
    count = len(shingles)
    if count < 2:
        return
    # RandomState's stream is frozen, so the same corpus gives the same pairs in every NumPy.
    scale, shift = np.random.RandomState(0).randint(2**32, size=(2, _BANDS * _ROWS, 1), dtype="u4")
    signatures = np.stack([((scale | 1) * own + shift).min(axis=1) for own in shingles])
    codes = []
    for band in np.split(signatures, _BANDS, axis=1):
        order = np.lexsort(band.T)
        follows = np.r_[False, (band[order[1:]] == band[order[:-1]]).all(axis=1)]
        places = np.flatnonzero(follows)
        leaders = np.maximum.accumulate(np.where(follows, 0, np.arange(count)))[places]
        # A text meets only its bucket's first member and its neighbour: a bucket of
        # thousands then costs thousands of comparisons, not millions.
        for partners in (leaders, places - 1):
            a, b = order[partners], order[places]
            likely = (signatures[a] == signatures[b]).mean(axis=1) >= _MIN_ESTIMATE
            codes.append(a[likely] * count + b[likely])
    for code in np.unique(np.concatenate(codes)).tolist():
        yield divmod(code, count)
