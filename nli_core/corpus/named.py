"""Downloading the corpora that are known by name, and finding their copies on this machine."""

import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from nli_core.corpus.messages import quoted
from nli_core.errors import Advice, L1LensError, Message
from nli_core.system.downloading import STALL_SECONDS, download, unwritable_folder_error
from nli_core.system.paths import cache_dir
from nli_core.system.progress import Progress, silent


@dataclass(frozen=True)
class Download:
    """One published file."""

    url: str
    size: int
    sha256: str

    @property
    def file_name(self) -> str:
        """The name under which it is published and kept."""
        return self.url.rpartition("/")[2]


NAMED = {
    "kupa-keys": Download(
        "https://huggingface.co/datasets/ALTACambridge/KUPA-KEYS/resolve/main/KUPA-KEYS-META.csv",
        1_743_204,
        "4ce485492f37c0f4b63f27ad0518b7c27e67a31447684eefdf9066653423eaee",
    ),
    "pelic": Download(
        "https://media.githubusercontent.com/media/ELI-Data-Mining-Group/PELIC-dataset/"
        "514b948cef5fc25a1e596d0716d4a5fd1ea329db/PELIC_compiled.csv",
        182_138_668,
        "96652190aa83720c4d3214f86aa4858faed59cf9245be4491eb312631c297dab",
    ),
}


def find_named(name: str) -> Path | None:
    """This machine's copy of a named corpus: in `L1LENS_CORPORA`, or else in the cache."""
    if name.lower() not in NAMED:
        return None
    known = _download_named(name)
    # A file of the wrong size comes last, so that a cut-off copy does not hide a whole one.
    return min(
        _local_copies(known), key=lambda path: path.stat().st_size != known.size, default=None
    )


def fetch(name: str, *, progress: Progress = silent, timeout: float = STALL_SECONDS) -> Path:
    """Download a named corpus into the cache, unless a sound copy is already at hand.

    Parameters
    ----------
    name : {"kupa-keys", "pelic"}
        The corpus. Afterwards, its name can stand for its path.
    progress : callable, optional
        Called with `(stage, done, total)` as the download goes on.
    timeout : float, optional
        The seconds to wait for the server at any one point.

    Returns
    -------
    Path
        The corpus's file, whose checksum has been verified.

    Raises
    ------
    L1LensError
        If the name is unknown or the download fails. The message says how to supply the file.
    """
    known = _download_named(name)
    for path in _local_copies(known):
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == known.sha256:
                return path
    by_hand = Message(
        f"download {known.url} yourself and ",
        Advice(
            f"put it in {_cache_folder()} or in a folder named by L1LENS_CORPORA.",
            "upload it here.",
        ),
    )
    return download(
        f"the corpus {name}", known.url, known.sha256, _cache_folder(), by_hand, progress, timeout
    )


def store_named(name: str, data: bytes) -> Path:
    """Check a copy of a named corpus that the user supplied, and keep it in the cache."""
    known = _download_named(name)
    if hashlib.sha256(data).hexdigest() != known.sha256:
        raise L1LensError(
            f"That is not {known.file_name} as published: its checksum differs. Download it "
            f"from {known.url} and upload it without saving it in a spreadsheet first."
        )
    try:
        _cache_folder().mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_cache_folder()) as scratch:
            draft = Path(scratch, known.file_name)
            draft.write_bytes(data)
            return draft.replace(_cache_folder() / known.file_name)
    except OSError as error:
        raise unwritable_folder_error(f"the corpus {name}", _cache_folder(), error) from error


def _download_named(name: str) -> Download:
    if name.lower() not in NAMED:
        raise L1LensError(
            f"No corpus called {quoted(name)} can be fetched. Choose {' or '.join(NAMED)}."
        )
    return NAMED[name.lower()]


def _cache_folder() -> Path:
    return cache_dir() / "corpora"


def _local_copies(known: Download) -> list[Path]:
    own = os.environ.get("L1LENS_CORPORA")
    folders = [Path(own).expanduser(), _cache_folder()] if own else [_cache_folder()]
    return list(filter(Path.is_file, (folder / known.file_name for folder in folders)))
