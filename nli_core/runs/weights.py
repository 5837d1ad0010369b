"""Load a run's vocabulary and weights, and refuse work that needs them in a run that has none."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from nli_core.errors import L1LensError, Option
from nli_core.features.vocabulary import Vocabulary
from nli_core.formatting.wording import listed
from nli_core.models.linear import LinearModel
from nli_core.runs.folder import damaged

if TYPE_CHECKING:
    from nli_core.runs.stored import StoredRun

T = TypeVar("T")


def require_weights(run: StoredRun) -> None:
    """Raise an `L1LensError` if the run holds only predictions, and so cannot score text."""
    if not run.scoring_models:
        raise L1LensError(
            f"The run {run.name} holds imported predictions and no weights, so it cannot score "
            "or explain text. Choose a run that L1 Lens trained."
        )


def require_own_fits(run: StoredRun, *models: str) -> None:
    """Raise an `L1LensError` unless the run's models were trained on its own essays.

    If `models` are named, the run must also have at least one of them.
    """
    if run.info["evaluation"]["kind"] not in ("folds", "split"):
        raise L1LensError(
            f"The run {run.name} holds predictions of models that were trained elsewhere, so it "
            "has no splits to fit on. Choose a run that L1 Lens trained."
        )
    if models and run.recipes.keys().isdisjoint(models):
        wanted = listed([f"“{name}”" for name in models], last="or")
        raise L1LensError(
            f"This needs the model {wanted}, which the run {run.name} lacks. "
            "Train it again with that among its ",
            Option("models"),
            ".",
        )


def load_vocabulary(run: StoredRun) -> Vocabulary:
    """Load the features that the run's models know."""
    return _load_arrays(run, "vocabulary.npz", Vocabulary.from_arrays)


def load_model(run: StoredRun, name: str) -> LinearModel:
    """Load the weights with which the model `name` scores new text."""
    return _load_arrays(run, f"weights-{name}.npz", LinearModel.from_arrays)


def _load_arrays(
    run: StoredRun, file_name: str, build: Callable[[Mapping[str, np.ndarray]], T]
) -> T:
    """Open one of the run's `.npz` files, and return what `build` makes of its arrays."""
    require_weights(run)
    path = run.path / file_name
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return build(arrays)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(run.path, f"{file_name} cannot be read") from error
