"""Adding the columns of a second table, such as each writer's L1, by a key that both have."""

import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from nli_core.corpus import columns as roles
from nli_core.corpus.collecting import clean_value
from nli_core.corpus.columns import CORPUS_ROLES, TableError, key
from nli_core.corpus.formats.files import Files, open_files
from nli_core.corpus.formats.tables import Table, frame_table, is_frame, read_tables
from nli_core.corpus.formats.tables.grid import check_size, stack, unique_names
from nli_core.corpus.layouts.table.choosing import chosen_columns, file_named
from nli_core.corpus.layouts.table.form_headers import remove_further_headers
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.writers import normalise_id
from nli_core.errors import L1LensError, Message, Option
from nli_core.formatting.wording import counted
from nli_core.options import ReadOptions

UNMATCHED = "not in the joined table"
DISPUTED = "joined rows disagree"
_UNNAMED = re.compile(r"(column|Unnamed:) \d+")
"""What this package and pandas call a column that has no header."""


@dataclass
class Joined:
    """A table after any join, with the columns that both tables had and those that were added."""

    table: Table
    shared: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    faults: dict[int, tuple[str, str]] = field(default_factory=dict)
    """By a row's number, why its added cells may be empty, and its key."""


def table_to_join(files: Files, options: ReadOptions) -> Table | None:
    """The table that `join` names: a DataFrame, a path, or a file or sheet of the corpus."""
    if options.join is None:
        return None
    if is_frame(options.join):
        return frame_table(options.join, "joined DataFrame")
    if not isinstance(options.join, str | os.PathLike):
        raise L1LensError(Option("join"), " takes a table's path or a DataFrame.")
    wanted = os.fspath(options.join)
    inside = file_named(files, wanted)
    if len(inside) == 1 and files.kind != "file":
        return _read_roster(files, inside[0], options)
    if os.path.isfile(wanted):  # noqa: PTH113 - unlike Path's, it is false for an overlong name
        with open_files(Path(wanted)) as other:
            if other.kind == "file":
                return _read_roster(other, other.names[0], options)
    elif files.kind == "file" and files.with_suffix(".xlsx", ".xlsm") and not Path(wanted).suffix:
        return _read_roster(files, files.names[0], options, sheet=wanted)
    raise L1LensError(
        f"There is no table {quoted(wanted, 200)}. Give ", Option("join"), " one table's file."
    )


def _read_roster(files: Files, name: str, options: ReadOptions, sheet: str | None = None) -> Table:
    """A file's table. Of sheets, the likeliest to describe writers, and any with its header."""
    known = roles.known_keys(CORPUS_ROLES, chosen_columns(options) | {"key": options.join_on})
    sheets = read_tables(files, name, ReadOptions(encoding=options.encoding, sheet=sheet), known)
    for one in sheets:
        remove_further_headers(one)

    def fit(table: Table) -> tuple[bool, int]:
        has_l1 = any(roles.named_for(roles.L1, table.header))
        return has_l1, len(set(map(key, table.header)) & known)

    best = max(sheets, key=fit)
    alike = [one for one in sheets if one.header == best.header]
    return best if len(alike) == 1 else stack(alike, {})


def join(table: Table, other: Table, join_on: str | None) -> Joined:
    """`table` with the columns of `other`. No row is added or lost, and mismatches are noted."""
    keys = set(map(key, other.header)) - {""}
    shared = [one for one in table.header if key(one) in keys and not _UNNAMED.fullmatch(one)]
    ours, theirs = _key_columns(table, other, join_on, shared)
    added = [column for column in other.header if column != theirs]
    header = unique_names([*table.header, *added])
    check_size(table.name, len(table.rows), len(header))

    rows: dict[str, list[list[str]]] = defaultdict(list)
    place = other.header.index(theirs)
    for _, cells in other.rows:
        rows[clean_value(cells[place]) or ""].append(cells[:place] + cells[place + 1 :])
    rows.pop("", None)
    # A key that is spelled otherwise matches too, unless it could mean two of the table's keys.
    uses = Counter(map(normalise_id, rows))
    spelled = {normalise_id(value): value for value in rows if uses[normalise_id(value)] == 1}
    agreed = {value: _agreed(found) for value, found in rows.items()}
    disputed = {value: None for value, cells in agreed.items() if None in cells}

    result = Joined(replace(table, header=header, rows=[]), shared, header[len(table.header) :])
    result.table.captions = other.captions | table.captions
    at, used = table.header.index(ours), set()
    for number, cells in table.rows:
        value = clean_value(cells[at]) or ""
        match = value if value in rows else spelled.get(normalise_id(value), "")
        used.add(match)
        if not match or match in disputed:
            result.faults[number] = (DISPUTED if match else UNMATCHED, value)
        more = agreed.get(match, [None] * len(added))
        result.table.rows.append((number, cells + [cell or "" for cell in more]))
    if table.rows and not any(used):
        raise TableError(
            f"No value of {quoted(ours)}, such as {listing(table.sample(ours)[:3])}, is in "
            f"{quoted(other.title)}, which has {listing(list(rows)[:3]) or 'none'}. "
            "Name the column that matches with ",
            Option("join_on"),
            ".",
            shared_columns=shared,
        )
    title, notes = quoted(other.title), result.table.notes
    notes += [*other.notes, f"Joined {title} on {quoted(ours)}."]
    unmatched = [value for reason, value in result.faults.values() if reason == UNMATCHED]
    repeated = [value for value in rows if len(rows[value]) > 1]
    unused = [value for value in rows if value not in used]
    if unmatched:
        notes.append(
            f"Found no match in {title} for {counted(len(unmatched), 'row')}: "
            f"{listing(dict.fromkeys(unmatched))}."
        )
    if repeated:
        outcome = f"Cells that disagree count as empty, for {listing(disputed)}."
        notes.append(
            f"{title} has {counted(len(repeated), 'repeated key')}: {listing(repeated)}. "
            + (outcome if disputed else "Their rows agree.")
        )
    if unused:
        notes.append(
            f"No essay matches {counted(len(unused), 'key')} of {title}: {listing(unused, 3)}."
        )
    return result


def _key_columns(
    table: Table, other: Table, join_on: str | None, shared: list[str]
) -> tuple[str, str]:
    """The column of each table to match on: the one that is named, or the one that they share."""
    names = [join_on] if join_on in table.header else (join_on or "").split("=", 1)
    if not join_on and len(shared) == 1:
        names = shared
    ours = roles.find_column(table.header, names[0].strip())
    theirs = roles.find_column(other.header, names[-1].strip())
    if ours and theirs:
        return ours, theirs
    if shared and not join_on:
        problem = f"The corpus and {quoted(other.title)} share several columns: {listing(shared)}."
    else:
        lack = f"{quoted(join_on)} is not a column of both" if join_on else "No column is in both"
        problem = (
            f"{lack} tables: the corpus has {listing(table.header, 12)}, and "
            f"{quoted(other.title)} has {listing(other.header, 12)}."
        )
    remedy = Message(" Name the one to match on with ", Option("join_on"), ", as OURS=THEIRS")
    raise TableError(problem, remedy, " if its names differ.", shared_columns=shared)


def _agreed(rows: list[list[str]]) -> list[str | None]:
    """The cell that one key's rows have in each column, or None where they disagree."""
    columns = [
        {cell.strip().casefold(): cell for cell in column if clean_value(cell)}
        for column in zip(*rows, strict=True)
    ]
    return [next(iter(cells.values()), "") if len(cells) < 2 else None for cells in columns]
