"""Named estimates with their intervals: slices, coverage by L1, and the evidence for a finding."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from nli_core.charts import palette

_ROW = 26


def estimates_chart(
    table: pd.DataFrame,
    title: str,
    references: dict[str, float],
    *,
    number: str = ".0%",
    labels: Sequence[str] | None = None,
    clickable: bool = False,
) -> alt.LayerChart:
    """One row for each `name, n, value, low, high`, in the table's order.

    `references` are named rules; a `reference` column draws a tick per row instead. `number` is a
    D3 format. With a run's `labels`, the names are L1s and take their colours. A click
    selects a `name`.
    """
    ends = [0.0, *table["low"], *table["high"], *table.get("reference", []), *references.values()]
    room = 0.05 * (max(ends) - min(ends) or 1)
    low = min(ends) - room if min(ends) < 0 else 0
    high = min(max(ends) + room, 1) if "%" in number else max(ends) + room
    scale = alt.Scale(domain=[low, high], nice=False)
    axis = alt.Axis(format=number.replace("+", "").replace("%", "~%"), tickCount=4)

    base = alt.Chart(table).encode(
        y=alt.Y("name:N", sort=None, title=None, axis=alt.Axis(labelLimit=160, labelFlush=False)),
        tooltip=[
            alt.Tooltip("name:N", title=" "),
            alt.Tooltip("value:Q", title=title, format=number),
            alt.Tooltip("low:Q", title="95% interval from", format=number),
            alt.Tooltip("high:Q", title="to", format=number),
            alt.Tooltip("n:Q", format=","),
        ],
    )
    colour = (
        alt.Color("name:N", scale=palette.scale(labels), legend=None)
        if labels
        else alt.ColorValue(palette.ACCENT)
    )
    cursor: Any = "pointer" if clickable else alt.Undefined
    dots = base.mark_circle(size=90, opacity=1, cursor=cursor).encode(x="value:Q", color=colour)
    if clickable:
        dots = dots.add_params(alt.selection_point("row", fields=["name"], toggle=False))
    layers = [
        base.mark_rule(strokeWidth=6, opacity=0.35, strokeCap="round", cursor=cursor).encode(
            x=alt.X("low:Q", scale=scale, axis=axis, title=title), x2="high:Q", color=colour
        ),
        dots,
        base.transform_calculate(
            note=f"format(datum.value, '{number}') + '  (n = ' + format(datum.n, ',') + ')'"
        )
        .mark_text(align="left", dx=10, color=palette.INK, fontSize=12, cursor=cursor)
        .encode(x=alt.XValue("width"), text="note:N"),
    ]
    if "reference" in table:
        tick = base.mark_tick(color=palette.MUTED, thickness=2, size=16, opacity=1)
        layers.append(tick.encode(x="reference:Q"))
    for place, (name, value) in enumerate(sorted(references.items(), key=lambda item: item[1])):
        # Two rules are named on their outer sides, so that the names never meet.
        align: Any = "center" if len(references) == 1 else "left" if place else "right"
        rule = alt.Chart(pd.DataFrame({"at": [value], "text": [name]})).encode(x="at:Q")
        layers += [
            rule.mark_rule(color=palette.MUTED, strokeDash=[4, 4]),
            rule.mark_text(align=align, baseline="bottom", dy=-3, color=palette.MUTED).encode(
                y=alt.YValue(0), text="text:N"
            ),
        ]
    return alt.LayerChart(layer=layers, height=alt.Step(_ROW))


_EVIDENCE = {
    "length": ("Sentence accuracy", "chance", ".1%"),
    "spread": ("Difference in effective wrong L1s", "no difference", "+.2f"),
    "families": ("Share of errors (tick: permuted)", None, ".1%"),
    "stacking": ("Stacked − document", "no difference", "+.3f"),
}


def finding_chart(key: str, table: pd.DataFrame) -> alt.LayerChart:
    """The evidence for one of the paper's findings."""
    title, rule, number = _EVIDENCE[key]
    if rule is None:
        return estimates_chart(table, title, {}, number=number)
    references = {rule: float(table["reference"].iloc[0])}
    return estimates_chart(table.drop(columns="reference"), title, references, number=number)


def coverage_chart(by_label: pd.DataFrame, target: float, labels: Sequence[str]) -> alt.LayerChart:
    """How often the conformal set holds each L1."""
    table = by_label.rename(columns={"label": "name", "coverage": "value"})
    references = {f"target {target:.0%}": target}
    return estimates_chart(table, "Sets that hold the true L1", references, labels=labels)


def slices_chart(table: pd.DataFrame, overall: float, chance: float) -> alt.LayerChart:
    """The table of `accuracy_by`, beside the overall accuracy and chance."""
    table = table.rename(columns={"value": "name", "accuracy": "value"})
    references = {"chance": chance, "overall": overall}
    return estimates_chart(table, "Accuracy", references, clickable=True)
