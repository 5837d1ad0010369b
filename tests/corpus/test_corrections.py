"""Corrections as corpora give them, imitated with model-written text."""

import json

import pandas as pd
import pytest

from nli_core.corpus import ReadOptions, read_corpus
from tests.corpus.forms import noted, packed, stops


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
