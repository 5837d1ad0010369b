"""Whether something happens more often in some rows than in others of the same stratum.

This is the exact test of Cochran, Mantel and Haenszel, with two changes. One writer's rows count
for less than as many independent rows would. And because such counts are not whole numbers, the
tail comes from a saddlepoint approximation, which stays close to it for a handful of rows.
"""

import math

import numpy as np
import pandas as pd
from scipy import special

_LEAST_CORRELATION = 0.05
"""However unlike a writer's rows seem, together they count as 20 independent rows at most."""
_LARGEST_LOG_ODDS = 30.0
_HALVINGS = 30
_TINY = 1e-12


class Outcome:
    """Something that happens in some rows, such as a wrong answer.

    Parameters
    ----------
    happened : ndarray of bool
        Whether it happened in each row.
    strata : ndarray of int
        Each row's stratum, from 0. Only rows of one stratum are compared. -1 leaves a row out.
    writers : ndarray of int
        Each row's writer, from 0.
    n_strata : int
        How many strata there are.
    """

    def __init__(
        self, happened: np.ndarray, strata: np.ndarray, writers: np.ndarray, n_strata: int
    ) -> None:
        self._happened = happened
        self._n_strata = n_strata
        # A unit is one writer's rows in one stratum. Those that are left out get a stratum too.
        strata = np.where(strata < 0, n_strata, strata)
        self._unit, units = pd.factorize(writers.astype(np.int64) * (n_strata + 1) + strata)
        self._stratum = units % (n_strata + 1)
        self._rows = np.bincount(self._unit)
        self._events = np.bincount(self._unit, happened)
        self._correlation = self._correlation_within_writers()

    def counts(self, inside: np.ndarray, split: np.ndarray | None = None) -> np.ndarray:
        """Count, in each stratum, the rows `inside` and their events, and then the other rows'.

        A writer's m rows on one side count as m / (1 + r (m - 1)), where r is how alike the
        outcomes of two rows by one writer are. `split` cuts each stratum in two: its rows, and
        the others. Both are given as row numbers.
        """
        is_outside = np.ones(len(self._unit), int)
        is_outside[inside] = 0
        side = 2 * self._unit + is_outside
        rows_on_same_side = np.bincount(side)[side]
        weights = 1 / (1 + self._correlation * (rows_on_same_side - 1))
        half = np.zeros(len(side), int)
        if split is not None:
            half[split] = 1
        # The axes are: inside or outside, the half, and the stratum. The last stratum is left out.
        shape = (2, 1 if split is None else 2, self._n_strata + 1)
        cells = np.ravel_multi_index((is_outside, half, self._stratum[self._unit]), shape)

        def sum_by_stratum(values: np.ndarray) -> np.ndarray:
            sums = np.bincount(cells, values, math.prod(shape)).reshape(shape)
            return sums[..., :-1].reshape(2, -1)

        rows_inside, rows_outside = sum_by_stratum(weights)
        events_inside, events_outside = sum_by_stratum(weights * self._happened)
        return np.array([rows_inside, events_inside, rows_outside, events_outside])

    def _correlation_within_writers(self) -> float:
        """Estimate how alike the outcomes of two rows by one writer are."""
        counted = self._stratum < self._n_strata
        rows = self._rows[counted]
        events = self._events[counted]
        stratum = self._stratum[counted]
        rate = np.bincount(stratum, events)[stratum] / np.bincount(stratum, rows)[stratum]
        # Of the residuals: their squares, and their products over each writer's pairs of rows.
        squares = events * (1 - rate) ** 2 + (rows - events) * rate**2
        products = (events - rows * rate) ** 2 - squares
        most_possible = (rows * (rows - 1)) @ (rate * (1 - rate))
        if most_possible == 0:
            return 1.0
        return float(np.clip(products.sum() / most_possible, _LEAST_CORRELATION, 1))


def log_p_more_often(counts: np.ndarray) -> np.ndarray:
    """The log of the one-sided p-value that events are commoner inside, for many tests at once.

    `counts` holds one `Outcome.counts` for each test. The method is Skovgaard's (1987) double
    saddlepoint, with half an event taken off as a continuity correction.
    """
    inside, events, outside, other_events = np.moveaxis(counts, 1, 0)
    total = events + other_events
    rows = inside + outside
    informative = (np.minimum(inside, outside) > _TINY) & (np.minimum(total, rows - total) > 1e-9)
    observed = (events * informative).sum(axis=1) - 0.5  # With the continuity correction.
    # Strata that say nothing get harmless margins, and then no weight.
    inside, outside, total = (np.where(informative, one, 1.0) for one in (inside, outside, total))

    # Find, by bisection, the common odds ratio at which `observed` events are expected inside.
    low = np.full(len(observed), -_LARGEST_LOG_ODDS)
    high = np.full(len(observed), _LARGEST_LOG_ODDS)
    for _ in range(_HALVINGS):
        log_odds = (low + high) / 2
        fitted = _fitted_cells(inside, outside, total, log_odds)
        too_many = (fitted[0] * informative).sum(axis=1) > observed
        low = np.where(too_many, low, log_odds)
        high = np.where(too_many, log_odds, high)
    # The formula is 0 / 0 where the odds are even, and smooth on either side.
    log_odds = np.where(np.abs(log_odds) < 1e-3, -1e-3, log_odds)
    fitted = _fitted_cells(inside, outside, total, log_odds)
    expected = _fitted_cells(inside, outside, total, np.zeros(len(observed)))

    deviance = 2 * (special.rel_entr(fitted, expected).sum(axis=0) * informative).sum(axis=1)
    variance = (informative / (1 / fitted).sum(axis=0)).sum(axis=1)
    fitted_spread = fitted[0] * fitted[1] / inside + fitted[2] * fitted[3] / outside
    expected_spread = expected[0] * expected[1] / inside + expected[2] * expected[3] / outside
    log_ratio = (np.log(fitted_spread / expected_spread) * informative).sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        root = np.sign(log_odds) * np.sqrt(deviance)
        log_u = np.log(2 * np.sinh(np.abs(log_odds) / 2)) + (np.log(variance) + log_ratio) / 2
        z = root + (log_u - np.log(np.abs(root))) / root
    # Where no table with these margins has fewer events inside, p is 1.
    fewest = (np.maximum(total - outside, 0) * informative).sum(axis=1)
    return np.where((observed > fewest) & np.isfinite(z), special.log_ndtr(-z), 0.0)


def _fitted_cells(
    inside: np.ndarray, outside: np.ndarray, total: np.ndarray, log_odds: np.ndarray
) -> np.ndarray:
    """Solve for the 2 × 2 tables that have these margins and this odds ratio.

    The first axis has the events inside, the other rows inside, and the same two outside.
    """
    odds = np.exp(log_odds)[:, None]
    middle = outside - total + odds * (inside + total)
    discriminant = middle**2 - 4 * (odds - 1) * odds * inside * total
    events = 2 * odds * inside * total / np.maximum(middle + np.sqrt(discriminant.clip(0)), _TINY)
    cells = [events, inside - events, total - events, outside - total + events]
    return np.maximum(cells, _TINY)
