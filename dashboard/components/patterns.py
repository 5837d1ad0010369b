"""Named patterns as a list that unfolds: in one text, or across a class.

Three things are kept apart: what is in the text, how common it is by L1, and background.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dashboard import shell
from dashboard.components.browser import mount
from dashboard.components.feature_words import excerpt
from dashboard.components.reader import Mark
from nli_core.analysis.features.signs import PATTERN, shares
from nli_core.charts import palette
from nli_core.patterns import CREDIT
from nli_core.report.feedback import feedback_sheets
from nli_core.results import PatternMatch, Score
from nli_core.run import Run
from nli_core.scoring.classroom import by_pattern, commonest
from nli_core.wording import listed

Part = dict[str, Any]

_MOST_PLACES = 12


def pattern_marks(score: Score, chosen: str | None) -> list[Mark]:
    """Every match underlined. The chosen pattern's are ringed, with their corrections."""
    marks = []
    for one in score.patterns:
        shown = one.correction if one.id == chosen else None
        marks.append(Mark(one.start, one.end, one.kind, shown, one.name, pick=one.id))
        if one.id == chosen:
            marks.append(Mark(one.start, one.end))
    return marks


def pattern_list(
    run: Run,
    score: Score,
    matches: Sequence[PatternMatch],
    *,
    key: str,
    chosen: str | None,
    on_pick: Callable[[str], None],
) -> None:
    """Some of a text's matches, by pattern."""
    entries = []
    for own in by_pattern(matches):
        first, places = own[0], [_place(score, one) for one in own]
        entry = _entry(first, {1: "", 2: "twice"}.get(len(own), f"{len(own)} times"), places[:1])
        if first.id == chosen:
            l1 = score.l1 or score.predicted
            parts = _in_the_run(run, first, l1)
            if first.background:
                title = "Background" if score.l1 else f"Background, if the L1 is {l1}"
                parts.append({"title": title, "text": first.background, "source": CREDIT})
            entry |= {"places": places[:_MOST_PLACES], "parts": parts}
        entries.append(entry)
    mount("patterns", "<ul></ul>", {"name": "Patterns", "patterns": entries}, key, on_pick)


def class_list(
    run: Run, scores: Mapping[str, Score], *, chosen: str | None, on_pick: Callable[[str], None]
) -> None:
    """The patterns of many essays, the commonest first, with who has each."""
    entries, colours = [], palette.colours(run.labels)
    for shared in commonest(scores):
        first, who = shared.pattern, {"words": listed(shared.matches, 3), "plain": True}
        entry = _entry(first, f"{len(shared.matches):,} of {len(scores):,}", [who])
        if first.id == chosen:
            entry["places"] = [
                _place(scores[name], own[0]) | {"who": name + f" ×{len(own)}" * (len(own) > 1)}
                for name, own in shared.matches.items()
            ]
            bars = [
                _bar(l1, having, size, f"{having} of {size}", colours)
                for l1, having, size in shared.by_l1(scores)
            ]
            facts = {own[0].background for name, own in shared.matches.items() if scores[name].l1}
            entry["parts"] = [{"title": "In this class, by L1", "bars": bars}] * bool(bars) + [
                {"title": "Background", "text": fact, "source": CREDIT}
                for fact in sorted(filter(None, facts))
            ]
        entries.append(entry)
    data = {"name": "The class's patterns", "patterns": entries}
    mount("patterns", "<ul></ul>", data, "class-patterns", on_pick)


def feedback_button(scores: Mapping[str, Score], label: str) -> None:
    """Offer the named essays' feedback sheets."""
    file, mime = "feedback.html", "text/html"
    shell.download_button(label, lambda: feedback_sheets(scores), file, mime, quiet=False)


def _entry(match: PatternMatch, count: str, places: list[Part]) -> Part:
    return {
        "id": match.id,
        "name": match.name,
        "count": " · ".join(filter(None, ["habit" * (match.kind == "habit"), count])),
        "explanation": match.explanation,
        "places": places,
    }


def _place(score: Score, match: PatternMatch) -> Part:
    correction = "(leave out)" if match.correction == "" else match.correction
    return {"words": excerpt(score.text[match.start : match.end], 60), "correction": correction}


def _bar(label: str, having: int, size: int, text: str, colours: Mapping[str, str]) -> Part:
    colour = colours.get(label, palette.MUTED)
    return {"label": label, "share": having / size, "text": text, "colour": colour}


def _in_the_run(run: Run, match: PatternMatch, l1: str) -> list[Part]:
    title, colours = "Writers in this run who do it", palette.colours(run.labels)
    if run.table("reasons") is None:
        return []
    if (rows := shares(run, PATTERN, match.id)) is None or not rows["users"].any():
        return [{"title": title, "text": "None was counted."}]
    bars = [
        _bar(
            row["label"],
            row["users"],
            row["writers"],
            "{share:.0%} of {writers:,}".format_map(row),
            colours,
        )
        | {"low": row["low"], "high": row["high"], "own": row["label"] == l1}
        for row in rows.to_dict("records")
    ]
    if established := list(rows.loc[rows["established"], "label"]):
        verdict = f"It goes with {listed(established)}, by a test over the writers."
    else:
        verdict = "It is not known to go with any one L1: these differences could be chance."
    return [{"title": title, "bars": bars, "text": f"{verdict} Lines are 95% intervals."}]
