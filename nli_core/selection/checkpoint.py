"""Saving an unfinished elimination to a file, so that an interrupted training can resume it."""

import contextlib
import hashlib
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

INTERVAL = 30.0
"""The seconds between saves, which is the work that killing the process may lose."""


def fingerprint(settings: object, arrays: Iterable[np.ndarray]) -> str:
    """Compute a digest that changes with any setting and any value."""
    digest = hashlib.sha256(repr(settings).encode())
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


class Checkpoint:
    """A file of arrays, with a key that says which data and settings they belong to."""

    def __init__(self, path: Path, key: str) -> None:
        self.path = path
        self.key = key
        self._saved_at = time.monotonic()

    @property
    def is_due(self) -> bool:
        """Whether `INTERVAL` has passed since the last save."""
        return time.monotonic() - self._saved_at >= INTERVAL

    def load(self) -> dict[str, np.ndarray] | None:
        """Read the arrays. Return None if the file is missing, is damaged, or has another key."""
        try:
            with self.path.open("rb") as file, np.load(file) as saved:
                return dict(saved) if saved["key"] == self.key else None
        except Exception:  # Damage shows as many kinds of error, and all mean "start again".
            return None

    def save(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Replace the file atomically. On a full disk the old one stays, and the work goes on."""
        # Always the same name, so that the next save clears what a killed process left.
        draft = self.path.with_name(f"{self.path.name}.partial")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                np.savez(file, allow_pickle=False, key=self.key, **arrays)
            draft.replace(self.path)
        except OSError:
            with contextlib.suppress(OSError):
                draft.unlink()
        self._saved_at = time.monotonic()
