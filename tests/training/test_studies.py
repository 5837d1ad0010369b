import random
import shutil

import numpy as np
import pytest

import nli_core
from nli_core import L1LensError
from nli_core.corpus import Corpus, Essay
from nli_core.fitting.folds import assign_folds, make_plan, restrict_training
from nli_core.fitting.settings import Settings
from nli_core.runs.rows import essay_table
from nli_core.training import add_studies
from nli_core.training.studies import _samples
from tests.analysis.planted import LABELS, answered, write_run
from tests.release.test_formats import FIXTURES
from tests.synthetic import SIGNALS, make_essays, sentence

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def few_changed_essays():
    """The study of changes has tests of its own, and would take most of the time here."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("nli_core.training.change_study._MOST_ESSAYS", 8)
        yield


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    """Two essays a writer, of four sentences, in which only the third may give the L1 away."""
    rng, essays = random.Random(0), []
    for number in range(128):
        writer = number // 2
        l1 = list(SIGNALS)[writer % 4]
        word = SIGNALS[l1] if number % 2 else None
        text = " ".join(sentence(rng, opener) for opener in (None, None, word, None))
        essays.append(Essay(str(number), text, l1, f"w{writer}"))
    out = tmp_path_factory.mktemp("studies") / "run"
    options = {"models": ["ensemble"], "folds": 4, "jobs": 1, "progress": False}
    nli_core.train(Corpus("generated", essays), out, **options)
    return add_studies(out, jobs=1, progress=False)


def answers(run, study, setting):
    table = run.table("studies")
    return table[(table["study"] == study) & (table["setting"] == setting)]


def accuracy(run, study, setting):
    rows = answers(run, study, setting)
    return (rows["gold"] == rows["predicted"]).mean()


def assert_reproduces(run):
    own = run.predictions("ensemble")[["id", "gold", "predicted"]].to_numpy().tolist()
    for setting in (("ablation", "all"), ("size", "100")):
        assert answers(run, *setting)[["id", "gold", "predicted"]].to_numpy().tolist() == own


def test_the_whole_settings_are_the_runs_own_predictions(studied):
    assert list(studied.table("studies"))[:5] == ["study", "setting", "id", "gold", "predicted"]
    assert_reproduces(studied)
    assert accuracy(studied, "length", "first:4") == accuracy(studied, "ablation", "all")


def test_ablation_finds_the_group_with_the_signal(studied):
    assert accuracy(studied, "ablation", "only:Raw text") > 0.5
    assert accuracy(studied, "ablation", "only:Syntactic") < 0.37


def test_a_cut_essay_shows_nothing_of_its_rest_and_pooling_shows_all(studied):
    assert (
        accuracy(studied, "length", "first:2") < 0.37 < 0.5 < accuracy(studied, "length", "first:4")
    )
    assert sorted(answers(studied, "length", "writer")["id"]) == sorted(
        set(studied.essays["writer"])
    )
    # Half the essays have no clue, so on single essays the best to expect is 0.625.
    assert accuracy(studied, "length", "writer") > 0.7


def test_samples_are_nested_stratified_and_keep_the_held_out_essays():
    essays = essay_table(make_essays(writers=40, per_writer=2))
    essays["fold"] = assign_folds(essays, Settings())
    folds, smaller = make_plan(essays, Settings()).held_out, np.zeros(len(essays), bool)
    for (_, sample), writers in zip(_samples(essays, folds, 0), (5, 10, 20), strict=True):
        assert not (smaller & ~sample).any()
        assert essays[sample].groupby("gold").size().tolist() == [2 * writers] * 4
        for fold, own in zip(folds, restrict_training(folds, sample), strict=True):
            assert (own.split.test == fold.split.test).all()
            assert essays[own.split.train].groupby("gold").size().tolist() == [8 * writers // 5] * 4
            assert not any((split.train & ~own.split.train).any() for split in own.inner)
        smaller = sample


def test_format_1_is_studied_and_an_interruption_harms_nothing(tmp_path):
    path = shutil.copytree(FIXTURES / "format-1", tmp_path / "run")
    before = {file.name: file.read_bytes() for file in path.iterdir()}

    def stop(stage, done, total):
        if stage == "Ablation" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        add_studies(path, jobs=1, progress=stop)
    assert {file.name: file.read_bytes() for file in path.iterdir()} == before
    assert [file.name for file in tmp_path.iterdir()] == ["run"]
    run = add_studies(path, jobs=1, progress=False)
    assert run.info["format"] == 1
    assert_reproduces(run)


def test_a_run_without_the_ensemble_is_refused(tmp_path):
    run = write_run(tmp_path / "run", {"document": answered(LABELS, 1)})
    with pytest.raises(L1LensError, match="among its models"):
        add_studies(run, progress=False)
