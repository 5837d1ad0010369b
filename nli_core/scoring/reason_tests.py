"""Finding a run's reasons: the patterns, words and phrases that go with an L1 among its writers.

Each is counted in every essay, and each L1's writers are tested against the others who answered
the same prompt. docs/method.md has the method, and `nli_core.analysis.features.reason_table` reads
the result.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.analysis.features.reason_table import MIN_RATIO, PATTERN, counted_essays
from nli_core.analysis.inference.frequency import LEVEL, Cells, Surplus, false_discovery, users
from nli_core.analysis.inference.strata import strata_of
from nli_core.annotate.parsed import Parsed
from nli_core.features.catalogue import describe
from nli_core.patterns import LANGUAGE, library
from nli_core.search.index import Index
from nli_core.search.inventory import FEWEST_WRITERS, inventory_of

_MOST_WORDS = 20
"""How many words and phrases are kept for one L1."""
_MOST_CANDIDATES = 20 * _MOST_WORDS
"""How many of those that passed the test are looked through to choose them."""

# A word is tested if this share of the writers use it, or this many. Rarer words could hardly pass,
# and would raise the bar for the rest.
_COMMON_SHARE = 0.03
_COMMON_WRITERS = 30

_MOST_OF_THE_HITS = 0.75
"""A phrase stands for a part of itself when it makes up this share of the part's hits."""

_WORD_FORMS = {
    "JJR": "a comparative adjective",
    "JJS": "a superlative adjective",
    "MD": "a modal verb",
    "NNS": "a plural noun",
    "POS": "a possessive ending",
    "RP": "a phrasal verb",
    "VBD": "the past tense",
    "VBG": "a verb in -ing",
    "VBN": "a past participle",
}
"""The English part-of-speech tags that stand for something that is taught."""

_NOT_COUNTED = -1
"""In place of the L1's number, for an essay that does not count."""


class _FeatureName(NamedTuple):
    """The columns of the table that say what was counted."""

    family: str
    feature: str
    name: str
    kind: str


def build_reason_table(
    essays: pd.DataFrame, parsed: Sequence[Parsed], language: str, *, split: bool = False
) -> pd.DataFrame:
    """Test what goes with each L1, and return the table that a run stores as `reasons.parquet`.

    Parameters
    ----------
    essays : DataFrame
        The run's table of essays.
    parsed : sequence of Parsed
        The parse of each essay, in the same order.
    language : str
        The code of the essays' language. The named patterns are tested only in English.
    split : bool, default=False
        Whether the corpus has its own test split. If so, only the training side is counted.

    Returns
    -------
    DataFrame
        A row for each L1 and feature: `family, feature, name, kind, l1, q, users, writers, hits,
        words, established, rivals, essays`.
    """
    index = Index(essays, parsed, sorted(set(essays["gold"])), language)
    tester = _Tester(index, counted_essays(index.essays, split=split))
    parts = []
    if language == LANGUAGE:
        parts.append(_test_patterns(tester))
    parts.append(_test_words(tester))
    return pd.concat(parts, ignore_index=True)


