"""Scores by the length of a sentence or an essay: the paper's Figure 1."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from nli_core.analysis.mistakes.filters import is_right
from nli_core.analysis.mistakes.spread import Effect
from nli_core.analysis.scores.metrics import summary_by


def with_length(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows whose length is known, in the few columns that this module needs."""
    known = rows["n_tokens"].fillna(0) > 0
    return rows.loc[known, ["writer", "gold", "predicted", "n_tokens"]].astype({"n_tokens": int})


def bin_starts(lengths: np.ndarray, bins: int, equal_width: bool = False) -> np.ndarray:
    """The least length of each of up to `bins` bins. Equal lengths always share a bin.

    Bins of equal width span all but the longest 1%, which join the last, so that one runaway
    sentence does not squeeze the others into a single bin.
    """
    if equal_width:
        least = lengths.min()
        most = np.quantile(lengths, 0.99, method="lower")
        width = math.ceil((most - least + 1) / bins)
        return np.arange(least, most + 1, width)
    first_ranks = np.arange(bins) * len(lengths) // bins
    return np.unique(np.sort(lengths)[first_ranks])


def by_length(
    rows: pd.DataFrame, bins: int = 10, equal_width: bool = False, only: Sequence[str] = ()
) -> pd.DataFrame:
    """Score the rows in bins by length. With `only`, the scores are those of just these L1s.

    The columns are the bin's name in `tokens`, its `shortest` and `longest` length, and those of a
    `summary`. Empty bins are left out.
    """
    rows = with_length(rows)
    lengths = _of_l1s(rows, only)["n_tokens"].to_numpy()
    if not len(lengths):
        return pd.DataFrame(columns=["tokens", "shortest", "longest", "n"])
    starts = bin_starts(lengths, bins, equal_width)
    ends = np.append(starts[1:] - 1, lengths.max())
    rows = rows[rows["n_tokens"].between(starts[0], ends[-1])]
    place = np.searchsorted(starts, rows["n_tokens"], side="right") - 1
    table = summary_by(rows.assign(bin=place), "bin", only)
    used = table.pop("bin").to_numpy()
    spans = zip(starts[used], ends[used], strict=True)
    names = [str(start) if start == end else f"{start}–{end}" for start, end in spans]
    about = pd.DataFrame({"tokens": names, "shortest": starts[used], "longest": ends[used]})
    return pd.concat([about, table], axis=1)


def trend(rows: pd.DataFrame, only: Sequence[str] = ()) -> Effect | None:
    """The gain in accuracy per doubling of the length, or None if it cannot be estimated.

    It is the least-squares slope within each L1, so that an easy L1 which also writes long
    sentences cannot produce it. The interval is clustered by writer.
    """
    rows = _of_l1s(with_length(rows), only)
    log_length = np.log2(rows["n_tokens"].to_numpy(float))
    data = pd.DataFrame({"x": log_length, "y": is_right(rows).astype(float)})
    l1_means = data.groupby(rows["gold"].to_numpy()).transform("mean")
    x, y = (data - l1_means).to_numpy().T
    writer, writers = pd.factorize(rows["writer"], use_na_sentinel=False)
    if len(writers) < 3 or x @ x < 1e-9:
        return None
    slope = x @ y / (x @ x)
    residuals = y - slope * x
    by_writer = np.bincount(writer, x * residuals)
    degrees_of_freedom = len(writers) - 1
    standard_error = np.sqrt(by_writer @ by_writer * len(writers) / degrees_of_freedom) / (x @ x)
    half_width = special.stdtrit(degrees_of_freedom, 0.975) * standard_error
    return Effect(float(slope), float(slope - half_width), float(slope + half_width))


def chance(rows: pd.DataFrame, labels: Sequence[str], only: Sequence[str] = ()) -> dict[str, float]:
    """`accuracy` and `macro_f1` by chance. Single L1s have an F1 that depends on their size."""
    guess = 1 / len(labels)
    if not only:
        return {"accuracy": guess, "macro_f1": guess}
    shares = rows["gold"].value_counts(normalize=True).reindex(only).dropna()
    # A blind guess has an L1's share of the rows as its precision, and `guess` as its recall.
    f1 = 2 * shares * guess / (shares + guess)
    return {"accuracy": guess, "macro_f1": float(f1.mean())}


def _of_l1s(rows: pd.DataFrame, only: Sequence[str]) -> pd.DataFrame:
    return rows[rows["gold"].isin(only)] if only else rows
