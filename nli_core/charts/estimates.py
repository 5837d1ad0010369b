"""Dot charts: each estimate is a dot on its 95% interval, beside baselines such as chance."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd

from nli_core.charts import marks, palette

_FINDING_AXES = {
    "length": ("Sentence accuracy", "chance", ".1%"),
    "spread": ("Difference in effective wrong L1s", "no difference", "+.2f"),
    "families": ("Share of model errors (tick: permuted)", None, ".1%"),
    "stacking": ("Stacked − document", "no difference", "+.3f"),
}
"""For each finding: the axis's title, the name of its baseline, and the numbers' format."""


def finding_chart(key: str, table: pd.DataFrame) -> alt.LayerChart:
    """The table of one of the paper's findings."""
    title, rule, number = _FINDING_AXES[key]
    rows = _with_n(dots(table, "name", "value", number))
    if rule is None:
        return dot_chart(rows.assign(reference=table["reference"]), title, number, {})
    return dot_chart(rows, title, number, {rule: table["reference"].iloc[0]})


def coverage_chart(by_label: pd.DataFrame, target: float, labels: Sequence[str]) -> alt.LayerChart:
    """How often the conformal set holds each L1."""
    rows = _with_n(dots(by_label, "label", "coverage", ".0%", labels))
    return dot_chart(rows, "Shortlists with the true L1", ".0%", {f"target {target:.0%}": target})


def slices_chart(table: pd.DataFrame, overall: float, chance: float) -> alt.LayerChart:
    """The table of `accuracy_by`, beside the overall accuracy and chance."""
    rows = _with_n(dots(table, "value", "accuracy", ".0%"))
    rules = {"chance": chance, "overall": overall}
    return dot_chart(rows, "Accuracy", ".0%", rules, clickable=True)


def usage_chart(usage: pd.DataFrame, labels: Sequence[str]) -> alt.LayerChart:
    """The share of each L1's writers who use a feature."""
    rows = dots(usage.assign(n=usage["writers"]), "label", "share", ".0%", labels)
    rows["text"] = usage["users"].map("{:,} of ".format) + usage["writers"].map("{:,}".format)
    return dot_chart(rows, "Writers who use it", ".0%", {})


def _with_n(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(text=rows["text"] + rows["n"].map(" (n = {:,})".format))


def dots(
    table: pd.DataFrame, key: str, metric: str, number: str, labels: Sequence[str] = ()
) -> pd.DataFrame:
    """Prepare one metric of a table for `dot_chart`.

    Parameters
    ----------
    table : DataFrame
        It has `n`, and the interval as `<metric>_low` and `<metric>_high`, or as `low` and `high`.
    key, metric : str
        The column that names each row, and the column to draw.
    number : str
        The format of the text beside each dot, such as ".0%".
    labels : sequence of str, optional
        The run's L1s, if the keys are L1s. Each dot then has its L1's colour.

    Returns
    -------
    DataFrame
        `key, name, n, value, low, high, text, hue`.
    """
    prefix = f"{metric}_" if f"{metric}_low" in table else ""
    return pd.DataFrame(
        {
            "key": table[key],
            "name": table[key],
            "n": table["n"],
            "value": table[metric],
            "low": table[f"{prefix}low"],
            "high": table[f"{prefix}high"],
            "text": [format(value, number).replace("-", "−") for value in table[metric]],
            "hue": table[key].map(palette.colours(labels)) if labels else palette.ACCENT,
        }
    )


def dot_chart(
    rows: pd.DataFrame,
    title: str,
    number: str,
    rules: Mapping[str, float],
    *,
    reach: Sequence[float] = (),
    clickable: bool = False,
) -> alt.LayerChart:
    """Draw the rows of `dots`, in their order.

    Parameters
    ----------
    rows : DataFrame
        As from `dots`. A further column `reference` draws a tick in each row.
    title, number : str
        The axis's title, and the format of its numbers.
    rules : mapping of str to float
        The baselines by name. Each is a dashed line across all the rows.
    reach : sequence of float
        More values that the axis must take in, besides 0 and the data.
    clickable : bool, default=False
        Whether a click on a dot selects its `key`.
    """
    highest_baseline = max([0, *rules.values(), *rows.get("reference", [])])
    shown = rows.dropna(subset="value")
    # A row's text begins to the right of both its interval and the baselines.
    shown = shown.assign(text_x=shown["high"].clip(lower=highest_baseline))
    extent = [0, highest_baseline, *reach, *shown["low"], *shown["high"]]
    start = min(extent)
    end = max(extent)
    scale = alt.Scale(domain=[start, end], nice=False, range=[0, _scale_width(shown, start, end)])
    axis = alt.Axis(format="~%" if "%" in number else "~f", tickCount=4, grid=False)

    base = alt.Chart(shown).encode(
        y=marks.named_rows("name", rows["name"]),
        tooltip=[*marks.tips(key="Name"), *marks.estimate_tips(title, number)],
    )
    hue = alt.Color("hue:N", scale=None)
    cursor: Any = "pointer" if clickable else alt.Undefined
    intervals = base.mark_rule(**marks.INTERVAL, cursor=cursor)
    intervals = intervals.encode(x="low:Q", x2="high:Q", color=hue)
    points = base.mark_circle(size=90, opacity=1, cursor=cursor)
    points = points.encode(x=alt.X("value:Q", title=title, scale=scale, axis=axis), color=hue)
    if clickable:
        points = points.add_params(marks.click("key"))
    texts = base.mark_text(align="left", dx=8, color=palette.INK, cursor=cursor, aria=False)
    texts = texts.encode(x="text_x:Q", text="text:N")

    layers: list[alt.Chart] = []
    for place, (name, value) in enumerate(rules.items()):
        layers += _baseline(name, value, place)
    layers += [intervals, points, texts]
    if "reference" in rows:
        tick = base.mark_tick(color=palette.MUTED, thickness=2, size=16, opacity=1)
        layers.append(tick.encode(x="reference:Q"))
    if not rules:  # A blank name takes a baseline's headroom, so that charts side by side align.
        _, blank_name = _baseline("\xa0", start)
        layers.append(blank_name)
    return alt.LayerChart(layer=layers, height=alt.Step(28 if len(rows) <= 14 else 22))


def _scale_width(rows: pd.DataFrame, start: float, end: float) -> alt.ExprRef:
    """Write a Vega expression for the widest scale that leaves each row room for its text."""
    span = (end - start) or 1
    text_starts = ((rows["text_x"] - start) / span).clip(lower=0.01)  # As shares of the scale.
    # Short texts get the same room in every row, so that charts side by side keep one scale.
    limits = ["width - 48"]
    for text, text_start in zip(rows["text"], text_starts, strict=True):
        text_width = 10 + 5.6 * len(text)
        limits.append(f"(width - {text_width:.0f}) / {text_start:.3f}")
    return alt.ExprRef(f"max(40, min({', '.join(limits)}))")


def _baseline(name: str, value: float, place: int = 0) -> list[alt.Chart]:
    """Make a vertical dashed line and its name. `place` counts the baselines before it."""
    # Two baselines may coincide, so their names go on separate lines.
    line = alt.Chart(pd.DataFrame({"value": [value], "baseline": [name]})).encode(x="value:Q")
    lift = 13 * place
    return [
        line.mark_rule(color=palette.MUTED, strokeDash=[1, 3] if place else [5, 4]).encode(
            y=alt.YValue(-lift), y2=alt.Y2Value("height")
        ),
        line.mark_text(**marks.ASIDE, baseline="bottom", dy=-2 - lift).encode(
            y=alt.YValue(0), text="baseline:N"
        ),
    ]
