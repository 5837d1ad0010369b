"""Corrections as corpora give them, imitated with model-written text."""

import json
from pathlib import Path

import pandas as pd
import pytest

from nli_core.corpus import ReadOptions, read_corpus
from tests.corpus.forms import noted, packed, save, stops


def script(*paragraphs):
    answer = "".join(f"<p>{one}</p>" for one in paragraphs)
    return (
        '<learner><head sortkey="A"><candidate><personnel><language>Greek</language></personnel>'
        f"</candidate><text><answer1><coded_answer>{answer}</coded_answer></answer1></text></head>"
        "</learner>"
    )


def marked(essay):
    new = essay.correction.text
    return [
        (m.start, essay.text[m.start : m.end], new[m.new_start : m.new_end].strip(), m.code)
        for m in essay.correction.marks
    ]


def test_fce_xml_gives_each_mark_its_place_and_code(tmp_path):
    nested = '<NS type="TV"><i><NS type="S"><i>wos</i><c>was</c></NS></i><c>am</c></NS>'
    unsure = '<NS type="CE">so <NS type="S"><i>hapy</i><c>happy</c></NS></NS>'
    xml = script(
        f' I {nested} in\n <NS type="MD"><c>the</c></NS> park<NS type="UP"><i>,</i></NS> today.',
        f'{unsure}<NS type="MP"><c>.</c></NS>',
    )
    [essay] = read_corpus(packed(tmp_path, {"dataset/a/doc1.xml": xml}, "")).essays
    assert essay.text == "I wos in park, today.\nso hapy"
    assert " ".join(essay.correction.text.split()) == "I am in the park today. so happy ."
    assert marked(essay) == [
        (2, "wos", "am", "TV"),
        (9, "", "the", "MD"),
        (13, ",", "", "UP"),
        (25, "hapy", "happy", "S"),
        (29, "", ".", "MP"),
    ]


def test_fce_json_tells_no_change_from_no_correction(tmp_path):
    edits = [[5, 7, "goes", "AGV"], [10, 10, "the", "MD"], [11, 15, None, "R"]]
    records = [{"edits": [[0, edits]]}, {"edits": [[0, []]]}, {}]
    lines = [json.dumps({"id": "A", "l1": "el", "text": " \nHe go to park."} | r) for r in records]
    files = {"json/fce.train.json": "\n".join(lines)}
    changed, unchanged, unread = read_corpus(packed(tmp_path, files, "")).essays
    assert marked(changed) == [(3, "go", "goes", "AGV"), (9, "", "the", "MD")]
    assert changed.correction.text.split() == ["He", "goes", "to", "the", "park."]
    assert (unchanged.correction.text, unchanged.correction.marks) == ("He go to park.", ())
    assert unread.correction is None


def test_merlin_gives_the_minimal_hypothesis_from_the_copy_that_has_it(tmp_path):
    head = "Author ID: 1\nMother tongue: Polish\n\nLearner text: \n\nViele Gruse.\n"
    rule = "\n----------------\n\n"
    ends = {
        "a": f"{rule}Target hypothesis 1: \n\nViele Grüße .\n{rule}Target hypothesis 2: \n\nGruß .",
        "b": f"{rule}No target hypothesis 1 available.\n{rule}No target hypothesis 2 available.",
        "c": f"{rule}Target hypothesis 1: \n\n\n{rule}No target hypothesis 2 available.",
    }
    files = {f"meta_ltext/german/{name}.txt": head for name in "abcd"}
    files |= {f"meta_ltext_THs/german/{name}.txt": head + end for name, end in ends.items()}
    essays = read_corpus(packed(tmp_path, files, "")).essays
    assert {(e.id, e.text, e.correction and e.correction.text) for e in essays} == {
        ("a", "Viele Gruse.", "Viele Grüße ."),
        *((name, "Viele Gruse.", None) for name in "bcd"),
    }


TEXTS = ["He go to park.", "Its gud.", "We like tea.", "She sing well.", "I am agree with you."]
CELLS = ["He goes to the park.", "It's good.", "We like tea.", None, "see me"]
TABLE = pd.DataFrame({"text": TEXTS, "l1": "Greek", "Corrected": CELLS, "marked": "yes"})


def test_a_column_is_taken_only_when_named_and_only_where_it_holds_the_essay():
    corpus = read_corpus(TABLE, ReadOptions(corrected_column="corrected"))
    assert [e.correction and e.correction.text for e in corpus.essays] == [*CELLS[:4], None]
    assert "In 1 row" in noted(corpus)
    assert not any(essay.correction for essay in read_corpus(TABLE).essays)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"corrected_column": "marked"}, "--corrected-column"),
        ({"corrected_column": "text", "text_column": "text"}, "--corrected-column"),
        ({"corrected_column": "Corrected", "keep_columns": ["Corrected"]}, "--keep-column"),
    ],
)
def test_a_column_that_cannot_be_the_corrections_stops(options, named):
    with stops(named):
        read_corpus(TABLE, ReadOptions(**options))


