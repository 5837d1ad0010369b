import csv
import io
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from nli_core import load_run
from nli_core.analysis.mistakes.tagged import UNTAGGED, counts_by_cell, has_any_tag
from nli_core.errors import L1LensError, L1LensWarning
from nli_core.runs.tags import Annotation, save_edit
from nli_core.runs.writing import amended_run, delete_run, new_run, rename_run
from nli_core.system import paths

pytestmark = pytest.mark.slow

NOTE = 'Née “x”, a; b\nA "second" line'


@pytest.fixture
def run(tiny_run, tmp_path):
    return load_run(shutil.copytree(tiny_run.path, tmp_path / "run"))


def listed(run):
    return [tuple(row) for row in run.tags().fillna("").to_numpy()]


def files_of(run):
    return {file.name for file in run.path.iterdir()}


def cells(run):
    text = (run.path / "tags.csv").read_text("utf-8-sig")
    return list(csv.reader(io.StringIO(text)))


def save(run, rows, encoding="utf-8", delimiter=","):
    with (run.path / "tags.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def remade(run, **columns):
    """The run, written again with other values in some columns of its essays."""
    essays = run.essays.assign(**columns)
    with amended_run(run.path) as draft:
        draft.table("essays", essays)
    return load_run(run.path)


def test_tags_are_set_and_a_note_stays_until_it_is_changed(run):
    assert list(run.tags()) == ["id", "tag", "note"] and listed(run) == []
    run.tag("e001", ["capitals", " short  text ", "Capitals", ""], NOTE)
    run.tag("e002", ["CAPITALS"])
    assert listed(load_run(run.path)) == [
        ("e001", "capitals", NOTE),
        ("e001", "short text", NOTE),
        ("e002", "capitals", ""),
    ]
    run.tag("e001", [])
    run.tag("e002", [])
    assert listed(run) == [("e001", "", NOTE)]
    run.tag("e001", [], "")
    assert listed(run) == []


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (("e001", "capitals"), "list of strings"),
        (("e001", [1]), "list of strings"),
        (("e001", [], 5), "must be a string"),
        (("nobody", ["a"]), "no essay 'nobody'"),
    ],
)
def test_a_bad_call_is_refused(run, given, cause):
    with pytest.raises(L1LensError, match=cause):
        run.tag(*given)
    assert not (run.path / "tags.csv").exists()


def test_text_stays_text_in_a_spreadsheet_and_comes_back_as_typed(run):
    tags = ["=1+1", "-ing", "'=quoted", "3/4", "007", "NA", "'tis", "a, b; c", "中文"]
    run.tag("e001", tags, "@note")
    assert listed(run) == [("e001", tag, "@note") for tag in tags]
    written = [cell for row in cells(run)[1:] for cell in row[1:3] if cell]
    assert not [cell for cell in written if cell[0] in "=+-@0123456789"]


@pytest.mark.filterwarnings("ignore:.*was read as windows-1252")
@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("cp1252", ";"), ("utf-16", "\t"), ("utf-8", ",")]
)
def test_a_spreadsheets_way_of_saving_changes_nothing(run, encoding, delimiter):
    run.tag("e001", ["capitals", "topic"], NOTE)
    before, (header, *rows) = listed(run), cells(run)
    edited = [["My tags"], [], [name.upper() for name in header], rows[0], [""] * 5, rows[1]]
    save(run, edited, encoding, delimiter)
    assert listed(run) == before


def test_ids_that_a_spreadsheet_rewrote_still_find_their_essays(run):
    odd = ["007", "7", "1-2", "12345678901234567890"]
    run = remade(run, id=[*odd, *run.essays["id"][4:]])
    for essay_id in odd:
        run.tag(essay_id, [f"was {essay_id}"])
    header, *rows = cells(run)
    rewritten = ["7", "7", "02-Jan", "1.23457E+19"]
    save(run, [header, *([new, *row[1:]] for new, row in zip(rewritten, rows, strict=True))])
    assert listed(run) == [(essay_id, f"was {essay_id}", "") for essay_id in odd]


def test_rows_and_columns_that_the_user_added_are_used_and_kept(run):
    run.tag("e001", ["capitals"])
    header, row = cells(run)
    copied, typed, unknown = ["e002", *row[1:]], ["E003", "Capitals"], ["e999", *row[1:]]
    save(run, [[*header, "checked by"], [*row, "me"], copied, typed, unknown])
    run.tag("e001", ["topic"])
    with pytest.warns(L1LensWarning, match="1 row .* for “e999”"):
        assert listed(run) == [
            ("e001", "topic", ""),
            ("e002", "capitals", ""),
            ("e003", "capitals", ""),
        ]
    assert {"me", "e999"} <= {cell for row in cells(run) for cell in row}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("essay,label\ne001,a\n", "needs the columns"),
        ('id,tag\ne001,"a\ne002,b\n', "quotation mark"),
        ("id,tag,Tags\ne001,a,b\n", "more than one “tag”"),
    ],
)
def test_a_damaged_file_is_named_and_never_overwritten(run, content, cause):
    (run.path / "tags.csv").write_text(content)
    for call in (run.tags, lambda: run.tag("e001", ["b"])):
        with pytest.raises(L1LensError, match=cause):
            call()
    assert (run.path / "tags.csv").read_text() == content


