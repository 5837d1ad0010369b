"""What one L1's writers use more, and less, than another's."""

from collections.abc import Mapping
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from nli_core.analysis.inference.frequency import LEVEL, Cells, Surplus, false_discovery, users
from nli_core.errors import L1LensError, Option
from nli_core.features.catalogue import describe
from nli_core.features.terms import error_name
from nli_core.notation import p_value, signed
from nli_core.notebook import card
from nli_core.search.index import Index
from nli_core.search.inventory import FEWEST_WRITERS, KINDS, Inventory, errors_of, inventory_of
from nli_core.search.matching import NO_LAYER
from nli_core.search.sides import Names, Sides
from nli_core.wording import counted, listed


def in_words(row: Mapping[Any, Any]) -> str:
    """A row's feature in plain words."""
    if row["kind"] == "errors":
        return f"the error {row['feature']} ({error_name(row['feature'])})"
    if row["kind"] != "grammar":
        return f"“{row['feature']}”"
    family = "frame" if row["family"] == "tag" else row["family"]
    said = describe(family, row["feature"], examples=False).removeprefix("any ")
    is_bare = family == "dep-path" and said.split(" under ")[::-1] == row["feature"].split(" > ")
    return f"the parser's relation {said}" if is_bare else said


class Contrast:
    """Every word, phrase and pattern tested. `Searchable.contrast` describes the options."""

    def __init__(
        self,
        index: Index,
        l1: str,
        other: str | None = None,
        *,
        names: bool = False,
        adjust: Names = None,
    ) -> None:
        groups = [l1] if other is None else [l1, other]
        self.sides = sides = Sides(index, groups, adjust=adjust)
        self.l1, self.other = sides.names[0], None if other is None else sides.names[1]
        self.writers = tuple(len(set(index.writers[side])) for side in _both(sides))
        """How many writers each side has."""
        rows = _compared(inventory_of(index), sides)
        if index.corrected.any():
            sides = Sides(index, groups, adjust=adjust, corrected=True)
            if _both(sides).any(axis=1).all():
                rows = pd.concat([rows, _compared(errors_of(index), sides)])
        rows = rows if names else rows[~rows["is_name"]]
        rows = rows.assign(q=false_discovery(rows["p"].to_numpy()))
        self.notes, self.tested = sides.notes, len(rows)
        self.rows = rows.sort_values(["q", "p"], kind="stable", ignore_index=True)
        """`family, feature, kind, is_name, writers_l1, writers_other, share_l1, share_other,
        per_1000_l1, per_1000_other, log_ratio, z, p, q`, by rising `q`. `log_ratio` is log2 of the
        ratio of the capped rates as counted. `z` is above 0 where the test finds more use by `l1`.
        """

    @property
    def warnings(self) -> list[str]:
        """What keeps the sides from being compared, and findings that their rates belie."""
        found, warnings = self.findings, self.sides.warnings
        if turned := found[found["z"] * found["log_ratio"] < 0].to_dict("records"):
            warnings.append(
                f"Among writers{self.sides.strata.alike}, the difference is the other way round "
                f"than the ratio of all essays shows for {listed(map(in_words, turned))}."
            )
        return warnings

    @property
    def findings(self) -> pd.DataFrame:
        """The rows with q below 0.05."""
        return self.rows[self.rows["q"] < LEVEL]

    @property
    def answer(self) -> str:
        """The finding, in one sentence."""
        found, alike, against = self.findings, self.sides.strata.alike, self.other or "other"
        if self.sides.inseparable:
            return self.sides.inseparable
        if not self.tested:
            return f"Nothing is used by {FEWEST_WRITERS} writers or more, so nothing was tested."
        if found.empty:
            return (
                f"No difference between {self.l1} and {against} writers{alike} stands out "
                f"from noise, among {len(self.rows):,} words and patterns."
            )
        # Words are named before punctuation and grammar, since they say more at a glance.
        worded = (found["kind"] != "grammar") & found["feature"].str[-1].str.isalnum()
        found = found.iloc[np.argsort(~worded.to_numpy(bool), kind="stable")]
        ways = {"more": found[found["z"] > 0], "less": found[found["z"] < 0]}
        named = [
            f"{way} of {listed([in_words(row) for row in rows[:2].to_dict('records')])}"
            for way, rows in ways.items()
            if len(rows)
        ]
        return (
            f"Against {against} writers{alike}, {self.l1} writers use "
            f"{', and '.join(named)}: {counted(len(found), 'difference')} beyond noise, among "
            f"{len(self.rows):,} tested."
        )

    def only(self, kind: str) -> Self:
        """The rows of one of the `KINDS`, such as `words`. `q` stays as it is."""
        if kind not in KINDS:
            known = f" one of {listed(KINDS, None, 'or')}."
            raise L1LensError(f"“{kind}” is not a kind of feature. Give ", Option("kind"), known)
        if kind == "errors" and not self.sides.index.corrected.any():
            raise L1LensError(NO_LAYER["error"])
        chosen = copy(self)
        chosen.rows = self.rows[self.rows["kind"] == kind].reset_index(drop=True)
        return chosen

    def table(self, most: int) -> list[list[str]]:
        """A header and the first rows, as text."""
        sides = [f"{name} writers" for name in (self.l1, self.other or "Other")]
        lines = [["Family", "Feature", *sides, "Log ratio", "q"]]
        for row in self.rows[:most].to_dict("records"):
            using = [f"{row[f'writers_{s}']:,} ({row[f'share_{s}']:.0%})" for s in ("l1", "other")]
            ratio, q = signed(row["log_ratio"], 2), p_value(row["q"])
            lines.append([row["family"], row["feature"], *using, ratio, q])
        return lines

    @property
    def exported(self) -> pd.DataFrame:
        """The columns of `rows` that the command prints, as JSON or CSV."""
        return self.rows[["family", "feature", "writers_l1", "writers_other", "log_ratio", "q"]]

    def to_dict(self) -> dict[str, Any]:
        """What `l1lens contrast --json` prints."""
        return {"l1": self.l1, "other": self.other, "rows": self.exported.to_dict("records")}

    def __repr__(self) -> str:
        return f"<Contrast: {self.answer}>"

    def _repr_html_(self) -> str:
        title = f"{self.l1} against {self.other or 'the rest'}"
        return card(title, [self.answer, *self.warnings, *self.notes], self.table(20))


