"""Checking run names and saving files that come from a browser, so that neither can be a path."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

from nli_core.corpus import limits
from nli_core.corpus.messages import quoted
from nli_core.errors import L1LensError
from nli_core.runs.folder import is_left_by_delete, list_runs
from nli_core.runs.writing import why_unwritten

Upload = tuple[str, bytes]
"""A file's name, as the browser gave it, and its content."""

_MAX_RUN_NAME = 60
_RUN_NAME = re.compile(rf"[^\W_][\w .-]{{0,{_MAX_RUN_NAME - 1}}}(?<![ .])")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)


def new_run_path(
    runs: Path, name: str, taken: Collection[str] = (), old_name: str | None = None
) -> Path:
    """The folder for a run called `name`, directly inside `runs`. Stops if the name is in use.

    `taken` are further names in use. A run that is being renamed gives up its `old_name`.
    """
    name = unicodedata.normalize("NFC", name.strip())
    if not _RUN_NAME.fullmatch(name) or _WINDOWS_DEVICE.fullmatch(name):
        raise L1LensError(
            f"{quoted(name)} cannot name a run. Use up to {_MAX_RUN_NAME} letters, digits, "
            "spaces, hyphens and dots, and begin with a letter or a digit."
        )
    if _in_use(runs, name, taken, old_name):
        raise L1LensError(f"The name {quoted(name)} is taken. Choose another name for the run.")
    return runs / name


def free_run_name(runs: Path, wish: str, taken: Collection[str] = ()) -> str:
    """A name like `wish` that `new_run_path` accepts."""
    base = re.sub(r"[\W_]+", "-", wish.lower())[: _MAX_RUN_NAME - 10].strip("-")
    if not base or _WINDOWS_DEVICE.fullmatch(base):
        base = "run"
    names = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(name for name in names if not _in_use(runs, name, taken))


def _in_use(runs: Path, name: str, taken: Collection[str], old_name: str | None = None) -> bool:
    folders = [path for path in runs.glob("*") if not is_left_by_delete(path)]
    names = {*taken, *(path.name for path in [*folders, *list_runs(runs)])} - {old_name}
    # Windows and macOS do not tell folders apart by letter case.
    return any(each and each.casefold() == name.casefold() for each in names)


def save_uploads(folder: Path, uploads: Sequence[Upload], several: bool = False) -> str | list[str]:
    """Write the files below `folder`, and say where the corpus is, or each of `several`."""
    if sum(len(data) for _, data in uploads) > limits.MAX_UPLOAD_BYTES:
        raise L1LensError("The upload is over 200 MB, which is the limit. Compress it as a zip.")
    paths = [folder / "corpus" / _file_name(name) for name, _ in uploads]
    if len({path.name.casefold() for path in paths}) < len(paths):
        raise L1LensError("Two of the files have one name. Remove one, or upload a zip instead.")
    try:
        paths[0].parent.mkdir(0o700, parents=True, exist_ok=True)
        for path, (_, data) in zip(paths, uploads, strict=True):
            path.write_bytes(data)
    except OSError as error:
        raise L1LensError(f"The upload could not be saved: {why_unwritten(error)}") from error
    if several:
        return [str(path) for path in paths]
    return str(paths[0] if len(paths) == 1 else paths[0].parent)


def load_uploads(folder: Path) -> list[Upload]:
    """The files that `save_uploads` wrote below `folder`."""
    return [(file.name, file.read_bytes()) for file in sorted(folder.glob("corpus/*"))]


def _file_name(name: str) -> str:
    """A name that is safe on every system. A long one keeps its end, which has the suffix."""
    last = re.split(r"[/\\]", name)[-1]
    last = last.encode("utf-8", "replace")[-200:].decode(errors="ignore")
    safe = re.sub(r'[\x00-\x1f<>:"|?*]', "_", last).strip(" .") or "upload"
    return f"_{safe}" if _WINDOWS_DEVICE.fullmatch(safe) else safe
