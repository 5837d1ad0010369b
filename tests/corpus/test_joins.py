"""Joined tables, kept columns and DataFrames, and finding a run's essays again afterwards."""

import json
import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from nli_core import train
from nli_core.cli.app import app
from nli_core.corpus import Essay, ReadOptions, read_corpus, summarise
from nli_core.runs.rows import essay_table
from nli_core.runs.texts import join_corpus
from tests.corpus.forms import HEADER, ROWS, as_csv, as_docx, as_xlsx, noted, rows_of, save, stops

FILES = Path(__file__).parents[1] / "fixtures" / "corpora"
ESSAYS = "student id,text\n007,A.\n007,B.\nab1,C.\n9,D.\n5,E.\n,F.\n"
STUDENTS = "Student_ID;Age;L1\n7;20;de\nAB1;31;fr\nAB1;32;fr\n5;19;es\n5;19;pl\n4;40;it\n"


@pytest.fixture
def read(tmp_path):
    def read_(essays=ESSAYS, students=STUDENTS, **options):
        other = save(tmp_path / "students.csv", students)
        return read_corpus(save(tmp_path / "a.csv", essays), ReadOptions(join=other, **options))

    return read_


def test_a_join_reports_unmatched_and_repeated_keys(read):
    corpus = read(keep_columns=["age"])
    assert [(e.text, e.l1, e.writer, dict(e.kept)["age"]) for e in corpus.essays] == [
        ("A.", "German", "007", "20"),
        ("B.", "German", "007", "20"),
        ("C.", "French", "ab1", None),
    ]
    assert [(row.row, row.reason, row.value) for row in corpus.skipped_rows] == [
        (5, "not in the joined table", "9"),
        (6, "joined rows disagree", "5"),
        (7, "not in the joined table", ""),
    ]
    for fact in (
        "for 2 rows: “9”",
        "2 repeated keys: “AB1” and “5”",
        "1 key of “students.csv”: “4”",
    ):
        assert fact in noted(corpus)
    assert pickle.loads(pickle.dumps(corpus)) == corpus


def test_keys_that_differ_only_in_case_can_be_two_people(read):
    corpus = read("writer,text\naB1,A.\nAb1,B.\nab1,C.\n", "writer,l1\naB1,de\nAb1,fr\n")
    assert [essay.l1 for essay in corpus.essays] == ["German", "French"]
    assert corpus.skipped == {"not in the joined table": 1}


def test_a_row_without_a_match_stays_if_it_has_its_own_l1(read):
    corpus = read("writer,l1,text\nw1,de,A.\nw2,fr,B.\n", "writer,level\nw1,B2\n")
    assert [(essay.l1, essay.level) for essay in corpus.essays] == [
        ("German", "B2"),
        ("French", None),
    ]


@pytest.mark.parametrize(
    ("students", "message", "join_on"),
    [
        ("code,l1\nw1,de\n", "No column is in both.*--join-on", "writer=code"),
        ("id,writer,l1\n9,w1,de\n", "several columns: “id” and “writer”.*--join-on", "Writer"),
        ("id,name,l1\n9,w1,de\n", "No value of “id”, such as “1”.*--join-on", "writer=name"),
    ],
)
def test_join_on_settles_the_key(read, students, message, join_on):
    essays = "id,writer,text\n1,w1,A.\n"
    with stops(message):
        read(essays, students)
    assert rows_of(read(essays, students, join_on=join_on)) == [["1", "A.", "German", "w1"]]


def test_the_joined_table_may_be_in_the_folder_or_the_workbook(tmp_path):
    essays, students = [["writer", "text"], ["w1", "A."]], [["writer", "l1"], ["w1", "de"]]
    folder = save(tmp_path / "corpus", {"a.csv": as_csv(essays), "b.csv": as_csv(students)})
    book = save(tmp_path / "a.xlsx", as_xlsx(essays, Students=students))
    with stops("--join"):
        read_corpus(folder)
    for source, other in [
        (folder, "b.csv"),
        (folder, folder / "b.csv"),
        (book, "students"),
        (book, book),
    ]:
        assert rows_of(read_corpus(source, ReadOptions(join=other))) == [
            ["1", "A.", "German", "w1"]
        ]


