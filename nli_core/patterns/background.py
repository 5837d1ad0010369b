"""What the World Atlas of Language Structures says of a language, where a pattern links to it.

Only three links have been borne out by examiners' marks, so no other is claimed.
"""

import csv
from functools import cache, lru_cache
from pathlib import Path

from nli_core.languages import is_language, normalise_label
from nli_core.patterns.records import Pattern
from nli_core.wording import listed

CREDIT = (
    "Dryer and Haspelmath (eds.), The World Atlas of Language Structures Online, 2013 (CC BY 4.0)"
)

# For each link: the feature, the values that bear on it, the fact, and what goes with it.
_LINKS = {
    "articles": (
        "37A",
        {"No definite or indefinite article", "No definite, but indefinite article"},
        "has no definite article",
        "leave out English articles more often",
    ),
    "subjects": (
        "101A",
        {"Subject affixes on verb"},
        "marks the subject on the verb",
        "leave out English subjects more often",
    ),
    "tense": ("66A", {"No past tense"}, "has no past tense", "err more often in English tenses"),
}
# The standard languages that the atlas describes as one.
_DESCRIBED_AS = dict.fromkeys(["bos", "cnr", "hrv", "srp"], "hbs") | {"fil": "tgl"}


def background(pattern: Pattern, l1: str | None) -> str | None:
    """A sourced fact about the language `l1` that bears on a pattern, or None."""
    return _sentence(pattern.link, l1) if pattern.link and l1 else None


@lru_cache(maxsize=256)
def _sentence(link: str, l1: str) -> str | None:
    feature, values, fact, tendency = _LINKS[link]
    name = normalise_label(l1)
    rows = [row for row in _rows(name) if row[feature]] if is_language(name) else []
    if not rows or any(row[feature] not in values for row in rows):  # All varieties must agree.
        return None
    described = [row["language"] for row in rows]
    source = "" if described == [name] else f", for {listed(described, None)}"
    return (
        f"{name} {fact} (WALS {feature}{source}). Writers with such a first language {tendency}. "
        "That is background, not the cause in this essay."
    )


def _rows(name: str) -> list[dict[str, str]]:
    """The language's own rows by ISO 639-3, or else those of its macrolanguage's members."""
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
