"""A cursor over the text of a query, and the error that points at a place in it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from nli_core.errors import L1LensError

MOST_CHARACTERS = 300
"""The longest query that a user may type. Those in pattern files may be longer."""

_DEEPEST_NESTING = 12
_QUOTED = re.compile(r'"((?:\\.|[^"\\])*)"')


class QueryError(L1LensError):
    """A query that cannot be run.

    Attributes
    ----------
    problem : str
        What is wrong, and the remedy.
    query : str
        The query as it was typed.
    start, end : int
        The characters of `query` that are at fault.
    pointer : str
        The query, and under it a line that marks those characters.
    """

    def __init__(self, problem: str, query: str, start: int, end: int) -> None:
        self.problem = problem
        self.query = query
        self.start = start
        self.end = end
        one_line = re.sub(r"\s", " ", query[:MOST_CHARACTERS])
        marks = " " * start + "^" * max(end - start, 1)
        self.pointer = f"{one_line}\n{marks}" if one_line.strip() else ""
        super().__init__(problem, f"\n{self.pointer}".rstrip())


class Scanner:
    """Reads `text` from left to right. `text` is `query` with some characters replaced in place."""

    def __init__(self, query: str, text: str) -> None:
        self.query = query
        self.text = text
        self.position = 0
        self._end = len(text.rstrip())
        self._depth = 0

    def error(self, problem: str, start: int | None = None, end: int | None = None) -> QueryError:
        """The error for the characters `start:end`; by default, for the next one."""
        if start is None:
            start = self.position
        return QueryError(problem, self.query, start, end or start + 1)

    def at_end(self) -> bool:
        """Whether nothing but white space is left."""
        return self.position >= self._end

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Move past `pattern` if it matches here, and return the match."""
        found = pattern.match(self.text, self.position)
        if found:
            self.position = found.end()
        return found

    def skip_space(self) -> None:
        """Move past any white space."""
        while self.text[self.position : self.position + 1].isspace():
            self.position += 1

    def next_is(self, *marks: str) -> bool:
        """Move past white space, and say whether one of `marks` comes next."""
        self.skip_space()
        return self.text.startswith(marks, self.position)

    def accept(self, mark: str) -> bool:
        """Move past `mark` if it comes next, and say whether it did."""
        if not self.next_is(mark):
            return False
        self.position += len(mark)
        return True

    def take_quoted(self) -> tuple[int, int]:
        """Move past the double quotes that open here, and return the span between them."""
        found = self.take(_QUOTED)
        if not found:
            raise self.error('This quote is never closed. To find a quotation mark, write \\".')
        return found.span(1)

    @contextmanager
    def nested(self) -> Iterator[None]:
        """The block in which the inside of a bracket is read."""
        self._depth += 1
        if self._depth > _DEEPEST_NESTING:
            raise self.error(f"Brackets may go {_DEEPEST_NESTING} deep at most.")
        yield
        self._depth -= 1
