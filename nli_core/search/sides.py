"""Who is compared with whom: the essays that count, their groups of L1s, and their strata."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from nli_core.analysis.inference.frequency import Cells
from nli_core.analysis.inference.strata import NOTHING, column_named, columns_of, strata_of
from nli_core.analysis.mistakes.kept_columns import BLANK, sliced
from nli_core.errors import L1LensError, Message, Option
from nli_core.search.index import Index
from nli_core.wording import counted, listed

REST = "Other"
"""The name of all the other L1s together."""

Names = str | Sequence[str] | None
Where = Mapping[str, object] | None
_MOST_COPIES = 5
"""A text that more writers share is a stock answer, which each of them chose."""


def members(group: str, labels: Sequence[str]) -> list[str]:
    """The L1s of a group such as `Polish+Russian`. Case counts only where it tells two apart."""
    known = {label.lower(): label for label in labels} | {label: label for label in labels}
    group, found = str(group).strip(), []
    for name in [group] if group.lower() in known else map(str.strip, group.split("+")):
        if (label := known.get(name, known.get(name.lower()))) is None:
            raise L1LensError(
                f"No essay at hand has the L1 “{name}”. Choose one of: {', '.join(labels)}. "
                "Join several with +."
            )
        found.append(label)
    return list(dict.fromkeys(found))


def as_list(given: object) -> list[str]:
    """One value, several or none, as a list of texts."""
    if given is None:
        return []
    return list(map(str, given if pd.api.types.is_list_like(given) else [given]))  # type: ignore[call-overload]


def slices(essays: pd.DataFrame) -> dict[str, pd.Categorical]:
    """What essays can be split by: prompt, level and kept columns, where they have values."""
    columns = columns_of(essays).items()
    return {name: pd.Categorical(sliced(own)) for name, own in columns if own.notna().any()}


class Sides:
    """The essays of `index` that `where` keeps to, in groups.

    Without `groups` each L1 is one. A single group stands against the rest, and several against
    each other alone. With `corrected`, essays that nobody corrected are left out.
    """

    def __init__(
        self,
        index: Index,
        groups: Names = None,
        where: Where = None,
        adjust: Names = None,
        *,
        corrected: bool = False,
    ) -> None:
        self.index, self.strata = index, strata_of(index.essays, adjust)
        self.is_grouped = bool(named := [members(one, index.labels) for one in as_list(groups)])
        self.names = ["+".join(own) for own in named] or list(index.labels)
        self.group = np.full(len(index.essays), -1) if named else index.l1.copy()
        """Each essay's place in `names`, or -1 if it is left out."""
        for place, own in enumerate(named):
            chosen = index.essays["gold"].isin(own).to_numpy()
            if len(twice := index.essays["gold"][chosen & (self.group >= 0)]):
                raise L1LensError(
                    f"{twice.iloc[0]} cannot be contrasted with itself. Name it on one side only."
                )
            self.group[chosen] = place
        if len(named) == 1:
            if len(named[0]) == len(index.labels):
                raise L1LensError(f"{self.names[0]} leaves no L1 to compare with. Name fewer.")
            self.names.append(REST if REST not in self.names else f"Not {REST}")
            self.group[self.group < 0] = 1
        for name, values in (where or {}).items():
            self.group[~self._having(name, as_list(BLANK if values is None else values))] = -1
        unread = (self.group >= 0) & ~index.corrected & corrected
        self.group[unread] = -1
        copy = index.essays["copy_group"]
        copy = copy.where((self.group >= 0) & (copy.map(copy.value_counts()) <= _MOST_COPIES))
        again = index.essays[["gold"]].assign(copy=copy).duplicated() & copy.notna()
        self.words = index.essays["words"].to_numpy() * (self.group >= 0)
        """Each essay's words, or 0 if it is left out."""
        self._tested = self.words * ~again.to_numpy()
        self.cells = self.within(self.strata.codes)
        """The units of the test."""
        whole = len(index.essays) + index.lacking
        left_out = [
            (index.lacking, "essay", f"Left out: {{}} whose text is not at hand, of {whole:,}."),
            (unread.sum(), "uncorrected essay", "Not counted for errors: {}."),
            (again.sum(), "copied essay", "In the rates but not in the test: {}."),
        ]
        self.notes = [note.format(counted(n, noun)) for n, noun, note in left_out if n]
        """Which essays were left out unasked."""

    @cached_property
    def slices(self) -> dict[str, pd.Categorical]:
        """See `slices`."""
        return slices(self.index.essays)

    def _having(self, name: str, values: list[str]) -> np.ndarray:
        essays = self.index.essays
        name = column_named(name, [*self.slices, "l1", "id"], "where")
        if name not in self.slices:
            if name == "id":
                if unknown := sorted(set(values) - set(essays["id"])):
                    raise L1LensError(f"No essay at hand has the id “{unknown[0]}”.")
                return essays["id"].isin(values).to_numpy()
            return essays["gold"].isin(members("+".join(values), self.index.labels)).to_numpy()
        column, chosen = self.slices[name], np.zeros(len(essays), bool)
        typed = columns_of(essays)[name].astype("str").map(_folded)  # A number within its bin.
        for value in values:
            fits = [one for one in column.categories if _folded(one) == _folded(value)]
            having = column.isin(fits) if fits else (typed == _folded(value)).to_numpy()
            if not having.any():
                known = listed(column.categories, 20, "or")
                raise L1LensError(
                    f"No essay has the {name} “{value}”. Give ",
                    Option("where"),
                    f" one of {known}.",
                )
            chosen |= having
        return chosen

    def within(self, strata: np.ndarray | int) -> Cells:
        """The units of a test in other strata. An essay's copy is no further evidence."""
        return Cells.of(self._tested, self.index.writers, strata)

    @cached_property
    def _overlaps(self) -> dict[str, float]:
        present = np.unique(self.cells.pick(self.group))
        overlaps = {self.names[n]: self.cells.overlap(self.group == n) for n in present}
        return overlaps if len(overlaps) > 1 else {}

    @property
    def inseparable(self) -> str | None:
        """Why nothing can be tested, if the strata are the cause."""
        if not self._overlaps or any(self._overlaps.values()):
            return None
        return (
            f"No finding: L1 cannot be separated from {listed(self.strata.names)} here, since "
            f"hardly any writer has a counterpart{self.strata.alike} on the other side."
        )

    @property
    def warnings(self) -> list[str]:
        """Which groups the strata keep from being compared."""
        names = listed(self.strata.names)
        if self.inseparable:
            return [
                Message(
                    f"L1 cannot be separated from {names}, which alone may cause any difference in "
                    "these counts. They are tested all the same with ",
                    Option("adjust", NOTHING),
                    ".",
                )
            ]
        found = []
        if alone := [name for name, share in self._overlaps.items() if not share]:
            found.append(
                f"Not tested, since L1 cannot be separated from {names} there: {listed(alone)}."
            )
        if few := [name for name, share in self._overlaps.items() if 0 < share < 0.5]:
            found.append(
                f"L1 and {names} largely go together for {listed(few)}. Few writers have a "
                f"counterpart{self.strata.alike}, so the test sees only large differences."
            )
        return found


def _folded(value: object) -> str:
    return " ".join(str(value).casefold().split())
