"""Finding run folders, and reading and checking their files. docs/reference.md describes them."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nli_core.errors import Advice, L1LensError
from nli_core.models.recipes import Recipe
from nli_core.runs import format_1
from nli_core.runs.integrity import find_fault
from nli_core.schema import UNTRAINED, RunInfo

FORMAT = 2

DELETED = "DELETED"
"""The note that Delete leaves beside a user's own files. It frees the folder for a new run."""


def damaged(path: Path, cause: str) -> L1LensError:
    """The error for a run folder that cannot be trusted."""
    return L1LensError(
        f"The run in {path} is damaged: {cause}. Restore it from a copy, or remove the folder and "
        "train it again."
    )


def beside(path: Path, purpose: str) -> Path:
    """A hidden sibling of a run folder, on the same file system."""
    return path.with_name(f".{path.name}.{purpose}")


def list_runs(folder: Path) -> list[Path]:
    """The folders directly inside `folder` that claim to be runs, sound or not.

    A run that is set aside for its replacement is listed under its own name. Opening it puts
    it back.
    """
    try:
        names = {child.name for child in folder.iterdir() if looks_like_run(child)}
    except OSError:
        return []
    set_aside = [name for name in names if re.fullmatch(r"\..+\.old", name)]
    names.update(name.removeprefix(".").removesuffix(".old") for name in set_aside)
    return [folder / name for name in sorted(names) if not name.startswith(".")]


def looks_like_run(path: Path) -> bool:
    """Whether `path` holds a run, or the remains of one."""
    try:
        return (path / "run.json").is_file() or (path / "documents.parquet").is_file()
    except OSError:
        return False


def is_left_by_delete(path: Path) -> bool:
    """Whether `path` holds just the user's own files from a run that was deleted."""
    return (path / DELETED).is_file() and not (path / "run.json").exists()


def read_info(path: Path) -> RunInfo:
    """Read `run.json`, and check that the files which it lists are all there and whole."""
    info = read_run_json(path)
    fault = find_fault(path, info)
    if fault:
        raise damaged(path, fault)
    return info


def read_run_json(path: Path) -> RunInfo:
    """Read and check `run.json` alone."""
    if not looks_like_run(path):
        raise L1LensError(
            f"There is no run in {path}. Name a folder that holds a run.json, or make one ",
            Advice("with `l1lens train CORPUS --out RUN`.", "on the Data page.", "with `train`."),
        )
    try:
        info = json.loads((path / "run.json").read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise damaged(path, "run.json is missing or is not valid JSON") from error
    if not isinstance(info, dict) or type(info.get("format")) is not int or info["format"] < 1:
        raise damaged(path, "run.json gives no format number")
    if info["format"] > FORMAT:
        raise L1LensError(
            f"The run in {path} has format {info['format']}, which is newer than the format "
            f"{FORMAT} that this version reads. Upgrade L1 Lens to open it."
        )
    if info["format"] == 1:
        info = format_1.add_missing_keys(info)
    try:
        msgspec.convert(info, RunInfo)
        msgspec.convert(info["recipes"], dict[str, Recipe])
    except msgspec.ValidationError as error:
        raise damaged(path, f"run.json is not as it should be ({error})") from error
    if not info["labels"]:
        raise damaged(path, "run.json lists no labels")
    if not info["models"] and info["evaluation"]["kind"] != UNTRAINED:
        raise damaged(path, "run.json lists no models")
    return cast(RunInfo, info)


def own_files(info: Mapping[str, Any]) -> set[str]:
    """The names of a run's files. Whatever else is in its folder is its user's."""
    names = {"run.json", *info["files"]}
    if info["corpus"].get("licence"):
        names.add("NOTICE.md")
    if info["evaluation"]["kind"] == "transfer":
        names.add("NOTICE-weights.md")
    return names


def read_table(path: Path, name: str) -> pd.DataFrame:
    """Read one Parquet file of a run."""
    try:
        # `pq.read_table` would first load Arrow's machinery for data sets of many files.
        with pq.ParquetFile(path / name, page_checksum_verification=True) as file:
            return file.read().to_pandas()
    except (OSError, ValueError, pa.ArrowException) as error:
        raise damaged(path, f"{name} cannot be read") from error
