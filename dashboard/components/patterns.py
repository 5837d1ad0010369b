"""Named patterns as a list that unfolds, for one text or for a class, and the feedback sheets.

An unfolded pattern keeps three things apart: its marks in the text, how common it is by L1, and
background on the writer's language. There a teacher can dismiss a mark or choose its correction.
"""

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from dashboard import shell
from dashboard.components.browser import mount
from dashboard.components.memory import Memory
from dashboard.components.reader import Mark
from dashboard.components.uploaded import Submission
from nli_core.analysis.features.reason_table import PATTERN, shares
from nli_core.charts import palette
from nli_core.formatting.wording import listed
from nli_core.patterns import CREDIT, library
from nli_core.report.feedback import feedback_sheets
from nli_core.results import PatternMatch, Score
from nli_core.run import Run
from nli_core.scoring.classroom import (
    NOT_CHECKED,
    SharedPattern,
    by_pattern,
    commonest,
    tally,
    was_checked,
)
from nli_core.scoring.marking import find_patterns, has_patterns, with_l1
from nli_core.scoring.phrases import phrase_of
from nli_core.scoring.review import MarkKey, Review, marks_by_key

Data = dict[str, Any]
"""A part of what `web/patterns.js` draws."""

_PATTERN_KEY = "_pattern"
_MOST_MARKS = 300
"""The most marks that an unfolded pattern lists."""
_LONGEST_CORRECTION = 200
_WORDS_IN_FILE_NAME = 4


@dataclass(frozen=True)
class _EssayMark:
    """A mark as the rules made it, with the essay and the teacher's review that it belongs to."""

    match: PatternMatch
    key: MarkKey
    score: Score
    review: Review
    student: str

    @property
    def is_dismissed(self) -> bool:
        return self.key in self.review.dismissed


def open_pattern(pattern_id: str) -> None:
    """Unfold a pattern in the list of the whole text. For a click on one of its marks."""
    shell.update(_pattern=pattern_id)
    if shell.value("item_sentence"):  # Otherwise the address stays, and Back needs no extra step.
        shell.update(item_sentence=0)


def text_patterns(run: Run, score: Score, memory: Memory, submission: Submission) -> list[Mark]:
    """List the patterns of a text, or of its selected sentence, and offer its feedback sheet.

    Returns the marks for the reader: those of the whole text that the teacher has not dismissed.
    """
    if not was_checked(score):
        st.markdown(f"The text was **{NOT_CHECKED}**.")
        return []
    marks = _marks_of(score, submission.review)
    part = "text"
    if memory.sentence is not None:
        sentence = score.sentences[memory.sentence]
        marks = [mark for mark in marks if sentence.start <= mark.match.start < sentence.end]
        part = "sentence"
    kept = [mark.match for mark in marks if not mark.is_dismissed]
    dismissed = f", and {len(marks) - len(kept):,} dismissed" if len(kept) < len(marks) else ""
    st.markdown(f"**In the {part}:** {tally(kept)}{dismissed}.")

    unfolded = shell.remembered(_PATTERN_KEY)
    numbered = _numbered_by_pattern(marks)
    entries = []
    for first, *_ in by_pattern(mark.match for mark in marks):
        entry = _text_entry(numbered[first.id])
        if first.id == unfolded:
            entry |= _unfolded(numbered[first.id], _text_sections(run, score, first))
        entries.append(entry)
    _draw("Patterns", entries, marks, memory.key("patterns"))

    reviewed = submission.review.apply(score)
    _sheet_button(reviewed, submission, memory)
    return _reader_marks(reviewed.patterns, unfolded)


def held_out_patterns(
    run: Run, score: Score, essay_id: str, gold: str, memory: Memory
) -> list[Mark]:
    """`text_patterns` for a corpus essay, whose stored score has no patterns. `gold` is its L1."""
    if not has_patterns(run) or essay_id not in run.texts():
        return []
    parsed = run.explainer.features(essay_id).parsed
    patterns = memory.result("patterns", lambda: find_patterns(parsed, library()))
    marked = with_l1(replace(score, patterns=patterns, parsed=parsed), gold, library())
    submission = shell.private(
        "held-out review", lambda: Submission(f"Essay {essay_id}"), (run.stamp, essay_id)
    )
    return text_patterns(run, marked, memory, submission)


