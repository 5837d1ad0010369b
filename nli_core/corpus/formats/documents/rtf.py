"""RTF to text, with two breaks after each paragraph."""

import re

from nli_core.corpus import limits
from nli_core.corpus.formats.decoding import read_text
from nli_core.corpus.formats.documents.reading import Reading
from nli_core.corpus.messages import quoted

_TOKEN = re.compile(r"\\([a-z]+)(-?\d+)? ?|\\'..|\\.|[{}]|[^\\{}]+", re.DOTALL)
_PICTURE = re.compile(r"(?:[\da-fA-F]{64,}\s*)+")
_PRINTS = re.compile(r"u|par|line|tab|bullet|e[mn]dash|[lr](dbl)?quote")
_STATES = ("revised", "deleted", "v")
_MARGINS = {"annotation": "comment", "footnote": "footnote", "shptxt": None}
"""What stands outside the paragraphs. A text box is the writer's own."""


def rtf_to_text(data: bytes, reading: Reading) -> str:
    """striprtf prints both sides of a tracked change, and hidden text, so those go first."""
    from striprtf.striprtf import remove_pict_groups
    from striprtf.striprtf import rtf_to_text as strip

    bare = _PICTURE.sub("", remove_pict_groups(data.decode("latin-1"))).rstrip("\0")
    reading.check_size(len(bare), limits.MAX_MARKUP_BYTES // 10)
    source = read_text(reading.name, bare.encode("latin-1")).text
    reading.check_tags(source.count("\\") + source.count("{"))
    table = re.search(r"\\revtbl((\s*\{[^{}]*\})+)", source)
    names = re.findall(r"\{([^{};]*)", table[1]) if table else []
    authors = [name for name in map(strip, names) if name != "Unknown"] or [None]
    changed = re.search(r"\\(revised|deleted)(?![a-z0])", source)
    unwanted = "revised" if reading.rejects(authors if changed else []) else "deleted"

    stack: list[set[str]] = [set()]
    margins: list[int] = []
    kept, hidden = [], []
    for token in _TOKEN.finditer(source):
        word, state, piece = token[1], stack[-1], token[0]
        if piece == "{":
            stack.append(state - _MARGINS.keys())
        elif piece == "}":
            if kinds := stack.pop() & _MARGINS.keys():
                inside = strip("{" + source[margins.pop() : token.end()])
                if kind := _MARGINS[kinds.pop()]:
                    reading.beside(kind, inside)
                else:
                    reading.margin.append(inside.strip())
        elif word in _MARGINS:
            state.add(word)
            margins.append(token.end())
        elif word in _STATES:
            (state.discard if token[2] == "0" else state.add)(word)
        elif word == "plain":
            state.difference_update(_STATES)
        elif (word is None and piece != "\\*") or _PRINTS.fullmatch(word or ""):
            if unwanted in state:
                continue
            if "v" in state and not reading.keep_all:
                hidden.append(piece)
                continue
        ends_paragraph = word in ("par", "cell", "nestcell") or piece in ("\\\n", "\\\r")
        kept.append("\\par\\par " if ends_paragraph else f"{piece.rstrip()} " if word else piece)
    if len(stack) > 1:
        reading.warnings.append(f"{quoted(reading.name)} is cut short, so its end may be missing.")
    reading.drops("hidden passage", strip("".join(hidden)))
    text = strip("".join(kept).replace("HYPERLINK", ""))  # Or it adds each link's address.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
