"""Nothing about a held-out essay, or its writer, may reach the model that predicts it."""

import random
from dataclasses import replace
from itertools import cycle, product

import numpy as np
import pandas as pd
import pytest

import nli_core
from nli_core.corpus import Corpus, Essay
from nli_core.errors import L1LensWarning
from nli_core.fitting.settings import Settings
from nli_core.training.essays import select_essays
from tests.synthetic import SIGNALS, essay_text, make_essays

pytestmark = pytest.mark.filterwarnings("ignore::nli_core.errors.L1LensWarning")


def train(essays, out, models=("document",), **options):
    usual = {"folds": 2, "rfe": False, "jobs": 1, "progress": False}
    return nli_core.train(Corpus("generated", essays), out, models=models, **usual | options)


# One model of each kind: of sentences, of several views, of the paper, and a stack.
KINDS = ["sentence", "ensemble", "document", "stacked"]


def accuracies(run):
    rows = {model: run.predictions(model) for model in [*run.models, *run.sentence_models]}
    return pd.Series({model: (own.gold == own.predicted).mean() for model, own in rows.items()})


@pytest.fixture(scope="module")
def clear_essays():
    return make_essays(writers=30, strength=0.9)


@pytest.mark.slow
def test_a_planted_signal_is_found(clear_essays, tmp_path):
    assert accuracies(train(clear_essays, tmp_path / "run", KINDS)).min() > 0.8


@pytest.mark.slow
def test_shuffled_labels_score_at_chance(clear_essays, tmp_path):
    labels = [essay.l1 for essay in clear_essays]
    random.Random(0).shuffle(labels)
    essays = [replace(essay, l1=l1) for essay, l1 in zip(clear_essays, labels, strict=True)]
    # Chance is 0.25, and its standard error with 120 essays is 0.04.
    assert accuracies(train(essays, tmp_path / "run", KINDS, folds=4)).between(0.10, 0.37).all()


@pytest.mark.slow
def test_a_writers_signature_does_not_leak(tmp_path):
    rng, essays = random.Random(1), []
    for writer in range(48):
        l1 = rng.choice(list(SIGNALS))
        signature = "".join(rng.choices("bcdfgklmnprstvz", k=9)).title()
        for _ in range(4):
            essays.append(Essay(str(len(essays)), essay_text(rng, [signature], 3), l1, str(writer)))
    # The paper's preset keeps the features of a single writer, so only the folds stand in the way.
    options = {"preset": "paper", "min_essays": 1, "folds": 4}
    assert (
        accuracies(train(essays, tmp_path / "grouped", ["stacked", "document"], **options)).max()
        < 0.42
    )
    anonymous = [replace(essay, writer=essay.id) for essay in essays]
    assert accuracies(train(anonymous, tmp_path / "leaking", **options))["document"] > 0.8


@pytest.mark.slow
def test_a_test_essay_depends_on_no_other_test_essay(tmp_path):
    essays = [
        replace(essay, split=["train", "train", "dev", "test"][number % 4])
        for number, essay in enumerate(make_essays())
    ]
    rng, kept = random.Random(0), essays[3].id
    changed = [
        replace(e, text=essay_text(rng, ["Indeed", "Zanzibar"], 12), l1="Polish", prompt="P9")
        if e.split == "test" and e.id != kept
        else e
        for e in essays
    ]
    first, second = train(essays, tmp_path / "a", KINDS), train(changed, tmp_path / "b", KINDS)
    assert set(first.documents["id"]) == {essay.id for essay in essays if essay.split == "test"}
    for table in ("documents", "sentences"):
        a, b = (
            run.table(table).query("id == @kept", local_dict={"kept": kept})
            for run in (first, second)
        )
        np.testing.assert_allclose(a.filter(like="p_"), b.filter(like="p_"), atol=1e-4)


@pytest.mark.slow
def test_writers_on_both_sides_of_a_given_split_leave_training(tmp_path):
    essays = [
        replace(essay, split="test" if number % 12 == 0 else "train")
        for number, essay in enumerate(make_essays(["German", "Polish"], 12, per_writer=2))
    ]
    with pytest.warns(L1LensWarning, match="both sides"):
        run = train(essays, tmp_path / "run", ["ensemble"])
    assert run.info["evaluation"] == {"kind": "split", "shared_writers": 4, "dropped_essays": 4}
    assert run.essays.groupby("writer")["fold"].nunique().max() == 1


