import csv
import io
import json
import re
import signal
import socket
import sys
import warnings
from types import SimpleNamespace

import pytest

from nli_core import load_run
from nli_core.cli import launching, main
from nli_core.cli.app import command
from tests.synthetic import SIGNALS

pytestmark = pytest.mark.slow

TEXT = "Nowadays, my friend likes 😀.\r\nNowadays, a student sells the lamp."


@pytest.fixture
def l1lens(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["l1lens", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with warnings.catch_warnings(), pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return run


def test_inspect(l1lens, tiny_corpus):
    found = json.loads(l1lens("inspect", tiny_corpus, "--json").out)
    expected = {"essays": 60, "writers": 60, "labels": dict.fromkeys(SIGNALS, 15), "skipped": {}}
    assert {key: found[key] for key in expected} == expected
    assert "B2" in l1lens("inspect", tiny_corpus, "--l1-column", "level").out.split("L1 ")[-1]


def test_train_keeps_results_and_progress_apart(l1lens, tiny_corpus):
    done = l1lens("train", tiny_corpus, "--out", "run", "--folds", 2, "--no-rfe", "--no-text")
    assert done.status == 0
    assert "ensemble" in done.out and "Fitting" not in done.out and "Fitting" in done.err
    run = load_run("run")
    assert set(run.essays["fold"]) == {0, 1} and run.rankings is None and not run.texts()
    assert l1lens("rfe", "run", "--corpus", tiny_corpus).status == 0
    assert set(load_run("run").rankings["task"]) == {"document", "sentence"}


def test_score_json_from_a_file_and_from_standard_input(l1lens, tiny_run, tmp_path):
    (tmp_path / "é 1.txt").write_bytes(TEXT.encode())
    done = l1lens("score", "é 1.txt", "-", "--run", tiny_run.path, "--json", stdin=TEXT.encode())
    first, second = map(json.loads, done.out.splitlines())
    assert (done.status, first.pop("file"), second.pop("file")) == (0, "é 1.txt", "-")
    assert first == second and first["predicted"] == "Polish"
    assert [TEXT[one["start"] : one["end"]] for one in first["sentences"]] == TEXT.split("\r\n")
    keys = {"text", "start", "end", "predicted", "probabilities", "evidence"}
    assert set(first["sentences"][0]) == keys


def test_one_bad_file_does_not_stop_the_rest(l1lens, tiny_run, tmp_path):
    for name, content in {"a.pdf": "not a PDF", "=b.txt": TEXT, "c.txt": " "}.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    done = l1lens("score", "absent.txt", ".", "--run", tiny_run.path, "--csv")
    rows = {row["file"]: row for row in csv.DictReader(io.StringIO(done.out.lstrip("\ufeff")))}
    assert done.status == 2 and done.err.count("Error:") == 3
    assert rows.pop("'=b.txt")["predicted"] == "Polish"
    assert len(rows) == 3 and all(row["error"] for row in rows.values())


def test_score_takes_an_encoding(l1lens, tiny_run):
    options = ["--run", tiny_run.path, "--json", "--encoding", "cp1250"]
    done = l1lens("score", "-", *options, stdin="I like Łódź".encode("cp1250"))
    assert json.loads(done.out)["sentences"][0]["text"] == "I like Łódź"


def test_text_cannot_steer_the_terminal(l1lens, tiny_run):
    done = l1lens("score", "-", "--run", tiny_run.path, stdin=b"I like [red]it \x1b[2J a lot.")
    assert "[red]it" in done.out and "\x1b" not in done.out
    assert "no basis for decisions about a person" in done.err


def test_report(l1lens, tiny_run, tmp_path, monkeypatch):
    monkeypatch.setattr("nli_core.report.figures.to_svg", lambda *_: "<svg/>")  # Drawn elsewhere.
    assert json.loads(l1lens("report", tiny_run.path, "--json").out)
    assert "Macro-F1" in l1lens("report", tiny_run.path).out
    assert l1lens("report", tiny_run.path, "--html", "out/report.html").out == ""
    assert "<svg" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_import(l1lens, tmp_path):
    (tmp_path / "llm.csv").write_text("id,gold,predicted\n1,de,de\n2,pl,de\n3,pl,pl\n4,de,de\n")
    done = l1lens("import", "llm.csv", "--out", "run", "--name", "llm")
    assert done.status == 0 and done.out.splitlines()[1].split()[:3] == ["llm", "4", "0.750"]
    assert "no weights" in l1lens("score", "-", "--run", "run", stdin=b"Some words.").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "absent.csv", "--out", "run"], "absent.csv"),
        (["report", "absent"], "There is no run"),
        (["score", "-"], "empty"),
        (["score", "-", "--l1-column", "x"], "--out"),
        (["fetch", "toefl"], "kupa-keys"),
        (["dashboard", "--runs", "absent"], "not a folder"),
    ],
)
def test_a_mistake_is_one_message_and_status_2(l1lens, arguments, message):
    done = l1lens(*arguments)
    assert (done.status, done.out) == (2, "")
    assert message in done.err and len(done.err.splitlines()) == 1


def test_the_dashboard_listens_on_loopback_and_names_a_busy_port(l1lens, monkeypatch, tmp_path):
    started = []
    monkeypatch.setattr(launching.os, "execve", lambda *call: started.extend(call) or sys.exit(0))
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert "Choose another --port" in l1lens("dashboard", "--port", port).err
    done = l1lens("dashboard", "--port", port, "--runs", ".", "--no-browser")
    _, command, environment = started
    assert f"http://127.0.0.1:{port}/?token={environment['L1LENS_TOKEN']}" in done.out
    assert {"--server.address=127.0.0.1", f"--server.port={port}"} <= set(command)
    assert environment["L1LENS_RUNS"] == str(tmp_path.resolve())
    assert not {"L1LENS_ALLOW_TRAINING", "L1LENS_SHARE_TEXT"} & set(environment)


def test_the_help_shows_no_value_for_a_switch(l1lens):
    for name in command().commands:
        shown = l1lens(name, "--help")
        assert shown.status == 0 and "--help" in shown.out and "<bool>" not in shown.out


def test_the_examples_in_the_help_work_with_the_shipped_runs_labels_and_levels(l1lens, tmp_path):
    essays = load_run().essays.drop_duplicates(["gold", "level"])[["gold", "level"]]
    text = "I think that the people who inform us are happy, and not only kind but wise."
    essays.rename(columns={"gold": "l1"}).assign(text=text).to_csv("essays.csv", index=False)
    helps = {
        (name, one.name): (one.help or "").replace("\\[", "[")
        for name, own in command().commands.items()
        for one in own.params
    }
    examples = [["search", query] for query in re.findall("'(.+?)'", helps["search", "query"])]
    examples += [
        ["search", "I", "--where", re.search(r"such as (\S+)\. ", helps["search", "where"])[1]],
        ["search", "I", "--l1", re.search(r"\w+\+\w+", helps["search", "l1"])[0]],
        ["search", "I", "--encoding", re.search(r"such as (\w+)", helps["search", "encoding"])[1]],
        ["contrast", re.search(r"\w+\+\w+", helps["contrast", "l1"])[0]],
    ]
    assert len(examples) > 8
    for example in examples:
        done = l1lens(*example, "--corpus", "essays.csv", "--json")
        assert done.status == 0, (example, done.err)
        assert example[0] == "contrast" or json.loads(done.out)["hits"], example
