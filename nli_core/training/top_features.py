"""Finding each L1's top features: the n-grams that contribute most to it in the document model.

A run stores them as `markers.parquet`. They describe the model that was fitted on all training
essays, and feed no prediction.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.annotate.parsed import Parsed
from nli_core.features.catalogue import stream_of
from nli_core.features.tokens import Tokens, tabulate
from nli_core.features.vocabulary import Vocabulary
from nli_core.fitting.dataset import Dataset
from nli_core.fitting.matrices import build_matrix
from nli_core.models.attribution import strongest_positions
from nli_core.models.linear import LinearModel
from nli_core.models.recipes import DOCUMENT

# An L1 keeps its top features overall, and also the top ones of each feature family.
_KEPT_PER_LABEL = 100
_KEPT_PER_FAMILY = 20

_CANDIDATES_PER_FAMILY = 400
"""Far more than are kept, because many turn out to be pieces of the same word."""

_EXAMPLE_ESSAYS = 12

_ESSAYS_TO_TELL_A_NAME = 3
"""How many essays that use a feature are read to tell whether it is a name."""

_FAMILIES_WITH_NAMES = frozenset({"char", "word", "lemma", "pos-lemma"})


def find_top_features(
    data: Dataset, model: LinearModel, train: np.ndarray, ids: pd.Series, parsed: Sequence[Parsed]
) -> pd.DataFrame:
    """Make the table of each L1's top features.

    Parameters
    ----------
    data : Dataset
        The corpus.
    model : LinearModel
        The fitted document model.
    train : ndarray of int
        The essays that it was fitted on.
    ids, parsed
        The id and the parse of every essay.

    Returns
    -------
    DataFrame
        A row for each L1 and feature: `feature_id`, `family`, `feature`, `l1`, `weight` (its mean
        contribution in that L1's essays), `rank`, `is_name`, `examples` (ids of that L1's essays
        that have it), and for each L1 a column `w_<L1>` with the number of writers who use it.
    """
    values = build_matrix(data, data.recipes[DOCUMENT], model.weighting, train, data.essays.dense)
    y = data.essays.y[train]
    writers = data.essays.writers[train]
    train_ids = ids.to_numpy()[train]

    candidates = _find_candidates(data, model, values, y)
    candidates["rows"] = _rows_with_each_column(values, candidates["column"])
    top = _keep_strongest(_drop_duplicates(candidates))

    writer_counts = []
    examples = []
    for label, rows in zip(top["label"], top["rows"], strict=True):
        writer_counts.append(_count_writers_by_label(writers[rows], y[rows], len(data.labels)))
        rows_of_label = rows[y[rows] == label]
        examples.append(train_ids[rows_of_label[:_EXAMPLE_ESSAYS]].tolist())

    feature_ids = model.weighting.ids[top["column"].to_numpy()]
    sample = [parsed[train[row]] for row in _sample_covering(top["rows"], len(train))]
    table = pd.DataFrame(data.vocabulary.names(feature_ids)).assign(
        l1=[data.labels[label] for label in top["label"]],
        weight=top["weight"],
        rank=top["rank"],
        is_name=_are_names(data, feature_ids, sample),
        examples=examples,
    )
    by_label = pd.DataFrame(writer_counts, columns=[f"w_{label}" for label in data.labels])
    return pd.concat([table, by_label], axis=1)


def _find_candidates(
    data: Dataset, model: LinearModel, values: sparse.csr_array, y: np.ndarray
) -> pd.DataFrame:
    """For each L1 and feature family, list n-grams that weigh for the L1 and are commoner in it."""
    n_ngrams = model.weighting.n_ngrams
    # Multiplying by this matrix averages over each L1's essays.
    averaging = np.eye(len(data.labels), dtype=np.float32)[y]
    averaging /= np.maximum(averaging.sum(axis=0), 1)
    label_means = (values.T @ averaging)[:n_ngrams]
    excess = label_means - label_means.mean(axis=1, keepdims=True)

    families = data.vocabulary.family_codes[model.weighting.ids[:n_ngrams]]
    family_bounds = np.searchsorted(families, np.arange(len(data.vocabulary.tries) + 1))
    tables = []
    for label in range(len(data.labels)):
        contributions = model.weights[:n_ngrams, label].clip(min=0) * excess[:, label].clip(min=0)
        for family, (low, high) in enumerate(pairwise(family_bounds)):
            top = low + strongest_positions(contributions[low:high], _CANDIDATES_PER_FAMILY)
            table = {"label": label, "family": family, "column": top, "weight": contributions[top]}
            tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True)


def _rows_with_each_column(values: sparse.csr_array, columns: pd.Series) -> list[np.ndarray]:
    """For each of `columns`, which may repeat, list the rows that have a value there."""
    distinct, positions = np.unique(columns, return_inverse=True)
    by_column = values[:, distinct].tocsc()
    by_column.sort_indices()
    rows = np.split(by_column.indices, by_column.indptr[1:-1])
    return [rows[position] for position in positions]


def _drop_duplicates(candidates: pd.DataFrame) -> pd.DataFrame:
    """Keep one of the n-grams that the very same essays use, such as the pieces of one word."""
    table = candidates.assign(rows_hash=[hash(rows.tobytes()) for rows in candidates["rows"]])
    table = table.sort_values("column", ascending=False)  # The longest n-gram comes first.
    return table.drop_duplicates(["label", "family", "rows_hash"])


def _keep_strongest(candidates: pd.DataFrame) -> pd.DataFrame:
    """Rank each L1's candidates, and keep the best overall and the best of each feature family."""
    table = candidates.sort_values(["label", "weight", "column"], ascending=[True, False, True])
    table["rank"] = table.groupby("label").cumcount() + 1
    rank_in_family = table.groupby(["label", "family"]).cumcount() + 1
    is_kept = (table["rank"] <= _KEPT_PER_LABEL) | (rank_in_family <= _KEPT_PER_FAMILY)
    return table[is_kept].reset_index(drop=True)


