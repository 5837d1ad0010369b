from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import CategoricalNB

import nli_core
from nli_core.analysis.audit.prompt_leak import prompt_leak
from nli_core.analysis.mistakes.kept_columns import kept_columns
from nli_core.corpus import read_corpus
from nli_core.summaries.audit import audit, audit_summary, check_columns, check_prompts
from tests.analysis.planted import LABELS, answered, write_run
from tests.synthetic import make_essays, write_csv


@pytest.fixture
def clean():
    """The parts of a run with nothing wrong: 4 L1s of 30 writers, two essays each."""
    random = np.random.default_rng(0)
    writer = np.repeat(np.arange(120), 2)
    rows = answered(
        np.array(LABELS)[writer // 30],
        0.6,
        seed=1,  # With the prompts' seed, the wrong answers would follow the prompts.
        writer=[f"w{number}" for number in writer],
        fold=writer % 5,
        prompt=random.choice(["p1", "p2", "p3"], 240),
    )
    words = random.integers(500, size=(240, 40))
    texts = rows[["id"]].assign(text=[" ".join(f"x{w}" for w in row) for row in words])
    markers = pd.DataFrame({"l1": np.repeat(LABELS, 120), "rank": np.tile(np.arange(1, 121), 4)})
    markers = markers.assign(family="word", feature="town", is_name=markers["rank"] > 99)
    markers["examples"] = [np.array([f"e{number // 120 * 60}"]) for number in range(480)]
    return {"rows": rows, "texts": texts, "markers": markers}


@pytest.fixture
def checked(clean, tmp_path):
    numbers = count()

    def run(models=None, **info):
        tables = {name: rows for name, rows in clean.items() if name != "rows"}
        models = dict.fromkeys(["ensemble", "content-free"], clean["rows"]) | dict(models or {})
        made = write_run(tmp_path / str(next(numbers)), models, tables=tables, **info)
        return {check.key: check for check in audit(made)}

    return run


def only_warning(checks):
    (warning,) = (check for check in checks.values() if check.status == "warning")
    assert warning.remedy
    return warning


def test_a_clean_run_raises_no_warning(checked):
    checks = checked()
    assert [check.status for check in checks.values()] == ["clear"] * 7
    assert audit_summary(list(checks.values())) == "No warning from 7 checks."


def test_a_planted_prompt(clean, checked):
    clean["rows"].loc[:44, "prompt"] = "only Dutch"
    warning = only_warning(checked())
    assert warning.key == "prompt"
    assert "(p ≤ 0.001)" in warning.summary
    assert warning.table.iloc[0].tolist() == ["only Dutch", 45, "Dutch", 1, 0.25]


def test_holding_out_prompts_settles_the_leak_and_explains_the_folds(clean, checked):
    clean["rows"].loc[:44, "prompt"] = "only Dutch"
    clean["rows"]["fold"] = pd.factorize(clean["rows"]["prompt"])[0]
    assert {check.status for check in checked(settings={"group_by": "prompt"}).values()} == {
        "clear"
    }


def test_a_planted_near_copy(clean, checked):
    clean["texts"].loc[202, "text"] = clean["texts"].loc[0, "text"] + " and one more thought"
    warning = only_warning(checked())
    assert warning.key == "duplicates"
    assert warning.table["id"].tolist() == ["e0", "e202"]
    assert list(warning.figures.values()) == [2, 1, 2, 1]


def test_stored_duplicates_serve_a_run_without_text(clean, checked):
    del clean["texts"]
    clean["duplicates"] = pd.DataFrame({"id_a": ["e0"], "id_b": ["e1"], "similarity": [0.8]})
    warning = only_warning(checked())
    assert (warning.key, warning.figures["held_out_with_copy"]) == ("duplicates", 0)


def test_a_planted_writer_on_both_sides(clean, checked):
    clean["rows"].loc[0, "fold"] = -1
    assert only_warning(checked()).table["writer"].tolist() == ["w0"]


def test_shared_writers_that_training_dropped(checked):
    checks = checked(evaluation={"kind": "split", "shared_writers": 3, "dropped_essays": 7})
    assert only_warning(checks).figures == {"shared_writers": 3, "dropped_essays": 7}


def test_without_writers_nothing_is_called_clear(clean, checked):
    clean["rows"]["writer"] = clean["rows"]["id"]
    check = checked()["writers"]
    assert check.status == "cannot be checked" and "not checked" in check.summary


def test_a_corpus_that_is_known_to_have_one_essay_a_writer_is_clear(clean, checked):
    clean["rows"]["writer"] = clean["rows"]["id"]
    for corpus in ({"writers_known": True}, {"layout": "kupa-keys"}):
        assert checked(corpus=corpus)["writers"].status == "clear"


def test_a_planted_class_of_many_essays_by_few_writers(clean, checked):
    rows = clean["rows"]
    rows.loc[:59, "writer"] = "busy" + rows.loc[:59, "fold"].astype(str)
    assert "Dutch (5)" in only_warning(checked()).summary


def test_planted_names(clean, checked):
    clean["markers"].loc[240:259, ["feature", "is_name"]] = ["Milano", True]
    warning = only_warning(checked())
    assert warning.figures == {"share": 24 / 400, "highest_share": 0.21}
    assert "Italian has the most, 21%, such as “Milano”" in warning.summary


@pytest.mark.parametrize(
    ("text", "expected"), [("I love Torino, Torino and Pretoria.", "“Torino”"), (None, "“Storia”")]
)
def test_pieces_of_names_are_shown_as_whole_words(clean, checked, text, expected):
    markers = clean["markers"].assign(is_name=False)
    pieces = [("char", "tori"), ("char", " Ital"), ("char", "qqq"), ("pos-lemma", "ADP+rome")]
    markers.loc[240:243, ["family", "feature", "is_name"]] = [(*one, True) for one in pieces]
    markers.loc[0, "feature"] = "la Storia"
    clean["markers"] = markers
    clean["texts"].loc[120, "text"] = text
    if text is None:
        del clean["texts"]
    assert f"such as {expected}, “Italian” and “Rome”." in checked()["names"].summary


@pytest.mark.parametrize(("right", "status"), [(0.25, "warning"), (0.8, "clear")])
def test_the_distance_of_content_free_is_reported(clean, checked, right, status):
    rows = clean["rows"]
    models = {
        name: rows.assign(predicted=answered(rows["gold"], chance)["predicted"])
        for name, chance in (("ensemble", 0.95), ("content-free", right))
    }
    whole, free = (f1_score(m["gold"], m["predicted"], average="macro") for m in models.values())
    check = checked(models)["topic"]
    assert (check.status, check.figures["difference"]) == (status, pytest.approx(free - whole))
    assert f"{min((whole - free) / (whole - 0.25), 1):.0%} of the lead over" in check.summary


def test_a_kept_column_that_follows_the_l1_is_named(clean):
    essays, writer = clean["rows"], np.arange(240) // 2
    ages = np.random.default_rng(1).integers(18, 60, 120)[writer]
    essays = essays.assign(meta_age=ages.astype(str), meta_email=essays["writer"])
    assert check_columns(essays, kept_columns(essays)).status == "clear"
    essays["meta_teacher"] = np.where(essays["gold"] == "Dutch", "Ms A", None)
    check = check_columns(essays, kept_columns(essays))
    assert (check.status, list(check.table["column"])) == ("warning", ["age", "teacher"])
    assert "“teacher” alone" in check.summary
    assert "“age”" not in check.summary


def test_a_stray_essay_does_not_hide_that_an_l1_comes_from_one_corpus(clean, checked):
    essays = clean["rows"].assign(checksum="", meta_corpus=["a", "a", "b", "b"] * 60)
    clean["essays"] = essays
    assert [check.status for check in checked().values()] == ["clear"] * 8
    essays.loc[1:59, "meta_corpus"] = "b"
    warning = only_warning(checked())
    assert "almost all their essays in one corpus: Dutch from b." in warning.summary
    assert warning.table.iloc[0].tolist() == ["Dutch", 1, 59]


def test_what_cannot_be_checked_says_why(clean, checked):
    del clean["texts"], clean["markers"]
    clean["rows"] = clean["rows"].assign(prompt=None, fold=0)
    checks = checked(evaluation={"kind": "imported"})
    made = [key for key, check in checks.items() if check.status != "cannot be checked"]
    assert made == ["classes", "topic", "slices"]
    assert "no prompts" in checks["prompt"].summary
    assert "4 more cannot be made" in audit_summary(list(checks.values()))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::nli_core.errors.L1LensWarning")
def test_training_on_a_corpus_with_every_fault_shows_them_all(tmp_path):
    homes = {"German": "Berlin, Germany", "Italian": "Milan, Italy", "Spanish": "Madrid, Spain"}
    essays = [
        replace(
            essay,
            text=f"I come from {homes[essay.l1]}. {essay.text}",
            prompt=f"for {essay.l1}",
            split="train" if number % 3 else "test",
        )
        for number, essay in enumerate(make_essays(tuple(homes), writers=15))
    ]
    essays[1] = replace(essays[1], writer=essays[0].writer)
    essays[4] = replace(essays[4], text=essays[3].text + " The end.")
    corpus = write_csv(tmp_path / "faulty.csv", essays)
    options = {"models": ["document"], "rfe": False, "jobs": 1, "progress": False}
    checks = audit(nli_core.train(corpus, tmp_path / "run", **options))
    warned = {check.key for check in checks if check.status == "warning"}
    assert warned == {"prompt", "duplicates", "writers", "classes", "names"}
    assert checks[1].figures["crossing_copies"] == 1


@pytest.mark.slow
def test_a_trained_run_is_warned_of_its_size_and_its_planted_words(tiny_run):
    assert [check.key for check in audit(tiny_run) if check.status != "clear"] == [
        "classes",
        "topic",
    ]


def test_the_guess_scores_as_naive_bayes_with_equal_priors_does():
    random = np.random.default_rng(0)
    gold = random.choice(4, 3000, p=[0.55, 0.25, 0.1, 0.1])
    prompt = np.where(random.random(3000) < 0.4, gold, random.integers(4, size=3000))
    folds = PredefinedSplit(np.arange(3000) % 5)
    guesses = cross_val_predict(CategoricalNB(fit_prior=False), prompt[:, None], gold, cv=folds)
    leak = prompt_leak(pd.DataFrame({"gold": gold, "prompt": prompt, "writer": range(3000)}))
    assert leak.macro_f1 == pytest.approx(f1_score(gold, guesses, average="macro"))
    assert leak.p == 1 / (1 + leak.permutations)


@pytest.mark.slow
def test_writers_who_keep_to_one_prompt_are_no_leak():
    statuses = []
    for seed in range(15):
        random = np.random.default_rng(seed)
        writers = {"gold": random.choice(LABELS, 80), "prompt": random.integers(20, size=80)}
        essays = pd.DataFrame(writers).reset_index(names="writer")
        statuses.append(check_prompts(essays.loc[essays.index.repeat(8)]).status)
    assert statuses.count("clear") >= 14


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("file", "status"),
    [("merlin-text-v1.2-german.zip", "warning"), ("KUPA-KEYS-META.csv", "clear")],
)
def test_merlins_tasks_leak_and_kupa_keys_prompts_do_not(real_corpus, file, status):
    path = real_corpus(file)
    rows = [(essay.writer, essay.l1, essay.prompt) for essay in read_corpus(path).essays]
    essays = pd.DataFrame(rows, columns=["writer", "gold", "prompt"])
    essays = essays[essays.groupby("gold")["gold"].transform("size") >= 30]
    assert check_prompts(essays).status == status
