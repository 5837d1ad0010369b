"""Saving charts as SVG or PNG images. They are drawn locally, with no request to any server."""

import re
import textwrap
import threading
from typing import Any, NamedTuple

import altair as alt

from nli_core.charts.palette import INK, SCREEN_ONLY

Chart = alt.TopLevelMixin | dict[str, Any]
"""An Altair chart, or a Vega-Lite specification."""

_ALTAIR_LOCK = threading.RLock()
"""Held while a chart becomes JSON, because Altair's handling of data is a global setting."""

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_WIDTH = 720
_TITLE = {"anchor": "start", "fontSize": 14, "subtitleColor": "#4a5363", "offset": 14}
_PAPER = {
    "font": "sans-serif",
    "view": {"stroke": None},
    "axis": {"gridColor": "#e6e8ec", "domain": False, "ticks": False, "labelPadding": 6},
}


class Heading(NamedTuple):
    """What a saved chart says of itself: its title, what it shows, and what its marks mean."""

    title: str
    facts: str = ""
    legend: str = ""

    def lines(self, width: int = _WIDTH) -> list[str]:
        """The title on one line, and the rest wrapped to about `width` pixels."""
        letters = width // 6
        facts = textwrap.wrap(self.facts, letters)
        legend = textwrap.wrap(self.legend, letters)
        return [self.title, *facts, *legend]


def as_spec(chart: Chart) -> dict[str, Any]:
    """A chart as Vega-Lite. Checking it against the schema would cost more than drawing it."""
    if isinstance(chart, dict):
        return chart
    with (
        _ALTAIR_LOCK,
        alt.theme.enable("none"),
        alt.data_transformers.enable("default", max_rows=None),
    ):
        return chart.to_dict(validate=False)


def to_svg(chart: Chart, width: int = _WIDTH, heading: Heading | None = None) -> str:
    """The chart on white. `width` applies where the chart sets none of its own."""
    import vl_convert  # It is large, and only saving an image needs it.

    svg = vl_convert.vegalite_to_svg(_on_paper(chart, width, heading), allowed_base_urls=[])
    return svg.replace(f'="{INK}"', '="#1c2330"')


def to_png(chart: Chart, width: int = _WIDTH, heading: Heading | None = None) -> bytes:
    """The same picture as `to_svg`, at twice its size in pixels."""
    import vl_convert  # As in `to_svg`.

    return vl_convert.svg_to_png(to_svg(chart, width, heading), scale=2)


def _on_paper(chart: Chart, width: int, heading: Heading | None) -> dict[str, Any]:
    """Make the specification for an image: a fixed width, the heading and a white ground."""
    spec = dict(as_spec(chart))
    is_single_view = "mark" in spec or "layer" in spec
    if is_single_view and spec.get("width", "container") == "container":
        spec["width"] = width
    if heading:
        title, *rest = heading.lines(width)
        spec["title"] = {"text": textwrap.wrap(title, width // 8), "subtitle": rest} | _TITLE
    spec["config"] = spec.get("config", {}) | _PAPER
    return _drawable(spec) | {"background": "white", "padding": 12}


def _drawable(value: Any) -> Any:
    """Drop what is for the screen only, and the characters that abort the renderer's process."""
    if isinstance(value, dict):
        return {_drawable(key): _drawable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_drawable(item) for item in value if not _is_screen_only(item)]
    return _NOT_XML.sub("\ufffd", value) if isinstance(value, str) else value


def _is_screen_only(layer: Any) -> bool:
    mark = layer.get("mark") if isinstance(layer, dict) else None
    return isinstance(mark, dict) and mark.get("style") == SCREEN_ONLY
