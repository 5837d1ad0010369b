"""The Data page's list of runs, where the owner renames and deletes them."""

from datetime import UTC, datetime
from pathlib import Path

import streamlit as st

from dashboard import shell
from dashboard.intake import progress, reach
from dashboard.shell import md
from dashboard.shell.fields import in_page_terms
from nli_core.corpus import find_named
from nli_core.errors import L1LensError
from nli_core.formatting.wording import counted
from nli_core.jobs import new_run_path
from nli_core.jobs.visitors import record_visitor, visitor_of
from nli_core.runs.stored import StoredRun
from nli_core.runs.writing import can_delete, delete_run, rename_run

_KINDS = {"imported": "Imported from", "transfer": "Scores of", "none": "To search:"}


def run_shelf() -> str:
    """Draw a card for each run. Returns the page's answer."""
    runs = shell.listed_runs()
    for name, path in runs.items():
        with st.container(border=True, gap="xsmall"):
            _card(name, path)
    own = [path for path in runs.values() if reach.owns_run(path) and not reach.is_shipped(path)]
    return f"You have **{counted(len(own), 'run')}** of your own on this machine."


def _card(name: str, path: Path) -> None:
    st.markdown(f"**{md(name)}**")
    about, opens = _describe(path, _last_change(path))
    st.caption(about)
    row = st.container(horizontal=True, vertical_alignment="center")
    if opens and row.button("Open", key=f"open-run-{name}"):
        shell.select_run(name)
        st.switch_page("views/overview.py")
    if reach.is_shipped(path):
        row.caption("It comes with L1 Lens, and cannot be renamed or deleted.")
        offer_shipped_essays()
    elif shell.is_owner():
        with row:
            _offer_rename(name, path)
            if opens or can_delete(path):
                _offer_delete(name, path)
            else:
                st.caption("It cannot be deleted here, since its files cannot be told from yours.")


def offer_shipped_essays() -> None:
    """Offer to get the shipped run's essays, if they are not on this machine."""
    for name, path in shell.listed_runs().items():
        if reach.is_shipped(path):
            with shell.messages():
                run = shell.open_run(name)
                corpus = run.info["corpus"].get("fetch_name")
                if corpus and (not find_named(corpus) or not run.texts()):
                    shell.offer_text(run, "shipped", f"The essays of {md(name)}")


def _last_change(path: Path) -> float:
    return max((file.lstat().st_mtime for file in path.glob("*")), default=0)


@st.cache_data(max_entries=256, show_spinner=False)
def _describe(path: Path, last_change: float) -> tuple[str, bool]:
    """One line about a run, and whether it opens.

    This does not use `shell.open_run`, whose small cache a long list of runs would flush.
    """
    try:
        run = StoredRun.open(path)
        essays = counted(len(run.essays), "essay")
    except L1LensError as error:
        return f":red[:material/error:] {md(in_page_terms(error))}", False
    info = run.info
    models = len(run.models) + len(run.sentence_models)
    written = datetime.fromtimestamp((path / "run.json").stat().st_mtime, UTC).astimezone()
    facts = [
        f"{_KINDS.get(info['evaluation']['kind'], 'Trained on')} "
        + md(info["corpus"].get("name", "a corpus")),
        f"{essays}, {'with' if 'texts.parquet' in info['files'] else 'without'} their text",
        counted(len(run.labels), "L1"),
        counted(models, "model") if models else "no model",
        f"{sum(info['files'].values()) / 1e6:,.1f} MB",
        f"{written:%d %b %Y}",
    ]
    return " · ".join(facts), True


def _offer_rename(name: str, path: Path) -> None:
    with st.popover("Rename", key=f"rename-{name}"), st.form(f"renaming-{name}", border=False):
        wish = st.text_input("New name", name, key=f"new-name-{name}")
        st.caption("Links to the old name will stop working.")
        if st.form_submit_button("Rename it", type="primary", key=f"do-rename-{name}"):
            with shell.messages():
                _rename(name, path, wish)


def _offer_delete(name: str, path: Path) -> None:
    with st.popover("Delete", key=f"delete-{name}"):
        if path.is_symlink():
            st.markdown(f"**{md(name)}** is a link to a run elsewhere. Delete only the link?")
        else:
            st.markdown(f"Delete **{md(name)}**, with its models and essays? There is no undo.")
            if (path / "tags.csv").exists():
                st.caption("Your tags and notes stay in its folder, as tags.csv.")
            st.caption("Other files in its folder stay, and so do any parses in the cache.")
        if st.button("Delete it", type="primary", key=f"do-delete-{name}"):
            with shell.messages():
                _delete(name, path)


def _rename(name: str, path: Path, wish: str) -> None:
    _require_no_job(path)
    new = new_run_path(path.parent, wish, shell.listed_runs(), old_name=name)
    visitor = visitor_of(path)
    rename_run(path, new)
    record_visitor(path, None)
    record_visitor(new, visitor)
    _after_change(name, new.name, f"{md(name)} is now {md(new.name)}.")


def _delete(name: str, path: Path) -> None:
    _require_no_job(path)
    delete_run(path)
    record_visitor(path, None)
    another = next(iter(shell.listed_runs()), None)
    _after_change(name, another, f"{md(name)} was deleted.")


def _require_no_job(path: Path) -> None:
    for job, state in progress.own_jobs():
        if state.status == "running" and job.concerns(path):
            raise L1LensError("A job is using this run. Wait for it, or cancel it.")


def _after_change(old_name: str, run_to_show: str | None, confirmation: str) -> None:
    """Drop what still refers to a run's old name, and draw the page again."""
    for job, state in progress.own_jobs():
        if state.status == "done" and job.out.name == old_name:
            job.dismiss()
    if shell.value("run") == old_name and run_to_show:
        shell.select_run(run_to_show)
    st.toast(confirmation)
    st.rerun()
