"""The dashboard's entry point: `streamlit run dashboard/app.py`."""

import sys
from pathlib import Path

# Streamlit adds only this script's own folder, in a checkout and in an installed wheel alike.
HERE = Path(__file__).resolve().parent
if str(HERE.parent) not in sys.path:
    sys.path.insert(0, str(HERE.parent))

import streamlit as st  # noqa: E402

from dashboard.shell.access import admit  # noqa: E402
from dashboard.shell.navigation import PAGES, link, sections  # noqa: E402
from dashboard.shell.runs import current_run, pick_run  # noqa: E402
from dashboard.shell.state import page_state  # noqa: E402
from dashboard.shell.text import header, lacks, messages  # noqa: E402
from nli_core.sharing import heavy_work  # noqa: E402

heavy_work.share()

# A Material icon would be fetched from another host when used for the tab.
st.set_page_config(page_icon=HERE / "icon.svg", layout="wide", initial_sidebar_state=250)
st.logo(HERE / "logo.svg", size="large", icon_image=HERE / "icon.svg")
page = st.navigation(sections(), expanded=True)
st.set_page_config(page_title=f"{page.title} · L1 Lens")
st.html(HERE / "shell" / "page.css")
with st.container(horizontal_alignment="center"), st.container(width=1400):
    script = (HERE / "shell" / "page.js").read_text("utf-8")
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
    admit()
    body = st.container()
with body, messages(), page_state(page.title):
    with st.sidebar.container(gap="xsmall"):
        pick_run()
    if page.title in ("Search", "Languages", "Data") or current_run().models:
        page.run()
    else:
        header(PAGES[page.title.lower()].question)
        lacks("This corpus was added just to be searched. This page needs a model: train one.")
        for name in ("search", "languages", "data"):
            link(name)
