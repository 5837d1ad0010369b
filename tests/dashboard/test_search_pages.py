"""The Search and Languages pages."""

import re

import pytest

from tests.dashboard.components import column, drawn, without, words

pytestmark = pytest.mark.slow


def count(run, word, **about):
    essays = run.essays
    for name, value in about.items():
        essays = essays[essays[name] == value]
    return sum(run.texts()[one].count(word) for one in essays["id"])


def test_a_link_restores_a_search_with_its_filters(open_page, tiny_run):
    query = {"q": "furthermore", "by": "level", "value": "B1", "l1": "German", "sort": "Right"}
    app = open_page("search", tiny_run, **query)
    lines = drawn(app, "Concordance")
    assert len(lines["rows"]) == min(count(tiny_run, "Furthermore", gold="German", level="B1"), 15)
    assert set(column(lines, "L1")) == {"German"}
    after = [text.lower().split()[:3] for text in column(lines, "After")]
    assert after == sorted(after)
    assert "With level B1" in words(app)


def test_a_bad_query_is_pointed_at_and_stays_text(open_page, tiny_run):
    app = open_page("search", tiny_run, q="$a$ [pos=NUON]")
    assert "ADJ ADP" in app.error[0].value
    assert app.code[0].value == "$a$ [pos=NUON]\n         ^^^^"


def test_every_example_runs(open_page, tiny_run):
    examples = drawn(open_page("search", tiny_run), "Examples")["values"]
    hits = {query: tiny_run.search(query).hits for query in examples}
    assert hits["[pos=ADP] [tag=NN]"] == count(tiny_run, "after work")


def test_without_the_essays_there_is_one_line(open_page, tiny_run, tmp_path):
    run = without(tiny_run, tmp_path, "texts")
    app = open_page("search", run, q="the")
    assert "without its essays" in words(app) and not app.text_input
    app = open_page("languages", run, l1="Polish", sign="word:nowadays")
    assert drawn(app, "The patterns of Polish")["selected"] == "word:nowadays"
    assert drawn(app, "Concordance") is None and "without its essays" in words(app)


def test_languages_counts_and_quotes_only_that_l1s_writers(open_page, tiny_run):
    app = open_page("languages", tiny_run, l1="Polish", sign="word:nowadays")
    essays, table = tiny_run.essays, drawn(app, "The patterns of Polish")
    uses, own = (
        essays["id"].map(tiny_run.texts()).str.contains("Nowadays"),
        essays["gold"] == "Polish",
    )
    assert column(table, "Other writers")[0] == f"{uses[~own].mean():.0%}"
    lines = drawn(app, "Concordance")
    assert (set(column(lines, "Match")), set(column(lines, "L1"))) == ({"Nowadays"}, {"Polish"})


def test_the_weights_are_named_as_arithmetic_and_repeat_no_row(open_page, tiny_run):
    app = open_page("languages", tiny_run, l1="Polish", family="Words")
    names = column(drawn(app, "The heaviest"), "Feature")
    assert sum("Nowadays" in name for name in names[:3]) == 1
    assert "not findings" in words(app)


def test_a_link_with_two_l1s_opens_their_contrast(open_page, tiny_run):
    app = open_page("languages", tiny_run, l1="German", other="Polish", kind="Words")
    assert set(column(drawn(app, "The contrast"), "Feature")[:2]) == {"“furthermore”", "“nowadays”"}
    app.multiselect(key="other").set_value([]).run()
    app.run()
    assert column(drawn(app, "The contrast"), "Feature")[0] == "“furthermore”"
    assert set(column(drawn(app, "Concordance"), "L1")) == {"German"}


def test_a_run_without_reasons_offers_to_find_them(open_page, tiny_run, tmp_path):
    app = open_page("languages", without(tiny_run, tmp_path, "markers", "reasons"))
    assert app.button(key="add-reasons") and drawn(app, "The patterns") is None
    assert app.segmented_control(key="view").options == ["Patterns", "Contrast"]


@pytest.mark.browser
def test_a_bar_filters_the_lines_and_a_line_opens_its_essay_marked(visit):
    tab = visit("search", q="furthermore")
    tab.click_mark("Group: Polish")
    lines = tab.page.get_by_role("grid", name="Concordance")
    assert set(lines.locator("td:first-child").all_text_contents()) == {"Polish"}
    lines.locator("tbody tr").first.click()
    tab.page.wait_for_url(re.compile("line="))
    tab.page.reload()
    tab.settle()
    assert set(tab.page.locator(".ring").all_text_contents()) == {"Furthermore"}
