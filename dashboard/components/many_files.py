"""Many essays at once: a table of answers, any row of which opens."""

import json
from collections import Counter

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import shell
from dashboard.components.memory import Memory, memory_of
from dashboard.components.new_text import answer_for, new_text, track_record
from dashboard.components.picker import Cell, Column, paged, picker
from dashboard.components.uploaded import MOST_FILES, MOST_MEGABYTES, Upload, Uploads
from dashboard.shell.display import download_button, download_row
from dashboard.shell.fields import in_page_terms
from nli_core.charts import palette
from nli_core.corpus.options import ReadOptions
from nli_core.run import Run
from nli_core.scoring.batch import FileResult, results_table, score_file, score_record
from nli_core.wording import counted, listed

_PAGE = 15
_NAMED = 3
_COLUMNS = [
    Column("File", 30, "wrap"),
    Column("Likeliest L1", 29, "wrap"),
    Column("Notes", kind="wrap"),
]


def many_files(run: Run, model: str, answer: DeltaGenerator) -> None:
    """The uploader and its results, or else the one that is open. `answer` gets the summary."""
    uploads: Uploads = st.session_state.setdefault("files", Uploads())
    if not uploads.opened:
        _uploader(uploads)
    if not uploads.files:
        with answer:
            shell.answer("Add essays as files to get one row for each.")
        track_record(run, model)
        return
    results = _score(run, uploads, model, memory_of("batch", (run.stamp, uploads.encoding)))
    if uploads.opened:
        _one_file(run, uploads, uploads.opened, results, answer)
        return
    with answer:
        shell.answer(_summary(list(results.values()), model))
    _all_files(run, uploads, results)
    track_record(run, model)


def _uploader(uploads: Uploads) -> None:
    key = f"uploader-{uploads.deliveries}"
    # An uploader forgets its files on a change of page, so they move to the session.
    st.file_uploader(
        f"Essays as .txt, .docx, .pdf or .html: up to {MOST_FILES} files and {MOST_MEGABYTES} MB",
        accept_multiple_files=True,
        max_upload_size=MOST_MEGABYTES,
        key=key,
        on_change=lambda: uploads.add((f.name, f.getvalue()) for f in st.session_state[key]),
    )
    for note in uploads.notes:
        st.warning(shell.md(note), icon=":material/warning:")


def _score(run: Run, uploads: Uploads, model: str, memory: Memory) -> dict[Upload, FileResult]:
    known: dict[Upload, FileResult] = memory.result(model, dict)
    for gone in known.keys() - set(uploads.files):
        del known[gone]
    if waiting := [file for file in uploads.files if file not in known]:
        bar = st.progress(0.0, "Scoring")
        for done, file in enumerate(waiting, 1):
            result = score_file(run, run.scorer, *file, model, ReadOptions())
            if uploads.encoding and "encoding" in result.asks:  # Unicode stays Unicode.
                result = score_file(
                    run, run.scorer, *file, model, ReadOptions(encoding=uploads.encoding)
                )
            known[file] = result.worded(in_page_terms)
            bar.progress(done / len(waiting), f"Scored {done:,} of {len(waiting):,}")
        bar.empty()
    return {file: known[file] for file in uploads.files}


