"""Waits at the command line, each from the start of a new process to its end."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import psutil

from benchmarks.measuring import Result, ratio
from benchmarks.texts import SAMPLE
from nli_core.corpus.limits import MAX_TABLE_ROWS
from nli_core.run import Run
from nli_core.runs.parses import parser_of

_L1LENS = ("-m", "nli_core")
_TYPER_AND_RICH = ("-c", "import typer, typer.rich_utils")
_PARSE = (
    "import pathlib, spacy, sys\n"
    "nlp = spacy.load(sys.argv[1], exclude=['ner', 'senter'])\n"
    "nlp(pathlib.Path(sys.argv[2]).read_text(encoding='utf-8'))"
)
_COUNT_ROWS = "import csv, sys; sum(1 for _ in csv.reader(open(sys.argv[1], newline='')))"
_REFUSAL_SECONDS = 5


def python(*arguments: object, refusal: str | None = None) -> tuple[float, float]:
    """The seconds and CPU seconds of a Python process, which must succeed or say `refusal`."""
    start, cpu = time.perf_counter(), _children_cpu()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    times = time.perf_counter() - start, _children_cpu() - cpu
    if done.returncode if refusal is None else refusal not in done.stderr:
        raise RuntimeError(f"{arguments} did not end as expected: {done.stderr}")
    return times


def _children_cpu() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


def cold_script(run: Run) -> tuple[object, ...]:
    """The arguments of a script that only loads the run's spaCy pipeline and parses the sample."""
    return "-c", _PARSE, parser_of(run).folder, SAMPLE


def _side_by_side(
    name: str, ours: tuple[object, ...], reference: tuple[object, ...], most: float, rounds: int
) -> Result:
    """The pair of runs with the median ratio, since a machine's speed drifts between pairs."""
    pairs = [(*python(*ours), *python(*reference)) for _ in range(3 * rounds)]
    pairs.sort(key=lambda pair: pair[0] / pair[2])
    seconds, cpu, its_seconds, its_cpu = pairs[len(pairs) // 2]
    low, high = (pair[0] / pair[2] for pair in (pairs[0], pairs[-1]))
    spread = f"{len(pairs)} pairs, from {low:.2f}x to {high:.2f}x"
    note = f"CPU time: {cpu:.2f} s against {its_cpu:.2f} s, {cpu / its_cpu:.2f}x"
    return ratio(name, seconds, its_seconds, most, spread, note)


def help_page(run: Run, rounds: int) -> Iterator[Result]:
    """`l1lens --help`, against importing Typer and the parts of Rich that draw its help."""
    yield _side_by_side("l1lens --help", (*_L1LENS, "--help"), _TYPER_AND_RICH, 2, rounds)


def score(run: Run, rounds: int) -> Iterator[Result]:
    """`l1lens score`, against the cold script."""
    ours = (*_L1LENS, "score", SAMPLE, "--run", run.path)
    yield _side_by_side("l1lens score from cold", ours, cold_script(run), 2, rounds)


def refusal(run: Run, rounds: int) -> Iterator[Result]:
    """Refusing a CSV file with one row too many, against only counting its rows."""
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "long.csv")
        with table.open("w", encoding="utf-8") as file:
            file.write("id,l1,predicted,text\n")
            file.writelines(f"e{n},Polish,Czech,A short text.\n" for n in range(MAX_TABLE_ROWS + 1))
        counting, _ = python("-c", _COUNT_ROWS, table)
        for command, *more in (["inspect"], ["import", "--out", f"{folder}/run"]):
            seconds, _ = python(*_L1LENS, command, table, *more, refusal=f"{MAX_TABLE_ROWS:,}")
            result = ratio(f"l1lens {command} refuses a long table", seconds, counting, 0)
            yield replace(result, target=f"{_REFUSAL_SECONDS} s", met=seconds <= _REFUSAL_SECONDS)
