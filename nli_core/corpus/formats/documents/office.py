"""Reading the text of Word and OpenDocument files, with a blank line after each paragraph."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any

from lxml import etree

from nli_core.corpus import limits
from nli_core.corpus.formats.documents.reading import HIDDEN, STRUCK_OUT, Reading, gap_for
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
_NO_TEXT += ["vMerge"]  # Mammoth would drop the lower cells of a merge, with any text in them.
_WORD_FORMATS = {"vanish": HIDDEN, "strike": STRUCK_OUT, "dstrike": STRUCK_OUT}
_ODT_NOTES = {"annotation": "comment", "note": "footnote"}
_ODT_FORMATS = {
    HIDDEN: "@*[local-name() = 'display'] = 'none'",
    STRUCK_OUT: "@*[local-name() = 'text-line-through-style'] != 'none'",
}


def entities_refused(name: str) -> L1LensError:
    """The error for a file whose XML declares entities."""
    return L1LensError(
        f"{quoted(name)} declares XML entities, which are never expanded because they can read "
        "other files or exhaust memory. Save it again without them."
    )


def parse_xml(name: str, markup: bytes) -> Node:
    """Parse XML within the limits, and refuse any that declares entities."""
    limits.check_document(name, len(markup), limits.MAX_MARKUP_BYTES)
    limits.check_document(name, markup.count(b"<"), limits.MAX_TAGS, "tags of markup")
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
        body = next((n for n in names if re.fullmatch(r"word/document\d*\.xml", n)), None)
        if body:
            for kind in ("comment", "footnote", "endnote"):
                for note in part(f"word/{kind}s.xml"):
                    reading.add_margin_note(kind, " ".join(map(_text_of, note.iter("{*}p"))))
            return _word_to_text(part(body), part("word/styles.xml"), reading)
        content = part("content.xml")
        if content.find("{*}body/{*}text") is not None:
            return _OpenDocument(content, part("styles.xml"), reading).text()
    return None


def _name(node: Node) -> str:
    return str(node.tag).rpartition("}")[2]


def _attribute(node: Node, attribute: str) -> str | None:
    """An attribute in any namespace, since Word has two."""
    return next((v for k, v in node.items() if k.rpartition("}")[2] == attribute), None)


def _tags(names: Iterable[str]) -> list[str]:
    """These names as lxml tags that match in any namespace."""
    return [f"{{*}}{name}" for name in names]


def _text_of(node: Node) -> str:
    return "".join(one.text or "" for one in node.iter("{*}t"))


def _warn_of_unread(body: Node, reading: Reading) -> None:
    """Warn of pictures and equations. A picture may be a page of handwriting."""
    for node in body.iter(*_tags(_UNREAD)):
        reading.warnings.append(
            f"The {_UNREAD[_name(node)]} in {quoted(reading.name)} were not read."
        )


def _word_to_text(body: Node, styles: Node, reading: Reading) -> str:
    """The text of a Word file, read by Mammoth.

    Mammoth accepts every tracked change and drops what it does not know, so the XML is
    simplified first.
    """
    from mammoth import documents, docx, raw_text, transforms  # Slow to load.

    objects = [_attribute(one, "ProgID") or "" for one in body.iter("{*}OLEObject")]
    if [*body.iter("{*}altChunk", "{*}subDoc")] or any(one.startswith("Word.") for one in objects):
        raise L1LensError(
            f"{quoted(reading.name)} has a part that is embedded as another file, and is not read. "
            "Open it in a word processor, and save all its text as one .docx or .txt."
        )
    pieces = sum(1 for _ in body.iter("{*}p", "{*}r", "{*}tc"))
    limits.check_document(reading.name, pieces, _MOST_PIECES, "paragraphs and runs of text")
    namespace, renamed = body.tag.removesuffix("document"), _FOR_MAMMOTH
    changes = body.iter("{*}ins", "{*}del", "{*}moveTo", "{*}moveFrom")
    authors = [_attribute(change, "author") for change in changes]
    if reading.rejects_changes(authors):
        renamed = renamed | _UNDONE | {"delInstrText": "instrText"}
    if authors:  # A paragraph whose end is struck out joins the next, so there must be one.
        etree.SubElement(body.find(f"{namespace}body"), f"{namespace}p")
    for node in list(body.iter(*_tags(renamed))):
        node.tag = namespace + renamed[_name(node)]
    for choice in body.findall(".//{*}Fallback/../{*}Choice"):  # The same content twice.
        choice.clear()
    _leave_out_runs(body, styles, reading)
    _warn_of_unread(body, reading)
    foreign = {node.tag for node in body.iter() if not node.tag.startswith(namespace)}
    etree.strip_elements(body, *_tags(_NO_TEXT))
    etree.strip_tags(body, *_tags(_WRAPPERS), *foreign)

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
    with_breaks = transforms.element_of_type(
        documents.Break, lambda one: documents.text("\n\n" if one.break_type == "page" else "\n")
    )
    return raw_text.extract_raw_text_from_element(with_breaks(read.value))


def _leave_out_runs(body: Node, styles: Node, reading: Reading) -> None:
    """Remove the prompts of a form's empty fields, and the text that is hidden or struck out."""
    for prompt in list(body.iterfind(".//{*}showingPlcHdr/../..")):
        if reading.leaves_out("placeholder", _text_of(prompt)):
            prompt.getparent().remove(prompt)
    by_id = {_attribute(style, "styleId"): style for style in styles.iter("{*}style")}
    for run in list(body.iter("{*}r")):
        named = [*run.iterfind("../{*}pPr/{*}pStyle"), *run.iterfind("{*}rPr/{*}rStyle")]
        layers = [by_id.get(_attribute(name, "val"), run) for name in named] + [run]
        # A character style overrules the paragraph's, and the run's own format overrules both.
        formats = {_name(one): one for layer in layers for one in layer.iterfind("{*}rPr/*")}
        for name in formats.keys() & _WORD_FORMATS.keys():
            is_on = _attribute(formats[name], "val") not in ("0", "false", "off")
            if is_on and reading.leaves_out(_WORD_FORMATS[name], _text_of(run)):
                gap = gap_for(_text_of(run))
                run.clear()
                etree.SubElement(run, run.tag.removesuffix("r") + "t").text = gap


