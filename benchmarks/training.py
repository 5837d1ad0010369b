"""Measure the CPU time and the memory of training, against those of the last release.

The parts are `kupa` (KUPA-KEYS, already parsed), `quarter` (a generated corpus, a quarter of
TOEFL11's size) and `full` (TOEFL11's size, with this code alone, against a limit on memory).
"""

import argparse
import csv
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import psutil

from benchmarks.generated import FULL_SIZE, generate
from benchmarks.measuring import Result, chosen_parts, machine, report
from nli_core.annotate.download import default_pipeline, find_pipeline

_PARTS = ("kupa", "quarter", "full")
_OUR_TREE = Path(__file__).parents[1]
_RELEASE_COMMIT = "8beb7bc"  # Version 0.3.

_MOST_CPU_RATIO = 1.15
_MOST_MEMORY_RATIO = 1.05
_MOST_BYTES_AT_FULL_SIZE = 5e9

_WARM_UP_ESSAYS = 132
"""The smallest generated corpus in which every label has training, dev and test essays."""
_KUPA_FLAGS = ("--min-essays", "30", "--no-rfe")
_COLUMNS = ("id", "text", "l1", "writer", "prompt", "level", "split")


@dataclass(frozen=True)
class Cost:
    """The seconds, CPU seconds and peak bytes of memory of a process and its workers together.

    Shared libraries count once for each process.
    """

    clock: float
    cpu: float
    peak: int

    def __str__(self) -> str:
        return f"{self.clock:,.0f} s, {self.cpu:,.0f} s of CPU, {self.peak / 1e9:.2f} GB"


def train(tree: Path, corpus: str, out: Path, *flags: str, cache: Path | None = None) -> Cost:
    """Run `l1lens train` from a source tree, and measure it. `cache` replaces the usual cache."""
    parser_folder = find_pipeline(default_pipeline("en")).folder
    command = [sys.executable, "-m", "nli_core", "train", corpus, "--out", str(out), "--force"]
    command += ["--spacy-model", str(parser_folder), "--jobs", "2", *flags]
    environment = os.environ | {"PYTHONPATH": str(tree)}
    if cache is not None:
        environment["L1LENS_CACHE"] = str(cache)
    process = psutil.Popen(command, cwd=tree, env=environment, stdout=subprocess.DEVNULL)
    cost = _watch_until_exit(process)
    if process.returncode:
        sys.exit(f"Training on {corpus} ended with status {process.returncode}.")
    return cost


def _watch_until_exit(process: psutil.Popen) -> Cost:
    """Read the memory and the CPU time of a process and its workers five times a second."""
    start = time.monotonic()
    peak_bytes = 0
    cpu_by_pid: dict[int, float] = {}  # A worker that has ended keeps its last reading.
    while process.poll() is None:
        with suppress(psutil.Error):  # A worker may end while it is being read.
            members = [process, *process.children(recursive=True)]
            resident_bytes = sum(member.memory_info().rss for member in members)
            peak_bytes = max(peak_bytes, resident_bytes)
            for member in members:
                times = member.cpu_times()
                cpu_by_pid[member.pid] = times.user + times.system
        time.sleep(0.2)
    return Cost(time.monotonic() - start, sum(cpu_by_pid.values()), peak_bytes)


def _write_generated_corpus(n_essays: int, scratch: Path) -> str:
    """Write a generated corpus as a CSV file, and return its path."""
    path = scratch / f"generated-{n_essays}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for essay in generate(n_essays).essays:
            writer.writerow([getattr(essay, column) for column in _COLUMNS])
    return str(path)


def _export_release(scratch: Path) -> Path:
    """Take the last release's library out of git, and return its source tree."""
    command = ["git", "archive", _RELEASE_COMMIT, "nli_core"]
    archive = subprocess.check_output(command, cwd=_OUR_TREE)
    tree = scratch / "release"
    with tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(tree, filter="data")
    return tree


