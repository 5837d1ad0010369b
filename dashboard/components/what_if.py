"""The “What if?” view: change a text, and see one model's answers before and after together.

The edited text stays in the visitor's session. It is never stored, and never put in the address.
"""

import zlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import streamlit as st

from dashboard import shell
from dashboard.components.browser import mount
from dashboard.components.memory import Memory
from dashboard.components.moves import choose_pair, moves_table, what_happened
from dashboard.components.scorable import require_allowed
from dashboard.components.waiting import may_refit, progress_bar
from dashboard.shell.fields import in_page_terms
from nli_core.changes import CHANGES, CORRECTED
from nli_core.charts.essay import before_and_after_bars, probability_bars
from nli_core.formatting.notation import signed
from nli_core.formatting.wording import listed
from nli_core.results import Score, Span
from nli_core.run import Run
from nli_core.scoring.before_after import Comparison, compare_scores
from nli_core.scoring.differences import Piece

Data = dict[str, Any]
"""A part of what `web/what_if.js` draws."""

_MOST_STEPS = 50
_OWN_EDIT = "your edit"
_HTML = '<div class="text" role="group"></div><div class="footer"></div>'


class _Step(NamedTuple):
    text: str
    title: str


@dataclass
class _Draft:
    """The text to start from, and each version that the visitor has made of it."""

    original: str = field(repr=False)
    steps: list[_Step] = field(default_factory=list, repr=False)
    wanted_change: str | None = None
    """A named change that was clicked and is yet to be applied."""
    was_changed: bool = False
    """Whether it has ever been changed, even if that was undone."""

    @property
    def text(self) -> str:
        return self.steps[-1].text if self.steps else self.original

    def add(self, text: str, title: str) -> None:
        if text != self.text:
            self.steps = [*self.steps, _Step(text, title)][-_MOST_STEPS:]
            self.was_changed = True

    def ask_for(self, change: str) -> None:
        self.wanted_change = change

    def undo(self) -> None:
        self.steps = self.steps[:-1]

    def reset(self) -> None:
        self.steps = []


@st.fragment
def what_if(
    run: Run,
    text: str,
    model: str,
    memory: Memory,
    *,
    essay_id: str | None = None,
    change: str | None = None,
    edited: str | None = None,
    scored: Score | None = None,
    keep_all: bool = False,
) -> None:
    """Draw a text that can be edited in place, and what the edits do to a model's answer.

    Parameters
    ----------
    run : Run
        The run whose model answers.
    text : str
        The text to start from.
    model : str
        The model. If it cannot score new text, the run's first that can answers instead.
    memory : Memory
        The text's memory. The edits end with it, and its selected sentence opens for editing.
    essay_id : str, optional
        The corpus essay that the text is. Then the model that held it out scores every version.
    change : str, optional
        The name of a change to start with.
    edited : str, optional
        An edited version of the text to start with.
    scored : Score, optional
        The score of `text` by `model`, if the caller has it.
    keep_all : bool, default=False
        As in `Run.score`.
    """
    if not _can_score_edits(run, essay_id):
        return
    if model not in run.scoring_models:
        st.caption(
            f"**{shell.md(model)}** cannot score a changed text, so "
            f"**{shell.md(run.scoring_models[0])}** answers here."
        )
        model = run.scoring_models[0]
    first_steps = [] if edited is None else [_Step(edited, _OWN_EDIT)]
    draft = shell.private(
        f"what if, {memory.slot}",
        lambda: _Draft(text, first_steps, change),
        subject=(memory.subject, edited),
    )

    def score_as(version: str, essay: str | None) -> Score:
        if scored is not None and (version, essay) == (text, scored.corpus_essay):
            return scored
        with progress_bar() as progress:
            return run.score(version, model, as_essay=essay, keep_all=keep_all, progress=progress)

    def compare() -> Comparison:
        require_allowed(run, model, draft.text)
        after = score_as(draft.text, essay_id)
        # If the edit made the text a corpus essay, that essay's model must score both.
        essay = after.corpus_essay
        before = memory.result(("before", model, keep_all, essay), lambda: score_as(text, essay))
        return compare_scores(before, after)

    _change_buttons(run, draft, essay_id, memory)
    comparison = None
    with st.container(), shell.messages(), st.spinner(_waiting_note(essay_id), show_time=True):
        _apply_wanted_change(run, draft, essay_id)
        if draft.text != text:
            comparison = memory.result(("what if", model, keep_all, draft.text), compare)
    with st.container(), shell.messages():
        if comparison is not None:
            _show_comparison(run, comparison, draft, memory)
        elif draft.text == text:
            _show_original(run, scored or _stored_score(run, essay_id, model), draft, memory)
        else:  # It could not be scored, and a message has said why. The words must not be lost.
            _outcome(draft, "This version could not be scored.", memory)
            _editor(draft, [_passage_data([], [Piece(draft.text, draft.text)])], [], memory)


