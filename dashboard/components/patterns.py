"""Named patterns as a list that unfolds: in one text, or across a class.

Three things are kept apart: what is in the text, how common it is by L1, and background.
"""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from dashboard import shell
from dashboard.components.browser import mount
from dashboard.components.feature_words import excerpt
from dashboard.components.memory import Memory
from dashboard.components.reader import Mark
from nli_core.analysis.features.signs import PATTERN, shares
from nli_core.charts import palette
from nli_core.patterns import CREDIT, library
from nli_core.report.feedback import feedback_sheets
from nli_core.results import PatternMatch, Score
from nli_core.run import Run
from nli_core.scoring.classroom import by_pattern, commonest, tally
from nli_core.wording import listed

Part = dict[str, Any]

_MOST_PLACES = 12


def text_patterns(run: Run, score: Score, memory: Memory) -> list[Mark]:
    """List the patterns of a text or of its selected sentence, and return the marks of them all."""
    matches, chosen, part, entries = score.patterns, shell.remembered("_pattern"), "text", []
    if memory.sentence is not None:
        sentence, part = score.sentences[memory.sentence], "sentence"
        matches = [one for one in matches if sentence.start <= one.start < sentence.end]
    for own in by_pattern(matches):
        first, places = own[0], [_place(score, one) for one in own[:_MOST_PLACES]]
        entry = _entry(first, {1: "", 2: "twice"}.get(len(own), f"{len(own)} times"), places[:1])
        if first.id == chosen:
            l1 = score.l1 or score.predicted
            title = "Background" if score.l1 else f"Background, if the L1 is {l1}"
            facts = [{"title": title, "text": first.background, "source": CREDIT}]
            parts = _in_the_run(run, first, l1) + facts * bool(first.background)
            entry |= {"places": places, "parts": parts}
        entries.append(entry)
    st.markdown(f"**In the {part}:** {tally(matches)}.")
    _draw("Patterns", entries, memory.key("patterns"), chosen)
    _feedback_button({memory.name: score}, "A feedback sheet to print")
    return [
        Mark(one.start, one.end, one.kind, None, one.name, pick=one.id) for one in score.patterns
    ] + [
        Mark(one.start, one.end, "ring", one.correction)
        for one in score.patterns
        if one.id == chosen
    ]


def class_patterns(run: Run, scores: Mapping[str, Score]) -> None:
    """The patterns of many essays, the commonest first, with who has each."""
    entries, chosen = [], shell.remembered("_pattern")
    for shared in commonest(scores):
        first, who = shared.pattern, {"words": listed(shared.matches, 3), "plain": True}
        entry = _entry(first, f"{len(shared.matches):,} of {len(scores):,}", [who])
        if first.id == chosen:
            entry["places"] = [
                _place(scores[name], own[0]) | {"who": name + f" ×{len(own)}" * (len(own) > 1)}
                for name, own in shared.matches.items()
            ]
            bars = [_bar(run, l1, n / of, f"{n} of {of}") for l1, n, of in shared.by_l1(scores)]
            facts = {own[0].background for name, own in shared.matches.items() if scores[name].l1}
            entry["parts"] = [{"title": "In this class, by L1", "bars": bars}] * bool(bars) + [
                {"title": "Background", "text": fact, "source": CREDIT}
                for fact in sorted(filter(None, facts))
            ]
        entries.append(entry)
    _feedback_button(scores, "A feedback sheet for each essay")
    _draw("The class's patterns", entries, "class-patterns", chosen)


def _draw(name: str, entries: list[Part], key: str, chosen: str | None) -> None:
    def pick(picked: str) -> None:
        shell.update(_pattern=None if picked == chosen else picked)

    if entries:
        mount("patterns", "<ul></ul>", {"name": name, "patterns": entries}, key, pick)
    st.caption(
        f"Rules look for {len(library().patterns)} common errors and habits. They miss many "
        "others, and are sometimes wrong." + " Select one to see why it is marked." * bool(entries)
    )


def _feedback_button(scores: Mapping[str, Score], label: str) -> None:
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


def _bar(run: Run, label: str, share: float, text: str) -> Part:
    colour = palette.colours(run.labels).get(label, palette.MUTED)
    return {"label": label, "share": share, "text": text, "colour": colour}


def _in_the_run(run: Run, match: PatternMatch, l1: str) -> list[Part]:
    title = "Writers in this run who do it"
    if run.table("reasons") is None:
        return []
    if (rows := shares(run, PATTERN, match.id)) is None or not rows["users"].any():
        return [{"title": title, "text": "None was counted."}]
    bars = [
        _bar(run, row["label"], row["share"], "{share:.0%} of {writers:,}".format_map(row))
        | {"low": row["low"], "high": row["high"], "own": row["label"] == l1}
        for row in rows.to_dict("records")
    ]
    if established := list(rows.loc[rows["established"], "label"]):
        verdict = f"It goes with {listed(established)}, by a test over the writers."
    else:
        verdict = "It is not known to go with any one L1: these differences could be chance."
    return [{"title": title, "bars": bars, "text": f"{verdict} Lines are 95% intervals."}]
