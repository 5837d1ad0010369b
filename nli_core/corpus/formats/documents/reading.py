"""The user's choices for one document, and what its reader met."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from nli_core.corpus.formats.documents.asides import Aside
from nli_core.corpus.messages import quoted
from nli_core.errors import Advice, L1LensError, Option
from nli_core.wording import listed

_MOST_TAGS = 200_000


@dataclass
class Reading:
    """Every format asks this what to do with tracked changes, and with what is not the essay."""

    name: str
    tracked: str | None = None
    keep_all: bool = False
    left_out: list[Aside] = field(default_factory=list)
    margin: list[str] = field(default_factory=list)
    """What is kept from outside the paragraphs, to follow the text."""
    warnings: list[str] = field(default_factory=list)

    def rejects(self, authors: Iterable[str | None]) -> bool:
        """Whether to undo tracked changes, given who made each. Only the user can tell."""
        names = list(dict.fromkeys(authors))
        if names and self.tracked is None:
            by = listed([quoted(name) for name in names if name])
            raise L1LensError(
                f"{quoted(self.name)} has tracked changes{by and f' by {by}'}. If they are "
                "corrections, the learner's text is the one without them. Choose with ",
                Option("tracked", "reject"),
                Advice(" for the text before the changes, or "),
                Advice("--tracked accept", python="tracked='accept'"),
                Advice(" for the text after them"),
                ".",
            )
        return bool(names) and self.tracked == "reject"

    def drops(self, kind: str, text: str) -> bool:
        """Whether to leave out something that stands in the text."""
        if not self.keep_all and text.strip():
            self.left_out.append(Aside(kind, text.strip()))
        return not self.keep_all

    def beside(self, kind: str, text: str) -> None:
        """Take something that stands in the margin or at the foot."""
        if not self.drops(kind, text):
            self.margin.append(text.strip())

    def check_size(self, size: int, limit: int) -> None:
        """Refuse more bytes than `limit`."""
        if size > limit:
            raise self.too_much(f"{limit // 2**20} MB")

    def check_tags(self, count: int) -> None:
        """Refuse markup that would take long to read."""
        if count > _MOST_TAGS:
            raise self.too_much(f"{_MOST_TAGS:,} tags of markup")

    def too_much(self, limit: str) -> L1LensError:
        """The error for a document that is past a limit."""
        return L1LensError(
            f"{quoted(self.name)} holds more than {limit}, which is too much for one essay. "
            "Save only the essay's text, and give each essay its own file."
        )
