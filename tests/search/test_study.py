"""A linguist's study of a corpus with no training: from the command, Python and the docs."""

import io
import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import nli_core
from nli_core.cli.app import app
from nli_core.corpus import ReadOptions
from nli_core.training import add_corpus
from tests.search import made

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::nli_core.errors.L1LensWarning")]


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def table(result):
    return pd.read_csv(io.BytesIO(result.stdout_bytes), encoding="ascii", keep_default_na=False)


@pytest.fixture
def corpus(tmp_path):
    made.corrected().to_csv(path := tmp_path / "essays.csv", index=False)
    return ["--corpus", path, "--corrected-column", "fixed", "--keep-column", "school"]


def test_a_row_per_essay_and_none_for_errors_that_nobody_looked_for(corpus):
    rows = table(command("search", "bought a", *corpus, "--csv"))
    assert list(rows) == ["id", "writer", "l1", "hits", "words", "prompt", "level", "school"]
    assert rows["hits"].tolist() == [0, 0, 1, 1] * 12
    assert rows["words"].tolist() == [len(text.split()) for text in made.corrected()["text"]]

    result = command("search", "[error=M:DET]", *corpus, "--csv")
    assert table(result)["hits"].tolist() == ([1, 1, 0, 0] * 12)[2:]
    assert "2 uncorrected essays" in result.stderr and "Read as: " in result.stderr
    found = json.loads(command("search", "[error=M:DET]", *corpus, "--json").stdout)
    assert found["by_l1"]["Czech"]["words"] == rows["words"][4::4].sum()


def test_two_splits_and_two_values_are_both_kept(corpus):
    asked = ["--by", "school", "--by", "prompt", "--where", "l1=French", "--where", "l1=Czech"]
    split = json.loads(command("search", "bought a", *corpus, *asked, "--json").stdout)["split"]
    whole = {row["value"]: row["hits"] for row in split if row["l1"] is None}
    assert whole == {"N / P0": 3, "N / P1": 3, "S / P0": 3, "S / P1": 3}


def test_the_contrast_of_errors_and_its_csv(corpus):
    asked = ["contrast", "Czech+Polish", *corpus]
    rows = json.loads(command(*asked, "--json").stdout)["rows"]
    saved = table(command(*asked, "--csv"))
    pd.testing.assert_frame_equal(saved, pd.DataFrame(rows))
    (row,) = json.loads(command(*asked, "--kind", "errors", "--json").stdout)["rows"]
    assert [row[key] for key in ("feature", "writers_l1", "writers_other")] == ["M:DET", 22, 0]
    assert row["q"] < 0.01 and row in rows


def test_lines_have_the_correction_beside_the_original():
    text = "He go to school. I bought new car and liked the it"
    essays = pd.DataFrame({"l1": ["Thai"], "text": text})
    essays["fixed"] = "He goes to school. I bought a new car and liked it."
    corpus = nli_core.load_corpus(essays, read_options=ReadOptions(corrected_column="fixed"))

    def lines(query):
        return corpus.search(query).lines()[["match", "correction"]].fillna("same").values.tolist()

    assert lines("[error=*]") == [["go", "goes"], ["new", "a new"], ["the", ""], ["it", "it."]]
    assert lines("he go|school") == [["He go", "He goes"]]
    assert lines("school") == [["school", "same"]] and lines("[error=U:PREP]") == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--run", "a", "--corpus", "b"], "--run and --corpus"),
        (["--text-column", "essay"], "give --corpus"),
        (["--csv", "--json"], "--json and --csv"),
        (["--csv", "--by", "level"], "Drop --by"),
    ],
)
def test_options_that_would_be_ignored_stop(words, message):
    with pytest.raises(nli_core.L1LensError, match=message):
        command("search", "the", *words)


def test_errors_without_corrections_name_the_option(corpus):
    for words in (["search", "[error=M:DET]"], ["contrast", "Czech", "--kind", "errors"]):
        with pytest.raises(nli_core.L1LensError) as raised:
            command(*words, *corpus[:2])
        assert raised.value.options == ["corrected_column"]


def test_copies_count_once_in_a_corpus_that_was_added_to_be_searched(tmp_path):
    run = add_corpus(pd.concat([made.corrected()] * 2), tmp_path / "run", jobs=1, progress=False)
    assert set(run.table("reasons")["writers"]) == {12} and run.search("bought").hits == 96


@pytest.mark.release
def test_the_study_in_the_docs(real_corpus, tmp_path, monkeypatch):
    (tmp_path / "merlin.zip").symlink_to(real_corpus("merlin-text-v1.2-german-corrected.zip"))
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs/search.md").read_text("utf-8")
    shell = re.search(r"```sh\n(.*?)```", page.split("## A study")[1], re.DOTALL)[1]
    words = shlex.split(shell.replace("\\\n", ""))
    printed = command(*words[1 : words.index(">")])
    rows = pd.read_csv(io.BytesIO(printed.stdout_bytes))
    groups = [words[place + 1] for place, word in enumerate(words) if word == "--l1"]
    found = nli_core.load_corpus("merlin.zip").search(words[2], l1=groups, adjust="level")

    without, others = (own for _, own in rows.groupby("group", sort=False))
    rates = [1000 * own["hits"].sum() / own["words"].sum() for own in (without, others)]
    assert found.by_l1["per_1000"].tolist() == pytest.approx(rates)
    assert found.p < 0.001 and set(without["l1"]) == {"Russian", "Polish", "Czech"}
    assert "{:.1f} against {:.1f}".format(*rates) in page


def test_named_patterns_and_a_file_of_ones_own(corpus, tmp_path):
    rows = table(command("search", "[pattern=missing-article]", *corpus, "--csv"))
    assert rows["hits"][rows["l1"].isin(["French", "Italian"])].sum() == 0 < rows["hits"].sum()

    essays, file = nli_core.load_corpus(corpus[1]), tmp_path / "own.toml"
    record = '[[pattern]]\nid = "mine"\nkind = "habit"\nname = "Mine"\nexplanation = "Buying."\n'
    for query, hits in (("bought", 48), ("bought a", 24)):  # An edited file is read again.
        file.write_text(f'{record}query = "{query}"\n', "utf-8")
        assert essays.search("[pattern=mine]", patterns=file).hits == hits
    found = command("search", "[pattern=mine]", *corpus, "--patterns", file, "--json")
    assert json.loads(found.stdout)["hits"] == 24
    with pytest.raises(nli_core.L1LensError, match="missing-article"):
        essays.search("[pattern=mine]")
