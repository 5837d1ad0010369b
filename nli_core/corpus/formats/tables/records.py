"""Reading tables whose rows name their own fields: JSON Lines, JSON, Parquet and DataFrames."""

import json
import re
import sys
from collections.abc import Iterator
from itertools import islice
from typing import IO, TYPE_CHECKING, Any, TypeGuard

from nli_core.corpus import limits
from nli_core.corpus.columns import CORPUS_ROLES, ID, key, known_keys
from nli_core.corpus.formats.decoding import read_text
from nli_core.corpus.formats.files import check_unpacked
from nli_core.corpus.formats.tables.grid import Table, as_text, check_size, filled, unique_names
from nli_core.corpus.messages import quoted
from nli_core.errors import L1LensError

if TYPE_CHECKING:
    import pandas as pd

_NOT_SPACE = re.compile(r"[^\s\ufeff]")


def read_json(name: str, stream: IO[bytes], chosen_encoding: str | None) -> Table:
    """Read one object per line, or a list of objects. A nested field is named `outer.inner`."""
    decoded = read_text(name, stream.read(), chosen_encoding)
    lines = decoded.text.count("\n{") + decoded.text.startswith("{")
    check_size(name, lines, 1)  # Those of JSON Lines, before any is parsed.
    values = list(islice(_values(name, decoded.text), limits.MAX_TABLE_ROWS + 1))
    if len(values) == 1:
        values = list(enumerate(_records_in(values[0][1]), start=1))
    for number, value in values:
        if not isinstance(value, dict):
            raise L1LensError(
                f"Record {number} of {quoted(name)} is not a JSON object. "
                'Write one object per line, such as {"text": "…", "l1": "German"}.'
            )
    records = [(number, dict(_flat(value))) for number, value in values]
    fields = list(dict.fromkeys(field for _, record in records for field in record))
    check_size(name, len(records), len(fields))
    if not fields:
        raise L1LensError(
            f"{quoted(name)} holds no table. Write one object per line, with like fields."
        )
    rows = ((number, [record.get(field, "") for field in fields]) for number, record in records)
    return Table(name, unique_names(fields), list(filled(rows)), [*decoded.notes])


def _values(name: str, text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with the line on which it starts."""
    decoder = json.JSONDecoder(parse_int=str, strict=False)
    line, counted_to = 1, 0
    opening = _NOT_SPACE.search(text)
    while opening:
        line += text.count("\n", counted_to, opening.start())
        try:
            value, end = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            raise L1LensError(
                f"Line {error.lineno} of {quoted(name)} is not valid JSON ({error.msg}). "
                "Mend that line, or export the file again."
            ) from error
        yield line, value
        counted_to, opening = opening.start(), _NOT_SPACE.search(text, end)


def _records_in(value: Any) -> list[Any]:
    """The records of a file with one value: `[…]`, `{"essays": […]}`, or a single record."""
    if isinstance(value, dict):
        lists = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        return lists[0] if len(lists) == 1 else [value]
    return value if isinstance(value, list) else [value]


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for field, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{field}.")
        else:
            yield prefix + field, as_text(value)


def read_parquet(name: str, stream: IO[bytes]) -> Table:
    """Read a Parquet file, counting its size as it unpacks."""
    import pyarrow.parquet as pq  # Slow to load.

    file = pq.ParquetFile(stream)
    check_size(name, file.metadata.num_rows, file.metadata.num_columns)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    check_unpacked(name, sum(group.total_byte_size for group in groups))
    cells: list[list[str]] = []
    size = 0
    for batch in file.iter_batches(batch_size=256, use_threads=False):
        size += batch.nbytes
        check_unpacked(name, size)
        columns = [map(as_text, column.to_pylist()) for column in batch.columns]
        cells.extend(map(list, zip(*columns, strict=True)))
    return Table(name, unique_names(file.schema_arrow.names), list(filled(enumerate(cells, 1))))


def is_frame(source: object) -> "TypeGuard[pd.DataFrame]":
    """Whether `source` is a pandas DataFrame. Asking does not import pandas."""
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def frame_table(frame: "pd.DataFrame", name: str = "DataFrame") -> Table:
    """A DataFrame as the table that it would be in a file, with rows numbered from 1.

    A named index is a column. An index that identifies the rows gives the ids, unless a column
    does; unnamed integers are only positions.
    """
    check_size(name, *frame.shape)
    names = [" ".join(map(str, c)) if isinstance(c, tuple) else str(c) for c in frame.columns]
    columns: list[Any] = [frame.iloc[:, place] for place in range(len(names))]
    index = frame.index
    for place, level in enumerate(index.names):
        if level is not None and str(level) not in names:
            names.append(str(level))
            columns.append(index.get_level_values(place))
    if (
        index.nlevels == 1
        and index.is_unique
        and (index.name is not None or index.inferred_type == "string")
        and key(str(index.name)) not in known_keys(CORPUS_ROLES, {})
        and not known_keys([ID], {}) & set(map(key, names))
    ):
        names.append("id")
        columns.append(index)
    if not names:
        raise L1LensError(f"The {name} has no columns. Check that it is the right one.")
    cells = [
        ["" if gone else as_text(value) for value, gone in zip(c.array, c.isna(), strict=True)]
        for c in columns
    ]
    rows = enumerate(map(list, zip(*cells, strict=True)), start=1)
    return Table(name, unique_names(names), list(filled(rows)))
