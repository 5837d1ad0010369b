"""The studies on their pages, and those pages on runs that lack things."""

import pytest

from nli_core.analysis.scores.leaderboard import VARIANTS
from nli_core.summaries.studies import studies
from tests.analysis.planted import LABELS, answered, write_run
from tests.analysis.studied import studied_run
from tests.dashboard.components import drawn, saved, without, words
from tests.dashboard.made_up import made_up_run

pytestmark = pytest.mark.slow

PAGES = {"ablation": "features", "size": "models", "length": "length"}


def said(app):
    """A page's words as they are read."""
    return words(app).replace("\\", "").replace("**", "").replace("\u2060", "")


def charts(app):
    """Each chart's specification and data, as text."""
    return [str(chart.proto) for chart in app.get("vega_lite_chart")]


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    return studied_run(tmp_path_factory.mktemp("studied") / "run")


def test_each_study_is_answered_on_its_page(open_page, studied):
    for study in studies(studied):
        app = open_page(PAGES[study.key], studied)
        assert study.answer in said(app)
        assert len(drawn(app, study.question)["rows"]) == len(study.table)


@pytest.mark.parametrize("page", PAGES.values())
def test_a_run_without_studies_offers_them(open_page, tiny_run, tmp_path, page):
    app = open_page(page, without(tiny_run, tmp_path, "rankings"))
    offers = [button.label for button in app.button if "download" not in button.label]
    assert offers == ["Run the studies", *["Rank the features"] * (page == "features")]


def test_rankings_of_one_task_say_how_to_get_the_other(open_page, tmp_path, tiny_run):
    ranked = tiny_run.rankings.query("task == 'document'")
    models = {"document": answered(LABELS * 5, 0.5)}
    run = write_run(tmp_path / "run", models, tables={"rankings": ranked})
    assert "with the sentence model too" in said(open_page("features", run))
    assert open_page("features", run, features_tab="Along the ranking").get("plotly_chart")


def test_the_variants_of_stacked_are_in_table_2_alone(open_page, tmp_path):
    skills = {"ensemble": 3, "document": 1, "stacked": 1} | dict.fromkeys(VARIANTS, 1)
    run = made_up_run(tmp_path / "run", LABELS, skills=skills)
    for page in ("overview", "models"):
        app = open_page(page, run)
        assert "stacked" in charts(app)[0]
        assert "stacked-" not in "".join(charts(app))
    assert set(VARIANTS) < {row[0]["note"] for row in drawn(app, "Table 2")["rows"]}
    assert open_page("length", run).selectbox("essay_model").value == "ensemble"


def test_the_overview_describes_the_corpus_that_was_scored(open_page, tmp_path):
    labels = [*LABELS, "English"]
    run = write_run(
        tmp_path / "scored",
        {"ensemble": answered(["Dutch", "German"] * 10, 1, labels=labels)},
        labels=labels,
        settings={"language": "en"},
        corpus={"name": "mine", "skipped": {"L1 unknown to the model": 7}},
        evaluation={"kind": "transfer", "trained_on": "other"},
    )
    text = said(open_page("overview", run))
    for part in ("of 2 L1s", "chance is 50.0%", "only the 2 L1s present", "7 rows were skipped"):
        assert part in text
    assert "native writers" not in text


def test_a_studys_latex_names_its_run_and_model(open_page, studied):
    name, latex = saved(open_page("features", studied), "study-ablation.tex")
    assert name == "run_study-ablation_ensemble.tex"
    assert "Run: run; Model: ensemble.}" in latex.decode()
