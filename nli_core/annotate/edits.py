"""Finding the edits between an essay and its corrected text, and the type of each.

ERRANT does the aligning and typing, on our own parses. It and spaCy take a second to load, so
they are imported only once a corpus turns out to have corrections.
"""

from __future__ import annotations

import importlib.util
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

from nli_core.annotate.cache import parse_corpus
from nli_core.annotate.download import Pipeline
from nli_core.annotate.lexicon import lexicon
from nli_core.annotate.parsed import Edit, Parsed
from nli_core.corpus.types import Correction
from nli_core.system.progress import Progress, silent

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

Ranges = tuple[int, int, int, int]
"""The first token and the stop in the essay, and then in its correction."""

_ANCHOR = 3
"""ERRANT hardly joins changes across this many unchanged tokens, so it gets what lies between."""
_LONGEST = 60
"""Aligning takes cubic time, so a longer stretch ends at any token in common."""
_WORD_OR_MARK = re.compile(r"\w+|\S")
_SPACE_AND_WORD_OR_MARK = re.compile(r"(\s*)(\w+|\S)")
_CLASSES = {"ADP": "PREP", "AUX": "VERB", "CCONJ": "CONJ", "SCONJ": "CONJ", "PROPN": "NOUN"}
_CLASSES |= dict.fromkeys(("", "INTJ", "NUM", "SYM", "X"), "OTHER")
_MISSPELLED = 0.55
"""How alike ERRANT wants an unknown word and its correction to be."""


def with_edits(
    parses: Sequence[Parsed],
    corrections: Sequence[Correction | None],
    pipeline: Pipeline,
    *,
    progress: Progress = silent,
    **parsing: Any,
) -> list[Parsed]:
    """The parses, with `edits` where there is a correction. `parsing` is for `parse_corpus`."""
    pairs = list(zip(parses, corrections, strict=True))
    texts = [_with_essays_spacing(given, old.given) for old, given in pairs if given]
    if not texts:
        return list(parses)
    from spacy.attrs import LOWER
    from spacy.vocab import Vocab

    vocab = Vocab(lex_attr_getters={LOWER: str.lower})

    def report_parsing(_: str, done: int, total: int) -> None:
        progress("Parsing the corrections", done, total)

    corrected = iter(parse_corpus(texts, pipeline, progress=report_parsing, **parsing))
    found = list(parses)
    for place, (old, given) in enumerate(pairs):
        if given:
            edits = _edits(old, next(corrected), given, vocab, pipeline.language)
            found[place] = replace(old, edits=tuple(edits))
        progress("Aligning the corrections", place + 1, len(pairs))
    return found


def _with_essays_spacing(correction: Correction, original: str) -> str:
    """The corrected text with the essay's spacing, since some corpora give it tokenised."""
    if correction.marks is not None:
        return correction.text
    old = _SPACE_AND_WORD_OR_MARK.findall(original.strip())
    new = _SPACE_AND_WORD_OR_MARK.findall(correction.text.strip())
    edits = Indel.editops([word for _, word in old], [word for _, word in new])
    for old_start, new_start, size in edits.as_matching_blocks():
        # The space before a block's first word belongs to the change that precedes it.
        new[new_start + 1 : new_start + size] = old[old_start + 1 : old_start + size]
    return "".join(space + word for space, word in new)


def _edits(
    old: Parsed, new: Parsed, correction: Correction, vocab: Vocab, language: str
) -> Iterator[Edit]:
    from errant.edit import Edit as Change

    before, after = _as_spacy_doc(old, vocab), _as_spacy_doc(new, vocab)
    old_spans, new_spans = (p.as_given(np.column_stack([p.starts, p.ends])) for p in (old, new))
    found: list[tuple[Ranges, str | None]]
    marks = correction.marks
    if marks is None:
        found = [(ranges, None) for ranges in _align(before, after)]
    else:  # As in the BEA-2019 data, an examiner's mark is one edit, and only its type is ERRANT's.
        old_marks = np.array([(mark.start, mark.end) for mark in marks], int).reshape(-1, 2)
        new_marks = np.array([(mark.new_start, mark.new_end) for mark in marks], int).reshape(-1, 2)
        # A mark that cuts a token is widened to take it in, by as much in both texts.
        overhang = np.maximum(_overhang(old_spans, old_marks), _overhang(new_spans, new_marks))
        outwards = overhang * [-1, 1]
        old_tokens = old.tokens_at(old_marks + outwards)
        new_tokens = new.tokens_at(new_marks + outwards)
        all_ranges = np.hstack([old_tokens, new_tokens]).tolist()
        found = list(zip(all_ranges, (mark.code for mark in marks), strict=True))
    last_stop = 0
    for ranges, code in found:
        change = Change(before, after, ranges).minimise()
        start, end = _character_span(old_spans, change.o_start, change.o_end)
        original = old.given[start:end]
        new_start, new_end = _character_span(new_spans, change.c_start, change.c_end)
        meant = " ".join(new.given[new_start:new_end].split())
        only_spacing = _WORD_OR_MARK.findall(change.o_str) == _WORD_OR_MARK.findall(change.c_str)
        if change.o_start < last_stop or only_spacing:  # Two marks may lie in one token.
            continue
        if not original and change.o_start and meant[0] in ".,;:!?)":
            start = end = int(old_spans[change.o_start - 1, 1])
        last_stop = change.o_end
        yield Edit(start, end, original, meant, _edit_type(change, language), code)


