import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from nli_core import L1LensError, load_run
from nli_core.corpus import limits
from nli_core.errors import Advice, Message, Option
from nli_core.jobs import (
    free_run_name,
    list_jobs,
    new_run_path,
    save_uploads,
    start_addition,
    start_job,
)
from tests.synthetic import make_essays, write_csv


def until(condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def start(tmp_path, tiny_corpus):
    def start_(name="mine", data=None, scored_by=None, **settings):
        uploads = [("essays.csv", data or tiny_corpus.read_bytes())]
        return start_job(
            tmp_path, name, uploads, read_options={}, settings=settings, scored_by=scored_by
        )

    yield start_
    for job in list_jobs(tmp_path):
        job.cancel()


@pytest.mark.slow
def test_scoring_makes_a_run_and_deletes_the_upload(start, tiny_run, tmp_path):
    essays = [e for e in make_essays(["German", "Greek"], writers=20, seed=5) if e.id >= "e015"]
    data = write_csv(tmp_path / "other.csv", essays).read_bytes()
    job = start(data=data, scored_by=tiny_run.path, jobs=1)
    until(lambda: job.state().status != "running")
    state = job.state()
    assert (state.status, state.stages["Scoring"]) == ("done", [5, 5])
    assert any("L1 unknown to the model" in warning for warning in state.warnings)
    assert load_run(tmp_path / "mine").info["evaluation"]["kind"] == "transfer"
    assert not list(job.folder.rglob("*.csv"))
    job.dismiss()
    assert list_jobs(tmp_path) == []


@pytest.mark.slow
def test_a_failure_keeps_its_parts_and_the_upload_until_dismissed(start, tmp_path):
    data = b"text,l1\nOne.,de\nTwo.,pl\n"
    job = start(data=data)
    until(lambda: job.state().status != "running")
    assert job.state().status == "failed"
    assert Option("min_essays") in job.state().error.parts
    assert job.uploads() == [("essays.csv", data)]

    message = Message("Set ", Option("force", True), Advice("a", "b"), ".")
    job.finish("failed", message)
    assert job.state().error.parts == message.parts
    job.dismiss()
    assert not list(tmp_path.rglob("*.csv"))


@pytest.mark.slow
def test_cancelled_studies_leave_the_run_as_it_was(tiny_run, tmp_path):
    run = shutil.copytree(tiny_run.path, tmp_path / "tiny")
    before = {file: file.read_bytes() for file in run.iterdir()}
    job = start_addition(tmp_path, "tiny", "studies", jobs=1)
    try:
        until(lambda: (tmp_path / ".tiny.draft").exists() or job.state().status != "running")
    finally:
        job.cancel()
    assert job.state().status == "cancelled"
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == before


@pytest.mark.slow
def test_another_process_can_watch_and_cancel(start, tmp_path):
    job = start()
    worker = psutil.Process(job.read("process")["pid"])
    with pytest.raises(L1LensError, match="Another job is under way"):
        start("second")
    until(lambda: job.state().stages)
    worker.suspend()  # It must not finish while the other process starts.
    family = worker.children(recursive=True)
    script = (
        "import sys, pathlib; from nli_core.jobs import list_jobs; "
        "[job] = list_jobs(pathlib.Path(sys.argv[1])); print(job.state().status); job.cancel()"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path]).strip() == b"running"
    assert job.state().status == "cancelled"
    assert not worker.is_running()
    until(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family))
    assert [path.name for path in tmp_path.rglob("*")] == [".jobs"]


@pytest.mark.slow
def test_a_worker_that_was_killed_is_noticed(start):
    job = start()
    psutil.Process(job.read("process")["pid"]).kill()
    until(lambda: job.state().status != "running")
    assert "stopped before it finished" in job.state().error
    assert [name for name, _ in job.uploads()] == ["essays.csv"]


@pytest.mark.parametrize(
    "name",
    [
        "",
        "..",
        "../up",
        "a/b",
        "a\\b",
        "/root",
        "C:run",
        ".jobs",
        "NUL",
        "com1.x",
        "a.",
        "a\0",
        "a\nb",
        "x" * 61,
    ],
)
def test_run_names_stay_in_their_folder(tmp_path, name):
    with pytest.raises(L1LensError, match="cannot name a run"):
        new_run_path(tmp_path, name)
    assert new_run_path(tmp_path, free_run_name(tmp_path, name)).parent == tmp_path


def test_a_run_name_is_never_reused(tmp_path):
    (tmp_path / "Élèves").mkdir()
    for name in ("élèves", "shipped"):
        with pytest.raises(L1LensError, match="is taken"):
            new_run_path(tmp_path, name, ["shipped"])
    (tmp_path / ".élèves-2.old").mkdir()
    (tmp_path / ".élèves-2.old" / "run.json").touch()
    assert free_run_name(tmp_path, "Élèves") == "élèves-3"


@pytest.mark.parametrize("name", ["../../a.csv", "/a.csv", "C:\\a.csv", "..", "a\0.csv", "é" * 300])
def test_uploads_stay_in_their_folder(tmp_path, name):
    path = Path(save_uploads(tmp_path / "in", [(name, b"x")]))
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]
    assert path.resolve().parent == (tmp_path / "in" / "corpus").resolve()


def test_the_upload_limit_is_for_all_files_together(tmp_path):
    half = bytes(limits.MAX_UPLOAD_BYTES // 2 + 1)
    with pytest.raises(L1LensError, match="200 MB"):
        save_uploads(tmp_path, [("train.csv", half), ("test.csv", half)])
    assert list(tmp_path.iterdir()) == []
