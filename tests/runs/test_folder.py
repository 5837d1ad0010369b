import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import nli_core
from nli_core import L1LensError, load_run
from nli_core.jobs import new_run_path
from nli_core.runs import writing
from nli_core.runs.folder import beside, list_runs, own_files
from tests.dashboard.made_up import made_up_run

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture
def folder(tmp_path):
    with writing.new_run(tmp_path / "my rün") as draft:
        draft.copy(FORMAT_1.with_name("format-2"))
    return tmp_path / "my rün"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_missing_run(tmp_path):
    with pytest.raises(L1LensError, match="There is no run in"):
        load_run(tmp_path / "absent")


def test_a_newer_format_asks_for_an_upgrade(folder):
    (folder / "run.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(L1LensError, match=r"format 3.*Upgrade"):
        load_run(folder)


@pytest.mark.parametrize("name", ["run.json", "documents.parquet", "weights-stacked.npz"])
@pytest.mark.parametrize("fault", ["missing", "cut short", "overwritten in the middle"])
def test_damage_is_named(folder, name, fault):
    data = (folder / name).read_bytes()
    if fault == "missing":
        (folder / name).unlink()
    else:
        half = len(data) // 2
        rest = b"" if fault == "cut short" else bytes(64) + data[half + 64 :]
        (folder / name).write_bytes(data[:half] + rest)
    with pytest.raises(L1LensError, match=f"damaged: {name}"):
        load_run(folder)


def test_every_file_of_another_run_is_named(folder, tmp_path):
    old = shutil.copytree(FORMAT_1, tmp_path / "old")
    ours, theirs = contents(folder), contents(old)
    names = [name for name in ours if theirs.get(name, ours[name]) != ours[name]]
    assert len(names) > 12
    for name in set(names) - {"run.json"}:
        for run, own, other in ((folder, ours, theirs), (old, theirs, ours)):
            (run / name).write_bytes(other[name])
            with pytest.raises(L1LensError, match=f"damaged: {name} .*another run"):
                load_run(run)
            (run / name).write_bytes(own[name])
    (old / "run.json").write_bytes(ours["run.json"])
    with pytest.raises(L1LensError, match=r"damaged: run\.json does not describe"):
        load_run(old)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "column", "change"),
    [
        ("essays", "fold", lambda folds: 1 - folds),
        ("essays", "id", lambda ids: ids + "x"),
        ("documents", "gold", lambda gold: gold[::-1].to_numpy()),
        ("documents", "model", lambda models: models + "x"),
        ("sentences", "id", lambda ids: ids + "x"),
        ("explanations", "id", lambda ids: ids + "x"),
        ("unprompted", "gold", lambda gold: "Klingon"),
        ("texts", "text", lambda texts: texts + "x"),
    ],
)
def test_format_1_is_judged_by_content_where_the_size_is_right(tmp_path, name, column, change):
    old = shutil.copytree(FORMAT_1, tmp_path / "old")
    file, info = old / f"{name}.parquet", json.loads((old / "run.json").read_text("utf-8"))
    table = pd.read_parquet(file)
    table.assign(**{column: change(table[column])}).to_parquet(file)
    info["files"][file.name] = file.stat().st_size
    (old / "run.json").write_text(json.dumps(info))
    with pytest.raises(L1LensError, match=f"damaged: {file.name} .*another run"):
        load_run(old)


def test_a_run_that_an_older_version_added_to_still_opens(tmp_path):
    run = made_up_run(tmp_path / "run", ["Czech", "Greek"])
    file = run.path / "documents.parquet"
    run.documents[run.documents["model"] == "document"].to_parquet(file)
    files = run.info["files"] | {file.name: file.stat().st_size}
    (run.path / "run.json").write_text(json.dumps(run.info | {"files": files}))
    assert len(load_run(run.path).documents) == 24


