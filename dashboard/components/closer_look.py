"""What a pasted and a held-out essay share: the text, its reasons, and the model's arithmetic."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard import shell
from dashboard.components import reader
from dashboard.components.explanation import Question, ask, explanation
from dashboard.components.memory import Memory
from dashboard.components.patterns import text_patterns
from dashboard.components.reasons import reasons_panel
from dashboard.components.sentences import sentences
from nli_core.analysis.features.evidence import sentence_gifts, weightiest
from nli_core.errors import L1LensError
from nli_core.patterns import library
from nli_core.results import Explanation, Score, Span, Verdict
from nli_core.run import Run
from nli_core.scoring.marking import has_patterns, named_l1, with_l1

Explain = Callable[[Question], Explanation | None]
"""Where explanations come from. One that has no answer says why, and returns None."""


def closer_look(
    run: Run,
    score: Score,
    memory: Memory,
    explain: Explain | None,
    gold: str | None = None,
    marks: reader.Marks = (),
) -> tuple[Score, str | None]:
    """Everything under the verdict. A new text has no `gold`, and an imported model no `explain`.

    Returns the score for the L1 that the visitor stated, and the L1 that it is set against.
    """
    # A new text opens on its sentences' scores, and a corpus's essay on its text.
    grid = st.container() if gold is None else None
    stated, rival = _choose_pair(run, score, memory, gold) if explain else (None, None)
    if gold is None:
        score = with_l1(score, stated, library())
    known = stated if stated in run.labels else None
    label = known or score.predicted
    against = rival or _truth(run, label, gold, stated)
    gifts = sentence_gifts(score, label, against) if score.baseline else []
    if score.text:
        left, right = st.columns([11, 9], gap="medium") if explain else [st.container()] * 2
        text, marked = left.container(), gold is None and has_patterns(run)
        with right:
            if explain and memory.sentence is not None:
                _sentence(score, gifts, label, memory)
            marks = [*marks, *(text_patterns(run, score, memory) if marked else [])]
        with left if marked else right, shell.messages():
            marks += _reasons(run, score, stated, rival, gold, memory) if explain else []
        with text:
            _essay(run, score, gifts, label, against, marks, memory)
    if score.sentences:
        with grid or st.container():
            sentences(run, score, gifts, [label, against or gold], memory)
    if explain and shell.toggle("Show the model’s arithmetic", "exact"):
        with st.container(border=True), shell.messages():
            question = ask(score, memory, known, rival, gold)
            if found := explain(question):
                explanation(run, score, found, question.sentence, memory)
    return score, rival


def _truth(run: Run, label: str, gold: str | None, stated: str | None) -> str | None:
    """A wrong answer is set against the true L1, unless the visitor asks about another."""
    return gold if stated is None and gold != label and gold in run.labels else None


def _choose_pair(
    run: Run, score: Score, memory: Memory, gold: str | None
) -> tuple[str | None, str | None]:
    """The L1 to explain and the one to weigh it against, as far as the visitor chose them."""
    one_of = partial(shell.choose_or_none, width=180, scope=memory.scope)
    labels = [label for label in run.labels if label in score.probabilities]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = "The essay, as the model saw it" if gold else "What is in this essay?"
        st.container(width="stretch").header(title, anchor=False)
        boxes = st.container(horizontal=True, width="content")
    with boxes:
        if gold:
            typed = one_of("Evidence for", labels, "for", placeholder="The likeliest")
        else:
            typed = one_of(
                "I know this writer’s L1",
                list(dict.fromkeys([*labels, *filter(None, [shell.value("for")])])),
                "for",
                placeholder="Type any language",
                accept_new_options=True,
                on_change=memory.on_l1,
            )
    try:
        stated = named_l1(run, typed)
    except L1LensError:
        stated = None
        st.warning(f"“{shell.md(typed)}” is no language that is known here. Check its spelling.")
    if stated not in (None, *labels):
        return stated, None
    others = [other for other in labels if other != (stated or score.predicted)]
    usual = _truth(run, score.predicted, gold, stated) or "All the others"
    with boxes:
        return stated, one_of("Against", others, "against", placeholder=usual)


def _sentence(score: Score, gifts: list[float], label: str, memory: Memory) -> None:
    """The selected sentence in plain words."""
    index = memory.sentence or 0
    own = score.sentences[index]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"##### Sentence {index + 1}", width="stretch")
        st.button("Whole essay", icon=":material/close:", on_click=memory.select, args=(None,))
    said = []
    if own.probabilities:
        first, second = leaders(own)
        lead = f"reads most like {first}, then" if own.is_clear else f"is as much like {first} as"
        said.append(f"On its own it {lead} {second}. One sentence is little to go on.")
    if gifts:
        giving, taking = weightiest(gifts)
        side = "for" if gifts[index] >= 0 else "against"
        weight = "clearly" if index in (*giving, taking) else "a little"
        said.append(f"In the model’s verdict it counts {weight} {side} {shell.md(label)}.")
    st.markdown(" ".join(said))


def leaders(verdict: Verdict) -> list[str]:
    """The two likeliest L1s with their probabilities, in Markdown."""
    return [f"**{shell.md(l1)}** ({verdict.probabilities[l1]:.0%})" for l1 in verdict.ranked[:2]]


def _reasons(
    run: Run, score: Score, stated: str | None, rival: str | None, gold: str | None, memory: Memory
) -> list[Span]:
    """A selected sentence is explained by its own answer, unless the visitor named an L1."""
    verdict = score if memory.sentence is None or rival else score.sentences[memory.sentence]
    label = stated or (verdict if verdict.predicted in run.labels else score).predicted
    against = rival or _truth(run, label, gold, stated)
    pair = f"{label} rather than {against}" if against else label
    where = "" if memory.sentence is None else f" in sentence {memory.sentence + 1}"
    st.markdown(f"**What goes with {shell.md(pair)}{where}?**")
    return reasons_panel(run, score, label, against, memory, memory.sentence)


def _essay(
    run: Run,
    score: Score,
    gifts: list[float],
    label: str,
    against: str | None,
    marks: reader.Marks,
    memory: Memory,
) -> None:
    def picked(what: int | str) -> None:
        if isinstance(what, str):
            shell.update(_pattern=what, item_sentence=None)
        else:
            memory.select(None if what == memory.sentence else what)

    if not any(sentence.text for sentence in score.sentences):  # Imported ones may have no places.
        reader.marked_text(score.text, marks, key=memory.key("text"))
        return
    about = ""
    tints: reader.Tints = [], []
    if gifts and score.l1 in (None, *run.labels):  # Or the model's guess is beside the point.
        about = _weightiest(gifts, shell.md(label))
        tints = reader.tinted_by_evidence(gifts, label, against, run.labels)
    reader.tinted_sentences(score, tints, marks, memory.key("sentences"), memory.sentence, picked)
    if len(score.sentences) > reader.MOST_SENTENCES:
        about += f" Only the first {reader.MOST_SENTENCES} sentences are tinted and listed."
    st.caption(f"{about} Select a sentence for its own account.")


def _weightiest(gifts: list[float], label: str) -> str:
    giving, taking = weightiest(gifts, 1)
    line = f"sentence **{giving[0] + 1}** speaks most" if giving else "no sentence speaks much"
    against = "" if taking is None else f", and sentence **{taking + 1}** most against it"
    return f"The tint is the model’s arithmetic: {line} for {label}{against}."
