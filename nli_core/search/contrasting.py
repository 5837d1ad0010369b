"""The `Contrast` class: what one L1's writers use more, and less, than another's."""

from collections.abc import Mapping
from copy import copy
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from nli_core.analysis.inference.frequency import LEVEL, Cells, Surplus, false_discovery, users
from nli_core.errors import L1LensError, Option
from nli_core.features.catalogue import describe
from nli_core.features.terms import error_name
from nli_core.formatting.notation import p_value, signed
from nli_core.formatting.notebook import summary_html
from nli_core.formatting.wording import counted, listed
from nli_core.search.groups import Groups, OneOrMany
from nli_core.search.index import Index
from nli_core.search.inventory import FEWEST_WRITERS, KINDS, Inventory, errors_of, inventory_of
from nli_core.search.matching import NO_LAYER

Kind = Literal["words", "phrases", "function", "grammar", "errors"]


def in_words(row: Mapping[Any, Any]) -> str:
    """A row's feature in plain words."""
    if row["kind"] == "errors":
        return f"the learner error {row['feature']} ({error_name(row['feature'])})"
    if row["kind"] != "grammar":
        return f"“{row['feature']}”"
    family = "frame" if row["family"] == "tag" else row["family"]
    phrase = describe(family, row["feature"], examples=False).removeprefix("any ")
    if family == "dep-path" and phrase.split(" under ")[::-1] == row["feature"].split(" > "):
        return f"the parser's relation {phrase}"  # There are no plain words for this one.
    return phrase


class Contrast:
    """The result of `Run.contrast`, which describes the options.

    Attributes
    ----------
    l1, other : str
        The two sides. `other` is None where `l1` stands against all the rest.
    answer : str
        The finding, in one sentence.
    rows : DataFrame
        Every feature that was tested, the surest difference first: `family`, `feature`, `kind` and
        `is_name`; for each side the writers who use it (`writers_l1`, `writers_other`), their share
        (`share_l1`, `share_other`) and its rate (`per_1000_l1`, `per_1000_other`); `log_ratio`,
        which is log2 of the ratio of the rates with heavy users capped; and the test's `z`, `p` and
        `q`. `z` is above 0 where the test finds more use by `l1`.
    findings : DataFrame
        The rows with `q` below 0.05.
    writers : tuple of int
        How many writers each side has.
    tested : int
        How many tests `q` is corrected for.
    warnings, notes : list of str
        What could be mistaken for an effect of the L1; and which essays were left out.
    """

    def __init__(
        self,
        index: Index,
        l1: str,
        other: str | None = None,
        *,
        names: bool = False,
        adjust: OneOrMany = None,
    ) -> None:
        named = [l1] if other is None else [l1, other]
        self.groups = Groups(index, named, adjust=adjust)
        self.l1 = self.groups.names[0]
        self.other = None if other is None else self.groups.names[1]
        self.writers = tuple(_writers_of_each_side(self.groups))
        self.notes = self.groups.notes

        rows = _test_features(inventory_of(index), self.groups)
        if index.corrected.any():
            corrected = Groups(index, named, adjust=adjust, only_corrected=True)
            self.notes = corrected.notes
            if all(_writers_of_each_side(corrected)):
                rows = pd.concat([rows, _test_features(errors_of(index), corrected)])
        if not names:
            rows = rows[~rows["is_name"]]
        rows = rows.assign(q=false_discovery(rows["p"].to_numpy()))
        self.tested = len(rows)
        self.rows = rows.sort_values(["q", "p"], kind="stable", ignore_index=True)

    @property
    def warnings(self) -> list[str]:
        """What keeps the sides from being compared, and findings that their rates contradict."""
        warnings = self.groups.warnings
        findings = self.findings
        contradicted = findings[findings["z"] * findings["log_ratio"] < 0]
        if len(contradicted):
            features = listed([in_words(row) for row in contradicted.to_dict("records")])
            warnings.append(
                f"Among writers{self.groups.strata.alike}, the difference is the other way round "
                f"than the ratio of all essays shows for {features}."
            )
        return warnings

    @property
    def findings(self) -> pd.DataFrame:
        """The rows with q below 0.05."""
        return self.rows[self.rows["q"] < LEVEL]

    @property
    def answer(self) -> str:
        """The finding, in one sentence."""
        if self.groups.why_untestable:
            return self.groups.why_untestable
        if not self.tested:
            return f"Nothing is used by {FEWEST_WRITERS} writers or more, so nothing was tested."
        findings = self.findings
        others = f"{self.other or 'other'} writers{self.groups.strata.alike}"
        if findings.empty:
            return (
                f"No difference between {self.l1} and {others} stands out from noise, among "
                f"{len(self.rows):,} words and patterns."
            )
        # Words are named before punctuation and grammar, since they say more at a glance.
        is_worded = (findings["kind"] != "grammar") & findings["feature"].str[-1].str.isalnum()
        findings = pd.concat([findings[is_worded], findings[~is_worded]])
        clauses = []
        for direction, chosen in (("more", findings["z"] > 0), ("less", findings["z"] < 0)):
            examples = [in_words(row) for row in findings[chosen][:2].to_dict("records")]
            if examples:
                clauses.append(f"{direction} of {listed(examples)}")
        return (
            f"Against {others}, {self.l1} writers use {', and '.join(clauses)}: "
            f"{counted(len(findings), 'difference')} beyond noise, among {len(self.rows):,} tested."
        )

    def only(self, kind: Kind) -> Self:
        """The same contrast with the rows of one kind. `q` stays as it is.

        Parameters
        ----------
        kind : {"words", "phrases", "function", "grammar", "errors"}
            Content words; two or three words in a row; function words and punctuation; tags and
            relations; or the types of the corpus's corrections.

        Returns
        -------
        Contrast

        Raises
        ------
        L1LensError
            If there is no such kind, or `errors` is asked of a corpus without corrections.
        """
        if kind not in KINDS:
            known = f" one of {listed(KINDS, None, 'or')}."
            raise L1LensError(f"“{kind}” is not a kind of feature. Give ", Option("kind"), known)
        if kind == "errors" and not self.groups.index.corrected.any():
            raise L1LensError(NO_LAYER["error"])
        chosen = copy(self)
        chosen.rows = self.rows[self.rows["kind"] == kind].reset_index(drop=True)
        return chosen

    def table(self, most: int) -> list[list[str]]:
        """A header and the first rows, as text."""
        sides = [f"{name} writers" for name in (self.l1, self.other or "Other")]
        lines = [["Feature family", "Feature", *sides, "Log ratio", "q"]]
        for row in self.rows[:most].to_dict("records"):
            lines.append(
                [
                    row["family"],
                    row["feature"],
                    f"{row['writers_l1']:,} ({row['share_l1']:.0%})",
                    f"{row['writers_other']:,} ({row['share_other']:.0%})",
                    signed(row["log_ratio"], 2),
                    p_value(row["q"]),
                ]
            )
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
        return summary_html(title, [self.answer, *self.warnings, *self.notes], self.table(20))


