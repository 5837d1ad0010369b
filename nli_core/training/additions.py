"""What can be added to a stored run. Each needs its essays: a run without text needs `corpus`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from nli_core.annotate.parsed import Parsed
from nli_core.corpus import Source
from nli_core.fitting.workers import Workers, start_workers
from nli_core.models.recipes import ENSEMBLE
from nli_core.run import Run, load_run
from nli_core.runs.parses import parse_essays
from nli_core.runs.texts import join_corpus
from nli_core.runs.weights import require_own_fits
from nli_core.runs.writing import RANKED, Draft, amended_run
from nli_core.scoring.reason_tests import build_reason_table
from nli_core.scoring.refitting import rebuild_dataset
from nli_core.scoring.traits import trait_table
from nli_core.system.progress import Progress, reporting
from nli_core.system.threads import ALL_CORES
from nli_core.training.ranking import write_rankings
from nli_core.training.studies import write_studies

Stored = str | os.PathLike[str] | Run

NEEDS = {"rankings": RANKED, "studies": (ENSEMBLE,)}
"""For a table that is made by fitting again, the models of which a run must have one."""


def add_rankings(
    run: Stored,
    corpus: Source | None = None,
    *,
    jobs: int = ALL_CORES,
    progress: Progress | bool = True,
) -> Run:
    """Rank a run's features by recursive elimination, and store that as `Run.rankings`.

    Parameters
    ----------
    run : Run, str or path
        The run, or its folder. The folder is changed whole or not at all.
    corpus : path, DataFrame or str, optional
        Where the essays are, if the run has no text.
    jobs : int, default -1
        The number of cores to use, or -1 for all.
    progress : bool or callable, default True
        True for bars on standard error, False for none, or a function of `(stage, done, total)`.

    Returns
    -------
    Run
        The run, opened again.

    Raises
    ------
    L1LensError
        If the essays are not at hand, or the run has neither `document` nor `sentence`.
    """
    with _amending(run, "rankings", corpus, jobs, progress) as work:
        data, plan = rebuild_dataset(work.run, work.parsed, work.report)
        write_rankings(work.draft, data, plan.last.split.train, jobs, work.report)
    return load_run(work.run.path)


def add_reasons(
    run: Stored,
    corpus: Source | None = None,
    *,
    jobs: int = ALL_CORES,
    progress: Progress | bool = True,
) -> Run:
    """Test what goes with each L1 among a run's writers, as training does, and store it.

    It also stores the traits of each text, from which `Run.slices` are made.

    Parameters
    ----------
    run : Run, str or path
        The run, or its folder. The folder is changed whole or not at all.
    corpus : path, DataFrame or str, optional
        Where the essays are, if the run has no text.
    jobs : int, default -1
        The number of cores to use, or -1 for all.
    progress : bool or callable, default True
        True for bars on standard error, False for none, or a function of `(stage, done, total)`.

    Returns
    -------
    Run
        The run, opened again.

    Raises
    ------
    L1LensError
        If the essays are not at hand.
    """
    with _amending(run, "reasons", corpus, jobs, progress) as work:
        old = work.run
        split = old.info["evaluation"]["kind"] == "split"
        work.draft.table(
            "reasons", build_reason_table(old.essays, work.parsed, old.language, split=split)
        )
        texts = dict(zip(old.essays["id"], (one.given for one in work.parsed), strict=True))
        traits = trait_table(old.essays, texts, work.parsed, old.language, work.report)
        work.draft.table("traits", traits)
    return load_run(old.path)


def add_studies(
    run: Stored,
    corpus: Source | None = None,
    *,
    jobs: int = ALL_CORES,
    scheduler: str | None = None,
    progress: Progress | bool = True,
) -> Run:
    """Add the studies to a run, as the table "studies".

    They are an ablation, a learning curve, the same essays cut short, and each named change tried
    on a sample of the essays.

    Parameters
    ----------
    run : Run, str or path
        The run, or its folder. The folder is changed whole or not at all.
    corpus : path, DataFrame or str, optional
        Where the essays are, if the run has no text.
    jobs : int, default -1
        The number of cores to use, or -1 for all.
    scheduler : str, optional
        The address of a Dask cluster to parse and fit on.
    progress : bool or callable, default True
        True for bars on standard error, False for none, or a function of `(stage, done, total)`.

    Returns
    -------
    Run
        The run, opened again.

    Raises
    ------
    L1LensError
        If the essays are not at hand, or the run has no `ensemble` of its own.
    """
    with _amending(run, "studies", corpus, jobs, progress, scheduler) as work:
        write_studies(work.draft, work.run, work.parsed, work.workers, work.report)
    return load_run(work.run.path)


@dataclass(frozen=True)
class _Work:
    run: Run
    draft: Draft
    parsed: list[Parsed]
    workers: Workers
    report: Progress


@contextmanager
def _amending(
    run: Stored,
    table: str,
    corpus: Source | None,
    jobs: int,
    progress: Progress | bool,
    scheduler: str | None = None,
) -> Iterator[_Work]:
    path = (run if isinstance(run, Run) else load_run(run)).path
    with (
        start_workers(jobs, scheduler) as workers,
        amended_run(path) as draft,
        reporting(progress) as report,
    ):
        old = load_run(path)  # Again, now that no other process can change it.
        if table in NEEDS:
            require_own_fits(old, *NEEDS[table])
        texts = None if corpus is None else join_corpus(old.essays, old.info, corpus)
        with workers.parsing():
            parsed = parse_essays(old, texts, jobs=jobs, remote=workers.remote, progress=report)
        yield _Work(old, draft, parsed, workers, report)
