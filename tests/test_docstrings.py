"""`help()` explains the library: each documented name has a full docstring, whose examples run."""

import dataclasses
import doctest
import importlib
import inspect
import pkgutil
import re
import shutil
from pathlib import Path

import pytest

from tests.release.surface import NAMES

PACKAGE = Path(__file__).parents[1] / "nli_core"
WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]
NEWER_NAMES = [
    f"nli_core:Run.{name}"
    for name in ("try_change", "slices", "causes", "influences", "doubtful_labels", "tag", "tags")
]


@pytest.mark.parametrize("name", [*NAMES, *NEWER_NAMES])
def test_a_docstring_explains_each_parameter_and_the_result(name):
    thing = pkgutil.resolve_name(name)
    if inspect.isclass(thing) and issubclass(thing, Exception):
        assert "Attributes\n---" in inspect.getdoc(thing)
        return
    signature, docstring = inspect.signature(thing), inspect.getdoc(thing)
    entries = re.findall(r"(?m)^\**(\w+(?:, \w+)*) : ", docstring)
    explained = {one for entry in entries for one in entry.split(", ")}
    wanted = {one for one in signature.parameters if one != "self" and not one.startswith("_")}
    assert wanted - explained == set()
    returns_nothing = signature.return_annotation in (None, "None", inspect.Signature.empty)
    if not dataclasses.is_dataclass(thing) and not returns_nothing:
        assert re.search(r"(Returns|Yields)\n---", docstring)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::nli_core.errors.L1LensWarning")
@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_run(module, tiny_corpus, tmp_path, monkeypatch):
    shutil.copyfile(tiny_corpus, tmp_path / "essays.csv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("L1LENS_CORPORA", str(tmp_path))
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    result = doctest.testmod(importlib.import_module(module), optionflags=flags)
    assert result.attempted > 0
    assert result.failed == 0