def class_patterns(run: Run, scores: Mapping[str, Score], reviews: Mapping[str, Review]) -> None:
    """List the patterns of many essays, the commonest first, and offer their feedback sheets.

    `scores` have the marks as the rules made them. Both mappings are by the file's name.
    """
    reviewed = {name: reviews[name].apply(score) for name, score in scores.items()}
    checked = {name: score for name, score in reviewed.items() if was_checked(score)}
    marks = []
    for name, score in scores.items():
        marks += _marks_of(score, reviews[name], name)

    in_order = {shared.pattern.id: shared for shared in commonest(checked)}
    for mark in marks:  # A pattern that is dismissed everywhere comes last, and can be restored.
        in_order.setdefault(mark.match.id, SharedPattern(mark.match, {}))

    unfolded = shell.remembered(_PATTERN_KEY)
    numbered = _numbered_by_pattern(marks)
    entries = []
    for pattern_id, shared in in_order.items():
        count = f"{len(shared.matches):,} of {len(checked):,}" if shared.matches else "dismissed"
        entry = _entry(shared.pattern, count) | {"students": listed(shared.matches, 3)}
        if pattern_id == unfolded:
            entry |= _unfolded(numbered[pattern_id], _class_sections(run, checked, shared))
        entries.append(entry)
    _draw("The class's patterns", entries, marks, "class-patterns")
    shell.download_button(
        "A feedback sheet for each essay",
        lambda: feedback_sheets(reviewed),
        "feedback.html",
        "text/html",
        quiet=False,
    )


def _marks_of(score: Score, review: Review, student: str = "") -> list[_EssayMark]:
    keyed = marks_by_key(score)
    return [_EssayMark(match, key, score, review, student) for key, match in keyed.items()]


def _numbered_by_pattern(marks: Sequence[_EssayMark]) -> dict[str, dict[int, _EssayMark]]:
    """Each pattern's marks, by their place in `marks`. The browser names a mark by that number."""
    numbered: dict[str, dict[int, _EssayMark]] = defaultdict(dict)
    for number, mark in enumerate(marks):
        numbered[mark.match.id][number] = mark
    return numbered


def _draw(name: str, entries: list[Data], marks: Sequence[_EssayMark], key: str) -> None:
    def picked(event: str | list[Data]) -> None:
        if isinstance(event, str):
            is_unfolded = event == shell.value(_PATTERN_KEY)
            shell.update(_pattern=None if is_unfolded else event)
            return
        for decision in event:
            if decision.get("mark") in range(len(marks)):
                _decide(marks[decision["mark"]], decision)

    caption = (
        f"Rules look for {len(library().patterns)} common errors and habits. They miss many "
        "others, and are sometimes wrong."
    )
    if entries:
        mount("patterns", "<ul></ul>", {"name": name, "patterns": entries}, key, picked)
        caption += " Select one to read why, to dismiss a mark, or to choose its correction."
    st.caption(caption)


def _decide(mark: _EssayMark, decision: Data) -> None:
    """Record one decision: `dismissed`, or a `correction`, of which None takes the last back."""
    review = mark.review
    if decision.get("dismissed") is True:
        review.dismissed.add(mark.key)
    elif decision.get("dismissed") is False:
        review.dismissed.discard(mark.key)
    elif isinstance(decision.get("correction"), str):
        review.corrections[mark.key] = decision["correction"][:_LONGEST_CORRECTION]
    else:
        review.corrections.pop(mark.key, None)


def _entry(match: PatternMatch, count: str) -> Data:
    labels = ["habit", count] if match.kind == "habit" else [count]
    return {"id": match.id, "name": match.name, "count": " · ".join(filter(None, labels))}


def _text_entry(marks: Mapping[int, _EssayMark]) -> Data:
    """A folded pattern of one text: how often it is there, and its first mark as an example."""
    kept = [mark for mark in marks.values() if not mark.is_dismissed]
    if not kept:
        return _entry(next(iter(marks.values())).match, "dismissed")
    first = kept[0]
    count = {1: "", 2: "twice"}.get(len(kept), f"{len(kept):,} times")
    correction = first.review.corrections.get(first.key, first.match.correction)
    phrase = phrase_of(first.score, replace(first.match, correction=correction))
    example = {"written": phrase.written, "advice": phrase.advice[:1], "sure": phrase.is_sure}
    return _entry(first.match, count) | {"example": example}


def _unfolded(marks: Mapping[int, _EssayMark], sections: list[Data]) -> Data:
    shown = list(marks.items())[:_MOST_MARKS]
    return {
        "marks": [_mark_data(number, mark) for number, mark in shown],
        "numbers": list(marks),
        "kept": sum(not mark.is_dismissed for mark in marks.values()),
        "parts": sections,
    }


