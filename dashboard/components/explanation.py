"""Why one L1 rather than another: the evidence in the text, by family and by feature."""

import math
import re
from dataclasses import dataclass

import streamlit as st

from dashboard import shell
from dashboard.components.feature_words import excerpt, feature_cell, search_cell
from dashboard.components.memory import Memory
from dashboard.components.picker import Cell, Column, picker
from dashboard.components.reader import highlighted
from dashboard.shell.display import download_row
from nli_core.analysis.features.evidence import contribution_table, running_total
from nli_core.charts import palette
from nli_core.charts.essay import waterfall
from nli_core.notation import signed
from nli_core.results import Contribution, Explanation, Score, Verdict
from nli_core.run import Run

ABOUT_BIAS = "The bias is the log-odds of an average training text, from which all else counts."

_LISTED, _OPPOSED = 10, 3
_WIDEST = 20
_SHORT_TEXT = 500


@dataclass(frozen=True)
class Question:
    """Which score to explain: a pair of L1s, for the essay or for one sentence."""

    label: str
    against: str
    sentence: int | None


def default_pair(verdict: Verdict, gold: str | None) -> tuple[str, str]:
    """The prediction against the truth, or against the runner-up."""
    runner_up = next(label for label in verdict.ranked if label != verdict.predicted)
    return verdict.predicted, runner_up if gold in (None, verdict.predicted) else str(gold)


def ask(
    score: Score, memory: Memory, label: str | None, against: str | None, gold: str | None
) -> Question:
    """What to explain. An L1 that the visitor chose holds for every sentence."""
    sentence = memory.sentence
    if sentence is not None and score.sentences[sentence].probabilities:
        scopes = ["The whole essay", f"Sentence {sentence + 1}"]
        key = memory.key("scope", sentence)
        scope = st.segmented_control("Explain", scopes, default=scopes[1], required=True, key=key)
        sentence = sentence if scope == scopes[1] else None
    else:
        sentence = None
    if label is None and against is None:
        verdict = score if sentence is None else score.sentences[sentence]
        return Question(*default_pair(verdict, gold), sentence)
    label = label or score.predicted
    usual = next(other for other in default_pair(score, gold) if other != label)
    return Question(label, against or usual, sentence)


def explanation(
    run: Run, score: Score, found: Explanation, sentence: int | None, memory: Memory
) -> None:
    """Show an explanation of `score`, or of one of its sentences."""
    colours = palette.colours(run.labels)
    # What speaks for the L1 in question leads, so that an error's account is of the error.
    opposed = [one for one in found.features if one.value < 0][:_OPPOSED]
    listed = [one for one in found.features if one.value > 0][: _LISTED - len(opposed)] + opposed
    about = {**(memory.about or {}), "Model": found.model, "For": found.label}
    about |= {"Against": found.against, "Sentence": "" if sentence is None else str(sentence + 1)}
    st.markdown(_what_is_explained(found, sentence))
    left, right = st.columns([5, 4], gap="medium")
    own = None if sentence is None else score.sentences[sentence]
    with left:
        if score.text:
            chosen = [f for f in listed if str(f.feature_id) == memory.feature]
            highlighted(
                score.text,
                found,
                colours,
                key=memory.key("evidence"),
                within=(0, len(score.text)) if own is None else (own.start, own.end),
                ringed=[span for feature in chosen for span in feature.spans],
            )
            st.caption(_about_highlights(found))
    with right:
        _strongest(score.text, found, listed, colours, memory)
        with download_row():
            shell.csv_button(lambda: contribution_table(found), "strongest-features", about=about)
    with left if len((own or score).text) < _SHORT_TEXT else st.container():
        st.markdown("**Totals by family**")
        parts = running_total(found.bias, found.families)
        shell.show_chart(
            waterfall(parts, found.label, found.against, run.labels),
            "evidence-by-family",
            "How the bias and each family of features add up to the log-odds",
            data=parts,
            about=about,
        )
        st.caption(
            f"Steps to the right speak for {shell.md(found.label)}, and steps to "
            f"the left for {shell.md(found.against)}. {ABOUT_BIAS}"
        )


def _what_is_explained(found: Explanation, sentence: int | None) -> str:
    label, against = shell.md(found.label), shell.md(found.against)
    likelier, other = (label, against) if found.score >= 0 else (against, label)
    subject = "the whole essay" if sentence is None else f"sentence {sentence + 1}"
    ratio = math.exp(min(abs(found.score), 20))
    odds = "over 1,000" if ratio > 1000 else f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}"
    return (
        f"For {subject}, the **{shell.md(found.model)}** model finds {likelier} {odds} times as "
        f"likely as {other}. The score explained here is its calibrated log-odds of {label} "
        f"against {against}: **{signed(found.score)}**. The sums are exact, but no feature in them "
        "was tested, so they tell of the model and not of the language."
    )


def _about_highlights(found: Explanation) -> str:
    source = "Every feature" if found.complete else f"Each of the {len(found.features)} strongest"
    return (
        f"{source} shares its value among the words that it covers; shades are relative to this "
        "text. Measures, the prompt, sentence scores and whatever the text lacks belong to no word."
    )


def _strongest(
    text: str,
    found: Explanation,
    listed: list[Contribution],
    colours: dict[str, str],
    memory: Memory,
) -> None:
    def select(value: str) -> None:
        memory.feature = None if value == memory.feature else value

    rows = []
    for feature in listed:
        side = found.label if feature.value > 0 else found.against
        rows.append(
            [
                feature_cell(feature.family, feature.feature, _example(text, feature)),
                Cell(signed(feature.value), colours[side], note=side),
                search_cell(feature.family, feature.feature),
            ]
        )
    picker(
        "The strongest features",
        [
            Column("Strongest features", kind="wrap"),
            Column("Speaks for", 24, "number"),
            Column("", 16),
        ],
        rows,
        key=memory.key("features"),
        values=[str(feature.feature_id) for feature in listed] if text else None,
        selected=memory.feature,
        on_pick=select,
    )
    shown = sum(feature.value for feature in listed)
    rest = found.remainder + sum(feature.value for feature in found.features) - shown
    st.caption(
        f"These features ({signed(shown)}), all others ({signed(rest)}) and the bias "
        f"({signed(found.bias)}) add up to **{signed(shown + rest + found.bias)}**."
        + " A common feature can also count by being rarer here than usual."
        + (" Select one to find it in the text." if text else "")
    )


def _example(text: str, feature: Contribution) -> str:
    """The feature's first occurrence, widened to whole words, in its own direction."""
    if not text or not feature.spans:
        return ""
    start, end = feature.spans[0]
    before = re.split(r"\s", text[max(start - _WIDEST, 0) : start])[-1]
    after = re.split(r"\s", text[end : end + _WIDEST])[0]
    example = excerpt(before + text[start:end] + after, 50)
    return "" if example == feature.feature else f"in “\u2068{example}\u2069”"
