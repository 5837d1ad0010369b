"""Feedback sheets: each essay with its patterns marked and explained, to print and hand back.

A sheet is for the student, so it says nothing of the model's guess at their L1.
"""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from nli_core.patterns import CREDIT
from nli_core.results import Score
from nli_core.scoring.classroom import by_pattern


def feedback_sheets(scores: Mapping[str, Score]) -> str:
    """One HTML file, in which each of the named essays starts a page."""
    import jinja2

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string((files(__package__) / "feedback.html").read_text("utf-8"))
    sheets = [_sheet(name, score) for name, score in scores.items()]
    return template.render(sheets=sheets, credit=CREDIT)


def _sheet(name: str, score: Score) -> dict[str, Any]:
    groups, text = by_pattern(score.patterns), score.text
    numbers = {own[0].id: number for number, own in enumerate(groups, 1)}
    pieces, done = [], 0
    for match in score.patterns:  # One that overlaps the last keeps its number, and what is left.
        start, end = max(match.start, done), max(match.end, done)
        pieces.append((text[done:start], text[start:end], match.kind, numbers[match.id]))
        done = end
    return {
        "name": name,
        "text": text,
        "pieces": pieces,
        "rest": text[done:].rstrip(),
        "groups": groups,
        "has_l1": bool(score.l1),
    }
