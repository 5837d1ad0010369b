"""CSV and its relatives."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import suppress
from itertools import islice
from typing import IO, Any

from nli_core.corpus import limits
from nli_core.corpus.decoding import detect
from nli_core.corpus.messages import quoted
from nli_core.corpus.options import ReadOptions
from nli_core.corpus.tables.grid import HEADER_WITHIN, Row, Table, filled, from_grid, locate_header
from nli_core.errors import L1LensError

_DELIMITERS = ",\t;|"
_SPELLED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}
_SAMPLE = 2**20

# An overlong essay is skipped and counted, so the parser has to get past it first.
csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_UPLOAD_BYTES))


def read_delimited(name: str, stream: IO[bytes], options: ReadOptions, known: Set[str]) -> Table:
    """Read delimited text, whatever its encoding, separator and way of quoting."""
    encoding = detect(name, stream, options.encoding)
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding.codec, encoding.errors, newline=None)
    sample = text.read(_SAMPLE).removeprefix("\ufeff")
    delimiter = _chosen(options.delimiter) if options.delimiter else _guess(sample, known)

    def attempt(**dialect: Any) -> Table:
        rows = _rows(name, _lines(name, text), delimiter, **dialect)
        return from_grid(name, rows, known, ragged=False)

    try:
        table = attempt()
    except L1LensError as error:
        table = _other_quoting(attempt, sample, delimiter, error)
    if encoding.note:
        table.notes.append(encoding.note)
    return table


def _other_quoting(
    attempt: Callable[..., Table], sample: str, delimiter: str, error: L1LensError
) -> Table:
    """Databases escape quotation marks with a backslash, and scripts often write TSV with none."""
    if '\\"' in sample:
        with suppress(L1LensError):
            return attempt(escapechar="\\")
    if re.search(rf'" +({re.escape(delimiter)}|$)', sample, re.MULTILINE):
        with suppress(L1LensError):
            return attempt(padded=True)
    if delimiter in "\t|":
        with suppress(L1LensError):
            return attempt(quoting=csv.QUOTE_NONE, even=True)
    raise error


def _chosen(delimiter: str) -> str:
    character = _SPELLED.get(delimiter.lower(), delimiter)
    if len(character) != 1 or character in '"\r\n ':
        raise L1LensError(
            f"{quoted(delimiter)} cannot separate cells. Give --delimiter one character, or “tab”."
        )
    return character


def _guess(sample: str, known: Set[str]) -> str:
    if declared := re.match(r'"?sep=([,;|\t])"?\n', sample):  # Excel's own hint.
        return declared[1]

    def fit(delimiter: str) -> tuple[int, int]:
        reader = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
        rows = list(islice(filled(enumerate(reader)), HEADER_WITHIN))
        if not rows:
            return 0, 0
        place, hits = locate_header(rows, known)
        width = len(rows[place][1])
        return hits, sum(len(cells) == width > 1 for _, cells in rows[place:])

    return max(_DELIMITERS, key=fit)


def _lines(name: str, text: IO[str]) -> Iterator[str]:
    text.seek(0)
    while line := text.readline(limits.MAX_UPLOAD_BYTES):
        if len(line) == limits.MAX_UPLOAD_BYTES:
            raise L1LensError(
                f"{quoted(name)} has a line of over 200 MB. Check that it is a table."
            )
        yield line.removeprefix("\ufeff").rstrip("\x1a")  # DOS ended files with that character.


def _rows(
    name: str,
    lines: Iterable[str],
    delimiter: str,
    *,
    padded: bool = False,
    even: bool = False,
    **dialect: Any,
) -> Iterator[Row]:
    """Parse strictly, since one unclosed quotation mark would swallow the essays after it."""
    if padded:
        # Only an odd run of quotation marks closes a cell; an even one is text inside it.
        closing = re.compile(rf'(?<!")((?:"")*") +(?={re.escape(delimiter)}|$)')
        lines = (closing.sub(r"\1", line) for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True, **dialect)
    start, width = 1, 1
    try:
        for cells in reader:
            if even and width > 1 and cells and len(cells) != width:
                raise csv.Error
            width = max(width, len(cells))
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise L1LensError(
            f"The row that starts on line {start} of {quoted(name)} has a quotation mark that is "
            "not closed or not doubled, or the file is cut short. Mend that row, or name the "
            "separator with --delimiter."
        ) from error
