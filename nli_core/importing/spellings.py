"""Labels as programs write them: in any case, as codes or numbers, and decorated."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from nli_core.corpus import limits
from nli_core.corpus.labels import LabelMap, one_spelling
from nli_core.languages import is_missing, names_several, normalise_label
from nli_core.schema import OUTSIDE

# A trainer's marker, as in `__label__de`; a terminal's colours; Markdown's and HTML's emphasis.
_DECORATION = re.compile(r"^__\w+?__(?=\w)|\x1b?\[[\d;]+m|\*\*|</?[a-z]+>|&nbsp;")
_WRAPPING = "*_`\"'“”‘’.!()[]{} "
_CLASS = re.compile(r"^(label|class)[_ -]*", re.IGNORECASE)
_FLOAT = re.compile(r"\d+([.,]\d+)?[eE][+-]\d\d?|\d+[.,]0+|[０-９]+")


def _plain(cell: str) -> str:
    """Without what a program put around it, and with a whole number as an integer."""
    cell = _DECORATION.sub("", cell).strip() or cell
    if _FLOAT.fullmatch(cell) and (number := float(cell.replace(",", "."))).is_integer():
        return str(int(number))
    return cell


class Spellings:
    """Which of `labels` a cell stands for. `earlier` is the mapping that a run was read with."""

    def __init__(
        self, labels: Sequence[str], mapping: LabelMap, earlier: Mapping[str, str] | None = None
    ) -> None:
        self.labels, self.mapping = list(labels), mapping
        names = [normalise_label(_plain(label)).casefold() for label in labels]
        self._known = {n: one for n, one in zip(names, labels, strict=True) if names.count(n) == 1}
        self._known |= {
            old.casefold(): new for old, new in (earlier or {}).items() if new in labels
        }
        self._known |= {label.casefold(): label for label in labels}
        # A label such as 1 or A turns up in any sentence. The longest is tried first.
        words = [name for name in self._known if sum(map(str.isalpha, name)) > 2]
        either = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
        self.mention = re.compile(rf"(?<![^\W_])(?:{either})(?![^\W_])", re.IGNORECASE)

    def label(self, cell: str) -> str | None:
        """The label that the whole cell spells, in any letter case or as a code."""
        cell = self.mapping.get(cell) or cell
        if cell in self.labels:
            return cell
        bare = _plain(_plain(cell).strip(_WRAPPING))
        for spelling in (cell, bare, _CLASS.sub("", bare)):
            for name in (spelling.casefold(), normalise_label(spelling).casefold()):
                if name in self._known:
                    return self._known[name]
        return None


def gold_labels(cells: pd.Series, known: Spellings) -> pd.Series:
    """Each cell's label, or an empty string where it has no one label."""

    def label(cell: str) -> str:
        if is_missing(cell) or len(cell) > limits.MAX_LABEL_CHARACTERS:
            return ""
        return known.label(cell) or ("" if names_several(cell) else normalise_label(_plain(cell)))

    mapped = {cell: new for cell in cells.unique() if (new := known.mapping.get(cell))}
    read = cells.map({cell: mapped.get(cell) or label(cell) for cell in cells.unique()})
    usual = one_spelling(read) | {new: new for new in mapped.values()} | {OUTSIDE: ""}
    return read.map(usual)
