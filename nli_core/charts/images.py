"""Altair charts as image files, drawn on this machine."""

import re
import threading
from typing import Any

import altair as alt

from nli_core.charts.palette import INK

ALTAIR_LOCK = threading.RLock()
"""Held while a chart becomes JSON, because Altair's handling of data is a global setting."""

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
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
    with ALTAIR_LOCK, alt.data_transformers.enable("default", max_rows=None):
        spec = _drawable(chart.to_dict())
    if ("mark" in spec or "layer" in spec) and spec.get("width", "container") == "container":
        spec["width"] = width
    spec["config"] = spec.get("config", {}) | _PAPER
    return spec | {"background": "white", "padding": 12}


def _drawable(value: Any) -> Any:
    """Replace the characters that XML forbids: the renderer aborts the process on them."""
    if isinstance(value, dict):
        return {_drawable(key): _drawable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_drawable(item) for item in value]
    return _NOT_XML.sub("\ufffd", value) if isinstance(value, str) else value
