"""Charts of a search's rates, and of a contrast between two L1s."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import altair as alt
import numpy as np
import pandas as pd

from nli_core.analysis.inference.frequency import LEVEL
from nli_core.charts import marks, palette
from nli_core.charts.essay import ROW
from nli_core.search.searching import in_figures

_ALWAYS_DRAWN = 200
"""How many rows from the top of a contrast are always drawn. The rest are sampled."""
_SAMPLED_POINTS = 1500
_MOST_LABELS = 16
_LONGEST_LABEL = 22
_MORE = "Used more"
_LESS = "Used less"
_NOISE = "Within noise"
_HEIGHT = 440
_NARROWEST = 290
"""The plot's width on a phone. Labels that stay apart there stay apart anywhere."""


def rate_bars(
    rates: pd.DataFrame, colours: Mapping[str, str], chosen: str | None = None
) -> alt.TopLevelMixin:
    """A bar with its interval for each row, and its writers. A click selects its `label`.

    A row is named by `shown` if there is such a column.
    """
    highest_rate = max(rates["per_1000"].max(), 1e-9)
    # A tiny group's wide interval must not flatten the rest, so it is cut and gets an arrow.
    longest = min(rates["high"].max(), 2.5 * highest_rate)
    table = rates.join(in_figures(rates)).assign(
        shown=rates.get("shown", rates["label"]),
        end=rates["high"].clip(upper=longest),
        colour=[colours.get(label, palette.MUTED) for label in rates["label"]],
        shade=[1 if chosen in (None, label) else 0.3 for label in rates["label"]],
    )
    table["rate"] = np.where(table["high"] > longest, "→ ", "") + table["rate"]
    scale = alt.Scale(domain=[0, longest], nice=False, range=[0, alt.ExprRef("width - 145")])
    base = alt.Chart(table).encode(y=marks.named_rows("shown", table["shown"]))
    axis = alt.Axis(tickCount=4, titleAnchor="start")
    bars = base.mark_bar(cornerRadiusEnd=3, height=ROW - 8).encode(
        x=alt.X("per_1000:Q", title="Per 1,000 words", scale=scale, axis=axis),
        color=alt.Color("colour:N", scale=None),
        opacity=alt.Opacity("shade:Q", scale=None),
    )
    intervals = base.mark_rule(color=palette.INK, opacity=0.7).encode(x="low:Q", x2="end:Q")
    numbers = base.mark_text(align="left", dx=5, color=palette.INK, fontWeight=600)
    users = base.mark_text(align="right", x="width", color=palette.INK, opacity=0.75)
    heading = alt.Chart(pd.DataFrame({"text": ["Writers who use it"]})).mark_text(
        align="right", x="width", y=-8, color=palette.INK, opacity=0.75, fontWeight=600
    )
    return alt.layer(
        bars,
        intervals,
        numbers.encode(x="end:Q", text="rate:N"),
        users.encode(text="users:N"),
        heading.encode(text="text:N"),
        _click_targets(base),
        height=alt.Step(ROW),
    )


def _click_targets(base: alt.Chart) -> alt.Chart:
    """An invisible bar over the whole of each row, which has the tooltip and takes the click."""
    tooltip = [
        alt.Tooltip("label", title="Group"),
        alt.Tooltip("hits", title="Hits", format=","),
        alt.Tooltip("words", title="Words", format=","),
        alt.Tooltip("interval", title="95% interval"),
    ]
    bars = base.mark_bar(opacity=0.001, height=ROW, cursor="pointer", x=0, x2="width")
    click = alt.selection_point("row", fields=["label"], toggle=False)
    return bars.encode(tooltip=tooltip).add_params(click)


def contrast_scatter(
    rows: pd.DataFrame,
    sides: tuple[str, str],
    colours: Mapping[str, str],
    chosen: str | None = None,
) -> alt.TopLevelMixin:
    """A contrast's rows by each side's share of writers. A click selects their column `key`."""
    table = _points_to_draw(rows, chosen)
    l1, other = sides
    top = min(1.08 * max(table["x"].max(), table["y"].max()), 1.0)
    scale = alt.Scale(type="sqrt", domain=[0, top], nice=False)
    axis = alt.Axis(format="%", values=[0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 1], labelOverlap=True)
    position: dict[str, Any] = {
        "x": alt.X("x:Q", title=f"{other} writers who use it", scale=scale, axis=axis),
        "y": alt.Y("y:Q", title=f"{l1} writers who use it", scale=scale, axis=axis),
    }
    tooltip = [
        alt.Tooltip("feature", title="Feature"),
        alt.Tooltip("y", title="Writers of this L1", format=".0%"),
        alt.Tooltip("x", title="Writers of the other side", format=".0%"),
        alt.Tooltip("log_ratio", title="Log ratio", format="+.2f"),
        alt.Tooltip("q", format=".3f"),
    ]
    diagonal = alt.Chart(pd.DataFrame({"x": [0, top], "y": [0, top]})).encode(**position)
    ring = alt.Chart(table[table["key"] == chosen]).encode(**position)
    points = _point_layer(table, colours[l1], colours[other])
    labels = _label_layer(_place_labels(table, top, chosen))
    return alt.layer(
        diagonal.mark_line(color=palette.MUTED, strokeDash=[4, 3], strokeWidth=1),
        ring.mark_point(size=240, color=palette.INK, filled=False, strokeWidth=1.5),
        points.encode(**position, tooltip=tooltip),
        labels.encode(**position, tooltip=tooltip),
        height=_HEIGHT + 90,
    )


