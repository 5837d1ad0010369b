"""Reading the text of an RTF file."""

import re
from collections.abc import Iterator

from striprtf import striprtf

from nli_core.corpus import limits
from nli_core.corpus.formats.decoding import read_text
from nli_core.corpus.formats.documents.reading import HIDDEN, STRUCK_OUT, Reading, gap_for
from nli_core.corpus.messages import quoted

_TOKEN = re.compile(r"\\([a-z]+)(-?\d+)? ?|\\'..|\\.|[{}]|([^\\{}]+)", re.DOTALL)
"""A piece of the source. Its groups are a control word, that word's number, and plain text."""
_PICTURE = re.compile(r"(?:[\da-fA-F]{64,}\s*)+")
_PRINTS = re.compile(r"u|par|line|tab|bullet|e[mn]dash|[lr](dbl)?quote")
# The control words that mark the text after them. A move is a deletion and an insertion.
_MARKS = {"revised": "inserted", "mvt": "inserted", "deleted": "deleted", "mvf": "deleted"}
_MARKS |= {"v": HIDDEN, "strike": STRUCK_OUT, "striked": STRUCK_OUT}
_MARGINS = {"annotation": "comment", "footnote": "footnote", "shptxt": "text box"}
"""What stands outside the paragraphs. A text box is the writer's own."""


def rtf_to_text(data: bytes, reading: Reading) -> str:
    """The text, with a blank line after each paragraph."""
    bare = _PICTURE.sub("", striprtf.remove_pict_groups(data.decode("latin-1"))).rstrip("\0")
    limits.check_document(reading.name, len(bare), limits.MAX_MARKUP_BYTES // 10)
    source = read_text(reading.name, bare.encode("latin-1")).text
    limits.check_document(
        reading.name, source.count("\\") + source.count("{"), limits.MAX_TAGS, "tags of markup"
    )
    table = re.search(r"\\revtbl((\s*\{[^{}]*\})+)", source)
    names = re.findall(r"\{([^{};]*)", table[1]) if table else []
    authors = [name for name in map(striprtf.rtf_to_text, names) if name != "Unknown"] or [None]
    is_changed = re.search(r"\\(revised|deleted|mvf|mvt)(?![a-z0])", source)
    unwanted = "inserted" if is_changed and reading.rejects_changes(authors) else "deleted"
    kept = "".join(_wanted_tokens(source, unwanted, reading))
    text = striprtf.rtf_to_text(kept.replace("HYPERLINK", ""))  # Or it adds each link's address.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _wanted_tokens(source: str, unwanted: str, reading: Reading) -> Iterator[str]:
    """The source without what striprtf would print wrongly, such as both sides of a change."""
    groups: list[set[str]] = [set()]  # The marks that hold in each open pair of braces.
    margin_starts: list[int] = []
    left_out = {HIDDEN: "", STRUCK_OUT: ""}
    for token in _TOKEN.finditer(source):
        word, marks, piece = token[1], groups[-1], token[0]
        if piece == "{":
            groups.append(marks - _MARGINS.keys())
        elif piece == "}":
            for name in groups.pop() & _MARGINS.keys():
                inside = striprtf.rtf_to_text("{" + source[margin_starts.pop() : token.end()])
                if name == "shptxt":
                    reading.margin.append(inside.strip())
                else:
                    reading.add_margin_note(_MARGINS[name], inside)
        elif word in _MARGINS:
            marks.add(word)
            margin_starts.append(token.end())
        elif word in _MARKS and token[2] == "0":
            marks.discard(_MARKS[word])
        elif word in _MARKS:
            marks.add(_MARKS[word])
        elif word == "plain":
            marks.difference_update(_MARKS.values())
        elif (word is None and piece != "\\*") or _PRINTS.fullmatch(word or ""):
            kind = min(marks & left_out.keys(), default=None)
            if unwanted in marks:
                continue
            if kind and "deleted" not in marks and not reading.keep_all:
                left_out[kind] += piece
                yield (
                    "\\par\\par "
                    if word == "par" and kind == STRUCK_OUT
                    else gap_for(token[3] or "")
                )
                continue
        if word in ("par", "cell", "nestcell") or piece in ("\\\n", "\\\r"):
            yield "\\par\\par "
        else:
            yield f"{piece.rstrip()} " if word else piece
    if len(groups) > 1:
        reading.warnings.append(f"{quoted(reading.name)} is cut short, so its end may be missing.")
    for kind, passage in left_out.items():
        reading.leaves_out(kind, striprtf.rtf_to_text(passage))
