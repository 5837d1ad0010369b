"""The hits of a search as lines of text: their context, their order, and their commonest forms."""

from bisect import bisect_left
from functools import cached_property
from operator import itemgetter

import numpy as np
import pandas as pd

from nli_core.errors import L1LensError
from nli_core.formatting.wording import listed
from nli_core.search.index import Index

ORDERS = ("essay", "mixed", "left", "match", "right")

_CONTEXT_CHARACTERS = 70
_WORDS_TO_SORT_BY = 3


class Concordance:
    """Hits in an index, in the order of the text. Its methods take `rows`, which number the hits.

    Parameters
    ----------
    index : Index
        The essays.
    starts, lengths : ndarray
        Each hit's first token, and its number of tokens.
    """

    def __init__(self, index: Index, starts: np.ndarray, lengths: np.ndarray) -> None:
        self.index = index
        self.starts = starts
        self.lengths = lengths
        self.essays = index.essay_at(starts)
        """The number of each hit's essay."""

    def __len__(self) -> int:
        return len(self.starts)

    def characters(self, rows: np.ndarray) -> np.ndarray:
        """The start and the end of each hit in the text of its essay."""
        first = self.starts[rows]
        last = first + self.lengths[rows] - 1
        return np.column_stack([self.index.spans[first, 0], self.index.spans[last, 1]])

    def lines(self, rows: np.ndarray) -> pd.DataFrame:
        """`id, l1, writer, before, match, after, start, end`, and any `correction` and `error`."""
        index = self.index
        essays = self.essays[rows]
        starts, ends = self.characters(rows).T
        parts = [
            _in_context(index.texts[essay], start, end)
            for essay, start, end in zip(
                essays.tolist(), starts.tolist(), ends.tolist(), strict=True
            )
        ]
        table = index.essays.iloc[essays][["id", "gold", "writer"]].reset_index(drop=True)
        table = table.rename(columns={"gold": "l1"})
        table = table.join(pd.DataFrame(parts, columns=["before", "match", "after"], dtype=str))
        table = table.assign(start=starts, end=ends)
        if not index.corrected.any():
            return table
        corrections = [self._correction(row) for row in rows]
        return table.join(pd.DataFrame(corrections, columns=["correction", "error"], dtype="str"))

    def sorted(self, rows: np.ndarray, order: str) -> np.ndarray:
        """`rows` in one of the `ORDERS`."""
        if order not in ORDERS:
            raise L1LensError(
                f"Lines cannot be sorted by “{order}”. Use {listed(ORDERS, None, 'or')}."
            )
        if order == "essay":
            return rows
        if order == "mixed":
            return self._one_per_essay_in_turn(rows)
        return self._alphabetical(rows, order)

    def forms(self, rows: np.ndarray, most: int | None) -> pd.DataFrame:
        """`form, hits, writers` for the `most` commonest stretches of words among `rows`."""
        form_of_hit, first_hit_of_form = self._forms
        writers = self.index.writers[self.essays[rows]]
        hits = pd.DataFrame({"form": form_of_hit[rows], "writer": writers})
        table = hits.groupby("form")["writer"].agg(hits="size", writers="nunique")
        table = table.sort_values(["hits", "writers"], ascending=False, kind="stable")[:most]
        spelled = [self._spelled(row) for row in first_hit_of_form[table.index]]
        return table.set_axis(pd.Index(spelled, name="form", dtype=str)).reset_index()

    @cached_property
    def _forms(self) -> tuple[np.ndarray, np.ndarray]:
        """Each hit's form as a number, and each form's first hit."""
        words = self.index.columns["word"].codes
        form = np.zeros(len(self), np.int64)
        for step in range(self.lengths.max(initial=0)):
            word = words.take(self.starts + step, mode="clip") + 1
            word[step >= self.lengths] = 0
            form, _ = pd.factorize(form << 32 | word)  # Numbers each pair of a form and a word.
        _, first_hits = np.unique(form, return_index=True)
        return form, first_hits

    def _spelled(self, row: int) -> str:
        """A hit's words in small letters, with spaces where the writer put them."""
        words = self.index.columns["word"]
        text = ""
        for token in range(self.starts[row], self.starts[row] + self.lengths[row]):
            if not self.index.glued[token]:
                text += " "
            text += words.shown[words.codes[token]]
        return text.lstrip()

    def _correction(self, row: int) -> tuple[str | None, str | None]:
        """A hit as it was corrected, and the types of the edits that start in it."""
        index = self.index
        first = self.starts[row]
        stop = first + self.lengths[row]
        low = bisect_left(index.edits, first, key=itemgetter(0))
        high = bisect_left(index.edits, stop, key=itemgetter(0))
        edits = [edit for _, _, edit in index.edits[low:high]]
        if not edits:
            return None, None

        text = index.texts[self.essays[row]]
        position = index.spans[first, 0]
        corrected = ""
        for edit in edits:
            corrected += text[position : edit.start] + (edit.correction or "")
            if edit.start == edit.end:  # An inserted word needs a space before the next.
                corrected += " "
            position = edit.end
        corrected += text[position : index.spans[stop - 1, 1]]
        return " ".join(corrected.split()), " ".join(edit.type for edit in edits)

    def _one_per_essay_in_turn(self, rows: np.ndarray) -> np.ndarray:
        """A random hit from each essay, then a second from each, and so on."""
        essays = self.essays[rows]
        within_essay, within_turn = np.random.default_rng(0).random((2, len(rows)))
        shuffled = rows[np.argsort(essays + within_essay)]
        turn = np.arange(len(rows)) - np.searchsorted(essays, essays)
        return shuffled[np.argsort(turn + within_turn)]

    def _alphabetical(self, rows: np.ndarray, order: str) -> np.ndarray:
        """By the hit's own words, or by those to its left or right, the nearest first."""
        starts = self.starts[rows]
        steps = np.arange(_WORDS_TO_SORT_BY)[:, None]
        if order == "left":
            tokens = starts - 1 - steps
        elif order == "match":
            tokens = starts + steps
        else:
            tokens = starts + self.lengths[rows] + steps
        essays = self.essays[rows]
        bounds = self.index.bounds
        in_same_essay = (tokens >= bounds[essays]) & (tokens < bounds[essays + 1])
        words = self.index.columns["word"]
        ranks = words.ranks[words.codes.take(tokens, mode="clip")]
        keys = np.where(in_same_essay, ranks, -1)
        return rows[np.lexsort(keys[::-1])]  # Its last key is the first to sort by.


def _in_context(text: str, start: int, end: int) -> tuple[str, str, str]:
    """The text before a hit, the hit, and the text after it, with no word cut at either end."""
    before = text[max(start - _CONTEXT_CHARACTERS, 0) : start]
    after = text[end : end + _CONTEXT_CHARACTERS]
    if start > _CONTEXT_CHARACTERS:
        before = before.split(" ", 1)[-1]
    if end + _CONTEXT_CHARACTERS < len(text):
        after = after.rsplit(" ", 1)[0] or after
    return before, text[start:end], after
