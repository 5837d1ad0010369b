"""Reading any kind of table as a header and rows of strings."""

from collections.abc import Set

from nli_core.corpus.formats.files import Files
from nli_core.corpus.formats.tables.delimited import read_delimited
from nli_core.corpus.formats.tables.grid import Table
from nli_core.corpus.formats.tables.records import frame_table, is_frame, read_json, read_parquet
from nli_core.corpus.messages import parsing, quoted
from nli_core.errors import Advice, L1LensError
from nli_core.options import ReadOptions

__all__ = ["SUFFIXES", "Table", "frame_table", "is_frame", "read_tables"]

_UNREAD = (".ods", ".numbers", ".xlsb", ".sav", ".dta", ".rds", ".rdata")
_DOCUMENTS = (".docx", ".odt", ".rtf", ".pdf", ".cha", ".conll", ".conllu", ".textgrid", ".ann")
_JSON = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", *_JSON)


def read_tables(files: Files, name: str, options: ReadOptions, known: Set[str]) -> list[Table]:
    """Read a file's table or sheets, by its content where that shows its kind.

    `known` are likely headers.
    """
    head, lower = files.read(name, 256), name.lower()
    if head.startswith(b"version https://git-lfs"):
        raise L1LensError(
            f"{quoted(name)} is a Git LFS pointer, not the data: a plain clone leaves that out. "
            "Run `git lfs pull` in the clone",
            Advice(" or, for PELIC, `l1lens fetch pelic`.", "."),
        )
    if lower.endswith(_DOCUMENTS):
        raise L1LensError(
            f"{quoted(name)} is one document or annotated text, not a table. Name a table, or a "
            "folder with one subfolder of essays for each L1."
        )
    if lower.endswith(_UNREAD) or head.startswith(b"\xd0\xcf\x11\xe0"):
        raise L1LensError(
            f"{quoted(name)} is in a format that is not read, such as the old Excel's, or has a "
            "password. Save it as .xlsx or .csv."
        )
    if head.startswith(b"PK\x03\x04") or lower.endswith((".xlsx", ".xlsm")):
        from nli_core.corpus.formats.tables.excel import read_excel  # Slow to load.

        with parsing(name, "an Excel workbook"), files.open(name) as stream:
            return read_excel(name, stream, options.sheet, known)
    if head.startswith(b"PAR1") or lower.endswith(".parquet"):
        with parsing(name, "Parquet"), files.open(name) as stream:
            return [read_parquet(name, stream)]
    with parsing(name, "a table"), files.open(name) as stream:
        if lower.endswith(_JSON) or head.startswith(b'{"'):
            return [read_json(name, stream, options.encoding)]
        return [read_delimited(name, stream, options, known)]
