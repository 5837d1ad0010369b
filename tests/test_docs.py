"""The examples in the docs run as they are printed, and the links lead somewhere."""

import re
import shutil
from pathlib import Path

import pytest

from nli_core.features.catalogue import FAMILIES, describe
from nli_core.models.recipes import RECIPES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def run_example(tiny_corpus, tmp_path, monkeypatch):
    shutil.copyfile(tiny_corpus, tmp_path / "essays.csv")
    monkeypatch.chdir(tmp_path)

    def run(page):
        text = (ROOT / "docs" / page).read_text(encoding="utf-8")
        code, names = re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], {}
        exec(code, names)
        return code, names

    return run


@pytest.mark.slow
def test_the_notebook_compares_a_pipeline_with_the_document_model(run_example):
    code, names = run_example("importing.md")
    run, own = names["run"], names["predictions"]
    assert len(code.splitlines()) < 20
    assert run.models == ["document", "mine"]
    assert run.confusion("mine").to_numpy().trace() == (own["gold"] == own["predicted"]).sum() > 30
    assert names["f1"].low < names["f1"].difference < names["f1"].high


@pytest.mark.slow
def test_one_record_makes_a_family_and_one_a_model(run_example, monkeypatch):
    monkeypatch.setitem(FAMILIES, "length", None)  # So that both are removed afterwards.
    monkeypatch.setitem(RECIPES, "rhythm", None)
    _, names = run_example("architecture.md")
    # Only the German writers' word has eleven letters.
    strongest = names["why"].features[0]
    assert (names["why"].label, strongest.spans[0][0]) == ("German", 0)
    assert describe(strongest.family, strongest.feature).startswith("words of 11")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
