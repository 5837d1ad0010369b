"""An essay exactly as it was typed, with its sentences or its evidence tinted, and with marks.

Offsets count Python code points, and JavaScript counts UTF-16 units, so the text is cut here.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from dashboard.components.browser import mount
from dashboard.components.feature_words import chance
from nli_core.analysis.features.evidence import full_tint_from, tint_strength
from nli_core.charts import palette
from nli_core.notation import signed
from nli_core.results import Explanation, Score, Span

Style = dict[str, Any]
Tints = tuple[list[Style], list[dict[str, Any]]]
"""A style for each sentence, and the key to them."""

MOST_SENTENCES = 500
"""Those after this many are shown untinted, so that the longest text allowed stays light."""

_HTML = '<div class="text" role="group" tabindex="0"></div><div class="key"></div>'
_FAINTEST = 0.08
_SOFT = 0.65
"""Sentences are tinted lightly, so that marks stand out."""
_CONTRAST = 1.5
_LEAST_FULL_TINT = 0.4
_MARK_NAMES = {"error": "error", "habit": "habit", "aside": "left out"}
_STEPS = [0.15, 0.55, 1.0]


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


def _drawn(text: str, spans: Spans, marks: Marks, legend: list[Style], within: Span) -> Style:
    """The characters `within`, as runs that join up to exactly them, and the key to their looks."""
    runs: list[Style] = []
    place, stop = within
    for start, end, style in spans:
        start, end = max(start, place), min(end, stop)
        if start < end:
            runs += marked(text, marks, (place, start))
            runs.append(
                style | {"text": text[start:end], "parts": marked(text, marks, (start, end))}
            )
            place = end
    kinds = {Mark(*one).kind for one in marks}
    key = [{"text": name, "sample": kind} for kind, name in _MARK_NAMES.items() if kind in kinds]
    return {"runs": runs + marked(text, marks, (place, stop)), "key": [*key, *legend]}


def marked(text: str, marks: Marks, within: Span) -> list[Style]:
    """The characters `within`, cut wherever a mark starts or ends, with the corrections."""
    first, last = within
    near = [Mark(*one) for one in marks if one[0] <= last and one[1] >= first]
    edges = sorted({*within, *(at for one in near for at in one[:2] if first < at < last)})
    runs: list[Style] = []
    for start, end in pairwise(edges):
        here = [one for one in near if one.start < end and one.end > start]
        ended = [one for one in here if one.end == end and one.correction]
        before, after = (
            [one for one in near if one.start == one.end == at] for at in (start, len(text))
        )
        runs += [_run("", [one], one.correction) for one in before]
        runs.append(_run(text[start:end], here))
        runs += [_run("", [one], one.correction) for one in ended + after * (end == len(text))]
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


def short_names(labels: Sequence[str]) -> dict[str, str]:
    """Each label's shortest beginning, of three letters or more, that no other label shares."""

    def shortest(label: str) -> str:
        others = [other for other in labels if other != label]
        starts = (label[:length] for length in range(3, len(label)))
        return next((s for s in starts if not any(o.startswith(s) for o in others)), label)

    return {label: shortest(label) for label in labels}


def tinted_by_evidence(
    gifts: Sequence[float], label: str, against: str | None, labels: Sequence[str]
) -> Tints:
    """Each sentence by what it gives to `label`, or in stripes by what it takes away."""
    colours = palette.colours(labels)
    sides = {
        "for": (f"speaks for {label}", colours[label]),
        "against": (f"for {against}", colours[against])
        if against
        else ("against it", palette.MUTED),
    }
    full = max([_LEAST_FULL_TINT, *map(abs, gifts)])
    styles = []
    for index, gift in enumerate(gifts[:MOST_SENTENCES]):
        side = "for" if gift >= 0 else "against"
        styles.append(
            {
                "side": side,
                "colour": sides[side][1],
                "strength": round(_SOFT * abs(gift) / full, 2),
                "tag": f"{index + 1}",
                "title": f"Sentence {index + 1} gives {signed(gift, 2)} to {label}",
            }
        )
    return styles, [_entry(*sides[side], [_SOFT * s for s in _STEPS], side) for side in sides]


