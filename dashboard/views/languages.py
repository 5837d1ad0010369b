"""Languages: what goes with an L1 among the run's writers, and what the model makes of it."""

import streamlit as st

from dashboard import shell
from dashboard.components.contrast import contrast
from dashboard.components.error_profile import error_profile
from dashboard.components.l1_contributions import markers
from dashboard.components.l1_reasons import clearest_l1, signs
from dashboard.shell.navigation import PAGES

CONTRAST, WEIGHTS = "Contrast", "The model's arithmetic"

run = shell.current_run()
shell.header(PAGES["languages"].question)
views = {"Patterns": signs, CONTRAST: contrast}
if "corrected" in run.essays:
    views["Errors"] = error_profile
if run.table("markers") is not None:
    views[WEIGHTS] = markers

answer = st.container()
controls = st.container(horizontal=True, vertical_alignment="bottom")
with controls:
    label = shell.choose("L1", run.labels, "l1", clearest_l1(run), width=160)
    # A link that sets a control of one view means that view.
    for key, view in (("other", CONTRAST), ("family", WEIGHTS)):
        if shell.value(key) and not shell.value("view"):
            shell.update(view=view)
    view = shell.switch("Show", list(views), "view", wrap=True)
views[view](run, label, answer, controls)
