"""Languages: what gives an L1 away, to the model or in a contrast with another."""

from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import shell
from dashboard.components.concordance import concordance, search_link
from dashboard.components.contrast import contrast
from dashboard.components.feature_words import feature_cell
from dashboard.components.picker import Cell, Column, paged, picker
from dashboard.shell.display import download_row
from dashboard.shell.navigation import PAGES
from nli_core.analysis.features.markers import by_gap_in_use, markers_of, training_writers, usage
from nli_core.charts import palette
from nli_core.charts.features import usage_bars
from nli_core.features.catalogue import FAMILIES, describe
from nli_core.run import Run

BEST, ALL = "The best of each family", "All families"
BY_USE, BY_WEIGHT = "Gap in use", "Weight in the model"
MODEL, CONTRAST = "The model's signs", "Contrast"
PAGE = 10


@shell.per_run
def writers_of(run: Run) -> dict[str, int]:
    return training_writers(run.essays, split=run.info["evaluation"].get("kind") == "split")


def chosen_markers(own: pd.DataFrame) -> pd.DataFrame:
    titles = {FAMILIES[key].title: key for key in FAMILIES if (own["family"] == key).any()}
    view = shell.choose("Features", [BEST, ALL, *titles], "family", width=220)
    order = shell.choose(
        "Order by",
        [BY_USE, BY_WEIGHT],
        "telling",
        width=200,
        help="The run keeps the features that add most to each L1's score in the document model. "
        "Of those, **gap in use** puts first the ones that most of this L1's writers use and "
        "fewest others do. **Weight** also rewards what everyone writes, but this L1 more often.",
    )
    own = by_gap_in_use(own) if order == BY_USE else own
    if view == BEST:
        return own.drop_duplicates("family")
    return own if view == ALL else own[own["family"] == titles[view]]


def cells(marker: dict[Any, Any], colour: str) -> list[Cell | str]:
    name = "a name, so topic rather than transfer" if marker["is_name"] else ""
    counted = FAMILIES[marker["family"]].longest > 0 or marker["family"] == "prompt"
    return [
        feature_cell(marker["family"], marker["feature"], name),
        f"{marker['rank']:,}",
        *(
            Cell(f"{marker[who]:.0%}", shade, marker[who]) if counted else "–"
            for who, shade in (("own", colour), ("others", palette.MUTED))
        ),
    ]


def signs(
    run: Run, markers: pd.DataFrame, label: str, slot: DeltaGenerator, controls: DeltaGenerator
) -> None:
    writers = writers_of(run)
    with controls:
        own = markers_of(markers, label, writers)
        listed = chosen_markers(own)
    if listed.empty:
        shell.lacks(f"No feature speaks for {shell.md(label)} in this run.")
        return
    worded = by_gap_in_use(own[[FAMILIES[family].longest > 0 for family in own["family"]]])
    for best in worded.head(1).to_dict("records"):
        with slot:
            sign = describe(best["family"], best["feature"])
            shell.answer(
                f"The most telling sign of **{shell.md(label)}** is **{shell.md(sign)}**: "
                f"{best['own']:.0%} of its {writers[label]:,} writers use it, against "
                f"{best['others']:.0%} of the others."
            )

    values = listed["feature_id"].astype(str).tolist()
    asked = shell.remembered("feature", values)
    place = values.index(asked) if asked else 0
    marker = listed.iloc[place]
    left, right = st.columns([3, 2], gap="medium")
    with left:
        table = st.container()
        with download_row():
            rows = paged(
                len(listed), PAGE, key=f"markers-{hash(tuple(values))}", showing=place, url="page"
            )
            shell.csv_button(own.drop(columns="examples"), "markers")
        with table:
            colour = palette.colours(run.labels)[label]
            picker(
                f"The most telling features of {label}",
                [
                    Column("Feature", kind="wrap"),
                    Column(
                        "Rank", 10, "number", "By weight, among all this L1's features", lesser=True
                    ),
                    Column(f"{label} writers", 20, "bar"),
                    Column("Other writers", 20, "bar"),
                ],
                [cells(row, colour) for row in listed.iloc[rows].to_dict("records")],
                key="markers",
                values=values[rows],
                selected=values[place],
                on_pick=lambda value: shell.update(feature=value),
            )
    words = shell.md(describe(marker["family"], marker["feature"]))
    with right:
        st.markdown(f"**Who uses** {words}")
        if marker["family"] == "measure":
            st.caption("Every essay has this measure, so there are no users to count.")
        else:
            users = usage(marker, writers)
            shell.show_chart(
                usage_bars(users, run.labels),
                "feature-usage",
                "The share of each L1's writers who use the feature",
                data=users,
            )
        st.caption(
            "Counts are of the writers that the model was trained on, with 95% intervals. These "
            "features were picked for standing out among them, so expect smaller gaps elsewhere."
        )
    st.subheader("In context", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"{shell.md(label)} writers using {words}")
        search_link(marker["family"], marker["feature"])
    # Finding a feature loads the parser, which merely opening the page should not wait for.
    if asked or not run.texts():
        ids = list(marker["examples"])
        concordance(run, "document", marker["family"], marker["feature_id"], ids, key="marker")
    else:
        st.button(
            "Show this feature in the essays",
            icon=":material/format_quote:",
            key="show-context",
            on_click=lambda: shell.update(feature=values[place]),
        )


def page(run: Run) -> None:
    answer, markers = st.container(), run.table("markers")
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        label = shell.choose("L1", run.labels, "l1", width=160)
        if markers is not None and shell.value("other") and not shell.value("view"):
            shell.update(view=CONTRAST)  # A link that names two L1s means their contrast.
        view = CONTRAST if markers is None else shell.switch("Show", [MODEL, CONTRAST], "view")
    if markers is not None and view == MODEL:
        signs(run, markers, label, answer, controls)
        return
    contrast(run, label, answer, controls)
    if markers is None:
        shell.lacks(
            "This run has no **document** model of its own, so it cannot show the signs that a "
            "model weighs. Train a run with that model on the Data page to see them."
        )


run = shell.current_run()
shell.header(PAGES["languages"].question)
page(run)
