"""The features that weigh most for an L1 in the document model. Nothing here was tested."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import shell
from dashboard.components.feature_words import search_cell
from dashboard.components.l1_reasons import in_context
from dashboard.components.picker import Cell, Column, paged, picker
from dashboard.shell.display import download_row
from nli_core.analysis.features.top_features import drop_repeats
from nli_core.charts import palette
from nli_core.features.catalogue import FAMILIES, describe
from nli_core.run import Run

_PAGE = 10


def markers(run: Run, label: str, answer: DeltaGenerator, controls: DeltaGenerator) -> None:
    """The view. Its sentence goes in `answer`, and its control after those in `controls`."""
    if (every := run.table("markers")) is None:
        return
    own = every[every["l1"] == label].sort_values("rank")
    titles = {FAMILIES[key].title: key for key in FAMILIES if (own["family"] == key).any()}
    if not titles:
        shell.lacks(f"No feature speaks for {shell.md(label)} in this run.")
        return
    with controls:
        family = titles[shell.choose("Features", list(titles), "family", "Words", width=220)]
    with answer:
        shell.answer(
            f"These features add most to the document model's score for **{shell.md(label)}**. "
            "They are its arithmetic, not findings: a model of shuffled labels has such a list too."
        )
    rows = drop_repeats(own[own["family"] == family])
    rows = rows.assign(name=[describe(family, one, examples=False) for one in rows["feature"]])
    rows = rows.drop_duplicates("name")
    values = rows["feature_id"].astype(str).tolist()
    chosen = shell.remembered("feature", values)
    place = values.index(chosen) if chosen else None
    table, colour = st.container(), palette.colours(run.labels)[label]
    with download_row():
        page = paged(len(rows), _PAGE, key=f"markers-{label}-{family}", showing=place, url="rows")
        shell.csv_button(own.drop(columns="examples"), "markers", about={"L1": label})
    with table:
        picker(
            f"The heaviest features of {label}",
            [
                Column("Feature", kind="wrap"),
                Column("Weight", 25, "bar", f"What it adds to the average {label} essay's score"),
                Column("Rank", 10, "number", "Among all this L1's features", lesser=True),
                Column("", 10),
            ],
            [
                [
                    Cell(row["name"], note="a name, so a topic" * row["is_name"]),
                    Cell(
                        f"{row['weight']:.4f}", colour, row["weight"] / float(own["weight"].max())
                    ),
                    f"{row['rank']:,}",
                    search_cell(family, row["feature"]),
                ]
                for row in rows.iloc[page].to_dict("records")
            ],
            key="markers",
            values=values[page],
            selected=chosen,
            on_pick=lambda value: shell.update(feature=value),
        )
    if place is not None:
        in_context(run, label, rows.iloc[place])
