"""Finding the writers' column by what it holds, where no header says which it is."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from nli_core.corpus.collecting import clean_value
from nli_core.corpus.columns import WRITER, TableError
from nli_core.corpus.formats.tables import Table
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.options import NO_COLUMN
from nli_core.corpus.writers import loosely
from nli_core.errors import Message, Option
from nli_core.languages import country_of, family_of, is_missing, normalise_label

# With fewer values for each L1 than the first, a column is no list of writers. With fewer than
# the second, it may as well list classes or towns.
_POSSIBLE, _CLEAR = 2, 5
_BY_CHANCE = 0.002
_LONGEST_ID = 100


def find_writers(table: Table, columns: Mapping[str, str]) -> str | None:
    """The free column that has many values, each on a few rows of one L1. Stops if in doubt."""
    l1s = {typed: normalise_label(typed).casefold() for typed in set(table.column(columns["l1"]))}
    l1s = {typed: l1 for typed, l1 in l1s.items() if not is_missing(typed)}
    labels = [l1s.get(typed) for typed in table.column(columns["l1"])]
    # A row that was pasted twice repeats in every column, and says nothing of any.
    texts = table.column(columns["text"]) if "text" in columns else range(len(labels))
    rows = list({text: at for at, text in enumerate(texts) if text != "" and labels[at]}.values())
    golds = [labels[at] or "" for at in rows]
    found = {}
    for column in table.header:
        cells = list(map(table.column(column).__getitem__, rows))
        distinct = len(set(cells))
        # Most columns are ruled out quickly: nothing repeats, or the repeats cross L1s.
        crossing = len(set(zip(cells, golds, strict=True))) - distinct - len(l1s)
        if column not in columns.values() and 5 * max(crossing, 0) < len(cells) - distinct:
            tidy = {cell: loosely(clean_value(cell[:_LONGEST_ID]) or "") for cell in set(cells)}
            if _behaves_like_writers(values := [tidy[cell] for cell in cells], golds):
                found[column] = values
    if not found:
        return None
    # A name and an address are one choice, since they sort the rows alike.
    best, values = max(found.items(), key=lambda item: len(set(item[1])))
    groups = len(set(values))
    alike = all(len(set(other)) > 0.9 * groups for other in found.values())
    none = Option(WRITER.option.name, NO_COLUMN)
    if alike and groups >= _CLEAR * len(set(golds)):
        table.notes.append(
            Message(
                f"{quoted(best)} was taken for the writer, since each of its {groups:,} values has "
                "a few essays of one L1. If it is not, name another with ",
                WRITER.option,
                ", or say that there is none with ",
                none,
                ".",
            )
        )
        return best
    raise TableError(
        Message(
            f"{listing(found)} could name the writers: each value has a few essays of one L1. "
            "Scores are too high unless a writer's essays stay together, so name them with ",
            WRITER.option,
            ", or say that there is none with ",
            none,
            ".",
        ),
        table.header,
        columns,
    )


def _behaves_like_writers(values: Sequence[str], golds: Sequence[str]) -> bool:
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
