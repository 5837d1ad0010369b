"""A score along an axis, such as the length of a text or the number of training writers."""

import altair as alt
import numpy as np
import pandas as pd

from nli_core.charts import marks, palette
from nli_core.charts.estimates import dots
from nli_core.charts.scores import TITLES, number_of


def length_chart(
    bins: pd.DataFrame,
    metric: str,
    overall: float,
    chance: float,
    *,
    unit: str = "sentences",
    chosen: str | None = None,
) -> alt.LayerChart:
    """One metric of `by_length`, with each bin's size under it. A click selects a bin's `key`."""
    rows = dots(bins, "tokens", metric, number_of(metric))
    floor = -0.27 * _ticks(rows, chance)[-1]
    rows = rows.assign(
        floor=floor,
        bar=floor * (1 - 0.6 * rows["n"] / rows["n"].max()),
        shade=np.where(rows["key"] == chosen, 0.14, 0.0),
    )
    title = f"Length in tokens; grey bars count {unit}"
    base = curve_base(
        rows, alt.X("key:N", sort=None, title=title, axis=slanting_axis(rows["key"])), metric
    )
    hue = palette.SECOND if unit == "sentences" else palette.ACCENT
    narrow = _too_narrow(rows["n"].map("{:,}".format), 5.5)
    sizes = base.mark_text(
        angle=alt.ExprRef(f"{narrow} ? 270 : 0"),
        align=alt.ExprRef(f"{narrow} ? 'left' : 'center'"),
        dx=alt.ExprRef(f"{narrow} ? 3 : 0"),
        dy=alt.ExprRef(f"{narrow} ? 0 : -7"),
        aria=False,
        **marks.ASIDE,
    )
    targets = base.mark_rect(color=hue, cursor="pointer", style=palette.SCREEN_ONLY)
    layers = [
        base.mark_bar(color=palette.MUTED, opacity=0.25, aria=False).encode(y="bar:Q", y2="floor"),
        sizes.encode(y="bar:Q", text=alt.Text("n:Q", format=",")),
        *reference_line("overall", overall, metric, hue, crossed=True),
        *curve(base, metric, chance, hue, floor),
        targets.encode(alt.FillOpacity("shade:Q", scale=None)).add_params(marks.click("key")),
    ]
    return alt.LayerChart(layer=layers, height=330)


def curve_base(rows: pd.DataFrame, x: alt.X, metric: str) -> alt.Chart:
    """The base of a `curve` through the rows of `dots`."""
    tips = [*marks.tips(name="At"), *marks.estimate_tips(TITLES[metric], number_of(metric))]
    return alt.Chart(rows).encode(x=x, tooltip=tips)


def curve(
    base: alt.Chart, metric: str, chance: float, hue: str = palette.ACCENT, floor: float = 0
) -> list[alt.Chart]:
    """Dots on their intervals, joined unless `apart`, and chance. `floor` leaves room below."""
    ticks = _ticks(base.data, chance)
    axis = alt.Axis(values=ticks, labelFlush=False, format=".0%" if metric == "accuracy" else ".2f")
    scale = alt.Scale(domain=[floor, ticks[-1]], nice=False)
    y = alt.Y("value:Q", title=TITLES[metric], scale=scale, axis=axis)
    return [
        *reference_line("chance", chance, metric, palette.MUTED),
        base.mark_rule(color=hue, **marks.INTERVAL).encode(y="low:Q", y2="high:Q"),
        base.transform_filter("!datum.apart").mark_line(color=hue).encode(y="value:Q"),
        base.mark_circle(color=hue, size=80, opacity=1).encode(y=y),
    ]


def _ticks(rows: pd.DataFrame, chance: float) -> list[float]:
    highest = 1.05 * max(rows["high"].max(), chance)
    step = 0.05 if highest <= 0.3 else 0.1 if highest <= 0.6 else 0.2
    return np.arange(0, min(highest + step, 1 + step / 2), step).round(2).tolist()


def slanting_axis(names: pd.Series) -> alt.Axis:
    """An axis that shows every name, and turns them where the screen is too narrow."""
    narrow = _too_narrow(names, 7)
    cramped = f"width < {24 * len(names)}"
    return alt.Axis(
        labelAngle=alt.ExprRef(f"{cramped} ? -90 : {narrow} ? -45 : 0"),
        labelAlign=alt.ExprRef(f"{cramped} || {narrow} ? 'right' : 'center'"),
        labelBaseline=alt.ExprRef(f"{cramped} || {narrow} ? 'middle' : 'top'"),
        labelOverlap=False,
        ticks=False,
    )


def _too_narrow(texts: pd.Series, letter: float) -> str:
    """A Vega expression: whether texts of so many pixels a letter would touch side by side."""
    return f"width < {(letter * texts.str.len().max() + 4) * len(texts):.0f}"


def reference_line(
    name: str, value: float, metric: str, colour: str, *, crossed: bool = False
) -> list[alt.Chart]:
    """A dashed line with its name and value: under its end or, if data cross it, over the plot."""
    named = f"{'- - ' * crossed}{name} {value:{number_of(metric)}}"
    line = alt.Chart(pd.DataFrame({"value": [value], "name": [named]})).encode(y="value:Q")
    text = line.mark_text(align="right", dy=-8 if crossed else 9, **marks.ASIDE)
    text = text.encode(x=alt.XValue("width"), text="name:N")
    return [
        line.mark_rule(color=colour, strokeDash=[5, 4]),
        text.encode(y=alt.YValue(0)) if crossed else text,
    ]
