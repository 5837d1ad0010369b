"""The `Parsed` class: one text's tokens, tags and sentences, in arrays that need no spaCy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nli_core.annotate.preparing import Origin

Span = tuple[int, int]


class Edit(NamedTuple):
    """One correction. `start:end` is `original` in the text as given; empty for an insertion."""

    start: int
    end: int
    original: str | None
    correction: str | None
    """Like `original`, None in a run that keeps no text."""
    type: str
    """ERRANT's, such as `M:DET`."""
    code: str | None
    """The corpus's own, such as FCE's `MD`."""


@dataclass(frozen=True, slots=True)
class Parsed:
    """A prepared text's tokens, white space left out. Offsets index the prepared `text`."""

    text: str
    starts: np.ndarray
    ends: np.ndarray
    heads: np.ndarray
    """The index of each token's head, or -1 for a root."""
    sentences: np.ndarray
    """The index of each sentence's first token, and then the number of tokens."""
    words: list[str]
    lemmas: list[str]
    pos: list[str]
    tags: list[str]
    relations: list[str]
    origin: Origin | None = None
    edits: tuple[Edit, ...] | None = None
    """In the order of the text. None if nobody corrected it, and empty if nothing was changed."""

    @property
    def sentence_spans(self) -> np.ndarray:
        """`(start, end)` in characters, one row per sentence."""
        return np.column_stack(
            [self.starts[self.sentences[:-1]], self.ends[self.sentences[1:] - 1]]
        )

    def as_given(self, spans: Sequence[Span] | np.ndarray) -> np.ndarray:
        """Rows of `(start, end)` in `text`, as rows in the text that the user gave."""
        rows = np.asarray(spans, np.int64).reshape(-1, 2)
        return rows if self.origin is None else self.origin.spans(rows[:, 0], rows[:, 1])

    def tokens_at(self, spans: Sequence[Span] | np.ndarray) -> np.ndarray:
        """Stretches of the text as given, as rows of `(first, stop)` in tokens.

        A place between two tokens gives an empty range, at the second.
        """
        starts, ends = self.as_given(np.column_stack([self.starts, self.ends])).T
        rows = np.asarray(spans, np.int64).reshape(-1, 2)
        first = np.searchsorted(ends, rows[:, 0], "right")
        return np.column_stack([first, np.maximum(first, np.searchsorted(starts, rows[:, 1]))])

    @property
    def given(self) -> str:
        """The text as the user gave it, which is the one to show."""
        return self.text if self.origin is None else self.origin.text
