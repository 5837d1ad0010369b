"""Our edits against the `errant` command's on JFLEG, their cost, and what they add on MERLIN."""

import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from unittest.mock import patch

import numpy as np

import nli_core
from benchmarks.measuring import Result, machine, print_table, ratio, report, timed
from nli_core.analysis.scores.metrics import summary
from nli_core.annotate import edits
from nli_core.annotate.download import Pipeline, default_pipeline, find_pipeline
from nli_core.annotate.parser import parse
from nli_core.annotate.preparing import prepare
from nli_core.corpus.types import Correction

_SENTENCES = 12
"""JFLEG is single sentences. We are given this many at a time, as an essay, and `errant` one."""
_MODELS = ["ensemble", "ensemble-edits"]

Found = dict[tuple[int, int, int, str], str]
"""The type of each edit, by its essay, its place in printed characters, and its correction."""


def main() -> int:
    """Print both parts. The exit status is 1 if a target is missed."""
    corpora = Path(os.environ["L1LENS_CORPORA"])
    print(machine(), flush=True)
    status = report(against_errant(corpora / "jfleg"))
    merlin(corpora / "merlin-text-v1.2-german-corrected.zip")
    return status


def against_errant(folder: Path) -> Iterator[Result]:
    """JFLEG's test sentences and their first corrections."""
    pipeline = find_pipeline(default_pipeline("en"))
    files = [folder / "test.src", folder / "test.ref0"]
    old, new = (_essays(file.read_text(encoding="utf-8").splitlines()) for file in files)
    parse([prepare("Loaded.")], pipeline.folder)
    parsing, parses = timed(lambda: parse([prepare(" ".join(e)) for e in old], pipeline.folder))
    corrections = [Correction(" ".join(essay)) for essay in new]
    corrected = parse([prepare(one.text) for one in corrections], pipeline.folder)
    with patch.object(edits, "parse_corpus", return_value=corrected):
        edits.with_edits(parses[:1], corrections[:1], pipeline)  # Loads ERRANT's word list.
        aligning, parses = timed(lambda: edits.with_edits(parses, corrections, pipeline))
    ours = {
        (
            essay,
            _printed(p.given[: e.start]),
            _printed(p.given[: e.end]),
            _bare(e.correction),
        ): e.type
        for essay, p in enumerate(parses)
        for e in p.edits or ()
    }
    theirs = _by_command(files, old, pipeline)
    placed = ours.keys() & theirs.keys()
    typed = sum(ours[key] == theirs[key] for key in placed)
    yield ratio(
        "Aligning, against parsing the essays alone",
        aligning,
        parsing,
        1,
        f"{len(ours):,} edits, and {len(theirs):,} by the command",
        f"{len(placed) / len(theirs):.1%} of those have our place and correction, and "
        f"{typed / len(theirs):.1%} our type too",
    )


def _by_command(files: list[Path], essays: list[list[str]], pipeline: Pipeline) -> Found:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, pipeline.name).symlink_to(pipeline.folder)  # It loads the parser by name.
        command = [str(Path(sys.executable).with_name("errant_parallel"))]
        command += ["-orig", str(files[0]), "-cor", str(files[1]), "-out", "m2"]
        subprocess.run(command, cwd=folder, check=True)
        blocks = iter(Path(folder, "m2").read_text().strip().split("\n\n"))
    found = {}
    for number, essay in enumerate(essays):
        before = 0
        for sentence in essay:
            places = list(accumulate(map(len, sentence.split()), initial=before))
            for line in next(blocks).splitlines()[1:]:
                span, kind, correction, *_ = line.split("|||")
                if kind != "noop":
                    start, end = (places[int(token)] for token in span.split()[1:])
                    found[number, start, end, _bare(correction)] = kind
            before = places[-1]
    return found


def _essays(lines: list[str]) -> list[list[str]]:
    return [lines[start : start + _SENTENCES] for start in range(0, len(lines), _SENTENCES)]


def _bare(text: str | None) -> str:
    return "".join((text or "").split())


def _printed(text: str) -> int:
    return len(_bare(text))


def merlin(corpus: Path) -> None:
    """Macro-F1 with and without the corrections, on the L1s with 30 essays or more."""
    scores = []
    for seed in range(3):
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            run = nli_core.train(
                corpus, folder, models=_MODELS, seed=seed, min_essays=30, rfe=False, jobs=1
            )
            scores.append([summary(run.predictions(name))["macro_f1"] for name in _MODELS])
    rows = zip([0, 1, 2, "Mean"], [*scores, np.mean(scores, axis=0)], strict=True)
    print_table(["Seed", *_MODELS], ([name, *(f"{f1:.3f}" for f1 in row)] for name, row in rows))


if __name__ == "__main__":
    sys.exit(main())
