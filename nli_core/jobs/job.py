"""A job is a hidden folder beside the runs, so it outlives the page and the server that began it.

`request.json` says what to do. The worker keeps `progress.json` and ends with `outcome.json`.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import filelock
import psutil

import nli_core
from nli_core.errors import L1LensError
from nli_core.jobs.uploads import Upload, new_run_path, save_uploads
from nli_core.runs.folder import looks_like_run
from nli_core.runs.writing import beside

Status = Literal["running", "done", "failed", "cancelled"]

_STOPPED = (
    "The process stopped before it finished, perhaps for lack of memory or because the machine "
    "was restarted. Try again; leaving out the feature ranking needs less memory."
)
_children: dict[Path, subprocess.Popen[bytes]] = {}


@dataclass(frozen=True)
class State:
    """Where a job stands. `stages` gives the steps done and the steps in all, by stage."""

    status: Status
    seconds: float
    stages: dict[str, list[int]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None


class Job:
    """One job's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.request = self.read("request")
        self.out = folder.parent.parent / self.request.get("name", "")
        """The folder of the run that it makes."""

    def read(self, name: str) -> dict[str, Any]:
        """One of the job's records; empty if it is not there."""
        try:
            return dict(json.loads((self.folder / f"{name}.json").read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError):
            return {}

    def write(self, name: str, record: Mapping[str, Any]) -> None:
        """Replace a record, so that no reader sees half of it."""
        draft = self.folder / f"{name}.{os.getpid()}.part"
        draft.write_text(json.dumps(record), encoding="utf-8")
        for _ in range(20):
            with suppress(PermissionError):  # Windows, while someone is reading the old one.
                draft.replace(self.folder / f"{name}.json")
                return
            time.sleep(0.05)

    def finish(self, status: Status, error: str | None = None) -> None:
        """Delete the upload, and record how the job ended."""
        shutil.rmtree(self.folder / "upload", ignore_errors=True)
        self.write("outcome", {"status": status, "error": error, "ended": time.time()})

    def state(self) -> State:
        """Look at the job now."""
        alive = self._process() is not None  # Asked first: a worker writes its outcome, then ends.
        progress, outcome = self.read("progress"), self.read("outcome")
        if not outcome and not alive:
            self._clear_up("failed", _STOPPED)
            outcome = self.read("outcome") or {"status": "failed", "error": _STOPPED}
        return State(
            outcome.get("status", "running"),
            outcome.get("ended", time.time()) - self.request["started"],
            progress.get("stages", {}),
            progress.get("warnings", []),
            outcome.get("error"),
        )

    def cancel(self) -> None:
        """Stop the worker and its own workers. No part of the run is left."""
        if process := self._process():
            family = [process]
            with suppress(psutil.Error):
                process.suspend()  # So that it starts no more while they are being listed.
                family += process.children(recursive=True)
            # joblib's tracker outlives the signal, and frees the shared memory of the others.
            for member in family:
                with suppress(psutil.Error):
                    member.kill() if member is process else member.terminate()
            if child := _children.pop(self.folder, None):
                child.wait()
            psutil.wait_procs(family, timeout=2)
        if not self.read("outcome"):
            self._clear_up("cancelled")

    def dismiss(self) -> None:
        """Forget a job that has ended. Its run stays."""
        if self.state().status != "running":
            shutil.rmtree(self.folder, ignore_errors=True)

    def _clear_up(self, status: Status, error: str | None = None) -> None:
        """End a job whose worker could not, and remove its draft and checkpoints."""
        out = self.out
        with suppress(OSError), filelock.FileLock(beside(out, "lock"), timeout=0):
            shutil.rmtree(beside(out, "draft"), ignore_errors=True)
            for checkpoint in out.parent.glob(beside(out, "rfe-*").name):
                checkpoint.unlink()
        with suppress(OSError):
            self.finish(*(("done", None) if looks_like_run(out) else (status, error)))

    def _process(self) -> psutil.Process | None:
        with suppress(psutil.Error, KeyError):
            if child := _children.get(self.folder):
                return psutil.Process(child.pid) if child.poll() is None else None
            # Its command line tells the worker from a later process that has its number.
            process = psutil.Process(self.read("process")["pid"])
            return process if str(self.folder) in process.cmdline() else None
        return None


def list_jobs(runs: Path) -> list[Job]:
    """The jobs in a folder of runs that have not been dismissed, the newest first."""
    jobs = [Job(file.parent) for file in runs.resolve().glob(".jobs/*/process.json")]
    sound = [job for job in jobs if {"name", "started"} <= job.request.keys()]
    return sorted(sound, key=lambda job: -job.request["started"])


def start_job(
    runs: Path,
    name: str,
    uploads: Sequence[Upload],
    *,
    read_options: Mapping[str, Any],
    settings: Mapping[str, Any],
    scored_by: Path | None = None,
) -> Job:
    """Start to make the run `name` from an uploaded corpus.

    It is trained with `settings`, the arguments of `train`; or scored by the run `scored_by`.
    """
    home = runs.resolve() / ".jobs"
    try:
        home.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(home / "lock"):
            out = new_run_path(runs, name)
            if any(job.state().status == "running" for job in list_jobs(runs)):
                raise L1LensError(
                    "Another run is being made, and it uses every core. Wait for it, or cancel it."
                )
            folder = Path(tempfile.mkdtemp(dir=home))
            try:
                request = {
                    "name": out.name,
                    "corpus": str(save_uploads(folder / "upload", uploads)),
                    "read_options": dict(read_options),
                    "settings": dict(settings),
                    "scored_by": scored_by and str(scored_by),
                    "started": time.time(),
                }
                Job(folder).write("request", request)
                Job(folder).write("process", {"pid": _launch(folder)})
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
    except OSError as error:
        raise L1LensError(
            f"The job could not be started: {error.strerror or error}. Free some space, or start "
            "the dashboard with --runs and a folder that can be written to."
        ) from error
    return Job(folder)


def _launch(folder: Path) -> int:
    # The dashboard may run from a checkout that was never installed.
    paths = [str(Path(nli_core.__file__).parent.parent), os.environ.get("PYTHONPATH", "")]
    with (folder / "log.txt").open("wb") as log:
        _children[folder] = subprocess.Popen(
            [sys.executable, "-P", "-m", "nli_core.jobs.worker", str(folder)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
            # These keep a Ctrl-C that is meant for the dashboard away, on POSIX and on Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    return _children[folder].pid
