"""A user's tags as something to filter and count predictions by."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

Tags = Mapping[str, Sequence[str]]
"""Each tagged essay's tags, by its id."""

UNTAGGED = "(no tag)"


def tag_names(tags: Tags) -> list[str]:
    """List the tags in use, the commonest first."""
    counts = Counter(tag for own in tags.values() for tag in own)
    return sorted(counts, key=lambda tag: (-counts[tag], tag.casefold()))


def tag_options(tags: Tags) -> list[str]:
    """List what a filter by tag offers: each tag, and last `UNTAGGED`."""
    return [*tag_names(tags), UNTAGGED]


def has_any_tag(ids: pd.Series, tags: Tags, wanted: Sequence[str]) -> pd.Series:
    """Say for each essay id whether it has one of the `wanted` tags, which may hold `UNTAGGED`."""
    chosen = ids.isin([essay_id for essay_id, own in tags.items() if set(own) & set(wanted)])
    if UNTAGGED in wanted:
        chosen |= ~ids.isin([essay_id for essay_id, own in tags.items() if own])
    return chosen


def counts_by_cell(predictions: pd.DataFrame, tags: Tags) -> pd.DataFrame:
    """Count the tags in each cell of a model's confusion matrix.

    Parameters
    ----------
    predictions : DataFrame
        One model's predictions, with `id`, `gold` and `predicted`.
    tags : mapping
        Each tagged essay's tags, by its id.

    Returns
    -------
    DataFrame
        A row for each cell and each tag that occurs in it, the most tagged cell first. `essays`
        is the size of the cell, `tagged` how many of them have any tag, and `count` how many
        have this `tag`. For a sentence model, an essay is in each cell that a sentence of it is.
    """
    essays = predictions[["id", "gold", "predicted"]].drop_duplicates()
    records = []
    for (gold, predicted), ids in essays.groupby(["gold", "predicted"])["id"]:
        tagged = {essay_id: tags[essay_id] for essay_id in ids if tags.get(essay_id)}
        for tag in tag_names(tagged):
            count = sum(tag in own for own in tagged.values())
            records.append((gold, predicted, len(ids), len(tagged), tag, count))
    table = pd.DataFrame(records, columns=["gold", "predicted", "essays", "tagged", "tag", "count"])
    return table.sort_values("tagged", ascending=False, kind="stable", ignore_index=True)
