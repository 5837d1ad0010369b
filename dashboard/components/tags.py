"""The owner's tags and notes: the boxes of an opened essay, and the counts by cell.

Everything that a page shows of them comes through this module, which gives a visitor nothing.
"""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.picker import Cell, Column, paged, picker
from nli_core.analysis.mistakes.tagged import counts_by_cell, tag_names
from nli_core.charts import palette
from nli_core.errors import L1LensError
from nli_core.formatting.wording import counted
from nli_core.run import Run
from nli_core.runs.tag_file import tags_path
from nli_core.runs.tags import Annotation, read_annotations, save_edit

_CELLS_PER_PAGE = 15
_ONE_LINE = 60
_LEAST_HEIGHT = 68


def tags_by_essay(run: Run) -> dict[str, list[str]]:
    """Each tagged essay's tags. They change while the run does not, so do not cache them."""
    if not shell.is_owner():
        return {}
    try:
        annotations, _ = read_annotations(run)
    except L1LensError:  # The opened essay and the counts say what is wrong with the file.
        return {}
    return _tags_only(annotations)


def _tags_only(annotations: dict[str, Annotation]) -> dict[str, list[str]]:
    return {essay_id: list(own.tags) for essay_id, own in annotations.items() if own.tags}


def _read_and_warn(run: Run) -> dict[str, Annotation]:
    annotations, warning = read_annotations(run)
    if warning:
        st.warning(shell.md(warning), icon=":material/warning:")
    return annotations


def tag_editor(run: Run, essay_id: str) -> None:
    """Draw the boxes for an essay's tags and note, which save each change at once."""
    if not shell.is_owner():
        return
    with shell.messages():
        _save_edits()
    if _unsaved_edits():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Your last change waits in this tab until it is saved.", width="content")
            st.button("Try saving again", icon=":material/save:")
            st.button("Discard it", type="tertiary", on_click=_unsaved_edits().clear)
        return
    with shell.messages():
        annotations = _read_and_warn(run)
        saved = annotations.get(essay_id, Annotation())
        # A box gets a new key when its saved value changes, and so never shows an older one.
        tags_key = f"tags-{hash((run.path, essay_id, saved.tags)):x}"
        note_key = f"note-{hash((run.path, essay_id, saved.note)):x}"
        left, right = st.columns([9, 11], gap="small")
        left.multiselect(
            "Tag this essay",
            tag_names(_tags_only(annotations)),
            saved.tags,
            key=tags_key,
            on_change=partial(_on_tags, run, essay_id, saved, tags_key),
            placeholder="Type a tag, then Enter",
            accept_new_options=True,
            select_all=False,
            help=f"Saved as you go, in {shell.md(tags_path(run.path))}. Errors filters by them "
            "and counts them. Visitors see neither tags nor notes.",
        )
        is_long = len(saved.note) > _ONE_LINE or "\n" in saved.note
        right.text_area(
            "Your note",
            saved.note,
            height="content" if is_long else _LEAST_HEIGHT,
            key=note_key,
            on_change=partial(_on_note, run, essay_id, saved, note_key),
            placeholder="Saved when you leave the box",
        )


def _on_tags(run: Run, essay_id: str, saved: Annotation, key: str) -> None:
    _submit(run, essay_id, saved, replace(saved, tags=tuple(shell.widget_value(key))))


def _on_note(run: Run, essay_id: str, saved: Annotation, key: str) -> None:
    _submit(run, essay_id, saved, replace(saved, note=shell.widget_value(key)))


def _submit(run: Run, essay_id: str, before: Annotation, after: Annotation) -> None:
    _unsaved_edits().append(partial(save_edit, run, essay_id, before, after))
    try:
        _save_edits()
    except L1LensError:  # The editor tries again and shows the cause, but it may just have closed.
        st.toast(f"Your change to essay {shell.md(essay_id)} is not saved yet.", duration="long")


def _unsaved_edits() -> list[partial[None]]:
    """Edits wait here while the file cannot be written, as when a spreadsheet has it open."""
    return shell.private("unsaved tags", list)


def _save_edits() -> None:
    edits = _unsaved_edits()
    while edits:
        edits[0]()
        del edits[0]


def tag_counts(run: Run, model: str) -> None:
    """Draw how often each tag was given in each cell of a model's confusion matrix."""
    if not shell.is_owner():
        return
    st.header("Your tags by cell", anchor=False)
    with shell.messages():
        annotations = _read_and_warn(run)
        counts = counts_by_cell(run.predictions(model), _tags_only(annotations))
        if counts.empty:
            st.caption("No held-out essay has a tag yet. Open one from any list to tag it.")
        else:
            _draw_counts(run, model, counts)
        if annotations:
            st.caption(
                f"Tags and notes are kept in {shell.md(tags_path(run.path))}, which you can "
                "edit in a spreadsheet."
            )


def _draw_counts(run: Run, model: str, counts: pd.DataFrame) -> None:
    colours, rows = palette.colours(run.labels), []
    for _, cell in counts.groupby(["gold", "predicted"], sort=False):
        first = cell.iloc[0]
        pairs = zip(cell["tag"], cell["count"], strict=True)
        filters = {
            "true": first["gold"],
            "taken_for": first["predicted"],
            "tags": list(cell["tag"]),
        }
        essays = shell.address("errors", {"model": model, "result": "All", **filters})
        rows.append(
            [
                Cell(first["gold"], colours.get(first["gold"])),
                Cell(first["predicted"], colours.get(first["predicted"])),
                Cell(f"{first['tagged']:,} of {first['essays']:,}", link=essays),
                Cell(" · ".join(f"{tag} ({count:,})" for tag, count in pairs)),
            ]
        )
    columns = [
        Column("True L1", 16),
        Column("Taken for", 16),
        Column("Tagged", 12, "number", "The cell’s essays that have any tag"),
        Column("Tags (essays)", kind="wrap"),
    ]
    wide, about = _column_per_tag(counts), {"Model": model}
    caption = f"Tags of {counted(wide.iloc[-1, 3], 'essay')}, by true and predicted L1."
    table = st.container()
    with shell.download_row():
        page = paged(len(rows), _CELLS_PER_PAGE, key=f"tag-counts-page-{len(rows)}")
        shell.latex_button(wide, "tag-counts", caption, about)
        shell.csv_button(counts, "tag-counts", about=about)
        shell.csv_button(run.tags, "tags", "All tags and notes")
    with table:
        picker("Your tags by cell", columns, rows[page], key="tag-counts")


def _column_per_tag(counts: pd.DataFrame) -> pd.DataFrame:
    """The counts as a paper prints them: a row for each cell, and the totals last."""
    tags = counts.groupby("tag")["count"].sum().sort_values(ascending=False, kind="stable").index
    rows = []
    for _, cell in counts.groupby(["gold", "predicted"], sort=False):
        by_tag = cell.set_index("tag")["count"].reindex(tags, fill_value=0)
        rows.append([*cell.iloc[0][["gold", "predicted", "essays", "tagged"]], *by_tag])
    totals = [sum(column) for column in list(zip(*rows, strict=True))[2:]]
    rows.append(["Total", "", *totals])
    return pd.DataFrame(rows, columns=["True L1", "Taken for", "Essays", "Tagged", *tags])
