"""Several corpora in one run, and a run that scores another corpus."""

import random
from dataclasses import replace

import pandas as pd
import pytest
from sklearn.metrics import f1_score

import nli_core
from nli_core import L1LensError
from nli_core.corpus import Corpus, Essay
from nli_core.errors import L1LensWarning
from nli_core.fitting.settings import Settings
from nli_core.report import build_report, render_text
from nli_core.summaries.corpora import compare_corpora
from nli_core.training.essays import select_essays
from tests.synthetic import SIGNALS, essay_text

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::nli_core.errors.L1LensWarning")]

QUICK = {"models": ["baseline-words"], "folds": 2, "jobs": 1, "progress": False}


def table(signals, seed):
    rng = random.Random(seed)
    rows = [(l1, essay_text(rng, [word], 4)) for l1, word in signals.items() for _ in range(12)]
    essays = pd.DataFrame(rows, columns=["l1", "text"]).reset_index(names="id")
    return essays.assign(writer=essays["id"] + 100)


@pytest.fixture(scope="module")
def corpora():
    """German and Italian have each other's word in the second corpus, and Polish is only there."""
    swapped = {"German": SIGNALS["Italian"], "Italian": SIGNALS["German"], "Polish": "Nowadays"}
    return {
        "a": table({l1: SIGNALS[l1] for l1 in ("German", "Italian")}, 0),
        "b": table(swapped, 1),
    }


@pytest.fixture(scope="module")
def run(corpora, tmp_path_factory):
    return nli_core.train(corpora, tmp_path_factory.mktemp("corpora") / "run", **QUICK)


def test_what_holds_within_each_corpus_is_shown_not_to_carry_over(run):
    scores = compare_corpora(run).table.set_index(["trained_on", "tested_on"])
    assert scores["n"].tolist() == [24] * 4
    assert scores.loc[[("a", "a"), ("b", "b")], "macro_f1"].min() > 0.9
    assert scores.loc[[("a", "b"), ("b", "a")], "macro_f1"].max() < 0.1
    rows = run.table("corpora").query("trained_on == 'a' and id.str.startswith('b:')")
    expected = f1_score(rows["gold"], rows["predicted"], average="macro")
    assert scores.loc[("a", "b"), "macro_f1"] == pytest.approx(expected)


def test_the_report_names_the_l1_of_one_corpus_and_slices_by_corpus(run):
    report = build_report(run)
    check = report["audit"][0]
    assert (check["key"], check["status"]) == ("corpus", "warning")
    assert "have all their essays in one corpus: Polish from b." in check["summary"]
    assert check["figures"]["accuracy"] == (12 + 12) / 60
    assert [(row["value"], row["n"]) for row in report["slices"]["corpus"]] == [
        ("a", 24),
        ("b", 36),
    ]
    assert "Tested on b (24)" in render_text(report)


def test_a_whole_corpus_is_held_out_and_its_copies_with_it(corpora, tmp_path):
    again = corpora["a"].head(1).assign(id=99, writer=99)
    both = corpora | {"b": pd.concat([corpora["b"], again])}
    with pytest.warns(L1LensWarning, match="only one corpus has them.*Polish 12"):
        run = nli_core.train(both, tmp_path / "run", group_by="corpus", **QUICK)
    ids = {name: set(own) for name, own in run.essays.groupby("meta_corpus")["id"]}
    assert [(set(train), set(test)) for train, test in run.splits()] == [
        (ids["b"] - {"b:99"}, ids["a"]),
        (ids["a"] - {"a:0"}, ids["b"]),
    ]
    check = build_report(run)["audit"][0]
    assert check["status"] == "clear" and "one corpus alone: Polish" in check["summary"]


def test_one_corpus_cannot_be_held_out():
    essays = [Essay(str(n), "", ["A", "B"][n % 2], str(n)) for n in range(20)]
    with pytest.raises(L1LensError, match="needs several corpora"):
        select_essays(Corpus("one", essays), Settings(group_by="corpus"))
    apart = [replace(essay, kept=(("corpus", essay.l1),)) for essay in essays]
    with pytest.raises(L1LensError, match="in more than one corpus"):
        select_essays(Corpus("two", apart), Settings(group_by="corpus"))
