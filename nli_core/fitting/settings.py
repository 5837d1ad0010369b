"""The options of training that change its results, checked once and recorded with the run."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Literal, get_args

from nli_core.errors import L1LensError, Option

GroupBy = Literal["writer", "prompt", "corpus"]
Preset = Literal["default", "paper"]
SolverName = Literal["native", "liblinear"]

_CHOICES = {
    "group_by": get_args(GroupBy),
    "preset": get_args(Preset),
    "solver": get_args(SolverName),
}
_RANGES = {"folds": (2, 100), "min_essays": (1, 10**9), "seed": (0, 2**32 - 1)}


@dataclass(frozen=True)
class Settings:
    """The options that `nli_core.train` explains. It, the command and the page use these defaults.

    A value that is not allowed raises `L1LensError`.
    """

    folds: int = 5
    seed: int = 0
    min_essays: int = 10
    language: str = "en"
    mask_names: bool = False
    group_by: GroupBy = "writer"
    preset: Preset = "default"
    solver: SolverName = "native"

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise self._invalid_option(name, " or ".join(choices))
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or not low <= int(value) <= high:
                raise self._invalid_option(name, f"a whole number from {low} to {high:,}")

    def _invalid_option(self, name: str, allowed: str) -> L1LensError:
        return L1LensError(Option(name), f" cannot be {getattr(self, name)!r}. Use {allowed}.")

    @property
    def min_writers(self) -> int:
        """How many training writers must use a feature. The paper prunes by count alone."""
        return 1 if self.preset == "paper" else 2

    @classmethod
    def recorded(cls, settings: Mapping[str, Any]) -> "Settings":
        """Read the settings in a run's `run.json`. Those that it lacks get their defaults."""
        names = {field.name for field in fields(cls)}
        return cls(**{name: value for name, value in settings.items() if name in names})
