"""Confusion and Compare show what scikit-learn finds in the run."""

import io

import pandas as pd
import pytest
from sklearn.metrics import f1_score

from nli_core.importing import import_predictions
from nli_core.runs.writing import amended_run
from tests.dashboard.components import click, column, drawn, pick, saved, words
from tests.dashboard.made_up import made_up_run

pytestmark = pytest.mark.slow

LABELS = ["French", "German", "Polish", "Spanish"]
SKILLS = {"document": 0.8, "stacked": 3.0, "baseline-words": 0.4}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores")
    made_up_run(folder / "wider", [*LABELS[:3], "Turkish"], 10)
    made_up_run(folder / "unrelated", ["Hindi", "Telugu"])
    return made_up_run(folder / "four", LABELS, 20, skills=SKILLS)


def macro_f1(rows):
    return f1_score(rows["gold"], rows["predicted"], average="macro")


def listed(app):
    return sorted(column(drawn(app, "Essays"), "Essay"))


@pytest.mark.parametrize("side", ["document", "stacked"])
def test_a_cell_lists_its_essays(open_page, run, side):
    rows = run.predictions(side)
    errors = rows[rows["gold"] != rows["predicted"]]
    gold, predicted = errors.value_counts(["gold", "predicted"]).idxmax()
    expected = errors[(errors["gold"] == gold) & (errors["predicted"] == predicted)]
    app = open_page("confusion", run, right="stacked", side=side, gold=gold, predicted=predicted)
    assert listed(app) == sorted(expected["id"])
    assert f"{len(expected)} of 20" in words(app)


def test_confusion_answers_with_the_commonest_error(open_page, run):
    rows = run.predictions("document")
    counts = rows[rows["gold"] != rows["predicted"]].value_counts(["gold", "predicted"])
    answer = open_page("confusion", run).container(key="answer").markdown[0].value
    assert any(
        f"**{gold}** essays for **{predicted}**: {n} of 20, or {n / 20:.0%}" in answer
        for (gold, predicted), n in counts[counts == counts.max()].items()
    )


def test_a_cell_of_families_holds_all_their_l1s(open_page, run):
    rows, romance = run.predictions("document"), ["French", "Spanish"]
    count = (rows["gold"].isin(romance) & rows["predicted"].isin(romance)).sum()
    app = open_page("confusion", run, grouped="true", gold="Romance", predicted="Romance")
    assert f"Romance essays recognised as Romance**: {count} of 40" in words(app)


@pytest.mark.parametrize(
    ("values", "order", "scale"),
    [("Counts", "Family", "each row"), ("Column %", "Confusability", "each column")],
)
def test_essays_and_sentences_differ_in_shares(open_page, run, values, order, scale):
    app = open_page("confusion", run, matrices="Difference", values=values, order=order)
    assert f"percentage points of {scale}" in words(app)
    assert app.button_group("values").value != "Counts"


def test_a_model_with_no_errors(open_page, tmp_path):
    perfect = made_up_run(tmp_path / "perfect", LABELS, skills={"document": 50})
    text = words(open_page("confusion", perfect, gold="French", predicted="German"))
    assert "all of its essays are right" in text
    assert "This cell is empty" in text


def test_answers_outside_the_labels_have_their_own_column(open_page, tmp_path):
    (tmp_path / "llm.csv").write_text("id,gold,predicted\n1,de,de\n2,de,fr\n3,fr,fr\n4,fr,unsure\n")
    imported = import_predictions(tmp_path / "llm.csv", out=tmp_path / "llm").run
    assert listed(open_page("confusion", imported, predicted="(other)")) == ["4"]


def test_compare_lists_what_was_fixed_and_broken(open_page, run):
    a, b = (run.predictions(name).set_index("id") for name in ("document", "baseline-words"))
    before, after = a["gold"] == a["predicted"], b["gold"] == b["predicted"]
    fixed, broken = a[after & ~before], a[before & ~after]
    app = open_page("compare", run, b="baseline-words", outcome="Broken", row="German")
    assert f"fixes **{len(fixed)}** of 80 essays and breaks **{len(broken)}**" in words(app)
    assert listed(app) == sorted(broken.query("gold == 'German'").index)
    assert app.metric[0].value == f"{macro_f1(a):.3f} → {macro_f1(b):.3f}"


@pytest.mark.parametrize("only_shared", ["true", "false"])
def test_compare_says_how_it_handles_unlike_labels(open_page, run, only_shared):
    app = open_page("compare", run, run_b="wider", shared=only_shared)
    for part in ("“four” knows Spanish", "“wider” knows Turkish", "3 L1s in both", "share 30"):
        assert part in words(app)
    rows = run.predictions("document").query("gold != 'Spanish'").groupby("gold").head(10)
    among = rows[[f"p_{label}" for label in LABELS[:3]]].idxmax(axis=1).str[2:]
    right = rows["gold"] == (among if only_shared == "true" else rows["predicted"])
    assert app.metric[1].value.startswith(f"{right.mean():.1%} →")


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ({"run_b": "unrelated"}, "no L1 in common"),
        ({"b": "document"}, "the same model"),
        ({"b": "sentence", "grouped": "true"}, "80 essays stand against 320 sentences"),
    ],
)
def test_compare_says_what_cannot_be_paired(open_page, run, query, said):
    assert said in words(open_page("compare", run, **query))


