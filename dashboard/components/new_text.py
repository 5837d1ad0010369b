"""What a run makes of a text that is not in its corpus, and how far to trust that."""

import json

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import shell
from dashboard.components.closer_look import closer_look, leaders
from dashboard.components.explanation import Question
from dashboard.components.memory import Memory
from dashboard.components.picker import Column, picker
from dashboard.components.uploaded import Upload
from dashboard.shell.fields import in_page_terms
from nli_core.analysis.features.evidence import score_table
from nli_core.analysis.scores.metrics import per_class
from nli_core.charts.essay import probability_bars
from nli_core.charts.scores import INTERVALS, class_chart
from nli_core.corpus.formats.documents.asides import in_words
from nli_core.models.recipes import CONTENT_FREE
from nli_core.results import Explanation, Score
from nli_core.run import Run
from nli_core.runs.parses import parser_of, parser_warning
from nli_core.scoring.batch import score_record
from nli_core.scoring.caveats import caveats, doubts

_MOST_ASIDES = 100
_PLAIN_NAMES = {CONTENT_FREE: "grammar and punctuation only"}


@shell.per_run
def _caveats(run: Run, model: str) -> list[str]:
    return caveats(run, model)


@shell.per_run
def _by_l1(run: Run, model: str) -> pd.DataFrame:
    return per_class(run.predictions(model, prompt_withheld=True), run.labels)


def answer_for(score: Score) -> str:
    """The whole-essay answer in one sentence of Markdown."""
    first, second = leaders(score)
    model = f"the **{shell.md(_PLAIN_NAMES.get(score.model, score.model))}** model"
    if score.is_clear:
        return f"The likeliest L1 is {first}, ahead of {second}, by {model}."
    return f"There is **no clear answer**: {first} and {second} are too close for {model} to tell."


def choose_scorer(run: Run) -> str:
    """The model that gives the whole-essay answer."""
    names = {model: shell.md(_PLAIN_NAMES.get(model, model)) for model in run.scoring_models}
    about = "\n".join(f"- **{name}**: {run.describe(model)}" for model, name in names.items())
    st.caption("Answer from", width="content", help=about)
    return shell.switch(
        "Answer from",
        list(names),
        "scorer",
        format_func=names.get,
        wrap=True,
        label_visibility="collapsed",
    )


def new_text(run: Run, score: Score, memory: Memory, source: Memory | Upload) -> None:
    """The probabilities beside the model's record, then the sentences and the text."""
    _left_out(score, source)
    warnings = doubts(score)[bool(score.left_out) :]
    for warning in filter(None, [parser_warning(run, parser_of(run)), *warnings]):
        st.warning(shell.md(in_page_terms(warning)), icon=":material/warning:")
    memory.about = {"Model": score.model}
    with _beside_the_record(run, score.model, score.candidates):
        st.header("The whole essay", anchor=False)
        shell.show_chart(
            probability_bars(score.probabilities, run.labels),
            "essay-probabilities",
            "The probability of each L1 for the whole essay",
            about=memory.about,
        )
    _closer_look(run, score, memory)


def _left_out(score: Score, source: Memory | Upload) -> None:
    if source.keep_all:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("Everything is scored, also what is not the writer’s own.", width="content")
            st.button("Leave that out again", on_click=setattr, args=(source, "keep_all", False))
    elif score.left_out:
        title = f"Left out, as not the writer’s own prose: {in_words(score.left_out)}"
        with st.expander(title, icon=":material/content_cut:"):
            rows = [[one.kind.capitalize(), one.text] for one in score.left_out[:_MOST_ASIDES]]
            columns = [Column("What", 20, "wrap"), Column("Its text", kind="wrap")]
            picker("What was left out", columns, rows, key="left-out")
            st.button("Put it all back", on_click=setattr, args=(source, "keep_all", True))


def what_to_expect(run: Run, model: str) -> None:
    """A model's record, in the places that a text's result will take.

    Its chart also has the browser load the code for charts, so that the first result need not wait.
    """
    with _beside_the_record(run, model, []):
        st.header("How often it finds each L1", anchor=False)
        by_l1, legend = _by_l1(run, model), "In brackets, the number of held-out essays."
        shell.show_chart(
            class_chart(by_l1, "recall", run.labels),
            "recall-by-l1",
            "The share of each L1's essays that the model gets right",
            data=by_l1,
            about={"Model": model},
            legend=f"{INTERVALS} {legend}",
        )
        st.caption(f"{INTERVALS} {legend}")


def _beside_the_record(run: Run, model: str, shortlist: list[str]) -> DeltaGenerator:
    left, right = st.columns([11, 9], gap="medium")
    with right:
        st.header("How far to trust it", anchor=False)
        if shortlist:
            st.markdown(f"Shortlist: {', '.join(f'**{shell.md(l1)}**' for l1 in shortlist)}.")
        track_record(run, model)
    return left


def track_record(run: Run, model: str) -> None:
    """Held-out accuracy, the L1s on offer, and what the result must not be used for."""
    *limits, caution = map(shell.md, _caveats(run, model))
    st.caption("\n".join(f"- {line}" for line in (*limits, f"**{caution}**")))


@st.fragment
def _closer_look(run: Run, score: Score, memory: Memory) -> None:
    def explain(question: Question) -> Explanation:
        label, against, sentence = question.label, question.against, question.sentence
        return memory.result(
            (score.model, question),
            lambda: run.explain(score, label, against, model=score.model, sentence=sentence),
        )

    memory.follow(len(score.sentences))
    stated, against = closer_look(run, score, memory, explain)
    with shell.download_row():
        shell.csv_button(
            lambda: score_table(score, run.labels), "scores", "All scores as CSV", memory.about
        )
        shell.download_button(
            "All scores as JSON",
            lambda: json.dumps(score_record(run, stated, against), ensure_ascii=False, indent=2),
            "scores.json",
            "application/json",
            {"Model": score.model, "For": stated.l1, "Against": against},
        )
