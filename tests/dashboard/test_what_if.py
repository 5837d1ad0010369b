"""The “What if?” view, and corpus essays on the Essay page."""

import json
import math

import pytest

from dashboard.shell import md
from tests.dashboard.components import column, drawn, pick, saved, words

pytestmark = pytest.mark.slow

TEXT = "My friend likes the old book. A student sells the lamp.\n\nWe walk home at night."


@pytest.fixture
def paste(open_page, tiny_run):
    def paste_(text, run=tiny_run, **query):
        app = open_page("essay", run, **query)
        assert not app.text_area(key="paste").set_value(text).run().exception
        return app

    return paste_


def press(app, label):
    button = next(button for button in app.button if label in button.label)
    assert not button.click().run().exception
    return app


def open_what_if(app):
    return press(pick(app, "The essay", 1), "Change it")


def edit(app, passage, text):
    version = drawn(app, "The text to change")["version"]
    return pick(app, "The text to change", {"passage": passage, "text": text, "version": version})


def shown_text(app):
    passages = drawn(app, "The text to change")["passages"]
    return "".join(piece["new"] for one in passages for piece in one["gap"] + one["words"])


def figures(before, after, label):
    old, new = before.probabilities[label], after.probabilities[label]
    return f"**{label}** ({old:.0%}\u00a0→\u00a0{new:.0%})"


def test_a_sentence_is_edited_in_place_and_its_move_is_shown_with_a_way_back(paste, tiny_run):
    app = open_what_if(paste(TEXT, **{"for": "Polish"}))
    assert drawn(app, "The text to change")["start_at"] == 1
    edited = TEXT.replace("A student", "Indeed, a student")
    assert shown_text(edit(app, 1, "Indeed, a student sells the lamp.")) == edited
    before, after = tiny_run.score(TEXT), tiny_run.score(edited)
    assert figures(before, after, after.predicted) in words(app)

    app.selectbox(key="_to").select("Italian").run()
    app.selectbox(key="_from").select("German").run()
    table = drawn(app, "The sentences that moved")
    *parts, whole = (float(move.replace("−", "-")) for move in column(table, "Move"))
    odds = [one.probabilities["Italian"] / one.probabilities["German"] for one in (before, after)]
    assert whole == pytest.approx(math.log(odds[1] / odds[0]), abs=0.006)
    assert sum(parts) == pytest.approx(whole, abs=0.021)
    assert column(table, "Sentence")[0] == "Indeed, a student sells the lamp."

    assert shown_text(press(app, "Capitals")) == edited.upper()
    assert shown_text(press(app, "Undo")) == edited
    assert shown_text(press(app, "Back to the original")) == TEXT
    assert drawn(app, "The sentences that moved") is None
    assert app.text_area(key="paste").value == TEXT
    assert set(app.query_params) == {"run", "for", "item_sentence"}


def test_an_edit_that_cannot_be_scored_or_does_nothing_gets_a_message(paste):
    app = open_what_if(paste(TEXT))
    assert "finds nothing to change" in words(press(app, "American spelling"))
    assert shown_text(edit(app, 1, "")) == "My friend likes the old book.\n\nWe walk home at night."
    stale = {"passage": 0, "text": "Too late.", "version": 0}
    assert "Too late" not in shown_text(pick(app, "The text to change", stale))
    assert shown_text(edit(app, None, "12345")) == "12345"
    assert "no words" in app.error[0].value
    assert shown_text(press(app, "Back to the original")) == TEXT


def test_an_edit_in_the_box_can_be_set_beside_the_text_before_it(paste):
    edited = TEXT.replace("old", "new")
    app = paste(TEXT).text_area(key="paste").set_value(edited).run()
    assert shown_text(press(app, "See what your last edit did")) == edited
    assert "With 1 word changed" in words(app)


def test_a_corpus_essay_is_named_and_its_changes_are_held_out(paste, tiny_run):
    flips = tiny_run.try_change("upper-case", limit=1).iloc[0]
    text = tiny_run.texts()[flips["id"]]
    app = paste(text)
    assert "the answer is held out" in app.info[0].value and md(flips["id"]) in app.info[0].value
    press(open_what_if(app), "Capitals")
    after = tiny_run.score(text.upper(), "ensemble", as_essay=flips["id"])
    assert figures(tiny_run.held_out(flips["id"]), after, flips["after"]) in words(app)
    assert "the model that held this essay out" in words(app)


def test_a_visitor_is_not_told_which_essay_it_is(paste, tiny_run, address):
    address("0.0.0.0")
    essay_id, text = next(iter(tiny_run.texts().items()))
    app = paste(text)
    assert "the answer is held out" in app.info[0].value
    assert md(essay_id) not in words(app) and "true L1 is" not in words(app)
    assert json.loads(saved(app, "scores.json")[1])["corpus_essay"] is None
    assert drawn(open_what_if(app), "The text to change") is None
    assert "not shown to visitors" in words(app)


def test_no_accuracy_is_quoted_where_no_model_held_the_essay_out(paste, tiny_run, monkeypatch):
    monkeypatch.setattr("nli_core.scoring.scorer.Scorer.is_available", lambda *_: False)
    app = paste(f"{next(iter(tiny_run.texts().values()))} That is all.")
    assert "not held out" in app.warning[0].value
    assert "right about" not in words(app) and "Shortlist" not in words(app)


def test_a_visitor_cannot_start_a_large_refit_by_pasting(paste, tiny_run, address, monkeypatch):
    address("0.0.0.0")
    monkeypatch.setenv("L1LENS_SHARE_TEXT", "1")
    monkeypatch.setattr("dashboard.components.waiting.LARGEST_SHARED_REFIT", 10)
    text = next(iter(tiny_run.texts().values()))
    assert "too large to be fitted again" in paste(f"{text} That is all.").error[0].value
    assert "too large to be fitted again" in words(open_what_if(paste(text)))
