import pandas as pd
import pytest
from scipy.stats import binomtest

from nli_core.analysis.features.markers import by_gap_in_use, markers_of, training_writers, usage

WRITERS = {"A": 10, "B": 20, "C": 30}
MARKERS = pd.DataFrame(
    [
        ("A", 3, "word", 1, 0, 0),
        ("A", 1, "word", 8, 2, 3),
        ("A", 2, "pos", 5, 20, 30),
        ("A", 4, "word", 1, 0, 0),
        ("B", 1, "char", 0, 9, 0),
    ],
    columns=["l1", "rank", "family", "w_A", "w_B", "w_C"],
)


def test_writers_are_counted_once_and_a_split_counts_only_its_training_side():
    essays = pd.DataFrame(
        [("w1", "A", -1), ("w1", "A", -1), ("w2", "A", 0), ("w3", "B", -1), ("w2", "A", -1)],
        columns=["writer", "gold", "fold"],
    )
    assert training_writers(essays, split=False) == {"A": 2, "B": 1}
    assert training_writers(essays, split=True) == {"A": 1, "B": 1}


def test_other_writers_are_pooled():
    own = markers_of(MARKERS, "A", WRITERS)
    assert own["own"].tolist() == [0.8, 0.5, 0.1, 0.1]
    assert own["others"].tolist() == [0.1, 1, 0, 0]


def test_a_gap_counts_for_more_where_a_feature_is_rare():
    shares = pd.DataFrame({"own": [1, 0.6, 0.2, 0.1], "others": [1, 0.4, 0.02, 0.5]})
    assert by_gap_in_use(shares).index.tolist() == [2, 1, 0, 3]


def test_usage_has_scipys_wilson_interval():
    table = usage(MARKERS.iloc[1], WRITERS)
    assert table["share"].tolist() == [0.8, 0.1, 0.1]
    for row in table.itertuples():
        expected = binomtest(row.users, row.writers).proportion_ci(method="wilson")
        assert (row.low, row.high) == pytest.approx(tuple(expected))