class _OpenDocument:
    """The text of an ODT file.

    A tracked insertion lies between two marks in the text, and a deletion is stored apart from it.
    """

    def __init__(self, content: Node, styles: Node, reading: Reading) -> None:
        self.body, self.reading = content.find("{*}body/{*}text"), reading
        self.unwanted_styles = {
            _attribute(style, "name"): kind
            for kind, test in _ODT_FORMATS.items()
            for part in (content, styles)
            for style in part.xpath(f"//*[local-name() = 'style'][*[{test}]]")
        }
        changes = list(self.body.iter("{*}insertion", "{*}deletion"))
        rejects = reading.rejects_changes(one.findtext(".//{*}creator") for one in changes)
        self.undone = {_attribute(one.getparent(), "id"): one for one in changes if rejects}
        self.inserting: set[str | None] = set()  # The rejected insertions that have not ended yet.

    def text(self) -> str:
        _warn_of_unread(self.body, self.reading)
        for box in list(self.body.iter("{*}text-box", "{*}custom-shape")):
            for paragraph in list(box.iterancestors("{*}p", "{*}h"))[-1:]:
                paragraph.addnext(deepcopy(box))  # It follows the paragraph that it is anchored to.
                box.clear(keep_tail=True)
        etree.strip_elements(
            self.body, *_tags(["desc", "binary-data", "ruby-text"]), with_tail=False
        )
        return "".join(self._inside(self.body))

    def _paragraphs(self, node: Node) -> str:
        found = node.xpath(".//*[local-name() = 'p' or local-name() = 'h']")
        own = (one for one in found if _name(one.getparent()) != "change-info")
        return "\n\n".join("".join(self._inside(one)) for one in own)

    def _inside(self, node: Node) -> Iterator[str]:
        """The text within a node. White space outside paragraphs only lays out the XML."""
        is_prose = (
            _name(node) in ("p", "h") or next(node.iterancestors("{*}p", "{*}h"), None) is not None
        )
        for piece in [node.text, *(part for child in node for part in (child, child.tail))]:
            if isinstance(piece, str):
                yield re.sub(r"[ \t\r\n]+", " ", piece) if is_prose and not self.inserting else ""
            elif piece is not None:
                yield from self._element(piece)

    def _element(self, node: Node) -> Iterator[str]:
        name, change = _name(node), _attribute(node, "change-id")
        kind = self.unwanted_styles.get(_attribute(node, "style-name") or "")
        if name == "hidden-text" or _attribute(node, "display") == "none":
            kind = HIDDEN
        if change in self.undone and name == "change":
            yield self._paragraphs(self.undone[change])
        elif change in self.undone:
            self.inserting ^= {change}
        elif name in _ODT_NOTES:
            self.reading.add_margin_note(_ODT_NOTES[name], self._paragraphs(node))
        elif name in ("s", "tab", "line-break") and not self.inserting:
            spaces = " " * min(int(_attribute(node, "c") or 1), 99)
            yield {"tab": "\t", "line-break": "\n"}.get(name, spaces)
        elif name != "tracked-changes" and not (name == "title" and "svg" in node.tag):
            inside = "".join(self._inside(node))
            yield gap_for(inside) if kind and self.reading.leaves_out(kind, inside) else inside
            if name in ("p", "h") and not self.inserting:
                yield "\n\n"
