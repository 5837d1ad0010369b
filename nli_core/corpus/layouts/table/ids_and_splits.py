"""Checking a table's split and its ids, once all of its rows are read."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count

from nli_core.corpus.collecting import Collector
from nli_core.corpus.columns import split_named
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.types import Place
from nli_core.errors import L1LensError, Option
from nli_core.options import NO_COLUMN, ReadOptions


def settle_splits(collector: Collector, columns: dict[str, str], options: ReadOptions) -> None:
    """Turn the split column's cells, which the essays hold so far, into train, dev and test."""
    cells = [essay.split for essay in collector.essays]
    parts = [split_named(cell or "") for cell in cells]
    if not any(parts) and (options.split_column is None or not any(cells)):
        if any(cells):
            collector.notes.append(
                f"{quoted(columns['split'])} does not say train, dev or test, so it is ignored."
            )
        columns.pop("split", None)
    elif "train" not in parts and parts.count(None) == cells.count(None) > 0:
        collector.notes.append("Rows with an empty split are used for training.")
        parts = [part or "train" for part in parts]
    elif None in parts:
        at = parts.index(None)
        place = collector.places[at]
        found = quoted(cells[at] or "") if cells[at] else "nothing"
        raise L1LensError(
            f"Row {place.row} has {found} in the column {quoted(columns['split'])} of "
            f"{quoted(place.file)}, where train, dev or test is expected. Fill it in, or use "
            "folds with ",
            Option("split_column", NO_COLUMN),
            ".",
        )
    collector.essays = [replace(e, split=p) for e, p in zip(collector.essays, parts, strict=True)]


def settle_ids(collector: Collector, columns: Mapping[str, str]) -> None:
    """Drop rows that were pasted twice, and refuse an id that stands for two essays."""
    collector.drop(list(_repeats(collector, numbered="id" not in columns)))
    essays, places = collector.essays, collector.places
    if len({essay.id for essay in essays}) == len(essays):
        return
    if "id" in columns and columns["id"] == columns.get("writer"):  # Number each writer's essays.
        counters: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
        ids = [f"{essay.id}-{next(counters[essay.id])}" for essay in essays]
    else:  # Each part of a split, each writer or each table may number its own essays.
        ids = ["-".join(filter(None, (e.split, e.writer, e.id))) for e in essays]
        if len(set(ids)) < len(ids) and len({place.file for place in places}) > 1:
            tables = (re.sub(r"\.\w+(?=, |$)", "", place.file) for place in places)
            ids = [f"{table}-{i}" for table, i in zip(tables, ids, strict=True)]
    if len(set(ids)) < len(ids):
        repeated = Counter(ids).most_common(1)[0][0]
        first, second, *_ = (at for at, essay_id in enumerate(ids) if essay_id == repeated)
        raise L1LensError(
            f"Rows {places[first].row} and {places[second].row} of "
            f"{listing(dict.fromkeys([places[first].file, places[second].file]))} differ but have "
            f"the same id, {quoted(essays[first].id)}. If that column is the writer, give it to ",
            Option("writer_column"),
            ". Otherwise name another with ",
            Option("id_column"),
            ", or number the rows with ",
            Option("id_column", NO_COLUMN),
            ".",
        )
    collector.notes.append(f"Ids repeat, so they were extended, as in {quoted(ids[0])}.")
    collector.essays = [replace(essay, id=i) for essay, i in zip(essays, ids, strict=True)]


def _repeats(collector: Collector, *, numbered: bool) -> Iterator[tuple[str, str] | None]:
    """For each essay, a reason to skip it if it repeats an earlier row, id included.

    With `numbered`, the table has no ids, and only a row of an earlier table counts.
    """
    first: dict[tuple[str | None, ...], Place] = {}
    for essay, place in zip(collector.essays, collector.places, strict=True):
        content = (essay.text, essay.l1, essay.writer, essay.prompt, essay.level, essay.split)
        earlier = first.setdefault(content if numbered else (essay.id, *content), place)
        is_repeat = earlier.file != place.file if numbered else earlier != place
        yield ("repeated row", "") if is_repeat else None