def _count_writers_by_label(writers: np.ndarray, y: np.ndarray, n_labels: int) -> np.ndarray:
    """Count each L1's distinct writers among some essays."""
    # Each pair of a writer and an L1 becomes one integer, which `np.unique` handles far sooner.
    distinct_pairs = np.unique(writers.astype(np.int64) * n_labels + y)
    return np.bincount(distinct_pairs % n_labels, minlength=n_labels)


def _sample_covering(rows_by_feature: pd.Series, n_essays: int) -> list[int]:
    """Choose a small set of essays in which every feature occurs a few times."""
    is_chosen = np.zeros(n_essays, bool)
    # Rare features go first, since their essays will have many of the common ones too.
    for rows in sorted(rows_by_feature, key=len):
        n_lacking = max(_ESSAYS_TO_TELL_A_NAME - is_chosen[rows].sum(), 0)
        not_yet_chosen = rows[~is_chosen[rows]]
        is_chosen[not_yet_chosen[:n_lacking]] = True
    return np.flatnonzero(is_chosen).tolist()


def _are_names(data: Dataset, feature_ids: np.ndarray, sample: Sequence[Parsed]) -> np.ndarray:
    """Tell for each feature whether masking names would remove at least half its occurrences."""
    if data.settings.mask_names or not sample:
        return np.zeros(len(feature_ids), bool)
    language = data.settings.language
    as_typed = _count_occurrences(data.vocabulary, tabulate(sample, language))
    masked = _count_occurrences(data.vocabulary, tabulate(sample, language, mask_names=True))
    before = as_typed[feature_ids]
    after = masked[feature_ids]
    return (before > 0) & (2 * after <= before)


def _count_occurrences(vocabulary: Vocabulary, tokens: Tokens) -> np.ndarray:
    """Count every n-gram of the feature families that can spell out a name."""
    totals = np.zeros(vocabulary.n_ngrams, np.int64)
    for family in vocabulary.tries.keys() & _FAMILIES_WITH_NAMES:
        for _, indices in vocabulary.tries[family].find(stream_of(family, tokens)):
            np.add.at(totals, vocabulary.first_id[family] + indices, 1)
    return totals
