"""Recognising labels as programs write them: in any case, as codes or numbers, and decorated."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from nli_core.corpus import limits
from nli_core.corpus.labels import LabelMap, one_spelling
from nli_core.languages import is_missing, names_several, normalise_label
from nli_core.schema import OUTSIDE

# A trainer's prefix, as in `__label__de`; a terminal's colours; Markdown's and HTML's emphasis.
_DECORATION = re.compile(r"^__\w+?__(?=\w)|\x1b?\[[\d;]+m|\*\*|</?[a-z]+>|&nbsp;")
_WRAPPING = "*_`\"'“”‘’.!()[]{} "
_CLASS_PREFIX = re.compile(r"^(label|class)[_ -]*", re.IGNORECASE)
_FLOAT = re.compile(r"\d+([.,]\d+)?[eE][+-]\d\d?|\d+[.,]0+|[０-９]+")


def _undecorated(cell: str) -> str:
    """A cell without what a program put around it, and with a whole number as an integer."""
    cell = _DECORATION.sub("", cell).strip() or cell
    if _FLOAT.fullmatch(cell):
        number = float(cell.replace(",", "."))
        if number.is_integer():
            return str(int(number))
    return cell


class Spellings:
    """Tells which of `labels` a cell stands for.

    `mapping` is the user's own for this import, and `earlier` the one that a run was read with.
    """

    def __init__(
        self, labels: Sequence[str], mapping: LabelMap, earlier: Mapping[str, str] | None = None
    ) -> None:
        self.labels = list(labels)
        self.mapping = mapping
        self._by_spelling: dict[str, str] = {}
        usual_names = {label: normalise_label(_undecorated(label)).casefold() for label in labels}
        uses = Counter(usual_names.values())
        for label, name in usual_names.items():
            if uses[name] == 1:  # Beside pt-BR and pt-PT, "Portuguese" stands for neither.
                self._by_spelling[name] = label
        for typed, label in (earlier or {}).items():
            if label in labels:
                self._by_spelling[typed.casefold()] = label
        for label in labels:
            self._by_spelling[label.casefold()] = label

    def label(self, cell: str) -> str | None:
        """The label that the whole cell spells, in any letter case or as a code."""
        cell = self.mapping.get(cell) or cell
        if cell in self.labels:
            return cell
        bare = _undecorated(_undecorated(cell).strip(_WRAPPING))
        for spelling in (cell, bare, _CLASS_PREFIX.sub("", bare)):
            for name in (spelling.casefold(), normalise_label(spelling).casefold()):
                if name in self._by_spelling:
                    return self._by_spelling[name]
        return None


def gold_labels(cells: pd.Series, known: Spellings) -> pd.Series:
    """Each cell's label, or an empty string where it has no one label."""
    labels = {}
    chosen_by_user = set()
    for cell in cells.unique():
        mapped = known.mapping.get(cell)
        if mapped:
            chosen_by_user.add(mapped)
        labels[cell] = mapped or _gold_label(cell, known)
    read = cells.map(labels)
    usual = one_spelling(read) | {label: label for label in chosen_by_user} | {OUTSIDE: ""}
    return read.map(usual)


def _gold_label(cell: str, known: Spellings) -> str:
    if is_missing(cell) or len(cell) > limits.MAX_LABEL_CHARACTERS:
        return ""
    label = known.label(cell)
    if label:
        return label
    return "" if names_several(cell) else normalise_label(_undecorated(cell))
