"""Corpora as forms, surveys and spreadsheets export them. All text here is model-written."""

import io
import re
from pathlib import Path

import openpyxl
import pytest

from nli_core.corpus import ReadOptions, read_corpus, summarise
from nli_core.corpus.formats.tables import excel
from tests.corpus.forms import as_csv, as_xlsx, as_zip, noted, rows_of, save, stops, unzipped

FILES = Path(__file__).parents[1] / "fixtures" / "corpora"
EVEN = {"German": 4, "Polish": 4, "Spanish": 4}
L1S = ["German", "Polish", "Spanish"]
TEXTS = [f"I like the {thing} in my town because it is old and very quiet." for thing in "abc"]


@pytest.fixture
def read(tmp_path):
    def read_(content, name="essays.csv", **options):
        data = as_csv(content) if isinstance(content, list) else content
        return read_corpus(save(tmp_path / name, data), ReadOptions(**options))

    return read_


def table(header, *columns, above=()):
    return [header, *above, *map(list, zip(*columns, strict=True))]


def pairs(corpus):
    return [(essay.l1, essay.text) for essay in corpus.essays]


RIGHT = list(zip(L1S, TEXTS, strict=True))


@pytest.mark.parametrize(
    ("name", "writers", "skipped"),
    [
        ("survey-headers.csv", 12, {"further header row": 2}),
        ("question-headers.csv", 12, {}),
        ("form-language.xlsx", 12, {}),
        ("html-cells.csv", 12, {}),
        ("placeholders.csv", 12, {"no usable L1": 4, "several L1s": 1}),
        ("merged-cells.xlsx", 12, {}),
        ("sheet-per-l1.xlsx", 12, {}),
        ("terms", 6, {}),
    ],
)
def test_twelve_essays_however_they_were_exported(name, writers, skipped):
    found = summarise(read_corpus(FILES / name))
    assert (found["labels"], found["writers"], found["skipped"]) == (EVEN, writers, skipped)


def test_the_2017_task_keeps_its_test_part():
    found = summarise(read_corpus(FILES / "shared-task-2017"))
    assert (found["split"], found["skipped"]) == ({"train": 6, "dev": 3, "test": 3}, {})


@pytest.mark.parametrize(
    "rows",
    [
        table(["Q1", "Q2"], L1S, TEXTS),
        table(["Q1", "Q2"], L1S, TEXTS, above=[["Your language", "Your essay"]]),
        table(["Language", "Which language do you speak at home?", "Q2"], L1S[::-1], L1S, TEXTS),
        table(["L1", "Writing", "Describe your town."], L1S, ["good", "weak", "good"], TEXTS),
        table(["Was ist Ihre Muttersprache?", "Beschreiben Sie Ihre Stadt."], L1S, TEXTS),
        table(["UserLanguage", "Q1", "Q2"], ["EN", "DE", "EN"], L1S, TEXTS),
        table(["Language", "Q1", "Essay"], ["English"] * 3, L1S, TEXTS),
        table(
            ["Is English your first language?", "Mother tongue?", "Essay"], ["No"] * 3, L1S, TEXTS
        ),
        table(["Nationality", "Your first language", "Essay"], L1S[::-1], L1S, TEXTS),
        table(["Language", "Other languages", "Essay"], L1S, L1S[::-1], TEXTS),
        table(["Your L1", "Your father's first language", "Essay"], L1S, L1S[::-1], TEXTS),
        table(
            ["Gender", "Q1", "Task", "Q2"], ["Male", "Female", "Male"], L1S, [TEXTS[0]] * 3, TEXTS
        ),
        table(["L1", "Essay"], L1S, TEXTS, above=[["Muttersprache", "Aufsatz"]]),
        table(["L1", "Essay"], L1S, TEXTS, above=[["Response", "Open-Ended Response"]]),
        table(
            ["Q1", "Q2", "Q3"],
            L1S[::-1],
            L1S,
            TEXTS,
            above=[["Which language do you study?", "What is your native language?", "Write."]],
        ),
    ],
    ids=lambda rows: ",".join(rows[0])[:40],
)
def test_columns_are_found_by_their_questions_and_their_cells(read, rows):
    assert pairs(read(rows)) == RIGHT


def test_an_l1_given_as_numbers_is_not_passed_over_for_the_forms_language(read):
    rows = table(["Language", "Your native language?", "Essay"], ["de", "en", "en"], "123", TEXTS)
    assert pairs(read(rows, labels=dict(zip("123", L1S, strict=True)))) == RIGHT


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            table(["Language", "Q7", "Essay"], ["de", "en", "en"], L1S, TEXTS),
            "“Language” and “Q7”.*--l1-c",
        ),
        (table(["L1", "Q1", "Q2"], L1S, TEXTS, TEXTS[::-1]), "“Q1” and “Q2”.*--text-column"),
        ([*map(list, RIGHT), ["French", TEXTS[0]]], "add a header row"),
    ],
    ids=["two languages", "two essays", "no header"],
)
def test_what_stays_unclear_stops(read, rows, message):
    with stops(message):
        read(rows)


