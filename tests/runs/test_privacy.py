"""What a run without text, and the cache, may hold."""

import json
import os
from dataclasses import asdict

import pandas as pd
import pytest

import nli_core
from nli_core.corpus import Corpus, ReadOptions
from nli_core.errors import L1LensWarning
from nli_core.runs.pseudonyms import pseudonymised
from nli_core.training import add_rankings
from tests.synthetic import make_essays

QUICK = {"models": ["document"], "folds": 2, "rfe": False, "jobs": 1, "progress": False}


@pytest.fixture
def parses(tmp_path, monkeypatch):
    monkeypatch.setattr("nli_core.annotate.cache.cache_dir", lambda: tmp_path / "cache")
    return tmp_path / "cache" / "parses"


@pytest.fixture
def essays():
    made = pd.DataFrame(map(asdict, make_essays(["German", "Polish"], 6, per_writer=2)))
    made = made[["id", "text", "l1", "writer"]]
    made.loc[24] = ["stray", "I typed my name in the wrong box.", "Secret Person", "nobody"]
    return made.assign(
        id="secret-" + made["id"],
        writer=made["writer"] + "@secret.example",
        name="Secret " + made["writer"],
        age=made.index // 2 + 20,
        form=["a", "b"] * 12 + ["a"],
    )


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::nli_core.errors.L1LensWarning")
def test_a_run_without_text_names_nobody_caches_nothing_and_still_works(essays, parses, tmp_path):
    options = ReadOptions(keep_columns=["name", "age", "form"])
    with pytest.warns(L1LensWarning, match="values of name identify people"):
        run = nli_core.train(
            essays, tmp_path / "run", keep_text=False, read_options=options, **QUICK
        )
    assert run.essays["writer"].nunique() == 12
    assert run.essays["meta_age"].tolist() == essays["age"][:24].astype(str).tolist()
    assert set(run.essays["meta_form"]) == {"a", "b"}

    run = add_rankings(run, essays, jobs=1, progress=False)
    answers = essays[:24].assign(predicted=essays["l1"])[["id", "predicted"]][::-1]
    run = nli_core.import_predictions(answers, into=run, name="mine").run
    assert run.predictions("mine").eval("gold == predicted").tolist() == [True] * 24

    tables = [pd.read_parquet(file).to_csv() for file in run.path.glob("*.parquet")]
    assert "secret" not in " ".join([*tables, json.dumps(run.info)]).lower()
    assert not parses.exists()


def test_a_pseudonym_cannot_be_worked_out_on_another_machine(tmp_path, monkeypatch):
    def on(machine):
        monkeypatch.setattr("platformdirs.user_data_path", lambda *_: tmp_path / machine)
        return {essay.writer for essay in pseudonymised(Corpus("c", make_essays())).essays}

    assert on("mine") == on("mine")
    assert on("mine").isdisjoint(on("theirs"))


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_only_its_owner_can_read_the_cache(essays, parses, tmp_path):
    parses.mkdir(parents=True, mode=0o755)  # As an earlier version left it.
    nli_core.train(essays[:24], tmp_path / "run", **QUICK)
    files = [file for file in parses.rglob("*") if file.is_file()]
    assert len(files) == 24
    assert [file for file in [parses, *files] if file.stat().st_mode & 0o077] == []
