"""Charts and tables, each with its downloads.

A download is an ordinary button. The page runs again with every control as it now stands, makes
the file, and hands it to the browser through `page.js`.

`st.download_button` cannot do this job. Its file belongs to the page's last run, so someone who
types a filter and then clicks it gets the unfiltered file. And after the server has been restarted,
a click on it does nothing.
"""

import base64
import html
import json
import re
import uuid
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.shell.state import pending, private, value, widget_value
from nli_core.charts.images import Chart, Heading, as_spec, to_png, to_svg
from nli_core.formatting.export import to_csv, to_latex

Table: TypeAlias = pd.DataFrame | Callable[[], pd.DataFrame]
About = Mapping[str, object] | None
"""What a download shows, by label, such as `{"Model": "ensemble"}`. Empty values are left out.

The run is added. `state.settings` gives the entries of a page's controls.
"""

# Streamlit's own padding leaves a gap above the downloads, and its theme pushes the first row's
# name off centre.
_ON_SCREEN = {
    "padding": {"top": 2, "right": 2, "bottom": 5, "left": 2},
    "config": {"axisY": {"labelFlush": False}},
}
_LONGEST_NAME = 120
_CHART_KEYS = 4
"""A clicked chart takes turns at these, since Streamlit never frees a key's callback."""


def show_chart(
    chart: Chart,
    name: str,
    description: str,
    *,
    data: Table | None = None,
    title: str | None = None,
    about: About = None,
    legend: str = "",
    **extra: Any,
) -> None:
    """Show a chart with its downloads.

    `name` is unique on the page. `description` is read out to those who cannot see the chart.
    `data` adds a CSV download. A saved image is headed by `title` (else the description), the run,
    `about`, and `legend`: what its marks mean.
    """
    heading = Heading(title or description, _facts_as_text(about, " · "), legend)
    spec = as_spec(chart)
    extra.setdefault("width", "stretch")
    with st.container(gap=None):
        st.vega_lite_chart(spec=_ON_SCREEN | spec, alt=description, **extra)
        with download_row():
            svg = partial(to_svg, spec, heading=heading)
            png = partial(to_png, spec, heading=heading)
            download_button("SVG", svg, f"{name}.svg", "image/svg+xml", about)
            download_button("PNG", png, f"{name}.png", "image/png", about)
            if data is not None:
                csv_button(data, name, about=about)


def show_zoomable(figure: Any, name: str, title: str, data: Table, about: About) -> None:
    """Show a Plotly figure. It saves its own image, zoomed as it is, so it carries its heading."""
    lines = [title, _facts_as_text(about, " · ")]
    heading = "<br>".join(html.escape(line, quote=False) for line in lines)
    figure.update_layout(
        title={"text": heading, "font": {"size": 11, "weight": 400}, "y": 0.96},
        margin={"l": 0, "r": 0, "t": 80, "b": 0},
    )
    image = {"format": "svg", "filename": file_name(name, about)}
    tools = {"modeBarButtons": [["toImage", "resetScale2d"]], "toImageButtonOptions": image}
    with st.container(gap=None):
        st.plotly_chart(
            figure, config=tools | {"displaylogo": False, "displayModeBar": True}, alt=title
        )
        with download_row():
            csv_button(data, name, about=about)


def file_name(name: str, about: About = None) -> str:
    """A download's name without its ending: the run, `name`, and what it is `about`."""
    parts = [name]
    for label, text in _facts(about):
        if label == "Run":
            parts.insert(0, text)
        elif text in ("on", "off") or text[:1].isdigit():  # Alone, these would say nothing.
            parts.append(f"{label} {text}")
        else:
            parts.append(text)
    exact = "_".join(parts)
    safe = "_".join(re.sub(r"[^\w.]+", "-", part).strip("-.") for part in parts)
    lost_marks = re.search(r"[^\w\s.,–()-]", exact)
    if len(safe.encode()) <= _LONGEST_NAME and not lost_marks:
        return safe
    # A checksum keeps apart the names that differ only in what was cut.
    short = safe.encode()[:_LONGEST_NAME].decode(errors="ignore")
    checksum = zlib.crc32(exact.encode(errors="replace"))
    return f"{short}_{checksum:08x}"


def _facts(about: About) -> list[tuple[str, str]]:
    facts = {"Run": value("run"), **(about or {})}
    return [(label, str(fact)) for label, fact in facts.items() if fact]


def _facts_as_text(about: About, separator: str) -> str:
    return separator.join(f"{label}: {fact}" for label, fact in _facts(about))


def show_clickable(
    chart: Chart,
    name: str,
    description: str,
    on_click: Callable[[dict[str, Any]], object],
    **extra: Any,
) -> None:
    """Show a chart with one point selection, and pass a clicked mark's fields to `on_click`.

    The chart forgets each click once it is handled. What is chosen lives in the page's controls,
    so it cannot outlast the data that it pointed at.
    """
    turns: dict[str, int] = private("chart turns", dict)
    turn = turns.get(name, 0)
    key = f"chart-{name}-{turn}"

    def handle() -> None:
        turns[name] = (turn + 1) % _CHART_KEYS
        for marks in widget_value(key)["selection"].values():
            if marks:
                pending().add("reveal")
                on_click(dict(marks[0]))

    show_chart(chart, name, description, key=key, on_select=handle, **extra)


def reveal() -> None:
    """After a click on a chart, scroll just far enough to show the start of what follows."""
    script = _script("reveal") if "reveal" in pending() else ""
    st.html(f'<div id="revealed"></div>{script}', unsafe_allow_javascript=True)
    pending().discard("reveal")


def _script(function: str, *arguments: str) -> str:
    """A script that calls a function of `page.js`, once however often it is drawn."""
    call = json.dumps([uuid.uuid4().hex, function, *arguments]).replace("<", r"\u003c")
    return f"<script>l1lens.once(...{call})</script>"


def csv_button(table: Table, name: str, label: str = "CSV", about: About = None) -> None:
    """Offer a table, or a function that makes one, as spreadsheet-safe CSV."""

    def make() -> bytes:
        return to_csv(table() if callable(table) else table)

    download_button(label, make, f"{name}.csv", "text/csv", about)


def latex_button(cells: pd.DataFrame, name: str, caption: str, about: About = None) -> None:
    """Offer printed cells as a LaTeX table, whose caption ends with what they are `about`."""
    whole = f"{caption} {_facts_as_text(about, '; ')}."
    download_button("LaTeX", lambda: to_latex(cells, whole), f"{name}.tex", "text/x-tex", about)


def download_row() -> DeltaGenerator:
    """The place for download buttons, under the right edge of what they download."""
    return st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center")


def download_button(
    label: str,
    make: Callable[[], str | bytes],
    file: str,
    mime: str,
    about: About = None,
    *,
    quiet: bool = True,
) -> None:
    """A button for a file that `make` produces on demand, named as by `file_name`."""
    key = f"download-{file}"
    wanted = pending()
    text = f":material/download: {label}"
    if quiet:
        text = f":gray[:small[{text}]]"
    # After a restart the new session has no callback yet, and only the button knows of the click.
    clicked = st.button(
        text, key=key, on_click=wanted.add, args=(key,), type="tertiary" if quiet else "secondary"
    )
    if clicked or key in wanted:
        content = make()
        name, ending = file.rsplit(".", 1)
        data = base64.b64encode(content.encode() if isinstance(content, str) else content)
        script = _script("save", f"{file_name(name, about)}.{ending}", mime, data.decode())
        st.html(script, unsafe_allow_javascript=True)
        wanted.discard(key)
