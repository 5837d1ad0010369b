"""The `search` and `contrast` methods of a run, and `load_corpus`, which has them with no model.

The `search` package and the parser's cache take most of a second to import, and every use of a run
imports this module. So the methods import them only when they are called.
"""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from nli_core.annotate.choosing import choose_parser
from nli_core.corpus import Corpus, ReadOptions, Source, read_corpus
from nli_core.errors import Advice, L1LensError
from nli_core.runs.provenance import prepare_corpus
from nli_core.runs.rows import essay_table
from nli_core.system.progress import Progress, reporting, silent
from nli_core.system.threads import heavy_work, once_property

if TYPE_CHECKING:
    from nli_core.annotate.download import Pipeline
    from nli_core.annotate.parsed import Parsed
    from nli_core.patterns import Library
    from nli_core.search.contrasting import Contrast
    from nli_core.search.index import Index
    from nli_core.search.searching import Search


class Searchable(ABC):
    """Essays to search. The first search or contrast parses them, unless they are cached."""

    labels: list[str]
    _index: Index | None = None
    _index_with_patterns: tuple[Library, Index] | None = None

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
        """Count a word or a pattern in each L1's essays, and test whether the L1s differ.

        The test compares writers who answered the same prompt, so a topic cannot make a finding.
        The first search parses the essays, unless their parses are in the cache.

        Parameters
        ----------
        query : str
            Words, such as `I think` or `inform*`, or conditions on tokens, such as
            `[lemma=be] [pos=ADJ]`. docs/search.md describes the language.
        where : dict, optional
            Count only in the essays with these values, such as `{"level": ["B1", "B2"]}`. The keys
            are `level`, `prompt`, `l1`, `id` or a kept column.
        l1 : str or list of str, optional
            An L1, or a group such as `Polish+Russian`, to test against all the others. Several are
            tested against each other alone. By default, each L1 is tested against the rest.
        adjust : str or list of str, optional
            Also compare only writers with the same `level`, or the same value of a kept column.
            `"none"` drops the usual adjustment for the prompt and the corpus.
        patterns : path or list of paths, optional
            Pattern files of your own, whose ids `[pattern=…]` can then name.
        progress : bool or callable, default=False
            True shows bars on standard error while the essays are parsed. A function is called
            with `(stage, done, total)`.

        Returns
        -------
        Search
            `answer` is the finding in a sentence, `hits` the number of matches and `p` the test's
            p-value. `by_l1` has a row per L1, with `hits, words, per_1000, low, high, writers,
            writers_using`. `lines()`, `forms()`, `split(by)` and `per_essay()` give more tables.

        Raises
        ------
        L1LensError
            If the query cannot be read, an L1 or a column does not exist, or the run lacks its
            essays' text.

        Examples
        --------
        >>> import nli_core
        >>> corpus = nli_core.load_corpus("essays.csv")
        >>> found = corpus.search("<s> furthermore")
        >>> found.by_l1["per_1000"].idxmax()
        'German'
        >>> found.p < 0.05
        True
        >>> found.lines("German")["match"].unique().tolist()
        ['Furthermore']
        """
        from nli_core.patterns import LANGUAGE, library
        from nli_core.search.groups import as_list
        from nli_core.search.query import parse_query
        from nli_core.search.searching import Search

        pattern_library = None
        if "pattern" in parse_query(query).layers:
            pattern_library = library(*as_list(patterns))
        self._check_names(l1, adjust)
        with reporting(progress) as report:
            index = self.index(report)
        if pattern_library is not None and index.language == LANGUAGE:
            index = self._with_patterns(index, pattern_library)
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
        """Find the words, phrases and grammar that one L1's writers use more, or less, than others.

        Whatever five or more writers use is tested as in `search`, and the p-values are corrected
        for the number of tests. The result is about the writers' language, and involves no model.

        Parameters
        ----------
        l1 : str
            An L1, or a group such as `Polish+Russian`.
        other : str, optional
            The L1 or group to set it against. By default, all the rest.
        names : bool, default=False
            Also test the names of people, places and languages.
        adjust : str or list of str, optional
            Also compare only writers with the same `level`, or the same value of a kept column.
            `"none"` drops the usual adjustment for the prompt and the corpus.
        progress : bool or callable, default=False
            True shows bars on standard error while the essays are parsed. A function is called
            with `(stage, done, total)`.

        Returns
        -------
        Contrast
            `answer` is the finding in a sentence. `rows` has a row per feature, the surest
            difference first, with `family, feature, kind, is_name, writers_l1, writers_other,
            share_l1, share_other, per_1000_l1, per_1000_other, log_ratio, z, p, q`. `findings` has
            those with `q` below 0.05, and `only(kind)` keeps to one kind of feature.

        Raises
        ------
        L1LensError
            If an L1 or a column does not exist, an L1 is on both sides, or the run lacks its
            essays' text.

        Examples
        --------
        >>> import nli_core
        >>> corpus = nli_core.load_corpus("essays.csv")
        >>> words = corpus.contrast("German", "Polish").only("words")
        >>> sorted(words.rows["feature"][:2])
        ['furthermore', 'nowadays']
        """
        from nli_core.search.contrasting import Contrast

        self._check_names([l1] if other is None else [l1, other], adjust)
        with reporting(progress) as report:
            return Contrast(self.index(report), l1, other, names=names, adjust=adjust)

    def index(self, progress: Progress = silent) -> Index:
        """The essays' tokens, ready to be searched. They are laid out only once."""
        if self._index is None:
            with heavy_work.turn() as jobs:
                if self._index is None:  # Or else another thread made it while this one waited.
                    self._index = self._make_index(jobs, progress)
        return self._index

    def _make_index(self, jobs: int, progress: Progress) -> Index:
        from nli_core.search.index import Index, known_tags

        parses, parser = self.parses(jobs, progress)
        essays = self.essays[self.essays["id"].isin(parses.keys())]
        return Index(
            essays,
            [parses[essay] for essay in essays["id"]],
            self.labels,
            parser.language,
            known_tags(parser),
            lacking=len(self.essays) - len(essays),
        )

    def _with_patterns(self, index: Index, library: Library) -> Index:
        """The index with the matches of a library's patterns. Those of the last one are kept."""
        kept = self._index_with_patterns  # Read once, since another thread may bring other files.
        if kept is None or kept[0] is not library:
            kept = library, index.with_layer("pattern", library.layer(index))
            self._index_with_patterns = kept
        return kept[1]

    def _check_names(self, groups: object, adjust: str | Sequence[str] | None) -> None:
        """Refuse a mistyped L1 or column now, and not after the wait for the parser."""
        from nli_core.analysis.inference.strata import strata_of
        from nli_core.search.groups import as_list, l1s_of_group

        strata_of(self.essays, adjust)
        labels = list(dict.fromkeys([*self.labels, *self.essays["gold"]]))
        for group in as_list(groups):
            l1s_of_group(group, labels)


