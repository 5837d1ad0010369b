"""Charts and tables, each with its downloads. Files are made only when someone asks for them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import altair as alt
import pandas as pd
import streamlit as st

from nli_core.charts.images import to_png, to_svg
from nli_core.export import to_csv

if TYPE_CHECKING:
    from plotly.graph_objects import Figure
    from streamlit.delta_generator import DeltaGenerator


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
            event: Any = st.altair_chart(drawn, alt=description, **{"width": "stretch"} | extra)
        else:  # Plotly draws its own image, with the zoom applied, from its toolbar.
            image = {"format": "svg", "filename": name}
            config = {"displaylogo": False, "displayModeBar": True, "toImageButtonOptions": image}
            event = st.plotly_chart(chart, config=config, alt=description, **extra)
        with download_row():
            if isinstance(chart, alt.TopLevelMixin):
                download_button("SVG", lambda: to_svg(drawn), f"{name}.svg", "image/svg+xml")
                download_button("PNG", lambda: to_png(drawn), f"{name}.png", "image/png")
            if data is not None:
                csv_button(data, name)
    return event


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
        options = {"hide_index": True, "placeholder": "–"} | extra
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
