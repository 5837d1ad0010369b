"""What a model's confidence is worth: reliability, top-k accuracy, and abstention.

These are plain Vega-Lite, because building five charts in Altair took longer than their statistics.
"""

from typing import Any

import pandas as pd

from nli_core.charts.marks import ASIDE
from nli_core.charts.palette import ACCENT, INK, MUTED

Spec = dict[str, Any]

_HEIGHT = 340
_PERCENT = {"format": ".0%", "tickCount": 5}
_DASHED = {"color": MUTED, "strokeDash": [4, 4], "strokeWidth": 1}


def reliability_chart(table: pd.DataFrame, chance: float, colour: str = ACCENT) -> Spec:
    """Accuracy against confidence in each bin, with the bins' sizes along the top."""
    x, y = _share("confidence", "Confidence"), _share("accuracy", "Accuracy")
    bins = {"x": x, "tooltip": _tooltip(_number("confidence", title="Confidence", format=".1%"))}
    size = _number("share", scale={"range": [25, 260]}, legend=None)
    diagonal = {"values": [{"confidence": end, "accuracy": end} for end in (0, 1)]}
    layers = [
        _layer("line", {"x": x, "y": y}, color=MUTED, strokeWidth=1) | {"data": diagonal},
        *_chance(chance),
        _layer("rule", bins | _interval(), color=colour, strokeWidth=2, opacity=0.45),
        _layer("circle", bins | {"y": y, "size": size}, color=colour, opacity=1),
        _layer(
            "text",
            bins | {"x": _number("middle"), "y": {"value": 0}, "text": _number("n", format=",")},
            **ASIDE | {"baseline": "bottom", "dy": -8, "fontSize": 10},
        ),
    ]
    return _chart(table.assign(middle=(table["start"] + table["end"]) / 2), layers)


def top_k_chart(table: pd.DataFrame) -> Spec:
    """How often the truth is among the k likeliest L1s, beside chance."""
    axis = {"format": "d", "tickMinStep": 1, "tickCount": min(len(table), 12), "grid": False}
    scale = {"domain": [0.6, len(table) + 0.2], "nice": False}
    base = {
        "x": _number("k", axis=axis, scale=scale, title="Number of guesses, k"),
        "tooltip": [*_tooltip(_number("k")), _number("chance", title="Chance", format=".1%")],
    }
    guess = base | {"y": _number("chance")}
    above = base | {"y": _number("high"), "text": _number("accuracy", format=".0%")}
    layers = [
        *_curve(base, "True L1 among them"),
        _layer("line", guess, **_DASHED),
        _layer("text", guess, text="chance", align="left", dx=6, dy=10, **ASIDE)
        | _where(f"datum.k == {(len(table) + 1) // 2}"),
        _layer("text", above, color=INK, dy=-10, dx=-6)
        | _where(f"datum.k <= {3 if len(table) <= 12 else 1}"),
    ]
    return _chart(table, layers)


def abstention_chart(table: pd.DataFrame, chance: float, unit: str) -> Spec:
    """Accuracy against the share of the essays or sentences that the model answers."""
    base = {
        "x": _share("coverage", f"Share of {unit} answered, the most confident first"),
        "tooltip": _tooltip(
            _number("coverage", title="Answered", format=".0%"),
            _number("threshold", title="Confidence at least", format=".1%"),
        ),
    }
    return _chart(table, [*_curve(base, "Accuracy of the answers"), *_chance(chance)])


def set_sizes_chart(table: pd.DataFrame, unit: str) -> Spec:
    """How many L1s the conformal sets hold."""
    size = {"field": "size", "type": "ordinal", "title": "L1s in the set"}
    base = {
        "x": size | {"axis": {"labelAngle": 0, "labelOverlap": True}},
        "y": _number("share", title=f"Share of {unit}", axis=_PERCENT),
        "tooltip": [size, _number("share", format=".1%"), _number("n", format=",")],
    }
    layers = [_layer("bar", base, color=ACCENT, cornerRadiusEnd=3, width={"band": 0.7})]
    if len(table) <= 12:
        above = base | {"text": _number("share", format=".0%")}
        shares = _layer("text", above, color=INK, baseline="bottom", dy=-3)
        layers.append(shares | _where("datum.share >= 0.005"))
    return _chart(table, layers) | {"height": 280}


def _chart(table: pd.DataFrame, layers: list[Spec]) -> Spec:
    return {"data": {"values": table.to_dict("records")}, "layer": layers, "height": _HEIGHT}


def _layer(mark: str, encoding: Spec, **style: Any) -> Spec:
    return {"mark": {"type": mark, **style}, "encoding": encoding}


def _where(test: str) -> Spec:
    return {"transform": [{"filter": test}]}


def _number(field: str, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", **more}


def _share(field: str, title: str) -> Spec:
    return _number(field, scale={"domain": [0, 1]}, axis=_PERCENT, title=title)


def _interval() -> Spec:
    return {"y": _number("low"), "y2": {"field": "high"}}


def _tooltip(*first: Spec) -> list[Spec]:
    titles = {"accuracy": "Accuracy", "low": "95% interval from", "high": "to"}
    shares = (_number(field, title=title, format=".1%") for field, title in titles.items())
    return [*first, *shares, _number("n", format=",")]


def _curve(base: Spec, title: str) -> list[Spec]:
    points = base | {"y": _share("accuracy", title)}
    return [
        _layer("line", points, color=ACCENT),
        _layer("area", base | _interval(), color=ACCENT, opacity=0.18),
        _layer("circle", points, color=ACCENT, size=40, opacity=1),
    ]


def _chance(chance: float) -> list[Spec]:
    data, line = {"data": {"values": [{"accuracy": chance}]}}, {"y": _number("accuracy")}
    style = {"text": "chance", "align": "right", "baseline": "top", "dy": 4} | ASIDE
    name = _layer("text", line | {"x": {"value": "width"}}, **style)
    return [_layer("rule", line, **_DASHED) | data, name | data]
