"""The rate of right answers in groups of rows, where one writer's rows are not independent."""

import numpy as np
import pandas as pd
from scipy import special

Z_95 = float(special.ndtri(0.975))


def wilson(rate: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval of a rate seen in `n` independent trials; `n` need not be whole."""
    pull = Z_95**2 / n
    centre = (rate + pull / 2) / (1 + pull)
    half = Z_95 * np.sqrt(rate * (1 - rate) / n + pull / (4 * n)) / (1 + pull)
    return np.clip(centre - half, 0, rate), np.clip(centre + half, rate, 1)


def group_rates(
    group: np.ndarray, hit: np.ndarray, writer: np.ndarray, weight: np.ndarray | None = None
) -> pd.DataFrame:
    """`n, writers, effective, rate, low, high`, indexed by each group number that occurs.

    The interval is Wilson's at `effective`, the number of independent rows that would give the
    rate the variance which resampling writers gives it. Unlike a percentile interval, it stays
    honest for a handful of rows and at a rate of 0 or 1. With one row per writer and no weights,
    `effective` is `n`.
    """
    weight = np.ones(len(hit)) if weight is None else weight
    stride = int(writer.max(initial=0)) + 1
    cell, cells = pd.factorize(group.astype(np.int64) * stride + writer)
    groups, owner = np.unique(cells // stride, return_inverse=True)
    mass, hits = np.bincount(cell, weight), np.bincount(cell, weight * hit)
    total, writers = np.bincount(owner, mass), np.bincount(owner)
    rate = np.clip(np.bincount(owner, hits) / total, 0, 1)
    effective = _effective(
        rate,
        writers,
        variance=np.bincount(owner, (hits - rate[owner] * mass) ** 2) / total**2,
        if_identical=total**2 / np.bincount(owner, mass**2),
        if_independent=total**2 / np.bincount(owner[cell], weight**2),
    )
    low, high = wilson(rate, effective)
    columns = {"n": np.bincount(owner[cell]), "writers": writers, "effective": effective}
    return pd.DataFrame({**columns, "rate": rate, "low": low, "high": high}, index=groups)


def overall_rate(
    hit: np.ndarray, writer: np.ndarray, weight: np.ndarray | None = None
) -> dict[str, float]:
    """`n, rate, low, high` of all the rows, of which there must be one or more.

    It is `group_rates` for a single group, which needs no sorting.
    """
    mass = np.bincount(writer, weight)
    if weight is None and mass.max() == 1:  # No two rows share a writer, so each counts in full.
        return _with_interval(len(hit), np.mean(hit), np.asarray(len(hit)))
    weight = np.ones(len(hit)) if weight is None else weight
    hits, total = np.bincount(writer, weight * hit), mass.sum()
    rate = np.clip(hits.sum() / total, 0, 1)
    effective = _effective(
        rate,
        np.asarray(np.count_nonzero(mass)),
        variance=np.square(hits - rate * mass).sum() / total**2,
        if_identical=total**2 / np.square(mass).sum(),
        if_independent=total**2 / np.square(weight).sum(),
    )
    return _with_interval(len(hit), rate, effective)


def _with_interval(n: int, rate: np.ndarray, effective: np.ndarray) -> dict[str, float]:
    low, high = wilson(rate, effective)
    return {"n": n, "rate": float(rate), "low": float(low), "high": float(high)}


def _effective(
    rate: np.ndarray,
    writers: np.ndarray,
    variance: np.ndarray,
    if_identical: np.ndarray,
    if_independent: np.ndarray,
) -> np.ndarray:
    """What the rows are worth: least if each writer is all right or all wrong."""
    with np.errstate(divide="ignore", invalid="ignore"):
        measured = rate * (1 - rate) / variance
    # A variance from few writers is itself uncertain, as in Student's t, and one writer gives none.
    measured *= (Z_95 / special.stdtrit(np.maximum(writers - 1, 1), 0.975)) ** 2
    measured = np.where((writers > 1) & (rate > 1e-9) & (rate < 1 - 1e-9), measured, 0)
    return np.clip(measured, if_identical, if_independent)