FILES = Path(__file__).parents[1] / "fixtures" / "corrected"
PLAIN = pd.read_csv(FILES / "plain.csv")
NAMED = ReadOptions(corrected_column="corrected")


def corrected_texts(corpus):
    return [essay.correction and essay.correction.text for essay in corpus.essays]


def test_of_several_correctors_in_a_list_the_first_counts(tmp_path):
    path, options = FILES / "two-in-a-list.jsonl", ReadOptions(corrected_column="corrections")
    frame = pd.read_json(path, lines=True)
    frame.to_parquet(tmp_path / "a.parquet")
    for source in (path, frame, tmp_path / "a.parquet"):
        corpus = read_corpus(source, options)
        assert corrected_texts(corpus) == list(PLAIN["corrected"])
        assert "The first is used" in noted(corpus)


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows,
        lambda rows: rows.drop(columns="id"),
        lambda rows: rows.assign(id=range(12)),
        lambda rows: pd.concat([rows[rows["annotator"] == n] for n in (0, 1, 1)]),
        lambda rows: pd.concat([rows.assign(corrected=""), rows]),
    ],
    ids=["as given", "no ids", "an id per row", "three correctors", "the first left it blank"],
)
def test_of_a_row_per_corrector_the_first_counts(change):
    rows = change(pd.read_csv(FILES / "row-per-corrector.csv"))
    corpus = read_corpus(rows, NAMED)
    assert corrected_texts(corpus) == list(PLAIN["corrected"])
    assert corpus.skipped == {"another corrector's row": len(rows) - 6}
    assert "first corrector's" in noted(corpus) and "not look like essays" not in noted(corpus)
    assert read_corpus(rows).skipped == corpus.skipped


def test_an_essay_whose_corrector_stopped_early_counts_as_not_corrected():
    corpus = read_corpus(FILES / "stopped-early.csv", NAMED)
    assert corrected_texts(corpus) == [None, *PLAIN["corrected"][1:5], None]
    assert "In 2 rows, “corrected” covers only a part" in noted(corpus)
    whole = PLAIN["corrected"][0]
    for part in (whole.partition(" It's")[0], whole[:90], whole.partition("place")[2]):
        table = PLAIN.assign(corrected=[part, *PLAIN["corrected"][1:]])
        assert corrected_texts(read_corpus(table, NAMED))[0] is None


def marked_up(form):
    inline = pd.read_csv(FILES / "inline.csv")["corrected"]
    return inline.str.replace(r"\{(.*?)=>(.*?)\}", form, regex=True)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        *(
            (marked_up(form), "has markup")
            for form in (r"{\1=>\2}", r"[-\1-]{+\2+}", r"~~\1~~ \2", r"\1 (\2)", r"\1/\2")
        ),
        (PLAIN["corrected"].map(lambda text: json.dumps([text, text])), "has markup"),
        (PLAIN["corrected"] + "\n" + PLAIN["corrected"], "holds much more"),
    ],
)
def test_markup_and_joined_versions_stop(cells, cause):
    with stops(f"{cause}.*--corrected-column"):
        read_corpus(PLAIN.assign(corrected=cells), NAMED)


@pytest.mark.parametrize("column", ["text", "corrected"])
def test_error_tags_are_not_read_as_html(column):
    tagged = marked_up(r'<NS type="X"><i>\1</i><c>\2</c></NS>')
    with stops("error tags"):
        read_corpus(PLAIN.assign(**{column: tagged}), NAMED)


def test_html_that_shows_the_changes_reads_as_the_corrected_text():
    table = PLAIN.assign(corrected=marked_up(r"<del>\1</del><ins>\2</ins>"))
    found = corrected_texts(read_corpus(table, NAMED))
    assert [text.split() for text in found] == [text.split() for text in PLAIN["corrected"]]


def test_a_column_of_corrected_essays_is_offered():
    assert "use --corrected-column corrected." in noted(read_corpus(PLAIN))
    for table, options in [
        (PLAIN.assign(corrected="yes"), ReadOptions()),
        (PLAIN, ReadOptions(corrected_column="none")),
        (PLAIN, NAMED),
    ]:
        assert "--corrected-column" not in noted(read_corpus(table, options))


@pytest.mark.parametrize("name", ["a.m2", "a.txt"])
def test_an_m2_file_is_named_as_such(tmp_path, name):
    m2 = "S Fine .\n\nS Yes , I am agree .\nA 3 4|||U:VERB||||||REQUIRED|||-NONE-|||0\n"
    with stops("is M2 annotation, not a table"):
        read_corpus(save(tmp_path / name, m2.replace("\n", "\r\n")))
