"""Essay: score a pasted text or a set of files. They stay in the visitor's session."""

import threading
from contextlib import suppress
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import shell
from dashboard.components.memory import memory_of
from dashboard.components.new_text import answer_for, choose_scorer, new_text, what_to_expect
from dashboard.shell.navigation import PAGES
from nli_core.errors import L1LensError
from nli_core.run import Run
from nli_core.scoring.classroom import tally
from nli_core.scoring.marking import has_patterns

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


def use(text: str) -> None:
    st.session_state["paste"] = text
    shell.update(against=None, item_sentence=None, **{"for": None})  # It is another writer's.


def one_text(run: Run, model: str, answer: DeltaGenerator) -> None:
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
        asked = st.button("Score", type="primary", key="score", icon=":material/play_arrow:")
        st.button("Clear", key="clear", on_click=use, args=("",))
        if has_patterns(run):
            st.space("stretch")
            with st.container(horizontal=True, vertical_alignment="center", width="content"):
                st.caption("Model-written samples:", width="content")
                for title, sample in SAMPLES.items():
                    st.button(title, on_click=use, args=(sample,))
    if text in SAMPLES.values():
        st.caption(
            "This sample is model-written. It has no true L1, so the answer is neither right "
            "nor wrong."
        )
    memory = memory_of("pasted", (run.stamp, text))
    if not text and not asked:
        with answer:
            shell.answer(
                f"Paste a text to see which of {len(run.labels)} L1s it resembles, sentence by "
                f"sentence{', and the common errors in it' * has_patterns(run)}."
            )
        what_to_expect(run, model)
        return
    with st.spinner("Reading the text. The first one takes a few seconds longer."):
        kept = memory.keep_all
        score = memory.result((model, kept), lambda: run.score(text, model, keep_all=kept))
    with answer:
        found = f" The text has {tally(score.patterns)}." * bool(score.patterns)
        shell.answer(answer_for(score) + found)
    new_text(run, score, memory, memory)


run = shell.current_run()
shell.header(PAGES["essay"].question)
if run.scoring_models:
    warm_up(run)
    slot = st.container()
    sources = ["One text", "Many files"]
    with st.container(horizontal=True, vertical_alignment="center"):
        source = shell.switch("Input", sources, "input", label_visibility="collapsed")
        st.space("stretch")
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            scorer = choose_scorer(run)
    if source == sources[0]:
        one_text(run, scorer, slot)
    else:
        from dashboard.components.many_files import many_files

        many_files(run, scorer, slot)
else:
    shell.lacks(
        "This run cannot score new text: it holds predictions, but no model. Choose a trained "
        "run in the sidebar."
    )
    shell.link("errors", "Read this run's own essays")
