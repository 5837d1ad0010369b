"""An opened corpus essay: its answer, the owner's tags, and a tab for each question about it.

"Why" and "Sentences" show what the model's weights do. "Marks and reasons" shows what is in the
text and what goes with an L1 among the run's writers, which says nothing about the model.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import shell
from dashboard.components import reader
from dashboard.components.browser import mount
from dashboard.components.explanation import ask, explanation
from dashboard.components.fold_source import FoldSource, explained_models
from dashboard.components.influences import influential_essays
from dashboard.components.memory import Memory, memory_of
from dashboard.components.patterns import held_out_patterns, open_pattern
from dashboard.components.reasons import reasons_panel
from dashboard.components.sentences import sentences
from dashboard.components.tags import tag_editor
from dashboard.components.verdicts import every_verdict, models_own_words, verdict_sentence
from dashboard.components.what_if import what_if
from nli_core.analysis.features import contributions
from nli_core.features.terms import error_name
from nli_core.formatting.wording import counted, listed
from nli_core.results import Score, Span
from nli_core.run import Run

WHY = "Why"
SENTENCES = "Sentences"
MARKS = "Marks and reasons"
WHAT_IF = "What if?"
MODELS = "Models"

# While a tab or the next essay is being drawn, a shorter page would scroll the essay out of view.
_STYLE = "<style>.st-key-opened-essay { min-height: calc(100vh - 12rem); }</style>"


@dataclass(frozen=True)
class _View:
    """What the tabs of an opened essay share."""

    run: Run
    essay_id: str
    gold: str
    score: Score
    source: FoldSource
    memory: Memory
    marks: reader.Marks
    label: str | None
    """The L1 that the visitor chose to have explained, if any."""
    against: str | None
    """The L1 that the visitor chose to set it against, if any."""

    def pair(self, predicted: str) -> tuple[str, str | None]:
        """The chosen L1s. By default a wrong answer is set against the truth."""
        if self.label or self.against:
            return self.label or predicted, self.against
        is_wrong = self.gold != predicted and self.gold in self.run.labels
        return predicted, self.gold if is_wrong else None


def held_out(
    run: Run,
    essay_id: str,
    model: str,
    sentence: int | None,
    marks: reader.Marks = (),
    among: Sequence[str] | None = None,
    *,
    change: str | None = None,
    buttons: Callable[[], None] | None = None,
) -> None:
    """Draw one of the run's essays, and scroll to it.

    The visitor's choices are in the URL: `item_tab`, `item_model`, `item_sentence`, `for`,
    `against`, `taught_by` and `corrections`.

    Parameters
    ----------
    run : Run
        The run that holds the essay.
    essay_id : str
        The essay's id.
    model : str
        The model to examine.
    sentence : int or None
        The index of the sentence to start at.
    marks : sequence of Mark, optional
        Places to ring in the text, such as the matches of a search.
    among : sequence of str, optional
        Every answer is chosen again among these L1s.
    change : str, optional
        The name of a change. The essay opens at "What if?", with it applied.
    buttons : callable, optional
        Draws buttons beside the heading.
    """
    essay = run.essays[run.essays["id"] == essay_id].iloc[0]
    st.html(_STYLE)
    with st.container(key="opened-essay"):
        _heading(essay, buttons)
        top = st.container()
        # Outside the fragment, a new tag also shows at once in the list and in the counts.
        tag_editor(run, essay_id)
        if essay["fold"] < 0:
            _training_essay(run, essay_id, marks, top)
        else:
            _held_out_essay(run, essay_id, model, sentence, marks, among, change, top)


def _heading(essay: pd.Series, buttons: Callable[[], None] | None) -> None:
    facts = [f"True L1 **{shell.md(essay['gold'])}**"]
    if essay["writer"] != essay["id"]:
        facts.append(f"writer {shell.md(essay['writer'])}")
    for name in ("prompt", "level"):
        if pd.notna(essay[name]):
            facts.append(f"{name} {shell.md(essay[name])}")
    if pd.notna(essay.get("n_tokens")):
        facts.append(f"{essay['n_tokens']:,.0f} tokens")
    with st.container(gap="xxsmall"):
        data = {"name": "The top of the essay", "subject": essay["id"]}
        mount("anchor", "<div></div>", data, "top-of-essay", None)
        with st.container(
            horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
        ):
            st.header(f"Essay {shell.md(essay['id'])}", anchor=False, width="content")
            if buttons:
                buttons()
        st.caption(" · ".join(facts))


def _training_essay(run: Run, essay_id: str, marks: reader.Marks, top: DeltaGenerator) -> None:
    if run.models:
        top.markdown("This essay only served for training, so no model gives it an answer.")
    marks = [*marks, *_corrections(run, essay_id)]
    reader.marked_text(run.texts().get(essay_id, ""), marks, key="training-essay")


@st.fragment
def _held_out_essay(
    run: Run,
    essay_id: str,
    model: str,
    sentence: int | None,
    marks: reader.Marks,
    among: Sequence[str] | None,
    change: str | None,
    top: DeltaGenerator,
) -> None:
    """Draw the answer in `top`, and the tabs here."""
    with shell.messages():
        memory = memory_of("held-out", (run.stamp, essay_id, model, sentence, change), linked=True)
        model = shell.remembered("item_model", run.models, scope=memory.subject) or model
        stored = run.held_out(essay_id, model)
        memory.follow(len(stored.sentences), sentence)
        memory.about = {"Essay": essay_id, "Model": stored.model}
        shell.remembered("exact")  # Older links ask with this for what "Why" always shows.
        source = FoldSource(run, stored, essay_id, memory)
        score = _chosen_among(stored, among)
        answer = _answer(run, score, model, memory)

        subject = "it" if answer is score else f"sentence {(memory.sentence or 0) + 1}"
        answer_row = top.container(horizontal=True, vertical_alignment="center")
        answer_row.markdown(verdict_sentence(answer, source.gold, subject), width="stretch")
        if among and score.probabilities:
            top.caption(
                "Every answer here is chosen again among the L1s that both runs know: "
                f"{shell.md(listed(score.probabilities, None))}. Their probabilities are scaled "
                "to add up."
            )
        shell.offer_text(run, "held-out-text")

        tabs = _tabs(run, score, change, is_from_search=bool(marks))
        with tabs[MODELS]:
            every_verdict(run, answer, source.gold, memory, with_chart=tabs[MODELS].open)
        name = next(name for name, tab in tabs.items() if tab.open)
        if name == MODELS:
            return
        if name == WHAT_IF:
            with tabs[name]:
                what_if(run, score.text, score.model, memory, essay_id=essay_id, change=change)
            return
        with answer_row:
            label, against = _choose_pair(score, memory)
        view = _View(run, essay_id, source.gold, score, source, memory, marks, label, against)
        with tabs[name], shell.messages():
            if name == WHY:
                _why(view)
            elif name == SENTENCES:
                _sentences(view, among)
            else:
                _marks_and_reasons(view)


def _chosen_among(score: Score, labels: Sequence[str] | None) -> Score:
    return contributions.restrict_to_labels(score, labels) if labels else score


def _answer(run: Run, score: Score, model: str, memory: Memory) -> Score:
    """The score whose verdicts are examined: the essay's, or a sentence model's of a sentence."""
    if model not in run.sentence_models or memory.sentence is None:
        return score
    return replace(score, model=model, verdicts={model: score.sentences[memory.sentence]})


def _choose_pair(score: Score, memory: Memory) -> tuple[str | None, str | None]:
    """The L1 to explain and the one to set it against, as far as the visitor chose them."""
    labels = list(score.probabilities)
    if not labels:
        return None, None
    choose = partial(
        shell.choose_or_none, width=152, scope=memory.scope, label_visibility="collapsed"
    )
    with st.container(horizontal=True, width="content"):
        label = choose("Explain", labels, "for", placeholder="Explain an L1")
        others = [other for other in labels if other != (label or score.predicted)]
        return label, choose("Against", others, "against", placeholder="Against")


def _tabs(run: Run, score: Score, change: str | None, *, is_from_search: bool) -> dict[str, Any]:
    """Draw the tabs that this essay has something for, and return them by name, still empty."""
    names = [WHY]
    if score.sentences:
        names.append(SENTENCES)
    if score.text:
        names.append(MARKS)
    if score.text and run.scoring_models:
        names.append(WHAT_IF)
    names.append(MODELS)
    first = WHY
    if change:
        first = WHAT_IF
    elif is_from_search:  # A search is about the language.
        first = MARKS
    return dict(zip(names, shell.tabs(names, "item_tab", first), strict=True))


def _why(view: _View) -> None:
    """The words that the answer rests on, and the training essays that taught it."""
    run, score, memory = view.run, view.score, view.memory
    models_own_words(run, view.essay_id, score.model)
    if score.model not in explained_models(run):
        shell.lacks(f"This run has no explanations for **{shell.md(score.model)}**.")
        _plain_text(view)
        return
    question = ask(score, memory, view.label, view.against, view.gold)
    found = view.source.explain(question)
    if found:
        explanation(run, score, found, question.sentence, memory, view.marks)
    else:
        _plain_text(view)
    if score.text and question.sentence is None:
        influential_essays(run, view.essay_id, score.model, question, memory)


def _plain_text(view: _View) -> None:
    """The text with no tint, and with a ring round the selected sentence."""
    score, marks = view.score, list(view.marks)
    if view.memory.sentence is not None:
        sentence = score.sentences[view.memory.sentence]
        if sentence.text:
            marks.append((sentence.start, sentence.end))
    if score.text:
        reader.marked_text(score.text, marks, key=view.memory.key("text"))


def _sentences(view: _View, among: Sequence[str] | None) -> None:
    """What each sentence contributes to the answer, and what it is taken for on its own."""
    run, memory = view.run, view.memory
    score = _chosen_among(view.source.with_evidence(), among)
    label, against = view.pair(score.predicted)
    gifts = contributions.sentence_contributions(score, label, against) if score.baseline else []
    if score.text:
        tints: reader.Tints = [], []
        if gifts:
            tints = reader.tinted_by_evidence(gifts, label, against, run.labels)
        _text_by_sentence(score, tints, view.marks, memory)
        st.caption(f"Select a sentence, and “{WHY}” explains it on its own.")
    sentences(run, score, gifts, [label, against or view.gold], memory)


def _marks_and_reasons(view: _View) -> None:
    """The learner errors and habits in the text, and the patterns that go with an L1."""
    left, right = st.columns([11, 9], gap="medium")
    with right:
        found = held_out_patterns(view.run, view.score, view.essay_id, view.gold, view.memory)
        rings = _reasons(view)
    with left:
        corrections = _corrections(view.run, view.essay_id)
        marks = [*view.marks, *found, *rings, *corrections]
        _text_by_sentence(view.score, ([], []), marks, view.memory)


def _reasons(view: _View) -> list[Span]:
    """Draw the reasons of the essay or of its selected sentence. Returns the places to ring."""
    run, score, sentence = view.run, view.score, view.memory.sentence
    if score.model not in explained_models(run):
        return []
    predicted = score.predicted
    if sentence is not None and not view.against:
        own = score.sentences[sentence].predicted
        predicted = own if own in run.labels else predicted
    label, against = view.pair(predicted)
    pair = f"{label} rather than {against}" if against else label
    where = "" if sentence is None else f" in sentence {sentence + 1}"
    st.markdown(f"**What goes with {shell.md(pair)}{where}?**")
    return reasons_panel(run, score, label, against, view.memory, sentence)


def _text_by_sentence(
    score: Score, tints: reader.Tints, marks: reader.Marks, memory: Memory
) -> None:
    def picked(what: int | str) -> None:
        if isinstance(what, str):
            open_pattern(what)
        else:
            memory.select(None if what == memory.sentence else what)

    if any(sentence.text for sentence in score.sentences):
        key = memory.key("sentences", bool(tints[0]))
        reader.tinted_sentences(score, tints, marks, key, memory.sentence, picked)
    else:  # Imported sentences may have no places in the text.
        reader.marked_text(score.text, marks, key=memory.key("text"))


def _corrections(run: Run, essay_id: str) -> list[reader.Mark]:
    """What the corpus's corrector changed, unless the visitor wants the learner's text alone."""
    if "corrected" not in run.essays or essay_id not in run.texts():
        return []
    edits = run.edits_of(essay_id)
    if not edits:
        st.caption("Nobody corrected it." if edits is None else "It needed no correction.")
        return []
    label = f"Show the corpus’s {counted(len(edits), 'correction')}"
    if not shell.toggle(label, "corrections", True):
        return []
    marks = []
    for edit in edits:
        title = " · ".join(filter(None, [error_name(edit.type), edit.type, edit.code]))
        marks.append(reader.Mark(edit.start, edit.end, "error", edit.correction, title))
    return marks
