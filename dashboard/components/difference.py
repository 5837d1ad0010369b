"""The chart of the difference between two confusion matrices, for Confusion and Compare."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.shell.display import About
from nli_core.charts.confusion import Cell, difference_chart
from nli_core.formatting.wording import counted


def difference_matrix(
    cells: pd.DataFrame,
    order: list[str],
    scale: str,
    chosen: Cell,
    on_click: Callable[[dict[str, Any]], None],
    about: About,
) -> None:
    """A `confusion.difference` in `scale`: "counts", or points of each "row" or "column"."""
    unit = scale if scale == "counts" else f"percentage points of each {scale}"
    legend = (
        f"The second model less the first, in {unit}. Teal is where it does better, and orange "
        "worse. A star marks a change that exceeds noise, by a test paired by writer and corrected "
        f"for the number of cells: {counted(int(cells['exceeds_noise'].sum()), 'cell')} here."
    )
    value = "n_change" if scale == "counts" else "share_change"
    chart = difference_chart(cells, order, value, chosen=chosen)
    title = "Change in the confusions"
    with st.container(width=max(520, 120 + 64 * len(order))):
        shell.show_clickable(
            chart, "difference", title, on_click, data=cells, about=about, legend=legend
        )
    st.caption(legend)
