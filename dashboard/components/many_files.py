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
from dashboard.components.new_text import answer_for, for_download, new_text, track_record
from dashboard.components.patterns import class_patterns
from dashboard.components.picker import Cell, Column, paged, picker
from dashboard.components.scorable import require_allowed
from dashboard.components.uploaded import MOST_FILES, MOST_MEGABYTES, Upload, Uploads
from dashboard.components.waiting import progress_bar
from dashboard.shell.fields import in_page_terms
from nli_core.charts import palette
from nli_core.corpus.formats.documents import FORMATS
from nli_core.corpus.formats.documents.asides import in_words
from nli_core.errors import L1LensError
from nli_core.formatting.wording import counted, listed
from nli_core.patterns import library
from nli_core.results import Score
from nli_core.run import Run
from nli_core.scoring.batch import FileResult, results_table, score_file, score_record
from nli_core.scoring.classroom import commonest, count_errors, identical, was_checked
from nli_core.scoring.marking import ENGLISH_ONLY, has_patterns, named_l1, with_l1

Results = dict[str, FileResult]
"""By the files' numbers."""

_FILES_ON_A_PAGE = 15
_L1S_IN_SUMMARY = 3
_FAULTS_IN_VIEW = 8
_TRACKED = {"reject": "Read the text before the changes", "accept": "Read it after them"}


def many_files(run: Run, model: str, answer: DeltaGenerator) -> None:
    """The uploader and its results, or else the file that is open. `answer` gets the summary."""
    uploads = shell.private("files", Uploads)
    opened = shell.remembered("file", list(uploads.files))
    if opened:
        _one_file(run, model, uploads, opened, answer)
        return
    _uploader(uploads)
    if not uploads.files:
        with answer:
            shell.answer("Add a class’s essays to see what they share, with a sheet for each.")
        track_record(run, model)
        return

    results = _score_all(run, model, uploads)
    reviewed = {
        number: _reviewed(uploads.files[number], result) for number, result in results.items()
    }
    with answer:
        shell.answer(_summary(_scores_by_name(reviewed), len(results), model))
    _show_faults(uploads, results)
    scores = _scores_by_name(results)
    copies = "; ".join(listed(names) for names in identical(scores))
    if copies:
        st.info(f"The same text: {shell.md(copies)}.", icon=":material/file_copy:")

    left, right = st.columns([11, 9], gap="medium")
    with left:
        _table_of_files(run, model, uploads, reviewed)
    with right:
        st.header("The commonest patterns", anchor=False)
        if not has_patterns(run):
            st.markdown(ENGLISH_ONLY)
        elif scores:
            class_patterns(run, scores, {file.name: file.review for file in uploads.files.values()})
    seen = [score for score in scores.values() if score.seen_in_training]
    track_record(run, model, seen[0] if seen and len(seen) == len(scores) else None)


def _uploader(uploads: Uploads) -> None:
    key = f"uploader-{uploads.deliveries}"

    def take_files() -> None:
        """An uploader forgets its files on a change of page, so they move to the session."""
        uploads.add((file.name, file.getvalue()) for file in shell.widget_value(key))

    st.file_uploader(
        f"Essays as {FORMATS}: up to {MOST_FILES} files and {MOST_MEGABYTES} MB. None is stored.",
        accept_multiple_files=True,
        max_upload_size=MOST_MEGABYTES,
        key=key,
        on_change=take_files,
    )
    for note in uploads.notes:
        st.warning(shell.md(note), icon=":material/warning:")


def _score_all(run: Run, model: str, uploads: Uploads) -> Results:
    bar = st.empty()
    results = {}
    total = len(uploads.files)
    for done, (number, file) in enumerate(uploads.files.items()):
        if file.scored_with != (run.stamp, model, file.options):
            bar.progress(done / total, f"Scored {done:,} of {total:,}")
        results[number] = _score(run, model, file, uploads.l1_of(file))
    bar.empty()
    return results


def _score(run: Run, model: str, file: Upload, typed_l1: str | None) -> FileResult:
    """A file's result for its writer's L1. It is scored again only when that could change it."""
    settings = (run.stamp, model, file.options)
    if file.result is None or file.scored_with != settings:
        with progress_bar() as progress:
            file.result = score_file(
                run.scorer,
                file.name,
                file.content,
                model,
                file.options,
                progress=progress,
                check=partial(require_allowed, run, model),
            )
        file.scored_with = settings
        file.asked.update(file.result.asks)
    if file.result.score is None:
        return file.result
    try:
        l1 = named_l1(run, typed_l1)
    except L1LensError:  # Its row says so.
        l1 = None
    return replace(file.result, score=with_l1(file.result.score, l1, library()))


