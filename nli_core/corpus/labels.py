"""What becomes of each spelling of an L1: by the user's mapping, or else by what it names."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from nli_core.corpus import limits
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.types import FoundLabel
from nli_core.errors import L1LensError, Message, Option
from nli_core.languages import is_language, is_missing, names_several, normalise_label, tidy

NO_L1 = "no usable L1"
SEVERAL_L1S = "several L1s"
LEFT_OUT = "label left out"
NO_LANGUAGE = "not a known language"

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

    def unused(self, cells: Iterable[str]) -> list[Message]:
        """A note, if the mapping names a label that is not among `cells`."""
        found = Counter(map(tidy, cells)) if self._new else Counter()
        if not (unused := [old for old in self._new if old not in found]):
            return []
        return [
            Message(
                f"No label is typed as {listing(unused)}, so that part of ",
                Option("labels"),
                f" changed nothing. The labels are {listing(dict(found.most_common()), 12)}.",
            )
        ]


def judge_labels(rows: Counter[str], mapping: LabelMap) -> list[FoundLabel]:
    """What each spelling becomes, given how many rows have it. The commonest comes first."""
    found = {typed: _alone(typed, count, mapping) for typed, count in rows.most_common()}
    own = [one for one in found.values() if one.label and mapping.get(one.typed) is None]
    usual = one_spelling(one.label or "" for one in own for _ in range(one.rows))
    found |= {one.typed: replace(one, label=usual[one.label or ""]) for one in own}

    # A number can be a class among numbers, but among languages it is a slip.
    strangers = [one for one in own if not is_language(one.typed)]
    total = sum(one.rows for one in found.values() if one.label)
    share = sum(one.rows for one in strangers) / max(total, 1)
    for one in strangers:
        if share <= 1 / 2 and _PLACEHOLDER.fullmatch(one.typed):
            found[one.typed] = replace(one, label=None, remark=NO_L1)
        elif share <= 3 / 4:
            found[one.typed] = replace(found[one.typed], remark=NO_LANGUAGE)
    return list(found.values())


def _alone(typed: str, rows: int, mapping: LabelMap) -> FoundLabel:
    if (new := mapping.get(typed)) is not None:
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


def too_many_labels(labels: Iterable[str], option: str | Option) -> L1LensError:
    """The error for more labels than a run can have. `option` names their column."""
    return L1LensError(
        f"There are more than {limits.MAX_LABELS} labels, which is the limit; the first are "
        f"{listing(list(labels)[:3])}. If those are not L1s, name the right column with ",
        option,
        ". Otherwise merge or remove the rarest with ",
        Option("labels"),
        ".",
    )
