"""Controls read the URL, and write back what they show."""

import pytest
from streamlit.testing.v1 import AppTest

from nli_core.analysis.scores.leaderboard import VARIANTS
from tests.dashboard.made_up import LANGUAGES, made_up_run

pytestmark = pytest.mark.slow


def every_control():
    import streamlit as st

    from dashboard import shell
    from dashboard.shell.state import dropped_from_link, page_state

    with page_state("test"):
        unit = shell.choose("Unit", ["essay", "sentence"], "unit")
        st.session_state["shown"] = {
            "many": shell.choose_many("Many", ["a", "b"], "many"),
            "on": shell.toggle("On", "on", True),
            "n": shell.number("N", "n", 1, 9, scope=unit),
            "span": shell.span("Span", "span", 0, 100),
            "words": shell.text_box("Words", "words", max_chars=3) if unit == "essay" else None,
            "row": shell.remembered("row", ["x"]),
        }
        st.session_state["file"] = shell.file_name("list", shell.settings("many", "n", "words"))
    st.session_state["dropped"] = dropped_from_link()


def opened(**query):
    app = AppTest.from_function(every_control, default_timeout=120)
    app.query_params.update(query)
    assert not app.run().exception
    return app


@pytest.mark.parametrize(
    ("key", "given", "shown", "kept"),
    [
        ("many", ["b", "z", "b"], ["b"], "b"),
        ("on", "FALSE", False, "false"),
        ("on", "perhaps", True, None),
        ("n", "3.0", 3, "3"),
        ("n", "inf", 9, "9"),
        ("n", "nan", None, None),
        ("n", "three", None, None),
        ("span", ["90", "-5"], (0, 90), ["0", "90"]),
        ("span", "5", (0, 100), None),
        ("words", "longer", "lon", "lon"),
        ("row", "y", None, None),
    ],
)
def test_the_url_ends_up_saying_what_is_shown(key, given, shown, kept):
    app = opened(**{key: given})
    assert app.session_state["shown"][key] == shown
    assert app.query_params == ({key: kept} if kept else {})


@pytest.mark.parametrize(
    ("link", "dropped"),
    [
        ({"unit": "essay", "many": ["a", "b"], "on": "FALSE", "span": ["9", "3"], "n": ""}, []),
        ({"many": ["a", "z"], "n": "77", "row": "y"}, ["Many", "N", "row"]),
        ({"unit": "sentence", "words": "the"}, ["words"]),
    ],
)
def test_a_links_lost_choices_are_named_until_the_visitor_changes_something(link, dropped):
    app = opened(**link)
    assert app.session_state["dropped"] == dropped
    assert app.run().session_state["dropped"] == dropped
    assert app.slider("span").set_value((1, 2)).run().session_state["dropped"] == []
    assert app.run().session_state["dropped"] == []
    assert "words" not in app.query_params


def test_changing_the_first_model_on_compare_keeps_the_second(open_page, tmp_path):
    skills = dict.fromkeys(["ensemble", "stacked", "document"], 1)
    app = open_page("compare", made_up_run(tmp_path / "run", LANGUAGES[:2], skills=skills))
    for first in ("document", "stacked", "ensemble"):
        app.selectbox("a").select(first).run()
        assert (app.selectbox("a").value, app.selectbox("b").value) == (first, "document")


def test_a_key_goes_with_its_scope_or_its_control():
    app = opened(n="3", words="the", row="x")
    app.selectbox("unit").select("sentence").run()
    assert app.query_params == {"unit": "sentence", "row": "x"}
    assert app.number_input("n").value is None


def test_a_second_click_that_carries_the_old_url_keeps_the_first():
    app = opened()
    app.text_input("words").set_value("the").run()
    app.query_params.clear()
    app.toggle("on").set_value(False).run()
    assert app.query_params == {"words": "the", "on": "false"}


def test_unlike_filters_give_unlike_file_names():
    assert opened(many=["a", "b"], n="3").session_state["file"] == "list_a-b_N-3"
    names = {opened(words=words).session_state["file"] for words in ("a", "a*", "a?", "../")}
    assert len(names) == 4
    assert not any("/" in name or "*" in name for name in names)


def test_the_stacked_variants_are_listed_only_when_asked_for(open_page, tmp_path):
    skills = dict.fromkeys(["ensemble", "stacked", *VARIANTS], 1)
    run = made_up_run(tmp_path / "run", LANGUAGES[:2], skills=skills, sentences=0)

    def offered(app):
        return [option.split(" · ")[0] for option in app.selectbox("model").options]

    assert open_page("errors", run, model="stacked-avg").selectbox("model").value == "stacked-avg"
    app = open_page("errors", run)
    first, _, more = app.selectbox("model").options
    assert first == f"ensemble · {run.describe('ensemble')}"
    app.selectbox("model").select(more).run()
    assert (offered(app), app.selectbox("model").value) == (list(skills), "ensemble")
    assert "model" not in app.query_params


def about_a_text():
    import streamlit as st

    from dashboard import shell
    from dashboard.shell.state import page_state

    with page_state("test"):
        text = shell.text_box("Text", "_text")
        shell.private("seen", list, text).append(shell.choose("Word", ["a", "b"], "_word"))
        st.text(shell.private("seen", list, text))


def test_what_is_private_never_reaches_the_url_and_goes_with_its_subject(show):
    app = show(about_a_text, _word="b")
    app.query_params.clear()
    app.text_input("_text").set_value("My essay").run()
    app.selectbox("_word").select("b").run()
    assert (app.text[0].value, app.query_params) == ("['a', 'b']", {})
    assert app.text_input("_text").set_value("Another").run().text[0].value == "['b']"
