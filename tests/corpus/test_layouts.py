"""The published layouts, imitated with model-written text."""

import json
import re
from dataclasses import astuple

import pytest

from nli_core.corpus import ReadOptions, read_corpus, summarise
from tests.corpus.forms import HEADER, ROWS, as_csv, as_docx, noted, packed, rows_of, save, stops


@pytest.fixture(params=["", ".zip", ".tar.gz"])
def read(request, tmp_path):
    return lambda files, **options: read_corpus(
        packed(tmp_path, files, request.param), ReadOptions(**options)
    )


def essays(corpus):
    return sorted(astuple(essay)[:7] for essay in corpus.essays)


def test_toefl11(read):
    files = {
        "index.csv": "Filename,Prompt,Language,Score Level\n"
        "1.txt,P1,DEU,low\n2.txt,P2,ZHO,high\n3.txt,P1,TEL,medium\n4.txt,P1,TEL,low\n",
        "index-training.csv": "1.txt,P1,DEU,low\n",
        "index-dev.csv": "2.txt,P2,ZHO,high\n",
        "index-test.csv": "3.txt,P1,medium\n",
    }
    for n in (1, 2, 3, 9):
        files[f"responses/original/{n}.txt"] = f"Essay {n}."
        files[f"responses/tokenized/{n}.txt"] = f"Essay {n} ."
    corpus = read({f"data/text/{name}": content for name, content in files.items()})
    assert corpus.layout == "toefl11"
    assert essays(corpus) == [
        ("1", "Essay 1.", "German", "1", "P1", "low", "train"),
        ("2", "Essay 2.", "Chinese", "2", "P2", "high", "dev"),
        ("3", "Essay 3.", "Telugu", "3", "P1", "medium", "test"),
    ]
    assert corpus.skipped == {"file not found": 1, "in no index": 1}


def test_shared_task_2017(read):
    files = {}
    for split, file, cell, l1 in [
        ("train", "00001", "00001", "GER"),
        ("dev", "00002", "2", "CHI"),
        ("test", "00003", "00003", "FRE"),
    ]:
        files[f"data/essays/{split}/original/{file}.txt"] = f"For {split}."
        files[f"data/essays/{split}/tokenized/{file}.txt"] = f"For {split} ."
        files[f"data/speech_transcriptions/{split}/original/{file}.txt"] = "Spoken."
        files[f"data/labels/{split}/labels.{split}.csv"] = (
            f"test_taker_id,speech_prompt,essay_prompt,L1\n{cell},P9,P1,{l1}\n"
        )
    corpus = read(files)
    assert (corpus.layout, corpus.skipped) == ("nli-2017", {})
    assert essays(corpus) == [
        ("00001", "For train.", "German", "00001", "P1", None, "train"),
        ("00002", "For dev.", "Chinese", "00002", "P1", None, "dev"),
        ("00003", "For test.", "French", "00003", "P1", None, "test"),
    ]


@pytest.mark.parametrize("header", ["", "Filename;Prompt;Language;Score Level\r\n"])
def test_an_index_that_a_spreadsheet_saved(read, header):
    files = {f"responses/original/{n}.txt": f"Essay {n}." for n in (1, 2)}
    files["index.csv"] = f"\ufeff{header}1.txt;;DEU;low\r\n;;;\r\n2.txt;P2;ZHO;high\r\n"
    assert essays(read(files)) == [
        ("1", "Essay 1.", "German", "1", None, "low", None),
        ("2", "Essay 2.", "Chinese", "2", "P2", "high", None),
    ]


def test_shared_task_2013(read):
    corpus = read(
        {
            "NLI_2013_Training_Data/index-training.csv": "1.txt,P1,GER,low\n",
            "NLI_2013_Training_Data/tokenized/1.txt": "One .",
            "NLI_2013_Development_Data/index-dev.csv": "2.txt,P2,CHI,high\n",
            "NLI_2013_Development_Data/tokenized/2.txt": "Two .",
            "NLI_2013_Test_Data/index-test.csv": "3.txt,P3,medium\n",
            "NLI_2013_Test_Data/tokenized/3.txt": "Three .",
            "index_test_public_with_L1s.csv": "3.txt,P3,FRE,medium\n",
        }
    )
    assert corpus.layout == "nli-2013"
    assert essays(corpus) == [
        ("1", "One .", "German", "1", "P1", "low", "train"),
        ("2", "Two .", "Chinese", "2", "P2", "high", "dev"),
        ("3", "Three .", "French", "3", "P3", "medium", "test"),
    ]


SCRIPT = """<?xml version="1.0" encoding="UTF-8"?>
<learner><head sortkey="TR1*0100"><candidate><personnel><language>Catalan</language></personnel>
</candidate><text><answer1><question_number>1</question_number><exam_score>3.1</exam_score>
<coded_answer><p>I <NS type="TV"><i><NS type="S"><i>wos</i><c>was</c></NS></i><c>am</c></NS> in
<NS type="MD"><c>the</c></NS> park<NS type="UP"><i>,</i></NS> today.</p><p>Bye &amp; thanks</p>
</coded_answer></answer1><answer2><question_number>4</question_number>
<coded_answer><p>Second.</p></coded_answer></answer2></text></head></learner>"""


