"""The Search and Languages pages."""

import io

import pandas as pd
import pytest

from nli_core import L1LensError, load_run
from nli_core.corpus import ReadOptions
from nli_core.training import add_corpus
from tests.dashboard.components import click, column, drawn, pick, saved, without, words
from tests.search import made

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
    place = table["values"].index("word:nowadays")
    assert column(table, "Other writers")[place].startswith(f"{uses[~own].mean():.0%} (")
    lines = drawn(app, "Concordance")
    assert (set(column(lines, "Match")), set(column(lines, "L1"))) == ({"Nowadays"}, {"Polish"})


def test_contributions_are_said_to_be_no_findings_and_repeat_no_row(open_page, tiny_run):
    app = open_page("languages", tiny_run, l1="Polish", family="Words")
    names = column(drawn(app, "The features that contribute most"), "Feature")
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
    assert app.segmented_control(key="view").options == ["Reasons and patterns", "Contrast"]


def test_a_bar_filters_the_lines_and_a_line_opens_its_essay_at_its_match(open_page, tiny_run):
    app = click(open_page("search", tiny_run, q="the"), "search-rates", label="Polish")
    lines = drawn(app, "Concordance")
    assert set(column(lines, "L1")) == {"Polish"} and "Read as: “the”" in words(app)
    line = max(lines["values"], key=lambda value: int(value.split(":")[0]))
    runs = drawn(pick(app, "Concordance", line), "The essay")["runs"]
    runs = [inner for run in runs for inner in run.get("parts", [run])]
    (place,) = [n for n, run in enumerate(runs) if run.get("focus")]
    assert len("".join(run["text"] for run in runs[:place])) == int(line.split(":")[0]) > 0


def test_a_study_of_a_corpus_that_was_added_just_to_be_searched(open_page, tmp_path):
    options = ReadOptions(corrected_column="fixed", keep_columns=["school"])
    run = add_corpus(made.corrected(), tmp_path / "runs" / "own", read_options=options, jobs=1)
    app = open_page("search", run, q="[error=M:DET]", group=["Czech", "Polish"], adjust="school")
    assert "Polish writers use it more than the others with the same prompt and sch" in words(app)
    rows = pd.read_csv(io.BytesIO(saved(app, "search-essays.csv")[1]))
    assert rows.groupby("group")["hits"].sum().to_dict() == {"Czech+Polish": 22, "Other": 0}
    assert "school" in pd.read_csv(io.BytesIO(saved(app, "search-concordance.csv")[1]))
    lines = drawn(app, "Concordance")
    match = lines["rows"][0][2]
    assert match["note"] == f"→ a {match['text']} · M:DET"
    assert drawn(pick(app, "Concordance", lines["values"][0]), "The essay")

    query = {"l1": "Czech", "with": "Polish", "view": "Contrast", "kind": "Errors"}
    table = drawn(open_page("languages", run, **query), "The contrast")
    assert table["values"] == ["error:M:DET"] and column(table, "These writers") == ["100%"]
    assert "needs a model" in words(open_page("confusion", run))
    with pytest.raises(L1LensError, match="essays to search, and no model"):
        load_run(run.path)


def test_the_shipped_run_says_how_to_get_its_essays(open_page, monkeypatch):
    monkeypatch.setattr("nli_core.run.Run.texts", lambda run: {})
    app = open_page("search", q="the")
    assert "get the corpus once" in words(app) and app.button(key="text-fetch")
