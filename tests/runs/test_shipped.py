"""The shipped run, and the real corpora."""

import csv
import shutil
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, recall_score

import nli_core
from nli_core.analysis.confidence.calibration import expected_calibration_error
from nli_core.analysis.scores.metrics import summary
from nli_core.errors import L1LensWarning
from nli_core.summaries.audit import audit

KUPA = "KUPA-KEYS-META.csv"


def macro_f1(run, model):
    rows = run.predictions(model)
    return f1_score(rows["gold"], rows["predicted"], average="macro")


def test_the_shipped_run_meets_its_targets():
    run = nli_core.load_run()
    assert (len(run.essays), len(run.labels)) == (853, 8)
    document = run.predictions("document")
    assert macro_f1(run, "document") >= 0.30
    assert recall_score(document["gold"], document["predicted"], average=None).min() > 0
    assert macro_f1(run, "ensemble") > max(macro_f1(run, m) for m in ("document", "baseline-chars"))
    assert expected_calibration_error(run.predictions("ensemble"), run.labels) <= 0.06
    assert run.rankings.groupby(["task", "bin"]).size().tolist() == [100] * 800


def test_the_shipped_run_is_small_credited_and_holds_no_text():
    run = nli_core.load_run()
    assert sum(file.stat().st_size for file in run.path.iterdir()) < 30_000_000
    assert run.table("texts") is None
    notice = (run.path / "NOTICE.md").read_text(encoding="utf-8")
    assert "Velentzas" in notice and "CC BY-NC-SA 4.0" in notice


@pytest.mark.corpus
def test_essays_are_joined_back_by_id_and_checksum(real_corpus, tmp_path, monkeypatch):
    source = real_corpus(KUPA)
    monkeypatch.setenv("L1LENS_CORPORA", str(tmp_path))
    monkeypatch.setenv("L1LENS_CACHE", str(tmp_path / "cache"))
    run = nli_core.load_run()
    assert run.texts() == {}
    shutil.copyfile(source, tmp_path / KUPA)
    assert len(run.texts()) == 853

    with source.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    edited = next(row for row in rows if row["id"] in run.texts())
    edited["answer"] += " Edited."
    with (tmp_path / KUPA).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(edited))
        writer.writeheader()
        writer.writerows(rows)
    assert set(run.texts()) - set(nli_core.load_run().texts()) == {edited["id"]}


@pytest.mark.corpus
@pytest.mark.slow
def test_the_shipped_weights_fit_the_essays_that_they_were_trained_on(real_corpus):
    """An SVM with this many features fits its training essays, also those that it gets wrong when
    they are held out. It no longer would if today's features differed from the stored weights'."""
    real_corpus(KUPA)
    run = nli_core.load_run()
    rows = run.predictions("ensemble")
    errors = rows[rows["gold"] != rows["predicted"]].drop_duplicates("gold")
    assert len(errors) == 8
    for essay, gold in zip(errors["id"], errors["gold"], strict=True):
        score = run.score(run.texts()[essay], as_essay=False)
        for model in ("ensemble", "document", "stacked"):
            assert score.verdicts[model].probabilities[gold] > 0.6


@pytest.mark.corpus
@pytest.mark.release
def test_this_version_reproduces_a_shipped_prediction(real_corpus):
    """Fails when a change to features or training has left the shipped run out of date."""
    real_corpus(KUPA)
    run = nli_core.load_run()
    for model in ("ensemble", "document"):
        essay = run.essays["id"].iloc[0]
        again = run.explain_held_out(essay, model=model, refit=True)
        assert again.score == pytest.approx(
            run.explain_held_out(essay, model=model).score, abs=0.02
        )


def on_merlin(real_corpus, out, **options):
    with warnings.catch_warnings(action="ignore", category=L1LensWarning):
        merlin = real_corpus("merlin-text-v1.2-german.zip")
        return nli_core.train(merlin, out, rfe=False, progress=False, **options)


@pytest.mark.corpus
@pytest.mark.release
def test_the_models_keep_their_order_on_merlin_over_three_seeds(real_corpus, tmp_path):
    models = ["ensemble", "document", "baseline-words"]
    runs = [
        on_merlin(real_corpus, tmp_path / str(seed), models=models, min_essays=30, seed=seed)
        for seed in range(3)
    ]
    scores = pd.DataFrame([{model: macro_f1(run, model) for model in models} for run in runs])
    # The model card's means are 0.39, 0.38 and 0.33, and one seed's score varies by about 0.01.
    assert (scores["ensemble"] > scores["baseline-words"]).all()
    gains = scores.mean() - scores["baseline-words"].mean()
    assert gains["ensemble"] > gains["document"] > 0.03
    assert scores["ensemble"].mean() > 0.37


@pytest.mark.corpus
@pytest.mark.slow
def test_merlin_trains_in_german_and_its_task_leak_is_found(real_corpus, tmp_path):
    """The one training on real essays that every run of the tests makes."""
    options = {"models": ["ensemble"], "min_essays": 30, "folds": 2, "jobs": 1}
    run = on_merlin(real_corpus, tmp_path / "run", **options)
    assert (len(run.essays), len(run.labels)) == (606, 9)
    assert summary(run.predictions("ensemble"))["macro_f1_low"] > 2 / 9  # Twice chance.
    score = run.score(
        "Liebe Anna, ich wohne jetzt in einer kleinen Stadt. Kommst du mich besuchen?"
    )
    assert len(score.sentences) == 2 and np.isclose(sum(score.probabilities.values()), 1)
    assert not any("does not look like" in warning for warning in score.warnings)
    assert next(check for check in audit(run) if check.key == "prompt").status == "warning"
