"""The text that a visitor has pasted and the files that they have added, in their session."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from nli_core.formatting.wording import listed
from nli_core.options import ReadOptions
from nli_core.scoring.batch import FileResult
from nli_core.scoring.review import Review

MOST_FILES = 300
MOST_MEGABYTES = 50


@dataclass
class Submission:
    """What the visitor has said of one essay. It outlasts edits of the essay's text."""

    name: str = ""
    """What heads its feedback sheet. A pasted text has none."""
    student: str = ""
    """What the visitor typed for the sheet of an essay without a `name`."""
    keep_all: bool = False
    """Whether to score also what is not the writer's own prose, such as page numbers."""
    review: Review = field(default_factory=Review)
    compare_with: str | None = field(default=None, repr=False)
    """An edited version of the text, with which "What if?" starts."""


@dataclass
class Paste(Submission):
    """The essay in the Essay page's box."""

    text: str = field(default="", repr=False)
    """Its latest version, by which an edit is told from another writer's essay."""
    earlier_text: str = field(default="", repr=False)
    """The version before that, if it was edited in the box."""

    def forget(self) -> None:
        """Make room for another writer's essay."""
        self.text = self.earlier_text = self.student = ""
        self.compare_with = None
        self.keep_all = False
        self.review = Review()


@dataclass
class Upload(Submission):
    """A file, and how to read it. No two in a session have the same name."""

    content: bytes = field(default=b"", repr=False)
    encoding: str | None = None
    tracked: Literal["reject", "accept"] | None = None
    l1: str | None = None
    """The L1 that was typed for this student alone. See `Uploads.l1_of`."""
    asked: set[str] = field(default_factory=set)
    """The options that it has needed, which stay on offer."""
    result: FileResult | None = field(default=None, repr=False)
    scored_with: Hashable = None
    """The run, the model and the options that `result` came from."""

    @property
    def options(self) -> ReadOptions:
        """How to read it."""
        return ReadOptions(encoding=self.encoding, tracked=self.tracked, keep_all=self.keep_all)


@dataclass
class Uploads:
    """The files by a number, which can stand in an address where a student's name must not."""

    files: dict[str, Upload] = field(default_factory=dict)
    class_l1: str | None = None
    notes: list[str] = field(default_factory=list)
    """What was left out of the last delivery."""
    deliveries: int = 0
    added: int = 0

    def l1_of(self, file: Upload) -> str | None:
        """The L1 that was typed for a student, or else the one for the whole class."""
        return file.l1 or self.class_l1

    def add(self, files: Iterable[tuple[str, bytes]]) -> None:
        """Take what fits within the limits. Only a file that is sent again is not taken twice."""
        self.deliveries += 1
        already_here = {(file.name, file.content) for file in self.files.values()}
        room = MOST_MEGABYTES * 2**20 - sum(len(content) for _, content in already_here)
        repeated, refused = [], []
        for name, content in files:
            if (name, content) in already_here:
                repeated.append(name)
            elif len(content) > room or len(self.files) == MOST_FILES:
                refused.append(name)
            else:
                self.added += 1
                self.files[str(self.added)] = Upload(self._unused_name(name), content=content)
                room -= len(content)
        self.notes = []
        if repeated:
            self.notes.append(f"Already here, and counted once: {listed(repeated)}.")
        if refused:
            self.notes.append(
                f"Left out, because the limit is {MOST_FILES} files and {MOST_MEGABYTES} MB in "
                f"all: {listed(refused)}. Remove some files to make room for them."
            )

    def remove(self, *numbers: str) -> None:
        """Forget some files. The class's L1 goes with the last, so the next class has none."""
        for number in numbers:
            self.files.pop(number, None)
        self.notes = []
        if not self.files:
            self.class_l1 = None

    def _unused_name(self, name: str) -> str:
        """Two students may both hand in “essay.docx”. The second becomes “essay (2).docx”."""
        taken = {file.name for file in self.files.values()}
        suffix = PurePosixPath(name).suffix
        candidate, number = name, 1
        while candidate in taken:
            number += 1
            candidate = f"{name.removesuffix(suffix)} ({number}){suffix}"
        return candidate
