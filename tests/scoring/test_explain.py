import math

import numpy as np
import pytest
from scipy import sparse

from nli_core import L1LensError
from nli_core.features.counting import count_ngrams
from nli_core.features.tokens import tabulate
from nli_core.features.vocabulary import Vocabulary
from nli_core.models.attribution import Attribution
from nli_core.models.linear import LinearModel, Weighting
from nli_core.scoring.text_features import TextFeatures
from tests.features.by_hand import DOGS

pytestmark = pytest.mark.slow

TEXT = "Nowadays, my friend likes the old book.\r\nIndeed, a student sells the lamp after work."


def assert_exact(explanation, probabilities):
    odds = math.log(probabilities[explanation.label] / probabilities[explanation.against])
    listed = sum(feature.value for feature in explanation.features)
    assert explanation.score == pytest.approx(odds, abs=1e-3)
    assert explanation.bias + listed + explanation.remainder == pytest.approx(odds, abs=1e-3)
    assert explanation.bias + sum(explanation.families.values()) == pytest.approx(odds, abs=1e-3)


@pytest.mark.parametrize("model", ["ensemble", "document", "stacked"])
def test_a_pasted_essay_is_explained_exactly(tiny_run, model):
    score = tiny_run.score(TEXT, model)
    usual = tiny_run.explain(TEXT, model=model)
    assert [usual.label, usual.against] == score.ranked[:2]
    assert_exact(usual, score.probabilities)
    assert_exact(tiny_run.explain(TEXT, "German", "Spanish", model=model), score.probabilities)
    assert tiny_run.explain(score, model=model) == usual
    assert ("sentence-scores" in usual.families) == (model == "stacked")


def test_a_sentence_is_explained_within_its_own_span(tiny_run):
    sentence = tiny_run.score(TEXT).sentences[1]
    explanation = tiny_run.explain(TEXT, sentence=1)
    assert_exact(explanation, sentence.probabilities)
    assert all(sentence.start <= a < b <= sentence.end for a, b, _ in explanation.highlights)


def test_the_planted_words_light_up_for_their_own_side(tiny_run):
    explanation = tiny_run.explain(TEXT, "Polish", "Italian", model="document")
    ranked = sorted(explanation.highlights, key=lambda token: token[2])
    assert [TEXT[start:end] for start, end, _ in (ranked[-1], ranked[0])] == ["Nowadays", "Indeed"]
    characters = [feature for feature in explanation.features if feature.family == "char"]
    assert characters
    assert all(TEXT[slice(*one.spans[0])].startswith(one.feature) for one in characters)


@pytest.mark.parametrize(
    ("family", "feature", "expected"),
    [
        ("char", "gs b", [["gs b"]]),
        ("function", "the at", [["The", "at"]]),
        ("pos-lemma", "VERB+at", [["bark at"]]),
        ("dep-path", "ROOT > nsubj", [["dogs bark"], ["We run"]]),
        ("dep-path", "ROOT > punct", [["bark", "."]]),
        ("dep-subtree", "nsubj [prep] punct", [["at"]]),
    ],
)
def test_features_map_back_to_their_spans(family, feature, expected):
    counts = count_ngrams(
        tabulate([DOGS], "en"), {family: 4}, np.zeros(1), min_count=1, min_writers=1
    )
    vocabulary = Vocabulary(counts.tries)
    (number,) = [n for n in range(vocabulary.n_ngrams) if vocabulary.name(n)[1] == feature]
    located = TextFeatures(DOGS, vocabulary, "en", False).locate([number])[number]
    assert [[DOGS.text[start:end] for start, end in spans] for spans in located] == expected


def test_stored_explanations_split_the_held_out_scores(tiny_run):
    for essay_id, gold in tiny_run.essays[["id", "gold"]].to_numpy()[::12]:
        score = tiny_run.held_out(essay_id)
        for model, verdict in score.verdicts.items():
            explanation = tiny_run.explain_held_out(essay_id, model=model)
            other = gold if verdict.predicted != gold else verdict.ranked[1]
            assert (explanation.label, explanation.against) == (verdict.predicted, other)
            assert_exact(explanation, verdict.probabilities)
        assert_exact(
            tiny_run.explain_held_out(essay_id, sentence=2), score.sentences[2].probabilities
        )


@pytest.mark.parametrize("model", ["ensemble", "document", "stacked-top3", "sentence-features"])
def test_another_pair_is_explained_by_the_same_fold_model(tiny_run, model):
    explanation = tiny_run.explain_held_out("e020", "Spanish", "German", model=model, refit=True)
    assert explanation.complete
    assert_exact(explanation, tiny_run.held_out("e020", model).probabilities)


def test_concordance(tiny_run):
    markers = tiny_run.table("markers")
    marker = markers[markers["family"] == "char"].iloc[0]
    lines = tiny_run.concordance(marker["feature_id"], marker["examples"], 5)
    assert len(lines) == 5
    for line in lines:
        assert line.match == marker["feature"]
        assert line.before + line.match + line.after in tiny_run.texts()[line.id]


def test_impossible_questions(tiny_run):
    for arguments, message in [
        ({"label": "Klingon"}, "no L1"),
        ({"label": "German", "against": "German"}, "two different"),
        ({"sentence": 9}, "no sentence 9"),
        ({"model": "baseline-words"}, "no whole-essay weights"),
    ]:
        with pytest.raises(L1LensError, match=message):
            tiny_run.explain(TEXT, **arguments)
    with pytest.raises(L1LensError, match="no explanation"):
        tiny_run.explain_held_out("absent")


def test_shares_are_measured_from_the_average_text():
    tries = count_ngrams(
        tabulate([DOGS], "en"), {"pos": 1, "function": 1}, np.zeros(1), min_count=1, min_writers=1
    ).tries
    vocabulary = Vocabulary(tries)
    ids = np.array([0, 1, vocabulary.first_id["function"]])
    weights = np.array([[2, 0], [1, 4], [0, -1]], np.float32)
    weighting = Weighting(ids, *[np.empty(0)] * 6)
    model = LinearModel(weighting, weights, np.array([1, 0.5]), np.array([0.5, 0.25, 0.125]))
    shares = Attribution(model, vocabulary).by_feature(sparse.csr_array([[1.5, 0, 1]]), 0, 0, 1)
    assert shares.bias == 0.5 + 2 * 0.5 - 3 * 0.25 + 0.125
    assert shares.values.tolist() == [2 * 1.0, 1 * 0.875]
    assert shares.families.tolist() == [2 + 3 * 0.25, 0.875]


def test_a_value_is_shared_among_occurrences_and_their_tokens():
    counts = count_ngrams(
        tabulate([DOGS], "en"), {"dep-linear": 2}, np.zeros(1), min_count=1, min_writers=1
    )
    vocabulary = Vocabulary(counts.tries)
    ids = {vocabulary.name(number)[1]: number for number in range(vocabulary.n_ngrams)}
    reading = TextFeatures(DOGS, vocabulary, "en", False)
    totals = reading.spread(np.array([ids["nsubj ROOT"], ids["det"]]), np.array([8.0, -1.0]))
    assert totals.tolist() == [-1, 2, 2, 0, 0, 0, 2, 2]
