import hashlib
import shutil

import pytest
from streamlit.testing.v1 import AppTest

from nli_core import import_predictions, load_run
from nli_core.corpus import named
from nli_core.jobs import job as jobs
from nli_core.jobs import list_jobs
from nli_core.jobs.worker import work
from nli_core.run import Run
from nli_core.runs.writing import amended_run, new_run
from nli_core.system import paths
from tests.corpus.forms import as_csv, as_zip
from tests.dashboard.components import column, drawn
from tests.dashboard.made_up import LANGUAGES, made_up_run
from tests.synthetic import make_essays

PREDICTIONS = "A model's predictions"
pytestmark = pytest.mark.slow


def odd_corpus():
    """Two L1s, under a header whose L1 column has no usual name."""
    essays = make_essays(["German", "Polish"], writers=10)
    rows = [[e.text, {"German": "DEU", "Polish": "pl"}[e.l1], "de"] for e in essays]
    return as_csv([["Essay", "At *home*", "At work"], *rows, ["No label.", "", ""]], ";")


def labelled(widgets, label):
    [widget] = [widget for widget in widgets if widget.label == label]
    return widget


def upload(app, name, data, nth=0):
    app.file_uploader[nth].upload(name, data, "text/csv").run()
    assert not app.exception
    return app


def words(app):
    return " ".join(
        e.value for e in [*app.markdown, *app.caption, *app.info, *app.warning, *app.error]
    )


@pytest.fixture
def own(tiny_run, tmp_path):
    yield shutil.copytree(tiny_run.path, tmp_path / "runs" / "tiny")
    for job in list_jobs(tmp_path / "runs"):
        job.cancel()


@pytest.fixture
def idle(monkeypatch):
    """Jobs get a process that only waits, so that a test can do their work or end them."""
    monkeypatch.setattr(jobs, "_WORKER", ["-c", "import time; time.sleep(600)"])
    monkeypatch.setattr(jobs, "_children", children := {})
    yield
    for child in children.values():
        child.kill()
        child.wait()


def click(app, label):
    labelled(app.button, label).click().run()
    assert not app.exception
    return app


def test_a_public_server_is_read_only_unless_allowed(open_page, own, address, monkeypatch):
    address("0.0.0.0")
    app = open_page("data", own, bring="Runs")
    assert "read-only" in words(app) and "l1lens" not in words(app)
    assert not app.file_uploader and not app.button and not app.text_input
    monkeypatch.setenv("L1LENS_ALLOW_TRAINING", "1")
    assert len(open_page("data", own).file_uploader) == 1


def test_correcting_a_column_then_training_and_cancelling(open_page, own, idle):
    app = upload(open_page("data", own), "class 7.csv", odd_corpus())
    assert "taken for the native language; “L1” changes that" in words(app)
    labelled(app.selectbox, "L1").select("At work").run()
    assert "only one L1, German" in app.error[0].value
    assert labelled(app.selectbox, "Text").value == "Essay"

    labelled(app.selectbox, "L1").select("At *home*").run()
    assert "**20 essays** in **2 L1s**; 1 more was skipped" in words(app)
    spellings = app.dataframe[0].value
    assert spellings["As typed"][0] == ""  # What was left out comes first.
    assert spellings.iloc[1:, :3].to_numpy().tolist() == [
        ["DEU", "German", 10],
        ["pl", "Polish", 10],
    ]
    assert column(drawn(app, "Each skipped row"), "Where") == ["Row 22"]

    labelled(app.button, "Train").click().run()
    [job] = list_jobs(own.parent)
    assert job.request["name"] == "class-7"
    assert job.request["read_options"] == {"l1_column": "At *home*"}
    assert "Training **class-7**" in words(open_page("data", own))
    click(app, "Cancel")
    assert list_jobs(own.parent) == []
    assert sorted(path.name for path in own.parent.iterdir()) == [".jobs", "tiny"]
    assert "Cancelled. **class-7** was not made." in words(app)
    assert "Dismiss" not in [button.label for button in app.button]
    assert labelled(app.selectbox, "L1").value == "At *home*"


