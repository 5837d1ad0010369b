"""Tell a writer's first language (L1) from their essay, and see where and why a model goes wrong.

Most work starts from a `Run`: a folder with trained models and their held-out predictions.

- `load_run` opens one. Without a path it opens the shipped run, trained on KUPA-KEYS.
- `train` makes one from your own corpus.
- `import_predictions` makes one from the predictions of any other model.
- `load_corpus` opens a corpus for searching, with no training.

A problem with the input raises `L1LensError`, whose message gives the cause and the remedy.

Examples
--------
Find the essays that the model misclassifies, and ask why it took one of them for another L1:

>>> import nli_core
>>> run = nli_core.load_run()
>>> predictions = run.predictions("ensemble")
>>> misclassified = predictions.query("gold == 'Portuguese' and predicted == 'Spanish'")
>>> why = run.explain_held_out(misclassified["id"].iloc[0])
>>> why.label, why.against
('Spanish', 'Portuguese')

`why.features` lists the features that contributed most to that answer. To see what the essays with
this confusion have in common:

>>> causes = run.causes("Portuguese", "Spanish")
>>> causes[causes["kind"] == "word"]["cause"].head(2).tolist()
['you', 'little']
"""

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

# Each name is imported on first use, so that browsing a run loads neither spaCy nor the solver.
_MODULE_OF_NAME = {
    "L1LensError": ".errors",
    "LinearSVM": ".models.svm",
    "Run": ".run",
    "import_predictions": ".importing",
    "load_corpus": ".searchable",
    "load_run": ".run",
    "train": ".training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_module(_MODULE_OF_NAME[name], __name__)
    return getattr(module, name)


def __dir__() -> list[str]:
    return __all__
