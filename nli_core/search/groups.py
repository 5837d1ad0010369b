"""The groups of L1s that a search or a contrast compares, and the essays that count for each."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from nli_core.analysis.inference.frequency import Cells
from nli_core.analysis.inference.strata import NOTHING, column_named, columns_of, strata_of
from nli_core.analysis.mistakes.kept_columns import BLANK, categories_with_blank
from nli_core.errors import L1LensError, Message, Option
from nli_core.formatting.wording import counted, listed
from nli_core.search.index import Index

REST = "Other"
"""The name of all the other L1s together."""

OneOrMany = str | Sequence[str] | None
Where = Mapping[str, object] | None

_LEFT_OUT = -1
_MOST_COPIES = 5
"""A text that more writers share is a stock answer, which each of them chose."""


def l1s_of_group(group: str, labels: Sequence[str]) -> list[str]:
    """The L1s of a group such as `Polish+Russian`. Case counts only where it tells two apart."""
    spellings = {label.lower(): label for label in labels} | {label: label for label in labels}
    group = str(group).strip()
    # A label may itself hold a plus sign.
    names = [group] if group.lower() in spellings else [name.strip() for name in group.split("+")]
    l1s = []
    for name in names:
        label = spellings.get(name, spellings.get(name.lower()))
        if label is None:
            raise L1LensError(
                f"No essay at hand has the L1 “{name}”. Choose one of: {', '.join(labels)}. "
                "Join several with +."
            )
        l1s.append(label)
    return list(dict.fromkeys(l1s))


def as_list(given: object) -> list[str]:
    """One value, several or none, as a list of texts."""
    if given is None:
        return []
    if pd.api.types.is_list_like(given):
        return [str(one) for one in given]  # type: ignore[attr-defined]
    return [str(given)]


def columns_to_split_by(essays: pd.DataFrame) -> dict[str, pd.Categorical]:
    """The prompt, the level and the kept columns, where they have values. Numbers are in bins."""
    return {
        name: pd.Categorical(categories_with_blank(column))
        for name, column in columns_of(essays).items()
        if column.notna().any()
    }


class Groups:
    """Sorts the essays of an index into the groups that are compared.

    Parameters
    ----------
    index : Index
        The essays.
    groups : str or list of str, optional
        Groups such as `Polish+Russian`. A single one stands against all the other L1s, and several
        against each other alone. By default, each L1 is a group.
    where : dict, optional
        Keep only the essays that have these values.
    adjust : str or list of str, optional
        More columns that writers must share to be compared.
    only_corrected : bool, default=False
        Leave out the essays that nobody corrected.

    Attributes
    ----------
    names : list of str
        The groups' names.
    of_essay : ndarray
        Each essay's place in `names`, or -1 if it is left out.
    words : ndarray
        Each essay's number of words, or 0 if it is left out.
    were_named : bool
        Whether `groups` was given.
    strata : Strata
        The sets of essays within which writers are compared.
    cells : Cells
        The units of the test: a writer's essays within one stratum.
    notes : list of str
        Which essays were left out without being asked for.
    """

    def __init__(
        self,
        index: Index,
        groups: OneOrMany = None,
        where: Where = None,
        adjust: OneOrMany = None,
        *,
        only_corrected: bool = False,
    ) -> None:
        self.index = index
        self.strata = strata_of(index.essays, adjust)
        named = [l1s_of_group(group, index.labels) for group in as_list(groups)]
        self.were_named = bool(named)
        if named:
            self.names, self.of_essay = _sort_into(named, index)
        else:
            self.names, self.of_essay = list(index.labels), index.l1.copy()

        for column, wanted in (where or {}).items():
            values = as_list(BLANK if wanted is None else wanted)
            self.of_essay[~self._essays_with(column, values)] = _LEFT_OUT
        n_uncorrected = 0
        if only_corrected:
            uncorrected = (self.of_essay != _LEFT_OUT) & ~index.corrected
            self.of_essay[uncorrected] = _LEFT_OUT
            n_uncorrected = int(uncorrected.sum())

        counts = self.of_essay != _LEFT_OUT
        copies = _later_copies(index.essays, counts)
        self.words = index.essays["words"].to_numpy() * counts
        self._tested_words = self.words * ~copies
        self.cells = self.cells_within(self.strata.codes)
        self.notes = _notes_on_left_out(index, n_uncorrected, int(copies.sum()))

    @cached_property
    def split_columns(self) -> dict[str, pd.Categorical]:
        """See `columns_to_split_by`."""
        return columns_to_split_by(self.index.essays)

    def cells_within(self, strata: np.ndarray | int) -> Cells:
        """The units of a test in other strata. An essay's copy is no further evidence."""
        return Cells.of(self._tested_words, self.index.writers, strata)

    @property
    def why_untestable(self) -> str | None:
        """Why nothing can be tested, if the cause is that each stratum has only one group."""
        if not self._overlaps or any(self._overlaps.values()):
            return None
        return (
            f"No finding: L1 cannot be separated from {listed(self.strata.names)} here, since "
            f"hardly any writer has a counterpart{self.strata.alike} on the other side."
        )

    @property
    def warnings(self) -> list[str]:
        """Which groups the strata keep from being compared."""
        columns = listed(self.strata.names)
        if self.why_untestable:
            return [
                Message(
                    f"L1 cannot be separated from {columns}, which alone may cause any difference "
                    "in these counts. They are tested all the same with ",
                    Option("adjust", NOTHING),
                    ".",
                )
            ]
        untested = [name for name, share in self._overlaps.items() if share == 0]
        barely_tested = [name for name, share in self._overlaps.items() if 0 < share < 0.5]
        warnings = []
        if untested:
            warnings.append(
                f"Not tested, since L1 cannot be separated from {columns} there: "
                f"{listed(untested)}."
            )
        if barely_tested:
            warnings.append(
                f"L1 and {columns} largely go together for {listed(barely_tested)}. Few writers "
                f"have a counterpart{self.strata.alike}, so the test sees only large differences."
            )
        return warnings

    @cached_property
    def _overlaps(self) -> dict[str, float]:
        """For each of two or more groups, the share of its writers who have a counterpart."""
        present = np.unique(self.cells.pick(self.of_essay))
        if len(present) < 2:
            return {}
        return {self.names[place]: self.cells.overlap(self.of_essay == place) for place in present}

    def _essays_with(self, name: str, values: list[str]) -> np.ndarray:
        """Which essays have any of `values` in the column `name`."""
        essays = self.index.essays
        name = column_named(name, [*self.split_columns, "l1", "id"], "where")
        if name in self.split_columns:
            chosen = np.zeros(len(essays), bool)
            for value in values:
                chosen |= self._essays_with_value(name, value)
            return chosen
        if name == "id":
            unknown = sorted(set(values) - set(essays["id"]))
            if unknown:
                raise L1LensError(f"No essay at hand has the id “{unknown[0]}”.")
            return essays["id"].isin(values).to_numpy()
        return essays["gold"].isin(l1s_of_group("+".join(values), self.index.labels)).to_numpy()

    def _essays_with_value(self, name: str, value: str) -> np.ndarray:
        column = self.split_columns[name]
        wanted = _ignoring_case(value)
        categories = [one for one in column.categories if _ignoring_case(one) == wanted]
        if categories:
            chosen = column.isin(categories)
        else:  # It may be one of the numbers within a bin.
            unbinned = columns_of(self.index.essays)[name].astype("str")
            chosen = (unbinned.map(_ignoring_case) == wanted).to_numpy()
        if not chosen.any():
            raise L1LensError(
                f"No essay has the {name} “{value}”. Give ",
                Option("where"),
                f" one of {listed(column.categories, 20, 'or')}.",
            )
        return chosen


