"""What is doubtful about a corpus's labels, and how the user can settle it."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

from nli_core.corpus.columns import TableError
from nli_core.corpus.labels import NO_LANGUAGE, LabelMap
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.types import FoundLabel
from nli_core.errors import Advice, Message, Option
from nli_core.languages import (
    Country,
    country_of,
    is_language,
    normalise_label,
    speakers,
    variety_of,
)
from nli_core.wording import listed

COUNTRY = "looks like a country"

# A code in lower case is a language's, unless hardly anyone speaks that: `br` is not Breton.
_FEW_SPEAKERS = 1_000_000


def review_labels(found: Sequence[FoundLabel], mapping: LabelMap) -> list[Message]:
    """The notes on a corpus's labels. Stops if they read better as countries."""
    own = [one for one in found if one.label and mapping.get(one.typed) is None]
    countries = _countries(found)
    if unsettled := {one.typed: countries[one.typed] for one in own if one.typed in countries}:
        marked = [replace(one, remark=COUNTRY) if one.typed in unsettled else one for one in found]
        raise TableError(_about_countries(unsettled), found_labels=marked)
    unused = mapping.unused(one.typed for one in found)
    return [*unused, *_stranger_note(found), *_variety_notes(own)]


def for_example(labels: Mapping[str, str]) -> Advice:
    """The end of a sentence that has named the `labels` option."""
    flags = " ".join(f"--label {shlex.quote(f'{old}={new}')}" for old, new in labels.items())
    return Advice(f", as in {flags}.", ".", f", as in {labels!r}.")


def _countries(found: Sequence[FoundLabel]) -> dict[str, Country]:
    """The labels that name a country, and the codes that would be misread if they all do."""
    labels = {one.typed: one.label for one in found if one.label}
    codes = [label for label in labels if re.fullmatch("[A-Za-z]{2}|[A-Z]{3}", label)]
    names = [label for label in labels if len(label) > 3 and not is_language(label)]
    places = {label: place for label in codes + names if (place := country_of(label))}
    misread = {k: place for k, place in places.items() if normalise_label(k) != place.language}
    # More people speak English in the `UK` than Ukrainian anywhere; `AR` is the other way round.
    for_countries = sum(
        speakers(code) < max(_FEW_SPEAKERS, code.isupper() * misread[code].speakers)
        for code in codes
        if code in misread
    )
    # A code such as `ja`, which is no country, speaks for languages.
    for_languages = sum(code not in places and is_language(code) for code in codes)
    if for_countries > for_languages:
        return misread
    return {label: place for label, place in misread.items() if label in names}


def _about_countries(countries: dict[str, Country]) -> Message:
    readings = [
        quoted(typed) + (f" ({place.name}, or {read}?)" if read != typed else "")
        for typed, place in countries.items()
        for read in [normalise_label(typed)]
    ]
    return Message(
        f"Some labels look like countries, not languages: {listed(readings)}. Say which L1 each "
        "stands for with ",
        Option("labels"),
        for_example({typed: place.language for typed, place in countries.items()}),
    )


def _stranger_note(found: Sequence[FoundLabel]) -> Iterator[Message]:
    strangers = [one.typed for one in found if one.remark == NO_LANGUAGE]
    if not strangers:
        return
    languages = {one.label.casefold(): one.label for one in found if one.label and not one.remark}
    near = get_close_matches(strangers[0].casefold(), languages, 1, cutoff=0.7)
    yield Message(
        f"Other labels are languages, but not {listing(strangers, 8)}. Each counts as an L1 unless "
        "you correct it or leave it out with ",
        Option("labels"),
        for_example({strangers[0]: languages[near[0]] if near else ""}),
    )


def _variety_notes(found: Sequence[FoundLabel]) -> Iterator[Message]:
    varieties: dict[str | None, dict[str, str]] = defaultdict(dict)
    for one in found:
        if variety := variety_of(one.typed):
            varieties[one.label].setdefault(variety, one.typed)
    for label, spellings in varieties.items():
        if len(typed := list(spellings.values())) > 1:
            yield Message(
                f"{listed([quoted(one) for one in typed])} were merged as {label}. To keep them "
                "apart, name each with ",
                Option("labels"),
                for_example({typed[0]: typed[0]}),
            )
