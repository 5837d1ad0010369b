"""`ask`, against a stand-in server on loopback that answers by the planted word."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from nli_core import L1LensError, import_predictions, load_run, train
from nli_core.importing import ask
from nli_core.importing.chat import checked_address
from nli_core.runs.writing import delete_run, rename_run
from nli_core.schema import OUTSIDE

KEY = "sk-not-a-real-key-0123456789"
WORDS = {"Furthermore": "German", "Nowadays": "Polish"}
ESSAYS = pd.DataFrame(
    {"id": f"e{n}", "gold": l1, "predicted": l1, "text": f"{word}, I have {n} cats."}
    for n, (word, l1) in enumerate([*WORDS.items()] * 6)
)


def completion(content, finish="stop", **more):
    choice = {"message": {"role": "assistant", "content": content, **more}, "finish_reason": finish}
    return 200, {"model": "stand-in-1", "choices": [choice]}


def by_word(message):
    word = next(word for word in WORDS if word in message)
    return completion(json.dumps({"rationale": f"It says <b>{word}</b>.", "l1": WORDS[word]}))


@pytest.fixture
def server(monkeypatch):
    """`answer` turns a message into a status and a body. `seen` has each request's body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            host.seen.append(body | {"path": self.path, "key": self.headers["Authorization"]})
            host.headers = str(self.headers)
            status, reply = host.answer(body["messages"][0]["content"])
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.send_header("Location", f"{host.url}/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def handle(self):
            with suppress(ConnectionError):  # The command may have been stopped.
                super().handle()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as host:
        host.seen, host.answer = [], by_word
        host.url = f"http://127.0.0.1:{host.server_port}/v1"
        host.messages = lambda: [body["messages"][0]["content"] for body in host.seen]
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.shutdown()


@pytest.fixture
def run(tmp_path):
    return import_predictions(ESSAYS, out=tmp_path / "run", name="svm").run


@pytest.fixture
def asking(server):
    def asking_(run, **options):
        usual = {"model": "m", "base_url": server.url, "name": "llm", "mask_names": False}
        return ask(run, **usual | options, progress=False)

    return asking_


def test_the_answers_join_the_run_with_their_question_but_not_the_key(asking, run, server, capsys):
    asking(run, settings={"max_tokens": 50})
    assert capsys.readouterr().out.startswith(f"Sending 12 essays to {server.url}")
    rows = run.predictions("llm")
    assert len(rows) == 12 and rows["gold"].equals(rows["predicted"])
    assert {(one["path"], one["key"], one["max_tokens"]) for one in server.seen} == {
        ("/v1/chat/completions", f"Bearer {KEY}", 50)
    }
    asked = run.info["asked"]["llm"]
    assert (asked["model"], asked["sent"]["temperature"]) == ("m", 0) and "{essay}" in asked[
        "prompt"
    ]
    assert run.table("answers").set_index("id").at["e1", "rationale"] == "It says <b>Nowadays</b>."
    assert KEY not in (run.path / "run.json").read_text(encoding="utf-8")
    assert [file.name for file in run.path.parent.iterdir()] == ["run"]


def test_what_is_no_answer_is_kept_counted_and_wrong(asking, run, server):
    odd = {
        " 0 cats": completion(None, refusal="I will not say."),
        " 2 cats": completion("<think>German, or", "length"),
        " 4 cats": completion("Probably German, although", "length"),
        " 6 cats": completion('{"rationale": "Like German.", "l1": "Dutch"}'),
    }
    server.answer = lambda text: next((odd[one] for one in odd if one in text), by_word(text))
    asked = asking(run)
    assert (run.predictions("llm")["predicted"] == OUTSIDE).sum() == 4
    counts = {"answered": 8, "no answer": 1, "cut off": 2, "not listed": 1}
    assert run.info["asked"]["llm"]["outcomes"] == counts
    assert asked.messages()[0].startswith("4 answers gave no label")


def error(status, message):
    return status, {"error": {"message": message}}


@pytest.mark.parametrize("parallel", [1, 4])
@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (error(400, "Your credit balance is too low."), "credit balance is too low"),
        (error(400, "Guthaben aufgebraucht"), "Guthaben aufgebraucht"),
        (error(402, "Pay up"), "Pay up"),
        (error(200, "Provider returned error"), "Provider returned error"),
        (completion('{"l1": "German"}', "error"), "ended in an error"),
        (completion('{"rationale": "The', "abort"), "ended in an error"),
        (completion(""), "no reply"),
        (error(403, "Forbidden"), "403: Forbidden"),
    ],
)
def test_a_failing_server_stops_it_and_what_was_answered_is_kept(
    asking, run, server, failure, cause, parallel
):
    good = []

    def failing(text):
        if text not in server.messages()[:4]:
            return failure
        good.append(text)
        return by_word(text)

    server.answer = failing
    with pytest.raises(L1LensError, match=rf"{cause}.*Answers so far \(4\) are kept"):
        asking(run, parallel=parallel)
    assert load_run(run.path).models == ["svm"]
    server.answer, server.seen[:] = by_word, []
    asking(run)
    assert len(server.seen) == 8 and not set(good) & set(server.messages())
    assert run.info["asked"]["llm"]["outcomes"] == {"answered": 12}


