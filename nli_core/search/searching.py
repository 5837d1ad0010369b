"""A query's answer: how often each L1 writes it, whether they differ, and the lines."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nli_core.analysis.inference import frequency
from nli_core.analysis.inference.frequency import FEWEST_USERS, LEVEL
from nli_core.analysis.mistakes.kept_columns import kept_columns
from nli_core.analysis.mistakes.slices import natural_order
from nli_core.errors import L1LensError
from nli_core.notebook import card
from nli_core.search.index import Index, place_of
from nli_core.search.matching import find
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


def categories(essays: pd.DataFrame) -> dict[str, pd.Categorical]:
    """What essays can be split by: level, prompt and kept columns, where they vary."""
    found = {}
    for name in ("level", "prompt"):
        values = natural_order(essays[name])
        found[name] = pd.Categorical(essays[name], values, ordered=True)
    for kept, column in kept_columns(essays).items():
        found[f"{kept} (kept)" if kept in found else str(kept)] = pd.Categorical(column)
    return {name: column for name, column in found.items() if len(column.dropna().unique()) > 1}


class Search:
    """The answer to a query. Writers are the units of every interval and test.

    `where` keeps to essays with given values, such as `{"level": "B2"}`.
    """

    def __init__(self, index: Index, query: str, where: Mapping[str, str] | None = None) -> None:
        self.query, self._index = query, index
        matches = find(index, query)
        self._absent = list(dict.fromkeys(matches.absent))
        chosen = np.ones(len(index.essays), bool)
        for name, value in (where or {}).items():
            if value not in (column := self._column(name)).categories:
                known = listed(list(column.categories), 20)
                raise L1LensError(f"No essay has the {name} “{value}”. The values are {known}.")
            chosen &= column == value
        counts = matches.counts
        if not chosen.all():
            counts *= np.repeat(chosen, np.diff(index.bounds))
        self._words = index.essays["words"].to_numpy() * chosen
        self._hits = index.per_essay(counts) * (self._words > 0)
        self.hits = int(self._hits.sum())
        starts = np.flatnonzero(counts)
        self._shared = self.hits - len(starts)
        if self.hits > MOST_LINES:
            kept = len(starts) * MOST_LINES // self.hits
            starts = starts[np.linspace(0, len(starts) - 1, kept).astype(np.int64)]
        self._starts, self._lengths = matches.spans(starts)
        self._essay = np.searchsorted(index.bounds, self._starts, "right") - 1

        table = frequency.rates(self._hits, self._words, index.l1, index.writers)
        self.by_l1 = table.set_axis(pd.Index([index.labels[n] for n in table.index], name="l1"))
        """`hits, words, per_1000, low, high, writers, writers_using`, indexed by L1."""
        self._own_hits = np.bincount(index.writers, self._hits)
        own_words = np.bincount(index.writers, self._words)
        self._difference = frequency.difference(self._own_hits, own_words, index.l1_of_writer)
        self.p = self._difference.p
        """The test of whether the L1s differ at all."""

    def _column(self, name: str) -> pd.Categorical:
        if name not in (known := self._categories):
            choice = f"Choose {' or '.join(known)}." if known else "They have nothing to split by."
            raise L1LensError(f"The essays do not differ in “{name}”. {choice}")
        return known[name]

    @cached_property
    def _categories(self) -> dict[str, pd.Categorical]:
        return categories(self._index.essays)

    @property
    def answer(self) -> str:
        """The finding, in one sentence."""
        table, users = self.by_l1, int(self.by_l1["writers_using"].sum())
        if not self.hits:
            return f"No match in {table['words'].sum():,} words."
        found = f"{counted(self.hits, 'hit')} by {counted(users, 'writer')}"
        if users < FEWEST_USERS or len(table) < 2:
            return f"Too few to compare the L1s: {found}."
        if self.p >= LEVEL:
            overall = rate_text(1000 * self.hits / table["words"].sum())
            return (
                f"The differences between the L1s are within noise ({p_text(self.p)}): "
                f"{found}, or {overall} per 1,000 words."
            )
        label, more = self._index.labels[self._difference.group], self._difference.z > 0
        rest = table.drop(index=label)
        own, others = table["per_1000"][label], 1000 * rest["hits"].sum() / rest["words"].sum()
        proviso = "" if (own > others) == more else ", once a few heavy users are capped"
        return (
            f"{label} writers use it {'more' if more else 'less'} than the others{proviso}: "
            f"{rate_text(own)} against {rate_text(others)} per 1,000 words ({p_text(self.p)})."
        )

    @cached_property
    def warnings(self) -> list[str]:
        """What could be mistaken for an effect of the L1."""
        index, found = self._index, []
        for name in ("prompt", "level") if self.p < LEVEL else ():
            column = index.essays[name]
            if frequency.explains(self._hits, self._words, index.l1, index.writers, column):
                found.append(
                    f"The {name} explains this difference as well as the L1 does: among essays of "
                    f"the same {name}, much of it is gone."
                )
        most = int(self._own_hits.argmax())
        label, own = index.labels[index.l1_of_writer[most]], int(self._own_hits[most])
        if own >= _PROLIFIC and self.by_l1["writers"][label] >= _PROLIFIC:
            total = self.by_l1["hits"][label]
            if 2 * own >= total:
                found.append(
                    f"One writer has {own:,} of the {total:,} {label} hits. That raises the "
                    "rate, but counts for little in the test."
                )
        return found

    @property
    def notes(self) -> list[str]:
        """What a reader of the counts should know."""
        found = list(self._index.notes)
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

    def split(self, by: str) -> pd.DataFrame:
        """The rows of `by_l1` for each value of `level`, `prompt` or a kept column.

        They come after the columns `value` and `l1`, and where `l1` is missing cover all L1s.
        """
        column, index = self._column(by), self._index
        words, codes = self._words * (column.codes >= 0), column.codes.astype(np.int64)
        names = np.array([None, *index.labels], object)
        groups = (codes * len(names) + own for own in (0, index.l1 + 1))
        parts = [frequency.rates(self._hits, words, group, index.writers) for group in groups]
        table = pd.concat(parts).sort_index()
        value, l1 = np.divmod(table.index.to_numpy(), len(names))
        table.insert(0, "l1", names[l1])
        table.insert(0, "value", column.categories[value])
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
        return np.flatnonzero(self._index.l1[self._essay] == place_of(l1, self._index.labels))

    def n_lines(self, l1: str | None = None) -> int:
        """How many lines there are."""
        return len(self._rows(l1))

    def lines(
        self, l1: str | None = None, order: str = "essay", rows: slice = slice(None)
    ) -> pd.DataFrame:
        """The concordance: `id, l1, writer, before, match, after, start, end`.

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
        return about.reset_index(drop=True).join(text).assign(start=starts, end=ends)

    def marks(self, essay_id: str) -> list[tuple[int, int]]:
        """The characters of each line's match in one essay."""
        own = (self._index.essays["id"] == essay_id).to_numpy()[self._essay]
        return [(start, end) for start, end in self._characters(np.flatnonzero(own)).tolist()]

    def _characters(self, rows: np.ndarray) -> np.ndarray:
        first, spans = self._starts[rows], self._index.spans
        return np.column_stack([spans[first, 0], spans[first + self._lengths[rows] - 1, 1]])

    def _sorted(self, rows: np.ndarray, order: str) -> np.ndarray:
        if order not in ORDERS:
            raise L1LensError(f"Lines cannot be sorted by “{order}”. Use {', '.join(ORDERS)}.")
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

    def to_dict(self) -> dict[str, Any]:
        """What `l1lens search --json` prints."""
        by_l1 = self.by_l1.to_dict("index")
        return {"query": self.query, "hits": self.hits, "p": self.p, "by_l1": by_l1}

    def __repr__(self) -> str:
        return f"<Search {self.query!r}: {self.answer}>"

    def _repr_html_(self) -> str:
        lines = self.lines(None, "mixed", slice(10))[["l1", "before", "match", "after"]]
        return card(
            f"Search: {self.query}",
            [self.answer, *self.warnings, *self.notes],
            [["L1", *RATE_HEADERS], *rate_rows(self.by_l1.sort_values("per_1000")[::-1])],
            [["L1", "Before", "Match", "After"], *lines.to_numpy().tolist()],
        )


RATE_HEADERS = ["Hits", "Per 1,000 words", "95% interval", "Writers who use it"]


def rate_rows(table: pd.DataFrame) -> list[list[str]]:
    """A table of rates as text: each row's index, and then `RATE_HEADERS`."""
    return [
        [
            str(name),
            f"{row['hits']:,}",
            rate_text(row["per_1000"]),
            f"{rate_text(row['low'])} to {rate_text(row['high'])}",
            f"{row['writers_using']:,} of {row['writers']:,} "
            f"({row['writers_using'] / row['writers']:.0%})",
        ]
        for name, row in zip(table.index, table.to_dict("records"), strict=True)
    ]


def _line(text: str, start: int, end: int) -> tuple[str, str, str]:
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    if start > _CONTEXT:  # Leave no piece of a word at either end.
        before = before.split(" ", 1)[-1]
    if end + _CONTEXT < len(text):
        after = after.rsplit(" ", 1)[0] or after
    return before, text[start:end], after
