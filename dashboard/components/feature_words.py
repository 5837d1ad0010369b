"""Table cells for features, in plain words and with a link to their search, and text excerpts."""

from dashboard import shell
from dashboard.components.picker import Cell
from nli_core.features.catalogue import FAMILIES, describe
from nli_core.search import query_for


def search_address(family: str, feature: str) -> str | None:
    """The address of the Search page with a feature's query, if it has one."""
    query = query_for(family, feature)
    return shell.address("search", {"q": query}) if query else None


def search_cell(family: str, feature: str) -> Cell:
    """A link to a feature's search, or an empty cell."""
    link = search_address(family, feature)
    return Cell("Search" if link else "", link=link)


def feature_cell(family: str, feature: str, note: str = "") -> Cell:
    """A feature in plain words, over its family and `note`."""
    return Cell(
        describe(family, feature), note=" · ".join(filter(None, [FAMILIES[family].title, note]))
    )


def excerpt(text: str, length: int = 200) -> str:
    """The start of a text on one line."""
    line = " ".join(text[: 2 * length].split())
    return line if len(text) <= length else f"{line[:length]}…"
