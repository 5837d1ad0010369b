"""What surrounds every page: the logo, the sidebar, and the notice about a link."""

from pathlib import Path

import streamlit as st

from dashboard.shell.access import AS_OWNER, may_read_essays, recognise_owner
from dashboard.shell.navigation import PAGES, link, sections
from dashboard.shell.runs import current_run, pick_run
from dashboard.shell.state import dropped_from_link, page_state, value
from dashboard.shell.text import header, lacks, md, messages
from nli_core.formatting.wording import listed
from nli_core.system.threads import heavy_work

_SHELL = Path(__file__).resolve().parent
_ICON = _SHELL.parent / "icon.svg"
_LOGO = _SHELL.parent / "logo.svg"
_PAGES_WITHOUT_A_MODEL = ("Search", "Languages", "Data")
_LONGEST_KEY = 40
_DROPPED_ICON = ":material/link_off:"


def show_app() -> None:
    """Draw the page that the address asks for, inside the frame that all pages share."""
    heavy_work.share()
    # A Material icon would be fetched from another host when used for the tab.
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=250)
    st.logo(_LOGO, size="large", icon_image=_ICON)
    page = st.navigation(sections(), expanded=True)
    st.set_page_config(page_title=f"{page.title} · L1 Lens")
    st.html(_SHELL / "page.css")
    with st.container(horizontal_alignment="center"), st.container(width=1400):
        script = (_SHELL / "page.js").read_text("utf-8")
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
        recognise_owner()
        notice = st.empty()
        body = st.container()

    with body, messages():
        with page_state(page.title):
            with st.sidebar.container(gap="xsmall"):
                pick_run()
            if page.title in _PAGES_WITHOUT_A_MODEL or current_run().models:
                page.run()
            else:
                _ask_for_a_model(page.title)
        dropped = dropped_from_link()
        if dropped:
            notice.warning(_about_dropped(dropped), icon=_DROPPED_ICON)
            if value("item") or value("line"):  # The page scrolls past the notice to that essay.
                st.toast(_about_dropped(dropped), icon=_DROPPED_ICON, duration="long")


def _ask_for_a_model(title: str) -> None:
    header(PAGES[title.lower()].question)
    lacks("This corpus was added just to be searched. This page needs a model: train one.")
    for name in _PAGES_WITHOUT_A_MODEL:
        link(name.lower())


def _about_dropped(choices: list[str]) -> str:
    """The notice names the choices and never their values, which may be somebody's id."""
    names = listed([f"“{choice[:_LONGEST_KEY]}”" for choice in choices])
    message = (
        f"The link’s choice of {md(names)} could not be applied here and was dropped, "
        "so this page may differ from the one that was shared."
    )
    if may_read_essays():
        return message
    return f"{message} Visitors are shown less than the owner. {AS_OWNER}"
