"""Reading TOEFL11 and the two shared tasks made from it: essay files, and indexes of L1s."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath

from nli_core.corpus.collecting import NO_FILE, Collector
from nli_core.corpus.columns import key, split_in, split_named
from nli_core.corpus.formats.files import Files, stem
from nli_core.corpus.formats.tables import Table, read_tables
from nli_core.corpus.labels import NO_L1
from nli_core.corpus.layouts.folders import read_texts
from nli_core.corpus.layouts.known import KNOWN
from nli_core.corpus.messages import quoted
from nli_core.corpus.types import Corpus, Essay, Place
from nli_core.languages import family_of
from nli_core.options import ReadOptions

_WITHHELD = "X"
_HEADERS = {
    **dict.fromkeys(["filename", "file", "testtakerid"], "file"),
    **dict.fromkeys(["prompt", "essayprompt", "promptid"], "prompt"),
    **dict.fromkeys(["language", "l1"], "l1"),
    **dict.fromkeys(["scorelevel", "level"], "level"),
}
# Where each layout keeps its essays, and what its indexes are called.
_LAYOUTS = {
    "nli-2017": (r"(^|/)essays/\w+/(original|tokenized)/", r"(essays?\.)?labels\.\w+"),
    "nli-2013": (r"(^|/)nli_2013_\w+_data/", r"index[-_].*"),
    "toefl11": (r"(^|/)responses/(original|tokenized)/", r"index([-_].*)?"),
}


def read(files: Files, options: ReadOptions) -> Corpus | None:
    """Read whichever of the three layouts the files are in, with its official split."""
    for layout, (folder, index) in _LAYOUTS.items():
        essays = [name for name in files.with_suffix(".txt") if re.search(folder, name.lower())]
        indexes = [n for n in files.with_suffix(".csv") if re.fullmatch(index, stem(n).lower())]
        if essays and indexes:
            return _read(files, layout, essays, indexes, options)
    return None


def _read(
    files: Files, layout: str, essays: list[str], indexes: list[str], options: ReadOptions
) -> Corpus:
    def identify(name: str, split: str | None) -> tuple[str | None, str]:
        # Each part of the 2017 task numbers its own essays. A spreadsheet drops leading zeros.
        return split if layout == "nli-2017" else None, stem(name).lstrip("0")

    collector = Collector(options)
    places: dict[tuple[str | None, str], Place] = {}
    entries: dict[tuple[str | None, str], dict[str, str]] = defaultdict(dict)
    for index in indexes:  # Together they give each essay's file, L1, prompt, level and split.
        table = read_tables(files, index, options, set(_HEADERS))[0]
        collector.notes.extend(table.notes)
        for number, row in _index_rows(table):
            row["split"] = split_in(stem(index)) or ""
            essay = identify(row["file"], row["split"])
            places.setdefault(essay, Place(index, number))
            stated = {role: cell for role, cell in row.items() if cell not in ("", _WITHHELD)}
            entries[essay] = stated | entries[essay]
    # The writer's own spacing is evidence, so an original replaces its tokenized copy.
    ordered = sorted(essays, key=lambda name: "original" in name.lower().split("/"))
    located = {identify(n, split_named(PurePath(n).parent.parent.name)): n for n in ordered}
    texts = read_texts(files, located.values(), options, collector)
    tokenized = sum("tokenized" in name.lower().split("/") for name in texts)
    if tokenized:
        collector.notes.append(
            f"Read {tokenized:,} essays from tokenized copies, for lack of originals."
        )
    has_split = any("split" in entry for entry in entries.values())
    unique = len({number for _, number in entries}) == len(entries)
    for essay, entry in entries.items():
        name, place, file = located.pop(essay, None), places[essay], entry.get("file", "")
        if name is None:
            collector.skip(NO_FILE, place, file)
        elif has_split and "split" not in entry:
            collector.skip("in no part of the split", place, file)
        elif "l1" not in entry:
            collector.skip(NO_L1, place, file, f"The L1 of essay {quoted(file)} is withheld.")
        elif name in texts:
            essay_id = stem(name) if unique else f"{entry.get('split')}-{stem(name)}"
            details = (entry.get("prompt"), entry.get("level"), entry.get("split"))
            collector.add(place, Essay(essay_id, texts[name], entry["l1"], essay_id, *details))
    for name in located.values():
        collector.skip("in no index", Place(name))
    return collector.corpus(**KNOWN[layout], layout=layout)


def _index_rows(table: Table) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row of an index that names a file: its number, and its cells by their roles."""
    roles = [_HEADERS.get(key(name), "") for name in table.header]
    has_header = "file" in roles
    for number, row in table.rows if has_header else [(1, table.header), *table.rows]:
        cells = [cell.strip() for cell in row]
        record = dict(zip(roles, cells, strict=True)) if has_header else _by_content(cells)
        if re.search(r"\d", record["file"]) or (has_header and record["file"]):
            yield number, record


def _by_content(cells: list[str]) -> dict[str, str]:
    """A headerless row. A test index leaves out the L1, so position does not tell."""
    record = {"file": cells[0]}
    for cell in filter(None, cells[1:]):
        if cell.lower() in ("low", "medium", "high"):
            record["level"] = cell
        elif not cell.startswith("column "):  # The table's name for a blank in its first row.
            record.setdefault("l1" if family_of(cell) else "prompt", cell)
    return record
