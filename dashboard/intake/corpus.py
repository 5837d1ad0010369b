"""An uploaded corpus, and what was understood of it."""

from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.picker import Cell, Column, paged, picker
from dashboard.intake import file_fields, making, shelf
from dashboard.intake.form import WIDE_FIELD, Form
from dashboard.intake.notices import show_error, show_notes
from dashboard.shell import md
from dashboard.shell.fields import FIELDS, NONE
from nli_core.annotate.choosing import check_language
from nli_core.corpus import Corpus, ReadOptions, Source, read_corpus, summarise
from nli_core.corpus.columns import CORPUS_ROLES, understood
from nli_core.corpus.formats import tables
from nli_core.corpus.formats.files import open_files
from nli_core.corpus.types import CORPUS_COLUMN, SkippedRow
from nli_core.errors import L1LensError
from nli_core.formatting.wording import counted, listed
from nli_core.languages import family_of, normalise_label

_OPENING = 200
_FIRST_ESSAYS = 5
_PAGE = 10
_MAIN_ROLES = ("text", "l1", "writer")
_SEVERAL = "Each file is a corpus of its own"
_SEVERAL_HELP = "Each then keeps its writers, prompts and levels. Otherwise the tables are stacked."
_GUIDE = """
- **A table** (CSV, Excel, JSON Lines or Parquet) with one essay in each row, and columns for the
  text and the L1. Tables with the same columns are stacked, and one of metadata can be joined.
- **A zip or tar archive** with a folder of text, Word or PDF files for each L1.
- **A published corpus** as it comes: TOEFL11, the 2013 and 2017 shared tasks, CLC FCE, PELIC,
  MERLIN or KUPA-KEYS.
- **Several corpora**, of any of these kinds, to train on together or to test on each other.
"""


def corpus_intake(busy: bool) -> str | None:
    """Draw the corpus part of the page. Returns the page's answer, once there is an upload."""
    form = Form.of("corpus")
    if not form.files:
        form.uploader("Tables, or an archive", form.add, accept_multiple_files=True)
        st.markdown(_GUIDE)
        st.caption(
            "Limits: 200 MB per upload, 2 GB unpacked, 100,000 characters per essay, 100 labels. "
            "The upload goes only to the machine that serves this page."
        )
        shelf.offer_shipped_essays()
        return None
    row = file_fields.files_row(form)
    with row.popover("Add files", icon=":material/add:", type="tertiary"):
        form.uploader("Further tables or archives", form.add, accept_multiple_files=True)
    if len(form.files) > 1 and all(name.lower().endswith(tables.SUFFIXES) for name in form.files):
        with row:
            form.settings.ask(st.toggle, "several", False, label=_SEVERAL, help=_SEVERAL_HELP)
    names = _tables(form)
    result = form.kept("corpus", lambda: form.on_disk(_read))
    st.header("1. Check what was understood", anchor=False)
    with st.container(horizontal=True):
        file_fields.column_fields(form, result, _MAIN_ROLES)
        form.reading.pick(
            "language",
            {"Assume English": None} | {normalise_label(c): c for c in making.pipelines()},
            getattr(result, "language", None),
            help="The language of the essays. The server's host can add parsers for others.",
        )
    with st.container():
        if isinstance(result, L1LensError):
            show_error(result)
        else:
            _show_corpus(result)
        file_fields.offer_corrections(form, result)
        file_fields.document_fields(form, result)
    with st.container(gap="xsmall"):
        file_fields.spellings(form, result)
        _skipped(form, result)
        _other_columns(form, result)
        _join(form, result, names)
        lesser = [role.name for role in CORPUS_ROLES if role.name not in _MAIN_ROLES]
        file_fields.more_fields(form, result, lesser, names)
    if isinstance(result, L1LensError):
        return file_fields.UNUSABLE
    st.header("2. Make a run", anchor=False)
    making.make_run(form, result, busy)
    return _sentence(result)


