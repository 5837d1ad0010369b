"""Charts of one text: its probabilities, its sentences, and the parts of its score."""

from collections.abc import Mapping, Sequence

import altair as alt
import pandas as pd

from nli_core.charts import palette

ROW = 24
"""The height of a row, in pixels."""


def label_axis(field: str, order: Sequence[str]) -> alt.Y:
    """One named row for each of `order`."""
    axis = alt.Axis(labelLimit=170, labelOverlap=False, labelFlush=False, labelColor=palette.INK)
    return alt.Y(f"{field}:N", scale=alt.Scale(domain=list(order)), title=None, axis=axis)


def label_colour(labels: Sequence[str]) -> alt.Color:
    """Each L1's colour, for a chart that also prints its name."""
    return alt.Color("label:N", scale=palette.scale(labels), legend=None)


def probability_bars(
    probabilities: Mapping[str, float], labels: Sequence[str]
) -> alt.TopLevelMixin:
    """A bar for each L1, likeliest first, against chance.

    The axis is never shorter than half way to certainty, so that a weak lead looks weak.
    """
    table = pd.DataFrame(probabilities.items(), columns=["label", "probability"])
    table = table.sort_values("probability", ascending=False, kind="stable")
    chance = 1 / len(labels)
    longest = max(0.5 + chance / 2, 1.18 * table["probability"].max())
    x = alt.X(
        "probability:Q",
        title=f"Probability (dashed: chance, {100 * chance:.3g}%)",
        scale=alt.Scale(domain=[0, longest], nice=False),
        axis=alt.Axis(format="%", values=[0, 0.25, 0.5, 0.75, 1]),
    )
    base = alt.Chart(table).encode(y=label_axis("label", table["label"].tolist()))
    bars = base.mark_bar(cornerRadiusEnd=3, height=ROW - 8).encode(
        x=x,
        color=label_colour(labels),
        tooltip=[alt.Tooltip("label", title="L1"), alt.Tooltip("probability", format=".1%")],
    )
    numbers = (
        base.transform_calculate(beside=f"max(datum.probability, {chance})")
        .mark_text(align="left", dx=5, color=palette.INK)
        .encode(x="beside:Q", text=alt.Text("probability:Q", format=".0%"))
    )
    rule = alt.Chart(pd.DataFrame({"probability": [chance]})).encode(x=x)
    rule = rule.mark_rule(strokeDash=[4, 3], color=palette.MUTED)
    return alt.layer(bars, rule, numbers, height=alt.Step(ROW))


def sentence_heatmap(
    cells: pd.DataFrame, order: Sequence[str], labels: Sequence[str], selected: int | None
) -> alt.TopLevelMixin:
    """Sentences across and L1s down, shaded as the text is. A click selects `sentence`."""
    base = alt.Chart(cells).encode(
        x=alt.X(
            "sentence:O",
            title="Sentence",
            axis=alt.Axis(orient="top", labelAngle=0, labelFlush=False),
        ),
        y=label_axis("label", order),
        tooltip=[
            alt.Tooltip("sentence", title="Sentence"),
            alt.Tooltip("label", title="L1"),
            alt.Tooltip("probability", title="Probability", format=".1%"),
        ],
    )
    shade = alt.Scale(domain=[0, 1], range=[0, palette.STRONGEST])
    rects = base.mark_rect(cursor="pointer").encode(
        color=label_colour(labels),
        fillOpacity=alt.FillOpacity("strength:Q", scale=shade).legend(None),
    )
    numbers = base.transform_calculate(percent="round(100 * datum.probability)").encode(
        text="percent:Q"
    )
    layers = [
        rects.add_params(alt.selection_point("sentence", fields=["sentence"], toggle=False)),
        numbers.transform_filter("!datum.likeliest").mark_text(
            color=palette.INK, opacity=0.6, cursor="pointer"
        ),
        numbers.transform_filter("datum.likeliest").mark_text(
            color=palette.INK, fontWeight="bold", cursor="pointer"
        ),
    ]
    if selected in set(cells["sentence"]):
        frame = alt.Chart(pd.DataFrame({"sentence": [selected]})).encode(x="sentence:O")
        layers.append(frame.mark_rect(filled=False, stroke=palette.INK, strokeWidth=1.5))
    return alt.layer(*layers, height=alt.Step(ROW))


def waterfall(
    parts: pd.DataFrame, label: str, against: str, labels: Sequence[str]
) -> alt.TopLevelMixin:
    """Each part of a log-odds starting where the one before it ended, down to their total."""
    table = parts.assign(
        label=[label if value >= 0 else against for value in parts["value"]],
        right=parts[["start", "end"]].max(axis=1),
    )
    low, high = min(table["end"].min(), 0), max(table["end"].max(), 0)
    span = max(high - low, 0.01)
    scale = alt.Scale(domain=[low - 0.02 * span, high + 0.25 * span], nice=False)
    base = alt.Chart(table).encode(y=label_axis("part", table["part"].tolist()))
    bars = base.mark_bar(height=ROW - 8).encode(
        x=alt.X("start:Q", scale=scale, title="Log-odds, running total").axis(tickCount=4),
        x2="end:Q",
        color=label_colour(labels),
        tooltip=[
            alt.Tooltip("part", title="Part"),
            alt.Tooltip("value", title="Log-odds", format="+.3f"),
            alt.Tooltip("label", title="Speaks for"),
        ],
    )
    numbers = base.mark_text(align="left", dx=5, color=palette.INK).encode(
        x="right:Q", text=alt.Text("value:Q", format="+.2f")
    )
    zero = alt.Chart(pd.DataFrame({"start": [0]})).mark_rule(color=palette.MUTED)
    return alt.layer(zero.encode(x="start:Q"), bars, numbers, height=alt.Step(ROW))
