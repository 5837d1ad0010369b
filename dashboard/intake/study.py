"""What stands where a run's studies, rankings or reasons would, with a button that makes them."""

import streamlit as st

from dashboard import shell
from dashboard.intake import progress
from dashboard.shell import md
from dashboard.shell.fields import in_page_terms
from nli_core import paths
from nli_core.errors import L1LensError
from nli_core.jobs import Task, start_addition
from nli_core.run import Run
from nli_core.runs.parses import all_texts


def offer_studies(run: Run) -> bool:
    """Whether the run has its studies. If not, say so and offer what can be done."""
    return _offer(
        run,
        "studies",
        "This run has no studies yet. They show which features are needed, whether more writers "
        "would help, and what length alone does.",
        "Run the studies",
    )


def offer_rankings(run: Run) -> bool:
    """Whether the run's features are ranked. If not, say so and offer what can be done."""
    return _offer(run, "rankings", "This run's features are not ranked yet.", "Rank the features")


def offer_reasons(run: Run, key: str = "") -> bool:
    """Whether the run's essays were tested for reasons. `key` tells a page's offers apart."""
    missing = "This run has no reasons yet: they are found by testing its essays."
    return _offer(run, "reasons", missing, "Find the reasons", key)


def _offer(run: Run, task: Task, missing: str, label: str, key: str = "") -> bool:
    if f"{task}.parquet" in run.info["files"]:
        return True
    try:
        if task != "reasons":  # They need the essays alone.
            _require_possible(run, task)
    except L1LensError as error:
        shell.lacks(f"There are no {task}. {md(in_page_terms(error))}")
        return False
    if shell.read_only():
        shell.lacks(f"{missing} This server is read-only, so ask its host to add them.")
    elif run.path == paths.SHIPPED_RUN.resolve():
        shell.lacks(
            f"{missing} The shipped run is never changed: train a run of your own on the Data "
            "page, and add them to that."
        )
    else:
        _job(run, task, missing, label, f"{task}{key}")
    return False


def _require_possible(run: Run, task: Task) -> None:
    from nli_core.runs.weights import require_own_fits
    from nli_core.training.additions import NEEDS

    require_own_fits(run, *NEEDS[task])


def _job(run: Run, task: Task, missing: str, label: str, key: str) -> None:
    jobs = progress.all_jobs()
    own = [(job, s) for job, s in jobs if (job.task, job.out.resolve()) == (task, run.path)]
    if own and own[0][1].status == "running":
        progress.running(own[0][0])
        st.caption("You can leave this page meanwhile.")
        return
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
        busy = any(state.status == "running" for _, state in jobs)
        if row.button(label, key=f"add-{key}", icon=":material/play_arrow:", disabled=busy):
            for job, _ in own:
                job.dismiss()
            name = next(n for n, path in shell.listed_runs().items() if path.resolve() == run.path)
            start_addition(paths.runs_dir(), name, task)
            st.rerun()
        if busy:
            progress.waiting()
        if own and own[0][1].error:
            raise L1LensError("The last attempt failed, and changed nothing. ", own[0][1].error)
