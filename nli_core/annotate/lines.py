"""Telling the line breaks that a writer made from those of a program that wrapped the text."""

import re
from dataclasses import dataclass
from itertools import pairwise

from nli_core.annotate.lexicon import lexicon

LIST_MARKER = re.compile(r"(?:[-–—*+•◦▪‣·●○■\uf0b7]|\(?\d{1,2}[.)-]|\(?[a-z]\))(?= )|[•◦▪‣●○■]")

_NARROWEST, _WIDEST = 25, 160
_NEARLY_FULL = 0.7
"""In a proportional font, a full line may have only this share of the longest one's characters."""
_UNATTESTED = {"en": 50}
"""The word list gives this frequency to forms that nobody writes, such as "eyeopening"."""
_PREFIXES = frozenset({"self", "non", "anti", "well"})
_STOP = re.compile(r"""[.!?:]["')\]»]*$""")
_LAST_WORD, _FIRST_WORD = re.compile(r"(?<![^\W\d_])([^\W\d_]+)-$"), re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class LineBreak:
    """The characters `start:end` part two lines, and read as `replacement`."""

    start: int
    end: int
    replacement: str
    ends_block: bool = False


def line_breaks(text: str, language: str) -> list[LineBreak]:
    """What each break means, in a text whose lines have no margins."""
    lines = list(re.finditer(r"[^\n]+", text))
    if not lines:
        return [LineBreak(0, len(text), "")] if text else []
    found = [LineBreak(0, lines[0].start(), "")] if lines[0].start() else []
    for (above, below), wraps in zip(pairwise(lines), _find_wraps(lines), strict=True):
        start, end = above.end(), below.start()
        adjacent = wraps or end - start == 1
        if above[0].endswith("\xad") or (adjacent and _is_hyphenated(above, below, language)):
            found.append(LineBreak(start - 1, end, ""))
        elif not wraps:
            found.append(LineBreak(start, end, " ", ends_block=True))
        else:
            ends_in_dash = re.search(r"[^ -][-–—]+$", above[0][-4:])
            last_word = above[0].rsplit(" ", 1)[-1]
            joins_up = ends_in_dash and not LIST_MARKER.match(f"{last_word} ")
            found.append(LineBreak(start, end, "" if joins_up else " "))
    if lines[-1].end() < len(text):
        found.append(LineBreak(lines[-1].end(), len(text), ""))
    return found


def _find_wraps(lines: list[re.Match[str]]) -> list[bool]:
    """For each break, whether it is there only because the next word did not fit."""
    pairs = list(pairwise(line[0] for line in lines))
    gaps = [below.start() - above.end() for above, below in pairwise(lines)]
    lengths = [len(line[0]) for line in lines if " " in line[0]]
    short = [length for length in lengths if length <= _WIDEST]
    width = max(short, default=0)
    is_mostly_long_lines = sum(short) < sum(lengths) / 2
    if not pairs or width < _NARROWEST or is_mostly_long_lines:
        return [False] * len(pairs)

    # How long each line would be with one more word. Some programs double every line break.
    usual_gap = min(gaps)
    reaches = [
        len(above) + 1 + len(below.split(" ", 1)[0]) if gap == usual_gap else 0
        for (above, below), gap in zip(pairs, gaps, strict=True)
    ]
    unfinished = [not _STOP.search(above[-8:]) for above, _ in pairs]
    # A nearly full line whose sentence goes on in lower case was surely wrapped.
    sure_wraps = [
        reach
        for reach, is_open, (above, below) in zip(reaches, unfinished, pairs, strict=True)
        if is_open and below[0].islower() and _NEARLY_FULL * width < reach and len(above) <= width
    ]
    overfull = sum(r > width and is_open for r, is_open in zip(reaches, unfinished, strict=True))
    # Blank lines usually part paragraphs, so it takes more to show that those are wraps.
    is_wrapped = len(sure_wraps) >= 3 or (usual_gap == 1 and (sure_wraps or overfull >= 3))
    if not is_wrapped:
        return [False] * len(pairs)
    # The sure wraps show from what reach a line counts as full.
    least_reach = min(sure_wraps, default=width + 1)
    full = width + 1 if least_reach > width else 0.95 * least_reach
    # An indent or a tab, now gone, may have filled a line that stops in the middle of a sentence.
    wraps = [
        len(above) <= _WIDEST and reach >= (width / 2 if is_open and below[0].islower() else full)
        for reach, is_open, (above, below) in zip(reaches, unfinished, pairs, strict=True)
    ]

    # A dash or a number may start a wrapped line by chance, but hardly in a text that has a list.
    marked = [bool(LIST_MARKER.match(below)) for _, below in pairs]
    has_list = LIST_MARKER.match(pairs[0][0]) or any(
        is_item and (not wrap or above.endswith(":") or below[0] not in "-–—0123456789")
        for is_item, wrap, (above, below) in zip(marked, wraps, pairs, strict=True)
    )
    return [wrap and not (has_list and item) for wrap, item in zip(wraps, marked, strict=True)]


def _is_hyphenated(above: re.Match[str], below: re.Match[str], language: str) -> bool:
    """Whether the hyphen that ends a line is the typesetter's, and no part of the word."""
    left, right = _LAST_WORD.search(above[0][-60:]), _FIRST_WORD.match(below[0])
    if not left or not right or right[0][0].isupper() != left[1][-1].isupper():
        return False
    if f"{left[1]}-{right[0]}" in above.string:
        return False
    first, second, known = left[1].lower(), right[0].lower(), lexicon(language).frequencies
    if known.get(first + second, 0) > _UNATTESTED.get(language, 0):
        return True
    return first not in _PREFIXES and not (first in known and second in known)
