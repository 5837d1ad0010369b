"""Essay: score a pasted text or a set of files. They stay in the visitor's session."""

import threading
from contextlib import suppress
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import shell
from dashboard.components.many_files import many_files
from dashboard.components.memory import memory_of
from dashboard.components.new_text import (
    WHAT_IF,
    answer_for,
    choose_scorer,
    new_text,
    what_to_expect,
)
from dashboard.components.scorable import require_allowed
from dashboard.components.uploaded import Paste
from dashboard.components.waiting import progress_bar
from dashboard.shell.navigation import PAGES
from nli_core.errors import L1LensError
from nli_core.results import Score
from nli_core.run import Run
from nli_core.scoring.classroom import NOT_CHECKED, tally, was_checked
from nli_core.scoring.differences import is_edited_version
from nli_core.scoring.marking import has_patterns

ONE_TEXT, MANY_FILES = "One text", "Many files"
SAMPLES = {
    path.stem.replace("-", " ").capitalize(): path.read_text(encoding="utf-8").strip()
    for path in sorted((Path(__file__).parents[1] / "samples").glob("*.txt"))
}


@st.cache_resource(show_spinner=False, max_entries=6, hash_funcs={Run: lambda run: run.stamp})
def warm_up(run: Run) -> None:
    """Load the parser and the weights in the background, while the visitor fetches an essay."""

    def score() -> None:
        with suppress(L1LensError):  # The visitor's own text will meet it, and show it.
            run.reasons(run.score("A few words."))

    threading.Thread(target=score, name="warm-up").start()


def forget_the_writer() -> None:
    """Drop the choices that were made for the last essay: the next is somebody else's."""
    shell.update(against=None, item_sentence=None, _pattern=None, _view=None, **{"for": None})


def current_paste() -> Paste:
    """What the visitor has said of the text in the box."""
    return shell.private("paste", Paste)


def start_afresh() -> None:
    """Forget all that was said of the last pasted text."""
    forget_the_writer()
    current_paste().forget()


def put_in_the_box(text: str) -> None:
    """Replace the pasted text with a sample, or with nothing."""
    shell.set_widget("paste", text)
    start_afresh()


def follow_the_box(text: str) -> Paste:
    """An edit keeps the writer's L1 and the teacher's decisions. A wholly new text keeps none."""
    paste = current_paste()
    if text != paste.text:
        if paste.text and not is_edited_version(paste.text, text):
            start_afresh()
        paste.earlier_text = paste.text
        paste.text = text
        paste.compare_with = None
    return paste


def compare_versions(paste: Paste) -> None:
    """Put the earlier version back in the box, and open the latest as a change to it."""
    paste.compare_with = paste.text
    paste.text = paste.earlier_text
    paste.earlier_text = ""
    shell.set_widget("paste", paste.text)
    shell.update(_view=WHAT_IF, item_sentence=None)


def ask_for_text(run: Run) -> tuple[str, bool]:
    """Draw the box and its buttons. Returns its text, and whether Score was just pressed."""
    # No max_chars: it would cut a long paste short without a word.
    text = st.text_area(
        "Essay",
        key="paste",
        persist_state="session",
        height=140,
        placeholder="Paste an essay here. It is never stored or logged.",
        label_visibility="collapsed",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Score", type="primary", key="score", icon=":material/play_arrow:")
        st.button("Clear", key="clear", on_click=put_in_the_box, args=("",))
        if has_patterns(run):
            st.space("stretch")
            with st.container(horizontal=True, vertical_alignment="center", width="content"):
                st.caption("Model-written samples:", width="content")
                for title, sample in SAMPLES.items():
                    st.button(title, on_click=put_in_the_box, args=(sample,))
    if text in SAMPLES.values():
        st.caption(
            "This sample is model-written. It has no true L1, so the answer is neither right "
            "nor wrong."
        )
    return text, pressed


def marks_sentence(run: Run, score: Score) -> str:
    """What the page's answer says about learner errors, if there is anything to say."""
    if score.patterns:
        return f" The text has {tally(score.patterns)}."
    if has_patterns(run) and not was_checked(score):
        return f" The text was {NOT_CHECKED}."
    return ""


def one_text(run: Run, model: str, answer: DeltaGenerator) -> None:
    """The box for one text, and its results. `answer` gets the sentence that heads the page."""
    text, pressed = ask_for_text(run)
    memory = memory_of("pasted", (run.stamp, text))
    if not text and not pressed:
        errors = ", and the common learner errors in it" if has_patterns(run) else ""
        with answer:
            shell.answer(
                f"Paste a text to see which of {len(run.labels)} L1s it resembles, sentence by "
                f"sentence{errors}."
            )
        what_to_expect(run, model)
        return
    require_allowed(run, model, text)
    paste = follow_the_box(text)
    if paste.earlier_text:
        st.button(
            "See what your last edit did to the answer",
            type="tertiary",
            icon=":material/compare_arrows:",
            on_click=compare_versions,
            args=(paste,),
        )

    def score_it() -> Score:
        with progress_bar() as progress:
            return run.score(text, model, keep_all=paste.keep_all, progress=progress)

    with st.spinner("Reading the text. The first one takes a few seconds longer."):
        score = memory.result((model, paste.keep_all), score_it)
    with answer:
        shell.answer(answer_for(score) + marks_sentence(run, paste.review.apply(score)))
    new_text(run, score, memory, paste)


run = shell.current_run()
shell.header(PAGES["essay"].question)
if run.scoring_models:
    warm_up(run)
    answer_place = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        source = shell.switch(
            "Input",
            [ONE_TEXT, MANY_FILES],
            "input",
            on_change=forget_the_writer,
            label_visibility="collapsed",
        )
        st.space("stretch")
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            scorer = choose_scorer(run)
    if source == ONE_TEXT:
        one_text(run, scorer, answer_place)
    else:
        many_files(run, scorer, answer_place)
else:
    shell.lacks(
        "This run cannot score new text: it holds predictions, but no model. Choose a trained "
        "run in the sidebar."
    )
    shell.link("errors", "Read this run's own essays")
