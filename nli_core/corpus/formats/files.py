"""Opening a file, a folder or an archive as one list of named files. Nothing is unpacked."""

import bz2
import gzip
import lzma
import os
import re
import stat
import tarfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal

from nli_core.corpus import limits
from nli_core.corpus.formats.decoding import read_names
from nli_core.corpus.messages import CONTROLS, parsing, quoted
from nli_core.errors import L1LensError, Message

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

    def each(self, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Documents in the order of storage, since going back in a compressed tar starts it anew.

        One that is over the limit for a document is cut just beyond it.
        """
        wanted = set(names)
        for name in self.openers:
            if name in wanted:
                yield name, self.read(name, limits.MAX_DOCUMENT_BYTES + 1)


def stem(name: str) -> str:
    """A file's name without its folders and its suffix."""
    return PurePosixPath(name).stem


def is_archive(name: str) -> bool:
    """Whether a file's name is that of a zip or a tar."""
    return name.lower().endswith(".zip") or bool(_TAR.search(name))


@contextmanager
def open_files(path: Path, encoding: str | None = None) -> Iterator[Files]:
    """List what is in `path`, leaving out hidden files and the litter of archivers."""
    name = readable(path.resolve().name if path.is_dir() else path.name)
    suffix = path.suffix.lower()
    if path.is_dir():
        yield Files(name, dict(_walk(path)), "folder")
    elif suffix == ".zip":
        with parsing(name, "a zip archive"):
            zipped = zipfile.ZipFile(path)
        with zipped:
            entries = zipped.infolist()
            # zipfile never yields more of an entry than its header declares, so these sizes bind.
            check_unpacked(name, sum(entry.file_size for entry in entries), len(entries))
            names, notes = _zip_names(name, entries, encoding)
            yield Files(stem(name), _zip_entries(name, zipped, names), "archive", notes)
    elif _TAR.search(name):
        with parsing(name, "a tar archive"):
            tarred = tarfile.open(path)  # noqa: SIM115
        with tarred:
            with parsing(name, "a tar archive"):
                openers = _tar_entries(name, tarred)
            yield Files(_TAR.sub("", name), openers, "archive")
    elif suffix in _COMPRESSORS:
        opener = partial(_COMPRESSORS[suffix].open, path)
        with parsing(name, "a compressed file"), opener() as stream:
            while stream.read(2**24):
                check_unpacked(name, stream.tell())
        yield Files(stem(stem(name)), {stem(name): opener}, "file")
    else:
        yield Files(stem(name), {name: lambda: path.open("rb")}, "file")


def check_unpacked(name: str, size: int, entries: int = 1) -> None:
    """Refuse an archive that holds too much."""
    if size > limits.MAX_UNPACKED_BYTES or entries > limits.MAX_ARCHIVE_ENTRIES:
        raise L1LensError(
            f"{quoted(name)} unpacks to more than 2 GB or {limits.MAX_ARCHIVE_ENTRIES:,} entries, "
            "which is the limit for an archive. Unpack the essays yourself and name their folder."
        )


def _walk(root: Path) -> Iterator[tuple[str, Any]]:
    def refuse(error: OSError) -> None:
        raise L1LensError(
            f"The folder {error.filename} cannot be listed: {error.strerror}. "
            "Change its permissions, or move it out of the corpus."
        ) from error

    seen = set()
    for folder, children, names in os.walk(root, onerror=refuse, followlinks=True):
        real = Path(folder).resolve()
        if real in seen:  # Links can form a loop.
            children.clear()
            continue
        seen.add(real)
        children[:] = sorted(child for child in children if not _is_litter(child))
        for name in sorted(names):
            file = Path(folder, name)
            if not _is_litter(name) and file.is_file():
                yield readable(file.relative_to(root).as_posix()), partial(file.open, "rb")


def _zip_names(
    name: str, entries: list[zipfile.ZipInfo], encoding: str | None
) -> tuple[list[str], list[Message]]:
    """zipfile takes every name that is not declared as Unicode for code page 437."""
    undeclared = [e for e in entries if not e.flag_bits & 0x800 and e.filename == e.orig_filename]
    read = read_names(name, b"\0".join(e.filename.encode("cp437") for e in undeclared), encoding)
    decoded = dict(zip(undeclared, read.text.split("\0"), strict=False))
    return [decoded.get(entry, entry.filename) for entry in entries], read.notes


def _zip_entries(name: str, archive: zipfile.ZipFile, names: list[str]) -> dict[str, Opener]:
    found: dict[str, zipfile.ZipInfo] = {}
    for entry, path in zip(archive.infolist(), names, strict=True):
        inside = _entry_path(name, path, stat.S_ISLNK(entry.external_attr >> 16))
        is_file = not path.endswith(("/", "\\"))
        if inside and is_file and found.setdefault(inside, entry).CRC != entry.CRC:
            raise L1LensError(
                f"{quoted(name)} has two files called {quoted(inside)}. Unpack it yourself, and "
                "name the folder."
            )
    return {inside: partial(archive.open, entry) for inside, entry in found.items()}


def _tar_entries(name: str, archive: tarfile.TarFile) -> dict[str, Opener]:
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
    return openers


def _entry_path(archive: str, entry: str, is_link: bool) -> str | None:
    """An entry's tidy path, or None for litter."""
    path = PurePosixPath(entry.replace("\\", "/"))
    if is_link or path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:[/\\]", entry):
        raise L1LensError(
            f"{quoted(archive)} has the entry {quoted(entry)}, which is a link or points outside "
            "the archive. Make the archive again, from the files themselves, inside their folder."
        )
    return None if not path.parts or any(map(_is_litter, path.parts)) else readable(str(path))


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def readable(name: str) -> str:
    """A name that is safe to show. Control characters are spelled out, so names stay distinct."""
    name = unicodedata.normalize("NFC", name.encode("utf-8", "replace").decode())
    return CONTROLS.sub(lambda found: f"%{ord(found[0]):02X}", name)
