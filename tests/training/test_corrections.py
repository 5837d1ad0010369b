"""Runs on corrected essays. The L1 is planted in the corrections alone; all is model-written."""

import random

import numpy as np
import pandas as pd
import pytest

import nli_core
from nli_core.analysis.features.learner_errors import error_profiles
from nli_core.corpus import ReadOptions
from nli_core.errors import L1LensError, L1LensWarning
from nli_core.models.recipes import choose_recipes

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::nli_core.errors.L1LensWarning")]

NOUNS = [
    "bus",
    "cake",
    "door",
    "field",
    "garden",
    "horse",
    "lamp",
    "letter",
    "river",
    "song",
    "table",
    "window",
]
FIXES = {"Czech": ("saw", "saw the"), "Greek": ("near", "quizzically near"), "Thai": ("I", "I")}
OPTIONS = {"folds": 2, "rfe": False, "jobs": 1, "progress": False}
CORRECTED = ReadOptions(corrected_column="fixed")


def essays():
    """Each essay has four sentences and 24 words, and each sentence one correction or none."""
    rng, rows = random.Random(0), []
    for l1, (old, new) in FIXES.items():
        for _ in range(12):
            lines = ("I saw {} near a {}.".format(*rng.sample(NOUNS, 2)) for _ in range(4))
            text = " ".join(lines)
            rows.append({"l1": l1, "text": text, "fixed": text.replace(old, new)})
    return pd.DataFrame(rows)


def train(table, out, models=("ensemble-edits",), **options):
    return nli_core.train(table, out, models=models, read_options=CORRECTED, **OPTIONS | options)


def accuracy(run, model):
    rows = run.predictions(model)
    return (rows["gold"] == rows["predicted"]).mean()


@pytest.fixture(scope="module")
def run(shared):
    return nli_core.load_run(shared("corrected/run", lambda out: train(essays(), out)))


def test_a_run_stores_each_edit_in_its_place(run):
    edits, texts = run.edits(), run.texts()
    assert list(edits) == ["id", "start", "end", "original", "correction", "type", "code"]
    assert edits["type"].value_counts().to_dict() == {"M:DET": 48, "M:ADV": 48}
    before = {texts[e.id][: e.start].split()[-1] for e in edits.itertuples() if e.type == "M:DET"}
    assert before == {"saw"} and edits["code"].isna().all()
    assert run.essays["corrected"].all() and run.edits_of(run.essays["id"].iloc[-1]) == ()


def test_only_ensemble_edits_sees_the_corrections(run, tmp_path):
    plain = nli_core.train(essays(), tmp_path / "run", models=["ensemble"], **OPTIONS)
    pd.testing.assert_frame_equal(plain.predictions("ensemble"), run.predictions("ensemble"))
    assert accuracy(run, "ensemble") < 0.6 and accuracy(run, "ensemble-edits") > 0.9
    assert plain.edits().empty and list(plain.edits()) == list(run.edits())
    assert not run.counts()[1]["family"].str.startswith("edit").any()


def test_it_scores_no_pasted_text_and_explains_its_essays(run):
    assert list(run.score("I saw river near a lamp.").verdicts) == ["ensemble"]
    with pytest.raises(L1LensError, match="ensemble-edits"):
        run.score("I saw river near a lamp.", "ensemble-edits")
    essay = run.essays["id"].iloc[0]
    stored = run.explain_held_out(essay, model="ensemble-edits")
    again = run.explain_held_out(essay, model="ensemble-edits", refit=True)
    assert again.score == pytest.approx(stored.score, abs=1e-3)
    assert max(stored.families, key=stored.families.get).startswith("edit")


def test_without_text_the_scores_are_the_same_and_no_word_is_kept(run, tmp_path):
    bare = train(essays(), tmp_path / "run", keep_text=False)
    assert bare.edits()[["original", "correction"]].isna().all(axis=None)
    places = ["start", "end", "type"]
    pd.testing.assert_frame_equal(bare.edits()[places], run.edits()[places])
    confidences = (one.predictions("ensemble-edits")["confidence"] for one in (bare, run))
    np.testing.assert_allclose(*confidences, atol=1e-6)

    def quotes(one):
        tables = [pd.read_parquet(file).to_csv() for file in one.path.glob("*.parquet")]
        names = np.load(one.path / "vocabulary.npz")["strings"].tobytes().decode()
        return ["quizzically" in content for content in (" ".join(tables), names)]

    assert (quotes(run), quotes(bare)) == ([True, True], [False, False])


def test_being_corrected_at_all_does_not_give_the_l1_away(tmp_path):
    table = essays()
    table["fixed"] = table["text"].str.replace("saw", "saw the")
    table.loc[table.index[15:], "fixed"] = None
    table.loc[table.index[-3:], "fixed"] = table["text"].str.replace("saw", "saw the")
    with pytest.warns(L1LensWarning, match="25% of each L1"):
        run = train(table, tmp_path / "run")
    assert run.essays.groupby("gold")["edits_seen"].sum().tolist() == [3, 3, 3]
    assert accuracy(run, "ensemble-edits") < 0.6

    # Four in 24 words, however many essays nobody corrected.
    rates = error_profiles(run.edits(), run.essays).query("type == 'M:DET'")
    assert rates["writers"].tolist() == [12, 3, 3]
    np.testing.assert_allclose(rates[["per_1000", "other_per_1000"]], 1000 / 6)


def test_the_profile_finds_the_planted_types_and_none_under_shuffled_labels(run):
    def findings(essays):
        table = error_profiles(run.edits(), essays).query("q < 0.05 and z > 0 and type != '*'")
        return set(zip(table["label"], table["type"], strict=True))

    assert findings(run.essays) == {("Czech", "M:DET"), ("Greek", "M:ADV")}
    shuffles = (
        np.random.default_rng(seed).permutation([*run.essays["gold"]]) for seed in range(10)
    )
    assert sum(bool(findings(run.essays.assign(gold=gold))) for gold in shuffles) <= 1


def test_the_model_is_a_default_only_with_corrections(tmp_path):
    assert "ensemble-edits" in choose_recipes(corrected=True).keys() - choose_recipes().keys()
    with pytest.raises(L1LensError, match="corrected_column"):
        nli_core.train(essays(), tmp_path / "run", models=["ensemble-edits"], **OPTIONS)
