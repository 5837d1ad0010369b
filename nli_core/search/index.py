"""Parsed essays laid out for searching, with their writers and their corrections."""

import json
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from nli_core.annotate.download import Pipeline
from nli_core.annotate.parsed import Parsed
from nli_core.corpus.duplicates import duplicate_groups, near_duplicates
from nli_core.search.tokens import Layer, TokenTable
from nli_core.wording import counted

_MOST_COPIES = 5
_CLASSES = "ADJ ADV CONJ DET NOUN OTHER PART PREP PRON PUNCT VERB"
_USUAL_ERRORS = [f"{operation}:{name}" for operation in "MRU" for name in _CLASSES.split()]
"""Types that are counted as 0 in a corpus that lacks them, where others are taken for slips."""


class Index(TokenTable):
    """The tokens of some essays, end to end. `essays` has a row for each of `parsed`."""

    def __init__(
        self,
        essays: pd.DataFrame,
        parsed: Sequence[Parsed],
        labels: Sequence[str],
        language: str = "en",
        known: Mapping[str, Sequence[str]] | None = None,
        lacking: int = 0,
    ) -> None:
        super().__init__(parsed, language, known)
        self.notes = []
        if lacking:
            self.notes.append(
                f"Left out: {counted(lacking, 'essay')} whose text is not at hand, "
                f"of {len(essays) + lacking:,}."
            )
        is_word = self.as_typed.test(lambda word: any(map(str.isalnum, word)))
        self.essays = essays.reset_index(drop=True).assign(words=self.per_essay(is_word))
        present = dict.fromkeys(self.essays.loc[self.essays["words"] > 0, "gold"])
        self.labels = [one for one in dict.fromkeys([*labels, *present]) if one in present]
        self.writers = self.essays.groupby(["writer", "gold"], sort=False).ngroup().to_numpy()
        """Each essay's writer, as a number."""
        self.l1 = pd.Index(self.labels).get_indexer(pd.Index(self.essays["gold"]))
        """Each essay's L1, as its place in `labels`."""
        self.corrected = np.array([one.edits is not None for one in parsed], bool)
        """Whether anybody corrected each essay."""
        self.edits = [
            (n, edit) for n, one in enumerate(parsed) if one.words for edit in one.edits or ()
        ]
        """Each correction after its essay's number, in the order of the text."""
        self._edited = [
            self.bounds[n] + min(first, len(one.words) - 1)
            for n, one in enumerate(parsed)
            if one.words and one.edits
            for first, _ in one.tokens_at([edit[:2] for edit in one.edits]).tolist()
        ]
        """The token at which each is shown."""
        if self.corrected.any():
            self.layers["error"] = self._errors

    @cached_property
    def copies(self) -> pd.Series:
        """A number that an essay shares with its few near-copies, or null.

        A text that many writers share is a stock answer, which each of them chose.
        """
        group = self.essays.get("copy_group")
        if group is None:
            pairs = near_duplicates(dict(zip(self.essays["id"], self.texts, strict=True)))
            group = self.essays["id"].map(duplicate_groups(pairs).set_index("id")["group"])
        return group.where(group.map(group.value_counts()).fillna(0) <= _MOST_COPIES)

    def with_layer(self, name: str, layer: Layer) -> Self:
        """The same essays with one more layer, or another in its place."""
        _ = self.copies  # Found once for both.
        other = copy(self)
        other.layers, other._made = self.layers | {name: lambda: layer}, self._made | {name: layer}
        return other

    def _errors(self) -> Layer:
        places = np.array([(n, edit.start, edit.end) for n, edit in self.edits]).reshape(-1, 3)
        types = [edit.type for _, edit in self.edits]
        return self.layer(places[:, 0], places[:, 1], places[:, 2], types, _USUAL_ERRORS)

    def correction(self, first: int, length: int) -> tuple[str | None, str | None]:
        """Some tokens as they were corrected, and the types of the edits that start in them."""
        low, high = bisect_left(self._edited, first), bisect_left(self._edited, first + length)
        if low == high:
            return None, None
        text, edits = self.texts[self.edits[low][0]], [edit for _, edit in self.edits[low:high]]
        at, pieces = self.spans[first, 0], []
        for edit in edits:
            pieces += [text[at : edit.start], edit.correction or "", " " * (edit.start == edit.end)]
            at = edit.end
        pieces.append(text[at : self.spans[first + length - 1, 1]])
        return " ".join("".join(pieces).split()), " ".join(edit.type for edit in edits)


def known_tags(parser: Pipeline) -> dict[str, list[str]]:
    """The values of `tag` and `dep` that a parser can give."""
    meta = json.loads((parser.folder / "meta.json").read_text(encoding="utf-8"))
    labels = meta.get("labels", {})
    return {"tag": labels.get("tagger", []), "dep": labels.get("parser", [])}
