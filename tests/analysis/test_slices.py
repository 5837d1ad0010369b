import numpy as np
import pandas as pd
import pytest

from nli_core.analysis.mistakes.candidates import candidate_slices
from nli_core.analysis.mistakes.kept_columns import natural_order
from nli_core.analysis.mistakes.slices import accuracy_by, findings, rank_slices
from nli_core.summaries.slices import slices_summary
from tests.analysis.planted import LABELS, answered, table


def design(writers, each=1, seed=0):
    random = np.random.default_rng(seed)
    about = {
        "gold": random.choice(LABELS, writers),
        "writer": np.arange(writers),
        "prompt": random.choice(["p1", "p2", "p3"], writers),
        "level": random.choice(["low", "high"], writers),
    }
    columns = {name: np.repeat(values, each) for name, values in about.items()}
    return columns | {"n_tokens": random.integers(5, 400, writers * each)}


def test_accuracy_by_hand():
    rows = table(list("aaaaa"), list("abaab"), level=["high", "High ", "low", "low", None])
    found = accuracy_by(rows, "level")[["value", "n", "accuracy"]]
    assert found.to_numpy().tolist() == [["low", 2, 1], ["high", 2, 0.5], ["(blank)", 1, 0]]
    assert accuracy_by(rows, "prompt").empty


def test_natural_order():
    assert natural_order(pd.Series(["P10", "p2", None, "P1"])) == ["P1", "p2", "P10"]


def ranked(rows, tags=None, **traits):
    measured = pd.DataFrame({"id": rows["id"], "topic": None, **traits})
    return rank_slices(rows, LABELS, candidate_slices(rows, measured, tags))


def noise(size, seed=5):
    """Traits that have nothing to do with the answers."""
    random = np.random.default_rng(seed)
    keys = ("digits", "questions", "commas", "names", "brackets", "colons")
    return {key: random.exponential(size=size) * (random.random(size) < 0.5) for key in keys}


def pulled(rows, members, to="Spanish"):
    return rows.assign(predicted=rows["predicted"].mask(members, to))


def test_the_figures_of_a_pull_are_those_of_pandas():
    capitals = np.arange(400) % 10 == 0
    rows = pulled(answered(chance_right=0.6, **design(400)), np.arange(400) % 20 == 0)
    table = ranked(rows, capitals=capitals * 1.0, **noise(400))
    first, others = table.iloc[0], rows["gold"] != "Spanish"
    shares = (rows["predicted"] == "Spanish")[others].groupby(capitals[others]).mean()
    accuracy = (rows["predicted"] == rows["gold"]).groupby(capitals).mean()
    assert first[["slice", "essays", "writers", "pulled_to"]].tolist() == [
        *("Written in capitals", 40, 40, "Spanish")
    ]
    assert first[["other_share", "share"]].tolist() == pytest.approx(shares.tolist())
    assert first[["other_accuracy", "accuracy"]].tolist() == pytest.approx(accuracy.tolist())
    assert slices_summary(table) == (
        f"Of the non-Spanish essays written in capitals, {shares[True]:.0%} are called Spanish, "
        f"against {shares[False]:.0%} of the rest."
    )
    assert table["q"].is_monotonic_increasing


def test_a_rare_trait_comes_first():
    capitals = np.arange(1000) < 8
    rows = pulled(answered(chance_right=0.8, **design(1000)), capitals)
    found = findings(ranked(rows, capitals=capitals * 1.0, **noise(1000)))
    assert found["slice"].tolist() == ["Written in capitals"]


def test_a_graded_trait_comes_first_and_its_name_gives_its_bound():
    rate = np.random.default_rng(1).uniform(0, 10, 500)
    rows = answered(chance_right=0.9 - 0.07 * rate, **design(500))
    (first,) = findings(ranked(rows, misspellings=rate, **noise(500))).to_dict("records")
    name, bound = first["slice"].removesuffix(" or more per 100 words)").split(" (")
    assert (name, first["effect"]) == ("With many misspellings", "lower accuracy")
    assert first["essays"] == (rate >= float(bound)).sum()


