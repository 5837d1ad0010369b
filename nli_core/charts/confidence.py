"""What a model's confidence is worth: reliability, top-k accuracy, and abstention."""

import altair as alt
import pandas as pd

from nli_core.charts.palette import ACCENT, INK, MUTED

_HEIGHT = 340
_UNIT = alt.Scale(domain=[0, 1])
_PERCENT = alt.Axis(format=".0%", tickCount=5)
_ACCURACY = [
    alt.Tooltip("accuracy:Q", title="Accuracy", format=".1%"),
    alt.Tooltip("low:Q", title="95% interval from", format=".1%"),
    alt.Tooltip("high:Q", title="to", format=".1%"),
    alt.Tooltip("n:Q", format=","),
]


def reliability_chart(table: pd.DataFrame, chance: float, colour: str = ACCENT) -> alt.LayerChart:
    """Accuracy against confidence in each bin, with the bins' sizes along the top."""
    x = alt.X("confidence:Q", scale=_UNIT, axis=_PERCENT, title="Confidence")
    base = alt.Chart(table.assign(middle=(table["start"] + table["end"]) / 2)).encode(
        x=x, tooltip=[alt.Tooltip("confidence:Q", title="Confidence", format=".1%"), *_ACCURACY]
    )
    diagonal = pd.DataFrame({"confidence": [0, 1], "accuracy": [0, 1]})
    return alt.LayerChart(
        layer=[
            alt.Chart(diagonal)
            .mark_line(color=MUTED, strokeWidth=1)
            .encode(x=x, y=_accuracy("Accuracy")),
            *_chance(chance),
            base.mark_rule(color=colour, strokeWidth=2, opacity=0.45).encode(
                y="low:Q", y2="high:Q"
            ),
            base.mark_circle(color=colour, opacity=1).encode(
                y="accuracy:Q",
                size=alt.Size("share:Q", scale=alt.Scale(range=[25, 260]), legend=None),
            ),
            base.mark_text(color=MUTED, baseline="bottom", dy=-8, fontSize=10).encode(
                x="middle:Q", y=alt.YValue(0), text=alt.Text("n:Q", format=",")
            ),
        ],
        height=_HEIGHT,
    )


def top_k_chart(table: pd.DataFrame) -> alt.LayerChart:
    """How often the truth is among the k likeliest L1s, beside chance."""
    axis = alt.Axis(format="d", tickMinStep=1, tickCount=min(len(table), 12), grid=False)
    scale = alt.Scale(domain=[0.6, len(table) + 0.2], nice=False)
    base = alt.Chart(table).encode(
        x=alt.X("k:Q", axis=axis, scale=scale, title="Number of guesses, k"),
        tooltip=["k:Q", *_ACCURACY, alt.Tooltip("chance:Q", title="Chance", format=".1%")],
    )
    named = base.transform_filter(alt.datum.k <= (3 if len(table) <= 12 else 1))
    middle = base.transform_filter(alt.datum.k == (len(table) + 1) // 2)
    return alt.LayerChart(
        layer=[
            *_curve(base, "True L1 among them"),
            base.mark_line(color=MUTED, strokeDash=[4, 4], strokeWidth=1).encode(y="chance:Q"),
            middle.mark_text(text="chance", color=MUTED, align="left", dx=6, dy=10).encode(
                y="chance:Q"
            ),
            named.mark_text(color=INK, dy=-10, dx=-6).encode(
                y="high:Q", text=alt.Text("accuracy:Q", format=".0%")
            ),
        ],
        height=_HEIGHT,
    )


def abstention_chart(table: pd.DataFrame, chance: float, unit: str) -> alt.LayerChart:
    """Accuracy against the share of the essays or sentences that the model answers."""
    title = f"Share of {unit} answered, the most confident first"
    base = alt.Chart(table).encode(
        x=alt.X("coverage:Q", scale=_UNIT, axis=_PERCENT, title=title),
        tooltip=[
            alt.Tooltip("coverage:Q", title="Answered", format=".0%"),
            alt.Tooltip("threshold:Q", title="Confidence at least", format=".1%"),
            *_ACCURACY,
        ],
    )
    layers = [*_curve(base, "Accuracy of the answers"), *_chance(chance)]
    return alt.LayerChart(layer=layers, height=_HEIGHT)


def set_sizes_chart(table: pd.DataFrame, unit: str) -> alt.LayerChart:
    """How many L1s the conformal sets hold."""
    base = alt.Chart(table).encode(
        x=alt.X("size:O", title="L1s in the set", axis=alt.Axis(labelAngle=0, labelOverlap=True)),
        y=alt.Y("share:Q", title=f"Share of {unit}", axis=_PERCENT),
        tooltip=["size:O", alt.Tooltip("share:Q", format=".1%"), alt.Tooltip("n:Q", format=",")],
    )
    layers = [base.mark_bar(color=ACCENT, cornerRadiusEnd=3, width={"band": 0.7})]
    if len(table) <= 12:
        text = alt.Text("share:Q", format=".0%")
        base = base.transform_filter(alt.datum.share >= 0.005)
        layers.append(base.mark_text(color=INK, baseline="bottom", dy=-3).encode(text=text))
    return alt.LayerChart(layer=layers, height=280)


def _accuracy(title: str) -> alt.Y:
    return alt.Y("accuracy:Q", scale=_UNIT, axis=_PERCENT, title=title)


def _curve(base: alt.Chart, title: str) -> list[alt.Chart]:
    return [
        base.mark_line(color=ACCENT).encode(y=_accuracy(title)),
        base.mark_area(color=ACCENT, opacity=0.18).encode(y="low:Q", y2="high:Q"),
        base.mark_circle(color=ACCENT, size=40, opacity=1).encode(y="accuracy:Q"),
    ]


def _chance(chance: float) -> list[alt.Chart]:
    base = alt.Chart(pd.DataFrame({"accuracy": [chance]})).encode(y="accuracy:Q")
    name = base.mark_text(text="chance", color=MUTED, align="right", baseline="top", dy=4)
    return [base.mark_rule(color=MUTED, strokeDash=[4, 4]), name.encode(x=alt.XValue("width"))]
