"""One page of held-out essays or sentences, and under it the one that is open."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.feature_words import excerpt
from dashboard.components.held_out import held_out
from dashboard.components.picker import Cell, Column, paged, picker
from dashboard.shell.display import About
from nli_core.analysis.mistakes.filters import with_text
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
) -> None:
    """List some of `run.predictions(model)` in their order, with the columns `extra` as well.

    They download as `key`.csv. The open row is in the URL as `item` and `sentence`, and shows while
    it is among `rows`. Where their answers were chosen again `among` some L1s, its are too.
    """
    if rows.empty:
        st.caption(f"There are no {shell.unit(run, model)} to list.")
        return
    opened = _opened(rows)
    table = st.container()
    with shell.download_row():
        page = rows.iloc[
            paged(len(rows), PAGE, key=f"{key}-{_digest(rows)}", showing=opened, url="page")
        ]
        if opened is None:
            st.caption("Select a row to open it.", width="content")
        else:
            close = partial(shell.update, item=None, sentence=None)
            st.button(
                "Close the essay", key=f"{key}-close", icon=":material/close:", on_click=close
            )
        shell.csv_button(partial(with_text, rows, run.texts()), key, about=about)
    records = page.to_dict("records")
    current = None if opened is None else rows.iloc[opened]
    with table:
        picker(
            shell.unit(run, model).capitalize(),
            _columns(run, model, extra),
            [_cells(run, row, extra) for row in records],
            key=f"{key}-rows",
            values=[_value(row) for row in records],
            selected=None if current is None else _value(current),
            on_pick=_open,
        )
    if current is None:
        shell.offer_text(run, f"{key}-text")
        return
    with st.container(border=True):
        held_out(run, current["id"], model, _sentence(run, model, current), among=among)


def _sentence(run: Run, model: str, row: pd.Series) -> int | None:
    """A row's place among its model's sentences of that essay."""
    if row["index"] < 0:
        return None
    rows = run.predictions(model)
    return int(rows.loc[rows["id"] == row["id"], "index"].between(0, row["index"] - 1).sum())


def _value(row: Any) -> str:
    return f"{row['index']}:{row['id']}"


def _open(value: str) -> None:
    index, essay_id = value.split(":", 1)
    shell.update(item=essay_id, sentence=int(index) + 1 or None)


def _opened(rows: pd.DataFrame) -> int | None:
    """The place of the row that the URL names. It counts sentences from 1, as the page does."""
    essay_id = shell.value("item")
    if essay_id is None:
        return None
    places = np.flatnonzero((rows["id"] == essay_id).to_numpy(bool))
    for place, index in zip(places, rows["index"].to_numpy()[places], strict=True):
        if index < 0 or str(index + 1) == shell.value("sentence"):
            shell.remembered("item")
            shell.remembered("sentence", [str(index + 1)])
            return int(place)
    for key in ("item", "sentence"):
        shell.remembered(key, [])
    return None


def _digest(rows: pd.DataFrame) -> str:
    """Changes with the rows and their order, so that a new list starts at its first page."""
    sample = rows.iloc[:: max(len(rows) // 200, 1)]
    return f"{len(rows)}-{hash((*sample['id'], *sample['index'])):x}"


def _columns(run: Run, model: str, extra: Sequence[str]) -> list[Column]:
    names = [shell.unit(run, model, 1).capitalize(), "True L1", "Taken for", *extra]
    columns = [Column(name, 13) for name in names]
    columns += [Column("Confidence", 10, "number"), Column("Tokens", 7, "number", lesser=True)]
    return [*columns, Column("Text")] if run.texts() else columns


def _cells(run: Run, row: dict[Any, Any], extra: Sequence[str]) -> list[Cell | str]:
    colours = palette.colours(run.labels)
    text, name = run.texts().get(row["id"], ""), row["id"]
    if row["index"] >= 0:
        text, name = text[int(row["start"]) : int(row["end"])], f"{row['index'] + 1} in {name}"
    words = [_text(row[column]) for column in ("gold", "predicted", *extra)]
    return [
        name,
        *(Cell(word, colours.get(word)) for word in words),
        "–" if pd.isna(row["confidence"]) else f"{row['confidence']:.0%}",
        "–" if pd.isna(row["n_tokens"]) else f"{row['n_tokens']:,.0f}",
        *([excerpt(text)] if run.texts() else []),
    ]


def _text(value: Any) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:.2f}" if isinstance(value, float) else str(value)