def test_a_run_is_replaced_only_by_force_and_another_folder_never(folder, tiny_corpus, tmp_path):
    before = contents(folder)
    with pytest.raises(L1LensError, match="force=True"):
        nli_core.train(tiny_corpus, folder, progress=False)
    with pytest.raises(L1LensError, match="not a run"):
        nli_core.train(tiny_corpus, tmp_path, force=True, progress=False)
    assert contents(folder) == before
    made = made_up_run(tmp_path / "made", ["Czech", "Greek"])
    replace_with(folder, made.path)
    assert contents(folder).keys() == contents(made.path).keys()
    assert load_run(folder).labels == ["Czech", "Greek"]
    assert sorted(tmp_path.iterdir()) == [made.path, folder]


def test_a_second_writer_is_turned_away(folder, tiny_corpus):
    with writing.amended_run(folder), pytest.raises(L1LensError, match="Another process"):
        nli_core.train(tiny_corpus, folder, force=True, progress=False)
    assert load_run(folder).info["format"] == 2


@pytest.mark.parametrize(
    ("code", "remedy"),
    [
        (errno.ENOSPC, "Free some space"),
        (errno.EACCES, "a folder that you may write to"),
        (errno.EROFS, "a folder that you may write to"),
        (errno.EIO, "Nothing there was changed"),
    ],
)
def test_a_failed_write_gives_its_own_cause_and_leaves_the_run(folder, monkeypatch, code, remedy):
    def fail(*_, **__):
        raise OSError(code, "In a library's words")

    before = contents(folder)
    monkeypatch.setattr(shutil, "copyfile", fail)
    with (
        pytest.raises(L1LensError, match=f"{os.strerror(code)}.*{remedy}") as raised,
        writing.amended_run(folder),
    ):
        pass
    assert ("Free" in str(raised.value)) == (code == errno.ENOSPC)
    assert contents(folder) == before
    assert list(folder.parent.iterdir()) == [folder]


def test_a_file_in_the_way_is_not_a_lack_of_space(tmp_path):
    (tmp_path / "notes").touch()
    with (
        pytest.raises(L1LensError, match="A file stands where a folder is needed"),
        writing.new_run(tmp_path / "notes" / "run"),
    ):
        pass


def replace_with(path, other, **options):
    with writing.new_run(path, force=True, **options) as draft:
        draft.copy(other)


@pytest.mark.parametrize("lookalike", ["documents.parquet", "run.json"])
def test_a_folder_that_only_looks_like_a_run_is_neither_replaced_nor_deleted(tmp_path, lookalike):
    data = tmp_path / "data"
    data.mkdir()
    (data / lookalike).write_text('{"format": 1, "files": {"thesis.tex": 4}}')
    (data / "thesis.tex").write_text("mine")
    before = contents(data)
    for change in (writing.delete_run, lambda path: replace_with(path, FORMAT_1)):
        with pytest.raises(L1LensError, match="not a run"):
            change(data)
    assert contents(data) == before


def test_files_that_a_run_does_not_list_outlive_it(folder):
    mine = {"notes.txt": b"a", "mine.parquet": b"b", "NOTICE.md": b"c", "plots/f1.png": b"d"}
    (folder / "plots").mkdir()
    for name, content in mine.items():
        (folder / name).write_bytes(content)
    with writing.amended_run(folder):
        (folder / "meanwhile.txt").write_bytes(b"e")
    replace_with(folder, FORMAT_1)
    assert load_run(folder).info["format"] == 1
    writing.delete_run(folder)
    left = {f.relative_to(folder).as_posix(): f.read_bytes() for f in folder.rglob("*.*")}
    assert left == mine | {"meanwhile.txt": b"e"}
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize("how", ["written", "renamed"])
def test_a_deleted_runs_name_is_free_and_its_next_run_gets_the_users_files(folder, tmp_path, how):
    (folder / "notes.txt").write_text("mine")
    writing.delete_run(folder)
    assert list_runs(tmp_path) == []
    assert new_run_path(tmp_path, folder.name) == folder
    with writing.new_run(folder if how == "written" else tmp_path / "other") as draft:
        draft.copy(FORMAT_1)
    if how == "renamed":
        (tmp_path / "other" / "notes.txt").write_text("newer")
        writing.rename_run(tmp_path / "other", folder)
    extra = set(contents(folder)) - own_files(load_run(folder).info)
    expected = {"notes.txt": "mine"}
    if how == "renamed":
        expected = {"notes.txt": "newer", "kept-notes.txt": "mine"}
    assert {name: (folder / name).read_text() for name in extra} == expected
    assert list(tmp_path.iterdir()) == [folder]


