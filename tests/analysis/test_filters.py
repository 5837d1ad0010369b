import pytest

from nli_core.analysis.mistakes.filters import Filter, ordered, select
from tests.analysis.planted import table

ROWS = table(
    list("aabb"),
    probabilities=[[0.9, 0.1], [0.3, 0.7], [0.8, 0.2], [0.4, 0.6]],
    labels=["a", "b"],
    n_tokens=[10, 20, 30, 40],
    prompt=["p", "q", "p", None],
    level=["B1", "B1", "C1", "C1"],
)
TEXTS = {"e0": "The cat sat.", "e1": "A category (of\nC++ code).", "e2": "I don’t, Cat. 我喜欢猫"}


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
        (Filter(words="CAT"), [0, 2]),
        (Filter(words="cat*"), [0, 1, 2]),
        (Filter(words="sat cat"), [0]),
        (Filter(words='"sat cat"'), []),
        (Filter(words='"of c++"'), [1]),
        (Filter(words="(of"), [1]),
        (Filter(words="don't"), [2]),
        (Filter(words="喜欢"), [2]),
        (Filter(words=".*x"), []),
        (Filter(words='" "'), [0, 1, 2, 3]),
        (Filter(values={"gold": ["c"]}, words="cat"), []),
    ],
)
def test_select(wanted, expected):
    assert numbers(select(ROWS, wanted, TEXTS)) == expected


def test_words_are_looked_for_in_the_sentence_alone():
    rows = table(["a"] * 2, ["a"] * 2, id="e", index=[0, 1], start=[0, 8], end=[7, 15])
    assert select(rows, Filter(words="two"), {"e": "One is. Two is."})["index"].tolist() == [1]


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
