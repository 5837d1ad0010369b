"""What all document readers share: the user's choices, and a record of what was left out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from nli_core.corpus.formats.documents.asides import Aside
from nli_core.corpus.messages import listing, quoted
from nli_core.errors import Advice, L1LensError, Option

HIDDEN, STRUCK_OUT = "hidden passage", "struck-out passage"
GAP = "\U000f0000"
"""A private-use character that stands where a passage was left out, until `tidy_text`."""


@dataclass
class Reading:
    """The reading of one document: the choices for it, and what its reader left out."""

    name: str
    tracked: str | None = None
    keep_all: bool = False
    left_out: list[Aside] = field(default_factory=list)
    margin: list[str] = field(default_factory=list)
    """What is kept from outside the paragraphs, to follow the text."""
    warnings: list[str] = field(default_factory=list)

    def rejects_changes(self, authors: Iterable[str | None]) -> bool:
        """Whether to undo tracked changes, given who made each. Only the user can tell."""
        names = list(dict.fromkeys(authors))
        if names and self.tracked is None:
            by = f" by {listing(filter(None, names))}" if any(names) else ""
            raise L1LensError(
                f"{quoted(self.name)} has tracked changes{by}. If they are "
                "corrections, the learner's text is the one without them. Choose with ",
                Option("tracked", "reject"),
                Advice(" for the text before the changes, or "),
                Advice("--tracked accept", python="tracked='accept'"),
                Advice(" for the text after them"),
                ".",
            )
        return bool(names) and self.tracked == "reject"

    def leaves_out(self, kind: str, text: str) -> bool:
        """Whether to leave out a passage that is not the essay. If so, it is recorded."""
        if not self.keep_all and text.strip():
            self.left_out.append(Aside(kind, text.strip()))
        return not self.keep_all

    def add_margin_note(self, kind: str, text: str) -> None:
        """Leave out a comment or a footnote, or with `keep_all` put it after the text."""
        if not self.leaves_out(kind, text):
            self.margin.append(text.strip())


def gap_for(passage: str) -> str:
    """What stands for a passage left out, whose last space may be all that parts two words."""
    return f"{GAP} " if passage.endswith(" ") else GAP


def tidy_text(text: str) -> str:
    """Close the gaps without doubling a space, and leave at most one blank line in a row."""
    text = re.sub(rf"{GAP}( ?{GAP})*", GAP, text)
    text = re.sub(rf"(?m)^{GAP} *| ?{GAP}(?=[\s.,;:!?)]|$)|{GAP}", "", text)
    return re.sub(r"\n{3,}", "\n\n", text).strip("\n")