def _reviewed(file: Upload, result: FileResult) -> FileResult:
    """A result as the teacher left its marks."""
    if result.score is None:
        return result
    return replace(result, score=file.review.apply(result.score))


def _scores_by_name(results: Results) -> dict[str, Score]:
    return {result.name: result.score for result in results.values() if result.score}


def _summary(scores: dict[str, Score], n_files: int, model: str) -> str:
    answers = Counter(score.predicted for score in scores.values() if score.is_clear)
    leaders = answers.most_common(_L1S_IN_SUMMARY)
    parts = [f"**{shell.md(label)}** for {count:,}" for label, count in leaders]
    n_others = answers.total() - sum(count for _, count in leaders)
    if n_others:
        parts.append(f"another L1 for {n_others:,}")
    n_unclear = len(scores) - answers.total()
    if n_unclear:
        parts.append(f"no clear answer for {n_unclear:,}")

    summary = f"The **{shell.md(model)}** model scored {len(scores):,} of "
    summary += counted(n_files, "file")
    summary += f": {listed(parts)}." if parts else "."
    shared = commonest(scores)
    if shared:
        pattern = shared[0].pattern
        essays = counted(len(shared[0].matches), "essay")
        kind = "learner error" if pattern.kind == "error" else "habit"
        summary += f" The commonest {kind} is **{shell.md(pattern.name)}**, in {essays}."
    return summary


def _show_faults(uploads: Uploads, results: Results) -> None:
    """Say why each file that failed did so. Those that one choice settles stand next to it."""
    failed = [result for result in results.values() if result.error]
    if not failed:
        return
    failed.sort(key=lambda result: "tracked" in result.asks)
    lines = []
    for result in failed:
        message = in_page_terms(result.error or "")
        if result.name not in message:
            message = f"{result.name}: {message}"
        lines.append(f"- {shell.md(message)}")
    heading = f"{counted(len(failed), 'file')} could not be scored."
    st.error("\n".join([heading, *lines[:_FAULTS_IN_VIEW]]), icon=":material/error:")
    if len(lines) > _FAULTS_IN_VIEW:
        with st.expander(f"Why the other {len(lines) - _FAULTS_IN_VIEW:,} could not be scored"):
            st.markdown("\n".join(lines[_FAULTS_IN_VIEW:]))
    waiting = [
        uploads.files[number] for number, result in results.items() if "tracked" in result.asks
    ]
    if waiting:
        _choose_tracked(waiting, f"tracked-all-{uploads.deliveries}")


def _choose_tracked(files: list[Upload], key: str) -> None:
    def choose() -> None:
        for file in files:
            file.tracked = shell.widget_value(key)

    st.segmented_control(
        "Tracked changes",
        _TRACKED,
        default=files[0].tracked,
        format_func=_TRACKED.__getitem__,
        key=key,
        on_change=choose,
    )


def _table_of_files(run: Run, model: str, uploads: Uploads, results: Results) -> None:
    st.header("Each essay", anchor=False)
    failed_first = sorted(results, key=lambda number: results[number].score is not None)
    table = st.container()
    page = paged(len(results), _FILES_ON_A_PAGE, key="files-page", url="files_page")
    columns = [Column("File", kind="wrap"), Column("Likeliest L1", 30, "wrap")]
    if has_patterns(run):
        columns.append(Column("Learner errors", 18, "number", "Likely ones, less any dismissed"))
    rows = []
    for number in failed_first[page]:
        typed_l1 = uploads.l1_of(uploads.files[number])
        rows.append(_row(run, results[number], typed_l1)[: len(columns)])
    with table:
        picker(
            "The files",
            columns,
            rows,
            key="files-rows",
            values=failed_first[page],
            on_pick=lambda number: _open(uploads, number),
        )

    worded = []
    for result in results.values():
        score = for_download(result.score) if result.score else None
        worded.append(replace(result, score=score).worded(in_page_terms))
    about = {"Model": model}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Remove all", icon=":material/delete:", on_click=uploads.remove, args=tuple(results)
        )
        with shell.download_row():
            shell.csv_button(lambda: results_table(run, worded), "files", about=about)
            shell.download_button(
                "JSON", lambda: _as_json(run, worded), "files.json", "application/json", about
            )
    with st.expander("I know the writers’ L1s", icon=":material/translate:"):
        _ask_for_l1s(uploads)


