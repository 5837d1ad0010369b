import shutil

import pytest

from nli_core import load_run, paths
from nli_core.jobs import list_jobs
from tests.corpus.forms import as_csv
from tests.synthetic import make_essays

PREDICTIONS = "A model's predictions"


def odd_corpus():
    """Two L1s, under a header whose L1 column has no usual name."""
    essays = make_essays(["German", "Polish"], writers=10)
    rows = [[e.text, {"German": "DEU", "Polish": "pl"}[e.l1]] for e in essays]
    return as_csv([["Essay", "Spoken at *home*"], *rows, ["No label.", ""]], ";")


def labelled(widgets, label):
    [widget] = [widget for widget in widgets if widget.label == label]
    return widget


def upload(app, name, data):
    app.file_uploader[0].upload(name, data, "text/csv").run()
    assert not app.exception
    return app


def words(app):
    return " ".join(e.value for e in [*app.markdown, *app.caption, *app.warning, *app.error])


@pytest.fixture
def own(tiny_run, tmp_path):
    yield shutil.copytree(tiny_run.path, tmp_path / "runs" / "tiny")
    for job in list_jobs(tmp_path / "runs"):
        job.cancel()


def test_a_public_server_is_read_only_unless_allowed(open_page, own, address, monkeypatch):
    address("0.0.0.0")
    app = open_page("data", own)
    assert "read-only" in words(app)
    assert not app.file_uploader and not app.button and not app.text_input
    monkeypatch.setenv("L1LENS_ALLOW_TRAINING", "1")
    assert len(open_page("data", own).file_uploader) == 1


def test_correcting_a_column_then_training_and_cancelling(open_page, own):
    app = upload(open_page("data", own), "class 7.csv", odd_corpus())
    assert "Name the right one with “L1”" in app.error[0].value
    assert labelled(app.selectbox, "Text").value == "Essay"

    labelled(app.selectbox, "L1").select("Spoken at *home*").run()
    assert "**20 essays** by 20 writers, in **2 L1s**; 1 more was skipped" in words(app)
    table = app.dataframe[0].value
    assert table[["L1", "Essays", "Also written"]].to_numpy().tolist() == [
        ["German", 10, "DEU"],
        ["Polish", 10, "pl"],
    ]

    labelled(app.button, "Train").click().run()
    [job] = list_jobs(own.parent)
    assert job.request["name"] == "class-7"
    assert job.request["read_options"] == {"l1_column": "Spoken at *home*"}
    reloaded = open_page("data", own)
    assert "is being made" in words(reloaded)
    labelled(reloaded.button, "Cancel").click().run()
    assert "was cancelled" in words(reloaded)
    assert not job.out.exists()


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("Run name", "../outside", "cannot name a run"),
        ("Run name", "TINY", "is taken"),
        ("Fewest essays per L1", 16, "Lower “Fewest essays per L1”"),
    ],
)
def test_what_could_not_be_trained_is_said_first(
    open_page, own, tiny_corpus, field, value, message
):
    app = upload(open_page("data", own), "a.csv", tiny_corpus.read_bytes())
    labelled([*app.text_input, *app.number_input], field).set_value(value).run()
    assert message in app.error[0].value
    assert "Train" not in [button.label for button in app.button]


def test_scoring_is_offered_with_the_chosen_run(open_page, own):
    rows = [["text", "l1"], ["One.", "de"], ["Two.", "el"]]
    app = upload(open_page("data", own), "a.csv", as_csv(rows))
    app.radio[0].set_value("Score it with the chosen run").run()
    assert "knows the L1 of **1** of the 2 essays" in words(app)
    labelled(app.button, "Score").click().run()
    [job] = list_jobs(own.parent)
    assert (job.request["name"], job.request["scored_by"]) == ("tiny-on-a", str(own))


def test_a_damaged_upload_gives_a_message_without_a_server_path(open_page, own):
    app = upload(open_page("data", own), "a.zip", b"PK\3\4 cut short")
    assert app.error[0].value.startswith("“a.zip” cannot be read")


def test_predictions_become_a_run(open_page, own):
    table = b"id,gold,predicted\n1,de,de\n2,fr,Klingon\n"
    app = upload(open_page("data", own, bring=PREDICTIONS), "llm.csv", table)
    model, essays, accuracy, probabilities = app.dataframe[0].value.iloc[0]
    assert (model, essays, accuracy[:5], probabilities) == ("llm", "2 essays", "50.0%", "No")
    assert "outside the labels" in app.warning[0].value
    labelled(app.button, "Import").click().run()
    assert not app.exception
    assert app.sidebar.selectbox[0].value == "llm"


@pytest.mark.parametrize("shipped", [False, True])
def test_predictions_join_a_run_but_never_the_shipped_one(open_page, own, monkeypatch, shipped):
    if shipped:
        monkeypatch.setattr(paths, "SHIPPED_RUN", own)
    table = b"id,predicted\ne000,de\nstranger,pl\n"
    app = upload(open_page("data", own, bring=PREDICTIONS), "llm.csv", table)
    labelled(app.selectbox, "Add to").select("The run tiny").run()
    assert "stranger" in app.warning[0].value
    labelled(app.button, "Import").click().run()
    assert ("llm" in load_run(own).models) != shipped
    if shipped:
        assert load_run(own.with_name("tiny-and-llm")).models[-1] == "llm"


@pytest.mark.browser
def test_from_an_upload_to_the_new_run_in_chromium(visit, served_runs):
    tab = visit("data")
    page = tab.page
    file = {"name": "uploaded.csv", "mimeType": "text/csv", "buffer": odd_corpus()}
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_text("No column was recognised").wait_for()
    tab.settle().page.get_by_role("combobox", name="L1").click()
    page.get_by_role("option", name="Spoken at *home*").click()
    page.get_by_text("Rank the features").click()
    tab.settle().page.get_by_role("button", name="Train").click()
    try:
        page.get_by_role("button", name="Cancel").wait_for()
        page.reload()
        page.get_by_role("progressbar").first.wait_for()
        page.get_by_role("button", name="Open the run").click(timeout=600_000)
        page.wait_for_url("**/?run=uploaded*")
        tab.settle()
        assert "20 essays · 2 L1s" in page.get_by_test_id("stSidebar").inner_text()
        assert load_run(served_runs / "uploaded").rankings is None
    finally:
        for job in list_jobs(served_runs):
            job.cancel()
