"""Scoring a labelled corpus with a run's models, which shows how they fare on other data."""

import os
import shutil
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.analysis.confidence.conformal import threshold_of
from nli_core.annotate.language import require_language
from nli_core.annotate.parsed import Parsed
from nli_core.corpus import Corpus, ReadOptions, Source, read_corpus
from nli_core.corpus.duplicates import with_copy_groups
from nli_core.errors import L1LensError, L1LensWarning
from nli_core.formatting.wording import listed
from nli_core.runs.parses import parser_of
from nli_core.runs.predictions import PredictionTables
from nli_core.runs.provenance import prepare_corpus, write_corpus
from nli_core.runs.rows import essay_table, sentence_table
from nli_core.runs.stored import StoredRun
from nli_core.runs.writing import new_run
from nli_core.scoring.explaining import values_of
from nli_core.scoring.overlap import seen_in_training
from nli_core.scoring.recording import record_essays
from nli_core.scoring.scorer import Scorer
from nli_core.system.progress import Progress, reporting
from nli_core.system.threads import ALL_CORES

_INHERITED = ("labels", "seed", "settings", "versions", "preparation", "recipes", "usual_tokens")
"""The parts of `run.json` that a scored corpus takes over from the trained run."""
_BATCH = 100

AnyRun = TypeVar("AnyRun", bound=StoredRun)

# Why an essay is skipped, as `run.json` records it.
_UNKNOWN = "L1 unknown to the model"
_SEEN = "writer seen in training"


def score_corpus(
    run: AnyRun,
    corpus: Source,
    out: str | os.PathLike[str],
    *,
    keep_text: bool = True,
    force: bool = False,
    jobs: int = ALL_CORES,
    read_options: ReadOptions | None = None,
    progress: Progress | bool = True,
) -> AnyRun:
    """Score a labelled corpus with a trained run, and save the predictions as a new run.

    Use it to see how the models fare on other data. Nothing is trained. Essays of an L1 that the
    run does not know, and of writers whom it was trained on, are skipped and counted. Prompts are
    withheld from the models, as they are for pasted text.

    Parameters
    ----------
    run : Run
        A trained run, as from `nli_core.load_run`.
    corpus : str, path or DataFrame, or a list of them
        The essays and their L1s, in any form that `nli_core.train` reads.
    out : str or path
        The folder of the new run.
    keep_text : bool, default=True
        False keeps the essays out of the new run and the cache, and replaces ids by pseudonyms.
    force : bool, default=False
        Replace a run that is already in `out`.
    jobs : int, default=-1
        How many parses run side by side; -1 is one for each core.
    read_options : nli_core.corpus.ReadOptions, optional
        How to read the corpus, such as which column holds the L1.
    progress : bool or callable, default=True
        True for bars on standard error, False for none, or a function of `(stage, done, total)`.

    Returns
    -------
    Run
        The new run, with the predictions of each model that can score text.
        `info["corpus"]["skipped"]` counts the essays that were left out, by cause.

    Raises
    ------
    L1LensError
        If `run` cannot score text or is itself a scored corpus; if the corpus cannot be read, is
        in another language or has no essay left to score; or if `out` is taken.

    Warns
    -----
    L1LensWarning
        If the corpus has no essays of some L1 that the models may answer with.

    See Also
    --------
    Run.score : Score one text, which needs no label.
    """
    scorer = Scorer(run)
    options = read_options or ReadOptions()
    if run.info["evaluation"]["kind"] == "transfer":
        raise L1LensError(
            f"The run {run.name} is itself a scored corpus. Choose the run that was trained."
        )
    inputs = [corpus, options.join, run.path / "run.json"]
    corpus = read_corpus(corpus, options)
    corpus = keep_scorable_essays(run, corpus, options.language)
    corpus = prepare_corpus(corpus, keep_text)
    _warn_of_absent_l1s(run, corpus)

    with new_run(Path(out), force=force, inputs=inputs) as draft, reporting(progress) as report:
        draft.info = {key: value for key, value in run.info.items() if key in _INHERITED}
        draft.info["evaluation"] = {
            "kind": "transfer",
            "trained_on": run.name,
            "thresholds": {name: threshold_of(run, name) for name in run.scoring_models},
        }
        write_corpus(draft, corpus, options, keep_text)

        essays = corpus.essays
        parser = parser_of(run, report)
        table = with_copy_groups(essay_table(essays), (essay.text for essay in essays))
        table = table.assign(fold=0)
        parsed = record_essays(draft, essays, table, parser, keep_text, jobs=jobs, progress=report)
        draft.table("essays", table)
        _predict(run, scorer, table, parsed, report).write(draft)

        _copy_weights(run, draft.path)
        draft.info["parser"] = run.info["parser"]  # The weights go with that version.
    return type(run).open(out)


