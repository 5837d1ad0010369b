"""What a session remembers about the text in view. Nothing here is shared between sessions."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, TypeVar, cast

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
    scope: Hashable = field(default=None, repr=False)
    """The choices in the URL end when this changes. Without one they outlast edits of the text."""
    on_l1: Callable[[], None] | None = None
    """What to call when the visitor states the writer's L1."""
    about: dict[str, str] | None = None
    """What its downloads say that they show."""
    sentence: int | None = None
    feature: str | None = None
    reason: tuple[str, str] | None = None
    _results: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def key(self, *parts: object) -> str:
        """A widget key unlike the last text's, so that no selection outlives its text."""
        return "-".join(map(str, (*parts, self.slot, self.turn)))

    def follow(self, n_sentences: int, default: int | None = None) -> None:
        """Take the selected sentence from the URL, where 0 stands for the whole essay."""
        numbers = [str(number) for number in range(n_sentences + 1)]
        number = shell.remembered("item_sentence", numbers, scope=self.scope)
        index = default if number is None else int(number) - 1
        self.sentence = index if index in range(n_sentences) else None

    def select(self, index: int | None) -> None:
        """Select a sentence, or with None the whole essay."""
        shell.update(item_sentence=0 if index is None else index + 1)

    def result(self, question: Hashable, work: Callable[[], T]) -> T:
        """The outcome of `work`, which is done only if `question` was not asked lately."""
        outcome = self._results.pop(question) if question in self._results else work()
        self._results[question] = outcome  # The latest goes last.
        if len(self._results) > _MOST_RESULTS:
            oldest = next(iter(self._results))
            del self._results[oldest]
        return cast("T", outcome)


def memory_of(slot: str, subject: Hashable, *, linked: bool = False) -> Memory:
    """The memory in `slot`; a new one when the subject has changed.

    A `linked` subject is one that the URL names, so that the choices there belong to it alone.
    """
    turns = shell.private(f"{slot} turns", lambda: cycle(range(_KEYS)))
    scope = subject if linked else None
    return shell.private(slot, lambda: Memory(subject, slot, next(turns), scope), subject)