@pytest.mark.parametrize(
    "above",
    [
        [["discrete", "string", "c"], ["class", "meta", ""]],
        [["<fct>", "<chr>", "<dbl>"]],
        [["VARCHAR(20)", "TEXT", "int64"]],
        [["---", "---", "---"]],
        [["Kategorie", "Freitext", "Zahl"]],
    ],
    ids=lambda above: above[0][0],
)
def test_rows_of_types_and_roles_are_no_essays(read, above):
    corpus = read(table(["l1", "essay", "age"], L1S, TEXTS, "123", above=above))
    assert (pairs(corpus), corpus.skipped) == (RIGHT, {"further header row": len(above)})


def test_headers_and_tags_are_left_out_of_files_and_cells(read):
    corpus = read_corpus(FILES / "header-tags")
    texts = [essay.text for essay in corpus.essays]
    assert len(texts) == 12 and not any("<" in text or "ICLE" in text for text in texts)
    assert "12 headers and 24 tags" in noted(corpus)
    whole = read_corpus(FILES / "header-tags", ReadOptions(keep_all=True)).essays
    assert whole[0].text.startswith("<ICLE-GE")
    cells = read([["l1", "text"], *([essay.l1, essay.text] for essay in whole)])
    assert [essay.text for essay in cells.essays] == texts


def test_a_text_column_without_prose_is_pointed_out(read):
    rows = table(["l1", "Title", "Essay"], L1S, ["A town", "My town", "Towns"], TEXTS)
    assert "does not look like essays" not in noted(read(rows, text_column="Essay"))
    assert "--text-column; “Essay” may be meant" in noted(read(rows, text_column="Title"))


def test_kept_values_that_differ_in_case_or_spacing_are_one(read):
    groups = ["class a", "Class A", " Class  A", "CLASSA", "Class B", ""]
    corpus = read(table(["l1", "text", "group"], L1S * 2, TEXTS * 2, groups), keep_columns="group")
    assert [dict(e.kept)["group"] for e in corpus.essays] == ["Class A"] * 4 + ["Class B", None]


def test_control_characters_in_names_go_no_further(read):
    rows = table(
        ["l1", "text", "age\x1b[2J\x9b", "id"], L1S, ["A.", "B.", ""], "123", ["x\a", "y", "z"]
    )
    corpus = read({"a\x1b]0;\a.csv": as_csv(rows)}, "in\u202e\x1b", keep_columns=["age\x1b[2J"])
    assert (corpus.name, corpus.skipped_rows[0].file) == ("in%202E%1B", "a%1B]0;%07.csv")
    assert corpus.header[2] == "age [2J" and not re.search(r"\\(x|u202)", repr(summarise(corpus)))


def test_a_first_essay_about_languages_is_no_header(read):
    rows = [["l1", "text"], ["Group A", "What is my first language?"], ["Group B", "Hello."]]
    assert len(read(rows).essays) == 2


def test_html_becomes_paragraphs():
    corpus = read_corpus(FILES / "html-cells.csv")
    assert corpus.essays[0].text.replace("\xa0", " ") == (
        "I think that trains are very important for our town & region.\n\n"
        "Many people goes there every week, and they enjoy it a lot."
    )
    assert "HTML tags or entities in 12 essays" in noted(corpus)


def test_struck_out_words_in_cells_are_left_out_and_counted(read):
    rows = table(["l1", "text"], L1S, [f"<p>So <s>so</s> {text}</p>" for text in TEXTS])
    assert [essay.text for essay in read(rows).essays] == [f"So {text}" for text in TEXTS]
    assert "3 struck-out passages" in noted(read(rows))


def test_what_a_writer_typed_is_not_taken_for_html(read):
    texts = ["Write <b>bold</b> like this.", "If a < b & c > d, <name> wins.", "I <NS>goed</NS>."]
    corpus = read(table(["l1", "text"], L1S, texts))
    assert [essay.text for essay in corpus.essays] == texts
    assert "HTML in only 1 essay was left as typed" in noted(corpus)


