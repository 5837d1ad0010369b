"""Reading the parts of a run that score text: its parser, vocabulary and weights."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from nli_core.annotate.download import Pipeline, find_pipeline
from nli_core.errors import L1LensError
from nli_core.features.vocabulary import Vocabulary
from nli_core.models.linear import LinearModel
from nli_core.progress import Progress, silent
from nli_core.runs.folder import damaged

if TYPE_CHECKING:
    from nli_core.runs.run import Run

T = TypeVar("T")


def require_weights(run: Run) -> None:
    """Refuse a run that only holds predictions."""
    if not run.scoring_models:
        raise L1LensError(
            f"The run {run.name} holds imported predictions and no weights, so it cannot score "
            "or explain text. Choose a run made by `l1lens train`."
        )


def parser_of(run: Run, progress: Progress = silent) -> Pipeline:
    """The run's parser: the folder that it was trained with if that is here, or else by name."""
    require_weights(run)
    parser = run.info["parser"]
    source = parser["source"]
    moved = not source.isidentifier() and not Path(source).is_dir()
    return find_pipeline(parser["name"] if moved else source, progress)


def load_vocabulary(run: Run) -> Vocabulary:
    """The features that the run's models know."""
    return _load(run, "vocabulary.npz", Vocabulary.from_arrays)


def load_model(run: Run, name: str) -> LinearModel:
    """The last fit of one model."""
    return _load(run, f"weights-{name}.npz", LinearModel.from_arrays)


def _load(run: Run, name: str, build: Callable[[Mapping[str, np.ndarray]], T]) -> T:
    require_weights(run)
    try:
        with (run.path / name).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return build(arrays)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(run.path, f"{name} cannot be read") from error
