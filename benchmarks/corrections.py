"""Check the edits that we find between an essay and its corrected version.

On JFLEG they are set against those of the `errant` command, and timed. On MERLIN a model is trained
with and without them. Both corpora must be in the folder `L1LENS_CORPORA`.
"""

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
from nli_core.annotate.parsed import Parsed
from nli_core.annotate.parser import parse
from nli_core.annotate.preparing import prepare
from nli_core.corpus.types import Correction

_SENTENCES_PER_ESSAY = 12
"""JFLEG is single sentences. We get this many at a time, as an essay, and `errant` gets one."""
_MODELS = ["ensemble", "ensemble-edits"]
_SEEDS = (0, 1, 2)

EditTypes = dict[tuple[int, int, int, str], str]
"""The type of each edit, by its essay's number, its start, its end and its correction.

The two sides split words differently, so places and corrections ignore white space.
"""


def main() -> int:
    """Print both parts. The exit status is 1 if a target is missed."""
    corpora = Path(os.environ["L1LENS_CORPORA"])
    print(machine(), flush=True)
    status = report(compare_with_errant(corpora / "jfleg"))
    print_merlin_scores(corpora / "merlin-text-v1.2-german-corrected.zip")
    return status


def compare_with_errant(folder: Path) -> Iterator[Result]:
    """Find the edits between JFLEG's test sentences and their first corrections, in both ways."""
    pipeline = find_pipeline(default_pipeline("en"))
    original_file = folder / "test.src"
    corrected_file = folder / "test.ref0"
    essays = _read_as_essays(original_file)
    corrections = [Correction(" ".join(essay)) for essay in _read_as_essays(corrected_file)]

    def parse_texts(texts: list[str]) -> list[Parsed]:
        return parse([prepare(text) for text in texts], pipeline.folder)

    parse_texts(["Loaded."])  # So that loading the parser is not timed.
    parsing_time, parses = timed(lambda: parse_texts([" ".join(essay) for essay in essays]))
    corrected_parses = parse_texts([correction.text for correction in corrections])
    # The corrections are handed over already parsed, so that only the aligning is timed.
    with patch.object(edits, "parse_corpus", return_value=corrected_parses):
        edits.with_edits(parses[:1], corrections[:1], pipeline)  # Loads ERRANT's word list.
        aligning_time, aligned = timed(lambda: edits.with_edits(parses, corrections, pipeline))

    ours = _our_edit_types(aligned)
    theirs = _errant_edit_types(_run_errant(original_file, corrected_file, pipeline), essays)
    shared = ours.keys() & theirs.keys()
    n_same_type = sum(ours[key] == theirs[key] for key in shared)
    yield ratio(
        "Aligning, against parsing the essays alone",
        aligning_time,
        parsing_time,
        1,
        f"{len(ours):,} edits, and {len(theirs):,} by the command",
        f"{len(shared) / len(theirs):.1%} of those have our place and correction, and "
        f"{n_same_type / len(theirs):.1%} our type too",
    )


def _read_as_essays(file: Path) -> list[list[str]]:
    """Read a file with one sentence a line, and group its sentences into essays."""
    lines = file.read_text(encoding="utf-8").splitlines()
    starts = range(0, len(lines), _SENTENCES_PER_ESSAY)
    return [lines[start : start + _SENTENCES_PER_ESSAY] for start in starts]


def _our_edit_types(essays: list[Parsed]) -> EditTypes:
    types = {}
    for number, essay in enumerate(essays):
        for edit in essay.edits or ():
            start = len(_remove_spaces(essay.given[: edit.start]))
            end = len(_remove_spaces(essay.given[: edit.end]))
            types[number, start, end, _remove_spaces(edit.correction)] = edit.type
    return types


def _run_errant(original_file: Path, corrected_file: Path, pipeline: Pipeline) -> list[str]:
    """Run the `errant` command, and return its M2 output: a block of lines for each sentence."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, pipeline.name).symlink_to(pipeline.folder)  # It loads the parser by name.
        command = [str(Path(sys.executable).with_name("errant_parallel"))]
        command += ["-orig", str(original_file), "-cor", str(corrected_file), "-out", "m2"]
        subprocess.run(command, cwd=folder, check=True)
        return Path(folder, "m2").read_text().strip().split("\n\n")


def _errant_edit_types(m2_blocks: list[str], essays: list[list[str]]) -> EditTypes:
    """Read M2 blocks. Each is a sentence, and then lines such as `A 3 4|||R:NOUN|||cats|||...`."""
    blocks = iter(m2_blocks)
    types = {}
    for number, essay in enumerate(essays):
        sentence_start = 0
        for sentence in essay:
            token_lengths = [len(token) for token in sentence.split()]
            token_starts = list(accumulate(token_lengths, initial=sentence_start))
            edit_lines = next(blocks).splitlines()[1:]
            for line in edit_lines:
                span, edit_type, correction, *_ = line.split("|||")
                if edit_type == "noop":
                    continue
                first_token, end_token = span.split()[1:]
                start = token_starts[int(first_token)]
                end = token_starts[int(end_token)]
                types[number, start, end, _remove_spaces(correction)] = edit_type
            sentence_start = token_starts[-1]
    return types


def _remove_spaces(text: str | None) -> str:
    return "".join((text or "").split())


def print_merlin_scores(corpus: Path) -> None:
    """Print macro-F1 without and with the corrections, on the L1s that have 30 essays or more."""
    scores: dict[str, list[float]] = {}
    for seed in _SEEDS:
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            run = nli_core.train(
                corpus, folder, models=_MODELS, seed=seed, min_essays=30, rfe=False, jobs=1
            )
            scores[str(seed)] = [summary(run.predictions(name))["macro_f1"] for name in _MODELS]
    scores["Mean"] = np.mean(list(scores.values()), axis=0).tolist()
    rows = []
    for name, by_model in scores.items():
        rows.append([name, *(f"{f1:.3f}" for f1 in by_model)])
    print_table(["Seed", *_MODELS], rows)


if __name__ == "__main__":
    sys.exit(main())
