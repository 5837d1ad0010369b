"""Finding the writers' column by what it holds, where no header says which it is."""

from collections.abc import Mapping

from nli_core.corpus.collecting import clean_value
from nli_core.corpus.columns import WRITER, TableError
from nli_core.corpus.formats.tables import Table
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.writers import are_enough, could_be_writers, loosely
from nli_core.errors import Message, Option
from nli_core.languages import is_missing, normalise_label
from nli_core.options import NO_COLUMN

_LONGEST_ID = 100


def find_writers(table: Table, columns: Mapping[str, str]) -> str | None:
    """The column that has many values, each on a few rows of one L1. Stops if in doubt."""
    l1s = {typed: normalise_label(typed).casefold() for typed in set(table.column(columns["l1"]))}
    l1s = {typed: l1 for typed, l1 in l1s.items() if not is_missing(typed)}
    labels = [l1s.get(typed) for typed in table.column(columns["l1"])]
    # A row that was pasted twice repeats in every column, and says nothing of any.
    texts = table.column(columns["text"]) if "text" in columns else range(len(labels))
    rows = list({text: at for at, text in enumerate(texts) if text != "" and labels[at]}.values())
    golds = [labels[at] or "" for at in rows]
    found, taken = {}, {column for role, column in columns.items() if role != "id"}
    for column in table.header:
        cells = list(map(table.column(column).__getitem__, rows))
        distinct = len(set(cells))
        # Most columns are ruled out quickly: nothing repeats, or the repeats cross L1s.
        crossing = len(set(zip(cells, golds, strict=True))) - distinct - len(l1s)
        if column not in taken and 5 * max(crossing, 0) < len(cells) - distinct:
            tidy = {cell: loosely(clean_value(cell[:_LONGEST_ID]) or "") for cell in set(cells)}
            if could_be_writers(values := [tidy[cell] for cell in cells], golds):
                found[column] = values
    if not found:
        return None
    # A name and an address are one choice, since they sort the rows alike.
    best, values = max(found.items(), key=lambda item: len(set(item[1])))
    groups = len(set(values))
    alike = all(len(set(other)) > 0.9 * groups for other in found.values())
    is_clear = alike and are_enough(values, golds)
    message = Message(
        f"{quoted(best)} was taken for the writer"
        if is_clear
        else f"{listing(found)} could name the writers",
        ", since each value has a few essays of one L1. Scores are too high unless a writer's "
        f"essays stay together. Name {'another' if is_clear else 'their'} column with ",
        WRITER.option,
        ", or say that there is none with ",
        Option(WRITER.option.name, NO_COLUMN),
        ".",
    )
    if not is_clear:
        raise TableError(message, table.header, columns)
    table.notes.append(message)
    return best
