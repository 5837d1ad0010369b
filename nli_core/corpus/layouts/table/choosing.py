"""Choosing the tables in a folder, archive or workbook that hold essays, and stacking them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from nli_core.corpus import columns as roles
from nli_core.corpus.columns import CORPUS_ROLES, TableError, key, split_in
from nli_core.corpus.formats import documents, tables
from nli_core.corpus.formats.files import Files, stem
from nli_core.corpus.formats.tables.grid import Table, stack
from nli_core.corpus.labels import LabelMap
from nli_core.corpus.layouts.table.essay_files import file_column
from nli_core.corpus.layouts.table.form_headers import columns_by_content, remove_further_headers
from nli_core.corpus.messages import listing, quoted
from nli_core.errors import Advice, L1LensError, Message, Option
from nli_core.formatting.wording import counted
from nli_core.languages import family_of
from nli_core.options import ReadOptions


def chosen_columns(options: ReadOptions) -> dict[str, str | None]:
    """The column that the user named for each role."""
    return {role.name: getattr(options, role.option.name) for role in CORPUS_ROLES}


def file_named(files: Files, wanted: str) -> list[str]:
    """The files whose path ends in `wanted`."""
    return [name for name in files.names if f"/{name}".endswith(f"/{wanted}")]


def find_table(files: Files, options: ReadOptions, joined: Table | None) -> Table | None:
    """The table to read, stacked if it comes in parts; None if the corpus is in no table."""
    known = roles.known_keys(CORPUS_ROLES, chosen_columns(options))
    found, failures = [], []
    for name in _table_names(files, options):
        try:
            found += tables.read_tables(files, name, options, known)
        except L1LensError as error:
            failures.append((name, error))
    found = [t for t in found if not joined or (t.header, t.rows) != (joined.header, joined.rows)]
    for table in found:
        remove_further_headers(table)
    if files.kind == "file" and len(found) == 1 and not found[0].sheet:
        return found[0]

    # Each table with its columns of essays and of L1s. Tables with both are preferred.
    fits = [(table, *_essay_columns(files, table, options)) for table in found]
    with_text = [(table, text, l1) for table, text, l1 in fits if text]
    usable = [fit for fit in with_text if fit[2]] or with_text
    # Beside folders of essays, a table that labels no essays is someone's notes.
    essay_files = files.with_suffix(*documents.SUFFIXES)
    folders = {name.rpartition("/")[0] for name in essay_files} - {""}
    labelled = any(l1 for *_, l1 in usable) or (usable and joined)
    if len(folders) > 1 and not labelled and not options.table:
        return None
    for name, failure in failures:
        if not usable or split_in(stem(name)) or _is_sibling_of(name, usable[0][0]):
            raise failure  # Going on would lose a part of the corpus unnoticed.
    if not found or (not usable and joined and essay_files):
        return None
    usable = usable or fits
    parts = [table for table, *_ in usable]
    _check_alike(usable, found)
    table = _stacked(parts, options, has_l1=bool(usable[0][2] or joined))
    others = [one for one in found if all(one is not part for part in parts)]
    table.notes.insert(0, _what_was_read(parts, others))
    table.notes.extend(Message("Left out: ", error.message) for _, error in failures[:3])
    return table


def _table_names(files: Files, options: ReadOptions) -> list[str]:
    if files.kind == "file":
        return files.names
    names = files.with_suffix(*tables.SUFFIXES)
    if not options.table:
        return [name for name in names if stem(name) == "PELIC_compiled"] or names
    matches = file_named(files, options.table)
    if len(matches) != 1:
        raise TableError(
            f"{quoted(options.table)} names {counted(len(matches), 'file')} in "
            f"{quoted(files.title)}. Give ",
            Option("table"),
            f" one of {listing(matches or names, 12)}.",
            absent=None if matches else Option("table", options.table),
        )
    return matches


def _is_sibling_of(name: str, part: Table) -> bool:
    one, other = PurePosixPath(name), PurePosixPath(part.name)
    return (one.parent, one.suffix) == (other.parent, other.suffix)


def _essay_columns(files: Files, table: Table, options: ReadOptions) -> tuple[str, str]:
    """The keys of the columns that seem to hold a table's essays and its L1, or ""."""
    chosen = chosen_columns(options)
    guessed = columns_by_content(table, chosen)

    def column(role: roles.Role) -> str:
        if chosen[role.name]:
            return key(roles.find_column(table.header, chosen[role.name] or "") or "")
        named = [name for tier in roles.named_for(role, table.header) for name in tier]
        candidates = guessed.get(role.name) or named
        return key(candidates[0]) if candidates else ""

    return column(roles.TEXT) or key(file_column(files, table) or ""), column(roles.L1)


