"""Undoing what a program did to a text, and keeping what its writer did. See docs/method.md.

Runs record the name of their preparation, so a change here needs a new name beside the old.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from nli_core.annotate.lines import line_breaks
from nli_core.schema import Preparation

CURRENT: Preparation = "plain-1"

Edit = tuple[int, int, str]

_LINE_END = re.compile("\r\n?")
_MARK_OR_SURROGATE = re.compile("\\A\ufeff|[\ud800-\udfff]")
_OTHER_LINE_END = re.compile("[\x0b\x0c\x85\u2028\u2029]")
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|"  # A terminal's colours.
    "\xad[ \t]*\n[ \t]*(?=[^\\W\\d_])|"
    "[\x00-\x08\x0e-\x1f\x7f\xad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]+"
)
_DECOMPOSED = re.compile(".[\u0300-\u036f\u1dc0-\u1dff\u3099\u309a]+|[\u1100-\u11ff]{2,3}")
_PLAIN = dict.fromkeys("‘’‛ʼ", "'") | dict.fromkeys("“”‟", '"') | {"…": "...", "‐": "-", "‑": "-"}
_PLAIN |= {ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆ"}
_TYPOGRAPHY = re.compile(f"[{''.join(_PLAIN)}]|[^\\S\n\t ]")
_TABS_OR_GAP = re.compile(r"[ \t]{2,}|\t")
_MARGIN = re.compile(r"(?m)^ +| +$")
_QUOTED_LINE = re.compile(r"(?m)^>[> ]*")
# A word processor turns both "-" and "--" into dashes, so all of them read as one hyphen.
_DASHES = re.compile("[-‒–—―−]{2,}|[‒–—―−]")


@dataclass(frozen=True, slots=True)
class Origin:
    """Maps places in a prepared text back to places in the text as given."""

    text: str
    knots: np.ndarray
    """The prepared characters at which the distance between the two texts changes."""
    shifts: np.ndarray
    """From each knot on, what to add to a character's start and to its end."""

    def spans(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Stretches of the prepared text, as rows of `(start, end)` in the text as given."""
        first = np.searchsorted(self.knots, starts, "right") - 1
        last = np.searchsorted(self.knots, ends - 1, "right") - 1
        return np.column_stack([starts + self.shifts[first, 0], ends + self.shifts[last, 1]])


@dataclass(frozen=True)
class Prepared:
    """A text as the features see it."""

    text: str
    origin: Origin
    blocks: list[int] | None = None
    """Where each paragraph, heading and list item starts; None leaves sentences to the parser."""


class _TracedText:
    """A text under edit, with the stretch of the original that each character stands for."""

    def __init__(self, text: str) -> None:
        self.given = self.text = text
        self.sources = np.arange(len(text))[:, None] + np.array([0, 1])

    def substitute(self, pattern: re.Pattern[str], new: str | Callable[[str], str]) -> None:
        """Replace each match by `new`, or by what that function makes of it."""
        edits = []
        for match in pattern.finditer(self.text):
            replacement = new if isinstance(new, str) else new(match[0])
            edits.append((match.start(), match.end(), replacement))
        self.apply(edits)

    def apply(self, edits: Iterable[Edit]) -> None:
        texts, sources, done = [], [], 0
        for start, end, new in edits:
            source = [self.sources[start, 0], self.sources[end - 1, 1]]
            texts += [self.text[done:start], new]
            sources += [self.sources[done:start], np.full((len(new), 2), source)]
            done = end
        if texts:
            self.text = "".join([*texts, self.text[done:]])
            self.sources = np.concatenate([*sources, self.sources[done:]])

    def origin(self) -> Origin:
        shifts = self.sources - np.arange(len(self.text))[:, None] - np.array([0, 1])
        knots = np.flatnonzero(np.diff(shifts, axis=0, prepend=-1).any(axis=1))
        return Origin(self.given, knots, shifts[knots])


def prepare(
    text: str, preparation: Preparation = CURRENT, language: str = "en", cuts: Iterable[Edit] = ()
) -> Prepared:
    """The text for the parser and the features, for training and scoring alike.

    `cuts` are made first. They are no part of the preparation, but offsets allow for them.
    """
    work = _TracedText(text)
    work.apply(cuts)
    work.substitute(_MARK_OR_SURROGATE, lambda old: "" if old == "\ufeff" else "\ufffd")
    if preparation == "none":
        work.substitute(re.compile("\r(?=\n)"), "")
        work.substitute(_LINE_END, "\n")
        return Prepared(work.text, work.origin())
    work.substitute(_LINE_END, "\n")
    work.substitute(_OTHER_LINE_END, "\n")
    work.substitute(_INVISIBLE, lambda old: "\xad\n" if "\n" in old else "")
    work.substitute(_DECOMPOSED, lambda old: unicodedata.normalize("NFC", old))
    work.substitute(_TYPOGRAPHY, lambda old: _PLAIN.get(old, " "))
    work.substitute(_TABS_OR_GAP, lambda old: " " if "\t" in old else "  ")
    work.substitute(_MARGIN, "")
    if all(line.startswith(">") for line in work.text.split("\n") if line):
        work.substitute(_QUOTED_LINE, "")

    breaks = line_breaks(work.text, language)
    firsts = work.sources[[one.end for one in breaks if one.ends_block], 0]
    work.apply((one.start, one.end, one.replacement) for one in breaks)
    work.substitute(_DASHES, "-")
    blocks = np.searchsorted(work.sources[:, 0], firsts).tolist()
    return Prepared(work.text, work.origin(), [0, *blocks])
