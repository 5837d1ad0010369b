"""What a writer's essays say together, in sentences: doubtful labels, and the score per writer."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from nli_core.formatting.notation import percent, score, with_interval
from nli_core.formatting.wording import counted

Row = Mapping[Any, Any]

DOUBTFUL_CAVEAT = (
    "This is a list for checking the data, and proves nothing about a person: the model is "
    "wrong about many writers whose label is right."
)
PER_WRITER_METHOD = (
    "A writer's answer is the L1 with the greatest sum of log-probabilities over their held-out "
    "essays or, for a model without probabilities, with the most answers. Both rows cover the "
    "writers who have several essays, so in the first a writer counts once for each essay. "
    "Intervals resample writers."
)

_STRENGTHS = {
    "log-odds": "the log-odds of the suggested L1 against the label, summed over the essays",
    "votes": "how many more of the answers name the suggested L1 than the label",
}


def doubtful_summary(table: pd.DataFrame) -> str:
    """How far to trust a table of `Run.doubtful_labels`."""
    trial = table.attrs["swap_trial"]
    opening = "No writer's essays speak against their label. " if table.empty else ""
    return (
        f"{opening}When {trial['swapped']:,} of this run's {counted(trial['writers'], 'writer')} "
        f"{'gets' if trial['swapped'] == 1 else 'get'} a wrong label at random, "
        f"{trial['precision']:.0%} of the top {trial['top']} are such writers, against "
        f"{trial['chance']:.0%} by chance. That finds {trial['recall']:.0%} of the wrong labels."
    )


def doubtful_method(table: pd.DataFrame) -> str:
    """What `strength` is in a table of `Run.doubtful_labels`, and what the list is not."""
    return f"Strength is {_STRENGTHS[table.attrs['unit']]}. {DOUBTFUL_CAVEAT}"


def doubtful_cells(row: Row) -> dict[str, str]:
    """A row of `Run.doubtful_labels` as text, by the titles of its columns."""
    return {
        "Writer": str(row["writer"]),
        "Label": row["gold"],
        "Suggested": row["suggested"],
        "Essays": f"{row['essays']:,}",
        "Strength": f"{row['strength']:.1f}",
    }


def per_writer_summary(table: pd.DataFrame, model: str) -> str:
    """A table of `score_per_writer` in one sentence."""
    essay, writer = table.to_dict("records")
    return (
        f"From all of a writer's essays together, the {model} model has macro-F1 "
        f"{score(writer['macro_f1'])} on {counted(writer['n'], 'writer')}, against "
        f"{score(essay['macro_f1'])} on their {essay['n']:,} essays one at a time."
    )


def per_writer_cells(row: Row) -> dict[str, str]:
    """A row of `score_per_writer` as text, by the titles of its columns."""
    return {
        "One answer for": f"Each {row['unit']}",
        "n": f"{row['n']:,}",
        "Accuracy (95%)": with_interval(row, "accuracy", percent),
        "Macro-F1 (95%)": with_interval(row, "macro_f1", score),
    }