def _all_files(run: Run, uploads: Uploads, results: dict[Upload, FileResult]) -> None:
    if failed := [file.name for file, result in results.items() if result.score is None]:
        st.error(
            f"{counted(len(failed), 'file')} could not be scored: {shell.md(listed(failed, 10))}. "
            "The first rows say why.",
            icon=":material/error:",
        )
    _choose_encoding(uploads, results)
    files = sorted(results, key=lambda file: results[file].score is not None)
    table = st.container()
    shown = files[paged(len(files), _PAGE, key=f"files-page-{uploads.deliveries}")]
    with table:
        picker(
            "The files",
            _COLUMNS,
            [_row(run, results[file]) for file in shown],
            key="files-rows",
            values=[file.name for file in shown],
            on_pick=uploads.open,
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Remove all", icon=":material/delete:", on_click=uploads.clear)
        st.caption("Select a file to open it or to remove it.")
        with download_row():
            shell.csv_button(lambda: results_table(results.values(), run.labels), "files")
            download_button(
                "JSON", lambda: _records(run, results), "files.json", "application/json"
            )


def _choose_encoding(uploads: Uploads, results: dict[Upload, FileResult]) -> None:
    if uploads.encoding or any("encoding" in one.asks for one in results.values()):
        st.text_input(
            "Encoding",
            uploads.encoding or "",
            placeholder="Guessed",
            key="files-encoding",
            help="For text files that are not Unicode, such as windows-1250 or gbk.",
            width=220,
            on_change=lambda: setattr(
                uploads, "encoding", st.session_state["files-encoding"].strip() or None
            ),
        )


def _one_file(
    run: Run,
    uploads: Uploads,
    file: Upload,
    results: dict[Upload, FileResult],
    answer: DeltaGenerator,
) -> None:
    """It takes the list's place, so that the answer is where the page's answer always is."""
    place = uploads.files.index(file)
    score, following = results[file].score, uploads.files[(place + 1) % len(results)]
    with answer:
        said = answer_for(score) if score else "It could not be scored."
        shell.answer(f"**{shell.md(file.name)}**: {said}")
        _to_top(file.name)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("All files", icon=":material/arrow_back:", on_click=uploads.open, args=(None,))
        if following != file:
            st.button("Next file", on_click=uploads.open, args=(following.name,))
        st.button(
            "Remove this file", icon=":material/delete:", on_click=uploads.remove, args=(file,)
        )
        st.caption(f"File {place + 1:,} of {len(results):,}", width="content")
    if score is None:
        st.error(shell.md(results[file].error), icon=":material/error:")
    else:
        new_text(run, score, memory_of("opened-file", (run.stamp, file, uploads.encoding)))


def _to_top(subject: str) -> None:
    """Scroll to the top of the page, once for each subject."""
    scroll = 'document.querySelector("h1").scrollIntoView({block: "end"})'
    st.html(f"<script>/* {hash(subject)} */ {scroll}</script>", unsafe_allow_javascript=True)


def _summary(results: list[FileResult], model: str) -> str:
    scores = [result.score for result in results if result.score is not None]
    sentence = (
        f"The **{shell.md(model)}** model scored {len(scores):,} of {counted(len(results), 'file')}"
    )
    answers = Counter(score.predicted for score in scores if score.is_clear)
    parts = [f"**{shell.md(label)}** for {n:,}" for label, n in answers.most_common(_NAMED)]
    if others := sum(n for _, n in answers.most_common()[_NAMED:]):
        parts.append(f"another L1 for {others:,}")
    if unclear := len(scores) - answers.total():
        parts.append(f"no clear answer for {unclear:,}")
    return f"{sentence}: {listed(parts)}." if parts else f"{sentence}."


def _row(run: Run, result: FileResult) -> list[Cell | str]:
    score = result.score
    if score is None:
        return [result.name, "Not scored", result.error or ""]
    notes = [] if score.is_clear else [f"No clear answer: {score.ranked[1]} is close."]
    best = f"{score.predicted} {score.probabilities[score.predicted]:.0%}"
    return [
        Cell(result.name, note=f"{score.n_tokens:,} tokens"),
        Cell(best, palette.colours(run.labels)[score.predicted]),
        " ".join([*notes, *score.warnings]),
    ]


def _records(run: Run, results: dict[Upload, FileResult]) -> str:
    records = [
        {"file": own.name}
        | (score_record(run, run.scorer, own.score) if own.score else {"error": own.error})
        for own in results.values()
    ]
    return json.dumps(records, ensure_ascii=False, indent=2)
