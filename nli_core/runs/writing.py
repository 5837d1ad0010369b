"""Writing, renaming and deleting run folders, so that a run is always either whole or absent.

A run is written as a hidden draft beside its folder, and then takes the folder's place. Files in
the folder that `run.json` does not list, such as tags, are the user's, and are never lost.
"""

import errno
import glob
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from nli_core.errors import Advice, L1LensError, Option
from nli_core.models.recipes import DOCUMENT, SENTENCE
from nli_core.runs.folder import (
    DELETED,
    FORMAT,
    beside,
    is_left_by_delete,
    own_files,
    read_info,
    read_run_json,
)
from nli_core.runs.integrity import checksum
from nli_core.version import __version__

RANKED = (DOCUMENT, SENTENCE)
"""The models whose features are ranked."""

_DELETED_NOTE = (
    "The L1 Lens run in this folder was deleted. The other files here are yours.\n"
    "A new run of this name will get them back.\n"
)
_REMEDIES = {
    errno.ENOSPC: "Free some space on that disk, then try again.",
    errno.EDQUOT: "Free some of your quota on that disk, then try again.",
    errno.EFBIG: "Raise the limit on the size of files, or use another disk.",
    errno.ENAMETOOLONG: "Use a shorter name.",
    **dict.fromkeys(
        (errno.EACCES, errno.EPERM, errno.EROFS),
        "Use a folder that you may write to, and close programs that have its files open.",
    ),
    **dict.fromkeys((errno.ENOTDIR, errno.EEXIST), "A file stands where a folder is needed."),
}


@dataclass
class Draft:
    """A run being written. `info` becomes `run.json`."""

    path: Path
    info: dict[str, Any] = field(default_factory=dict)

    def table(self, name: str, frame: pd.DataFrame) -> None:
        """Write `frame` as `<name>.parquet`."""
        table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
        file = self.path / f"{name}.parquet"
        pq.write_table(table, file, compression="zstd", write_page_checksum=True)

    def arrays(self, name: str, arrays: dict[str, np.ndarray]) -> None:
        """Write plain arrays as `<name>.npz`."""
        np.savez_compressed(self.path / f"{name}.npz", allow_pickle=False, **arrays)

    def text(self, name: str, content: str) -> None:
        """Write a text file."""
        (self.path / name).write_text(content, encoding="utf-8", newline="\n")

    def checkpoint(self, task: str) -> Path:
        """Where a ranking keeps its state, which outlives the draft until it is in a run."""
        return self.path.with_suffix(f".rfe-{task}")

    def copy(self, folder: Path) -> None:
        """Start as a copy of the run in `folder`, but for its permissions, which may be too few."""
        self.info = dict(read_info(folder))
        for name in own_files(self.info):
            if (folder / name).is_file():
                shutil.copyfile(folder / name, self.path / name)


def why_unwritten(error: OSError) -> str:
    """The system's reason for an error and, if it has a known one, the remedy."""
    if error.errno is None:
        return f"{str(error).rstrip('.')}."
    return f"{os.strerror(error.errno)}. {_REMEDIES.get(error.errno, '')}".strip()


@contextmanager
def new_run(path: Path, *, force: bool = False, inputs: object = ()) -> Iterator[Draft]:
    """Claim `path`, yield an empty draft, and put it in place if the block ends well.

    `inputs` are what the run is made from, in lists of any depth. No path may lie inside it.
    """
    with _claimed(path) as path:
        for source in _paths_in(inputs):
            if _lies_in(source, path):
                raise L1LensError(
                    f"The run would be written over its own input, {source}. Choose another ",
                    Option("out"),
                    ".",
                )
        if not _is_free(path):
            try:  # Only a sound run shows that the files are ours.
                read_info(path)
            except L1LensError as error:
                raise L1LensError(
                    f"{path} is not a run that this version can open, so it will not be replaced. "
                    "Choose another ",
                    Option("out"),
                    ". If it is a damaged run, remove it yourself.",
                ) from error
            if not force:
                raise L1LensError(
                    f"There is already a run in {path}. Choose another ",
                    Option("out"),
                    ", or replace it with ",
                    Option("force", True),
                    ".",
                )
        with _drafting(path) as draft:
            yield draft