def _read(source: Source, options: dict[str, Any]) -> Corpus:
    corpus = read_corpus(source, ReadOptions(**options))
    with understood(header=corpus.header, columns=corpus.columns):
        check_language(corpus, options.get("language"))
    return corpus


def _tables(form: Form) -> list[str]:
    """The upload's tables, if several. Only these are joined by name: another could be a path."""

    def names(path: str, _: object) -> list[str]:
        with open_files(Path(path)) as files:
            return files.with_suffix(*tables.SUFFIXES)

    found = [] if form.several else form.kept("tables", lambda: form.on_disk(names))
    found = [] if isinstance(found, L1LensError) or len(found) < 2 else found
    if form.reading.get("join") and form.reading["join"] not in found:
        st.toast(f"{md(form.reading['join'])} is gone, so nothing is joined.", duration="long")
        form.set_join([])
    return found


def _sentence(corpus: Corpus) -> str:
    summary, skipped = summarise(corpus), sum(corpus.skipped.values())
    sentence = f"The upload has **{counted(summary['essays'], 'essay')}**"
    if corpus.writers_known:
        sentence += f" by {counted(summary['writers'], 'writer')},"
    sentence += f" in **{counted(len(summary['labels']), 'L1')}**"
    if corpus.parts:
        sentence += f", from {len(corpus.parts)} corpora"
    if skipped:
        sentence += f"; {skipped:,} more {'was' if skipped == 1 else 'were'} skipped"
    return f"{sentence}."


def _show_corpus(corpus: Corpus) -> None:
    essays = pd.DataFrame(
        [(e.l1, e.text[:_OPENING], e.id, e.writer, e.split) for e in corpus.essays],
        columns=["L1", "Text", "Id", "Writer", "Split"],
    )
    labels = essays.groupby("L1").agg(Essays=("Id", "size"), Writers=("Writer", "nunique"))
    labels = labels.sort_values("Essays", ascending=False, kind="stable").reset_index()
    if corpus.parts:
        _corpora(corpus, essays)
    by_label, first = st.tabs(["L1s", "First essays"])
    with by_label, st.container(gap=None):
        labels["Family"] = [family_of(label) for label in labels["L1"]]
        most = labels["Essays"].max()
        part = paged(len(labels), 2 * _PAGE, key=f"l1s-page-{len(labels)}")
        picker(
            "Essays by L1",
            [Column("L1", 35), Column("Essays", kind="bar"), Column("Writers", 22, "number")],
            [
                [l1, Cell(f"{n:,}", size=n / most), f"{writers:,}" if corpus.writers_known else "?"]
                for l1, n, writers, _ in labels[part].to_numpy().tolist()
            ],
            key="l1s",
        )
        with shell.display.download_row():
            shell.csv_button(labels, "l1s")
    with first:
        picker(
            "The first essays",
            [Column("Id", 12), Column("L1", 14), Column("Writer", 12), Column("Text", kind="wrap")],
            essays[["Id", "L1", "Writer", "Text"]].head(_FIRST_ESSAYS).to_numpy().tolist(),
            key="first-essays",
        )

    facts = []
    split = essays["Split"].value_counts().to_dict()
    if split:
        parts = listed([f"{n:,} {part}" for part, n in split.items()])
        facts.append(f"The corpus has its own split, {parts}; only the test part is reported.")
    corrected = sum(essay.correction is not None for essay in corpus.essays)
    if corrected:
        facts.append(f"There are corrections for {counted(corrected, 'essay')}.")
    for known in corpus.parts.values() or [corpus]:
        if known.licence:
            facts.append(f"Recognised as {known.name} ({known.licence}). {known.description}")
    show_notes([*facts, *corpus.notes])