def test_fce_xml_keeps_the_learners_own_words(read):
    entity = '<!DOCTYPE learner [<!ENTITY a "expanded">]><learner><head>&a;</head></learner>'
    corpus = read(
        {
            "dataset/0100_2000_6/doc1.xml": SCRIPT,
            "dataset/0100_2000_6/doc2.xml": entity,
            "dataset/0100_2000_6/doc3.xml": SCRIPT[:200],
            "outliers/doc4.xml": SCRIPT,
            "prompts/doc5.xml": SCRIPT,
        }
    )
    first = "I wos in park, today.\nBye & thanks"
    assert essays(corpus) == [
        ("TR1*0100-1", first, "Catalan", "TR1*0100", "0100_2000_6 1", "3.1", None),
        ("TR1*0100-2", "Second.", "Catalan", "TR1*0100", "0100_2000_6 4", None, None),
    ]
    assert (corpus.layout, corpus.skipped) == ("fce", {"unreadable file": 2})
    assert "XML entities" in corpus.notes[0]


def test_fce_json(read):
    def line(writer, l1, text):
        edits = [[0, [[0, 1, "x", "S"]]]]
        record = {"text": text, "id": writer, "l1": l1, "q": "1", "answer-s": "2.3", "edits": edits}
        return json.dumps(record) + "\n"

    corpus = read(
        {
            "json/fce.train.json": line("A", "no", "One.") + line("A", "no", "Two."),
            "json/fce-test.json": line("B", "ca", "Three."),
        }
    )
    assert essays(corpus) == [
        ("A-1", "One.", "Norwegian", "A", "1", "2.3", "train"),
        ("A-2", "Two.", "Norwegian", "A", "1", "2.3", "train"),
        ("B-1", "Three.", "Catalan", "B", "1", "2.3", "test"),
    ]


def test_a_question_number_in_fce_json_is_another_prompt_in_each_sitting(read):
    ids = ["TR1*0100*2000*01", "TR2*0100*2000*01", "TR3*0102*2000*01", "TR4*0100*2001*01"]
    lines = [json.dumps({"id": one, "l1": "el", "q": "1", "text": "Hello."}) for one in ids]
    prompts = [essay.prompt for essay in read({"json/fce.train.json": "\n".join(lines)}).essays]
    assert prompts == ["0100_2000_01 1", "0100_2000_01 1", "0102_2000_01 1", "0100_2001_01 1"]


def merlin_file(author, language, l1, text):
    return (
        f"METADATA\r\n\r\nAuthor ID: {author}\r\nTest language: {language}\r\n"
        f"Task : write a card - ID: 1\r\nMother tongue: {l1}\r\nOverall CEFR rating: A2\r\n\r\n"
        f"----------------\r\n\r\nLearner text: \r\n\r\n{text}\r\n"
    )


def test_merlin_gives_one_copy_of_one_language(read):
    files = {}
    for copy in ("meta_ltext", "meta_ltext_metafn", "meta_ltext_THs"):
        files[f"{copy}/german/a.txt"] = merlin_file("a", "German", "Polish", "Viele Grüße")
        files[f"{copy}/german/b.txt"] = merlin_file("b", "German", "not reported", "Hallo")
        files[f"{copy}/italian/c.txt"] = merlin_file("c", "Italian", "French", "Ciao")
    files["plain/german/a.txt"] = "Viele Grüße"
    with stops("--language de or --language it"):
        read(files, language="en")
    corpus = read(files, language="de")
    assert essays(corpus) == [("a", "Viele Grüße", "Polish", "a", "write a card", "A2", None)]
    assert (corpus.language, corpus.skipped) == ("de", {"no usable L1": 1})
    assert read(files, language="it").language == "it"


def test_pelic_keeps_first_versions_of_longer_answers(tmp_path):
    long = "word " * 19 + "end."
    header = "answer_id,anon_id,L1,level_id,class_id,question_id,version,text,tokens,tok_lem_POS"
    rows = [
        header.split(","),
        [1, "aa1", "Arabic", 4, "w", 5, 1, long, "['word']", "[('word', 'NN')]"],
        [2, "aa1", "Arabic", 4, "w", 5, 2, long + " More.", "", ""],
        [3, "bb2", "Korean", 3, "g", 6, 1, "Yes, I do.", "", ""],
    ]
    path = save(tmp_path / "PELIC_compiled.csv", as_csv(rows))
    corpus = read_corpus(path)
    assert essays(corpus) == [("1", long, "Arabic", "aa1", "5", "4", None)]
    assert corpus.skipped == {"revision of an earlier text": 1, "under 20 words": 1}
    assert (corpus.layout, corpus.licence) == ("pelic", "CC BY-NC-ND 4.0")
    assert len(read_corpus(path, ReadOptions(min_words=0)).essays) == 2


