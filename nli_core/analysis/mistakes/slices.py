"""Testing slices of a model's predictions, to find those in which it goes wrong.

A slice is the essays that share something, such as a prompt or a trait. It may have lower accuracy
than the rest, or a pull: other L1s' essays in it are taken for one L1 more often.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nli_core.analysis.inference.rates import group_rates, overall_rate
from nli_core.analysis.inference.stratified import Outcome, log_p_more_often
from nli_core.analysis.mistakes.candidates import Slice
from nli_core.analysis.mistakes.filters import is_right
from nli_core.analysis.mistakes.kept_columns import categories_with_blank, facets

FALSE_DISCOVERY_RATE = 0.05

COLUMNS = [
    *("slice", "essays", "writers", "accuracy", "other_accuracy"),
    *("pulled_to", "share", "other_share", "q"),
    *("p", "significant", "effect", "explained_by", "expected_accuracy", "low", "high"),
    *("n", "share_n", "share_low", "share_high", "source", "change", "phrase"),
]
"""The columns of `rank_slices`. `Run.slices` describes them."""

# The values of `effect`.
PULL = "pull"
LOWER_ACCURACY = "lower accuracy"

_STILL_CLEAR = np.log(0.001)
"""A slice whose log p stays below this beside a stronger slice is a finding of its own."""
_MOST_FINDINGS_COMPARED = 20


def accuracy_by(predictions: pd.DataFrame, column: str) -> pd.DataFrame:
    """Score each value of a column, as `value, n, writers, accuracy, low, high`."""
    rows = predictions if column in facets(predictions) else predictions[:0]
    own = categories_with_blank(rows[column]).cat
    rates = group_rates(own.codes.to_numpy(), is_right(rows), _writers(rows))
    table = rates.assign(value=own.categories, accuracy=rates["rate"]).reset_index(drop=True)
    return table[["value", "n", "writers", "accuracy", "low", "high"]]


def largest(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """The `most` values of an `accuracy_by` table that have the most rows, in their order."""
    return table.nlargest(most, "n").sort_index()


def rank_slices(
    predictions: pd.DataFrame, labels: Sequence[str], slices: Sequence[Slice]
) -> pd.DataFrame:
    """Test each slice for lower accuracy and for a pull towards one L1, the strongest first.

    Both tests compare rows of the same true L1, and allow for rows that share a writer. Tags are
    corrected apart from the other slices, so tagging an essay changes no other row.
    """
    answers = _Answers(predictions, labels)
    tags = [one for one in slices if one.source == "tag"]
    others = [one for one in slices if one.source != "tag"]
    tables = [_test_together(answers, group) for group in (others, tags) if group]
    if not tables:
        return pd.DataFrame(columns=COLUMNS).astype({"q": float, "significant": bool})
    table = pd.concat(tables).sort_values(["q", "log_weighted_p"], kind="stable", ignore_index=True)
    return table[COLUMNS]


def findings(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of `rank_slices` that stand out by themselves.

    Tags never count: people mostly tag the essays that the model got wrong.
    """
    stands_alone = table["significant"] & table["explained_by"].isna()
    return table[stands_alone & (table["source"] != "tag")]