def _essays_of_each_side(groups: Groups) -> np.ndarray:
    """Two rows of booleans, with a column per essay."""
    return np.array([(groups.of_essay == side) & (groups.words > 0) for side in (0, 1)])


def _writers_of_each_side(groups: Groups) -> list[int]:
    return [len(set(groups.index.writers[essays])) for essays in _essays_of_each_side(groups)]


def _test_features(inventory: Inventory, groups: Groups) -> pd.DataFrame:
    """A row of `Contrast.rows`, but for `q`, for each feature that enough writers use."""
    writers = groups.index.writers
    sides = _essays_of_each_side(groups)
    n_users = np.array([users(inventory.counts, writers, essays) for essays in sides])
    tested = np.flatnonzero(n_users.sum(axis=0) >= FEWEST_WRITERS)
    counts = inventory.counts[:, tested]
    n_users = n_users[:, tested]

    overall = Surplus(counts, Cells.of(groups.words, writers))
    within_strata = overall
    leaves_out_copies = groups.cells.words.sum() < groups.words.sum()
    if groups.strata.names or leaves_out_copies:
        within_strata = Surplus(counts, groups.cells)
    z, p = within_strata.test(sides[0], cautious=True)

    n_words = (sides @ groups.words)[:, None]
    n_writers = np.array(_writers_of_each_side(groups))[:, None]
    shares = n_users / n_writers
    per_1000 = 1000 * (sides @ counts) / n_words
    capped_hits = overall.cells.pick(sides.T).T @ overall.capped
    # One more hit, shared by the sides' sizes, keeps a ratio finite and leaves its sign alone.
    smoothed_rates = capped_hits / n_words + 1 / n_words.sum()
    return inventory.features.iloc[tested].assign(
        writers_l1=n_users[0],
        writers_other=n_users[1],
        share_l1=shares[0],
        share_other=shares[1],
        per_1000_l1=per_1000[0],
        per_1000_other=per_1000[1],
        log_ratio=np.log2(smoothed_rates[0] / smoothed_rates[1]),
        z=z,
        p=p,
    )
