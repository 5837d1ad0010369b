"""What a session remembers about the text in view. Nothing here is shared between sessions."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import streamlit as st

from dashboard import shell

T = TypeVar("T")

_MOST_RESULTS = 8
_KEYS = 4
"""Texts take turns at this many sets of widget keys. Streamlit keeps the callbacks of every key
that a session has used, and with them the text, so a new key for each would fill the server."""


@dataclass
class Memory:
    """One text's selections and latest results. They go when another text takes its place."""

    subject: Hashable = field(repr=False)
    slot: str
    turn: int
    linked: bool = False
    """Whether a link can bring the text back, so that its selections belong in the URL."""
    about: dict[str, str] | None = None
    """What its downloads say that they show."""
    sentence: int | None = None
    feature: str | None = None
    reason: tuple[str, str] | None = None
    refitted: set[str] = field(default_factory=set)
    """The models whose fold the visitor asked to have fitted again."""
    _results: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def key(self, *parts: object) -> str:
        """A widget key unlike the last text's, so that no selection outlives its text."""
        return "-".join(map(str, (*parts, self.slot, self.turn)))

    def select(self, index: int, n_sentences: int) -> None:
        """Select a sentence."""
        if index in range(n_sentences):
            self.sentence = index
            if self.linked:
                shell.update(item_sentence=index + 1)

    def result(self, question: Hashable, work: Callable[[], T]) -> T:
        """The outcome of `work`, which is done only if `question` was not asked lately."""
        self._results[question] = (
            self._results.pop(question) if question in self._results else work()
        )
        if len(self._results) > _MOST_RESULTS:
            del self._results[next(iter(self._results))]
        return cast("T", self._results[question])


def memory_of(slot: str, subject: Hashable, *, linked: bool = False) -> Memory:
    """The memory in `slot`; a new one when the subject has changed."""
    memory = st.session_state.get(slot)
    if memory is None or memory.subject != subject:
        turn = 0 if memory is None else (memory.turn + 1) % _KEYS
        memory = st.session_state[slot] = Memory(subject, slot, turn, linked)
    return memory
