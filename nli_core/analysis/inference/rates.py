"""Rates, such as accuracy, with 95% intervals that allow for several rows by one writer.

One writer's essays or sentences are not independent. So a group of rows is given an effective
size: the number of independent rows whose rate would be as uncertain.
"""

from statistics import NormalDist

import numpy as np
import pandas as pd
import scipy  # It loads `scipy.special` on first use, which a cold `score` need not wait for.

Z_95 = NormalDist().inv_cdf(0.975)


def wilson(rate: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return Wilson's 95% interval of a rate in `n` independent trials; `n` need not be whole."""
    shrinkage = Z_95**2 / n
    centre = (rate + shrinkage / 2) / (1 + shrinkage)
    half_width = Z_95 * np.sqrt(rate * (1 - rate) / n + shrinkage / (4 * n)) / (1 + shrinkage)
    return np.clip(centre - half_width, 0, rate), np.clip(centre + half_width, rate, 1)


def group_rates(
    group: np.ndarray, hit: np.ndarray, writer: np.ndarray, weight: np.ndarray | None = None
) -> pd.DataFrame:
    """Compute the rate of hits in each group of rows, with its interval.

    The interval is Wilson's at the effective size. Unlike a percentile interval, it stays honest
    for a handful of rows and at a rate of 0 or 1.

    Parameters
    ----------
    group, writer : ndarray of int
        Each row's group and writer, as numbers from 0.
    hit : ndarray of bool
        Whether each row counts towards the rate.
    weight : ndarray, optional
        Each row's weight. By default they are equal.

    Returns
    -------
    DataFrame
        `n, writers, effective, rate, low, high`, indexed by each group that occurs. With one row
        per writer and no weights, the `effective` size is `n`.
    """
    if weight is None:
        weight = np.ones(len(hit))

    # A cell is one writer's rows in one group.
    n_writers = int(writer.max(initial=0)) + 1
    cell_of_row, cell_keys = pd.factorize(group.astype(np.int64) * n_writers + writer)
    groups, group_of_cell = np.unique(cell_keys // n_writers, return_inverse=True)
    group_of_row = group_of_cell[cell_of_row]
    cell_weight = np.bincount(cell_of_row, weight)
    cell_hits = np.bincount(cell_of_row, weight * hit)

    total = np.bincount(group_of_cell, cell_weight)
    writers = np.bincount(group_of_cell)
    rate = np.clip(np.bincount(group_of_cell, cell_hits) / total, 0, 1)
    residuals = cell_hits - rate[group_of_cell] * cell_weight
    effective = _effective_size(
        rate,
        writers,
        variance=np.bincount(group_of_cell, residuals**2) / total**2,
        if_identical=total**2 / np.bincount(group_of_cell, cell_weight**2),
        if_independent=total**2 / np.bincount(group_of_row, weight**2),
    )
    low, high = wilson(rate, effective)
    columns = {
        "n": np.bincount(group_of_row),
        "writers": writers,
        "effective": effective,
        "rate": rate,
        "low": low,
        "high": high,
    }
    return pd.DataFrame(columns, index=groups)


def overall_rate(
    hit: np.ndarray, writer: np.ndarray, weight: np.ndarray | None = None
) -> dict[str, float]:
    """Compute `n, rate, low, high` of all the rows, of which there must be one or more.

    This is `group_rates` for a single group. It is quicker, because it needs no sorting.
    """
    writer_weight = np.bincount(writer, weight)
    if weight is None:
        if writer_weight.max() == 1:  # No two rows share a writer, so each counts in full.
            return _with_interval(len(hit), np.mean(hit), np.asarray(len(hit)))
        weight = np.ones(len(hit))

    writer_hits = np.bincount(writer, weight * hit)
    total = writer_weight.sum()
    rate = np.clip(writer_hits.sum() / total, 0, 1)
    effective = _effective_size(
        rate,
        np.asarray(np.count_nonzero(writer_weight)),
        variance=np.square(writer_hits - rate * writer_weight).sum() / total**2,
        if_identical=total**2 / np.square(writer_weight).sum(),
        if_independent=total**2 / np.square(weight).sum(),
    )
    return _with_interval(len(hit), rate, effective)


def _with_interval(n: int, rate: np.ndarray, effective: np.ndarray) -> dict[str, float]:
    low, high = wilson(rate, effective)
    return {"n": n, "rate": float(rate), "low": float(low), "high": float(high)}


def _effective_size(
    rate: np.ndarray,
    writers: np.ndarray,
    variance: np.ndarray,
    if_identical: np.ndarray,
    if_independent: np.ndarray,
) -> np.ndarray:
    """Find how many independent rows would give a rate the `variance` that it has over writers.

    It is at least `if_identical`, the size if each writer's rows were all hits or all misses, and
    at most `if_independent`, the size if the writer made no difference.
    """
    if np.allclose(if_identical, if_independent, rtol=1e-12):  # Each writer has one row.
        return if_independent
    with np.errstate(divide="ignore", invalid="ignore"):
        size = rate * (1 - rate) / variance
    # A variance from few writers is itself uncertain, as in Student's t, and one writer gives none.
    t_95 = scipy.special.stdtrit(np.maximum(writers - 1, 1), 0.975)
    size *= (Z_95 / t_95) ** 2
    is_measurable = (writers > 1) & (rate > 1e-9) & (rate < 1 - 1e-9)
    return np.clip(np.where(is_measurable, size, 0), if_identical, if_independent)