def _paths_in(given: object) -> Iterator[Path]:
    if isinstance(given, str | os.PathLike):
        yield Path(given)
    elif isinstance(given, dict):
        yield from _paths_in(list(given.values()))
    elif isinstance(given, list | tuple):
        for one in given:
            yield from _paths_in(one)


def _lies_in(file: Path, folder: Path) -> bool:
    try:
        return file.exists() and any(map(folder.samefile, file.resolve().parents))
    except OSError:
        return False


def _is_free(path: Path) -> bool:
    """Whether a run can go in `path` without replacing anything."""
    if not path.exists() or is_left_by_delete(path):
        return True
    return path.is_dir() and not any(path.iterdir())


@contextmanager
def amended_run(path: Path) -> Iterator[Draft]:
    """Yield a draft that starts as a copy of the run in `path`, and replaces it at the end."""
    with _claimed(path) as path, _drafting(path) as draft:
        draft.copy(path)
        yield draft


def recover(path: Path) -> None:
    """Put back a run whose replacement was killed between its two renames."""
    if beside(path, "old").is_dir():
        with _claimed(
            path, wait=5
        ):  # If that replacement is in fact under way, it is about to end.
            pass


def clear_up(path: Path) -> None:
    """Remove what a killed process left beside a run: its draft, checkpoints and lock."""
    with _claimed(path) as path:
        _remove_leftovers(path)


def rename_run(path: Path, new: Path) -> None:
    """Give a run that nothing is writing another name in its folder."""
    with _claimed(path) as real, ExitStack() as stack:
        # Where letter case does not count, as on Windows, both names are one folder with one lock.
        only_case_differs = path.name.casefold() == new.name.casefold()
        if not (only_case_differs and new.exists() and new.samefile(path)):
            stack.enter_context(_claimed(new))
            if is_left_by_delete(new):
                new.rename(beside(new, "old"))
                stack.callback(_finish_replacement, new)
            elif new.exists():
                raise L1LensError(f"The name “{new.name}” is taken. Choose another.")
        _remove_leftovers(real)
        with _tags_on_hold(real):
            path.rename(new)
        for journal in _journals(real):
            journal.rename(beside(new, journal.suffix.removeprefix(".")))


def can_delete(path: Path) -> bool:
    """Whether `path` is a link, or has a `run.json` that tells the run's files from the user's."""
    if path.is_symlink():
        return True
    try:
        read_run_json(path)
    except L1LensError:
        return False
    return True


def delete_run(path: Path) -> None:
    """Delete a run, sound or damaged, that nothing is writing. Of a link, only the link goes.

    Files that the run does not list stay in the folder, where a later run of that name finds them.
    """
    if path.is_symlink():
        path.unlink()
        return
    with _claimed(path) as path:
        if not can_delete(path):
            raise L1LensError(
                f"{path} is not a run that this version can open, so it will not be deleted. If it "
                "is a damaged run, remove it yourself."
            )
        _remove_leftovers(path)
        for journal in _journals(path):
            journal.unlink()  # The replies of an unfinished `ask` may quote the essays.
        with _tags_on_hold(path):
            path.rename(beside(path, "old"))  # No one sees half of it.
            path.mkdir(0o700)
            _finish_replacement(path)
            if any(path.iterdir()):
                (path / DELETED).write_text(_DELETED_NOTE, encoding="utf-8")
            else:
                path.rmdir()


def _journals(path: Path) -> list[Path]:
    """The files in which an unfinished `ask` about this run has saved its answers."""
    pattern = glob.escape(beside(path, "ask-").name) + "?" * 16
    return list(path.parent.glob(pattern))


def _tags_on_hold(path: Path) -> AbstractContextManager[None]:
    """The lock under which tags are saved, so that none is saved while the folder moves."""
    return locked(beside(path, "tags-lock"), wait=10)


def _remove_leftovers(path: Path) -> None:
    draft = Draft(beside(path, "draft"))
    shutil.rmtree(draft.path, ignore_errors=True)
    for task in RANKED:
        draft.checkpoint(task).unlink(missing_ok=True)


