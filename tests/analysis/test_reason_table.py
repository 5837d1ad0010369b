import pandas as pd
import pytest
from scipy.stats import binomtest

from nli_core.analysis.features.reason_table import (
    compare_with_others,
    counted_essays,
    select_reasons,
)

TABLE = pd.DataFrame(
    [
        ("wide", "A", 8, 10, 40, 1000, 0.01, True, ["C"], [0, 1, 5]),
        ("wide", "B", 12, 20, 50, 2000, 1, False, [], []),
        ("wide", "C", 3, 30, 0, 3000, 1, False, [], []),
        ("narrow", "A", 10, 10, 120, 1000, 0.001, True, ["B", "C"], [0]),
        ("narrow", "B", 19, 20, 200, 2000, 1, False, [], []),
        ("narrow", "C", 29, 30, 300, 3000, 1, False, [], []),
    ],
    columns="feature l1 users writers hits words q established rivals essays".split(),  # noqa: SIM905
).assign(family="pattern")


def test_the_others_are_pooled_and_have_scipys_wilson_interval():
    row = compare_with_others(TABLE, "A").set_index("feature").loc["wide"]
    assert (row["share"], row["other_share"], row["other_rate"]) == (0.8, 0.3, 0.01)
    assert row["ratio"] == pytest.approx(4, abs=0.1)
    expected = binomtest(15, 50).proportion_ci(method="wilson")
    assert (row["other_low"], row["other_high"]) == pytest.approx(tuple(expected))


def test_a_reason_needs_a_wide_gap_and_to_hold_against_its_rival():
    assert select_reasons(TABLE, "A")["feature"].tolist() == ["wide"]
    assert select_reasons(TABLE, "A", "C")["feature"].tolist() == ["wide"]
    assert select_reasons(TABLE, "A", "B").empty and select_reasons(TABLE, "B").empty
    assert select_reasons(TABLE, "Korean").empty and select_reasons(TABLE[:0], "A").empty


def test_a_copy_counts_once_and_a_split_counts_only_its_training_writers():
    essays = pd.DataFrame(
        {"id": list("abcde"), "writer": list("vvwxw"), "fold": [-1, -1, 0, -1, -1]}
    )
    essays["copy_group"] = pd.array([1, None, None, 1, None], "Int64")
    assert counted_essays(essays, split=False).tolist() == [True, True, True, False, True]
    assert counted_essays(essays, split=True).tolist() == [True, True, False, False, False]
