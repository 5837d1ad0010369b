"""What can be searched and contrasted: a run, or a corpus that no model was trained on."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from nli_core.errors import Advice, L1LensError
from nli_core.progress import Progress, reporting, silent
from nli_core.sharing import heavy_work, once_property

if TYPE_CHECKING:
    from nli_core.annotate.download import Pipeline
    from nli_core.annotate.parsed import Parsed
    from nli_core.corpus import Corpus, ReadOptions, Source
    from nli_core.patterns import Library
    from nli_core.search.contrasting import Contrast
    from nli_core.search.index import Index
    from nli_core.search.searching import Search


class Searchable(ABC):
    """Essays to search. The first search or contrast parses them, unless they are cached."""

    labels: list[str]
    _index: Index | None = None
    _patterns: tuple[Library, Index] | None = None

    @property
    @abstractmethod
    def essays(self) -> pd.DataFrame:
        """One row per essay."""

    @abstractmethod
    def parses(self, jobs: int, progress: Progress) -> tuple[dict[str, Parsed], Pipeline]:
        """The parses by id of the essays whose text is at hand, and their parser."""

    def search(
        self,
        query: str,
        *,
        where: Mapping[str, object] | None = None,
        l1: str | Sequence[str] | None = None,
        adjust: str | Sequence[str] | None = None,
        patterns: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
        progress: Progress | bool = False,
    ) -> Search:
        """Count a word or pattern in each L1's essays, such as `[lemma=be] agree*`.

        `where` keeps to essays with given values, such as `{"level": ["B1", "B2"]}`. `l1` is a
        group to test against the rest, such as `Polish+Russian`, or several to test against each
        other. The test compares writers within the same prompt and corpus, and the same value of
        each column in `adjust`; `none` there drops prompt and corpus. `patterns` are files of
        your own, for `[pattern=…]`.
        """
        from nli_core.patterns import LANGUAGE, library
        from nli_core.search.query import parse_query
        from nli_core.search.searching import Search
        from nli_core.search.sides import as_list

        named = library(*as_list(patterns)) if "pattern" in parse_query(query).layers else None
        self._check(l1, adjust)
        with reporting(progress) as report:
            index = self.index(report)
        if named is not None and index.language == LANGUAGE:
            known = self._patterns  # Read once, since another thread may bring other files.
            if known is None or known[0] is not named:
                known = self._patterns = named, index.with_layer("pattern", named.layer(index))
            index = known[1]
        return Search(index, query, where, l1, adjust)

    def contrast(
        self,
        l1: str,
        other: str | None = None,
        *,
        names: bool = False,
        adjust: str | Sequence[str] | None = None,
        progress: Progress | bool = False,
    ) -> Contrast:
        """What writers of `l1` use more and less than those of `other`, or than all the rest.

        Either may be a group, and `adjust` is as in `search`. Names of people, places and
        languages are left out unless `names` is set.
        """
        from nli_core.search.contrasting import Contrast

        self._check([l1] if other is None else [l1, other], adjust)
        with reporting(progress) as report:
            return Contrast(self.index(report), l1, other, names=names, adjust=adjust)

    def _check(self, groups: object, adjust: str | Sequence[str] | None) -> None:
        """A slip of the keys should not wait for the parser."""
        from nli_core.analysis.inference.strata import strata_of
        from nli_core.search.sides import as_list, members

        strata_of(self.essays, adjust)
        for group in as_list(groups):
            members(group, list(dict.fromkeys([*self.labels, *self.essays["gold"]])))

    def index(self, progress: Progress = silent) -> Index:
        """The essays laid out for searching, once."""
        from nli_core.search.index import Index, known_tags

        if self._index is None:
            with heavy_work.turn() as jobs:
                if self._index is None:
                    parses, parser = self.parses(jobs, progress)
                    essays = self.essays[self.essays["id"].isin(parses.keys())]
                    self._index = Index(
                        essays,
                        [parses[essay] for essay in essays["id"]],
                        self.labels,
                        parser.language,
                        known_tags(parser),
                        lacking=len(self.essays) - len(essays),
                    )
        return self._index


class OpenCorpus(Searchable):
    """A corpus that was read just to be searched. Every L1 is kept, however few its essays."""

    def __init__(self, corpus: Corpus, options: ReadOptions, spacy_model: str | None) -> None:
        self.corpus, self.options, self._spacy_model = corpus, options, spacy_model
        self.labels = sorted({essay.l1 for essay in corpus.essays})

    @once_property
    def essays(self) -> pd.DataFrame:
        """One row per essay."""
        from nli_core.runs.rows import essay_table

        return essay_table(self.corpus.essays)

    def parses(self, jobs: int, progress: Progress) -> tuple[dict[str, Parsed], Pipeline]:
        """See `Searchable`."""
        from nli_core.annotate.cache import parse_corpus
        from nli_core.annotate.choosing import choose_parser
        from nli_core.annotate.edits import with_edits

        essays = self.corpus.essays
        parser = choose_parser(self.corpus, self.options.language, self._spacy_model, progress)
        parsed = parse_corpus([e.text for e in essays], parser, jobs=jobs, progress=progress)
        corrections = [essay.correction for essay in essays]
        parsed = with_edits(parsed, corrections, parser, jobs=jobs, progress=progress)
        return dict(zip(self.essays["id"], parsed, strict=True)), parser

    def __repr__(self) -> str:
        return f"<OpenCorpus {self.corpus.name!r}: {len(self.essays):,} essays>"


def load_corpus(
    corpus: Source | Sequence[Source],
    *,
    read_options: ReadOptions | None = None,
    language: str | None = None,
    spacy_model: str | None = None,
) -> OpenCorpus:
    """Read a corpus, or several, to search and contrast with no training. See `train`."""
    from nli_core.corpus import ReadOptions, read_corpus
    from nli_core.runs.provenance import prepare_corpus

    options = read_options or ReadOptions()
    options = replace(options, language=options.language or language)
    read = prepare_corpus(read_corpus(corpus, options), keep_text=True)
    if not read.essays:
        raise L1LensError(
            "The corpus has no usable essays. Check the columns",
            Advice(" with `l1lens inspect`.", ".", "."),
        )
    return OpenCorpus(read, options, spacy_model)
