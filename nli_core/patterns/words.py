"""The `Word` class: one token of a parsed text, with ways to reach the tokens around it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nli_core.search.tokens import TokenTable


@dataclass(frozen=True)
class Essay:
    """One of the texts in a table of tokens."""

    table: TokenTable
    number: int

    @property
    def text(self) -> str:
        """The text as the user gave it."""
        return self.table.texts[self.number]

    @cached_property
    def tokens(self) -> range:
        """The places of its tokens in the table."""
        return range(self.table.bounds[self.number], self.table.bounds[self.number + 1])

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """Its words, in small letters."""
        column = self.table.columns["word"]
        codes = column.codes[self.tokens.start : self.tokens.stop].tolist()
        return frozenset(column.shown[code] for code in codes)


@dataclass(frozen=True)
class Word:
    """The token at a `place` in the table that holds an essay."""

    essay: Essay
    place: int

    @property
    def start(self) -> int:
        """Where its characters start in the essay."""
        return int(self.essay.table.spans[self.place, 0])

    @property
    def end(self) -> int:
        """Where they end."""
        return int(self.essay.table.spans[self.place, 1])

    @property
    def text(self) -> str:
        """The token as it was typed."""
        return self.essay.text[self.start : self.end]

    @property
    def lower(self) -> str:
        """The token in small letters, with plain apostrophes."""
        return self._attribute("word")

    @property
    def lemma(self) -> str:
        """The parser's lemma, in small letters."""
        return self._attribute("lemma")

    @property
    def pos(self) -> str:
        """The universal part of speech."""
        return self._attribute("pos")

    @property
    def tag(self) -> str:
        """The Penn tag."""
        return self._attribute("tag")

    @property
    def relation(self) -> str:
        """How it depends on its head."""
        return self._attribute("dep")

    @property
    def glued(self) -> bool:
        """Whether no space comes before it."""
        return bool(self.essay.table.glued[self.place])

    @property
    def before(self) -> "Word | None":
        """The previous token of its sentence."""
        if self.place == 0 or self.essay.table.room[self.place - 1] == 1:
            return None
        return Word(self.essay, self.place - 1)

    @property
    def after(self) -> "Word | None":
        """The next token of its sentence."""
        if self.essay.table.room[self.place] == 1:
            return None
        return Word(self.essay, self.place + 1)

    @property
    def head(self) -> "Word | None":
        """The token that it depends on."""
        place = int(self.essay.table.heads[self.place])
        return None if place < 0 else Word(self.essay, place)

    @property
    def sentence(self) -> range:
        """The places of its sentence's tokens."""
        starts = self.essay.table.sentences
        number = starts.searchsorted(self.place, "right")
        return range(starts[number - 1], starts[number])

    def child(self, *relations: str) -> "Word | None":
        """Its first dependent with one of some relations."""
        sentence = self.sentence
        heads = self.essay.table.heads[sentence.start : sentence.stop]
        for offset in np.flatnonzero(heads == self.place).tolist():
            child = Word(self.essay, sentence.start + offset)
            if child.relation in relations:
                return child
        return None

    def nearby(self, back: int, ahead: int) -> list["Word"]:
        """The other tokens of the essay up to some distance from it, across sentences."""
        places = range(self.place - back, self.place + ahead + 1)
        return [
            Word(self.essay, place)
            for place in places
            if place != self.place and place in self.essay.tokens
        ]

    def _attribute(self, name: str) -> str:
        column = self.essay.table.columns[name]
        return column.shown[column.codes[self.place]]
