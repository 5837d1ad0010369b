"""The Confidence page's charts: reliability, top-k accuracy, abstention and shortlist sizes."""

from typing import Any

import altair as alt
import pandas as pd

from nli_core.charts import marks
from nli_core.charts.curves import reference_line
from nli_core.charts.palette import ACCENT, INK, MUTED

_HEIGHT = 340
_SHARE: dict[str, Any] = {"scale": {"domain": [0, 1]}, "axis": {"format": ".0%", "tickCount": 5}}


def reliability_chart(table: pd.DataFrame, chance: float, colour: str = ACCENT) -> alt.LayerChart:
    """Accuracy against confidence in each bin, with the bins' sizes along the top."""
    x = alt.X("confidence:Q", title="Confidence", **_SHARE)
    y = alt.Y("value:Q", title="Accuracy", **_SHARE)
    corners = alt.Chart(pd.DataFrame({"confidence": [0, 1], "value": [0, 1]}))
    diagonal = corners.mark_line(color=MUTED, strokeWidth=1).encode(x, y)

    base = _base(table.assign(middle=(table["start"] + table["end"]) / 2), x)
    intervals = base.mark_rule(color=colour, strokeWidth=2, opacity=0.45)
    points = base.mark_circle(color=colour, opacity=1)
    point_size = alt.Size("share:Q", scale=alt.Scale(range=[25, 260]), legend=None)
    counts = base.mark_text(baseline="bottom", dy=-8, y=0, **marks.ASIDE)
    layers = [
        diagonal,
        *reference_line("chance", chance, "accuracy", MUTED),
        intervals.encode(y="low:Q", y2="high:Q"),
        points.encode(point_size, y="value:Q"),
        counts.encode(alt.Text("n:Q", format=","), x="middle:Q"),
    ]
    return alt.LayerChart(layer=layers, height=_HEIGHT)


def top_k_chart(table: pd.DataFrame) -> alt.LayerChart:
    """How often the truth is among the k likeliest L1s, beside chance."""
    axis = alt.Axis(format="d", tickMinStep=1, tickCount=min(len(table), 12), grid=False)
    scale = alt.Scale(domain=[0.6, len(table) + 0.2], nice=False)
    base = _base(table, alt.X("k:Q", title="Number of guesses, k", axis=axis, scale=scale))
    chance = base.encode(y="chance:Q")
    middle_k = (len(table) + 1) // 2
    chance_name = chance.transform_filter(f"datum.k == {middle_k}")
    n_numbered = 3 if len(table) <= 12 else 1
    numbered = base.transform_filter(f"datum.k <= {n_numbered}")
    layers = [
        *_line_with_interval(base, "True L1 among them"),
        chance.mark_line(color=MUTED, strokeDash=[5, 4], strokeWidth=1),
        chance_name.mark_text(text="chance", align="left", dx=6, dy=10, **marks.ASIDE),
        numbered.mark_text(color=INK, dy=-10, dx=-6).encode(_percent("value"), y="high:Q"),
    ]
    return alt.LayerChart(layer=layers, height=_HEIGHT)


def abstention_chart(table: pd.DataFrame, chance: float, unit: str) -> alt.LayerChart:
    """Accuracy against the share of the essays or sentences that the model answers."""
    x = alt.X("coverage:Q", title=f"Share of {unit} answered, the most confident first", **_SHARE)
    base = _base(table, x, alt.Tooltip("threshold", title="Confidence at least", format=".1%"))
    layers = [
        *_line_with_interval(base, "Accuracy of the answers"),
        *reference_line("chance", chance, "accuracy", MUTED),
    ]
    return alt.LayerChart(layer=layers, height=_HEIGHT)


def set_sizes_chart(table: pd.DataFrame, unit: str) -> alt.LayerChart:
    """How many L1s the conformal sets hold."""
    base = alt.Chart(table).encode(
        alt.X(
            "size:O", title="L1s in the shortlist", axis=alt.Axis(labelAngle=0, labelOverlap=True)
        ),
        alt.Y("share:Q", title=f"Share of {unit}", axis=alt.Axis(format=".0%", tickCount=5)),
        tooltip=marks.tips(size="L1s in the shortlist", n="n"),
    )
    bars = base.mark_bar(color=ACCENT, cornerRadiusEnd=3, width=alt.RelativeBandSize(0.7))
    layers = [bars]
    if len(table) <= 12:  # More numbers would overlap.
        shares = base.transform_filter("datum.share >= 0.005").encode(_percent("share"))
        layers.append(shares.mark_text(color=INK, baseline="bottom", dy=-3))
    return alt.LayerChart(layer=layers, height=280)


def _base(table: pd.DataFrame, x: alt.X, *tips: alt.Tooltip) -> alt.Chart:
    tooltip = [*tips, *marks.estimate_tips("Accuracy", ".1%")]
    return alt.Chart(table.rename(columns={"accuracy": "value"})).encode(x, tooltip=tooltip)


def _percent(field: str) -> alt.Text:
    return alt.Text(f"{field}:Q", format=".0%")


def _line_with_interval(base: alt.Chart, title: str) -> list[alt.Chart]:
    line = base.mark_line(color=ACCENT, point={"color": ACCENT, "size": 40})
    return [
        line.encode(alt.Y("value:Q", title=title, **_SHARE)),
        base.mark_area(color=ACCENT, opacity=0.18).encode(y="low:Q", y2="high:Q"),
    ]