class _Tester:
    """Tests each L1's writers against the others, within each prompt and corpus.

    L1s are numbered as in `index.labels`. Wherever it is a parameter, `counts` has a row for each
    essay and a column for each feature.
    """

    def __init__(self, index: Index, counted: np.ndarray) -> None:
        self.index = index
        self.words = np.where(counted, index.essays["words"], 0)
        self.is_counted = self.words > 0
        self.l1 = np.where(self.is_counted, index.l1, _NOT_COUNTED)
        self.l1s = np.unique(self.l1[self.is_counted]).tolist()
        self._strata = strata_of(index.essays).codes

    def count_writers(self, essays: np.ndarray) -> int:
        """Count the writers of the essays that a mask selects."""
        return len(np.unique(self.index.writers[essays]))

    def count_users(self, counts: sparse.csr_array) -> np.ndarray:
        """Count the writers, of any L1, who use each feature."""
        return users(counts, self.index.writers, self.is_counted)

    def test_features(self, counts: sparse.csr_array, to_test: np.ndarray) -> pd.DataFrame:
        """Count every feature for every L1, and test those that the mask `to_test` selects.

        The table has the feature's `column` in `counts`, and `l1, p, q, users, writers, hits,
        words, other_rate, established`. `q` is corrected for all the L1s and features together.
        """
        n_features = counts.shape[1]
        p = np.full((len(self.l1s), n_features), np.nan)
        if to_test.any():
            p[:, to_test] = list(self._p_values(counts[:, to_test], self.l1s))
        was_tested = ~np.isnan(p)
        q = p.copy()
        q[was_tested] = false_discovery(p[was_tested])

        parts = []
        for place, l1 in enumerate(self.l1s):
            is_own = self.l1 == l1
            columns = {
                "column": np.arange(n_features),
                "l1": l1,
                "p": p[place],
                "q": q[place],
                "users": users(counts, self.index.writers, is_own),
                "writers": self.count_writers(is_own),
                "hits": counts.T @ is_own.astype(np.int64),
                "words": self.words[is_own].sum(),
            }
            parts.append(pd.DataFrame(columns))
        table = pd.concat(parts, ignore_index=True)

        totals = table.groupby("column")[["hits", "words"]].transform("sum")
        table["other_rate"] = (totals["hits"] - table["hits"]) / (totals["words"] - table["words"])
        table["established"] = table["q"] < LEVEL
        return table

    def finish_table(
        self, table: pd.DataFrame, counts: sparse.csr_array, names: list[_FeatureName]
    ) -> pd.DataFrame:
        """Turn rows of `test_features` into stored rows. `names` names each column of `counts`."""
        table = table.reset_index(drop=True)
        row_names = [names[column] for column in table["column"]]
        named = pd.DataFrame(row_names, columns=list(_FeatureName._fields), dtype=str)

        stored = named.join(table.drop(columns=["column", "p", "other_rate"]))
        stored["l1"] = pd.Series([self.index.labels[l1] for l1 in table["l1"]], dtype=str)
        stored["rivals"] = pd.Series(self._find_rivals(table, counts), dtype=object)
        stored["essays"] = pd.Series(self._find_essays(table, counts), dtype=object)
        return stored

    def _find_rivals(self, table: pd.DataFrame, counts: sparse.csr_array) -> list[list[str]]:
        """For each row that passed, list the single L1s against which it passes too."""
        rivals: list[list[str]] = [[] for _ in range(len(table))]
        for l1, rows in table[table["established"]].groupby("l1"):
            own_counts = counts[:, rows["column"].to_numpy()]
            for other in self.l1s:
                if other == l1:
                    continue
                p = next(self._p_values(own_counts, [l1, other]))
                for row in rows.index[p < LEVEL]:
                    rivals[row].append(self.index.labels[other])
        return rivals

    def _find_essays(self, table: pd.DataFrame, counts: sparse.csr_array) -> list[list[int]]:
        """For each row that passed, list the essays that have it often enough to be a reason."""
        essays: list[list[int]] = [[] for _ in range(len(table))]
        lengths = self.index.essays["words"].to_numpy()
        for _, rows in table[table["established"]].groupby("l1"):
            hits_by_row = counts[:, rows["column"].to_numpy()].T.toarray()
            for row, hits in zip(rows.index, hits_by_row, strict=True):
                needed = MIN_RATIO * rows["other_rate"][row] * lengths
                essays[row] = np.flatnonzero(hits > needed).tolist()
        return essays

    def _p_values(self, counts: sparse.csr_array, l1s: list[int]) -> Iterator[np.ndarray]:
        """For each of `l1s`, yield the one-sided p that it uses each feature more than the rest.

        Only the essays of `l1s` take part. An L1 that shares no prompt with the rest gets NaN.
        """
        words = np.where(np.isin(self.l1, l1s), self.words, 0)
        cells = Cells.of(words, self.index.writers, self._strata)
        surplus = Surplus(counts, cells)
        for l1 in l1s:
            is_own = self.l1 == l1
            if cells.overlap(is_own):
                z, two_sided = surplus.test(is_own, cautious=True)
                yield np.where(z > 0, two_sided / 2, 1)
            else:
                yield np.full(counts.shape[1], np.nan)


def _test_patterns(tester: _Tester) -> pd.DataFrame:
    """Make the rows of every named pattern, whether or not it goes with any L1."""
    index = tester.index
    known = library()
    patterns = list(known.patterns.values())
    layer = known.layer(index)

    starts_by_pattern = [layer.select([code])[0] for code in range(len(patterns))]
    essay_of_match = index.bounds.searchsorted(np.concatenate(starts_by_pattern), "right") - 1
    pattern_of_match = np.arange(len(patterns)).repeat([len(own) for own in starts_by_pattern])
    counts = sparse.csr_array(
        (np.ones(len(essay_of_match), np.int32), (essay_of_match, pattern_of_match)),
        shape=(len(index.essays), len(patterns)),
    )

    table = tester.test_features(counts, tester.count_users(counts) >= FEWEST_WRITERS)
    names = [_FeatureName(PATTERN, one.id, one.name, one.topic.lower()) for one in patterns]
    return tester.finish_table(table, counts, names)


