"""Accuracy, precision, recall and F1, with 95% intervals that resample writers.

`rows` is a table of predictions with the columns `gold`, `predicted` and, for intervals,
`writer`. Macro-F1 averages over the L1s that occur in `gold`. Any other prediction, such as an
imported model's answer outside the labels, is an error and never a class of its own.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.analysis.inference.bootstrap import rate_interval, ratio, resample, tally

SUMMARY = [
    "n",
    "writers",
    *(f"{metric}{end}" for metric in ("accuracy", "macro_f1") for end in ("", "_low", "_high")),
]


def positions(values: pd.Series, labels: Sequence[str]) -> np.ndarray:
    """Each value's place in `labels`, or -1."""
    codes, names = pd.factorize(values, use_na_sentinel=False)
    return pd.Index(labels).get_indexer(names)[codes]


def gold_labels(rows: pd.DataFrame) -> list[str]:
    """The L1s that occur as the truth, in alphabetical order."""
    return sorted(rows["gold"].unique())


def class_tallies(
    rows: pd.DataFrame, labels: Sequence[str], groups: np.ndarray | int = 0, n_groups: int = 1
) -> sparse.csr_array:
    """Per writer: the right, true and predicted counts, flattened from (3, group, label)."""
    gold, predicted = positions(rows["gold"], labels), positions(rows["predicted"], labels)
    right = np.where(gold == predicted, gold, -1)
    width, offset = n_groups * len(labels), groups * len(labels)
    writers = pd.Series(pd.factorize(rows["writer"], sort=True, use_na_sentinel=False)[0])
    parts = [
        tally(writers, np.where(codes >= 0, codes + offset, -1), width)
        for codes in (right, gold, predicted)
    ]
    return sparse.hstack(parts, format="csr")


def from_tallies(sums: np.ndarray, n_groups: int = 1) -> dict[str, np.ndarray]:
    """Accuracy and macro-F1 per group from sums of `class_tallies`, along the last axis."""
    counts = sums.reshape(*sums.shape[:-1], 3, n_groups, sums.shape[-1] // (3 * n_groups))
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
    """`n`, `writers`, and `accuracy` and `macro_f1`, each with its `_low` and `_high`.

    With `only`, the scores are those L1s'. Other rows still count against their precision.
    """
    table = summary_by(rows.assign(everything=0), "everything", only)
    if table.empty:
        return dict.fromkeys(SUMMARY, float("nan")) | {"n": 0, "writers": 0}
    return {name: table[name].iloc[0].item() for name in SUMMARY}


def summary_by(rows: pd.DataFrame, by: str, only: Sequence[str] = ()) -> pd.DataFrame:
    """The `summary` of each value of the column `by`, sorted; rows without one are left out."""
    rows = rows.loc[rows[by].notna(), list(dict.fromkeys([by, "writer", "gold", "predicted"]))]
    if rows.empty:
        return pd.DataFrame(columns=[by, *SUMMARY])
    groups, names = pd.factorize(rows[by], sort=True)
    labels = list(only) or gold_labels(rows)
    tallies = class_tallies(rows, labels, groups, len(names))
    found = from_tallies(tallies.sum(axis=0), len(names))
    samples = from_tallies(resample(tallies), len(names))
    sizes = tally(rows["writer"], groups, len(names), rows["gold"].isin(labels))
    writers = _writers(sizes)
    table = pd.DataFrame({by: names, "n": sizes.sum(axis=0).astype(int), "writers": writers})
    for metric, value in found.items():
        low, high = rate_interval(value, samples[metric], writers)
        table[metric], table[f"{metric}_low"], table[f"{metric}_high"] = value, low, high
    return table[table["n"] > 0].reset_index(drop=True)


def per_class(rows: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """Per `label`: `n`, `n_predicted`, and `precision`, `recall`, `f1` with `_low` and `_high`.

    Precision is NaN for an L1 that is never predicted, and recall for one that never occurs.
    """
    tallies = class_tallies(rows, labels)
    sums, samples, writers = tallies.sum(axis=0), resample(tallies), np.split(_writers(tallies), 3)
    _, true, predicted = np.split(sums.astype(int), 3)
    table = pd.DataFrame({"label": list(labels), "n": true, "n_predicted": predicted})
    # Each is the right answers over the mean of some totals: the true (1) and the predicted (2).
    for metric, totals in (("precision", [2]), ("recall", [1]), ("f1", [1, 2])):
        value, drawn = (
            ratio(parts[0], np.mean([parts[total] for total in totals], axis=0))
            for parts in (np.split(sums, 3), np.split(samples, 3, axis=1))
        )
        low, high = rate_interval(value, drawn, writers[totals[0]])
        table[metric], table[f"{metric}_low"], table[f"{metric}_high"] = value, low, high
    return table


def model_scores(predictions: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The `summary` of each model's rows, with its name in `model`."""
    return pd.DataFrame([{"model": name, **summary(rows)} for name, rows in predictions.items()])


def baselines(rows: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """`accuracy` and `macro_f1` without reading a word, indexed by `chance` and `majority`.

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


def _writers(tallies: sparse.csr_array) -> np.ndarray:
    return np.bincount(tallies.indices, minlength=tallies.shape[1])
