"""The shell, and every page on every shape of run."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest
import streamlit as st

from dashboard.shell.navigation import PAGES
from nli_core import train
from nli_core.corpus import named
from nli_core.importing import import_predictions
from nli_core.system.paths import DASHBOARD_SCRIPT
from tests.dashboard.components import column, drawn, words
from tests.dashboard.made_up import LANGUAGES, made_up_run

pytestmark = pytest.mark.slow

CELL = {"gold": "Portuguese", "predicted": "Spanish"}


@pytest.fixture(scope="module")
def shapes(tmp_path_factory, tiny_corpus):
    folder = tmp_path_factory.mktemp("shapes")
    table = folder / "bare.csv"
    table.write_text("id,gold,predicted\n1,de,de\n2,de,fr\n3,fr,fr\n4,fr,no idea\n")
    return {
        "two labels": made_up_run(folder / "two", LANGUAGES[:2]),
        "25 labels": made_up_run(folder / "many", LANGUAGES, 6),
        "few models": train(
            tiny_corpus,
            folder / "few",
            models=["ensemble"],
            rfe=False,
            folds=2,
            jobs=1,
            progress=False,
        ),
        "bare": import_predictions(table, out=folder / "bare").run,
    }


@pytest.fixture
def no_corpus(monkeypatch, tmp_path):
    """An empty cache, and no run in memory that has already found its essays."""
    monkeypatch.delenv("L1LENS_CORPORA", raising=False)
    monkeypatch.setenv("L1LENS_CACHE", str(tmp_path / "cache"))
    st.cache_resource.clear()
    yield
    st.cache_resource.clear()


def check_page(app, page):
    assert [title.value for title in app.title] == [PAGES[page].question]
    assert [error.value for error in app.error] == []
    assert "\u2060" not in words(app)
    assert " nan" not in words(app)


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("shape", ["two labels", "25 labels", "bare", "few models"])
def test_every_page_renders(open_page, shapes, shape, page):
    check_page(open_page(page, shapes[shape]), page)


def on_screen(app):
    kinds = ("selectbox", "multiselect", "segmented_control", "toggle", "slider", "text_input")
    controls = [widget.value for kind in kinds for widget in getattr(app.main, kind)]
    return words(app), controls, [table.proto.json for table in app.get("bidi_component")]


@pytest.mark.parametrize("page", sorted(set(PAGES) - {"essay", "data"}))
def test_a_pages_link_brings_back_its_screen(open_page, tiny_run, page):
    app = open_page(page, tiny_run, **({"q": "the"} if page == "search" else {}))
    check_page(app, page)
    before = dict(app.query_params)
    for box in app.main.selectbox[:1]:
        box.select(box.options[1].split(" · ")[0] if box.index != 1 else box.options[0])
    for switch in app.main.segmented_control[:1]:
        lit = switch.format_func(switch.value)
        switch.set_value(next(one for one in switch.options if one != lit))
    assert (app.run().query_params != before) == (page != "audit")
    query = {key: value for key, value in app.query_params.items() if key != "run"}
    assert on_screen(open_page(page, tiny_run, **query)) == on_screen(app)


def test_the_shipped_run_works_without_its_corpus(open_page, no_corpus):
    for page in PAGES:
        check_page(open_page(page), page)
    app = open_page("confusion", **CELL)
    assert "Download the corpus" in [button.label for button in app.button]
    assert drawn(app, "Essays")["rows"]


@pytest.mark.corpus
def test_the_shipped_run_works_with_its_corpus(open_page, real_corpus):
    real_corpus("KUPA-KEYS-META.csv")
    for page in ("errors", "audit"):
        check_page(open_page(page), page)
    app = open_page("confusion", **CELL)
    assert "Download the corpus" not in [button.label for button in app.button]
    assert all(column(drawn(app, "Essays"), "Text"))


@pytest.fixture
def corpus_file(real_corpus):
    return real_corpus("KUPA-KEYS-META.csv")


@pytest.mark.corpus
def test_an_upload_brings_the_essays_and_a_wrong_file_a_message(open_page, corpus_file, no_corpus):
    app = open_page("confusion", **CELL)
    app.file_uploader[0].set_value(("other.csv", b"id,answer\n", "text/csv")).run()
    assert "checksum differs" in app.error[0].value
    app.file_uploader[0].set_value(("mine.csv", corpus_file.read_bytes(), "text/csv")).run()
    assert not app.error and not app.file_uploader
    assert all(column(drawn(app, "Essays"), "Text"))


@pytest.mark.corpus
def test_the_download_brings_the_essays(open_page, corpus_file, no_corpus, monkeypatch):
    handler = partial(SimpleHTTPRequestHandler, directory=corpus_file.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as host:
        Thread(target=host.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{host.server_port}/{corpus_file.name}"
        monkeypatch.setitem(named.NAMED, "kupa-keys", replace(named.NAMED["kupa-keys"], url=url))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        app = open_page("confusion", **CELL)
        next(button for button in app.button if "Download" in button.label).click().run()
        host.shutdown()
    assert all(column(drawn(app, "Essays"), "Text"))


def test_a_visitor_is_offered_no_download_or_upload(open_page, address, no_corpus):
    address("0.0.0.0")
    app = open_page("confusion", **CELL)
    assert "not shown to visitors" in words(app)
    assert not app.file_uploader
    assert "Download the corpus" not in [button.label for button in app.button]


def test_a_url_can_choose_only_a_listed_run(open_page, tmp_path):
    made_up_run(tmp_path / "runs" / "mine", LANGUAGES[:2])
    unlisted = made_up_run(tmp_path / "unlisted", LANGUAGES[:3])
    for name in ("../unlisted", str(unlisted.path)):
        app = open_page("models", name)
        assert app.selectbox("run").value == "mine"
        assert app.selectbox("run").options == ["mine", "kupa-keys"]
        assert "not here" in app.toast[0].value


def cut_short(folder):
    (folder / "documents.parquet").write_bytes(b"PAR1")


def rewritten(**changes):
    def damage(folder):
        info = json.loads((folder / "run.json").read_text())
        (folder / "run.json").write_text(json.dumps(info | changes))

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (cut_short, "damaged"),
        (rewritten(format=99), "newer"),
        (rewritten(models=[]), "damaged"),
        (lambda folder: (folder / "run.json").unlink(), "damaged"),
    ],
)
def test_a_damaged_run_gets_a_message_and_is_not_the_default(open_page, tmp_path, damage, message):
    damage(made_up_run(tmp_path / "runs" / "a", LANGUAGES[:2]).path)
    made_up_run(tmp_path / "runs" / "b", LANGUAGES[:2])
    app = open_page("models")
    assert app.selectbox("run").value == "b"
    app.selectbox("run").select("a").run()
    assert not app.exception
    assert message in app.error[0].value


def test_the_plain_address_prefers_a_run_with_a_model(open_page, tmp_path):
    untrained = {"models": [], "evaluation": {"kind": "none"}}
    made_up_run(tmp_path / "runs" / "a", LANGUAGES[:2], sentences=0, info=untrained)
    made_up_run(tmp_path / "runs" / "b", LANGUAGES[:2])
    app = open_page("models")
    assert app.selectbox("run").value == "b"
    assert "needs a model" in words(app.selectbox("run").select("a").run())


def test_a_replaced_run_is_read_again(open_page, tmp_path):
    run = made_up_run(tmp_path / "mine", LANGUAGES[:2], 12)
    app = open_page("models", run)
    assert "on 24 held-out essays" in words(app)
    shutil.rmtree(run.path)
    made_up_run(run.path, LANGUAGES[:2], 20)
    assert "on 40 held-out essays" in words(app.run())


def test_eight_first_visitors_can_import_the_dashboard_at_once():
    """Streamlit runs each visitor's script in a thread, so a circle of imports fails only then."""
    script = f"""
import ast, pathlib, sys
from concurrent.futures import ThreadPoolExecutor
import streamlit
tree = ast.parse(pathlib.Path({str(DASHBOARD_SCRIPT)!r}).read_text("utf-8"))
imports = [ast.unparse(node) for node in tree.body if isinstance(node, ast.ImportFrom)]
with ThreadPoolExecutor(8) as pool:
    list(pool.map(lambda _: exec("\\n".join(imports), {{}}), range(8)))
"""
    subprocess.run([sys.executable, "-c", script], cwd=DASHBOARD_SCRIPT.parents[1], check=True)


def test_browsing_loads_neither_the_parser_nor_the_solver(tmp_path):
    script = f"""
import sys
from streamlit.testing.v1 import AppTest
app = AppTest.from_file({str(DASHBOARD_SCRIPT)!r}, default_timeout=120)
app.query_params.update({CELL!r})
app.switch_page("views/confusion.py").run()
assert app.title and not app.exception
print(sorted({{"spacy", "numba"}} & set(sys.modules)))
"""
    environment = os.environ | {"L1LENS_RUNS": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.stdout.splitlines()[-1] == "[]", done.stderr