def test_folders_of_people_need_their_l1s(tmp_path):
    source = FILES / "folder-per-student.zip"
    with stops("look like people, not L1s.*--join.*--label"):
        read_corpus(source)
    l1s = {f"Student {n:02}": ["de", "pl"][n % 2] for n in range(1, 40)}
    roster = save(tmp_path / "class.csv", as_csv([["Full name", "L1"], *l1s.items()]))
    corpus = read_corpus(source, ReadOptions(join=roster))
    assert [(e.writer, e.l1) for e in corpus.essays[:2]] == [
        ("Student 01", "Polish"),
        ("Student 02", "German"),
    ]
    assert (len(corpus.essays), corpus.skipped) == (12, {"file not found": 27})


def test_a_persons_folder_is_one_writer(tmp_path):
    people = dict(
        zip(["Anna", "Ben", "Carla", "Dev", "Eva"], ["de", "de", "fr", "fr", "pl"], strict=True)
    )
    folder = save(tmp_path / "a", {f"{n}/{k}.txt": f"{n} {k}." for n in people for k in (1, 2)})
    with stops("look like people"):
        read_corpus(folder)
    roster = pd.DataFrame({"name": list(people), "l1": list(people.values())})
    for options in (ReadOptions(labels=people), ReadOptions(join=roster)):
        assert [e.writer for e in read_corpus(folder, options).essays] == sorted([*people] * 2)


@pytest.mark.corpus
def test_the_eli_sample(real_corpus):
    options = ReadOptions(join=real_corpus("eli-2017/students.csv"))
    essays = essay_table(read_corpus(real_corpus("eli-2017/answer.csv"), options).essays)
    sizes = essays.groupby("gold")["writer"].agg(["size", "nunique"])
    assert sizes.loc[["Arabic", "Korean", "Chinese"]].to_numpy().tolist() == [
        [347, 50],
        [323, 27],
        [142, 24],
    ]


def test_other_columns_are_listed_and_kept_only_when_asked(tmp_path):
    path = save(tmp_path / "a.csv", "text,l1,Age,email,unused\nA.,de,20,a@b.c,\nB.,fr,NA,d@e.f,\n")
    corpus = read_corpus(path)
    assert corpus.other_columns == ["Age", "email"]
    assert not [name for name in essay_table(corpus.essays) if name.startswith("meta_")]
    kept = essay_table(read_corpus(path, ReadOptions(keep_columns="age")).essays).filter(
        like="meta_"
    )
    assert kept.fillna("?").to_dict("list") == {"meta_age": ["20", "?"]}
    for name, message in {"year": "“year”.*--keep-column", "text": "holds the essays"}.items():
        with stops(message):
            read_corpus(path, ReadOptions(keep_columns=[name]))
    with stops("not a table.*--keep-column"):
        read_corpus(save(tmp_path / "b", {"de/a.txt": "A."}), ReadOptions(keep_columns=["age"]))


def test_a_run_finds_its_essays_again_without_the_joined_table(read, tmp_path):
    settings = {"labels": {"de": "D"}, "keep_columns": ["age"], "join_on": "student id"}
    essays = essay_table(read(**settings).essays)
    recorded = json.dumps(ReadOptions(join=tmp_path / "students.csv", **settings).recorded())
    assert json.loads(recorded) == settings | {"join": "students.csv"}
    (tmp_path / "students.csv").unlink()
    run = SimpleNamespace(
        essays=essays, info={"preparation": "plain-1", "corpus": {"options": json.loads(recorded)}}
    )
    assert join_corpus(run.essays, run.info, tmp_path / "a.csv") == {
        "1": "A.",
        "2": "B.",
        "3": "C.",
    }


def test_a_run_finds_essays_that_an_earlier_version_read_otherwise(tmp_path):
    then = [Essay("1", "<p>A.</p>", "German", "1"), Essay("2", "B.", "EMPTY", "2")]
    then.append(Essay("3", "C.\nD.", "German", "3"))
    run = SimpleNamespace(essays=essay_table(then), info={"preparation": "none", "corpus": {}})
    files = {"a.csv": "text,l1\n<p>A.</p>,de\nB.,EMPTY\n", "de/3.docx": as_docx("C.\nD.")}
    assert join_corpus(run.essays, run.info, save(tmp_path / "a", files)) == {
        e.id: e.text for e in then
    }


