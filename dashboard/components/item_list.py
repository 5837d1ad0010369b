"""One page of held-out essays or sentences, and under it the one that is open."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.feature_words import excerpt
from dashboard.components.held_out import held_out
from dashboard.components.picker import Cell, Column, paged, picker
from dashboard.components.tags import tags_by_essay
from dashboard.shell.display import About
from nli_core.analysis.mistakes.filters import with_text
from nli_core.analysis.mistakes.tagged import Tags
from nli_core.charts import palette
from nli_core.run import Run

PAGE = 10


def item_list(
    run: Run,
    model: str,
    rows: pd.DataFrame,
    *,
    key: str,
    extra: Sequence[str] = (),
    among: Sequence[str] | None = None,
    about: About = None,
    change: str | None = None,
) -> None:
    """Draw a list of predictions, any of which can be opened.

    The open row is in the URL as `item` and `sentence`, and shows while it is in the list.

    Parameters
    ----------
    run : Run
        The run that holds the predictions.
    model : str
        The model that made them.
    rows : DataFrame
        Some rows of `run.predictions(model)`, in the order to list them.
    key : str
        The list's name on its page. It downloads as `<key>.csv`.
    extra : sequence of str, optional
        Further columns of `rows` to show.
    among : sequence of str, optional
        The L1s among which the answers were chosen again. So are those of the open essay.
    about : mapping, optional
        The choices that made this list, for its download.
    change : str, optional
        The name of a change. An essay opens with it applied, before and after.
    """
    tags, essay_id = tags_by_essay(run), shell.linked_essay(run)
    rows = _keep_open_row(rows, essay_id, tags, (run.stamp, model, key, str(about)))
    if rows.empty:
        st.caption(f"There are no {shell.unit(run, model)} to list.")
        return
    if not rows["id"].isin(tags.keys()).any():
        tags = {}  # An empty column would only crowd the text.
    opened = _open_place(rows, essay_id)
    table = st.container()
    with shell.download_row():
        page = paged(len(rows), PAGE, key=f"{key}-{_digest(rows)}", showing=opened, url="page")
        if opened is None:
            st.caption("Select a row to open it.", width="content")
        shell.csv_button(partial(with_text, rows, run.texts()), key, about=about)
    records = rows.iloc[page].to_dict("records")
    current = None if opened is None else rows.iloc[opened]
    with table:
        picker(
            shell.unit(run, model).capitalize(),
            _columns(run, model, extra, tags),
            [_cells(run, row, extra, tags) for row in records],
            key=f"{key}-rows",
            values=[_row_value(row) for row in records],
            selected=None if current is None else _row_value(current),
            on_pick=partial(_open, run),
        )
    if opened is None or current is None:
        shell.offer_text(run, f"{key}-text")
        return
    with st.container(border=True):
        sentence = _sentence_index(run, model, current)
        buttons = partial(_step_buttons, run, rows, opened, key)
        held_out(run, current["id"], model, sentence, among=among, change=change, buttons=buttons)


def _keep_open_row(
    rows: pd.DataFrame, essay_id: str | None, tags: Tags, choices: tuple[str, ...]
) -> pd.DataFrame:
    """Keep the open essay in a list that is filtered by tag, though tagging it takes it out."""
    last: dict[str, Any] = shell.private("open row", dict, choices)
    if essay_id is None:
        last.clear()
    elif (rows["id"] == essay_id).any():
        last.update(id=essay_id, tags=tags.get(essay_id), rows=rows)
    elif last.get("id") == essay_id and last["tags"] != tags.get(essay_id):
        return last["rows"]
    return rows


def _step_buttons(run: Run, rows: pd.DataFrame, place: int, key: str) -> None:
    def step(by: int) -> None:
        _open(run, _row_value(rows.iloc[place + by]))
        shell.update(page=None)  # The list turns to the page of the open row.

    with st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall"):
        st.caption(f"{place + 1:,} of {len(rows):,}", width="content")
        st.button(
            "Previous",
            key=f"{key}-previous",
            on_click=partial(step, -1),
            disabled=place == 0,
        )
        st.button(
            "Next",
            key=f"{key}-next",
            on_click=partial(step, 1),
            disabled=place == len(rows) - 1,
        )
        st.button(
            "Close the essay",
            key=f"{key}-close",
            on_click=partial(shell.update, item=None, sentence=None),
            type="tertiary",
        )


def _sentence_index(run: Run, model: str, row: pd.Series) -> int | None:
    """A row's place among its model's sentences of that essay. A whole essay's `index` is -1."""
    if row["index"] < 0:
        return None
    rows = run.predictions(model)
    indices = rows.loc[rows["id"] == row["id"], "index"]
    return int(indices.between(0, row["index"] - 1).sum())


def _row_value(row: Any) -> str:
    return f"{row['index']}:{row['id']}"


def _open(run: Run, row_value: str) -> None:
    index, essay_id = row_value.split(":", 1)
    number = int(index) + 1 if int(index) >= 0 else None
    shell.update(item=shell.essay_link_name(run, essay_id), sentence=number, taught_by=None)


def _open_place(rows: pd.DataFrame, essay_id: str | None) -> int | None:
    """The place of the row that the URL names. It counts sentences from 1, as the page does."""
    if essay_id is None:
        return None
    places = np.flatnonzero(rows["id"] == essay_id)
    for place, index in zip(places, rows["index"].to_numpy()[places], strict=True):
        if index < 0 or str(index + 1) == shell.value("sentence"):
            shell.remembered("sentence", [str(index + 1)])
            return int(place)
    for key in ("item", "sentence"):
        shell.remembered(key, [])
    return None


def _digest(rows: pd.DataFrame) -> str:
    """Changes with the rows and their order, so that a new list starts at its first page."""
    sample = rows.iloc[:: max(len(rows) // 200, 1)]
    return f"{len(rows)}-{hash((*sample['id'], *sample['index'])):x}"


def _columns(run: Run, model: str, extra: Sequence[str], tags: Tags) -> list[Column]:
    names = [shell.unit(run, model, 1).capitalize(), "True L1", "Taken for"]
    columns = [Column(name, 13) for name in names]
    columns.append(Column("Confidence", 10, "number"))
    columns += [Column(name, 13) for name in extra]
    columns.append(Column("Tokens", 7, "number", lesser=True))
    if tags:
        columns.append(Column("Tags", 14))
    if run.texts():
        columns.append(Column("Text"))
    return columns


def _cells(run: Run, row: Mapping[Any, Any], extra: Sequence[str], tags: Tags) -> list[Cell | str]:
    colours = palette.colours(run.labels)
    name, text = row["id"], run.texts().get(row["id"], "")
    if row["index"] >= 0:
        name = f"{row['index'] + 1} in {name}"
        text = text[int(row["start"]) : int(row["end"])]
    words = [_as_text(row[column]) for column in ("gold", "predicted", *extra)]
    gold, predicted, *further = (Cell(word, colours.get(word)) for word in words)
    cells: list[Cell | str] = [
        name,
        gold,
        predicted,
        "–" if pd.isna(row["confidence"]) else f"{row['confidence']:.0%}",
        *further,
        "–" if pd.isna(row["n_tokens"]) else f"{row['n_tokens']:,.0f}",
    ]
    if tags:
        cells.append(", ".join(tags.get(row["id"], [])))
    if run.texts():
        cells.append(excerpt(text))
    return cells


def _as_text(value: Any) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:.2f}" if isinstance(value, float) else str(value)
