"""Charts and tables, each with its downloads. Files are made only when someone asks for them."""

from __future__ import annotations

import html
import re
import uuid
import zlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import altair as alt
import pandas as pd
import streamlit as st

from dashboard.shell import state
from nli_core.charts.images import Chart, Heading, as_spec, to_png, to_svg
from nli_core.export import to_csv

if TYPE_CHECKING:
    from plotly.graph_objects import Figure
    from streamlit.delta_generator import DeltaGenerator

Table: TypeAlias = pd.DataFrame | Callable[[], pd.DataFrame]
About = Mapping[str, object] | None
"""What a download shows, by label, such as `{"Model": "ensemble"}`. Empty values are left out."""

_IMAGES = {"svg": "image/svg+xml", "png": "image/png"}
_LONGEST_NAME = 120
_CHART_KEYS = 4
"""A clicked chart takes turns at these, since Streamlit never frees a key's callback."""
_SCROLL = """setTimeout(() => {
    const mark = document.getElementById("revealed");
    if (!mark) return;
    mark.style.scrollMarginBottom = "280px";
    mark.scrollIntoView({behavior: "smooth", block: "nearest"});
}, 400)"""


def show_chart(
    chart: Chart | Figure,
    name: str,
    description: str,
    *,
    data: Table | None = None,
    title: str | None = None,
    about: About = None,
    legend: str = "",
    **extra: Any,
) -> Any:
    """Show a chart, and return its selection if `extra` has `on_select`.

    `name` is unique on the page. `description` is read out to those who cannot see the chart.
    `data` adds a CSV download. A saved image is headed by `title` (else the description), the run,
    `about` (else the models and filters drawn so far), and `legend`: what its marks mean.
    """
    facts = _facts(about)
    heading = Heading(title or description, " · ".join(f"{k}: {v}" for k, v in facts), legend)
    file = file_name(name, about)
    with st.container(gap=None):
        if isinstance(chart, alt.TopLevelMixin | dict):
            spec = as_spec(chart)
            extra.setdefault("width", "stretch")
            # Streamlit's own padding leaves a gap above the downloads, and its theme pushes the
            # first row's name off centre.
            on_screen = {
                "padding": {"top": 2, "right": 2, "bottom": 5, "left": 2},
                "config": {"axisY": {"labelFlush": False}},
            }
            event = st.vega_lite_chart(spec=on_screen | spec, alt=description, **extra)
            images: dict[str, Callable[[], str | bytes]] = {
                "svg": lambda: to_svg(spec, heading=heading),
                "png": lambda: to_png(spec, heading=heading),
            }
        else:  # Plotly draws its own image, with the zoom applied, from its toolbar.
            lines = [html.escape(line, quote=False) for line in heading.lines()]
            chart.update_layout(
                title={"text": "<br>".join(lines), "font": {"size": 11, "weight": 400}},
                margin_t=(chart.layout.margin.t or 0) + 16 * len(lines) + 12,
                title_y=1,
                title_yanchor="top",
                title_pad_t=14,
            )
            config = {
                "displaylogo": False,
                "displayModeBar": True,
                "modeBarButtons": [["toImage", "resetScale2d"]],
                "toImageButtonOptions": {"format": "svg", "filename": file},
            }
            event, images = st.plotly_chart(chart, config=config, alt=description, **extra), {}
        with download_row():
            for kind, make in images.items():
                download_button(kind.upper(), make, f"{name}.{kind}", _IMAGES[kind], about)
            if data is not None:
                csv_button(data, name, about=about)
    return event


def file_name(name: str, about: About = None) -> str:
    """A download's name without its ending: the run, `name`, and the models and filters."""
    facts = _facts(about)
    parts = [text for label, text in facts if label == "Run"] + [name]
    parts += [
        f"{label} {text}" if text in ("on", "off") or text[:1].isdigit() else text
        for label, text in facts
        if label != "Run"
    ]
    exact = "_".join(parts)
    safe = "_".join(re.sub(r"[^\w.]+", "-", part).strip("-.") for part in parts)
    # What a file's name cannot hold still has to tell it from the next.
    if len(safe.encode()) > _LONGEST_NAME or re.search(r"[^\w\s.,–()-]", exact):
        short = safe.encode()[:_LONGEST_NAME].decode(errors="ignore")
        return f"{short}_{zlib.crc32(exact.encode(errors='replace')):08x}"
    return safe


def _facts(about: About) -> list[tuple[str, str]]:
    run = st.session_state.get("run")
    own = state.notes() if about is None else [(k, str(v)) for k, v in about.items() if v]
    return [("Run", run), *own] if run and "Run" not in dict(own) else own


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
    clicks = st.session_state.get(f"clicks-{name}", 0)
    key = f"chart-{name}-{clicks}"

    def handle() -> None:
        st.session_state[f"clicks-{name}"] = (clicks + 1) % _CHART_KEYS
        for marks in st.session_state[key]["selection"].values():
            if marks:
                st.session_state["click"] = uuid.uuid4().hex
                on_click(dict(marks[0]))

    show_chart(chart, name, description, key=key, on_select=handle, **extra)


def reveal() -> None:
    """After a click on a chart, scroll just far enough to show the start of what follows."""
    click = st.session_state.pop("click", None)
    script = f"<script>/* {click} */ {_SCROLL}</script>" if click else ""
    st.html(f'<div id="revealed"></div>{script}', unsafe_allow_javascript=True)


def show_table(
    table: pd.DataFrame,
    name: str,
    description: str,
    *,
    data: Table | None = None,
    **extra: Any,
) -> Any:
    """Show a table as `st.dataframe` does. The CSV holds `data` if given, else the table."""
    with st.container(gap=None):
        options: dict[str, Any] = {"hide_index": True, "placeholder": "–"} | extra
        event = st.dataframe(table, alt=description, **options)
        with download_row():
            csv_button(table if data is None else data, name)
    return event


def csv_button(table: Table, name: str, label: str = "CSV", about: About = None) -> None:
    """Offer a table, or a function that makes one, as spreadsheet-safe CSV."""

    def make() -> bytes:
        return to_csv(table() if callable(table) else table)

    download_button(label, make, f"{name}.csv", "text/csv", about)


def download_row() -> DeltaGenerator:
    """The place for download buttons, under the right edge of what they download."""
    return st.container(horizontal=True, horizontal_alignment="right")


def download_button(
    label: str, make: Callable[[], str | bytes], file: str, mime: str, about: About = None
) -> None:
    """A quiet button for a file that `make` produces on demand, named as by `file_name`."""
    name, ending = file.rsplit(".", 1)
    st.download_button(
        f":gray[:small[:material/download: {label}]]",
        make,
        f"{file_name(name, about)}.{ending}",
        mime,
        key=f"download-{file}",
        on_click="ignore",
        type="tertiary",
    )
