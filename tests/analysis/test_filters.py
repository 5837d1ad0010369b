import pandas as pd
import pytest

from nli_core.analysis.mistakes.filters import Filter, containing, ordered, select
from tests.analysis.planted import table

ROWS = table(
    list("aabb"),
    probabilities=[[0.9, 0.1], [0.3, 0.7], [0.8, 0.2], [0.4, 0.6]],
    labels=["a", "b"],
    n_tokens=[10, 20, 30, 40],
    prompt=["p", "q", "p", None],
    level=["B1", "B1", "C1", "C1"],
)


def numbers(rows):
    return [int(key[1:]) for key in rows["id"]]


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        (Filter(), [0, 1, 2, 3]),
        (Filter(values={"gold": ["a"], "predicted": ["b"], "level": []}), [1]),
        (Filter(outcome="wrong"), [1, 2]),
        (Filter("right", {"level": ["C1"]}), [3]),
        (Filter(ranges={"confidence": (0.7, 0.8)}), [1, 2]),
        (Filter(None, {"prompt": ["p"]}, {"n_tokens": (20, 40)}), [2]),
        (Filter(values={"gold": ["c"]}), []),
    ],
)
def test_select(wanted, expected):
    assert numbers(select(ROWS, wanted)) == expected


def test_a_match_counts_for_its_essay_or_for_its_sentence_alone():
    matches = pd.DataFrame({"id": ["e1", "e1", "other"], "start": [8, 12, 0]})
    assert numbers(containing(ROWS, matches)) == [1]
    rows = table(["a"] * 2, ["a"] * 2, id="e1", index=[0, 1], start=[0, 8], end=[8, 15])
    assert containing(rows, matches)["index"].tolist() == [1]


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("confidently-wrong", [2, 1, 0, 3]),
        ("confidently-right", [0, 3, 2, 1]),
        ("surest", [0, 2, 1, 3]),
        ("unsure", [3, 1, 2, 0]),
        ("longest", [3, 2, 1, 0]),
        ("shortest", [0, 1, 2, 3]),
    ],
)
def test_orders(order, expected):
    assert numbers(ordered(ROWS, order)) == expected


def test_without_probabilities_errors_still_come_first():
    assert numbers(ordered(table(list("aaa"), list("aba")), "confidently-wrong")) == [1, 0, 2]
