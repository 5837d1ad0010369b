"""The pages, and links between them."""

from collections.abc import Mapping
from typing import NamedTuple, NoReturn

import streamlit as st


class View(NamedTuple):
    """A page's place in the sidebar, its Material icon, and the question that it answers."""

    section: str
    icon: str
    question: str


VIEWS = {
    "overview": View("", "home", "How well can L1 be told from these essays?"),
    "essay": View("", "edit_note", "What does the model make of this essay?"),
    "confusion": View("Where it errs", "grid_on", "Which L1s are taken for which?"),
    "errors": View("Where it errs", "rule", "Which essays does it get wrong?"),
    "length": View("Where it errs", "straighten", "Does more text help?"),
    "features": View("What it learned", "manage_search", "Which features does it rely on?"),
    "languages": View("What it learned", "translate", "What gives each L1 away?"),
    "models": View("How far to trust it", "leaderboard", "Which model is best?"),
    "compare": View("How far to trust it", "compare_arrows", "What changed between two models?"),
    "confidence": View("How far to trust it", "speed", "Does its confidence mean anything?"),
    "audit": View("How far to trust it", "fact_check", "Can this run be trusted?"),
    "data": View("Your own", "upload_file", "How do I bring my own corpus or predictions?"),
}


def sections() -> dict[str, list[st.Page]]:
    """The pages by section, for `st.navigation`. The first is the landing page."""
    pages: dict[str, list[st.Page]] = {}
    for name, view in VIEWS.items():
        if _exists(name):
            pages.setdefault(view.section, []).append(_page(name))
    return pages


def link(name: str, label: str | None = None, query: Mapping[str, str] | None = None) -> None:
    """A link to a page on the same run. `query` sets that page's controls, by their keys."""
    if _exists(name):
        st.page_link(_page(name), label=label, query_params=_on_this_run(query))


def go(name: str, query: Mapping[str, str] | None = None) -> NoReturn:
    """Go where `link` would."""
    st.switch_page(_page(name), query_params=_on_this_run(query))


def _on_this_run(query: Mapping[str, str] | None) -> dict[str, str]:
    run = st.session_state.get("run")
    return ({"run": run} if run else {}) | dict(query or {})


def _page(name: str) -> st.Page:
    return st.Page(
        f"views/{name}.py",
        title=name.capitalize(),
        icon=f":material/{VIEWS[name].icon}:",
        default=name == "overview",
    )


def _exists(name: str) -> bool:
    from nli_core.paths import DASHBOARD_SCRIPT

    return (DASHBOARD_SCRIPT.parent / "views" / f"{name}.py").exists()
