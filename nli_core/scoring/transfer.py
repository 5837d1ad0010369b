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
from nli_core.progress import Progress, reporting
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
from nli_core.sharing import ALL_CORES
from nli_core.wording import listed

_INHERITED = ("labels", "seed", "settings", "versions", "preparation", "recipes", "usual_tokens")
_BATCH = 100

AnyRun = TypeVar("AnyRun", bound=StoredRun)

_UNKNOWN, _SEEN = "L1 unknown to the model", "writer seen in training"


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
    """Write the predictions of `run` for a labelled corpus as a new run in `out`, and open it.

    Essays of an L1 that the run does not know, and of writers whom it was trained on, are
    skipped and counted. Prompts are withheld, as they are for pasted text.
    """
    scorer, options = Scorer(run), read_options or ReadOptions()
    if run.info["evaluation"]["kind"] == "transfer":
        raise L1LensError(
            f"The run {run.name} is itself a scored corpus. Choose the run that was trained."
        )
    inputs = [corpus, options.join, run.path / "run.json"]
    corpus = prepare_corpus(
        keep_scorable_essays(run, read_corpus(corpus, options), options.language), keep_text
    )
    if absent := sorted(set(run.labels) - {essay.l1 for essay in corpus.essays}):
        message = (
            f"The corpus has no essays of {listed(absent, None)}, but the model may answer so."
        )
        warnings.warn(message, L1LensWarning, stacklevel=2)

    with new_run(Path(out), force=force, inputs=inputs) as draft, reporting(progress) as report:
        draft.info = {key: value for key, value in run.info.items() if key in _INHERITED}
        cuts = {name: threshold_of(run, name) for name in run.scoring_models}
        draft.info["evaluation"] = {"kind": "transfer", "trained_on": run.name, "thresholds": cuts}
        write_corpus(draft, corpus, options, keep_text)
        essays, parser = corpus.essays, parser_of(run, report)
        table = with_copy_groups(essay_table(essays), (e.text for e in essays)).assign(fold=0)
        parsed = record_essays(draft, essays, table, parser, keep_text, jobs=jobs, progress=report)
        draft.table("essays", table)
        _predictions(run, scorer, table, parsed, report).write(draft)
        for name in run.info["files"]:
            if name.endswith(".npz"):
                shutil.copyfile(run.path / name, draft.path / name)
        if (run.path / "NOTICE.md").is_file():
            shutil.copyfile(run.path / "NOTICE.md", draft.path / "NOTICE-weights.md")
        draft.info["parser"] = run.info["parser"]  # The weights go with that version.
    return type(run).open(out)


def _predictions(
    run: StoredRun, scorer: Scorer, essays: pd.DataFrame, parsed: list[Parsed], progress: Progress
) -> PredictionTables:
    recipes = {name: recipe for name, recipe in run.recipes.items() if recipe.scores_text}
    sentences, done = sentence_table(essays, parsed), dict.fromkeys(recipes, 0)
    tables = PredictionTables(run.labels, recipes, scorer.vocabulary, essays, sentences)
    for first in range(0, len(parsed), _BATCH):
        progress("Scoring", first, len(parsed))
        batch = [scorer.features(essay) for essay in parsed[first : first + _BATCH]]
        placed = {first + place: found.placed for place, found in enumerate(batch)}
        for name in recipes:
            parts = [values_of(run, found, scorer.model, name) for found in batch]
            values = sparse.vstack(parts, format="csr")
            rows = done[name] + np.arange(values.shape[0])
            tables.add(name, scorer.model(name).model, rows, values, placed.__getitem__)
            done[name] += len(rows)
    progress("Scoring", len(parsed), len(parsed))
    return tables


def keep_scorable_essays(run: StoredRun, corpus: Corpus, stated: str | None = None) -> Corpus:
    """The corpus less the essays on which the run's predictions would not be fair.

    `stated` is the language that the user says they are written in.
    """
    language = run.language
    if corpus.language not in (None, language):
        raise L1LensError(
            f"The corpus is written in “{corpus.language}”, and the run was trained on "
            f"“{language}”. Choose a run of the same language."
        )
    require_language(corpus, language, stated)
    seen, assumed = seen_in_training(run, corpus)
    known = [essay for essay in corpus.essays if essay.l1 in run.labels]
    kept = [essay for essay in known if essay.id not in seen]
    faults = +Counter({_UNKNOWN: len(corpus.essays) - len(known), _SEEN: len(known) - len(kept)})
    if not kept:
        raise L1LensError(
            f"No essay can be scored: {faults[_UNKNOWN]:,} have an L1 that the run does not know, "
            f"and {faults[_SEEN]:,} are by writers whom it was trained on. Use a corpus of other "
            f"writers of {listed(run.labels, None)}.",
            *(" " + note for note in assumed),
        )
    return replace(
        corpus, essays=kept, skipped=corpus.skipped | faults, notes=corpus.notes + assumed
    )
