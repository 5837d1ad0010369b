"""Why a model prefers one L1 to another: what words, features and feature families contribute."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.feature_words import excerpt, search_cell
from dashboard.components.memory import Memory
from dashboard.components.picker import Cell, Column, picker
from dashboard.components.reader import Marks, highlighted
from dashboard.shell.display import About
from nli_core.analysis.features.contributions import contribution_table, running_total
from nli_core.charts import palette
from nli_core.charts.essay import waterfall
from nli_core.formatting.notation import signed
from nli_core.results import Contribution, Explanation, Score, Verdict
from nli_core.run import Run

_ABOUT_BIAS = "The bias is the log-odds of an average training text, from which all else counts."

_LISTED_FEATURES = 10
_OPPOSING_FEATURES = 3
_NAMED_WORDS = 5
_LONGEST_WORD = 20


@dataclass(frozen=True)
class Question:
    """Which score to explain: a pair of L1s, for the essay or for one sentence."""

    label: str
    against: str
    sentence: int | None


def default_pair(verdict: Verdict, gold: str | None) -> tuple[str, str]:
    """The prediction against the truth or, where it is right or unknown, against the runner-up."""
    if gold is not None and gold != verdict.predicted:
        return verdict.predicted, gold
    runner_up = next(label for label in verdict.ranked if label != verdict.predicted)
    return verdict.predicted, runner_up


def ask(
    score: Score, memory: Memory, label: str | None, against: str | None, gold: str | None
) -> Question:
    """Settle what to explain. An L1 that the visitor chose holds for every sentence."""
    sentence = _choose_scope(score, memory)
    if label is None and against is None:
        verdict = score if sentence is None else score.sentences[sentence]
        return Question(*default_pair(verdict, gold), sentence)
    label = label or score.predicted
    usual = next(other for other in default_pair(score, gold) if other != label)
    return Question(label, against or usual, sentence)


def _choose_scope(score: Score, memory: Memory) -> int | None:
    """The selected sentence, if it has a score of its own and the visitor wants it explained."""
    sentence = memory.sentence
    if sentence is None or not score.sentences[sentence].probabilities:
        return None
    whole, part = "The whole essay", f"Sentence {sentence + 1}"
    chosen = st.segmented_control(
        "What to explain",
        [whole, part],
        default=part,
        required=True,
        key=memory.key("scope", sentence),
        label_visibility="collapsed",
    )
    return sentence if chosen == part else None


def explanation(
    run: Run,
    score: Score,
    found: Explanation,
    sentence: int | None,
    memory: Memory,
    marks: Marks = (),
) -> None:
    """Draw an explanation of `score` or of one of its sentences, with `marks` in the text."""
    colours = palette.opposed_colours(run.labels, found.label, found.against)
    listed = _listed_features(found)
    about = {**(memory.about or {}), "Model": found.model, "For": found.label}
    about |= {"Against": found.against, "Sentence": "" if sentence is None else str(sentence + 1)}
    text_column, table_column = st.columns([11, 9], gap="medium")
    with text_column:
        if score.text:
            within = (0, len(score.text))
            if sentence is not None:
                within = (score.sentences[sentence].start, score.sentences[sentence].end)
            selected = [one for one in listed if str(one.feature_id) == memory.feature]
            rings = [span for feature in selected for span in feature.spans]
            st.markdown(_leading_words(score.text, found))
            key = memory.key("evidence")
            highlighted(score.text, found, colours, key=key, within=within, ringed=rings or marks)
            st.caption(
                "The tints show the model’s weights, and are no finding about the language.",
                help="Each feature’s contribution is shared among the words that it covers, and "
                "the shades are relative to this text. Measures, the prompt, sentence scores and "
                "whatever the text lacks belong to no word.",
            )
        st.markdown(_what_is_explained(found, sentence))
        # Under a text they are a detail. Without one they are half of what there is to see.
        with st.expander("Totals by feature family", expanded=not score.text, type="compact"):
            _family_totals(run, found, about)
    with table_column:
        _feature_table(score.text, found, listed, colours, memory)
        with shell.download_row():
            shell.csv_button(lambda: _download(found), "strongest-features", about=about)


def _listed_features(found: Explanation) -> list[Contribution]:
    """What speaks for the L1 in question leads, so that a wrong answer's account is of that."""
    opposing = [one for one in found.features if one.value < 0][:_OPPOSING_FEATURES]
    supporting = [one for one in found.features if one.value > 0]
    return supporting[: _LISTED_FEATURES - len(opposing)] + opposing