def test_no_choice_changes_unless_the_user_changes_it(open_page, own, idle):
    app = upload(open_page("data", own), "a.csv", odd_corpus())
    for choice in ("At work", "At *home*"):
        labelled(app.selectbox, "L1").select(choice).run()
    labelled(app.checkbox, "Keep essays").uncheck()
    labelled(app.checkbox, "Mask names").check()
    labelled(app.number_input, "Folds").set_value(3)
    labelled(app.text_input, "Run name").set_value("mine")
    click(app, "Only ensemble (quicker)")

    labelled(app.selectbox, "Separator").select("Tab").run()  # No options are drawn now.
    assert not app.checkbox
    labelled(app.selectbox, "Separator").select("Semicolon").run()
    app.radio[0].set_value("score").run()
    for part in ("Runs", "A corpus"):
        app.segmented_control[0].set_value(part).run()
    app.radio[0].set_value("train").run()
    assert "Their text is not stored" in words(app)
    click(app, "Train")

    [job] = list_jobs(own.parent)
    assert job.request["name"] == "mine"
    assert job.request["read_options"] == {"l1_column": "At *home*", "delimiter": ";"}
    chosen = {"keep_text": False, "mask_names": True, "folds": 3, "models": ["ensemble"]}
    assert job.request["settings"].items() >= chosen.items()
    upload(app, "b.csv", as_csv([["text", "l1"], ["One.", "de"]]))
    assert not labelled(app.checkbox, "Keep essays").value


def test_a_failed_job_gives_its_upload_and_choices_back(open_page, own, idle, tiny_corpus):
    app = upload(open_page("data", own), "a.csv", tiny_corpus.read_bytes())
    labelled(app.checkbox, "Keep essays").uncheck()
    click(app, "Train")
    [job] = list_jobs(own.parent)
    job.request["settings"]["min_essays"] = 99
    work(job)

    later = open_page("data", own)
    assert "Lower “Fewest essays per L1”" in later.error[0].value
    click(later, "Change and retry")
    assert "has **60 essays**" in words(later)
    assert not labelled(later.checkbox, "Keep essays").value
    assert list_jobs(own.parent) == []


def test_prompts_that_cannot_be_held_out_are_found_before_starting(open_page, own):
    essays = make_essays(["German", "Polish"], writers=10)
    rows = [[e.text, e.l1, f"About {e.l1}"] for e in essays]
    app = upload(open_page("data", own), "a.csv", as_csv([["text", "l1", "prompt"], *rows]))
    labelled(app.checkbox, "Hold out whole prompts").check().run()
    assert "leaves fewer than two L1s" in app.error[0].value
    assert "Train" not in [button.label for button in app.button]
    labelled(app.selectbox, "Prompt").select("(none)").run()
    assert labelled(app.checkbox, "Hold out whole prompts").value
    assert "needs a prompt for every essay" in app.error[0].value


def test_stacking_joining_and_keeping_a_column(open_page, own, idle):
    essays = make_essays(["German", "Polish"], writers=11)
    texts = [[e.text, e.writer] for e in essays]
    people = [[e.writer, e.l1, 20, "Someone"] for e in essays[:-1]]
    app = upload(open_page("data", own), "term.csv", as_csv([["text", "student"], *texts[:9]]))
    upload(app, "term.csv", as_csv([["text", "student"], *texts[9:]]))
    upload(app, "people.csv", as_csv([["student", "l1", "age", "name"], *people]), nth=1)
    assert "**21 essays**" in words(app)
    assert column(drawn(app, "Each skipped row"), "Value") == [essays[-1].writer]
    keep = labelled(app.multiselect, "Keep columns")
    assert {"age", "name"} <= set(keep.options) and keep.value == []
    keep.select("age").run()
    click(app, "Only ensemble (quicker)")
    click(app, "Train")

    [job] = list_jobs(own.parent)
    job.request["settings"] |= {"jobs": 1, "folds": 2}
    work(job)
    run = load_run(job.out)
    assert (len(run.essays), run.models) == (21, ["ensemble"])
    assert [name for name in run.essays if name.startswith("meta_")] == ["meta_age"]


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("Run name", "../outside", "cannot name a run"),
        ("Run name", "TINY", "is taken"),
        ("Folds", 1, "“Folds” cannot be 1"),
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


