"""Charts of a score along an axis, such as the length of a text or the number of writers."""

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
    # The bars of the sizes stand on a floor below zero, on the same axis as the score.
    floor = -0.27 * _ticks(rows, chance)[-1]
    rows = rows.assign(
        floor=floor,
        bar=floor * (1 - 0.6 * rows["n"] / rows["n"].max()),
        shade=np.where(rows["key"] == chosen, 0.14, 0.0),
    )
    title = f"Length in tokens; grey bars count {unit}"
    x = alt.X("key:N", sort=None, title=title, axis=slanting_axis(rows["key"]))
    base = curve_base(rows, x, metric)

    hue = palette.SECOND if unit == "sentences" else palette.ACCENT
    click_targets = base.mark_rect(color=hue, cursor="pointer", style=palette.SCREEN_ONLY)
    click_targets = click_targets.encode(alt.FillOpacity("shade:Q", scale=None))
    layers = [
        *_size_bars(base, rows["n"]),
        *reference_line("overall", overall, metric, hue, crossed=True),
        *curve(base, metric, chance, hue, floor),
        click_targets.add_params(marks.click("key")),
    ]
    return alt.LayerChart(layer=layers, height=330)


def _size_bars(base: alt.Chart, sizes: pd.Series) -> list[alt.Chart]:
    """A grey bar for each bin, under its size, which is turned upright on a narrow screen."""
    bars = base.mark_bar(color=palette.MUTED, opacity=0.25, aria=False)
    narrow = _too_narrow(sizes.map("{:,}".format), 5.5)
    numbers = base.mark_text(
        angle=alt.ExprRef(f"{narrow} ? 270 : 0"),
        align=alt.ExprRef(f"{narrow} ? 'left' : 'center'"),
        dx=alt.ExprRef(f"{narrow} ? 3 : 0"),
        dy=alt.ExprRef(f"{narrow} ? 0 : -7"),
        aria=False,
        **marks.ASIDE,
    )
    return [
        bars.encode(y="bar:Q", y2="floor"),
        numbers.encode(y="bar:Q", text=alt.Text("n:Q", format=",")),
    ]


def curve_base(rows: pd.DataFrame, x: alt.X, metric: str) -> alt.Chart:
    """The base of a `curve` through the rows of `dots`."""
    tips = [*marks.tips(name="At"), *marks.estimate_tips(TITLES[metric], number_of(metric))]
    return alt.Chart(rows).encode(x=x, tooltip=tips)


def curve(
    base: alt.Chart, metric: str, chance: float, hue: str = palette.ACCENT, floor: float = 0
) -> list[alt.Chart]:
    """Make the layers of a curve: dots on their intervals, a line through them, and chance.

    The line skips a row whose column `apart` is true. The y axis starts at `floor`.
    """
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
    if highest <= 0.3:
        step = 0.05
    elif highest <= 0.6:
        step = 0.1
    else:
        step = 0.2
    stop = min(highest + step, 1 + step / 2)  # The last tick is above the data, but not above 1.
    return np.arange(0, stop, step).round(2).tolist()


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


def _too_narrow(texts: pd.Series, letter_width: float) -> str:
    """Write a Vega expression that is true when the texts would touch side by side."""
    text_width = letter_width * texts.str.len().max() + 4
    return f"width < {text_width * len(texts):.0f}"


def reference_line(
    name: str, value: float, metric: str, colour: str, *, crossed: bool = False
) -> list[alt.Chart]:
    """Make a dashed horizontal line, with its name and value under its right end.

    If the line is `crossed` by the data, the text goes above the plot, after a sample of dashes.
    """
    caption = f"{name} {value:{number_of(metric)}}"
    if crossed:
        caption = f"- - {caption}"
    base = alt.Chart(pd.DataFrame({"value": [value], "name": [caption]})).encode(y="value:Q")
    text = base.mark_text(align="right", dy=-8 if crossed else 9, **marks.ASIDE)
    text = text.encode(x=alt.XValue("width"), text="name:N")
    if crossed:
        text = text.encode(y=alt.YValue(0))
    return [base.mark_rule(color=colour, strokeDash=[5, 4]), text]