def _sort_into(groups: list[list[str]], index: Index) -> tuple[list[str], np.ndarray]:
    """The groups' names, and each essay's place among them. A single group gains the rest."""
    names = ["+".join(l1s) for l1s in groups]
    gold = index.essays["gold"]
    of_essay = np.full(len(gold), _LEFT_OUT)
    for place, l1s in enumerate(groups):
        chosen = gold.isin(l1s).to_numpy()
        named_twice = gold[chosen & (of_essay != _LEFT_OUT)]
        if len(named_twice):
            raise L1LensError(
                f"{named_twice.iloc[0]} cannot be contrasted with itself. Name it on one side only."
            )
        of_essay[chosen] = place
    if len(groups) == 1:
        if len(groups[0]) == len(index.labels):
            raise L1LensError(f"{names[0]} leaves no L1 to compare with. Name fewer.")
        names.append(f"Not {REST}" if REST in names else REST)
        of_essay[of_essay == _LEFT_OUT] = 1
    return names, of_essay


def _later_copies(essays: pd.DataFrame, counts: np.ndarray) -> np.ndarray:
    """Which of the essays that count are near-copies of an earlier one in the same L1."""
    copy_group = essays["copy_group"]
    is_small = copy_group.map(copy_group.value_counts()) <= _MOST_COPIES
    copy_group = copy_group.where(counts & is_small)
    repeated = essays[["gold"]].assign(copy_group=copy_group).duplicated()
    return (repeated & copy_group.notna()).to_numpy()


def _notes_on_left_out(index: Index, n_uncorrected: int, n_copies: int) -> list[str]:
    notes = []
    if index.lacking:
        lacking = counted(index.lacking, "essay")
        total = len(index.essays) + index.lacking
        notes.append(f"Left out: {lacking} whose text is not at hand, of {total:,}.")
    if n_uncorrected:
        uncorrected = counted(n_uncorrected, "uncorrected essay")
        notes.append(f"Not counted for learner errors: {uncorrected}.")
    if n_copies:
        notes.append(f"In the rates but not in the test: {counted(n_copies, 'copied essay')}.")
    return notes


def _ignoring_case(value: object) -> str:
    return " ".join(str(value).casefold().split())
