"""Links that users have saved: each released page still obeys each released query key."""

from pathlib import Path

import pytest

RUN = Path(__file__).parents[1] / "fixtures" / "format-1"
WIDGETS = ("selectbox", "multiselect", "segmented_control", "toggle", "slider", "select_slider")
WIDGETS += ("text_input", "number_input")

# For each page, `key: (its text in the address, the value of the control that it sets)`.
ADDRESSES = [
    ("overview", {"model": "stacked"}),
    ("essay", {"input": "Many files"}),
    (
        "confusion",
        {"left": "stacked", "right": "baseline-words", "values": "Counts", "order": "Family"}
        | {"gold": "German", "predicted": "Polish"},
    ),
    ("confusion", {"grouped": ("true", True)}),
    (
        "errors",
        {"model": "stacked", "result": "Right", "words": "garden"}
        | {"true": ("German", ["German"]), "taken_for": ("Polish", ["Polish"])}
        | {"prompts": ("P1", ["P1"]), "levels": ("B2", ["B2"])}
        | {"shortest": ("11", 11), "longest": ("77", 77), "confidence": (["10", "90"], (10, 90))},
    ),
    ("length", {"binning": "Equal width", "bins": ("3", 3), "l1s": ("Polish", ["Polish"])}),
    ("features", {"share": "Relative to before selection"}),
    ("features", {"drawn": "Raw", "curves": "Sentence"}, {"features_tab": "Along the ranking"}),
    (
        "features",
        {"search": "the", "families": ("Words", ["Words"]), "points_to": ("Polish", ["Polish"])},
        {"features_tab": "Bins and search"},
    ),
    ("languages", {"l1": "Polish", "family": "Words"}),
    ("models", {"reference": "baseline-words"}),
    ("compare", {"a": "stacked-avg", "b": "baseline-words", "row": "Polish"}),
    ("confidence", {"model": "stacked", "beside": "baseline-words"}),
    ("audit", {}),
    ("data", {"bring": "A model's predictions"}),
]


@pytest.mark.slow
@pytest.mark.parametrize("link", ADDRESSES, ids=lambda link: link[0])
def test_a_saved_link_sets_the_same_controls(open_page, link):
    page, controls, *tab = link
    pairs = {key: one if isinstance(one, tuple) else (one, one) for key, one in controls.items()}
    app = open_page(page, RUN, **{key: text for key, (text, _) in pairs.items()}, **dict(*tab))
    shown = [widget.value for kind in WIDGETS for widget in getattr(app.main, kind)]
    assert [key for key, (_, value) in pairs.items() if value not in shown] == []
    assert app.title and not app.error
    assert not [notice.value for notice in app.warning if "dropped" in notice.value]


@pytest.mark.slow
def test_a_saved_link_opens_the_same_essay(open_page):
    def closers(**query):
        app = open_page("errors", RUN, result="All", **query)
        return [button.label for button in app.button if button.label.startswith("Close")]

    assert (closers(), closers(item="e007")) == ([], ["Close the essay"])
