"""Reading essays from files that a table names, one file or one writer's folder in each row."""

from collections import defaultdict

from nli_core.corpus.collecting import NO_FILE, Collector
from nli_core.corpus.columns import split_named
from nli_core.corpus.formats import documents
from nli_core.corpus.formats.files import Files
from nli_core.corpus.formats.tables import Table
from nli_core.corpus.layouts.folders import read_texts
from nli_core.corpus.messages import quoted
from nli_core.corpus.types import Place
from nli_core.languages import family_of
from nli_core.options import ReadOptions

Records = list[tuple[int, dict[str, str]]]


class _EssayFiles:
    """The essay files, by whatever a table may call them.

    That is an ending of a path that only one file has, or an owner of files: a folder's name, or
    what precedes the first `_` in a folder's or a file's name.
    """

    def __init__(self, files: Files) -> None:
        self.names = [] if files.kind == "file" else files.with_suffix(*documents.SUFFIXES)
        endings, owned = defaultdict(list), defaultdict(list)
        for name in self.names:
            parts = _comparable(name).split("/")
            for depth in range(len(parts)):
                path = "/".join(parts[depth:])
                for ending in (path, path.rpartition(".")[0]):
                    endings[ending].append(name)
            for owner in {*parts[:-1], *(part.partition("_")[0].strip() for part in parts)}:
                owned[owner].append(name)
        owners = [n for n in owned if n not in endings and len(owned[n]) < len(self.names)]
        # A table of counts by L1 lists no essays. But among people, Ben is not Bengali.
        classes = {name for name in owners if split_named(name) or family_of(name)}
        if 2 * len(classes) < len({name.rpartition("/")[0] for name in self.names}):
            classes = set()
        self.single = {ending: found for ending, found in endings.items() if len(found) == 1}
        self._owned = {name: owned[name] for name in owners if name and name not in classes}

    def named(self, cell: str) -> list[str]:
        """The files that a cell names."""
        return self.single.get(_comparable(cell)) or self._owned.get(_comparable(cell), [])


def _comparable(name: str) -> str:
    return " ".join(name.split()).replace("\\", "/").removeprefix("./").rstrip("/").casefold()


def file_column(files: Files, table: Table) -> str | None:
    """The column that names each row's file or folder, in a table of metadata beside essays."""
    found = _EssayFiles(files)

    def fit(place: int) -> tuple[int, int]:
        named = [cells[place] for _, cells in table.rows if found.named(cells[place])]
        covered = {name for cell in set(named) for name in found.named(cell)}
        # A class list may be longer than the folder, but it names nobody twice.
        enough = 2 * len(set(named)) > (
            len(named) if 2 * len(covered) > len(found.names) else len(table.rows)
        )
        return (len(set(named)), len(covered)) if enough else (0, 0)

    fits = {column: fit(at) for at, column in enumerate(table.header if found.names else [])}
    best = max(fits, key=fits.__getitem__, default=None)
    return best if best and fits[best][0] else None


def with_texts(
    files: Files, table: Table, rows: Records, options: ReadOptions, collector: Collector
) -> Records:
    """A row for each file that a row names, with its text. A row for a folder is its writer."""
    found = _EssayFiles(files)
    listed = {name for _, row in rows for name in found.named(row["file"])}
    texts = read_texts(files, listed, options, collector, prose_only=True)
    for name in sorted(set(found.names) - listed):
        collector.skip("file that the table does not list", Place(name))
    complete = []
    for number, row in rows:
        cell = row["file"]
        if not found.named(cell):
            note = f"There is no single file {quoted(cell)}."
            collector.skip(NO_FILE, table.place(number), cell, note)
        for name in (name for name in found.named(cell) if name in texts):
            own = {"id": name, "writer": row.get("writer") or cell}
            is_single = _comparable(cell) in found.single
            complete.append((number, row | {"text": texts[name]} | ({} if is_single else own)))
    return complete
