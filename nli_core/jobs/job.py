"""Starting, watching and cancelling jobs.

A job is a hidden folder beside the runs, so it outlives the page and the server that began it.
`request.json` says what to do. The worker keeps `progress.json` and ends with `outcome.json`.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
import psutil

import nli_core
from nli_core.errors import Advice, L1LensError, Message, Option
from nli_core.jobs.uploads import Upload, load_uploads, new_run_path, save_uploads
from nli_core.runs.writing import clear_up, locked, why_unwritten

Status = Literal["running", "done", "failed", "cancelled"]
Task = Literal["train", "score", "search", "studies", "rankings", "reasons"]
"""The first three make a run of an upload. The others add the table of that name to a run."""

_STOPPED = (
    "The process stopped before it finished, perhaps for lack of memory or because the machine "
    "was restarted. Close other programs, then try again."
)
_WORKER = ["-P", "-m", "nli_core.jobs.worker"]
_children: dict[Path, subprocess.Popen[bytes]] = {}


def message_to_json(message: str) -> list[Any]:
    """A message as JSON, with its parts, so that whoever shows it can use their own terms."""
    return list(msgspec.to_builtins(Message(message).parts))


def _message_from_json(parts: list[Any] | str) -> Message:
    message = Message()
    for part in parts:
        if isinstance(part, str):
            message += part
        elif "name" in part:
            message += Option(**part)
        else:
            message += Advice(**part)
    return message


@dataclass(frozen=True)
class State:
    """Where a job stands. `stages` gives the steps done and the steps in all, by stage."""

    status: Status
    seconds: float
    stages: dict[str, list[int]] = field(default_factory=dict)
    warnings: list[Message] = field(default_factory=list)
    error: Message | None = None


class Job:
    """One job's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.request = self.read("request")
        self.out: Path = folder.parent.parent / self.request.get("name", "")
        """The folder of the run that it makes or adds to."""
        self.task: Task = self.request.get("task", "train")
        self.adds = self.task not in ("train", "score", "search")
        """Whether it adds to a run, rather than making one."""
        self.visitor: str | None = self.request.get("visitor")
        """Who started it, if that was not the dashboard's owner."""

    def concerns(self, run: Path) -> bool:
        """Whether it writes the run in that folder, or scores with it."""
        return str(run.resolve()) in (str(self.out.resolve()), self.request.get("scored_by"))

    def uploads(self) -> list[Upload]:
        """The files that it was given, unless it has ended well."""
        return load_uploads(self.folder / "upload")

    def joined(self) -> list[Upload]:
        """The table of metadata that it was given, if any."""
        return load_uploads(self.folder / "upload" / "join")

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
        """Record how the job ended. After a failure the upload stays, for another try."""
        if status != "failed":
            shutil.rmtree(self.folder / "upload", ignore_errors=True)
        outcome = {
            "status": status,
            "error": error and message_to_json(error),
            "ended": time.time(),
        }
        self.write("outcome", outcome)

    def state(self) -> State:
        """Look at the job now."""
        alive = self._process() is not None  # Asked first: a worker writes its outcome, then ends.
        progress, outcome = self.read("progress"), self.read("outcome")
        if not self.folder.exists():
            outcome = {"status": "cancelled"}
        elif not outcome and not alive:
            self._finish_for_dead_worker()
            outcome = self.read("outcome") or {"status": "failed", "error": [_STOPPED]}
        return State(
            outcome.get("status", "running"),
            outcome.get("ended", time.time()) - self.request["started"],
            progress.get("stages", {}),
            [_message_from_json(warning) for warning in progress.get("warnings", [])],
            _message_from_json(outcome["error"]) if outcome.get("error") else None,
        )

    def cancel(self) -> None:
        """Stop the worker and its own workers. Unless it had just ended well, nothing is left."""
        process = self._process()
        if process:
            processes = [process]
            with suppress(psutil.Error):
                process.suspend()  # So that it starts no more while they are being listed.
                processes += process.children(recursive=True)
            # joblib's tracker outlives the signal, and frees the shared memory of the others.
            for member in processes:
                with suppress(psutil.Error):
                    if member is process:
                        member.kill()
                    else:
                        member.terminate()
            child = _children.pop(self.folder, None)
            if child:
                child.wait()
            psutil.wait_procs(processes, timeout=2)
        if self.state().status != "done":
            self.dismiss()

    def dismiss(self) -> None:
        """Forget a job that has ended, and delete its upload. Its run stays."""
        if self.state().status != "running":
            shutil.rmtree(self.folder, ignore_errors=True)

    def _finish_for_dead_worker(self) -> None:
        """Tidy up and record the outcome, for a worker that was killed before it could."""
        with suppress(L1LensError):
            clear_up(self.out)
        made = self.out / (f"{self.task}.parquet" if self.adds else "run.json")
        with suppress(OSError):
            if made.exists():
                self.finish("done")
            else:
                self.finish("failed", _STOPPED)

    def _process(self) -> psutil.Process | None:
        with suppress(psutil.Error, KeyError):
            child = _children.get(self.folder)
            if child:
                return psutil.Process(child.pid) if child.poll() is None else None
            # Its command line tells the worker from a later process that has its number.
            process = psutil.Process(self.read("process")["pid"])
            return process if str(self.folder) in process.cmdline() else None
        return None


