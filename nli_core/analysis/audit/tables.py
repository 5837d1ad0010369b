"""The evidence for the audit's checks of copies, writers, classes and kept columns."""

import pandas as pd

from nli_core.analysis.audit.prompt_leak import PromptLeak, prompt_leak
from nli_core.corpus.duplicates import duplicate_groups
from nli_core.schema import TRAINING_ONLY


def copies(essays: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """`id, group, writer, gold, fold, similarity` for each essay that has a copy."""
    about = essays[["id", "writer", "gold", "fold"]]
    ids = pd.Index(about["id"])  # Far quicker than `isin` on thousands of strings.
    pairs = pairs[(ids.get_indexer(pairs["id_a"]) >= 0) & (ids.get_indexer(pairs["id_b"]) >= 0)]
    table = duplicate_groups(pairs).merge(about, on="id")
    ends = pairs.melt("similarity", ["id_a", "id_b"], value_name="id")
    return table.assign(similarity=table["id"].map(ends.groupby("id")["similarity"].max()))


def on_both_sides(essays: pd.DataFrame) -> pd.DataFrame:
    """`writer, l1, essays, folds` for each writer whose essays lie in more than one fold."""
    by_writer = essays.groupby("writer").agg(
        l1=("gold", "first"), essays=("id", "size"), folds=("fold", "nunique")
    )
    return by_writer[by_writer["folds"] > 1].reset_index()


def class_sizes(essays: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """`l1, essays, writers, held_out_writers`, the fewest writers first."""
    tested = essays[essays["fold"] != TRAINING_ONLY]
    counts = {
        "essays": essays.groupby("gold").size(),
        "writers": essays.groupby("gold")["writer"].nunique(),
        "held_out_writers": tested.groupby("gold")["writer"].nunique(),
    }
    table = pd.DataFrame(counts).reindex(labels).fillna(0).astype(int).reset_index(names="l1")
    return table[table["essays"] > 0].sort_values("writers", kind="stable", ignore_index=True)


def column_leaks(essays: pd.DataFrame, kept: pd.DataFrame) -> dict[str, PromptLeak]:
    """How well each kept column that sorts the writers into groups gives the L1 away."""
    found = {}
    for name, values in kept.items():
        about = essays[["writer", "gold"]].assign(value=values.cat.codes.to_numpy())
        # A value that only one writer has is never seen in training, so it can tell nothing.
        if (
            values.nunique(dropna=False) > 1
            and about.groupby("value")["writer"].nunique().max() > 1
        ):
            found[str(name)] = prompt_leak(about, "value")
    return found
