"""Reading a corpus from a table with one essay in each row, such as KUPA-KEYS or PELIC."""

from collections.abc import Iterable
from dataclasses import replace

from nli_core.corpus import columns as roles
from nli_core.corpus.collecting import Collector, clean_text, clean_value
from nli_core.corpus.columns import CORPUS_ROLES, YES_OR_NO, key, understood
from nli_core.corpus.formats.files import Files, safe_name
from nli_core.corpus.formats.tables import Table
from nli_core.corpus.layouts.known import KNOWN
from nli_core.corpus.layouts.table.choosing import chosen_columns, find_table
from nli_core.corpus.layouts.table.corrected import (
    offer_corrected_column,
    read_corrections,
    rows_of_further_correctors,
)
from nli_core.corpus.layouts.table.essay_files import file_column, with_texts
from nli_core.corpus.layouts.table.form_headers import (
    columns_by_content,
    prose_notes,
    remove_further_headers,
)
from nli_core.corpus.layouts.table.html_cells import plain_texts
from nli_core.corpus.layouts.table.ids_and_splits import settle_ids, settle_splits
from nli_core.corpus.layouts.table.joining import Joined, join, table_to_join
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.types import Corpus, Correction, Essay
from nli_core.corpus.writers import (
    OR_NO_WRITERS,
    find_writer_column,
    identify_writers,
    l1s_by_writer,
)
from nli_core.errors import L1LensError, Option
from nli_core.options import ReadOptions

PELIC_MIN_WORDS = 20

# The columns of published corpora that the usual names would not settle. The signatures have them.
_PRESETS = {
    "kupa-keys": {"writer": "id", "prompt": "prompt_id", "level": "cefr_h1"},
    "pelic": {"id": "answer_id", "writer": "anon_id"},
}
# A table with all of these columns is that corpus.
_SIGNATURES = {
    "kupa-keys": {"id", "nativelang", "answer", "promptid", "cefrh1"},
    "pelic": {"answerid", "anonid", "l1", "text", "version"},
}


def read(files: Files, options: ReadOptions) -> Corpus | None:
    """Read the table or tables among `files`, if there are any."""
    other = table_to_join(files, options)
    table = find_table(files, options, other)
    if table:
        return _read(files, table, other, options)
    if other:  # Joined to a folder of essays, a table lists their files.
        return _read(files, other, None, options, _listing_column(files, other, options))
    return None


def read_given(table: Table, options: ReadOptions) -> Corpus:
    """Read a table that came from no file."""
    files = Files(table.name, {}, "file")
    remove_further_headers(table)
    return _read(files, table, table_to_join(files, options), options)


def _read(
    files: Files, table: Table, other: Table | None, options: ReadOptions, listed: str | None = None
) -> Corpus:
    """Join `other` to `table`, and read the result. `listed` is a column that names files."""
    with understood(header=table.header):
        joined = join(table, other, options.join_on) if other else Joined(table)
    keys = set(map(key, joined.table.header))
    layout = next((name for name, needed in _SIGNATURES.items() if needed <= keys), "table")
    with understood(header=joined.table.header, shared_columns=joined.shared):
        columns, listed = _find_columns(files, joined.table, layout, options, listed)
        with understood(columns=columns):
            return _build_corpus(files, joined, columns, listed, layout, options)


def _listing_column(files: Files, table: Table, options: ReadOptions) -> str:
    """The column of a joined table that names the essays' files or folders."""
    named = (options.join_on or "").rpartition("=")[2]
    with understood(header=table.header):
        column = roles.column_named(table.header, named, Option("join_on"))
    column = column or file_column(files, table)
    if column:
        return column
    raise L1LensError(
        f"No column of {quoted(table.title)} names the files or folders in {quoted(files.title)}, "
        f"such as {listing(files.names[:3])}. Add one, and give that table to ",
        Option("join"),
        ".",
    )


def _find_columns(
    files: Files, table: Table, layout: str, options: ReadOptions, listed: str | None
) -> tuple[dict[str, str], str | None]:
    """The column for each role, and the one that names files if the essays are in those."""
    chosen = chosen_columns(options) | {"corrected": options.corrected_column or ""}
    for name, column in _PRESETS.get(layout, {}).items():
        if chosen[name] is None:
            chosen[name] = column
    if not (listed or chosen["text"] or any(roles.named_for(roles.TEXT, table.header))):
        listed = file_column(files, table)
    if listed:
        chosen["text"] = ""
    by_content = columns_by_content(table, chosen)
    columns = roles.assign(table.header, CORPUS_ROLES, chosen, table.notes, by_content)
    roles.require(table.header, columns, *([] if listed else [roles.TEXT]), roles.L1)
    return columns, listed


