"""Removing markup from the essays in a table: a web form's HTML, or a code line and tags."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from nli_core.corpus import limits
from nli_core.corpus.formats.documents.asides import (
    Aside,
    find_asides,
    left_out_note,
    not_prose,
    own_text,
)
from nli_core.corpus.formats.documents.markup import html_to_text, looks_like_html
from nli_core.corpus.formats.documents.reading import Reading
from nli_core.formatting.wording import counted
from nli_core.options import ReadOptions

_WRAPPED = re.compile(r"\s*<(!doctype|html|body|p|div|h[1-6]|ul|ol)\b[^<>]*>", re.IGNORECASE)


def plain_texts(cells: Sequence[str], notes: list[str], options: ReadOptions) -> list[str]:
    """The cells without markup. A tag that one writer typed among plain essays is text."""
    if any("</c></NS>" in cell for cell in cells):  # As HTML, it would join errors to corrections.
        raise not_prose("A column of essays", "text with FCE's error tags")
    marked = [at for at, cell in enumerate(cells) if looks_like_html(cell)]
    exported = len(marked) > 1 and 10 * len(marked) >= len(cells)
    readings = {
        at: Reading(cells[at], options.tracked, bool(options.keep_all))
        for at in marked
        if exported or _WRAPPED.match(cells[at])
    }
    texts = [html_to_text(c, readings[at]) if at in readings else c for at, c in enumerate(cells)]
    left_out = [aside for reading in readings.values() for aside in reading.left_out]
    if readings:
        essays = counted(len(readings), "essay")
        notes.append(f"Found HTML tags or entities in {essays}, and kept the plain text.")
    if len(readings) < len(marked):
        essays = counted(len(marked) - len(readings), "essay")
        notes.append(f"What looks like HTML in only {essays} was left as typed.")
    codes = [_codes_in(text) for text in texts]
    if not options.keep_all and 2 * sum(map(bool, codes)) > len(texts):
        texts = list(map(own_text, texts, codes))
        left_out += chain.from_iterable(codes)
    if left_out:
        notes.append(left_out_note(left_out, "the essays"))
    return texts


def readings_of(cell: str, tracked: str) -> Iterator[str]:
    """Each text that a cell may have been read as: as it stands, or with markup removed."""
    yield cell
    for keep_all in (False, True):
        reading = Reading(cell, tracked, keep_all)
        plain = html_to_text(cell, reading) if looks_like_html(cell) else cell
        yield from (plain, own_text(plain, _codes_in(plain)))


def _codes_in(cell: str) -> list[Aside]:
    """The header and the tags of a cell that opens with a tag."""
    is_coded = cell.lstrip().startswith("<") and len(cell) <= 2 * limits.MAX_ESSAY_CHARACTERS
    return [one for one in find_asides(cell) if one.kind in ("header", "tag")] if is_coded else []