def _check_alike(usable: Sequence[tuple[Table, str, str]], found: Sequence[Table]) -> None:
    """Stop unless the tables have the same column for every role."""
    known = roles.known_keys(CORPUS_ROLES, {}) - {"split"}
    shapes = {
        (text, l1, frozenset(set(map(key, table.header)) & known if text else table.header))
        for table, text, l1 in usable
    }
    if len(shapes) > 1:
        titles, option = _titles_and_option(found)
        raise L1LensError(
            f"There are several {option.name}s, and their columns differ: {listing(titles, 12)}. "
            "Give them the same headers to read them as one, ",
            Advice("name each as a corpus of its own", "make each a corpus of its own"),
            ", or choose one with ",
            option,
            ". If another holds the writers' L1s, add it with ",
            Option("join"),
            ".",
        )


def _titles_and_option(parts: Sequence[Table]) -> tuple[list[str], Option]:
    """What tells the parts apart, and the option that chooses one."""
    if len({part.name for part in parts}) == 1 and all(part.sheet for part in parts):
        return [part.sheet or "" for part in parts], Option("sheet")
    return [part.title for part in parts], Option("table")


def _stacked(parts: Sequence[Table], options: ReadOptions, *, has_l1: bool) -> Table:
    """One table, with a column for what the parts' names say: their split, or their L1."""
    titles, option = _titles_and_option(parts)
    names = titles if option.name == "sheet" else [_without_suffix(title) for title in titles]
    constants: dict[str, Sequence[str]] = {}
    if all(roles.find_column(part.header, option.name) is None for part in parts):
        constants[option.name] = names
    splits = [split_in(stem(title)) or split_in(title) or "" for title in titles]
    if len(parts) > 1 and all(splits):
        constants["split"] = splits
    elif any(splits) and len(parts) > 1 and options.split_column is None:
        raise L1LensError(
            f"Only some of the {option.name}s are named for a split: {listing(titles, 12)}. Put "
            "train, dev or test in every name, choose one with ",
            option,
            ", or read them all without a split with ",
            Option("split_column", "none"),
            ".",
        )
    l1s = None if has_l1 or options.l1_column else _as_l1s(names, options.labels)
    if l1s:
        constants["l1"] = l1s
        parts[-1].notes.append(f"Each {option.name}'s name was taken for its L1.")
    return stack(parts, constants) if l1s or len(parts) > 1 else parts[0]


def _without_suffix(title: str) -> str:
    """A table's title, such as "a.xlsx, Spring", without the suffix of its file."""
    return re.sub(r"\.\w+(,(?= )|$)", "", title)


def _as_l1s(names: Sequence[str], labels: Mapping[str, str] | None) -> Sequence[str] | None:
    """The names, or the part in which they differ, if most of those are languages."""
    words = [re.split(r"[/_\s.-]+", name) for name in names]
    in_all = set(words[0]).intersection(*words)
    own = [" ".join(word for word in each if word not in in_all) for each in words]
    mapping = LabelMap(labels)
    for choice in ([name.rpartition("/")[2] for name in names], own):
        if 2 * sum(bool(mapping.get(n) or family_of(n)) for n in choice) > len(names):
            return choice
    return None


def _what_was_read(parts: Sequence[Table], others: Sequence[Table]) -> Message:
    titles, option = _titles_and_option([*parts, *others])
    stacked = " as one table" if len(parts) > 1 else ""
    left = f", and not {listing(titles[len(parts) :])}" if others else ""
    ending = Message("; ", option, " chooses one.") if len(titles) > 1 else "."
    return Message(f"Read {listing(titles[: len(parts)], 8)}{stacked}{left}", ending)
