"""A table with one essay in each row, KUPA-KEYS and PELIC among them."""

from nli_core.corpus import columns as roles
from nli_core.corpus.collecting import Collector, clean_value
from nli_core.corpus.columns import CORPUS_ROLES, TableError, key
from nli_core.corpus.files import Files
from nli_core.corpus.layouts.known import KNOWN
from nli_core.corpus.layouts.table_choice import find_table
from nli_core.corpus.layouts.table_files import file_column, with_texts
from nli_core.corpus.layouts.table_rows import settle_ids, settle_splits
from nli_core.corpus.options import ReadOptions
from nli_core.corpus.tables import Table
from nli_core.corpus.types import Corpus
from nli_core.errors import L1LensError

PELIC_MIN_WORDS = 20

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
# A table with all of these columns is that corpus.
_SIGNATURES = {
    "kupa-keys": {"id", "nativelang", "answer", "promptid", "cefrh1"},
    "pelic": {"answerid", "anonid", "l1", "text", "version"},
}


def read(files: Files, options: ReadOptions) -> Corpus | None:
    """Read the table among `files`, or the train, dev and test tables, if there are any."""
    chosen = {role.name: getattr(options, f"{role.name}_column") for role in CORPUS_ROLES}
    table = find_table(files, options, roles.known_keys(CORPUS_ROLES, chosen))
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


def _corpus(
    files: Files, table: Table, columns: dict[str, str], layout: str, options: ReadOptions
) -> Corpus:
    default_words = PELIC_MIN_WORDS if layout == "pelic" else 0
    collector = Collector(default_words if options.min_words is None else options.min_words)
    collector.notes = table.notes
    wanted = dict(columns)
    if "text" not in columns and (column := file_column(files, table)):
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
        rows = with_texts(files, rows, options, collector)

    kept = []
    for place, (number, row) in enumerate(rows, start=1):
        if row.get("version", "").strip() not in ("", "0", "1", "1.0"):
            collector.skip("revision of an earlier text")
            continue
        essay_id = clean_value(row.get("id")) or (f"row {place}" if "id" in row else str(place))
        details = (row.get("writer"), row.get("prompt"), row.get("level"))
        if collector.add(essay_id, row["text"], row["l1"], *details, clean_value(row.get("split"))):
            kept.append(number)
    settle_splits(collector, kept, columns, options)
    settle_ids(collector, kept, columns)
    about = KNOWN.get(layout, {"name": files.title})
    return collector.corpus(**about, layout=layout, header=table.header, columns=columns)
