"""Turning each spelling of an L1 into a label, and pointing out the doubtful ones."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

from nli_core import languages
from nli_core.corpus import limits
from nli_core.corpus.columns import TableError
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.types import FoundLabel
from nli_core.errors import Advice, L1LensError, Message, Option
from nli_core.formatting.wording import listed
from nli_core.languages import is_language, is_missing, names_several, normalise_label, tidy

NO_L1 = "no usable L1"
SEVERAL_L1S = "several L1s"
LEFT_OUT = "label left out"
NO_LANGUAGE = "not a known language"
COUNTRY = "looks like a country"

_FEW_SPEAKERS = 1_000_000
# Numbers, dates, crosses and a program's constants, such as DATA_EXPIRED.
_PLACEHOLDER = re.compile(r"[\d\s.,:/+%-]+|[xX]+|[A-Z]+(_[A-Z]+)+|(?i:true|false|yes|response)")


class LabelMap:
    """What `labels` makes of each cell. White space aside, a cell must be as it was typed."""

    def __init__(self, labels: Mapping[str, str] | None) -> None:
        self._new = {tidy(str(old)): tidy(str(new or "")) for old, new in (labels or {}).items()}
        for new in self._new.values():
            if len(new) > limits.MAX_LABEL_CHARACTERS:
                raise L1LensError(
                    f"The label {quoted(new)} has over {limits.MAX_LABEL_CHARACTERS} characters. "
                    "Shorten it in ",
                    Option("labels"),
                    ".",
                )

    def get(self, cell: str) -> str | None:
        """The cell's new label; "" if its row is to be left out; None if it is not mapped."""
        return self._new.get(tidy(cell)) if self._new else None

    def unused(self, cells: Iterable[str]) -> Iterator[Message]:
        """A note, if the mapping names a label that is not among `cells`."""
        found = Counter(map(tidy, cells)) if self._new else Counter()
        unused = [old for old in self._new if old not in found]
        if unused:
            yield Message(
                f"No label is typed as {listing(unused)}, so that part of ",
                Option("labels"),
                f" changed nothing. The labels are {listing(dict(found.most_common()), 12)}.",
            )


def judge_labels(rows: Counter[str], mapping: LabelMap) -> list[FoundLabel]:
    """What each spelling becomes, given how many rows have it. The commonest comes first."""
    found = {typed: _judge_alone(typed, count, mapping) for typed, count in rows.most_common()}
    own = [one for one in found.values() if one.label and mapping.get(one.typed) is None]
    usual = one_spelling(one.label or "" for one in own for _ in range(one.rows))
    found |= {one.typed: replace(one, label=usual[one.label or ""]) for one in own}

    # A number can be a class among numbers, but among languages it is a slip.
    unknown = [one for one in own if not is_language(one.typed)]
    total = sum(one.rows for one in found.values() if one.label)
    share = sum(one.rows for one in unknown) / max(total, 1)
    for one in unknown:
        if share <= 1 / 2 and _PLACEHOLDER.fullmatch(one.typed):
            found[one.typed] = replace(one, label=None, remark=NO_L1)
        elif share <= 3 / 4:
            found[one.typed] = replace(found[one.typed], remark=NO_LANGUAGE)
    return list(found.values())


def _judge_alone(typed: str, rows: int, mapping: LabelMap) -> FoundLabel:
    new = mapping.get(typed)
    if new is not None:
        return FoundLabel(typed, new or None, rows, "" if new else LEFT_OUT)
    if len(typed) > limits.MAX_LABEL_CHARACTERS or is_missing(typed):
        return FoundLabel(typed, None, rows, NO_L1)
    if names_several(typed):
        return FoundLabel(typed, None, rows, SEVERAL_L1S)
    return FoundLabel(typed, normalise_label(typed), rows)


def one_spelling(values: Iterable[str]) -> dict[str, str]:
    """Map values that differ only in letter case or spacing to the commonest among them."""
    usual: dict[str, str] = {}
    return {
        value: usual.setdefault("".join(value.casefold().split()), value)
        for value, _ in Counter(values).most_common()
    }


