"""Basic facts about a run: the L1s that it was tested on, chance, and its scores for each L1."""

import pandas as pd

from nli_core.analysis.scores.metrics import per_class
from nli_core.analysis.source import RunTables

_ONE_ESSAY_EACH = ("kupa-keys", "merlin")
"""The corpora whose essays are named after their writers, who wrote one each."""


def tested_labels(run: RunTables) -> list[str]:
    """List the L1s that some held-out essay has. A scored corpus may lack many of the model's."""
    present = set(run.predictions(run.models[0])["gold"].unique())
    return [label for label in run.labels if label in present]


def knows_writers(run: RunTables) -> bool:
    """Whether the corpus said who wrote each essay. Where it did not, the essay's id stands in."""
    corpus = run.info["corpus"]
    if "writers_known" in corpus:
        return corpus["writers_known"]
    # Runs before 0.3 do not record it.
    has_writer_ids = (run.essays["writer"] != run.essays["id"]).any()
    return bool(has_writer_ids) or corpus.get("layout") in _ONE_ESSAY_EACH


def chance(run: RunTables) -> float:
    """The accuracy of a blind guess among the `tested_labels`."""
    return 1 / len(tested_labels(run))


def scores_by_l1(run: RunTables, model: str) -> pd.DataFrame:
    """A model's `per_class` scores for the `tested_labels`, best first."""
    table = per_class(run.predictions(model), tested_labels(run))
    return table.sort_values("f1", ascending=False, kind="stable", ignore_index=True)
