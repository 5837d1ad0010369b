"""Training from start to finish."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from nli_core.annotate.cache import parse_corpus
from nli_core.annotate.download import Pipeline, default_pipeline, find_pipeline
from nli_core.corpus import Corpus, ReadOptions, read_corpus
from nli_core.errors import L1LensError, L1LensWarning
from nli_core.progress import Progress, reporting
from nli_core.runs import Run, load_run
from nli_core.runs.folder import TRAINING_ONLY
from nli_core.runs.predictions import essay_table
from nli_core.runs.provenance import announce, write_corpus
from nli_core.runs.texts import join_corpus
from nli_core.runs.writing import amended_run, new_run
from nli_core.training.dataset import build_dataset
from nli_core.training.essays import Selection, select_essays
from nli_core.training.folds import assign_folds, make_plan
from nli_core.training.models import write_models
from nli_core.training.ranking import remove_checkpoints, write_rankings
from nli_core.training.rebuilding import rebuild_dataset
from nli_core.training.settings import Settings
from nli_core.training.workers import start_workers

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "spacy", "ety", "pyspellchecker")


def train(
    corpus: str | os.PathLike[str] | Corpus,
    out: str | os.PathLike[str],
    *,
    folds: int = 5,
    seed: int = 0,
    min_essays: int = 10,
    rfe: bool = True,
    keep_text: bool = True,
    language: str | None = None,
    spacy_model: str | None = None,
    mask_names: bool = False,
    group_by: str = "writer",
    preset: str = "default",
    solver: str = "native",
    jobs: int = -1,
    scheduler: str | None = None,
    force: bool = False,
    read_options: ReadOptions | None = None,
    progress: Progress | bool = True,
) -> Run:
    """Train every model on a corpus, write the run folder `out`, and open it.

    `corpus` is a path, or a name that `l1lens fetch` knows. The options are those of
    `l1lens train`, which docs/reference.md describes. `progress` is True for bars on standard
    error, False for none, or a function of `(stage, done, total)`. What is left out of the corpus
    is reported as an `L1LensWarning`, and a problem that the caller can fix as an `L1LensError`.
    """
    settings = Settings(folds, seed, min_essays, "en", mask_names, group_by, preset, solver)
    options = read_options or ReadOptions()
    options = replace(options, language=options.language or language)
    if not isinstance(corpus, Corpus):
        corpus = read_corpus(os.fspath(corpus), options)
    announce(corpus)
    chosen = select_essays(corpus, settings)
    for note in chosen.notes:
        warnings.warn(note, L1LensWarning, stacklevel=2)
    essays = _with_folds(chosen, settings)
    plan = make_plan(essays, settings)

    with (
        start_workers(jobs, scheduler) as workers,
        new_run(Path(out), force=force) as draft,
        reporting(progress) as report,
    ):
        parser = _parser(options.language or corpus.language, spacy_model, report)
        settings = replace(settings, language=parser.language)
        with workers.parsing():
            texts = [essay.text for essay in chosen.essays]
            parsed = parse_corpus(texts, parser, jobs=jobs, remote=workers.remote, progress=report)
        essays["n_tokens"] = [len(essay.starts) for essay in parsed]
        data = build_dataset(essays, parsed, settings, report)

        draft.info |= {
            "labels": data.labels,
            "seed": seed,
            "settings": asdict(settings),
            "versions": {name: version(name) for name in _LIBRARIES},
            "parser": {"name": parser.name, "version": parser.version, "source": parser.source},
            "evaluation": {
                "kind": "split" if chosen.given_split else "folds",
                "shared_writers": chosen.shared_writers,
                "dropped_essays": chosen.dropped_essays,
            },
            "usual_tokens": _usual_range(essays["n_tokens"][plan.last.split.train]),
        }
        if rfe:  # First, so that a resumed elimination starts where it stopped without a wait.
            write_rankings(draft, Path(out), data, plan.last.split.train, jobs, report)
        with workers.fitting(data):
            write_models(draft, data, plan, essays, parsed, report)
        write_corpus(draft, corpus, options, chosen.essays, keep_text)
        draft.info["corpus"]["small_labels"] = chosen.small_labels
        draft.table("essays", essays)
        report("Saving", 1, 1)
    if rfe:
        remove_checkpoints(Path(out))
    return load_run(out)


def _with_folds(chosen: Selection, settings: Settings) -> pd.DataFrame:
    essays = essay_table(chosen.essays)
    if chosen.given_split:
        return essays.assign(
            fold=[0 if chosen.is_test(e) else TRAINING_ONLY for e in chosen.essays]
        )
    return essays.assign(fold=assign_folds(essays, settings))


def _parser(language: str | None, spacy_model: str | None, progress: Progress) -> Pipeline:
    parser = find_pipeline(spacy_model or default_pipeline(language or "en"), progress)
    if language and parser.language not in (language, "xx"):
        raise L1LensError(
            f"The essays are in “{language}”, but {parser.name} parses “{parser.language}”. "
            "Change --language or --spacy-model."
        )
    return parser


def _usual_range(lengths: pd.Series) -> list[int]:
    return [int(length) for length in np.percentile(lengths, [2.5, 97.5])]


def add_rankings(
    run: str | os.PathLike[str],
    corpus: str | os.PathLike[str] | None = None,
    *,
    jobs: int = -1,
    progress: Progress | bool = True,
) -> Run:
    """Add recursive feature elimination to a run. A run without its text needs `corpus`."""
    path = load_run(run).path
    with start_workers(jobs), amended_run(path) as draft, reporting(progress) as report:
        old = load_run(path)
        texts: Mapping[str, str] = old.texts() if corpus is None else join_corpus(old, Path(corpus))
        data, plan = rebuild_dataset(old, texts, jobs=jobs, progress=report)
        write_rankings(draft, path, data, plan.last.split.train, jobs, report)
    remove_checkpoints(path)
    return load_run(path)
