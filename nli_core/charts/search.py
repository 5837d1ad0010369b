"""Charts of a search's rates, and of a contrast between two L1s."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from nli_core.analysis.inference.frequency import LEVEL
from nli_core.charts import marks, palette
from nli_core.charts.essay import ROW
from nli_core.search.searching import in_figures

_TELLING, _MOST_POINTS, _MOST_LABELS, _LONGEST_LABEL = 200, 1500, 16, 22
_HEIGHT = 440
_NARROWEST = 290
"""The plot's width on a phone. Labels that stay apart there stay apart anywhere."""


def rate_bars(
    rates: pd.DataFrame, colours: Mapping[str, str], chosen: str | None = None
) -> alt.TopLevelMixin:
    """A bar with its interval for each row, and its writers. A click selects its `label`.

    A row is named by `shown` if there is such a column.
    """
    typical = max(rates["per_1000"].max(), 1e-9)
    longest = min(rates["high"].max(), 2.5 * typical)  # A tiny group must not flatten the rest.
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
    rows = (
        base.mark_bar(opacity=0.001, height=ROW, cursor="pointer", x=0, x2="width")
        .encode(
            tooltip=[
                alt.Tooltip("label", title="Group"),
                alt.Tooltip("hits", title="Hits", format=","),
                alt.Tooltip("words", title="Words", format=","),
                alt.Tooltip("interval", title="95% interval"),
            ]
        )
        .add_params(alt.selection_point("row", fields=["label"], toggle=False))
    )
    return alt.layer(
        bars,
        intervals,
        numbers.encode(x="end:Q", text="rate:N"),
        users.encode(text="users:N"),
        heading.encode(text="text:N"),
        rows,
        height=alt.Step(ROW),
    )


def contrast_scatter(
    rows: pd.DataFrame,
    sides: tuple[str, str],
    colours: Mapping[str, str],
    chosen: str | None = None,
) -> alt.TopLevelMixin:
    """A contrast's rows by each side's share of writers. A click selects their column `key`."""
    place_in_table = np.arange(len(rows))  # The most telling rows, and an even sample of the rest.
    kept = (place_in_table < _TELLING) | (place_in_table % -(-len(rows) // _MOST_POINTS) == 0)
    table = rows[kept | (rows["key"] == chosen)]
    kinds = ["Used more", "Used less", "Within noise"]
    table = table[["key", "feature", "log_ratio", "q"]].assign(
        y=table["share_l1"],
        x=table["share_other"],
        kind=np.select([table["q"] >= LEVEL, table["z"] > 0], kinds[::-2], kinds[1]),
    )
    top = min(1.08 * max(table["x"].max(), table["y"].max()), 1.0)
    scale = alt.Scale(type="sqrt", domain=[0, top], nice=False)
    axis = alt.Axis(format="%", values=[0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 1], labelOverlap=True)
    place: dict[str, Any] = {
        "x": alt.X("x:Q", title=f"{sides[1]} writers who use it", scale=scale, axis=axis),
        "y": alt.Y("y:Q", title=f"{sides[0]} writers who use it", scale=scale, axis=axis),
    }
    tooltip = [
        alt.Tooltip("feature", title="Feature"),
        alt.Tooltip("y", title="Writers of this L1", format=".0%"),
        alt.Tooltip("x", title="Writers of the other side", format=".0%"),
        alt.Tooltip("log_ratio", title="Log ratio", format="+.2f"),
        alt.Tooltip("q", format=".3f"),
    ]
    found, legend = alt.datum.q < LEVEL, alt.Legend(title=None, orient="top")
    shapes = alt.Scale(domain=kinds, range=["triangle-up", "triangle-down", "circle"])
    hues = alt.Scale(domain=kinds, range=[colours[sides[0]], colours[sides[1]], palette.MUTED])
    points = (
        alt.Chart(table[::-1])
        .mark_point(filled=True, cursor="pointer")
        .encode(
            **place,
            color=alt.Color("kind:N", scale=hues, legend=legend),
            shape=alt.Shape("kind:N", scale=shapes, legend=legend),
            size=alt.condition(found, alt.value(80), alt.value(18)),
            opacity=alt.condition(found, alt.value(1), alt.value(0.35)),
            tooltip=tooltip,
        )
        .add_params(alt.selection_point("point", fields=["key"], toggle=False))
    )
    labels = (
        alt.Chart(_labels(table, top, chosen))
        .mark_text(
            align=alt.ExprRef("datum.leftwards ? 'right' : 'left'"),
            dx=alt.ExprRef("datum.leftwards ? -8 : 8"),
            fontWeight=alt.ExprRef(f"datum.q < {LEVEL} ? 600 : 400"),
            color=palette.INK,
            cursor="pointer",
        )
        .encode(**place, text="text:N", tooltip=tooltip)
        .add_params(alt.selection_point("name", fields=["key"], toggle=False))
    )
    even = alt.Chart(pd.DataFrame({"x": [0, top], "y": [0, top]})).encode(**place)
    ring = alt.Chart(table[table["key"] == chosen]).encode(**place)
    return alt.layer(
        even.mark_line(color=palette.MUTED, strokeDash=[4, 3], strokeWidth=1),
        ring.mark_point(size=240, color=palette.INK, filled=False, strokeWidth=1.5),
        points,
        labels,
        height=_HEIGHT + 90,
    )


def _labels(table: pd.DataFrame, top: float, chosen: str | None) -> pd.DataFrame:
    """The chosen row and the most telling ones, as far as their labels stay apart."""
    first = table.sort_values("key", key=lambda keys: keys != chosen, kind="stable")
    taken: list[tuple[float, float, float]] = []
    placed = []
    for row in first.head(4 * _MOST_LABELS).to_dict("records"):
        text = row["feature"]
        text = text if any(map(str.isalnum, text)) else f"“{text}”"
        text = text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"
        x, y = _NARROWEST * np.sqrt(row["x"] / top), _HEIGHT * np.sqrt(row["y"] / top)
        width = 10 + 6.5 * len(text)
        for leftwards in (row["y"] > row["x"], row["y"] <= row["x"]):  # Away from the cloud first.
            left, right = (x - width, x + 5) if leftwards else (x - 5, x + width)
            clear = all(abs(y - at) > 13 or right < a or left > b for a, b, at in taken)
            if clear and (left >= 0 if leftwards else right <= _NARROWEST):
                taken.append((left, right, y))
                placed.append(row | {"text": text, "leftwards": leftwards})
                break
    return pd.DataFrame(placed[:_MOST_LABELS], columns=[*table, "text", "leftwards"])
