"""Charts of the feature rankings: the paper's Figure 3."""

from itertools import cycle

import altair as alt
import pandas as pd
import plotly.graph_objects as go

from nli_core.analysis.features.rankings import TASKS, family_groups, rare_families
from nli_core.charts import marks, palette
from nli_core.features.catalogue import FAMILIES, OTHER

_HUES = (palette.ACCENT, palette.SECOND, palette.RIGHT, palette.WRONG)
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")


def _group_colours() -> dict[str, str]:
    """A colour for every group of feature families, in their order. The measures are grey."""
    groups = [group for group in family_groups() if group != OTHER]
    # Further hues come from the L1s' palette, whose first five are too like the four `_HUES`.
    placeholders = [str(place) for place in range(5 + len(groups))]
    further_hues = list(palette.colours(placeholders).values())[5:]
    colours = dict(zip(groups, [*_HUES, *further_hues], strict=False))
    colours[OTHER] = palette.MUTED
    return colours


def _bar_text(value: float, relative: bool) -> str:
    if relative:
        return f"{value:.1f}×"
    if 0 < value < 0.001:
        return "<0.1%"
    return f"{value:.1%}"


def family_bars(shares: pd.DataFrame, *, relative: bool = False) -> alt.TopLevelMixin:
    """Figure 3(a): each family's share of the selected features, or that over its share before."""
    value = "ratio" if relative else "share"
    pale = rare_families(shares) if relative else []
    table = shares.dropna(subset=value)
    table = table.assign(
        title=[FAMILIES[family].title for family in table["family"]],
        opacity=[0.4 if family in pale else 1 for family in table["family"]],
        text=[_bar_text(number, relative) for number in table[value]],
    )
    x = alt.X(
        f"{value}:Q",
        title="Share after ÷ share before" if relative else "Share of the selected",
        scale=alt.Scale(domain=[0, 1.18 * table[value].max()], nice=False),
        axis=alt.Axis(format="~g" if relative else "%", tickCount=6),
    )
    tasks = [task for task in TASKS if task in set(table["task"])]
    base = alt.Chart(table).encode(
        x=x,
        y=marks.named_rows("title", table["title"]),
        yOffset=alt.YOffset("task:N", scale=alt.Scale(domain=tasks)),
    )
    colours = alt.Scale(domain=list(TASKS), range=[palette.ACCENT, palette.SECOND])
    bars = base.mark_bar(cornerRadiusEnd=2).encode(
        fillOpacity=alt.FillOpacity("opacity:Q", scale=None),
        color=alt.Color("task:N", scale=colours, legend=alt.Legend(title=None, orient="top")),
        tooltip=[
            *marks.tips(title="Feature family", task="Task"),
            alt.Tooltip("selected", title="Selected", format=","),
            alt.Tooltip("share", title="Share of selected", format=".2%"),
            alt.Tooltip("before", title="Before selection", format=","),
            alt.Tooltip("share_before", title="Share before", format=".2%"),
        ],
    )
    numbers = base.mark_text(align="left", dx=4, fontSize=11, color=palette.INK)
    layers = [bars, numbers.encode(text="text:N")]
    if relative:
        even = alt.Chart(pd.DataFrame({value: [1]})).encode(x=x)
        layers.insert(0, even.mark_rule(strokeDash=[4, 3], color=palette.MUTED))
    return alt.layer(*layers, height=alt.Step(13))


def bin_curves(curves: pd.DataFrame, *, difference: bool) -> go.Figure:
    """Figure 3(b-d): a line over the bins for each family of a group, in percent."""
    figure = go.Figure()
    for family, colour, dash in zip(curves, cycle(_HUES), cycle(_DASHES)):
        figure.add_scatter(
            x=curves.index.tolist(),
            y=(100 * curves[family]).tolist(),
            name=FAMILIES[family].title,
            mode="lines" if len(curves) > 1 else "markers",
            line={"color": colour, "dash": dash},
            hovertemplate="%{y:.2f}",
        )
    title = "Document − sentence, points" if difference else "Share of the feature family, %"
    return figure.update_layout(
        height=310,
        hovermode="x unified",
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        xaxis={"title": "Bin (1 holds the best features)"},
        yaxis={"title": title, "zerolinecolor": palette.MUTED, "rangemode": "tozero"},
    )


def bin_strip(groups: pd.DataFrame, selected: int | None) -> alt.TopLevelMixin:
    """What each bin is made of. A click selects `bin`."""
    hues = _group_colours()
    place_of_group = {group: place for place, group in enumerate(hues)}
    table = groups.assign(order=groups["group"].map(place_of_group)).sort_values(["bin", "order"])
    table["top"] = table.groupby("bin")["features"].cumsum()
    table["bottom"] = table["top"] - table["features"]
    scale = alt.Scale(domain=[0.5, table["bin"].max() + 0.5], nice=False)
    x = alt.X("left:Q", title="Bin", scale=scale, axis=alt.Axis(format="d", tickMinStep=1))
    present = {name: colour for name, colour in hues.items() if name in set(table["group"])}
    colours = alt.Scale(domain=list(present), range=list(present.values()))
    columns = alt.ExprRef("containerSize()[0] < 520 ? 2 : 0")
    legend = alt.Legend(title=None, orient="top", columns=columns)
    bars = (
        alt.Chart(table)
        .transform_calculate(left="datum.bin - 0.5", right="datum.bin + 0.5")
        .mark_rect(cursor="pointer", opacity=0.85)
        .encode(
            x=x,
            x2="right:Q",
            y=alt.Y("bottom:Q", title="Features", axis=alt.Axis(tickCount=3)),
            y2="top:Q",
            color=alt.Color("group:N", scale=colours, legend=legend),
            tooltip=["bin", "group", "features"],
        )
        .add_params(marks.click("bin"))
    )
    marked = pd.DataFrame({"left": [] if selected is None else [selected]}, dtype=float)
    rule = alt.Chart(marked).mark_rule(
        color=palette.INK, strokeWidth=2, style=palette.SCREEN_ONLY, aria=False
    )
    return alt.layer(bars, rule.encode(x=x), height=220)
