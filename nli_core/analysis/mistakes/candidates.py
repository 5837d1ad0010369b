"""The slices that are worth testing: by metadata, by traits of the text, by length and by tags."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from nli_core.analysis.mistakes.kept_columns import categories_with_blank, facets
from nli_core.features.traits import TRAITS, Trait
from nli_core.schema import KEPT_PREFIX

MIN_WRITERS = 4
"""A slice is tested only if this many writers are in it, and this many outside it."""
MIN_WRITERS_OF_PAIR = 8
"""The same for a slice of two conditions, of which there are many."""

_ENDS = (0.5, 0.25, 0.1, 0.04)
"""The shares of the essays that are tried as the high or the low end of a graded trait."""
_SAME_AS_METADATA = 0.7
"""A topic that overlaps this much with a prompt or the like is only another name for it."""

# How many plain traits each of these is worth when the tests share their allowance of false alarms.
_WEIGHT_OF_A_COLUMN = 2.0
_WEIGHT_OF_ALL_TOPICS = 1.5
_WEIGHT_OF_ALL_PAIRS = 2.0


@dataclass(frozen=True, eq=False)
class Slice:
    """Some of a model's predictions."""

    name: str
    """Such as "Written in capitals"."""
    phrase: str
    """What follows "the essays" in a sentence, such as "written in capitals"."""
    rows: np.ndarray
    """Its row numbers in the predictions."""
    source: Literal["text", "metadata", "tag"]
    weight: float = 1.0
    """Its part of the allowance of false alarms, relative to the other slices'."""
    group: str = ""
    """Slices that cut one trait at different values share this, and only the best is listed."""
    change: str | None = None
    """The name of the change that tests it."""


def title_of(column: str) -> str:
    """What a column that slices is called in a sentence."""
    return "true L1" if column == "gold" else column.removeprefix(KEPT_PREFIX)


def candidate_slices(
    predictions: pd.DataFrame,
    traits: pd.DataFrame | None = None,
    tags: Mapping[str, Sequence[str]] | None = None,
) -> list[Slice]:
    """Every slice with enough writers to test. None depends on what the model answered.

    `predictions` has the kept columns, as from `with_kept`. `traits` is a run's table of them, and
    `tags` has each tagged essay's.
    """
    writers = pd.factorize(predictions["writer"], use_na_sentinel=False)[0]
    rows_by_writer = np.bincount(writers)

    def testable(one: Slice, least: int = MIN_WRITERS) -> bool:
        own, counts = np.unique(writers[one.rows], return_counts=True)
        wholly_inside = (counts == rows_by_writer[own]).sum()
        return min(len(own), len(rows_by_writer) - wholly_inside) >= least

    columns = {name: categories_with_blank(predictions[name]) for name in facets(predictions)}
    columns = {name: column for name, column in columns.items() if column.nunique() > 1}
    found = []
    for name, column in columns.items():
        values = filter(testable, _by_values({name: column}))
        found += _sharing(list(values), _WEIGHT_OF_A_COLUMN)

    if traits is not None:
        measured = traits.set_index("id").reindex(predictions["id"])
        topics = [one for one in _by_topic(measured["topic"]) if not _repeats(one, found)]
        for key in measured.columns.intersection(list(TRAITS)):
            found += filter(testable, _by_trait(TRAITS[key], measured[key].to_numpy(float)))
        found += _sharing(list(filter(testable, topics)), _WEIGHT_OF_ALL_TOPICS)
    found += filter(testable, _by_length(predictions["n_tokens"]))
    found += filter(testable, _by_place(predictions))

    pairs = [
        one
        for pair in combinations({"gold": predictions["gold"], **columns}.items(), 2)
        for one in _by_values(dict(pair))
        if testable(one, MIN_WRITERS_OF_PAIR)
    ]
    singles = {one.rows.tobytes() for one in found}
    pairs = [one for one in pairs if one.rows.tobytes() not in singles]
    found += _sharing(pairs, _WEIGHT_OF_ALL_PAIRS, most=0.1)
    return found + list(filter(testable, _by_tag(predictions["id"], tags or {})))


def _sharing(slices: list[Slice], weight: float, most: float = 0.75) -> list[Slice]:
    """The slices with `weight` shared among them."""
    return [replace(one, weight=min(weight / len(slices), most)) for one in slices]


