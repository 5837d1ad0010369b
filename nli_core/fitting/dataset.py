"""`Dataset`: the raw features of a parsed corpus, counted once and shared by all its fits.

Nothing here is weighted or scaled. Each fit does that on its own training rows, in `matrices`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nli_core.annotate.parsed import Parsed
from nli_core.features.counting import FamilyCounts, count_ngrams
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
from nli_core.system.progress import Progress, silent

_MOST_PROMPTS = 100
_FEWEST_ESSAYS_PER_PROMPT = 4


@dataclass(frozen=True, eq=False)
class Rows:
    """The samples that a model classifies: either the essays of a corpus, or its sentences."""

    blocks: dict[str, FamilyCounts]
    """The n-gram counts of each feature family."""
    dense: np.ndarray
    """The features that are numbers. They are the first columns of `Vocabulary.dense`: sentences
    have fewer than essays, and the sentence statistics are added fold by fold."""
    essay: np.ndarray
    """The index of the essay that each row is, or is in."""
    y: np.ndarray
    """Each row's true L1, as an index into the dataset's labels."""
    writers: np.ndarray
    """Each row's writer, as a number."""

    def within(self, essays: np.ndarray) -> np.ndarray:
        """Return the indices of the rows that belong to the essays in a mask."""
        return np.flatnonzero(essays[self.essay])

    def counts(self, start: int, stop: int, families: Iterable[str]) -> SentenceCounts:
        """List some feature families' n-grams in the rows `start:stop`, renumbered from 0."""
        nothing = np.empty(0, np.int64)  # What is returned if there is no feature family.
        rows = [nothing]
        ids = [nothing]
        counts = [nothing]
        for family in families:
            block = self.blocks[family]
            row_sizes = np.diff(block.indptr[start : stop + 1])
            entries = slice(block.indptr[start], block.indptr[stop])
            rows.append(np.repeat(np.arange(stop - start), row_sizes))
            ids.append(block.indices[entries])
            counts.append(block.counts[entries])
        return SentenceCounts(np.concatenate(rows), np.concatenate(ids), np.concatenate(counts))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Everything that a fit needs. It holds no essay's text."""

    labels: list[str]
    settings: Settings
    recipes: Mapping[str, Recipe]
    vocabulary: Vocabulary
    essays: Rows
    sentences: Rows

    def rows(self, recipe: Recipe) -> Rows:
        """Return the rows that a recipe classifies."""
        return self.sentences if recipe.of_sentences else self.essays


def build_dataset(
    essays: pd.DataFrame,
    parsed: Sequence[Parsed],
    settings: Settings,
    recipes: Mapping[str, Recipe],
    progress: Progress = silent,
) -> Dataset:
    """Count the features that the recipes need.

    `essays` has a row for each of `parsed`, with the columns `gold`, `writer` and `prompt`.
    """
    y, labels = pd.factorize(essays["gold"], sort=True)
    writers = pd.factorize(essays["writer"])[0].astype(np.int32)
    tokens = tabulate(parsed, settings.language, mask_names=settings.mask_names)
    # An essay model that scores text needs sentences too, to give each one its contribution.
    need_sentences = {
        name: recipe
        for name, recipe in recipes.items()
        if recipe.of_sentences or recipe.scores_text
    }
    counts = count_ngrams(
        tokens,
        longest_ngrams(recipes),
        writers,
        min_count=min(recipe.min_count for recipe in recipes.values()),
        in_sentences=longest_ngrams(need_sentences),
        min_writers=settings.min_writers,
        progress=progress,
    )

    known_prompts = _prompts_to_use(essays, settings)
    dense_features = [
        *(("measure", name) for name in ESSAY_MEASURES),
        *(("prompt", prompt) for prompt in known_prompts),
        *(("sentence-scores", name) for name in statistic_names(list(labels))),
    ]
    vocabulary = Vocabulary(counts.tries, dense_features)

    prompts = [None if pd.isna(prompt) else prompt for prompt in essays["prompt"]]
    essay_rows = Rows(
        blocks=counts.essays,
        dense=np.hstack([essay_measures(tokens), prompt_indicators(prompts, known_prompts)]),
        essay=np.arange(len(essays)),
        y=y,
        writers=writers,
    )
    essay_of_sentence = np.repeat(essay_rows.essay, np.diff(tokens.essays))
    sentence_rows = Rows(
        blocks=counts.sentences,
        dense=sentence_measures(tokens),
        essay=essay_of_sentence,
        y=y[essay_of_sentence],
        writers=writers[essay_of_sentence],
    )
    return Dataset(list(labels), settings, recipes, vocabulary, essay_rows, sentence_rows)


def _prompts_to_use(essays: pd.DataFrame, settings: Settings) -> list[str]:
    """Choose the prompts that become features, which are the commonest ones."""
    if settings.group_by != "writer":  # The held-out prompts are ones that no fit has seen.
        return []
    # Sorting by name first settles ties, whatever the order of the essays.
    sizes = essays["prompt"].value_counts().sort_index()
    sizes = sizes.sort_values(ascending=False, kind="stable")
    common_enough = sizes[sizes >= _FEWEST_ESSAYS_PER_PROMPT]
    return sorted(common_enough.index[:_MOST_PROMPTS])
