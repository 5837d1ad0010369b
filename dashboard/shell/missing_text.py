"""What a page shows in place of essays that the run lacks: the reason, or a way to get them."""

import streamlit as st

from dashboard.shell.access import AS_OWNER, read_only
from dashboard.shell.fields import FIELDS
from dashboard.shell.text import md, messages
from dashboard.shell.visitors import VisitorRun
from nli_core.corpus import fetch, store_named
from nli_core.errors import L1LensError
from nli_core.run import Run


def offer_text(run: Run, key: str = "text", essays: str = "The essays") -> bool:
    """Whether the run's essays are at hand. If not, say why and offer what can be done."""
    if run.texts():
        return True
    name = run.info["corpus"].get("fetch_name")
    if isinstance(run, VisitorRun):
        st.caption(f":material/visibility_off: {essays} are not shown to visitors. {AS_OWNER}")
    elif not name:
        st.caption(f":material/visibility_off: {_why_no_essays(run)}")
    elif read_only():
        st.caption(f":material/visibility_off: {essays} are not on this server. {AS_OWNER}")
    else:
        _offer_corpus(run, name, key, essays)
    return False


def _why_no_essays(run: Run) -> str:
    if run.info["evaluation"].get("kind") == "imported":
        return "These predictions came without essays. Import them with a `text` column to read on."
    return (
        "This run was saved without its essays. To read them here, make it again with "
        f"“{FIELDS['keep_text']}” ticked."
    )


def _offer_corpus(run: Run, name: str, key: str, essays: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            f":material/visibility_off: {essays} are not on this machine yet.", width="content"
        )
        download = st.button("Download the corpus", key=f"{key}-fetch", icon=":material/download:")
        with st.popover("Upload the file", icon=":material/upload:"):
            upload = st.file_uploader(f"Your copy of {md(name)}", key=f"{key}-upload")
    if not download and upload is None:
        return
    with messages():
        with st.spinner("Getting the essays"):
            if download:
                fetch(name)
            elif upload is not None:
                store_named(name, upload.getvalue())
        if not run.texts():
            raise L1LensError(
                "That copy of the corpus holds none of this run's essays. "
                "Use the version that the run was trained on."
            )
        st.rerun()
