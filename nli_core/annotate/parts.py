"""Cutting a long text into parts that are each quick to parse, and joining their parses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from nli_core.annotate.parsed import Parsed
from nli_core.annotate.preparing import Prepared
from nli_core.annotate.sentences import pieces

PART_TOKENS = 2_000
LONGEST_SPLIT = 100
"""A longer run of characters without a space stays one token."""

# Format 1 parsed every text whole, so there only a text that is denser than any prose is cut.
_WHOLE_TOKENS, _CHARACTERS_PER_TOKEN = 12_500, 4
_TOKEN = re.compile(r"\w+|[^\w\s]")
_CHUNK = re.compile(r"\S+")
_SENTENCE_END = re.compile(r"\w{4}[.!?]$")


@dataclass(frozen=True)
class Part:
    """A stretch of a prepared text, which starts at its character `offset`."""

    text: str
    blocks: list[int] | None
    offset: int
    size: int
    """Roughly how many tokens it has."""


def cut(prepared: Prepared) -> list[Part]:
    """The text in one part or, if it is long, in several that end with a sentence if they can."""
    text, blocks = prepared.text, prepared.blocks
    whole = PART_TOKENS
    if blocks is None:
        whole = max(_WHOLE_TOKENS, len(prepared.origin.text) // _CHARACTERS_PER_TOKEN)
    size = len(_TOKEN.findall(text))
    if size <= whole:
        return [Part(text, blocks, 0, size)]
    spans = [run.span() for run in _CHUNK.finditer(text)] if blocks is None else pieces(text)
    starts = list(_part_starts(text, spans))
    return [
        Part(
            text[start:end],
            blocks and [0, *(first - start for first in blocks if start < first < end)],
            start,
            PART_TOKENS,
        )
        for start, end in zip(starts, [*starts[1:], len(text)], strict=True)
    ]


def _part_starts(text: str, spans: Sequence[tuple[int, int]]) -> Iterator[int]:
    yield 0
    size, before = 0, ""
    for start, end in spans:
        run = text[start:end]
        opens = run[0].isupper() and _SENTENCE_END.match(before[-5:])
        if size >= (0.75 * PART_TOKENS if opens else PART_TOKENS):
            yield start
            size = 0
        size += 1 if len(run) > LONGEST_SPLIT else len(_TOKEN.findall(run))
        before = run


def join(prepared: Prepared, parts: Sequence[Part], parses: Sequence[Parsed]) -> Parsed:
    """The parse of a whole text, from those of its parts."""
    counts = [len(parsed.words) for parsed in parses]
    firsts = np.cumsum([0, *counts], dtype=np.int32)
    offsets = np.repeat(np.array([part.offset for part in parts], np.int32), counts)
    heads = np.concatenate([parsed.heads for parsed in parses])
    sentences = [own.sentences[:-1] + first for own, first in zip(parses, firsts, strict=False)]

    def column(name: str) -> list[str]:
        return list(chain.from_iterable(getattr(parsed, name) for parsed in parses))

    return Parsed(
        prepared.text,
        np.concatenate([parsed.starts for parsed in parses]) + offsets,
        np.concatenate([parsed.ends for parsed in parses]) + offsets,
        np.where(heads < 0, heads, heads + np.repeat(firsts[:-1], counts)),
        np.concatenate([*sentences, firsts[-1:]]),
        column("words"),
        column("lemmas"),
        column("pos"),
        column("tags"),
        column("relations"),
        prepared.origin,
    )
