import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from nli_core import L1LensError, load_run
from nli_core.analysis.scores import metrics
from nli_core.importing import ImportOptions, import_predictions, report
from nli_core.schema import OUTSIDE
from tests.corpus.forms import as_xlsx, save

TABLE = """id,gold,predicted,writer,text,p_de,p_French
01,German,de,a,"One, two.",0.75,0.25
02,GER,French,a,Three.,0.4,0.6
03,French,**French.**,b,Four.,0.1,0.9
04,fr,I cannot tell,,Five.,,
"""


@pytest.fixture
def make(tmp_path):
    def make_(content, **arguments):
        if "into" not in arguments:
            arguments["out"] = tmp_path / "new"
        text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        return import_predictions(save(tmp_path / "bert.csv", text), **arguments)

    return make_


@pytest.fixture
def own(tiny_run, tmp_path):
    return load_run(shutil.copytree(tiny_run.path, tmp_path / "own"))


def perfect(run):
    return run.essays[["id", "gold"]].assign(predicted=run.essays["gold"])


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_new_run(make):
    imported = make(TABLE)
    run, rows = imported.run, imported.run.predictions("bert")
    assert (run.labels, run.models, run.scoring_models) == (["French", "German"], ["bert"], [])
    assert list(rows["id"]) == ["01", "02", "03", "04"]
    assert list(rows["predicted"]) == ["German", "French", "French", OUTSIDE]
    assert list(rows["n_tokens"]) == [4, 2, 2, 2]
    assert rows["writer"].nunique() == 3
    np.testing.assert_allclose(rows["p_German"], [0.75, 0.4, 0.1, np.nan])
    assert imported.problems == {report.OUTSIDE_LABELS: ["04"]}
    assert any("I cannot tell" in line for line in imported.messages())
    assert run.texts()["01"] == "One, two."
    assert run.table("duplicates") is not None
    assert metrics.accuracy(rows) == 0.5
    expected = f1_score(rows["gold"], rows["predicted"], labels=run.labels, average="macro")
    assert metrics.macro_f1(rows) == pytest.approx(expected)


def test_three_columns_are_enough(make):
    run = make(
        as_xlsx([["Results"], ["ID", "y_true", "y_pred"], [1, "no", "no"], [2, "de", None]])
    ).run
    assert list(run.documents["predicted"]) == ["Norwegian", OUTSIDE]
    assert run.predictions("bert")["confidence"].isna().all()
    assert (run.texts(), run.sentences, run.table("duplicates")) == ({}, None, None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("columns", "cells", "german"),
    [
        ("p_German;p_French", "0,8;0,2", 0.8),
        ("P(de);P(fr)", "80%;20%", 0.8),
        ("prob_German;prob_French", "80;20", 0.8),
        ("p_German;p_French", "0.4;0.1", 0.8),
        ("p_German;p_French", "1;", 1),
        ("p_German;p_French", ";0.2", np.nan),
        ("p_French;p_value", "0.2;7", 0.8),
        ("p_German;p_French;p_Greek", "0.4;0.1;0.5", 0.8),
    ],
)
def test_probabilities(make, columns, cells, german):
    run = make(f"id;gold;predicted;{columns}\n1;de;de;{cells}\n2;fr;de;{cells}\n").run
    np.testing.assert_allclose(run.predictions("bert")["p_German"], german)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,gold,answer\n1,de,de", "predicted.column"),
        ("id,gold,predicted\n", "no rows"),
        ("id,gold,predicted\n1,de,de\n2,de,fr", "only the gold label “German”"),
        ("id,gold,predicted\n,de,de\n,fr,fr", "No row has an id"),
        ("id,gold,predicted\n1,de,de\n1,de,fr\n2,fr,de\n2,fr,fr", "index_column.*model_column"),
        ("id,gold,predicted,p_de,p_fr\n1,de,de,2.5,-1\n2,fr,de,0,1", "Row 2 .*logits"),
        ("id,gold,predicted,p_de,p_fr\n1,de,de,1,0\n2,fr,de,high,0", "Row 3 has “high”"),
        ("id,gold,predicted,sentence_index\n1,de,de,0\n2,fr,de,x", "Row 3 has no whole number"),
        ("id,gold,predicted\n" + "".join(f"{n},g{n},g1\n" for n in range(101)), "100 labels"),
        ("id,gold,predicted,sentence,model\n1,de,de,A.,m\n2,fr,de,B.,m-vote", "Rename it"),
    ],
    ids=range(10),
)
def test_a_bad_table_makes_no_run(make, tmp_path, content, message):
    with pytest.raises(L1LensError, match=message):
        make(content)
    assert not (tmp_path / "new").exists()


def test_a_run_is_replaced_only_by_force(make):
    make(TABLE)
    with pytest.raises(L1LensError, match="force=True"):
        make(TABLE, name="other")
    assert make(TABLE, name="other", force=True).run.models == ["other"]


@pytest.mark.slow
def test_adding_a_model_reports_what_does_not_fit(make, own):
    table = perfect(own).iloc[1:].copy()
    table.loc[table["id"] == "e001", "gold"] = "Greek"
    extra = [["stranger", "German", "German"], ["e002", "German", "Polish"]]
    imported = make(pd.concat([table, pd.DataFrame(extra, columns=table.columns)]), into=own.path)
    assert imported.problems == {
        report.MISSING: ["e000"],
        report.DISAGREEING: ["e001"],
        report.REPEATED: ["e002"],
        report.UNKNOWN: ["stranger"],
    }
    run, rows = imported.run, imported.run.predictions("bert")
    assert (run.models, imported.rows) == ([*own.models, "bert"], len(own.essays) - 1)
    assert metrics.accuracy(rows) == 1


