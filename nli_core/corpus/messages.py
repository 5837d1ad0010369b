"""Helpers for messages: quoting a user's values, and explaining a damaged file."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from nli_core.errors import L1LensError
from nli_core.formatting.wording import listed

CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
"""What a terminal obeys, and what turns the text after it round."""


def quoted(value: str, width: int = 60) -> str:
    """A value in quotation marks, on one line, cut to `width`."""
    line = "".join(char if char.isprintable() else " " for char in value[: width + 1])
    return f"“{line if len(line) <= width else line[: width - 1] + '…'}”"


def listing(values: Iterable[str], limit: int = 5) -> str:
    """A user's values, `quoted` and `listed`."""
    return listed(map(quoted, values), limit)


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Turn a library's failure on a damaged file into a message.

    The readers of zip, XML, PDF and Parquet raise almost any type of exception on bad bytes.
    """
    try:
        yield
    except L1LensError:
        raise
    except PermissionError as error:
        raise L1LensError(
            f"{quoted(name)} cannot be opened: permission denied. "
            "Close it in other programs, or change its permissions."
        ) from error
    except Exception as error:
        raise L1LensError(
            f"{quoted(name)} cannot be read as {kind}: it is damaged, incomplete, protected by a "
            "password or of another type. Save or download it again."
        ) from error
