"""Who wrote what: a writers' column under any name, and the ids of stacked tables."""

import random
from pathlib import Path

import pandas as pd
import pytest

from nli_core.corpus import ReadOptions, read_corpus, summarise
from tests.corpus.forms import as_csv, noted, save, stops

L1S = ["German", "Polish", "Spanish"]


def essays(writers=30, each=3, l1s=L1S, **columns):
    """A table whose further columns are functions of a writer's number and the row's."""
    people = [writer for writer in range(writers) for _ in range(each)]
    return pd.DataFrame(
        {"text": f"Essay {row}.", "l1": l1s[writer % len(l1s)]}
        | {name: value(writer, row) for name, value in columns.items()}
        for row, writer in enumerate(people)
    )


def test_a_column_that_behaves_like_writers_is_used_whatever_its_name():
    table = essays(Entrant=lambda w, _: f"e{w}", Mail=lambda w, _: f"{w}@example.org")
    corpus = read_corpus(table)
    assert [essay.writer for essay in corpus.essays] == list(table["Entrant"])
    assert corpus.writers_known and "--writer-column none" in noted(corpus)
    declined = read_corpus(table, ReadOptions(writer_column="none"))
    assert (summarise(declined)["writers"], declined.writers_known, declined.notes) == (
        90,
        False,
        [],
    )


