"""Finding the names of people, places and languages in a text, so that they can be masked."""

import re
from collections.abc import Sequence
from itertools import product
from string import ascii_lowercase

import numpy as np
from language_data.names import code_to_names

from nli_core.annotate.lexicon import lexicon
from nli_core.system.threads import once

MASK = "▯"
PLACEHOLDER = re.compile(rf"{MASK}|\b(?:xyz|xxx+|anon_\w+)\b", re.IGNORECASE)
"""What stands for a name: our mask, or that of a writer or of a corpus's makers."""

# Names that writers often leave in lower case, and that are neither a country nor a language.
_PLACES = """
    amsterdam ankara athens bangkok barcelona beijing belgrade berlin bogota bratislava brussels
    bucharest budapest cairo copenhagen delhi dublin helsinki hyderabad istanbul jakarta kiev krakow
    kyiv lisboa lisbon london madrid milan moscow mumbai munich naples osaka oslo paris porto prague
    riyadh rome santiago seoul shanghai stockholm taipei tehran tokyo vienna warsaw zagreb
    africa america asia britain england europe holland korea scotland uk usa wales
    african american arab asian british european iranian mandarin scottish swiss
"""
# The formulas of letters, which taggers often take for proper nouns.
_GREETINGS = frozenset(
    {"dear", "hello", "hi", "madam", "regards", "sincerely", "sir", "yours"}
    | {"damen", "freundlichen", "geehrte", "gruss", "gruß", "grüsse", "grüssen", "grüße", "grüßen"}
    | {"hallo", "herren", "liebe", "lieber", "tschüss"}
)
_DEMONYM_ENDINGS = {
    "en": ("n", "an", "ian", "ese", "i", "ns", "ans", "ians"),
    "de": ("e", "er", "es", "en", "em", "s"),
}
_SHORTEST_STEM = 5


@once
def _gazetteer(language: str) -> frozenset[str]:
    """Lower-case names of the world's countries and major languages, and words made from them."""

    def name_of(code: str) -> str:
        return code_to_names(code).get(language, "").lower()

    codes = ["".join(pair) for pair in product(ascii_lowercase, repeat=2)]
    languages = {name_of(code) for code in codes}
    countries = {name_of(code.upper()) for code in codes}
    if language == "en":  # Brazil-ian, Mexic-an, Chin-ese
        stems = countries | {name.rstrip("aeoy") for name in countries}
    else:  # polnisch-e, polnisch-er
        stems = languages
    endings = _DEMONYM_ENDINGS.get(language, ())
    derived = {stem + end for stem in stems if len(stem) >= _SHORTEST_STEM for end in endings}
    names = languages | countries | derived | set(_PLACES.split())
    names.discard("")  # Most pairs of letters are no code, and so have no name.
    return frozenset(names)


def find_names(
    words: Sequence[str], codes: np.ndarray, proper: np.ndarray, language: str
) -> np.ndarray:
    """Which tokens are names, given each one's index in `words` and whether it is tagged PROPN.

    The tag alone is not enough, because taggers also give it to misspelled words and to capitals.
    """
    names, ordinary = _gazetteer(language), lexicon(language)

    def could_be_name(word: str) -> bool:
        lower = word.lower()
        if not word[0].isupper() or lower in ordinary.common or lower in _GREETINGS:
            return False
        is_ordinary_word_in_capitals = word.isupper() and lower in ordinary.frequencies
        return not is_ordinary_word_in_capitals

    listed = np.array([word.lower() in names for word in words], dtype=bool)
    possible = np.array([could_be_name(word) for word in words], dtype=bool)
    return listed[codes] | (proper & possible[codes])
