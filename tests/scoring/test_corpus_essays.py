"""A run's own essays are scored by the model that held them out, however they arrive."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import nli_core
from nli_core import L1LensError
from nli_core.corpus import Corpus
from nli_core.scoring.caveats import caveats
from nli_core.scoring.recognising import WordingIndex
from tests.cli.test_commands import l1lens  # noqa: F401
from tests.release.test_formats import FIXTURES
from tests.synthetic import make_essays

pytestmark = pytest.mark.slow

ADDED = " My friend paints the old lamp."


def assert_adds_up(score):
    parts = [score.baseline, *(sentence.evidence for sentence in score.sentences)]
    logits = np.sum([list(part.values()) for part in parts], axis=0)
    assert softmax(logits) == pytest.approx(list(score.probabilities.values()), abs=2e-3)


@pytest.fixture(scope="module")
def without_text(tiny_run, tmp_path_factory):
    path = shutil.copytree(tiny_run.path, tmp_path_factory.mktemp("no-text") / "run")
    info = json.loads((path / "run.json").read_text(encoding="utf-8"))
    del info["files"]["texts.parquet"], info["checksums"]["texts.parquet"]
    (path / "run.json").write_text(json.dumps(info), encoding="utf-8")
    (path / "texts.parquet").unlink()
    return nli_core.load_run(path)


@pytest.mark.parametrize("model", ["ensemble", "stacked"])
def test_an_exact_copy_gets_its_held_out_answer_without_the_essays(tiny_run, without_text, model):
    text = f"\ufeff  {tiny_run.texts()['e007']}\r\n"
    score, stored = without_text.score(text, model), tiny_run.held_out("e007", model)
    assert (score.corpus_essay, score.seen_in_training) == ("e007", False)
    assert score.probabilities == stored.probabilities
    assert [one.text for one in score.sentences] == [one.text for one in stored.sentences]
    assert all(text[one.start : one.end] == one.text for one in score.sentences)
    assert_adds_up(score)
    assert score.to_dict()["corpus_essay"] == "e007"
    assert "held out" in score.warnings[0]
    assert "e007" not in score.warnings[0]
    assert score.probabilities != tiny_run.score(text, model, as_essay=False).probabilities


def test_a_run_without_text_explains_what_it_stores_and_says_what_the_rest_needs(
    tiny_run, without_text
):
    text = tiny_run.texts()["e007"]
    why, stored = without_text.explain(text), tiny_run.explain_held_out("e007")
    assert why == stored
    other = next(label for label in tiny_run.labels if label not in (why.label, why.against))
    with pytest.raises(L1LensError, match="keep_text"):
        without_text.explain(text, other)
    with pytest.raises(L1LensError, match="keep_text"):
        without_text.score(text + ADDED, as_essay="e007")


@pytest.mark.parametrize("model", ["ensemble", "stacked"])
def test_an_edit_that_the_features_cannot_see_gives_the_held_out_answer(tiny_run, model):
    text = tiny_run.texts()["e007"].replace(" ", "\u200b ", 1)
    score, stored = tiny_run.score(text, model), tiny_run.held_out("e007", model)
    assert (score.corpus_essay, "edited copy" in score.note_on_corpus) == ("e007", True)
    assert score.probabilities == pytest.approx(stored.probabilities, abs=1e-3)
    for sentence, held_out in zip(score.sentences, stored.sentences, strict=True):
        assert sentence.probabilities == pytest.approx(held_out.probabilities, abs=1e-3)
        assert sentence.evidence == pytest.approx(held_out.evidence, abs=1e-2)


def test_an_edited_copy_is_scored_and_explained_by_its_fold(tiny_run):
    text = tiny_run.texts()["e007"].upper() + ADDED
    score = tiny_run.score(text)
    assert score == tiny_run.score(text, as_essay="e007")
    assert list(score.verdicts) == tiny_run.scoring_models
    assert_adds_up(score)
    first, second = (score.probabilities[label] for label in score.ranked[:2])
    for given in (score, text):
        assert tiny_run.explain(given).score == pytest.approx(np.log(first / second), abs=1e-4)


def test_new_essays_are_not_taken_for_the_corpus_and_an_unknown_id_is_refused(tiny_run):
    found = {tiny_run.scorer.recogniser.edited_copy(essay.text) for essay in make_essays(seed=5)}
    assert found == {None}
    with pytest.raises(L1LensError, match="no essay 'e999'"):
        tiny_run.score(ADDED, as_essay="e999")


def test_a_formula_that_many_writers_share_is_no_copy():
    formula = " ".join(f"formula{number}" for number in range(60))
    own = {key: " ".join(f"{key}{number}" for number in range(20)) for key in "abcdef"}
    texts = {key: f"{formula} {own[key]}" for key in "abcde"}
    index = WordingIndex(pd.DataFrame({"id": list(texts), "writer": list(texts)}), texts)
    assert index.source_of(f"{formula} {own['f']}") is None
    assert index.source_of(texts["c"].replace("c9", "changed")) == "c"


def test_a_training_essay_of_a_given_split_is_said_not_to_be_held_out(tmp_path):
    essays = [
        replace(essay, split="test" if number % 3 == 0 else "train")
        for number, essay in enumerate(make_essays())
    ]
    options = {"models": ["ensemble"], "rfe": False, "progress": False}
    run = nli_core.train(Corpus("c", essays), tmp_path / "run", **options)
    tested, trained = essays[:2]
    for text in (trained.text, trained.text + ADDED):
        score = run.score(text)
        assert (score.corpus_essay, score.seen_in_training) == (trained.id, True)
        assert "not held out" in score.warnings[0]
        assert "%" not in " ".join(caveats(run, score.model, score))
    score = run.score(tested.text)
    assert (score.corpus_essay, score.seen_in_training) == (tested.id, False)
    assert score.probabilities == run.held_out(tested.id).probabilities
    assert "was right about" in caveats(run, score.model, score)[0]
    unchanged = run.try_change(lambda text: text + "\u200b")
    assert set(unchanged["id"]) == set(run.documents["id"])
    assert unchanged["moved"].max() < 0.01


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_released_runs_hold_their_essays_out_too(name):
    run = nli_core.load_run(FIXTURES / name)
    text, stored = run.texts()["e007"], run.held_out("e007")
    score = run.score(text, run.default_model)
    assert (score.corpus_essay, score.probabilities) == ("e007", stored.probabilities)
    assert_adds_up(score)
    assert run.score(text + ADDED, run.default_model).corpus_essay == "e007"


def test_the_command_names_the_essay_and_takes_its_id(l1lens, tiny_run):  # noqa: F811
    text, options = tiny_run.texts()["e007"], ["score", "-", "--run", tiny_run.path]
    record = json.loads(l1lens(*options, "--json", stdin=text.encode()).out)
    assert record["corpus_essay"] == "e007"
    assert record["probabilities"] == tiny_run.held_out("e007").probabilities

    done = l1lens(*options, "--as-essay", "e007", stdin=ADDED.encode())
    expected = tiny_run.score(ADDED, "ensemble", as_essay="e007")
    assert f"{expected.probabilities[expected.predicted]:.1%}" in done.out
    assert "as corpus essay e007 (held out)" in done.out
