"""What the benchmarks share: timing a call, setting it against a target, and printing tables."""

import argparse
import platform
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import psutil

T = TypeVar("T")


@dataclass(frozen=True)
class Result:
    """One row of a benchmark: our seconds and the reference's for the same work.

    `outcome` and `target` are words for the table, such as "1.20x" and "2x".
    """

    name: str
    ours: float
    reference: float
    outcome: str
    target: str
    met: bool
    notes: list[str]


def ratio(name: str, ours: float, reference: float, most: float, *notes: str) -> Result:
    """Make a result whose target is to take at most `most` times as long as the reference."""
    return Result(
        name,
        ours,
        reference,
        outcome=f"{ours / reference:.2f}x",
        target=f"{most:g}x",
        met=ours <= most * reference,
        notes=list(notes),
    )


def within_seconds(result: Result, seconds: float) -> Result:
    """Replace a result's target by a limit on our own time."""
    return replace(result, target=f"{seconds:g} s", met=result.ours <= seconds)


def report(results: Iterable[Result]) -> int:
    """Print each result as it comes, and then a table. Return 1 if a target is missed, else 0."""
    rows = []
    all_met = True
    for result in results:
        print(f"\n{result.name}: {result.outcome}", *result.notes, sep="\n  ", flush=True)
        times = [f"{result.ours:.3g}", f"{result.reference:.3g}"]
        rows.append([result.name, *times, result.outcome, result.target, verdict(result.met)])
        if not result.met:
            all_met = False
    print_table(["Benchmark", "Ours (s)", "Reference (s)", "Result", "Target", ""], rows)
    return 0 if all_met else 1


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """Call `work`, and return its CPU seconds and its result.

    Other programs on the machine disturb CPU time less than they do the clock.
    """
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def fastest(
    ours: Callable[[], object], reference: Callable[[], object], rounds: int
) -> tuple[float, float]:
    """Return our best time and the reference's. They take turns, so a slow spell falls on both."""
    our_times = []
    reference_times = []
    for _ in range(rounds):
        our_times.append(timed(ours)[0])
        reference_times.append(timed(reference)[0])
    return min(our_times), min(reference_times)


def verdict(met: bool) -> str:
    """Say in one word whether a target is met."""
    return "met" if met else "MISSED"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, padded so that it can also be read in a terminal."""
    body = [[str(cell) for cell in row] for row in rows]
    columns = zip(header, *body, strict=True)
    widths = [max(map(len, column)) for column in columns]
    rule = ["-" * width for width in widths]
    print()
    for row in [header, rule, *body]:
        padded = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        print("|", " | ".join(padded), "|")
    print()


def chosen_parts(
    parser: argparse.ArgumentParser, given: list[str], known: Collection[str]
) -> list[str]:
    """Return the parts that the command line names, or else all. Refuse an unknown name."""
    unknown = [name for name in given if name not in known]
    if unknown:
        parser.error(f"no part is called {', '.join(unknown)}. Choose from {', '.join(known)}.")
    return given or list(known)


def machine() -> str:
    """Describe the hardware, and the versions that matter to speed."""
    memory_gb = psutil.virtual_memory().total / 1e9
    hardware = f"{_processor_name()}, {psutil.cpu_count()} cores, {memory_gb:.0f} GB"
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "scikit-learn", "spacy"))
    return f"{hardware}, {platform.system()}; Python {platform.python_version()}, {libraries}"


def _processor_name() -> str:
    linux_details = Path("/proc/cpuinfo")
    if linux_details.exists():
        for line in linux_details.read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
