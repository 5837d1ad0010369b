"""Pruning and weighting on a fit's training rows, and the matrices that follow from them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from nli_core.compiling import kernel
from nli_core.errors import L1LensError
from nli_core.features.counting import MOST_OCCURRENCES, Block
from nli_core.features.paging import page_out, release_freed
from nli_core.features.tokens import pointers
from nli_core.fitting.dataset import Dataset
from nli_core.models.linear import Weighting
from nli_core.models.recipes import Recipe
from nli_core.models.stacking import statistic_columns

_COUNTS_AT_ONCE = 2**23
_LOG_COUNTS = np.log1p(np.arange(MOST_OCCURRENCES + 1)).astype(np.float32)


def fit_weighting(data: Dataset, recipe: Recipe, train: np.ndarray, dense: np.ndarray) -> Weighting:
    """Choose and scale a recipe's features, looking only at the rows `train`."""
    rows, vocabulary = data.rows(recipe), data.vocabulary
    totals, present = np.zeros((2, vocabulary.n_ngrams), np.int32)
    owners = np.full(vocabulary.n_ngrams, -1, np.int32)
    view_of = np.full(vocabulary.n_ngrams, -1, np.int8)
    for number, view in enumerate(recipe.views):
        for family, longest in view.families.items():
            view_of[slice(*vocabulary.id_range(family, longest))] = number
            for part in _parts(rows.blocks[family], len(train)):
                _add_usage(rows.blocks[family], train[part], rows.writers, totals, present, owners)
    kept = (view_of >= 0) & (totals >= recipe.min_count)
    if data.settings.min_writers > 1:
        kept &= owners == -2
    ids = np.flatnonzero(kept)
    views = view_of[ids]
    powers = np.array([view.idf_power for view in recipe.views])
    scales = (1 + np.log((1 + len(train)) / (1 + present[ids]))) ** powers[views]
    shares = np.array([view.share for view in recipe.views])
    none = np.empty(0)
    counted = Weighting(ids, scales, views, np.sqrt(shares / shares.sum()), none, none, none)
    return with_dense(counted, data, recipe, train, dense)


def with_dense(
    weighting: Weighting, data: Dataset, recipe: Recipe, train: np.ndarray, dense: np.ndarray
) -> Weighting:
    """The n-grams of `weighting`, and a recipe's dense features scaled on the rows `train`."""
    columns, sizes, standardised = _dense_features(data, recipe)
    known = np.ma.masked_invalid(dense[np.ix_(train, columns)].reshape(len(train), len(columns)))
    centres, spreads = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    spreads = np.where(spreads < 1e-9, np.inf, np.where(standardised, spreads, 1))
    ngrams = slice(len(weighting.views))
    return replace(
        weighting,
        ids=np.concatenate([weighting.ids[ngrams], data.vocabulary.n_ngrams + columns]).astype(
            np.int32
        ),
        scales=np.concatenate([weighting.scales[ngrams], sizes / spreads]).astype(np.float32),
        dense_columns=columns,
        centres=centres,
        limits=sizes * recipe.sizes.most_deviations,
    )