def test_a_dataframe_reads_as_its_file_does(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    path = save(tmp_path / "a.csv", as_csv([HEADER, *ROWS]))
    assert read_corpus(frame).essays == read_corpus(path).essays
    assert rows_of(read_corpus(frame.set_index(["writer", "id"]))) == ROWS


def test_a_dataframes_numbers_categories_and_gaps():
    frame = pd.DataFrame(
        {
            "text": pd.array(["A.", "B.", pd.NA, "D."], dtype="string"),
            "l1": pd.Categorical(["de", "fr", "de", None]),
            "writer": [7, np.nan, 8, 9],
            "level": pd.array([2, None, 1, 1], dtype="Int64"),
            "mark": np.array([0.1, 2, 0, 0], dtype="float32"),
            2024: pd.to_datetime(["2024-03-01", None, None, None]),
        },
        index=[5, 5, 0, 1],
    )
    before = frame.copy()
    corpus = read_corpus(frame, ReadOptions(keep_columns=["mark", 2024]))
    assert [(e.id, e.writer, e.level, dict(e.kept)) for e in corpus.essays] == [
        ("1", "7", "2", {"mark": "0.1", "2024": "2024-03-01"}),
        ("2", "writer of 2", None, {"mark": "2", "2024": None}),
    ]
    assert [(row.row, row.reason) for row in corpus.skipped_rows] == [
        (3, "no text"),
        (4, "no usable L1"),
    ]
    assert frame.equals(before)


@pytest.mark.parametrize(
    ("index", "ids"),
    [(pd.Index(["a", "b"]), "ab"), (pd.Index([8, 4], name="nr"), "84"), (pd.Index([8, 4]), "12")],
)
def test_an_index_that_identifies_rows_gives_the_ids(index, ids):
    frame = pd.DataFrame({"text": ["A.", "B."], "l1": ["de", "fr"]}, index=index)
    assert [essay.id for essay in read_corpus(frame).essays] == list(ids)


def test_what_is_no_corpus_is_named():
    with stops("from a set.*DataFrame"):
        read_corpus({"A."})


def test_inspect_takes_the_options_and_lists_skipped_rows(tmp_path):
    rows = ESSAYS + "".join(f"x{n},G.\n" for n in range(12))
    files = [save(tmp_path / "a.csv", rows), "--join", save(tmp_path / "b.csv", STUDENTS)]

    def inspect(*flags):
        return CliRunner().invoke(app, ["inspect", *map(str, files), *flags]).stdout

    found = json.loads(
        inspect("--label", "de=D", "--label", "fr=", "--keep-column", "Age", "--json")
    )
    assert (found["labels"], found["kept_columns"]) == ({"D": 2}, ["Age"])
    assert found.keys() == summarise(read_corpus(FILES / "terms")).keys()
    assert "and 5 more, which --skipped lists" in inspect()
    last = inspect("--skipped").splitlines()[-1]
    assert last.split() == ["a.csv", "19", "not", "in", "the", "joined", "table", "x11"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::nli_core.errors.L1LensWarning")
def test_a_run_trained_on_joined_dataframes_keeps_only_the_chosen_column(tmp_path):
    whole = pd.read_csv(FILES.parent / "generated.csv")
    people = whole[["writer", "l1"]].drop_duplicates().assign(age=20, email="a@b.c")
    essays = whole[["id", "writer", "text"]]
    options = ReadOptions(join=people, keep_columns=["age"])
    few = {"models": ["ensemble"], "rfe": False, "folds": 2, "jobs": 1, "progress": False}
    run = train(essays, tmp_path / "run", keep_text=False, read_options=options, **few)
    assert run.essays.filter(like="meta_").to_dict("list") == {"meta_age": ["20"] * len(whole)}
    assert join_corpus(run.essays, run.info, essays) == dict(
        zip(run.essays["id"], whole["text"], strict=True)
    )
