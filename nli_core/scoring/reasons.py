"""Finding a run's reasons in one text.

A reason is a pattern, word or phrase that goes with an L1 among the run's writers. Those were
tested when the run was made. This module looks for them in a text, and quotes where they are.
"""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from nli_core.analysis.features.reason_table import MIN_RATIO, PATTERN, select_reasons
from nli_core.annotate.parsed import Parsed, Span
from nli_core.errors import Advice, L1LensError, Message
from nli_core.patterns import library
from nli_core.results import PatternMatch, Reason, Score, Writers
from nli_core.runs.stored import StoredRun
from nli_core.scoring.marking import find_patterns, has_patterns
from nli_core.scoring.scorer import parse_text
from nli_core.search.terms import fold

ReasonRow = Mapping[Any, Any]
"""A row of `select_reasons`."""

MOST_REASONS = 5
_CONTEXT = 24
"""How many characters a quote has, at most, on either side of the match."""


def reasons_for(
    run: StoredRun,
    score: Score,
    label: str | None = None,
    against: str | None = None,
    *,
    sentence: int | None = None,
) -> list[Reason]:
    """List what a scored text has that goes with an L1.

    Parameters
    ----------
    run : StoredRun
        The run whose writers were tested.
    score : Score
        The score of a new text, or of a held-out essay.
    label : str, optional
        The L1. By default, the text's likeliest.
    against : str, optional
        The L1 that it is set against. By default, all the others.
    sentence : int, optional
        The index of a sentence. Only what lies in it is kept.

    Returns
    -------
    list of Reason
        At most `MOST_REASONS`, the surest first.
    """
    label = label or score.predicted
    if against is not None and (against == label or against not in run.labels):
        others = ", ".join(other for other in run.labels if other != label)
        raise L1LensError(f"{label} cannot be set against “{against}”. Use one of: {others}.")
    if not score.text:
        return []
    rows = _reason_rows(run, label, against)
    if not rows:
        return []

    parsed = score.parsed
    matches = score.patterns
    if parsed is None:  # The score of a corpus's own essay comes without its parse.
        parsed = parse_text(run, score.text)
        matches = find_patterns(parsed, library()) if has_patterns(run) else []
    within = None
    if sentence is not None:
        within = (score.sentences[sentence].start, score.sentences[sentence].end)
    return reasons_in(parsed, matches, rows, against, within)


def reasons_in(
    parsed: Parsed,
    matches: Sequence[PatternMatch],
    rows: Sequence[ReasonRow],
    against: str | None = None,
    within: Span | None = None,
) -> list[Reason]:
    """Look for each of `rows` in a parsed text, whose named patterns are `matches`.

    A row becomes a reason if the text has it `MIN_RATIO` times as often as the other writers do,
    and in other places than an earlier reason. With `within`, only places in that span are kept.
    """
    words = [fold(word) for word in parsed.words]
    n_words = sum(any(map(str.isalnum, word)) for word in words)
    first, stop = within or (0, len(parsed.given))

    reasons: list[Reason] = []
    for row in rows:
        if row["family"] == PATTERN:
            spans = [(match.start, match.end) for match in matches if match.id == row["feature"]]
        elif row["family"] == "tag":
            spans = _find_phrase(parsed, parsed.tags, row["feature"])
        else:
            spans = _find_phrase(parsed, words, row["feature"])
        if len(spans) <= MIN_RATIO * row["other_rate"] * n_words:
            continue
        spans = [(start, end) for start, end in spans if first <= start < stop]
        if spans and not any(_mostly_overlap(spans, earlier.spans) for earlier in reasons):
            reasons.append(_make_reason(row, against, parsed, spans))
    return reasons[:MOST_REASONS]


def no_reasons(
    run: StoredRun, label: str, against: str | None = None, *, sentence: int | None = None
) -> Message:
    """Say why `reasons_for`, given the same arguments, found nothing."""
    if label not in run.labels:
        return Message(f"This run has no {label} writers, so it cannot say what goes with that L1.")
    if run.table("reasons") is None:
        return Message(
            "There are no reasons yet, because this run's essays have not been tested for them.",
            Advice(f" Do that with `l1lens reasons {run.path}`.", "", " Call `add_reasons`."),
        )
    if not _reason_rows(run, label, against):
        place = "this run's essays"
    elif sentence is None:
        place = "this text"
    else:
        place = "this sentence"
    claim = f"{label} rather than {against}" if against else label
    return Message(f"Nothing in {place} is known to go with {claim}, so no reason is given.")


@lru_cache(maxsize=32)
def _reason_rows(run: StoredRun, label: str, against: str | None) -> list[ReasonRow]:
    table = run.table("reasons")
    if table is None:
        return []
    return list(select_reasons(table, label, against).to_dict("records"))


def _find_phrase(parsed: Parsed, symbols: list[str], phrase: str) -> list[Span]:
    """Find a phrase within sentences, and return its spans in the text as the user gave it.

    `symbols` has what the phrase is compared with for each token: its word, or its tag.
    """
    wanted = phrase.split()
    found = []
    for sentence_start, sentence_stop in pairwise(parsed.sentences.tolist()):
        for first in range(sentence_start, sentence_stop - len(wanted) + 1):
            stop = first + len(wanted)
            if symbols[first] == wanted[0] and symbols[first:stop] == wanted:
                found.append((parsed.starts[first], parsed.ends[stop - 1]))
    return [(start, end) for start, end in parsed.as_given(found).tolist()]


def _mostly_overlap(spans: list[Span], others: list[Span]) -> bool:
    """Whether half the spans of either list overlap a span of the other."""
    starts, ends = np.array(spans).T
    other_starts, other_ends = np.array(others).T
    overlaps = (starts[:, None] < other_ends) & (other_starts < ends[:, None])
    own_share = overlaps.any(axis=1).mean()
    other_share = overlaps.any(axis=0).mean()
    return bool(max(own_share, other_share) >= 0.5)


def _make_reason(row: ReasonRow, against: str | None, parsed: Parsed, spans: list[Span]) -> Reason:
    return Reason(
        label=row["l1"],
        against=against,
        kind=row["kind"],
        pattern=row["name"],
        strength=_strength(row["ratio"]),
        value=math.log(row["ratio"]),
        family=row["family"],
        feature=row["feature"],
        quote=_quote(parsed, *spans[0]),
        spans=spans,
        writers=Writers(row["users"], row["writers"]),
        other_writers=Writers(row["other_users"], row["other_writers"]),
        q=row["q"],
    )


def _strength(ratio: float) -> str:
    """Put into a word how many times as often the L1's writers do something."""
    if ratio >= 4:
        return "strong"
    if ratio >= 2:
        return "moderate"
    return "slight"


def _quote(parsed: Parsed, start: int, end: int) -> tuple[str, str, str]:
    """Return a few whole words of the sentence before a span, the span, and a few words after."""
    text = parsed.given
    sentences = parsed.as_given(parsed.sentence_spans)
    sentence_index = np.searchsorted(sentences[:, 0], start, "right") - 1
    sentence_start, sentence_end = sentences[sentence_index]

    before = text[sentence_start:start]
    if len(before) > _CONTEXT:
        before = "…" + re.sub(r"^\S*\s+", "", before[-_CONTEXT:])
    after = text[end:sentence_end]
    if len(after) > _CONTEXT:
        after = re.sub(r"\s+\S*$", "", after[:_CONTEXT]) + "…"
    return _on_one_line(before), _on_one_line(text[start:end]), _on_one_line(after)


def _on_one_line(text: str) -> str:
    return re.sub(r"\s*[\r\n]\s*", " ", text)
