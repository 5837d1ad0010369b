"""Checking that a run's files are whole and belong together, and naming the one at fault."""

import hashlib
import zlib
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nli_core.schema import RunInfo

_ESSAYS = "essays.parquet"
_COLUMNS = {
    _ESSAYS: {"id", "writer", "gold", "prompt", "level", "fold", "n_tokens", "checksum"},
    "documents.parquet": {"id", "writer", "fold", "model", "gold", "predicted", "n_tokens"},
    "sentences.parquet": {"id", "index", "start", "end", "n_tokens", "gold", "predicted"},
    "rankings.parquet": {"task", "rank", "bin", "family", "feature"},
    "texts.parquet": {"id", "text"},
}
_SHARED = ("writer", "gold", "fold", "checksum")
_FOREIGN = "it was changed, or comes from another run"
_UNREADABLE = (OSError, ValueError, pa.ArrowException)


def checksum(file: Path) -> str:
    """A file's size and CRC-32. That finds accidents, and is quick enough for every opening."""
    size = crc = 0
    with file.open("rb") as handle:
        for block in iter(lambda: handle.read(1 << 20), b""):
            size += len(block)
            crc = zlib.crc32(block, crc)
    return f"{size}:{crc:08x}"


def find_fault(path: Path, info: RunInfo) -> str | None:
    """What is wrong with the files of a run, beginning with the name of the one at fault."""
    sizes, recorded = info["files"], info.get("checksums", {})
    # A version that knows no checksums renews only the sizes when it adds to a run.
    sums = {n: recorded[n] for n in sizes if recorded.get(n, "").startswith(f"{sizes[n]}:")}
    required = "documents.parquet" if info["models"] else "texts.parquet"
    names = sorted({_ESSAYS, required, *sizes})
    faults = {name: _file_fault(path, name, sizes.get(name), sums.get(name)) for name in names}
    present = [name for name in names if (path / name).is_file()]
    foreign = [name for name in present if _FOREIGN in (faults[name] or "")]
    if len(foreign) > len(present) / 2:
        return f"run.json does not describe most of the files beside it, so {_FOREIGN}"
    for name, fault in faults.items():
        if fault:
            return f"{name} {fault}"
    if len(sums) == len(names):
        return None
    return next(_contradictions(path, info), None)


def _file_fault(path: Path, name: str, size: int | None, recorded: str | None) -> str | None:
    file = path / name
    try:
        if Path(name).name != name or not file.is_file():
            return "is missing"
        columns = pq.read_schema(file).names if file.suffix == ".parquet" else []
        lacking = _COLUMNS.get(name, set()) - set(columns)
        if lacking:
            return f"lacks the column “{min(lacking)}”"
        found = file.stat().st_size
        if size not in (None, found):
            return f"has {found:,} bytes instead of {size:,}, so {_FOREIGN}"
        if recorded is not None and recorded != checksum(file):
            return f"does not have its checksum, so {_FOREIGN}"
    except PermissionError:
        return "cannot be read without permission"
    except _UNREADABLE:
        return "cannot be read"
    return None


def _contradictions(path: Path, info: RunInfo) -> Iterator[str]:
    """Where there are no checksums: the tables that disagree with run.json or with each other."""
    tables = {}
    for name in dict.fromkeys([_ESSAYS, *(n for n in info["files"] if n.endswith(".parquet"))]):
        try:
            columns, table = _read_shared_columns(path / name)
        except _UNREADABLE:
            yield f"{name} cannot be read"
            return
        labels = {column[2:] for column in columns if column.startswith(("p_", "w_"))}
        labels |= _values(table, "gold")
        models = _values(table, "model") - {*info["models"], *info["sentence_models"]}
        unlisted = (labels - set(info["labels"])) or models
        if unlisted:
            yield f"{name} has “{min(unlisted)}”, which run.json does not list, so {_FOREIGN}"
        if "id" in table and name != "studies.parquet":  # Some of its ids are writers'.
            tables[name] = table
    essays = tables.pop(_ESSAYS).drop_duplicates("id").set_index("id")
    disputes = {name: _first_disagreement(table, essays) for name, table in tables.items()}
    for name, column in disputes.items():
        if column is None:
            continue
        others = [disputes[other] for other in tables if other != name and column in tables[other]]
        if others:
            odd_one = _ESSAYS if all(others) else name
            yield f"{odd_one} differs from the other tables in “{column}”, so {_FOREIGN}"
        else:
            yield f"{name} and {_ESSAYS} differ in “{column}”, so one is from another run"


def _read_shared_columns(file: Path) -> tuple[list[str], pd.DataFrame]:
    """A table's column names, and the columns that other tables share."""
    with pq.ParquetFile(file) as source:
        columns = source.schema_arrow.names
        wanted = [name for name in ("id", "model", "text", *_SHARED) if name in columns]
        table = source.read(wanted).to_pandas()
    if file.name == "texts.parquet":
        texts = table.pop("text").fillna("")
        table["checksum"] = [hashlib.sha256(text.encode()).hexdigest() for text in texts]
    return columns, table


def _values(table: pd.DataFrame, column: str) -> set[str]:
    return set(table[column].dropna().unique()) if column in table else set()


def _first_disagreement(table: pd.DataFrame, essays: pd.DataFrame) -> str | None:
    """The first column in which `table` says something else of an essay than `essays` does."""
    numbers, ids = table["id"].factorize()
    places = essays.index.get_indexer(ids)[numbers]
    if (places < 0).any():
        return "id"
    for column in (name for name in _SHARED if name in table):
        own, theirs = table[column].array, essays[column].array.take(places)
        known = ~(pd.isna(own) | pd.isna(theirs))
        if (own[known] != theirs[known]).any():
            return column
    return None
