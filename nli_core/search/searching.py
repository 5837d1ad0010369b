"""The `Search` class: how often each L1 writes what a query asks for, and whether they differ."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from nli_core.analysis.inference import frequency
from nli_core.analysis.inference.frequency import FEWEST_USERS, LEVEL
from nli_core.analysis.inference.strata import NOTHING, column_named, columns_of, strata_of
from nli_core.errors import Message, Option
from nli_core.formatting.notebook import summary_html
from nli_core.formatting.wording import counted, listed, p_text
from nli_core.search.concordance import Concordance
from nli_core.search.groups import REST, Groups, OneOrMany, Where, as_list, l1s_of_group
from nli_core.search.index import Index
from nli_core.search.matching import find
from nli_core.search.query import parse_query

Order = Literal["essay", "mixed", "left", "match", "right"]

MOST_LINES = 100_000
"""Beyond this many hits, `lines` and `forms` come from an even sample. The counts never do."""

_MANY = 10
"""A writer with this many hits, in a group with this many writers, may be worth a warning."""


def rate_text(per_1000: float) -> str:
    """A rate to about three digits."""
    if per_1000 >= 100:
        return f"{per_1000:,.0f}"
    return f"{per_1000:.1f}" if per_1000 >= 10 else f"{per_1000:.2f}"


def in_figures(rates: pd.DataFrame) -> pd.DataFrame:
    """A table of `frequency.rates` as text: `count, rate, interval, users`."""
    rows = []
    for row in rates.to_dict("records"):
        interval = f"{rate_text(row['low'])} to {rate_text(row['high'])}"
        share = row["writers_using"] / row["writers"]
        users = f"{row['writers_using']:,} of {row['writers']:,} ({share:.0%})"
        rows.append((f"{row['hits']:,}", rate_text(row["per_1000"]), interval, users))
    return pd.DataFrame(rows, rates.index, ["count", "rate", "interval", "users"])


class Search:
    """The result of `Run.search`, which describes the options.

    Writers are the units of every interval and test.

    Attributes
    ----------
    query : str
        The query as it was typed.
    reading : str
        How the query was read, in words.
    answer : str
        The finding, in one sentence.
    hits : int
        The number of matches.
    by_l1 : DataFrame
        A row per L1 or group, with `hits`, `words`, `per_1000`, its 95% interval `low` and `high`,
        `writers` and `writers_using`.
    p : float
        The p-value of the test of whether the L1s differ at all.
    adjusted : list of str
        The columns whose values writers must share to be compared in that test.
    warnings, notes : list of str
        What could be mistaken for an effect of the L1; and what else a reader should know.
    """

    def __init__(
        self,
        index: Index,
        query: str,
        where: Where = None,
        l1: OneOrMany = None,
        adjust: OneOrMany = None,
    ) -> None:
        self.query = query
        self._index = index
        matches = find(index, query)
        self.reading = matches.reading
        self._absent_words = list(dict.fromkeys(matches.absent))

        asks_for_errors = "error" in parse_query(query).layers
        groups = Groups(index, l1, where, adjust, only_corrected=asks_for_errors)
        self._groups = groups
        self.adjusted = groups.strata.names

        hits_per_token = matches.counts
        if not groups.words.all():
            hits_per_token *= np.repeat(groups.words > 0, np.diff(index.bounds))
        self._hits_per_essay = index.per_essay(hits_per_token)
        self.hits = int(self._hits_per_essay.sum())

        starts = np.flatnonzero(hits_per_token)
        self._n_with_same_start = self.hits - len(starts)
        if self.hits > MOST_LINES:
            n_sampled = len(starts) * MOST_LINES // self.hits
            starts = starts[np.linspace(0, len(starts) - 1, n_sampled).astype(np.int64)]
        self._concordance = Concordance(index, *matches.spans(starts))

        rates = self._rates(groups.of_essay)
        names = [groups.names[place] for place in rates.index]
        self.by_l1 = rates.set_axis(pd.Index(names, name="l1"))
        self._difference = frequency.difference(self._hits_per_essay, groups.of_essay, groups.cells)
        self.p = self._difference.p

    @property
    def answer(self) -> str:
        """The finding, in one sentence."""
        if not self.hits:
            return f"No match in {self.by_l1['words'].sum():,} words."
        users = int(self.by_l1["writers_using"].sum())
        found = f"{counted(self.hits, 'hit')} by {counted(users, 'writer')}"
        if users < FEWEST_USERS or len(self.by_l1) < 2:
            return f"Too few to compare the L1s: {found}."
        if self._groups.why_untestable:
            return self._groups.why_untestable
        if self.p < LEVEL:
            return self._group_that_stands_out()
        return (
            f"The differences between the L1s{self._groups.strata.alike} are within noise "
            f"({p_text(self.p)}): {found}, or {rate_text(_joint_rate(self.by_l1))} per 1,000 words."
        )

    @cached_property
    def warnings(self) -> list[str]:
        """What could be mistaken for an effect of the L1."""
        if not self.hits:
            return []
        return [*self._groups.warnings, *self._other_causes(), *self._dominant_writer()]

    @property
    def notes(self) -> list[str]:
        """What a reader of the counts should know."""
        notes = list(self._groups.notes)
        if self._absent_words:
            notes.append(f"No essay has {listed(self._absent_words)}.")
        if self._n_with_same_start > 0:
            notes.append(
                f"Every stretch that fits is a hit, so {self._n_with_same_start:,} of them start "
                "at the same word as a shorter one."
            )
        if self.hits > MOST_LINES:
            n_lines = len(self._concordance)
            notes.append(f"Lines and forms come from an even sample of {n_lines:,} hits.")
        return notes

    def per_essay(self) -> pd.DataFrame:
        """The counts with a row per essay, as a mixed model needs them.

        Returns
        -------
        DataFrame
            `id, writer, l1, hits, words, prompt, level`, the kept columns and, where groups were
            named, `group`. Essays without a hit have a row too.
        """
        table = self._index.essays[["id", "writer", "gold"]].rename(columns={"gold": "l1"})
        table = table.assign(hits=self._hits_per_essay, words=self._groups.words)
        essays = np.flatnonzero(self._groups.of_essay >= 0)
        return self._with_essay_columns(table.iloc[essays].reset_index(drop=True), essays)

    def split(self, by: str | Sequence[str]) -> pd.DataFrame:
        """The rates for each value of a column.

        Parameters
        ----------
        by : str or list of str
            `level`, `prompt` or a kept column. Several are crossed, as in `B1 / travel`.

        Returns
        -------
        DataFrame
            `value` and `l1`, then the columns of `by_l1`. A row whose `l1` is missing covers all
            L1s. Blanks are a value of their own, so the rows add up to the whole.

        Raises
        ------
        L1LensError
            If the essays have no such column.
        """
        columns = self._groups.split_columns
        asked = list(dict.fromkeys(column_named(name, columns, "by") for name in as_list(by)))
        crossed = pd.DataFrame({name: columns[name] for name in asked})
        value_of_essay = crossed.groupby(asked, observed=True).ngroup().to_numpy()
        _, first_essays = np.unique(value_of_essay, return_index=True)
        value_names = [" / ".join(parts) for parts in crossed.iloc[first_essays].to_numpy()]

        # Each pair of a value and an L1 gets a number. The L1 in place 0 stands for all of them.
        l1_names = np.array([None, *self._groups.names], object)
        for_all_l1s = value_of_essay * len(l1_names)
        for_own_l1 = for_all_l1s + self._groups.of_essay + 1
        table = pd.concat([self._rates(for_all_l1s), self._rates(for_own_l1)]).sort_index()
        values, l1s = np.divmod(table.index.to_numpy(), len(l1_names))
        table.insert(0, "l1", l1_names[l1s])
        table.insert(0, "value", [value_names[value] for value in values])
        return table.reset_index(drop=True)

    def forms(self, l1: str | None = None, most: int | None = None) -> pd.DataFrame:
        """The stretches of words that matched, the commonest first.

        Parameters
        ----------
        l1 : str, optional
            Count only in the essays of this L1 or group.
        most : int, optional
            Return only this many forms.

        Returns
        -------
        DataFrame
            `form, hits, writers`.
        """
        return self._concordance.forms(self._rows_of(l1), most)

    def n_lines(self, l1: str | None = None) -> int:
        """How many rows `lines` has for an L1 or group, or for all."""
        return len(self._rows_of(l1))

    def lines(
        self, l1: str | None = None, order: Order = "essay", rows: slice = slice(None)
    ) -> pd.DataFrame:
        """The concordance: each hit with the text around it.

        Parameters
        ----------
        l1 : str, optional
            List only the hits of this L1 or group.
        order : {"essay", "mixed", "left", "match", "right"}, default="essay"
            As in the corpus; a line from each essay in turn; or alphabetically by the words to the
            left of the hit, in it, or to its right.
        rows : slice, optional
            Return only these of the sorted lines.

        Returns
        -------
        DataFrame
            `id, l1, writer, before, match, after, start, end`, where `match` is the characters
            `start:end` of the essay. If the corpus has corrections, `correction` is the match as
            corrected and `error` their types. The prompt, the level and the kept columns come last.
        """
        chosen = self._concordance.sorted(self._rows_of(l1), order)[rows]
        table = self._concordance.lines(chosen)
        return self._with_essay_columns(table, self._concordance.essays[chosen])

    def marks(self, essay_id: str) -> list[tuple[int, int]]:
        """The first and the end character of each hit in one essay."""
        is_that_essay = (self._index.essays["id"] == essay_id).to_numpy()
        rows = np.flatnonzero(is_that_essay[self._concordance.essays])
        return [(start, end) for start, end in self._concordance.characters(rows).tolist()]

    def table(self, by: Sequence[str] = ()) -> list[list[str]]:
        """A header and the rows of `by_l1`, or of a `split`, as text."""
        header = ["L1", "Hits", "Per 1,000 words", "95% interval", "Writers who use it"]
        if by:
            header.insert(0, " / ".join(dict.fromkeys(by)))
            rates = self.split(by)
        else:
            rates = self.by_l1.sort_values("per_1000")[::-1].reset_index()
        rows = rates.filter(["value", "l1"]).fillna("all").join(in_figures(rates))
        return [header, *rows.to_numpy().tolist()]

    def to_dict(self, by: Sequence[str] = ()) -> dict[str, Any]:
        """What `l1lens search --json` prints. `by` adds the rows of that `split`."""
        record = {"query": self.query, "hits": self.hits, "p": self.p}
        record["by_l1"] = self.by_l1.to_dict("index")
        if by:
            split = self.split(by).astype(object)
            record["split"] = split.where(split.notna(), None).to_dict("records")
        return record

    def __repr__(self) -> str:
        return f"<Search {self.query!r}: {self.answer}>"

    def _repr_html_(self) -> str:
        lines = self.lines(None, "mixed", slice(10))
        lines = lines.filter(["l1", "before", "match", "correction", "after"]).fillna("")
        header = [str(column).capitalize() for column in lines]
        return summary_html(
            f"Search: {self.query}",
            [self.reading, self.answer, *self.warnings, *self.notes],
            self.table(),
            [header, *lines.to_numpy().tolist()],
        )

    def _rates(self, row_of_essay: np.ndarray) -> pd.DataFrame:
        """The rates of the sets of essays that have the same number in `row_of_essay`."""
        words = self._groups.words
        return frequency.rates(self._hits_per_essay, words, row_of_essay, self._index.writers)

    def _group_that_stands_out(self) -> str:
        name = self._groups.names[self._difference.group]
        uses_more = self._difference.z > 0
        rest = self.by_l1.drop(index=name)
        own_rate = self.by_l1["per_1000"][name]
        rest_rate = _joint_rate(rest)
        is_pair = len(rest) == 1 and rest.index[0] != REST
        against = f"{rest.index[0]} writers" if is_pair else "the others"
        rates_agree = (own_rate > rest_rate) == uses_more
        proviso = "" if rates_agree else ", though the plain rates hide it"
        return (
            f"{name} writers use it {'more' if uses_more else 'less'} than "
            f"{against}{self._groups.strata.alike}{proviso}: {rate_text(own_rate)} against "
            f"{rate_text(rest_rate)} per 1,000 words ({p_text(self.p)})."
        )

    def _p_within(self, strata: np.ndarray | int) -> float:
        """The p-value if writers were compared within other strata."""
        cells = self._groups.cells_within(strata)
        return frequency.difference(self._hits_per_essay, self._groups.of_essay, cells).p

    def _other_causes(self) -> Iterator[str]:
        """Warnings of how the answer would change if other columns were adjusted for, or none."""
        if self.p >= LEVEL:
            if self.adjusted and not self._groups.why_untestable and self._p_within(0) < LEVEL:
                yield (
                    f"The {listed(self.adjusted)} may explain why the rates differ: they stand out "
                    "from noise only when unlike essays are compared."
                )
            return
        essays = self._index.essays
        for name in ("prompt", "level"):
            if name in self.adjusted or essays[name].nunique(dropna=False) < 2:
                continue
            p = self._p_within(strata_of(essays, [NOTHING, *self.adjusted, name]).codes)
            if p >= LEVEL:
                yield Message(
                    f"The {name} may explain this difference. Name it in ",
                    Option("adjust"),
                    f", and there is no finding ({p_text(p)}).",
                )

    def _dominant_writer(self) -> Iterator[str]:
        """A warning if one writer has half the hits of a large group."""
        hits_per_writer = np.bincount(self._index.writers, self._hits_per_essay)
        most_hits = int(hits_per_writer.max())
        is_theirs = self._index.writers == hits_per_writer.argmax()
        their_essays = is_theirs & (self._hits_per_essay > 0)
        name = self._groups.names[self._groups.of_essay[their_essays][0]]
        group_hits = self.by_l1["hits"][name]
        group_writers = self.by_l1["writers"][name]
        if most_hits >= _MANY and group_writers >= _MANY and 2 * most_hits >= group_hits:
            yield (
                f"One writer has {most_hits:,} of the {group_hits:,} {name} hits. That raises the "
                "rate, but counts for little in the test."
            )

    def _with_essay_columns(self, table: pd.DataFrame, essays: np.ndarray) -> pd.DataFrame:
        """`table`, whose rows are about `essays`, with their prompt, level, kept columns, group."""
        groups = self._groups
        taken = {*table, "group"} if groups.were_named else set(table)
        added = {}
        for name, column in columns_of(self._index.essays).items():
            title = f"{name} (kept)" if name in taken else name
            added[title] = column.to_numpy()[essays]
        if groups.were_named:
            added["group"] = np.array(groups.names, object)[groups.of_essay[essays]]
        return table.join(pd.DataFrame(added))

    def _rows_of(self, l1: str | None) -> np.ndarray:
        """The rows of the concordance for one of the compared groups, any other L1s, or all."""
        if l1 is None:
            return np.arange(len(self._concordance))
        if l1 in self._groups.names:
            chosen = self._groups.of_essay == self._groups.names.index(l1)
        else:
            l1s = l1s_of_group(l1, self._index.labels)
            chosen = self._index.essays["gold"].isin(l1s).to_numpy()
        return np.flatnonzero(chosen[self._concordance.essays])


def _joint_rate(rates: pd.DataFrame) -> float:
    """The hits per 1,000 words of all the rows together."""
    return 1000 * rates["hits"].sum() / rates["words"].sum()
