"""A program written against a release keeps working. `interface.json` holds the last one's."""

import json
from pathlib import Path

import pytest

from nli_core import load_run
from tests.release import surface

FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASED = json.loads((FIXTURES / "interface.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_command_keeps_its_flags_and_their_defaults(command):
    then, now = RELEASED["commands"][command], surface.commands()[command]
    assert {flag: now.get(flag, "gone") for flag in then} == then


@pytest.mark.parametrize("name", RELEASED["python"])
def test_a_function_or_class_can_be_called_as_before(name):
    then, now = RELEASED["python"][name], surface.signatures()[name]
    by_place = [one for one in then if one[1] != "KEYWORD_ONLY"]
    assert now[: len(by_place)] == by_place
    assert [one for one in then if one not in now] == []
    assert [one for one in now if one not in then and one[2] == "required"] == []


@pytest.mark.slow
def test_the_json_keeps_its_keys():
    now = surface.json_keys(load_run(FIXTURES / "format-2"), FIXTURES / "generated.csv")
    lost = {name: sorted(set(keys) - set(now[name])) for name, keys in RELEASED["json"].items()}
    assert lost == {"score": [], "inspect": [], "report": []}


def test_a_run_keeps_its_attributes():
    run = load_run(FIXTURES / "format-1")
    stored = json.loads((run.path / "run.json").read_text(encoding="utf-8"))
    assert isinstance(run.info, dict)
    assert {key: run.info[key] for key in stored} == stored
    assert (run.labels, run.models) == (stored["labels"], stored["models"])
    tables = (run.essays, run.documents, run.sentences, run.rankings)
    assert [next(iter(table)) for table in tables] == ["id", "id", "id", "task"]
