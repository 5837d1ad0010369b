"""A run is made of what it records, whatever the defaults have become since."""

import json
import math
import random
import shutil
import warnings
from dataclasses import replace

import pandas as pd
import pytest

import nli_core
from nli_core import L1LensError
from nli_core.corpus import Corpus, Essay
from nli_core.errors import L1LensWarning
from nli_core.models.recipes import RECIPES, View, choose_recipes
from nli_core.training import add_rankings
from tests.release.test_formats import FIXTURES
from tests.synthetic import NOUNS, essay_text, make_essays


@pytest.mark.parametrize(
    ("names", "trained"),
    [
        ("document", ["document"]),
        (["stacked-avg"], ["sentence", "stacked-avg"]),
        (" Ensemble, baseline-words", ["ensemble", "baseline-words"]),
        (["sentence-ensemble"], ["sentence", "ensemble", "sentence-ensemble"]),
    ],
)
def test_a_model_brings_what_it_needs(names, trained):
    chosen = choose_recipes(names)
    assert list(chosen) == trained
    assert any(one.scores_text and not one.of_sentences for one in chosen.values())


@pytest.mark.parametrize("names", [["bert"], [], ""])
def test_an_unknown_model_is_refused_with_the_known_ones(names):
    with pytest.raises(L1LensError, match=r"Give models some of: .*content-free") as raised:
        choose_recipes(names)
    assert raised.value.options == ["models"]


@pytest.mark.slow
@pytest.mark.parametrize("old", ["format-1", "today's"])
def test_changing_a_default_changes_no_older_run(old, tiny_run, tmp_path, monkeypatch):
    path = shutil.copytree(FIXTURES / old if old == "format-1" else tiny_run.path, tmp_path / "run")
    for name, recipe in RECIPES.items():
        changed = replace(recipe, views=(View({"pos": 2}),), costs=(0.01,), min_count=9)
        monkeypatch.setitem(RECIPES, name, changed)
    run = nli_core.load_run(path)
    for model in ("ensemble", "stacked"):
        why = run.explain_held_out("e012", "German", "Polish", model=model, refit=True)
        stored = run.held_out("e012", model).probabilities
        odds = math.log(stored["German"] / stored["Polish"])
        assert why.bias + sum(why.families.values()) == pytest.approx(odds, abs=1e-3)
    before = run.info["rfe"]
    assert add_rankings(path, jobs=1, progress=False).info["rfe"] == before
    assert nli_core.load_run(path).info["format"] == run.info["format"]


@pytest.mark.slow
def test_a_parser_of_another_version_gives_one_warning(tiny_run, tmp_path):
    path = shutil.copytree(tiny_run.path, tmp_path / "run")
    info = json.loads((path / "run.json").read_text(encoding="utf-8"))
    info["parser"]["version"] = "3.1.0"
    (path / "run.json").write_text(json.dumps(info), encoding="utf-8")
    run = nli_core.load_run(path)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", L1LensWarning)
        run.explain(run.score("We like it."))
        run.tokens()
    assert ["3.1.0" in str(one.message) for one in caught] == [True]


@pytest.mark.slow
def test_a_run_of_one_model_scores_and_has_that_models_predictions(tiny_run, tiny_corpus, tmp_path):
    run = nli_core.train(tiny_corpus, tmp_path / "run", models=["baseline-words"], progress=False)
    assert (run.models, run.sentence_models, run.rankings) == (["baseline-words"], [], None)
    pd.testing.assert_frame_equal(
        *(one.predictions("baseline-words") for one in (run, tiny_run)), atol=1e-4
    )
    score = run.score("Indeed, my friend likes it. Indeed, a student sells the lamp.")
    assert (score.predicted, score.sentence_model) == ("Italian", "baseline-words")
    with pytest.raises(L1LensError, match="needs the model “document” or “sentence”"):
        add_rankings(run.path, progress=False)


def accuracies(essays, out):
    models = ["ensemble", "content-free"]
    run = nli_core.train(
        Corpus("generated", essays), out, models=models, folds=2, jobs=1, progress=False
    )
    rows = {model: run.predictions(model) for model in models}
    return {model: (own["gold"] == own["predicted"]).mean() for model, own in rows.items()}


@pytest.mark.slow
def test_content_free_is_blind_to_a_content_word(tmp_path):
    topics = {"German": "island", "Italian": "forest", "Polish": "castle", "Spanish": "bridge"}
    essays = []
    for essay in make_essays(writers=30, strength=0):
        text = essay.text
        for noun in NOUNS[:5]:
            text = text.replace(noun, topics[essay.l1])
        essays.append(replace(essay, text=text))
    found = accuracies(essays, tmp_path / "run")
    # Chance is 0.25, and its standard error with 120 essays is 0.04.
    assert found["ensemble"] > 0.85 and found["content-free"] < 0.37


@pytest.mark.slow
def test_content_free_finds_dropped_articles(tmp_path):
    rng, essays = random.Random(0), []
    for number in range(60):
        l1, text = ["German", "Polish"][number % 2], essay_text(rng, [None])
        text = text.replace(" the ", " ", 3) if l1 == "Polish" else text
        essays.append(Essay(str(number), text, l1, str(number)))
    assert accuracies(essays, tmp_path / "run")["content-free"] > 0.9
