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
_MUCH_FEWER = 8


def tally(
    writers: pd.Series, columns: ArrayLike, width: int, values: ArrayLike = 1.0
) -> sparse.csr_array:
    """Add each row's value into its writer's row and its own column; column -1 is left out."""
    codes, names = pd.factorize(writers, sort=True, use_na_sentinel=False)
    columns = np.broadcast_to(np.asarray(columns, dtype=np.int64), codes.shape)
    values = np.broadcast_to(np.asarray(values, dtype=float), codes.shape)
    kept = (columns >= 0) & (values != 0)
    return sparse.csr_array((values[kept], (codes[kept], columns[kept])), (len(names), width))


def resample(tallies: sparse.csr_array, resamples: int = RESAMPLES, seed: int = 0) -> np.ndarray:
    """The column sums of `tallies` under each draw of its rows with replacement."""
    writers, width = tallies.shape
    if not writers:
        return np.zeros((resamples, width))
    kinds, counts = distinct_rows(tallies)
    if _MUCH_FEWER * len(counts) < writers:
        times = np.random.default_rng(seed).multinomial(writers, counts / writers, resamples)
        return weighted_sums(kinds, times)
    return weighted_sums(tallies, _times_drawn(writers, resamples, seed))


def distinct_rows(tallies: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    """Each distinct row and how often it occurs. Writers of one essay each have few such rows."""
    fingerprints = tallies @ np.random.default_rng(0).random(tallies.shape[1])
    _, first, counts = np.unique(fingerprints, return_index=True, return_counts=True)
    return tallies[first], counts


def weighted_sums(tallies: sparse.csr_array, times: np.ndarray) -> np.ndarray:
    """`times @ tallies`, a few rows of `times` at once to keep memory small."""
    batches = (times[start : start + _BATCH] for start in range(0, len(times), _BATCH))
    return np.vstack([(tallies.T @ batch.T.astype(float, order="C")).T for batch in batches])


@lru_cache(maxsize=4)
def _times_drawn(writers: int, resamples: int, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    times = np.empty((resamples, writers), dtype=np.uint8)
    for row in times:
        row[:] = np.bincount(rng.integers(writers, size=writers), minlength=writers)
    return times


def interval(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The central 95% along the first axis, leaving out resamples where a value is undefined."""
    undefined = np.isnan(samples).all(axis=0)
    tail = (1 - LEVEL) / 2
    ends = np.nanquantile(np.where(undefined, 0.0, samples), [tail, 1 - tail], axis=0)
    low, high = np.where(undefined, np.nan, ends)
    return low, high


def rate_interval(
    rate: np.ndarray, samples: np.ndarray, writers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The interval of a proportion that rests on so many writers.

    Resampling shows no spread when a rate is 0 or 1, or has a single writer behind it. Wilson's
    interval over the writers stands in there, so that thin evidence never looks certain.
    """
    low, high = interval(samples)
    floor, ceiling = wilson(rate, np.maximum(writers, 1))
    flat = np.isclose(low, high)
    return np.where(flat, floor, low), np.where(flat, ceiling, high)


def ratio(top: ArrayLike, bottom: ArrayLike) -> np.ndarray:
    """`top / bottom`, and NaN where `bottom` is 0."""
    bottom = np.asarray(bottom, dtype=float)
    return np.asarray(top) / np.where(bottom == 0, np.nan, bottom)
