"""The offer to add the studies, rankings or reasons that a run lacks, shown in their place."""

import streamlit as st

from dashboard import shell
from dashboard.intake import progress, reach
from dashboard.shell import md
from dashboard.shell.fields import in_page_terms
from nli_core.errors import L1LensError
from nli_core.jobs import Task, start_addition
from nli_core.run import Run
from nli_core.runs.parses import all_texts
from nli_core.system import paths


def offer_studies(run: Run) -> bool:
    """Whether the run has its studies. If not, say so and offer what can be done."""
    if _has(run, "studies"):
        return True
    missing = (
        "This run has no studies yet. They show which features are needed, whether more writers "
        "would help, what length alone does, and which changes to a text flip the answer."
    )
    _offer(run, "studies", missing, "Run the studies")
    return False


def offer_change_study(run: Run) -> None:
    """Say that the run lacks the study of changes, and offer what can be done."""
    missing = (
        "The studies try changes such as capitals or a named country on this run's essays, and "
        "show which ones flip the answer. This run does not have that study yet."
    )
    _offer(run, "studies", missing, "Run the studies")


def offer_rankings(run: Run) -> bool:
    """Whether the run's features are ranked. If not, say so and offer what can be done."""
    if _has(run, "rankings"):
        return True
    _offer(run, "rankings", "This run's features are not ranked yet.", "Rank the features")
    return False


def offer_reasons(run: Run, key: str = "") -> bool:
    """Whether the run's essays were tested for reasons. `key` tells a page's offers apart."""
    if _has(run, "reasons"):
        return True
    missing = "This run has no reasons yet: they are found by testing its essays."
    _offer(run, "reasons", missing, "Find the reasons", key)
    return False


def _has(run: Run, task: Task) -> bool:
    return f"{task}.parquet" in run.info["files"]


def _offer(run: Run, task: Task, missing: str, label: str, key: str = "") -> None:
    """Say what is `missing`, with a button that adds it or the reason why there is none."""
    try:
        if task != "reasons":  # They need the essays alone.
            _require_possible(run, task)
    except L1LensError as error:
        shell.lacks(f"There are no {task}. {md(in_page_terms(error))}")
        return
    if shell.read_only():
        shell.lacks(f"{missing} This server is read-only, so ask its host to add them.")
    elif reach.is_shipped(run.path):
        shell.lacks(
            f"{missing} The shipped run is never changed: train a run of your own on the Data "
            "page, and add them to that."
        )
    elif not reach.owns_run(run.path):
        shell.lacks(f"{missing} You did not make this run, so ask the server's host to add them.")
    else:
        _show_job_or_button(reach.with_real_ids(run), task, missing, label, f"{task}{key}")


def _require_possible(run: Run, task: Task) -> None:
    # Imported here, so that browsing a run does not load the solver.
    from nli_core.runs.weights import require_own_fits
    from nli_core.training.additions import NEEDS

    require_own_fits(run, *NEEDS[task])


def _show_job_or_button(run: Run, task: Task, missing: str, label: str, key: str) -> None:
    attempts = [
        (job, state)
        for job, state in progress.own_jobs()
        if job.task == task and job.out.resolve() == run.path
    ]
    last_error = None
    if attempts:
        last_job, last_state = attempts[0]
        last_error = last_state.error
        if last_state.status == "running":
            progress.running(last_job)
            st.caption("You can leave this page meanwhile.")
            return
    progress.confirm_cancelled()
    with st.container(border=True), shell.messages():
        row = st.container(horizontal=True, vertical_alignment="center")
        row.markdown(missing, width="stretch")
        if run.info["corpus"].get("fetch_name") and not shell.offer_text(run, f"{key}-text"):
            return
        try:
            all_texts(run)
        except L1LensError as error:
            st.caption(md(in_page_terms(error)))
            return
        busy = progress.is_busy()
        if row.button(label, key=f"add-{key}", icon=":material/play_arrow:", disabled=busy):
            for job, _ in attempts:
                job.dismiss()
            name = next(n for n, path in shell.listed_runs().items() if path.resolve() == run.path)
            start_addition(paths.runs_dir(), name, task, visitor=reach.visitor())
            st.rerun()
        if busy:
            progress.waiting()
        if last_error:
            raise L1LensError("The last attempt failed, and changed nothing. ", last_error)
