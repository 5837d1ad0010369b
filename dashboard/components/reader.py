"""An essay exactly as it was typed, with marks, and with its words or sentences tinted.

Offsets count Python code points, and JavaScript counts UTF-16 units, so the text is cut here.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, pairwise, repeat
from typing import Any, Literal, NamedTuple

import numpy as np

from dashboard.components.browser import mount
from nli_core.charts import palette
from nli_core.formatting.notation import signed
from nli_core.results import Explanation, Score, Span

Style = dict[str, Any]
Tints = tuple[list[Style], list[dict[str, Any]]]
"""A style for each sentence, or for none, and the key to them."""

MOST_SENTENCES = 500
"""Those after this many are shown untinted, so that the longest text allowed stays light."""

_HTML = '<div class="text" role="group" tabindex="0"></div><div class="key"></div>'
_MARK_NAMES = {"error": "learner error", "habit": "habit", "aside": "left out"}
_KEY_STRENGTHS = [0.35, 0.65, 1.0]
_FAINTEST_WORD = 0.35
"""A word is tinted from this share of the strongest contribution, so every tint is plain to see."""
_SENTENCE_STRENGTH = 0.65
"""Sentences are tinted lightly, so that marks stand out."""
_STRONG_SENTENCE = 0.4
"""No sentence that contributes less than this has the full tint, even if it is the strongest."""


class Mark(NamedTuple):
    """A stretch of the text to point out. Marks may overlap, and a plain `Span` is a ring."""

    start: int
    end: int
    kind: Literal["ring", "error", "habit", "aside"] = "ring"
    correction: str | None = None
    """Drawn after the stretch, which may be empty. An empty one strikes the stretch out."""
    title: str = ""
    focus: bool = False
    """Whether the reader scrolls to it. Where no mark has the focus, the first ring has."""
    pick: str | None = None
    """What a click on it passes to `on_pick`."""


Marks = Sequence[Mark | Span]
Spans = Iterable[tuple[int, int, Style]]
"""Tinted stretches, in the order of the text."""


def _reader_data(text: str, spans: Spans, marks: Marks, legend: list[Style], within: Span) -> Style:
    """The characters `within`, as runs that join up to exactly them, and the key to their looks."""
    runs: list[Style] = []
    place, stop = within
    for start, end, style in spans:
        start, end = max(start, place), min(end, stop)
        if start < end:
            runs += marked(text, marks, (place, start))
            parts = marked(text, marks, (start, end))
            runs.append(style | {"text": text[start:end], "parts": parts})
            place = end
    runs += marked(text, marks, (place, stop))
    kinds = {Mark(*one).kind for one in marks}
    key = [{"text": name, "sample": kind} for kind, name in _MARK_NAMES.items() if kind in kinds]
    return {"runs": runs, "key": [*key, *legend]}


def marked(text: str, marks: Marks, within: Span) -> list[Style]:
    """The characters `within`, cut wherever a mark starts or ends, with the corrections."""
    first, last = within
    near = [Mark(*one) for one in marks if one[0] <= last and one[1] >= first]
    cuts = {place for one in near for place in (one.start, one.end) if first < place < last}
    edges = sorted({first, last, *cuts})
    # One sentence may have thousands of marks, so each piece looks only at those that touch it.
    touching: list[list[Mark]] = [[] for _ in edges]
    for one in near:
        first_piece = max(bisect_left(edges, one.start) - 1, 0)
        for piece in range(first_piece, bisect_right(edges, one.end)):
            touching[piece].append(one)
    runs: list[Style] = []
    for (start, end), own in zip(pairwise(edges), touching, strict=False):
        covering = [one for one in own if one.start < end and one.end > start]
        inserted_before = [one for one in own if one.start == one.end == start]
        corrected_after = [one for one in covering if one.end == end and one.correction]
        if end == len(text):
            corrected_after += [one for one in own if one.start == one.end == end]
        runs += [_run("", [one], one.correction) for one in inserted_before]
        runs.append(_run(text[start:end], covering))
        runs += [_run("", [one], one.correction) for one in corrected_after]
    return runs


def _run(text: str, marks: list[Mark], correction: str | None = None) -> Style:
    if not marks:
        return {"text": text}
    kinds = {one.kind if one.correction != "" else f"{one.kind} struck" for one in marks}
    return {
        "text": text,
        "kind": "correction" if correction else " ".join(sorted(kinds)),
        "correction": correction,
        "title": "; ".join(one.title for one in marks if one.title),
        "focus": any(one.focus for one in marks),
        "pick": next((one.pick for one in marks if one.pick), None),
    }


def tinted_by_evidence(
    gifts: Sequence[float], label: str, against: str | None, labels: Sequence[str]
) -> Tints:
    """Tint each sentence by its contribution to `label`, which `gifts` holds."""
    sides = {"for": (f"speaks for {label}", palette.colours(labels)[label])}
    if against:
        colour = palette.opposed_colours(labels, label, against)[against]
        sides["against"] = (f"speaks for {against}", colour)
    else:
        sides["against"] = ("speaks against it", palette.MUTED)
    strongest = max([_STRONG_SENTENCE, *map(abs, gifts)])
    styles = []
    # The square root keeps the weaker side in sight beside one strong sentence.
    for index, gift in enumerate(gifts[:MOST_SENTENCES]):
        side = "for" if gift >= 0 else "against"
        styles.append(
            {
                "side": side,
                "colour": sides[side][1],
                "strength": round(_SENTENCE_STRENGTH * math.sqrt(abs(gift) / strongest), 2),
                "title": f"Sentence {index + 1} gives {signed(gift, 2)} to {label}",
            }
        )
    strengths = [_SENTENCE_STRENGTH * step for step in _KEY_STRENGTHS]
    return styles, [_key_entry(*sides[side], strengths, side) for side in sides]


def tinted_sentences(
    score: Score,
    tints: Tints,
    marks: Marks,
    key: str,
    selected: int | None,
    on_pick: Callable[[Any], None],
) -> None:
    """The essay with its sentences tinted. A click passes a sentence's index or a mark's `pick`."""
    styles = chain(tints[0], repeat({}))
    spans = [
        (own.start, own.end, next(styles) | {"kind": "sentence", "index": index})
        for index, own in enumerate(score.sentences[:MOST_SENTENCES])
    ]
    asides = [
        Mark(one.start, one.end, "aside", title=f"Left out: {one.kind}")
        for one in score.left_out
        if one.start is not None and one.end
    ]
    data = _reader_data(score.text, spans, [*marks, *asides], tints[1], (0, len(score.text)))
    data |= {"name": "The essay, by sentence", "selected": selected}
    mount("reader", _HTML, data, key, on_pick)


def marked_text(text: str, marks: Marks, *, key: str) -> None:
    """A text with no tint."""
    data = _reader_data(text, [], marks, [], (0, len(text)))
    mount("reader", _HTML, data | {"name": "The essay"}, key, None)


def highlighted(
    text: str,
    explanation: Explanation,
    colours: Mapping[str, str],
    *,
    key: str,
    within: Span,
    ringed: Marks = (),
) -> None:
    """Each word in the colour of the L1 that it speaks for, with a ring round those `ringed`."""
    sizes = [abs(value) for _, _, value in explanation.highlights if value]
    # One outlying word would otherwise leave all the others pale.
    strongest = float(np.quantile(sizes, 0.97)) if sizes else 1.0
    spans = []
    for start, end, value in sorted(explanation.highlights):
        strength = min(abs(value) / strongest, 1.0)
        if strength >= _FAINTEST_WORD:
            side = explanation.label if value > 0 else explanation.against
            style = {
                "kind": "for" if value > 0 else "against",
                "colour": colours[side],
                "strength": round(strength, 2),
                "title": f"{abs(value):.3f} for {side}",
            }
            spans.append((start, end, style))
    legend = [
        _key_entry(f"speaks for {side}", colours[side], _KEY_STRENGTHS, kind)
        for side, kind in ((explanation.label, "for"), (explanation.against, "against"))
    ]
    data = _reader_data(text, spans, ringed, legend, within)
    mount("reader", _HTML, data | {"name": "The contributions in the text"}, key, None)


def _key_entry(text: str, colour: str, strengths: list[float], kind: str) -> Style:
    return {"text": text, "colour": colour, "strengths": strengths, "kind": kind}
