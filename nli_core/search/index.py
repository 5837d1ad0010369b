"""`Index`: a corpus's tokens, with the writer and the L1 of each essay."""

import json
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Self

import numpy as np
import pandas as pd

from nli_core.annotate.download import Pipeline
from nli_core.annotate.parsed import Parsed
from nli_core.corpus.duplicates import with_copy_groups
from nli_core.search.tokens import Layer, TokenTable


class Index(TokenTable):
    """The tokens of some essays, end to end. `essays` has a row for each of `parsed`.

    `lacking` more essays have no text at hand.
    """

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
        self.lacking = lacking
        if "copy_group" not in essays:
            essays = with_copy_groups(essays, self.texts)
        is_word = self.as_typed.test(lambda word: any(map(str.isalnum, word)))
        self.essays = essays.reset_index(drop=True).assign(words=self.per_essay(is_word))
        present = dict.fromkeys(self.essays.loc[self.essays["words"] > 0, "gold"])
        self.labels = [label for label in dict.fromkeys([*labels, *present]) if label in present]
        """The L1s that have any words, in the order of `labels`."""
        self.writers = self.essays.groupby(["writer", "gold"], sort=False).ngroup().to_numpy()
        """Each essay's writer, as a number."""
        self.l1 = pd.Index(self.labels).get_indexer(pd.Index(self.essays["gold"]))
        """Each essay's L1, as its place in `labels`."""
        self.corrected = np.array([one.edits is not None for one in parsed], bool)
        """Whether anybody corrected each essay."""

    def with_layer(self, name: str, layer: Layer) -> Self:
        """The same essays with one more layer, or another in its place."""
        other = copy(self)
        other.layers = self.layers | {name: layer}
        return other

    def essay_at(self, tokens: np.ndarray) -> np.ndarray:
        """The number of each token's essay."""
        return self.bounds.searchsorted(tokens, "right") - 1


def known_tags(parser: Pipeline) -> dict[str, list[str]]:
    """The values of `tag` and `dep` that a parser can give."""
    meta = json.loads((parser.folder / "meta.json").read_text(encoding="utf-8"))
    labels = meta.get("labels", {})
    return {"tag": labels.get("tagger", []), "dep": labels.get("parser", [])}
