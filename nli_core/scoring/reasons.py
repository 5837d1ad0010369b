"""Reasons: the things in a text that go with an L1 among the run's writers."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from nli_core.analysis.features.reason_table import GAP, PATTERN, select_reasons
from nli_core.annotate.parsed import Parsed, Span
from nli_core.errors import Advice, L1LensError, Message
from nli_core.patterns import library
from nli_core.results import PatternMatch, Reason, Score, Writers
from nli_core.runs.stored import StoredRun
from nli_core.scoring.marking import find_patterns, has_patterns
from nli_core.scoring.scorer import parse_text
from nli_core.search.terms import fold

Sign = Mapping[Any, Any]

MOST_REASONS = 5
_CONTEXT = 24
_STRENGTHS = (("strong", 4), ("moderate", 2), ("slight", 0))
"""By how many times as often the L1's writers do it."""


def reasons_for(
    run: StoredRun,
    score: Score,
    label: str | None = None,
    against: str | None = None,
    *,
    sentence: int | None = None,
) -> list[Reason]:
    """What a text has that goes with `label`, by default its likeliest L1.

    It is set against the L1 `against`, or else against all the others. With `sentence`, an index,
    only what lies in that sentence is kept.
    """
    label = label or score.predicted
    if against is not None and (against == label or against not in run.labels):
        others = ", ".join(other for other in run.labels if other != label)
        raise L1LensError(f"{label} cannot be set against “{against}”. Use one of: {others}.")
    if not score.text or not (signs := _signs(run, label, against)):
        return []
    parsed, matches = score.parsed, score.patterns
    if parsed is None:  # A corpus's own essay.
        parsed = parse_text(run, score.text)
        matches = find_patterns(parsed, library()) if has_patterns(run) else []
    own = None if sentence is None else score.sentences[sentence]
    return reasons_in(parsed, matches, signs, against, (own.start, own.end) if own else None)


def reasons_in(
    parsed: Parsed,
    matches: Sequence[PatternMatch],
    signs: Sequence[Sign],
    against: str | None = None,
    within: Span | None = None,
) -> list[Reason]:
    """The rows of `telling` that a text has more than the others do, each in places of its own."""
    words = [fold(word) for word in parsed.words]
    n_words = sum(any(map(str.isalnum, word)) for word in words)
    low, high = within or (0, len(parsed.given))
    reasons: list[Reason] = []
    for sign in signs:
        if sign["family"] == PATTERN:
            spans = [(one.start, one.end) for one in matches if one.id == sign["feature"]]
        else:
            symbols = parsed.tags if sign["family"] == "tag" else words
            spans = _places(parsed, symbols, sign["feature"])
        if len(spans) > GAP * sign["other_rate"] * n_words:
            spans = [span for span in spans if low <= span[0] < high]
            if spans and not any(_same(spans, other.spans) for other in reasons):
                reasons.append(_reason(sign, against, parsed, spans))
    return reasons[:MOST_REASONS]


@lru_cache(maxsize=32)
def _signs(run: StoredRun, label: str, against: str | None) -> list[Sign]:
    table = run.table("reasons")
    return [] if table is None else list(select_reasons(table, label, against).to_dict("records"))


def no_reasons(
    run: StoredRun, label: str, against: str | None = None, *, sentence: int | None = None
) -> Message:
    """What to say in place of an empty list of reasons."""
    if label not in run.labels:
        return Message(f"This run has no {label} writers, so it cannot say what goes with that L1.")
    if run.table("reasons") is None:
        return Message(
            "There are no reasons yet, because this run's essays have not been tested for them.",
            Advice(f" Do that with `l1lens reasons {run.path}`.", "", " Call `add_reasons`."),
        )
    claim = f"to go with {label}{f' rather than {against}' if against else ''}"
    if not _signs(run, label, against):
        return Message(f"Nothing in this run's essays is known {claim}, so no reason is given.")
    part = "text" if sentence is None else "sentence"
    return Message(f"Nothing in this {part} is known {claim}, so no reason is given.")


def _places(parsed: Parsed, symbols: list[str], feature: str) -> list[Span]:
    """Where some symbols stand in a row within a sentence, in the text as given."""
    wanted = feature.split()
    found = [
        (parsed.starts[at], parsed.ends[at + len(wanted) - 1])
        for first, stop in pairwise(parsed.sentences.tolist())
        for at in range(first, stop - len(wanted) + 1)
        if symbols[at] == wanted[0] and symbols[at : at + len(wanted)] == wanted
    ]
    return [(start, end) for start, end in parsed.as_given(found).tolist()]


def _same(spans: list[Span], others: list[Span]) -> bool:
    """Whether half the places of either touch one of the other's."""
    one, other = np.array(spans), np.array(others)
    touch = (one[:, :1] < other[:, 1]) & (other[:, 0] < one[:, 1:])
    return bool(max(touch.any(axis=0).mean(), touch.any(axis=1).mean()) >= 0.5)


def _reason(sign: Sign, against: str | None, parsed: Parsed, spans: list[Span]) -> Reason:
    return Reason(
        sign["l1"],
        against,
        sign["kind"],
        sign["name"],
        next(word for word, least in _STRENGTHS if sign["ratio"] >= least),
        math.log(sign["ratio"]),
        sign["family"],
        sign["feature"],
        _quote(parsed, *spans[0]),
        spans,
        Writers(sign["users"], sign["writers"]),
        Writers(sign["other_users"], sign["other_writers"]),
        sign["q"],
    )


def _quote(parsed: Parsed, start: int, end: int) -> tuple[str, str, str]:
    """A place with a few whole words of its sentence on either side, as the user gave them."""
    sentences, text = parsed.as_given(parsed.sentence_spans), parsed.given
    low, high = sentences[np.searchsorted(sentences[:, 0], start, "right") - 1]
    before, after = text[low:start], text[end:high]
    if len(before) > _CONTEXT:
        before = "…" + re.sub(r"^\S*\s+", "", before[-_CONTEXT:])
    if len(after) > _CONTEXT:
        after = re.sub(r"\s+\S*$", "", after[:_CONTEXT]) + "…"
    before, match, after = (
        re.sub(r"\s*[\r\n]\s*", " ", part) for part in (before, text[start:end], after)
    )
    return before, match, after
