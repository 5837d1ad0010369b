"""Slices from the text to the sentence, on trained, older, imported and shared runs."""

import pandas as pd
import pytest

from nli_core.errors import L1LensError, L1LensWarning
from nli_core.report import build_report, render_text
from nli_core.scoring.slicing import slice_predictions, slice_table, traits_of
from nli_core.summaries.slices import missing_traits
from tests.analysis.planted import capitals_run
from tests.dashboard.components import without

pytestmark = pytest.mark.slow


def test_an_imported_model_that_takes_capitals_for_spanish_is_found_out(tmp_path):
    run = capitals_run(tmp_path / "run")
    first = slice_table(run, "mine").iloc[0]
    assert (first["slice"], first["essays"], first["change"]) == (
        "Written in capitals",
        10,
        "upper-case",
    )
    inside = slice_predictions(run, "mine", first["slice"])
    assert all(run.texts()[essay].isupper() for essay in inside["id"]) and len(inside) == 10

    rest = run.predictions("mine").drop(inside.index).query("gold != 'Spanish'")
    sentence = (
        "Of the non-Spanish essays written in capitals, 100% are called Spanish, against "
        f"{(rest['predicted'] == 'Spanish').mean():.0%} of the rest."
    )
    report = build_report(run)
    (check,) = (check for check in report["audit"] if check["key"] == "slices")
    assert (check["status"], check["summary"]) == ("warning", sentence)
    assert " ".join(render_text(report).split()).count(sentence) == 2
    with pytest.raises(L1LensError, match="no slice “Written in gold”"):
        slice_predictions(run, "mine", "Written in gold")


def test_an_older_run_measures_the_traits_that_training_stores(tiny_run, tmp_path):
    stored = tiny_run.table("traits")
    assert stored["learner_errors"].notna().all() and stored["topic"].notna().any()
    pd.testing.assert_frame_equal(traits_of(without(tiny_run, tmp_path, "traits")), stored)


def test_a_run_without_text_has_the_same_slices(tiny_run, tmp_path):
    table = slice_table(without(tiny_run, tmp_path, "texts"), "ensemble")
    assert (table["source"] == "text").any()
    pd.testing.assert_frame_equal(table, slice_table(tiny_run, "ensemble"))


def test_without_a_parser_only_learner_errors_are_left_out(tmp_path, monkeypatch):
    def no_parser(*args, **kwargs):
        raise L1LensError("The parser could not be downloaded.")

    monkeypatch.setattr("nli_core.scoring.traits.parse_essays", no_parser)
    run = capitals_run(tmp_path / "run")
    with pytest.warns(L1LensWarning, match="leave out learner errors"):
        assert slice_table(run, "mine")["slice"][0] == "Written in capitals"
    assert "Learner errors are not tested" in missing_traits(run)
