"""Charts and tables, each with its downloads. Files are made only when someone asks for them."""

from __future__ import annotations

import uuid
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import altair as alt
import pandas as pd
import streamlit as st

from nli_core.charts.images import ALTAIR_LOCK, to_png, to_svg
from nli_core.export import to_csv

if TYPE_CHECKING:
    from plotly.graph_objects import Figure
    from streamlit.delta_generator import DeltaGenerator

_SCROLL = """setTimeout(() => {
    const mark = document.getElementById("revealed");
    if (!mark) return;
    mark.style.scrollMarginBottom = "280px";
    mark.scrollIntoView({behavior: "smooth", block: "nearest"});
}, 400)"""


def show_chart(
    chart: alt.TopLevelMixin | Figure,
    name: str,
    description: str,
    *,
    data: pd.DataFrame | None = None,
    **extra: Any,
) -> Any:
    """Show a chart, and return its selection if `extra` has `on_select`.

    `name` names the files and is unique on the page. `description` is read out to those who
    cannot see the chart. `data` adds a CSV download.
    """
    with st.container(gap=None):
        if isinstance(chart, alt.TopLevelMixin):
            drawn: Any = chart
            if drawn.padding is alt.Undefined:  # Streamlit's own leaves a gap above the downloads.
                drawn.padding = {"top": 2, "right": 2, "bottom": 5, "left": 2}
            if drawn.config is alt.Undefined:  # Its theme pushes the first row's name off centre.
                drawn.config = {"axisY": {"labelFlush": False}}
            extra.setdefault("width", "stretch")
            with ALTAIR_LOCK:
                event: Any = st.altair_chart(drawn, alt=description, **extra)
        else:  # Plotly draws its own image, with the zoom applied, from its toolbar.
            image = {"format": "svg", "filename": name}
            config = {
                "displaylogo": False,
                "displayModeBar": True,
                "modeBarButtons": [["toImage", "resetScale2d"]],
                "toImageButtonOptions": image,
            }
            event = st.plotly_chart(chart, config=config, alt=description, **extra)
        with download_row():
            if isinstance(chart, alt.TopLevelMixin):
                download_button("SVG", lambda: to_svg(drawn), f"{name}.svg", "image/svg+xml")
                download_button("PNG", lambda: to_png(drawn), f"{name}.png", "image/png")
            if data is not None:
                csv_button(data, name)
    return event


def show_clickable(
    chart: alt.TopLevelMixin,
    name: str,
    description: str,
    on_click: Callable[[dict[str, Any]], object],
    *,
    data: pd.DataFrame | None = None,
) -> None:
    """Show a chart with one point selection, and pass a clicked mark's fields to `on_click`.

    The chart forgets each click once it is handled. What is chosen lives in the page's controls,
    so it cannot outlast the data that it pointed at.
    """
    clicks = st.session_state.get(f"clicks-{name}", 0)
    key = f"chart-{name}-{clicks}"

    def handle() -> None:
        st.session_state[f"clicks-{name}"] = clicks + 1
        for marks in st.session_state[key]["selection"].values():
            if marks:
                st.session_state["click"] = uuid.uuid4().hex
                on_click(dict(marks[0]))

    show_chart(chart, name, description, data=data, key=key, on_select=handle)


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
    data: pd.DataFrame | Callable[[], pd.DataFrame] | None = None,
    **extra: Any,
) -> Any:
    """Show a table as `st.dataframe` does. The CSV holds `data` if given, else the table."""
    with st.container(gap=None):
        options: dict[str, Any] = {"hide_index": True, "placeholder": "–"} | extra
        event = st.dataframe(table, alt=description, **options)
        with download_row():
            csv_button(table if data is None else data, name)
    return event


def csv_button(
    table: pd.DataFrame | Callable[[], pd.DataFrame], name: str, label: str = "CSV"
) -> None:
    """Offer a table, or a function that makes one, as spreadsheet-safe CSV."""
    download_button(
        label, lambda: to_csv(table() if callable(table) else table), f"{name}.csv", "text/csv"
    )


def download_row() -> DeltaGenerator:
    """The place for download buttons, under the right edge of what they download."""
    return st.container(horizontal=True, horizontal_alignment="right")


def download_button(label: str, make: Callable[[], str | bytes], file: str, mime: str) -> None:
    """A quiet button for a file that `make` produces on demand."""
    st.download_button(
        f":gray[:small[:material/download: {label}]]",
        make,
        file,
        mime,
        key=f"download-{file}",
        on_click="ignore",
        type="tertiary",
    )