def _finish_replacement(path: Path) -> None:
    """Deal with a folder that was set aside to be replaced.

    If nothing took its place, it is put back. Otherwise the user's files move over, and it goes.
    """
    old = beside(path, "old")
    if not old.is_dir():
        return
    if not path.exists():
        old.rename(path)
        return
    own = {DELETED} if is_left_by_delete(old) else set()
    with suppress(OSError, ValueError, KeyError, TypeError):
        own = own_files(json.loads((old / "run.json").read_text(encoding="utf-8")))
    for file in old.iterdir():
        if file.name not in own:
            target = path / file.name
            while os.path.lexists(target):
                target = target.with_name(f"kept-{target.name}")
            file.rename(target)
    shutil.rmtree(beside(path, "draft"), ignore_errors=True)
    # It goes as a draft, so that half of it is never put back.
    shutil.rmtree(old.rename(beside(path, "draft")), ignore_errors=True)


@contextmanager
def locked(lock: Path, wait: float = 0) -> Iterator[None]:
    """Hold a lock whose file goes with it. The system releases it if the process dies."""
    while True:
        with filelock.FileLock(lock, timeout=wait):
            if lock.exists():  # Or else its last holder removed it just after we had opened it.
                try:
                    yield
                finally:
                    with suppress(OSError):
                        lock.unlink()
                return


@contextmanager
def _claimed(path: Path, wait: float = 0) -> Iterator[Path]:
    """Hold the lock of a run folder, and put into words whatever the system refuses meanwhile."""
    path = path.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(beside(path, "lock"), wait):
            _finish_replacement(path)
            yield path
    except filelock.Timeout as error:
        raise L1LensError(
            f"Another process is writing the run in {path}. Wait for it to finish",
            Advice(", or choose another --out.", ".", ", or choose another out."),
        ) from error
    except OSError as error:
        file = error.filename2 or error.filename
        because = ""
        if isinstance(file, str) and not Path(file).is_relative_to(path.parent):
            because = f", because of {file}"
        raise L1LensError(
            f"The run could not be written to {path}{because}: {why_unwritten(error)} "
            "Nothing there was changed."
        ) from error


@contextmanager
def _drafting(path: Path) -> Iterator[Draft]:
    """Yield an empty draft beside `path`, and put it in place if the block ends well."""
    draft = Draft(beside(path, "draft"))
    shutil.rmtree(draft.path, ignore_errors=True)  # Left by a process that was killed.
    draft.path.mkdir(0o700)  # Private from the start. On Windows, chmod could not make it so.
    try:
        yield draft
        _write_run_json(draft)
        if (draft.path / "texts.parquet").exists():  # Essays are for the run's owner alone.
            for file in draft.path.iterdir():
                file.chmod(0o600)
        else:
            draft.path.chmod(_usual_mode(path, draft))
        _replace_folder(draft.path, path)
        if "rfe" in draft.info:
            _remove_leftovers(path)
    finally:
        shutil.rmtree(draft.path, ignore_errors=True)


def _usual_mode(path: Path, draft: Draft) -> int:
    """The permissions of the folder that is being replaced, or else those of any new folder."""
    if path.is_dir() and not is_left_by_delete(path):
        return path.stat().st_mode | 0o700
    trial = draft.path / "trial"
    trial.mkdir()
    mode = trial.stat().st_mode
    trial.rmdir()
    return mode | 0o700


def _write_run_json(draft: Draft) -> None:
    files = sorted(file for file in draft.path.iterdir() if file.suffix in (".parquet", ".npz"))
    # Only prepared text would be misread by the versions that know format 1 alone.
    prepared = draft.info.get("preparation", "none") != "none"
    info = {"format": FORMAT if prepared else 1, **draft.info}
    info["versions"] = {"l1-lens": __version__, **info.get("versions", {})}
    info["files"] = {file.name: file.stat().st_size for file in files}
    info["checksums"] = {file.name: checksum(file) for file in files}
    draft.text("run.json", json.dumps(info, indent=2, ensure_ascii=False) + "\n")
    for file in [*files, draft.path / "run.json"]:
        with file.open("rb+") as handle:
            os.fsync(handle.fileno())
    read_info(draft.path)


def _replace_folder(new: Path, path: Path) -> None:
    # No portable call exchanges two folders. `_finish_replacement` covers the moment in between.
    with _tags_on_hold(path):
        try:
            if path.exists():
                path.rename(beside(path, "old"))
            new.rename(path)
        finally:
            _finish_replacement(path)
