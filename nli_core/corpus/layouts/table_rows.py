"""What only shows once all of a table's rows are read: its split, and repeated ids."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count

from nli_core.corpus.collecting import Collector
from nli_core.corpus.layouts.splits import split_named
from nli_core.corpus.messages import quoted
from nli_core.corpus.options import NO_COLUMN, ReadOptions
from nli_core.corpus.types import Essay
from nli_core.errors import L1LensError


def settle_splits(
    collector: Collector, numbers: list[int], columns: dict[str, str], options: ReadOptions
) -> None:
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
        found = quoted(cells[at] or "") if cells[at] else "nothing"
        raise L1LensError(
            f"Row {numbers[at]} has {found} in the column "
            f"{quoted(columns['split'])}, where train, dev or test is expected. Fill it in, or "
            f"pass --split-column {NO_COLUMN} to use folds."
        )
    collector.essays = [replace(e, split=p) for e, p in zip(collector.essays, parts, strict=True)]


def settle_ids(collector: Collector, numbers: list[int], columns: Mapping[str, str]) -> None:
    """Drop rows that were pasted twice, and refuse an id that stands for two essays."""
    rows: dict[Essay, int] = {}
    for essay, number in zip(collector.essays, numbers, strict=True):
        if essay in rows:
            collector.skip("repeated row")
        rows.setdefault(essay, number)
    essays = list(rows)
    if len({essay.id for essay in essays}) < len(essays):
        if "id" in columns and columns["id"] == columns.get("writer"):
            counters: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
            ids = [f"{essay.id}-{next(counters[essay.id])}" for essay in essays]
        else:  # Each part of a split, or each writer, may number its own essays.
            ids = ["-".join(filter(None, (e.split, e.writer, e.id))) for e in essays]
        if len(set(ids)) < len(ids):
            repeated = Counter(ids).most_common(1)[0][0]
            first, second, *_ = (e for e, i in zip(essays, ids, strict=True) if i == repeated)
            raise L1LensError(
                f"Rows {rows[first]} and {rows[second]} differ but have the same id, "
                f"{quoted(first.id)}. If that column names the writer, give it to "
                f"--writer-column. Otherwise name another with --id-column, or pass "
                f"--id-column {NO_COLUMN} to number the rows."
            )
        collector.notes.append(f"Ids repeat, so they were extended, as in {quoted(ids[0])}.")
        essays = [replace(essay, id=i) for essay, i in zip(essays, ids, strict=True)]
    collector.essays = essays
