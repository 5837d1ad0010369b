"""Reading the parts of a run that score text: its vocabulary and weights."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from nli_core.errors import L1LensError, Option
from nli_core.features.vocabulary import Vocabulary
from nli_core.models.linear import LinearModel
from nli_core.runs.folder import damaged
from nli_core.wording import listed

if TYPE_CHECKING:
    from nli_core.runs.stored import StoredRun

T = TypeVar("T")


def require_weights(run: StoredRun) -> None:
    """Refuse a run that only holds predictions."""
    if not run.scoring_models:
        raise L1LensError(
            f"The run {run.name} holds imported predictions and no weights, so it cannot score "
            "or explain text. Choose a run that L1 Lens trained."
        )


def require_own_fits(run: StoredRun, *models: str) -> None:
    """Refuse a run that was not fitted on its own essays, or has none of `models`."""
    if run.info["evaluation"]["kind"] not in ("folds", "split"):
        raise L1LensError(
            f"The run {run.name} holds predictions of models that were trained elsewhere, so it "
            "has no splits to fit on. Choose a run that L1 Lens trained."
        )
    if models and run.recipes.keys().isdisjoint(models):
        raise L1LensError(
            f"This needs the model {listed([f'“{name}”' for name in models], last='or')}, which "
            f"the run {run.name} lacks. Train it again with that among its ",
            Option("models"),
            ".",
        )


def load_vocabulary(run: StoredRun) -> Vocabulary:
    """The features that the run's models know."""
    return _load(run, "vocabulary.npz", Vocabulary.from_arrays)


def load_model(run: StoredRun, name: str) -> LinearModel:
    """The last fit of one model."""
    return _load(run, f"weights-{name}.npz", LinearModel.from_arrays)


def _load(run: StoredRun, name: str, build: Callable[[Mapping[str, np.ndarray]], T]) -> T:
    require_weights(run)
    try:
        with (run.path / name).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return build(arrays)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(run.path, f"{name} cannot be read") from error