def tinted_by_own_answer(score: Score, labels: Sequence[str]) -> Tints:
    """Each sentence in the colour of its likeliest L1, for a run that holds no evidence."""
    colours, names, styles = palette.colours(labels), short_names(labels), []
    for index, sentence in enumerate(score.sentences[:MOST_SENTENCES]):
        label = sentence.predicted
        p = sentence.probabilities.get(label)
        styles.append(
            {
                "colour": colours.get(label, palette.MUTED),
                "strength": _STEPS[0] if p is None else tint_strength(p, len(labels)),
                "tag": f"{index + 1} {names.get(label, label)}",
                "title": f"Sentence {index + 1}: {label}{'' if p is None else f' {p:.0%}'}",
            }
        )
    used = {sentence.predicted for sentence in score.sentences}
    legend = [_entry(label, colours[label], [1.0]) for label in labels if label in used]
    if any(sentence.probabilities for sentence in score.sentences):
        scale = f"chance ({chance(len(labels))}) to {full_tint_from(len(labels)):.0%} or more"
        legend.append(_entry(scale, palette.MUTED, _STEPS))
    return styles, legend


def untinted(score: Score) -> Tints:
    """Each sentence with its number alone."""
    return [{"tag": str(n)} for n, _ in enumerate(score.sentences[:MOST_SENTENCES], 1)], []


def tinted_sentences(
    score: Score,
    tints: Tints,
    marks: Marks,
    key: str,
    selected: int | None,
    on_pick: Callable[[Any], None],
) -> None:
    """The essay with its sentences tinted. A click passes a sentence's index or a mark's `pick`."""
    spans = [
        (own.start, own.end, style | {"kind": "sentence", "index": index})
        for index, (own, style) in enumerate(zip(score.sentences, tints[0], strict=False))
    ]
    asides = [
        Mark(one.start, one.end, "aside", title=f"Left out: {one.kind}")
        for one in score.left_out
        if one.start is not None and one.end
    ]
    data = _drawn(score.text, spans, [*marks, *asides], tints[1], (0, len(score.text)))
    data |= {"name": "The essay, by sentence", "selected": selected}
    mount("reader", _HTML, data, key, on_pick)


def marked_text(text: str, marks: Marks, *, key: str) -> None:
    """A text with no tint."""
    data = _drawn(text, [], marks, [], (0, len(text)))
    mount("reader", _HTML, data | {"name": "The essay"}, key, None)


def highlighted(
    text: str,
    explanation: Explanation,
    colours: Mapping[str, str],
    *,
    key: str,
    within: Span,
    ringed: Sequence[Span] = (),
) -> None:
    """Each word in the colour of the L1 that it speaks for, with a ring round those `ringed`."""
    sizes = [abs(value) for _, _, value in explanation.highlights if value]
    # One outlying word would otherwise leave all the others pale.
    strongest = float(np.quantile(sizes, 0.97)) if sizes else 1.0
    spans = []
    for start, end, value in sorted(explanation.highlights):
        if (strength := min(abs(value) / strongest, 1.0) ** _CONTRAST) >= _FAINTEST:
            side = explanation.label if value > 0 else explanation.against
            style = {
                "kind": "for" if value > 0 else "against",
                "colour": colours[side],
                "strength": round(strength, 2),
                "title": f"{abs(value):.3f} for {side}",
            }
            spans.append((start, end, style))
    legend = [
        _entry(f"speaks for {side}", colours[side], _STEPS, kind)
        for side, kind in ((explanation.label, "for"), (explanation.against, "against"))
    ]
    data = _drawn(text, spans, ringed, legend, within)
    mount("reader", _HTML, data | {"name": "The evidence in the text"}, key, None)


def _entry(text: str, colour: str, strengths: list[float], kind: str = "") -> dict[str, Any]:
    return {"text": text, "colour": colour, "strengths": strengths, "kind": kind}