def too_many_labels(labels: Iterable[str], option: Option) -> Message:
    """The message for more labels than a run can have. `option` names their column."""
    return Message(
        f"There are more than {limits.MAX_LABELS} labels, which is the limit; the first are "
        f"{listing(list(labels)[:3])}. If those are not L1s, name the right column with ",
        option,
        ". Otherwise merge or remove the rarest with ",
        Option("labels"),
        ".",
    )


def review_labels(found: Sequence[FoundLabel], mapping: LabelMap) -> list[Message]:
    """The notes on a corpus's labels. Stops if they read better as countries."""
    refuse_countries(found, mapping)
    own = [one for one in found if one.label and mapping.get(one.typed) is None]
    unused = mapping.unused(one.typed for one in found)
    return [*unused, *_unknown_label_note(found), *_variety_notes(own)]


def refuse_countries(found: Sequence[FoundLabel], mapping: LabelMap) -> None:
    """Stop at labels that read better as countries, unless the user has said what they are."""
    countries = _countries([one.typed for one in found if one.label])
    unsettled = {typed: place for typed, place in countries.items() if mapping.get(typed) is None}
    if not unsettled:
        return
    readings = (
        f"{quoted(typed)} ({place.name}, or {normalise_label(typed)}?)"
        if is_language(typed)
        else quoted(typed)
        for typed, place in unsettled.items()
    )
    message = Message(
        f"Some labels look like countries, not languages: {listed(readings)}. Say which L1 each "
        "stands for with ",
        Option("labels"),
        labels_example({typed: place.language for typed, place in unsettled.items()}),
    )
    marked = [replace(one, remark=COUNTRY) if one.typed in unsettled else one for one in found]
    raise TableError(message, found_labels=marked)


def labels_example(labels: Mapping[str, str]) -> Advice:
    """The end of a sentence that has named the `labels` option."""
    pairs = [shlex.quote(f"{old}={new}") for old, new in labels.items()]
    return Advice(f", as in --label {' --label '.join(pairs)}.", ".", f", as in {labels!r}.")


def _countries(labels: Sequence[str]) -> dict[str, languages.Country]:
    """The labels that name a country, and the codes that would be misread if they all do."""
    codes = [label for label in labels if re.fullmatch("[A-Za-z]{2}|[A-Z]{3}", label)]
    names = [label for label in labels if len(label) > 3 and not is_language(label)]
    places = {label: languages.country_of(label) for label in codes + names}
    misread = {k: one for k, one in places.items() if one and normalise_label(k) != one.language}

    def is_country(code: str) -> bool:
        # More people speak English in the `UK` than Ukrainian anywhere; `AR` is the other way
        # round. Among other codes, one in lower case is a language's, unless few speak that.
        rivals = 0 if code.islower() and len(codes) > 1 else misread[code].speakers
        return languages.speakers(code) < max(_FEW_SPEAKERS, rivals)

    doubtful = [code for code in codes if code in misread and is_country(code)]
    # A code such as `JA`, which is no country, speaks for languages in the codes of its own case.
    cases = {code.isupper() for code in doubtful}
    against = [c for c in codes if not places[c] and is_language(c) and c.isupper() in cases]
    if len(doubtful) > len(against):
        return misread
    return {label: place for label, place in misread.items() if label in names}


def _unknown_label_note(found: Sequence[FoundLabel]) -> Iterator[Message]:
    unknown = [one.typed for one in found if one.remark == NO_LANGUAGE]
    if not unknown:
        return
    known = {one.label.casefold(): one.label for one in found if one.label and not one.remark}
    near = get_close_matches(unknown[0].casefold(), known, 1, cutoff=0.7)
    yield Message(
        f"Other labels are languages, but not {listing(unknown, 8)}. Each counts as an L1 unless "
        "you correct it or leave it out with ",
        Option("labels"),
        labels_example({unknown[0]: known[near[0]] if near else ""}),
    )


def _variety_notes(found: Sequence[FoundLabel]) -> Iterator[Message]:
    varieties: dict[str | None, dict[str | None, str]] = defaultdict(dict)
    for one in found:
        varieties[one.label].setdefault(languages.variety_of(one.typed), one.typed)
    for label, spellings in varieties.items():
        typed = [spelling for variety, spelling in spellings.items() if variety]
        if len(typed) > 1:
            yield Message(
                f"{listing(typed)} were merged as {label}. To keep them apart, name each with ",
                Option("labels"),
                labels_example({typed[0]: typed[0]}),
            )
