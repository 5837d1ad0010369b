import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import confusion_matrix

from nli_core.analysis.mistakes import confusion
from nli_core.schema import OUTSIDE
from tests.analysis.guesses import LABELS, guesses, table


@pytest.mark.parametrize(
    ("value", "normalize"), [("n", None), ("row_share", "true"), ("column_share", "pred")]
)
@pytest.mark.parametrize("extra", [[], [OUTSIDE]])
def test_cells_equal_scikit_learn(value, normalize, extra):
    rows = guesses(outside=0.1 * len(extra))
    expected = confusion_matrix(
        rows["gold"], rows["predicted"], labels=LABELS + extra, normalize=normalize
    )
    np.testing.assert_allclose(confusion.cells(rows, LABELS)[value], expected[:4].ravel())


def test_a_cell_lists_exactly_what_it_counts():
    rows = guesses(outside=0.1)
    for cell in confusion.cells(rows, LABELS).itertuples():
        inside = rows[confusion.in_cell(rows, LABELS, cell.gold, cell.predicted)]
        assert inside[["gold", "predicted"]].to_numpy().tolist() == (
            [[cell.gold, cell.predicted]] * cell.n
        )
        assert confusion.in_cell(rows, LABELS, cell.gold, None).sum() == cell.row_total


def test_top_confusions_by_hand():
    top = confusion.top_confusions(table("AAAAABB", "BBAACAB"), list("ABC"))
    assert top[["gold", "predicted", "n"]].to_numpy().tolist() == [
        ["A", "B", 2],
        ["B", "A", 1],
        ["A", "C", 1],
    ]
    expected = stats.binomtest(2, 5).proportion_ci(method="wilson")
    assert tuple(top.loc[0, ["low", "high"]]) == pytest.approx(expected)
    assert confusion.top_confusions(table("AB", "AB"), list("AB")).empty


def test_confusable_labels_become_neighbours():
    cells = confusion.cells(table("AABBCCDD", "ACBDCADB"), list("ABCD"))
    order = confusion.order_by_confusability(cells)
    assert {frozenset(order[:2]), frozenset(order[2:])} == {frozenset("AC"), frozenset("BD")}


def test_families():
    labels = ["Class 7", "French", "German", "Spanish"]
    assert confusion.order_by_language_family(labels) == ["German", "French", "Spanish", "Class 7"]
    rows = table(["French", "German", "Class 7"], ["Spanish", "French", OUTSIDE])
    merged, families = confusion.merge_language_families(rows, labels)
    assert families == ["Class 7", "Germanic", "Romance"]
    assert merged["gold"].tolist() == ["Romance", "Germanic", "Class 7"]
    assert merged["predicted"].tolist() == ["Romance", "Romance", OUTSIDE]


@pytest.mark.parametrize("axis", ["row", "column"])
def test_difference_is_one_matrix_less_the_other(axis):
    a, b = guesses(outside=0.1), guesses(per_writer=5, outside=0.1, seed=1)
    first, second = (confusion.cells(rows, LABELS) for rows in (a, b))
    found = confusion.difference(a, b, LABELS, axis)
    np.testing.assert_array_equal(found["n_change"], second["n"] - first["n"])
    share = f"{axis}_share"
    np.testing.assert_allclose(found["share_change"], second[share] - first[share])


def test_a_planted_change_is_marked_by_mcnemars_test():
    gold = "A" * 30 + "B" * 30
    a, b = table(gold, "B" + gold[1:]), table(gold, "A" + "B" * 14 + gold[15:-1] + "A")
    found = confusion.difference(a, b, ["A", "B"])
    assert found["exceeds_noise"].tolist() == [True, True, False, False]
    assert found["p"][1] == pytest.approx(4 * stats.binomtest(14, 15).pvalue)
    one_writer = [rows.assign(writer=rows["gold"]) for rows in (a, b)]
    assert not confusion.difference(*one_writer, ["A", "B"])["exceeds_noise"].any()


@pytest.mark.slow
@pytest.mark.parametrize(("first", "second"), [(1, 1), (6, 6), (1, 12)])
@pytest.mark.parametrize("axis", ["row", "column"])
def test_equal_models_rarely_get_any_cell_marked(first, second, axis):
    marked = [
        confusion.difference(
            guesses(120, first, seed=2 * trial),
            guesses(120, second, seed=2 * trial + 1),
            LABELS,
            axis,
        )["exceeds_noise"].any()
        for trial in range(30)
    ]
    assert sum(marked) <= 4


def test_a_change_between_essays_and_sentences_is_found():
    essays, sentences = guesses(400), guesses(400, 8, seed=1)
    moved = (sentences["gold"] == "French") & (sentences.index % 2 == 0)
    sentences["predicted"] = sentences["predicted"].mask(moved, "Spanish")
    found = confusion.difference(essays, sentences, LABELS).set_index(["gold", "predicted"])
    assert found.loc[("French", "Spanish"), "exceeds_noise"]
    assert not found.drop(index="French")["exceeds_noise"].any()
