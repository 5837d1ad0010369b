import shutil

import pytest

from nli_core import load_run
from tests.dashboard.components import column, drawn, saved, words

pytestmark = pytest.mark.slow


def listing(run, model, change=None):
    from dashboard.components.item_list import item_list

    item_list(run, model, run.predictions(model)[::-1], key="items", change=change)


def test_the_list_is_one_page_in_the_order_given(show, tiny_run):
    app, rows = (
        show(listing, tiny_run, "document", item="unknown"),
        tiny_run.predictions("document"),
    )
    assert column(drawn(app, "Essays"), "Essay") == rows["id"].tolist()[:-11:-1]
    assert drawn(app, "Every model") is None


def test_the_url_opens_an_essay_on_its_page(show, tiny_run):
    essay_id = tiny_run.predictions("document")["id"].iloc[0]
    app = show(listing, tiny_run, "document", item=essay_id)
    assert essay_id in column(drawn(app, "Essays"), "Essay")
    assert drawn(app, "Essays")["selected"] == f"-1:{essay_id}"
    assert int(app.query_params["page"]) == -(-len(tiny_run.essays) // 10)


def test_closing_an_essay_takes_it_out_of_the_url(show, tiny_run):
    app = show(listing, tiny_run, "sentence", item=tiny_run.essays["id"].iloc[0], sentence="1")
    app.button(key="items-close").click().run()
    assert drawn(app, "Every model") is None
    assert not {"item", "sentence"} & set(app.query_params)


def test_next_steps_on_to_the_lists_next_page(show, tiny_run):
    ids = tiny_run.predictions("document")["id"].tolist()[::-1]
    app = show(listing, tiny_run, "document", item=ids[9], page="1")
    app.button(key="items-next").click().run()
    assert app.header[0].value == f"Essay {ids[10]}"
    assert column(drawn(app, "Essays"), "Essay") == ids[10:20]
    app.button(key="items-previous").click().run()
    assert drawn(app, "Essays")["selected"] == f"-1:{ids[9]}"


def test_a_list_for_a_change_opens_its_essays_with_it_applied(show, tiny_run):
    app = show(listing, tiny_run, "ensemble", "upper-case", item="e001")
    first_word = tiny_run.texts()["e001"].split()[0].strip(",")
    shown = [one.proto.json for one in app.get("bidi_component")]
    assert any(first_word.upper() in data for data in shown) and not first_word.isupper()
    assert drawn(app, "The contributions in the text") is None


def untagged(run):
    from dashboard.components.item_list import item_list
    from dashboard.components.tags import tag_counts, tags_by_essay

    rows = run.predictions("document")
    item_list(run, "document", rows[~rows["id"].isin(tags_by_essay(run))], key="items")
    tag_counts(run, "document")


@pytest.fixture
def run(tiny_run, tmp_path):
    return load_run(shutil.copytree(tiny_run.path, tmp_path / "run"))


def test_the_owner_tags_an_essay_and_goes_on_to_the_next_untagged_one(show, run):
    first, second, third = run.predictions("document").iloc[:3].to_dict("records")
    run.tag(third["id"], ["capitals"])
    app = show(untagged, run, item=first["id"], item_tab="Models")
    app.multiselect[0].select("capitals").run()
    assert app.header[0].value == f"Essay {first['id']}"
    app.text_area[0].set_value("**All** in $capitals$")
    app.button(key="items-next").click().run()
    assert app.header[0].value == f"Essay {second['id']}"
    assert (app.multiselect[0].value, app.text_area[0].value) == ([], "")
    assert run.tags().iloc[-1].tolist() == [first["id"], "capitals", "**All** in $capitals$"]
    assert b"& 2 & 2 \\\\\n    \\bottomrule" in saved(app, "tag-counts.tex")[1]


def test_a_note_waits_while_the_file_cannot_be_saved(show, run):
    app = show(untagged, run, item="e001", item_tab="Models")
    (run.path / "tags.csv").write_text("something,else\n")
    app.text_area[0].set_value("Not lost").run()
    assert "needs the columns" in words(app)
    (run.path / "tags.csv").unlink()
    assert app.run().text_area[0].value == "Not lost"
    assert run.tags()["note"].tolist() == ["Not lost"]


def test_a_visitor_neither_sees_nor_writes_tags(show, run, address):
    run.tag("e001", ["secret"], "secret")
    address("0.0.0.0")  # Only the setting that the page reads; nothing listens.
    app = show(untagged, run, item="e001", item_tab="Models")
    assert app.header[0].value == "Essay e001" and not app.multiselect and not app.text_area
    assert "secret" not in words(app) + str([one.proto for one in app.get("bidi_component")])