@pytest.mark.slow
def test_adding_a_model_leaves_the_others_alone(make, own, tiny_run):
    run = make(perfect(own).drop(columns="gold"), into=own.path).run
    for model in [*tiny_run.models, *tiny_run.sentence_models]:
        pd.testing.assert_frame_equal(
            run.predictions(model), tiny_run.predictions(model), check_dtype=False
        )
    text = "Besides, my friend sells the old lamp."
    assert run.score(text).probabilities == tiny_run.score(text).probabilities


@pytest.mark.slow
def test_a_refused_import_changes_nothing(make, own):
    make(perfect(own), into=own.path)
    before = contents(own.path)
    for table, arguments, message in [
        (perfect(own), {}, "already has a model.*force=True"),
        (perfect(own), {"name": "document", "force": True}, "trained model"),
        (perfect(own), {"name": "x" * 61}, "Give one with name"),
        (perfect(own).assign(id="x" + own.essays["id"]), {}, "None of the ids"),
        (perfect(own).assign(gold="Greek"), {}, "Most gold labels disagree"),
    ]:
        with pytest.raises(L1LensError, match=message):
            make(table, into=own.path, **arguments)
    assert contents(own.path) == before
    run = make(perfect(own).assign(predicted="Polish"), into=own.path, force=True).run
    assert list(run.predictions("bert")["predicted"]) == ["Polish"] * len(own.essays)


def test_ids_that_a_spreadsheet_made_numbers(make):
    run = make(TABLE).run
    imported = make("id,predicted\n1,de\n2.0,de\n3,fr\n4,fr\n", into=run.path, name="llm")
    assert imported.problems == {}
    assert list(imported.run.predictions("llm")["id"]) == ["01", "02", "03", "04"]


@pytest.mark.slow
def test_a_runs_own_tables_can_be_imported(tiny_run, tmp_path):
    run = import_predictions(tiny_run.path / "documents.parquet", out=tmp_path / "a").run
    assert sorted(run.models) == sorted(tiny_run.models)
    columns = ["id", "writer", "gold", "predicted", "n_tokens", "confidence"]
    a, b = (r.predictions("stacked")[columns].set_index("id").sort_index() for r in (run, tiny_run))
    pd.testing.assert_frame_equal(a, b, check_dtype=False)


def test_row_numbers_called_index_are_not_sentences(make):
    assert make("index,id,gold,predicted\n0,a,de,de\n1,b,fr,de\n").run.sentence_models == []


SENTENCES = """id,index,gold,predicted,text,p_German,p_French
a,2,de,fr,Second one.,0.4,0.6
a,1,de,de,First.,0.9,0.1
a,3,de,fr,First.,0.4,0.6
b,1,fr,fr,Only.,0.2,0.8
"""


def test_sentence_rows_make_a_run_with_a_derived_essay_model(make):
    run = make(SENTENCES).run
    assert (run.models, run.sentence_models) == (["bert-mean"], ["bert"])
    essay = run.held_out("a")
    assert essay.text == "First. Second one. First."
    assert [(s.start, s.end, s.predicted) for s in essay.sentences] == [
        (0, 6, "German"),
        (7, 18, "French"),
        (19, 25, "French"),
    ]
    assert (essay.predicted, essay.probabilities["German"]) == ("German", pytest.approx(1.7 / 3))


def test_sentences_without_probabilities_vote(make):
    rows = ["a,de,fr,x", "a,de,de,y", "a,de,de,z", "b,fr,?,x", "b,fr,?,y", "b,fr,fr,z", "c,fr,?,x"]
    run = make("\n".join(["id,gold,predicted,sentence", *rows])).run
    assert list(run.predictions("bert-vote")["predicted"]) == ["German", "French", OUTSIDE]


def test_an_unusual_sentence_column_can_be_named(make):
    table = "id,n,gold,predicted\na,0,de,de\na,1,de,de\nb,0,fr,de\nb,1,fr,fr\n"
    run = make(table, options=ImportOptions(index_column="n")).run
    assert list(run.sentences["index"]) == [0, 1, 0, 1]


@pytest.mark.parametrize("by", ["number", "offsets", "text"])
@pytest.mark.slow
def test_sentences_are_matched_to_the_runs_own(make, own, by):
    table = own.sentences.assign(predicted=own.sentences["gold"])
    spans = zip(table["id"], table["start"], table["end"], strict=True)
    table["sentence"] = [own.texts()[i][start:end].replace(".", " .") for i, start, end in spans]
    given = {"number": ["index"], "offsets": ["start", "end"], "text": ["sentence"]}[by]
    imported = make(table[["id", "predicted", *given]].drop(index=1), into=own.path)
    place = ["id", "index", "start", "end", "n_tokens"]
    rows = imported.run.predictions("bert")[place].sort_values(place)
    assert (
        rows.to_numpy().tolist()
        == table.drop(index=1)[place].sort_values(place).to_numpy().tolist()
    )
    assert imported.problems == {report.UNANSWERED: ["e000, sentence 1"]}
    assert imported.run.sentence_models == ["sentence", "sentence-ensemble", "bert"]


@pytest.mark.slow
def test_a_sentence_that_the_run_splits_otherwise_is_not_paired(make, own):
    first, second, third = own.sentences.head(3).to_dict("records")
    spans = [[first["start"], second["end"]], [third["start"], third["end"]]]
    table = pd.DataFrame(spans, columns=["start", "end"]).assign(id="e000", predicted="German")
    imported = make(table, into=own.path)
    assert list(imported.run.predictions("bert")["index"]) == [2]
    assert imported.problems[report.UNMATCHED] == ["e000, sentence 0"]
