"""What a run makes of a pasted or uploaded text, and how far to trust that."""

import json
from dataclasses import replace

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import shell
from dashboard.components.memory import Memory
from dashboard.components.picker import Column, picker
from dashboard.components.text_details import CHOICES, leaders, text_details
from dashboard.components.uploaded import Submission
from dashboard.components.what_if import what_if
from dashboard.shell.fields import in_page_terms
from nli_core.analysis.features.contributions import score_table
from nli_core.analysis.scores.metrics import per_class
from nli_core.charts.essay import probability_bars
from nli_core.charts.scores import INTERVALS, class_chart
from nli_core.corpus.formats.documents.asides import in_words
from nli_core.models.recipes import CONTENT_FREE
from nli_core.results import Score
from nli_core.run import Run
from nli_core.runs.parses import parser_of, parser_warning
from nli_core.scoring.batch import score_record
from nli_core.scoring.caveats import caveats, doubts

_MOST_ASIDES = 100
_PLAIN_NAMES = {CONTENT_FREE: "grammar and punctuation only"}
AS_IT_IS, WHAT_IF = "As it is", "What if?"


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


def new_text(run: Run, score: Score, memory: Memory, submission: Submission) -> None:
    """Draw a text's warnings, and under them its results in two tabs: as it is, and "What if?"."""
    _left_out(score, submission)
    _note_on_corpus_essay(run, score)
    warnings = doubts(score)
    if score.left_out:
        warnings = warnings[1:]  # The first says what was left out.
    for warning in [parser_warning(run, parser_of(run)), *warnings]:
        if warning and warning != score.note_on_corpus:
            st.warning(shell.md(in_page_terms(warning)), icon=":material/warning:")
    memory.about = {"Model": score.model}
    _tabs(run, score, memory, submission, len(submission.review.dismissed))


def _left_out(score: Score, submission: Submission) -> None:
    def keep_all(wanted: bool) -> None:
        submission.keep_all = wanted

    if submission.keep_all:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("Everything is scored, also what is not the writer’s own.", width="content")
            st.button("Leave that out again", on_click=keep_all, args=(False,))
    elif score.left_out:
        title = f"Left out, as not the writer’s own prose: {in_words(score.left_out)}"
        with st.expander(title, icon=":material/content_cut:"):
            asides = score.left_out[:_MOST_ASIDES]
            rows = [[aside.kind.capitalize(), aside.text] for aside in asides]
            columns = [Column("What", 20, "wrap"), Column("Its text", kind="wrap")]
            picker("What was left out", columns, rows, key="left-out")
            st.button("Put it all back", on_click=keep_all, args=(True,))


def _note_on_corpus_essay(run: Run, score: Score) -> None:
    """Say that the text is one of the run's own essays. Only who may read them is told which."""
    if score.corpus_essay is None:
        return
    note = shell.md(score.note_on_corpus)
    if shell.may_read_essays():
        gold = run.essays.set_index("id").loc[score.corpus_essay, "gold"]
        note += f" It is essay **{shell.md(score.corpus_essay)}**, whose true L1 is "
        note += f"**{shell.md(gold)}**."
    if score.seen_in_training:
        st.warning(note, icon=":material/warning:")
    else:
        st.info(note, icon=":material/library_books:")


@st.fragment
def _tabs(run: Run, score: Score, memory: Memory, submission: Submission, dismissed: int) -> None:
    if len(submission.review.dismissed) != dismissed:
        st.rerun()  # The page's answer, outside this fragment, counts the marks too.
    memory.follow(len(score.sentences))
    as_it_is, changed = shell.tabs([AS_IT_IS, WHAT_IF], "_view")
    if as_it_is.open:
        with as_it_is:
            _as_it_is(run, score, memory, submission)
        return
    for key in CHOICES:  # They would leave the address with their controls.
        shell.remembered(key)
    with changed:
        what_if(
            run,
            score.text,
            score.model,
            memory,
            essay_id=score.corpus_essay,
            edited=submission.compare_with,
            scored=score,
            keep_all=submission.keep_all,
        )


def _as_it_is(run: Run, score: Score, memory: Memory, submission: Submission) -> None:
    with _beside_the_record(run, score.model, score):
        st.header("The whole essay", anchor=False)
        shell.show_chart(
            probability_bars(score.probabilities, run.labels),
            "essay-probabilities",
            "The probability of each L1 for the whole essay",
            about=memory.about,
        )
    reviewed, against = text_details(
        run, score, memory, submission, on_rewrite=lambda: shell.update(_view=WHAT_IF)
    )
    with shell.download_row():
        shell.csv_button(
            lambda: score_table(score, run.labels), "scores", "All scores as CSV", memory.about
        )
        shell.download_button(
            "All scores as JSON",
            lambda: _as_json(run, reviewed, against),
            "scores.json",
            "application/json",
            {"Model": score.model, "For": reviewed.l1, "Against": against},
        )


def _as_json(run: Run, score: Score, against: str | None) -> str:
    record = score_record(run, for_download(score), against)
    return json.dumps(record, ensure_ascii=False, indent=2)


def for_download(score: Score) -> Score:
    """Like the page, a download names a corpus essay only to those who may read the essays."""
    return score if shell.may_read_essays() else replace(score, corpus_essay=None)


def what_to_expect(run: Run, model: str) -> None:
    """A model's record, in the places that a text's result will take.

    Its chart also has the browser load the code for charts, so that the first result need not wait.
    """
    by_l1 = _by_l1(run, model)
    legend = f"{INTERVALS} In brackets, the number of held-out essays."
    with _beside_the_record(run, model):
        st.header("How often it finds each L1", anchor=False)
        shell.show_chart(
            class_chart(by_l1, "recall", run.labels),
            "recall-by-l1",
            "The share of each L1's essays that the model gets right",
            data=by_l1,
            about={"Model": model},
            legend=legend,
        )
        st.caption(legend)


def _beside_the_record(run: Run, model: str, score: Score | None = None) -> DeltaGenerator:
    """Draw how far to trust a model in a right-hand column, and return the left-hand one."""
    left, right = st.columns([11, 9], gap="medium")
    with right:
        st.header("How far to trust it", anchor=False)
        if score is not None and score.candidates and not score.seen_in_training:
            shortlist = ", ".join(f"**{shell.md(l1)}**" for l1 in score.candidates)
            st.markdown(f"Shortlist: {shortlist}.")
        track_record(run, model, score)
    return left


def track_record(run: Run, model: str, score: Score | None = None) -> None:
    """Held-out accuracy, the L1s on offer, and what the result must not be used for.

    No accuracy is quoted beside the `score` of an essay that the model was trained on.
    """
    if score is not None and score.seen_in_training:
        *limits, caution = caveats(run, model, score)
    else:
        *limits, caution = _caveats(run, model)
    lines = [f"- {shell.md(limit)}" for limit in limits]
    st.caption("\n".join([*lines, f"- **{shell.md(caution)}**"]))
