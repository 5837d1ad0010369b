"""The text of one essay's file."""

import io
import logging
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from nli_core.corpus import limits
from nli_core.corpus.decoding import decode
from nli_core.corpus.messages import parsing, quoted
from nli_core.errors import L1LensError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

SUFFIXES = (".txt", ".docx", ".pdf")

_OTHER_FORMATS = (".doc", ".odt", ".rtf", ".pages", ".xlsx", ".xls", ".zip")
_WORD_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Formatting, tracked deletions, and the second copy that Word keeps of a text box.
_NOT_WORD_TEXT = {"pPr", "rPr", "del", "moveFrom", "Fallback", "rt"}
_MAX_PDF_PAGES = 200


def read_document(name: str, data: bytes, encoding: str | None = None) -> str:
    """Read a `.docx`, a PDF with text, or plain text, whose line endings stay as they are."""
    suffix = PurePosixPath(name).suffix.lower()
    _check_size(name, len(data), limits.MAX_DOCUMENT_BYTES)
    if suffix == ".docx":
        with parsing(name, "a Word document"):
            return _word(name, data)
    if suffix == ".pdf" or data.startswith(b"%PDF-"):
        with parsing(name, "a PDF"):
            return _pdf(name, data)
    if suffix in _OTHER_FORMATS or data.startswith(b"{\\rtf"):
        raise L1LensError(
            f"{quoted(name)} is in a format that is not read as an essay. "
            "Save it as .txt, .docx or .pdf."
        )
    return decode(name, data, encoding)


def parse_xml(name: str, data: bytes) -> "Element":
    """Parse XML, and refuse any that declares entities."""
    from defusedxml import DefusedXmlException, ElementTree

    _check_size(name, len(data), limits.MAX_MARKUP_BYTES)
    with parsing(name, "XML"):
        try:
            return ElementTree.fromstring(data)
        except DefusedXmlException as error:
            raise entities_refused(name) from error


def entities_refused(name: str) -> L1LensError:
    """The error for a file whose XML declares entities."""
    return L1LensError(
        f"{quoted(name)} declares XML entities, which are never expanded because they can read "
        "other files or exhaust memory. Save it again without them."
    )


def unpacked_size(name: str, data: bytes) -> int:
    """How many bytes reading a document has to unpack."""
    with suppress(L1LensError), parsing(name, "a Word document"):
        if name.lower().endswith(".docx"):
            with zipfile.ZipFile(io.BytesIO(data)) as package:
                return _body(package).file_size
    return len(data)


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise L1LensError(
            f"{quoted(name)} holds more than {limit // 2**20} MB, which is too much for one "
            "essay. Save only the essay's text."
        )


def _body(package: zipfile.ZipFile) -> zipfile.ZipInfo:
    parts = package.infolist()
    return next(part for part in parts if re.fullmatch(r"word/document\d*\.xml", part.filename))


def _word(name: str, data: bytes) -> str:
    # python-docx leaves out tracked insertions, content controls and text boxes.
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        body = _body(package)
        _check_size(name, body.file_size, limits.MAX_MARKUP_BYTES)
        with package.open(body) as part:
            root = parse_xml(name, part.read(limits.MAX_MARKUP_BYTES))
    return "".join(_word_text(root)).removesuffix("\n")


def _word_text(element: "Element") -> Iterator[str]:
    for child in element:
        tag = child.tag.rpartition("}")[2]
        if tag == "t":
            yield child.text or ""
        elif tag in _WORD_CHARACTERS:
            yield _WORD_CHARACTERS[tag]
        elif tag not in _NOT_WORD_TEXT:
            yield from _word_text(child)
            if tag == "p":
                yield "\n"


def _pdf(name: str, data: bytes) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # Its warnings quote the file's bytes.
    pages = PdfReader(io.BytesIO(data)).pages
    if len(pages) > _MAX_PDF_PAGES:
        raise L1LensError(
            f"{quoted(name)} has more than {_MAX_PDF_PAGES} pages. Give each essay its own file."
        )
    size = 0
    for page in pages:
        if (drawing := page.get_contents()) is not None:
            size += len(drawing.get_data())
            _check_size(name, size, limits.MAX_MARKUP_BYTES)
    text = "\n".join(page.extract_text().strip() for page in pages).strip()
    if not text:
        raise L1LensError(
            f"{quoted(name)} holds no text; it may be a scan. "
            "Run text recognition on it, or save the essay as .txt or .docx."
        )
    return _unwrap(text.encode("utf-8", "replace").decode())


def _unwrap(text: str) -> str:
    """Undo typesetting, which is not the writer's: ligatures, and breaks in mid-sentence."""
    ligatures = {0xFB00: "ff", 0xFB01: "fi", 0xFB02: "fl", 0xFB03: "ffi", 0xFB04: "ffl"}
    lines = [line.strip() for line in text.translate(ligatures).splitlines()]
    full = 0.75 * max(map(len, lines))
    return "".join(line + (" " if len(line) >= full else "\n") for line in lines).strip()
