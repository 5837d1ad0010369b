import pandas as pd
import pytest

from nli_core.analysis.features.drivers import explained, family_means, feature_drivers

NAMES = pd.DataFrame({"feature_id": [1, 2, 3], "family": "word", "feature": ["a", "b", "c"]})
STORED = pd.DataFrame(
    [
        ("sentence", "e1", 0, [1, 2, 3], [0.5, 0.1, -0.9], 1.0, None),
        ("sentence", "e1", 1, [1], [0.3], 2.0, None),
        ("sentence", "e1", 2, [1, 3], [0.1, -0.2], 3.0, None),
        ("sentence", "e2", 0, [2, 1], [0.4, -0.3], -2.0, None),
        ("sentence", "e2", 1, [3], [9.0], 50.0, None),
        ("document", "e1", -1, [3], [9.0], 50.0, 1.0),
    ],
    columns=["model", "id", "index", "feature_ids", "values", "f_word", "f_prompt"],
)
CELL = pd.DataFrame(
    {"id": ["e1", "e1", "e1", "e2"], "index": [0, 1, 2, 0], "writer": ["x", "x", "x", "y"]}
)


def test_drivers_count_only_what_speaks_for_the_prediction_and_put_writers_first():
    found = feature_drivers(explained(STORED, "sentence", CELL), NAMES)
    assert found["feature"].tolist() == ["b", "a"]
    assert found["items"].tolist() == [2, 3]
    assert found["writers"].tolist() == [2, 1]
    assert found["share"].tolist() == [0.5, 0.75]
    assert found["mean"].tolist() == pytest.approx([0.25, 0.3])


def test_family_means_leave_out_the_families_of_other_models():
    assert family_means(explained(STORED, "sentence", CELL)) == {"word": 1.0}


def test_an_empty_cell_has_no_drivers():
    nothing = explained(STORED, "sentence", CELL[:0])
    assert feature_drivers(nothing, NAMES).empty
    assert family_means(nothing) == {}