@pytest.mark.parametrize(
    "table",
    [
        essays(9, 4, Entrant=lambda w, _: w),
        essays(12, 40, Entrant=lambda w, _: w),
        essays(60, 2, Entrant=lambda w, _: w, Pair=lambda w, _: w % 30),
        essays(45, 3, Entrant=lambda w, _: w // 3 + 1),
        essays(50, 2, Entrant=lambda w, _: f"S{w // 3 + 1:02}"),
    ],
    ids=["few values", "many essays each", "two columns", "numbered by L1", "with a letter"],
)
def test_a_doubtful_column_is_asked_about(table):
    with stops("“Entrant”.*could name the writers.*--writer-column.*--writer-column none"):
        read_corpus(table)
    assert read_corpus(table, ReadOptions(writer_column="entrant")).writers_known


@pytest.mark.parametrize("l1s", [L1S, ["German"] * 19 + ["Polish"]], ids=["even", "lopsided"])
def test_other_columns_are_not_taken_for_writers(l1s):
    draw = random.Random(0)
    places = ["AT", "PL", "ES", "CH", "CZ", "MX", "LU", "SK", "AR"]
    table = essays(
        120,
        1,
        l1s,
        age=lambda *_: draw.randint(18, 60),
        words=lambda *_: draw.randint(100, 400),
        sheet=lambda *_: draw.randint(1, 6),
        slips=lambda *_: int(draw.expovariate(0.1)),
        nth=lambda w, _: w // len(l1s) + 1,
        stamp=lambda _, row: f"10:{row}",
        site=lambda w, _: l1s[w % len(l1s)][:1] + "-school",
        born=lambda w, _: places[w % 9],
    )
    for rows in (table, pd.concat([table, table], ignore_index=True)):
        assert not read_corpus(rows).writers_known


@pytest.mark.parametrize(
    ("column", "value"),
    [("Class ID", "c{}"), ("student_age", "{}"), ("Date of test", "{}"), ("Sat", "2020-03-{}")],
)
def test_what_goes_with_an_l1_but_is_no_person_is_not_taken(column, value):
    table = essays(120, 2, **{column: lambda w, _: value.format(w % 24)}, Pupil=lambda w, _: w)
    assert read_corpus(table).columns["writer"] == "Pupil"
    corpus = read_corpus(table.drop(columns="Pupil"))
    assert not corpus.writers_known
    assert (f"Each value of “{column}”" in noted(corpus)) == (column != "Sat")


@pytest.mark.parametrize(
    ("essay_id", "writers"),
    [(lambda w, row: f"S{w}_{row % 3}", 90), (lambda w, row: f"G{w % 15}_{row}", 270)],
    ids=["people", "groups"],
)
def test_ids_may_show_the_writers(essay_id, writers):
    assert summarise(read_corpus(essays(90, id=essay_id)))["writers"] == writers


def test_an_unknown_column_is_found_where_each_table_numbers_its_own(tmp_path):
    terms = {"a.csv": L1S, "b.csv": L1S[1:] + L1S[:1]}
    files = {
        name: essays(l1s=l1s, Entrant=lambda w, _: w).replace("Essay", name, regex=True).to_csv()
        for name, l1s in terms.items()
    }
    assert summarise(read_corpus(save(tmp_path / "corpus", files)))["writers"] == 60


def test_row_numbers_in_the_parts_of_a_split_are_no_writers(tmp_path):
    files = {
        f"{part}.csv": as_csv(
            [["id", "l1", "text"], *([n, L1S[n % 3], part + str(n)] for n in range(30))]
        )
        for part in ("train", "test")
    }
    assert not read_corpus(save(tmp_path / "corpus", files)).writers_known


def stacked(tmp_path, **tables):
    files = {
        f"{name}.csv": as_csv([["writer", "l1", "text"], *rows]) for name, rows in tables.items()
    }
    return read_corpus(save(tmp_path / "corpus", files))


def test_tables_that_number_their_own_writers_keep_them_apart(tmp_path):
    draw = random.Random(1)
    autumn, spring = ([[w, draw.choice(L1S), f"{t} {w}."] for w in range(40)] for t in "AS")
    again = [[w, l1, f"Again {w}."] for w, l1, _ in spring]
    corpus = stacked(tmp_path, autumn=autumn, spring=spring, summer=again)
    writers = [essay.writer for essay in corpus.essays]
    assert len(set(writers)) == 80 and writers[40:80] == writers[80:]
    assert "taken for different people" in noted(corpus)


def test_the_same_l1s_throughout_show_the_same_people(tmp_path):
    autumn, spring = ([[w, L1S[w % 3], f"{t} {w}."] for w in range(20)] for t in "AS")
    spring[4][1] = "French"
    corpus = stacked(tmp_path, autumn=autumn, spring=spring)
    assert summarise(corpus)["writers"] == 20 and "taken for the same people" in noted(corpus)


def test_names_are_the_same_people_although_some_state_another_l1(tmp_path):
    autumn, spring = ([[f"{w}@x.org", L1S[w % 3], f"{t} {w}."] for w in range(20)] for t in "AS")
    for row in spring[:4]:
        row[1] = "Catalan"
    assert summarise(stacked(tmp_path, autumn=autumn, spring=spring))["writers"] == 20


def test_each_l1s_folder_may_number_its_own_writers(tmp_path):
    names = [f"{l1}/s{w}_{n}.txt" for l1 in L1S for w in range(12) for n in (1, 2)]
    folder = save(tmp_path / "corpus", {name: f"Text of {name}" for name in names})
    assert summarise(read_corpus(folder))["writers"] == 36


def test_the_same_text_shows_the_same_person(tmp_path):
    autumn = [[1, "de", "One."], [2, "de", "Two."], [3, "pl", "Three."]]
    spring = [[1, "de", "Later."], [1, "de", "One."], [2, "pl", "Other."], [3, "es", "Else."]]
    corpus = stacked(tmp_path, autumn=autumn, spring=spring)
    writer = {essay.text: essay.writer for essay in corpus.essays}
    assert writer["One."] == writer["Later."] and len(set(writer.values())) == 5


def test_ids_that_recur_with_their_l1_in_every_table_are_writers(tmp_path):
    files = {
        f"{term}.csv": as_csv(
            [["id", "l1", "text"], *([w, L1S[w % 3], term + str(w)] for w in range(20))]
        )
        for term in ("autumn", "spring")
    }
    found = summarise(read_corpus(save(tmp_path / "corpus", files)))
    assert (found["essays"], found["writers"]) == (40, 20)


@pytest.mark.parametrize(
    ("pattern", "writers"),
    [("{l1}/p{w}/{n}.txt", 18), ("{l1}/p{w}_{n}.txt", 18), ("{l1}/task{n}/{w}.txt", None)],
)
def test_paths_may_show_the_writers(tmp_path, pattern, writers):
    names = [pattern.format(l1=L1S[w % 3], w=w, n=n) for w in range(18) for n in (1, 2)]
    folder = save(tmp_path / "corpus", {name: f"Text of {name}" for name in names})
    found = summarise(read_corpus(folder))
    assert (found["writers"], found["writers_known"]) == (writers or 36, bool(writers))
    assert summarise(read_corpus(folder, ReadOptions(writer_column="none")))["writers"] == 36
    with stops("not a table.*--writer-column"):
        read_corpus(folder, ReadOptions(writer_column="student"))


def test_the_real_ids_are_taken_over_a_yes_no_column_called_student():
    corpus = read_corpus(Path(__file__).parents[1] / "fixtures/corpora/student-yes-no.csv")
    assert (corpus.columns["writer"], summarise(corpus)["writers"]) == ("pupil", 36)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("Student?", ["Y", "n"]),
        ("writer", [True, False]),
        ("participant", ["0", "1"]),
        ("writer", ["native", "non-native"]),
        ("learner", ["yes", ""]),
        ("Student", ["law", "arts", "medicine", "no"]),
    ],
)
def test_a_column_of_answers_is_no_writer_whatever_its_name(column, values):
    table = essays(
        36, 2, Code=lambda w, _: f"c{w}", **{column: lambda w, _: values[w % len(values)]}
    )
    assert [essay.writer for essay in read_corpus(table).essays] == list(table["Code"])
    with stops("does not seem to name the writers.*--writer-column none"):
        read_corpus(table.drop(columns="Code"))


def test_a_few_real_students_stay_the_writers():
    assert summarise(read_corpus(essays(2, 3, student=lambda w, _: f"s{w}")))["writers"] == 2
