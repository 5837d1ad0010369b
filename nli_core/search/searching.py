"""A query's answer: how often each L1 writes it, whether they differ, and the lines."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from nli_core.analysis.inference import frequency
from nli_core.analysis.inference.frequency import FEWEST_USERS, LEVEL
from nli_core.analysis.inference.strata import NOTHING, column_named, columns_of, strata_of
from nli_core.errors import L1LensError, Message, Option
from nli_core.notebook import card
from nli_core.search.index import Index
from nli_core.search.matching import find
from nli_core.search.query import parse_query
from nli_core.search.sides import REST, Names, Sides, Where, as_list, members
from nli_core.wording import counted, listed, p_text

MOST_LINES = 100_000
"""Beyond this many hits, `lines` and `forms` come from an even sample. The counts never do."""
ORDERS = ("essay", "mixed", "left", "match", "right")
_CONTEXT = 70
_SORTED_BY = 3
_PROLIFIC = 10


def rate_text(per_1000: float) -> str:
    """A rate to about three digits."""
    return f"{per_1000:,.{0 if per_1000 >= 100 else 1 if per_1000 >= 10 else 2}f}"


def in_figures(rates: pd.DataFrame) -> pd.DataFrame:
    """A table of `frequency.rates` as text: `count, rate, interval, users`."""
    rows = [
        (
            f"{row['hits']:,}",
            rate_text(row["per_1000"]),
            f"{rate_text(row['low'])} to {rate_text(row['high'])}",
            f"{row['writers_using']:,} of {row['writers']:,} "
            f"({row['writers_using'] / row['writers']:.0%})",
        )
        for row in rates.to_dict("records")
    ]
    return pd.DataFrame(rows, rates.index, ["count", "rate", "interval", "users"])


class Search:
    """The answer to a query. Writers are the units of every interval and test.

    `Searchable.search` describes the options.
    """

    def __init__(
        self, index: Index, query: str, where: Where = None, l1: Names = None, adjust: Names = None
    ) -> None:
        self.query, self._index = query, index
        matches = find(index, query)
        self.reading, self._absent = matches.reading, list(dict.fromkeys(matches.absent))
        """How the query was read, in words."""
        errors = "error" in parse_query(query).layers
        self._sides = sides = Sides(index, l1, where, adjust, corrected=errors)
        self.adjusted = sides.strata.names
        """The columns whose values writers must share to be compared in the test."""
        self._words, counts = sides.words, matches.counts
        if not self._words.all():
            counts *= np.repeat(self._words > 0, np.diff(index.bounds))
        self._hits = index.per_essay(counts)
        self.hits = int(self._hits.sum())
        starts = np.flatnonzero(counts)
        self._shared = self.hits - len(starts)
        if self.hits > MOST_LINES:
            kept = len(starts) * MOST_LINES // self.hits
            starts = starts[np.linspace(0, len(starts) - 1, kept).astype(np.int64)]
        self._starts, self._lengths = matches.spans(starts)
        self._essay = index.essay_at(self._starts)

        table = frequency.rates(self._hits, self._words, sides.group, index.writers)
        self.by_l1 = table.set_axis(pd.Index([sides.names[n] for n in table.index], name="l1"))
        """`hits, words, per_1000, low, high, writers, writers_using`, indexed by L1 or group."""
        self._difference = frequency.difference(self._hits, sides.group, sides.cells)
        self.p = self._difference.p
        """The test of whether the L1s differ at all."""

    @property
    def answer(self) -> str:
        """The finding, in one sentence."""
        table, users, sides = self.by_l1, int(self.by_l1["writers_using"].sum()), self._sides
        if not self.hits:
            return f"No match in {table['words'].sum():,} words."
        found = f"{counted(self.hits, 'hit')} by {counted(users, 'writer')}"
        if users < FEWEST_USERS or len(table) < 2:
            return f"Too few to compare the L1s: {found}."
        if sides.inseparable:
            return sides.inseparable
        if self.p >= LEVEL:
            overall = rate_text(1000 * self.hits / table["words"].sum())
            return (
                f"The differences between the L1s{sides.strata.alike} are within noise "
                f"({p_text(self.p)}): {found}, or {overall} per 1,000 words."
            )
        label, more = sides.names[self._difference.group], self._difference.z > 0
        rest = table.drop(index=label)
        own, others = table["per_1000"][label], 1000 * rest["hits"].sum() / rest["words"].sum()
        is_pair = len(rest) == 1 and rest.index[0] != REST
        against = f"{rest.index[0]} writers" if is_pair else "the others"
        proviso = "" if (own > others) == more else ", though the plain rates hide it"
        return (
            f"{label} writers use it {'more' if more else 'less'} than "
            f"{against}{sides.strata.alike}{proviso}: "
            f"{rate_text(own)} against {rate_text(others)} per 1,000 words ({p_text(self.p)})."
        )

    @cached_property
    def warnings(self) -> list[str]:
        """What could be mistaken for an effect of the L1."""
        found = [*self._sides.warnings, *self._other_causes()] if self.hits else []
        by_writer = np.bincount(self._index.writers, self._hits)
        if (own := int(by_writer.max())) >= _PROLIFIC:
            essays = (self._index.writers == by_writer.argmax()) & (self._hits > 0)
            label = self._sides.names[self._sides.group[essays][0]]
            total, writers = self.by_l1["hits"][label], self.by_l1["writers"][label]
            if writers >= _PROLIFIC and 2 * own >= total:
                found.append(
                    f"One writer has {own:,} of the {total:,} {label} hits. That raises the "
                    "rate, but counts for little in the test."
                )
        return found

    def _other_causes(self) -> Iterator[str]:
        """How the answer would change if other columns were adjusted for, or none."""
        essays, sides = self._index.essays, self._sides

        def p_within(strata: np.ndarray | int) -> float:
            return frequency.difference(self._hits, sides.group, sides.within(strata)).p

        if self.p >= LEVEL:
            if self.adjusted and not sides.inseparable and p_within(0) < LEVEL:
                yield (
                    f"The {listed(self.adjusted)} may explain why the rates differ: they stand out "
                    "from noise only when unlike essays are compared."
                )
            return
        for name in ("prompt", "level"):
            if name not in self.adjusted and essays[name].nunique(dropna=False) > 1:
                p = p_within(strata_of(essays, [NOTHING, *self.adjusted, name]).codes)
                if p >= LEVEL:
                    yield Message(
                        f"The {name} may explain this difference. Name it in ",
                        Option("adjust"),
                        f", and there is no finding ({p_text(p)}).",
                    )

    def per_essay(self) -> pd.DataFrame:
        """`id, writer, l1, hits, words, prompt, level` and the kept columns, for a mixed model.

        Essays without a hit have a row too. Where groups were named, `group` comes last.
        """
        essays, sides = self._index.essays, self._sides
        table = essays[["id", "writer", "gold"]].rename(columns={"gold": "l1"})
        table, chosen = table.assign(hits=self._hits, words=self._words), sides.group >= 0
        return self._described(table[chosen].reset_index(drop=True), np.flatnonzero(chosen))

    def _described(self, table: pd.DataFrame, essays: np.ndarray) -> pd.DataFrame:
        """`table`, whose rows are about `essays`, with all that is known of those."""
        columns = {name: own.to_numpy() for name, own in columns_of(self._index.essays).items()}
        taken = {*table, "group"} if self._sides.is_grouped else set(table)
        about = {f"{n} (kept)" if n in taken else n: own[essays] for n, own in columns.items()}
        if self._sides.is_grouped:
            about["group"] = np.array(self._sides.names, object)[self._sides.group[essays]]
        return table.join(pd.DataFrame(about))

    @property
    def notes(self) -> list[str]:
        """What a reader of the counts should know."""
        found = list(self._sides.notes)
        if self._absent:
            found.append(f"No essay has {listed(self._absent)}.")
        if self._shared > 0:
            found.append(
                f"Every stretch that fits is a hit, so {self._shared:,} of them start at the same "
                "word as a shorter one."
            )
        if self.hits > MOST_LINES:
            found.append(f"Lines and forms come from an even sample of {len(self._starts):,} hits.")
        return found

    def split(self, by: str | Sequence[str]) -> pd.DataFrame:
        """The rows of `by_l1` for each value of `level`, `prompt` or a kept column.

        They come after the columns `value` and `l1`, and where `l1` is missing cover all L1s.
        Blanks are a value of their own, so the rows add up to the whole. Several columns are
        crossed, as in `B1 / travel`.
        """
        sides, words = self._sides, self._words
        asked = dict.fromkeys(column_named(name, sides.slices, "by") for name in as_list(by))
        crossed = pd.DataFrame({name: sides.slices[name] for name in asked})
        codes = crossed.groupby(list(asked), observed=True).ngroup().to_numpy()
        values = crossed.iloc[np.unique(codes, return_index=True)[1]].to_numpy()
        names = np.array([None, *sides.names], object)
        groups = (codes * len(names) + own for own in (0, sides.group + 1))
        parts = [frequency.rates(self._hits, words, one, self._index.writers) for one in groups]
        table = pd.concat(parts).sort_index()
        value, l1 = np.divmod(table.index.to_numpy(), len(names))
        table.insert(0, "l1", names[l1])
        table.insert(0, "value", [" / ".join(values[code]) for code in value])
        return table.reset_index(drop=True)

    @cached_property
    def _forms(self) -> tuple[np.ndarray, np.ndarray]:
        """Each line's form as a number, and each form's first line."""
        codes = self._index.columns["word"].codes
        form = np.zeros(len(self._starts), np.int64)
        for step in range(self._lengths.max(initial=0)):
            word = (codes.take(self._starts + step, mode="clip") + 1) * (step < self._lengths)
            form = pd.factorize(form << 32 | word)[0]
        return form, np.unique(form, return_index=True)[1]

    def forms(self, l1: str | None = None, most: int | None = None) -> pd.DataFrame:
        """`form, hits, writers`: the stretches that matched, the commonest first."""
        (form, first), rows, index = self._forms, self._rows(l1), self._index
        found = pd.DataFrame({"form": form[rows], "writer": index.writers[self._essay[rows]]})
        table = found.groupby("form")["writer"].agg(hits="size", writers="nunique")
        table = table.sort_values(["hits", "writers"], ascending=False, kind="stable")[:most]
        words, lines = index.columns["word"], first[table.index]
        spelled = [
            "".join(
                " " * (not index.glued[at]) + words.shown[words.codes[at]]
                for at in range(start, start + length)
            ).lstrip()
            for start, length in zip(self._starts[lines], self._lengths[lines], strict=True)
        ]
        return table.set_axis(pd.Index(spelled, name="form", dtype=str)).reset_index()

    def _rows(self, l1: str | None) -> np.ndarray:
        if l1 is None:
            return np.arange(len(self._starts))
        if l1 in (names := self._sides.names):
            return np.flatnonzero(self._sides.group[self._essay] == names.index(l1))
        own = self._index.essays["gold"].isin(members(l1, self._index.labels))
        return np.flatnonzero(own.to_numpy()[self._essay])

    def n_lines(self, l1: str | None = None) -> int:
        """How many lines there are."""
        return len(self._rows(l1))

    def lines(
        self, l1: str | None = None, order: str = "essay", rows: slice = slice(None)
    ) -> pd.DataFrame:
        """The concordance: `id, l1, writer, before, match, after, start, end`.

        Where the corpus has corrections, `correction` is the match as corrected and `error` the
        types, or both are missing. The prompt, the level and the kept columns come last.

        `order` is `essay`, `left`, `match`, `right`, or `mixed`, which deals out a line from each
        essay in turn. The text is the essay's own, and `match` is its characters `start:end`.
        """
        chosen, index = self._sorted(self._rows(l1), order)[rows], self._index
        starts, ends = self._characters(chosen).T
        essays = index.essays.iloc[self._essay[chosen]]
        places = zip(self._essay[chosen].tolist(), starts.tolist(), ends.tolist(), strict=True)
        parts = [_line(index.texts[essay], start, end) for essay, start, end in places]
        about = essays[["id", "gold", "writer"]].rename(columns={"gold": "l1"})
        text = pd.DataFrame(parts, columns=["before", "match", "after"], dtype=str)
        table = about.reset_index(drop=True).join(text).assign(start=starts, end=ends)
        if index.corrected.any():
            both = [self._corrected(row) for row in chosen]
            table = table.join(pd.DataFrame(both, columns=["correction", "error"], dtype="str"))
        return self._described(table, self._essay[chosen])

    def _corrected(self, row: int) -> tuple[str | None, str | None]:
        """A line's match as it was corrected, and the types of the edits that start in it."""
        index, first = self._index, self._starts[row]
        stop, text = first + self._lengths[row], index.texts[self._essay[row]]
        low, high = (bisect_left(index.edits, at, key=itemgetter(0)) for at in (first, stop))
        if not (edits := [edit for *_, edit in index.edits[low:high]]):
            return None, None
        at, pieces = index.spans[first, 0], []
        for edit in edits:
            pieces += [text[at : edit.start], edit.correction or "", " " * (edit.start == edit.end)]
            at = edit.end
        pieces.append(text[at : index.spans[stop - 1, 1]])
        return " ".join("".join(pieces).split()), " ".join(edit.type for edit in edits)

    def marks(self, essay_id: str) -> list[tuple[int, int]]:
        """The characters of each line's match in one essay."""
        own = (self._index.essays["id"] == essay_id).to_numpy()[self._essay]
        return [(start, end) for start, end in self._characters(np.flatnonzero(own)).tolist()]

    def _characters(self, rows: np.ndarray) -> np.ndarray:
        first, spans = self._starts[rows], self._index.spans
        return np.column_stack([spans[first, 0], spans[first + self._lengths[rows] - 1, 1]])

    def _sorted(self, rows: np.ndarray, order: str) -> np.ndarray:
        if order not in ORDERS:
            raise L1LensError(
                f"Lines cannot be sorted by “{order}”. Use {listed(ORDERS, None, 'or')}."
            )
        if order == "essay":
            return rows
        index, essay, starts = self._index, self._essay[rows], self._starts[rows]
        if order == "mixed":
            within, among = np.random.default_rng(0).random((2, len(rows)))
            turn = np.arange(len(rows)) - np.searchsorted(essay, essay)
            return rows[np.argsort(essay + within)][np.argsort(turn + among)]
        origin = {"left": starts - 1, "match": starts, "right": starts + self._lengths[rows]}[order]
        places = origin + np.arange(_SORTED_BY)[:, None] * (-1 if order == "left" else 1)
        inside = (places >= index.bounds[essay]) & (places < index.bounds[essay + 1])
        words = index.columns["word"]
        keys = np.where(inside, words.ranks[words.codes.take(places, mode="clip")], -1)
        return rows[np.lexsort(keys[::-1])]

    def table(self, by: Sequence[str] = ()) -> list[list[str]]:
        """A header and the rows of `by_l1` or of a `split`, as text."""
        rates = self.split(by) if by else self.by_l1.sort_values("per_1000")[::-1].reset_index()
        rows = rates.filter(["value", "l1"]).fillna("all").join(in_figures(rates))
        header = ["L1", "Hits", "Per 1,000 words", "95% interval", "Writers who use it"]
        return [[" / ".join(dict.fromkeys(by))] * bool(by) + header, *rows.to_numpy().tolist()]

    def to_dict(self, by: Sequence[str] = ()) -> dict[str, Any]:
        """What `l1lens search --json` prints."""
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
        return card(
            f"Search: {self.query}",
            [self.reading, self.answer, *self.warnings, *self.notes],
            self.table(),
            [list(map(str.capitalize, lines)), *lines.to_numpy().tolist()],
        )


def _line(text: str, start: int, end: int) -> tuple[str, str, str]:
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    if start > _CONTEXT:  # Leave no piece of a word at either end.
        before = before.split(" ", 1)[-1]
    if end + _CONTEXT < len(text):
        after = after.rsplit(" ", 1)[0] or after
    return before, text[start:end], after
