"""The tables behind the audit's checks of copies, writers, class sizes and kept columns."""

import pandas as pd

from nli_core.analysis.audit.prompt_leak import PromptLeak, prompt_leak
from nli_core.corpus.duplicates import duplicate_groups
from nli_core.schema import TRAINING_ONLY


def copies(essays: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """List each essay that has a copy, as `id, group, writer, gold, fold, similarity`.

    `pairs` has `id_a, id_b, similarity`. An essay's similarity is that to its closest copy.
    """
    ids = pd.Index(essays["id"])  # Far quicker than `isin` on thousands of strings.
    both_in_run = (ids.get_indexer(pairs["id_a"]) >= 0) & (ids.get_indexer(pairs["id_b"]) >= 0)
    pairs = pairs[both_in_run]
    table = duplicate_groups(pairs).merge(essays[["id", "writer", "gold", "fold"]], on="id")
    by_essay = pairs.melt("similarity", ["id_a", "id_b"], value_name="id").groupby("id")
    return table.assign(similarity=table["id"].map(by_essay["similarity"].max()))


def on_both_sides(essays: pd.DataFrame) -> pd.DataFrame:
    """List each writer whose essays lie in more than one fold, as `writer, l1, essays, folds`."""
    by_writer = essays.groupby("writer").agg(
        l1=("gold", "first"), essays=("id", "size"), folds=("fold", "nunique")
    )
    return by_writer[by_writer["folds"] > 1].reset_index()


def class_sizes(essays: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """Count each L1's `essays, writers, held_out_writers`, the `l1` with fewest writers first."""
    tested = essays[essays["fold"] != TRAINING_ONLY]
    counts = {
        "essays": essays.groupby("gold").size(),
        "writers": essays.groupby("gold")["writer"].nunique(),
        "held_out_writers": tested.groupby("gold")["writer"].nunique(),
    }
    table = pd.DataFrame(counts).reindex(labels).fillna(0).astype(int).reset_index(names="l1")
    return table[table["essays"] > 0].sort_values("writers", kind="stable", ignore_index=True)


def column_leaks(essays: pd.DataFrame, kept: pd.DataFrame) -> dict[str, PromptLeak]:
    """Test how well each kept column gives the L1 away, if it sorts the writers into groups."""
    leaks = {}
    for name, values in kept.items():
        if values.nunique(dropna=False) <= 1:
            continue
        rows = essays[["writer", "gold"]].assign(value=values.cat.codes.to_numpy())
        # A value that only one writer has is never seen in training, so it gives nothing away.
        writers_by_value = rows.groupby("value")["writer"].nunique()
        if writers_by_value.max() > 1:
            leaks[str(name)] = prompt_leak(rows, "value")
    return leaks