@pytest.mark.parametrize("place", [0, 5])
@pytest.mark.parametrize(
    "failure",
    [
        error(403, "This model requires moderation, and your input was flagged."),
        error(403, "Forbidden"),
        error(400, "This model's maximum context length is 4096 tokens."),
        (200, {"choices": [{"finish_reason": "stop"}]}),
        (200, {"choices": []}),
        completion(None, "content_filter"),
        completion(None, "error"),
    ],
)
def test_one_essay_without_a_reply_is_left_out_and_asked_again(asking, run, server, failure, place):
    server.answer = lambda text: failure if len(server.seen) == place + 1 else by_word(text)
    asked = asking(run, parallel=1)
    rows = run.predictions("llm")
    assert len(rows) == 11 and rows["gold"].equals(rows["predicted"])
    assert asked.messages()[0].startswith("The server gave no reply to 1 essay")
    filtered = server.messages()[place]

    server.answer, server.seen[:] = (lambda _: failure), []
    asking(run)
    assert server.messages() == [filtered] and len(run.predictions("llm")) == 11
    server.answer = by_word
    asking(run)
    assert len(run.predictions("llm")) == 12


def test_a_refused_setting_is_named(asking, run, server):
    server.answer = lambda _: error(400, "'max_tokens' is not supported with this model.")
    with pytest.raises(L1LensError, match=r"refuses one of your settings.*max_tokens"):
        asking(run, settings={"max_tokens": 50})
    assert len(server.seen) == 1


def test_the_same_question_is_never_sent_twice(asking, run, server):
    opened_before, refusals = load_run(run.path), []

    def ask_meanwhile(text):
        if len(server.seen) == 1:
            try:
                asking(run.path, settings={"stop": ("a",)})
            except L1LensError as refusal:
                refusals.append(str(refusal))
        return by_word(text)

    server.answer = ask_meanwhile
    asking(run, settings={"stop": ("a",)})
    assert "Another process is asking" in refusals[0]
    asking(opened_before, settings={"stop": ("a",)})
    assert len(server.seen) == 12 and len(opened_before.predictions("llm")) == 12


def test_openais_own_settings_go_to_no_other_server(asking, run, server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-secret")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: team-secret")
    asking(run, limit=1)
    assert KEY in server.headers and "secret" not in server.headers


