"""The L1s that a run was tested on, and its scores for each."""

import pandas as pd

from nli_core.analysis.scores.metrics import per_class
from nli_core.analysis.source import RunTables

_ONE_ESSAY_EACH = ("kupa-keys", "merlin")


def tested_labels(run: RunTables) -> list[str]:
    """The labels that some held-out essay has. A scored corpus may lack many of its scorer's."""
    present = set(run.predictions(run.models[0])["gold"].unique())
    return [label for label in run.labels if label in present]


def knows_writers(run: RunTables) -> bool:
    """Whether the corpus said who wrote each essay. Where it did not, the essay's id stands in."""
    corpus, named = run.info["corpus"], (run.essays["writer"] != run.essays["id"]).any()
    # Runs before 0.3 do not say. These corpora name an essay after its writer.
    return corpus.get("writers_known", bool(named) or corpus.get("layout") in _ONE_ESSAY_EACH)


def chance(run: RunTables) -> float:
    """The accuracy of a blind guess among the `tested_labels`."""
    return 1 / len(tested_labels(run))


def scores_by_l1(run: RunTables, model: str) -> pd.DataFrame:
    """A model's `per_class` scores for the `tested_labels`, best first."""
    table = per_class(run.predictions(model), tested_labels(run))
    return table.sort_values("f1", ascending=False, kind="stable", ignore_index=True)
