import pytest

from nli_core.analysis import evidence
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
        SentenceScore("A", {"A": 0.625, "B": 0.375}, "One.", 0, 4),
        SentenceScore("B", {"A": 0.1, "B": 0.9}, "Two.", 5, 9),
    ],
)


@pytest.mark.parametrize(
    ("probability", "n_labels", "strength"),
    [(0.05, 8, 0), (0.125, 8, 0), (0.375, 4, 0.5), (0.5, 4, 1), (1, 8, 1), (0.55, 2, 0.3)],
)
def test_tints_measure_the_distance_from_chance(probability, n_labels, strength):
    assert evidence.tint_strength(probability, n_labels) == pytest.approx(strength)


def test_the_key_names_where_the_tint_is_full():
    assert [evidence.full_tint_from(n) for n in (2, 4)] == pytest.approx([2 / 3, 0.5])


def test_the_score_table_has_the_essay_and_then_its_sentences():
    assert evidence.score_table(SCORE, ["B", "A"]).to_csv(index=False).split() == [
        "model,sentence,start,end,text,predicted,p_B,p_A",
        "document,,,,,A,0.4,0.6",
        "sentence,1,0,4,One.,A,0.375,0.625",
        "sentence,2,5,9,Two.,B,0.9,0.1",
    ]


def test_a_window_of_the_heatmap_keeps_the_sentences_numbers():
    assert evidence.sentence_cells(SCORE, range(1, 2)).values.tolist() == [
        [2, "A", 0.1, 0, False],
        [2, "B", 0.9, 1, True],
    ]


def test_the_running_total_ends_at_the_score():
    parts = evidence.running_total(0.5, {"char": -1.0, "pos": 0.0, "word": 2.0})
    assert parts.values.tolist() == [
        ["Bias", 0.5, 0, 0.5],
        ["Words", 2, 0.5, 2.5],
        ["Characters", -1, 2.5, 1.5],
        ["Total", 1.5, 0, 1.5],
    ]
