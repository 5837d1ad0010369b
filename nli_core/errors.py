"""The error and the warning for problems that a user can mend, and the messages that they carry.

One option has three names: `min_essays` in Python, `--min-essays` in the command, and a field's
label on a page. A message is therefore a list of parts, and is put into words where it is shown:

    raise L1LensError("Too few essays. Lower ", Option("min_essays"), ", or add essays.")
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

Place = Literal["python", "command", "page"]
"""Where a message is read."""


@dataclass(frozen=True)
class Option:
    """A part of a message that names an option by its Python name, and may suggest a value."""

    name: str
    value: str | int | bool | None = None

    def __str__(self) -> str:
        if self.value is None:
            return self.name
        return f"{self.name}={self.value!r}"


@dataclass(frozen=True)
class Advice:
    """A part of a message whose words depend on where it is read.

    Unless they are given words of their own, a page shows nothing and Python shows the command's.
    """

    command: str
    page: str = ""
    python: str | None = None

    def words_for(self, place: Place) -> str:
        """Return the words to show in `place`."""
        if place == "page":
            return self.page
        if place == "python" and self.python is not None:
            return self.python
        return self.command


Part = str | Option | Advice


class Message(str):
    """A string, worded for Python, that remembers the parts that it was made from.

    Build longer messages with `+` and `join`, which keep the parts. An f-string loses them.
    """

    parts: tuple[Part, ...]

    def __new__(cls, *parts: Part) -> "Message":
        flat_parts: list[Part] = []
        for part in parts:
            if isinstance(part, Message):
                flat_parts.extend(part.parts)
            else:
                flat_parts.append(part)
        message = super().__new__(cls, _render_parts(flat_parts, "python", str))
        message.parts = tuple(flat_parts)
        return message

    def __add__(self, other: Part) -> "Message":
        return Message(self, other)

    def __radd__(self, other: Part) -> "Message":
        return Message(other, self)

    def join(self, parts: Iterable[Part], /) -> "Message":
        """Join `parts` with this message between them, as `str.join` does."""
        joined: list[Part] = []
        for part in parts:
            if joined:
                joined.append(self)
            joined.append(part)
        return Message(*joined)


def render_message(
    message: str | BaseException, place: Place, name_option: Callable[[Option], str]
) -> str:
    """Put a message, an error or a warning into the words of the place that shows it.

    Parameters
    ----------
    message : str or exception
        Anything that has no parts, such as an ordinary string, is returned as text unchanged.
    place : {"python", "command", "page"}
        Chooses the words of each `Advice`.
    name_option : callable
        Gives the name that an `Option` has in that place.

    Returns
    -------
    str
        The text to show.
    """
    if isinstance(message, _ExceptionWithMessage):
        message = message.message
    if isinstance(message, Message):
        return _render_parts(message.parts, place, name_option)
    return str(message)


def _render_parts(parts: Iterable[Part], place: Place, name_option: Callable[[Option], str]) -> str:
    words = []
    for part in parts:
        if isinstance(part, Advice):
            words.append(part.words_for(place))
        elif isinstance(part, Option):
            words.append(name_option(part))
        else:
            words.append(part)
    return "".join(words)


class _ExceptionWithMessage(Exception):
    """What the error and the warning share: their arguments are the parts of one `Message`."""

    def __init__(self, *parts: Part) -> None:
        # Like any exception, it also accepts other objects, such as a path or another error.
        usable_parts = [part if isinstance(part, Part) else str(part) for part in parts]
        self.message = Message(*usable_parts)
        super().__init__(self.message)

    @property
    def options(self) -> list[str]:
        """The Python names of the options that the message mentions."""
        return [part.name for part in self.message.parts if isinstance(part, Option)]


class L1LensError(_ExceptionWithMessage):
    """A problem with the user's input or machine, such as a missing column or a damaged run.

    The message gives the cause and the remedy, and is fit to show as it is. The command prints it
    and exits with status 2.

    Parameters
    ----------
    *parts : str, Option or Advice
        The pieces of the message, in order.

    Attributes
    ----------
    message : str
        The cause and the remedy, with options under their Python names. `str(error)` is the same.
    options : list of str
        The names of the options that the message mentions, so that a program can ask for them.

    Examples
    --------
    >>> error = L1LensError("Too few essays. Lower ", Option("min_essays"), ".")
    >>> print(error)
    Too few essays. Lower min_essays.
    >>> error.options
    ['min_essays']
    """


class L1LensWarning(_ExceptionWithMessage, UserWarning):
    """A warning that something was left out or assumed, and that the work went on.

    Attributes
    ----------
    message : str
        What happened, with options under their Python names.
    options : list of str
        The names of the options that the message mentions.
    """
