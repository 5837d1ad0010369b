"""The Languages page: what goes with an L1 among the writers, and what the model makes of it."""

import streamlit as st

from dashboard import shell
from dashboard.components.contrast import contrast
from dashboard.components.error_profile import error_profile
from dashboard.components.glossary import show_terms
from dashboard.components.l1_contributions import show_contributions
from dashboard.components.l1_reasons import l1_with_surest_reason, show_reasons
from dashboard.shell.navigation import PAGES

# Each view's name in the page's address. Saved links hold these, so only `TITLES` may change.
REASONS = "Patterns"
CONTRAST = "Contrast"
LEARNER_ERRORS = "Errors"
CONTRIBUTIONS = "The model's arithmetic"
TITLES = {
    REASONS: "Reasons and patterns",
    CONTRAST: "Contrast",
    LEARNER_ERRORS: "Learner errors",
    CONTRIBUTIONS: "Contributions",
}


def open_linked_view() -> None:
    """If a link names no view but sets a control that only one view has, open that view."""
    if shell.value("view"):
        return
    if shell.value("other"):
        shell.update(view=CONTRAST)
    elif shell.value("family"):
        shell.update(view=CONTRIBUTIONS)


run = shell.current_run()
shell.header(PAGES["languages"].question)
views = {REASONS: show_reasons, CONTRAST: contrast}
if "corrected" in run.essays:
    views[LEARNER_ERRORS] = error_profile
if run.table("markers") is not None:
    views[CONTRIBUTIONS] = show_contributions

answer = st.container()
controls = st.container(horizontal=True, vertical_alignment="bottom")
with controls:
    label = shell.choose("L1", run.labels, "l1", l1_with_surest_reason(run), width=160)
    open_linked_view()
    view = shell.switch("Show", list(views), "view", format_func=TITLES.get, wrap=True)
show_view = views[view]
show_view(run, label, answer, controls)
show_terms(["Reason", "Contribution", "Pattern", "Learner error", "Habit", "Feature family"])
