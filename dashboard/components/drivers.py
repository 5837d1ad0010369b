"""The features behind one cell of a confusion matrix, with examples in context."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.concordance import concordance
from dashboard.components.explanation import ABOUT_BIAS
from dashboard.components.feature_words import feature_cell, search_cell
from dashboard.components.picker import Cell, Column, picker
from dashboard.shell.display import download_row
from nli_core.analysis.features.drivers import explained, family_means, feature_drivers
from nli_core.analysis.features.evidence import running_total
from nli_core.charts import palette
from nli_core.charts.essay import waterfall
from nli_core.features.catalogue import FAMILIES, describe
from nli_core.notation import signed
from nli_core.run import Run

_LISTED = 8
_KEPT = 200


@dataclass(frozen=True)
class _Cell:
    n: int
    features: pd.DataFrame
    parts: pd.DataFrame


@shell.per_run
def _cell(run: Run, model: str, gold: str, predicted: str) -> _Cell | None:
    stored, names = run.table("explanations"), run.table("feature_names")
    if stored is None or names is None or not (stored["model"] == model).any():
        return None
    rows = run.predictions(model)
    own = explained(stored, model, rows[(rows["gold"] == gold) & (rows["predicted"] == predicted)])
    parts = running_total(float(own["bias"].mean()), family_means(own))
    return _Cell(len(own), feature_drivers(own, names).head(_KEPT), parts)


@st.fragment
def drivers(run: Run, model: str, gold: str, predicted: str, *, key: str) -> None:
    """The features that most often speak for `predicted` where the truth is `gold`."""
    cell = _cell(run, model, gold, predicted)
    if cell is None:
        shell.lacks(f"This run has no explanations for **{shell.md(model)}**, only predictions.")
        return
    if not cell.n:
        st.caption(f"No {shell.unit(run, model)} are in this cell, so there is nothing to explain.")
        return

    # Every essay has the measures, so they would crowd out whatever can be read in context.
    placed = np.array([FAMILIES[family].longest > 0 for family in cell.features["family"]], bool)
    listed = (cell.features[placed] if placed.any() else cell.features).head(_LISTED)
    unplaced = cell.features[~placed & ~cell.features.index.isin(listed.index)].head(3)
    ids = listed["feature_id"].astype(str).tolist()
    chosen = shell.remembered("driver", ids, scope=(run.stamp, model, gold, predicted))
    colour = palette.colours(run.labels)[predicted]
    rival = "the runner-up" if gold == predicted else gold
    left, right = st.columns([5, 4], gap="medium")
    with left:
        picker(
            "The features that drive this cell",
            [
                Column(f"Most often for {predicted}", kind="wrap"),
                Column(f"Of {cell.n:,} {shell.unit(run, model, cell.n)}", 26, "bar"),
                Column(
                    "Adds",
                    13,
                    "number",
                    "Its mean log-odds where it is among the strongest",
                    lesser=True,
                ),
                Column("", 13),
            ],
            [
                [
                    feature_cell(row["family"], row["feature"]),
                    Cell(f"{row['items']:,}", colour, row["share"]),
                    signed(row["mean"]),
                    search_cell(row["family"], row["feature"]),
                ]
                for row in listed.to_dict("records")
            ],
            key=f"{key}-features",
            values=ids,
            selected=chosen,
            on_pick=lambda value: shell.update(driver=value),
        )
        if len(unplaced):
            counts = [
                f"{shell.md(describe(row['family'], row['feature']))} ({row['items']:,})"
                for row in unplaced.to_dict("records")
            ]
            st.caption(f"With no place in the text: {', '.join(counts)}.")
        with download_row():
            shell.csv_button(cell.features.drop(columns="ids"), f"{key}-features")
    with right:
        shell.show_chart(
            waterfall(cell.parts, predicted, rival, [*run.labels, "the runner-up"]),
            f"{key}-families",
            "Each family's mean part of the log-odds in this cell",
            data=cell.parts,
        )
    st.caption(
        f"Left: how often a feature is among a prediction's ten strongest and speaks for "
        f"{shell.md(predicted)} against {shell.md(rival)}, most writers first. Select one to read "
        f"it in context. Right: the mean log-odds, by family. {ABOUT_BIAS}"
    )
    for row in listed[listed["feature_id"].astype(str) == chosen].to_dict("records"):
        st.markdown(f"**In context:** {shell.md(describe(row['family'], row['feature']))}")
        concordance(run, model, row["family"], row["feature_id"], row["ids"], key=key)
