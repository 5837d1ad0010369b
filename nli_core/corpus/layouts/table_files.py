"""A table of metadata whose rows name the files that hold their essays."""

from collections import Counter

from nli_core.corpus import documents
from nli_core.corpus.collecting import NO_FILE, Collector
from nli_core.corpus.files import Files
from nli_core.corpus.layouts.folders import read_texts
from nli_core.corpus.messages import quoted
from nli_core.corpus.options import ReadOptions
from nli_core.corpus.tables import Table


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


def file_column(files: Files, table: Table) -> str | None:
    """The column that names each row's file, in a table of metadata beside its essays."""
    endings = {} if files.kind == "file" else _documents(files)
    hits = {
        column: len({_as_ending(cells[place]) for _, cells in table.rows} & endings.keys())
        for place, column in enumerate(table.header if endings else [])
    }
    best = max(hits, key=hits.__getitem__, default=None)
    return best if best and hits[best] > len(table.rows) / 2 else None


def with_texts(
    files: Files, rows: list[tuple[int, dict[str, str]]], options: ReadOptions, collector: Collector
) -> list[tuple[int, dict[str, str]]]:
    """Rows with the text of the file that each names."""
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
