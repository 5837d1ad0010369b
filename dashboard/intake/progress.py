"""The cards of jobs that are under way, or that have ended and have not been dismissed."""

from collections.abc import Callable

import streamlit as st

from dashboard import shell
from dashboard.intake.notices import show_error, show_notes
from dashboard.shell import md
from nli_core import paths
from nli_core.jobs import Job, State, list_jobs

_DOING = {
    "train": "Training {}",
    "score": "Scoring {}",
    "search": "Preparing {} to be searched",
    "studies": "Adding the studies to {}",
    "rankings": "Ranking the features of {}",
    "reasons": "Finding the reasons of {}",
}
_ENDINGS = {
    "done": ("{} is ready", "{} now has its {}"),
    "failed": ("{} could not be made", "{} could not be given its {}, and is as it was"),
    "cancelled": ("{} was cancelled", "{} is as it was"),
}


def all_jobs() -> list[tuple[Job, State]]:
    """Every job with where it stands, the newest first."""
    return [(job, job.state()) for job in list_jobs(paths.runs_dir())]


def sentence(job: Job, state: State) -> str:
    """Where a job stands, without a full stop."""
    wording = _DOING[job.task] if state.status == "running" else _ENDINGS[state.status][job.adds]
    return wording.format(f"**{md(job.out.name)}**", job.task)


@st.fragment(run_every=1)
def running(job: Job, before_cancel: Callable[[Job], object] | None = None) -> None:
    """A job's progress, which redraws itself and leaves the rest of the page alone."""
    state = job.state()
    if state.status != "running":
        st.rerun()  # The whole page, so that it shows what the job has made.
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{sentence(job, state)} · {_clock(state.seconds)}", width="stretch")
            if not shell.read_only() and st.button(
                "Cancel", key=f"cancel-{job.folder.name}", icon=":material/stop:"
            ):
                if before_cancel:
                    before_cancel(job)
                job.cancel()
                st.rerun()
        under_way = {stage: n for stage, n in state.stages.items() if n[0] < n[1]}
        for stage, (done, total) in under_way.items():
            st.progress(done / total, f"{md(stage)}: {done:,} of {total:,}")
        if not under_way:
            st.progress(0, "Preparing the next stage" if state.stages else "Starting")
        if finished := [md(stage) for stage in state.stages if stage not in under_way]:
            st.caption(f":material/check: {' · '.join(finished)}")


def ended(job: Job, state: State, retry: Callable[[Job], object]) -> None:
    """How a job ended, with a way to its run or, after a failure, back to its upload."""
    name, key = job.out.name, job.folder.name
    kept = state.status == "failed" and (job.folder / "upload").is_dir()
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{sentence(job, state)} · {_clock(state.seconds)}", width="stretch")
            opens = state.status == "done" and name in shell.listed_runs()
            page, label = (
                ("search", "Search it") if job.task == "search" else ("overview", "Open the run")
            )
            if opens and st.button(label, key=f"open-{key}", type="primary"):
                job.dismiss()
                shell.go(page, {"run": name})
            if kept and st.button("Change and retry", key=f"retry-{key}"):
                retry(job)
            st.button("Dismiss", key=f"dismiss-{key}", on_click=job.dismiss)
        if state.error:
            show_error(state.error)
        if kept:
            st.caption("The upload and your choices are kept. Dismissing this deletes them.")
        if state.status == "done":
            show_notes(state.warnings)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(max(int(seconds), 0), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


@st.fragment(run_every=3)
def waiting() -> None:
    """Say that another job has the machine, and redraw the page when it has ended."""
    if all(state.status != "running" for _, state in all_jobs()):
        st.rerun()
    st.caption("Another job is under way; the Data page shows it. This can start when it ends.")
