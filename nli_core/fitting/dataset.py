"""A parsed corpus as counts and numbers, ready for any fit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nli_core.annotate.parsed import Parsed
from nli_core.features.counting import Block, count_ngrams
from nli_core.features.measures import (
    ESSAY_MEASURES,
    essay_measures,
    prompt_indicators,
    sentence_measures,
)
from nli_core.features.tokens import tabulate
from nli_core.features.vocabulary import Vocabulary
from nli_core.fitting.settings import Settings
from nli_core.models.attribution import SentenceCounts
from nli_core.models.recipes import Recipe, longest_ngrams
from nli_core.models.stacking import statistic_names
from nli_core.progress import Progress, silent

_MOST_PROMPTS, _FEWEST_ANSWERS = 100, 4


@dataclass(frozen=True, eq=False)
class Rows:
    """The essays, or the sentences, of a corpus."""

    blocks: dict[str, Block]
    dense: np.ndarray
    """The leading columns of the vocabulary's dense features."""
    essay: np.ndarray
    """The index of the essay that each row is, or is in."""
    y: np.ndarray
    writers: np.ndarray

    def within(self, essays: np.ndarray) -> np.ndarray:
        """The rows of the essays in a mask."""
        return np.flatnonzero(essays[self.essay])

    def counts(self, start: int, stop: int, families: Iterable[str]) -> SentenceCounts:
        """The n-grams of some families in the rows `start:stop`, which are numbered from 0."""
        parts = [(np.empty(0, np.int64),) * 3]
        for family in families:
            indptr, indices, counts = self.blocks[family]
            rows = np.repeat(np.arange(stop - start), np.diff(indptr[start : stop + 1]))
            own = slice(indptr[start], indptr[stop])
            parts.append((rows, indices[own], counts[own]))
        return SentenceCounts(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Everything that a fit needs, and no text."""

    labels: list[str]
    settings: Settings
    recipes: Mapping[str, Recipe]
    vocabulary: Vocabulary
    essays: Rows
    sentences: Rows

    def rows(self, recipe: Recipe) -> Rows:
        """The rows that a recipe classifies."""
        return self.sentences if recipe.of_sentences else self.essays


def build_dataset(
    essays: pd.DataFrame,
    parsed: Sequence[Parsed],
    settings: Settings,
    recipes: Mapping[str, Recipe],
    progress: Progress = silent,
) -> Dataset:
    """Count the features of `parsed`, whose `gold`, `writer` and `prompt` are in `essays`."""
    y, labels = pd.factorize(essays["gold"], sort=True)
    writers = pd.factorize(essays["writer"])[0].astype(np.int32)
    tokens = tabulate(parsed, settings.language, mask_names=settings.mask_names)
    # The models that score text share their verdict out over the sentences.
    by_sentence = {name: r for name, r in recipes.items() if r.of_sentences or r.scores_text}
    counts = count_ngrams(
        tokens,
        longest_ngrams(recipes),
        writers,
        min_count=min(recipe.min_count for recipe in recipes.values()),
        in_sentences=longest_ngrams(by_sentence),
        min_writers=settings.min_writers,
        progress=progress,
    )
    prompts = _prompts(essays, settings)
    dense = [
        *(("measure", name) for name in ESSAY_MEASURES),
        *(("prompt", prompt) for prompt in prompts),
        *(("sentence-scores", name) for name in statistic_names(list(labels))),
    ]
    own = [None if pd.isna(prompt) else prompt for prompt in essays["prompt"]]
    numbers = np.hstack([essay_measures(tokens), prompt_indicators(own, prompts)])
    index = np.arange(len(essays))
    home = np.repeat(index, np.diff(tokens.essays))
    return Dataset(
        list(labels),
        settings,
        recipes,
        Vocabulary(counts.tries, dense),
        Rows(counts.essays, numbers, index, y, writers),
        Rows(counts.sentences, sentence_measures(tokens), home, y[home], writers[home]),
    )


def _prompts(essays: pd.DataFrame, settings: Settings) -> list[str]:
    if settings.group_by != "writer":  # The held-out prompts are ones that no fit has seen.
        return []
    sizes = essays["prompt"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return sorted(sizes[sizes >= _FEWEST_ANSWERS].index[:_MOST_PROMPTS])
