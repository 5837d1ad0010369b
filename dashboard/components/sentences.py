"""An essay sentence by sentence: each one's own probabilities, and the verdict adding up."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from dashboard import shell
from dashboard.components.browser import mount
from dashboard.components.feature_words import excerpt
from dashboard.components.memory import Memory
from dashboard.components.reader import MOST_SENTENCES
from nli_core.analysis.features.evidence import running_evidence, score_table, tint_strength
from nli_core.charts import palette
from nli_core.charts.essay import running_lines
from nli_core.notation import signed
from nli_core.results import TWO_READINGS, Score
from nli_core.run import Run

_LEADERS = 3


def sentences(
    run: Run, score: Score, gifts: list[float], pair: list[str | None], memory: Memory
) -> None:
    """`gifts` are what the sentences give to the first L1 of `pair`. The chart has both L1s."""
    st.header("Sentence by sentence", anchor=False)
    if score.sentence_model not in run.sentence_models:
        instead = "The essay model reads each sentence as a very short essay instead. "
        shell.lacks(
            f"This run has no sentence model. {instead if score.sentence_model else ''}"
            "To add one, train it again with **sentence-ensemble** among its models."
        )
    if not gifts:
        _probabilities(run, score, gifts, "", memory)
        return
    left, right = st.columns([13, 7], gap="medium")
    with left:
        _probabilities(run, score, gifts, str(pair[0]), memory)
    with right:
        shown = list(
            dict.fromkeys([*score.ranked[:_LEADERS], *(l1 for l1 in pair if l1 in score.baseline)])
        )
        selected = None if memory.sentence is None else memory.sentence + 1
        shell.show_chart(
            running_lines(running_evidence(score, shown), run.labels, selected),
            "running-total",
            "The running total of the evidence for the leading L1s",
            data=lambda: score_table(score, run.labels),
            about=memory.about,
        )
        st.caption(
            "The verdict being added up, from an average essay: the line that ends highest wins. "
            "It is not what the model would say of the first sentences alone."
        )


def short_names(labels: Sequence[str]) -> dict[str, str]:
    """Each label's shortest beginning, of three letters or more, that no other label shares."""

    def shortest(label: str) -> str:
        others = [other for other in labels if other != label]
        starts = (label[:length] for length in range(3, len(label)))
        return next((s for s in starts if not any(o.startswith(s) for o in others)), label)

    return {label: shortest(label) for label in labels}


def _probabilities(run: Run, score: Score, gifts: list[float], label: str, memory: Memory) -> None:
    scored = any(sentence.probabilities for sentence in score.sentences)
    order = (score.ranked or run.labels) if scored else []
    colours, names = palette.colours(run.labels), short_names(run.labels)
    shown = range(len(score.sentences))[:MOST_SENTENCES]
    data = {
        "name": "Each sentence's probabilities",
        "labels": [{"name": one, "short": names[one], "colour": colours[one]} for one in order],
        "gives": f"Gives to {label}" if gifts else None if scored else "Taken for",
        "rows": [_row(score, index, gifts, order) for index in shown],
        "selected": memory.sentence,
    }
    html = '<div class="grid" role="grid"></div>'
    mount("sentences", html, data, memory.key("probabilities"), memory.select)
    if scored:
        st.caption(
            f"Percent by **{shell.md(score.sentence_model)}**, shaded above chance. "
            + TWO_READINGS * bool(gifts),
            help=shell.md(", ".join(f"{names[one]} is {one}" for one in order)),
        )


def _row(score: Score, index: int, gifts: list[float], order: list[str]) -> dict[str, Any]:
    own = score.sentences[index]
    chances = [own.probabilities[label] for label in order if label in own.probabilities]
    return {
        "index": index,
        "words": excerpt(own.text, 160),
        "gives": signed(gifts[index], 2) if gifts else None if chances else own.predicted,
        "percents": [round(100 * p) for p in chances],
        "shades": [round(100 * palette.STRONGEST * tint_strength(p, len(order))) for p in chances],
        "likeliest": order.index(own.predicted) if own.predicted in order else None,
    }