def _row(run: Run, result: FileResult, typed_l1: str | None) -> list[Cell | str]:
    score = result.score
    if score is None:
        return [result.name, "Not scored", ""]
    notes = []
    if score.l1:
        notes.append(f"L1: {score.l1}.")
    elif typed_l1:
        notes.append(f"“{typed_l1}” is no known language.")
    n_warnings = len(score.warnings)
    if score.left_out:
        notes.append(f"Left out: {in_words(score.left_out)}.")
        n_warnings -= 1
    if score.note_on_corpus:
        held_out = "not held out" if score.seen_in_training else "held out"
        notes.append(f"A corpus essay, {held_out}.")
        n_warnings -= 1
    errors = f"{count_errors(score.patterns):,}"
    if has_patterns(run) and not was_checked(score):
        notes.append("Not English, so not checked.")
        errors = "–"
    if n_warnings:
        notes.append(f"{counted(n_warnings, 'warning')}.")

    answer = f"{score.predicted} {score.probabilities[score.predicted]:.0%}"
    rival = "" if score.is_clear else f"{score.ranked[1]} is close"
    colour = palette.colours(run.labels)[score.predicted]
    return [Cell(result.name, note=" ".join(notes)), Cell(answer, colour, note=rival), errors]


def _ask_for_l1s(uploads: Uploads) -> None:
    """A box for the class's L1, and a table to type or paste the L1s of single students into."""
    files = list(uploads.files.values())
    rows = [(file.name, file.l1 or "") for file in files]
    table_key = f"roster-{hash(tuple(rows))}"

    def set_class_l1() -> None:
        uploads.class_l1 = _typed(shell.widget_value("class-l1"))

    def set_own_l1s() -> None:
        for row, cells in shell.widget_value(table_key)["edited_rows"].items():
            files[int(row)].l1 = _typed(cells.get("L1"))

    st.text_input(
        "The whole class",
        uploads.class_l1 or "",
        key="class-l1",
        placeholder="Any language",
        on_change=set_class_l1,
    )
    st.caption("It holds for every file, also one added later, that has no L1 of its own below.")
    st.data_editor(
        pd.DataFrame(rows, columns=["File", "L1"]),
        hide_index=True,
        disabled=["File"],
        key=table_key,
        on_change=set_own_l1s,
    )


def _typed(text: str | None) -> str | None:
    """What was typed in a box, or None if that is blank."""
    return (text or "").strip() or None


def _open(uploads: Uploads, number: str | None) -> None:
    """Open a file or, with None, go back to the table."""
    l1 = uploads.l1_of(uploads.files[number]) if number else None
    shell.update(file=number, against=None, item_sentence=None, _view=None, **{"for": l1})


def _one_file(run: Run, model: str, uploads: Uploads, number: str, answer: DeltaGenerator) -> None:
    """It takes the table's place, so that the answer is where the page's answer always is."""
    file = uploads.files[number]
    result = _score(run, model, file, uploads.l1_of(file))
    with answer:
        verdict = answer_for(result.score) if result.score else "It could not be scored."
        shell.answer(f"**{shell.md(file.name)}**: {verdict}")
        scroll = 'document.querySelector("h1").scrollIntoView({block: "end"})'
        st.html(f"<script>/* {number} */ {scroll}</script>", unsafe_allow_javascript=True)
    _buttons_of_file(uploads, number)
    if result.score is None:
        st.error(shell.md(in_page_terms(result.error or "")), icon=":material/error:")
    if "tracked" in file.asked:
        _choose_tracked([file], f"tracked-{number}")
    if "encoding" in file.asked:
        _ask_for_encoding(file, f"encoding-{number}")
    if result.score is None:
        return

    def set_own_l1() -> None:
        file.l1 = shell.value("for")
        shell.update(**{"for": uploads.l1_of(file)})  # A cleared box falls back on the class's.

    memory = memory_of("opened-file", (run.stamp, number, file.options))
    memory.on_l1 = set_own_l1
    new_text(run, result.score, memory, file)


def _buttons_of_file(uploads: Uploads, number: str) -> None:
    numbers = list(uploads.files)
    place = numbers.index(number)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("All files", icon=":material/arrow_back:", on_click=_open, args=(uploads, None))
        if len(numbers) > 1:
            following = numbers[(place + 1) % len(numbers)]
            st.button("Next file", on_click=_open, args=(uploads, following))
        st.button(
            "Remove this file", icon=":material/delete:", on_click=uploads.remove, args=(number,)
        )
        st.caption(f"File {place + 1:,} of {len(numbers):,}", width="content")


def _ask_for_encoding(file: Upload, key: str) -> None:
    def set_encoding() -> None:
        file.encoding = _typed(shell.widget_value(key))

    st.text_input(
        "This file’s encoding",
        file.encoding or "",
        placeholder="Such as windows-1250 or gbk",
        key=key,
        on_change=set_encoding,
        width=260,
    )


def _as_json(run: Run, results: list[FileResult]) -> str:
    records = []
    for result in results:
        details = score_record(run, result.score) if result.score else {"error": result.error}
        records.append({"file": result.name} | details)
    return json.dumps(records, ensure_ascii=False, indent=2)
