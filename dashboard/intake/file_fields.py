"""The fields that correct how an upload is read, for corpora and predictions alike.

`result` is what was read, or the error that stopped it. Either may know the header and the labels.
"""

from collections.abc import Collection, Sequence

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import shell
from dashboard.intake.form import FIELD_WIDTH, Form
from dashboard.shell import md
from dashboard.shell.fields import FIELDS, NONE, in_page_terms
from nli_core.corpus.labels import COUNTRY
from nli_core.corpus.types import FoundLabel
from nli_core.errors import L1LensError, Message, Option
from nli_core.languages import country_of
from nli_core.options import NO_COLUMN

AUTOMATIC = "Automatic"
UNUSABLE = "This upload cannot be used yet; the message below says why."

_HINTS = {
    "text": "The essays.",
    "l1": "The writer's native language, as a name or a code.",
    "gold": "The right answer.",
    "predicted": "The model's answer.",
    "id": "One for each essay.",
    "writer": "Keeps one person's essays together in folds and in intervals.",
    "prompt": "The task or topic.",
    "level": "The writer's proficiency.",
    "split": "Says train, dev or test. Without one, folds are used.",
    "corrected": "Each essay as a teacher or an examiner corrected it, to study learner errors.",
    "index": "Makes each row a sentence of the essay with that id.",
    "model": "For a table that holds several models.",
}
_ENCODINGS = ["utf-8", "utf-16", "windows-1252", "windows-1250", "windows-1251", "mac-roman"]
_ENCODINGS += [f"windows-{page}" for page in range(1253, 1259)]
_ENCODINGS += ["gb18030", "big5", "shift-jis", "euc-kr"]
_FILE_OPTIONS = ("encoding", "delimiter", "sheet", "table", "min_words")
_MOST_ROWS_UNSCROLLED = 30
_SEPARATORS = {AUTOMATIC: None, "Comma": ",", "Semicolon": ";", "Tab": "tab", "Bar": "|"}


def files_row(form: Form) -> DeltaGenerator:
    """The uploaded files, each a button that removes it. Returns their row."""
    row = st.container(horizontal=True, vertical_alignment="center")
    for name in form.files:
        row.button(
            md(name),
            key=f"{form.kind}-remove-{name}",
            icon=":material/close:",
            icon_position="right",
            help="Remove this file",
            on_click=form.remove,
            args=(name,),
        )
    return row


def fold(form: Form, name: str, label: str, icon: str, needed: bool = False) -> DeltaGenerator:
    """A folded section. It opens when it becomes `needed`, and only the user closes it."""
    key = f"{form.kind}-fold-{name}-{form.several}"
    last_drawn: dict[str, tuple[str, bool]] = shell.private("folds", dict)
    old_label, was_needed = last_drawn.get(key, (label, False))
    last_drawn[key] = label, needed
    if needed and not was_needed:
        shell.set_widget(key, True)
    elif label != old_label:  # To Streamlit it is now another section, which would start closed.
        shell.set_widget(key, shell.widget_value(key, False))
    return st.expander(label, key=key, icon=f":material/{icon}:", on_change="rerun")


def calls_for(result: object, options: Collection[str]) -> bool:
    """Whether the error, or one of the notes, names one of these options."""
    return any(option.name in options for option in _named_options(result))


def _named_options(result: object) -> list[Option]:
    said = [result.message] if isinstance(result, L1LensError) else getattr(result, "notes", [])
    return [part for message in said for part in Message(message).parts if isinstance(part, Option)]


def offer_corrections(form: Form, result: object) -> None:
    """A button that takes the column of corrected essays, where a note has offered one."""

    def take(column: object) -> None:
        form.reading["corrected_column"] = column

    offered = [one.value for one in _named_options(result) if one.name == "corrected_column"]
    for column in dict.fromkeys(filter(None, offered)):
        label = f"Use the corrections in “{md(str(column))}”"
        st.button(label, icon=":material/edit_note:", on_click=take, args=(column,))


def column_fields(form: Form, result: object, roles: Sequence[str]) -> None:
    """A choice of column for each role, showing the one that is in use."""
    header, used = getattr(result, "header", []), getattr(result, "columns", {})
    values: dict[str, str | None] = {AUTOMATIC: None} if getattr(result, "parts", None) else {}
    values |= {NONE: NO_COLUMN} | {column: column for column in header}
    for role in roles:
        option = f"{role}_column"
        if header or form.reading.get(option):
            form.reading.pick(option, values, used.get(role), help=_HINTS.get(role))


