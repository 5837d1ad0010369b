import pytest

from nli_core.analysis.features import contributions
from nli_core.results import Score, SentenceScore, Verdict

WHOLE = {"A": 0.6, "B": 0.4}
SCORE = Score(
    "A",
    WHOLE,
    "document",
    "One. Two.",
    4,
    {"document": Verdict("A", WHOLE)},
    [
        SentenceScore("A", {"A": 0.625, "B": 0.375}, "One.", 0, 4, {"A": 0.75, "B": -0.75}),
        SentenceScore("B", {"A": 0.1, "B": 0.9}, "Two.", 5, 9, {"A": -0.5, "B": 0.5}),
    ],
    sentence_model="sentence-ensemble",
    baseline={"A": -0.125, "B": 0.125},
)


@pytest.mark.parametrize(
    ("probability", "n_labels", "strength"),
    [(0.05, 8, 0), (0.125, 8, 0), (0.375, 4, 0.5), (0.5, 4, 1), (1, 8, 1), (0.55, 2, 0.3)],
)
def test_tints_measure_the_distance_from_chance(probability, n_labels, strength):
    assert contributions.tint_strength(probability, n_labels) == pytest.approx(strength)


def test_the_score_table_has_the_essay_and_then_its_sentences():
    assert contributions.score_table(SCORE, ["B", "A"]).to_csv(index=False).split() == [
        "model,sentence,start,end,text,predicted,p_B,p_A,e_B,e_A",
        "document,,,,,A,0.4,0.6,0.125,-0.125",
        "sentence-ensemble,1,0,4,One.,A,0.375,0.625,-0.75,0.75",
        "sentence-ensemble,2,5,9,Two.,B,0.9,0.1,0.5,-0.5",
    ]


def test_choosing_again_among_some_l1s():
    p, logits = {"A": 0.5, "B": 0.1, "C": 0.4}, {"A": 3.0, "B": -2.0, "C": -1.0}
    sentences = [SentenceScore("A", p, "One.", 0, 4, logits)]
    score = Score("A", p, "m", "One.", 2, {"m": Verdict("A", p)}, sentences, baseline=logits)
    found = contributions.restrict_to_labels(score, ["B", "C"])
    for verdict in (found, found.verdicts["m"], found.sentences[0]):
        assert (verdict.predicted, verdict.probabilities) == ("C", {"B": 0.2, "C": 0.8})
    assert found.baseline == found.sentences[0].evidence == {"B": -0.5, "C": 0.5}


def test_what_sentences_give_adds_up_from_the_baseline():
    assert contributions.sentence_contributions(SCORE, "A") == [0.75, -0.5]
    assert contributions.sentence_contributions(SCORE, "B", "A") == [-1.5, 1]
    totals = contributions.running_contributions(SCORE, ["A"])
    assert [(row["sentence"], row["total"]) for row in totals] == [
        (0, -0.125),
        (1, 0.625),
        (2, 0.125),
    ]


@pytest.mark.parametrize(
    ("gifts", "named"),
    [
        ([0.5, 0.9, 0.1, -0.6, 0.7, 0.4], ([1, 4, 0], 3)),
        ([0.9, 0.1, -0.1], ([0], None)),
        ([0.01, -0.9], ([], 1)),
        ([0.0], ([], None)),
    ],
)
def test_only_sentences_that_matter_are_named(gifts, named):
    assert contributions.strongest_sentences(gifts) == named


def test_the_running_total_ends_at_the_score():
    parts = contributions.running_total(0.5, {"char": -1.0, "pos": 0.0, "word": 2.0})
    assert parts.values.tolist() == [
        ["Bias", 0.5, 0, 0.5],
        ["Words", 2, 0.5, 2.5],
        ["Characters", -1, 2.5, 1.5],
        ["Total", 1.5, 0, 1.5],
    ]
