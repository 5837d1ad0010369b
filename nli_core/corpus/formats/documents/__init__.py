"""The text of one essay's file, within the limits."""

import io
import logging
import re
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from nli_core.corpus import limits
from nli_core.corpus.formats.decoding import Decoded, read_text
from nli_core.corpus.formats.documents.markup import html_to_text, tidy_breaks, word_to_text
from nli_core.corpus.formats.documents.pdf import pdf_to_text, unwrapped
from nli_core.corpus.messages import parsing, quoted
from nli_core.errors import L1LensError
from nli_core.schema import Preparation

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

SUFFIXES = (".txt", ".docx", ".pdf", ".html", ".htm")

_OTHER_FORMATS = {".doc", ".odt", ".rtf", ".pages", ".gdoc", ".epub", ".mht", ".mhtml", ".eml"}
_OTHER_FORMATS |= {".xlsx", ".xls", ".pptx", ".zip", ".jpg", ".jpeg", ".png", ".heic"}
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WEB_PAGE = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html\b)", re.IGNORECASE)
_MAX_PDF_PAGES = 200


def read_essay(
    name: str, data: bytes, encoding: str | None = None, preparation: Preparation | None = None
) -> Decoded:
    """Read Word, a PDF with text, HTML, or plain text, whose line endings stay as they are.

    What a file holds counts for more than its name. For a run whose `preparation` is none, Word
    and PDF files are laid out as they were when it was trained: one line for each paragraph.
    """
    suffix = PurePosixPath(name).suffix.lower()
    _check_size(name, len(data), limits.MAX_DOCUMENT_BYTES)
    if data.startswith(_OLD_OFFICE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise _locked(name)
    if data.startswith((_OLD_OFFICE, b"{\\rtf")):
        raise _other_format(name)
    if data.startswith(b"%PDF-") or (suffix == ".pdf" and not data.startswith(_ZIP)):
        with parsing(name, "a PDF"):
            text = _pdf(name, data)
        return Decoded(name, unwrapped(text) if preparation == "none" else text)
    if data.startswith(_ZIP) or suffix == ".docx":
        with parsing(name, "a Word document"):
            text = _word(name, data)
        lines = text.replace("\n\n", "\n").removesuffix("\n")
        return Decoded(name, lines if preparation == "none" else tidy_breaks(text))
    if suffix in _OTHER_FORMATS:
        raise _other_format(name)
    read = read_text(name, data, encoding)
    if suffix in (".html", ".htm", ".xhtml") or _WEB_PAGE.match(read.text):
        _check_size(name, len(data), limits.MAX_MARKUP_BYTES)
        with parsing(name, "HTML"):
            return replace(read, text=html_to_text(read.text))
    return read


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
        if data.startswith(_ZIP):
            with zipfile.ZipFile(io.BytesIO(data)) as package:
                read = r"word/(_rels/)?document\d*\.xml(\.rels)?"
                return sum(p.file_size for p in package.filelist if re.fullmatch(read, p.filename))
    return len(data)


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise L1LensError(
            f"{quoted(name)} holds more than {limit // 2**20} MB, which is too much for one "
            "essay. Save only the essay's text."
        )


def _other_format(name: str) -> L1LensError:
    return L1LensError(
        f"{quoted(name)} is in a format that is not read as an essay. "
        "Save it as .txt, .docx, .pdf or .html."
    )


def _locked(name: str) -> L1LensError:
    return L1LensError(f"{quoted(name)} opens only with a password. Save a copy without one.")


def _body(package: zipfile.ZipFile) -> str | None:
    return next((n for n in package.namelist() if re.fullmatch(r"word/document\d*\.xml", n)), None)


def _word(name: str, data: bytes) -> str:
    def checked(part: str) -> bytes:
        _check_size(name, package.getinfo(part).file_size, limits.MAX_MARKUP_BYTES)
        with package.open(part) as stream:
            markup = stream.read(limits.MAX_MARKUP_BYTES)
        parse_xml(name, markup)
        return markup

    with zipfile.ZipFile(io.BytesIO(data)) as package:
        if (body := _body(package)) is None:
            raise _other_format(name)
        links = body.replace("/", "/_rels/") + ".rels"
        return word_to_text(checked(body), checked(links) if links in package.namelist() else None)


def _pdf(name: str, data: bytes) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # Its warnings quote the file's bytes.
    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise _locked(name)
    if len(reader.pages) > _MAX_PDF_PAGES:
        raise L1LensError(
            f"{quoted(name)} has more than {_MAX_PDF_PAGES} pages. Give each essay its own file."
        )
    size = 0
    for page in reader.pages:
        if (drawing := page.get_contents()) is not None:
            size += len(drawing.get_data())
            _check_size(name, size, limits.MAX_MARKUP_BYTES)
    if not (text := pdf_to_text(list(reader.pages))):
        raise L1LensError(
            f"{quoted(name)} holds no text; it may be a scan. "
            "Run text recognition on it, or save the essay as .txt or .docx."
        )
    return text
