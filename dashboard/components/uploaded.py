"""The essay files that one visitor has added. They stay in that visitor's session."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePosixPath

from nli_core.options import ReadOptions
from nli_core.scoring.batch import FileResult
from nli_core.wording import listed

MOST_FILES = 300
MOST_MEGABYTES = 50


@dataclass
class Upload:
    """A file, and what the visitor has said of it. No two in a session have the same name."""

    name: str
    content: bytes = field(repr=False)
    encoding: str | None = None
    tracked: str | None = None
    keep_all: bool = False
    l1: str | None = None
    asked: set[str] = field(default_factory=set)
    """The options that it has needed, which stay on offer."""
    scored: tuple[Hashable, FileResult] | None = field(default=None, repr=False)
    """Its latest result, and what that depends on."""

    @property
    def options(self) -> ReadOptions:
        """How to read it."""
        return ReadOptions(encoding=self.encoding, tracked=self.tracked, keep_all=self.keep_all)


@dataclass
class Uploads:
    """The files by a number, which can stand in an address where a student's name must not."""

    files: dict[str, Upload] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What was left out of the last delivery."""
    deliveries: int = 0
    added: int = 0

    def add(self, files: Iterable[tuple[str, bytes]]) -> None:
        """Take what fits within the limits. Only a file that is sent again is not taken twice."""
        self.deliveries += 1
        here = {(file.name, file.content) for file in self.files.values()}
        room = MOST_MEGABYTES * 2**20 - sum(len(content) for _, content in here)
        repeated, refused = [], []
        for name, content in files:
            if (name, content) in here:
                repeated.append(name)
            elif len(content) > room or len(self.files) == MOST_FILES:
                refused.append(name)
            else:
                self.added += 1
                taken = {file.name for file in self.files.values()}
                self.files[str(self.added)] = Upload(_unused(name, taken), content)
                room -= len(content)
        self.notes = [f"Already here, and counted once: {listed(repeated)}."] if repeated else []
        if refused:
            self.notes.append(
                f"Left out, because the limit is {MOST_FILES} files and {MOST_MEGABYTES} MB in "
                f"all: {listed(refused)}. Remove some files to make room for them."
            )

    def remove(self, *numbers: str) -> None:
        """Forget some files."""
        self.files = {n: file for n, file in self.files.items() if n not in numbers}
        self.notes = []


def _unused(name: str, taken: set[str]) -> str:
    """Two students may both hand in “essay.docx”."""
    suffix = PurePosixPath(name).suffix
    numbered = (f"{name.removesuffix(suffix)} ({n}){suffix}" for n in count(2))
    return name if name not in taken else next(one for one in numbered if one not in taken)