def test_scoring_is_named_after_the_chosen_run(open_page, own, idle):
    other = shutil.copytree(own, own.with_name("other"))
    seen = load_run(own).texts()["e000"]
    rows = [["text", "l1"], ["One.", "de"], ["Two.", "el"], [seen, "de"]]
    app = upload(open_page("data", own), "a.csv", as_csv(rows))
    app.radio[0].set_value("score").run()
    assert "will score **1** of the 3 essays" in words(app)
    assert labelled(app.text_input, "Run name").value == "tiny-on-a"
    app.sidebar.selectbox[0].select("other").run()
    click(app, "Score")
    [job] = list_jobs(own.parent)
    assert (job.request["name"], job.request["scored_by"]) == ("other-on-a", str(other))
    app.segmented_control[0].set_value("Runs").run()
    app.button(key="do-delete-other").click().run()
    assert "A job is using this run" in app.error[0].value and other.exists()


def test_renaming_and_deleting_spare_the_shipped_run(open_page, tmp_path, monkeypatch):
    runs = tmp_path / "runs"
    monkeypatch.setattr(
        paths, "SHIPPED_RUN", made_up_run(runs / "shipped", ["Czech", "Greek"]).path
    )
    app = open_page("data", made_up_run(runs / "old", ["Czech", "Greek"]), bring="Runs")
    assert "24 essays, with their text · 2 L1s" in words(app)
    labelled(app.text_input, "New name").set_value("Shipped")
    assert "is taken" in click(app, "Rename it").error[0].value
    labelled(app.text_input, "New name").set_value("new")
    click(app, "Rename it")
    assert sorted(path.name for path in runs.iterdir()) == ["new", "shipped"]
    assert app.sidebar.selectbox[0].value == "new"
    click(app, "Delete it")
    assert [path.name for path in runs.iterdir()] == ["shipped"]
    assert [button.label for button in app.button] == ["Open"]


def test_a_run_is_renamed_by_letter_case_alone(open_page, own):
    app = open_page("data", own, bring="Runs")
    app.text_input(key="new-name-tiny").set_value("Tiny")
    click(app, "Rename it")
    assert [path.name for path in own.parent.iterdir()] == ["Tiny"]


def test_a_damaged_run_offers_delete_only_where_that_works(open_page, own):
    for name, file in (("cut", "documents.parquet"), ("unknown", "run.json")):
        (shutil.copytree(own, own.with_name(name)) / file).write_text("{")
    app = open_page("data", own, bring="Runs")
    keys = {button.key for button in app.button}
    assert not keys & {"do-delete-unknown", "open-run-unknown", "open-run-cut"}
    app.button(key="do-delete-cut").click().run()
    assert sorted(path.name for path in own.parent.iterdir()) == ["tiny", "unknown"]


def test_doubtful_spellings_come_first(open_page, own):
    rows = [[f"Essay {n} in {l1}.", l1] for l1 in LANGUAGES[:12] for n in range(2)]
    app = upload(open_page("data", own), "a.csv", as_csv([["text", "l1"], *rows, ["A.", "Germn"]]))
    assert app.dataframe[0].value["As typed"][0] == "Germn"


def test_overview_says_how_many_essays_each_model_covers(open_page, tmp_path):
    run = made_up_run(tmp_path / "runs" / "mine", ["Czech", "Greek"], sentences=0)
    assert "On 24 essays." in words(open_page("overview", run))
    import_predictions(run.essays[["id"]][:20].assign(predicted="Czech"), into=run, name="part")
    said = words(open_page("overview", run))
    assert "On 24 essays" not in said and "on 24 essays" in said and "part on 20 essays" in said


@pytest.fixture
def visitors_may_train(address, monkeypatch):
    def allow():
        address("0.0.0.0")
        monkeypatch.setenv("L1LENS_ALLOW_TRAINING", "1")

    return allow