def _as_spacy_doc(parsed: Parsed, vocab: Vocab) -> Doc:
    from spacy.tokens import Doc

    heads = np.where(parsed.heads < 0, np.arange(len(parsed.heads)), parsed.heads).tolist()
    columns: dict[str, Any] = {"tags": parsed.tags, "pos": parsed.pos, "lemmas": parsed.lemmas}
    return Doc(vocab, parsed.words, heads=heads, deps=parsed.relations, **columns)


def _overhang(tokens: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """How far a token reaches past each end of each mark, as `1,000` does past its comma."""
    starts, ends = np.vstack([[0, 0], tokens]).T
    last = np.searchsorted(starts[1:], marks)
    reach = np.column_stack([marks[:, 0] - starts[last[:, 0]], ends[last[:, 1]] - marks[:, 1]])
    return np.where(marks < ends[last], reach, 0)


def _character_span(spans: np.ndarray, first: int, stop: int) -> tuple[int, int]:
    """The characters of the tokens `first:stop`. An empty range gives an insertion point."""
    start = int(spans[first, 0] if first < len(spans) else spans.max(initial=0))
    return start, int(spans[stop - 1, 1]) if stop > first else start


def _align(before: Doc, after: Doc) -> Iterator[Ranges]:
    from errant.alignment import Alignment
    from errant.en.merger import get_rule_edits

    old_words = [token.text for token in before]
    new_words = [token.text for token in after]
    for stretch in _changed_stretches(old_words, new_words):
        old_start, old_stop, new_start, new_stop = stretch
        lengths = (old_stop - old_start, new_stop - new_start)
        if min(lengths) == 0 or max(lengths) > 2 * _LONGEST:
            yield stretch
            continue
        alignment = Alignment(before[old_start:old_stop], after[new_start:new_stop])
        for edit in get_rule_edits(alignment):
            yield (
                old_start + edit.o_start,
                old_start + edit.o_end,
                new_start + edit.c_start,
                new_start + edit.c_end,
            )


def _changed_stretches(old: list[str], new: list[str]) -> Iterator[Ranges]:
    """The stretches between runs of tokens that both texts have."""
    old_start = new_start = 0
    # A stretch stops where a run in common starts. The last run is empty, and marks the end.
    for old_stop, new_stop, in_common in Indel.editops(old, new).as_matching_blocks():
        length = max(old_stop - old_start, new_stop - new_start)
        if in_common >= _ANCHOR or in_common == 0 or length > _LONGEST:
            if length > 0:
                yield old_start, old_stop, new_start, new_stop
            old_start = old_stop + in_common
            new_start = new_stop + in_common


@cache
def _errant_classifier() -> Any:
    """Load ERRANT's module of edit types, with its word list read as UTF-8.

    The module opens that list while it is imported, and names no encoding. Under a Greek or
    Japanese Windows a plain import fails, and under a Western one "café" becomes a misspelling.
    """
    spec: Any = importlib.util.find_spec("errant.en.classifier")
    module = importlib.util.module_from_spec(spec)
    vars(module)["open"] = partial(open, encoding="utf-8")
    spec.loader.exec_module(module)
    return module


def _edit_type(change: Any, language: str) -> str:
    """ERRANT's type for English. Elsewhere, the operation and the universal part of speech."""
    classifier = _errant_classifier()
    old, new = list(change.o_toks), list(change.c_toks)
    if language == "en" and all(token.tag_ in classifier.pos_map for token in old + new):
        return classifier.classify(change).type
    if old and new:
        if classifier.only_orth_change(old, new):
            return "R:ORTH"
        if classifier.exact_reordering(old, new):
            return "R:WO"
        if old[-1].lower == new[-1].lower:  # A new sentence's capital is no change of its own.
            old, new = old[:-1], new[:-1]
    if len(old) == len(new) == 1 and _is_misspelling(old[0].lower_, new[0].lower_, language):
        return "R:SPELL"
    classes = {_CLASSES.get(token.pos_, token.pos_) for token in old + new}
    if len(old) == len(new) == 1 and old[0].lemma == new[0].lemma:
        classes = {_CLASSES.get(new[0].pos_, new[0].pos_)}
    word_class = classes.pop() if len(classes) == 1 else "OTHER"
    if old and new:
        return f"R:{word_class}"
    return f"U:{word_class}" if old else f"M:{word_class}"


def _is_misspelling(written: str, meant: str, language: str) -> bool:
    known = lexicon(language).frequencies
    unknown = bool(known) and written.isalpha() and written not in known
    return unknown and Levenshtein.normalized_similarity(written, meant) > _MISSPELLED
