"""Overview, Length and Models show what scikit-learn finds in the run."""

import pytest
from sklearn.metrics import accuracy_score, f1_score

from nli_core import load_run
from nli_core.importing import import_predictions
from tests.dashboard.components import click, column, drawn, saved, words
from tests.dashboard.made_up import made_up_run

pytestmark = pytest.mark.slow

LABELS = ["French", "German", "Polish", "Spanish"]
SKILLS = {"document": 0.8, "stacked": 3.0, "baseline-words": 0.4}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores")
    return made_up_run(folder / "four", LABELS, 20, skills=SKILLS)


def macro_f1(rows):
    return f1_score(rows["gold"], rows["predicted"], average="macro")


def listed(app):
    return sorted(column(drawn(app, "Essays"), "Essay"))


def test_overview_answers_with_the_first_model(open_page, run):
    rows, text = run.predictions("document"), words(open_page("overview", run))
    assert f"**{accuracy_score(rows['gold'], rows['predicted']):.1%}** of 80 held-out" in text
    assert f"macro-F1 is **{macro_f1(rows):.2f}**" in text
    assert "chance is 25.0%" in text


def test_the_note_on_the_paper_appears_only_where_it_is_true(open_page, tmp_path):
    text = words(open_page("overview"))
    assert f"Why {macro_f1(load_run().predictions('document')):.2f} here" in text
    for part in ("853 against 12,100", "Shorter", "advanced", "Uneven", "native writers"):
        assert part in text
    strong = made_up_run(tmp_path / "strong", LABELS, skills={"document": 5})
    assert "when the paper has" not in words(open_page("overview", strong))


def test_a_model_with_no_errors(open_page, tmp_path):
    perfect = made_up_run(tmp_path / "perfect", LABELS, skills={"document": 50})
    assert "gets all of the essays right" in words(open_page("overview", perfect))


def test_length_says_what_an_imported_run_lacks(open_page, tmp_path):
    (tmp_path / "llm.csv").write_text("id,gold,predicted\n1,de,de\n2,de,fr\n3,fr,fr\n4,fr,unsure\n")
    imported = import_predictions(tmp_path / "llm.csv", out=tmp_path / "llm").run
    text = words(open_page("length", imported))
    assert "no predictions for single sentences" in text
    assert "lengths of these essays are not known" in text


def test_length_finds_a_planted_rise_and_lists_a_bin(open_page, run):
    app = open_page("length", run, bins="4", l1s="Polish")
    assert "longer sentences are **easier**" in words(app)
    first = app.selectbox("essays_of").options[0]
    rows = run.predictions("document").query("gold == 'Polish'")
    assert listed(app.selectbox("essays_of").select(first).run()) == sorted(
        rows.nsmallest(5, "n_tokens")["id"]
    )


def test_table_2(open_page, run):
    app = open_page("models", run)
    table = drawn(app, "Table 2")
    assert column(table, "Verdict") == [
        "published only",
        "reference",
        "better",
        "within noise",
    ]
    for cell, model in zip(column(table, "Macro-F1 (95%)")[1:], SKILLS, strict=True):
        assert cell.startswith(f"{macro_f1(run.predictions(model)):.3f}")
    assert "this run is not" in words(app)


def test_a_run_on_the_2017_test_set_is_called_comparable(open_page, tmp_path):
    info = {"corpus": {"layout": "nli-2017"}, "evaluation": {"kind": "split"}}
    app = open_page("models", made_up_run(tmp_path / "toefl", LABELS, info=info))
    assert "the figures are comparable" in words(app)


def test_length_lists_one_bin_at_a_time(open_page, run):
    app = open_page("length", run, bins="2")
    for unit in ("sentences", "essays"):
        first = app.selectbox(f"{unit}_of").options[0]
        click(app, f"length-of-{unit}", key=first.removesuffix(" tokens"))
        assert app.query_params == {"run": "four", "bins": "2", f"{unit}_of": first}


def test_the_overview_leads_to_a_cell(open_page, run):
    app = click(open_page("overview", run), "confusions", gold="French", predicted="Polish")
    assert "**French essays taken for Polish**" in words(app)
    assert app.query_params["run"] == "four"


def test_a_saved_chart_and_table_2_each_say_what_they_show(open_page, run):
    app = open_page("models", run, reference="stacked")
    name, svg = saved(app, "differences.svg")
    assert name == "four_differences_stacked.svg"
    assert "Run: four · Reference: stacked" in svg.decode()
    assert saved(app, "differences.png")[1].startswith(b"\x89PNG")
    latex = saved(app, "table-2.tex")[1].decode()
    assert "0.8828" in latex and "Run: four; Reference: stacked.}" in latex