def more_fields(form: Form, result: object, roles: Sequence[str], tables: Sequence[str]) -> None:
    """The lesser `roles`, and how the files are read. `tables` are those in the upload."""
    options = [*_FILE_OPTIONS, *(f"{role}_column" for role in roles)]
    used = getattr(result, "columns", {})
    found = [f"{FIELDS[f'{role}_column']}: {md(used[role])}" for role in roles if role in used]
    label = "More columns and file options" + (f" · {', '.join(found)}" if found else "")
    needed = isinstance(result, L1LensError) and calls_for(result, options)
    with fold(form, "more", label, "tune", needed), st.container(horizontal=True):
        column_fields(form, result, roles)
        form.reading.pick("encoding", {AUTOMATIC: None} | {e: e for e in _ENCODINGS})
        form.reading.pick("delimiter", _SEPARATORS)
        form.reading.ask(
            st.text_input,
            "sheet",
            "",
            help="The worksheet of a workbook.",
            placeholder=AUTOMATIC,
            width=FIELD_WIDTH,
        )
        if form.kind == "corpus":
            form.reading.ask(
                st.number_input,
                "min_words",
                None,
                value=None,
                min_value=0,
                help="Shorter essays are skipped.",
                placeholder=AUTOMATIC,
                width=FIELD_WIDTH,
            )
        if tables or form.reading.get("table"):
            choices = {AUTOMATIC: None} | {name: name for name in tables}
            form.reading.pick("table", choices, help="Read only this one of the tables.")


def document_fields(form: Form, result: object) -> None:
    """The choices about what is the writer's own text, where the upload calls for them."""
    if form.reading.get("tracked") or calls_for(result, ["tracked"]):
        choices = {"Choose": None, "Reject them": "reject", "Accept them": "accept"}
        form.reading.pick("tracked", choices, help="Rejecting gives the text as it was written.")
    if form.reading.get("keep_all") or calls_for(result, ["keep_all"]):
        form.reading.tick("keep_all", True, None, help="Also reads what the note says is left out.")


def spellings(form: Form, result: object) -> None:
    """Each spelling of a label and what it became, which the user can change."""
    found: list[FoundLabel] = getattr(result, "found_labels", [])
    mapped: dict[str, str] = form.reading.get("labels") or {}
    if not found and not mapped:
        return
    doubts = [one for one in found if one.remark and one.typed not in mapped]
    counts = {"found": found, "to check": doubts, "changed": mapped}
    facts = [f"{len(those):,} {what}" for what, those in counts.items() if those]
    label = f"{FIELDS['labels']} · {', '.join(facts)}"
    needed = any(one.label for one in doubts) or calls_for(result, ["labels"])
    with fold(form, "labels", label, "spellcheck", needed):
        st.caption("Type over “Becomes” to rename or merge. Empty it to leave those rows out.")
        _editor(form, found, mapped)
        row = st.container(horizontal=True)
        codes = {one.typed: one.label for one in doubts if one.remark == COUNTRY}
        if codes:
            countries = {code: country_of(code) for code in codes}
            main = {code: country.language for code, country in countries.items() if country}
            row.button(
                "Take the countries' languages", on_click=_relabel, args=(form, mapped | main)
            )
            row.button("Keep them as shown", on_click=_relabel, args=(form, mapped | codes))
        if mapped:
            row.button(
                "Undo my changes", icon=":material/undo:", on_click=_relabel, args=(form, {})
            )


def _editor(form: Form, found: list[FoundLabel], mapped: dict[str, str]) -> None:
    def doubtful_and_changed_first(one: FoundLabel) -> tuple[bool, int, str]:
        needs_a_look = bool(one.remark) or one.typed in mapped
        return not needs_a_look, -one.rows, one.typed

    # Streamlit reports edits by position, so another order of rows needs another key.
    found = sorted(found, key=doubtful_and_changed_first)
    typed = tuple(one.typed for one in found)
    key = f"{form.kind}-labels-{form.changes}-{hash(typed)}"
    table = pd.DataFrame(
        {
            "As typed": typed,
            "Becomes": [mapped.get(one.typed, one.label) or None for one in found],
            "Rows": [one.rows for one in found],
            "Remark": [in_page_terms(one.remark) for one in found],
        }
    ).astype({"Becomes": "string"})

    def change() -> None:
        edits = shell.widget_value(key)["edited_rows"].items()
        new = {typed[int(row)]: (cells.get("Becomes") or "").strip() for row, cells in edits}
        form.reading["labels"] = (form.reading.get("labels") or {}) | new

    st.data_editor(
        table if table["Remark"].any() else table.drop(columns="Remark"),
        key=key,
        on_change=change,
        disabled=["As typed", "Rows", "Remark"],
        hide_index=True,
        height="content" if len(found) <= _MOST_ROWS_UNSCROLLED else "auto",
        placeholder="(left out)",
        alt="Each spelling of a label, and what it becomes",
    )


def _relabel(form: Form, labels: dict[str, str]) -> None:
    form.reading["labels"] = labels
    form.changes += 1