def _point_layer(table: pd.DataFrame, more_colour: str, less_colour: str) -> alt.Chart:
    """Large triangles for the findings, and small grey dots for the rest."""
    kinds = [_MORE, _LESS, _NOISE]
    shapes = alt.Scale(domain=kinds, range=["triangle-up", "triangle-down", "circle"])
    hues = alt.Scale(domain=kinds, range=[more_colour, less_colour, palette.MUTED])
    legend = alt.Legend(title=None, orient="top")
    is_finding = alt.datum.q < LEVEL
    # In reverse, so that the strongest rows are drawn last and lie on top.
    points = alt.Chart(table[::-1]).mark_point(filled=True, cursor="pointer")
    points = points.encode(
        color=alt.Color("kind:N", scale=hues, legend=legend),
        shape=alt.Shape("kind:N", scale=shapes, legend=legend),
        size=alt.condition(is_finding, alt.value(80), alt.value(18)),
        opacity=alt.condition(is_finding, alt.value(1), alt.value(0.35)),
    )
    return points.add_params(alt.selection_point("point", fields=["key"], toggle=False))


def _label_layer(labelled: pd.DataFrame) -> alt.Chart:
    labels = alt.Chart(labelled).mark_text(
        align=alt.ExprRef("datum.leftwards ? 'right' : 'left'"),
        dx=alt.ExprRef("datum.leftwards ? -8 : 8"),
        fontWeight=alt.ExprRef(f"datum.q < {LEVEL} ? 600 : 400"),
        color=palette.INK,
        cursor="pointer",
    )
    click = alt.selection_point("name", fields=["key"], toggle=False)
    return labels.encode(text="text:N").add_params(click)


def _points_to_draw(rows: pd.DataFrame, chosen: str | None) -> pd.DataFrame:
    """Keep the first rows, an even sample of the rest, and the chosen one.

    The columns are `key, feature, log_ratio, q`, the point's `y` and `x`, and its `kind`.
    """
    rank = np.arange(len(rows))
    step = math.ceil(len(rows) / _SAMPLED_POINTS)
    rows = rows[(rank < _ALWAYS_DRAWN) | (rank % step == 0) | (rows["key"] == chosen)]
    kind = np.select([rows["q"] >= LEVEL, rows["z"] > 0], [_NOISE, _MORE], default=_LESS)
    points = rows[["key", "feature", "log_ratio", "q"]]
    return points.assign(y=rows["share_l1"], x=rows["share_other"], kind=kind)


def _place_labels(table: pd.DataFrame, top: float, chosen: str | None) -> pd.DataFrame:
    """Label the chosen row and then the first ones, as far as their labels stay apart.

    The rows gain their `text`, and whether it runs `leftwards`. `top` is where both axes end.
    """
    chosen_first = table.sort_values("key", key=lambda keys: keys != chosen, kind="stable")
    boxes: list[_Box] = []
    labelled = []
    for row in chosen_first.head(4 * _MOST_LABELS).to_dict("records"):
        text = _label_text(row["feature"])
        width = 10 + 6.5 * len(text)
        # The point's place in pixels. Both axes have a square-root scale.
        x = _NARROWEST * np.sqrt(row["x"] / top)
        y = _HEIGHT * np.sqrt(row["y"] / top)
        above_diagonal = row["y"] > row["x"]
        for leftwards in (above_diagonal, not above_diagonal):  # Away from the cloud first.
            if leftwards:
                box = _Box(x - width, x + 5, y)
                fits = box.left >= 0
            else:
                box = _Box(x - 5, x + width, y)
                fits = box.right <= _NARROWEST
            if fits and not any(box.overlaps(other) for other in boxes):
                boxes.append(box)
                labelled.append(row | {"text": text, "leftwards": leftwards})
                break
    return pd.DataFrame(labelled[:_MOST_LABELS], columns=[*table, "text", "leftwards"])


class _Box(NamedTuple):
    """The room that a label takes, in pixels."""

    left: float
    right: float
    y: float

    def overlaps(self, other: "_Box") -> bool:
        on_same_line = abs(self.y - other.y) <= 13
        return on_same_line and self.left <= other.right and other.left <= self.right


def _label_text(feature: str) -> str:
    text = feature
    if not any(character.isalnum() for character in text):  # A bare mark would pass for a point.
        text = f"“{text}”"
    if len(text) > _LONGEST_LABEL:
        text = text[: _LONGEST_LABEL - 1] + "…"
    return text
