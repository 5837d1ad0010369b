"""What Confusion says about a wrong cell."""

import pytest

from nli_core.importing import import_predictions
from tests.dashboard.components import column, drawn, pick, without, words
from tests.scoring.planted import CELL, planted_run

pytestmark = pytest.mark.slow

TABLE = "The words that set this cell apart"
QUERY = dict(zip(("gold", "predicted"), CELL, strict=True))


@pytest.fixture(scope="module")
def run(shared):
    return planted_run(shared)


def press(app, label):
    next(button for button in app.button if button.label.startswith(label)).click().run()
    assert not app.exception, app.exception[0].stack_trace


def test_a_cell_leads_from_its_cause_to_the_proof(open_page, run):
    app = open_page("confusion", run, **QUERY)
    assert "“Besides” stands out" in words(app)
    assert column(drawn(app, TABLE), "Word")[0] == "Besides"
    *_, match, after = drawn(app, TABLE)["rows"][0]
    assert (match["text"], after["text"][0]) == ("Besides", ",")
    press(app, "Test it")
    assert "Without these words, the average lead of Spanish over German" in words(app)
    pick(app, TABLE, "Besides")
    assert set(column(drawn(app, "Concordance"), "Match")) == {"Besides"}


def test_another_model_is_fitted_again_only_on_request(open_page, run):
    app = open_page("confusion", run, left="stacked", **QUERY)
    assert drawn(app, TABLE) is None
    press(app, "Find the causes")
    assert column(drawn(app, TABLE), "Word")[0] == "Besides"


def test_a_run_without_text_shows_the_causes_and_no_example(open_page, run, tmp_path):
    app = open_page("confusion", without(run, tmp_path, "texts"), **QUERY)
    assert column(drawn(app, TABLE), "Word")[0] == "Besides"
    assert "For example" not in [own["title"] for own in drawn(app, TABLE)["columns"]]
    assert not [button for button in app.button if button.label.startswith("Test it")]


def test_an_imported_model_gets_a_comparison_and_no_causes(open_page, run, tmp_path):
    rows = run.predictions("ensemble")[["id", "gold", "predicted"]]
    rows.assign(text=rows["id"].map(run.texts())).to_csv(tmp_path / "other.csv", index=False)
    import_predictions(tmp_path / "other.csv", out=tmp_path / "runs" / "other")
    app = open_page("confusion", tmp_path / "runs" / "other", **QUERY)
    assert [one.value for one in app.subheader] == ["How these essays differ", "The essays"]
    assert "does not show what the model reacts to" in words(app)
    assert "besides" in column(drawn(app, TABLE), "Word")


def test_a_causes_uses_and_the_cells_essays_are_paged_separately(open_page, run, monkeypatch):
    monkeypatch.setattr("dashboard.components.concordance._LINES", 1)
    monkeypatch.setattr("dashboard.components.item_list.PAGE", 2)
    app = open_page("confusion", run, cause="Besides", **QUERY)
    assert not app.exception
    assert len(drawn(app, "Concordance")["rows"]) == 1
    assert len(drawn(app, "Essays")["rows"]) == 2
