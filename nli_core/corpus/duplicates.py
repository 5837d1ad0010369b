"""Finding essays that are copies of each other, or nearly so.

Texts are compared by their word trigrams. A trigram that many texts have is a formula, such as
"my name is", and sharing formulas does not make two texts copies. `_are_copies` has the rule.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import groupby

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

_MIN_SHARED = 0.5
"""Replacing every sixth word leaves this share of the trigrams. A continued draft has them all."""

_QUOTATION = 40
"""A text of fewer trigrams may be a mere phrase of a longer one, so it counts as this long."""

_LONG_PASSAGE = 60
"""More trigrams than beginners' stock phrases add up to."""

_MIN_VOTES = 0.05
_MIX = np.uint64(0x9E3779B97F4A7C15)
_WORD = re.compile(r"\w+")


def near_duplicates(texts: Mapping[str, str]) -> pd.DataFrame:
    """Pairs of near-identical texts as `id_a, id_b, similarity`, the most similar first.

    `similarity` is the Jaccard index of word trigrams, without case, punctuation and spacing.
    A group of n copies is given as n - 1 pairs that connect it.
    """
    # The order decides which pairs are compared, so it must not change when ids become pseudonyms.
    ordered = sorted(_hashed_trigrams(texts), key=lambda one: (one[1].tobytes(), one[0]))
    distinct, pairs = {}, []
    for _, identical in groupby(ordered, key=lambda one: one[1].tobytes()):
        (original, trigrams), *copies = identical
        distinct[original] = trigrams
        pairs += [(original, copy, 1.0) for copy, _ in copies]
    pairs += _near_copies(list(distinct), list(distinct.values())) if distinct else []

    table = pd.DataFrame(pairs, columns=["id_a", "id_b", "similarity"]).astype(
        {"id_a": "str", "id_b": "str", "similarity": float}
    )
    return table.sort_values(
        ["similarity", "id_a", "id_b"], ascending=[False, True, True], ignore_index=True
    )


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


def _hashed_trigrams(texts: Mapping[str, str]) -> Iterator[tuple[str, np.ndarray]]:
    """The distinct hashed word trigrams of each text that has words."""
    word_hash = cache(lambda word: zlib.crc32(word.encode()))
    for essay_id, text in texts.items():
        words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
        if words:
            words += [""] * (3 - len(words))
            hashes = np.fromiter(map(word_hash, words), np.uint64, len(words))
            mixed = ((hashes[:-2] * _MIX + hashes[1:-1]) * _MIX + hashes[2:]) * _MIX
            yield essay_id, np.unique((mixed >> np.uint64(32)).astype(np.uint32))


def _near_copies(ids: list[str], trigrams: list[np.ndarray]) -> Iterator[tuple[str, str, float]]:
    """The ids of two texts and their similarity, for enough pairs to connect all copies."""
    sizes = np.array([len(own) for own in trigrams])
    _, numbers, uses = np.unique(np.concatenate(trigrams), return_inverse=True, return_counts=True)
    holders = np.split(uses[numbers], np.cumsum(sizes)[:-1])
    groups = DisjointSet(range(len(trigrams)))
    for a, b in _pairs_worth_comparing(numbers, sizes):
        if groups.connected(a, b):
            continue
        shared = holders[a][np.isin(trigrams[a], trigrams[b], assume_unique=True)]
        if _are_copies(holders[a], holders[b], shared, len(trigrams)):
            groups.merge(a, b)
            similarity = len(shared) / (sizes[a] + sizes[b] - len(shared))
            yield min(ids[a], ids[b]), max(ids[a], ids[b]), similarity


def _are_copies(one: np.ndarray, other: np.ndarray, shared: np.ndarray, n_texts: int) -> bool:
    """Judge two texts, given how many texts hold each trigram of the one, the other and both."""
    longer = max(len(one), len(other))
    # Wording is the writer's own if at most a tenth of the texts has it, but from 10 to 30 texts.
    few = min(max(n_texts / 10, 10), 30)
    own, own_shared = min((one <= few).sum(), (other <= few).sum()), (shared <= few).sum()
    share_own_wording = own_shared >= _MIN_SHARED * max(own, min(_QUOTATION, longer))
    # A beginner has little wording of their own, so most of it and most of the rest must agree.
    share_most = len(shared) >= max(0.7 * min(len(one), len(other)), _MIN_SHARED * _QUOTATION)
    share_details = share_most and own_shared >= max(0.7 * own, 5)
    # A whole class may have copied one essay. What over a fifth of all texts has is a template.
    share_a_passage = (shared <= n_texts / 5).sum() >= max(_LONG_PASSAGE, 0.7 * longer)
    are_all_but_identical = len(shared) >= 0.9 * longer
    return bool(share_own_wording or share_details or share_a_passage or are_all_but_identical)


def _pairs_worth_comparing(trigrams: np.ndarray, sizes: np.ndarray) -> list[list[int]]:
    """Pairs of texts with enough votes, given all their trigrams in a row and how many each has.

    A trigram votes for each text that has it together with the next such text. So a phrase that
    thousands quote costs thousands of comparisons, and not millions.
    """
    order = np.argsort(trigrams, kind="stable")
    texts = np.arange(len(sizes)).repeat(sizes)[order]
    again = np.flatnonzero(np.diff(trigrams[order]) == 0)
    codes, votes = np.unique(texts[again] * len(sizes) + texts[again + 1], return_counts=True)
    pairs = np.column_stack(np.divmod(codes, len(sizes)))
    return pairs[votes >= _MIN_VOTES * sizes[pairs].min(axis=1)].tolist()