def _corpora(corpus: Corpus, essays: pd.DataFrame) -> None:
    """What each of several corpora brings, and which L1s no other has."""
    names = pd.Series([dict(essay.kept)[CORPUS_COLUMN] for essay in corpus.essays])
    alone = names.groupby(essays["L1"]).transform("nunique") == 1
    rows: list[list[Cell | str]] = []
    for name, part in corpus.parts.items():
        own = essays[names == name]
        used = ", ".join(f"{FIELDS[f'{r}_column']}: {c}" for r, c in part.columns.items())
        rows.append(
            [
                Cell(name, note=used),
                f"{len(own):,}",
                f"{own['Writer'].nunique():,}" if part.writers_known else "not known",
                listed(own["L1"][alone].value_counts().index, 3) or "none",
            ]
        )
    numbers = [Column(title, 14, "number") for title in ("Essays", "Writers")]
    columns = [Column("Corpus", kind="wrap"), *numbers, Column("L1s that only it has", 30, "wrap")]
    picker("The corpora", columns, rows, key="corpora")


def _skipped(form: Form, result: Corpus | L1LensError) -> None:
    if isinstance(result, L1LensError) or not result.skipped:
        return
    reasons = listed([f"{n:,} ({md(reason)})" for reason, n in result.skipped.items()], 3)
    with file_fields.fold(form, "skipped", f"Skipped rows · {reasons}", "playlist_remove"):
        rows = result.skipped_rows
        part = paged(len(rows), _PAGE, key=f"skipped-page-{form.changes}-{len(rows)}")
        several = len({row.file for row in rows}) > 1
        picker(
            "Each skipped row, and why",
            [Column("Where", 30, "wrap"), Column("Why", kind="wrap"), Column("Value", kind="wrap")],
            [[_where(row, several), row.reason, row.value] for row in rows[part]],
            key="skipped-rows",
        )
        with shell.display.download_row():
            shell.csv_button(lambda: pd.DataFrame(rows).convert_dtypes(), "skipped-rows")


def _where(row: SkippedRow, several: bool) -> Cell:
    if row.row is None:
        return Cell(row.file)
    details = [row.file] if several else []
    if row.line not in (None, row.row):
        details.append(f"line {row.line}")
    return Cell(f"Row {row.row}", note=", ".join(details))


def _other_columns(form: Form, result: Corpus | L1LensError) -> None:
    kept = form.reading.get("keep_columns") or []
    others = list(dict.fromkeys([*getattr(result, "other_columns", []), *kept]))
    if not others:
        return
    label = f"Other columns · {listed(list(map(md, others)), 4)}: {len(kept) or 'none'} kept"
    with file_fields.fold(
        form, "others", label, "view_column", file_fields.calls_for(result, ["keep_columns"])
    ):
        form.reading.ask(
            st.multiselect, "keep_columns", [], options=others, placeholder="None is kept"
        )
        st.caption(
            "A kept column can filter and split the results on Errors and Search. It is stored "
            "in the run, so leave out names and whatever else is personal."
        )


def _join(form: Form, result: Corpus | L1LensError, names: list[str]) -> None:
    joined = form.join[0] if form.join else form.reading.get("join")
    label = f"{FIELDS['join']} · {md(joined) if joined else 'none joined'}"
    needed = isinstance(result, L1LensError) and file_fields.calls_for(result, ["join", "join_on"])
    with file_fields.fold(form, "join", label, "join_left", needed):
        st.caption(
            "A second table, such as one row for each student with an L1 and an age. Its columns "
            "are added to the essays, matched on a column that both have."
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if names and not form.join:
                choices = {NONE: None} | {name: name for name in names}
                form.reading.pick("join", choices, label="An uploaded table", width=WIDE_FIELD)
            if joined:
                shared = [*getattr(result, "shared_columns", []), form.reading.get("join_on")]
                form.reading.pick(
                    "join_on",
                    {file_fields.AUTOMATIC: None} | {name: name for name in shared if name},
                    accept_new_options=True,
                    width=WIDE_FIELD,
                    help="Where the tables name it differently, type both, as in student=id.",
                )
                st.button("Do not join", on_click=form.set_join, args=([],))
        if not joined:
            form.uploader("A table to join", form.set_join, label_visibility="collapsed")
