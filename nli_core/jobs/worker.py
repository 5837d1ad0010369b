"""The process that carries out a job: `python -m nli_core.jobs.worker FOLDER`."""

import sys
import threading
import time
import traceback
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from nli_core.corpus import ReadOptions
from nli_core.errors import L1LensError, L1LensWarning
from nli_core.jobs.job import Job, message_to_json
from nli_core.jobs.visitors import record_visitor
from nli_core.system.progress import Progress

_SECONDS_BETWEEN_WRITES = 0.3


class _Recorder:
    """Keeps a job's stages and warnings on disk."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._stages: dict[str, list[int]] = {}
        self._warnings: list[list[Any]] = []
        self._written = 0.0
        self._lock = threading.Lock()

    def progress(self, stage: str, done: int, total: int) -> None:
        with self._lock:
            is_news = stage not in self._stages or done == total
            self._stages[stage] = [int(done), int(total)]
            if is_news or time.monotonic() - self._written > _SECONDS_BETWEEN_WRITES:
                self._write()

    def warning(self, message: Warning | str, *_: Any, **__: Any) -> None:
        with self._lock:
            if isinstance(message, L1LensWarning):
                self._warnings.append(message_to_json(message.message))
                self._write()

    def _write(self) -> None:
        self._written = time.monotonic()
        with suppress(OSError):  # A full disk is reported when the run cannot be written.
            self._job.write("progress", {"stages": self._stages, "warnings": self._warnings})


def work(job: Job) -> None:
    """Do the job's task, and record how that ended."""
    recorder = _Recorder(job)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = recorder.warning
            _do_task(job, recorder.progress)
    except L1LensError as error:
        job.finish("failed", error.message)
    except MemoryError:
        job.finish("failed", "The machine ran out of memory. Close other programs and try again.")
    except Exception as error:
        traceback.print_exc()
        job.finish(
            "failed",
            f"An unexpected {type(error).__name__} stopped the work. Please report it, with the "
            f"file .jobs/{job.folder.name}/log.txt from the folder of runs.",
        )
    else:
        job.finish("done")


def _do_task(job: Job, progress: Progress) -> None:
    # Imported here, so that a library which fails to load is reported like any other failure.
    from nli_core.run import load_run
    from nli_core.scoring.transfer import score_corpus
    from nli_core.training import add_corpus, add_rankings, add_reasons, add_studies, train

    request = job.request
    arguments = request["settings"] | {"progress": progress}
    if job.adds:
        adding = {"studies": add_studies, "rankings": add_rankings, "reasons": add_reasons}
        adding[job.task](job.out, **arguments)
        return
    join = {"join": request["join"]} if request["join"] else {}
    arguments["read_options"] = ReadOptions(**request["read_options"] | join)
    if job.task == "score":
        score_corpus(load_run(request["scored_by"]), request["corpus"], job.out, **arguments)
    elif job.task == "search":
        add_corpus(request["corpus"], job.out, **arguments)
    else:
        train(request["corpus"], job.out, **arguments)
    record_visitor(job.out, job.visitor)


if __name__ == "__main__":
    with suppress(psutil.Error):  # Pages stay quick while every core is busy.
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
    work(Job(Path(sys.argv[1])))
