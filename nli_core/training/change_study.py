"""The study of changes: each named change, tried on a sample of a run's held-out essays."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from nli_core.analysis.scores.changes import STUDY
from nli_core.annotate.parsed import Parsed
from nli_core.features.vocabulary import Vocabulary
from nli_core.fitting.workers import Workers
from nli_core.models.attribution import Attribution
from nli_core.models.linear import LinearModel
from nli_core.run import Run
from nli_core.scoring.changing import (
    change_essays,
    changes_for_corpus,
    sample_essays,
    score_changed,
)
from nli_core.scoring.recognising import CorpusEssay
from nli_core.scoring.scorer import Predictor
from nli_core.system.progress import Progress

_SAMPLE_TOKENS = 60_000
"""Parsing is the cost, so the sample is measured in tokens. It does not grow with the corpus."""
_FEWEST_ESSAYS, _MOST_ESSAYS = 50, 500


def study_changes(
    run: Run,
    model: str,
    fold_models: Sequence[LinearModel],
    vocabulary: Vocabulary,
    parsed: Sequence[Parsed],
    workers: Workers,
    progress: Progress,
) -> pd.DataFrame:
    """The rows of `studies.parquet` for every change that applies to the run.

    `fold_models` has the fit of `model` for each fold, and `parsed` every essay's parse.
    """
    parses = dict(zip(run.essays["id"], parsed, strict=True))
    limit = _sample_size(parses)
    parts = []
    for change in changes_for_corpus(run):
        sample = sample_essays(run, model, change, limit)
        parts.append(change_essays(run, change, sample, parses).assign(setting=change.name))

    attributions = [Attribution(fitted, vocabulary) for fitted in fold_models]

    def predictor_of(essay: CorpusEssay) -> Predictor:
        return Predictor({model: attributions[essay.fold]}.__getitem__, vocabulary, essay.prompt)

    with workers.parsing():
        rows = score_changed(
            run.scorer,
            model,
            pd.concat(parts),
            predictor_of,
            progress,
            jobs=workers.jobs,
            remote=workers.remote,
        )
    rows = rows.assign(study=STUDY, predicted=rows["after"]).astype({"changed": "boolean"})
    return rows[["study", "setting", "id", "gold", "predicted", "changed", "moved", "target"]]


def _sample_size(parses: Mapping[str, Parsed]) -> int:
    mean_tokens = np.mean([len(parsed.words) for parsed in parses.values()])
    return int(np.clip(_SAMPLE_TOKENS / mean_tokens, _FEWEST_ESSAYS, _MOST_ESSAYS))
