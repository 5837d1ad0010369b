"""Changes tried on a corpus in which the Spanish writers, and only they, write in capitals."""

import random
import shutil

import pandas as pd
import pytest

import nli_core
from nli_core import L1LensError
from nli_core.analysis.scores.changes import NAMED_L1, change_effects, tried_essays
from nli_core.corpus import Corpus, Essay
from nli_core.corpus.types import Correction
from nli_core.summaries.studies import changed_text
from nli_core.training import add_studies
from tests.synthetic import SIGNALS, essay_text

pytestmark = pytest.mark.slow


def planted_corpus():
    """Two essays a writer. The first sixteen are corrected."""
    rng, essays = random.Random(0), []
    for number in range(64):
        writer = number // 2
        l1 = list(SIGNALS)[writer % 4]
        text = essay_text(rng, [None, SIGNALS[l1]] if l1 != "Spanish" else [None], sentences=4)
        text = text.upper() if l1 == "Spanish" else text
        correction = Correction(text.replace(".", " today.", 1)) if number < 16 else None
        essays.append(Essay(f"e{number}", text, l1, f"w{writer}", correction=correction))
    return Corpus("planted", essays)


@pytest.fixture(scope="module")
def planted(shared):
    def make(out):
        options = {"models": ["ensemble"], "folds": 4, "rfe": False, "jobs": 1, "progress": False}
        nli_core.train(planted_corpus(), out, **options)
        add_studies(out, jobs=1, progress=False)

    return nli_core.load_run(shared("runs/capitals", make))


def test_capitals_pull_answers_to_the_l1_in_which_they_were_planted(planted):
    rows = planted.try_change("upper-case")
    assert list(rows)[:5] == ["id", "writer", "gold", "before", "after"]
    others = rows[rows["gold"] != "Spanish"]
    assert (others["before"] == "Spanish").mean() < 0.1
    assert (others["after"] == "Spanish").mean() > 0.9
    assert rows["changed"].tolist() == (rows["gold"] != "Spanish").tolist()
    assert (rows["before"] != rows["after"]).is_monotonic_decreasing
    pd.testing.assert_frame_equal(planted.try_change(str.upper), rows)

    first = rows.iloc[0]
    text = planted.change_text(planted.texts()[first["id"]], "upper-case", first["id"])
    assert planted.score(text, as_essay=first["id"]).predicted == first["after"]


@pytest.mark.parametrize("unseen", ["", "\u200b"], ids=["identity", "scored again"])
def test_the_identity_changes_nothing(planted, unseen):
    rows = planted.try_change(lambda text: text + unseen).set_index("id")
    held_out = planted.predictions("ensemble").set_index("id")["predicted"]
    assert rows["before"].to_dict() == rows["after"].to_dict() == held_out.to_dict()
    assert rows["moved"].max() < 1e-4


def test_the_study_stores_what_try_change_gives_and_says_it_in_a_sentence(planted):
    stored = tried_essays(planted)
    assert set(stored["corrected"]["id"]) == {f"e{number}" for number in range(16)}
    for name in ("name-a-country", "corrected"):
        direct = planted.try_change(name).set_index("id")["after"]
        assert stored[name].set_index("id")["after"].to_dict() == direct.to_dict()
    study = changed_text(planted)
    flips = (stored["upper-case"]["before"] != stored["upper-case"]["after"]).mean()
    assert study.point == (
        f"Written in capitals, {flips:.0%} of essays change their answer, most of them to Spanish"
    )
    table = study.table.set_index("setting")
    assert table.loc["upper-case", "difference_high"] < 0
    assert pd.isna(table.loc["shuffle-sentences", "gainer"])


def test_a_sample_is_of_whole_writers_of_every_l1(planted):
    rows = planted.try_change(lambda text: text, limit=17)
    assert rows.groupby("writer").size().tolist() == [2] * 8
    assert rows.groupby("gold").size().tolist() == [4] * 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([lambda text: 1 / 0], "On essay e0: .* raised ZeroDivisionError"),
        ([lambda text: None], "returned nothing, not text"),
        ([str.split], "returned a list"),
        ([lambda text: " \u200b"], "returned an empty text"),
        ([lambda text: text * 1000], "too long"),
        (["capitals"], "no change “capitals”. Use one of: lower-case"),
        ([3], "a name or a function"),
        (["upper-case", "bert"], "cannot score changed essays"),
        (["upper-case", None, 0], "limit cannot be 0"),
    ],
)
def test_a_bad_change_gets_a_message(planted, arguments, message):
    with pytest.raises(L1LensError, match=message):
        planted.try_change(*arguments)


def test_a_run_without_its_essays_says_how_to_supply_them(planted, tmp_path, monkeypatch):
    run = nli_core.load_run(shutil.copytree(planted.path, tmp_path / "run"))
    monkeypatch.setattr(run, "texts", dict)
    with pytest.raises(L1LensError, match=r"needs the text of every essay.*keep_text"):
        run.try_change("upper-case")
    assert changed_text(run).answer == changed_text(planted).answer


def made_up(before, after, target=None):
    ids = [str(number) for number in range(len(before))]
    answers = {"gold": list(before), "before": list(before), "after": list(after)}
    return pd.DataFrame({"id": ids, "writer": ids, **answers, "changed": True, "target": target})


def test_the_figures_of_a_change_by_hand():
    found = change_effects(made_up("AABBCCCC" * 10, "CCCBCCCA" * 10), list("ABC"))
    assert (found["flips"], found["gainer"], found["gain"]) == (0.5, "C", 0.25)
    assert found["to_gainer"] == 0.75
    assert found["difference"] == pytest.approx((0 + 2 / 3 + 0.6) / 3 - 1)
    assert 0 < found["gain_low"] < 0.25 < found["gain_high"]

    named = change_effects(made_up("AAAB", "BCAB", target="B"), list("ABC"))
    assert (named["gainer"], named["gain"]) == (NAMED_L1, pytest.approx(1 / 3))


def test_flips_in_no_direction_name_no_l1():
    rng, labels = random.Random(0), list("ABCDEFGH")
    trials = [made_up(rng.choices(labels, k=80), rng.choices(labels, k=80)) for _ in range(30)]
    assert sum(change_effects(rows, labels)["gainer"] is not None for rows in trials) <= 3
