"""The list of pages, and links from one to another."""

from collections.abc import Mapping
from typing import NamedTuple, NoReturn
from urllib.parse import urlencode

import streamlit as st

from dashboard.shell.state import Value, as_words, value


class Page(NamedTuple):
    """A page's place in the sidebar, its Material icon, and the question that it answers."""

    section: str
    icon: str
    question: str


PAGES = {
    "overview": Page("", "home", "How well can L1 be told from these essays?"),
    "essay": Page("", "edit_note", "What does the model make of this essay?"),
    "confusion": Page("Where it errs", "grid_on", "Which L1s are taken for which?"),
    "errors": Page("Where it errs", "rule", "Which essays does it get wrong?"),
    "length": Page("Where it errs", "straighten", "Does more text help?"),
    "features": Page("What it learned", "manage_search", "Which features does it rely on?"),
    "languages": Page("What it learned", "translate", "What gives each L1 away?"),
    "search": Page("What it learned", "search", "Who uses this word or pattern?"),
    "models": Page("How far to trust it", "leaderboard", "Which model is best?"),
    "compare": Page("How far to trust it", "compare_arrows", "What changed between two models?"),
    "confidence": Page("How far to trust it", "speed", "Does its confidence mean anything?"),
    "audit": Page("How far to trust it", "fact_check", "Can this run be trusted?"),
    "data": Page("Your own", "upload_file", "How do I bring my own data?"),
}


def sections() -> dict[str, list[st.Page]]:
    """The pages by section, for `st.navigation`. The first is the landing page."""
    pages: dict[str, list[st.Page]] = {}
    for name, view in PAGES.items():
        pages.setdefault(view.section, []).append(_page(name))
    return pages


def link(name: str, label: str | None = None, query: Mapping[str, Value] | None = None) -> None:
    """A link to a page on the same run. `query` sets its controls; the rest are at defaults."""
    st.page_link(_page(name), label=label, query_params=_query(query or {}))


def go(name: str, controls: Mapping[str, Value]) -> NoReturn:
    """Follow such a link now, as after a click on a chart."""
    st.switch_page(_page(name), query_params=_query(controls))


def address(name: str, query: Mapping[str, Value]) -> str:
    """The same link as text, relative to the dashboard, for a cell of a table."""
    return f"{name}?{urlencode(_query(query), doseq=True)}"


def _query(controls: Mapping[str, Value]) -> dict[str, list[str]]:
    on_run = {"run": value("run"), **controls}
    as_in_url = {key: as_words(given) for key, given in on_run.items()}
    return {key: words for key, words in as_in_url.items() if words}


def _page(name: str) -> st.Page:
    return st.Page(
        f"views/{name}.py",
        title=name.capitalize(),
        icon=f":material/{PAGES[name].icon}:",
        default=name == "overview",
    )
