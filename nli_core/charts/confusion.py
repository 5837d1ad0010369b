"""Confusion matrices, their differences, and the commonest confusions.

A click selects `gold` and `predicted`.
"""

from collections.abc import Sequence
from typing import Literal

import altair as alt
import numpy as np
import pandas as pd

from nli_core.charts import marks, palette
from nli_core.formatting.notation import p_value, points
from nli_core.schema import OUTSIDE

Cell = tuple[str | None, str | None]
"""A true L1 and a predicted one. None stands for any."""

_MOST_NUMBERED = 30
"""With more labels than this a number no longer fits in a cell, and is left to the tooltip."""


def matrix_chart(
    cells: pd.DataFrame,
    order: Sequence[str],
    value: str = "row_share",
    *,
    beside: pd.DataFrame | None = None,
    chosen: Cell = (None, None),
) -> alt.LayerChart:
    """A `cells` table, showing `n`, `row_share` or `column_share`.

    Right and wrong answers each have their own hue and scale. `beside` is a second table whose
    chart must use the same scales.
    """
    both = cells if beside is None else pd.concat([cells, beside])
    peak_by_rightness = both.groupby(both["gold"] == both["predicted"])[value].max()
    right = cells["gold"] == cells["predicted"]
    strength = cells[value] / right.map(peak_by_rightness)
    # The diagonal is never faint, unless it is empty.
    strength = strength.mask(right & (strength != 0), 0.3 + 0.7 * strength)
    small = len(order) > 12
    table = cells[["gold", "predicted"]].assign(
        hue=np.where(right, palette.RIGHT, palette.WRONG),
        strength=strength,
        text=[_cell_text(number, value == "n", small) for number in cells[value]],
        marked=False,
        Count=cells["n"].map("{:,}".format),
        Row=_share_of(cells["row_share"], cells["row_total"]),
        Column=_share_of(cells["column_share"], cells["column_total"]),
    )
    return _matrix(table, order, chosen, ["Count", "Row", "Column"])


def difference_chart(
    changes: pd.DataFrame,
    order: Sequence[str],
    value: str = "share_change",
    *,
    chosen: Cell = (None, None),
) -> alt.LayerChart:
    """A `difference` table. The hue says better or worse, and a star marks more than noise."""
    change = changes[value].fillna(0)
    scale = 1 if value == "n_change" else 100
    shown = (scale * change).round().astype(int)
    text = shown.map("{:+d}".format).str.replace("-", "−")
    text = text.where(shown != 0, "")
    on_diagonal = changes["gold"] == changes["predicted"]
    better = np.where(on_diagonal, change > 0, change <= 0)
    table = changes[["gold", "predicted"]].assign(
        hue=np.where(better, palette.RIGHT, palette.WRONG),
        strength=change.abs() / change.abs().max(),
        text=text + np.where(changes["exceeds_noise"], "*", ""),
        marked=changes["exceeds_noise"],
        First=_count_and_share(changes["n_a"], changes["share_a"]),
        Second=_count_and_share(changes["n_b"], changes["share_b"]),
        Change=changes["share_change"].fillna(0).map(points) + " points",
        p=changes["p"].map(p_value),
    )
    return _matrix(table, order, chosen, ["First", "Second", "Change", "p"])


def _matrix(
    table: pd.DataFrame, order: Sequence[str], chosen: Cell, details: list[str]
) -> alt.LayerChart:
    """Draw a matrix, with an outline around the `chosen` cell, row or column.

    A row of `table` has `gold, predicted, hue`, a `strength` from 0 to 1, its `text`, and whether
    that is `marked` in bold. `details` names further columns for the tooltip.
    """
    table = _style_cells(table, chosen)
    least_height = 24 if len(order) <= _MOST_NUMBERED else 12
    row_height = int(np.clip(300 / len(order), least_height, 72))
    x, y = _matrix_axes(table, order, row_height)
    base = alt.Chart(table).encode(
        x=x, y=y, tooltip=[*marks.tips(gold="True", predicted="Predicted"), *details]
    )
    squares = base.mark_rect(cornerRadius=3, cursor="pointer").encode(
        description="said:N",
        fill=alt.Fill("hue:N", scale=None),
        fillOpacity=alt.FillOpacity("opacity:Q", scale=None),
    )
    outline = base.transform_filter("datum.chosen").mark_rect(
        cornerRadius=3,
        filled=False,
        stroke=palette.INK,
        strokeWidth=2,
        aria=False,
        style=palette.SCREEN_ONLY,
    )
    layers = [squares.add_params(marks.click("gold", "predicted")), outline]

    font_size = 12 if len(order) <= 12 else 10
    marked = _text_layer(base, "datum.marked", font_size, weight=700)
    if len(order) <= _MOST_NUMBERED:
        unmarked = _text_layer(base, "!datum.marked", font_size, weight=400)
        layers += [marked.encode(text="text:N"), unmarked.encode(text="text:N")]
    else:
        layers.append(marked.encode(text=alt.TextValue("*")))
    return alt.LayerChart(layer=layers, height=alt.Step(row_height))


def _style_cells(table: pd.DataFrame, chosen: Cell) -> pd.DataFrame:
    """Add each cell's `opacity`, whether it is `chosen`, and what is `said` to a screen reader."""
    strength = table["strength"].fillna(0).to_numpy() ** 1.6  # So that the peaks stand out.
    table = table.drop(columns="strength")
    table["opacity"] = np.where(strength > 0, 0.04 + (palette.STRONGEST - 0.04) * strength, 0.05)
    table["hue"] = table["hue"].where(strength > 0, palette.MUTED)

    gold, predicted = chosen
    table["chosen"] = gold is not None or predicted is not None
    if gold is not None:
        table["chosen"] &= table["gold"] == gold
    if predicted is not None:
        table["chosen"] &= table["predicted"] == predicted
    table["said"] = table["gold"] + " taken for " + table["predicted"] + ": " + table["text"]
    return table


