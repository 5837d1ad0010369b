"""Scoring a labelled corpus with a run's models, which shows how they fare on other data."""

import os
import shutil
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy import sparse

from nli_core.annotate.cache import parse_corpus
from nli_core.corpus import Corpus, Essay, ReadOptions, Source, read_corpus
from nli_core.corpus.types import text_checksum
from nli_core.errors import L1LensError, L1LensWarning, Option
from nli_core.progress import Progress, reporting
from nli_core.runs.parses import parser_of
from nli_core.runs.predictions import PredictionTables
from nli_core.runs.provenance import announce, write_corpus
from nli_core.runs.rows import essay_table, sentence_table
from nli_core.runs.stored import StoredRun
from nli_core.runs.writing import new_run
from nli_core.schema import TRAINING_ONLY
from nli_core.scoring.establishing import find_signs
from nli_core.scoring.explaining import values_of
from nli_core.scoring.scorer import Scorer
from nli_core.sharing import ALL_CORES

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
    if Path(out).resolve() == run.path or run.info["evaluation"]["kind"] == "transfer":
        raise L1LensError(
            "A corpus is scored by a trained run, into another folder. "
            "Choose the run that was trained, and a new folder for ",
            Option("out"),
            ".",
        )
    corpus = scorable(run, read_corpus(corpus, options))
    announce(corpus)
    if absent := sorted(set(run.labels) - {essay.l1 for essay in corpus.essays}):
        message = f"The corpus has no essays of {', '.join(absent)}, but the model may answer so."
        warnings.warn(message, L1LensWarning, stacklevel=2)

    with new_run(Path(out), force=force) as draft, reporting(progress) as report:
        texts = [essay.text for essay in corpus.essays]
        parsed = parse_corpus(
            texts, parser_of(run, report), run.info["preparation"], jobs=jobs, progress=report
        )
        essays = essay_table(corpus.essays).assign(fold=0, n_tokens=[len(p.words) for p in parsed])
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
        draft.table("reasons", find_signs(essays, parsed, run.language))
        write_corpus(draft, corpus, options, corpus.essays, keep_text)
        for file in run.path.glob("*.npz"):
            shutil.copyfile(file, draft.path / file.name)
        if (run.path / "NOTICE.md").is_file():
            shutil.copyfile(run.path / "NOTICE.md", draft.path / "NOTICE-weights.md")
        draft.info |= {key: value for key, value in run.info.items() if key in _INHERITED}
        draft.info["evaluation"] = {"kind": "transfer", "trained_on": run.name}
    return type(run).open(out)


def scorable(run: StoredRun, corpus: Corpus) -> Corpus:
    """The corpus less the essays on which the run's predictions would not be fair."""
    language = run.language
    if corpus.language not in (None, language):
        raise L1LensError(
            f"The corpus is written in “{corpus.language}”, and the run was trained on "
            f"“{language}”. Choose a run of the same language."
        )
    trained = run.essays
    if run.info["evaluation"]["kind"] == "split":
        trained = trained[trained["fold"] == TRAINING_ONLY]
    texts = set(trained["checksum"])
    # Without a writer column an essay's id stands in, and two corpora may well share "1".
    named = trained[trained["writer"] != trained["id"]]
    writers = set(zip(named["writer"], named["gold"], strict=True))
    seen = {
        essay.writer
        for essay in corpus.essays
        if text_checksum(essay.text) in texts or (essay.writer, essay.l1) in writers
    }

    def fault(essay: Essay) -> str | None:
        return _UNKNOWN if essay.l1 not in run.labels else _SEEN if essay.writer in seen else None

    faults = Counter(reason for essay in corpus.essays if (reason := fault(essay)))
    kept = [essay for essay in corpus.essays if fault(essay) is None]
    if not kept:
        raise L1LensError(
            f"No essay can be scored: {faults[_UNKNOWN]:,} have an L1 that the run does not know, "
            f"and {faults[_SEEN]:,} are by writers whom it was trained on. Use a corpus of other "
            f"writers of {', '.join(run.labels)}."
        )
    return replace(corpus, essays=kept, skipped=corpus.skipped | faults)
