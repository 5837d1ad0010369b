"""Native language identification: train classifiers, keep their predictions, explain them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nli_core.version import __version__

if TYPE_CHECKING:
    from nli_core.errors import L1LensError
    from nli_core.importing import import_predictions
    from nli_core.models.svm import LinearSVM
    from nli_core.run import Run, load_run
    from nli_core.searchable import load_corpus
    from nli_core.training import train

__all__ = [
    "L1LensError",
    "LinearSVM",
    "Run",
    "__version__",
    "import_predictions",
    "load_corpus",
    "load_run",
    "train",
]

# Imported on first use, so that browsing a run loads neither spaCy nor the solver.
_HOMES = {
    "L1LensError": ".errors",
    "LinearSVM": ".models.svm",
    "Run": ".run",
    "import_predictions": ".importing",
    "load_corpus": ".searchable",
    "load_run": ".run",
    "train": ".training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