def links(app):
    return [(link.proto.page, link.proto.query_string) for link in app.get("page_link")]


def test_a_cell_of_two_l1s_links_to_their_contrast(open_page, run):
    app = open_page("confusion", run, gold="French", predicted="Polish")
    assert ("languages", "run=four&l1=French&other=Polish") in links(app)
    assert links(open_page("confusion", run, gold="French", predicted="French")) == []


def test_confusion_opens_on_the_default_model(open_page, tmp_path):
    skills = {"ensemble": 1, "stacked-avg": 1, "document": 1}
    run = made_up_run(tmp_path / "run", LABELS, skills=skills)
    app = open_page("confusion", run)
    assert [app.selectbox(key).value for key in ("left", "right")] == ["ensemble", "sentence"]
    assert open_page("compare", run).selectbox("a").value == "ensemble"


def test_an_unpaired_gap_beyond_every_resample_has_only_a_bound_on_p(open_page, tmp_path):
    run = made_up_run(tmp_path / "run", LABELS, skills={"document": 50})
    assert "(p ≤ 0.002)" in words(open_page("compare", run, b="sentence"))


def test_an_essay_opened_from_two_runs_has_the_answer_that_the_list_gave(open_page, run):
    rows = run.predictions("document").query("gold != 'Spanish'").groupby("gold").head(10)
    row = rows[rows["predicted"] == "Spanish"].iloc[0]
    shared = row[[f"p_{label}" for label in LABELS[:3]]].astype(float)
    expected = [shared.idxmax()[2:], f"{shared.max() / shared.sum():.0%}"]
    query = {"run_b": "wider", "outcome": "All", "seen_by": "document (four)", "item": row["id"]}
    app = open_page("compare", run, **query)
    for table, key, name in (("Essays", "Essay", row["id"]), ("Every model", "Model", "document")):
        shown = drawn(app, table)
        place = column(shown, key).index(name)
        assert [column(shown, title)[place] for title in ("Taken for", "Confidence")] == expected
    assert "chooses again" in words(app)


def test_from_a_cell_to_its_surest_essay(open_page, tiny_run):
    rows = tiny_run.predictions(tiny_run.default_model)
    gold, predicted = rows.value_counts(["gold", "predicted"]).idxmax()
    inside = rows[(rows["gold"] == gold) & (rows["predicted"] == predicted)]
    app = click(open_page("confusion", tiny_run), "confusion-left", gold=gold, predicted=predicted)
    pick(app, "Essays", drawn(app, "Essays")["values"][0])
    surest = inside.loc[inside["confidence"].idxmax(), "id"]
    assert f"Essay {surest}" in [header.value for header in app.header]
    assert drawn(app, "Every model")


def test_each_matrix_is_saved_under_its_own_model(open_page, run):
    app = open_page("confusion", run, right="stacked", gold="French", values="Counts")
    assert saved(app, "confusion-left.csv")[0] == "four_confusion-left_document_Counts.csv"
    assert saved(app, "confusion-right.csv")[0] == "four_confusion-right_stacked_Counts.csv"
    assert saved(app, "cell.csv")[0] == "four_cell_document_French.csv"


def test_a_bar_lists_what_was_broken_and_downloads_it(open_page, run):
    a, b = (run.predictions(name) for name in ("document", "baseline-words"))
    broken = a[(a["gold"] == a["predicted"]) & (b["gold"] != b["predicted"])]
    app = open_page("compare", run, b="baseline-words")
    click(app, "fixed-and-broken", gold="Polish", outcome="broken")
    table = pd.read_csv(io.BytesIO(saved(app, "changes.csv")[1]))
    assert sorted(table["id"]) == sorted(broken.loc[broken["gold"] == "Polish", "id"]) != []


def test_a_cell_of_a_corrected_run_links_to_the_error_profile(open_page, tmp_path):
    run = made_up_run(tmp_path / "run", LABELS)
    with amended_run(run.path) as draft:
        draft.table("essays", run.essays.assign(corrected=True))
    app = open_page("confusion", run.path, gold="French", predicted="French")
    assert links(app) == [("languages", "run=run&l1=French&view=Errors")]


def test_a_large_matrix_is_shown_alone_above_its_cell(open_page, tmp_path):
    labels = [f"L{letter}" for letter in "abcdefghijklmn"]
    run = made_up_run(tmp_path / "run", labels, 5)
    app = open_page("confusion", run, side="sentence")
    (chart,) = app.get("vega_lite_chart")
    assert "confusion-right" in chart.proto.id
