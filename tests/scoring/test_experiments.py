"""A run in a notebook."""

import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from nli_core import L1LensError, import_predictions

pytestmark = pytest.mark.slow


def test_splits_are_the_runs_folds(tiny_run):
    essays = tiny_run.essays
    assert list(tiny_run.splits()) == [
        (list(essays["id"][essays["fold"] != fold]), list(essays["id"][essays["fold"] == fold]))
        for fold in range(5)
    ]


def test_evaluate_agrees_with_scikit_learn(tiny_run):
    essays, pipeline = tiny_run.essays, make_pipeline(CountVectorizer(), LogisticRegression(C=0.05))
    texts, folds = essays["id"].map(tiny_run.texts()), PredefinedSplit(essays["fold"])
    expected = cross_val_predict(pipeline, texts, essays["gold"], cv=folds, method="predict_proba")
    found = tiny_run.evaluate(pipeline)
    assert found["id"].tolist() == essays["id"].tolist()
    assert found[[f"p_{label}" for label in tiny_run.labels]].to_numpy() == pytest.approx(expected)
    assert not hasattr(pipeline[0], "vocabulary_")


def test_evaluate_keeps_the_margins_of_a_linear_svc_and_import_reads_them(tiny_run, tmp_path):
    essays, pipeline = tiny_run.essays, make_pipeline(CountVectorizer(), LinearSVC(random_state=0))
    texts, folds = essays["id"].map(tiny_run.texts()), PredefinedSplit(essays["fold"])
    margins = cross_val_predict(
        pipeline, texts, essays["gold"], cv=folds, method="decision_function"
    )
    found = tiny_run.evaluate(pipeline)
    assert found.filter(like="logit_").to_numpy() == pytest.approx(margins)
    imported = import_predictions(found, out=tmp_path / "run", name="mine").run
    confidence = imported.predictions("mine")["confidence"].to_numpy()
    assert confidence == pytest.approx(softmax(margins, axis=1).max(axis=1), abs=1e-5)


def test_evaluate_fits_on_the_essays_as_they_are_and_tests_on_changed_ones(tiny_run):
    essays = tiny_run.essays
    pipeline = make_pipeline(CountVectorizer(lowercase=False), LogisticRegression(C=0.1))
    texts, expected = essays["id"].map(tiny_run.texts()), essays["gold"].copy()
    for train, test in PredefinedSplit(essays["fold"]).split():
        pipeline.fit(texts[train], essays["gold"][train])
        expected[test] = pipeline.predict(texts[test].str.lower())
    found = tiny_run.evaluate(pipeline, change="lower-case")
    assert found["predicted"].tolist() == expected.tolist()
    assert found["predicted"].tolist() != tiny_run.evaluate(pipeline)["predicted"].tolist()


def test_tokens_point_into_the_essays_and_at_their_heads(tiny_run):
    tokens, texts = tiny_run.tokens(), tiny_run.texts()
    assert list(tokens) == [
        "id",
        "sentence",
        "word",
        "lemma",
        "pos",
        "tag",
        "dep",
        "head",
        "start",
        "end",
    ]
    assert all(texts[one.id][one.start : one.end] == one.word for one in tokens.itertuples())
    sizes = tokens.groupby(["id", "sentence"]).size()
    assert sizes.tolist() == tiny_run.sentences["n_tokens"].tolist()
    assert ((tokens["head"] == -1) == (tokens["dep"] == "ROOT")).all()
    assert set(tokens["word"][tokens["head"][tokens["word"] == "Our"]]) == {"neighbour"}


def test_counts_agree_with_scikit_learn_and_their_ids_with_the_run(tiny_run):
    matrix, columns = tiny_run.counts(["pos", "word"])
    single = columns[(columns["family"] == "word") & ~columns["feature"].str.contains(" ")]
    counter = CountVectorizer(
        token_pattern=r"\w+|\S", lowercase=False, vocabulary=single["feature"]
    )
    expected = counter.transform(tiny_run.essays["id"].map(tiny_run.texts()))
    assert (matrix[:, single.index] != expected).nnz == 0
    number = single.set_index("feature")["feature_id"]["Indeed"]
    assert {line.match for line in tiny_run.concordance(number, tiny_run.essays["id"])} == {
        "Indeed"
    }


def test_confusion_and_comparison(tiny_run):
    rows = tiny_run.predictions("document")
    expected = pd.crosstab(rows["gold"], rows["predicted"])
    assert tiny_run.confusion("document").to_numpy().tolist() == expected.to_numpy().tolist()
    assert (
        tiny_run.compare("ensemble", "document").accuracy.b
        == (rows["gold"] == rows["predicted"]).mean()
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: run.concordance("I think", ["e000"]), "not a feature id.*Run.search"),
        (lambda run: run.concordance(10**9, ["e000"]), "not a feature id"),
        (lambda run: run.concordance(3, "e000"), "list of"),
        (lambda run: run.concordance(3, ["absent"]), "essay ids"),
        (lambda run: run.evaluate("svm"), "not a scikit-learn classifier"),
        (lambda run: run.evaluate(LinearSVC), "Pass an instance"),
        (lambda run: run.evaluate(LinearSVC()), "Put a vectoriser"),
        (lambda run: run.counts(["words"]), "Use one of: char, word"),
        (lambda run: run.score(["An essay."]), "must be a string"),
        (lambda run: run.held_out(7), "Ids are text"),
        (lambda run: run.held_out("e000", "bert"), "no model “bert”"),
        (lambda run: run.compare("document", "sentence"), "nothing in common"),
    ],
)
def test_a_wrong_argument_gets_a_clear_error(tiny_run, call, message):
    with pytest.raises(L1LensError, match=message):
        call(tiny_run)


def test_results_display_as_html_in_which_text_stays_text(tiny_run):
    score = tiny_run.score("Indeed, <b>my</b> friend likes $x$ and the old book.")
    shown = score._repr_html_()
    assert "&lt;b&gt;my" in shown and "$x$" not in shown
    assert f"{score.probabilities[score.predicted]:.0%}" in shown
    why = tiny_run.explain(score)
    assert why.label in why._repr_html_()
    assert "60 essays" in tiny_run._repr_html_()
