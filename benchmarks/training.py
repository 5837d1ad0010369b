"""Training's time and memory, against the last release."""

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
from benchmarks.measuring import Result, machine, ratio, report
from nli_core.annotate.download import default_pipeline, find_pipeline

_OURS, _RELEASE = Path(__file__).parents[1], "c869c92"
_SMALLEST = 132
"""One round of the split for each label."""
_COLUMNS = ("id", "text", "l1", "writer", "prompt", "level", "split")


@dataclass(frozen=True)
class Cost:
    """Of a process and its workers together. Shared libraries count once for each."""

    clock: float
    cpu: float
    peak: int

    def __str__(self) -> str:
        return f"{self.clock:,.0f} s, {self.cpu:,.0f} s of CPU, {self.peak / 1e9:.2f} GB"


def train(tree: Path, corpus: str, out: Path, *flags: str, cache: Path | None = None) -> Cost:
    """Run `l1lens train` from a source tree."""
    parser = str(find_pipeline(default_pipeline("en")).folder)
    command = [sys.executable, "-m", "nli_core", "train", corpus, "--out", str(out), "--force"]
    command += ["--spacy-model", parser, "--jobs", "2", *flags]
    env = os.environ | {"PYTHONPATH": str(tree)} | ({"L1LENS_CACHE": str(cache)} if cache else {})
    start, peak = time.monotonic(), 0
    cpu: dict[int, float] = {}
    child = psutil.Popen(command, cwd=tree, env=env, stdout=subprocess.DEVNULL)
    while child.poll() is None:
        with suppress(psutil.Error):
            members = [child, *child.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in members))
            cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in members}
        time.sleep(0.2)
    if child.returncode:
        sys.exit(f"Training on {corpus} ended with status {child.returncode}.")
    return Cost(time.monotonic() - start, sum(cpu.values()), peak)


def _generated(n_essays: int, scratch: Path) -> str:
    path = scratch / f"generated-{n_essays}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ([getattr(one, name) for name in _COLUMNS] for one in generate(n_essays).essays)
        csv.writer(file).writerows([_COLUMNS, *rows])
    return str(path)


def _export(scratch: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", _RELEASE, "nli_core"], cwd=_OURS)
    with tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(scratch / "release", filter="data")
    return scratch / "release"


def _measure(args: argparse.Namespace, scratch: Path) -> Iterator[Result]:
    parts, out = args.parts or ["kupa", "quarter", "full"], scratch / "run"
    trees = [_OURS] if parts == ["full"] else [_OURS, args.release or _export(scratch)]
    for tree in trees if args.warm_up else []:
        train(tree, _generated(_SMALLEST, scratch), out)
        if "kupa" in parts:
            train(tree, "kupa-keys", out, "--min-essays", "30", "--no-rfe", "--folds", "2")
    if "kupa" in parts:
        ours, then = (train(t, "kupa-keys", out, "--min-essays", "30", "--no-rfe") for t in trees)
        yield ratio(
            "KUPA-KEYS, no RFE, CPU time",
            ours.cpu,
            then.cpu,
            1,
            f"Now: {ours}",
            f"Released: {then}",
        )
    if "quarter" in parts:
        corpus = _generated(args.essays, scratch)
        ours, then = (train(t, corpus, out, cache=scratch / f"{t.name}-cache") for t in trees)
        yield ratio(
            f"{args.essays:,} generated essays",
            ours.clock,
            then.clock,
            1,
            f"Now: {ours}",
            f"Released: {then}",
        )
    if "full" in parts:
        corpus = _generated(FULL_SIZE, scratch)
        ours = train(_OURS, corpus, args.keep or out, cache=scratch / "full-cache")
        peak = f"{ours.peak / 1e9:.2f} GB"
        yield Result("TOEFL11's size", ours.clock, 0, peak, "5 GB", ours.peak <= 5e9, [str(ours)])


def main() -> int:
    """Measure the chosen parts. The exit status is 1 if a target is missed."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("parts", nargs="*", help="any of kupa, quarter, full (default: all)")
    parser.add_argument("--essays", type=int, default=FULL_SIZE // 4, help="the size of `quarter`")
    parser.add_argument("--keep", type=Path, metavar="RUN", help="a folder for the full-size run")
    parser.add_argument(
        "--release", type=Path, help="a checkout of the last release; else from git"
    )
    parser.add_argument(
        "--warm-up",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="first compile both versions' kernels, and parse KUPA-KEYS",
    )
    args = parser.parse_args()
    if unknown := set(args.parts) - {"kupa", "quarter", "full"}:
        parser.error(f"no part is called {', '.join(unknown)}.")
    args.keep, args.release = (path and path.resolve() for path in (args.keep, args.release))
    print(machine(), flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        return report(_measure(args, Path(scratch)))


if __name__ == "__main__":
    sys.exit(main())
