"""Choosing and ordering prediction rows, of essays or of sentences."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

ORDERS = {
    "confidently-wrong": "Most confidently wrong",
    "confidently-right": "Most confidently right",
    "unsure": "Least confident",
    "longest": "Longest",
    "shortest": "Shortest",
    "corpus": "Corpus order",
}

_TERM = re.compile(r'["“]([^"”]+)["”]|(\S+)')
_APOSTROPHES = str.maketrans("’‘", "''")


@dataclass(frozen=True)
class Filter:
    """Conditions that a row must all meet. An empty one lets every row through."""

    gold: Sequence[str] = ()
    predicted: Sequence[str] = ()
    outcome: Literal["right", "wrong"] | None = None
    confidence: tuple[float, float] | None = None
    length: tuple[int, int] | None = None
    """The fewest and the most tokens. Like `confidence`, it includes both ends."""
    prompt: Sequence[str] = ()
    level: Sequence[str] = ()
    words: str = ""
    """Whole words and "quoted phrases", in any case. One that ends in * matches as a prefix."""
    kept: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The values wanted in further columns, such as those that `kept.with_kept` adds."""

    @property
    def narrows(self) -> bool:
        """Whether it asks for anything but right or wrong answers."""
        own = (value for name, value in vars(self).items() if name not in ("outcome", "kept"))
        return any(own) or any(self.kept.values())


def select(
    predictions: pd.DataFrame, wanted: Filter, texts: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """The rows that meet `wanted`. A row without text holds no words."""
    keep = np.ones(len(predictions), bool)
    own = {column: getattr(wanted, column) for column in ("gold", "predicted", "prompt", "level")}
    for column, values in {**own, **wanted.kept}.items():
        if values:
            keep &= predictions[column].isin(values).to_numpy()
    if wanted.outcome:
        keep &= is_right(predictions) == (wanted.outcome == "right")
    for column, ends in (("confidence", wanted.confidence), ("n_tokens", wanted.length)):
        if ends is not None:
            keep &= predictions[column].astype(float).between(*ends).to_numpy()
    rows = predictions[keep]
    for pattern in _patterns(wanted.words):
        found = row_texts(rows, texts or {})
        rows = rows[np.array([pattern.search(text) is not None for text in found], bool)]
    return rows


def orders_for(rows: pd.DataFrame) -> list[str]:
    """Those of the `ORDERS` that the rows have the figures for."""
    lacking = set()
    if rows["confidence"].isna().all():
        lacking |= {"confidently-wrong", "confidently-right", "unsure"}
    if rows["n_tokens"].isna().all():
        lacking |= {"longest", "shortest"}
    return [order for order in ORDERS if order not in lacking]


def ordered(rows: pd.DataFrame, order: str) -> pd.DataFrame:
    """The rows in one of the `ORDERS`. Ties, and rows that lack the figure, keep their order."""
    right = is_right(rows)
    confidence, length = (rows[key].to_numpy(float) for key in ("confidence", "n_tokens"))
    keys = {
        "confidently-wrong": [-confidence, right],
        "confidently-right": [-confidence, ~right],
        "unsure": [confidence],
        "longest": [-length],
        "shortest": [length],
        "corpus": [np.arange(len(rows))],
    }
    return rows.iloc[np.lexsort(keys[order])]


def surest_first(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows by falling confidence, right or wrong."""
    return rows.sort_values("confidence", ascending=False, kind="stable")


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
