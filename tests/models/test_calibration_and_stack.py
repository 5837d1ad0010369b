import numpy as np
from scipy.special import softmax

from nli_core.models.calibration import calibrate
from nli_core.models.stacking import sentence_statistics, statistic_columns, statistic_names


def test_calibration_recovers_the_posterior_under_equal_priors():
    # For unit Gaussians centred on the axes, that posterior is the softmax of the point itself.
    rng = np.random.default_rng(0)
    y = rng.choice(3, 60_000, p=[0.7, 0.2, 0.1])
    points = rng.normal(size=(len(y), 3)) + np.eye(3)[y]
    scores = points * [0.1, 0.3, 0.2] + [2, -1, 0]
    found = calibrate(scores, y)
    error = softmax(scores @ found.matrix + found.offsets, axis=1) - softmax(points, axis=1)
    assert np.abs(error).mean() < 0.01


def test_scores_without_signal_give_chance():
    rng = np.random.default_rng(0)
    y = rng.choice(4, 2000, p=[0.7, 0.1, 0.1, 0.1])
    scores = np.column_stack([rng.normal(size=(len(y), 3)), np.ones(len(y))])
    found = calibrate(scores, y)
    assert np.abs(softmax(scores @ found.matrix + found.offsets, axis=1) - 0.25).mean() < 0.02


def test_sentence_statistics_by_hand():
    first = np.array([0.5, 0.9, 0.1, 0.7])
    values = sentence_statistics(np.c_[first, 1 - first])
    found = dict(zip(statistic_names("AB"), values, strict=True))
    expected = {
        "mean": 0.55,
        "standard deviation": np.sqrt(0.35 / 4),
        "product": np.log(1 * 1.8 * 0.2 * 1.4),
        "highest": 0.9,
        "second highest": 0.7,
        "third highest": 0.5,
        "lowest": 0.1,
        "second lowest": 0.5,
        "third lowest": 0.7,
    }
    for name, value in expected.items():
        assert np.isclose(found[f"{name} of the sentence scores for A"], value)
    assert np.isclose(found["highest of the sentence scores for B"], 0.9)


def test_essays_of_one_and_two_sentences():
    top = statistic_columns(["top3"], 2)
    assert sentence_statistics(np.array([[0.8, 0.2]]))[top][::2].tolist() == [0.8] * 6
    two = sentence_statistics(np.array([[0.8, 0.2], [0.4, 0.6]]))
    assert two[top][::2].tolist() == [0.8, 0.4, 0.4, 0.4, 0.8, 0.8]
