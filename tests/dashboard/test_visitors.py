"""A visitor sees every figure of a run, and none of its essays, ids or tags."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from dashboard import shell
from dashboard.shell.navigation import PAGES
from dashboard.shell.visitors import RunWithoutTags, VisitorRun
from nli_core import L1LensError, import_predictions, load_run, train
from nli_core.corpus import Corpus
from nli_core.run import Run
from nli_core.runs.writing import amended_run
from nli_core.system.ownership import token
from nli_core.training import add_corpus
from tests.dashboard.components import drawn, pick, words
from tests.synthetic import make_essays

pytestmark = pytest.mark.slow

FORMAT_2 = Path(__file__).parents[1] / "fixtures" / "format-2"
QUICK = {"models": ["document"], "folds": 2, "rfe": False, "jobs": 1, "progress": False}
CITIES = {"German": "Berlin", "Italian": "Rome", "Polish": "Warsaw", "Spanish": "Madrid"}
ESSAYS = [
    replace(
        essay,
        id=f"{essay.id}@example.org",
        writer=f"{essay.writer}@example.org",
        text=f"{essay.text} I live in {CITIES[essay.l1]}.",  # So that a name is a top feature.
        kept=(("contact", f"{essay.writer}@example.org"), ("band", essay.level)),
    )
    for essay in make_essays(writers=10)
]
LINKS = {
    "confusion": {"gold": "German"},
    "errors": {"result": "All", "words": "the"},
    "compare": {"outcome": "All"},
    "languages": {"l1": "German", "other": "Polish"},
    "search": {"q": "the []"},
}


def predictions(columns):
    rows = [(one.id, one.writer, one.l1, "Polish", one.text) for one in ESSAYS]
    return pd.DataFrame(rows, columns=["id", "writer", "gold", "predicted", "text"])[columns]


MAKERS = {
    "trained": lambda out: train(Corpus("generated", ESSAYS), out, **QUICK),
    "no text": lambda out: train(Corpus("generated", ESSAYS), out, keep_text=False, **QUICK),
    "imported": lambda out: import_predictions(predictions(slice(None)), out=out),
    "bare": lambda out: import_predictions(predictions(["id", "gold", "predicted"]), out=out),
    "no model": lambda out: add_corpus(Corpus("generated", ESSAYS), out, jobs=1, progress=False),
}


@pytest.fixture
def run_of(shared):
    return lambda kind: Run.open(shared(f"visited {kind}/class", MAKERS[kind]))


@pytest.fixture
def on_a_network(address):
    address("0.0.0.0")  # Only the setting that the pages read; nothing listens.


def everything(app):
    return " ".join(str(node.proto) for node in app._tree if getattr(node, "proto", None))


def is_open(app):
    return "Close the essay" in [button.label for button in app.button]


def test_a_visitors_run_has_the_same_figures_and_none_of_the_ids_or_essays():
    whole, shown = load_run(FORMAT_2), VisitorRun.open(FORMAT_2)
    secrets = {*whole.essays["id"], *whole.essays["writer"], *whole.texts().values()}
    assert shown.table("texts") is None and not shown.texts()
    for file in set(FORMAT_2.glob("*.parquet")) - {FORMAT_2 / "texts.parquet"}:
        table = shown.table(file.stem)
        for column in table.select_dtypes(exclude="number"):
            assert not secrets & set(table[column].explode()), (file.stem, column)
        assert "id" not in table or table["id"].notna().all()
    assert shown.confusion().equals(whole.confusion())
    assert shown.essays["writer"].nunique() == whole.essays["writer"].nunique()


@pytest.mark.filterwarnings("ignore::nli_core.errors.L1LensWarning")
def test_a_visitor_gets_the_tables_of_a_run_without_text(run_of):
    """If this fails for a new and harmless column of text, add it to `PUBLIC_COLUMNS`."""
    shown, expected = VisitorRun.open(run_of("trained").path), run_of("no text")
    assert shown.info["files"].keys() == expected.info["files"].keys()
    assert set(shown.essays["id"]) == set(expected.essays["id"])
    for file in expected.path.glob("*.parquet"):
        filled = set(expected.table(file.stem).dropna(axis=1, how="all")) - {"meta_contact"}
        assert set(shown.table(file.stem).dropna(axis=1, how="all")) == filled, file.stem


def test_a_table_that_nobody_thought_of_shows_only_numbers_and_l1s(tmp_path):
    folder = shutil.copytree(FORMAT_2, tmp_path / "run")
    row = {"id": "e000", "after": "Polish", "n": 3, "near": "e001", "quotes": ["Dear Anna"]}
    with amended_run(folder) as draft:
        draft.table("new", pd.DataFrame([row | {"family": "edit-words", "feature": "R:X “a”"}]))
    (shown,) = json.loads(VisitorRun.open(folder).table("new").to_json(orient="records"))
    assert shown.pop("id").startswith("anon-")
    assert shown.pop("feature") == "R:X (words not kept)"
    assert shown.pop("family") == "edit-words"
    assert shown == {"after": "Polish", "n": 3, "near": None, "quotes": None}


@pytest.mark.parametrize("kind", [RunWithoutTags, VisitorRun])
def test_no_visitor_reads_or_writes_tags(tmp_path, kind):
    folder = shutil.copytree(FORMAT_2, tmp_path / "run")
    load_run(folder).tag("e000", ["odd"])
    assert kind.open(folder).tags().empty
    with pytest.raises(L1LensError, match="owner"):
        kind.open(folder).tag("e000", [])
    assert load_run(folder).tags()["tag"].tolist() == ["odd"]


@pytest.mark.filterwarnings("ignore::nli_core.errors.L1LensWarning")
@pytest.mark.parametrize("kind", MAKERS)
def test_an_owners_link_to_any_page_shows_no_essay_and_no_id(open_page, on_a_network, run_of, kind):
    run = run_of(kind)
    item = shell.essay_link_name(run, run.essays["id"][0])
    for page in PAGES:
        app = open_page(page, run, item=item, token="a guess", **LINKS.get(page, {}))
        assert [title.value for title in app.title] == [PAGES[page].question]
        assert not app.error, page
        seen = everything(app)
        assert "example.org" not in seen, page
        assert not [essay for essay in ESSAYS if essay.text[:40] in seen], page


def test_the_owner_and_those_they_share_with_do(open_page, on_a_network, run_of, monkeypatch):
    run = run_of("trained")
    owner = open_page("errors", run, result="All", token=token())
    assert "example.org" in everything(owner) and "token" not in owner.query_params
    assert open_page("data", run, token=token()).file_uploader
    monkeypatch.setenv("L1LENS_SHARE_TEXT", "1")
    assert "example.org" in everything(open_page("errors", run, result="All"))
    assert not open_page("data", run).file_uploader


def test_a_visitor_is_told_of_a_filter_that_needs_the_essays(open_page, on_a_network, run_of):
    link = {"true": "Polish", "words": "because"}
    assert "dropped" not in words(open_page("errors", run_of("trained"), token=token(), **link))
    assert "choice of “words”" in open_page("errors", run_of("trained"), **link).warning[0].value


def test_a_link_to_an_open_essay_works_both_ways_and_holds_no_id(open_page, on_a_network, run_of):
    run = run_of("trained")
    for sender, receiver in [({"token": token()}, {}), ({}, {"token": token()})]:
        sent = open_page("errors", run, result="All", **sender)
        pick(sent, "Essays", drawn(sent, "Essays")["values"][3])
        assert "example.org" not in str(sent.query_params)
        link = {key: value for key, value in sent.query_params.items() if key != "run"}
        received = open_page("errors", run, **link, **receiver)
        table = drawn(received, "Essays")
        assert is_open(received) and table["selected"] == table["values"][3]
        assert "dropped" not in words(received)


def test_a_real_id_opens_an_essay_for_the_owner_alone(open_page, on_a_network, run_of):
    link = {"result": "All", "item": ESSAYS[5].id}
    owner = open_page("errors", run_of("trained"), token=token(), **link)
    assert is_open(owner) and "example.org" not in str(owner.query_params)
    visitor = open_page("errors", run_of("trained"), **link)
    assert not is_open(visitor) and "choice of “item”" in words(visitor)
