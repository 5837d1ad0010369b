"""Reading a folder with a subfolder of essays for each L1, perhaps under train, dev and test."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from statistics import median

from nli_core.corpus import limits
from nli_core.corpus.collecting import UNREADABLE, Collector, clean_text
from nli_core.corpus.columns import TableError, split_named
from nli_core.corpus.formats import documents
from nli_core.corpus.formats.decoding import guess_notes
from nli_core.corpus.formats.documents.asides import left_out_note
from nli_core.corpus.formats.files import Files, check_unpacked, stem
from nli_core.corpus.labels import judge_labels, labels_example
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.types import Corpus, Essay, Place
from nli_core.errors import L1LensError, Message, Option
from nli_core.formatting.wording import counted
from nli_core.languages import country_of, family_of, normalise_label
from nli_core.options import ReadOptions

_MOST_WARNINGS = 3
_NOTICES = ("readme", "license", "licence")
_GIVE_A_TABLE = Message(
    "make a table with a column of the folders' names and a column “L1”, and add it with ",
    Option("join"),
    ".",
)


def read(files: Files, options: ReadOptions) -> Corpus | None:
    """Read the essays in subfolders, if there are any."""
    nested = [name for name in files.with_suffix(*documents.SUFFIXES) if "/" in name]
    if not nested:
        return None
    depth = _enclosing_depth([name.split("/")[:-1] for name in nested])
    paths = {name: name.split("/")[depth:-1] for name in nested}
    has_split = all(split_named(path[0]) for path in paths.values() if path)
    placed = {name: path for name, path in paths.items() if len(path) > has_split}
    l1_folders = {"/".join(name.split("/")[: depth + has_split + 1]) + "/" for name in placed}

    collector = Collector(options)
    sizes = Counter(path[has_split] for path in placed.values())
    people = _are_people(sizes, collector, options)
    for name in files.names:
        if name in placed:
            continue
        if name.startswith(tuple(l1_folders)):
            note = f"{quoted(name)} is of a type that is not read."
            collector.skip("not .txt, .docx or .pdf", Place(name), note=note)
        elif name.lower().endswith(documents.SUFFIXES) and stem(name).lower() not in _NOTICES:
            collector.skip(
                "not in an L1 folder", Place(name), note=f"{quoted(name)} is in no L1's folder."
            )
    texts = read_texts(files, placed, options, collector, prose_only=True)
    stems = Counter(map(stem, placed))
    for name, path in placed.items():
        if name in texts:
            essay_id = stem(name) if len(stems) == len(placed) else name.split("/", depth)[-1]
            split = split_named(path[0]) if has_split else None
            l1 = path[has_split]
            writer = l1 if people else ""
            collector.add(Place(name), Essay(essay_id, texts[name], l1, writer, split=split))
    return collector.corpus(files.title, layout="folders")


def _are_people(sizes: Counter[str], collector: Collector, options: ReadOptions) -> bool:
    """Whether folders with so many essays are writers' own. Stops if their L1s are not given."""
    languages = [n for n in sizes if family_of(n) or normalise_label(n) != n or country_of(n)]
    if 2 * len(languages) >= len(sizes):
        return False
    usual = median(sizes.values())
    people = len(sizes) >= max(usual, 3 if usual == 1 else 5)  # Classes are few and large.
    if people and 2 * sum(collector.mapping.get(name) is None for name in sizes) > len(sizes):
        raise TableError(
            f"The folders look like people, not L1s: {listing(sizes, 3)}. To give their L1s, ",
            _GIVE_A_TABLE,
            " Or sort the essays into one folder for each L1, or name each folder's L1 with ",
            Option("labels"),
            labels_example({next(iter(sizes)): "German"}),
            found_labels=judge_labels(sizes, collector.mapping),
        )
    if not people and not options.labels:
        doubt = "The folders are not named for languages, but each counts as an L1: "
        collector.notes.append(doubt + listing(sizes) + ". If they are people, " + _GIVE_A_TABLE)
    return people


def read_texts(
    files: Files,
    names: Iterable[str],
    options: ReadOptions,
    collector: Collector,
    *,
    prose_only: bool = False,
) -> dict[str, str]:
    """The text of each file that can be read. The others are counted as skipped.

    With `prose_only`, that is without a header, tags or whatever else is not the writer's.
    """
    found = {}
    keep_all = bool(options.keep_all)
    for name, data in each_document(files, names):
        try:
            read = documents.read_essay(
                name, data, options.encoding, tracked=options.tracked, keep_all=keep_all
            )
            read = documents.without_asides(read, keep_all) if prose_only else read
        except L1LensError as error:
            if "tracked" in error.options:
                raise
            collector.skip(UNREADABLE, Place(name), note=error.message)
            continue
        # What is cut here is still too long to be kept, even less a header of metadata.
        found[name] = replace(read, text=clean_text(read.text)[: 2 * limits.MAX_ESSAY_CHARACTERS])
    warnings = [warning for one in found.values() for warning in one.warnings]
    asides = [one.left_out for one in found.values() if one.left_out]
    collector.notes += guess_notes({name: one.guess for name, one in found.items()})
    collector.notes += warnings[:_MOST_WARNINGS]
    if len(warnings) > _MOST_WARNINGS:
        collector.notes.append(f"There are {len(warnings):,} such warnings in all.")
    if asides:
        collector.notes.append(left_out_note(list(chain(*asides)), counted(len(asides), "file")))
    return {name: one.text for name, one in found.items()}


def each_document(files: Files, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Each file's name and bytes. One that is over the limit is cut just beyond it.

    They come in the order of storage, since going back in a compressed tar starts it anew.
    A Word file is an archive too, and counts towards the limit of the archive that holds it.
    """
    wanted, unpacked = set(names), 0
    for name in [name for name in files.openers if name in wanted]:
        data = files.read(name, limits.MAX_DOCUMENT_BYTES + 1)
        if files.kind == "archive":
            unpacked += documents.unpacked_size(name, data)
            check_unpacked(files.title, unpacked)
        yield name, data


def _enclosing_depth(folders: list[list[str]]) -> int:
    """How many levels of single folders enclose the L1s' folders."""
    depth = 0
    while len({path[depth] for path in folders if len(path) > depth}) == 1 and any(
        len(path) > depth + 1 for path in folders
    ):
        depth += 1
    return depth
