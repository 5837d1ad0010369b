"""The Errors and Confidence pages."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import top_k_accuracy_score

from nli_core import load_run
from nli_core.runs.writing import amended_run
from tests.analysis.planted import (
    LABELS,
    answered,
    bare_run,
    calibrated,
    capitals_run,
    full_run,
    write_run,
)
from tests.dashboard.components import click, column, drawn, pick, said, saved

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return full_run(tmp_path_factory.mktemp("trust") / "full")


def weak_prompt_run(path):
    """Right on every essay, but for all of those on the prompt `hard`."""
    prompt = np.repeat(["easy", "hard", "plain"], 40)
    return write_run(path, {"mine": answered(LABELS * 30, prompt != "hard", prompt=prompt)})


def test_the_url_sets_every_filter(open_page, run):
    query = {
        "true": ["Dutch", "German"],
        "taken_for": ["Dutch", "Italian"],
        "prompts": ["p1", "p2"],
    }
    query |= {"levels": ["B1", "B2"], "confidence": ["30", "90"], "shortest": "100"}
    app = open_page("errors", run, result="All", longest="380", **query)
    rows = run.predictions("document").query(
        "gold in ['Dutch', 'German'] and predicted in ['Dutch', 'Italian'] and prompt != 'p3' "
        "and level != 'A2' and 0.3 <= confidence <= 0.9 and 100 <= n_tokens <= 380"
    )
    assert len(rows) > 0
    assert f"**{len(rows)}** of 120 essays" in said(app)


def test_the_order_is_named_for_the_rows_that_it_orders(open_page, run):
    app = open_page("errors", run)
    for result, kinds in {
        "Right": ["right"],
        "Wrong": ["wrong"],
        "All": ["wrong", "right"],
    }.items():
        box = app.button_group("result").set_value(result).run().selectbox("sort")
        offered = [f"Most confidently {kind}" for kind in kinds]
        assert [title for title in box.options if title.startswith("Most")] == offered
        assert box.value == offered[0]


def test_words_filter_sentences(open_page, run):
    app = open_page("errors", run, model="sentence", result="All", words="GREEN")
    assert "**36** of 360 sentences" in said(app)


def test_words_are_a_query_as_on_search(open_page, run):
    assert "**36** of 120 essays" in said(open_page("errors", run, result="All", words="is gr?en"))
    assert open_page("errors", run, words="[lemma=").error


def test_an_empty_selection_says_so_and_can_be_cleared(open_page, run):
    app = open_page("errors", run, result="All", words="purple")
    assert "No essays meet all of these conditions." in said(app)
    next(button for button in app.button if button.label == "Clear filters").click().run()
    assert "**120** of 120 essays" in said(app)


def test_a_download_that_a_new_filter_emptied_does_not_start_later(open_page, run):
    app = open_page("errors", run)
    app.text_input("words").set_value("purple")
    app.button("download-selection.csv").click().run()
    app.text_input("words").set_value("").run()
    assert not any('"save"' in one.proto.body for one in app.get("html"))


def test_a_class_and_a_model_with_no_errors(open_page, tmp_path):
    gold = np.array(LABELS * 10)
    models = {"most": answered(gold, gold == "Dutch"), "perfect": answered(gold, 1)}
    run = write_run(tmp_path / "run", models)
    assert "**0** of 40 essays" in said(open_page("errors", run, true="Dutch"))
    assert "gets all 40 held-out essays right" in said(open_page("errors", run, model="perfect"))
    assert "No slice of this run" in said(
        open_page("errors", run, model="perfect", errors_tab="Slices")
    )


def test_a_weak_prompt_heads_the_slices(open_page, tmp_path):
    app = open_page("errors", weak_prompt_run(tmp_path / "run"), errors_tab="Slices")
    (only,) = drawn(app, "Slices")["rows"]
    assert [cell["text"] for cell in only[:5]] == [
        "prompt hard",
        "40",
        "Classified rightly",
        "0%",
        "100%",
    ]
    assert "Of the essays with prompt hard, 0% are classified rightly, against 100%" in said(app)


def test_a_bare_run_offers_only_what_it_can_support(open_page, tmp_path):
    run = bare_run(tmp_path / "bare")
    app = open_page("errors", run, words="left over", prompts="p1", result="All")
    assert "**60** of 60 essays" in said(app)
    assert [widget.label for widget in app.multiselect] == ["True L1", "Predicted L1"]
    assert (len(app.slider), len(app.number_input), len(app.text_input)) == (0, 0, 0)
    assert app.selectbox(key="sort").options == ["Corpus order"]
    assert "records no prompts" in said(open_page("errors", run, errors_tab="Slices"))
    assert "without probabilities" in said(open_page("confidence", run))


def test_confidence_gives_the_top_k_accuracy(open_page, run):
    rows = run.predictions("stacked")
    expected = top_k_accuracy_score(rows["gold"], rows.filter(like="p_"), k=2)
    text = said(open_page("confidence", run, model="stacked"))
    assert f"first 2 guesses for **{expected:.0%}** of 120 essays" in text


def test_confidence_starts_on_a_model_that_has_probabilities(open_page, tmp_path):
    sure = calibrated(100, sharpen=4)
    run = write_run(tmp_path / "run", {"words": answered(sure["gold"], 0.5), "sure": sure})
    assert "**sure** model is **overconfident**" in said(open_page("confidence", run))
    assert "Choose another model" in said(open_page("confidence", run, model="words"))


def test_from_a_slice_to_its_errors_to_a_file(open_page, tmp_path):
    run = weak_prompt_run(tmp_path / "weak")
    by_chart = click(
        open_page("errors", run, errors_tab="Slices"), "accuracy-by-prompt", key="hard"
    )
    assert by_chart.query_params == {"run": "weak", "prompts": "hard"}
    name, content = saved(by_chart, "selection.csv")
    assert name == "weak_selection_mine_hard_wrong.csv"
    lines = content.decode("utf-8-sig").splitlines()
    assert [row["prompt"] for row in csv.DictReader(lines)] == ["hard"] * 40


def test_essays_without_a_level_are_a_slice_that_can_be_listed(open_page, tmp_path):
    rows = answered(LABELS * 10, 0, level=["B1", "b1 ", "B1", None, "C1"] * 8)
    app = open_page("errors", write_run(tmp_path / "run", {"mine": rows}), errors_tab="Slices")
    counts = pd.read_csv(io.BytesIO(saved(app, "accuracy-by-level.csv")[1]), index_col="value")
    assert counts["n"].to_dict() == {"B1": 24, "C1": 8, "(blank)": 8}
    assert "**8** of 40 essays" in said(click(app, "accuracy-by-level", key="(blank)"))


def test_a_kept_column_filters_and_slices(open_page, tmp_path):
    age = np.arange(120) // 3 + 10  # Wrong on everyone under 20.
    run = write_run(tmp_path / "run", {"mine": answered(LABELS * 30, age >= 20)})
    with amended_run(run.path) as draft:
        draft.table("essays", run.essays.assign(**{"meta_$age$": age.astype(str)}))
    run = load_run(run.path)
    app = open_page("errors", run, errors_tab="Slices")
    assert column(drawn(app, "Slices"), "Slice")[0] == "$age$ 10–19"
    assert [title.value for title in app.header][-1] == r"Accuracy by \$age\$"
    app = open_page("errors", run, result="All", **{"meta_$age$": ["10–19", "40–49"]})
    assert "**60** of 120 essays" in said(app)
    next(button for button in app.button if button.label == "Clear filters").click().run()
    assert app.query_params == {"run": "run", "result": "All"}


def test_slices_within_noise_are_not_listed(open_page, run):
    app = open_page("errors", run, model="stacked", errors_tab="Slices")
    assert "none has lower accuracy or a pull towards one L1 beyond noise" in said(app)
    assert drawn(app, "Slices") is None
    assert len(drawn(app.toggle("all_slices").set_value(True).run(), "Slices")["rows"]) == 8


def test_a_slice_of_the_text_opens_its_essays_and_filters_the_predictions(open_page, tmp_path):
    run = capitals_run(tmp_path / "run")
    app = pick(open_page("errors", run, errors_tab="Slices"), "Slices", "Written in capitals")
    essays = drawn(app, "Essays")
    assert [text.isupper() for text in column(essays, "Text")] == [True] * 10
    assert column(essays, "True L1")[-2:] == ["Spanish", "Spanish"]  # Those pulled come first.
    next(button for button in app.button if button.label.startswith("Filter")).click().run()
    assert "**8** of 80 essays, in the slice **Written in capitals**" in said(app)
    next(button for button in app.button if button.label == "Clear filters").click().run()
    assert app.query_params == {"run": "run"}


def test_tags_filter_and_slice(open_page, tmp_path):
    run = weak_prompt_run(tmp_path / "run")
    for essay in range(38, 44):  # Two right answers and four wrong ones.
        run.tag(f"e{essay}", ["odd"])
    assert "**4** of 120 essays" in said(open_page("errors", run, tags="odd"))
    (tag,) = drawn(open_page("errors", run, errors_tab="Tags"), "Slices")["rows"]
    assert [cell["text"] for cell in tag[:2]] == ["Tagged “odd”", "6"]


def test_audit_leads_from_a_slice_and_from_a_doubtful_label_to_their_essays(open_page, tmp_path):
    run = capitals_run(tmp_path / "run")
    app = open_page("audit", run)
    assert "essays written in capitals, 100% are called Spanish" in said(app)
    links = [one.proto.query_string for one in app.main.get("page_link")]
    assert "run=run&errors_tab=Slices&slice=Written+in+capitals" in links
    second = run.doubtful_labels().iloc[1]
    assert column(drawn(app, "Doubtful labels"), "Writer")[1] == second["writer"]
    essays = drawn(pick(app, "Doubtful labels", "2"), "Essays")
    assert column(essays, "Taken for") == [second["suggested"]]


def test_length_gives_the_score_per_writer(open_page, tmp_path):
    # Each writer has one wrong answer among three.
    rows = answered(np.repeat(LABELS, 9), np.arange(36) % 3 > 0, writer=np.arange(36) // 3)
    app = open_page("length", write_run(tmp_path / "run", {"mine": rows}))
    accuracy = column(drawn(app, "Scores per writer"), "Accuracy (95%)")
    assert [cell.split()[0] for cell in accuracy] == ["66.7%", "100.0%"]


def test_the_link_to_a_cell_carries_the_model(open_page, run):
    app = open_page("errors", run, model="stacked", true="Dutch", taken_for="German")
    (link,) = [one.proto for one in app.main.get("page_link")]
    assert link.query_string == "run=full&left=stacked&gold=Dutch&predicted=German"