def test_a_write_that_fails_leaves_the_old_file(run, monkeypatch):
    run.tag("e001", ["a"])
    names = files_of(run)

    def disk_is_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_is_full)
    with pytest.raises(L1LensError, match="Free some space"):
        run.tag("e002", ["b"])
    assert listed(run) == [("e001", "a", "")] and files_of(run) == names


def test_two_tabs_on_one_essay_keep_each_others_work(run):
    run.tag("e001", ["old", "both"], "first")
    seen = Annotation(("old", "both"), "first")
    save_edit(run, "e001", seen, Annotation(("both", "left"), "from the left"))
    save_edit(run, "e001", seen, Annotation(("old", "both", "right"), "from the right"))
    note = "from the left\nfrom the right"
    assert listed(run) == [("e001", tag, note) for tag in ("both", "left", "right")]


def test_threads_and_another_process_lose_no_tag(run):
    ids = run.essays["id"].tolist()
    script = (
        "import sys, nli_core; run = nli_core.load_run(sys.argv[1]); print(flush=True)\n"
        "for essay_id in sys.argv[2:]: run.tag(essay_id, ['seen'])"
    )
    command = [sys.executable, "-c", script, str(run.path), *ids[:30]]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as other, ThreadPoolExecutor(4) as pool:
        other.stdout.readline()
        list(pool.map(lambda essay_id: run.tag(essay_id, ["seen"]), ids[30:]))
    assert sorted(run.tags()["id"]) == sorted(ids)


def test_tags_outlast_replacing_renaming_and_deleting_the_run(run, tiny_run, tmp_path):
    def make(path, force):
        with new_run(path, force=force) as draft:
            draft.copy(tiny_run.path)
        return load_run(path)

    run.tag("e001", ["a"], NOTE)
    before, renamed = listed(run), tmp_path / "renamed"
    assert listed(make(run.path, force=True)) == before
    rename_run(run.path, renamed)
    assert listed(load_run(renamed)) == before
    delete_run(renamed)
    assert (renamed / "tags.csv").exists() and not (renamed / "run.json").exists()
    assert listed(make(renamed, force=False)) == before


def test_a_tag_follows_its_text_when_the_rows_are_numbered_anew(run):
    numbers = [str(number) for number in range(len(run.essays))]
    run = remade(run, id=numbers)
    run.tag("3", ["a"])
    run = remade(run, id=numbers[::-1])
    assert listed(run) == [(numbers[-4], "a", "")]
    other_corpus = remade(run, id=numbers, checksum=run.essays["checksum"].str[::-1])
    with pytest.warns(L1LensWarning, match="another text"):
        assert listed(other_corpus) == []


def test_a_tag_stays_with_a_named_essay_whose_text_was_mended(run):
    run.tag("e001", ["a"])
    assert listed(remade(run, checksum=run.essays["checksum"].str[::-1])) == [("e001", "a", "")]


def test_the_shipped_runs_tags_outlast_an_upgrade(run, tiny_run, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_: tmp_path / "data")
    monkeypatch.setattr(paths, "SHIPPED_RUN", run.path)
    run.tag("e001", ["a"])
    assert files_of(run) == files_of(tiny_run)
    upgraded = shutil.move(run.path, tmp_path / "upgraded" / "run")
    monkeypatch.setattr(paths, "SHIPPED_RUN", upgraded)
    assert listed(load_run(upgraded)) == [("e001", "a", "")]


def test_tags_filter_and_count():
    rows = pd.DataFrame({"id": list("abcde"), "gold": list("XXXYY"), "predicted": list("YYYYX")})
    tags = {"a": ["caps", "short"], "b": ["caps"], "e": ["short"], "gone": ["caps"]}
    assert list(rows["id"][has_any_tag(rows["id"], tags, ["short", UNTAGGED])]) == list("acde")
    assert counts_by_cell(rows, tags).to_numpy().tolist() == [
        ["X", "Y", 3, 2, "caps", 2],
        ["X", "Y", 3, 2, "short", 1],
        ["Y", "X", 1, 1, "short", 1],
    ]