def _dense_features(data: Dataset, recipe: Recipe) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The dense columns of a recipe, the size of each, and which of them are standardised.

    Every stack has a column for every statistic, of size 0 if unused, so that they share a matrix.
    """
    families = np.array([family for family, _ in data.vocabulary.dense])
    sizes, statistics = np.zeros(len(families)), families == "sentence-scores"
    if recipe.measures:
        sizes[families == "measure"] = recipe.sizes.measure
        sizes[families == "prompt"] = recipe.sizes.prompt
        sizes[data.rows(recipe).dense.shape[1] :] = 0
    if recipe.statistics:
        wanted = statistic_columns(recipe.statistics, len(data.labels))
        norm = recipe.sizes.statistics if recipe.views else 1
        sizes[statistics] = wanted * norm / np.sqrt(wanted.sum())
    columns = np.flatnonzero((sizes > 0) | (statistics & bool(recipe.statistics)))
    return columns, sizes[columns], families[columns] != "prompt"


def build_matrix(
    data: Dataset, recipe: Recipe, weighting: Weighting, rows: np.ndarray, dense: np.ndarray
) -> sparse.csr_array:
    """The feature values of `rows`, written once, in the layout that the solver reads."""
    blocks, column_of = data.rows(recipe).blocks, weighting.column_of
    n_dense, n_ngrams = len(weighting.dense_columns), len(weighting.views)
    sizes = np.full(len(rows), n_dense, np.int64)
    for view in recipe.views:
        for family in view.families:
            for part in _parts(blocks[family], len(rows)):
                _add_sizes(blocks[family], rows[part], column_of, sizes[part])
    indptr = pointers(sizes)
    if indptr[-1] > np.iinfo(np.int32).max:
        raise L1LensError(
            f"The corpus is too large: one fit would hold {indptr[-1]:,} feature values, and the "
            "limit is about 2 billion. Train on a sample of it."
        )
    if indptr[-1] > 4 * _COUNTS_AT_ONCE:
        release_freed()
    indices, values = np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32)
    cursors = indptr[:-1].copy()
    for view, norm in zip(recipe.views, weighting.norms, strict=True):
        starts, squares = cursors.copy(), np.zeros(len(rows))
        for family in view.families:
            for part in _parts(blocks[family], len(rows)):
                _fill(
                    blocks[family], rows[part], column_of, weighting.scales, _LOG_COUNTS,
                    cursors[part], indices, values, squares[part],
                )  # fmt: skip
        _rescale(values, starts, cursors, norm / np.sqrt(np.maximum(squares, 1e-12)))
    places = cursors[:, None] + np.arange(n_dense)
    indices[places] = n_ngrams + np.arange(n_dense)
    values[places] = weighting.dense_values(dense[rows])
    shape = (len(rows), len(weighting.ids))
    return sparse.csr_array((values, indices, indptr.astype(np.int32)), shape=shape)


def _parts(block: Block, n_rows: int) -> Iterator[slice]:
    """Stretches of some rows of a block, whose counts leave memory once they have been read."""
    step = n_rows // (len(block.indices) // _COUNTS_AT_ONCE + 1) + 1
    for start in range(0, n_rows, step):
        yield slice(start, start + step)
        page_out(*block)


@kernel
def _add_usage(
    block: Block,
    rows: np.ndarray,
    writers: np.ndarray,
    totals: np.ndarray,
    present: np.ndarray,
    owners: np.ndarray,
) -> None:
    """A feature's owner is -1 while nobody uses it, then its one writer, then -2 for several."""
    for row in rows:
        writer = writers[row]
        own = slice(block.indptr[row], block.indptr[row + 1])
        features, counts = block.indices[own], block.counts[own]
        for at in range(len(features)):
            feature = np.uint32(features[at])
            totals[feature] += counts[at]
            present[feature] += 1
            owner = owners[feature]
            owners[feature] = writer if (owner == -1) | (owner == writer) else -2


@kernel
def _add_sizes(block: Block, rows: np.ndarray, column_of: np.ndarray, sizes: np.ndarray) -> None:
    last = len(column_of) - 1
    for place, row in enumerate(rows):
        size = 0
        for feature in block.indices[block.indptr[row] : block.indptr[row + 1]]:
            size += column_of[np.uint32(min(feature, last))] >= 0
        sizes[place] += size


@kernel
def _fill(
    block: Block,
    rows: np.ndarray,
    column_of: np.ndarray,
    scales: np.ndarray,
    log_counts: np.ndarray,
    cursors: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    squares: np.ndarray,
) -> None:
    last = len(column_of) - 1
    longest = np.diff(block.indptr).max()
    columns, tallies = np.empty(longest + 1, np.int32), np.empty(longest + 1, np.uint16)
    for place, row in enumerate(rows):
        own = slice(block.indptr[row], block.indptr[row + 1])
        features, counts = block.indices[own], block.counts[own]
        size = np.uint32(0)
        for at in range(len(features)):  # No branch: whether a feature was pruned is unpredictable.
            column = column_of[np.uint32(min(features[at], last))]
            columns[size], tallies[size] = column, counts[at]
            size += np.uint32(column >= 0)
        target = slice(cursors[place], cursors[place] + np.int64(size))
        row_indices, row_values, square = indices[target], values[target], 0.0
        for at in range(len(row_values)):
            value = log_counts[tallies[at]] * scales[np.uint32(columns[at])]
            row_indices[at], row_values[at] = columns[at], value
            square += value * value
        cursors[place] += len(row_values)
        squares[place] += square


@kernel
def _rescale(values: np.ndarray, starts: np.ndarray, ends: np.ndarray, factors: np.ndarray) -> None:
    for place in range(len(starts)):
        own, factor = values[starts[place] : ends[place]], np.float32(factors[place])
        for at in range(len(own)):
            own[at] *= factor
