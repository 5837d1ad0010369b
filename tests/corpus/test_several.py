"""Several corpora as one."""

import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from nli_core.cli.app import app
from nli_core.corpus import Corpus, Essay, ReadOptions, read_corpus, summarise
from nli_core.runs.rows import essay_table
from tests.corpus.forms import as_csv, as_zip, noted, rows_of, save, stops

FILES = Path(__file__).parents[1] / "fixtures" / "corpora"
HEADER = "id,writer,l1,text,prompt,level"


@pytest.fixture
def read(tmp_path):
    def read_(files, **options):
        paths = [save(tmp_path / name, content) for name, content in files.items()]
        return read_corpus(paths, ReadOptions(**options))

    return read_


def test_each_corpus_keeps_its_own_ids_writers_prompts_and_levels(read):
    corpus = read(
        {
            "a.csv": f"{HEADER}\n1,7,de,A.,P1,b1\n2,7,de,B.,P2,3\n",
            "b.v2.tsv": f"{HEADER}\n1,7,German,C.,p1,B1\n2,8,pl,D.,,3\n".replace(",", "\t"),
            "c.zip": as_zip({"de/1.txt": "E.", "pl/2.txt": "F."}),
        }
    )
    table = essay_table(corpus.essays)[["id", "writer", "prompt", "level", "meta_corpus"]]
    assert table.fillna("").to_numpy().tolist() == [
        ["a:1", "a:7", "a:P1", "b1", "a"],
        ["a:2", "a:7", "a:P2", "a:3", "a"],
        ["b.v2:1", "b.v2:7", "b.v2:p1", "b1", "b.v2"],
        ["b.v2:2", "b.v2:8", "", "b.v2:3", "b.v2"],
        ["c:1", "c:1", "", "", "c"],
        ["c:2", "c:2", "", "", "c"],
    ]
    assert [part.writers_known for part in corpus.parts.values()] == [True, True, False]
    assert not corpus.writers_known and "c: No writers are named" in noted(corpus)


def test_files_of_one_name_are_told_apart_and_none_is_read_twice(read, tmp_path):
    table = "l1,text\nde,A.\n"
    corpus = read({"x/a.csv": table, "y/a.csv": table, "b.csv": table, "b.tsv": table})
    assert list(corpus.parts) == ["x-a", "y-a", "b.csv", "b.tsv"]
    with stops("“b.csv” is given twice"):
        read_corpus([tmp_path / "b.csv", tmp_path / "x" / ".." / "b.csv"])
    assert read_corpus([tmp_path / "b.csv"]) == read_corpus(tmp_path / "b.csv")


def test_a_split_holds_only_if_every_corpus_has_one(read):
    split = "l1,text,split\nde,A.,train\nde,B.,test\n"
    assert summarise(read({"a.csv": split, "b.csv": split}))["split"] == {"train": 2, "test": 2}
    mixed = read({"a.csv": split, "b.csv": "l1,text\nde,C.\n"})
    assert not summarise(mixed)["split"] and "that of “a” gives way to folds" in noted(mixed)


def test_an_option_holds_for_the_corpora_that_have_its_column(read):
    files = {
        "a.csv": "l1,text,Who,age\nde,A.,w1,20\n",
        "b.csv": "l1,text,writer,corpus\nde,B.,w2,mine\n",
        "c": {"de/1.txt": "C."},
    }
    corpus = read(files, writer_column="who", keep_columns=["age", "corpus"])
    assert [(essay.writer, dict(essay.kept)) for essay in corpus.essays] == [
        ("a:w1", {"corpus": "a", "age": "20", "own corpus": None}),
        ("b:w2", {"corpus": "b", "age": None, "own corpus": "mine"}),
        ("c:1", {"corpus": "c", "age": None, "own corpus": None}),
    ]
    assert "b: It has no “who” for --writer-column." in noted(corpus)
    for option in ({"keep_columns": ["agee"]}, {"writer_column": "agee"}):
        with stops("^a: There is no column “agee”"):
            read(files, **option)


def test_a_table_is_joined_to_the_corpus_that_needs_it(read, tmp_path):
    files = {"a.csv": "writer,l1,text\nw1,de,A.\n", "b.csv": "writer,text\nw1,B.\n"}
    roster = "writer,l1\nw1,pl\n"
    with stops("^b: No column was recognised for the native language.*--join"):
        read(files)
    named = read(files, join=save(tmp_path / "people.csv", roster))
    assert [essay.l1 for essay in named.essays] == ["German", "Polish"]
    assert read(files | {"people.csv": roster}).essays == named.essays


def test_a_table_without_essays_that_fits_nothing_has_its_own_fault_named(read):
    with stops("^b: No column was recognised for the essays.*--text-column"):
        read({"a.csv": "label,text\nde,A.\n", "b.csv": "l1,Antwort\npl,Yes\n"})


def test_an_archive_and_its_roster_are_one_corpus(tmp_path):
    rows = [["Full name", "L1"], *([f"Student {n:02}", "de"] for n in range(1, 13))]
    sources = [FILES / "folder-per-student.zip", save(tmp_path / "class.csv", as_csv(rows))]
    joined = read_corpus(sources[0], ReadOptions(join=sources[1]))
    assert rows_of(read_corpus(sources[::-1])) == rows_of(joined) and len(joined.essays) == 12


def test_inspect_takes_several_and_words_its_notes_as_flags(tmp_path):
    german = "Ich habe seit zwei Jahren eine kleine Wohnung in der Stadt."
    files = [str(save(tmp_path / name, f"l1,text\npl,{german}\n")) for name in ("a.csv", "b.csv")]
    found = json.loads(CliRunner().invoke(app, ["inspect", *files, "--json"]).stdout)
    assert found["corpora"] == {"a": 1, "b": 1}
    assert "--writer-column" in found["notes"][0] and "--language de" in found["notes"][-1]


def test_credits_are_kept_and_languages_must_agree():
    def corpus(name, **about):
        return Corpus(name, [Essay("1", "A.", "Polish", "1")], **about)

    one, other = corpus("One", licence="CC BY", credit="Us", language="de"), corpus("Other")
    frame = pd.DataFrame({"text": ["B."], "l1": ["pl"]})
    both = read_corpus([one, other, frame])
    assert (both.name, both.language) == ("One + Other + corpus-3", "de")
    assert (both.licence, both.credit) == ("One: CC BY", "One: Us")
    assert list(read_corpus({"x": frame, "y": frame}).parts) == ["x", "y"]
    with stops("“One” is in German and “Other” is in English"):
        read_corpus([one, corpus("Other", language="en")])