def _warm_up(tree: Path, parts: list[str], out: Path, scratch: Path) -> None:
    """Have a source tree compile its kernels and, if `kupa` is to be measured, cache its parses."""
    train(tree, _write_generated_corpus(_WARM_UP_ESSAYS, scratch), out)
    if "kupa" in parts:
        train(tree, "kupa-keys", out, *_KUPA_FLAGS, "--folds", "2")


def _compare_costs(name: str, ours: Cost, released: Cost) -> Result:
    """Make a result that is met only if both CPU time and memory are within their targets."""
    cpu_ratio = ours.cpu / released.cpu
    memory_ratio = ours.peak / released.peak
    return Result(
        name,
        ours.cpu,
        released.cpu,
        outcome=f"CPU {cpu_ratio:.2f}x, memory {memory_ratio:.2f}x",
        target=f"{_MOST_CPU_RATIO}x, {_MOST_MEMORY_RATIO}x",
        met=cpu_ratio <= _MOST_CPU_RATIO and memory_ratio <= _MOST_MEMORY_RATIO,
        notes=[f"Now: {ours}", f"Released: {released}"],
    )


def _measure_kupa(release: Path, scratch: Path) -> Result:
    ours = train(_OUR_TREE, "kupa-keys", scratch / "run", *_KUPA_FLAGS)
    released = train(release, "kupa-keys", scratch / "released-run", *_KUPA_FLAGS)
    return _compare_costs("KUPA-KEYS, no RFE", ours, released)


def _measure_quarter(release: Path, n_essays: int, scratch: Path) -> Result:
    """Train on a generated corpus. Each side starts with an empty cache, and so has to parse."""
    corpus = _write_generated_corpus(n_essays, scratch)
    ours = train(_OUR_TREE, corpus, scratch / "run", cache=scratch / "our-cache")
    released = train(release, corpus, scratch / "released-run", cache=scratch / "released-cache")
    return _compare_costs(f"{n_essays:,} generated essays", ours, released)


def _measure_full(out: Path, scratch: Path) -> Result:
    corpus = _write_generated_corpus(FULL_SIZE, scratch)
    cost = train(_OUR_TREE, corpus, out, cache=scratch / "full-cache")
    return Result(
        "TOEFL11's size",
        cost.clock,
        reference=0,
        outcome=f"{cost.peak / 1e9:.2f} GB",
        target=f"{_MOST_BYTES_AT_FULL_SIZE / 1e9:g} GB",
        met=cost.peak <= _MOST_BYTES_AT_FULL_SIZE,
        notes=[str(cost)],
    )


def _measure(parts: list[str], args: argparse.Namespace, scratch: Path) -> Iterator[Result]:
    if args.warm_up:
        _warm_up(_OUR_TREE, parts, scratch / "run", scratch)
    if "kupa" in parts or "quarter" in parts:
        release = args.release.resolve() if args.release else _export_release(scratch)
        if args.warm_up:
            _warm_up(release, parts, scratch / "released-run", scratch)
        if "kupa" in parts:
            yield _measure_kupa(release, scratch)
        if "quarter" in parts:
            yield _measure_quarter(release, args.essays, scratch)
    if "full" in parts:
        out = args.keep.resolve() if args.keep else scratch / "run"
        yield _measure_full(out, scratch)


def main() -> int:
    """Measure the chosen parts. The exit status is 1 if a target is missed."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(_PARTS)} (default: all)")
    parser.add_argument("--essays", type=int, default=FULL_SIZE // 4, help="the size of `quarter`")
    parser.add_argument("--keep", type=Path, metavar="RUN", help="a folder for the full-size run")
    parser.add_argument(
        "--release", type=Path, help="a checkout of the last release (default: taken from git)"
    )
    parser.add_argument(
        "--warm-up",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="first compile both versions' kernels, and parse KUPA-KEYS",
    )
    args = parser.parse_args()
    parts = chosen_parts(parser, args.parts, _PARTS)
    print(machine(), flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        return report(_measure(parts, args, Path(scratch)))


if __name__ == "__main__":
    sys.exit(main())
