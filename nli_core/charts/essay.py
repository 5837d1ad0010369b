"""Charts of one text: its probabilities, before and after an edit, and the parts of its score.

Those that every paste draws are plain Vega-Lite: Altair takes longer to check one than the model
takes to score the text.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from nli_core.charts import marks, palette

ROW = 24
"""The height of a row, in pixels."""

Spec = dict[str, Any]

_ROW_NAMES: Spec = {
    "labelLimit": 170,
    "labelOverlap": False,
    "labelFlush": False,
    "labelColor": palette.INK,
}
_DASHES = [[1, 0], [7, 3], [2, 2], [7, 3, 2, 3], [12, 4]]
_MOST_POINTS = 200


def _label_scale(labels: Sequence[str], shown: Sequence[str]) -> Spec:
    colours = palette.colours(labels)
    return {"domain": list(shown), "range": [colours[label] for label in shown]}


def probability_bars(probabilities: Mapping[str, float], labels: Sequence[str]) -> Spec:
    """A bar for each L1, likeliest first, against chance."""
    order = sorted(probabilities, key=lambda label: -probabilities[label])
    chance = 1 / len(order)
    rows = [
        {"label": label, "probability": p, "beside": max(p, chance)}
        for label, p in probabilities.items()
    ]
    x = _probability_axis(chance, room=1.18 * probabilities[order[0]])
    y = {"field": "label", "scale": {"domain": order}, "title": None, "axis": _ROW_NAMES}
    percent = {"field": "probability", "type": "quantitative", "format": ".0%"}
    bars = {
        "data": {"values": rows},
        "mark": {"type": "bar", "cornerRadiusEnd": 3, "height": ROW - 8},
        "encoding": {
            "x": x | {"field": "probability"},
            "y": y,
            "color": {"field": "label", "scale": _label_scale(labels, order), "legend": None},
            "tooltip": [{"field": "label", "title": "L1"}, percent | {"format": ".1%"}],
        },
    }
    numbers = {
        "data": {"values": rows},
        "mark": {"type": "text", "align": "left", "dx": 5, "color": palette.INK},
        "encoding": {"x": x | {"field": "beside"}, "y": y, "text": percent},
    }
    return {"layer": [bars, _chance_rule(x, chance), numbers], "height": {"step": ROW}}


def before_and_after_bars(
    before: Mapping[str, float], after: Mapping[str, float], labels: Sequence[str]
) -> Spec:
    """Two bars for each L1: a thin grey one before an edit, and a coloured one after it.

    The rows keep the order from before, so that they stay in place from one edit to the next.
    """
    order = sorted(before, key=lambda label: -before[label])
    chance = 1 / len(order)
    rows = [
        {
            "label": label,
            "before": before[label],
            "after": after[label],
            "beside": max(before[label], after[label], chance),
            "figures": f"{before[label]:.0%} → {after[label]:.0%}",
        }
        for label in order
    ]
    highest = max(*before.values(), *after.values())
    x = _probability_axis(chance, room=1.5 * highest)
    x["title"] = "Probability (grey: before; dashed: chance)"
    y = {"field": "label", "scale": {"domain": order}, "title": None, "axis": _ROW_NAMES}
    tooltip = [
        {"field": "label", "title": "L1"},
        {"field": "before", "title": "Before", "type": "quantitative", "format": ".1%"},
        {"field": "after", "title": "After", "type": "quantitative", "format": ".1%"},
    ]
    before_bars = {
        "data": {"values": rows},
        "mark": {"type": "bar", "height": 5, "yOffset": -8, "color": palette.MUTED},
        "encoding": {"x": x | {"field": "before"}, "y": y, "tooltip": tooltip},
    }
    after_bars = {
        "data": {"values": rows},
        "mark": {"type": "bar", "height": 14, "yOffset": 3, "cornerRadiusEnd": 3},
        "encoding": {
            "x": x | {"field": "after"},
            "y": y,
            "color": {"field": "label", "scale": _label_scale(labels, order), "legend": None},
            "tooltip": tooltip,
        },
    }
    figures = {
        "data": {"values": rows},
        "mark": {"type": "text", "align": "left", "dx": 5, "color": palette.INK},
        "encoding": {"x": x | {"field": "beside"}, "y": y, "text": {"field": "figures"}},
    }
    layers = [before_bars, after_bars, _chance_rule(x, chance), figures]
    return {"layer": layers, "height": {"step": ROW + 6}}


def _probability_axis(chance: float, room: float) -> Spec:
    """It is never shorter than half way to certainty, so that a weak lead looks weak."""
    return {
        "type": "quantitative",
        "title": f"Probability (dashed: chance, {100 * chance:.3g}%)",
        "scale": {"domain": [0, max(0.5 + chance / 2, room)], "nice": False},
        "axis": {"format": "%", "values": [0, 0.25, 0.5, 0.75, 1]},
    }


def _chance_rule(x: Spec, chance: float) -> Spec:
    return {
        "data": {"values": [{"chance": chance}]},
        "mark": {"type": "rule", "strokeDash": [4, 3], "color": palette.MUTED},
        "encoding": {"x": x | {"field": "chance"}},
    }


def running_lines(
    totals: list[dict[str, Any]], labels: Sequence[str], selected: int | None
) -> Spec:
    """A line for each L1 of `running_contributions`, with a rule at the `selected` sentence."""
    shown = list(dict.fromkeys(row["label"] for row in totals))
    last = totals[-1]["sentence"]
    step = math.ceil(last / _MOST_POINTS)
    rows = [row for row in totals if row["sentence"] % step == 0 or row["sentence"] == last]
    x = {
        "field": "sentence",
        "type": "quantitative",
        "title": "Sentences added",
        "scale": {"domain": [0, last], "nice": False},
        "axis": {"format": "d", "tickMinStep": 1, "tickCount": min(last, 6), "grid": False},
    }
    legend = {
        "title": None,
        "orient": "top",
        "columns": 2,
        "labelLimit": 85,
        "symbolType": "stroke",
    }
    lines = {
        "data": {"values": rows},
        "mark": {"type": "line", "strokeWidth": 2.5},
        "encoding": {
            "x": x,
            "y": {
                "field": "total",
                "type": "quantitative",
                "title": "Contributions so far (logits)",
            },
            "color": {"field": "label", "scale": _label_scale(labels, shown), "legend": legend},
            "strokeDash": {
                "field": "label",
                "scale": {"domain": shown, "range": _DASHES},
                "legend": legend,
            },
            "tooltip": [
                {"field": "label", "title": "L1"},
                {"field": "sentence", "title": "Sentence"},
                {"field": "total", "type": "quantitative", "title": "Total", "format": "+.2f"},
            ],
        },
    }
    rule = {
        "data": {"values": [] if selected is None else [{"sentence": selected}]},
        "mark": {
            "type": "rule",
            "color": palette.MUTED,
            "style": palette.SCREEN_ONLY,
            "aria": False,
        },
        "encoding": {"x": x},
    }
    return {"layer": [rule, lines], "height": 280}


def waterfall(
    parts: pd.DataFrame, label: str, against: str, labels: Sequence[str]
) -> alt.TopLevelMixin:
    """Each part of a log-odds starting where the one before it ended, down to their total."""
    table = parts.assign(
        label=[label if value >= 0 else against for value in parts["value"]],
        right=parts[["start", "end"]].max(axis=1),
    )
    low = min(table["end"].min(), 0)
    high = max(table["end"].max(), 0)
    span = max(high - low, 0.01)
    scale = alt.Scale(domain=[low - 0.02 * span, high + 0.25 * span], nice=False)
    base = alt.Chart(table).encode(y=marks.named_rows("part", table["part"]))
    bars = base.mark_bar(height=ROW - 8).encode(
        x=alt.X("start:Q", scale=scale, title="Log-odds, running total").axis(tickCount=4),
        x2="end:Q",
        color=alt.Color("label:N", scale=palette.scale(labels), legend=None),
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