class _Answers:
    """A model's predictions as numbers, with the outcomes that slices are tested for."""

    def __init__(self, predictions: pd.DataFrame, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        self.gold = pd.Index(labels).get_indexer(predictions["gold"])
        self.predicted = pd.Index(labels).get_indexer(predictions["predicted"])
        self.right = is_right(predictions)
        self.writers = _writers(predictions)
        self.essays = pd.factorize(predictions["id"])[0]
        self._all = self._tally(np.arange(len(predictions)))

    def outcome(self, pulled_to: int | None) -> Outcome:
        """Say what a test counts, within each true L1.

        That is the answer `pulled_to` among the other L1s' rows or, if it is None, a wrong answer.
        """
        if pulled_to is None:
            return Outcome(~self.right, self.gold, self.writers, len(self.labels))
        strata = np.where(self.gold == pulled_to, -1, self.gold)
        return Outcome(self.predicted == pulled_to, strata, self.writers, len(self.labels))

    def gains_most(self, one: Slice) -> int | None:
        """The L1 whose share of other L1s' rows rises most in a slice; None if none rises."""
        inside, outside = self._shares(one)
        gains = np.nan_to_num(inside - outside)
        return int(gains.argmax()) if gains.max() > 0 else None

    def describe(self, one: Slice, pulled_to: int | None) -> dict[str, Any]:
        """A slice's sizes and rates."""
        writers = pd.factorize(self.writers[one.rows])[0]
        accuracy = overall_rate(self.right[one.rows], writers)
        inside = self._tally(one.rows)
        rows, right, _ = inside  # By true L1.
        other_rows, other_right, _ = self._all - inside
        with np.errstate(invalid="ignore"):  # An L1 that lies wholly inside is its own standard.
            usual = np.where(other_rows > 0, other_right / other_rows, right / rows)
        figures = {
            "slice": one.name,
            "phrase": one.phrase,
            "source": one.source,
            "change": one.change,
            "n": len(one.rows),
            "essays": len(np.unique(self.essays[one.rows])),
            "writers": writers.max() + 1,
            "accuracy": accuracy["rate"],
            "low": accuracy["low"],
            "high": accuracy["high"],
            "other_accuracy": other_right.sum() / other_rows.sum(),
            "expected_accuracy": np.nansum(rows * usual) / rows.sum(),
        }
        if pulled_to is None:
            return figures
        others = self.gold[one.rows] != pulled_to
        share = overall_rate(self.predicted[one.rows][others] == pulled_to, writers[others])
        _, shares_outside = self._shares(one)
        return figures | {
            "pulled_to": self.labels[pulled_to],
            "share": share["rate"],
            "share_n": share["n"],
            "share_low": share["low"],
            "share_high": share["high"],
            "other_share": shares_outside[pulled_to],
        }

    def _tally(self, rows: np.ndarray) -> np.ndarray:
        """Count each L1's rows, its right answers, and other L1s' rows that are taken for it."""
        gold = self.gold[rows]
        predicted = self.predicted[rows]
        right = self.right[rows]
        wrong_answers = predicted[~right & (predicted >= 0)]
        parts = (gold, gold[right], wrong_answers)
        return np.array([np.bincount(part, minlength=len(self.labels)) for part in parts])

    def _shares(self, one: Slice) -> list[np.ndarray]:
        """Compute how often other L1s' rows are taken for each L1, in a slice and outside it."""
        inside = self._tally(one.rows)
        shares = []
        for rows, _, taken_for in (inside, self._all - inside):
            with np.errstate(invalid="ignore"):
                shares.append(taken_for / (rows.sum() - rows))
        return shares


def _test_together(answers: _Answers, slices: Sequence[Slice]) -> pd.DataFrame:
    """Test slices under one correction for many tests, and return their rows."""
    gainers = [answers.gains_most(one) for one in slices]
    for_accuracy = _log_p(answers, slices, [None] * len(slices))
    # The L1 was chosen by looking at the answers, so its p-value pays for all the L1s.
    for_pull = _log_p(answers, slices, gainers) + np.log(len(answers.labels))
    is_pull = for_pull < for_accuracy
    log_p = np.minimum(for_pull, for_accuracy) + np.log(2)  # The better of two tests pays for both.

    # Benjamini and Hochberg's correction, weighted, over the best slice of each group.
    weights = np.array([one.weight for one in slices])
    log_weighted_p = pd.Series(log_p - np.log(weights / weights.sum()))
    groups = [one.group or one.name for one in slices]
    strongest_first = log_weighted_p.sort_values(kind="stable")
    best = strongest_first.groupby(pd.Series(groups)).head(1).index.to_numpy()
    ranks = np.arange(1, len(best) + 1)
    q = np.exp(log_weighted_p[best].to_numpy()) / ranks
    q = np.minimum.accumulate(q[::-1])[::-1].clip(max=1)  # No q is above a weaker slice's.

    records = [answers.describe(slices[place], gainers[place]) for place in best]
    table = pd.DataFrame(records).reindex(columns=COLUMNS)
    table = table.assign(
        q=q,
        p=np.exp(log_p[best]).clip(max=1),
        log_weighted_p=log_weighted_p[best].to_numpy(),
        significant=q <= FALSE_DISCOVERY_RATE,
        effect=np.where(is_pull[best], PULL, LOWER_ACCURACY),
    )
    significant = best[table["significant"]]
    outcomes = [gainers[place] if is_pull[place] else None for place in significant]
    explained = _explained_by(answers, [slices[place] for place in significant], outcomes)
    table["explained_by"] = pd.Series(explained, dtype="str")
    return table.astype({"pulled_to": "str", "change": "str", "share_n": "Int64"})


def _log_p(
    answers: _Answers,
    slices: Sequence[Slice],
    pulled_to: Sequence[int | None],
    within: Slice | None = None,
) -> np.ndarray:
    """Each slice's log p for a pull towards its L1 or, where that is None, for lower accuracy.

    With `within`, rows are compared only with those on the same side of that slice.
    """
    outcomes = {label: answers.outcome(label) for label in set(pulled_to)}
    split = None if within is None else within.rows
    counts = [
        outcomes[label].counts(one.rows, split)
        for one, label in zip(slices, pulled_to, strict=True)
    ]
    return log_p_more_often(np.array(counts))


def _explained_by(
    answers: _Answers, slices: Sequence[Slice], pulled_to: Sequence[int | None]
) -> list[str | None]:
    """For each significant slice, strongest first, the stronger one that accounts for it.

    If capitals pull the answers, so does whatever goes with capitals. Such a slice no longer stands
    out once essays in capitals are compared only with each other.
    """
    explained: list[str | None] = [None] * len(slices)
    if len(slices) < 2:
        return explained
    alone = _log_p(answers, slices, pulled_to)
    waiting = list(range(len(slices)))
    for _ in range(_MOST_FINDINGS_COMPARED):
        if len(waiting) < 2:
            break
        stronger = slices[waiting.pop(0)]
        weaker = [slices[place] for place in waiting]
        beside = _log_p(answers, weaker, [pulled_to[place] for place in waiting], stronger)
        for place, log_p in zip(waiting, beside, strict=True):
            if log_p > max(alone[place] / 2, _STILL_CLEAR):
                explained[place] = stronger.name
        waiting = [place for place in waiting if explained[place] is None]
    return explained


def _writers(rows: pd.DataFrame) -> np.ndarray:
    return pd.factorize(rows["writer"], use_na_sentinel=False)[0]
