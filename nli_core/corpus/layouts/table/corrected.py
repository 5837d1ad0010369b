"""Reading a table's column of corrected essays, and offering one that the user has not named."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rapidfuzz.distance import Indel

from nli_core.corpus import limits
from nli_core.corpus.collecting import clean_text
from nli_core.corpus.columns import CORRECTED
from nli_core.corpus.formats.tables.grid import ListCell, Table
from nli_core.corpus.layouts.table.html_cells import plain_texts
from nli_core.corpus.messages import quoted
from nli_core.corpus.types import Correction
from nli_core.errors import L1LensError, Message, Option
from nli_core.formatting.wording import counted
from nli_core.options import ReadOptions

Rows = Sequence[Mapping[str, str]]
"""Each row's cells, by the role of their column."""

# What can be wrong with a cell, worded to follow the column's name.
_UNRELATED = "is not a version of the essay"
_MARKUP = "has markup, such as {go=>went}"
_TOO_LONG = "holds much more than the essay"
_PARTIAL = "covers only a part of the essay"

_HEADER = re.compile(r"correct|corr[ei]g|korr[ei]|edited|revised|proofread|target", re.IGNORECASE)
_SIGNS_OF_MARKUP = re.compile(r"[{}\[\]<>|→⇒~*=^]")
_BRACKET_OR_SLASH = re.compile(r"[(/]")
# Two essays on one prompt have about 0.2 of their words and 0.45 of their letters in step.
_ALIKE_WORDS, _ALIKE_LETTERS = 0.35, 0.6
_SENTENCE_WORDS = 10


def offer_corrected_column(table: Table, text_column: str, notes: list[str]) -> dict[str, str]:
    """Add a note if a column seems to hold corrected essays, and return it under that role."""
    for column in filter(_HEADER.search, table.header):
        pairs = zip(table.column(column), table.column(text_column), strict=True)
        filled = [(_first_correctors(cell), text) for cell, text in pairs if clean_text(cell)]
        faults = [_fault(cell, text) for cell, text in filled[:100]]
        if column != text_column and faults.count(None) > faults.count(_UNRELATED):
            notes.append(
                Message(
                    f"{quoted(column)} seems to hold the essays as corrected. To study its "
                    "corrections, use ",
                    Option(CORRECTED.option.name, column),
                    ".",
                )
            )
            return {CORRECTED.name: column}
    return {}


def rows_of_further_correctors(rows: Rows, notes: list[str]) -> set[int]:
    """In a table with a row for each corrector, the positions of all but the first corrector's."""
    by_essay = defaultdict(list)
    for at, row in enumerate(rows):
        words = row["text"].split() if "corrected" in row else []
        # Two people may well write the same short answer, so there the id must agree too.
        essay_id = row.get("id") if len(words) < _SENTENCE_WORDS else None
        if words:
            by_essay[" ".join(words), row["l1"], row.get("writer"), essay_id].append(at)
    if all(len({rows[at]["corrected"] for at in group}) == 1 for group in by_essay.values()):
        return set()
    firsts = {
        next((at for at in group if clean_text(rows[at]["corrected"])), group[0])
        for group in by_essay.values()
    }
    further = {at for group in by_essay.values() for at in group if at not in firsts}
    notes.append(
        "The table has a row for each corrector. Each essay is read once, from the first "
        f"corrector's row, which leaves out {counted(len(further), 'row')}."
    )
    return further


def read_corrections(
    rows: Rows, column: str, notes: list[str], options: ReadOptions
) -> list[Correction | None]:
    """Each row's correction. A blank is none, and nor is a remark such as "OK" or "see me"."""
    cells = [row["corrected"] for row in rows]
    if any(isinstance(cell, ListCell) and len(cell.items) > 1 for cell in cells):
        notes.append(f"{quoted(column)} lists several correctors' texts. The first is used.")
    accepting = replace(options, tracked="accept", keep_all=False)
    cells = list(map(clean_text, plain_texts(list(map(_first_correctors, cells)), [], accepting)))
    pairs = [(cell, row["text"]) for cell, row in zip(cells, rows, strict=True)]
    faults = {(cell, text): _fault(cell, text) for cell, text in pairs if cell}
    # One added bracket is a correction. In most rows it is markup, as in "go (went)".
    changed = [(cell, text) for cell, text in faults if cell != text]
    bracketed = [pair for pair in changed if _adds(_BRACKET_OR_SLASH, *pair)]
    if 2 * len(bracketed) > max(len(changed), 2):
        faults |= dict.fromkeys(bracketed, _MARKUP)
    counts = Counter(faults[pair] for pair in pairs if pair in faults)
    usable = counts.pop(None, 0)
    if not usable or counts.total() - counts[_PARTIAL] >= usable:
        problem = f"mostly {counts.most_common(1)[0][0]}" if counts else "is empty"
        raise L1LensError(
            f"{quoted(column)} {problem}. Name a column that has each row's whole essay, as one "
            "person corrected it and in plain text, with ",
            CORRECTED.option,
            ".",
        )
    for fault, count in counts.items():
        notes.append(
            f"In {counted(count, 'row')}, {quoted(column)} {fault}, so the essay counts as not "
            "corrected. Give its whole text there, even where it needed no change."
        )
    return [Correction(cell) if cell and not faults[cell, text] else None for cell, text in pairs]


def _first_correctors(cell: str) -> str:
    return next(filter(None, cell.items), "") if isinstance(cell, ListCell) else cell


def _fault(cell: str, text: str) -> str | None:
    """Why `cell` is not the whole of `text` as corrected, if it is not."""
    new, old = _words(cell), _words(text)
    shorter = min(len(new), len(old))
    if not (_are_alike(new, old) or _are_alike(new[:shorter], old[:shorter])):
        return _UNRELATED
    if _adds(_SIGNS_OF_MARKUP, cell, text):
        return _MARKUP
    if len(new) > 1.6 * len(old) + 4:
        return _TOO_LONG
    # A corrector who stopped early leaves a text that is closer to the essay without its end.
    last_sentence = _words(re.split(r"[.!?\n]\s*(?=[^\W\d])", text[-500:])[-1])
    ending = min(max(len(last_sentence), 4), _SENTENCE_WORDS)
    lacks_end = Indel.distance(new, old[:-ending]) < Indel.distance(new, old)
    is_partial = (lacks_end and len(new) < len(old) - ending / 2) or len(new) < 0.7 * len(old) - 4
    return _PARTIAL if is_partial else None


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text[: 2 * limits.MAX_ESSAY_CHARACTERS].casefold())


def _adds(signs: re.Pattern[str], cell: str, text: str) -> bool:
    return len(signs.findall(cell)) > len(signs.findall(text))


def _are_alike(new: list[str], old: list[str]) -> bool:
    return bool(new and old) and (
        Indel.normalized_similarity(new, old) >= _ALIKE_WORDS
        or Indel.normalized_similarity("".join(new), "".join(old)) >= _ALIKE_LETTERS
    )
