"""The cards of jobs that are under way, or that have ended and have not been dismissed."""

from collections.abc import Callable

import streamlit as st

from dashboard import shell
from dashboard.intake import reach
from dashboard.intake.notices import show_error, show_notes
from dashboard.shell import md
from nli_core.jobs import Job, State, list_jobs
from nli_core.system import paths

_DOING = {
    "train": "Training {}",
    "score": "Scoring {}",
    "search": "Preparing {} to be searched",
    "studies": "Adding the studies to {}",
    "rankings": "Ranking the features of {}",
    "reasons": "Finding the reasons of {}",
}
_AFTER_MAKING = {
    "done": "{} is ready",
    "failed": "{} could not be made",
    "cancelled": "{} was cancelled",
}
_AFTER_ADDING = {
    "done": "{} now has its {}",
    "failed": "{} could not be given its {}, and is as it was",
    "cancelled": "{} is as it was",
}


def own_jobs() -> list[tuple[Job, State]]:
    """The jobs that this session may see, with where each stands, the newest first."""
    return [(job, job.state()) for job in list_jobs(paths.runs_dir()) if reach.owns_job(job)]


def is_busy() -> bool:
    """Whether anybody's job is under way. Only one runs at a time."""
    return any(job.state().status == "running" for job in list_jobs(paths.runs_dir()))


def sentence(job: Job, state: State) -> str:
    """Where a job stands, without a full stop."""
    if state.status == "running":
        wording = _DOING[job.task]
    else:
        wording = (_AFTER_ADDING if job.adds else _AFTER_MAKING)[state.status]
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
            if st.button("Cancel", key=f"cancel-{job.folder.name}", icon=":material/stop:"):
                if before_cancel:
                    before_cancel(job)
                _cancel(job)
                st.rerun()
        under_way = {stage: n for stage, n in state.stages.items() if n[0] < n[1]}
        for stage, (done, total) in under_way.items():
            st.progress(done / total, f"{md(stage)}: {done:,} of {total:,}")
        if not under_way:
            st.progress(0, "Preparing the next stage" if state.stages else "Starting")
        finished = [md(stage) for stage in state.stages if stage not in under_way]
        if finished:
            st.caption(f":material/check: {' · '.join(finished)}")


def _cancel(job: Job) -> None:
    notices = _cancel_notices()
    with st.spinner("Cancelling"):
        job.cancel()
        # Before the spinner goes: a redraw that is due would end the script there.
        if job.state().status == "cancelled":
            left = "is as it was" if job.adds else "was not made"
            notices.append(f"Cancelled. **{md(job.out.name)}** {left}.")


def _cancel_notices() -> list[str]:
    return shell.private("cancel-notices", list)


def confirm_cancelled() -> None:
    """Say, once, that a job was cancelled. Its card is gone by then."""
    notices = _cancel_notices()
    for notice in notices:
        st.info(notice, icon=":material/stop_circle:")
    notices.clear()


def ended(job: Job, state: State, retry: Callable[[Job], object]) -> None:
    """How a job ended, with a way to its run or, after a failure, back to its upload."""
    name, key = job.out.name, job.folder.name
    has_upload = state.status == "failed" and (job.folder / "upload").is_dir()
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{sentence(job, state)} · {_clock(state.seconds)}", width="stretch")
            opens = state.status == "done" and name in shell.listed_runs()
            page, label = "overview", "Open the run"
            if job.task == "search":
                page, label = "search", "Search it"
            if opens and st.button(label, key=f"open-{key}", type="primary"):
                job.dismiss()
                shell.go(page, {"run": name})
            if has_upload and st.button("Change and retry", key=f"retry-{key}"):
                retry(job)
            st.button("Dismiss", key=f"dismiss-{key}", on_click=job.dismiss)
        if state.error:
            show_error(state.error)
        if has_upload:
            st.caption("The upload and your choices are kept. Dismissing this deletes them.")
        if state.status == "done":
            show_notes(state.warnings)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(max(int(seconds), 0), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


@st.fragment(run_every=3)
def waiting() -> None:
    """Say that another job has the machine, and redraw the page when it has ended."""
    if not is_busy():
        st.rerun()
    where = "; the Data page shows it" if shell.is_owner() else ""
    st.caption(f"Another job is under way{where}. This can start when it ends.")