def test_a_trait_of_a_hard_l1_is_no_finding():
    columns = design(1500)
    dutch = columns["gold"] == "Dutch"
    letter = np.random.default_rng(3).random(1500) < np.where(dutch, 0.7, 0.05)
    table = ranked(answered(chance_right=np.where(dutch, 0.2, 0.8), **columns), letter=letter * 1.0)
    row = table.set_index("slice").loc["With a letter's opening"]
    assert row["accuracy"] < row["other_accuracy"] - 0.3
    assert row["accuracy"] == pytest.approx(row["expected_accuracy"], abs=0.06)
    assert findings(table).empty


def test_a_trait_that_only_goes_with_the_cause_is_explained_by_it():
    place = np.arange(1200)
    capitals, exclaims, letter = place < 100, (place >= 30) & (place < 160), place >= 1100
    rows = answered(chance_right=0.8, **design(1200))
    rows = pulled(pulled(rows, capitals), letter & (place % 2 == 0), "Dutch")
    table = ranked(rows, capitals=capitals * 1.0, exclamations=exclaims * 1.0, letter=letter * 1.0)
    assert findings(table)["slice"].tolist() == ["Written in capitals", "With a letter's opening"]
    echo = table.set_index("slice").loc["With exclamation marks"]
    assert (echo["significant"], echo["explained_by"]) == (True, "Written in capitals")


def test_a_planted_pair_of_conditions_is_the_one_finding():
    columns = design(1500)
    weak = (columns["gold"] == "German") & (columns["prompt"] == "p3")
    found = findings(ranked(answered(chance_right=np.where(weak, 0.1, 0.7), **columns)))
    assert found[["slice", "n"]].to_numpy().tolist() == [["true L1 German, prompt p3", weak.sum()]]


def test_the_essays_with_a_blank_can_be_the_worst_slice():
    blank = np.arange(600) < 100
    rows = answered(chance_right=np.where(blank, 0.1, 0.8), **design(600))
    first = ranked(rows.assign(meta_school=np.where(blank, None, "North"))).iloc[0]
    assert (first["slice"], first["n"]) == ("school (blank)", 100)


def test_short_essays_are_a_slice():
    columns = design(800)
    rows = answered(chance_right=np.where(columns["n_tokens"] < 100, 0.2, 0.7), **columns)
    first = ranked(rows).iloc[0]
    bound = int(first["slice"].removeprefix("Short (").removesuffix(" or fewer tokens)"))
    assert bound == pytest.approx(100, abs=15)
    assert first["n"] == (rows["n_tokens"] <= bound).sum()


def test_tags_are_sliced_but_change_no_other_row():
    rows = answered(chance_right=0.6, **design(300))
    tags = dict.fromkeys(rows["id"][rows["gold"] != rows["predicted"]][:30], ("odd",))
    table = ranked(rows, tags)
    assert table.iloc[0][["slice", "essays", "accuracy"]].tolist() == ["Tagged “odd”", 30, 0]
    pd.testing.assert_frame_equal(table[1:].reset_index(drop=True), ranked(rows))
    assert findings(table).empty


@pytest.mark.slow
def test_traits_dealt_to_writers_who_differ_raise_no_false_alarms():
    alarms, naive_alarms = 0, 0
    for seed in range(10):
        columns = design(100, each=12, seed=seed)
        skill = np.random.default_rng(seed + 100).beta(0.5, 0.5, 100)[columns["writer"]]
        rows = answered(chance_right=skill, seed=seed + 200, **columns)
        traits = {key: own.repeat(12) for key, own in noise(100, seed + 300).items()}
        alarms += ranked(rows, **traits)["significant"].any()
        naive_alarms += ranked(rows.assign(writer=rows["id"]), **traits)["significant"].any()
    assert (alarms <= 1, naive_alarms) == (True, 10)


@pytest.mark.parametrize("size", [0, 1, 6])
def test_too_few_rows_give_no_slices(size):
    table = ranked(answered(chance_right=0.5, **design(size)))
    assert table.empty and "No slice" in slices_summary(table)
