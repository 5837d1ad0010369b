"""An essay sentence by sentence: each one's own probabilities, and the answer adding up."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from dashboard import shell
from dashboard.components.browser import mount
from dashboard.components.feature_words import excerpt
from dashboard.components.memory import Memory
from dashboard.components.reader import MOST_SENTENCES
from nli_core.analysis.features.contributions import (
    running_contributions,
    score_table,
    tint_strength,
)
from nli_core.charts import palette
from nli_core.charts.essay import running_lines
from nli_core.formatting.notation import signed
from nli_core.results import TWO_READINGS, Score
from nli_core.run import Run

_LEADERS = 3
_SHORTEST_NAME = 3
_HTML = '<div class="grid" role="grid"></div><button class="more" hidden></button>'


def sentences(
    run: Run, score: Score, contributions: list[float], pair: list[str | None], memory: Memory
) -> None:
    """Draw the table of sentences, and beside it their running total.

    `contributions` are the sentences' to the first L1 of `pair`. The chart has both of its L1s.
    """
    st.header("Sentence by sentence", anchor=False)
    if score.sentence_model not in run.sentence_models:
        instead = "The essay model reads each sentence as a very short essay instead. "
        shell.lacks(
            f"This run has no sentence model. {instead if score.sentence_model else ''}"
            "To add one, train it again with **sentence-ensemble** among its models."
        )
    if not contributions:
        _table(run, score, contributions, "", memory)
        return
    left, right = st.columns([13, 7], gap="medium")
    with left:
        _table(run, score, contributions, str(pair[0]), memory)
    with right:
        _running_total(run, score, pair, memory)


def short_names(labels: Sequence[str]) -> dict[str, str]:
    """Each label's shortest beginning, of three letters or more, that no other label shares."""

    def shortest(label: str) -> str:
        others = [other for other in labels if other != label]
        for length in range(_SHORTEST_NAME, len(label)):
            if not any(other.startswith(label[:length]) for other in others):
                return label[:length]
        return label

    return {label: shortest(label) for label in labels}


def _running_total(run: Run, score: Score, pair: list[str | None], memory: Memory) -> None:
    shown = score.ranked[:_LEADERS]
    for label in pair:
        if label is not None and label in score.baseline and label not in shown:
            shown.append(label)
    selected = None if memory.sentence is None else memory.sentence + 1
    shell.show_chart(
        running_lines(running_contributions(score, shown), run.labels, selected),
        "running-total",
        "The running total of the sentences' contributions to the leading L1s",
        data=lambda: score_table(score, run.labels),
        about=memory.about,
    )
    st.caption(
        "The answer being added up, from an average essay: the line that ends highest wins. "
        "It is not what the model would say of the first sentences alone."
    )


def _table(run: Run, score: Score, contributions: list[float], label: str, memory: Memory) -> None:
    has_probabilities = any(sentence.probabilities for sentence in score.sentences)
    order = []
    if has_probabilities:
        order = score.ranked or run.labels
    heading = None
    if contributions:
        heading = f"Gives to {label}"
    elif not has_probabilities:
        heading = "Taken for"
    colours = palette.colours(run.labels)
    names = short_names(run.labels)
    n_rows = min(len(score.sentences), MOST_SENTENCES)
    data = {
        "name": "Each sentence's probabilities",
        "labels": [{"name": l1, "short": names[l1], "colour": colours[l1]} for l1 in order],
        "gives": heading,
        "rows": [_row(score, index, contributions, order) for index in range(n_rows)],
        "selected": memory.sentence,
    }
    mount("sentences", _HTML, data, memory.key("probabilities"), memory.select)
    if has_probabilities:
        caption = f"Percent by **{shell.md(score.sentence_model)}**, shaded above chance."
        if contributions:
            caption += f" {TWO_READINGS}"
        st.caption(caption, help=shell.md(", ".join(f"{names[l1]} is {l1}" for l1 in order)))


def _row(score: Score, index: int, contributions: list[float], order: list[str]) -> dict[str, Any]:
    sentence = score.sentences[index]
    probabilities = [sentence.probabilities[l1] for l1 in order if l1 in sentence.probabilities]
    gives = None
    if contributions:
        gives = signed(contributions[index], 2)
    elif not probabilities:
        gives = sentence.predicted
    shades = [tint_strength(probability, len(order)) for probability in probabilities]
    return {
        "index": index,
        "words": excerpt(sentence.text, 160),
        "gives": gives,
        "percents": [round(100 * probability) for probability in probabilities],
        "shades": [round(100 * palette.STRONGEST * shade) for shade in shades],
        "likeliest": order.index(sentence.predicted) if sentence.predicted in order else None,
    }
