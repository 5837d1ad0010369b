"""Time the waits at the command line, each from the start of a new process to its end."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.measuring import Result, ratio, within_seconds
from benchmarks.texts import SAMPLE
from nli_core.corpus.limits import MAX_TABLE_ROWS
from nli_core.run import Run
from nli_core.runs.parses import parser_of

_L1LENS = ("-m", "nli_core")
_TYPER_AND_RICH = ("-c", "import typer, typer.rich_utils")
_LOAD_AND_PARSE = (
    "import pathlib, spacy, sys\n"
    "nlp = spacy.load(sys.argv[1], exclude=['ner', 'senter'])\n"
    "nlp(pathlib.Path(sys.argv[2]).read_text(encoding='utf-8'))"
)
_COUNT_ROWS = "import csv, sys; sum(1 for _ in csv.reader(open(sys.argv[1], newline='')))"
_REFUSAL_SECONDS = 5


class Times(NamedTuple):
    """How long a process took, in seconds."""

    clock: float
    cpu: float


def time_python(*arguments: object, refusal: str | None = None) -> Times:
    """Time a new Python process. It must succeed or, if `refusal` is given, complain of that."""
    command = [sys.executable, *map(str, arguments)]
    cpu_before = _children_cpu()
    start = time.perf_counter()
    process = subprocess.run(command, capture_output=True, text=True)
    times = Times(clock=time.perf_counter() - start, cpu=_children_cpu() - cpu_before)
    is_as_expected = process.returncode == 0 if refusal is None else refusal in process.stderr
    if not is_as_expected:
        raise RuntimeError(f"{arguments} did not end as expected: {process.stderr}")
    return times


def _children_cpu() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


def cold_script(run: Run) -> tuple[object, ...]:
    """Return the arguments of a script that only loads the run's parser and parses the sample."""
    return "-c", _LOAD_AND_PARSE, parser_of(run).folder, SAMPLE


def _time_in_pairs(
    name: str, ours: tuple[object, ...], reference: tuple[object, ...], most: float, rounds: int
) -> Result:
    """Run our process and the reference in turn, and report the pair with the median ratio.

    A machine's speed drifts, so only neighbouring runs can be compared.
    """
    pairs = []
    for _ in range(3 * rounds):
        our_times = time_python(*ours)
        reference_times = time_python(*reference)
        pairs.append((our_times.clock / reference_times.clock, our_times, reference_times))
    pairs.sort()
    ratios = [clock_ratio for clock_ratio, _, _ in pairs]
    _, our_times, reference_times = pairs[len(pairs) // 2]
    spread = f"{len(pairs)} pairs, from {min(ratios):.2f}x to {max(ratios):.2f}x"
    cpu_ratio = our_times.cpu / reference_times.cpu
    cpu = f"CPU time: {our_times.cpu:.2f} s against {reference_times.cpu:.2f} s, {cpu_ratio:.2f}x"
    return ratio(name, our_times.clock, reference_times.clock, most, spread, cpu)


def help_page(run: Run, rounds: int) -> Iterator[Result]:
    """Time `l1lens --help`, against importing Typer and the parts of Rich that draw its help."""
    ours = (*_L1LENS, "--help")
    yield _time_in_pairs("l1lens --help", ours, _TYPER_AND_RICH, most=2, rounds=rounds)


def score(run: Run, rounds: int) -> Iterator[Result]:
    """Time `l1lens score`, against the script of `cold_script`."""
    ours = (*_L1LENS, "score", SAMPLE, "--run", run.path)
    yield _time_in_pairs("l1lens score from cold", ours, cold_script(run), most=2, rounds=rounds)


def refusal(run: Run, rounds: int) -> Iterator[Result]:
    """Time the refusal of a CSV file with one row too many, beside only counting its rows."""
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "long.csv")
        with table.open("w", encoding="utf-8") as file:
            file.write("id,l1,predicted,text\n")
            file.writelines(f"e{n},Polish,Czech,A short text.\n" for n in range(MAX_TABLE_ROWS + 1))
        counting_seconds = time_python("-c", _COUNT_ROWS, table).clock
        flags_by_command = {"inspect": [], "import": ["--out", f"{folder}/run"]}
        for command, flags in flags_by_command.items():
            times = time_python(*_L1LENS, command, table, *flags, refusal=f"{MAX_TABLE_ROWS:,}")
            name = f"l1lens {command} refuses a long table"
            yield within_seconds(ratio(name, times.clock, counting_seconds, 1), _REFUSAL_SECONDS)
