"""Choosing and ordering prediction rows, of essays or of sentences."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

_TERM = re.compile(r'["“]([^"”]+)["”]|(\S+)')
_APOSTROPHES = str.maketrans("’‘", "''")


@dataclass(frozen=True)
class Filter:
    """Conditions that a row must all meet. An empty one lets every row through."""

    outcome: Literal["right", "wrong"] | None = None
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The values wanted in some columns."""
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The least and the most that is wanted in others."""
    words: str = ""
    """Whole words and "quoted phrases", in any case. One that ends in * matches as a prefix."""

    @property
    def narrows(self) -> bool:
        """Whether it asks for anything but right or wrong answers."""
        return bool(self.ranges or self.words) or any(self.values.values())


def select(
    predictions: pd.DataFrame, wanted: Filter, texts: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """The rows that meet `wanted`. A row without text holds no words."""
    keep = np.ones(len(predictions), bool)
    for column, values in wanted.values.items():
        if values:
            keep &= predictions[column].isin(values).to_numpy()
    for column, ends in wanted.ranges.items():
        keep &= predictions[column].astype(float).between(*ends).to_numpy()
    if wanted.outcome:
        keep &= is_right(predictions) == (wanted.outcome == "right")
    rows = predictions[keep]
    for pattern in _patterns(wanted.words):
        found = row_texts(rows, texts or {})
        rows = rows[np.array([pattern.search(text) is not None for text in found], bool)]
    return rows


def ordered(rows: pd.DataFrame, order: str) -> pd.DataFrame:
    """The rows in a named order. Ties, and rows that lack the figure, keep their order."""
    right = is_right(rows)
    confidence, length = (rows[key].to_numpy(float) for key in ("confidence", "n_tokens"))
    keys = {
        "confidently-wrong": [-confidence, right],
        "confidently-right": [-confidence, ~right],
        "surest": [-confidence],
        "unsure": [confidence],
        "longest": [-length],
        "shortest": [length],
        "corpus": [np.arange(len(rows))],
    }
    return rows.iloc[np.lexsort(keys[order])]


def with_text(rows: pd.DataFrame, texts: Mapping[str, str]) -> pd.DataFrame:
    """The rows as a download: with their text if it is at hand, and no `index` for essays."""
    table = rows if "start" in rows else rows.drop(columns="index")
    return table.assign(text=row_texts(rows, texts)) if texts else table


def is_right(rows: pd.DataFrame) -> np.ndarray:
    """Whether each row's prediction is its true L1."""
    return (rows["gold"] == rows["predicted"]).to_numpy(bool)


def row_texts(rows: pd.DataFrame, texts: Mapping[str, str]) -> list[str]:
    """Each row's essay or sentence; empty where the text is not at hand."""
    essays = [texts.get(essay_id, "") for essay_id in rows["id"].tolist()]
    if "start" not in rows:
        return essays
    spans = rows[["start", "end"]].fillna(0).astype(int).to_numpy().tolist()
    return [text[start:end] for text, (start, end) in zip(essays, spans, strict=True)]


def _patterns(words: str) -> list[re.Pattern[str]]:
    patterns = []
    for phrase, word in _TERM.findall(words.translate(_APOSTROPHES)):
        term = (phrase or word).strip()
        stem = term[:-1] if len(term) > 1 and term.endswith("*") else term
        if stem.strip():
            body = r"\s+".join(map(re.escape, stem.split())).replace("'", "['’‘]")
            before = r"\b" if _is_spaced_letter(stem[0]) else ""
            after = r"\b" if stem == term and _is_spaced_letter(stem[-1]) else ""
            patterns.append(re.compile(before + body + after, re.IGNORECASE))
    return patterns


def _is_spaced_letter(character: str) -> bool:
    # Thai, Chinese and Japanese put no spaces between words, so they have no edges to ask for.
    unspaced = "\u0e00" <= character <= "\u0eff" or "\u3040" <= character <= "\u9fff"
    return character.isalnum() and not unspaced