def _build_corpus(
    files: Files,
    joined: Joined,
    columns: dict[str, str],
    listed: str | None,
    layout: str,
    options: ReadOptions,
) -> Corpus:
    """Turn the rows into essays, once each role has its column."""
    table = joined.table
    collector = Collector(options, PELIC_MIN_WORDS if layout == "pelic" else 0)
    notes = collector.notes = table.notes
    for place in table.further_headers:
        collector.skip("further header row", place)
    keep = Option("keep_columns")
    asked = {n: roles.column_named(table.header, n, keep) for n in options.keep_columns or ()}
    kept = {safe_name(name): column for name, column in asked.items() if column}
    _keep_texts_apart(columns, kept.values())
    wanted = columns | {f"kept {name}": column for name, column in kept.items()}
    if layout == "pelic":
        wanted["version"] = next(column for column in table.header if key(column) == "version")
    if options.corrected_column is None and not listed:
        wanted |= offer_corrected_column(table, columns["text"], notes)
    if listed:
        records = list(table.records({"id": listed, "file": listed} | wanted))
        records = with_texts(files, table, records, options, collector)
    else:
        notes += prose_notes(table, columns, chosen=bool(options.text_column))
        records = list(table.records(wanted))
        texts = plain_texts([row["text"] for _, row in records], notes, options)
        for (_, row), text in zip(records, texts, strict=True):
            row["text"] = text

    rows = [row for _, row in records]
    further_correctors = rows_of_further_correctors(rows, notes)
    corrections: list[Correction | None] = [None] * len(rows)
    if "corrected" in columns:
        corrections = read_corrections(rows, columns["corrected"], notes, options)
    needed = [role for role in ("text", "l1") if columns.get(role) in joined.added]
    for at, (number, row) in enumerate(records):
        place = table.place(number)
        if row.get("version", "").strip() not in ("", "0", "1", "1.0"):
            collector.skip("revision of an earlier text", place)
        elif at in further_correctors:
            collector.skip("another corrector's row", place)
        elif number in joined.faults and not all(row[role] for role in needed):
            reason, value = joined.faults[number]
            empty = "text" not in needed and collector.why_unusable(clean_text(row["text"]))
            collector.skip(empty or reason, place, value)
        else:
            fallback = f"row {at + 1}" if "id" in row else str(at + 1)
            essay = Essay(
                id=clean_value(row.get("id")) or fallback,
                text=row["text"],
                l1=row["l1"],
                writer=row.get("writer", ""),
                prompt=row.get("prompt"),
                level=row.get("level"),
                split=clean_value(row.get("split")),
                kept=tuple((name, clean_value(row[f"kept {name}"])) for name in kept),
                correction=corrections[at],
            )
            collector.add(place, essay)

    def settle() -> None:
        settle_splits(collector, columns, options)
        if options.writer_column is None:
            _settle_writer_column(table, columns, collector)
        collector.essays = identify_writers(collector.essays, collector.places, notes)
        settle_ids(collector, columns)

    corpus = collector.corpus(
        **KNOWN.get(layout, {"name": files.title}),
        settle=settle,
        layout=layout,
        header=table.header,
        columns=columns,
        shared_columns=joined.shared,
    )
    others = [c for c in table.header if c not in columns.values() and table.sample(c)]
    return replace(corpus, other_columns=others)


def _settle_writer_column(table: Table, columns: dict[str, str], collector: Collector) -> None:
    """Look for the writers among all columns, unless the one that is named for them has people."""
    essays, named = collector.essays, columns.get("writer", "")
    l1s = l1s_by_writer(essays)
    # A value such as "non-native" has many essays, of more L1s than any person has.
    spans_l1s = len(l1s) < min(10, len(essays) / 10) and any(len(own) > 2 for own in l1s.values())
    holds_answers = spans_l1s or set(map(key, l1s)) <= YES_OR_NO
    mixed = sum(len(own) > 1 for own in l1s.values())
    is_doubtful = 2 * mixed > len(l1s) or len(l1s) == 2
    # A header such as "student" may ask whether the writer is one, or of what.
    if not holds_answers and not (is_doubtful and key(named) in roles.WRITER.vague.split()):
        return
    rows = {table.place(number): cells for number, cells in table.rows}
    own = [rows[place] for place in collector.places]
    # The parts of a split each number their essays from 1.
    taken = {column for role, column in columns.items() if role != "id" or "split" in columns}
    free = {name: at for at, name in enumerate(table.header) if name not in taken}
    candidates = ((name, [cells[at] for cells in own]) for name, at in free.items())
    column = find_writer_column(candidates, essays, collector.places, collector.notes)
    if column:
        columns["writer"] = column
        writers = [clean_value(cells[free[column]]) or "" for cells in own]
        collector.essays = [replace(e, writer=w) for e, w in zip(essays, writers, strict=True)]
    elif l1s and (holds_answers or (mixed and len(l1s) < 10)):
        raise L1LensError(
            f"{quoted(named)} does not seem to name the writers, since it holds only "
            f"{listing(l1s)}. Name their column with ",
            roles.WRITER.option,
            OR_NO_WRITERS,
        )


def _keep_texts_apart(columns: dict[str, str], kept: Iterable[str]) -> None:
    """Stop if the essays' column has a second use, which would put text in a run without text."""
    uses = [(Option(f"{role}_column"), column) for role, column in columns.items()]
    for option, column in [*uses, *((Option("keep_columns"), column) for column in kept)]:
        for role in (roles.TEXT, roles.CORRECTED):
            if column == columns.get(role.name) and option != role.option:
                problem = f"{quoted(column)} holds {role.meaning}, and can be nothing else. Check "
                raise L1LensError(problem, role.option, " and ", option, ".")
