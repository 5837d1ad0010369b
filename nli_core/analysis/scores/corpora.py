"""A run of several corpora: which L1s they share, and the scores within each and across."""

import pandas as pd

from nli_core.analysis.scores.metrics import summary_by
from nli_core.analysis.source import RunTables
from nli_core.schema import CORPUS


def has_several(essays: pd.DataFrame) -> bool:
    """Whether the essays come from more than one corpus."""
    return CORPUS in essays and essays[CORPUS].nunique() > 1


def lone_labels(essays: pd.DataFrame) -> dict[str, list[str]]:
    """By corpus, the L1s that no other corpus has."""
    if not has_several(essays):
        return {}
    alone = essays[essays.groupby("gold")[CORPUS].transform("nunique") == 1]
    return {str(name): sorted(set(own)) for name, own in alone.groupby(CORPUS, sort=False)["gold"]}


def within_and_across(run: RunTables) -> pd.DataFrame | None:
    """`trained_on, tested_on` and the `summary` of each pair of corpora, if the run has them."""
    if (answers := run.table("corpora")) is None:
        return None
    about = run.essays[["id", "writer"]].assign(tested_on=run.essays[CORPUS])
    by_model = answers.merge(about, on="id").groupby("trained_on")
    parts = [summary_by(rows, "tested_on").assign(trained_on=name) for name, rows in by_model]
    table = pd.concat(parts, ignore_index=True)
    return table[["trained_on", *table.columns.drop("trained_on")]]
