"""What every reader returns."""

import hashlib
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Essay:
    """One text. Its `id` is unique in the corpus, and its line endings are `\\n`."""

    id: str
    text: str
    l1: str
    writer: str
    prompt: str | None = None
    level: str | None = None
    split: str | None = None
    """`train`, `dev` or `test` when the corpus has a split of its own."""


@dataclass(frozen=True)
class Corpus:
    """The essays of one corpus, and what was understood while reading it."""

    name: str
    essays: list[Essay]
    layout: str = "table"
    language: str | None = None
    """The language that the essays are written in, where the layout states it."""
    licence: str | None = None
    credit: str | None = None
    description: str | None = None
    fetch_name: str | None = None
    """The name under which `l1lens fetch` knows this corpus."""
    skipped: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)
    """Each label that the files spell in another way, such as `DEU`, and what it became."""
    header: list[str] = field(default_factory=list)
    """Every column, where the corpus is a table."""
    columns: dict[str, str] = field(default_factory=dict)
    """The column that was used for each role, such as `text` and `l1`."""

    @property
    def checksum(self) -> str:
        """A SHA-256 of the content, the same however the file was saved."""
        digest = hashlib.sha256()
        for essay in self.essays:
            digest.update(f"{essay.id}\0{essay.l1}\0{text_checksum(essay.text)}\0".encode())
        return digest.hexdigest()


def text_checksum(text: str) -> str:
    """The SHA-256 by which a run recognises an essay that it does not hold."""
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
