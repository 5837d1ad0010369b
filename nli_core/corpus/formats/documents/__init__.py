"""Reading one essay's file: plain text, Word, OpenDocument, RTF, PDF or HTML."""

import io
import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from nli_core.corpus import limits
from nli_core.corpus.formats.decoding import Decoded, read_text
from nli_core.corpus.formats.documents.asides import (
    Aside,
    find_asides,
    not_prose,
    own_text,
    refuse_markup,
)
from nli_core.corpus.formats.documents.office import PARTS, package_to_text
from nli_core.corpus.formats.documents.pdf import locked, pdf_to_text, unwrapped
from nli_core.corpus.formats.documents.reading import GAP, Reading, tidy_text
from nli_core.corpus.formats.documents.rtf import rtf_to_text
from nli_core.corpus.messages import parsing, quoted
from nli_core.errors import L1LensError
from nli_core.schema import Preparation

SUFFIXES = (".txt", ".docx", ".odt", ".rtf", ".pdf", ".html", ".htm")
FORMATS = ".txt, .docx, .odt, .rtf, .pdf or .html"

_OTHER_FORMATS = {".doc", ".pages", ".gdoc", ".epub", ".mht", ".mhtml", ".eml", ".xlsx", ".xls"}
_OTHER_FORMATS |= {".pptx", ".zip", ".jpg", ".jpeg", ".png", ".heic"}
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WEB_PAGE = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html\b|body\b|p>)", re.IGNORECASE)


@dataclass(frozen=True)
class Document(Decoded):
    """An essay's text, what its format sets apart from it, and what its reader warns of."""

    left_out: list[Aside] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_essay(
    name: str,
    data: bytes,
    encoding: str | None = None,
    preparation: Preparation | None = None,
    *,
    tracked: str | None = None,
    keep_all: bool = False,
) -> Document:
    """Read a document, or plain text, whose line endings stay as they are.

    What a file holds counts for more than its name. For a run whose `preparation` is none, Word
    and PDF files are laid out as they were when it was trained: one line for each paragraph.
    """
    suffix, guess = PurePosixPath(name).suffix.lower(), None
    reading = Reading(name, tracked, keep_all)
    limits.check_document(name, len(data), limits.MAX_DOCUMENT_BYTES)
    if data.startswith(_OLD_OFFICE):
        is_locked = "EncryptedPackage".encode("utf-16-le") in data
        raise locked(name) if is_locked else _other_format(name)
    if data[:20].lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rtf"):
        with parsing(name, "RTF"):
            text = tidy_text(rtf_to_text(data, reading))
    elif data.startswith(b"%PDF-") or (suffix == ".pdf" and not data.startswith(_ZIP)):
        with parsing(name, "a PDF"):
            text = pdf_to_text(data, reading)
        text = unwrapped(text) if preparation == "none" else text
    elif data.startswith(_ZIP) or suffix in (".docx", ".odt"):
        with parsing(name, "an OpenDocument text" if suffix == ".odt" else "a Word document"):
            found = package_to_text(data, reading)
        if found is None:
            raise _other_format(name)
        lines = found.replace(GAP, "").replace("\n\n", "\n").removesuffix("\n")
        text = lines if preparation == "none" else tidy_text(found)
    elif suffix in _OTHER_FORMATS:
        raise _other_format(name)
    else:
        read = read_text(name, data, encoding)
        text, guess = read.text, read.guess
        if suffix in (".html", ".htm", ".xhtml") or _WEB_PAGE.match(text):
            from nli_core.corpus.formats.documents.markup import html_to_text  # Slow to load.

            limits.check_document(name, len(data), limits.MAX_MARKUP_BYTES)
            with parsing(name, "HTML"):
                text = html_to_text(text, reading)
        elif suffix == ".xml":
            raise not_prose(quoted(name), "XML")
    text = "\n\n".join([text, *filter(None, reading.margin)])
    return Document(name, text, guess, reading.left_out, list(dict.fromkeys(reading.warnings)))


def without_asides(read: Document, keep_all: bool = False) -> Document:
    """The document with only its writer's own prose, as a corpus stores it. Stops at markup."""
    refuse_markup(read.text, quoted(read.name))
    found = [] if keep_all else find_asides(read.text[: 2 * limits.MAX_ESSAY_CHARACTERS])
    return replace(read, text=own_text(read.text, found), left_out=read.left_out + found)


def unpacked_size(name: str, data: bytes) -> int:
    """How many bytes reading a document has to unpack."""
    with suppress(L1LensError), parsing(name, "a Word document"):
        if data.startswith(_ZIP):
            with zipfile.ZipFile(io.BytesIO(data)) as package:
                return sum(p.file_size for p in package.filelist if PARTS.fullmatch(p.filename))
    return len(data)


def _other_format(name: str) -> L1LensError:
    return L1LensError(
        f"{quoted(name)} is in a format that is not read as an essay. Save it as {FORMATS}."
    )
