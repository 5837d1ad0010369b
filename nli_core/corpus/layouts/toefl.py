"""TOEFL11 and the two shared tasks made from it: essay files, and indexes that label them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from nli_core.corpus import limits
from nli_core.corpus.collecting import NO_FILE, Collector
from nli_core.corpus.columns import key, split_in, split_named
from nli_core.corpus.formats.decoding import read_text
from nli_core.corpus.formats.files import Files, stem
from nli_core.corpus.labels import NO_L1
from nli_core.corpus.layouts.folders import read_texts
from nli_core.corpus.layouts.known import KNOWN
from nli_core.corpus.messages import parsing, quoted
from nli_core.corpus.types import Corpus, Place
from nli_core.languages import family_of
from nli_core.options import ReadOptions

_WITHHELD = "X"
_HEADERS = {
    "filename": "file",
    "file": "file",
    "testtakerid": "file",
    "prompt": "prompt",
    "essayprompt": "prompt",
    "promptid": "prompt",
    "language": "l1",
    "l1": "l1",
    "scorelevel": "level",
    "level": "level",
}
# Where each layout keeps its essays, and what its indexes are called.
_LAYOUTS = {
    "nli-2017": (r"(^|/)essays/\w+/(original|tokenized)/", r"(essays?\.)?labels\.\w+"),
    "nli-2013": (r"(^|/)nli_2013_\w+_data/", r"index[-_].*"),
    "toefl11": (r"(^|/)responses/(original|tokenized)/", r"index([-_].*)?"),
}


@dataclass
class _Entry:
    """What the indexes, taken together, say about one essay."""

    place: Place
    file: str
    l1: str = ""
    prompt: str = ""
    level: str = ""
    split: str | None = None


def read(files: Files, options: ReadOptions) -> Corpus | None:
    """Read whichever of the three layouts the files are in, with its official split."""
    for layout, (place, index) in _LAYOUTS.items():
        essays = [name for name in files.with_suffix(".txt") if re.search(place, name.lower())]
        indexes = [n for n in files.with_suffix(".csv") if re.fullmatch(index, stem(n).lower())]
        if essays and indexes:
            return _read(files, layout, essays, indexes, options)
    return None


def _read(
    files: Files, layout: str, essays: list[str], indexes: list[str], options: ReadOptions
) -> Corpus:
    collector = Collector(options)
    entries = _entries(files, indexes, options, collector, by_split=layout == "nli-2017")
    # The writer's own spacing is evidence, so an original replaces its tokenized copy.
    ordered = sorted(essays, key=lambda name: "original" in name.lower().split("/"))
    located = {(_folder_split(name, layout), _number(name)): name for name in ordered}
    texts = read_texts(files, located.values(), options, collector)
    if tokenized := sum("tokenized" in name.lower().split("/") for name in texts):
        collector.notes.append(
            f"Read {tokenized:,} essays from tokenized copies, for lack of originals."
        )
    has_split = any(entry.split for entry in entries.values())
    unique = len({number for _, number in entries}) == len(entries)
    for place, entry in entries.items():
        name = located.pop(place, None)
        if name is None:
            collector.skip(NO_FILE, entry.place, entry.file)
        elif has_split and not entry.split:
            collector.skip("in no part of the split", entry.place, entry.file)
        elif entry.l1 == _WITHHELD:
            collector.skip(
                NO_L1, entry.place, entry.l1, f"The L1 of essay {quoted(entry.file)} is withheld."
            )
        elif name in texts:
            essay_id = stem(name) if unique else f"{entry.split}-{stem(name)}"
            details = (essay_id, entry.prompt, entry.level, entry.split)
            collector.add(entry.place, essay_id, texts[name], entry.l1, *details)
    for name in located.values():
        collector.skip("in no index", Place(name))
    return collector.corpus(**KNOWN[layout], layout=layout)


def _entries(
    files: Files, indexes: list[str], options: ReadOptions, collector: Collector, *, by_split: bool
) -> dict[tuple[str | None, str], _Entry]:
    entries: dict[tuple[str | None, str], _Entry] = {}
    for index in indexes:
        split = split_in(stem(index))
        decoded = read_text(index, files.read(index, limits.MAX_DOCUMENT_BYTES), options.encoding)
        collector.notes.extend(decoded.notes)
        for number, row in _index_rows(index, decoded.text):
            place = (split if by_split else None, _number(row["file"]))
            entry = entries.setdefault(place, _Entry(Place(index, number), row["file"]))
            if entry.l1 in ("", _WITHHELD):
                entry.l1 = row.get("l1", "") or entry.l1
            entry.prompt = entry.prompt or row.get("prompt", "")
            entry.level = entry.level or row.get("level", "")
            entry.split = entry.split or split
    return entries


def _index_rows(name: str, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    with parsing(name, "an index"):
        rows = list(csv.reader(text.splitlines(), delimiter=max(",;\t", key=text.count)))
    header: list[str] = []
    for number, row in enumerate(rows, start=1):
        cells = [cell.strip() for cell in row]
        roles = [_HEADERS.get(key(cell), "") for cell in cells]
        if "file" in roles:
            header = roles
        elif (cells and re.search(r"\d", cells[0])) or header:
            record = dict(zip(header, cells, strict=False)) if header else _by_content(cells)
            if record.get("file"):
                yield number, record


def _by_content(cells: list[str]) -> dict[str, str]:
    """A headerless row. A test index leaves out the L1, so position does not tell."""
    record = {"file": cells[0]}
    for cell in filter(None, cells[1:]):
        if cell.lower() in ("low", "medium", "high"):
            record["level"] = cell
        else:
            record.setdefault("l1" if family_of(cell) else "prompt", cell)
    return record


def _number(name: str) -> str:
    """An essay's number without leading zeros, which a spreadsheet drops from an index."""
    return stem(name).lstrip("0")


def _folder_split(name: str, layout: str) -> str | None:
    return split_named(name.split("/")[-3]) if layout == "nli-2017" else None
