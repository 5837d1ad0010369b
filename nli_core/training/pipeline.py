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
from nli_core.fitting.settings import GroupBy, Preset, Settings, SolverName
from nli_core.fitting.workers import start_workers
from nli_core.models.recipes import choose_recipes
from nli_core.run import Run, load_run
from nli_core.runs.provenance import prepare_corpus, write_corpus
from nli_core.runs.pseudonyms import hide_unknown_labels
from nli_core.runs.writing import Draft, new_run
from nli_core.scoring.recording import record_essays
from nli_core.system.progress import Progress, reporting
from nli_core.system.threads import ALL_CORES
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
    group_by: GroupBy = Settings.group_by,
    preset: Preset = Settings.preset,
    solver: SolverName = Settings.solver,
    jobs: int = ALL_CORES,
    scheduler: str | None = None,
    force: bool = False,
    read_options: ReadOptions | None = None,
    progress: Progress | bool = True,
) -> Run:
    """Train models on a corpus, write the run folder `out`, and open it.

    Every prediction in the run is held out, and no writer is on both sides of a split. This is
    `l1lens train`, with the same options.

    Parameters
    ----------
    corpus : path, DataFrame, str, list or dict
        The essays with their writers' L1s: a file, a folder, a table, or a name that `l1lens fetch`
        knows. Several corpora go in a list, or in a dictionary that names them.
    out : str or path
        The run folder to write. It appears whole or not at all.
    models : sequence of str, optional
        The models to train, such as `["ensemble", "document"]`; by default all of them. A model
        brings those that it needs. The names are the keys of `nli_core.models.recipes.RECIPES`.
    folds : int, default=5
        The number of folds, for a corpus without a split of its own.
    seed : int, default=0
        The same seed gives the same predictions, with any number of `jobs`.
    min_essays : int, default=10
        L1s with fewer essays are left out.
    rfe : bool, default=True
        Rank the features by recursive elimination, for the Features page. `add_rankings` can do
        that later.
    keep_text : bool, default=True
        False keeps the essays out of the run and the cache, and replaces ids by pseudonyms. Use it
        for a run that you will share.
    language : str, optional
        What the essays are written in: "en", "de", "es", "fr", "it" or "pt". By default the
        corpus's own, or else English. Its parser is downloaded once.
    spacy_model : str, optional
        Any other spaCy pipeline that has a parser: an installed package, or a folder.
    mask_names : bool, default=False
        Hide the names of people, places and languages from every feature.
    group_by : {"writer", "prompt", "corpus"}, default="writer"
        What a fold holds out whole. "prompt" shows how much of a score was topic, and "corpus"
        what carries over between corpora. Writers stay on one side in every case.
    preset : {"default", "paper"}, default="default"
        "paper" keeps a feature by its count alone. By default, two writers must also use it.
    solver : {"native", "liblinear"}, default="native"
        The SVM's solver. "liblinear" is the slower reference.
    jobs : int, default=-1
        How many parses or fits run side by side; -1 is one for each core. Fewer need less memory.
    scheduler : str, optional
        The address of a Dask scheduler, to parse and fit on a cluster. The essays are sent to it.
    force : bool, default=False
        Replace a run that is already in `out`. Your own files in that folder stay.
    read_options : nli_core.corpus.ReadOptions, optional
        How to read the corpus, such as which column holds the L1.
    progress : bool or callable, default=True
        True for bars on standard error, False for none, or a function of `(stage, done, total)`.

    Returns
    -------
    Run
        The new run.

    Raises
    ------
    L1LensError
        If the corpus cannot be read or is too small, an option is wrong, or `out` is taken or
        cannot be written. The message gives the remedy.

    Warns
    -----
    L1LensWarning
        For what is left out of the corpus, such as an L1 with too few essays.

    Examples
    --------
    >>> import nli_core
    >>> run = nli_core.train("essays.csv", "my-run", models=["ensemble"], progress=False)
    >>> run.labels
    ['German', 'Italian', 'Polish', 'Spanish']
    >>> len(run.predictions("ensemble"))
    60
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
        _record_settings(draft, chosen, settings)
        with workers.parsing():
            parsing = {"jobs": jobs, "remote": workers.remote, "progress": report}
            parsed = record_essays(draft, chosen.essays, essays, parser, keep_text, **parsing)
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
        usual_tokens = np.percentile(essays["n_tokens"][training], [2.5, 97.5])
        draft.info["recipes"] = msgspec.to_builtins(recipes)
        draft.info["usual_tokens"] = usual_tokens.astype(int).tolist()
        report("Saving", 1, 1)
    return load_run(out)


def _record_settings(draft: Draft, chosen: Selection, settings: Settings) -> None:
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
