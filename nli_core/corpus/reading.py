"""`read_corpus`, which finds a corpus's files and tries each known layout on them."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Union

from nli_core.corpus.columns import TEXT, TableError
from nli_core.corpus.combining import combine
from nli_core.corpus.formats.files import Files, open_files, safe_name
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.named import NAMED, find_named
from nli_core.corpus.types import Corpus
from nli_core.errors import Advice, L1LensError, Message, Option
from nli_core.options import NO_COLUMN, ReadOptions

if TYPE_CHECKING:
    import pandas as pd

_One = Union[str, os.PathLike[str], Corpus, "pd.DataFrame"]
Source = _One | Sequence[_One] | Mapping[str, _One]


def read_corpus(source: Source, options: ReadOptions | None = None) -> Corpus:
    """Read a corpus of essays, as `l1lens inspect` and `train` do.

    Parameters
    ----------
    source : path, str, DataFrame, Corpus, or a list or dict of those
        A table, a folder, an archive, or the name of a corpus that `fetch` has downloaded.
        A list, or a dictionary that names them, is read as one corpus.
    options : ReadOptions, optional
        The columns to use, and other choices. By default they are worked out from the files.

    Returns
    -------
    Corpus
        The essays, with the rows that were skipped and a note on each guess.

    Raises
    ------
    L1LensError
        If the files cannot be read, or could be read in two ways. The message names the remedy.

    Examples
    --------
    >>> corpus = read_corpus("essays.csv")
    >>> len(corpus.essays), corpus.columns["l1"]
    (60, 'l1')
    """
    # Scoring one essay imports this package too, and needs none of these.
    from nli_core.corpus.formats.tables import frame_table, is_frame
    from nli_core.corpus.layouts import fce, folders, merlin, table, toefl

    if isinstance(source, Corpus):
        return source
    options = options or ReadOptions()
    if isinstance(source, list | tuple) and len(source) == 1:
        return read_corpus(source[0], options)
    if isinstance(source, list | tuple | dict) and source:
        return _read_several(source, options)
    if options.join_on and options.join is None:
        raise L1LensError(
            Option("join_on"), " needs a table to join. Name it with ", Option("join"), "."
        )
    if is_frame(source):
        return table.read_given(frame_table(source), options)
    with open_files(locate(source), options.encoding) as files:
        for layout in (toefl, fce, merlin, table, folders):  # The most particular come first.
            corpus = layout.read(files, options)
            if corpus:
                if not corpus.header:
                    _refuse_column_options(corpus, options)
                corpus.notes.extend(files.notes)
                return corpus
        raise _unrecognised(files)


class _Attempt(NamedTuple):
    """What came of trying to read one of several sources."""

    result: Corpus | L1LensError
    dropped: dict[Option, L1LensError]
    """The options for a column or a sheet that the source lacks, each with the error it gave."""

    @property
    def failed(self) -> bool:
        return isinstance(self.result, L1LensError)

    @property
    def is_roster(self) -> bool:
        """Whether it is a table with no column of essays, such as a list of students."""
        return isinstance(self.result, TableError) and self.result.absent == TEXT.option

    @property
    def may_be_table(self) -> bool:
        """Whether it has a header, or failed before that could be known."""
        if isinstance(self.result, Corpus | TableError):
            return bool(self.result.header)
        return True


def _read_several(sources: Sequence[Any] | Mapping[str, Any], options: ReadOptions) -> Corpus:
    """Read each source, and combine them. An option holds only for the sources that it fits."""
    named = dict(sources) if isinstance(sources, Mapping) else _by_name(sources)
    without_join = replace(options, join=None, join_on=None)
    attempts = {name: _try_reading(source, without_join) for name, source in named.items()}
    attempts = _retry_with_joined_table(named, attempts, options)

    tables = [attempt for attempt in attempts.values() if attempt.may_be_table]
    corpora = {name: _corpus_or_raise(name, attempt, tables) for name, attempt in attempts.items()}
    if len(corpora) > 1:
        return combine(corpora)
    return next(iter(corpora.values()))


def _retry_with_joined_table(
    sources: Mapping[str, Any], attempts: dict[str, _Attempt], options: ReadOptions
) -> dict[str, _Attempt]:
    """Read sources again with the table to join, if there is one, and return the new attempts.

    That table is `options.join`, or else the one roster among the sources. It is for the sources
    that could not be read alone. If all could, it is for those that it fits.
    """
    rosters = [name for name, attempt in attempts.items() if attempt.is_roster]
    roster = None
    if options.join is None and len(rosters) == 1 and len(attempts) > 1:
        roster = rosters[0]
        options = replace(options, join=sources[roster])
    if options.join is None and not options.join_on:
        return attempts

    others = {name: attempt for name, attempt in attempts.items() if name != roster}
    failed = [name for name, attempt in others.items() if attempt.failed]
    if failed:
        return others | {name: _try_reading(sources[name], options) for name in failed}

    joined = {name: _try_reading(sources[name], options) for name in others}
    fitting = {name: attempt for name, attempt in joined.items() if not attempt.failed}
    if fitting:
        return others | fitting
    if roster is not None:  # It fits nothing, so it was a corpus that lacks its text after all.
        return attempts
    return joined  # Their errors say why the table does not fit.


def _corpus_or_raise(name: str, attempt: _Attempt, tables: Sequence[_Attempt]) -> Corpus:
    """Return a source's corpus with a note on each dropped option, or raise its error by name."""
    result = attempt.result
    for option, error in attempt.dropped.items():
        # An option that fits none of the tables is a slip, so its error stands.
        if all(option in table.dropped for table in tables):
            result = error
            break
    if isinstance(result, L1LensError):
        raise TableError(f"{name}: ", result.message, **vars(result))
    notes = [
        Message(f"It has no {quoted(str(option.value))} for ", Option(option.name), ".")
        for option in attempt.dropped
    ]
    return replace(result, notes=[*result.notes, *notes])


