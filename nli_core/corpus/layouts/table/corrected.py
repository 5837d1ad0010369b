"""A column with each essay as someone corrected it."""

import re
from collections.abc import Mapping, Sequence

from rapidfuzz.distance import Indel

from nli_core.corpus import limits
from nli_core.corpus.collecting import clean_text
from nli_core.corpus.columns import CORRECTED
from nli_core.corpus.layouts.table.html_cells import plain_texts
from nli_core.corpus.messages import quoted
from nli_core.corpus.types import Correction
from nli_core.errors import L1LensError
from nli_core.options import ReadOptions
from nli_core.wording import counted

# Two essays on one prompt have about 0.2 of their words and 0.45 of their letters in step.
_ALIKE_WORDS, _ALIKE_LETTERS = 0.35, 0.6


def corrections_in(
    rows: Sequence[Mapping[str, str]],
    columns: Mapping[str, str],
    notes: list[str],
    options: ReadOptions,
) -> list[Correction | None]:
    """Each row's correction. A blank is none, and nor is a remark such as "OK" or "see me"."""
    if "corrected" not in columns:
        return [None] * len(rows)
    cells = list(map(clean_text, plain_texts([row["corrected"] for row in rows], [], options)))
    found = [
        Correction(cell) if cell and _corrects(cell, row["text"]) else None
        for cell, row in zip(cells, rows, strict=True)
    ]
    usable, name = len(found) - found.count(None), quoted(columns["corrected"])
    others = sum(map(bool, cells)) - usable
    if others >= usable:
        raise L1LensError(
            f"{name} {'mostly holds no version of the essay' if others else 'is empty'}. Name the "
            "column that has each row's whole essay, as corrected, with ",
            CORRECTED.option,
            ".",
        )
    if others:
        notes.append(
            f"In {counted(others, 'row')}, {name} is not a version of the essay, which counts as "
            "not corrected. For an essay that needed no change, repeat its text there."
        )
    return found


def _corrects(cell: str, text: str) -> bool:
    if max(len(cell), len(text)) > 2 * limits.MAX_ESSAY_CHARACTERS:
        return False
    new, old = (re.findall(r"\w+", one.casefold()) for one in (cell, text))
    return (
        Indel.normalized_similarity(new, old) >= _ALIKE_WORDS
        or Indel.normalized_similarity("".join(new), "".join(old)) >= _ALIKE_LETTERS
    )
