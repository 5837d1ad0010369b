"""The essays, parses and matrices of KUPA-KEYS, built by the same steps as in training."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from nli_core.annotate.cache import parse_corpus
from nli_core.annotate.download import default_pipeline, find_pipeline
from nli_core.annotate.parsed import Parsed
from nli_core.corpus import read_corpus
from nli_core.corpus.types import Essay
from nli_core.fitting.dataset import Dataset, build_dataset
from nli_core.fitting.matrices import build_matrix, fit_weighting
from nli_core.fitting.settings import Settings
from nli_core.models.recipes import RECIPES
from nli_core.runs.rows import essay_table


@dataclass(frozen=True)
class Task:
    """The matrix, labels and C that training gives the solver for one model."""

    X: sparse.csr_array
    y: np.ndarray
    C: float

    @property
    def size(self) -> str:
        """The task's dimensions, written out for a report."""
        rows, columns = self.X.shape
        classes = len(set(self.y))
        return f"{rows:,} x {columns:,}, {self.X.nnz:,} values, {classes} classes, C={self.C:g}"

    def as_liblinear_wants(self) -> sparse.csr_array:
        """Copy `X` as sorted float64, so that no conversion counts against the reference."""
        return self.X.astype(np.float64).sorted_indices()


def largest(n_labels: int) -> list[Essay]:
    """Read the essays of the `n_labels` L1s that have the most essays."""
    essays = read_corpus("kupa-keys").essays
    sizes = Counter(essay.l1 for essay in essays)
    labels = {label for label, _ in sizes.most_common(n_labels)}
    return [essay for essay in essays if essay.l1 in labels]


def parse(essays: list[Essay]) -> list[Parsed]:
    """Parse essays, or take their parses from the usual cache."""
    pipeline = find_pipeline(default_pipeline("en"))
    return parse_corpus([essay.text for essay in essays], pipeline)


def dataset(essays: list[Essay]) -> Dataset:
    """Count the features of every model in these essays."""
    return build_dataset(essay_table(essays), parse(essays), Settings(), RECIPES)


def task(data: Dataset, model: str) -> Task:
    """Build the task of a model's final fit, which trains on every essay."""
    recipe = RECIPES[model]
    rows = data.rows(recipe)
    everything = np.arange(len(rows.y))
    weighting = fit_weighting(data, recipe, everything, rows.dense)
    X = build_matrix(data, recipe, weighting, everything, rows.dense)
    return Task(X, rows.y, recipe.costs[0])
