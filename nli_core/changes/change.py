"""What a change is, and what it may know about the text that it is applied to."""

from collections.abc import Callable
from dataclasses import dataclass

from nli_core.annotate.parsed import Edit, Parsed


@dataclass(frozen=True)
class Original:
    """A text that is about to be changed."""

    text: str
    language: str
    parse: Callable[[], Parsed]
    """Parses the text. Most changes never call it."""
    corrections: tuple[Edit, ...] | None = None
    """The corpus's own, if the text is a corpus essay that somebody corrected."""
    other_l1: str | None = None
    """The L1 whose country `name-a-country` names."""


@dataclass(frozen=True)
class Change:
    """A named way to change a text. The same text always comes out the same.

    Attributes
    ----------
    name : str
        What `Run.try_change` and `studies.parquet` call it, such as "upper-case".
    title : str
        A short label for a button or a row.
    description : str
        What it does, in a sentence.
    condition : str
        How a sentence about the changed essays opens, such as "Written in capitals".
    apply : callable
        Takes an `Original` and returns the changed text.
    languages : tuple of str, optional
        The codes of the only languages that it works in. By default it works in any.
    """

    name: str
    title: str
    description: str
    condition: str
    apply: Callable[[Original], str]
    languages: tuple[str, ...] | None = None

    def works_in(self, language: str) -> bool:
        """Whether it can change text in the language with this code."""
        return self.languages is None or language in self.languages
