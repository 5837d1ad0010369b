"""Scoring a labelled corpus with a run's models, which shows how they fare on other data."""

import os
import shutil
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from nli_core.analysis.confidence.conformal import threshold_of
from nli_core.annotate.cache import parse_corpus
from nli_core.annotate.edits import with_edits
from nli_core.annotate.language import require_language
from nli_core.corpus import Corpus, Essay, ReadOptions, Source, read_corpus
from nli_core.corpus.duplicates import near_duplicates
from nli_core.errors import L1LensError, L1LensWarning
from nli_core.progress import Progress, reporting
from nli_core.runs.edits import write_edits
from nli_core.runs.parses import parser_of
from nli_core.runs.predictions import PredictionTables
from nli_core.runs.provenance import admit, write_corpus
from nli_core.runs.rows import essay_table, sentence_table
from nli_core.runs.stored import StoredRun
from nli_core.runs.writing import new_run
from nli_core.scoring.establishing import find_signs
from nli_core.scoring.explaining import values_of
from nli_core.scoring.overlap import seen_in_training
from nli_core.scoring.scorer import Scorer
from nli_core.sharing import ALL_CORES
from nli_core.wording import listed

_INHERITED = (
    "labels",
    "seed",
    "settings",
    "versions",
    "parser",
    "preparation",
    "recipes",
    "usual_tokens",
)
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
    corpus = admit(scorable(run, read_corpus(corpus, options), options.language), keep_text)
    if absent := sorted(set(run.labels) - {essay.l1 for essay in corpus.essays}):
        message = (
            f"The corpus has no essays of {listed(absent, None)}, but the model may answer so."
        )
        warnings.warn(message, L1LensWarning, stacklevel=2)

    with new_run(Path(out), force=force, inputs=inputs) as draft, reporting(progress) as report:
        texts, parser = {essay.id: essay.text for essay in corpus.essays}, parser_of(run, report)
        how: dict[str, Any] = {"jobs": jobs, "keep": keep_text, "progress": report}
        parsed = parse_corpus([*texts.values()], parser, run.info["preparation"], **how)
        parsed = with_edits(parsed, [essay.correction for essay in corpus.essays], parser, **how)
        essays = essay_table(corpus.essays).assign(fold=0, n_tokens=[len(p.words) for p in parsed])
        write_edits(draft, essays, parsed, keep_text)
        sentences = sentence_table(essays, parsed)
        recipes = {name: recipe for name, recipe in run.recipes.items() if recipe.scores_text}
        tables = PredictionTables(run.labels, recipes, scorer.vocabulary, essays, sentences)
        done = dict.fromkeys(recipes, 0)
        for first in range(0, len(parsed), _BATCH):
            report("Scoring", first, len(parsed))
            batch = [scorer.features(essay) for essay in parsed[first : first + _BATCH]]
            placed = {first + place: found.placed for place, found in enumerate(batch)}
            for name in recipes:
                parts = [values_of(run, found, scorer.model, name) for found in batch]
                values = sparse.vstack(parts, format="csr")
                rows = done[name] + np.arange(values.shape[0])
                tables.add(name, scorer.model(name).model, rows, values, placed.__getitem__)
                done[name] += len(rows)
        report("Scoring", len(parsed), len(parsed))

        tables.write(draft)
        draft.table("essays", essays)
        draft.table("duplicates", near_duplicates(texts))
        draft.table("reasons", find_signs(essays, parsed, run.language))
        write_corpus(draft, corpus, options, corpus.essays, keep_text)
        for name in run.info["files"]:
            if name.endswith(".npz"):
                shutil.copyfile(run.path / name, draft.path / name)
        if (run.path / "NOTICE.md").is_file():
            shutil.copyfile(run.path / "NOTICE.md", draft.path / "NOTICE-weights.md")
        draft.info |= {key: value for key, value in run.info.items() if key in _INHERITED}
        draft.info["evaluation"] = {"kind": "transfer", "trained_on": run.name}
        draft.info["evaluation"]["thresholds"] = {
            name: threshold_of(run, name) for name in run.scoring_models
        }
    return type(run).open(out)


def scorable(run: StoredRun, corpus: Corpus, stated: str | None = None) -> Corpus:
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

    def fault(essay: Essay) -> str | None:
        return _UNKNOWN if essay.l1 not in run.labels else _SEEN if essay.id in seen else None

    faults = Counter(reason for essay in corpus.essays if (reason := fault(essay)))
    kept = [essay for essay in corpus.essays if fault(essay) is None]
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
