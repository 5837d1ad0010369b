"""Putting corrections into a text."""

from collections.abc import Iterable
from typing import Protocol

_CLOSING_MARKS = tuple(",.;:!?)")


class Correctable(Protocol):
    """A stretch of a text with its correction, such as a `Match` or a `PatternMatch`."""

    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...

    @property
    def correction(self) -> str | None: ...


def apply_corrections(text: str, matches: Iterable[Correctable]) -> str:
    """Put the matches' corrections into the text in which they were found.

    Parameters
    ----------
    text : str
        The text that the matches' `start` and `end` refer to.
    matches : iterable of Match or PatternMatch
        In any order. One with no correction is skipped. Of two that overlap, the one that starts
        first is applied. To apply a suggestion, pass a copy that has it as its `correction`.

    Returns
    -------
    str
        The corrected text. Where words are left out, a space beside them goes too.
    """
    corrected = ""
    done = 0
    for match in sorted(matches, key=lambda one: (one.start, one.end)):
        if match.correction is None or match.start < done:
            continue
        corrected += text[done : match.start] + match.correction
        done = match.end
        if match.correction == "":
            if text.startswith(_CLOSING_MARKS, done) or done == len(text):
                corrected = corrected.rstrip(" ")
            elif text.startswith(" ", done) and not corrected[-1:].strip():
                done += 1
    return corrected + text[done:]
