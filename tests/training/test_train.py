import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

import nli_core
from nli_core import L1LensError
from nli_core.corpus import Corpus
from nli_core.errors import L1LensWarning
from nli_core.fitting.matrices import build_matrix, fit_weighting
from nli_core.models.recipes import RECIPES
from nli_core.runs.parses import parse_essays
from nli_core.scoring.refitting import rebuild_dataset
from nli_core.training import add_rankings
from tests.synthetic import SIGNALS, make_essays

pytestmark = pytest.mark.slow

TABLES = ("documents", "sentences", "rankings")


def assert_same(run, other, tables=TABLES, but=()):
    for name in tables:
        a, b = (one.table(name).drop(columns=list(but), errors="ignore") for one in (run, other))
        pd.testing.assert_frame_equal(a, b, check_exact=True)


def test_the_run_has_the_fixed_files_and_columns(tiny_run):
    p = [f"p_{label}" for label in SIGNALS]
    expected = {
        "documents": ["id", "writer", "fold", "model", "gold", "predicted", "n_tokens", *p],
        "sentences": ["id", "index", "start", "end", "n_tokens", "gold", "predicted", *p],
        "rankings": ["task", "rank", "bin", "family", "feature"],
    }
    for name, columns in expected.items():
        assert set(columns) <= set(pq.read_schema(tiny_run.path / f"{name}.parquet").names)
    assert json.loads((tiny_run.path / "run.json").read_text())["format"] == 2
    assert {file.suffix for file in tiny_run.path.iterdir()} == {".json", ".parquet", ".npz"}
    assert tiny_run.documents.groupby("model")["id"].nunique().tolist() == [60] * 11
    np.testing.assert_allclose(tiny_run.documents[p].sum(axis=1), 1)
    tokens = tiny_run.sentences.groupby("id")["n_tokens"].sum()
    assert tokens.to_dict() == tiny_run.essays.set_index("id")["n_tokens"].to_dict()