def list_jobs(runs: Path) -> list[Job]:
    """The jobs in a folder of runs that have not been dismissed, the newest first."""
    jobs = [Job(file.parent) for file in runs.resolve().glob(".jobs/*/process.json")]
    complete = [job for job in jobs if {"name", "started"} <= job.request.keys()]
    return sorted(complete, key=lambda job: -job.request["started"])


def start_job(
    runs: Path,
    name: str,
    uploads: Sequence[Upload],
    *,
    read_options: Mapping[str, Any],
    settings: Mapping[str, Any],
    task: Task = "train",
    scored_by: Path | None = None,
    join: Upload | None = None,
    several: bool = False,
    visitor: str | None = None,
) -> Job:
    """Start to make the run `name` from an uploaded corpus, or `several`, and a table to `join`.

    It is trained on, scored by the run `scored_by`, or only made ready to search. `settings` are
    the arguments of the function that does that. The job and its run belong to `visitor`, if any.
    """

    def request(folder: Path) -> dict[str, Any]:
        return {
            "task": "score" if scored_by else task,
            "name": new_run_path(runs, name).name,
            "corpus": save_uploads(folder / "upload", uploads, several),
            "join": join and save_uploads(folder / "upload" / "join", [join]),
            "read_options": dict(read_options),
            "settings": dict(settings),
            "scored_by": scored_by and str(scored_by),
            "visitor": visitor,
        }

    return _start(runs, request)


def start_addition(
    runs: Path, name: str, task: Task, *, visitor: str | None = None, **settings: Any
) -> Job:
    """Start to add the studies, rankings or reasons to the run `name` in `runs`."""
    request = {"task": task, "name": name, "settings": settings, "visitor": visitor}
    return _start(runs, lambda folder: request)


def _start(runs: Path, request: Callable[[Path], dict[str, Any]]) -> Job:
    """Make a job's private folder, write what `request` gives for it, and start its worker."""
    home = runs.resolve() / ".jobs"
    try:
        home.mkdir(parents=True, exist_ok=True)
        with locked(home / "lock", wait=-1):
            if any(job.state().status == "running" for job in list_jobs(runs)):
                raise L1LensError(
                    "Another job is under way, and it uses every core. Wait for it, or cancel it."
                )
            folder = Path(tempfile.mkdtemp(dir=home))
            try:
                Job(folder).write("request", request(folder) | {"started": time.time()})
                Job(folder).write("process", {"pid": _launch(folder)})
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
    except OSError as error:
        raise L1LensError(
            f"The job could not be started in the folder of runs: {why_unwritten(error)}"
        ) from error
    return Job(folder)


def _launch(folder: Path) -> int:
    # The dashboard may run from a checkout that was never installed.
    paths = [str(Path(nli_core.__file__).parent.parent), os.environ.get("PYTHONPATH", "")]
    with (folder / "log.txt").open("wb") as log:
        _children[folder] = subprocess.Popen(
            [sys.executable, *_WORKER, str(folder)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
            # These keep a Ctrl-C that is meant for the dashboard away, on POSIX and on Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    return _children[folder].pid
