"""Dot charts of the scores of models and of L1s, beside chance. A click selects a `key`."""

from collections.abc import Collection, Sequence

import altair as alt
import pandas as pd

from nli_core.charts import palette
from nli_core.charts.estimates import dot_chart, dots

TITLES = {
    "macro_f1": "Macro-F1",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}

INTERVALS = "Bars are 95% intervals from resampling writers."
VERDICTS = f"{INTERVALS} Verdicts are from paired tests, with Holm’s correction."
"""What the marks mean, for a chart that is saved without its caption."""


def model_chart(
    scores: pd.DataFrame,
    baselines: pd.DataFrame,
    metric: str = "macro_f1",
    sentence_models: Collection[str] = (),
) -> alt.LayerChart:
    """`model_scores` in the order given, with chance and the majority class from `baselines`."""
    rows = dots(scores, "model", metric, number_of(metric))
    of_sentences = rows["key"].isin(sentence_models)
    rows["hue"] = rows["hue"].mask(of_sentences, palette.SECOND)
    if rows["n"][~of_sentences].nunique() > 1:
        rows["name"] += rows["n"].map(" ({:,})".format)
    rules = baselines[metric].to_dict()
    return dot_chart(rows, TITLES[metric], number_of(metric), rules, clickable=True)


def class_chart(scores: pd.DataFrame, metric: str, labels: Sequence[str]) -> alt.LayerChart:
    """One metric of `per_class`, on the scale of all three. Each L1 is named with its n."""
    rows = dots(scores, "label", metric, ".2f", labels)
    if metric == "precision":
        rows["n"] = scores["n_predicted"]
    rows["name"] += rows["n"].map(" ({:,})".format)
    top = scores[["precision_high", "recall_high", "f1_high"]].max(axis=None)
    rules = {}
    if metric == "recall":
        n_present = (scores["n"] > 0).sum()
        rules["chance"] = 1 / n_present
    return dot_chart(rows, TITLES[metric], ".2f", rules, reach=[top], clickable=True)


def gap_chart(
    board: pd.DataFrame,
    reference: str,
    title: str = "Difference in macro-F1",
    *,
    clickable: bool = True,
) -> alt.LayerChart:
    """Each model's difference from the reference of a `leaderboard`, grey where within noise."""
    rows = dots_with_verdicts(board[board["difference"].notna()], "difference", "+.3f")
    return dot_chart(rows, title, "+.3f", {reference: 0}, reach=[-0.01, 0.01], clickable=clickable)


def dots_with_verdicts(board: pd.DataFrame, metric: str, number: str) -> pd.DataFrame:
    """The `dots` of a board's models, each with the words and the colour of its `verdict`."""
    rows = dots(board, "model", metric, number)
    verdicts = board["verdict"]
    hues = [palette.VERDICTS.get(verdict, palette.MUTED) for verdict in verdicts]
    return rows.assign(text=rows["text"] + ", " + verdicts, hue=hues)


def number_of(metric: str) -> str:
    """Return the format in which a metric's numbers are written, such as ".3f"."""
    return ".1%" if metric == "accuracy" else ".3f"
