"""Accuracy, precision, recall and F1, with 95% intervals that resample writers.

`rows` is a table of predictions with the columns `gold`, `predicted` and, for intervals,
`writer`. Macro-F1 averages over the L1s that occur in `gold`. Any other prediction, such as an
imported model's answer outside the labels, is wrong and never a class of its own.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.analysis.inference.bootstrap import rate_interval, ratio, resample, tally

SUMMARY = [
    "n",
    "writers",
    "accuracy",
    "accuracy_low",
    "accuracy_high",
    "macro_f1",
    "macro_f1_low",
    "macro_f1_high",
]
"""The figures of a `summary`."""


def positions(values: pd.Series, labels: Sequence[str]) -> np.ndarray:
    """Find each value's index in `labels`, or -1 if it is not among them."""
    codes, names = pd.factorize(values, use_na_sentinel=False)
    return pd.Index(labels).get_indexer(names)[codes]


def gold_labels(rows: pd.DataFrame) -> list[str]:
    """The L1s that occur as the truth, in alphabetical order."""
    return sorted(rows["gold"].unique())


def class_tallies(
    rows: pd.DataFrame, labels: Sequence[str], groups: np.ndarray | int = 0, n_groups: int = 1
) -> sparse.csr_array:
    """Count what the scores are made of, with a row for each writer.

    The columns are three blocks side by side: for each L1, how often it was rightly predicted, was
    the truth, and was predicted. With `groups`, a number for each row, every block has the L1s of
    the first group, then those of the second, and so on.
    """
    gold = positions(rows["gold"], labels)
    predicted = positions(rows["predicted"], labels)
    right = np.where(gold == predicted, gold, -1)
    writers = pd.Series(pd.factorize(rows["writer"], sort=True, use_na_sentinel=False)[0])

    blocks = []
    for label in (right, gold, predicted):
        columns = np.where(label >= 0, groups * len(labels) + label, -1)
        blocks.append(tally(writers, columns, n_groups * len(labels)))
    return sparse.hstack(blocks, format="csr")


def from_tallies(sums: np.ndarray, n_groups: int = 1) -> dict[str, np.ndarray]:
    """Compute each group's `accuracy` and `macro_f1` from the column sums of `class_tallies`.

    `sums` may have a row for each resample. The groups are the last axis of the results.
    """
    n_labels = sums.shape[-1] // (3 * n_groups)
    counts = sums.reshape(*sums.shape[:-1], 3, n_groups, n_labels)
    right, true, predicted = np.moveaxis(counts, -3, 0)
    f1 = 2 * right / np.maximum(true + predicted, 1)
    return {
        "accuracy": ratio(right.sum(axis=-1), true.sum(axis=-1)),
        "macro_f1": ratio(f1.sum(axis=-1), (true > 0).sum(axis=-1)),
    }


def accuracy(rows: pd.DataFrame) -> float:
    """The share of rows predicted rightly; NaN for no rows."""
    return float((rows["gold"] == rows["predicted"]).mean())


def macro_f1(rows: pd.DataFrame) -> float:
    """The mean F1 of the L1s in `gold`; NaN for no rows."""
    tallies = class_tallies(rows[["gold", "predicted"]].assign(writer=0), gold_labels(rows))
    return float(from_tallies(tallies.sum(axis=0))["macro_f1"][0])


def summary(rows: pd.DataFrame, only: Sequence[str] = ()) -> dict[str, float]:
    """Compute `n`, `writers`, and `accuracy` and `macro_f1`, each with its `_low` and `_high`.

    With `only`, the scores are those of just these L1s. Other rows still count against their
    precision.
    """
    table = summary_by(rows.assign(everything=0), "everything", only)
    if table.empty:
        return dict.fromkeys(SUMMARY, float("nan")) | {"n": 0, "writers": 0}
    return {name: table[name].iloc[0].item() for name in SUMMARY}


def summary_by(rows: pd.DataFrame, by: str, only: Sequence[str] = ()) -> pd.DataFrame:
    """Compute a `summary` for each value of the column `by`. Rows without a value are left out.

    The table has the column `by`, sorted, and those of `SUMMARY`.
    """
    needed = list(dict.fromkeys([by, "writer", "gold", "predicted"]))
    rows = rows.loc[rows[by].notna(), needed]
    if rows.empty:
        return pd.DataFrame(columns=[by, *SUMMARY])
    groups, names = pd.factorize(rows[by], sort=True)
    labels = list(only) or gold_labels(rows)

    sizes = tally(rows["writer"], groups, len(names), rows["gold"].isin(labels))
    writers = _count_writers(sizes)
    table = pd.DataFrame({by: names, "n": sizes.sum(axis=0).astype(int), "writers": writers})

    tallies = class_tallies(rows, labels, groups, len(names))
    scores = from_tallies(tallies.sum(axis=0), len(names))
    resampled = from_tallies(resample(tallies), len(names))
    for metric in scores:
        _add_estimate(table, metric, scores[metric], resampled[metric], writers)
    return table[table["n"] > 0].reset_index(drop=True)


def per_class(rows: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """Compute each L1's precision, recall and F1.

    The columns are `label, n, n_predicted`, and `precision, recall, f1`, each with its `_low` and
    `_high`. Precision is NaN for an L1 that is never predicted, and recall for one that never
    occurs.
    """
    tallies = class_tallies(rows, labels)
    sums = tallies.sum(axis=0)
    _, n_true, n_predicted = np.split(sums.astype(int), 3)
    table = pd.DataFrame({"label": list(labels), "n": n_true, "n_predicted": n_predicted})

    scores = _class_scores(sums)
    resampled = _class_scores(resample(tallies))
    _, true_writers, predicted_writers = np.split(_count_writers(tallies), 3)
    for metric in scores:
        writers = predicted_writers if metric == "precision" else true_writers
        _add_estimate(table, metric, scores[metric], resampled[metric], writers)
    return table


def model_scores(predictions: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Compute each model's `summary`. The columns are `model` and those of `SUMMARY`."""
    return pd.DataFrame([{"model": name, **summary(rows)} for name, rows in predictions.items()])


def baselines(rows: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """Compute the `accuracy` and `macro_f1` of guessing, in the rows `chance` and `majority`.

    Chance is one in the number of labels. The majority baseline always answers with `label`, the
    commonest L1 of the rows.
    """
    commonest = rows["gold"].value_counts().sort_index().idxmax()
    constant = rows[["gold"]].assign(predicted=commonest)
    chance = 1 / len(labels)
    return pd.DataFrame(
        {
            "label": [None, commonest],
            "accuracy": [chance, accuracy(constant)],
            "macro_f1": [chance, macro_f1(constant)],
        },
        index=["chance", "majority"],
    )


def _class_scores(sums: np.ndarray) -> dict[str, np.ndarray]:
    right, true, predicted = np.split(sums, 3, axis=-1)
    return {
        "precision": ratio(right, predicted),
        "recall": ratio(right, true),
        "f1": ratio(2 * right, true + predicted),
    }


def _add_estimate(
    table: pd.DataFrame, metric: str, values: np.ndarray, resampled: np.ndarray, writers: np.ndarray
) -> None:
    """Give a table the column `metric`, and its interval in `<metric>_low` and `<metric>_high`."""
    low, high = rate_interval(values, resampled, writers)
    table[metric] = values
    table[f"{metric}_low"] = low
    table[f"{metric}_high"] = high


def _count_writers(tallies: sparse.csr_array) -> np.ndarray:
    """Count the writers who have anything in each column."""
    return np.bincount(tallies.indices, minlength=tallies.shape[1])