def _mark_data(number: int, mark: _EssayMark) -> Data:
    """A mark with every correction on offer: the rules' own, and one that the teacher typed."""
    match = mark.match
    decided = mark.review.corrections.get(mark.key)
    offered = list(match.suggestions)
    is_typed = decided is not None and decided not in (match.correction, *offered)
    if decided is not None and is_typed:
        offered.append(decided)
    phrase = phrase_of(mark.score, replace(match, suggestions=offered))
    return {
        "number": number,
        "student": mark.student,
        "explanation": match.explanation,
        "written": phrase.written,
        "options": [{"text": text, "phrase": words} for text, words in phrase.corrected.items()],
        "chosen": match.correction if decided is None else decided,
        "typed": decided if is_typed else "",
        "dismissed": mark.is_dismissed,
    }


def _text_sections(run: Run, score: Score, match: PatternMatch) -> list[Data]:
    """How many of the run's writers have the pattern, and background on the writer's L1."""
    l1 = score.l1 or score.predicted
    sections = []
    if run.table("reasons") is not None:
        sections.append(_writers_in_the_run(run, match, l1))
    if match.background:
        title = "Background" if score.l1 else f"Background, if the L1 is {l1}"
        sections.append({"title": title, "text": match.background, "source": CREDIT})
    return sections


def _class_sections(run: Run, scores: Mapping[str, Score], shared: SharedPattern) -> list[Data]:
    """How many of the class have the pattern, and background, for the L1s that were stated."""
    sections: list[Data] = []
    bars = [
        _bar(run, l1, having / size, f"{having} of {size}")
        for l1, having, size in shared.by_l1(scores)
    ]
    if bars:
        sections.append({"title": "In this class, by L1", "bars": bars})
    facts = {matches[0].background for name, matches in shared.matches.items() if scores[name].l1}
    for fact in sorted(filter(None, facts)):
        sections.append({"title": "Background", "text": fact, "source": CREDIT})
    return sections


def _writers_in_the_run(run: Run, match: PatternMatch, l1: str) -> Data:
    title = "Writers in this run who do it"
    rows = shares(run, PATTERN, match.id)
    if rows is None or not rows["users"].any():
        return {"title": title, "text": "None was counted."}
    bars = []
    for row in rows.to_dict("records"):
        bar = _bar(run, row["label"], row["share"], f"{row['share']:.0%} of {row['writers']:,}")
        bars.append(bar | {"low": row["low"], "high": row["high"], "own": row["label"] == l1})
    goes_with = list(rows.loc[rows["established"], "label"])
    if goes_with:
        verdict = f"It goes with {listed(goes_with)}, by a test over the writers."
    else:
        verdict = "It is not known to go with any one L1: these differences could be chance."
    return {"title": title, "bars": bars, "text": f"{verdict} Lines are 95% intervals."}


def _bar(run: Run, label: str, share: float, text: str) -> Data:
    colour = palette.colours(run.labels).get(label, palette.MUTED)
    return {"label": label, "share": share, "text": text, "colour": colour}


def _reader_marks(matches: Sequence[PatternMatch], unfolded: str | None) -> list[Mark]:
    """An underline for each match. Those of the unfolded pattern get a ring and a correction."""
    marks = []
    for match in matches:
        marks.append(Mark(match.start, match.end, match.kind, None, match.name, pick=match.id))
        if match.id == unfolded:
            marks.append(Mark(match.start, match.end, "ring", match.correction))
    return marks


def _sheet_button(score: Score, submission: Submission, memory: Memory) -> None:
    """Offer one essay's sheet, under a file name that no other student's has."""
    key = memory.key("student")

    def name_the_student() -> None:
        submission.student = shell.widget_value(key).strip()

    with st.container(horizontal=True, vertical_alignment="center"):
        if not submission.name:
            st.text_input(
                "The student’s name, for the sheet",
                submission.student,
                key=key,
                on_change=name_the_student,
                placeholder="Student’s name",
                label_visibility="collapsed",
                max_chars=80,
            )
        name = submission.name or submission.student
        shell.download_button(
            "A feedback sheet to print",
            lambda: feedback_sheets({name or "Essay": score}),
            "feedback.html",
            "text/html",
            {"Student": name.replace(".", " ") or _name_from_text(score.text)},
            quiet=False,
        )


def _name_from_text(text: str) -> str:
    """The first words and a checksum, since the essays of one class often open alike."""
    opening = " ".join(text.split()[:_WORDS_IN_FILE_NAME])
    letters = "".join(letter for letter in opening if letter.isalnum() or letter == " ")
    return f"{letters} {zlib.crc32(text.encode(errors='replace')):08x}"
