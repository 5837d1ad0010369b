"""Helpers for table cells: the link from a feature to its search, and the start of a text."""

from dashboard import shell
from dashboard.components.picker import Cell
from nli_core.search import query_for


def search_address(family: str, feature: str) -> str | None:
    """The address of the Search page with a feature's query, if it has one."""
    query = query_for(family, feature)
    return shell.address("search", {"q": query}) if query else None


def search_cell(family: str, feature: str) -> Cell:
    """A link to a feature's search, or an empty cell."""
    link = search_address(family, feature)
    return Cell("Search" if link else "", link=link)


def excerpt(text: str, length: int = 200) -> str:
    """The start of a text on one line."""
    line = " ".join(text[: 2 * length].split())
    return line if len(text) <= length else f"{line[:length]}…"
