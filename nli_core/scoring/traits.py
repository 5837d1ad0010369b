"""The table of each essay's traits: made in training, or on demand for a run that lacks it."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from nli_core.annotate.parsed import Parsed
from nli_core.errors import L1LensError, L1LensWarning
from nli_core.features.topics import TopicFinder
from nli_core.features.traits import LEARNER_ERRORS, TRAITS, Text, measure_traits
from nli_core.patterns import LANGUAGE, library
from nli_core.runs.parses import parse_essays
from nli_core.runs.stored import StoredRun
from nli_core.search.tokens import TokenTable
from nli_core.system.progress import Progress, silent

_TYPING_TOPICS = ("Spelling", "Capitals", "Spacing")
"""Patterns on these topics have traits of their own, so they do not count as learner errors."""
_ESSAYS_AT_ONCE = 500
_MOST_CHARACTERS_TO_PARSE = 1_000_000
"""About 20 seconds of parsing. Nobody should wait longer for a report, for one trait's sake."""


def trait_table(
    essays: pd.DataFrame,
    texts: Mapping[str, str],
    parsed: Sequence[Parsed] | None,
    language: str,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Measure every trait of some essays.

    Parameters
    ----------
    essays : DataFrame
        Rows of a run's `essays`.
    texts : mapping
        Their text by id. An essay without one gets no values.
    parsed : sequence of Parsed or None
        Their parses, in the same order. Without them, learner errors are not counted.
    language : str
        The code of the language that they are written in.
    progress : callable
        Called with `(stage, done, total)`.

    Returns
    -------
    DataFrame
        The content of `traits.parquet`: `id`, a number for each key of `TRAITS`, and `topic`.
    """
    finder = TopicFinder(language)
    values = np.full((len(essays), len(TRAITS)), np.nan, np.float32)
    n_words = np.zeros(len(essays))
    for row, (essay, writer) in enumerate(zip(essays["id"], essays["writer"], strict=True)):
        if row % _ESSAYS_AT_ONCE == 0:
            progress("Measuring traits", row, len(essays))
        text = Text(texts.get(essay, ""), language)
        finder.add(text, writer)
        measured = measure_traits(text)
        values[row] = [measured.get(key, np.nan) for key in TRAITS]
        n_words[row] = len(text.words) or np.nan
    table = pd.DataFrame(values, columns=list(TRAITS))
    if parsed is not None and language == LANGUAGE:
        table[LEARNER_ERRORS] = (100 * _count_learner_errors(parsed) / n_words).astype(np.float32)
    table.insert(0, "id", essays["id"].to_numpy())
    table["topic"] = pd.Series(finder.topics(), dtype="str")
    progress("Measuring traits", len(essays), len(essays))
    return table


def traits_on_demand(run: StoredRun, jobs: int, progress: Progress) -> pd.DataFrame:
    """The `trait_table` of an older or imported run that has its essays. The run is not changed."""
    parsed = _parses_if_quick(run, jobs, progress)
    return trait_table(run.essays, run.texts(), parsed, run.language, progress)


def _parses_if_quick(run: StoredRun, jobs: int, progress: Progress) -> list[Parsed] | None:
    """The essays' parses, unless a large corpus would have to be parsed for them."""
    texts = dict.fromkeys(run.essays["id"], "") | run.texts()
    cached_in_training = "parser" in run.info and "texts.parquet" in run.info["files"]
    is_small = sum(map(len, texts.values())) <= _MOST_CHARACTERS_TO_PARSE
    if run.language != LANGUAGE or not (cached_in_training or is_small):
        return None
    try:
        return parse_essays(run, texts, as_trained=False, jobs=jobs, progress=progress)
    except L1LensError as error:
        message = f"The slices leave out learner errors, which need the parser. {error}"
        warnings.warn(message, L1LensWarning, stacklevel=2)
        return None


def _count_learner_errors(parsed: Sequence[Parsed]) -> np.ndarray:
    """How many errors of grammar and wording the named patterns find in each essay."""
    patterns = library()
    codes = [
        code
        for code, pattern in enumerate(patterns.patterns.values())
        if pattern.kind == "error" and pattern.topic not in _TYPING_TOPICS
    ]
    counts = []
    for first in range(0, len(parsed), _ESSAYS_AT_ONCE):
        tokens = TokenTable(parsed[first : first + _ESSAYS_AT_ONCE])
        starts, _ = patterns.layer(tokens).select(codes)
        counts.append(tokens.per_essay(np.bincount(starts, minlength=len(tokens))))
    return np.concatenate(counts)