def test_a_writer_is_the_same_in_a_table_that_another_program_saved(read):
    autumn = "writer,l1,text,level\n007,de,A.,4\nZoë,fr,B.,#DIV/0!\nab,pl,C.,4\n"
    spring = "writer,l1,text,level\n7.0,de,D.,\uff14\nZOE\u0308,fr,E.,4\nAB,it,F.,4\n"
    corpus = read({"autumn.csv": autumn, "spring.csv": spring}, "corpus")
    assert [essay.writer for essay in corpus.essays] == ["007", "Zoë", "ab", "007", "Zoë", "AB"]
    assert [essay.level for essay in corpus.essays] == ["4", None, "4", "4", "4", "4"]


@pytest.mark.parametrize("block", [excel._BLOCK, 7])
def test_merged_cells_hold_for_their_rows_and_add_none(read, monkeypatch, block):
    monkeypatch.setattr(excel, "_BLOCK", block)  # A small one ends inside the tags.
    rows = [["Essays"], ["L1", "Writer", "Text"], ["de", "w1", "A."], [None, None, "B."]]
    book = openpyxl.load_workbook(io.BytesIO(as_xlsx([*rows, [], [None, "w2", "C."]])))
    for cells in ("A1:C1", "A3:A5", "B3:B5", "C4:C5"):
        book["Essays"].merge_cells(cells)
    book.save(out := io.BytesIO())
    corpus = read(out.getvalue(), "a.xlsx")
    assert rows_of(corpus) == [["1", "A.", "German", "w1"], ["2", "B.", "German", "w1"]]
    assert [(row.row, row.reason) for row in corpus.skipped_rows] == [(6, "no usable L1")]


def test_a_strict_workbook_is_not_called_damaged(read):
    usual = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    parts = unzipped(as_xlsx(table(["l1", "text"], L1S, TEXTS)))
    strict = {
        n: p.replace(usual, b"http://purl.oclc.org/ooxml/spreadsheetml/main")
        for n, p in parts.items()
    }
    with stops("Strict Open XML.*ordinary Excel workbook"):
        read(as_zip(strict), "a.xlsx")


def test_skipped_rows_are_numbered_as_a_spreadsheet_and_an_editor_show_them(read):
    corpus = read('l1,text\nde,"One\ntwo\nthree"\n\nfr,\n21,Four\npl,Five\n')
    assert summarise(corpus)["skipped_rows"] == [
        {"file": "essays.csv", "row": 4, "line": 6, "reason": "no text", "value": ""},
        {"file": "essays.csv", "row": 5, "line": 7, "reason": "no usable L1", "value": "21"},
    ]


@pytest.mark.parametrize("pattern", ["{}.csv", "essays_{}_2024.csv", "{}/essays.csv"])
def test_a_tables_name_is_its_l1(read, pattern):
    files = {pattern.format(l1): as_csv([["id", "text"], [1, text]]) for l1, text in RIGHT}
    corpus = read(files, "corpus")
    assert (pairs(corpus), len({essay.id for essay in corpus.essays})) == (RIGHT, 3)


def test_sheets_stack_and_other_sheets_are_named(read):
    book = as_xlsx(
        [["text", "l1"], ["A.", "de"]],
        Spring=[["L1", "Age", "Text"], ["fr", 20, "B."], ["fr", 21, ""]],
        Notes=[["Ask Anna"]],
    )
    corpus = read(book, "a.xlsx", keep_columns=["sheet", "age"])
    assert [(e.text, e.l1, dict(e.kept)) for e in corpus.essays] == [
        ("A.", "German", {"sheet": "Essays", "age": None}),
        ("B.", "French", {"sheet": "Spring", "age": "20"}),
    ]
    assert [(row.file, row.row) for row in corpus.skipped_rows] == [("a.xlsx, Spring", 3)]
    assert "and not “Notes”; --sheet" in noted(corpus)


def test_a_second_copy_of_a_table_adds_no_essays(read):
    rows = table(["l1", "text"], L1S, TEXTS)
    corpus = read({"a.csv": as_csv(rows), "a.xlsx": as_xlsx(rows)}, "corpus")
    assert (pairs(corpus), corpus.skipped) == (RIGHT, {"repeated row": 3})
    assert len(read({}, "corpus", table="a.csv").essays) == 3


@pytest.mark.parametrize(
    ("name", "second", "message"),
    [
        ("b.csv", "l1,text,writer\nfr,B.,w1\n", "columns differ.*--table"),
        ("b.csv", 'l1,text\nfr,"B.\n', "“b.csv” has a quotation mark"),
        ("test.csv", "l1,text\nfr,B.\n", "Only some.*split.*--split-column none"),
    ],
)
def test_tables_that_do_not_stack(read, name, second, message):
    with stops(message):
        read({"a.csv": "l1,text\nde,A.\n", name: second}, "corpus")
