"""One parsed text, independent of the parser that made it."""

import re
from dataclasses import dataclass

import numpy as np

_DROPPED = re.compile(r"\A\ufeff|\r(?=\n)")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Parsed:
    """A text's tokens, white space left out. All but `text` and `sentences` have one per token."""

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

    @property
    def sentence_spans(self) -> np.ndarray:
        """`(start, end)` in characters, one row per sentence."""
        return np.column_stack(
            [self.starts[self.sentences[:-1]], self.ends[self.sentences[1:] - 1]]
        )


def clean(text: str) -> str:
    """The text as the parser sees it, so that how a file was saved changes no result."""
    return _SURROGATE.sub("\ufffd", _DROPPED.sub("", text).replace("\r", "\n"))


def original_offsets(text: str) -> np.ndarray:
    """For each character of `clean(text)`, its index in `text`."""
    dropped = [match.start() for match in _DROPPED.finditer(text)]
    return np.delete(np.arange(len(text)), dropped)
