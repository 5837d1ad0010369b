import csv
import gzip
import io
import json

import openpyxl
import pytest

from nli_core.corpus import ReadOptions, read_corpus, summarise
from nli_core.corpus.columns import TableError
from tests.corpus.forms import HEADER, ROWS, as_csv, as_jsonl, as_xlsx, rows_of, save, stops

TABLE = [HEADER, *ROWS]


@pytest.fixture
def read(tmp_path):
    def read_(content, name="essays.csv", **options):
        data = as_csv(content) if isinstance(content, list) else content
        return read_corpus(save(tmp_path / name, data), ReadOptions(**options))

    return read_


SAVED = {
    "hint.csv": b"sep=;\r\n" + as_csv(TABLE, ";", "\r\n", "cp1252"),
    "unicode.txt": as_csv(TABLE, "\t", "\r\n", "utf-16"),
    "unmarked.csv": as_csv(TABLE, encoding="utf-16-be"),
    "mac.csv": as_csv(TABLE, newline="\r", encoding="mac-roman"),
    "backslash.csv": as_csv(TABLE, doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
    "joined.csv": as_csv(TABLE[:2], encoding="utf-8-sig")
    + as_csv([HEADER, *ROWS[1:]], encoding="utf-8-sig"),
    "titles.csv": as_csv([["Essays, spring"], ["Language", "English"], [], *TABLE, ["", ""]]),
    "offset.xlsx": as_xlsx([["Essays"], [], *([None, *row] for row in TABLE)], Notes=[["a", "b"]]),
    "workbook.csv": as_xlsx(TABLE),
    "list.json": json.dumps([dict(zip(HEADER, r, strict=True)) for r in ROWS], indent=2).encode(),
    "essays.jsonl.gz": gzip.compress(as_jsonl(TABLE)),
    "names.csv": as_csv([["Essay ID", "ANSWER", " Mother tongue ", "student_id"], *ROWS]),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(read, name):
    corpus = read(SAVED[name], name)
    assert (rows_of(corpus), corpus.skipped) == (ROWS, {})


def test_tsv_without_quoting_keeps_its_quotation_marks(read):
    corpus = read('l1\ttext\nde\t"Stop," he said.\nfr\tIt is "fine\n', "a.tsv")
    assert [essay.text for essay in corpus.essays] == ['"Stop," he said.', 'It is "fine']


@pytest.mark.parametrize(
    "content",
    [
        'l1,text\n"de" ,"One, two, three." \n"fr" ,"Four, five, six."\n',
        "l1,text\nde,One\\, two\\, three.\nfr,Four\\, five\\, six.\n",
        "sep=;\nYour native language, please;text\nde;One, two, three.\nfr;Four, five, six.\n",
    ],
    ids=["padded", "escaped", "hint"],
)
def test_commas_stay_in_their_essays(read, content):
    assert [essay.text for essay in read(content).essays] == [
        "One, two, three.",
        "Four, five, six.",
    ]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.xlsx", "a.parquet"])
def test_a_file_of_no_bytes_is_named(read, name):
    with stops(f"“{name}” (is empty|holds no table|.* incomplete)"):
        read(b"", name)


def test_a_sheet_that_is_not_there_is_named(read):
    with stops("no sheet “Spring”.*--sheet one of “Sheet” and “Essays”"):
        read(as_xlsx(TABLE), sheet="Spring")


def test_every_skipped_row_is_counted(read):
    rows = [
        ["text", "l1"],
        ["Kept.", "no"],
        ["a" * 100_000, "de"],
        ["a" * 100_001, "de"],
        ["a" * 3_000_000, "de"],
        ["", "de"],
        [" ... ", "de"],
        ["Text.", ""],
        ["Text.", "Other"],
        ["Text.", "German / French"],
    ]
    summary = summarise(read(rows))
    assert summary["labels"] == {"German": 1, "Norwegian": 1}
    assert summary["skipped"] == {
        "over 100,000 characters": 2,
        "no text": 2,
        "no usable L1": 2,
        "several L1s": 1,
    }


def test_labels_that_differ_in_case_are_one(read):
    rows = [["text", "l1"], ["A.", "group a"], ["B.", "Group  A "], ["C.", "Group A"]]
    assert summarise(read(rows))["labels"] == {"Group A": 3}


def test_label_limit(read):
    rows = [["text", "l1"], *([f"Text {n}.", f"group {n}"] for n in range(101))]
    assert len(summarise(read(rows[:-1]))["labels"]) == 100
    with stops(r"more than 100 labels.*--l1-column"):
        read(rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("essay,answer,l1\nA.,B.,de", "“essay” and “answer”.*--text-column"),
        ("text,text,l1\nA.,B.,de", r"“text \(2\)”.*--text-column"),
        ("text,mother tongue,first language\nA.,de,fr", "--l1-column"),
        ("a,b\nA.,de", "“a” and “b”.*--text-column and --l1-column"),
        ('text,l1\nA.,de\n"Never closed,de\nB.,fr\n', "line 3.*quotation mark"),
        ("text,l1\nA.,de\nOne, two,fr\n", "Line 3.*3 cells"),
        ("id,text,l1\n1,A.,de\n1,B.,de\n", "Rows 2 and 3.*“1”.*--writer-column.*--id-column"),
        ("text,l1,split\nA.,de,train\nB.,de,test\nC.,de,\n", "Row 4 has nothing.*--split-column"),
        ("text,l1,split\nA.,de,train\nB.,de,tset\n", "Row 3 has “tset”"),
        ("text,l1\n", "no rows"),
        ("text,l1\nA.,other\n", "no usable L1: 1"),
        ("", "empty"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS pointer"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"\.xlsx"),
        ('{"text": "A.", "l1": "de"}\n{"text": \n', "not valid JSON"),
        (as_xlsx(TABLE, Autumn=[row[:3] for row in TABLE]), "“Essays” and “Autumn”.*--sheet"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_unclear_files_name_the_cause_and_the_remedy(read, content, message):
    with stops(message):
        read(content)


def test_options_settle_what_is_unclear(read):
    with pytest.raises(TableError) as caught:
        read("essay,answer,l1\nA.,B.,de")
    assert (caught.value.header, caught.value.columns) == (["essay", "answer", "l1"], {"l1": "l1"})
    assert read("essay,answer,l1\nA.,B.,de", text_column="Answer").essays[0].text == "B."
    assert len(read(as_xlsx(TABLE, Autumn=TABLE[:2]), sheet="autumn").essays) == 1
    assert (
        read("text~l1\nŐsz.~hu".encode("cp1250"), delimiter="~", encoding="cp1250").essays[0].text
        == "Ősz."
    )
    twice = "id,text,l1\n1,A.,de\n1,B.,de\n"
    assert rows_of(read(twice, writer_column="id")) == [
        ["1-1", "A.", "German", "1"],
        ["1-2", "B.", "German", "1"],
    ]
    assert [essay.id for essay in read(twice, id_column="none").essays] == ["1", "2"]


@pytest.mark.parametrize(
    ("option", "value"), [("text_column", "nope"), ("encoding", "hex"), ("delimiter", "ab")]
)
def test_wrong_options_are_named(read, option, value):
    with stops(f"“{value}”.*--{option.replace('_', '-')}"):
        read(TABLE, **{option: value})


def test_a_row_pasted_twice_counts_once(read):
    corpus = read([*TABLE, ROWS[0]])
    assert (rows_of(corpus), corpus.skipped) == (ROWS, {"repeated row": 1})


def test_an_unnamed_writer_is_nobody_else(read):
    corpus = read("id,text,l1,writer\n1,A.,de,2\n2,B.,fr,\n3,C.,de,2\n4,D.,fr,NA\n")
    assert summarise(corpus)["writers"] == 3
    assert any("No writer is named for 2 essays" in note for note in corpus.notes)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Training", " validation", "TEST"], ["train", "dev", "test"]),
        (["", "", "test"], ["train", "train", "test"]),
        (["train", "train", "dev"], [None] * 3),
        (["1", "2", "3"], [None] * 3),
        (["", "", ""], [None] * 3),
    ],
)
def test_splits(read, cells, expected):
    corpus = read(
        [["text", "l1", "split"], *([f"Text {n}.", "de", c] for n, c in enumerate(cells))]
    )
    assert [essay.split for essay in corpus.essays] == expected


def test_numbers_in_excel_read_as_they_are_shown(read):
    book = openpyxl.load_workbook(io.BytesIO(as_xlsx([HEADER, [7, "One_x000D_\ntwo.", "de", 3.0]])))
    book["Essays"]["A2"].number_format = "000"
    book.save(out := io.BytesIO())
    assert rows_of(read(out.getvalue(), "a.xlsx")) == [["007", "One\ntwo.", "German", "3"]]


def test_json_values_that_are_not_strings(read):
    lines = [
        '{"id": 1, "text": "Half a pair: \\ud83d.", "l1": ["de"]}',
        '{"id": 2, "text": "Two.", "l1": ["de", "fr"]}',
        '{"id": 3, "text": null, "l1": "de"}',
    ]
    corpus = read("\n".join(lines), "a.jsonl")
    assert rows_of(corpus) == [["1", "Half a pair: ?.", "German", "1"]]
    assert corpus.skipped == {"several L1s": 1, "no text": 1}


def test_a_line_break_outside_quotation_marks_is_pointed_out(read):
    corpus = read("l1,text\nde,First line\nsecond line\nfr,Whole\n")
    assert corpus.skipped == {"no text": 1}
    assert any("first on line 3" in note for note in corpus.notes)
