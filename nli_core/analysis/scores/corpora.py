"""Tables for a run of several corpora: where each L1 comes from, and how the models carry over."""

import pandas as pd

from nli_core.analysis.scores.metrics import summary_by
from nli_core.analysis.source import RunTables
from nli_core.schema import CORPUS


def has_several(essays: pd.DataFrame) -> bool:
    """Whether the essays come from more than one corpus."""
    return CORPUS in essays and essays[CORPUS].nunique() > 1


def main_sources(essays: pd.DataFrame) -> pd.DataFrame:
    """For each L1, find the `corpus` that has most of its essays, and its `share` of them."""
    shares = pd.crosstab(essays["gold"], essays[CORPUS], normalize="index")
    return pd.DataFrame({"corpus": shares.idxmax(axis=1), "share": shares.max(axis=1)})


def within_and_across(run: RunTables) -> pd.DataFrame | None:
    """Score each corpus's model on each corpus. None if the run has no such predictions.

    The columns are `trained_on, tested_on` and those of a `summary`.
    """
    answers = run.table("corpora")
    if answers is None:
        return None
    essays = run.essays[["id", "writer"]].assign(tested_on=run.essays[CORPUS])
    parts = []
    for corpus, rows in answers.merge(essays, on="id").groupby("trained_on"):
        scores = summary_by(rows, "tested_on")
        scores.insert(0, "trained_on", corpus)
        parts.append(scores)
    return pd.concat(parts, ignore_index=True)
