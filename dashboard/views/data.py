"""The Data page: uploading a corpus or a model's predictions, and looking after the runs."""

import streamlit as st

from dashboard import shell
from dashboard.intake import progress, reach
from dashboard.intake.corpus import corpus_intake
from dashboard.intake.form import Form
from dashboard.intake.predictions import predictions_intake
from dashboard.intake.shelf import run_shelf
from dashboard.shell.navigation import PAGES
from nli_core.jobs import Job

CORPUS, PREDICTIONS, RUNS = "A corpus", "A model's predictions", "Runs"


def read_only() -> None:
    """Say why nothing can be uploaded here, and what can be done instead."""
    shell.answer("For visitors this server is read-only, so you cannot make or change runs.")
    shell.lacks(
        f"{shell.AS_OWNER} Otherwise, ask its host to allow training, or install L1 Lens on your "
        "own machine, where your essays need not leave it."
    )


def take_back(job: Job) -> None:
    """Return a cancelled job's upload to the session that started it, if that holds no other."""
    form = Form.of("corpus")
    if form.started == job.folder and not form.files:
        form.take_back(job)


def retry(job: Job) -> None:
    """Show a failed job's upload and choices again."""
    Form.of("corpus").take_back(job)
    job.dismiss()
    shell.go("data", {})


def intake() -> None:
    """The jobs, and under them the upload or the runs."""
    answer = st.container()
    jobs = progress.own_jobs()
    with st.container():
        progress.confirm_cancelled()
        for job, state in jobs:
            if state.status == "running":
                progress.running(job, take_back)
            else:
                progress.ended(job, state, retry)
    kind = shell.switch("Bring", [CORPUS, PREDICTIONS, RUNS], "bring", label_visibility="collapsed")
    if kind == CORPUS:
        sentence = corpus_intake(progress.is_busy())
    elif kind == PREDICTIONS:
        sentence = predictions_intake()
    else:
        sentence = run_shelf()
    if sentence is None and jobs:
        newest, state = jobs[0]
        sentence = f"{progress.sentence(newest, state)}."
        if state.status == "running":
            sentence += " You can leave this page, or close it."
    with answer:
        shell.answer(sentence or "Upload it here, check what was understood, and make a run.")


shell.header(PAGES["data"].question)
if shell.read_only():
    read_only()
else:
    reach.remember_visitor()
    intake()
