"""Many essays at once: what the class has in common, and a table whose rows open."""

import json
from collections import Counter
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import shell
from dashboard.components.memory import memory_of
from dashboard.components.new_text import answer_for, new_text, track_record
from dashboard.components.patterns import class_patterns
from dashboard.components.picker import Cell, Column, paged, picker
from dashboard.components.uploaded import MOST_FILES, MOST_MEGABYTES, Upload, Uploads
from dashboard.shell.fields import in_page_terms
from nli_core.charts import palette
from nli_core.corpus.formats.documents import FORMATS
from nli_core.corpus.formats.documents.asides import in_words
from nli_core.errors import L1LensError
from nli_core.patterns import library
from nli_core.results import Score
from nli_core.run import Run
from nli_core.scoring.batch import FileResult, results_table, score_file, score_record
from nli_core.scoring.classroom import commonest, identical
from nli_core.scoring.marking import ENGLISH_ONLY, has_patterns, named_l1, with_l1
from nli_core.wording import counted, listed

Results = dict[str, FileResult]
"""By the files' numbers."""

_PAGE = 15
_NAMED = 3
_TRACKED = {"reject": "Read the text before the changes", "accept": "Read it after them"}


def many_files(run: Run, model: str, answer: DeltaGenerator) -> None:
    """The uploader and its results, or else the one that is open. `answer` gets the summary."""
    uploads = shell.private("files", Uploads)
    if opened := shell.remembered("file", list(uploads.files)):
        _one_file(run, model, uploads, opened, answer)
        return
    _uploader(uploads)
    if not uploads.files:
        with answer:
            shell.answer("Add a class’s essays to see what they share, with a sheet for each.")
        track_record(run, model)
        return
    bar, results = st.empty(), {}
    for done, (number, file) in enumerate(uploads.files.items()):
        if not file.scored or file.scored[0] != (run.stamp, model, file.options):
            bar.progress(done / len(uploads.files), f"Scored {done:,} of {len(uploads.files):,}")
        results[number] = _result(run, model, file)
    bar.empty()
    scores = {own.name: own.score for own in results.values() if own.score}
    with answer:
        shell.answer(_summary(scores, len(results), model))
    _faults(uploads, results)
    if alike := "; ".join(map(listed, identical(scores))):
        st.info(f"The same text: {shell.md(alike)}.", icon=":material/file_copy:")
    left, right = st.columns([11, 9], gap="medium")
    with left:
        _all_files(run, model, uploads, results)
    with right:
        st.header("The commonest patterns", anchor=False)
        if not has_patterns(run):
            st.markdown(ENGLISH_ONLY)
        elif scores:
            class_patterns(run, scores)
    track_record(run, model)


def _uploader(uploads: Uploads) -> None:
    key = f"uploader-{uploads.deliveries}"
    # An uploader forgets its files on a change of page, so they move to the session.
    st.file_uploader(
        f"Essays as {FORMATS}: up to {MOST_FILES} files and {MOST_MEGABYTES} MB. None is stored.",
        accept_multiple_files=True,
        max_upload_size=MOST_MEGABYTES,
        key=key,
        on_change=lambda: uploads.add((f.name, f.getvalue()) for f in st.session_state[key]),
    )
    for note in uploads.notes:
        st.warning(shell.md(note), icon=":material/warning:")


def _result(run: Run, model: str, file: Upload) -> FileResult:
    if not file.scored or file.scored[0] != (run.stamp, model, file.options):
        found = score_file(run.scorer, file.name, file.content, model, file.options)
        file.scored = (run.stamp, model, file.options), found
        file.asked.update(found.asks)
    result = file.scored[1]
    try:
        l1 = named_l1(run, file.l1)
    except L1LensError:  # Its row says so.
        l1 = None
    return replace(result, score=result.score and with_l1(result.score, l1, library()))


def _summary(scores: dict[str, Score], n_files: int, model: str) -> str:
    said = f"The **{shell.md(model)}** model scored {len(scores):,} of {counted(n_files, 'file')}"
    answers = Counter(score.predicted for score in scores.values() if score.is_clear)
    parts = [f"**{shell.md(label)}** for {n:,}" for label, n in answers.most_common(_NAMED)]
    if others := sum(n for _, n in answers.most_common()[_NAMED:]):
        parts.append(f"another L1 for {others:,}")
    if unclear := len(scores) - answers.total():
        parts.append(f"no clear answer for {unclear:,}")
    said += f": {listed(parts)}." if parts else "."
    for first in commonest(scores)[:1]:
        name, essays = shell.md(first.pattern.name), counted(len(first.matches), "essay")
        said += f" The commonest {first.pattern.kind} is **{name}**, in {essays}."
    return said


def _faults(uploads: Uploads, results: Results) -> None:
    """The first few errors, those that a choice settles last. The rest open from their rows."""
    waiting = [uploads.files[n] for n, own in results.items() if "tracked" in own.asks]
    failed = [own for own in results.values() if own.error]
    failed.sort(key=lambda own: "tracked" in own.asks)
    if failed:
        errors = {own.name: in_page_terms(own.error or "") for own in failed[-_NAMED:]}
        named = (error if name in error else f"{name}: {error}" for name, error in errors.items())
        st.error(
            f"{counted(len(failed), 'file')} could not be scored."
            + "".join(f"\n- {shell.md(error)}" for error in named)
            + "\n\nOpen the others to see why." * (len(failed) > _NAMED),
            icon=":material/error:",
        )
    if waiting:
        _choose_tracked(waiting, f"tracked-all-{uploads.deliveries}")