def _matrix_axes(table: pd.DataFrame, order: Sequence[str], row_height: int) -> tuple[alt.X, alt.Y]:
    columns = list(order)
    if (table["predicted"] == OUTSIDE).any():
        columns.append(OUTSIDE)
    if len(columns) <= 3:
        angle = 0
    elif len(columns) <= _MOST_NUMBERED:
        angle = -40
    else:
        angle = -90
    axis = {
        "domain": False,
        "ticks": False,
        "labelOverlap": False,
        "labelLimit": 120,
        "labelFlush": False,
        "labelFontSize": 12 if row_height > 20 else 9,
    }
    x_scale = alt.Scale(domain=columns, paddingInner=0.06)
    y_scale = alt.Scale(domain=list(order), paddingInner=0.06)
    x = alt.X("predicted:N", title="Predicted", scale=x_scale, axis={**axis, "labelAngle": angle})
    y = alt.Y("gold:N", title="True", scale=y_scale, axis=axis)
    return x, y


def _text_layer(
    base: alt.Chart, condition: str, font_size: int, weight: Literal[400, 700]
) -> alt.Chart:
    cells = base.transform_filter(f"{condition} && datum.text != ''")
    return cells.mark_text(
        color=palette.INK, fontSize=font_size, fontWeight=weight, cursor="pointer", aria=False
    )


def confusions_chart(top: pd.DataFrame, labels: Sequence[str]) -> alt.LayerChart:
    """`top_confusions` as bars, each in the colour of its true L1."""
    texts = [
        f"{row['n']:,} of {row['row_total']:,}: {row['row_share']:.0%} "
        f"({row['low']:.0%}–{row['high']:.0%})"
        for row in top.to_dict("records")
    ]
    table = top[["gold", "predicted", "n"]].assign(
        pair=top["gold"] + " → " + top["predicted"],
        text=texts,
    )
    room = 12 + 6 * max(map(len, table["text"]), default=0)  # In pixels, for the text after a bar.
    reach = alt.ExprRef(f"max(20, width - {room})")
    base = alt.Chart(table).encode(
        x=alt.X("n:Q", axis=None, scale=alt.Scale(range=[0, reach], nice=False)),
        y=marks.named_rows("pair", table["pair"], 220),
        tooltip=marks.tips(pair="True → predicted", text="Count"),
    )
    bars = base.mark_bar(size=14, cornerRadiusEnd=3, opacity=0.85, cursor="pointer").encode(
        color=alt.Color("gold:N", scale=palette.scale(labels), legend=None)
    )
    text = base.mark_text(align="left", dx=6, color=palette.INK, cursor="pointer", aria=False)
    return alt.LayerChart(
        layer=[bars.add_params(marks.click("gold", "predicted")), text.encode(text="text:N")],
        height=alt.Step(30),
    )


def changes_chart(changes: pd.DataFrame) -> alt.LayerChart:
    """`changes_by_label` as bars: broken to the left, fixed to the right.

    A click selects `gold` and `outcome`.
    """
    table = changes.melt(["gold", "n"], ["broken", "fixed"], "outcome", "count")
    table["signed"] = table["count"].where(table["outcome"] == "fixed", -table["count"])
    table["name"] = table["gold"] + table["n"].map(" ({:,})".format)
    table["said"] = table["gold"] + ": " + table["outcome"] + " " + table["count"].astype(str)
    reach = 1.25 * max(table["count"].max(), 1)
    base = alt.Chart(table).encode(
        x=alt.X(
            "signed:Q",
            title="← broken · fixed →",
            scale=alt.Scale(domain=[-reach, reach], nice=False),
            axis=alt.Axis(labels=False, ticks=False, grid=False),
            stack=None,
        ),
        y=marks.named_rows("name", table["name"]),
        tooltip=[alt.Tooltip("gold", title="True"), "outcome", "count"],
    )
    hues = alt.Scale(domain=["fixed", "broken"], range=[palette.RIGHT, palette.WRONG])
    bars = base.mark_bar(size=16, cursor="pointer", opacity=0.85).encode(
        color=alt.Color("outcome:N", scale=hues, legend=None), description="said:N"
    )
    with_count = base.encode(text=alt.Text("count:Q", format=","))
    fixed = with_count.transform_filter("datum.signed > 0")
    broken = with_count.transform_filter("datum.signed < 0")
    counts = [
        fixed.mark_text(align="left", dx=5, color=palette.INK, aria=False),
        broken.mark_text(align="right", dx=-5, color=palette.INK, aria=False),
    ]
    bars = bars.add_params(marks.click("gold", "outcome"))
    step = int(np.clip(300 / len(changes), 24, 40))
    return alt.LayerChart(layer=[bars, *counts], height=alt.Step(step))


def _cell_text(value: float, is_count: bool, small: bool) -> str:
    """Write a cell's number. An empty cell stays blank, and a `small` one has no room for %."""
    if pd.isna(value) or value == 0:
        return ""
    if is_count:
        return f"{value / 1000:.0f}k" if value >= 10_000 else f"{value:.0f}"
    percentage = "<1" if value < 0.005 else f"{100 * value:.0f}"
    return percentage if small else f"{percentage}%"


def _share_of(shares: pd.Series, totals: pd.Series) -> list[str]:
    pairs = zip(shares, totals, strict=True)
    return [f"{share:.1%} of {total:,}" if total else "empty" for share, total in pairs]


def _count_and_share(counts: pd.Series, shares: pd.Series) -> list[str]:
    return [f"{n:,} ({share:.1%})" for n, share in zip(counts, shares.fillna(0), strict=True)]
