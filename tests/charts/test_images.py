from xml.etree import ElementTree

import pytest

from nli_core.analysis.mistakes.confusion import cells, difference
from nli_core.charts import palette
from nli_core.charts.confusion import difference_chart, matrix_chart
from nli_core.charts.images import Heading, to_png, to_svg
from tests.analysis.guesses import table


def drawn(chart):
    svg = ElementTree.fromstring(to_svg(chart))
    texts = [node.text for node in svg.findall(".//{*}text") if node.text]
    marks = {node.get("aria-label"): node for node in svg.findall(".//{*}path[@aria-label]")}
    return texts, marks


def test_a_matrix_leaves_zeros_blank_and_scales_errors_on_their_own():
    matrix = cells(table("A" * 101 + "B" * 50, "A" * 100 + "B" * 51), ["A", "B"])
    texts, marks = drawn(matrix_chart(matrix, ["A", "B"], "n"))
    assert sorted(filter(str.isdigit, texts)) == ["1", "100", "50"]
    right, wrong = marks["A taken for A: 100"], marks["A taken for B: 1"]
    assert (right.get("fill"), wrong.get("fill")) == (palette.RIGHT, palette.WRONG)
    assert right.get("fill-opacity") == wrong.get("fill-opacity")


def test_only_changes_beyond_noise_are_starred():
    gold = "A" * 20 + "B" * 20
    changes = difference(table(gold, "B" * 40), table(gold, gold[:-1] + "A"), ["A", "B"])
    texts, marks = drawn(difference_chart(changes, ["A", "B"], "n_change"))
    assert {"+20*", "−20*", "+1", "−1"} <= set(texts)
    assert marks["A taken for B: −20*"].get("fill") == palette.RIGHT
    assert marks["B taken for A: +1"].get("fill") == palette.WRONG


def test_any_label_can_be_drawn():
    labels = ["<b>&", "a\x1bb"]
    chart = matrix_chart(cells(table(labels, labels), labels), labels)
    assert {"<b>&", "a\ufffdb"} <= set(drawn(chart)[0])
    assert to_png(chart).startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_matrix_of_more_cells_than_altair_allows_is_drawn():
    labels = [f"L{number}" for number in range(72)]
    assert len(drawn(matrix_chart(cells(table(labels, labels), labels), labels))[1]) == 72 * 72


def test_a_saved_chart_has_its_heading_and_no_selection_outline():
    matrix = cells(table("AAB", "ABB"), ["A", "B"])
    heading = Heading("Matrix <1>", "Run: mine · Model: ensemble", "Errors are orange.")
    plain, chosen = (
        to_svg(matrix_chart(matrix, ["A", "B"], chosen=cell), heading=heading)
        for cell in ((None, None), ("A", "B"))
    )
    assert chosen.count("<path") == plain.count("<path")
    assert 'stroke-width="2"' not in chosen
    text = "".join(ElementTree.fromstring(chosen).itertext())
    assert all(part in text for part in heading)
