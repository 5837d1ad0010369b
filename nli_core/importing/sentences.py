"""Predictions with a row for each sentence.

This finds each sentence's place in its essay, pairs it with the run's own sentences, and combines
an essay's sentences into one answer.
"""

import re

import numpy as np
import pandas as pd

from nli_core.importing.report import UNANSWERED, UNMATCHED, Report
from nli_core.schema import OUTSIDE

_TOKEN = re.compile(r"\w+|[^\w\s]")
_SAME_SPAN = 0.8
"""Two stretches of an essay are one sentence if they share this much of their characters."""


def count_tokens(text: str) -> float:
    """Words and punctuation marks, which is close to the parser's count; NaN without text."""
    return len(_TOKEN.findall(text)) or np.nan


def number_sentences(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows with an `index` that counts from 0, and with `sentence` and `text` told apart."""
    essays = rows.groupby(["model", "id"], sort=False)
    is_unnumbered = rows["index"].isna().all()
    if is_unnumbered and rows["start"].notna().all():
        index = essays["start"].rank(method="dense") - 1
    elif is_unnumbered:
        index = essays.cumcount()
    elif rows.duplicated(["model", "index"]).mean() < 0.1 and rows["id"].nunique() > 1:
        index = essays["index"].rank(method="dense") - 1  # Numbered through the whole file.
    else:
        index = rows["index"] - min(rows["index"].min(), 1)
    rows = rows.assign(index=index.astype(int))
    repeats_essay = (essays["text"].nunique() == 1).all() and essays.size().max() > 1
    if not repeats_essay and not rows["sentence"].any():
        rows = rows.assign(sentence=rows["text"], text="", start=np.nan, end=np.nan)
    return rows


def essay_texts(rows: pd.DataFrame) -> dict[str, str]:
    """Each essay's text: as given, or else its sentences joined."""
    texts = {}
    in_order = rows.drop_duplicates(["id", "index"]).sort_values("index")
    for essay_id, own in in_order.groupby("id"):
        joined = " ".join(sentence for sentence in own["sentence"] if sentence)
        texts[str(essay_id)] = own["text"].iloc[0] or joined
    return texts


def locate_sentences(rows: pd.DataFrame, texts: dict[str, str]) -> pd.DataFrame:
    """One model's rows in order, with `start`, `end` and `n_tokens` wherever they can be known."""
    rows = rows.sort_values(["id", "index"])
    spans, lengths = [], []
    reached: dict[str, int] = {}
    for essay_id, sentence, start, end in rows[["id", "sentence", "start", "end"]].to_numpy():
        text = texts.get(essay_id, "")
        found = _find_sentence(text, sentence, reached.get(essay_id, 0))
        if found:
            start, end = found
            reached[essay_id] = end
        span = (int(start), int(end)) if start < end else (0, 0)
        spans.append(span)
        lengths.append(count_tokens(sentence or text[span[0] : span[1]]))
    starts, ends = zip(*spans, strict=True)
    counts = rows["ntokens"].fillna(pd.Series(lengths, rows.index))
    return rows.assign(start=starts, end=ends, n_tokens=counts)


def _find_sentence(text: str, sentence: str, after: int) -> tuple[int, int] | None:
    if not text or not sentence:
        return None
    start = text.find(sentence, after)
    if start >= 0:
        return start, start + len(sentence)
    # A tokeniser may have added or removed spaces.
    characters = [re.escape(character) for character in sentence if not character.isspace()]
    match = re.compile(r"\s*".join(characters)).search(text, after)
    return match.span() if match else None


def match_to_run(
    rows: pd.DataFrame, own: pd.DataFrame, texts: dict[str, str], report: Report
) -> pd.DataFrame:
    """The rows that are sentences of the run, in its numbering, so that models can be paired.

    A row is matched by its place in the essay, and by its number only if that cannot be known.
    """
    own = own[["id", "index", "start", "end", "n_tokens"]]
    rows = rows.drop(columns="n_tokens")
    by_place = (rows["end"] > 0) | ((rows["sentence"] != "") & rows["id"].isin(list(texts)))
    pairs = rows[by_place].merge(own, on="id", suffixes=("_given", ""))
    starts, ends = pairs[["start", "start_given"]], pairs[["end", "end_given"]]
    overlap = (ends.min(axis=1) - starts.max(axis=1)) / (ends.max(axis=1) - starts.min(axis=1))
    by_number = rows[~by_place].drop(columns=["start", "end"]).merge(own, on=["id", "index"])
    parts = [part for part in (pairs[overlap >= _SAME_SPAN], by_number) if len(part)]
    matched = pd.concat(parts or [by_number]).drop_duplicates(["id", "index"])
    if len(by_number):
        report.notes.append(
            "Sentences were matched to the run's by their numbers, which is right only if they "
            "were split as in the run's sentences.parquet."
        )
    report.flag(UNMATCHED, _sentence_names(rows[~rows["line"].isin(matched["line"])]))
    answered = set(_sentence_names(matched))
    expected = _sentence_names(own[own["id"].isin(rows["id"])])
    report.flag(UNANSWERED, (name for name in expected if name not in answered))
    return matched


def _sentence_names(rows: pd.DataFrame) -> list[str]:
    """Sentences as a message names them."""
    return [f"{i}, sentence {n}" for i, n in zip(rows["id"], rows["index"], strict=True)]


def combine_sentences(rows: pd.DataFrame, labels: list[str]) -> tuple[str, pd.DataFrame]:
    """How one model's sentences were combined, `mean` or `vote`, and an answer for each essay."""
    columns = [f"p_{label}" for label in labels]
    essays = rows.groupby("id", sort=False)[columns].mean()
    if essays.notna().all(axis=None):
        likeliest = np.array(labels)[essays.to_numpy().argmax(axis=1)]
        return "mean", essays.assign(predicted=likeliest).reset_index()
    votes = rows[rows["predicted"] != OUTSIDE].groupby(["id", "predicted"], sort=False).size()
    # A tie goes to the L1 that was named first in the essay.
    ranked = votes.sort_values(ascending=False, kind="stable").reset_index()
    winners = ranked.drop_duplicates("id").set_index("id")["predicted"]
    essays[columns] = np.nan
    essays["predicted"] = winners.reindex(essays.index).fillna(OUTSIDE)
    return "vote", essays.reset_index()