def _choose_tracked(files: list[Upload], key: str) -> None:
    st.segmented_control(
        "Tracked changes",
        _TRACKED,
        default=files[0].tracked,
        format_func=_TRACKED.__getitem__,
        key=key,
        on_change=partial(_tell, files, "tracked", key),
    )


def _tell(files: list[Upload], what: str, key: str) -> None:
    """Give some files what the visitor put in a widget."""
    for file in files:
        setattr(file, what, (st.session_state[key] or "").strip() or None)


def _all_files(run: Run, model: str, uploads: Uploads, results: Results) -> None:
    st.header("Each essay", anchor=False)
    numbers = sorted(results, key=lambda number: results[number].score is not None)
    table = st.container()
    shown = numbers[paged(len(numbers), _PAGE, key="files-page", url="files_page")]
    columns = [Column("File", kind="wrap"), Column("Likeliest L1", 30, "wrap")]
    columns += [Column("Errors", 13, "number", "Likely errors found")] * has_patterns(run)
    with table:
        picker(
            "The files",
            columns,
            [_row(run, uploads.files[number], results[number])[: len(columns)] for number in shown],
            key="files-rows",
            values=shown,
            on_pick=lambda number: _open(uploads, number),
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Remove all", icon=":material/delete:", on_click=uploads.remove, args=tuple(numbers)
        )
        worded, about = [own.worded(in_page_terms) for own in results.values()], {"Model": model}
        with shell.download_row():
            shell.csv_button(lambda: results_table(run, worded), "files", about=about)
            shell.download_button(
                "JSON", lambda: _records(run, worded), "files.json", "application/json", about
            )
    with st.expander("I know the writers’ L1s", icon=":material/translate:"):
        _roster(uploads)


def _row(run: Run, file: Upload, result: FileResult) -> list[Cell | str]:
    if (score := result.score) is None:
        return [file.name, "Not scored", ""]
    notes = [f"Left out: {in_words(score.left_out)}."] * bool(score.left_out)
    if warnings := len(score.warnings) - len(notes):
        notes.append(f"Open it for {counted(warnings, 'warning')}.")
    best = f"{score.predicted} {score.probabilities[score.predicted]:.0%}"
    if file.l1:
        notes.insert(0, f"L1: {score.l1}." if score.l1 else f"“{file.l1}” is no known language.")
    close = "" if score.is_clear else f"{score.ranked[1]} is close"
    return [
        Cell(file.name, note=" ".join(notes)),
        Cell(best, palette.colours(run.labels)[score.predicted], note=close),
        f"{sum(one.kind == 'error' for one in score.patterns):,}",
    ]


def _roster(uploads: Uploads) -> None:
    """A table to type each L1 in, or to paste a column of them into."""
    files = list(uploads.files.values())

    def edited() -> None:
        for row, cells in st.session_state[key]["edited_rows"].items():
            files[int(row)].l1 = (cells.get("L1") or "").strip() or None

    alike = partial(_tell, files, "l1", "class-l1")
    st.text_input("The whole class", key="class-l1", placeholder="Any language", on_change=alike)
    rows = pd.DataFrame({"File": [f.name for f in files], "L1": [f.l1 or "" for f in files]})
    key = f"roster-{hash(tuple(rows.itertuples(index=False)))}"
    st.data_editor(rows, hide_index=True, disabled=["File"], key=key, on_change=edited)


def _open(uploads: Uploads, number: str | None) -> None:
    stated = {"for": uploads.files[number].l1 if number else None}
    shell.update(file=number, against=None, item_sentence=None, **stated)


def _one_file(run: Run, model: str, uploads: Uploads, number: str, answer: DeltaGenerator) -> None:
    """It takes the list's place, so that the answer is where the page's answer always is."""
    file, numbers = uploads.files[number], list(uploads.files)
    result, place = _result(run, model, file), numbers.index(number)
    with answer:
        said = answer_for(result.score) if result.score else "It could not be scored."
        shell.answer(f"**{shell.md(file.name)}**: {said}")
        scroll = 'document.querySelector("h1").scrollIntoView({block: "end"})'
        st.html(f"<script>/* {number} */ {scroll}</script>", unsafe_allow_javascript=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("All files", icon=":material/arrow_back:", on_click=_open, args=(uploads, None))
        if len(numbers) > 1:
            following = numbers[(place + 1) % len(numbers)]
            st.button("Next file", on_click=_open, args=(uploads, following))
        st.button(
            "Remove this file", icon=":material/delete:", on_click=uploads.remove, args=(number,)
        )
        st.caption(f"File {place + 1:,} of {len(numbers):,}", width="content")
    if result.score is None:
        st.error(shell.md(in_page_terms(result.error or "")), icon=":material/error:")
    if "tracked" in file.asked:
        _choose_tracked([file], f"tracked-{number}")
    if "encoding" in file.asked:
        key = f"encoding-{number}"
        st.text_input(
            "This file’s encoding",
            file.encoding or "",
            placeholder="Such as windows-1250 or gbk",
            key=key,
            on_change=partial(_tell, [file], "encoding", key),
            width=260,
        )
    if result.score:
        memory = memory_of("opened-file", (run.stamp, number, file.options))
        memory.name, memory.on_l1 = file.name, lambda: setattr(file, "l1", shell.value("for"))
        new_text(run, result.score, memory, file)


def _records(run: Run, results: list[FileResult]) -> str:
    records = [
        {"file": own.name} | (score_record(run, own.score) if own.score else {"error": own.error})
        for own in results
    ]
    return json.dumps(records, ensure_ascii=False, indent=2)