def _warn_of_absent_l1s(run: StoredRun, corpus: Corpus) -> None:
    present = {essay.l1 for essay in corpus.essays}
    absent = sorted(set(run.labels) - present)
    if absent:
        names = listed(absent, None)
        message = f"The corpus has no essays of {names}, but the model may answer so."
        warnings.warn(message, L1LensWarning, stacklevel=3)


def _copy_weights(run: StoredRun, folder: Path) -> None:
    """Copy a run's weights, with their notice, so that the new run can explain its answers."""
    for name in run.info["files"]:
        if name.endswith(".npz"):
            shutil.copyfile(run.path / name, folder / name)
    if (run.path / "NOTICE.md").is_file():
        shutil.copyfile(run.path / "NOTICE.md", folder / "NOTICE-weights.md")


def _predict(
    run: StoredRun, scorer: Scorer, essays: pd.DataFrame, parsed: list[Parsed], progress: Progress
) -> PredictionTables:
    """Score the essays, a batch at a time, with each model that can score text."""
    recipes = {name: recipe for name, recipe in run.recipes.items() if recipe.scores_text}
    sentences = sentence_table(essays, parsed)
    tables = PredictionTables(run.labels, recipes, scorer.vocabulary, essays, sentences)
    rows_done = dict.fromkeys(recipes, 0)  # A row is an essay or a sentence, by the model.
    for first in range(0, len(parsed), _BATCH):
        progress("Scoring", first, len(parsed))
        batch = [scorer.features(essay) for essay in parsed[first : first + _BATCH]]
        placed_by_essay = {first + offset: essay.placed for offset, essay in enumerate(batch)}
        for name in recipes:
            parts = [values_of(run, features, scorer.model, name) for features in batch]
            values = sparse.vstack(parts, format="csr")
            rows = rows_done[name] + np.arange(values.shape[0])
            tables.add(name, scorer.model(name).model, rows, values, placed_by_essay.__getitem__)
            rows_done[name] += len(rows)
    progress("Scoring", len(parsed), len(parsed))
    return tables


def keep_scorable_essays(run: StoredRun, corpus: Corpus, stated: str | None = None) -> Corpus:
    """Drop the essays of L1s that the run does not know, and of writers whom it was trained on.

    They are counted in the corpus's `skipped`. `stated` is the language that the user says the
    essays are written in. Raises `L1LensError` if that is not the run's, or no essay is left.
    """
    language = run.language
    if corpus.language not in (None, language):
        raise L1LensError(
            f"The corpus is written in “{corpus.language}”, and the run was trained on "
            f"“{language}”. Choose a run of the same language."
        )
    require_language(corpus, language, stated)
    seen, assumptions = seen_in_training(run, corpus)
    known = [essay for essay in corpus.essays if essay.l1 in run.labels]
    kept = [essay for essay in known if essay.id not in seen]
    n_unknown = len(corpus.essays) - len(known)
    n_seen = len(known) - len(kept)
    if not kept:
        raise L1LensError(
            f"No essay can be scored: {n_unknown:,} have an L1 that the run does not know, "
            f"and {n_seen:,} are by writers whom it was trained on. Use a corpus of other "
            f"writers of {listed(run.labels, None)}.",
            *(" " + note for note in assumptions),
        )
    skipped = Counter({_UNKNOWN: n_unknown, _SEEN: n_seen})
    skipped = +skipped  # This drops a cause whose count is 0.
    return replace(
        corpus, essays=kept, skipped=corpus.skipped | skipped, notes=corpus.notes + assumptions
    )
