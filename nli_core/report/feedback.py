"""Feedback sheets: each essay with its patterns marked and explained, to print and hand back.

A sheet is for the student, so it says nothing of the model's guess at their L1.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import jinja2

from nli_core.patterns import CREDIT
from nli_core.results import PatternMatch, Score
from nli_core.scoring.classroom import NOT_CHECKED, by_explanation, by_pattern, was_checked
from nli_core.scoring.phrases import phrase_of


@dataclass
class _Underline:
    """Underlined words, the plain text before them, and the numbers of the notes about them."""

    before: str
    words: str
    kind: str
    numbers: list[int]


def feedback_sheets(scores: Mapping[str, Score]) -> str:
    """Write the feedback sheets of some essays.

    Parameters
    ----------
    scores : mapping of str to Score
        The essays, by the name that heads each sheet.

    Returns
    -------
    str
        One HTML document, in which each essay starts a page.
    """
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    source = (files(__package__) / "feedback.html").read_text("utf-8")
    sheets = [_sheet(name, score) for name, score in scores.items()]
    template = environment.from_string(source)
    return template.render(sheets=sheets, credit=CREDIT, not_checked=NOT_CHECKED)


def _sheet(name: str, score: Score) -> dict[str, Any]:
    groups = by_pattern(score.patterns)
    numbers = {group[0].id: number for number, group in enumerate(groups, 1)}
    last_end = max((match.end for match in score.patterns), default=0)
    return {
        "name": name,
        "underlines": _underlines(score, numbers),
        "rest": score.text[last_end:].rstrip(),
        "notes": [_note(score, group) for group in groups],
        "was_checked": was_checked(score),
    }


def _underlines(score: Score, numbers: Mapping[str, int]) -> list[_Underline]:
    """The text up to its last mark. Marks that overlap share one underline."""
    underlines: list[_Underline] = []
    done = 0
    for match in score.patterns:
        if not underlines or match.start >= done:
            underlines.append(_Underline(score.text[done : match.start], "", match.kind, []))
            done = match.start
        underline = underlines[-1]
        underline.words += score.text[done : match.end]
        underline.numbers = sorted({*underline.numbers, numbers[match.id]})
        if match.kind == "error":
            underline.kind = "error"
        done = max(done, match.end)
    return underlines


def _note(score: Score, group: list[PatternMatch]) -> dict[str, Any]:
    """What the sheet says about one pattern."""
    phrases = {}
    for explanation, matches in by_explanation(group).items():
        phrases[explanation] = [phrase_of(score, match) for match in matches]
    first = group[0]
    return {
        "name": first.name,
        "is_habit": first.kind == "habit",
        "phrases": phrases,
        "background": first.background if score.l1 else None,
    }
