"""The verdict is the same however a text was saved, and its sentences add up to it."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax

import nli_core
from benchmarks.retyping import CHANGES, wrapped
from nli_core.features.counting import count_ngrams
from nli_core.features.tokens import tabulate
from nli_core.features.vocabulary import Vocabulary
from nli_core.models.attribution import Attribution, SentenceCounts
from nli_core.models.linear import LinearModel, Weighting
from tests.features.by_hand import DOGS
from tests.release.test_formats import FIXTURES

TEXT = (
    "My notes\n\nNowadays, my friend doesn't like the old book because it is so heavy. The driver "
    'finds a "naïve" café in the morning.\n\nIndeed, a student sells the lamp - after work...'
)


def assert_adds_up(score):
    parts = np.array(
        [list(score.baseline.values())] + [list(s.evidence.values()) for s in score.sentences]
    )
    np.testing.assert_allclose(parts.sum(axis=1), 0, atol=1e-4)
    np.testing.assert_allclose(
        softmax(parts.sum(axis=0)), list(score.probabilities.values()), atol=1e-4
    )


def test_evidence_by_hand():
    tries = count_ngrams(
        tabulate([DOGS], "en"), {"pos": 1}, np.zeros(1), min_count=1, min_writers=1
    ).tries
    weights = np.array([[1, -1], [2, -2], [4, -4]], np.float32)
    weighting = Weighting(np.arange(3), np.ones(3), np.zeros(3), *[np.empty(0)] * 4)
    model = LinearModel(weighting, weights, np.array([1.0, 0.0]), np.array([1, 0, 0.5]))
    # Feature 0 is twice in the first sentence and once in the second, 1 is in the second, and the
    # essay lacks 2, which costs it 2, spread by the lengths 3 and 1.
    placed = SentenceCounts(np.array([0, 1, 1]), np.array([0, 0, 1]), np.array([2, 1, 1]))
    baseline, evidence = Attribution(model, Vocabulary(tries)).by_sentence(
        sparse.csr_array([[4.0, 1, 0]]), 0, placed, np.array([3, 1])
    )
    assert baseline.tolist() == [3.5, -3.5]
    assert evidence[:, 0].tolist() == [2 - 1.5, 1 + 2 - 0.5]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["ensemble", "document", "stacked", "content-free"])
def test_pasted_and_held_out_essays_add_up(tiny_run, model):
    assert_adds_up(tiny_run.score(TEXT, model))
    stored = tiny_run.held_out("e031", model)
    assert_adds_up(stored)
    assert stored.sentence_model == "sentence-ensemble"


@pytest.mark.slow
def test_a_planted_word_gives_its_own_sentence_the_evidence(tiny_run):
    sentences = tiny_run.score(TEXT).sentences
    for label, word in (("Polish", "Nowadays"), ("Italian", "Indeed")):
        assert max(sentences, key=lambda one: one.evidence[label]).text.startswith(word)


@pytest.mark.slow
def test_format_1_adds_up_too():
    run = nli_core.load_run(FIXTURES / "format-1")
    assert_adds_up(run.score(TEXT))
    assert run.held_out("e007").baseline == {}
    assert_adds_up(run.explainer.with_evidence("e007"))


@pytest.mark.slow
@pytest.mark.parametrize("change", [*CHANGES, "wrapping"])
def test_the_answer_holds_still_and_points_into_the_text_as_given(tiny_run, change):
    text = wrapped(TEXT, 45) if change == "wrapping" else CHANGES[change](TEXT)
    plain, score = tiny_run.score(TEXT), tiny_run.score(text)
    assert score.verdicts == plain.verdicts
    assert [one.probabilities for one in score.sentences] == [
        one.probabilities for one in plain.sentences
    ]
    assert [text[one.start : one.start + 3] for one in score.sentences] == [
        "My" + text[score.sentences[0].start + 2],
        "Now",
        "The",
        "Ind",
    ]
    start, end, _ = max(
        tiny_run.explain(score, "Italian", "Polish").highlights, key=lambda one: one[2]
    )
    assert text[start:end] == "Indeed"


@pytest.mark.slow
def test_a_missing_space_counts_as_a_habit_but_not_in_a_sentences_own_score(tiny_run):
    spaced, tight = (tiny_run.score(f"We sell the lamp.{gap}We like it.") for gap in (" ", ""))
    assert spaced.probabilities != tight.probabilities
    assert [one.probabilities for one in spaced.sentences] == [
        one.probabilities for one in tight.sentences
    ]
