"""Recognising a text as one of a run's own essays, or as an edited copy of one.

The weights that score new text were trained on those essays, and would answer from memory.
"""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nli_core.corpus.types import text_checksum
from nli_core.errors import L1LensError, Option
from nli_core.features.tokens import concatenate_ranges
from nli_core.runs.stored import StoredRun
from nli_core.system.threads import once_property

_WORD = re.compile(r"\w+")

_LEAST_SHARE = 1 / 3
"""How much of its own wording a copy keeps. Replacing every fifth word leaves a little more."""
_LEAST_TRIGRAMS = 8
_QUOTATION = 40
"""A text of fewer trigrams may be just a phrase of a longer one, so it counts as this long."""
_FORMULA_WRITERS = 3
"""What so many other writers also share with a text is a formula or the prompt, not a copy."""


@dataclass(frozen=True)
class CorpusEssay:
    """One of a run's essays, as the source of a text."""

    id: str
    gold: str
    fold: int
    prompt: str | None
    """As the models saw it."""
    is_unchanged: bool = False
    """Whether the text is that essay to the letter."""


class Recogniser:
    """Finds the corpus essay that a text comes from. It keeps nothing of the text."""

    def __init__(self, run: StoredRun) -> None:
        self._run = run

    def essay(self, essay_id: str, text: str | None = None) -> CorpusEssay:
        """The essay with this id, and whether `text` is that essay unchanged."""
        if not isinstance(essay_id, str) or essay_id not in self._by_id.index:
            raise L1LensError(
                f"The run {self._run.name} has no essay {essay_id!r}. Give ",
                Option("as_essay"),
                " an id from the run's table of essays, as text.",
            )
        row = self._by_id.loc[essay_id].to_dict()
        # Another run's models scored a transferred corpus, and they knew none of its prompts.
        saw_prompt = self._run.info["evaluation"]["kind"] != "transfer" and pd.notna(row["prompt"])
        prompt = row["prompt"] if saw_prompt else None
        is_unchanged = text is not None and row["checksum"] in _checksums(text)
        return CorpusEssay(essay_id, row["gold"], int(row["fold"]), prompt, is_unchanged)

    def exact_copy(self, text: str) -> CorpusEssay | None:
        """The essay with this very text. Checksums tell, so the run need not have its essays."""
        essays = self._run.essays
        same = essays[essays["checksum"].isin(_checksums(text))]
        if same.empty:
            return None
        held_out_first = same.sort_values("fold", ascending=False, kind="stable")
        return replace(self.essay(held_out_first["id"].iloc[0]), is_unchanged=True)

    def edited_copy(self, text: str) -> CorpusEssay | None:
        """The essay that has much of the text's wording, if the run has its essays."""
        if not self._run.texts():
            return None
        essay_id = self._wording.source_of(text)
        return None if essay_id is None else self.essay(essay_id)

    @once_property
    def _by_id(self) -> pd.DataFrame:
        return self._run.essays.set_index("id")[["gold", "fold", "prompt", "checksum"]]

    @once_property
    def _wording(self) -> "WordingIndex":
        return WordingIndex(self._run.essays, self._run.texts())


class WordingIndex:
    """Which essays hold each sequence of three words, without regard to case and punctuation."""

    def __init__(self, essays: pd.DataFrame, texts: Mapping[str, str]) -> None:
        self._ids = essays["id"].tolist()
        self._sources = _sources(essays)
        trigrams = [_trigrams(texts.get(essay_id, "")) for essay_id in self._ids]
        self._sizes = np.array([len(own) for own in trigrams])
        every_trigram = np.concatenate(trigrams)
        order = np.argsort(every_trigram)
        self._trigrams = every_trigram[order]
        self._holders = np.arange(len(self._ids), dtype=np.int32).repeat(self._sizes)[order]

    def source_of(self, text: str) -> str | None:
        """The id of the essay that `text` is an edited copy or a long excerpt of."""
        trigrams = _trigrams(text)
        shared = self._count_shared(trigrams)
        closest = int(shared.argmax())

        by_source = np.zeros(len(shared) + _FORMULA_WRITERS, int)
        np.maximum.at(by_source, self._sources, shared)
        by_source[self._sources[closest]] = 0
        formula = np.sort(by_source)[-_FORMULA_WRITERS]

        shorter, longer = sorted([len(trigrams), self._sizes[closest]])
        size = np.clip(_QUOTATION, shorter, longer)
        needed = max(_LEAST_SHARE * (size - formula), _LEAST_TRIGRAMS)
        return self._ids[closest] if shared[closest] - formula >= needed else None

    def _count_shared(self, trigrams: np.ndarray) -> np.ndarray:
        """How many of the trigrams each essay has."""
        starts = np.searchsorted(self._trigrams, trigrams, "left")
        ends = np.searchsorted(self._trigrams, trigrams, "right")
        holders = self._holders[concatenate_ranges(starts, ends)]
        return np.bincount(holders, minlength=len(self._ids))


def _sources(essays: pd.DataFrame) -> np.ndarray:
    """A number for each essay's writer. Copies of one text all get the first writer's."""
    writers = essays["writer"]
    if "copy_group" in essays:
        writers = writers.groupby(essays["copy_group"]).transform("first").fillna(writers)
    return pd.factorize(writers)[0]


def _trigrams(text: str) -> np.ndarray:
    """A hash of each distinct sequence of three words. They hold within one process only."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    sequences = zip(words, words[1:], words[2:], strict=False)
    return np.fromiter(set(map(hash, sequences)), np.int64)


def _checksums(text: str) -> list[str]:
    """Of the text as it is, and as a corpus would hold it: a file adds line ends and margins."""
    as_stored = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").strip()
    return [text_checksum(text), text_checksum(as_stored)]
