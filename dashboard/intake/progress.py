"""The runs that are being made, or that were and have not been dismissed."""

import streamlit as st

from dashboard import shell
from dashboard.intake.form import show_error, show_notes
from dashboard.shell import md
from nli_core.jobs import Job, State

_ENDINGS = {"done": "is ready", "failed": "could not be made", "cancelled": "was cancelled"}


def sentence(job: Job, state: State) -> str:
    """Where a job stands, as the page's answer."""
    if state.status == "running":
        return f"**{md(job.out.name)}** is being made. You can leave this page, or close it."
    return f"The run **{md(job.out.name)}** {_ENDINGS[state.status]}."


@st.fragment(run_every=1)
def running(job: Job) -> None:
    """A job's progress, which redraws itself and leaves the rest of the page alone."""
    state = job.state()
    if state.status != "running":
        st.rerun()  # The whole page, so that the picker lists the new run.
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            verb = "Scoring" if job.request.get("scored_by") else "Training"
            st.markdown(f"{verb} **{md(job.out.name)}** · {_clock(state.seconds)}", width="stretch")
            if st.button("Cancel", key=f"cancel-{job.folder.name}", icon=":material/stop:"):
                job.cancel()
                st.rerun()
        under_way = {stage: n for stage, n in state.stages.items() if n[0] < n[1]}
        for stage, (done, total) in under_way.items():
            st.progress(done / total, f"{md(stage)}: {done:,} of {total:,}")
        if not under_way:
            st.progress(0, "Preparing the next stage" if state.stages else "Starting")
        if finished := [md(stage) for stage in state.stages if stage not in under_way]:
            st.caption(f":material/check: {' · '.join(finished)}")


def ended(job: Job, state: State) -> None:
    """How a job ended, with a way to its run."""
    name, key = job.out.name, job.folder.name
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            ending = f"**{md(name)}** {_ENDINGS[state.status]} · {_clock(state.seconds)}"
            st.markdown(ending, width="stretch")
            opens = state.status == "done" and name in shell.listed_runs()
            if opens and st.button("Open the run", key=f"open-{key}", type="primary"):
                job.dismiss()
                shell.select_run(name)
                st.switch_page("views/overview.py")
            st.button("Dismiss", key=f"dismiss-{key}", on_click=job.dismiss)
        if state.error:
            show_error(state.error)
        if state.status == "done":
            show_notes(state.warnings)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(max(int(seconds), 0), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