class OpenCorpus(Searchable):
    """A corpus that was read just to be searched. Every L1 is kept, however few its essays."""

    def __init__(self, corpus: Corpus, options: ReadOptions, spacy_model: str | None) -> None:
        self.corpus = corpus
        self.options = options
        self._spacy_model = spacy_model
        self.labels = sorted({essay.l1 for essay in corpus.essays})

    @once_property
    def essays(self) -> pd.DataFrame:
        """One row per essay."""
        return essay_table(self.corpus.essays)

    def parses(self, jobs: int, progress: Progress) -> tuple[dict[str, Parsed], Pipeline]:
        """See `Searchable`."""
        from nli_core.annotate.cache import parse_corpus
        from nli_core.annotate.edits import with_edits

        essays = self.corpus.essays
        parser = choose_parser(self.corpus, self.options.language, self._spacy_model, progress)
        texts = [essay.text for essay in essays]
        parsed = parse_corpus(texts, parser, jobs=jobs, progress=progress)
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
    """Read a corpus in order to search it and contrast its L1s, with no training.

    Parameters
    ----------
    corpus : path, str, DataFrame, or list of those
        A file or a folder of essays, a table, or a name that `l1lens fetch` knows. Several are read
        as one corpus.
    read_options : ReadOptions, optional
        How to read it, such as which column holds the L1. By default this is worked out.
    language : str, optional
        The language that the essays are written in, such as `"de"`, which chooses the parser.
    spacy_model : str, optional
        The name or the folder of another spaCy pipeline to parse with.

    Returns
    -------
    OpenCorpus
        It has the `search` and `contrast` of a run, its L1s in `labels`, and a row per essay in
        `essays`. Every L1 is kept, however few its essays.

    Raises
    ------
    L1LensError
        If the corpus cannot be read, or has no usable essay.

    Examples
    --------
    >>> import nli_core
    >>> corpus = nli_core.load_corpus("essays.csv")
    >>> corpus.labels
    ['German', 'Italian', 'Polish', 'Spanish']
    >>> len(corpus.essays)
    60
    """
    options = read_options or ReadOptions()
    options = replace(options, language=options.language or language)
    read = prepare_corpus(read_corpus(corpus, options), keep_text=True)
    if not read.essays:
        raise L1LensError(
            "The corpus has no usable essays. Check the columns",
            Advice(" with `l1lens inspect`.", ".", "."),
        )
    return OpenCorpus(read, options, spacy_model)