def _both(sides: Sides) -> np.ndarray:
    """Which essays each of the two sides has."""
    return np.array([(sides.group == n) & (sides.words > 0) for n in (0, 1)])


def _compared(inventory: Inventory, sides: Sides) -> pd.DataFrame:
    """A row for each feature that enough writers use."""
    counts, writers, words = inventory.counts, sides.index.writers, sides.words
    both = _both(sides)
    using = np.array([users(counts, writers, side) for side in both])
    tested = np.flatnonzero(using.sum(axis=0) >= FEWEST_WRITERS)
    counts, using, sizes = counts[:, tested], using[:, tested], (both @ words)[:, None]
    plain = within = Surplus(counts, Cells.of(words, writers))
    if sides.strata.names or sides.cells.words.sum() < words.sum():
        within = Surplus(counts, sides.cells)
    z, p = within.test(both[0], cautious=True)
    # One more hit, shared by the sides' sizes, keeps a ratio finite and leaves its sign alone.
    smoothed = (plain.cells.pick(both.T).T @ plain.capped) / sizes + 1 / sizes.sum()
    by_side = {
        "writers": using,
        "share": using / [[len(set(writers[side]))] for side in both],
        "per_1000": 1000 * (both @ counts) / sizes,
    }
    columns = {
        f"{name}_{side}": own
        for name, pair in by_side.items()
        for side, own in zip(("l1", "other"), pair, strict=True)
    }
    columns |= {"log_ratio": np.log2(smoothed[0] / smoothed[1]), "z": z, "p": p}
    return inventory.features.iloc[tested].assign(**columns)
