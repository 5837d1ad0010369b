"""What a pasted and a held-out essay share: reasons, sentences, and the exact figures."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from dashboard import shell
from dashboard.components import reader
from dashboard.components.explanation import Question, ask, explanation
from dashboard.components.memory import Memory
from dashboard.components.reasons import reasons_panel
from dashboard.components.sentences import has_places, sentences
from nli_core.analysis.features.evidence import sentence_gifts, weightiest
from nli_core.results import Explanation, Score
from nli_core.run import Run
from nli_core.wording import listed

_BOX = 170


@dataclass(frozen=True)
class Source:
    """Where explanations come from. One that has no answer says why, and returns None."""

    explain: Callable[[Question], Explanation | None]


def closer_look(
    run: Run,
    score: Score,
    memory: Memory,
    source: Source | None,
    gold: str | None = None,
    marks: reader.Marks = (),
) -> None:
    """Everything under the verdict. A model that L1 Lens did not train has no `source`."""
    chosen = _choose_pair(run, score, memory, gold) if source else (None, None)
    label, against = chosen[0] or score.predicted, chosen[1]
    gifts = sentence_gifts(score, label, against) if score.baseline else []
    if score.text:
        left, right = st.columns([11, 9], gap="medium") if source else (st.container(), None)
        if source and right:
            with right, shell.messages():
                marks = reasons_panel(run, score, label, against, memory) or marks
        with left:
            _essay(run, score, gifts, label, against, marks, memory)
    if score.sentences:
        sentences(run, score, gifts, [label, against or gold], memory)
    if source and _wants_figures(memory):
        with st.container(border=True), shell.messages():
            question = ask(score, memory, *chosen, gold)
            if found := source.explain(question):
                explanation(run, score, found, question.sentence, memory)


def _wants_figures(memory: Memory) -> bool:
    title = "Show the exact figures, feature by feature"
    if memory.linked:
        return shell.toggle(title, "exact")
    return st.toggle(title, key="exact-figures")


def _choose_pair(
    run: Run, score: Score, memory: Memory, gold: str | None
) -> tuple[str | None, str | None]:
    """The L1 to explain and the one to weigh it against, as far as the visitor chose them."""

    def one_of(title: str, options: list[str], key: str, empty: str) -> str | None:
        if memory.linked:
            return shell.choose_or_none(
                title, options, key, placeholder=empty, width=_BOX, scope=memory.subject
            )
        return st.selectbox(
            title, options, None, placeholder=empty, key=memory.key(key), width=_BOX
        )

    labels = [label for label in run.labels if label in score.probabilities]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = st.container(width="stretch")
        with st.container(horizontal=True, width="content"):
            asking = "Evidence for" if gold else "I know this writer’s L1"
            label = one_of(asking, labels, "for", "The likeliest" if gold else "Choose it")
            others = [other for other in labels if other != (label or score.predicted)]
            against = one_of("Against", others, "against", "All the others")
    rival = f" rather than {against}" if against else ""
    title.subheader(shell.md(f"What speaks for {label or score.predicted}{rival}?"), anchor=False)
    return label, against


def _essay(
    run: Run,
    score: Score,
    gifts: list[float],
    label: str,
    against: str | None,
    marks: reader.Marks,
    memory: Memory,
) -> None:
    if not has_places(score):
        reader.marked_text(score.text, marks, key=memory.key("text"))
        return
    if gifts:
        st.markdown(_weightiest(gifts, label))
        tints = reader.tinted_by_evidence(gifts, label, against, run.labels)
    else:
        st.caption("Each sentence is tinted by the L1 that it is taken for on its own.")
        tints = reader.tinted_by_own_answer(score, run.labels)
    reader.tinted_sentences(
        score,
        tints,
        marks,
        key=memory.key("sentences"),
        selected=memory.sentence,
        on_pick=lambda index: memory.select(index, len(score.sentences)),
    )
    if len(score.sentences) > reader.MOST_SENTENCES:
        st.caption(f"Only the first {reader.MOST_SENTENCES} sentences are tinted.")


def _weightiest(gifts: list[float], label: str) -> str:
    giving, taking = weightiest(gifts)
    numbers, name = [f"**{index + 1}**" for index in giving], shell.md(label)
    if not giving:
        line = f"No sentence speaks much for {name}"
    elif len(giving) == 1:
        line = f"Sentence {numbers[0]} speaks most for {name}"
    else:
        line = f"Sentences {listed(numbers)} speak most for {name}"
    return (
        f"{line}."
        if taking is None
        else f"{line}; sentence **{taking + 1}** speaks most against it."
    )
