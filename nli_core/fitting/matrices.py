"""From a dataset's counts to the feature matrix of one fit.

`fit_weighting` and `build_matrix` are the `fit` and `transform` of a vectoriser. The first sees
only the training rows, so no held-out essay decides which features exist or how they are scaled.

A matrix can take gigabytes, so it is written once, straight into its final arrays, by compiled
loops. `Weighting.transform` computes the same values for a few rows in plain NumPy. The loops cast
indices to unsigned types, so that Numba need not check for negative ones.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from nli_core.errors import L1LensError
from nli_core.features.counting import MOST_OCCURRENCES, FamilyCounts
from nli_core.features.paging import page_out, release_freed_memory
from nli_core.features.tokens import bounds_from_sizes
from nli_core.fitting.dataset import Dataset, Rows
from nli_core.models.linear import Weighting
from nli_core.models.recipes import Recipe
from nli_core.models.stacking import statistic_columns
from nli_core.system.compiling import kernel

_COUNTS_AT_ONCE = 2**23
"""About how many counts are read before their memory is given back."""

_LOG_COUNTS = np.log1p(np.arange(MOST_OCCURRENCES + 1)).astype(np.float32)
"""`log(1 + count)` for every possible count."""

# In place of a writer's number, for an n-gram that does not have exactly one writer.
_NO_WRITER = -1
_SEVERAL_WRITERS = -2


def fit_weighting(data: Dataset, recipe: Recipe, train: np.ndarray, dense: np.ndarray) -> Weighting:
    """Choose and scale a recipe's features, looking only at the rows `train`.

    `dense` has the raw dense features of all rows. For a stack it includes the statistics.
    """
    n_ngrams = data.vocabulary.n_ngrams
    view_of_ngram = np.full(n_ngrams, -1, np.int8)
    for number, view in enumerate(recipe.views):
        for family, longest in view.families.items():
            first, stop = data.vocabulary.id_range(family, longest)
            view_of_ngram[first:stop] = number

    totals, row_counts, only_writer = _count_usage(data.rows(recipe), recipe, train, n_ngrams)
    kept = (view_of_ngram >= 0) & (totals >= recipe.min_count)
    if data.settings.min_writers > 1:
        kept &= only_writer == _SEVERAL_WRITERS
    ids = np.flatnonzero(kept)
    views = view_of_ngram[ids]

    idf = 1 + np.log((1 + len(train)) / (1 + row_counts[ids]))
    idf_powers = np.array([view.idf_power for view in recipe.views])
    shares = np.array([view.share for view in recipe.views])
    ngrams_only = Weighting(
        ids=ids,
        scales=idf ** idf_powers[views],
        views=views,
        norms=np.sqrt(shares / shares.sum()),
        dense_columns=np.empty(0),
        centres=np.empty(0),
        limits=np.empty(0),
    )
    return fit_dense_weighting(ngrams_only, data, recipe, train, dense)


def _count_usage(
    rows: Rows, recipe: Recipe, train: np.ndarray, n_ngrams: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each n-gram in the rows `train`, find its count, its number of rows, and its writer."""
    totals = np.zeros(n_ngrams, np.int32)
    row_counts = np.zeros(n_ngrams, np.int32)
    only_writer = np.full(n_ngrams, _NO_WRITER, np.int32)
    for view in recipe.views:
        for family in view.families:
            block = rows.blocks[family]
            for batch in _batches(block, len(train)):
                _add_usage(block, train[batch], rows.writers, totals, row_counts, only_writer)
    return totals, row_counts, only_writer


