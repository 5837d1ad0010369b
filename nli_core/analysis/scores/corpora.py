"""A run of several corpora: which L1s they share, and the scores within each and across."""

import pandas as pd

from nli_core.analysis.scores.metrics import summary_by
from nli_core.analysis.source import RunTables
from nli_core.schema import CORPUS


def has_several(essays: pd.DataFrame) -> bool:
    """Whether the essays come from more than one corpus."""
    return CORPUS in essays and essays[CORPUS].nunique() > 1


def main_sources(essays: pd.DataFrame) -> pd.DataFrame:
    """By L1, the `corpus` that has most of its essays, and that `share` of them."""
    shares = pd.crosstab(essays["gold"], essays[CORPUS], normalize="index")
    return pd.DataFrame({"corpus": shares.idxmax(axis=1), "share": shares.max(axis=1)})


def within_and_across(run: RunTables) -> pd.DataFrame | None:
    """`trained_on, tested_on` and the `summary` of each pair of corpora, if the run has them."""
    if (answers := run.table("corpora")) is None:
        return None
    about = run.essays[["id", "writer"]].assign(tested_on=run.essays[CORPUS])
    by_model = answers.merge(about, on="id").groupby("trained_on")
    parts = [summary_by(rows, "tested_on").assign(trained_on=name) for name, rows in by_model]
    table = pd.concat(parts, ignore_index=True)
    return table[["trained_on", *table.columns.drop("trained_on")]]
