"""Choosing and ordering prediction rows, of essays or of sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Filter:
    """Conditions that a row must all meet. An empty one lets every row through."""

    outcome: Literal["right", "wrong"] | None = None
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The values wanted in some columns."""
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The least and the most that is wanted in others."""

    @property
    def narrows(self) -> bool:
        """Whether it asks for anything but right or wrong answers."""
        return bool(self.ranges) or any(self.values.values())


def select(predictions: pd.DataFrame, wanted: Filter) -> pd.DataFrame:
    """Keep the rows that meet all the conditions of `wanted`."""
    keep = np.ones(len(predictions), bool)
    for column, values in wanted.values.items():
        if values:
            keep &= predictions[column].isin(values).to_numpy()
    for column, ends in wanted.ranges.items():
        keep &= predictions[column].astype(float).between(*ends).to_numpy()
    if wanted.outcome:
        keep &= is_right(predictions) == (wanted.outcome == "right")
    return predictions[keep]


def containing(rows: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """The essays or sentences that hold one of `matches`.

    A match has its essay's `id` and, to be found in a sentence, the character `start`.
    """
    if "start" not in rows:
        return rows[rows["id"].isin(matches["id"])]
    sentences = rows[["id", "start", "end"]].assign(row=np.arange(len(rows)))
    pairs = sentences.merge(matches[["id", "start"]].rename(columns={"start": "at"}), on="id")
    inside = (pairs["start"] <= pairs["at"]) & (pairs["at"] < pairs["end"])
    return rows.iloc[np.unique(pairs["row"][inside.fillna(False)])]


def ordered(rows: pd.DataFrame, order: str) -> pd.DataFrame:
    """The rows in a named order. Ties, and rows that lack the figure, keep their order."""
    right = is_right(rows)
    confidence = rows["confidence"].to_numpy(float)
    length = rows["n_tokens"].to_numpy(float)
    keys = {  # `lexsort` sorts by the last key first.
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
    """Prepare rows for download: add their `text` if it is at hand, and drop an essay's `index`."""
    are_sentences = "start" in rows
    table = rows if are_sentences else rows.drop(columns="index")
    if not texts:
        return table
    return table.assign(text=row_texts(rows, texts))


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
