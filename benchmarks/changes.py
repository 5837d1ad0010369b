"""What it costs to change essays and score them again, on KUPA-KEYS."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import nli_core
from benchmarks import kupa
from benchmarks.measuring import Result, fastest, machine, ratio, report, timed
from benchmarks.training import train
from nli_core.corpus import Corpus
from nli_core.fitting.workers import start_workers
from nli_core.models.recipes import ENSEMBLE
from nli_core.run import Run, load_run
from nli_core.system.progress import silent
from nli_core.training.change_study import study_changes

_FIRST_EDIT_SECONDS = 15
_EDITED_ESSAYS = 20
_ADDED = " That is all."


def editing() -> Iterator[Result]:
    """The first edit of a corpus essay in a new process, and later ones against a paste."""
    run = load_run()
    ids = run.essays["id"][run.essays["fold"] == 0].head(_EDITED_ESSAYS)
    seconds, _ = timed(lambda: run.score(run.texts()[ids.iloc[0]] + _ADDED, ENSEMBLE))
    limit = _FIRST_EDIT_SECONDS
    notes = ["With loading spaCy and the essays; their parses are cached"]
    yield Result(
        "The first edit", seconds, 0, f"{seconds:.1f} s", f"{limit} s", seconds <= limit, notes
    )

    times = []
    for essay_id in ids:
        score = partial(run.score, run.texts()[essay_id] + _ADDED, ENSEMBLE)
        times.append(fastest(score, partial(score, as_essay=False), rounds=3))
    edit, paste = np.mean(times, axis=0).tolist()
    yield ratio("A later edit in that fold, against a paste", edit, paste, 1.5)


def _study_seconds(run: Run) -> tuple[float, float]:
    """The CPU time of counting and fitting the folds, and of all the changes after that."""
    folds = run.fold_models
    fitting, _ = timed(lambda: folds.fit_all(ENSEMBLE))
    models = [folds.fitted(ENSEMBLE, fold).model for fold in folds.folds]
    with start_workers(1) as workers:  # In this process, so that all of its time is counted.
        arguments = (models, folds.vocabulary, folds.parsed, workers, silent)
        changing, _ = timed(lambda: study_changes(run, ENSEMBLE, *arguments))
    return fitting, changing


def study(scratch: Path) -> Iterator[Result]:
    """All the changes against training."""
    fitting, changing = _study_seconds(load_run())
    tree, flags = Path(__file__).parents[1], ["--min-essays", "30", "--no-rfe"]
    training = train(tree, "kupa-keys", scratch / "run", *flags, cache=scratch / "empty-cache")
    yield ratio(
        "All the changes with their fits, against training with parsing",
        fitting + changing,
        training.cpu,
        1,
        f"The fits take {fitting:.1f} s. Training ranks no features",
    )


def growth(scratch: Path) -> Iterator[Result]:
    """The changes alone, against the same on half the corpus. The two samples differ by chance."""
    half = Corpus("half", kupa.largest(8)[::2])
    smaller = nli_core.train(half, scratch / "half", models=[ENSEMBLE], rfe=False, progress=False)
    for change in smaller.changes():  # Neither size should pay for loading parser and word lists.
        smaller.change_text(half.essays[0].text, change.name)
    _, on_whole = _study_seconds(load_run())
    _, on_half = _study_seconds(smaller)
    yield ratio("The changes alone, against those on half the corpus", on_whole, on_half, 1.15)


def main() -> int:
    """Measure the chosen parts. The exit status is 1 if a target is missed."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.changes", description=__doc__)
    parser.add_argument(
        "part", nargs="?", choices=["editing", "study", "growth"], help="default: all"
    )
    part = parser.parse_args().part
    print(machine(), flush=True)

    def results(scratch: Path) -> Iterator[Result]:
        if part in (None, "editing"):
            yield from editing()
        if part in (None, "study"):
            yield from study(scratch)
        if part in (None, "growth"):
            yield from growth(scratch)

    with tempfile.TemporaryDirectory() as scratch:
        return report(results(Path(scratch)))


if __name__ == "__main__":
    sys.exit(main())
