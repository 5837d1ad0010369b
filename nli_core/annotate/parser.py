"""Parsing with spaCy. Nothing here writes to disk."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nli_core.annotate.parsed import Parsed
from nli_core.errors import L1LensError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# One lock for all pipelines: the dashboard's sessions are threads, and spaCy is not thread-safe.
_LOCK = threading.RLock()
_LOADED: dict[Path, Language] = {}
_LONGEST_SPLIT = 100


def load(folder: Path) -> Language:
    """The pipeline in `folder`, loaded once per process."""
    with _LOCK:
        if folder not in _LOADED:
            import spacy

            try:
                nlp = spacy.load(folder, exclude=["ner", "senter"])
            except Exception as error:  # Any of spaCy's loaders may fail on a damaged file.
                raise L1LensError(
                    f"The spaCy pipeline in {folder} could not be loaded ({error}). "
                    "Delete that folder or install the pipeline again."
                ) from error
            if not any("token.dep" in nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names):
                raise L1LensError(
                    f"The spaCy pipeline in {folder} has no dependency parser. "
                    "Name one that has with --spacy-model."
                )
            _keep_long_runs_whole(nlp.tokenizer)
            _LOADED[folder] = nlp
        return _LOADED[folder]


def _keep_long_runs_whole(tokenizer: Any) -> None:
    """spaCy strips punctuation one mark at a time, which takes minutes on a page of "!!!"."""
    if hasattr(tokenizer, "token_match"):
        usual = tokenizer.token_match or (lambda _: None)
        tokenizer.token_match = lambda run: len(run) > _LONGEST_SPLIT or usual(run)


def parse(texts: Sequence[str], folder: Path) -> list[Parsed]:
    """Parse cleaned texts. The memory zone makes spaCy forget their words afterwards."""
    with _LOCK:
        nlp = load(folder)
        with nlp.memory_zone():
            docs = nlp.pipe(texts, batch_size=16)
            return [_convert(text, doc) for text, doc in zip(texts, docs, strict=True)]


def _convert(text: str, doc: Doc) -> Parsed:
    names = ["IDX", "LENGTH", "HEAD", "SENT_START", "IS_SPACE", "LEMMA", "POS", "TAG", "DEP"]
    table = doc.to_array([*names]).reshape(-1, len(names))
    starts, lengths, steps, opens, spaces = table[:, :5].astype(np.int64).T
    kept = np.flatnonzero(spaces == 0)

    heads = np.arange(len(table)) + steps
    for _ in range(3):  # A token that hangs from white space moves up to the next real head.
        heads = np.where(spaces[heads] == 1, heads[heads], heads)
    renumbered = np.full(len(table), -1)
    renumbered[kept] = np.arange(len(kept))
    heads = np.where(heads[kept] == kept, -1, renumbered[heads[kept]])

    _, firsts = np.unique(np.cumsum(opens == 1)[kept], return_index=True)
    starts, ends = starts[kept], (starts + lengths)[kept]
    lemmas, pos, tags, relations = (_strings(doc, table[kept, column]) for column in range(5, 9))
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
