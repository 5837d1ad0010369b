"""Listing every text in a corpus, so that a run can find its essays again by their checksums."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from nli_core.corpus.collecting import clean_text
from nli_core.corpus.columns import CORPUS_ROLES, known_keys
from nli_core.corpus.formats import documents, tables
from nli_core.corpus.formats.files import open_files
from nli_core.corpus.layouts.folders import each_document
from nli_core.corpus.layouts.table.choosing import chosen_columns
from nli_core.corpus.layouts.table.html_cells import readings_of
from nli_core.corpus.reading import Source, locate
from nli_core.corpus.types import Corpus
from nli_core.errors import L1LensError
from nli_core.options import ReadOptions
from nli_core.schema import Preparation


def possible_texts(source: Source, options: ReadOptions, preparation: Preparation) -> Iterator[str]:
    """Each document and each cell, as it stands and without markup. No label is needed.

    Documents are laid out as they were for a run with this `preparation`.
    """
    tracked = options.tracked or "accept"
    if isinstance(source, Corpus):
        yield from (essay.text for essay in source.essays)
        return
    if isinstance(source, list | tuple | dict):
        for one in source.values() if isinstance(source, dict) else source:
            yield from possible_texts(one, options, preparation)
        return
    if tables.is_frame(source):
        yield from _cells([tables.frame_table(source)], tracked)
        return
    known = known_keys(CORPUS_ROLES, chosen_columns(options))
    with open_files(locate(source), options.encoding) as files:
        for name in files.names if files.kind == "file" else files.with_suffix(*tables.SUFFIXES):
            with suppress(L1LensError):
                yield from _cells(tables.read_tables(files, name, options, known), tracked)
        for name, data in each_document(files, files.with_suffix(*documents.SUFFIXES)):
            for keep_all in (False, True):
                with suppress(L1LensError):
                    read = documents.read_essay(
                        name,
                        data,
                        options.encoding,
                        preparation,
                        tracked=tracked,
                        keep_all=keep_all,
                    )
                    yield clean_text(read.text)
                    yield clean_text(documents.without_asides(read).text)


def _cells(found: Iterable[tables.Table], tracked: str) -> Iterator[str]:
    for cell in {cell for table in found for _, cells in table.rows for cell in cells}:
        yield from map(clean_text, set(readings_of(cell, tracked)))
