"""From a path or a name to a corpus."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from nli_core.corpus.columns import TableError
from nli_core.corpus.formats.files import Files, open_files
from nli_core.corpus.formats.tables import frame_table, is_frame
from nli_core.corpus.layouts import fce, folders, merlin, table, toefl
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.named import NAMED, find_named
from nli_core.corpus.several import read_several
from nli_core.corpus.types import CORPUS_COLUMN, Corpus
from nli_core.errors import Advice, L1LensError, Message, Option
from nli_core.options import NO_COLUMN, ReadOptions

if TYPE_CHECKING:
    import pandas as pd

_One = Union[str, os.PathLike[str], Corpus, "pd.DataFrame"]
Source = _One | Sequence[_One] | Mapping[str, _One]

# Each gives None for files that are not in its layout. The most particular come first.
_READERS = (toefl.read, fce.read, merlin.read, table.read, folders.read)


def read_corpus(source: Source, options: ReadOptions | None = None) -> Corpus:
    """Read a table, a folder, an archive, a DataFrame, or a corpus that `fetch` knows by name.

    A list of those, or a dictionary that names them, is read as one corpus.
    """
    if isinstance(source, Corpus):
        return source
    options = options or ReadOptions()
    if isinstance(source, list | tuple) and len(source) == 1:
        return read_corpus(source[0], options)
    if isinstance(source, list | tuple | dict) and source:
        return read_several(source, options, read_corpus)
    if options.join_on and options.join is None:
        raise L1LensError(
            Option("join_on"), " needs a table to join. Name it with ", Option("join"), "."
        )
    if is_frame(source):
        return table.read_given(frame_table(source), options)
    with open_files(locate(source), options.encoding) as files:
        for reader in _READERS:
            if corpus := reader(files, options):
                _refuse_unused(corpus, options)
                corpus.notes.extend(files.notes)
                return corpus
        raise _unrecognised(files)


def _refuse_unused(corpus: Corpus, options: ReadOptions) -> None:
    """Ignoring a column of writers, say, would give scores that the user takes for held out."""
    columns = (f"{role}_column" for role in ("writer", "prompt", "level", "split", "corrected"))
    for name in () if corpus.header else ("join", "keep_columns", *columns):
        if (value := getattr(options, name)) is not None and str(value).casefold() != NO_COLUMN:
            message = Message(
                f"{quoted(corpus.name)} is not a table, so it has no columns for ",
                Option(name),
                ". Leave that out, or list the essays' files in a table of your own.",
            )
            column = value[0] if isinstance(value, tuple) else value
            raise TableError(message, absent=None if name == "join" else Option(name, column))


def summarise(corpus: Corpus) -> dict[str, Any]:
    """What was understood, as the record of `l1lens inspect --json`."""
    labels = Counter(essay.l1 for essay in corpus.essays)
    return {
        "essays": len(corpus.essays),
        "writers": len({essay.writer for essay in corpus.essays}),
        "labels": dict(sorted(labels.items(), key=lambda item: (-item[1], item[0]))),
        "skipped": dict(sorted(corpus.skipped.items())),
        "writers_known": corpus.writers_known,
        "corpora": dict(
            Counter(dict(e.kept)[CORPUS_COLUMN] for e in corpus.essays if corpus.parts)
        ),
        "name": corpus.name,
        "layout": corpus.layout,
        "language": corpus.language,
        "licence": corpus.licence,
        "columns": corpus.columns,
        "spellings": corpus.spellings,
        "corrected": sum(essay.correction is not None for essay in corpus.essays),
        "prompts": len({essay.prompt for essay in corpus.essays} - {None}),
        "levels": sorted({essay.level for essay in corpus.essays if essay.level}),
        "split": dict(Counter(essay.split for essay in corpus.essays if essay.split)),
        "notes": corpus.notes,
        "found_labels": [asdict(found) for found in corpus.found_labels],
        "skipped_rows": [asdict(row) for row in corpus.skipped_rows],
        "other_columns": corpus.other_columns,
        "kept_columns": [name for essay in corpus.essays[:1] for name, _ in essay.kept],
    }


def locate(source: object) -> Path:
    """The file or folder that a path or a corpus's name stands for."""
    if not isinstance(source, str | os.PathLike):
        raise L1LensError(
            f"A corpus cannot be read from a {type(source).__name__}. Give a path, or a pandas "
            "DataFrame with text and l1 columns."
        )
    name, path = str(source).lower(), Path(source)
    try:
        is_run = (path / "run.json").is_file()
        exists = bool(name) and (path.is_file() or path.is_dir())
    except OSError:
        is_run = exists = False
    if exists and not is_run:
        return path
    if name in NAMED:
        if found := find_named(name):
            return found
        raise L1LensError(
            f"The corpus {name} is not on this machine. Download it",
            Advice(f" with `l1lens fetch {name}`", "", f" with nli_core.corpus.fetch({name!r})"),
            Advice(
                f", or set L1LENS_CORPORA to the folder that holds {NAMED[name].file_name}.", "."
            ),
        )
    if is_run:
        raise L1LensError(
            f"{source} is a run, not a corpus. Name the essays that it was made from."
        )
    raise L1LensError(
        f"There is no file or folder {source}. Check the path, or name a corpus that ",
        Advice("`l1lens fetch` knows", "can be downloaded"),
        f": {' or '.join(NAMED)}.",
    )


def _unrecognised(files: Files) -> L1LensError:
    if inner := files.with_suffix(".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz"):
        return L1LensError(
            f"{quoted(files.title)} holds no essays, only further archives: {listing(inner, 3)}. "
            "Name one of them, or unpack them into one folder."
        )
    found = f"holds {listing(files.names, 3)}" if files.names else "is empty"
    return L1LensError(
        f"No corpus was recognised in {quoted(files.title)}, which {found}. Give a table with "
        "text and l1 columns, or a folder with one subfolder of .txt or .docx files for each L1. "
        "For essays in one folder, add a table of their files' names and L1s with ",
        Option("join"),
        ".",
    )
