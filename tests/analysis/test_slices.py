import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nli_core.analysis.mistakes.kept_columns import natural_order
from nli_core.analysis.mistakes.slices import accuracy_by, worst_slices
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


def test_p_is_fishers_and_q_is_benjamini_hochbergs():
    rows = answered(chance_right=0.5, **design(300))
    found = worst_slices(rows)
    counts = pd.crosstab(rows["prompt"] != "p2", rows["gold"] != rows["predicted"])
    row = found.set_index("slice").loc["prompt p2"]
    assert row["p"] == pytest.approx(stats.fisher_exact(counts, alternative="less").pvalue)
    assert row["rest"] == pytest.approx(counts.iloc[1, 0] / counts.iloc[1].sum())
    assert found["q"].tolist() == pytest.approx(stats.false_discovery_control(found["p"]))


def test_a_planted_pair_of_conditions_comes_first():
    columns = design(1500)
    weak = (columns["gold"] == "German") & (columns["prompt"] == "p3")
    first = worst_slices(answered(chance_right=np.where(weak, 0.1, 0.7), **columns)).iloc[0]
    assert (first["gold"], first["prompt"], first["n"]) == ("German", "p3", weak.sum())
    assert first["significant"]


def test_the_essays_with_a_blank_can_be_the_worst_slice():
    columns = design(600)
    blank = np.arange(600) < 100
    rows = answered(chance_right=np.where(blank, 0.1, 0.8), **columns)
    first = worst_slices(rows.assign(meta_school=np.where(blank, None, "North"))).iloc[0]
    assert (first["slice"], first["meta_school"], first["n"]) == ("school (blank)", "(blank)", 100)


def test_one_hard_l1_is_listed_once():
    columns = design(1500)
    found = worst_slices(
        answered(chance_right=np.where(columns["gold"] == "Dutch", 0.2, 0.7), **columns)
    )
    assert found.loc[found["significant"], "slice"].tolist() == ["true L1 Dutch"]


def test_a_length_slice_gives_its_bounds():
    columns = design(800)
    rows = answered(chance_right=np.where(columns["n_tokens"] < 100, 0.2, 0.7), **columns)
    first = worst_slices(rows).iloc[0]
    assert rows["n_tokens"].between(first["shortest"], first["longest"]).sum() == first["n"]
    assert first["longest"] == pytest.approx(100, abs=15)


@pytest.mark.slow
def test_writers_who_differ_raise_no_false_alarms():
    alarms, naive_alarms = 0, 0
    for seed in range(12):
        columns = design(150, each=20, seed=seed)
        skill = np.random.default_rng(seed + 100).beta(1, 1, 150)[columns["writer"]]
        rows = answered(chance_right=skill, seed=seed + 200, **columns)
        alarms += worst_slices(rows)["significant"].any()
        naive_alarms += worst_slices(rows.assign(writer=rows["id"]))["significant"].any()
    assert (alarms <= 1, naive_alarms) == (True, 12)


@pytest.mark.parametrize("size", [0, 1, 6])
def test_too_few_rows_give_no_slices(size):
    assert worst_slices(answered(chance_right=0.5, **design(size))).empty