def test_kupa_keys_takes_no_personal_column(tmp_path):
    header = "id,navigator_language,countryres,nativelang,cefrlevel,prompt_id,prompt,answer,cefr_h1"
    corpus = read_corpus(
        save(tmp_path / "a.csv", f"{header}\nR_1,it,Italy,Italian,C2,8,Why?,So.,B2.ii")
    )
    assert essays(corpus) == [("R_1", "So.", "Italian", "R_1", "8", "B2.ii", None)]
    assert (corpus.layout, corpus.fetch_name) == ("kupa-keys", "kupa-keys")


def test_a_folder_for_each_l1(read):
    corpus = read(
        {
            "README.txt": "About.",
            "marks.csv": "name,mark\na,3\n",
            "stray.txt": "In no folder.",
            "DEU/a.txt": "Café.\r\nTwo.".encode("cp1252"),
            "DEU/~$b.docx": b"Word's lock file",
            "DEU/old.doc": b"\xd0\xcf\x11\xe0",
            "french/b.DOCX": as_docx("First.\nSecond."),
            "french/broken.docx": b"PK",
            "french/empty.txt": "",
        }
    )
    assert rows_of(corpus) == [
        ["a", "Café.\nTwo.", "German", "a"],
        ["b", "First.\n\nSecond.", "French", "b"],
    ]
    assert corpus.skipped == {
        "not in an L1 folder": 1,
        "not .txt, .docx or .pdf": 1,
        "unreadable file": 1,
        "no text": 1,
    }


def test_folders_under_a_split_with_repeated_file_names(read):
    corpus = read({"train/de/1.txt": "A.", "train/fr/1.txt": "B.", "test/de/1.txt": "C."})
    assert [(e.id, e.l1, e.split) for e in corpus.essays] == [
        ("test/de/1.txt", "German", "test"),
        ("train/de/1.txt", "German", "train"),
        ("train/fr/1.txt", "French", "train"),
    ]


def test_a_table_that_names_its_essays_files(read):
    table = "File name;L1\nA.txt;de\nb;fr\ngone.txt;fr\n"
    corpus = read({"index.csv": table, "texts/a.txt": "One.", "texts/b.docx": as_docx("Two.")})
    assert [(e.text, e.l1) for e in corpus.essays] == [("One.", "German"), ("Two.", "French")]
    assert corpus.skipped == {"file not found": 1}


def test_tables_named_for_a_split(read):
    reordered = [row[::-1] for row in [HEADER, ROWS[2]]]
    corpus = read(
        {"a_train.csv": as_csv([HEADER, *ROWS[:2]]), "b.test.tsv": as_csv(reordered, "\t")}
    )
    assert rows_of(corpus) == ROWS
    assert [essay.split for essay in corpus.essays] == ["train", "train", "test"]


def test_a_guessed_encoding_is_reported_for_a_folder(read):
    text = "Je suis allé au café près de l’école, où j’ai mangé une crème brûlée."
    corpus = read({"fr/a.txt": text.encode("cp1252"), "de/b.txt": "Grüße."})
    assert [essay.text for essay in corpus.essays] == ["Grüße.", text]
    assert re.search(r"fr/a.txt” is not Unicode.*--encoding", noted(corpus))
    assert "b.txt" not in noted(corpus)


def test_merlins_czech_candidates_wrote_two_texts_each(read):
    files = {
        f"meta_ltext_THs/czech/{author}.txt": merlin_file(author, "Czech", "German", text)
        for author, text in {
            "0601A": "Ahoj.\n\n----------------\n\nTarget hypothesis 1:\nAhoj!",
            "0601B": "Dobrý den.\n\n----------------\n\nNo target hypothesis available.",
            "0602": "Nazdar.\nNo target hypothesis 1 available",
        }.items()
    }
    assert rows_of(read(files)) == [
        ["0601A", "Ahoj.", "German", "0601"],
        ["0601B", "Dobrý den.", "German", "0601"],
        ["0602", "Nazdar.", "German", "0602"],
    ]


def test_a_withheld_2017_label_gives_way_to_the_released_one(read):
    header = "test_taker_id,speech_prompt,essay_prompt,L1\n"
    files = {f"data/essays/test/original/{n}.txt": f"Essay {n}." for n in (1, 2, 3)}
    files["data/labels/test/labels.test.csv"] = header + "1,P1,P1,X\n2,P1,P1,X\n3,P1,P1,X\n"
    files["data/labels/test/essay.labels.test.csv"] = header + "1,P1,P1,GER\n"
    corpus = read(files)
    assert (rows_of(corpus), corpus.skipped) == (
        [["1", "Essay 1.", "German", "1"]],
        {"no usable L1": 2},
    )


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("name", "usable", "large"),
    [("KUPA-KEYS-META.csv", 998, (853, 8)), ("merlin-text-v1.2-german.zip", 652, (606, 9))],
)
def test_the_real_releases(real_corpus, name, usable, large):
    summary = summarise(read_corpus(real_corpus(name)))
    sizes = [n for n in summary["labels"].values() if n >= 30]
    assert (summary["essays"], list(summary["skipped"])) == (usable, ["no usable L1"])
    assert (sum(sizes), len(sizes)) == large