def test_a_damaged_run_is_deleted_if_it_still_lists_its_files(folder, tmp_path):
    (folder / "documents.parquet").write_bytes(b"cut short")
    (folder / "essays.parquet").unlink()
    writing.delete_run(folder)
    assert list(tmp_path.iterdir()) == []


def test_a_draft_is_private_as_it_is_made(tmp_path, monkeypatch):
    """Only the mode that is given to mkdir has an effect on Windows."""
    modes, mkdir = {}, os.mkdir

    def recording(path, mode=0o777):
        modes[Path(path)] = mode
        mkdir(path, mode)

    monkeypatch.setattr(os, "mkdir", recording)
    with writing.new_run(tmp_path / "run") as draft:
        assert modes[draft.path] == 0o700
        draft.copy(FORMAT_1)


def test_a_run_is_never_written_over_its_input(folder, tmp_path):
    (tmp_path / "link.parquet").symlink_to(folder / "documents.parquet")
    for source in (folder / "documents.parquet", str(tmp_path / "link.parquet")):
        with pytest.raises(L1LensError, match="its own input"):
            replace_with(folder, FORMAT_1, inputs=[None, source])


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_only_its_owner_can_read_a_run_with_text(folder, tmp_path):
    assert [file for file in [folder, *folder.iterdir()] if file.stat().st_mode & 0o077] == []
    with writing.new_run(tmp_path / "bare") as draft:
        draft.copy(folder)
        (draft.path / "texts.parquet").unlink()
    (tmp_path / "usual").mkdir()
    assert (tmp_path / "bare").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_renaming_and_deleting_leave_nothing_behind(folder, tmp_path):
    before, new = contents(folder), tmp_path / "new"
    shutil.copytree(folder, beside(folder, "old"))  # As a kill after both renames leaves it.
    with writing.locked(beside(folder, "lock")):
        for change in (writing.delete_run, lambda path: writing.rename_run(path, new)):
            with pytest.raises(L1LensError, match="Another process"):
                change(folder)
    writing.rename_run(folder, new)
    assert list(tmp_path.iterdir()) == [new]
    (tmp_path / "link").symlink_to(new)
    writing.delete_run(tmp_path / "link")
    assert contents(new) == before
    writing.delete_run(new)
    assert list(tmp_path.iterdir()) == []


def die_in(program, *arguments):
    assert subprocess.run([sys.executable, "-c", program, *arguments]).returncode == 9


@pytest.mark.slow
def test_a_killed_training_leaves_the_old_run(folder, tiny_corpus):
    before = contents(folder)
    die_in(
        "import os, sys, nli_core; _, corpus, out = sys.argv\n"
        "def watch(stage, done, total): stage == 'Saving' and done and os._exit(9)\n"
        "nli_core.train(corpus, out, force=True, models='baseline-words', jobs=1, progress=watch)",
        *(tiny_corpus, folder),
    )
    assert contents(folder) == before
    assert list_runs(folder.parent) == [folder]
    with writing.amended_run(folder):  # The lock died with the process, and the draft is cleared.
        pass
    assert [path for path in folder.parent.iterdir() if path.is_dir()] == [folder]


@pytest.mark.slow
def test_a_kill_between_the_two_renames_is_undone(folder):
    before = contents(folder)
    die_in(
        "import os, sys, pathlib; from nli_core.runs.writing import amended_run\n"
        "rename = pathlib.Path.rename\n"
        "pathlib.Path.rename = lambda old, new: (rename(old, new), os._exit(9))\n"
        "with amended_run(pathlib.Path(sys.argv[1])): pass",
        folder,
    )
    assert not folder.exists()
    assert list_runs(folder.parent) == [folder]
    assert contents(load_run(folder).path) == before
