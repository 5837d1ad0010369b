"""Runs that released versions wrote must open, whole, for ever. Never rewrite these fixtures.

Each was trained on `generated.csv`, which `tests.synthetic` wrote. The JSON file of the same name
holds what the version that wrote it answered.

| Fixture       | Version | Commit  | Format |
| `format-1`    | 0.1     | b44b9de | 1      |
| `format-2`    | 0.2     | c869c92 | 2      |
| `release-0.3` | 0.3     | 8beb7bc | 2      |
"""

import json
from pathlib import Path

import numpy as np
import pytest

from nli_core import load_run
from nli_core.report import build_report
from tests.release.surface import answers, reasons, searches

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.slow
def test_format_1_opens_scores_and_explains_as_it_did():
    run = load_run(FIXTURES / "format-1")
    then = json.loads((FIXTURES / "format-1.json").read_text(encoding="utf-8"))
    assert {name: len(run.table(name)) for name in then["rows"]} == then["rows"]
    assert len(run.texts()) == then["rows"]["essays"]
    assert build_report(run)

    score = run.score(then["text"])
    for model, probabilities in then["probabilities"].items():
        assert score.verdicts[model].probabilities == pytest.approx(probabilities, abs=1e-3)
    assert score.sentences[0].probabilities == pytest.approx(then["first_sentence"], abs=1e-3)
    explanation = run.explain_held_out("e000", model="document")
    assert [feature.feature for feature in explanation.features] == then["features"]
    assert explanation.highlights


def leaves(value, path=()):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {at: leaf for key, item in items for at, leaf in leaves(item, (*path, key)).items()}
    return {path: value}


def released(name):
    then = json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))
    return load_run(FIXTURES / name), then


@pytest.mark.slow
@pytest.mark.parametrize("name", ["format-1", "format-2", "release-0.3"])
def test_a_released_run_gives_the_scores_explanations_and_refits_that_it_gave(name):
    run, then = released(name)
    now = answers(run, then["text"])
    for part, expected in then["answers"].items():
        within = 0.02 if part.startswith("refit") else 1e-5  # A refit has the solver's tolerance.
        assert leaves(now[part]) == pytest.approx(leaves(expected), abs=within), part


@pytest.mark.slow
@pytest.mark.parametrize("name", ["format-2", "release-0.3"])
def test_format_2_opens_whole_and_counts_what_it_counted(name):
    run, then = released(name)
    assert {name: len(run.table(name)) for name in then["rows"]} == then["rows"]
    assert build_report(run)
    assert leaves(searches(run)) == pytest.approx(leaves(then["searches"]))


@pytest.mark.slow
def test_a_run_of_0_3_gives_the_reasons_that_it_gave():
    run, then = released("release-0.3")
    assert leaves(reasons(run)) == pytest.approx(leaves(then["reasons"]))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["format-1", "format-2", "release-0.3"])
def test_a_released_run_answers_the_questions_that_came_later(name):
    run, _ = released(name)
    rows = run.predictions(run.default_model)
    error = rows[rows["gold"] != rows["predicted"]].iloc[0]
    causes = run.causes(error["gold"], error["predicted"])
    cell = rows[(rows["gold"] == error["gold"]) & (rows["predicted"] == error["predicted"])]
    margins = np.log(cell[f"p_{error['predicted']}"] / cell[f"p_{error['gold']}"])
    assert causes["in_cell"].sum() == pytest.approx(margins.mean(), abs=0.02)
    assert run.influences(error["id"])["push"].iloc[0] > 0
