"""Reading the text of a PDF, with a blank line between paragraphs and one break between lines."""

import io
import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, pairwise, repeat
from statistics import median_low
from typing import TYPE_CHECKING, Any

from nli_core.corpus import limits
from nli_core.corpus.formats.documents.asides import PAGE_NUMBER
from nli_core.corpus.formats.documents.reading import Reading
from nli_core.corpus.messages import quoted
from nli_core.errors import L1LensError

if TYPE_CHECKING:
    from pypdf import PageObject

_WIDE_GAP = 1.25
_INDENT_POINTS = 8
_MOST_PAGES = 200
_SCANS = ((0.4, 30), (0.1, 4))
"""A page is a scan if pictures cover such a share of it, and it has no more words of its own."""


@dataclass
class _Line:
    text: str
    page: int
    x: float
    y: float


def locked(name: str) -> L1LensError:
    """The error for a file that is encrypted."""
    return L1LensError(f"{quoted(name)} opens only with a password. Save a copy without one.")


def pdf_to_text(data: bytes, reading: Reading) -> str:
    """The pages' text without their numbers and running heads."""
    from pypdf import PdfReader  # Slow to load.

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # Its warnings quote the file's bytes.
    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise locked(reading.name)
    limits.check_document(reading.name, len(reader.pages), _MOST_PAGES, "pages")
    size = 0
    for page in reader.pages:
        drawing = page.get_contents()
        size += 0 if drawing is None else len(drawing.get_data())
        limits.check_document(reading.name, size, limits.MAX_MARKUP_BYTES)
    pages, pictures = zip(*map(_read_page, reader.pages, count(1)), strict=True)
    lines = _without_heads(pages, reading)
    for number, covered in enumerate(pictures, 1):
        words = sum(len(line.text.split()) for line in lines if line.page == number)
        if any(covered > share and words <= most for share, most in _SCANS):
            raise _scan_error(reading.name, f"is a scan: page {number} is a picture, not text")
    if max(pictures) > _SCANS[0][0]:
        reading.warnings.append(
            f"{quoted(reading.name)} has a page that is largely a picture. Words in it are not "
            "read, and if text recognition read them, its slips count as the writer's."
        )
    if not any(pages):
        raise _scan_error(reading.name, "holds no text; it may be a scan")
    return _paragraphs(lines or [line for page in pages for line in page])


def _scan_error(name: str, fault: str) -> L1LensError:
    return L1LensError(
        f"{quoted(name)} {fault}. Run text recognition on it, or save the essay as .txt or .docx."
    )


def _without_heads(pages: Sequence[list[_Line]], reading: Reading) -> list[_Line]:
    """The lines, less those at a page's edge that number it or stand there on other pages too."""

    def form(line: _Line) -> tuple[str, int]:
        return re.sub(r"\d+", "0", line.text), round(line.y)

    edges = Counter(one for page in pages for one in {*map(form, page[:2] + page[-2:])})
    kept = []
    for number, page in enumerate(pages, 1):
        numbered = re.compile(rf"([A-Z][^\s,]* +){{1,3}}(\| )?{number}")
        for at, line in enumerate(page):
            depth, kind = min(at, len(page) - 1 - at), None
            if depth == 0 and PAGE_NUMBER.fullmatch(line.text):
                kind = "page number"
            elif (depth < 2 and edges[form(line)] > max(1, len(pages) // 3)) or (
                depth == 0 and numbered.fullmatch(line.text)
            ):
                kind = "running head"
            if not (kind and reading.leaves_out(kind, line.text)):
                kept.append(line)
    return kept


def _paragraphs(lines: list[_Line]) -> str:
    """Join the lines. A PDF marks no paragraphs, so a wide gap or an indent starts one."""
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


def _read_page(page: "PageObject", number: int) -> tuple[list[_Line], float]:
    """A page's lines, and the share of it that pictures cover."""
    pictures: list[float] = []
    drawn: list[tuple[str, tuple[float, float]]] = []  # Each character, and where its piece starts.

    def visit(text: str, cm: list[float], tm: list[float], *_: Any) -> None:
        x, y = (tm[4] * cm[at] + tm[5] * cm[at + 2] + cm[at + 4] for at in (0, 1))
        drawn.extend(zip(text, repeat((x, y))))

    def measure(operator: bytes, _: Any, cm: list[float], *__: Any) -> None:
        if operator in (b"Do", b"INLINE IMAGE"):
            pictures.append(abs(cm[0] * cm[3] - cm[1] * cm[2]))

    text = page.extract_text(visitor_text=visit, visitor_operand_before=measure)
    covered = sum(pictures) / max(abs(page.mediabox.width * page.mediabox.height), 1)
    places: dict[str, tuple[float, float]] = {}
    for found in re.finditer(r"\S(.*\S)?", "".join(character for character, _ in drawn)):
        places.setdefault(found[0], drawn[found.start()][1])
    lines, place = [], (0.0, 0.0)
    for line in filter(None, map(str.strip, text.splitlines())):
        place = places.get(line, place)
        lines.append(_Line(line, number, *place))
    return lines, covered
