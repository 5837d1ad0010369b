"""Runs that released versions wrote must open, whole, for ever. Never rewrite these fixtures.

`format-1` was trained on `generated.csv`, which `tests.synthetic` wrote. `format-1.json` holds
what the version that wrote it answered.
"""

import json
from pathlib import Path

import pytest

from nli_core import load_run
from nli_core.report import build_report

FIXTURES = Path(__file__).parents[1] / "fixtures"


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