def _stored_score(run: Run, essay_id: str | None, model: str) -> Score | None:
    """What the run says of an unchanged corpus essay, if it held that essay out."""
    if essay_id is None or not (run.documents["id"] == essay_id).any():
        return None
    return run.held_out(essay_id, model)


def _can_score_edits(run: Run, essay_id: str | None) -> bool:
    """Whether the right model is to be had. If not, say why."""
    if not run.scoring_models:
        shell.lacks("This run holds predictions but no model, so it cannot score a changed text.")
        return False
    if essay_id is None or run.info["evaluation"]["kind"] != "folds" or may_refit(run):
        return True
    need = "Changes to one of the run’s own essays are scored by the model that held it out, which"
    if len(run.texts()) < len(run.essays):
        shell.lacks(f"{need} has to be fitted again on the other essays.")
        shell.offer_text(run, "what-if-text")
    else:
        shell.lacks(f"{need} is too large to be fitted again for a visitor. {shell.AS_OWNER}")
    return False


def _waiting_note(essay_id: str | None) -> str:
    if essay_id is None:
        return "Scoring the changed text"
    return "Scoring it by the model that held this essay out. The first change takes longest."


def _apply_wanted_change(run: Run, draft: _Draft, essay_id: str | None) -> None:
    name = draft.wanted_change
    if name is None:
        return
    draft.wanted_change = None
    changed = run.change_text(draft.text, name, essay_id)
    title = f"“{CHANGES[name].title}”"
    if changed == draft.text:
        st.info(f"{shell.md(title)} finds nothing to change here.", icon=":material/info:")
    draft.add(changed, title)


def _change_buttons(run: Run, draft: _Draft, essay_id: str | None, memory: Memory) -> None:
    is_corpus_text = draft.text == run.texts().get(essay_id or "") and not draft.wanted_change
    with st.container(horizontal=True, gap="xsmall"):
        for change in run.changes(essay_id):
            st.button(
                f":small[{shell.md(change.title)}]",
                key=memory.key("change", change.name),
                help=shell.md(change.description),
                on_click=draft.ask_for,
                args=(change.name,),
                # The corpus's corrections fit its own text alone.
                disabled=change.name == CORRECTED and not is_corpus_text,
            )


def _outcome(draft: _Draft, outcome: str, memory: Memory) -> None:
    """What came of the changes, what they were, and the ways back."""
    titles = dict.fromkeys(step.title for step in draft.steps)
    left, right = st.columns([11, 9], gap="medium")
    with left.container(gap=None):
        st.markdown(outcome)
        st.caption(f"After {shell.md(listed(titles))}. Nothing is stored.")
    with right.container(horizontal=True, horizontal_alignment="right"):
        st.button("Undo", key=memory.key("undo"), icon=":material/undo:", on_click=draft.undo)
        st.button(
            "Back to the original",
            key=memory.key("original"),
            icon=":material/restart_alt:",
            on_click=draft.reset,
        )


