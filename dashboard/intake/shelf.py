"""The runs on this server: what each is, renaming and deleting them, and their essays."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import streamlit as st

from dashboard import shell
from dashboard.intake import progress
from dashboard.shell import md
from dashboard.shell.fields import in_page_terms
from nli_core import paths
from nli_core.corpus import find_named
from nli_core.errors import L1LensError
from nli_core.jobs import new_run_path
from nli_core.runs.stored import StoredRun
from nli_core.runs.writing import delete_run, rename_run
from nli_core.wording import counted

_KINDS = {"imported": "Imported from", "transfer": "Scores of", "none": "To search:"}


def run_shelf() -> str:
    """Draw a card for each run. Returns the page's answer."""
    runs = shell.listed_runs()
    for name, path in runs.items():
        with st.container(border=True, gap="xsmall"):
            st.markdown(f"**{md(name)}**")
            st.caption(_about(path, _written(path)))
            row = st.container(horizontal=True, vertical_alignment="center")
            if row.button("Open", key=f"open-run-{name}"):
                shell.select_run(name)
                st.switch_page("views/overview.py")
            if _is_shipped(path):
                row.caption("It comes with L1 Lens, and cannot be renamed or deleted.")
                offer_shipped_essays()
            elif shell.is_owner():
                with row:
                    _renaming(name, path)
                    _deleting(name, path)
    own = sum(not _is_shipped(path) for path in runs.values())
    return f"You have **{counted(own, 'run')}** of your own on this machine."


def offer_shipped_essays() -> None:
    """Offer to get the shipped run's essays, if they are not on this machine."""
    for name, path in shell.listed_runs().items():
        if _is_shipped(path):
            with shell.messages():
                run = shell.open_run(name)
                corpus = run.info["corpus"].get("fetch_name")
                if corpus and (not find_named(corpus) or not run.texts()):
                    shell.offer_text(run, "shipped", f"The essays of {md(name)}")


def _is_shipped(path: Path) -> bool:
    return path.resolve() == paths.SHIPPED_RUN.resolve()


def _written(path: Path) -> float:
    return max((file.lstat().st_mtime for file in path.glob("*")), default=0)


@st.cache_data(max_entries=256, show_spinner=False)
def _about(path: Path, written: float) -> str:
    """One line on a run. It is opened apart from the shared few, which a long list would evict."""
    try:
        run = StoredRun.open(path)
        essays = counted(len(run.essays), "essay")
    except L1LensError as error:
        return f":red[:material/error:] {md(in_page_terms(error))}"
    info = run.info
    models = len(run.models) + len(run.sentence_models)
    facts = [
        f"{_KINDS.get(info['evaluation']['kind'], 'Trained on')} "
        + md(info["corpus"].get("name", "a corpus")),
        f"{essays}, {'with' if 'texts.parquet' in info['files'] else 'without'} their text",
        counted(len(run.labels), "L1"),
        counted(models, "model") if models else "no model",
        f"{sum(info['files'].values()) / 1e6:,.1f} MB",
        f"{datetime.fromtimestamp(_written(path), UTC).astimezone():%d %b %Y}",
    ]
    return " · ".join(facts)


def _renaming(name: str, path: Path) -> None:
    def rename(wish: str) -> str:
        new = new_run_path(path.parent, wish, shell.listed_runs())
        rename_run(path, new)
        return new.name

    with st.popover("Rename", key=f"rename-{name}"), st.form(f"renaming-{name}", border=False):
        wish = st.text_input("New name", name, key=f"new-name-{name}")
        st.caption("Links to the old name will stop working.")
        if st.form_submit_button("Rename it", type="primary", key=f"do-rename-{name}"):
            _change(name, path, lambda: rename(wish), f"{md(name)} is now {md(wish)}.")


def _deleting(name: str, path: Path) -> None:
    with st.popover("Delete", key=f"delete-{name}"):
        if path.is_symlink():
            st.markdown(f"**{md(name)}** is a link to a run elsewhere. Delete only the link?")
        else:
            st.markdown(f"Delete **{md(name)}**, with its models and essays? There is no undo.")
            st.caption("Other files in its folder stay, and so do any parses in the cache.")
        if st.button("Delete it", type="primary", key=f"do-delete-{name}"):
            _change(name, path, lambda: delete_run(path), f"{md(name)} was deleted.")


def _change(name: str, path: Path, change: Callable[[], str | None], done: str) -> None:
    """Do `change`, which gives the run's new name if it has one, unless a job needs the run."""
    with shell.messages():
        jobs = [(job, state) for job, state in progress.all_jobs() if job.concerns(path)]
        if any(state.status == "running" for _, state in jobs):
            raise L1LensError("A job is using this run. Wait for it, or cancel it.")
        new = change()
        for job, state in jobs:
            if state.status == "done" and job.out.name == name:
                job.dismiss()
        if st.session_state.get("run") == name and (
            new := new or next(iter(shell.listed_runs()), None)
        ):
            shell.select_run(new)
        st.toast(done)
        st.rerun()
