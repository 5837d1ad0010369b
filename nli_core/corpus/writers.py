"""Who wrote each essay. A person who counts as two can be on both sides of a split."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.types import Essay, Place
from nli_core.errors import Message, Option
from nli_core.languages import country_of, family_of
from nli_core.wording import counted

_POSSIBLE, _CLEAR = 2, 5
"""Values for each L1."""
_BY_CHANCE = 0.002


def loosely(value: str) -> str:
    """A key less what typing or a spreadsheet changes: its case, leading zeros and a final .0."""
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", value.casefold())


def could_be_writers(values: Sequence[str], golds: Sequence[str]) -> bool:
    """Whether there are many values, each on a few essays of one L1, given each essay's."""
    first: dict[str, str] = {}
    repeats = []
    for value, gold in zip(values, golds, strict=True):
        if value in first:
            repeats.append((first[value], gold))
        elif value:
            first[value] = gold
    sizes, named = Counter(golds), len(first) + len(repeats)
    if not repeats or len(first) < _POSSIBLE * len(set(first.values())):
        return False
    if 2 * named < len(values) or named > 2 * len(first) ** 2:
        return False
    chances = [sizes[l1] / len(golds) for l1, _ in repeats]
    differing = sum(l1 != gold for l1, gold in repeats)
    # Where one L1 has most essays, the values of any column keep to it.
    if differing > 0.1 * (len(repeats) - sum(chances)) or math.prod(chances) > _BY_CHANCE:
        return False
    # Countries and languages go with an L1 too.
    some = list(first)[:50]
    known = sum(bool(family_of(value) or country_of(value)) for value in some)
    return 3 * known < 2 * len(some)


def are_enough(values: Sequence[str], golds: Sequence[str]) -> bool:
    """Whether such values are too many to be classes or towns."""
    return len(set(values)) >= _CLEAR * len(set(golds))


def same_people(ours: Mapping[str, str], theirs: Mapping[str, str]) -> bool:
    """Whether the ids that two lists share mean the same people, given each id's L1 in both.

    They do if the L1 is the same throughout, but for a slip.
    """
    shared = ours.keys() & theirs.keys()
    differing = sum(ours[writer] != theirs[writer] for writer in shared)
    return differing <= max(len(shared) // 10, len(shared) > 2)


def tell_apart(essays: Sequence[Essay], places: Sequence[Place], notes: list[str]) -> list[Essay]:
    """The essays with one name for each person, and one person for each name."""
    writers = _by_table(essays, _one_name_each(essays, notes), places, notes)
    return [replace(essay, writer=name) for essay, name in zip(essays, writers, strict=True)]


def with_writers(essays: Sequence[Essay], notes: list[str], *, declined: bool) -> list[Essay]:
    """The essays, each with a writer. `declined` is the user's word that no column names them."""
    l1s = defaultdict(set)
    for essay in essays:
        if essay.writer:
            l1s[essay.writer].add(essay.l1)
    if mixed := [writer for writer in l1s if len(l1s[writer]) > 1]:
        notes.append(
            f"Found more than one L1 for {counted(len(mixed), 'writer')}: {listing(mixed, 3)}. "
            "Each essay keeps its own."
        )
    if l1s and (unnamed := sum(not essay.writer for essay in essays)):
        notes.append(f"No writer is named for {counted(unnamed, 'essay')}; each counts as its own.")
    elif not l1s and not declined:
        notes.append(
            Message(
                "No writers are named, so each essay counts as its own. If someone wrote "
                "several, scores will be too high; a table can name writers with ",
                Option("writer_column"),
                ".",
            )
        )
    # The prefix keeps the unnamed writer of essay 7 apart from writer 7.
    prefix = "writer of " if l1s else ""
    return [e if e.writer else replace(e, writer=prefix + e.id) for e in essays]


def _one_name_each(essays: Sequence[Essay], notes: list[str]) -> list[str]:
    """Writer `007` of one term is `7` in the next, which a spreadsheet saved."""
    first: dict[tuple[str, str], str] = {}
    names = [first.setdefault((loosely(e.writer), e.l1), e.writer) for e in essays]
    for essay, name in zip(essays, names, strict=True):
        if essay.writer != name:
            notes.append(
                f"Writers who differ only as {quoted(name)} and {quoted(essay.writer)} do, and "
                "have the same L1, count as one."
            )
            break
    return names


def _by_table(
    essays: Sequence[Essay], writers: list[str], places: Sequence[Place], notes: list[str]
) -> list[str]:
    """The writers of stacked tables, kept apart where each table numbers its own."""
    tables: dict[str, dict[str, str]] = defaultdict(dict)
    for essay, writer, place in zip(essays, writers, places, strict=True):
        if writer and place.row is not None:
            tables[place.file].setdefault(loosely(writer), essay.l1)
    recurring = Counter(writer for l1s in tables.values() for writer in l1s)
    if not (shared := sum(count > 1 for count in recurring.values())):
        return writers

    # Each table goes on with the numbering that it shares most writers with, or begins its own.
    numberings: dict[str, dict[str, str]] = {}
    follows = {}
    for title, l1s in tables.items():
        fits = {n: len(l1s.keys() & own) for n, own in numberings.items() if same_people(l1s, own)}
        follows[title] = max(fits, key=fits.__getitem__, default=title)
        numberings.setdefault(follows[title], {}).update(l1s)
    found = f"Several tables have the same writer ids ({shared:,} of {len(recurring):,})"
    if len(numberings) == 1:
        notes.append(
            f"{found}, with the same L1s, so they were taken for the same people. If they are "
            "not, give each table as a corpus of its own."
        )
        return writers

    names = [
        writer and f"{follows[place.file]}:{writer}"
        for writer, place in zip(writers, places, strict=True)
    ]
    # A text that two tables have under one id shows that this id is one person after all.
    first: dict[tuple[str, str], str] = {}
    merged: dict[str, str] = {}
    for essay, writer, name in zip(essays, writers, names, strict=True):
        if (earlier := first.setdefault((writer, essay.text), name)) != name:
            merged[name] = merged.get(earlier, earlier)
    notes.append(
        f"{found}, but with other L1s, so they were taken for different people, as in "
        f"{quoted(next(filter(None, names)))}."
    )
    return [merged.get(name, name) for name in names]
