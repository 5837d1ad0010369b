"""A short table of results, shown whole. On a phone each row becomes a card."""

import json

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.shell import md
from nli_core.analysis.scores.leaderboard import BETTER, WORSE

_BADGES = {BETTER: "green", WORSE: "orange"}
_CARDS = """
& thead { display: none }
& table, & tbody { display: block }
& tr {
  display: flex; flex-wrap: wrap; gap: .25rem 1.1rem; padding: .6rem 0;
  border-bottom: 1px solid #868e9b44;
}
& td { display: block; padding: 0 !important; border: 0; max-width: none }
& td:first-child { flex-basis: 100% }
& td::before { margin-right: .35rem; font-size: .75rem; opacity: .7 }
"""


def printed_table(
    cells: pd.DataFrame, key: str, description: str, notes: list[str] | None = None
) -> None:
    """Formatted cells under fixed headers. `notes` go under the first column's names."""
    shown = cells.map(lambda text: md(text).replace(" ", "\xa0"))
    shown[cells.columns[0]] = [
        f"**{md(name)}**" + (f"  \n:gray[:small[{md(note)}]]" if note else "")
        for name, note in zip(cells.iloc[:, 0], notes or [""] * len(cells), strict=True)
    ]
    if "Verdict" in cells:
        shown["Verdict"] = [f":{_BADGES.get(v, 'gray')}-badge[{v}]" for v in cells["Verdict"]]
    headers = "".join(
        f"& td:nth-child({place})::before {{ content: {json.dumps(name)} }}"
        for place, name in enumerate(cells.columns[1:], 2)
    )
    blanks = "".join(
        f"& tr:nth-child({row + 1}) td:nth-child({column + 1}) {{ display: none }}"
        for row, column in np.argwhere(cells.to_numpy() == "")
    )
    rules = (_CARDS + headers + blanks).replace("&", f".st-key-{key}")
    with st.container(key=key):
        st.table(shown, border="horizontal", hide_index=True, alt=description)
    st.html(f"<style>@media (max-width: 640px) {{{rules}}}</style>")