def repeated(essays, every):
    """Some essays again, by other writers and for other prompts. Half have a sentence more."""
    return [
        replace(e, id=f"again {e.id}", writer=f"again {e.id}", prompt="P1", text=e.text + more)
        for e, more in zip(essays[::every], cycle(["", " So."]))
    ]


@pytest.mark.parametrize("group_by", ["writer", "prompt"])
@pytest.mark.parametrize("folds", [2, 3, 5])
def test_every_split_of_a_plan_keeps_writers_and_copies_apart(group_by, folds):
    made = make_essays(per_writer=2)
    settings = Settings(folds=folds, group_by=group_by)
    chosen = select_essays(Corpus("c", made + repeated(made, 3)), settings)
    essays, plan = chosen.table.assign(text=chosen.table["id"].str[-4:]), chosen.plan
    assert (sum(fold.split.test for fold in plan.held_out) == 1).all()
    assert group_by == "prompt" or essays.groupby("text")["fold"].nunique().max() == 1
    for fold in [*plan.held_out, plan.last]:
        for split, column in product([fold.split, *fold.inner], ["writer", "text"]):
            assert not set(essays[column][split.train]) & set(essays[column][split.test])
            assert not (split.train & ~fold.split.train).any()
        assert (sum(split.test for split in fold.inner)[fold.split.train] == 1).all()
        assert not set(essays[group_by][fold.split.train]) & set(essays[group_by][fold.split.test])


def test_a_stock_answer_does_not_chain_all_writers_into_one_fold():
    essays = make_essays(per_writer=3)
    essays[::3] = [replace(essay, text="I do not know what to write.") for essay in essays[::3]]
    chosen = select_essays(Corpus("c", essays), Settings())
    assert chosen.table["fold"].value_counts().tolist() == [36] * 5
    for fold in chosen.plan.held_out:
        assert (fold.split.train.sum(), fold.split.train[::3].sum()) == (96, 0)


@pytest.mark.slow
def test_repeating_a_corpus_does_not_lift_its_score(tmp_path):
    essays = make_essays(writers=20, strength=0)
    run = train(essays + repeated(essays, 1), tmp_path / "run", preset="paper")
    # Chance is 0.25, and its standard error with 80 different essays is 0.05.
    assert accuracies(run)["document"] < 0.38
    assert all(len({i[-4:] for i in a} & {i[-4:] for i in b}) == 0 for a, b in run.splits())


def test_copies_that_cross_a_given_split_are_counted_and_leave_training():
    essays = [replace(e, split="train" if n % 3 else "test") for n, e in enumerate(make_essays())]
    again = [replace(essay, split="train") for essay in repeated(essays, 12)]
    chosen = select_essays(Corpus("c", essays + again), Settings())
    assert (chosen.essays, chosen.evaluation["crossing_copies"]) == (essays, 5)
    assert "cross the split for 5 test essays" in chosen.notes[0]


@pytest.mark.slow
def test_holding_out_prompts_removes_a_topic_leak(tmp_path):
    rng, essays = random.Random(0), []
    for prompt in range(24):
        topic = "".join(rng.choices("bcdfgklmnprstvz", k=9)).title()
        for _ in range(4):
            name, l1 = str(len(essays)), list(SIGNALS)[prompt % 4]
            essays.append(Essay(name, essay_text(rng, [topic], 3), l1, name, f"P{prompt}"))
    assert accuracies(train(essays, tmp_path / "a", folds=5))["document"] > 0.8
    assert accuracies(train(essays, tmp_path / "b", folds=5, group_by="prompt"))["document"] < 0.45


@pytest.mark.slow
def test_masking_names_hides_them_in_training_and_in_scoring(tmp_path):
    rng, homes = random.Random(0), {"German": "Germany", "Polish": "Poland", "Greek": "Greece"}
    essays = [
        Essay(f"{l1}{n}", essay_text(rng, [f"In {home}"], 3), l1, f"{l1}{n}")
        for l1, home in homes.items()
        for n in range(20)
    ]
    plain, masked = train(essays, tmp_path / "a"), train(essays, tmp_path / "b", mask_names=True)
    assert accuracies(plain)["document"] > 0.9
    assert accuracies(masked)["document"] < 0.55
    assert plain.table("markers").query("rank <= 5")["is_name"].mean() > 0.8
    texts = [f"In {home}, a student likes the old book." for home in ("Poland", "Germany")]
    assert masked.score(texts[0]).verdicts == masked.score(texts[1]).verdicts
    assert [plain.score(text).predicted for text in texts] == ["Polish", "German"]