def _show_original(run: Run, score: Score | None, draft: _Draft, memory: Memory) -> None:
    text = draft.original
    st.markdown(
        "Apply one of these changes, or select a sentence to rewrite it. The same model scores the "
        "text again, and nothing is stored."
    )
    if score is not None and score.sentences:
        spans = [(sentence.start, sentence.end) for sentence in score.sentences]
    else:
        parsed = memory.result("parse", lambda: run.scorer.parse(text))
        spans = [(start, end) for start, end in parsed.as_given(parsed.sentence_spans).tolist()]
    passages = []
    done = 0
    for number, (start, end) in enumerate(spans, 1):
        gap, words = text[done:start], text[start:end]
        passages.append(_passage_data([Piece(gap, gap)], [Piece(words, words)], str(number)))
        done = end
    passages.append(_passage_data([Piece(text[done:], text[done:])], []))

    left, right = st.columns([11, 9], gap="medium")
    with left:
        start_at = None if draft.was_changed else memory.sentence
        _editor(draft, passages, spans, memory, start_at=start_at)
    if score is not None:
        with right:
            shell.show_chart(
                probability_bars(score.probabilities, run.labels),
                "before-a-change",
                "The probability of each L1 before any change",
                about=memory.about,
            )


def _show_comparison(run: Run, comparison: Comparison, draft: _Draft, memory: Memory) -> None:
    before, after = comparison.before, comparison.after
    about = (memory.about or {}) | {"Model": after.model}
    _outcome(draft, what_happened(comparison), memory)
    for warning in after.warnings:
        if warning not in (*before.warnings, after.note_on_corpus):
            st.warning(shell.md(in_page_terms(warning)), icon=":material/warning:")

    left, right = st.columns([11, 9], gap="medium")
    label, against = choose_pair(comparison, memory)
    moves_table(comparison, label, against, memory, about)
    passages = []
    for passage in comparison.passages:
        data = _passage_data(passage.gap, passage.words, passage.numbers)
        if passage.is_changed:
            data["move"] = signed(passage.move(label, against), 2)
        passages.append(data)
    passages.append(_passage_data(comparison.ending, []))
    spans = [passage.span for passage in comparison.passages]
    with left:
        _editor(draft, passages, spans, memory, moves=f"move to {label} from {against}")
    with right:
        shell.show_chart(
            before_and_after_bars(before.probabilities, after.probabilities, run.labels),
            "before-and-after",
            "The probability of each L1 before and after the change",
            data=comparison.probabilities,
            about=about,
        )
        if after.seen_in_training:
            st.caption("The model was trained on this essay, so neither answer is held out.")
        elif after.corpus_essay is not None:
            st.caption("Both answers come from the model that held this essay out.")


def _passage_data(gap: list[Piece], words: list[Piece], numbers: str = "") -> Data:
    return {"gap": _piece_data(gap), "words": _piece_data(words), "numbers": numbers}


def _piece_data(pieces: list[Piece]) -> list[Data]:
    """An unchanged piece has only its `new` text."""
    data: list[Data] = []
    for piece in pieces:
        if piece.is_changed:
            data.append({"old": piece.old, "new": piece.new, "recased": piece.is_recased})
        else:
            data.append({"new": piece.new})
    return data


def _editor(
    draft: _Draft,
    passages: list[Data],
    spans: list[Span],
    memory: Memory,
    *,
    moves: str = "",
    start_at: int | None = None,
) -> None:
    """The draft's text. `spans` are the places of the passages that can be edited one by one."""
    text = draft.text
    version = zlib.crc32(text.encode(errors="replace"))

    def edited(event: Data) -> None:
        # An edit that was made to an older version would land in the wrong place.
        if event.get("version") != version or not isinstance(event.get("text"), str):
            return
        start, end = 0, len(text)
        if event.get("passage") in range(len(spans)):
            start, end = spans[event["passage"]]
        words = event["text"]
        if "\r\n" in text:  # A browser's text box turns every line ending into "\n".
            words = words.replace("\n", "\r\n")
        before, after = text[:start], text[end:]
        if not words:  # A deleted sentence takes one of the spaces around it along.
            before, after = _without_double_gap(before, after)
        draft.add(before + words + after, _OWN_EDIT)

    data = {
        "name": "The text to change",
        "passages": passages,
        "version": version,
        "moves": moves,
        "start_at": start_at,
    }
    mount("what_if", _HTML, data, memory.key("what-if"), edited)


def _without_double_gap(before: str, after: str) -> tuple[str, str]:
    """Keep the white space on one side only: the side with a paragraph break, if there is one."""
    gap_after = after[: len(after) - len(after.lstrip())]
    if before and ("\n" in gap_after or not after.strip()):
        return before.rstrip(), after
    return before, after.lstrip()
