"""Opening a file, a folder or an archive as one list of named files. Nothing is unpacked."""

import bz2
import gzip
import lzma
import re
import stat
import tarfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal

from nli_core.corpus import limits
from nli_core.corpus.formats.decoding import read_names
from nli_core.corpus.messages import CONTROLS, parsing, quoted
from nli_core.errors import L1LensError

Opener = Callable[[], IO[bytes]]

_COMPRESSORS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
_TAR = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz|tbz2?|txz)$", re.IGNORECASE)


@dataclass
class Files:
    """The files of one source, by their paths inside it."""

    title: str
    openers: dict[str, Opener]
    kind: Literal["file", "folder", "archive"]
    notes: Sequence[str] = ()

    @cached_property
    def names(self) -> list[str]:
        """The paths, in alphabetical order."""
        return sorted(self.openers)

    def with_suffix(self, *suffixes: str) -> list[str]:
        """The names that end in one of `suffixes`, in any letter case."""
        return [name for name in self.names if name.lower().endswith(suffixes)]

    def open(self, name: str) -> IO[bytes]:
        """A seekable stream of one file."""
        return self.openers[name]()

    def read(self, name: str, size: int) -> bytes:
        """At most `size` bytes from the start of a file."""
        with parsing(name, "a file"), self.open(name) as stream:
            return stream.read(size)


def stem(name: str) -> str:
    """A file's name without its folders and its suffix."""
    return PurePosixPath(name).stem


def is_archive(name: str) -> bool:
    """Whether a file's name is that of a zip or a tar."""
    return name.lower().endswith(".zip") or bool(_TAR.search(name))


@contextmanager
def open_files(path: Path, encoding: str | None = None) -> Iterator[Files]:
    """List what is in `path`, leaving out hidden files and the litter of archivers."""
    name = safe_name(path.resolve().name if path.is_dir() else path.name)
    suffix = path.suffix.lower()
    with ExitStack() as stack:
        if path.is_dir():
            files = Files(name, dict(_folder_entries(path, path, set())), "folder")
        elif suffix == ".zip":
            with parsing(name, "a zip archive"):
                files = _zip_files(name, stack.enter_context(zipfile.ZipFile(path)), encoding)
        elif _TAR.search(name):
            with parsing(name, "a tar archive"):
                files = _tar_files(name, stack.enter_context(tarfile.open(path)))
        elif suffix in _COMPRESSORS:
            opener = partial(_COMPRESSORS[suffix].open, path)
            with parsing(name, "a compressed file"), opener() as stream:
                while stream.read(2**24):
                    check_unpacked(name, stream.tell())
            files = Files(stem(stem(name)), {stem(name): opener}, "file")
        else:
            files = Files(stem(name), {name: lambda: path.open("rb")}, "file")
        yield files


def check_unpacked(name: str, size: int, entries: int = 1) -> None:
    """Refuse an archive that holds too much."""
    if size > limits.MAX_UNPACKED_BYTES or entries > limits.MAX_ARCHIVE_ENTRIES:
        raise L1LensError(
            f"{quoted(name)} unpacks to more than 2 GB or {limits.MAX_ARCHIVE_ENTRIES:,} entries, "
            "which is the limit for an archive. Unpack the essays yourself and name their folder."
        )


def _folder_entries(root: Path, folder: Path, seen: set[Path]) -> Iterator[tuple[str, Any]]:
    """The files in and below `folder`, by their paths from `root`, each with its opener."""
    seen.add(folder.resolve())
    with parsing(safe_name(folder.resolve().name), "a folder"):
        for path in sorted(one for one in folder.iterdir() if not _is_litter(one.name)):
            if path.is_file():
                yield safe_name(path.relative_to(root).as_posix()), partial(path.open, "rb")
            elif path.is_dir() and path.resolve() not in seen:  # Links can form a loop.
                yield from _folder_entries(root, path, seen)


def _zip_files(name: str, archive: zipfile.ZipFile, encoding: str | None) -> Files:
    entries = archive.infolist()
    # zipfile never yields more of an entry than its header declares, so these sizes bind.
    check_unpacked(name, sum(entry.file_size for entry in entries), len(entries))
    # It takes every name that is not declared as Unicode for code page 437.
    undeclared = [e for e in entries if not e.flag_bits & 0x800 and e.filename == e.orig_filename]
    names = read_names(name, b"\0".join(e.filename.encode("cp437") for e in undeclared), encoding)
    decoded = dict(zip(undeclared, names.text.split("\0"), strict=False))
    found: dict[str, zipfile.ZipInfo] = {}
    for entry in entries:
        path = decoded.get(entry, entry.filename)
        inside = _entry_path(name, path, stat.S_ISLNK(entry.external_attr >> 16))
        is_file = not path.endswith(("/", "\\"))
        if inside and is_file and found.setdefault(inside, entry).CRC != entry.CRC:
            raise L1LensError(
                f"{quoted(name)} has two files called {quoted(inside)}. Unpack it yourself, and "
                "name the folder."
            )
    openers: dict[str, Opener] = {path: partial(archive.open, one) for path, one in found.items()}
    return Files(stem(name), openers, "archive", names.notes)


def _tar_files(name: str, archive: tarfile.TarFile) -> Files:
    openers: dict[str, Any] = {}
    size = 0
    for count, entry in enumerate(archive, start=1):
        inside = _entry_path(name, entry.name, entry.issym())
        # A hard link is how tar stores a second copy; it can only name another entry.
        entry = archive.getmember(entry.linkname) if entry.islnk() else entry
        size += entry.size
        check_unpacked(name, size, count)
        if inside and entry.isfile():
            openers[inside] = partial(archive.extractfile, entry)
    return Files(_TAR.sub("", name), openers, "archive")


def _entry_path(archive: str, entry: str, is_link: bool) -> str | None:
    """An entry's tidy path, or None for litter."""
    path = PurePosixPath(entry.replace("\\", "/"))
    if is_link or path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:[/\\]", entry):
        raise L1LensError(
            f"{quoted(archive)} has the entry {quoted(entry)}, which is a link or points outside "
            "the archive. Make the archive again, from the files themselves, inside their folder."
        )
    return None if not path.parts or any(map(_is_litter, path.parts)) else safe_name(str(path))


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def safe_name(name: str) -> str:
    """A name that is safe to show. Control characters are spelled out, so names stay distinct."""
    name = unicodedata.normalize("NFC", name.encode("utf-8", "replace").decode())
    return CONTROLS.sub(lambda found: f"%{ord(found[0]):02X}", name)
