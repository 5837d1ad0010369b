import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import make_smoothing_spline

from nli_core.analysis.features import rankings
from nli_core.charts.features import bin_curves, bin_strip
from nli_core.features.catalogue import FAMILIES, Family, describe
from nli_core.summaries.rankings import shares_summary

# Two bins of two features for documents, and three for sentences.
RANKED = pd.DataFrame(
    [
        ("document", 1, 1, "word", "The cat", "French"),
        ("document", 2, 1, "char", "e c", "German"),
        ("document", 3, 2, "char", "a.*", "French"),
        ("document", 4, 2, "char", "cat", "German"),
        ("sentence", 1, 1, "char", "t\n", "French"),
        ("sentence", 2, 1, "measure", "mean word length", "French"),
        ("sentence", 3, 2, "word", "dog", "German"),
        ("sentence", 4, 2, "word", "a dog", "German"),
        ("sentence", 5, 3, "char", "og", "German"),
    ],
    columns=["task", "rank", "bin", "family", "feature", "l1"],
)
BEFORE = {"document": {"char": 90, "word": 5, "pos": 5}, "sentence": {"char": 8, "word": 2}}


def test_family_shares_after_and_before_selection():
    shares = rankings.family_shares(RANKED, BEFORE).set_index(["task", "family"])
    document = shares.loc["document"]
    assert document["share"].to_dict() == {"char": 0.75, "word": 0.25, "pos": 0}
    assert document["ratio"].to_dict() == pytest.approx({"char": 0.75 / 0.9, "word": 5, "pos": 0})
    assert shares.loc[("sentence", "word"), "ratio"] == pytest.approx(0.4 / 0.2)
    assert np.isnan(shares.loc[("sentence", "measure"), "ratio"])


def test_a_curve_is_the_share_of_the_family_and_not_of_the_bin():
    document = rankings.bin_shares(RANKED, "document")
    assert document["char"].tolist() == pytest.approx([1 / 3, 2 / 3, 0])
    assert document["word"].tolist() == [1, 0, 0]


def test_differences_are_document_minus_sentence_for_families_in_both():
    difference = rankings.bin_differences(RANKED)
    assert list(difference) == ["char", "word"]
    assert difference["char"].tolist() == pytest.approx([1 / 3 - 1 / 2, 2 / 3, -1 / 2])
    assert difference["word"].tolist() == [1, -1, 0]


def test_smoothing_recovers_a_planted_curve_and_keeps_its_total():
    bins = np.arange(1, 401)
    truth = np.cos(bins / 400 * 2 * np.pi)
    noisy = pd.DataFrame({"char": truth + np.random.default_rng(0).normal(0, 1, 400)}, index=bins)
    smooth = rankings.smoothed(noisy)["char"]
    assert np.abs(smooth - truth).mean() < 0.2 < np.abs(noisy["char"] - truth).mean()
    assert smooth.sum() == pytest.approx(noisy["char"].sum(), abs=1e-4)
    alone = make_smoothing_spline(bins, noisy["char"], lam=(400 / 30) ** 4)(bins)
    assert smooth.to_numpy() == pytest.approx(alone)


def test_too_few_bins_are_not_smoothed():
    curves = rankings.bin_differences(RANKED)
    assert rankings.smoothed(curves).equals(curves)


def test_bins_by_group():
    groups = rankings.bin_groups(RANKED, "sentence")
    assert groups.values.tolist() == [
        [1, "Other", 1],
        [1, "Raw text", 1],
        [2, "Raw text", 2],
        [3, "Raw text", 1],
    ]


def test_a_family_that_was_eliminated_is_rare_and_has_no_rank():
    shares = rankings.family_shares(RANKED, BEFORE)
    assert rankings.rare_families(shares) == ["pos"]
    ranks = rankings.rare_ranks(RANKED, shares.assign(share=0)).set_index(["task", "family"])
    assert ranks.loc[("document", "char")].tolist() == [3, 90, 2, 3]
    assert ranks.loc[("document", "pos"), ["best", "median"]].isna().all()


def test_measures_that_were_not_selected_are_still_listed():
    ranks = rankings.measure_ranks(RANKED, ["length in tokens", "mean word length"])
    assert ranks.fillna(0).values.tolist() == [
        ["measure", "mean word length", 0, 2],
        ["measure", "length in tokens", 0, 0],
    ]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, [1, 2, 3, 4]),
        ({"bin_number": 2}, [3, 4]),
        ({"text": "CAT"}, [1, 4]),
        ({"text": "e c"}, [1, 2]),
        ({"text": "e␣c"}, [1, 2]),
        ({"text": ".*"}, [3]),
        ({"text": "cat", "families": ["char"]}, [4]),
        ({"labels": ["French"], "bin_number": 1}, [1]),
        ({"text": "x", "bin_number": 9}, []),
    ],
)
def test_search(filters, expected):
    assert rankings.search(RANKED[::-1], "document", **filters)["rank"].tolist() == expected


WORDED = pd.DataFrame(
    [("word", "n't"), ("word", "’s"), ("pos", "DET ADJ"), ("pos", "ADV"), ("word", "the")],
    columns=["family", "feature"],
).assign(task="document", rank=range(1, 6))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("n’t", [1]),
        ("'s", [2]),
        ("Adjective", [3]),
        ("determiner adjective", [3]),
        (describe("pos", "DET ADJ"), [3]),
        ("verb", []),
        ("the", [5]),
    ],
)
def test_search_takes_any_apostrophe_and_a_plain_name(text, expected):
    assert rankings.search(WORDED, "document", text=text)["rank"].tolist() == expected


def test_the_summary_names_the_longest_bar_and_says_if_it_is_thin():
    ranked = pd.DataFrame({"family": ["char"] * 150 + ["pos"] * 49 + ["measure"]})
    before = {"document": {"char": 900, "pos": 99, "measure": 1}}
    said = shares_summary(rankings.family_shares(ranked.assign(task="document"), before))
    assert "**Characters** make up 75% of the 200 features" in said
    assert "**measures** most, at 5.0 times its share before, but that is only 1 feature" in said
    assert "**parts of speech** leads at 2.5" in said


@pytest.mark.parametrize("registered", [True, False])
def test_a_family_of_ones_own_is_drawn_in_figure_3(monkeypatch, registered):
    if registered:
        monkeypatch.setitem(FAMILIES, "metre", Family("Metre", "Prosodic", "the rhythm {}"))
    group, title = ("Prosodic", "Metre") if registered else ("Other", "metre")
    ranked = RANKED.replace({"family": {"word": "metre"}})
    curves = rankings.curves(ranked, rankings.family_shares(ranked, {}), "document", smooth=False)
    (line,) = bin_curves(curves[group], difference=False).data
    assert (line.name, list(line.y)) == (title, [100, 0, 0])
    strip = bin_strip(rankings.bin_groups(ranked, "document"), None).to_dict()
    colours = strip["layer"][0]["encoding"]["color"]["scale"]
    assert colours["domain"] == ["Raw text", group]
    assert len(set(colours["range"])) == 2
