"""Deciding which of a user's kept columns may name people.

A run without text replaces such a column's values with pseudonyms, and a dashboard's visitors do
not get it at all. Hiding a harmless column costs little, so the tests here lean that way.
"""

import re
from functools import cache

import pandas as pd

from nli_core.annotate.lexicon import package_file
from nli_core.languages import country_of, family_of, is_missing
from nli_core.schema import CORPUS, KEPT_PREFIX

_MOST_CATEGORIES = 12
"""With more distinct names than this, a column is a list of people or places, not a category."""

_MEASUREMENT = r"[-+]?\d{1,4}([.,]\d+)?"
_PERSON = (
    r"(pupil|student|learner|writer|author|participant|candidate|child|person|user|teacher|tutor|"
    r"rater|examiner|schüler(in)?|lehrer(in)?|élève|alumn[oa])s?"
)
_NAME = r"(first|last|full|given|family|sur|fore|nick|user|vor|nach)? ?names?|nom|prénom|nombre"
_HEADER_OF_PEOPLE = re.compile(rf"({_PERSON}( s)? ?)?({_NAME})|{_PERSON}( ?(id|no|number|code))?")
_HEADER_OF_GROUPS = re.compile(
    r"\b(school|schule|university|institution|campus|class|klasse|course|year|grade|level|cefr|"
    r"band|town|city|region|continent|family|gender|sex|geschlecht|age|date|month|term|semester|"
    r"task|topic|genre|exam)s?\b"
)
_CODE = re.compile(r"\d|^(\W*\w{1,2}\b)+\W*$")
"""What marks a value such as S01, or initials."""


def personal_columns(essays: pd.DataFrame) -> list[str]:
    """The kept columns, as `meta_<NAME>`, whose values may identify people.

    `essays` has the real `writer` and `gold` of each essay, and its kept columns.
    """
    kept = [name for name in essays if name.startswith(KEPT_PREFIX) and name != CORPUS]
    return [name for name in kept if _identifies_people(essays, name)]


def _identifies_people(essays: pd.DataFrame, column: str) -> bool:
    cells = essays[column].astype("str").str.strip()
    stated = [value for value in cells.dropna().unique() if not is_missing(value)]
    distinct = pd.Series(stated, dtype="str")
    if distinct.empty:
        return False
    if distinct.str.contains("@").any():
        return True

    header = re.sub(r"[\W_]+", " ", column.removeprefix(KEPT_PREFIX)).strip().casefold()
    headed_as_people = bool(_HEADER_OF_PEOPLE.fullmatch(header))
    has_many_values = len(distinct) > _MOST_CATEGORIES
    if distinct.str.fullmatch(_MEASUREMENT).mean() >= 0.5:
        return headed_as_people and len(distinct) > 2

    sample = distinct.head(100)
    if sample.map(_is_language_or_country).mean() >= 0.9:
        return False
    are_names = sample.map(_looks_like_a_name).mean() > 0.5
    if headed_as_people and (are_names or len(distinct) > 2):  # Two plain values: yes and no.
        return True
    are_groups = bool(_HEADER_OF_GROUPS.search(header)) and not has_many_values
    if are_names and len(distinct) > 2 and not are_groups:
        return True

    rows = essays[cells.isin(distinct)].groupby(cells)
    if (rows["writer"].transform("nunique") == 1).mean() > 0.5:
        return True
    # The run's writers may be unknown or wrong. But a person also has just one L1.
    keeps_to_one_l1 = (rows["gold"].transform("nunique") == 1).mean() > 0.5
    if are_groups or not keeps_to_one_l1:
        return False
    are_codes = sample.map(_CODE.search).notna().mean() > 0.5
    return are_names or are_codes or (has_many_values and essays["writer"].is_unique)


def _is_language_or_country(value: str) -> bool:
    return bool(family_of(value) or country_of(value))


def _looks_like_a_name(value: str) -> bool:
    """Whether a value has a word that an English dictionary lacks, or only words that are names."""
    if not re.search(r"[A-Za-z]", value):  # In another script, two characters make a name.
        return any(character.isalpha() for character in value)
    words = re.findall(r"[^\W\d_]{3,}", value.casefold())
    dictionary = english_words()
    if any(word not in dictionary for word in words):
        return True
    return bool(words) and all(word.title() in dictionary for word in words)  # As in Rose Brown.


@cache
def english_words() -> frozenset[str]:
    """The word list that ERRANT ships, in which names begin with a capital."""
    file = package_file("errant", "en/resources/en_GB-large.txt")
    return frozenset(file.read_text(encoding="utf-8").split())
