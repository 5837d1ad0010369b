"""What the World Atlas of Language Structures says of a language, where a pattern links to it.

Only three links have been borne out by examiners' marks, so no other is claimed.
"""

import csv
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from nli_core.formatting.wording import listed
from nli_core.languages import is_language, normalise_label
from nli_core.patterns.records import Pattern

CREDIT = (
    "Dryer and Haspelmath (eds.), The World Atlas of Language Structures Online, 2013 (CC BY 4.0)"
)


class _Link(NamedTuple):
    """A feature of the atlas, and the tendency in learners' English that goes with it."""

    feature: str
    values: set[str]
    """The feature's values for which `fact` is true."""
    fact: str
    tendency: str


_LINKS = {
    "articles": _Link(
        feature="37A",
        values={"No definite or indefinite article", "No definite, but indefinite article"},
        fact="has no definite article",
        tendency="leave out English articles more often",
    ),
    "subjects": _Link(
        feature="101A",
        values={"Subject affixes on verb"},
        fact="marks the subject on the verb",
        tendency="leave out English subjects more often",
    ),
    "tense": _Link(
        feature="66A",
        values={"No past tense"},
        fact="has no past tense",
        tendency="err more often in English tenses",
    ),
}
_DESCRIBED_AS = {"bos": "hbs", "cnr": "hbs", "hrv": "hbs", "srp": "hbs", "fil": "tgl"}
"""The standard languages that the atlas describes under another code."""


def background(pattern: Pattern, l1: str | None) -> str | None:
    """Give a sourced fact about a first language that bears on a pattern.

    Parameters
    ----------
    pattern : Pattern
        Only one with a `link` has any background.
    l1 : str or None
        A language's name or code.

    Returns
    -------
    str or None
        A few sentences for the reader, or None if the atlas does not bear the link out.
    """
    if not pattern.link or not l1:
        return None
    return _describe_link(pattern.link, l1)


@lru_cache(maxsize=256)
def _describe_link(link_name: str, l1: str) -> str | None:
    link = _LINKS[link_name]
    name = normalise_label(l1)
    if not is_language(name):
        return None
    varieties = [row for row in _rows_for_language(name) if row[link.feature]]
    if not varieties or any(row[link.feature] not in link.values for row in varieties):
        return None
    described = [row["language"] for row in varieties]
    source = "" if described == [name] else f", for {listed(described, None)}"
    return (
        f"{name} {link.fact} (WALS {link.feature}{source}). Writers with such a first language "
        f"{link.tendency}. That is background, not the cause in this essay."
    )


def _rows_for_language(name: str) -> list[dict[str, str]]:
    """The language's own rows by ISO 639-3, or else those of its macrolanguage's members."""
    namesakes = {row["iso639_3"] for row in _atlas() if row["language"] == name} - {""}
    if namesakes:
        return [row for row in _atlas() if row["iso639_3"] in namesakes]

    # Imported here because the atlas knows most L1s by name, and it slows a cold `score`.
    from langcodes import Language, find
    from langcodes.data_dicts import MACROLANGUAGES

    try:
        short = find(name, language="en").language or "und"
        code = Language.get(short, normalize=False).to_alpha3()
    except LookupError:
        return []
    code = _DESCRIBED_AS.get(code, code)
    own = [row for row in _atlas() if row["iso639_3"] == code]
    return own or [row for row in _atlas() if MACROLANGUAGES.get(row["iso639_3"]) == short]


@cache
def _atlas() -> list[dict[str, str]]:
    with (Path(__file__).parent / "data" / "wals.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [{column.split()[0]: value for column, value in row.items()} for row in rows]