def test_a_visitor_reaches_only_their_own_jobs(open_page, own, idle, visitors_may_train):
    click(upload(open_page("data", own), "owners.csv", odd_corpus()), "Train")
    [job] = list_jobs(own.parent)
    visitors_may_train()
    visitor = upload(open_page("data", own), "class-9.csv", odd_corpus())
    assert "owners" not in words(visitor) and "Another job is under way" in words(visitor)
    assert "Cancel" not in [button.label for button in visitor.button]
    job.finish("failed", "Row e007 is at fault.")
    assert "e007" not in words(visitor.run())
    assert not {"Change and retry", "Dismiss"} & {button.label for button in visitor.button}

    click(visitor, "Train")
    assert "class-9" not in words(open_page("data", own))  # Another visitor.
    click(visitor, "Cancel")
    assert [job.out.name for job in list_jobs(own.parent)] == ["owners"]


def test_a_visitor_adds_only_to_their_own_runs(open_page, own, visitors_may_train, monkeypatch):
    visitors_may_train()
    table = b"id,gold,predicted\n1,de,de\n2,fr,de\n"
    app = upload(open_page("data", own, bring=PREDICTIONS), "llm.csv", table)
    assert "The run tiny" not in labelled(app.selectbox, "Add to").options
    click(app, "Import")
    app.switch_page("views/data.py").query_params.update(bring=PREDICTIONS)
    upload(app.run(), "second.csv", table)
    labelled(app.selectbox, "Add to").select("The run llm").run()
    click(app, "Import")
    assert load_run(own.with_name("llm")).models == ["llm", "second"]

    another = upload(open_page("data", own, bring=PREDICTIONS), "third.csv", table)
    assert "The run llm" not in labelled(another.selectbox, "Add to").options
    scoring = upload(open_page("data", own), "a.csv", odd_corpus())
    assert "You did not make tiny" in scoring.radio[0].set_value("score").run().error[0].value
    with amended_run(own) as draft:
        (draft.path / "studies.parquet").unlink(missing_ok=True)
    monkeypatch.setenv("L1LENS_SHARE_TEXT", "1")
    studies = AppTest.from_function(offer, args=(own,), default_timeout=120).run()
    assert "You did not make this run" in words(studies) and not studies.button


def test_the_shipped_runs_essays_can_be_supplied(
    open_page, tiny_run, tiny_corpus, tmp_path, monkeypatch
):
    data = tiny_corpus.read_bytes()
    published = named.Download("/generated.csv", len(data), hashlib.sha256(data).hexdigest())
    monkeypatch.setitem(named.NAMED, "generated", published)
    monkeypatch.setenv("L1LENS_CACHE", str(tmp_path / "cache"))
    with new_run(tmp_path / "shipped") as draft:
        draft.copy(tiny_run.path)
        (draft.path / "texts.parquet").unlink()
        draft.info = tiny_run.info | {"corpus": {"name": "Generated", "fetch_name": "generated"}}
    monkeypatch.setattr(paths, "SHIPPED_RUN", tmp_path / "shipped")
    app = open_page("data")
    assert "The essays of shipped are not on this machine" in words(app)
    assert "are not on this machine" not in words(upload(app, "copy.csv", data, nth=1))
    assert load_run(tmp_path / "shipped").texts() == tiny_run.texts()


def offer(path):
    from dashboard.intake.study import offer_studies
    from nli_core import load_run

    offer_studies(load_run(path))


def test_studies_are_offered_only_where_they_can_be_made(own, idle, address, monkeypatch):
    monkeypatch.setenv("L1LENS_RUNS", str(own.parent))
    with amended_run(own) as draft:
        (draft.path / "studies.parquet").unlink(missing_ok=True)

    def page(path=own):
        return AppTest.from_function(offer, args=(path,), default_timeout=120).run()

    app = click(page(), "Run the studies")
    assert "Adding the studies to **tiny**" in words(app)
    click(app, "Cancel")
    assert list_jobs(own.parent) == []
    assert "Cancelled. **tiny** is as it was." in words(app)
    assert [button.label for button in app.button] == ["Run the studies"]

    foreign = {"evaluation": {"kind": "imported"}}
    imported = made_up_run(own.with_name("llm"), ["Czech", "Greek"], info=foreign)
    assert "trained elsewhere" in words(page(imported.path))
    monkeypatch.setattr(paths, "SHIPPED_RUN", own)
    assert "never changed" in words(shipped := page()) and not shipped.button
    address("0.0.0.0")
    assert "ask its host" in words(public := page()) and not public.button


