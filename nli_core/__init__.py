"""Native language identification: train classifiers, keep their predictions, explain them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nli_core.errors import L1LensError
    from nli_core.models.svm import LinearSVM
    from nli_core.runs import Run, load_run
    from nli_core.training import train

__version__ = "0.1.0"
__all__ = ["L1LensError", "LinearSVM", "Run", "load_run", "train"]

# Imported on first use, so that browsing a run loads neither spaCy nor the solver.
_HOMES = {
    "L1LensError": "nli_core.errors",
    "LinearSVM": "nli_core.models.svm",
    "Run": "nli_core.runs",
    "load_run": "nli_core.runs",
    "train": "nli_core.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
