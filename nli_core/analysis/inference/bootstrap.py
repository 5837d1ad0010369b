"""Resampling by writer, because one writer's essays and sentences are not independent.

A statistic is written as a function of column sums. Rows are first summed per writer, so a
resample costs one sparse product however many sentences there are.
"""

from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from nli_core.analysis.inference.rates import wilson

RESAMPLES = 1000
LEVEL = 0.95
_BATCH = 100
_WRITERS_PER_DISTINCT_ROW = 8
"""With more writers than this for each distinct row, it is quicker to draw the distinct rows."""


def tally(
    writers: pd.Series, columns: ArrayLike, width: int, values: ArrayLike = 1.0
) -> sparse.csr_array:
    """Sum values into a matrix with a row for each writer and `width` columns.

    `writers`, `columns` and `values` have an entry for each prediction; the last two may be single
    numbers. A prediction whose column is -1 is left out.
    """
    rows, distinct_writers = pd.factorize(writers, sort=True, use_na_sentinel=False)
    columns = np.broadcast_to(np.asarray(columns, dtype=np.int64), rows.shape)
    values = np.broadcast_to(np.asarray(values, dtype=float), rows.shape)
    kept = (columns >= 0) & (values != 0)
    shape = (len(distinct_writers), width)
    return sparse.csr_array((values[kept], (rows[kept], columns[kept])), shape)


def resample(tallies: sparse.csr_array, resamples: int = RESAMPLES, seed: int = 0) -> np.ndarray:
    """Draw the writers of a `tally` with replacement, and return each draw's column sums."""
    n_writers, width = tallies.shape
    if not n_writers:
        return np.zeros((resamples, width))
    distinct, counts = distinct_rows(tallies)
    if n_writers > _WRITERS_PER_DISTINCT_ROW * len(counts):
        times = np.random.default_rng(seed).multinomial(n_writers, counts / n_writers, resamples)
        return weighted_sums(distinct, times)
    return weighted_sums(tallies, _times_drawn(n_writers, resamples, seed))


def distinct_rows(tallies: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    """Return each distinct row and how often it occurs. With one essay a writer, there are few."""
    # Rows that differ are all but certain to differ in a sum with random weights.
    fingerprints = tallies @ np.random.default_rng(0).random(tallies.shape[1])
    _, first, counts = np.unique(fingerprints, return_index=True, return_counts=True)
    return tallies[first], counts


def weighted_sums(tallies: sparse.csr_array, times: np.ndarray) -> np.ndarray:
    """Compute `times @ tallies`, a few rows of `times` at once to keep memory small."""
    parts = []
    for start in range(0, len(times), _BATCH):
        batch = times[start : start + _BATCH].T.astype(float, order="C")
        parts.append((tallies.T @ batch).T)
    return np.vstack(parts)


@lru_cache(maxsize=4)
def _times_drawn(writers: int, resamples: int, seed: int) -> np.ndarray:
    """Count how often each writer is drawn, with a row for each resample."""
    rng = np.random.default_rng(seed)
    times = np.empty((resamples, writers), dtype=np.uint8)
    for row in times:
        row[:] = np.bincount(rng.integers(writers, size=writers), minlength=writers)
    return times


def interval(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the ends of the central 95% along the first axis, ignoring resamples that are NaN."""
    undefined = np.isnan(samples).all(axis=0)
    tail = (1 - LEVEL) / 2
    ends = np.nanquantile(np.where(undefined, 0.0, samples), [tail, 1 - tail], axis=0)
    low, high = np.where(undefined, np.nan, ends)
    return low, high


def rate_interval(
    rate: np.ndarray, samples: np.ndarray, writers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the 95% interval of a rate from its resamples and the number of its `writers`.

    Resampling shows no spread when a rate is 0 or 1, or has a single writer behind it. Wilson's
    interval over the writers stands in there, so that a rate from little data never looks certain.
    """
    low, high = interval(samples)
    wilson_low, wilson_high = wilson(rate, np.maximum(writers, 1))
    has_no_spread = np.isclose(low, high)
    return np.where(has_no_spread, wilson_low, low), np.where(has_no_spread, wilson_high, high)


def ratio(top: ArrayLike, bottom: ArrayLike) -> np.ndarray:
    """Divide `top` by `bottom`, with NaN where `bottom` is 0."""
    bottom = np.asarray(bottom, dtype=float)
    return np.asarray(top) / np.where(bottom == 0, np.nan, bottom)
