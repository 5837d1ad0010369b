"""A run's parsed essays, laid out for searching. It is built once per run and kept in memory."""

import json
from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from nli_core.annotate.parsed import Parsed
from nli_core.errors import L1LensError
from nli_core.progress import Progress, silent
from nli_core.runs.parses import parse_essays, parser_of
from nli_core.runs.stored import StoredRun
from nli_core.search.tokens import TokenTable
from nli_core.sharing import heavy_work
from nli_core.wording import counted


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
        self.l1_of_writer = self.l1[np.unique(self.writers, return_index=True)[1]]


def place_of(l1: str, labels: Sequence[str]) -> int:
    """An L1's place in `labels`. Letter case counts only where it tells two apart."""
    if l1 in labels:
        return labels.index(l1)
    if str(l1).lower() in (lower := [label.lower() for label in labels]):
        return lower.index(str(l1).lower())
    raise L1LensError(f"No essay at hand has the L1 “{l1}”. Choose one of: {', '.join(labels)}.")


_BUILT: WeakKeyDictionary[StoredRun, Index] = WeakKeyDictionary()


def index_of(run: StoredRun, progress: Progress = silent) -> Index:
    """The index of the essays whose text is at hand. They are parsed unless they are cached."""
    if run not in _BUILT:
        with heavy_work.turn() as jobs:
            if run not in _BUILT:
                _BUILT[run] = _build(run, jobs, progress)
    return _BUILT[run]


def is_indexed(run: StoredRun) -> bool:
    """Whether a search of this run needs no parsing or loading."""
    return run in _BUILT


def _build(run: StoredRun, jobs: int, progress: Progress) -> Index:
    texts, ids = run.texts(), run.essays["id"]
    at_hand = ids.isin(texts.keys()).to_numpy()
    # With no text at all, `parse_essays` says how to get it.
    filled = dict.fromkeys(ids, "") | texts if at_hand.any() else texts
    parsed = parse_essays(run, filled, as_trained=False, jobs=jobs, progress=progress)
    meta = json.loads((parser_of(run).folder / "meta.json").read_text(encoding="utf-8"))
    labels = meta.get("labels", {})
    known = {"tag": labels.get("tagger", []), "dep": labels.get("parser", [])}
    return Index(
        run.essays[at_hand],
        [one for one, there in zip(parsed, at_hand, strict=True) if there],
        run.labels,
        run.language,
        known,
        int((~at_hand).sum()),
    )
