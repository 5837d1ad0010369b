"""Essays in cells with markup: a web form's HTML, or a corpus's code line and tags."""

import re
from collections.abc import Sequence
from itertools import chain

from nli_core.corpus import limits
from nli_core.corpus.formats.documents.asides import Aside, find_asides, left_out_note, own_text
from nli_core.corpus.formats.documents.markup import html_to_text, looks_like_html
from nli_core.corpus.formats.documents.reading import Reading
from nli_core.options import ReadOptions
from nli_core.wording import counted

_WRAPPED = re.compile(r"\s*<(!doctype|html|body|p|div|h[1-6]|ul|ol)\b[^<>]*>", re.IGNORECASE)


def plain_texts(cells: Sequence[str], notes: list[str], options: ReadOptions) -> list[str]:
    """The cells without markup. A tag that one writer typed among plain essays is text."""
    marked = [at for at, cell in enumerate(cells) if _is_marked(cell)]
    exported = len(marked) > 1 and 10 * len(marked) >= len(cells)
    plain = {
        at: html_to_text(cells[at], Reading(cells[at], options.tracked))
        for at in marked
        if exported or _WRAPPED.match(cells[at])
    }
    if plain:
        essays = counted(len(plain), "essay")
        notes.append(f"Found HTML tags or entities in {essays}, and kept the plain text.")
    if typed := len(marked) - len(plain):
        notes.append(f"What looks like HTML in only {counted(typed, 'essay')} was left as typed.")
    texts = [plain.get(at, cell) for at, cell in enumerate(cells)]
    found = [uncoded(text) for text in texts]
    coded = [asides for _, asides in found if asides]
    if options.keep_all or 2 * len(coded) <= len(texts):
        return texts
    notes.append(left_out_note(list(chain.from_iterable(coded)), counted(len(coded), "essay")))
    return [text for text, _ in found]


def uncoded(cell: str) -> tuple[str, list[Aside]]:
    """A cell that opens with a tag, less its header and its tags; and those."""
    is_coded = cell.lstrip().startswith("<") and len(cell) <= 2 * limits.MAX_ESSAY_CHARACTERS
    asides = [one for one in find_asides(cell) if one.kind in ("header", "tag")] if is_coded else []
    return own_text(cell, asides) if asides else cell, asides


def plain_text(cell: str, tracked: str) -> str:
    """One cell without its tags and entities."""
    return html_to_text(cell, Reading(cell, tracked)) if _is_marked(cell) else cell


def _is_marked(cell: str) -> bool:
    possible = ("<" in cell or "&" in cell) and len(cell) <= limits.MAX_MARKUP_BYTES
    return possible and looks_like_html(cell)
