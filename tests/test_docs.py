"""The examples in the docs run as they are printed, and the links lead somewhere.

A page's blocks run in order, in a folder that starts with `essays.csv` and `essay.txt`. A comment
on the line before a block can say `file: NAME` to save it as that file, or `not run: REASON`.
A `pycon` block must also print what it shows.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from nli_core.cli.app import app
from nli_core.features.catalogue import FAMILIES, describe
from nli_core.models.recipes import RECIPES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?ms)^(?:<!-- ([^\n]*?) -->\n+)?```(\w*)\n(.*?)^```$")


def commands(language, code):
    """The `l1lens` commands of a block, each as a list of words."""
    for line in code.replace("\\\n", " ").splitlines():
        prompt = "$ " if language == "console" else ""
        if line.startswith(f"{prompt}l1lens "):
            yield shlex.split(line.removeprefix(prompt), comments=True)[1:]


def run_command(words):
    target = None
    if ">" in words:
        *words, _, target = words
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, (words, result.output)
    if target:
        Path(target).write_text(result.stdout, encoding="utf-8")


def check_architecture(names):
    # Only the German writers' word has eleven letters.
    strongest = names["why"].features[0]
    assert (names["why"].label, strongest.spans[0][0]) == ("German", 0)
    assert describe(strongest.family, strongest.feature).startswith("words of 11")


def check_importing(names):
    run, own = names["run"], names["predictions"]
    assert run.models[:2] == ["document", "mine"]
    assert run.confusion("mine").to_numpy().trace() == (own["gold"] == own["predicted"]).sum() > 30
    assert names["f1"].low < names["f1"].difference < names["f1"].high


CHECKS = {"architecture.md": check_architecture, "importing.md": check_importing}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::nli_core.errors.L1LensWarning")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_every_block_runs(page, tiny_corpus, tmp_path, monkeypatch):
    shutil.copyfile(tiny_corpus, tmp_path / "essays.csv")
    shutil.copyfile(ROOT / "tests/patterns/essays/transfer.txt", tmp_path / "essay.txt")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("L1LENS_CORPORA", str(tmp_path))
    if page.name == "architecture.md":  # So that its family and its model are removed afterwards.
        monkeypatch.setitem(FAMILIES, "length", None)
        monkeypatch.setitem(RECIPES, "rhythm", None)

    names = {}
    for comment, language, code in BLOCK.findall(page.read_text("utf-8")):
        assert language, f"This block does not name its language:\n{code}"
        if comment.startswith("file: "):
            Path(comment.removeprefix("file: ")).write_text(code, encoding="utf-8")
        elif comment.startswith("not run: "):
            continue
        elif language == "python":
            exec(code, names)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), 0)
            runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
            assert runner.run(example, clear_globs=False).failed == 0
            names = example.globs
        elif language in ("sh", "console"):
            for words in commands(language, code):
                run_command(words)
    if page.name in CHECKS:
        CHECKS[page.name](names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
