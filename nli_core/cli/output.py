"""How the command prints. Results go to standard output, and remarks to standard error."""

import json
import re
import sys
from collections.abc import Sequence
from typing import Any

from nli_core.errors import Option, render_message

# The flags that turn a Python option off, and those that are named otherwise than their option.
_NEGATIVE_FLAGS = {"keep_text": "--no-text", "rfe": "--no-rfe"}
_RENAMED_FLAGS = {"labels": "--label", "keep_columns": "--keep-column"}
_CONTROL_CHARACTERS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # All but the line break.
_WIDTH_WHEN_REDIRECTED = 120


def without_controls(text: object) -> str:
    """Replace control characters with spaces, so that a terminal cannot obey those in an essay."""
    return _CONTROL_CHARACTERS.sub(" ", str(text))


def in_flags(message: str | Exception) -> str:
    """Word a message of the library for the command: `min_essays` becomes `--min-essays`."""
    return render_message(message, "command", _as_flag)


def _as_flag(option: Option) -> str:
    """Write an option, with the value that a message suggests for it, as it would be typed."""
    if option.name in _NEGATIVE_FLAGS:
        flag = _NEGATIVE_FLAGS[option.name]
        # The only way to turn such an option on is to leave its flag out.
        return f"no {flag}" if option.value else flag
    usual_flag = "--" + option.name.replace("_", "-")
    flag = _RENAMED_FLAGS.get(option.name, usual_flag)
    if option.value is None or option.value is True:
        return flag
    return f"{flag} {option.value}"


def say(*parts: str | Exception) -> None:
    """Print a remark to standard error, with the library's options worded as flags."""
    remark = "".join(in_flags(part) for part in parts)
    print(without_controls(remark), file=sys.stderr)


def print_json(record: Any) -> None:
    """Print a record as one line of JSON."""
    print(json.dumps(record, allow_nan=False), flush=True)


def print_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a table without borders. A cell that is too wide wraps, and is never cut short."""
    # Rich is slow to load, and a command that prints JSON or CSV does not need it.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        single_lines = [" ".join(without_controls(cell).split()) for cell in row]
        table.add_row(*map(Text, single_lines))  # Rich would look for markup in a bare string.
    width = None if sys.stdout.isatty() else _WIDTH_WHEN_REDIRECTED
    Console(width=width).print(table)
