"""Several tables with the same columns as one."""

from collections.abc import Mapping, Sequence

from nli_core.corpus.columns import key
from nli_core.corpus.formats.tables.grid import Table, check_size, unique_names


def stack(parts: Sequence[Table], constants: Mapping[str, Sequence[str]]) -> Table:
    """The rows of `parts`, one below the other, under all of their columns.

    `constants` are further columns, each with one value for each part. They replace any of the
    same name.
    """
    names: dict[str, str] = {}
    for part in parts:
        for identity, column in _identities(part).items():
            names.setdefault(identity, column)
    names = {identity: name for identity, name in names.items() if identity not in constants}
    table = Table(parts[0].name, unique_names([*names.values(), *constants]), [])
    check_size(table.name, sum(len(part.rows) for part in parts), len(table.header))
    for at, part in enumerate(parts):
        table.notes.extend(note for note in part.notes if note not in table.notes)
        table.captions = part.captions | table.captions
        table.further_headers.extend(part.further_headers)
        own = [values[at] for values in constants.values()]
        for number, row in part.records(_identities(part)):
            table.rows.append((len(table.rows) + 1, [*(row.get(n, "") for n in names), *own]))
            table.places[len(table.rows)] = part.place(number)
    return table


def _identities(table: Table) -> dict[str, str]:
    """Each column under a name that is the same in another table, however it is spelled there."""
    return dict(zip(unique_names(map(key, table.header)), table.header, strict=True))
