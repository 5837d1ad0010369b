"""A folder with one subfolder of essays for each L1, perhaps under train, dev and test."""

from collections import Counter
from collections.abc import Iterable

from nli_core.corpus import documents, limits
from nli_core.corpus.collecting import UNREADABLE, Collector, clean_text
from nli_core.corpus.files import Files, check_unpacked, stem
from nli_core.corpus.layouts.splits import split_named
from nli_core.corpus.messages import quoted
from nli_core.corpus.options import ReadOptions
from nli_core.corpus.types import Corpus
from nli_core.errors import L1LensError


def read(files: Files, options: ReadOptions) -> Corpus | None:
    """Read the essays in subfolders, if there are any."""
    nested = [name for name in files.with_suffix(*documents.SUFFIXES) if "/" in name]
    if not nested:
        return None
    depth = _wrappers([name.split("/")[:-1] for name in nested])
    paths = {name: name.split("/")[depth:-1] for name in nested}
    has_split = all(split_named(path[0]) for path in paths.values() if path)
    placed = {name: path for name, path in paths.items() if len(path) > has_split}
    homes = {"/".join(name.split("/")[: depth + has_split + 1]) + "/" for name in placed}

    collector = Collector(options.min_words)
    for name in files.names:
        if name in placed:
            continue
        if name.startswith(tuple(homes)):
            collector.skip(
                "not .txt, .docx or .pdf", f"{quoted(name)} is of a type that is not read."
            )
        elif name.lower().endswith(documents.SUFFIXES) and not _is_notice(name):
            collector.skip("not in an L1 folder", f"{quoted(name)} is in no L1's folder.")
    texts = read_texts(files, placed, options, collector)
    stems = Counter(map(stem, placed))
    for name, path in placed.items():
        if name in texts:
            essay_id = stem(name) if len(stems) == len(placed) else name.split("/", depth)[-1]
            split = split_named(path[0]) if has_split else None
            collector.add(essay_id, texts[name], path[has_split], split=split)
    return collector.corpus(files.title, layout="folders")


def read_texts(
    files: Files, names: Iterable[str], options: ReadOptions, collector: Collector
) -> dict[str, str]:
    """The text of each file that can be read. The others are counted as skipped."""
    texts = {}
    unpacked = 0
    for name, data in files.each(names):
        if files.kind == "archive":  # Each Word file is an archive inside the archive.
            unpacked += documents.unpacked_size(name, data)
            check_unpacked(files.title, unpacked)
        try:
            text = clean_text(documents.read_document(name, data, options.encoding))
            # What is cut here is still too long to be kept, even less a header of metadata.
            texts[name] = text[: 2 * limits.MAX_ESSAY_CHARACTERS]
        except L1LensError as error:
            collector.skip(UNREADABLE, str(error))
    return texts


def _wrappers(folders: list[list[str]]) -> int:
    """How many levels of single folders enclose the L1s' folders."""
    depth = 0
    while len({path[depth] for path in folders if len(path) > depth}) == 1 and any(
        len(path) > depth + 1 for path in folders
    ):
        depth += 1
    return depth


def _is_notice(name: str) -> bool:
    return stem(name).lower() in ("readme", "license", "licence")