def _what_is_explained(found: Explanation, sentence: int | None) -> str:
    label, against = shell.md(found.label), shell.md(found.against)
    likelier, other = (label, against) if found.score >= 0 else (against, label)
    subject = "the whole essay" if sentence is None else f"sentence {sentence + 1}"
    ratio = math.exp(min(abs(found.score), 20))
    if ratio > 1000:
        times = "over 1,000"
    elif ratio < 10:
        times = f"{ratio:.2f}"
    else:
        times = f"{ratio:.0f}"
    return (
        f"For {subject}, **{shell.md(found.model)}** finds {likelier} {times} times as likely "
        f"as {other}."
    )


def _leading_words(text: str, found: Explanation) -> str:
    """Name the words that contribute most to each side, with all their occurrences added up."""
    totals: dict[str, float] = defaultdict(float)
    for start, end, value in found.highlights:
        if text[start:end].strip():
            totals[text[start:end]] += value
    lines = []
    for label, sign in ((found.label, 1), (found.against, -1)):
        sizes = {word: sign * total for word, total in totals.items() if sign * total > 0}
        words = sorted(sizes, key=sizes.__getitem__, reverse=True)[:_NAMED_WORDS]
        if words:
            quoted = " ".join(f"“{shell.md(excerpt(word, _LONGEST_WORD))}”" for word in words)
            lines.append(f"Most for **{shell.md(label)}**: {quoted}")
    return "  \n".join(lines)


def _family_totals(run: Run, found: Explanation, about: About) -> None:
    parts = running_total(found.bias, found.families)
    shell.show_chart(
        waterfall(parts, found.label, found.against, run.labels),
        "evidence-by-family",
        "How the bias and each feature family add up to the log-odds",
        data=parts,
        about=about,
    )
    st.caption(
        f"Steps to the right speak for {shell.md(found.label)}, and steps to "
        f"the left for {shell.md(found.against)}. {_ABOUT_BIAS}"
    )


def _feature_table(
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
        note = " · ".join(filter(None, [_example(text, feature), feature.family_title]))
        rows.append(
            [
                Cell(feature.description, note=note),
                Cell(signed(feature.value), colours[side], note=side),
                search_cell(feature.family, feature.feature),
            ]
        )
    picker(
        "The strongest features",
        [
            Column("Strongest features", kind="wrap"),
            Column("Contribution", 26, "number", "In calibrated log-odds"),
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
    hint = "Select one to find it in the text. " if text else ""
    st.caption(
        f"{hint}These features ({signed(shown)}), all others ({signed(rest)}) and the bias "
        f"({signed(found.bias)}) add up to **{signed(shown + rest + found.bias)}**, the log-odds "
        f"of {shell.md(found.label)} against {shell.md(found.against)}. A common feature can also "
        "count by being rarer here than usual."
    )


def _download(found: Explanation) -> pd.DataFrame:
    """The contributions, with each feature in plain words beside its stored name."""
    table = contribution_table(found)
    descriptions = [one.description for one in found.features]
    return table.assign(description=pd.Series(descriptions, dtype="str"))


def _example(text: str, feature: Contribution) -> str:
    """The feature's first occurrence, widened to whole words, in its own writing direction."""
    if not text or not feature.spans:
        return ""
    start, end = feature.spans[0]
    before = re.split(r"\s", text[max(start - _LONGEST_WORD, 0) : start])[-1]
    after = re.split(r"\s", text[end : end + _LONGEST_WORD])[0]
    example = excerpt(before + text[start:end] + after, 50)
    return "" if example == feature.feature else f"in “\u2068{example}\u2069”"
