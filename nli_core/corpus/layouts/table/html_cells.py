"""Essays that a web form exported as HTML."""

import re
from collections.abc import Sequence

from nli_core.corpus import limits
from nli_core.corpus.formats.documents.markup import html_to_text, looks_like_html
from nli_core.corpus.formats.documents.reading import Reading
from nli_core.wording import counted

_WRAPPED = re.compile(r"\s*<(!doctype|html|body|p|div|h[1-6]|ul|ol)\b[^<>]*>", re.IGNORECASE)


def plain_texts(cells: Sequence[str], notes: list[str], tracked: str | None = None) -> list[str]:
    """The cells without markup. A tag that one writer typed among plain essays is text."""
    marked = [at for at, cell in enumerate(cells) if _is_marked(cell)]
    exported = len(marked) > 1 and 10 * len(marked) >= len(cells)
    plain = {
        at: html_to_text(cells[at], Reading(cells[at], tracked))
        for at in marked
        if exported or _WRAPPED.match(cells[at])
    }
    if plain:
        essays = counted(len(plain), "essay")
        notes.append(f"Found HTML tags or entities in {essays}, and kept the plain text.")
    if typed := len(marked) - len(plain):
        notes.append(f"What looks like HTML in only {counted(typed, 'essay')} was left as typed.")
    return [plain.get(at, cell) for at, cell in enumerate(cells)]


def plain_text(cell: str, tracked: str) -> str:
    """One cell without its tags and entities."""
    return html_to_text(cell, Reading(cell, tracked)) if _is_marked(cell) else cell


def _is_marked(cell: str) -> bool:
    possible = ("<" in cell or "&" in cell) and len(cell) <= limits.MAX_MARKUP_BYTES
    return possible and looks_like_html(cell)
