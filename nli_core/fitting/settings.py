"""The options of training that change its results, as a run records them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

from nli_core.errors import L1LensError, Option

_CHOICES = {
    "group_by": ("writer", "prompt", "corpus"),
    "preset": ("default", "paper"),
    "solver": ("native", "liblinear"),
}
_RANGES = {"folds": (2, 100), "min_essays": (1, 10**9), "seed": (0, 2**32 - 1)}


@dataclass(frozen=True)
class Settings:
    """See `nli_core.train`. The function, the command and the page take these defaults."""

    folds: int = 5
    seed: int = 0
    min_essays: int = 10
    language: str = "en"
    mask_names: bool = False
    group_by: str = "writer"
    preset: str = "default"
    solver: str = "native"

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise self._wrong(name, " or ".join(choices))
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or not low <= int(value) <= high:
                raise self._wrong(name, f"a whole number from {low} to {high:,}")

    def _wrong(self, name: str, wanted: str) -> L1LensError:
        return L1LensError(Option(name), f" cannot be {getattr(self, name)!r}. Use {wanted}.")

    @property
    def min_writers(self) -> int:
        """How many training writers must use a feature. The paper prunes by count alone."""
        return 1 if self.preset == "paper" else 2

    @classmethod
    def recorded(cls, settings: Mapping[str, Any]) -> "Settings":
        """The settings in a run's `run.json`."""
        return cls(**{one.name: settings[one.name] for one in fields(cls) if one.name in settings})
