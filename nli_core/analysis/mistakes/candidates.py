"""Listing the slices that are worth testing: by metadata, by traits, by length and by tags."""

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

# The correction for many tests is weighted. A plain trait weighs 1, and each of these shares its
# weight among its slices.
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
    """Its weight in the correction for many tests. A heavier slice passes more easily."""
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
        writers_inside, counts = np.unique(writers[one.rows], return_counts=True)
        n_wholly_inside = (counts == rows_by_writer[writers_inside]).sum()
        n_outside = len(rows_by_writer) - n_wholly_inside
        return len(writers_inside) >= least and n_outside >= least

    columns = {name: categories_with_blank(predictions[name]) for name in facets(predictions)}
    columns = {name: column for name, column in columns.items() if column.nunique() > 1}
    found = []
    for name, column in columns.items():
        values = filter(testable, _by_values({name: column}))
        found += _share_weight(list(values), _WEIGHT_OF_A_COLUMN)

    if traits is not None:
        measured = traits.set_index("id").reindex(predictions["id"])
        topics = [one for one in _by_topic(measured["topic"]) if not _repeats(one, found)]
        for key in measured.columns.intersection(list(TRAITS)):
            found += filter(testable, _by_trait(TRAITS[key], measured[key].to_numpy(float)))
        found += _share_weight(list(filter(testable, topics)), _WEIGHT_OF_ALL_TOPICS)
    found += filter(testable, _by_length(predictions["n_tokens"]))
    found += filter(testable, _by_order_of_writing(predictions))

    already_found = {one.rows.tobytes() for one in found}
    pairs = [
        one
        for one in _by_pairs({"gold": predictions["gold"], **columns})
        if testable(one, MIN_WRITERS_OF_PAIR) and one.rows.tobytes() not in already_found
    ]
    found += _share_weight(pairs, _WEIGHT_OF_ALL_PAIRS, most=0.1)
    found += filter(testable, _by_tag(predictions["id"], tags or {}))
    return found


def _share_weight(slices: list[Slice], weight: float, most: float = 0.75) -> list[Slice]:
    """Divide `weight` equally among the slices, but give none more than `most`."""
    return [replace(one, weight=min(weight / len(slices), most)) for one in slices]


def _by_values(columns: Mapping[str, pd.Series]) -> Iterator[Slice]:
    """A slice for each value of a column, or for each pair of values of two."""
    groups = pd.DataFrame(columns).groupby(list(columns), observed=True).indices
    for key, rows in groups.items():
        if len(rows) >= MIN_WRITERS:
            values = key if isinstance(key, tuple) else (key,)
            parts = [f"{title_of(name)} {one}" for name, one in zip(columns, values, strict=True)]
            yield Slice(", ".join(parts), f"with {' and '.join(parts)}", rows, "metadata")


def _by_pairs(columns: Mapping[str, pd.Series]) -> Iterator[Slice]:
    """A slice for each pair of values of any two columns."""
    for first, second in combinations(columns, 2):
        yield from _by_values({first: columns[first], second: columns[second]})


def _text_slice(name: str, members: np.ndarray, weight: float = 1.0, group: str = "") -> Slice:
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
        found.append(_text_slice(trait.present, values > 0, 1.0, upper_group))
    if trait.absent and np.mean(known == 0) <= 0.5:  # Otherwise these are just the usual essays.
        found.append(_text_slice(trait.absent, values == 0, absent_weight, lower_group))
    for share in _ENDS:
        if trait.high:
            least = _round_bound(np.quantile(known, 1 - share, method="higher"), np.floor)
            name = f"{trait.high} ({least:g} or more {trait.unit})"
            if least > 0:
                found.append(_text_slice(name, values >= least, end_weight, upper_group))
        if trait.low:
            most = _round_bound(np.quantile(known, share, method="lower"), np.ceil)
            name = f"{trait.low} ({most:g} or fewer {trait.unit})"
            if most > 0:
                found.append(_text_slice(name, values <= most, end_weight, lower_group))
    distinct: dict[bytes, Slice] = {}
    for one in found:
        distinct.setdefault(one.rows.tobytes(), replace(one, change=trait.change))
    yield from distinct.values()


def _round_bound(value: float, direction: np.ufunc) -> float:
    """Round a bound to few digits, so that a slice's name says exactly which essays it holds."""
    if value >= 20:
        scale = 1
    elif value >= 1:
        scale = 10
    else:
        scale = 100
    return float(direction(round(value * scale, 4)) / scale)


def _by_length(n_tokens: pd.Series) -> Iterator[Slice]:
    length = Trait(None, high="Long", low="Short", unit="tokens")
    for one in _by_trait(length, n_tokens.astype(float).to_numpy()):
        yield replace(one, phrase=f"that are {one.phrase}", source="metadata")


def _by_order_of_writing(predictions: pd.DataFrame) -> Iterator[Slice]:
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
        yield _text_slice(f"On the topic “{topic}”", (topics == topic).to_numpy(bool))


def _repeats(one: Slice, others: Sequence[Slice]) -> bool:
    """Whether a slice and one of the others hold much the same rows."""
    for other in others:
        shared = len(np.intersect1d(one.rows, other.rows, assume_unique=True))
        if shared >= _SAME_AS_METADATA * (len(one.rows) + len(other.rows) - shared):
            return True
    return False


def _by_tag(ids: pd.Series, tags: Mapping[str, Sequence[str]]) -> Iterator[Slice]:
    for tag in sorted({tag for own in tags.values() for tag in own}):
        tagged = ids.isin([essay for essay, own in tags.items() if tag in own])
        yield replace(_text_slice(f"Tagged “{tag}”", tagged.to_numpy(bool)), source="tag")
