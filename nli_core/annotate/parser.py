"""Parsing with spaCy, which is imported on first use because that takes a second.

Nothing here writes to disk.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nli_core.annotate.parsed import Parsed
from nli_core.annotate.parts import LONGEST_SPLIT, PART_TOKENS, Part, cut, join
from nli_core.annotate.preparing import Prepared
from nli_core.annotate.sentences import pieces, sentence_starts
from nli_core.errors import L1LensError, Option
from nli_core.system.threads import Turns, once

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# For all pipelines: the dashboard's sessions are threads, and spaCy is not thread-safe.
_TURNS = Turns()


@once
def load(folder: Path) -> Language:
    """The pipeline in `folder`, loaded once per process."""
    import spacy
    from spacy.tokenizer import Tokenizer

    with _TURNS.take():
        try:
            nlp = spacy.load(folder, exclude=["ner", "senter"])
        except Exception as error:  # Any of spaCy's loaders may fail on a damaged file.
            raise L1LensError(
                f"The spaCy pipeline in {folder} could not be loaded ({error}). "
                "Delete that folder or install the pipeline again."
            ) from error
    if not any("token.dep" in nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names):
        raise L1LensError(
            f"The spaCy pipeline in {folder} has no dependency parser. Name one that has with ",
            Option("spacy_model"),
            ".",
        )
    tokenizer = nlp.tokenizer
    if isinstance(tokenizer, Tokenizer):
        # spaCy strips punctuation one mark at a time, which takes minutes on a page of "!!!".
        usual = tokenizer.token_match or (lambda _: None)
        tokenizer.token_match = lambda run: len(run) > LONGEST_SPLIT or usual(run)
    return nlp


def parse(texts: Sequence[Prepared], folder: Path) -> list[Parsed]:
    """Parse prepared texts, a few thousand tokens at a time, so that other threads get turns."""
    nlp = load(folder)
    parts = [cut(prepared) for prepared in texts]
    batches = _batches(chain.from_iterable(parts))
    parses = chain.from_iterable(_parse_parts(nlp, batch) for batch in batches)
    return [
        join(prepared, own, list(islice(parses, len(own))))
        for prepared, own in zip(texts, parts, strict=True)
    ]


def forget_lemmas(folder: Path) -> None:
    """Empty the lemmatizer's cache, the one place where spaCy keeps the words that it has met."""
    nlp = load(folder)
    with _TURNS.take():
        for _, component in nlp.pipeline:
            getattr(component, "cache", {}).clear()


def _batches(parts: Iterable[Part]) -> list[list[Part]]:
    batches: list[list[Part]] = []
    room = 0
    for part in parts:
        if part.size >= room:
            batches.append([])
            room = 2 * PART_TOKENS
        batches[-1].append(part)
        room -= part.size
    return batches


def _parse_parts(nlp: Language, parts: list[Part]) -> list[Parsed]:
    """Parse one batch, in a memory zone so that spaCy forgets its words afterwards."""
    with _TURNS.take(), nlp.memory_zone():
        tokenised = [_tokenise(nlp, part) for part in parts]
        docs = nlp.pipe((doc for doc, _ in tokenised), batch_size=len(parts))
        return [
            _doc_to_parsed(part.text, doc, starts)
            for part, doc, (_, starts) in zip(parts, docs, tokenised, strict=True)
        ]


def _tokenise(nlp: Language, part: Part) -> tuple[Doc, np.ndarray]:
    """The tokens for the parser, and where each starts in the part's text."""
    text = part.text
    if part.blocks is None:
        doc = nlp.make_doc(text)
        return doc, doc.to_array("IDX").astype(np.int64)
    # The parser reads single spaces, so a doubled or a missing one is a habit and no more.
    bounds = np.array(pieces(text), np.int64).reshape(-1, 2)
    doc = nlp.make_doc(" ".join(text[start:end] for start, end in bounds.tolist()))
    sizes = bounds[:, 1] - bounds[:, 0] + 1
    placed = np.cumsum(sizes) - sizes
    starts, lengths = doc.to_array(["IDX", "LENGTH"]).reshape(-1, 2).astype(np.int64).T
    starts = starts + (bounds[:, 0] - placed)[np.searchsorted(placed, starts, "right") - 1]
    spans = list(zip(starts.tolist(), (starts + lengths).tolist(), strict=True))
    opens: Any = np.array(sentence_starts(text, spans, part.blocks), np.int64)
    return doc.from_array(["SENT_START"], opens.view(np.uint64)), starts


def _doc_to_parsed(text: str, doc: Doc, starts: np.ndarray) -> Parsed:
    names = ["LENGTH", "HEAD", "SENT_START", "IS_SPACE", "LEMMA", "POS", "TAG", "DEP"]
    table = doc.to_array([*names]).reshape(-1, len(names))
    lengths, steps, opens, spaces = table[:, :4].astype(np.int64).T
    kept = np.flatnonzero(spaces == 0)

    heads = np.arange(len(table)) + steps
    for _ in range(3):  # A token that hangs from white space moves up to the next real head.
        heads = np.where(spaces[heads] == 1, heads[heads], heads)
    renumbered = np.full(len(table), -1)
    renumbered[kept] = np.arange(len(kept))
    heads = np.where(heads[kept] == kept, -1, renumbered[heads[kept]])

    _, firsts = np.unique(np.cumsum(opens == 1)[kept], return_index=True)
    starts, ends = starts[kept], (starts + lengths)[kept]
    lemmas, pos, tags, relations = (_strings(doc, table[kept, column]) for column in range(4, 8))
    return Parsed(
        text,
        starts.astype(np.int32),
        ends.astype(np.int32),
        heads.astype(np.int32),
        np.append(firsts, len(kept)).astype(np.int32),
        words_at(text, starts, ends),
        lemmas,
        pos,
        tags,
        relations,
    )


def _strings(doc: Doc, keys: np.ndarray) -> list[str]:
    listed = keys.tolist()
    known = {key: doc.vocab.strings[key] for key in set(listed)}
    return [known[key] for key in listed]


def words_at(text: str, starts: np.ndarray, ends: np.ndarray) -> list[str]:
    """The stretches of `text` between `starts` and `ends`."""
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
