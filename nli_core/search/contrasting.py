"""What one L1's writers use more, and less, than another's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nli_core.analysis.inference.frequency import LEVEL, Surplus, false_discovery
from nli_core.errors import L1LensError
from nli_core.features.catalogue import describe
from nli_core.notation import p_value, signed
from nli_core.notebook import card
from nli_core.search.index import Index, place_of
from nli_core.search.inventory import FEWEST_WRITERS, KINDS, inventory_of
from nli_core.wording import counted, listed

_JSON = ["family", "feature", "writers_l1", "writers_other", "log_ratio", "q"]


def in_words(row: Mapping[Any, Any]) -> str:
    """A row's feature in plain words."""
    if row["kind"] != "grammar":
        return f"“{row['feature']}”"
    family = "frame" if row["family"] == "tag" else row["family"]
    return describe(family, row["feature"], examples=False).removeprefix("any ")


@dataclass(frozen=True, repr=False, eq=False)
class Contrast:
    """One L1 against another or, where `other` is None, against all the rest."""

    l1: str
    other: str | None
    writers: tuple[int, int]
    """How many writers each side has."""
    tested: int
    """The number of tests that `q` is corrected for."""
    rows: pd.DataFrame
    """`family, feature, kind, is_name, writers_l1, writers_other, per_1000_l1, per_1000_other,
    log_ratio, p, q`, by rising `q`. `log_ratio` is log2 of the ratio of the capped rates."""
    notes: list[str]

    @property
    def against(self) -> str:
        """The other side's name."""
        return "other" if self.other is None else self.other

    @property
    def findings(self) -> pd.DataFrame:
        """The rows with q below 0.05."""
        return self.rows[self.rows["q"] < LEVEL]

    @property
    def answer(self) -> str:
        """The finding, in one sentence."""
        found = self.findings
        if not self.tested:
            return f"Nothing is used by {FEWEST_WRITERS} writers or more, so nothing was tested."
        if found.empty:
            return (
                f"No difference between {self.l1} and {self.against} writers stands out from "
                f"noise, among {len(self.rows):,} words and patterns."
            )
        # Words are named before punctuation and grammar, since they say more at a glance.
        worded = (found["kind"] != "grammar") & found["feature"].str[-1].str.isalnum()
        found = found.iloc[np.argsort(~worded.to_numpy(bool), kind="stable")]
        ways = {"more": found[found["log_ratio"] > 0], "less": found[found["log_ratio"] <= 0]}
        named = [
            f"{way} of {listed([in_words(row) for row in rows[:2].to_dict('records')])}"
            for way, rows in ways.items()
            if len(rows)
        ]
        return (
            f"Against {self.against} writers, {self.l1} writers use {', and '.join(named)}: "
            f"{counted(len(found), 'difference')} beyond noise, among {len(self.rows):,} tested."
        )

    def only(self, kind: str) -> "Contrast":
        """The rows of one kind: `words`, `phrases`, `function` or `grammar`. `q` stays as it is."""
        if kind not in KINDS:
            raise L1LensError(f"“{kind}” is not a kind of feature. Use {', '.join(KINDS)}.")
        rows = self.rows[self.rows["kind"] == kind].reset_index(drop=True)
        return Contrast(self.l1, self.other, self.writers, self.tested, rows, self.notes)

    def table(self, most: int) -> list[list[str]]:
        """A header and the first rows, as text."""
        sides = [f"{name} writers" for name in (self.l1, self.other or "Other")]
        lines = [["Family", "Feature", *sides, "Log ratio", "q"]]
        for family, feature, own, others, ratio, q in self.rows[_JSON][:most].to_numpy():
            shares = zip((own, others), self.writers, strict=True)
            users = [f"{n:,} ({n / total:.0%})" for n, total in shares]
            lines.append([family, feature, *users, signed(ratio, 2), p_value(q)])
        return lines

    def to_dict(self) -> dict[str, Any]:
        """What `l1lens contrast --json` prints."""
        return {"l1": self.l1, "other": self.other, "rows": self.rows[_JSON].to_dict("records")}

    def __repr__(self) -> str:
        return f"<Contrast: {self.answer}>"

    def _repr_html_(self) -> str:
        title = f"{self.l1} against {self.other or 'the rest'}"
        return card(title, [self.answer, *self.notes], self.table(20))


def contrast(index: Index, l1: str, other: str | None = None, *, names: bool = False) -> Contrast:
    """Test every word, phrase and pattern. Names are left out, unless `names` is set."""
    own = place_of(l1, index.labels)
    against = None if other is None else place_of(other, index.labels)
    if own == against or len(index.labels) < 2:
        raise L1LensError(f"{l1} cannot be contrasted with itself. Name another L1, or none.")
    words = np.bincount(index.writers, index.essays["words"])
    chosen = words > 0
    if against is not None:
        chosen &= np.isin(index.l1_of_writer, [own, against])
    side, words = index.l1_of_writer[chosen] == own, words[chosen]

    inventory = inventory_of(index)
    counts = inventory.counts if chosen.all() else inventory.counts[chosen]
    tested = np.diff(counts.indptr) >= FEWEST_WRITERS
    if not names:
        tested &= ~inventory.features["is_name"].to_numpy(bool)
    counts = counts[:, tested]
    surplus = Surplus.of(counts, words)
    _, p = surplus.test(side, cautious=True)

    sides = np.column_stack([side, ~side]).astype(np.int64)
    users, sizes = (counts > 0).T @ sides, words @ sides
    per_1000 = 1000 * (counts.T @ sides) / sizes
    # One more hit, shared by the sides' sizes, keeps a ratio finite and leaves its sign alone.
    smoothed = (surplus.seen.T @ (sides * surplus.roots[:, None])) / sizes + 1 / sizes.sum()
    rows = inventory.features.loc[tested, ["family", "feature", "kind", "is_name"]].assign(
        writers_l1=users[:, 0],
        writers_other=users[:, 1],
        per_1000_l1=per_1000[:, 0],
        per_1000_other=per_1000[:, 1],
        log_ratio=np.log2(smoothed[:, 0] / smoothed[:, 1]),
        p=p,
        q=false_discovery(p),
    )
    return Contrast(
        index.labels[own],
        None if against is None else index.labels[against],
        (int(side.sum()), int((~side).sum())),
        len(rows),
        rows.sort_values(["q", "p"], kind="stable", ignore_index=True),
        index.notes,
    )
