"""Time and memory of training on a generated corpus of TOEFL11's size, and on a tenth of it."""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.queues import SimpleQueue
from pathlib import Path

import psutil

from benchmarks.generated import FULL_SIZE, generate
from benchmarks.measuring import machine, print_table, verdict
from nli_core import load_run, train
from nli_core.annotate.download import default_pipeline, find_pipeline

_MOST_BYTES, _MOST_GROWTH = 8e9, 13
_SMALLEST = 132
"""One round of the split for each label."""
_SAMPLE_SECONDS = 0.1
_RFE, _STARTED = "RFE, both tasks", "started"


@dataclass
class Stage:
    """Clock time, and the most memory that the training process and its workers held together."""

    seconds: float = 0
    peak: int = 0

    def add(self, other: "Stage") -> None:
        """Count another stretch of time as part of this stage."""
        self.seconds, self.peak = self.seconds + other.seconds, max(self.peak, other.peak)


def _train(n_essays: int, out: Path, jobs: int, events: "SimpleQueue[tuple[str, float]]") -> None:
    def report(stage: str, done: int, total: int) -> None:
        events.put((_RFE if stage.startswith("Ranking") else stage, time.time()))

    parser = find_pipeline(default_pipeline("en")).folder  # Before its cache is hidden.
    corpus = generate(n_essays)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["L1LENS_CACHE"] = cache
        report(_STARTED, 0, 0)
        train(corpus, out, jobs=jobs, spacy_model=str(parser), progress=report)
        report("Saving", 1, 1)


def _memory(process: psutil.Process) -> int:
    """Resident bytes. Shared libraries count once per process, so this errs on the high side."""
    total = 0
    with suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                total += member.memory_info().rss
    return total


def measure(n_essays: int, out: Path, jobs: int) -> dict[str, Stage]:
    """Train in a new process. The time before each report of progress belongs to that stage."""
    context = multiprocessing.get_context("spawn")
    events = context.SimpleQueue()
    child = context.Process(target=_train, args=(n_essays, out, jobs, events))
    child.start()
    process, last, peak, running = psutil.Process(child.pid), 0.0, 0, True
    stages: dict[str, Stage] = {}
    while running:
        child.join(_SAMPLE_SECONDS)
        running, now = child.is_alive(), _memory(process)
        peak = max(peak, now)
        while not events.empty():
            name, moment = events.get()
            if name != _STARTED:
                if name not in stages:
                    print(f"{n_essays:,} essays: {name}", file=sys.stderr)
                stages.setdefault(name, Stage()).add(Stage(moment - last, peak))
            last, peak = moment, now
    if child.exitcode:
        sys.exit(f"Training on {n_essays:,} essays ended with status {child.exitcode}.")
    whole, without_rfe = Stage(), Stage()
    for name, stage in stages.items():
        whole.add(stage)
        if name != _RFE:
            without_rfe.add(stage)
    return stages | {"All but RFE": without_rfe, "All": whole}


def _describe(folder: Path) -> str:
    info = load_run(folder).info
    features = sum(info["rfe"]["document"].values())
    size = sum(path.stat().st_size for path in folder.iterdir())
    return f"{features:,} document features, a run folder of {size / 1e6:,.0f} MB"


def main() -> int:
    """Measure both sizes. The exit status is 1 if a target is missed."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--essays", type=int, default=FULL_SIZE, help="the larger corpus's size")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--keep", type=Path, metavar="RUN", help="a new folder for the larger run")
    args = parser.parse_args()
    if args.essays < 10 * _SMALLEST:
        parser.error(f"--essays must be {10 * _SMALLEST} or more, so that a tenth can be split.")
    if args.keep and args.keep.exists():
        parser.error(f"{args.keep} exists already. Delete it, or name another folder.")

    print(machine(), flush=True)
    sizes, results = (args.essays // 10, args.essays), []
    with tempfile.TemporaryDirectory() as scratch:
        # Compiling during the small run would make the growth look smaller than it is.
        measure(_SMALLEST, Path(scratch, "warm-up"), args.jobs)
        folders = Path(scratch, "small"), args.keep or Path(scratch, "large")
        for size, folder in zip(sizes, folders, strict=True):
            results.append(measure(size, folder, args.jobs))
            print(f"{size:,} generated essays: {_describe(folder)}", flush=True)

    small, large = results
    rows = []
    for name, stage in large.items():
        tenth = small.get(name, Stage())
        cells = [f"{one.seconds:,.1f} s, {one.peak / 1e9:.2f} GB" for one in (tenth, stage)]
        rows.append(
            [name, *cells, f"{stage.seconds / tenth.seconds:.1f}x" if tenth.seconds else ""]
        )
    print_table(["Stage", *(f"{size:,} essays" for size in sizes), "Time"], rows)
    peak, growth = large["All"].peak, large["All"].seconds / small["All"].seconds
    fits, scales = peak <= _MOST_BYTES, growth <= _MOST_GROWTH
    print(f"Peak memory {peak / 1e9:.2f} GB, target {_MOST_BYTES / 1e9:.0f} GB: {verdict(fits)}")
    print(f"Ten times the essays took {growth:.1f}x, target {_MOST_GROWTH}x: {verdict(scales)}")
    return 0 if fits and scales else 1


if __name__ == "__main__":
    sys.exit(main())
