import pytest

from tests.dashboard.components import column, drawn

pytestmark = pytest.mark.slow


def listing(run, model):
    from dashboard.components.item_list import item_list

    item_list(run, model, run.predictions(model)[::-1], key="items")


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