def test_a_damaged_upload_gives_a_message_without_a_server_path(open_page, own):
    app = upload(open_page("data", own), "a.zip", b"PK\3\4 cut short")
    assert app.error[0].value.startswith("“a.zip” cannot be read")


def test_predictions_become_a_run(open_page, own):
    table = b"id,gold,predicted\n1,de,de\n2,fr,Klingon\n"
    app = upload(open_page("data", own, bring=PREDICTIONS), "llm.csv", table)
    model, essays, accuracy, probabilities = (
        c["text"] for c in drawn(app, "The models")["rows"][0]
    )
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


def test_country_codes_are_settled_with_one_click(open_page, own):
    app = upload(open_page("data", own), "a.csv", b"l1,text\nUK,One.\nDE,Two.\n")
    assert "look like countries" in app.error[0].value
    assert column(drawn(click(app, "Keep them as shown"), "Essays by L1"), "L1")[1] == "Ukrainian"
    click(click(app, "Undo my changes"), "Take the countries' languages")
    assert column(drawn(app, "Essays by L1"), "L1") == ["English", "German"]


def test_essays_in_another_language_stop_until_it_is_chosen(open_page, own):
    text = "Ich habe seit zwei Jahren eine kleine Wohnung in der Stadt."
    app = upload(open_page("data", own), "a.csv", f"l1,text\npl,{text}\n".encode())
    assert "“Written in” set to “German”" in app.error[0].value
    labelled(app.selectbox, "Written in").select("German").run()
    assert "has **1 essay**" in words(app)


def test_the_next_upload_gets_fields_of_its_own(open_page, own, idle, tiny_corpus):
    """A browser goes on sending the old fields' values while a job's card redraws itself."""
    app = upload(open_page("data", own), "a.csv", odd_corpus())
    old = labelled(app.selectbox, "L1").id
    upload(click(app, "Train"), "b.csv", tiny_corpus.read_bytes())
    new = labelled(app.selectbox, "L1")
    assert new.value == "l1" and new.id != old


def test_an_archive_and_its_roster_are_joined(open_page, own):
    app = upload(open_page("data", own), "a.zip", as_zip({"Ann.txt": "One.", "Bo.txt": "Two."}))
    upload(app, "class.csv", b"name,l1\nAnn,de\nBo,pl\n")
    assert column(drawn(app, "Essays by L1"), "L1") == ["German", "Polish"]


def test_several_corpora_are_held_out_in_turn(open_page, own, idle):
    app = open_page("data", own)
    for seed, l1s in enumerate([["German", "Polish"], ["German", "Polish", "Greek"]]):
        rows = [[e.text, e.l1, e.writer] for e in make_essays(l1s, writers=10, seed=seed)]
        upload(app, f"{'ab'[seed]}.csv", as_csv([["text", "l1", "writer"], *rows]))
    app.toggle[0].set_value(True).run()
    assert column(drawn(app, "The corpora"), "L1s that only it has") == ["none", "Greek"]
    labelled(app.checkbox, "Hold out whole corpora").check().run()
    assert "**40 essays** in **2 L1s**" in words(app)
    click(click(app, "Only ensemble (quicker)"), "Train")
    [job] = list_jobs(own.parent)
    job.request["settings"] |= {"jobs": 1, "rfe": False}
    work(job)
    assert load_run(job.out).essays.groupby("meta_corpus")["fold"].max().to_dict() == {
        "a": 0,
        "b": 1,
    }


def test_a_corpus_is_added_just_to_be_searched(open_page, own, idle, tiny_corpus):
    app = upload(open_page("data", own), "a.csv", tiny_corpus.read_bytes())
    app.radio[0].set_value("search").run()
    click(app, "Prepare it")
    [job] = list_jobs(own.parent)
    job.request["settings"]["jobs"] = 1
    work(job)
    run = Run.open(job.out)
    assert (run.models, len(run.texts())) == ([], 60)
    assert click(app.run(), "Search it").sidebar.selectbox[0].value == "a"
