"""A view of the Languages page: the features that contribute most to an L1's score.

The list comes from the document model's weights. Unlike the reasons, nothing in it was tested.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import shell
from dashboard.components.feature_words import search_cell
from dashboard.components.l1_reasons import show_in_essays
from dashboard.components.picker import Cell, Column, paged, picker
from dashboard.shell.display import download_row
from nli_core.analysis.features.top_features import drop_repeats
from nli_core.charts import palette
from nli_core.features.catalogue import FAMILIES, describe
from nli_core.run import Run

_ROWS_PER_PAGE = 10


def show_contributions(
    run: Run, label: str, answer: DeltaGenerator, controls: DeltaGenerator
) -> None:
    """Draw the view, with its opening sentence in `answer` and its one control in `controls`."""
    table = run.table("markers")
    if table is None:
        return
    features = table[table["l1"] == label].sort_values("rank")
    present = set(features["family"])
    family_by_title = {FAMILIES[key].title: key for key in FAMILIES if key in present}
    if not family_by_title:
        shell.lacks(f"No feature contributes to {shell.md(label)} in this run.")
        return
    with controls:
        title = shell.choose("Feature family", list(family_by_title), "family", "Words", width=220)
    with answer:
        shell.answer(
            "These features contribute most to the document model's score for "
            f"**{shell.md(label)}**. They describe the model, and are not findings about the "
            "language: a model of shuffled labels has such a list too."
        )
    _show_family(run, label, features, family_by_title[title])


def _show_family(run: Run, label: str, features: pd.DataFrame, family: str) -> None:
    """List the L1's features of one family, and show the selected one in the essays."""
    rows = drop_repeats(features[features["family"] == family])
    names = [describe(family, feature, examples=False) for feature in rows["feature"]]
    rows = rows.assign(name=names).drop_duplicates("name")
    keys = rows["feature_id"].astype(str).tolist()
    selected = shell.remembered("feature", keys)
    place = keys.index(selected) if selected else None

    table_slot = st.container()
    with download_row():
        pager_key = f"contributions-{label}-{family}"
        page = paged(len(rows), _ROWS_PER_PAGE, key=pager_key, showing=place, url="rows")
        shell.csv_button(features.drop(columns="examples"), "markers", about={"L1": label})
    colour = palette.colours(run.labels)[label]
    largest = float(features["weight"].max())
    with table_slot:
        picker(
            f"The features that contribute most to {label}",
            [
                Column("Feature", kind="wrap"),
                Column(
                    "Contribution", 25, "bar", f"What it adds to the average {label} essay's score"
                ),
                Column("Rank", 10, "number", "Among all this L1's features", lesser=True),
                Column("", 10),
            ],
            [_cells(row, colour, largest) for row in rows.iloc[page].to_dict("records")],
            key="l1-contributions",
            values=keys[page],
            selected=selected,
            on_pick=lambda key: shell.update(feature=key),
        )
    if place is not None:
        show_in_essays(run, label, rows.iloc[place])


def _cells(row: Mapping[Any, Any], colour: str, largest: float) -> list[Cell | str]:
    return [
        Cell(row["name"], note="a name, so a topic" if row["is_name"] else ""),
        Cell(f"{row['weight']:.4f}", colour, row["weight"] / largest),
        f"{row['rank']:,}",
        search_cell(row["family"], row["feature"]),
    ]
