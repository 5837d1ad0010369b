"""What a pasted and a held-out essay share: the text, its reasons, and the model's arithmetic."""

from collections.abc import Callable

import streamlit as st

from dashboard import shell
from dashboard.components import reader
from dashboard.components.explanation import Question, ask, explanation
from dashboard.components.memory import Memory
from dashboard.components.patterns import feedback_button, pattern_list, pattern_marks
from dashboard.components.reasons import reasons_panel
from dashboard.components.sentences import has_places, sentences
from nli_core.analysis.features.evidence import sentence_gifts, weightiest
from nli_core.errors import L1LensError
from nli_core.patterns import library
from nli_core.results import Explanation, Score, Span
from nli_core.run import Run
from nli_core.scoring.classroom import tally
from nli_core.scoring.marking import has_patterns, named_l1, with_l1
from nli_core.wording import listed

Explain = Callable[[Question], Explanation | None]
"""Where explanations come from. One that has no answer says why, and returns None."""

_BOX = 180


def closer_look(
    run: Run,
    score: Score,
    memory: Memory,
    explain: Explain | None,
    gold: str | None = None,
    marks: reader.Marks = (),
    name: str = "Essay",
) -> tuple[Score, str | None]:
    """Everything under the verdict. A new text has no `gold`, and an imported model no `explain`.

    Returns the score for the L1 that the visitor stated, and the L1 that it is set against.
    """
    stated, rival = _choose_pair(run, score, memory, gold) if explain else (None, None)
    if gold is None:
        score = with_l1(score, stated, library())
    known = stated if stated in run.labels else None
    label = known or score.predicted
    against = rival or _truth(run, label, gold, stated)
    gifts = sentence_gifts(score, label, against) if score.baseline else []
    if score.text and explain:
        left, right = st.columns([11, 9], gap="medium")
        marked = gold is None and has_patterns(run)
        with right:
            if memory.sentence is not None:
                _sentence(score, gifts, label, memory)
            if marked:
                marks = [*marks, *_patterns(run, score, memory)]
                feedback_button({name: score}, "A feedback sheet to print")
        is_full = marked and memory.sentence is None
        with st.columns([11, 9], gap="medium")[0] if is_full else right, shell.messages():
            marks = [*marks, *_reasons(run, score, stated, rival, gold, memory)]
        with left:
            _essay(run, score, gifts, label, against, marks, memory)
    elif score.text:
        _essay(run, score, gifts, label, against, marks, memory)
    if score.sentences:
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

    def one_of(title: str, options: list[str], key: str, empty: str, **more: object) -> str | None:
        return shell.choose_or_none(
            title, options, key, placeholder=empty, width=_BOX, scope=memory.scope, **more
        )

    labels = [label for label in run.labels if label in score.probabilities]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.container(width="stretch").header("What is in this essay?", anchor=False)
        boxes = st.container(horizontal=True, width="content")
    with boxes:
        if gold:
            typed = one_of("Evidence for", labels, "for", "The likeliest")
        else:
            offered = list(dict.fromkeys([*labels, *filter(None, [shell.value("for")])]))
            asking, empty = "I know this writer’s L1", "Type any language"
            typed = one_of(
                asking, offered, "for", empty, accept_new_options=True, on_change=memory.on_l1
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
        return stated, one_of("Against", others, "against", usual)


def _sentence(score: Score, gifts: list[float], label: str, memory: Memory) -> None:
    """The selected sentence in plain words."""
    index = memory.sentence or 0
    own = score.sentences[index]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"##### Sentence {index + 1}", width="stretch")
        st.button("Whole essay", icon=":material/close:", on_click=memory.select, args=(None,))
    said = []
    if own.probabilities:
        first, second = (
            f"**{shell.md(l1)}** ({own.probabilities[l1]:.0%})" for l1 in own.ranked[:2]
        )
        lead = f"reads most like {first}, then" if own.is_clear else f"is as much like {first} as"
        said.append(f"On its own it {lead} {second}. One sentence is little to go on.")
    if gifts:
        giving, taking = weightiest(gifts)
        side = "for" if gifts[index] >= 0 else "against"
        weight = "clearly" if index in (*giving, taking) else "a little"
        said.append(f"In the model’s verdict it counts {weight} {side} {shell.md(label)}.")
    st.markdown(" ".join(said))


def _patterns(run: Run, score: Score, memory: Memory) -> list[reader.Mark]:
    """Draw the patterns of the essay or of the selected sentence, and return the text's marks."""
    matches, chosen = score.patterns, shell.remembered("_pattern")
    if memory.sentence is not None:
        own = score.sentences[memory.sentence]
        matches = [one for one in matches if own.start <= one.start < own.end]
    st.markdown(
        f"**In the {'text' if memory.sentence is None else 'sentence'}:** {tally(matches)}."
    )
    if matches:
        pattern_list(
            run,
            score,
            matches,
            key=memory.key("patterns"),
            chosen=chosen,
            on_pick=lambda picked: shell.update(_pattern=None if picked == chosen else picked),
        )
    st.caption(
        f"Rules look for {len(library().patterns)} common errors and habits. They miss many "
        "others, and are sometimes wrong." + " Select one to see why it is marked." * bool(matches)
    )
    return pattern_marks(score, chosen)


def _reasons(
    run: Run, score: Score, stated: str | None, rival: str | None, gold: str | None, memory: Memory
) -> list[Span]:
    """A selected sentence is explained by its own answer, unless the visitor named an L1."""
    verdict = score if memory.sentence is None or rival else score.sentences[memory.sentence]
    label = stated or (verdict if verdict.predicted in run.labels else score).predicted
    against = rival or _truth(run, label, gold, stated)
    pair = f"{label} rather than {against}" if against else label
    st.markdown(f"**What goes with {shell.md(pair)}?**")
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
            shell.update(_pattern=what)
            if memory.sentence is not None:
                memory.select(None)
        else:
            memory.select(None if what == memory.sentence else what)

    asides = [
        reader.Mark(one.start, one.end, "aside", title=f"Left out: {one.kind}")
        for one in score.left_out
        if one.start is not None and one.end
    ]
    if not has_places(score):
        reader.marked_text(score.text, marks, key=memory.key("text"))
        return
    if score.l1 not in (None, *run.labels):  # The model's guess is then beside the point.
        about, tints = "", reader.untinted(score)
    elif gifts:
        about = _weightiest(gifts, label)
        tints = reader.tinted_by_evidence(gifts, label, against, run.labels)
    else:
        about = "Each sentence is tinted by the L1 that it is taken for on its own."
        tints = reader.tinted_by_own_answer(score, run.labels)
    key, selected = memory.key("sentences"), memory.sentence
    reader.tinted_sentences(
        score, tints, [*marks, *asides], key=key, selected=selected, on_pick=picked
    )
    if len(score.sentences) > reader.MOST_SENTENCES:
        about += f" Only the first {reader.MOST_SENTENCES} sentences are tinted."
    st.caption(f"{about} Select a sentence for its own account.")


def _weightiest(gifts: list[float], label: str) -> str:
    giving, taking = weightiest(gifts)
    numbers, name = [f"**{index + 1}**" for index in giving], shell.md(label)
    if not giving:
        line = f"no sentence speaks much for {name}"
    elif len(giving) == 1:
        line = f"sentence {numbers[0]} speaks most for {name}"
    else:
        line = f"sentences {listed(numbers)} speak most for {name}"
    against = "" if taking is None else f", and sentence **{taking + 1}** most against it"
    return f"The tint is the model’s arithmetic: {line}{against}."
