"""A PDF's pages to text, with a blank line between paragraphs and one break between lines."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pypdf import PageObject

_WIDE_GAP = 1.25
_INDENT_POINTS = 8


@dataclass
class _Line:
    text: str
    page: int
    x: float
    y: float


def pdf_to_text(pages: "list[PageObject]") -> str:
    """The pages' text without their numbers. A PDF has no paragraphs, only gaps and indents."""
    lines = [line for number, page in enumerate(pages) for line in _lines(page, number)]
    if not lines:
        return ""
    steps = [a.y - b.y for a, b in pairwise(lines) if a.page == b.page and a.y > b.y]
    pitch, margin = median_low(steps or [0]), median_low(line.x for line in lines)
    parts = [lines[0].text]
    for above, line in pairwise(lines):
        spaced = above.page == line.page and above.y - line.y > _WIDE_GAP * pitch
        indented = line.x > margin + _INDENT_POINTS and above.text.rstrip("\"”’')")[-1:] in ".!?"
        parts += ["\n\n" if spaced or indented else "\n", line.text]
    return "".join(parts).encode("utf-8", "replace").decode()


def unwrapped(text: str) -> str:
    """A PDF's text for a run that prepares none: no ligatures, and full lines run on."""
    ligatures = {0xFB00: "ff", 0xFB01: "fi", 0xFB02: "fl", 0xFB03: "ffi", 0xFB04: "ffl"}
    lines = [line for line in text.translate(ligatures).splitlines() if line]
    full = 0.75 * max(map(len, lines))
    return "".join(line + (" " if len(line) >= full else "\n") for line in lines).strip()


def _lines(page: "PageObject", number: int) -> list[_Line]:
    places: dict[str, tuple[float, float]] = {}
    pieces: list[tuple[str, float, float]] = []

    def visit(text: str, cm: list[float], tm: list[float], *_: Any) -> None:
        x, y = (tm[4] * cm[at] + tm[5] * cm[at + 2] + cm[at + 4] for at in (0, 1))
        pieces.append((text, x, y))

    text = page.extract_text(visitor_text=visit)
    # Where each line starts: at its first piece that is not blank.
    start, so_far = None, ""
    for piece, x, y in [*pieces, ("\n", 0, 0)]:
        for part in piece.splitlines(keepends=True):
            so_far += part
            start = start or ((x, y) if part.strip() else None)
            if part.endswith("\n"):
                places.setdefault(so_far.strip(), start or (0, 0))
                start, so_far = None, ""
    lines, place = [], (0.0, 0.0)
    for line in filter(None, map(str.strip, text.splitlines())):
        place = places.get(line, place)
        lines.append(_Line(line, number, *place))
    page_number = {str(number + 1), f"- {number + 1} -", f"Page {number + 1}"}
    return [
        line
        for at, line in enumerate(lines)
        if line.text not in page_number or 0 < at < len(lines) - 1
    ]
