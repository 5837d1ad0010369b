"""Parts that several charts share: styles, the axis of row names, tooltips and the click."""

from collections.abc import Iterable
from typing import Any

import altair as alt

from nli_core.charts.palette import INK

INTERVAL: dict[str, Any] = {"strokeWidth": 6, "opacity": 0.35, "strokeCap": "round"}
"""The style of a 95% interval."""

ASIDE: dict[str, Any] = {"color": INK, "opacity": 0.72, "fontSize": 10.5}
"""The style of a text that is not the point of its chart, yet has a contrast of 4.5:1."""


def named_rows(field: str, names: Iterable[str], longest: int = 170) -> alt.Y:
    """Make a y axis with a row for each name, in their order. A name is cut at `longest` pixels."""
    axis = alt.Axis(
        labelLimit=longest, labelOverlap=False, labelFlush=False, ticks=False, domain=False
    )
    scale = alt.Scale(domain=list(dict.fromkeys(names)))
    return alt.Y(f"{field}:N", title=None, scale=scale, axis=axis)


def click(*fields: str) -> alt.Parameter:
    """Make a selection that holds the clicked mark's values of these fields."""
    return alt.selection_point("mark", fields=list(fields), toggle=False)


def tips(**titles: str) -> list[alt.Tooltip]:
    """Make a tooltip's lines. Each keyword is a field, and its value is the line's title."""
    return [alt.Tooltip(field, title=title) for field, title in titles.items()]


def estimate_tips(title: str, number: str) -> list[alt.Tooltip]:
    """Make the tooltip lines for a `value`, its interval and its `n`. `number` is their format."""
    titles = {"value": title, "low": "95% interval from", "high": "to"}
    lines = [alt.Tooltip(field, title=own, format=number) for field, own in titles.items()]
    return [*lines, alt.Tooltip("n", format=",")]