def test_rankings_and_markers_find_the_planted_words(tiny_run):
    for _, ranked in tiny_run.rankings.groupby("task"):
        assert ranked["rank"].tolist() == list(range(1, len(ranked) + 1))
        assert (ranked["bin"] == (ranked["rank"] - 1) // 100 + 1).all()
    words = tiny_run.rankings.query("task == 'sentence' and family == 'word'").set_index("feature")
    markers = tiny_run.table("markers").query("family == 'word'")
    texts = tiny_run.essays.assign(text=tiny_run.essays["id"].map(tiny_run.texts()))
    for label, word in SIGNALS.items():
        assert words.loc[word, "l1"] == label
        assert words.loc[word, "rank"] < words["rank"].quantile(0.25)
        marker = markers[markers["l1"] == label].iloc[0]
        assert word in marker["feature"]
        users = texts[texts["text"].str.contains(marker["feature"].replace(" ,", ","))]
        assert marker[f"w_{label}"] == (users["gold"] == label).sum()


def train(corpus, out, **options):
    usual = {"models": ["stacked", "document"], "folds": 2, "jobs": 1, "progress": False}
    return nli_core.train(corpus, out, **usual | options)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A corpus, and a run of it with rankings that was made on two threads."""
    corpus = Corpus("generated", make_essays(writers=10))
    return corpus, train(corpus, tmp_path_factory.mktemp("small") / "run", jobs=2)


def test_one_job_no_text_and_a_later_ranking_give_the_same_run(small, tmp_path):
    corpus, whole = small
    run = train(corpus, tmp_path / "run", rfe=False, keep_text=False)
    assert run.rankings is None and not run.texts()
    with pytest.raises(L1LensError, match="pass `corpus`"):
        add_rankings(run.path, progress=False)
    assert_same(add_rankings(run.path, corpus, jobs=1, progress=False), whole, but=["id", "writer"])


def test_an_interrupted_ranking_resumes(small, tmp_path):
    (corpus, whole), steps = small, []

    def watch(stage, done, total):
        if stage == "Ranking document features":
            steps.append(done)
            if len(steps) == 20:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(corpus, tmp_path / "run", progress=watch)
    assert not (tmp_path / "run").exists()
    assert_same(train(corpus, tmp_path / "run", progress=watch), whole)
    assert steps[20] == steps[19] > 0
    assert not list(tmp_path.glob(".*rfe*"))


def test_a_dask_cluster_gives_the_same_predictions_or_says_that_it_is_idle(
    small, tmp_path, monkeypatch
):
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    monkeypatch.setattr("nli_core.annotate.cache.cache_dir", lambda: tmp_path)
    # Over TCP, so that all is pickled, though the workers need not import everything again.
    where = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    cluster = distributed.LocalCluster(n_workers=0, threads_per_worker=1, processes=False, **where)
    options = {"scheduler": cluster.scheduler_address, "rfe": False, "jobs": -1}
    with cluster, distributed.Client(cluster) as client:
        with monkeypatch.context() as patch, pytest.raises(L1LensError, match="has no workers"):
            patch.setattr("nli_core.fitting.workers._WORKER_SECONDS", 0.1)
            train(small[0], tmp_path / "run", **options)
        cluster.scale(2)
        client.wait_for_workers(2)
        with distributed.get_task_stream(client) as log:
            run = train(small[0], tmp_path / "run", **options)
    assert_same(run, small[1], TABLES[:2])
    ran = " ".join(str(task["key"]) for task in log.data)
    assert "_parse_packed" in ran and "_fit_split" in ran


def test_liblinear_agrees_with_the_native_solver(small, tmp_path):
    run = train(small[0], tmp_path / "run", solver="liblinear", rfe=False)
    for model in ("document", "sentence", "stacked"):
        a, b = (one.predictions(model).filter(like="p_").to_numpy() for one in (run, small[1]))
        assert 0 < np.abs(a - b).mean() < 0.005


@pytest.mark.parametrize("at_once", [2**23, 50], ids=["whole", "in parts"])
def test_weighting_matches_scikit_learn_on_the_training_rows(tiny_run, monkeypatch, at_once):
    monkeypatch.setattr("nli_core.fitting.matrices._COUNTS_AT_ONCE", at_once)
    data, plan = rebuild_dataset(tiny_run, parse_essays(tiny_run))
    recipe, split = RECIPES["baseline-words"], plan.held_out[0].split
    train, test = np.flatnonzero(split.train), np.flatnonzero(split.test)
    weighting = fit_weighting(data, recipe, train, data.essays.dense)
    names = [data.vocabulary.name(number)[1] for number in weighting.ids]

    counter = CountVectorizer(token_pattern=r"\w+|\S", lowercase=False, vocabulary=names)
    counts = counter.transform(tiny_run.essays["id"].map(tiny_run.texts()))
    idf = TfidfTransformer().fit(counts[train]).idf_
    expected = normalize(counts[test].log1p() @ sparse.diags(np.sqrt(idf)))
    found = build_matrix(data, recipe, weighting, test, data.essays.dense)
    np.testing.assert_allclose(found.toarray(), expected.toarray(), atol=1e-6)


ESSAYS = make_essays()


@pytest.mark.parametrize(
    ("essays", "options", "message"),
    [
        (ESSAYS[:15], {}, "only one L1, German"),
        (ESSAYS, {"min_essays": 16}, "Lower min_essays"),
        ([replace(e, writer=e.l1) for e in ESSAYS], {}, "too few writers for 5 folds"),
        ([replace(e, prompt=None) for e in ESSAYS], {"group_by": "prompt"}, "prompt_column"),
        (ESSAYS, {"folds": 1}, "folds cannot be 1"),
        (ESSAYS, {"solver": "fast"}, "native or liblinear"),
        (ESSAYS, {"jobs": 0}, "jobs cannot be 0"),
        ([replace(e, text=ESSAYS[0].text) for e in ESSAYS], {}, "no copy of an essay"),
        (ESSAYS, {"language": "de", "spacy_model": "en_core_web_sm"}, "Change language"),
    ],
)
def test_impossible_training_is_refused(essays, options, message, tmp_path):
    with pytest.raises(L1LensError, match=message):
        nli_core.train(Corpus("generated", essays), tmp_path / "run", progress=False, **options)
    assert not (tmp_path / "run").exists()


def test_the_smallest_corpus_trains_and_says_what_it_left_out(tmp_path):
    texts = ["Yes.", "No", "Cats sleep.", "?! a", "Hello"]
    labels = ["A", "A", "B", "B", "C"]
    essays = [replace(e, text=t, l1=l1) for e, t, l1 in zip(ESSAYS, texts, labels, strict=False)]
    with pytest.warns(L1LensWarning, match="too few writers for 2 folds.*C 1"):
        run = nli_core.train(
            Corpus("c", essays), tmp_path / "r", folds=2, min_essays=1, progress=False
        )
    assert run.labels == ["A", "B"] and run.info["corpus"]["small_labels"] == {"C": 1}
    assert sum(run.score("Dogs run.").probabilities.values()) == pytest.approx(1)
