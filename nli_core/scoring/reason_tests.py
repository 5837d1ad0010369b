"""Testing what goes with each L1 among a run's writers. docs/method.md has the method."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.analysis.features.reason_table import GAP, PATTERN, counted_essays
from nli_core.analysis.inference.frequency import LEVEL, Cells, Surplus, false_discovery, users
from nli_core.analysis.inference.strata import strata_of
from nli_core.annotate.parsed import Parsed
from nli_core.features.catalogue import describe
from nli_core.patterns import LANGUAGE, library
from nli_core.search.index import Index
from nli_core.search.inventory import FEWEST_WRITERS, inventory_of

_MOST_WORDS = 20
"""How many words and phrases are kept for one L1."""
_COMMON_SHARE, _COMMON_ANYWAY = 0.03, 30
"""Rarer words are not tested: they could hardly pass, and would raise the bar for the rest."""
_WHOLE = 0.75
"""A phrase stands for a part of it when it makes up this share of the part's hits."""
_FORMS = {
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
"""The English tags that stand for something that is taught."""


def build_reason_table(
    essays: pd.DataFrame, parsed: Sequence[Parsed], language: str, *, split: bool = False
) -> pd.DataFrame:
    """The table `reasons.parquet`. Of a corpus's own `split`, only the training side is counted."""
    index = Index(essays, parsed, sorted(set(essays["gold"])), language)
    writers = _Writers(index, counted_essays(index.essays, split=split))
    families = [_patterns, _words] if language == LANGUAGE else [_words]
    return pd.concat([family(writers) for family in families], ignore_index=True)


class _Writers:
    """The essays that count, and the test of their L1s within each prompt and corpus."""

    def __init__(self, index: Index, counted: np.ndarray) -> None:
        self.index, self._strata = index, strata_of(index.essays).codes
        self.words = index.essays["words"].to_numpy() * counted
        self.l1 = np.where(self.words > 0, index.l1, -1)
        self.present = np.unique(self.l1[self.l1 >= 0]).tolist()

    def number(self, chosen: np.ndarray) -> int:
        return len(np.unique(self.index.writers[chosen]))

    def p(self, counts: sparse.csr_array, l1s: list[int]) -> Iterator[np.ndarray]:
        """Among `l1s`, each one's one-sided p of using a feature more; NaN if it has no peers."""
        cells = Cells.of(self.words * np.isin(self.l1, l1s), self.index.writers, self._strata)
        surplus = Surplus(counts, cells)
        for own in l1s:
            z, p = surplus.test(self.l1 == own, cautious=True)
            yield np.where(z > 0, p / 2, 1) if cells.overlap(self.l1 == own) else p * np.nan

    def tested(self, counts: sparse.csr_array, chosen: np.ndarray) -> pd.DataFrame:
        """A row per L1 and feature. The `chosen` features are tested, as one family for all L1s."""
        p = np.full((len(self.present), counts.shape[1]), np.nan)
        if chosen.any():
            p[:, chosen] = list(self.p(counts[:, chosen], self.present))
        q = p.copy()
        q[~np.isnan(p)] = false_discovery(p[~np.isnan(p)])
        parts = []
        for l1, own_p, own_q in zip(self.present, p, q, strict=True):
            own = self.l1 == l1
            part = {"column": np.arange(counts.shape[1]), "l1": l1, "p": own_p, "q": own_q}
            part |= {"users": users(counts, self.index.writers, own), "writers": self.number(own)}
            part |= {"hits": counts.T @ own.astype(np.int64), "words": self.words[own].sum()}
            parts.append(pd.DataFrame(part))
        table = pd.concat(parts, ignore_index=True)
        sums = table.groupby("column")[["hits", "words"]].transform("sum")
        table["usual"] = (sums["hits"] - table["hits"]) / (sums["words"] - table["words"])
        return table.assign(established=table["q"] < LEVEL)

    def described(
        self, table: pd.DataFrame, counts: sparse.csr_array, names: list[tuple[str, str, str, str]]
    ) -> pd.DataFrame:
        """Rows of `tested` with their names, the L1s that they hold against, and their essays."""
        rivals: list[list[str]] = [[] for _ in range(len(table))]
        essays: list[list[int]] = [[] for _ in range(len(table))]
        table, lengths = table.reset_index(drop=True), self.index.essays["words"].to_numpy()
        for l1, rows in table[table["established"]].groupby("l1"):
            own = counts[:, rows["column"].to_numpy()]
            for other in (other for other in self.present if other != l1):
                for row in rows.index[next(self.p(own, [l1, other])) < LEVEL]:
                    rivals[row].append(self.index.labels[other])
            for row, hits in zip(rows.index, own.T.toarray(), strict=True):
                essays[row] = np.flatnonzero(hits > GAP * rows["usual"][row] * lengths).tolist()
        columns = ["family", "feature", "name", "kind"]
        named = pd.DataFrame([names[one] for one in table["column"]], columns=columns, dtype=str)
        table["l1"] = pd.Series([self.index.labels[l1] for l1 in table["l1"]], dtype=str)
        table = table.drop(columns=["column", "p", "usual"])
        return named.join(table).assign(
            rivals=pd.Series(rivals, dtype=object), essays=pd.Series(essays, dtype=object)
        )


def _words(writers: _Writers) -> pd.DataFrame:
    """Words, phrases and word forms. Only those that are established for some L1 are kept."""
    inventory, counted = inventory_of(writers.index), writers.l1 >= 0
    features, counts = inventory.features, inventory.counts
    is_form = (features["family"] == "tag") & features["feature"].isin(_FORMS)
    is_form &= writers.index.language == LANGUAGE
    plain = is_form | features["family"].isin(["word", "function"])
    least = np.clip(_COMMON_SHARE * writers.number(counted), FEWEST_WRITERS, _COMMON_ANYWAY)
    chosen = users(counts, writers.index.writers, counted) >= least
    # Numbers tell of the task, and a mark on its own has too many uses to say anything.
    worded = [re.search(r"\w", one) and not re.search(r"\d", one) for one in features["feature"]]
    chosen &= (plain & ~features["is_name"]).to_numpy() & np.array(worded, bool)
    features, counts = features[chosen].reset_index(drop=True), counts[:, chosen]

    table = writers.tested(counts, np.ones(len(features), bool))
    wide = table["established"] & (table["hits"] >= GAP * table["usual"] * table["words"])
    kept = [
        row
        for _, rows in table[wide].sort_values("p", kind="stable").groupby("l1")
        for row in _distinct(rows, features["feature"], counts)
    ]
    table["established"] = table.index.isin(kept)
    table = table[table["column"].isin(table["column"][kept])]
    named = [
        (family, feature, _FORMS.get(feature) or describe("frame", feature), _kind(family, feature))
        for family, feature in zip(features["family"], features["feature"], strict=True)
    ]
    return writers.described(table, counts, named)


def _patterns(writers: _Writers) -> pd.DataFrame:
    """Every named pattern, whether or not it goes with any L1."""
    index, known = writers.index, library()
    layer, patterns = known.layer(index), list(known.patterns.values())
    starts = [layer.select([code])[0] for code in range(len(patterns))]
    essay = index.bounds.searchsorted(np.concatenate(starts), "right") - 1
    column = np.arange(len(patterns)).repeat(list(map(len, starts)))
    shape = (len(index.essays), len(patterns))
    counts = sparse.csr_array((np.ones(len(essay), np.int32), (essay, column)), shape=shape)
    table = writers.tested(counts, users(counts, index.writers, writers.l1 >= 0) >= FEWEST_WRITERS)
    named = [(PATTERN, one.id, one.name, one.topic.lower()) for one in patterns]
    return writers.described(table, counts, named)


def _distinct(rows: pd.DataFrame, names: pd.Series, counts: sparse.csr_array) -> list[int]:
    """One L1's findings, the surest first, without those that tell the same thing again."""
    rows = rows[: 20 * _MOST_WORDS]
    text = {row: f" {names[column]} " for row, column in rows["column"].items()}
    words = {row: list(filter(_is_word, own.split())) for row, own in text.items()}
    hits = dict(zip(text, counts[:, rows["column"].to_numpy()].T.toarray(), strict=True))
    total = {row: own.sum() for row, own in hits.items()}

    def repeats(one: int, other: int) -> bool:
        shared = np.minimum(hits[one], hits[other]).sum() / min(total[one], total[other])
        return shared >= 0.5 and bool({*words[one]} & {*words[other]})

    kept: list[int] = []
    for row in text:
        # Of “order”, “in order to” and “, in order to”, the second says it best.
        near = (one for one in text if _WHOLE <= total[one] / total[row] <= 1 / _WHOLE)
        alike = (one for one in near if text[one] in text[row] or text[row] in text[one])
        best = max(alike, key=lambda one: (len(words[one]), -len(text[one])))
        if len(kept) < _MOST_WORDS and not any(repeats(best, other) for other in kept):
            kept.append(best)
    return kept


def _is_word(token: str) -> bool:
    return any(map(str.isalnum, token))


def _kind(family: str, feature: str) -> str:
    if not all(map(_is_word, feature.split())):
        return "punctuation"
    return "word choice" if family == "word" else "grammar"
