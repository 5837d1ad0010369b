"""A table with one essay in each row, KUPA-KEYS and PELIC among them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from nli_core.corpus import columns as roles
from nli_core.corpus import documents, tables
from nli_core.corpus.collecting import NO_FILE, Collector, clean_value
from nli_core.corpus.columns import CORPUS_ROLES, TableError, key
from nli_core.corpus.files import Files, stem
from nli_core.corpus.layouts.folders import read_texts
from nli_core.corpus.layouts.known import KNOWN
from nli_core.corpus.layouts.splits import split_in, split_named
from nli_core.corpus.messages import counted, listing, quoted
from nli_core.corpus.options import NO_COLUMN, ReadOptions
from nli_core.corpus.tables import Table
from nli_core.corpus.types import Corpus
from nli_core.errors import L1LensError

PELIC_MIN_WORDS = 20

# A table with a preset's id, L1 and text columns, and one more of the others, is that corpus.
_PRESETS = {
    "kupa-keys": {
        "id": "id",
        "l1": "nativelang",
        "text": "answer",
        "writer": "id",
        "prompt": "prompt_id",
        "level": "cefr_h1",
    },
    "pelic": {
        "id": "answer_id",
        "l1": "L1",
        "text": "text",
        "writer": "anon_id",
        "prompt": "question_id",
        "level": "level_id",
    },
}
_SIGNATURES = {
    "kupa-keys": {"id", "nativelang", "answer", "promptid", "cefrh1"},
    "pelic": {"answerid", "anonid", "l1", "text", "version"},
}


def read(files: Files, options: ReadOptions) -> Corpus | None:
    """Read the table among `files`, or the train, dev and test tables, if there are any."""
    chosen = {role.name: getattr(options, f"{role.name}_column") for role in CORPUS_ROLES}
    table = _find(files, options, roles.known_keys(CORPUS_ROLES, chosen))
    if table is None:
        return None
    keys = {key(column) for column in table.header}
    layout = next((name for name, needed in _SIGNATURES.items() if needed <= keys), "table")
    for role, column in _PRESETS.get(layout, {}).items():
        if chosen[role] is None and key(column) in keys:
            chosen[role] = column
    columns = roles.assign(table.header, CORPUS_ROLES, chosen, table.notes)
    try:
        return _corpus(files, table, columns, layout, options)
    except L1LensError as error:
        raise TableError(str(error), table.header, columns) from error


def _find(files: Files, options: ReadOptions, known: set[str]) -> Table | None:
    names = files.names if files.single else files.with_suffix(*tables.SUFFIXES)
    if options.table and not files.single:
        matches = [name for name in files.names if f"/{name}".endswith(f"/{options.table}")]
        if len(matches) != 1:
            raise L1LensError(
                f"{quoted(options.table)} names {counted(len(matches), 'file')} in "
                f"{quoted(files.title)}. Give --table one of {listing(matches or names, 12)}."
            )
        return tables.read_table(files, matches[0], options, known)
    names = [name for name in names if stem(name) == "PELIC_compiled"] or names
    # Beside folders of essays, a table that labels no essays is someone's notes.
    optional = any("/" in name for name in files.with_suffix(*documents.SUFFIXES))
    found, failures = [], []
    for name in names:
        try:
            found.append(tables.read_table(files, name, options, known))
        except L1LensError as error:
            if split_in(stem(name)):  # Going on would lose a part of the corpus unnoticed.
                raise
            failures.append(error)
    usable = [table for table in found if _labels_essays(files, table, options)]
    if not usable and optional:
        return None
    if failures and not usable:
        raise failures[0]
    if not found:
        return None
    table = _joined(usable or found)
    table.notes.extend(f"Left out: {error}" for error in failures[:3])
    if not files.single:
        table.notes.insert(0, f"Read {listing(each.name for each in usable or found)}.")
    return table


def _labels_essays(files: Files, table: Table, options: ReadOptions) -> bool:
    keys = {key(column) for column in table.header}
    has_l1 = keys & roles.known_keys([roles.L1], {"l1": options.l1_column})
    has_text = keys & roles.known_keys([roles.TEXT], {"text": options.text_column})
    return bool((has_l1 and has_text) or (_file_column(files, table) and has_l1))


def _joined(parts: list[Table]) -> Table:
    """One table, with a split column if it comes as train, dev and test files."""
    if len(parts) == 1:
        return parts[0]
    splits = [split_in(stem(part.name)) or split_in(part.name) for part in parts]
    if None in splits or len(
        {stem(part.name) + str(s) for part, s in zip(parts, splits, strict=True)}
    ) < len(parts):
        raise L1LensError(
            f"There are several tables: {listing((part.name for part in parts), 12)}. Choose one "
            "with --table, or put train, dev or test in their names to read them as one corpus."
        )
    names = {key(column): column for part in reversed(parts) for column in part.header}
    names.pop("split", None)
    table = Table(parts[0].name, [*names.values(), "split"], [])
    for part, split in zip(parts, splits, strict=True):
        table.notes.extend(note for note in part.notes if note not in table.notes)
        for number, row in part.records({key(column): column for column in part.header}):
            table.rows.append((number, [*(row.get(name, "") for name in names), split or ""]))
    return table


def _documents(files: Files) -> dict[str, str]:
    """Essay files by each ending of their path that only one of them has."""
    endings = [
        (ending.casefold(), name)
        for name in files.with_suffix(*documents.SUFFIXES)
        for depth in range(name.count("/") + 1)
        for path in [name.split("/", depth)[-1]]
        for ending in (path, path.rpartition(".")[0])
    ]
    counts = Counter(ending for ending, _ in endings)
    return {ending: name for ending, name in endings if counts[ending] == 1}


def _as_ending(cell: str) -> str:
    return cell.strip().replace("\\", "/").removeprefix("./").casefold()


def _file_column(files: Files, table: Table) -> str | None:
    """The column that names each row's file, in a table of metadata beside its essays."""
    endings = {} if files.single else _documents(files)
    hits = {
        column: len({_as_ending(cells[place]) for _, cells in table.rows} & endings.keys())
        for place, column in enumerate(table.header if endings else [])
    }
    best = max(hits, key=hits.__getitem__, default=None)
    return best if best and hits[best] > len(table.rows) / 2 else None


