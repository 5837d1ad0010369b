"""Confusion matrices, their differences, and the commonest confusions.

A click selects `gold` and `predicted`.
"""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from nli_core.charts import marks, palette
from nli_core.notation import p_value, points
from nli_core.schema import OUTSIDE

Cell = tuple[str | None, str | None]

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

    Right answers and errors each have their own hue and scale. `beside` is a second table whose
    chart must use the same scales.
    """
    both = cells if beside is None else pd.concat([cells, beside])
    peaks = both.groupby(both["gold"] == both["predicted"])[value].max()
    right = cells["gold"] == cells["predicted"]
    strength = cells[value] / right.map(peaks)
    small = len(order) > 12
    table = cells[["gold", "predicted"]].assign(
        hue=np.where(right, palette.RIGHT, palette.WRONG),
        strength=strength.where(~right | (strength == 0), 0.3 + 0.7 * strength),
        text=[_number(each, value == "n", small) if each > 0 else "" for each in cells[value]],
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
    shown = (change if value == "n_change" else 100 * change).round().astype(int)
    text = shown.map("{:+d}".format).str.replace("-", "−").where(shown != 0, "")
    better = (changes["gold"] == changes["predicted"]) == (change > 0)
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
    strength = table.pop("strength").fillna(0).to_numpy() ** 1.6  # So that the peaks stand out.
    table["opacity"] = np.where(strength > 0, 0.04 + (palette.STRONGEST - 0.04) * strength, 0.05)
    table["hue"] = table["hue"].where(strength > 0, palette.MUTED)
    table["chosen"] = chosen != (None, None)
    for side, name in zip(("gold", "predicted"), chosen, strict=True):
        table["chosen"] &= name is None or table[side] == name
    table["said"] = table["gold"] + " taken for " + table["predicted"] + ": " + table["text"]
    columns = [*order, *([OUTSIDE] if (table["predicted"] == OUTSIDE).any() else [])]
    step = int(np.clip(300 / len(order), 24 if len(order) <= _MOST_NUMBERED else 12, 72))
    axis = {"domain": False, "ticks": False, "labelOverlap": False, "labelLimit": 120}
    axis |= {"labelFlush": False, "labelFontSize": 12 if step > 20 else 9}
    angle = 0 if len(columns) <= 3 else -40 if len(columns) <= _MOST_NUMBERED else -90
    base = alt.Chart(table).encode(
        x=alt.X(
            "predicted:N",
            title="Predicted",
            scale=alt.Scale(domain=columns, paddingInner=0.06),
            axis={**axis, "labelAngle": angle},
        ),
        y=alt.Y(
            "gold:N",
            title="True",
            scale=alt.Scale(domain=list(order), paddingInner=0.06),
            axis=axis,
        ),
        tooltip=[*marks.tips(gold="True", predicted="Predicted"), *details],
    )
    layers = [
        base.mark_rect(cornerRadius=3, cursor="pointer")
        .encode(
            description="said:N",
            fill=alt.Fill("hue:N", scale=None),
            fillOpacity=alt.FillOpacity("opacity:Q", scale=None),
        )
        .add_params(marks.click("gold", "predicted")),
        base.transform_filter("datum.chosen").mark_rect(
            cornerRadius=3,
            filled=False,
            stroke=palette.INK,
            strokeWidth=2,
            aria=False,
            style=palette.SCREEN_ONLY,
        ),
    ]
    numbered = len(order) <= _MOST_NUMBERED
    for rows, weight in (("datum.marked", 700), ("!datum.marked", 400))[: 1 + numbered]:
        layers.append(
            base.transform_filter(f"{rows} && datum.text != ''")
            .mark_text(
                color=palette.INK,
                fontSize=12 if len(order) <= 12 else 10,
                fontWeight=weight,  # type: ignore[arg-type]
                cursor="pointer",
                aria=False,
            )
            .encode(text="text:N" if numbered else alt.TextValue("*"))
        )
    return alt.LayerChart(layer=layers, height=alt.Step(step))


def confusions_chart(top: pd.DataFrame, labels: Sequence[str]) -> alt.LayerChart:
    """`top_confusions` as bars, each in the colour of its true L1."""
    ends = zip(top["n"], top["row_total"], top["row_share"], top["low"], top["high"], strict=True)
    table = top[["gold", "predicted", "n"]].assign(
        pair=top["gold"] + " → " + top["predicted"],
        text=[f"{n:,} of {of:,}: {x:.0%} ({lo:.0%}–{hi:.0%})" for n, of, x, lo, hi in ends],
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
    counts = [
        base.transform_filter(test)
        .mark_text(align="left" if dx > 0 else "right", dx=dx, color=palette.INK, aria=False)
        .encode(text=alt.Text("count:Q", format=","))
        for test, dx in (("datum.signed > 0", 5), ("datum.signed < 0", -5))
    ]
    bars = bars.add_params(marks.click("gold", "outcome"))
    step = int(np.clip(300 / len(changes), 24, 40))
    return alt.LayerChart(layer=[bars, *counts], height=alt.Step(step))


def _number(value: float, is_count: bool, small: bool) -> str:
    if is_count:
        return f"{value / 1000:.0f}k" if value >= 10_000 else f"{value:.0f}"
    return ("<1" if value < 0.005 else f"{100 * value:.0f}") + ("" if small else "%")


def _share_of(shares: pd.Series, totals: pd.Series) -> list[str]:
    pairs = zip(shares, totals, strict=True)
    return [f"{share:.1%} of {total:,}" if total else "empty" for share, total in pairs]


def _count_and_share(counts: pd.Series, shares: pd.Series) -> list[str]:
    return [f"{n:,} ({share:.1%})" for n, share in zip(counts, shares.fillna(0), strict=True)]
