import pandas as pd

from nli_core.analysis.features.top_features import drop_repeats


def test_a_marker_that_repeats_a_heavier_one_goes():
    rows = [("in order", 11, 30), ("order", 11, 33), ("in", 48, 700), ("order to", 10, 27)]
    markers = pd.DataFrame(
        [*rows, ("In order for", 1, 2), ("since", 11, 30)], columns=["feature", "w_A", "w_B"]
    )
    markers["family"] = "word"
    assert drop_repeats(markers)["feature"].tolist() == ["in order", "in", "since"]
    assert drop_repeats(markers[:0]).empty
