"""Altair charts as image files, drawn on this machine."""

from typing import Any

import altair as alt

from nli_core.charts.palette import INK

_WIDTH = 720
_PAPER = {
    "font": "sans-serif",
    "view": {"stroke": None},
    "axis": {"gridColor": "#e6e8ec", "domain": False, "ticks": False, "labelPadding": 6},
}


def to_svg(chart: alt.TopLevelMixin, width: int = _WIDTH) -> str:
    """The chart on white. `width` applies where the chart sets none of its own."""
    import vl_convert

    svg = vl_convert.vegalite_to_svg(_on_paper(chart, width), allowed_base_urls=[])
    return svg.replace(f'="{INK}"', '="#1c2330"')


def to_png(chart: alt.TopLevelMixin, width: int = _WIDTH) -> bytes:
    """The same picture as `to_svg`, at twice its size in pixels."""
    import vl_convert

    return vl_convert.svg_to_png(to_svg(chart, width), scale=2)


def _on_paper(chart: alt.TopLevelMixin, width: int) -> dict[str, Any]:
    spec = chart.to_dict()
    if ("mark" in spec or "layer" in spec) and spec.get("width", "container") == "container":
        spec["width"] = width
    spec["config"] = spec.get("config", {}) | _PAPER
    return spec | {"background": "white", "padding": 12}
