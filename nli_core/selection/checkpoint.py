"""The state of an unfinished elimination, on disk."""

import contextlib
import hashlib
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

INTERVAL = 30.0
"""The seconds of work that killing the process may lose."""


def fingerprint(settings: object, arrays: Iterable[np.ndarray]) -> str:
    """A digest that changes with any setting and any value."""
    digest = hashlib.sha256(repr(settings).encode())
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


class Checkpoint:
    """A file of arrays that counts only if it is whole and was written under the same key."""

    def __init__(self, path: Path, key: str) -> None:
        self.path, self.key = path, key
        self._saved_at = time.monotonic()

    @property
    def due(self) -> bool:
        """Whether enough work has been done since the last save."""
        return time.monotonic() - self._saved_at >= INTERVAL

    def load(self) -> dict[str, np.ndarray] | None:
        """The saved arrays, or None if the file is missing, stale or damaged."""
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
