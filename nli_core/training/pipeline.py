"""Training from start to finish: read, choose and split, parse, count, fit, and record."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path

import msgspec
import numpy as np

from nli_core.annotate.choosing import check_language, choose_parser
from nli_core.annotate.preparing import CURRENT
from nli_core.corpus import ReadOptions, Source, read_corpus
from nli_core.errors import L1LensWarning
from nli_core.fitting.dataset import build_dataset
from nli_core.fitting.settings import Settings
from nli_core.fitting.workers import start_workers
from nli_core.models.recipes import choose_recipes
from nli_core.progress import Progress, reporting
from nli_core.run import Run, load_run
from nli_core.runs.provenance import prepare_corpus, write_corpus
from nli_core.runs.pseudonyms import hide_unknown_labels
from nli_core.runs.writing import Draft, new_run
from nli_core.scoring.recording import record_essays
from nli_core.sharing import ALL_CORES
from nli_core.training.all_fits import write_models
from nli_core.training.corpora import write_corpora
from nli_core.training.corrections import balance_corrections, forget_words
from nli_core.training.essays import Selection, select_essays
from nli_core.training.ranking import write_rankings

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "spacy", "ety", "pyspellchecker")


def train(
    corpus: Source,
    out: str | os.PathLike[str],
    *,
    models: Sequence[str] | None = None,
    folds: int = Settings.folds,
    seed: int = Settings.seed,
    min_essays: int = Settings.min_essays,
    rfe: bool = True,
    keep_text: bool = True,
    language: str | None = None,
    spacy_model: str | None = None,
    mask_names: bool = Settings.mask_names,
    group_by: str = Settings.group_by,
    preset: str = Settings.preset,
    solver: str = Settings.solver,
    jobs: int = ALL_CORES,
    scheduler: str | None = None,
    force: bool = False,
    read_options: ReadOptions | None = None,
    progress: Progress | bool = True,
) -> Run:
    """Train models on a corpus, write the run folder `out`, and open it.

    `corpus` is a path, a DataFrame, or a name that `l1lens fetch` knows; or a list of those, or a
    dictionary that names them. The options are those of `l1lens train`, which docs/reference.md
    describes. `progress` is True for bars on standard error, False for none, or a function of
    `(stage, done, total)`. What is left out of the corpus is reported as an `L1LensWarning`, and a
    problem that the caller can fix as an `L1LensError`.
    """
    settings = Settings(
        folds, seed, min_essays, Settings.language, mask_names, group_by, preset, solver
    )
    options = read_options or ReadOptions()
    options = replace(options, language=options.language or language)

    inputs = [corpus, options.join]
    corpus = prepare_corpus(read_corpus(corpus, options), keep_text)
    check_language(corpus, options.language, spacy_model)
    chosen = select_essays(corpus, settings)
    recipes = choose_recipes(models, corrected=any(essay.correction for essay in chosen.essays))
    essays, training = chosen.table, chosen.plan.last.split.train
    for note in chosen.notes:
        warnings.warn(note, L1LensWarning, stacklevel=2)

    with (
        start_workers(jobs, scheduler) as workers,
        new_run(Path(out), force=force, inputs=inputs) as draft,
        reporting(progress) as report,
    ):
        parser = choose_parser(corpus, options.language, spacy_model, report)
        settings = replace(settings, language=parser.language)
        write_corpus(draft, corpus, options, keep_text)
        _record(draft, chosen, settings)
        with workers.parsing():
            how = {"jobs": jobs, "remote": workers.remote, "progress": report}
            parsed = record_essays(draft, chosen.essays, essays, parser, keep_text, **how)
        parsed = balance_corrections(essays, parsed, recipes, seed)
        data = build_dataset(essays, parsed, settings, recipes, report)
        if not keep_text:
            forget_words(data.vocabulary)
        if rfe:  # First, so that a resumed elimination starts where it stopped without a wait.
            write_rankings(draft, data, training, jobs, report)
        with workers.fitting(data):
            write_models(draft, data, chosen.plan, essays, parsed, report)
            write_corpora(draft, data, essays, report)

        report("Saving", 0, 1)
        draft.table("essays", essays)
        usual = np.percentile(essays["n_tokens"][training], [2.5, 97.5]).astype(int).tolist()
        draft.info |= {"recipes": msgspec.to_builtins(recipes), "usual_tokens": usual}
        report("Saving", 1, 1)
    return load_run(out)


def _record(draft: Draft, chosen: Selection, settings: Settings) -> None:
    """Write into `run.json` how the run is made, and what it leaves out."""
    corpus, small = draft.info["corpus"], chosen.small_labels
    corpus["small_labels"] = hide_unknown_labels(small) if corpus["pseudonyms"] else small
    corpus["unshared_labels"] = chosen.unshared_labels
    draft.info |= {
        "labels": chosen.labels,
        "seed": settings.seed,
        "settings": asdict(settings),
        "preparation": CURRENT,
        "versions": {name: version(name) for name in _LIBRARIES},
        "evaluation": {"shared_writers": 0, "dropped_essays": 0, **chosen.evaluation},
    }