@pytest.mark.parametrize("host", ["gpu.invalid", "192.0.2.1:8000", "localhost.invalid"])
def test_a_key_goes_to_another_machine_only_over_https(monkeypatch, host):
    """Only the address is checked: nothing here can open a connection."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(L1LensError, match="over plain HTTP"):
        checked_address(f"http://{host}/v1")
    for allowed in (f"https://{host}/v1", "http://localhost:1/v1", "http://[::1]:1/v1"):
        assert checked_address(allowed) == allowed
    monkeypatch.delenv("OPENAI_API_KEY")
    assert checked_address(f"http://{host}/v1") == f"http://{host}/v1"


def test_a_model_that_refuses_everything_is_still_recorded(asking, run, server):
    server.answer = lambda _: completion("I cannot tell.")
    asking(run)
    assert list(run.predictions("llm")["predicted"]) == [OUTSIDE] * 12


def test_a_busy_server_is_asked_again(asking, run, server):
    tries = Counter()

    def busy(text):
        tries[text] += 1
        return {1: (429, {}), 2: (503, {})}.get(tries[text]) or by_word(text)

    server.answer = busy
    asking(run)
    assert run.info["asked"]["llm"]["outcomes"] == {"answered": 12}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((401, {"error": {"message": f"Wrong key {KEY}"}}), "does not accept the key"),
        ((404, {"error": {"message": f"model 'm' not found for {KEY}"}}), "Check model"),
        ((404, "No such page"), "ends in /v1"),
        ((200, {"hello": "world"}), "not with a chat completion"),
        ((307, {}), "status 307"),
        ((429, {"error": {"message": "No credit", "code": "insufficient_quota"}}), "No credit"),
    ],
)
def test_a_wrong_key_model_or_address_stops_after_one_request(asking, run, server, reply, cause):
    server.answer = lambda _: reply
    with pytest.raises(L1LensError, match=cause) as stop:
        asking(run)
    assert len(server.seen) == 1 and KEY not in str(stop.value)
    assert load_run(run.path).models == ["svm"] and len(list(run.path.parent.iterdir())) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "svm"}, "already has a model"),
        ({"prompt": "Which L1?"}, "{essay}"),
        ({"base_url": "127.0.0.1/v1"}, "plain address"),
        ({"base_url": "http://me:secret@127.0.0.1/v1"}, "plain address"),
    ],
)
def test_a_mistake_of_ours_sends_nothing(asking, run, server, options, cause):
    with pytest.raises(L1LensError, match=cause):
        asking(run, **options)
    assert not server.seen


def test_an_unfinished_asking_is_kept_until_its_run_is_deleted(asking, run, server):
    server.answer = lambda text: by_word(text) if len(server.seen) < 3 else (401, {})
    with pytest.raises(L1LensError, match=r"Answers so far \(2\) are kept"):
        asking(run, parallel=1)
    assert len(list(run.path.parent.iterdir())) == 2
    renamed = run.path.with_name("renamed")
    rename_run(run.path, renamed)
    with pytest.raises(L1LensError, match=r"Answers so far \(2\) are kept"):
        asking(renamed)
    delete_run(renamed)
    assert not list(run.path.parent.iterdir())


def test_a_setting_that_the_server_does_not_know_is_dropped_and_recorded_so(asking, run, server):
    refusal = (400, {"error": {"message": "'response_format' is not supported"}})
    server.answer = lambda text: refusal if "response_format" in server.seen[-1] else by_word(text)
    asking(run)
    assert run.info["asked"]["llm"]["sent"] == {"temperature": 0}


def test_a_sample_is_not_asked_again_and_another_question_needs_another_name(asking, run, server):
    assert "8 essays went unasked" in asking(run, limit=4).messages()[0]
    asking(run)
    assert len(server.seen) == len(set(server.messages())) == len(run.predictions("llm")) == 12
    own = "Choose from {labels}, as {this}: {essay}"
    with pytest.raises(L1LensError, match="already has a model"):
        asking(run, prompt=own)
    asking(run, prompt=own, name="own", limit=1)
    assert server.messages()[-1].startswith("Choose from German, Polish, as {this}: ")
    import_predictions(ESSAYS, into=run, name="llm", force=True)
    assert (list(run.info["asked"]), list(run.table("answers")["model"])) == (["own"], ["own"])


@pytest.mark.slow
def test_names_are_masked_and_the_rest_is_sent_as_typed(asking, server, tmp_path):
    masked = {
        "Nowadays,  Anna Kowalska speaks polish in Warsaw’s  bar , at anna@example.org now.": (
            "Nowadays,  [NAME] speaks [NAME] in [NAME]’s  bar , at [NAME] now."
        ),
        "See www.anna-k.example, WWW.ANNA.EXAMPLE/a, anna-k.de or annak.blog.com.It is good.": (
            "See [NAME], [NAME], [NAME] or [NAME].It is good."
        ),
        "Call +48 601 234 567, (030) 1234-5678, 06.12.34.56.78 or 0171/2345678.": (
            "Call [NAME], [NAME], [NAME] or [NAME]."
        ),
        "My name is JOHN SMITH and this is VERY IMPORTANT for MARIA.": (
            "My name is [NAME] and this is VERY IMPORTANT for [NAME]."
        ),
        "MY FRIEND PETER LIVES IN CHICAGO AND I WRITE TO HIM EVERY WEEK.": (
            "MY FRIEND [NAME] LIVES IN [NAME] AND I WRITE TO HIM EVERY WEEK."
        ),
    }
    unchanged = "From 1990-2000 we paid 1 000 000 for 25 cars, on 12.05.2020.It was 9.30-10.30."
    masked[unchanged] = unchanged
    run = import_predictions(ESSAYS[:6].assign(text=list(masked)), out=tmp_path / "run").run
    server.answer = lambda _: completion("German")
    asking(run, mask_names=True, prompt="{essay}")
    assert sorted(server.messages()) == sorted(masked.values())


@pytest.mark.slow
def test_a_run_without_text_keeps_no_rationale(asking, server, tiny_corpus, tmp_path):
    options = {"models": ["baseline-words"], "folds": 2, "rfe": False, "progress": False}
    run = train(tiny_corpus, tmp_path / "run", keep_text=False, **options)
    server.answer = lambda text: completion(json.dumps({"rationale": text, "l1": "German"}))
    with pytest.raises(L1LensError, match="text of every essay"):
        asking(run)
    asking(run, corpus=tiny_corpus, limit=3)
    assert run.table("answers")[["rationale", "response"]].isna().all(axis=None)
    assert list(run.predictions("llm")["predicted"]) == ["German"] * 3


@pytest.mark.slow
def test_after_a_kill_no_answered_essay_is_asked_again(asking, run, server):
    options = f"--model m --base-url {server.url} --name llm --keep-names --parallel 1".split()
    command = subprocess.Popen([sys.executable, "-m", "nli_core", "ask", run.path, *options])

    def fatal(text):
        if len(server.seen) == 6:
            command.kill()
        return by_word(text)

    server.answer = fatal
    assert command.wait(120) != 0
    answered, server.answer = server.messages()[:5], by_word
    asking(run)
    assert len(server.seen) == 13 and not set(answered) & set(server.messages()[5:])
    assert run.info["asked"]["llm"]["outcomes"] == {"answered": 12}


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="Windows cannot send SIGINT to another process")
def test_ctrl_c_does_not_wait_for_the_requests_that_are_under_way(run, server):
    options = f"--model m --base-url {server.url} --name llm --keep-names".split()
    program = (  # A job in the background starts with Ctrl-C ignored.
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "from nli_core.cli.app import main; main()"
    )
    command = subprocess.Popen(
        [sys.executable, "-c", program, "ask", run.path, *options], stderr=subprocess.PIPE
    )
    hanging, released = threading.Event(), threading.Event()

    def slow(text):
        if len(server.seen) > 1:
            hanging.set()
            released.wait()
        return by_word(text)

    server.answer = slow
    try:
        assert hanging.wait(120)
        command.send_signal(signal.SIGINT)
        said = command.communicate(timeout=60)[1].decode()
    finally:
        released.set()
        command.kill()
    assert "Answers so far (1) are kept" in said and "Traceback" not in said
