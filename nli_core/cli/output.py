"""Printing. Results go to standard output, and everything else to standard error."""

import json
import re
import sys
from collections.abc import Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def plain(text: object) -> str:
    """Text with no control characters, which a terminal would obey."""
    return _CONTROLS.sub(" ", str(text))


def say(message: str) -> None:
    """Print a remark to standard error."""
    print(plain(message), file=sys.stderr)


def print_json(record: Any) -> None:
    """Print one record on one line."""
    print(json.dumps(record, allow_nan=False), flush=True)


def print_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a table whose last column wraps."""
    table = Table(box=None, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*(Text(" ".join(plain(cell).split())) for cell in row))
    Console(width=None if sys.stdout.isatty() else 120).print(table)
