"""Word and OpenDocument files to text, with two breaks after each paragraph."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any

from nli_core.corpus import limits
from nli_core.corpus.formats.documents.reading import Reading
from nli_core.corpus.messages import parsing, quoted
from nli_core.errors import L1LensError

PARTS = re.compile(r"word/(document\d*|comments|footnotes|endnotes)\.xml|content\.xml")
"""The parts of a package that hold text."""

Node = Any
_MOST_PIECES = 30_000
_UNDONE = {"ins": "del", "del": "ins", "moveTo": "moveFrom", "moveFrom": "moveTo", "delText": "t"}
_FOR_MAMMOTH = {"cr": "br", "ptab": "tab", "drawing": "pict", "object": "pict"}
_WRAPPERS = ("fldSimple", "hyperlink", "ruby", "rubyBase", "dir", "bdo")
_UNREAD = {"oMath": "equations", "blip": "pictures", "imagedata": "pictures", "image": "pictures"}
_NO_TEXT = ["pStyle", "rStyle", "tblStyle", "tblPrEx", "numPr", "rt", "rubyPr", "fldData"]
_NO_TEXT += ["permStart", "permEnd", "smartTagPr", "customXmlPr", "commentReference"]


def entities_refused(name: str) -> L1LensError:
    """The error for a file whose XML declares entities."""
    return L1LensError(
        f"{quoted(name)} declares XML entities, which are never expanded because they can read "
        "other files or exhaust memory. Save it again without them."
    )


def parse_xml(name: str, markup: bytes) -> Node:
    """Parse XML within the limits, and refuse any that declares entities."""
    from lxml import etree

    Reading(name).check_size(len(markup), limits.MAX_MARKUP_BYTES)
    Reading(name).check_tags(markup.count(b"<"))
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    if b"<!ENTITY" in markup.replace(b"\0", b""):
        raise entities_refused(name)
    with parsing(name, "XML"):
        return etree.fromstring(markup, parser)


def package_to_text(data: bytes, reading: Reading) -> str | None:
    """The text of a zipped document, or None if it is of neither kind."""

    def part(name: str) -> Node:
        if name not in names:
            return parse_xml(name, b"<absent/>")
        with package.open(name) as stream:
            return parse_xml(reading.name, stream.read(limits.MAX_MARKUP_BYTES + 1))

    with zipfile.ZipFile(io.BytesIO(data)) as package:
        names = package.namelist()
        if body := next((n for n in names if re.fullmatch(r"word/document\d*\.xml", n)), None):
            for kind in ("comment", "footnote", "endnote"):
                for note in part(f"word/{kind}s.xml"):
                    reading.beside(kind, " ".join(map(_typed, note.iter("{*}p"))))
            return _word(part(body), part("word/styles.xml"), reading)
        content = part("content.xml")
        if content.find("{*}body/{*}text") is not None:
            return _OpenDocument(content, part("styles.xml"), reading).text()
    return None


def _name(node: Node) -> str:
    return str(node.tag).rpartition("}")[2]


def _get(node: Node, attribute: str) -> str | None:
    """An attribute in any namespace, since Word has two."""
    return next((v for k, v in node.items() if k.rpartition("}")[2] == attribute), None)


def _any(names: Iterable[str]) -> list[str]:
    return [f"{{*}}{name}" for name in names]


def _typed(node: Node) -> str:
    return "".join(one.text or "" for one in node.iter("{*}t"))


def _tell_unread(body: Node, reading: Reading) -> None:
    """A picture may be a page of handwriting."""
    for node in body.iter(*_any(_UNREAD)):
        reading.warnings.append(
            f"The {_UNREAD[_name(node)]} in {quoted(reading.name)} were not read."
        )


def _word(body: Node, styles: Node, reading: Reading) -> str:
    """Mammoth accepts every change and drops what it does not know, so it gets a plainer body."""
    from lxml import etree
    from mammoth import documents, docx, raw_text, transforms

    objects = [_get(one, "ProgID") or "" for one in body.iter("{*}OLEObject")]
    if [*body.iter("{*}altChunk", "{*}subDoc")] or any(one.startswith("Word.") for one in objects):
        raise L1LensError(
            f"{quoted(reading.name)} has a part that is embedded as another file, and is not read. "
            "Open it in a word processor, and save all its text as one .docx or .txt."
        )
    if sum(1 for _ in body.iter("{*}p", "{*}r", "{*}tc")) > _MOST_PIECES:
        raise reading.too_much(f"{_MOST_PIECES:,} paragraphs and runs of text")
    word, renamed = body.tag.removesuffix("document"), _FOR_MAMMOTH
    authors = [_get(one, "author") for one in body.iter(*_any(_UNDONE)) if _name(one) != "delText"]
    if reading.rejects(authors):
        renamed = renamed | _UNDONE | {"delInstrText": "instrText"}
    if authors:  # A paragraph whose end is struck out joins the next, so there must be one.
        etree.SubElement(body.find(f"{word}body"), f"{word}p")
    for node in list(body.iter(*_any(renamed))):
        node.tag = word + renamed[_name(node)]
    for choice in list(body.iter("{*}Choice")):
        if choice.getparent().find("{*}Fallback") is not None:
            choice.clear()
    _drop_hidden_runs(body, styles, reading)
    _tell_unread(body, reading)
    foreign = {node.tag for node in body.iter() if not node.tag.startswith(word)}
    etree.strip_elements(body, *_any(_NO_TEXT))
    etree.strip_tags(body, *_any(_WRAPPERS), *foreign)

    package = io.BytesIO()  # With no other part, it unpacks nothing that was not held to limits.
    with zipfile.ZipFile(package, "w") as parts:
        parts.writestr("word/document.xml", etree.tostring(body))
    read = docx.read(package)
    reading.warnings += [
        f"Part of {quoted(reading.name)} may be missing. Its reader says: "
        f"{quoted(one.message, 120)}"
        for one in read.messages
    ]
    # Its raw text leaves a line break out, which would run two words together.
    with_breaks = transforms.element_of_type(documents.Break, lambda _: documents.text("\n"))
    return raw_text.extract_raw_text_from_element(with_breaks(read.value))


def _drop_hidden_runs(body: Node, styles: Node, reading: Reading) -> None:
    def hides(node: Node) -> bool | None:
        found = node.find("{*}rPr/{*}vanish")
        return None if found is None else _get(found, "val") not in ("0", "false", "off")

    for prompt in list(body.iterfind(".//{*}showingPlcHdr/../..")):  # A form's empty field.
        if reading.drops("placeholder", _typed(prompt)):
            prompt.getparent().remove(prompt)
    hidden = {_get(style, "styleId") for style in styles.iter("{*}style") if hides(style)}
    if not hidden and next(body.iter("{*}vanish"), None) is None:
        return
    for run in list(body.iter("{*}r")):
        named = [*run.iterfind("{*}rPr/{*}rStyle"), *run.iterfind("../{*}pPr/{*}pStyle")]
        by_style = hides(run) is None and any(_get(one, "val") in hidden for one in named)
        if (hides(run) or by_style) and reading.drops("hidden passage", _typed(run)):
            run.clear()


class _OpenDocument:
    """An insertion lies between two marks in the text, and a deletion is kept apart from it."""

    def __init__(self, content: Node, styles: Node, reading: Reading) -> None:
        self.body, self.reading = content.find("{*}body/{*}text"), reading
        self.hidden = {
            _get(style.getparent(), "name")
            for part in (content, styles)
            for style in part.iter("{*}text-properties")
            if _get(style, "display") == "none"
        } - {None}
        changes = list(self.body.iter("{*}insertion", "{*}deletion"))
        rejects = reading.rejects(one.findtext(".//{*}creator") for one in changes)
        self.undone = {_get(one.getparent(), "id"): one for one in changes if rejects}
        self.inserting: set[str | None] = set()

    def text(self) -> str:
        from lxml import etree

        _tell_unread(self.body, self.reading)
        for box in list(self.body.iter("{*}text-box", "{*}custom-shape")):
            for paragraph in list(box.iterancestors("{*}p", "{*}h"))[-1:]:
                paragraph.addnext(deepcopy(box))  # It follows the paragraph that it is anchored to.
                box.clear(keep_tail=True)
        etree.strip_elements(
            self.body, *_any(["desc", "binary-data", "ruby-text"]), with_tail=False
        )
        return "".join(self._inside(self.body))

    def _paragraphs(self, node: Node) -> str:
        found = node.xpath(".//*[local-name() = 'p' or local-name() = 'h']")
        own = (one for one in found if _name(one.getparent()) != "change-info")
        return "\n\n".join("".join(self._inside(one)) for one in own)

    def _inside(self, node: Node) -> Iterator[str]:
        is_prose = (
            _name(node) in ("p", "h") or next(node.iterancestors("{*}p", "{*}h"), None) is not None
        )
        for piece in [node.text, *(part for child in node for part in (child, child.tail))]:
            if isinstance(piece, str):
                yield re.sub(r"[ \t\r\n]+", " ", piece) if is_prose and not self.inserting else ""
            elif piece is not None:
                yield from self._element(piece)

    def _element(self, node: Node) -> Iterator[str]:
        name, change = _name(node), _get(node, "change-id")
        hides = _get(node, "style-name") in self.hidden or _get(node, "display") == "none"
        if change in self.undone and name == "change":
            yield self._paragraphs(self.undone[change])
        elif change in self.undone:
            self.inserting ^= {change}
        elif name in ("annotation", "note"):
            self.reading.beside("footnote" if name == "note" else "comment", self._paragraphs(node))
        elif name in ("s", "tab", "line-break") and not self.inserting:
            yield {"tab": "\t", "line-break": "\n"}.get(
                name, " " * min(int(_get(node, "c") or 1), 99)
            )
        elif name != "tracked-changes" and not (name == "title" and "svg" in node.tag):
            inside = "".join(self._inside(node))
            if not (
                (hides or name == "hidden-text") and self.reading.drops("hidden passage", inside)
            ):
                yield inside + "\n\n" * (name in ("p", "h") and not self.inserting)