def _corpus(
    files: Files, table: Table, columns: dict[str, str], layout: str, options: ReadOptions
) -> Corpus:
    default_words = PELIC_MIN_WORDS if layout == "pelic" else 0
    collector = Collector(default_words if options.min_words is None else options.min_words)
    collector.notes = table.notes
    wanted = dict(columns)
    if "text" not in columns and (column := _file_column(files, table)):
        wanted["file"] = column
        wanted.setdefault("id", column)
    roles.require(table.header, columns, *([] if "file" in wanted else [roles.TEXT]), roles.L1)
    if columns.get("text") == columns["l1"]:
        raise L1LensError(
            "The text and the L1 cannot be one column. Check --text-column and --l1-column."
        )
    if layout == "pelic":
        wanted["version"] = next(column for column in table.header if key(column) == "version")
    rows = list(table.records(wanted))
    if "file" in wanted:
        rows = _with_texts(files, rows, options, collector)

    kept = []
    for place, (number, row) in enumerate(rows, start=1):
        if row.get("version", "").strip() not in ("", "0", "1", "1.0"):
            collector.skip("revision of an earlier text")
            continue
        essay_id = clean_value(row.get("id")) or (f"row {place}" if "id" in row else str(place))
        details = (row.get("writer"), row.get("prompt"), row.get("level"))
        if collector.add(essay_id, row["text"], row["l1"], *details, clean_value(row.get("split"))):
            kept.append(number)
    _settle_splits(collector, kept, columns, options)
    _settle_ids(collector, kept, columns)
    about = KNOWN.get(layout, {"name": files.title})
    return collector.corpus(**about, layout=layout, header=table.header, columns=columns)


def _with_texts(
    files: Files, rows: list[tuple[int, dict[str, str]]], options: ReadOptions, collector: Collector
) -> list[tuple[int, dict[str, str]]]:
    endings = _documents(files)
    names = [endings.get(_as_ending(row["file"])) for _, row in rows]
    texts = read_texts(files, filter(None, names), options, collector)
    for _ in set(endings.values()) - set(names):
        collector.skip("file that the table does not list")
    complete = []
    for name, (number, row) in zip(names, rows, strict=True):
        if name is None:
            collector.skip(NO_FILE, f"There is no single file {quoted(row['file'])}.")
        elif name in texts:
            complete.append((number, row | {"text": texts[name]}))
    return complete


def _settle_splits(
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


def _settle_ids(collector: Collector, numbers: list[int], columns: Mapping[str, str]) -> None:
    """Drop rows that were pasted twice, and refuse an id that stands for two essays."""
    rows = {}
    for essay, number in zip(collector.essays, numbers, strict=True):
        if essay in rows:
            collector.skip("repeated row")
        rows.setdefault(essay, number)
    essays = list(rows)
    if len({essay.id for essay in essays}) < len(essays):
        seen: Counter[str] = Counter()
        if "id" in columns and columns["id"] == columns.get("writer"):
            ids = [f"{e.id}-{seen.update([e.id]) or seen[e.id]}" for e in essays]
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