def fit_dense_weighting(
    weighting: Weighting, data: Dataset, recipe: Recipe, train: np.ndarray, dense: np.ndarray
) -> Weighting:
    """Keep the n-grams of `weighting`, and give it a recipe's dense features, scaled on `train`."""
    columns, sizes, is_standardised = _choose_dense_features(data, recipe)
    train_values = dense[np.ix_(train, columns)].reshape(len(train), len(columns))
    known_values = np.ma.masked_invalid(train_values)
    centres = known_values.mean(axis=0).filled(0)
    deviations = known_values.std(axis=0).filled(0)
    divisors = np.where(is_standardised, deviations, 1)
    divisors[deviations < 1e-9] = np.inf  # A feature that is constant in training is always 0.

    n_ngrams = weighting.n_ngrams
    ids = np.concatenate([weighting.ids[:n_ngrams], data.vocabulary.n_ngrams + columns])
    scales = np.concatenate([weighting.scales[:n_ngrams], sizes / divisors])
    return replace(
        weighting,
        ids=ids.astype(np.int32),
        scales=scales.astype(np.float32),
        dense_columns=columns,
        centres=centres,
        limits=sizes * recipe.sizes.most_deviations,
    )


def _choose_dense_features(
    data: Dataset, recipe: Recipe
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the dense columns of a recipe, the size of each, and which are standardised.

    A feature's size is what its values are multiplied by, after any standardising.
    """
    families = np.array([family for family, _ in data.vocabulary.dense])
    sizes = np.zeros(len(families))
    if recipe.measures:
        sizes[families == "measure"] = recipe.sizes.measure
        sizes[families == "prompt"] = recipe.sizes.prompt
        n_available = data.rows(recipe).dense.shape[1]  # Sentences have only the first measures.
        sizes[n_available:] = 0
    has_column = sizes > 0

    if recipe.statistics:
        is_statistic = families == "sentence-scores"
        is_used = statistic_columns(recipe.statistics, len(data.labels))
        norm = recipe.sizes.statistics if recipe.views else 1
        sizes[is_statistic] = np.where(is_used, norm / np.sqrt(is_used.sum()), 0)
        # Every stack has a column for every statistic, even if unused, so that they share a matrix.
        has_column |= is_statistic

    columns = np.flatnonzero(has_column)
    return columns, sizes[columns], families[columns] != "prompt"


def build_matrix(
    data: Dataset, recipe: Recipe, weighting: Weighting, rows: np.ndarray, dense: np.ndarray
) -> sparse.csr_array:
    """Compute the feature values of the given rows.

    Each row stores its n-grams view by view, in no special order, and then all its dense features,
    even those that are zero. `fitting.solving` relies on that to overwrite the statistics.
    """
    blocks = data.rows(recipe).blocks
    indptr = bounds_from_sizes(_row_sizes(blocks, recipe, weighting, rows))
    indices, values = _allocate(n_values=indptr[-1])

    cursors = indptr[:-1].copy()  # The next free entry of each row.
    for view, norm in zip(recipe.views, weighting.norms, strict=True):
        view_starts = cursors.copy()
        squares = np.zeros(len(rows))
        for family in view.families:
            for batch in _batches(blocks[family], len(rows)):
                _write_ngrams(
                    blocks[family],
                    rows[batch],
                    weighting.column_of,
                    weighting.scales,
                    _LOG_COUNTS,
                    cursors[batch],
                    indices,
                    values,
                    squares[batch],
                )
        view_lengths = np.sqrt(np.maximum(squares, 1e-12))
        _multiply_ranges(values, view_starts, cursors, norm / view_lengths)

    dense_positions = np.arange(len(weighting.dense_columns))
    dense_entries = cursors[:, None] + dense_positions
    indices[dense_entries] = weighting.n_ngrams + dense_positions
    values[dense_entries] = weighting.dense_values(dense[rows])
    shape = (len(rows), len(weighting.ids))
    return sparse.csr_array((values, indices, indptr.astype(np.int32)), shape=shape)


def _row_sizes(
    blocks: dict[str, FamilyCounts], recipe: Recipe, weighting: Weighting, rows: np.ndarray
) -> np.ndarray:
    """Count the values that each row of the matrix will store."""
    sizes = np.full(len(rows), len(weighting.dense_columns), np.int64)
    for view in recipe.views:
        for family in view.families:
            for batch in _batches(blocks[family], len(rows)):
                _add_sizes(blocks[family], rows[batch], weighting.column_of, sizes[batch])
    return sizes


def _allocate(n_values: int) -> tuple[np.ndarray, np.ndarray]:
    """Make the empty arrays for a matrix's column indices and values."""
    if n_values > np.iinfo(np.int32).max:
        raise L1LensError(
            f"The corpus is too large: one fit would hold {n_values:,} feature values, and the "
            "limit is about 2 billion. Train on a sample of it."
        )
    if n_values > 4 * _COUNTS_AT_ONCE:
        release_freed_memory()
    return np.empty(n_values, np.int32), np.empty(n_values, np.float32)


def _batches(block: FamilyCounts, n_rows: int) -> Iterator[slice]:
    """Cut `range(n_rows)` into slices. After each, give back the memory of the counts it read."""
    n_batches = len(block.indices) // _COUNTS_AT_ONCE + 1
    batch_size = n_rows // n_batches + 1
    for start in range(0, n_rows, batch_size):
        yield slice(start, start + batch_size)
        page_out(*block)


@kernel
def _add_usage(
    block: FamilyCounts,
    rows: np.ndarray,
    writers: np.ndarray,
    totals: np.ndarray,
    row_counts: np.ndarray,
    only_writer: np.ndarray,
) -> None:
    """Add some rows to the three arrays that `_count_usage` returns."""
    for row in rows:
        writer = writers[row]
        entries = slice(block.indptr[row], block.indptr[row + 1])
        features = block.indices[entries]
        counts = block.counts[entries]
        for at in range(len(features)):
            feature = np.uint32(features[at])
            totals[feature] += counts[at]
            row_counts[feature] += 1
            earlier = only_writer[feature]
            is_alone = (earlier == _NO_WRITER) | (earlier == writer)
            only_writer[feature] = writer if is_alone else _SEVERAL_WRITERS


@kernel
def _add_sizes(
    block: FamilyCounts, rows: np.ndarray, column_of: np.ndarray, sizes: np.ndarray
) -> None:
    """Add to `sizes` how many of each row's n-grams have a column."""
    last = len(column_of) - 1  # This entry is -1, and stands for all larger ids too.
    for place, row in enumerate(rows):
        size = 0
        for feature in block.indices[block.indptr[row] : block.indptr[row + 1]]:
            size += column_of[np.uint32(min(feature, last))] >= 0
        sizes[place] += size


@kernel
def _write_ngrams(
    block: FamilyCounts,
    rows: np.ndarray,
    column_of: np.ndarray,
    scales: np.ndarray,
    log_counts: np.ndarray,
    cursors: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Write each row's weighted n-grams into `indices` and `values`, from the row's cursor on.

    This advances `cursors`, and adds the squares of what it writes to `squares`.
    """
    last = len(column_of) - 1
    longest = np.diff(block.indptr).max()
    kept_columns = np.empty(longest + 1, np.int32)
    kept_counts = np.empty(longest + 1, np.uint16)
    for place, row in enumerate(rows):
        entries = slice(block.indptr[row], block.indptr[row + 1])
        features = block.indices[entries]
        counts = block.counts[entries]

        # Gather the n-grams that have a column. Whether one was pruned cannot be predicted, so
        # writing always and advancing sometimes is quicker than an `if`.
        n_kept = np.uint32(0)
        for at in range(len(features)):
            column = column_of[np.uint32(min(features[at], last))]
            kept_columns[n_kept] = column
            kept_counts[n_kept] = counts[at]
            n_kept += np.uint32(column >= 0)

        target = slice(cursors[place], cursors[place] + np.int64(n_kept))
        row_indices = indices[target]
        row_values = values[target]
        square = 0.0
        for at in range(len(row_values)):
            value = log_counts[kept_counts[at]] * scales[np.uint32(kept_columns[at])]
            row_indices[at] = kept_columns[at]
            row_values[at] = value
            square += value * value
        cursors[place] += len(row_values)
        squares[place] += square


@kernel
def _multiply_ranges(
    values: np.ndarray, starts: np.ndarray, ends: np.ndarray, factors: np.ndarray
) -> None:
    """Multiply each `values[starts[i] : ends[i]]` by `factors[i]`, in place."""
    for place in range(len(starts)):
        stretch = values[starts[place] : ends[place]]
        factor = np.float32(factors[place])
        for at in range(len(stretch)):
            stretch[at] *= factor
