"""Reading CSV and other delimited text, whatever its separator and way of quoting."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Set
from itertools import islice
from typing import IO, Any

from nli_core.corpus import limits
from nli_core.corpus.formats.decoding import read_text
from nli_core.corpus.formats.tables.grid import (
    HEADER_WITHIN,
    Row,
    Table,
    check_size,
    filled,
    from_grid,
    locate_header,
)
from nli_core.corpus.messages import quoted
from nli_core.errors import L1LensError, Option
from nli_core.options import ReadOptions

_DELIMITERS = ",\t;|"
_SPELLED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}
_SAMPLE = 2**20
_M2 = re.compile(r"\s*(S .*\n+)+A -?\d+ -?\d+\|\|\|")

# An overlong essay is skipped and counted, so the parser has to get past it first.
csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_UPLOAD_BYTES))


def read_delimited(name: str, stream: IO[bytes], options: ReadOptions, known: Set[str]) -> Table:
    """Read delimited text, whatever its encoding, separator and way of quoting."""
    decoded = read_text(name, stream.read(), options.encoding)
    # Files that were joined end to end keep their byte order marks, and DOS ended each with ^Z.
    notes, whole = decoded.notes, decoded.text.replace("\n\ufeff", "\n").rstrip("\x1a")
    lines = whole.count("\n") or whole.count("\r")
    # As UTF-8, a large table takes a quarter of the memory that a StringIO would.
    text = io.TextIOWrapper(io.BytesIO(whole.encode("utf-8", "replace")), "utf-8")
    del decoded, whole
    sample = text.read(_SAMPLE)
    if _M2.match(sample):
        raise L1LensError(
            f"{quoted(name)} is M2 annotation, not a table: it has sentences and their edits, but "
            "no L1s. Make a table with the columns text, l1 and corrected, and name the last with ",
            Option("corrected_column"),
            ".",
        )
    delimiter = (
        _chosen_delimiter(options.delimiter)
        if options.delimiter
        else _guess_delimiter(sample, known)
    )
    if lines > limits.MAX_TABLE_ROWS:  # Counting the rows is far quicker than building them.
        text.seek(0)
        rows = filter(any, csv.reader(text, delimiter=delimiter))
        check_size(name, sum(1 for _ in islice(rows, 1, limits.MAX_TABLE_ROWS + 2)), 1)

    # Databases escape quotation marks with a backslash, and scripts often write TSV with none.
    dialects: list[dict[str, Any]] = [{}, {"escapechar": "\\"}, {"padded": True}]
    if delimiter in "\t|":
        dialects.append({"quoting": csv.QUOTE_NONE, "same_width": True})
    errors = []
    for dialect in dialects:
        text.seek(0)
        starts = [0]
        try:
            table = from_grid(name, _rows(name, text, delimiter, starts, **dialect), known, starts)
        except L1LensError as error:
            errors.append(error)
        else:
            table.notes.extend(notes)
            return table
    raise errors[0]


def _chosen_delimiter(delimiter: str) -> str:
    character = _SPELLED.get(delimiter.lower(), delimiter)
    if len(character) != 1 or character in '"\r\n ':
        raise L1LensError(
            f"{quoted(delimiter)} cannot separate cells. Give ",
            Option("delimiter"),
            " one character, or “tab”.",
        )
    return character


def _guess_delimiter(sample: str, known: Set[str]) -> str:
    """The separator that gives the most known headers, and then the most rows of one width."""

    def fit(delimiter: str) -> tuple[int, int]:
        reader = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
        rows = list(islice(filled(enumerate(reader)), HEADER_WITHIN))
        if not rows:
            return 0, 0
        place, hits = locate_header(rows, known)
        width = len(rows[place][1])
        return hits, sum(len(cells) == width > 1 for _, cells in rows[place:])

    return max(_DELIMITERS, key=fit)


def _rows(
    name: str,
    lines: Iterable[str],
    delimiter: str,
    starts: list[int],
    *,
    padded: bool = False,
    same_width: bool = False,
    **dialect: Any,
) -> Iterator[Row]:
    """Parse strictly, since one unclosed quotation mark would swallow the essays after it.

    The line on which each row starts is added to `starts`. `padded` allows spaces after a closing
    quotation mark, and `same_width` refuses rows of different widths.
    """
    if padded:
        # Only an odd run of quotation marks closes a cell; an even one is text inside it.
        closing = re.compile(rf'(?<!")((?:"")*") +(?={re.escape(delimiter)}|$)')
        lines = (closing.sub(r"\1", line) for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True, **dialect)
    start, width = 1, 1
    try:
        for cells in reader:
            if same_width and width > 1 and cells and len(cells) != width:
                raise csv.Error
            width = max(width, len(cells))
            starts.append(start)
            yield len(starts) - 1, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise L1LensError(
            f"The row that starts on line {start} of {quoted(name)} has a quotation mark that is "
            "not closed or not doubled, or the file is cut short. Mend that row, or name the "
            "separator with ",
            Option("delimiter"),
            ".",
        ) from error
