"""A pasted or uploaded text in detail: its sentences, marks and reasons, and each word's part."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard import shell
from dashboard.components import reader
from dashboard.components.explanation import ask, explanation
from dashboard.components.memory import Memory
from dashboard.components.patterns import open_pattern, text_patterns
from dashboard.components.reasons import reasons_panel
from dashboard.components.sentences import sentences
from dashboard.components.uploaded import Submission
from dashboard.components.waiting import progress_bar
from nli_core.analysis.features.contributions import sentence_contributions, strongest_sentences
from nli_core.errors import L1LensError
from nli_core.patterns import library
from nli_core.results import Explanation, Score, Span, Verdict
from nli_core.run import Run
from nli_core.scoring.marking import has_patterns, named_l1, with_l1

CHOICES = ("for", "against", "exact")
"""The keys of the controls here."""


def text_details(
    run: Run, score: Score, memory: Memory, submission: Submission, on_rewrite: Callable[[], None]
) -> tuple[Score, str | None]:
    """Draw everything under the whole-essay answer.

    `on_rewrite` is called when the visitor asks to change the selected sentence. Returns the score
    with the L1 that the visitor stated and the marks that they kept, and the L1 to set it against.
    """
    table = st.container()
    stated, against = _choose_pair(run, score, memory)
    score = with_l1(score, stated, library())
    reviewed = submission.review.apply(score)
    known = stated if stated in run.labels else None
    label = known or score.predicted
    contributions = sentence_contributions(score, label, against) if score.baseline else []

    left, right = st.columns([11, 9], gap="medium")
    text = left.container()
    marks: list[reader.Mark | Span] = []
    with right:
        if memory.sentence is not None:
            _selected_sentence(score, contributions, label, memory, on_rewrite)
        if has_patterns(run):
            marks += text_patterns(run, score, memory, submission)
    with left if has_patterns(run) else right, shell.messages():
        marks += _reasons(run, reviewed, against, memory)
    with text:
        _essay(run, score, contributions, [label, against], marks, memory)
    with table:
        sentences(run, score, contributions, [label, against], memory)
    if shell.toggle("Show each word’s contribution", "exact"):
        with st.container(border=True), shell.messages():
            _word_contributions(run, score, known, against, memory)
    return reviewed, against


def leaders(verdict: Verdict) -> list[str]:
    """The two likeliest L1s with their probabilities, in Markdown."""
    return [f"**{shell.md(l1)}** ({verdict.probabilities[l1]:.0%})" for l1 in verdict.ranked[:2]]


def _choose_pair(run: Run, score: Score, memory: Memory) -> tuple[str | None, str | None]:
    """The writer's L1 and the one to set it against, as far as the visitor chose them."""
    choose = partial(shell.choose_or_none, width=170, scope=memory.scope)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.container(width="stretch").header("What is in this essay?", anchor=False)
        boxes = st.container(horizontal=True, width="content")

    offered = list(run.labels)
    typed = shell.value("for")
    if typed and typed not in offered:
        offered.append(typed)
    with boxes:
        typed = choose(
            "I know this writer’s L1",
            offered,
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
    if stated is not None and stated not in run.labels:
        return stated, None
    others = [other for other in run.labels if other != (stated or score.predicted)]
    with boxes:
        return stated, choose("Against", others, "against", placeholder="All the others")


def _selected_sentence(
    score: Score,
    contributions: list[float],
    label: str,
    memory: Memory,
    on_rewrite: Callable[[], None],
) -> None:
    """What the models make of the selected sentence, in plain words."""
    index = memory.sentence or 0
    sentence = score.sentences[index]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"##### Sentence {index + 1}", width="stretch")
        st.button("Change it", icon=":material/edit:", on_click=on_rewrite)
        st.button("Whole essay", icon=":material/close:", on_click=memory.select, args=(None,))
    lines = []
    if sentence.probabilities:
        first, second = leaders(sentence)
        if sentence.is_clear:
            lines.append(f"On its own it reads most like {first}, then {second}.")
        else:
            lines.append(f"On its own it is as much like {first} as {second}.")
        lines.append("One sentence is little to go on.")
    if contributions:
        most_for, most_against = strongest_sentences(contributions)
        side = "for" if contributions[index] >= 0 else "against"
        weight = "clearly" if index in (*most_for, most_against) else "a little"
        lines.append(f"In the model’s answer it counts {weight} {side} {shell.md(label)}.")
    st.markdown(" ".join(lines))


def _reasons(run: Run, score: Score, against: str | None, memory: Memory) -> list[Span]:
    """A selected sentence gets the reasons for its own answer, unless the visitor named an L1."""
    label = score.predicted
    where = ""
    if memory.sentence is not None:
        where = f" in sentence {memory.sentence + 1}"
        own_answer = score.sentences[memory.sentence].predicted
        if against is None and own_answer in run.labels:
            label = own_answer
    label = score.l1 or label
    pair = f"{label} rather than {against}" if against else label
    st.markdown(f"**What goes with {shell.md(pair)}{where}?**")
    return reasons_panel(run, score, label, against, memory, memory.sentence)


def _essay(
    run: Run,
    score: Score,
    contributions: list[float],
    pair: list[str | None],
    marks: reader.Marks,
    memory: Memory,
) -> None:
    def picked(sentence_or_pattern: int | str) -> None:
        if isinstance(sentence_or_pattern, str):
            open_pattern(sentence_or_pattern)
        elif sentence_or_pattern == memory.sentence:
            memory.select(None)
        else:
            memory.select(sentence_or_pattern)

    label, against = str(pair[0]), pair[1]
    notes = []
    tints: reader.Tints = [], []
    # For a writer whose L1 the run does not know, the model's guess is beside the point.
    if contributions and score.l1 in (None, *run.labels):
        notes.append(_note_on_tints(contributions, shell.md(label)))
        tints = reader.tinted_by_evidence(contributions, label, against, run.labels)
    reader.tinted_sentences(score, tints, marks, memory.key("sentences"), memory.sentence, picked)
    if len(score.sentences) > reader.MOST_SENTENCES:
        notes.append(f"Only the first {reader.MOST_SENTENCES} sentences are tinted and listed.")
    st.caption(" ".join([*notes, "Select a sentence to look at it alone, or to change it."]))


def _note_on_tints(contributions: list[float], label: str) -> str:
    most_for, most_against = strongest_sentences(contributions, 1)
    note = "The tint is each sentence’s contribution: "
    if most_for:
        note += f"sentence **{most_for[0] + 1}** speaks most for {label}"
    else:
        note += f"no sentence speaks much for {label}"
    if most_against is not None:
        note += f", and sentence **{most_against + 1}** most against it"
    return f"{note}."


def _word_contributions(
    run: Run, score: Score, label: str | None, against: str | None, memory: Memory
) -> None:
    question = ask(score, memory, label, against, None)

    def explain() -> Explanation:
        with progress_bar() as progress:
            return run.explain(
                score,
                question.label,
                question.against,
                model=score.model,
                sentence=question.sentence,
                progress=progress,
            )

    found = memory.result((score.model, score.n_tokens, question), explain)
    explanation(run, score, found, question.sentence, memory)
