"""The change that has a writer name the country of another L1."""

import random
from collections.abc import Collection, Sequence
from functools import cache

import langcodes

from nli_core.changes.change import Original
from nli_core.corpus.types import text_checksum
from nli_core.languages import is_language, normalise_label

SENTENCES = {"en": "I live in {}.", "de": "Mein Land heißt {}."}
"""The sentence that is added, by the language of the essays."""

_HOMELANDS = {"en": "GB", "pt": "PT"}
"""Where a language is named after another country than the one with most of its speakers."""
_WITH_ARTICLE = {"en": {"GB", "US", "NL", "PH", "AE", "MV", "FO"}}


def name_a_country(original: Original) -> str:
    """The text, and after it a sentence that names the country of `original.other_l1`."""
    code = None if original.other_l1 is None else country_code(original.other_l1)
    if code is None:
        return original.text
    country = langcodes.Language.make(territory=code).territory_name(original.language)
    if code in _WITH_ARTICLE.get(original.language, ()):
        country = f"the {country}"
    text = original.text.rstrip()
    separator = " " if text.endswith((".", "!", "?")) else "\n\n"
    return text + separator + SENTENCES[original.language].format(country)


def choose_other_l1(
    text: str, labels: Sequence[str], gold: str | None, answer: str | None
) -> str | None:
    """One of the L1s that have a country, always the same for a text. None if there is none.

    It is never the writer's own. Where there is a choice, it is not the model's present answer
    either, to which the answer could not move.
    """
    others = _from_other_countries(labels, [gold, answer]) or _from_other_countries(labels, [gold])
    return random.Random(text_checksum(text)).choice(others) if others else None


def _from_other_countries(labels: Sequence[str], avoided: Collection[str | None]) -> list[str]:
    taken = {country_code(label) for label in avoided if label is not None}
    return [label for label in labels if country_code(label) not in {None, *taken}]


@cache
def country_code(l1: str) -> str | None:
    """The country that an L1 brings to mind, such as "GR". None for a label that is no language."""
    if not is_language(l1):
        return None
    try:
        language = langcodes.find(normalise_label(l1), "en")
    except LookupError:
        return None
    code = language.territory or _HOMELANDS.get(language.language or "")
    code = code or language.maximize().territory
    return code if code and code.isalpha() else None  # A number is a region, or the world.
