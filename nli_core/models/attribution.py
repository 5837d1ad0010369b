"""Splitting a linear model's log-odds into the contributions of its features or sentences.

The split is exact: the contributions and the bias add up to the model's log-odds.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nli_core.features.vocabulary import Vocabulary
from nli_core.models.linear import LinearModel


class SentenceCounts(NamedTuple):
    """How often each n-gram starts in each sentence of one essay.

    The arrays are the columns of a table: n-gram `ids[i]` starts `counts[i]` times in sentence
    `sentences[i]`.
    """

    sentences: np.ndarray
    ids: np.ndarray
    counts: np.ndarray


@dataclass(frozen=True)
class Contributions:
    """The parts of one text's log-odds between two L1s, which is `bias + families.sum()`."""

    bias: float
    """The log-odds of the average training text."""
    families: np.ndarray
    """Each feature family's total contribution. It includes the features that the text lacks."""
    ids: np.ndarray
    """The ids of the features that the text has."""
    values: np.ndarray
    """The contribution of each of those features."""

    def remainder(self, listed: np.ndarray) -> float:
        """Add up the contributions of all features but those at the positions `listed` of `ids`."""
        return float(self.families.sum() - self.values[listed].sum())


class Attribution:
    """Computes contributions under one fitted model.

    A feature's contribution is `weight * (value - mean value in training)`. Measured from zero
    instead of from the mean, the features that every text has would top every list, only to be
    cancelled by the bias.
    """

    def __init__(self, model: LinearModel, vocabulary: Vocabulary) -> None:
        self.model = model
        self._family_of_column = vocabulary.family_codes[model.weighting.ids]
        # Features are numbered family by family, so each family is one range of columns.
        bounds = np.searchsorted(self._family_of_column, np.arange(len(vocabulary.families) + 1))
        # What each feature family (row) adds to each L1's logit (column) in the average text.
        self._average_logits = np.array(
            [model.means[low:high] @ model.weights[low:high] for low, high in pairwise(bounds)],
            float,
        )

    def by_feature(
        self, values: sparse.csr_array, row: int, label: int, against: int
    ) -> Contributions:
        """Split the log-odds of `label` to `against` by feature, for one row of `values`."""
        model = self.model
        columns, row_values = _stored_entries(values, row)
        label_weights = model.weights.take(columns, axis=0)
        weights = label_weights[:, label] - label_weights[:, against]

        average_by_family = self._average_logits[:, label] - self._average_logits[:, against]
        text_by_family = np.bincount(
            self._family_of_column.take(columns),
            weights=row_values * weights,
            minlength=len(average_by_family),
        )
        return Contributions(
            bias=float(model.bias[label] - model.bias[against] + average_by_family.sum()),
            families=text_by_family - average_by_family,
            ids=model.weighting.ids.take(columns),
            values=(row_values - model.means.take(columns)) * weights,
        )

    def by_sentence(
        self, values: sparse.csr_array, row: int, counts: SentenceCounts, lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Split the logits of the essay in one row of `values` by sentence.

        A feature's contribution goes in equal parts to its occurrences, which `counts` locates.
        What has no place in the text, such as the features that it lacks, is spread over the
        sentences in proportion to their `lengths`.

        Returns
        -------
        baseline : ndarray of shape (n_labels,)
            The logits of the average training text, centred over the L1s.
        contributions : ndarray of shape (n_sentences, n_labels)
            What each sentence adds to them, centred in the same way.
        """
        model = self.model
        columns, row_values = _stored_entries(values, row)
        weights = model.weights.take(columns, axis=0).astype(np.float64)
        excess = row_values - model.means.take(columns)

        excess_by_sentence = self._divide_among_sentences(excess, columns, counts, len(lengths))
        # With a single sentence, SciPy returns a vector.
        contributions = (excess_by_sentence @ weights).reshape(len(lengths), -1)

        average_logits = self._average_logits.sum(axis=0)
        unplaced = row_values @ weights - average_logits - contributions.sum(axis=0)
        contributions += np.outer(lengths / lengths.sum(), unplaced)

        baseline = model.bias + average_logits
        return baseline - baseline.mean(), contributions - contributions.mean(axis=1, keepdims=True)

    def _divide_among_sentences(
        self, amounts: np.ndarray, columns: np.ndarray, counts: SentenceCounts, n_sentences: int
    ) -> sparse.coo_array:
        """Divide the amount of each of an essay's `columns` equally among its occurrences.

        The result has a row for each sentence, and a column for each of `columns`.
        """
        counted_columns = self.model.weighting.column_of.take(counts.ids, mode="clip")
        in_model = counted_columns >= 0
        position_of_column = np.empty(len(self.model.weights), np.int32)
        position_of_column[columns] = np.arange(len(columns))
        positions = position_of_column[counted_columns[in_model]]
        sentences = counts.sentences[in_model]
        occurrences = counts.counts[in_model].astype(np.float64)

        in_essay = np.bincount(positions, weights=occurrences, minlength=len(columns))
        per_occurrence = amounts / in_essay.clip(min=1)
        return sparse.coo_array(
            (occurrences * per_occurrence[positions], (sentences, positions)),
            shape=(n_sentences, len(columns)),
        )


def _stored_entries(matrix: sparse.csr_array, row: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns and the values of one row. SciPy's own indexing is far slower."""
    entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[entries], matrix.data[entries].astype(np.float64)


def default_pair(logits: np.ndarray, truth: int | None = None) -> tuple[int, int]:
    """Choose the two L1s that an explanation compares, where the user names none.

    The first is the prediction. The second is the true L1 if the prediction is wrong, and
    otherwise the runner-up.
    """
    predicted, runner_up = np.argsort(-logits, kind="stable")[:2].tolist()
    if truth is None or truth == predicted:
        return predicted, runner_up
    return predicted, truth


def strongest_positions(values: np.ndarray, limit: int) -> np.ndarray:
    """Return the positions of the `limit` largest absolute values, largest first, without zeros."""
    sizes = np.abs(values)
    top = np.argpartition(-sizes, limit)[:limit] if len(sizes) > limit else np.arange(len(sizes))
    top = top[sizes[top] > 0]
    return top[np.argsort(-sizes[top], kind="stable")]
