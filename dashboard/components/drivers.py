"""What lies behind one cell of a confusion matrix: the reasons in its essays, then the weights."""

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.explanation import ABOUT_BIAS
from dashboard.components.feature_words import feature_cell, search_cell
from dashboard.components.picker import Cell, Column, picker
from dashboard.components.signs import in_context
from dashboard.intake.study import offer_reasons
from dashboard.shell.display import download_row
from nli_core.analysis.features.drivers import explained, family_means, feature_drivers
from nli_core.analysis.features.evidence import running_total
from nli_core.analysis.features.signs import in_essays, telling
from nli_core.charts import palette
from nli_core.charts.essay import waterfall
from nli_core.notation import signed
from nli_core.results import Writers
from nli_core.run import Run

_LISTED = 8
_KEPT = 200


def _cell(run: Run, model: str, gold: str, predicted: str) -> pd.DataFrame:
    rows = run.predictions(model)
    return rows[(rows["gold"] == gold) & (rows["predicted"] == predicted)]


@shell.per_run
def _weights(run: Run, model: str, gold: str, predicted: str) -> list[pd.DataFrame]:
    """The cell's strongest features, and its mean log-odds by family, if the run has them."""
    stored, names = run.table("explanations"), run.table("feature_names")
    if stored is None or names is None or not (stored["model"] == model).any():
        return []
    own = explained(stored, model, _cell(run, model, gold, predicted))
    parts = running_total(float(own["bias"].mean()), family_means(own))
    return [feature_drivers(own, names).head(_KEPT), parts]


@st.fragment
def drivers(run: Run, model: str, gold: str, predicted: str, *, key: str) -> None:
    """What speaks for `predicted` where the truth is `gold`."""
    if (cell := _cell(run, model, gold, predicted)).empty:
        st.caption(f"No {shell.unit(run, model)} are in this cell, so there is nothing to explain.")
        return
    if model in run.sentence_models:
        st.markdown("Reasons are counted by essay. Open a sentence above to see its own.")
    elif offer_reasons(run, key):
        _reasons(run, model, cell, gold, predicted, key)
    if shell.toggle("Show the model's arithmetic", "arithmetic"):
        _arithmetic(run, model, gold, predicted, len(cell), key)


def _reasons(run: Run, model: str, cell: pd.DataFrame, gold: str, predicted: str, key: str) -> None:
    against = None if gold == predicted else gold
    essays = run.essays["id"].isin(cell["id"]).to_numpy().nonzero()[0]
    rows = in_essays(telling(run.table("reasons"), predicted, against), essays).head(_LISTED)
    claim = shell.md(f"to go with {predicted}{f' rather than {against}' if against else ''}")
    if rows.empty:
        st.markdown(
            f"Nothing in these essays is known {claim}. The model's answers rest on many small "
            "weights, and no reason is given for them."
        )
        return
    values = (rows["family"] + ":" + rows["feature"]).tolist()
    chosen = shell.remembered("driver", values, scope=(run.stamp, gold, predicted))
    colour = palette.colours(run.labels)[predicted]
    picker(
        "The reasons in this cell",
        [
            Column(f"Goes with {predicted}", kind="wrap"),
            Column(f"Of these {len(cell):,}", 22, "bar", "The essays of this cell that have it"),
            Column(f"{predicted} writers", 16, "number"),
            Column(f"{against or 'Other'} writers", 16, "number"),
            Column("", 10),
        ],
        [
            [
                Cell(row["name"], note=row["kind"]),
                Cell(f"{row['found']:,}", colour, row["found"] / len(cell)),
                str(Writers(row["users"], row["writers"])),
                str(Writers(row["other_users"], row["other_writers"])),
                search_cell(row["family"], row["feature"]),
            ]
            for row in rows.to_dict("records")
        ],
        key=f"{key}-reasons",
        values=values,
        selected=chosen,
        on_pick=lambda value: shell.update(driver=value),
    )
    with download_row():
        st.caption(
            f"Each is known {claim}, by a test over the run's training writers. Select one to "
            "read it in context."
        )
        about = {"Model": model, "True": gold, "Predicted": predicted}
        shell.csv_button(rows.drop(columns=["rivals", "essays"]), f"{key}-reasons", about=about)
    if chosen:
        in_context(run, gold, rows.iloc[values.index(chosen)], cell["id"].tolist())


def _arithmetic(run: Run, model: str, gold: str, predicted: str, n: int, key: str) -> None:
    if not (weights := _weights(run, model, gold, predicted)):
        shell.lacks(f"This run has no explanations for **{shell.md(model)}**, only predictions.")
        return
    (features, parts), colour = weights, palette.colours(run.labels)[predicted]
    rival = "the runner-up" if gold == predicted else gold
    about = {"Model": model, "True": gold, "Predicted": predicted}
    left, right = st.columns([5, 4], gap="medium")
    with left:
        picker(
            "The features that drive this cell",
            [
                Column(f"Most often for {predicted}", kind="wrap"),
                Column(f"Of {n:,} {shell.unit(run, model, n)}", 26, "bar"),
                Column("Adds", 13, "number", "Its mean log-odds where it is listed", lesser=True),
                Column("", 13),
            ],
            [
                [
                    feature_cell(row["family"], row["feature"]),
                    Cell(f"{row['items']:,}", colour, row["share"]),
                    signed(row["mean"]),
                    search_cell(row["family"], row["feature"]),
                ]
                for row in features.head(_LISTED).to_dict("records")
            ],
            key=f"{key}-features",
        )
        with download_row():
            shell.csv_button(features, f"{key}-features", about=about)
    with right:
        shell.show_chart(
            waterfall(parts, predicted, rival, [*run.labels, "the runner-up"]),
            f"{key}-families",
            "Each family's mean part of the log-odds in this cell",
            data=parts,
            about=about,
        )
    st.caption(
        "These are exact weights, and were not tested. The table counts how often a feature is "
        f"among a prediction's ten strongest for {shell.md(predicted)} against {shell.md(rival)}, "
        f"and the chart has the mean log-odds by family. {ABOUT_BIAS}"
    )
