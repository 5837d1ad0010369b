"""Scores as dots on their 95% intervals, beside what guessing would get."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from nli_core.charts import palette
from nli_core.notation import percent, score, signed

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

SELECTION = "row"
"""The name of the selection that a click makes. Its field `key` is the model or the L1."""


def model_chart(
    scores: pd.DataFrame,
    baselines: pd.DataFrame,
    metric: str = "macro_f1",
    sentence_models: Collection[str] = (),
) -> alt.LayerChart:
    """`model_scores` in the order given, with chance and the majority class from `baselines`."""
    table = dots(scores, "model", metric)
    table["hue"] = [
        palette.SECOND if name in sentence_models else palette.ACCENT for name in table["key"]
    ]
    if table.loc[~table["key"].isin(sentence_models), "n"].nunique() > 1:
        table["name"] += table["n"].map(" ({:,})".format)
    table["text"] = table["value"].map(percent if metric == "accuracy" else score)
    rules = baselines[metric].to_dict()
    top = max(table["high"].max(), *rules.values())
    return dot_chart(
        table, TITLES[metric], (0, top), ".0%" if metric == "accuracy" else ".1~f", rules
    )


def class_chart(scores: pd.DataFrame, metric: str, labels: Sequence[str]) -> alt.LayerChart:
    """One metric of `per_class`, on the scale of all three. Each L1 is named with its n."""
    table = dots(scores, "label", metric)
    if metric == "precision":
        table["n"] = scores["n_predicted"]
    table["name"] = table["key"] + table["n"].map(" ({:,})".format)
    table["hue"] = table["key"].map(palette.colours(labels))
    table["text"] = table["value"].map("{:.2f}".format)
    top = scores[["precision_high", "recall_high", "f1_high"]].max(axis=None)
    rules = {"chance": 1 / (scores["n"] > 0).sum()} if metric == "recall" else {}
    return dot_chart(table, TITLES[metric], (0, top), ".1~f", rules)


def gap_chart(
    board: pd.DataFrame,
    reference: str,
    title: str = "Difference in macro-F1",
    *,
    clickable: bool = True,
) -> alt.LayerChart:
    """Each model's difference from the reference of a `leaderboard`, grey where within noise."""
    board = board[board["difference"].notna()]
    table = dots(board, "model", "difference").assign(hue=verdict_hues(board))
    table["text"] = table["value"].map(signed) + ", " + board["verdict"]
    ends = min(table["low"].min(), -0.01), max(table["high"].max(), 0.01)
    return dot_chart(table, title, ends, ".2~f", {reference: 0.0}, clickable=clickable)


def verdict_hues(board: pd.DataFrame) -> list[str]:
    """A colour for each row's `verdict`."""
    return [palette.VERDICTS.get(verdict, palette.MUTED) for verdict in board["verdict"]]


def dots(scores: pd.DataFrame, key: str, metric: str) -> pd.DataFrame:
    """One metric of a table of scores, as `key, name, n, value, low, high`."""
    columns = {"key": key, "name": key, "n": "n", "value": metric}
    columns |= {end: f"{metric}_{end}" for end in ("low", "high")}
    return pd.DataFrame({new: scores[old] for new, old in columns.items()})


def dot_chart(
    table: pd.DataFrame,
    title: str,
    ends: tuple[float, float],
    number: str,
    rules: Mapping[str, float],
    *,
    clickable: bool = True,
) -> alt.LayerChart:
    """The rows of `dots`, each with a `hue` and a printed `text`, and named rules across them."""
    start, end = ends
    table["clear"] = table["high"].clip(lower=max(rules.values(), default=None))
    scale = alt.Scale(domain=[start, end], nice=False, range=[0, _beside_texts(table, start, end)])
    axis = alt.Axis(
        format=number,
        tickCount=4,
        tickMinStep=0.1 if start == 0 else 0.01,
        grid=False,
    )
    base = alt.Chart(table.dropna(subset="value")).encode(
        y=alt.Y(
            "name:N",
            title=None,
            scale=alt.Scale(domain=list(table["name"])),
            axis=alt.Axis(labelLimit=150, ticks=False, domain=False, labelFlush=False),
        ),
        tooltip=[
            alt.Tooltip("key", title="Name"),
            alt.Tooltip("value", title=title, format=".3f"),
            alt.Tooltip("low", title="95% from", format=".3f"),
            alt.Tooltip("high", title="95% to", format=".3f"),
            alt.Tooltip("n", format=","),
        ],
    )
    hue = alt.Color("hue:N", scale=None)
    cursor: Any = "pointer" if clickable else alt.Undefined
    marks = base.mark_circle(size=90, opacity=1, cursor=cursor).encode(
        x=alt.X("value:Q", title=title, scale=scale, axis=axis), color=hue
    )
    if clickable:
        marks = marks.add_params(alt.selection_point(SELECTION, fields=["key"], toggle=False))
    layers = [
        *(layer for place, rule in enumerate(rules.items()) for layer in _rule(*rule, place)),
        base.mark_rule(strokeWidth=6, opacity=0.35, strokeCap="round", cursor=cursor).encode(
            x="low:Q", x2="high:Q", color=hue
        ),
        marks,
        base.mark_text(align="left", dx=8, color=palette.INK, cursor=cursor, aria=False).encode(
            x="clear:Q", text="text:N"
        ),
    ]
    if not rules:  # The headroom of a baseline's name keeps charts that stand side by side level.
        layers.append(_rule("\xa0", start)[1])
    return alt.LayerChart(layer=layers, height=alt.Step(28 if len(table) <= 14 else 22))


def _beside_texts(table: pd.DataFrame, start: float, end: float) -> alt.ExprRef:
    """The widest scale, in pixels, that leaves each row room for its text on any screen."""
    rows = table.dropna(subset="value")
    reach = ((rows["clear"] - start) / ((end - start) or 1)).clip(lower=0.01)
    # Short texts get the same room in every row, so that charts side by side keep one scale.
    limits = ["width - 48"] + [
        f"(width - {10 + 5.6 * len(text):.0f}) / {share:.3f}"
        for text, share in zip(rows["text"], reach, strict=True)
    ]
    return alt.ExprRef(f"max(40, min({', '.join(limits)}))")


def _rule(name: str, value: float, place: int = 0) -> list[alt.Chart]:
    # Two baselines may coincide, so their names go on separate lines.
    line = alt.Chart(pd.DataFrame({"value": [value], "baseline": [name]})).encode(x="value:Q")
    lift = 13 * place
    return [
        line.mark_rule(color=palette.MUTED, strokeDash=[1, 3] if place else [5, 4]).encode(
            y=alt.YValue(-lift), y2=alt.Y2Value("height")
        ),
        line.mark_text(color=palette.MUTED, fontSize=11, baseline="bottom", dy=-2 - lift).encode(
            y=alt.YValue(0), text="baseline:N"
        ),
    ]
