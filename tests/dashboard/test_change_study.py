"""Audit's section on changes, on a run in which capitals were planted."""

import pytest

from nli_core.summaries.changes import QUESTION
from tests.dashboard.components import column, drawn, pick, without, words
from tests.training.test_change_study import planted  # noqa: F401

pytestmark = pytest.mark.slow


def test_a_row_opens_its_flipped_essays_even_in_a_run_without_text(open_page, planted, tmp_path):  # noqa: F811
    app = open_page("audit", without(planted, tmp_path, "texts"))
    assert "change their answer, most of them to Spanish" in words(app)
    assert column(drawn(app, QUESTION), "Change")[0] == "Capitals"

    pick(app, QUESTION, "upper-case")
    assert app.query_params["change"] == "upper-case"
    essays = drawn(app, "Essays")
    assert set(column(essays, "Once changed")) == {"Spanish"}
    assert "Spanish" not in column(essays, "Taken for")


def test_a_flipped_essay_opens_before_and_after(open_page, planted):  # noqa: F811
    app = open_page("audit", planted, change="upper-case")
    pick(app, "Essays", drawn(app, "Essays")["values"][0])
    passages = drawn(app, "The text to change")["passages"]
    changed = [piece for passage in passages for piece in passage["words"] if "old" in piece]
    assert changed
    assert all(piece["new"] == piece["old"].upper() for piece in changed)


def test_a_run_without_the_study_offers_it(open_page, tiny_run):
    assert "Run the studies" in [button.label for button in open_page("audit", tiny_run).button]
