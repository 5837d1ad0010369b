"""The changes to a text's layout, names, learner errors and order of sentences."""

import random
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from nli_core import patterns
from nli_core.annotate.parsed import Edit
from nli_core.annotate.sentences import pieces
from nli_core.changes.change import Original
from nli_core.corpus.types import text_checksum
from nli_core.features.names import MASK
from nli_core.features.tokens import tabulate

_LINE_BREAK = re.compile(r"\s*[\n\r\v\f\x85\u2028\u2029]\s*")
_GAP = r"[^\S\n\r\v\f\x85\u2028\u2029]"
"""White space within a line."""
_SPACING_RULES = [
    # No space before punctuation, except the stop of ".5" and a face such as ":)".
    (re.compile(rf"(?<=\S){_GAP}+(?=[,!?)\]]|\.(?!\d)|[:;](?![-()]|[DP]\b))"), ""),
    # No space after an opening bracket, unless it ends a face.
    (re.compile(rf"(?<=[(\[])(?<![:;]\(){_GAP}+"), ""),
    # A space between punctuation and a letter, except in ":D" and ":P".
    (re.compile(r"(?<=[,;:)])(?<![:;](?=[DP]\b))(?=[^\W\d_])"), " "),
    # A space between a word and an opening bracket, except in "word(s)".
    (re.compile(r"(?<=[^\W\d_]{2})(?=\((?!e?s\)))"), " "),
    # One space in place of several.
    (re.compile(rf"(?<=\S){_GAP}{{2,}}(?=\S)"), " "),
]
_ADDRESS = re.compile(r"((?:https?://|www\.)\S+)")
_FINISHED_SENTENCE = re.compile(r"""[.!?…]["'”’)»“]*$""")


def join_paragraphs(original: Original) -> str:
    """The text on one line."""
    lines = _LINE_BREAK.split(original.text)
    return " ".join(line for line in lines if line)


def tidy_spacing(original: Original) -> str:
    """No space before a comma or a stop, one after it, and never two in a row."""
    parts = _ADDRESS.split(original.text)  # Every second part is an address.
    for pattern, replacement in _SPACING_RULES:
        parts[::2] = [pattern.sub(replacement, part) for part in parts[::2]]
    text = "".join(parts)
    # `pieces` parts "city.when", and leaves "2.50", "e.g." and addresses whole.
    joins = [start for start, _ in pieces(text) if start and not text[start - 1].isspace()]
    return _replace_spans(text, [(place, place, " ") for place in joins])


def mask_names(original: Original) -> str:
    """Hide the words that training with `mask_names` would hide."""
    parsed = original.parse()
    names = tabulate([parsed], original.language, mask_names=True).masked
    spans = parsed.as_given(np.column_stack([parsed.starts[names], parsed.ends[names]]))
    return _replace_spans(original.text, [(start, end, MASK) for start, end in spans.tolist()])


def fix_errors(original: Original) -> str:
    """Correct the learner errors that have a safe correction. Habits are no errors, and stay."""
    matches = patterns.library().find(original.parse())
    errors = [match for match in matches if match.pattern.kind == "error"]
    return patterns.apply_corrections(original.text, errors)


@dataclass(frozen=True)
class _Correction:
    start: int
    end: int
    correction: str


def apply_corpus_corrections(original: Original) -> str:
    """The essay as its corrector left it, with the writer's own spacing elsewhere."""
    text = original.text
    corrections = [_with_spaces(text, edit) for edit in original.corrections or ()]
    return patterns.apply_corrections(text, corrections)


def _with_spaces(text: str, edit: Edit) -> _Correction:
    """A stored correction has only its words. They must not run into their neighbours."""
    old, new = text[edit.start : edit.end], edit.correction or ""
    before, after = text[: edit.start][-1:], text[edit.end : edit.end + 1]
    if (
        new[:1].isalnum()
        and not old[:1].isalnum()
        and (before.isalnum() or before in set(".,;:!?"))
    ):
        new = f" {new}"
    if new and after.isalnum() and not old[-1:].isalnum() and new[-1] not in "(-":
        is_quote_or_apostrophe = new[-1] in "\"'“‘’"
        new = new if is_quote_or_apostrophe else f"{new} "
    return _Correction(edit.start, edit.end, new)


def shuffle_sentences(original: Original) -> str:
    """Deal the sentences out to each other's places.

    A heading or greeting with no full stop stays, because it would run into the next sentence.
    """
    text, parsed = original.text, original.parse()
    spans = parsed.as_given(parsed.sentence_spans).tolist()
    places = [(start, end) for start, end in spans if _FINISHED_SENTENCE.search(text[start:end])]
    sentences = [text[start:end] for start, end in places]
    shuffled = random.Random(text_checksum(text)).sample(sentences, len(sentences))
    if shuffled == sentences:
        shuffled = sentences[1:] + sentences[:1]
    moves = zip(places, shuffled, strict=True)
    return _replace_spans(text, [(start, end, sentence) for (start, end), sentence in moves])


def _replace_spans(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """Put new text at each `start:end`. The spans are in order, and do not overlap."""
    parts, done = [], 0
    for start, end, new in replacements:
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])