def _test_words(tester: _Tester) -> pd.DataFrame:
    """Make the rows of the words, phrases and word forms that go with some L1."""
    features, counts = _words_to_test(tester)
    table = tester.test_features(counts, np.ones(len(features), bool))

    is_much_commoner = table["hits"] >= MIN_RATIO * table["other_rate"] * table["words"]
    passed = table[table["established"] & is_much_commoner].sort_values("p", kind="stable")
    kept_rows = []
    for _, rows in passed.groupby("l1"):
        kept_rows += _choose_distinct(rows, features["feature"], counts)
    table["established"] = table.index.isin(kept_rows)

    # A word that goes with one L1 keeps every L1's row, so that their shares can be compared.
    table = table[table["column"].isin(table["column"][kept_rows])]
    names = list(map(_name_word, features["family"], features["feature"]))
    return tester.finish_table(table, counts, names)


def _words_to_test(tester: _Tester) -> tuple[pd.DataFrame, sparse.csr_array]:
    """Choose the common words, phrases and word forms that are no names. Their counts come too."""
    inventory = inventory_of(tester.index)
    features = inventory.features

    is_wanted = features["family"].isin(["word", "function"])
    if tester.index.language == LANGUAGE:
        is_wanted |= (features["family"] == "tag") & features["feature"].isin(_WORD_FORMS)
    is_wanted &= ~features["is_name"]

    n_writers = tester.count_writers(tester.is_counted)
    fewest_users = np.clip(_COMMON_SHARE * n_writers, FEWEST_WRITERS, _COMMON_WRITERS)
    is_common = tester.count_users(inventory.counts) >= fewest_users
    is_wording = np.array([_is_wording(feature) for feature in features["feature"]], bool)

    chosen = is_wanted.to_numpy() & is_common & is_wording
    return features[chosen].reset_index(drop=True), inventory.counts[:, chosen]


def _is_wording(feature: str) -> bool:
    """Rule out numbers, which depend on the task, and lone marks, which have too many uses."""
    return bool(re.search(r"\w", feature)) and not re.search(r"\d", feature)


class _Phrase:
    """A word or phrase that passed the test for an L1, with its hits in each essay."""

    def __init__(self, row: int, feature: str, hits: np.ndarray) -> None:
        self.row = row
        self.padded = f" {feature} "  # So that only whole words of one are found in another.
        self.words = [token for token in feature.split() if _is_word(token)]
        self.hits = hits
        self.total = hits.sum()

    def is_variant_of(self, other: "_Phrase") -> bool:
        """Whether one phrase holds the other, and the two are about as common."""
        if not _MOST_OF_THE_HITS <= self.total / other.total <= 1 / _MOST_OF_THE_HITS:
            return False
        return self.padded in other.padded or other.padded in self.padded

    def repeats(self, other: "_Phrase") -> bool:
        """Whether the two share a word, and half of the rarer one's hits may be the other's too."""
        if set(self.words).isdisjoint(other.words):
            return False
        shared_hits = np.minimum(self.hits, other.hits).sum()
        return shared_hits / min(self.total, other.total) >= 0.5


def _choose_distinct(
    rows: pd.DataFrame, features: pd.Series, counts: sparse.csr_array
) -> list[int]:
    """Choose among one L1's rows, given the surest first, so that none says what another does."""
    columns = rows["column"][:_MOST_CANDIDATES]
    hits_by_row = counts[:, columns.to_numpy()].T.toarray()
    phrases = list(map(_Phrase, columns.index, features[columns], hits_by_row))

    kept: list[_Phrase] = []
    for phrase in phrases:
        # Of “order”, “in order to” and “, in order to”, the second says it best: it has the most
        # words, and then the fewest marks.
        variants = [other for other in phrases if other.is_variant_of(phrase)]
        best = max(variants, key=lambda variant: (len(variant.words), -len(variant.padded)))
        if not any(best.repeats(other) for other in kept):
            kept.append(best)
        if len(kept) == _MOST_WORDS:
            break
    return [phrase.row for phrase in kept]


def _is_word(token: str) -> bool:
    return any(character.isalnum() for character in token)


def _name_word(family: str, feature: str) -> _FeatureName:
    if not all(_is_word(token) for token in feature.split()):
        kind = "punctuation"
    elif family == "word":
        kind = "word choice"
    else:
        kind = "grammar"
    name = _WORD_FORMS.get(feature) or describe("frame", feature)
    return _FeatureName(family, feature, name, kind)