def _by_values(columns: Mapping[str, pd.Series]) -> Iterator[Slice]:
    """A slice for each value of a column, or for each pair of values of two."""
    groups = pd.DataFrame(columns).groupby(list(columns), observed=True).indices
    for key, rows in groups.items():
        if len(rows) >= MIN_WRITERS:
            values = key if isinstance(key, tuple) else (key,)
            parts = [f"{title_of(name)} {one}" for name, one in zip(columns, values, strict=True)]
            yield Slice(", ".join(parts), f"with {' and '.join(parts)}", rows, "metadata")


def _named(name: str, members: np.ndarray, weight: float = 1.0, group: str = "") -> Slice:
    phrase = name[0].lower() + name[1:]
    return Slice(name, phrase, np.flatnonzero(members), "text", weight, group)


def _by_trait(trait: Trait, values: np.ndarray) -> Iterator[Slice]:
    """The essays that have a trait, those that lack it, and those at either end of its scale."""
    known = values[~np.isnan(values)]
    if not len(known):
        return
    upper_group = trait.present or trait.high
    lower_group = trait.absent or trait.low
    # A rate is mostly tested as present or not. Where that makes no sense, its ends weigh more.
    end_weight = 0.1 if trait.present else 0.25
    absent_weight = 0.25 if trait.high else 1.0
    found = []
    if trait.present:
        found.append(_named(trait.present, values > 0, 1.0, upper_group))
    if trait.absent and np.mean(known == 0) <= 0.5:  # Otherwise these are just the usual essays.
        found.append(_named(trait.absent, values == 0, absent_weight, lower_group))
    for share in _ENDS:
        if trait.high:
            least = _rounded(np.quantile(known, 1 - share, method="higher"), np.floor)
            name = f"{trait.high} ({least:g} or more {trait.unit})"
            if least > 0:
                found.append(_named(name, values >= least, end_weight, upper_group))
        if trait.low:
            most = _rounded(np.quantile(known, share, method="lower"), np.ceil)
            name = f"{trait.low} ({most:g} or fewer {trait.unit})"
            if most > 0:
                found.append(_named(name, values <= most, end_weight, lower_group))
    distinct: dict[bytes, Slice] = {}
    for one in found:
        distinct.setdefault(one.rows.tobytes(), replace(one, change=trait.change))
    yield from distinct.values()


def _rounded(value: float, direction: np.ufunc) -> float:
    """A bound with few digits, so that a slice's name says exactly which essays it holds."""
    digits = 0 if value >= 20 else 1 if value >= 1 else 2
    return float(direction(round(value * 10**digits, 4)) / 10**digits)


def _by_length(n_tokens: pd.Series) -> Iterator[Slice]:
    length = Trait(None, high="Long", low="Short", unit="tokens")
    for one in _by_trait(length, n_tokens.astype(float).to_numpy()):
        yield replace(one, phrase=f"that are {one.phrase}", source="metadata")


def _by_place(predictions: pd.DataFrame) -> Iterator[Slice]:
    """A writer's first essay in the corpus and their later ones, where writers have several."""
    essays = predictions.groupby("writer", dropna=False)["id"]
    is_first = (predictions["id"] == essays.transform("first")).to_numpy(bool)
    has_several = (essays.transform("nunique") > 1).to_numpy(bool)
    for name, phrase, members in (
        ("A writer's first essay", "that come first among their writer's", is_first & has_several),
        ("A writer's later essays", "that come after their writer's first", ~is_first),
    ):
        yield Slice(name, phrase, np.flatnonzero(members), "metadata", 0.25)


def _by_topic(topics: pd.Series) -> Iterator[Slice]:
    for topic in sorted(topics.dropna().unique()):
        yield _named(f"On the topic “{topic}”", (topics == topic).to_numpy(bool))


def _repeats(one: Slice, others: Sequence[Slice]) -> bool:
    for other in others:
        shared = len(np.intersect1d(one.rows, other.rows, assume_unique=True))
        if shared >= _SAME_AS_METADATA * (len(one.rows) + len(other.rows) - shared):
            return True
    return False


def _by_tag(ids: pd.Series, tags: Mapping[str, Sequence[str]]) -> Iterator[Slice]:
    for tag in sorted({tag for own in tags.values() for tag in own}):
        tagged = ids.isin([essay for essay, own in tags.items() if tag in own])
        yield replace(_named(f"Tagged “{tag}”", tagged.to_numpy(bool)), source="tag")