def _try_reading(source: Any, options: ReadOptions) -> _Attempt:
    """Read a source, dropping one by one the options that name a column or a sheet it lacks."""
    dropped: dict[Option, L1LensError] = {}
    while True:
        try:
            return _Attempt(read_corpus(source, options), dropped)
        except L1LensError as error:
            option = error.absent if isinstance(error, TableError) else None
            if not option or option.value is None or option in dropped:
                return _Attempt(error, dropped)
            dropped[option] = error
            options = _without_option(options, option)


def _without_option(options: ReadOptions, option: Option) -> ReadOptions:
    """Unset an option. Of `keep_columns`, only the one column that `option` names goes."""
    remaining: Any = None
    if option.name == "keep_columns":
        remaining = [name for name in options.keep_columns or () if name != option.value]
    return replace(options, **{option.name: remaining})


def _by_name(sources: Sequence[Any]) -> dict[str, Any]:
    """Each source under the shortest name that tells it from the others."""
    paths = [Path(one).resolve() for one in sources if isinstance(one, str | os.PathLike)]
    for path in paths:
        if paths.count(path) > 1:
            raise L1LensError(f"{quoted(path.name)} is given twice. Name each corpus once.")
    choices = [_possible_names(source, number) for number, source in enumerate(sources, start=1)]
    uses = Counter(name.casefold() for names in choices for name in set(names))
    return {
        next((name for name in names if uses[name.casefold()] == 1), f"{names[0]}-{number}"): source
        for number, (names, source) in enumerate(zip(choices, sources, strict=True), start=1)
    }


def _possible_names(source: Any, number: int) -> list[str]:
    """What a source could be called, the shortest name first."""
    if not isinstance(source, str | os.PathLike):
        return [source.name if isinstance(source, Corpus) else f"corpus-{number}"]
    path = Path(os.path.abspath(source))  # noqa: PTH100 - a link keeps its own name
    stem = path.name if path.is_dir() else re.sub(r"(?<=.)\.\w+(\.(gz|bz2|xz))?$", "", path.name)
    return [safe_name(name) for name in (stem, f"{path.parent.name}-{stem}", path.name)]


def _refuse_column_options(corpus: Corpus, options: ReadOptions) -> None:
    """Stop if an option names a column, and the corpus is no table. Ignoring it would mislead."""
    columns = (f"{role}_column" for role in ("writer", "prompt", "level", "split", "corrected"))
    for name in ("join", "keep_columns", *columns):
        value = getattr(options, name)
        if value is not None and str(value).casefold() != NO_COLUMN:
            column = value[0] if isinstance(value, tuple) else value
            raise TableError(
                f"{quoted(corpus.name)} is not a table, so it has no columns for ",
                Option(name),
                ". Leave that out, or list the essays' files in a table of your own.",
                absent=None if name == "join" else Option(name, column),
            )


def locate(source: object) -> Path:
    """The file or folder that a path or a corpus's name stands for."""
    if not isinstance(source, str | os.PathLike):
        raise L1LensError(
            f"A corpus cannot be read from a {type(source).__name__}. Give a path, or a pandas "
            "DataFrame with text and l1 columns."
        )
    # Unlike the methods of Path, these are false for a name that is empty or too long.
    is_run = os.path.isfile(Path(source, "run.json"))  # noqa: PTH113
    if (os.path.isfile(source) or os.path.isdir(source)) and not is_run:  # noqa: PTH112, PTH113
        return Path(source)
    name = str(source).lower()
    found = find_named(name)
    if found:
        return found
    if name in NAMED:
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
    inner = files.with_suffix(".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz")
    if inner:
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
