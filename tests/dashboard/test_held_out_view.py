import math
import threading
from pathlib import Path

import pandas as pd
import pytest

from nli_core import train
from nli_core.formatting.notation import signed
from nli_core.run import load_run
from tests.dashboard.components import column, drawn, pick, without, words
from tests.synthetic import SIGNALS

pytestmark = pytest.mark.slow


def essay(run, essay_id, model, sentence=None, marks=(), among=None):
    from dashboard.components.held_out import held_out

    held_out(run, essay_id, model, sentence, marks, among)


def when_done(app):
    """The page once its work in the background has ended, as the browser would ask for it."""
    while app.get("progress"):
        _, tasks = app.session_state["private"]["tasks"]
        assert all(task.is_done(within=120) for task in tasks.values())
        assert not app.run().exception, app.exception[0].stack_trace
    return app


def tab(app, name):
    app.query_params["item_tab"] = name
    assert not app.run().exception, app.exception[0].stack_trace
    return when_done(app)


def marked(reader, kind):
    parts = [part for run in reader["runs"] for part in run.get("parts", [run])]
    return [part["text"] for part in parts if kind in part.get("kind", "")]


def surest(run, model="ensemble"):
    return run.predictions(model).nlargest(1, "confidence")["id"].iloc[0]


def explained_score(app):
    return float(words(app).split("add up to **")[1].split("**")[0].replace("−", "-"))


def gifts(app):
    return [row["gives"] for row in drawn(app, "Each sentence")["rows"]]


def against_the_truth(run, essay_id):
    """What each sentence gives to the answer: beyond the true L1, where that is another."""
    score, gold = run.held_out(essay_id), run.essays.set_index("id").at[essay_id, "gold"]
    return [
        signed(one.evidence[score.predicted] - one.evidence[gold] * (gold != score.predicted), 2)
        for one in score.sentences
    ]


def test_an_essay_opens_with_verdicts_evidence_reasons_and_marks(show, tiny_run):
    essay_id = surest(tiny_run)
    app, score = (
        show(essay, tiny_run, essay_id, "ensemble", None, [(2, 7)]),
        tiny_run.held_out(essay_id),
    )
    verdicts = drawn(app, "Every model")
    shown = dict(zip(column(verdicts, "Model"), column(verdicts, "Taken for"), strict=True))
    assert shown == {m: v.predicted for m, v in score.verdicts.items() if "stacked-" not in m}
    assert gifts(tab(app, "Sentences")) == against_the_truth(tiny_run, essay_id)
    tab(app, "Marks and reasons")
    assert (
        SIGNALS[score.predicted].lower() in drawn(app, "Reasons")["reasons"][0]["pattern"].lower()
    )
    parts = drawn(app, "The essay")["runs"][0]["parts"]
    assert [part["text"] for part in parts if part.get("kind") == "ring"] == [score.text[2:7]]


def test_the_words_show_at_once_and_in_full_after_the_refit(show, tiny_run, monkeypatch):
    run, essay_id, may_fit = load_run(tiny_run.path), surest(tiny_run), threading.Event()
    fit = run.fold_models.get

    def held_back(*given, **named):
        may_fit.wait(60)
        return fit(*given, **named)

    monkeypatch.setattr(run.fold_models, "get", held_back)
    app = show(essay, run, essay_id, "document")
    at_first = drawn(app, "The contributions in the text")
    assert app.get("progress") and drawn(app, "The training essays") is None and not app.toggle
    may_fit.set()
    in_full = drawn(when_done(app), "The contributions in the text")

    for reader, refit in ((at_first, False), (in_full, True)):
        found = run.explain_held_out(essay_id, model="document", refit=refit)
        start, end, _ = max(found.highlights, key=lambda one: one[2])
        tinted = [one["text"] for one in reader["runs"] if one.get("kind") == "for"]
        assert run.texts()[essay_id][start:end] in tinted
    assert at_first != in_full and "**document** finds" in words(app)


def test_a_training_essay_opens_with_the_shared_wording_ringed(open_page, tiny_run):
    essay_id = surest(tiny_run)
    app = when_done(open_page("errors", tiny_run, result="All", item=essay_id))
    expected = tiny_run.influences(essay_id)
    table, first = drawn(app, "The training essays"), expected.iloc[0]
    assert column(table, "Training essay") == list(expected["id"])
    assert column(table, "Its L1") == list(expected["gold"])
    reader = drawn(pick(app, "The training essays", first["id"]), "The essay")
    assert "".join(run["text"] for run in reader["runs"]) == tiny_run.texts()[first["id"]]
    ringed = "".join(marked(reader, "ring")).lower()
    assert first["shared"] and all(phrase.lower() in ringed for phrase in first["shared"])


def test_the_url_holds_the_model_the_sentence_and_the_pair(show, tiny_run):
    essay_id = surest(tiny_run)
    score = tiny_run.held_out(essay_id, "document")
    first, last = score.ranked[0], score.ranked[-1]
    query = {"item_model": "document", "item_sentence": "2", "for": last, "against": first}
    app = show(essay, tiny_run, essay_id, "ensemble", item_tab="Sentences", **query)
    assert drawn(app, "Every model")["selected"] == "document"
    assert drawn(app, "The essay")["selected"] == 1
    assert gifts(app) == [signed(s.evidence[last] - s.evidence[first], 2) for s in score.sentences]


def test_a_wrong_sentence_is_explained_against_the_truth(show, tiny_run):
    row = tiny_run.predictions("sentence").query("gold != predicted").iloc[0]
    app = show(essay, tiny_run, row["id"], "sentence", int(row["index"]))
    verdict = drawn(app, "Every model")
    assert (column(verdict, "Model"), column(verdict, "Taken for")) == (
        ["sentence"],
        [row["predicted"]],
    )
    expected = math.log(row[f"p_{row['predicted']}"] / row[f"p_{row['gold']}"])
    assert explained_score(app) == pytest.approx(expected, abs=2e-3)
    shown = "".join(run["text"] for run in drawn(app, "The contributions in the text")["runs"])
    assert shown == tiny_run.texts()[row["id"]][row["start"] : row["end"]]
    reasons = words(tab(app, "Marks and reasons"))
    assert f"goes with {row['predicted']} rather than {row['gold']}" in reasons


def test_on_a_large_run_another_pair_waits_for_the_refit_button(show, tiny_run, monkeypatch):
    monkeypatch.setattr("dashboard.components.fold_source.LARGEST_UNASKED_REFIT", 5)
    score = tiny_run.held_out(essay_id := surest(tiny_run))
    last = score.ranked[-1]
    app = show(essay, tiny_run, essay_id, "ensemble", **{"for": last})
    assert drawn(app, "The strongest features") is None
    when_done(app.button(key="refit").click().run())
    expected = math.log(score.probabilities[last] / score.probabilities[score.predicted])
    assert explained_score(app) == pytest.approx(expected, abs=2e-3)
    assert not [button for button in app.button if "Refit" in button.label]


def test_format_1_gets_its_evidence_from_a_refit(show):
    run = load_run(Path(__file__).parents[1] / "fixtures" / "format-1")
    score = run.held_out(essay_id := surest(run))
    assert not score.baseline
    app = when_done(show(essay, run, essay_id, "ensemble", item_tab="Sentences"))
    total = sum(float(gift.replace("−", "-")) for gift in gifts(app))
    logits = {label: math.log(p) for label, p in score.probabilities.items()}
    baseline = run.explainer.with_evidence(essay_id).baseline[score.predicted]
    centred = logits[score.predicted] - sum(logits.values()) / len(logits)
    assert baseline + total == pytest.approx(centred, abs=0.1)


def test_a_shared_server_does_not_refit_a_large_run(show, tiny_run, address, monkeypatch):
    monkeypatch.setattr("dashboard.components.waiting.LARGEST_SHARED_REFIT", 5)
    address("0.0.0.0")  # Only the setting that the page reads; nothing listens.
    app = show(essay, tiny_run, surest(tiny_run), "ensemble")
    assert not app.get("progress") and drawn(app, "The training essays") is None
    assert "turned off on a shared server" in words(app)


def test_answers_can_be_chosen_again_among_some_l1s(show, tiny_run):
    score = tiny_run.held_out(essay_id := surest(tiny_run))
    app = show(
        essay, tiny_run, essay_id, "ensemble", None, (), score.ranked[1:], item_tab="Sentences"
    )
    assert column(drawn(app, "Every model"), "Taken for")[0] == score.ranked[1]
    assert [one["name"] for one in drawn(app, "Each sentence")["labels"]] == score.ranked[1:]
    assert "chosen again" in words(app)


def test_without_text_the_scores_and_features_still_show(show, tiny_run, tmp_path):
    run = without(tiny_run, tmp_path, "texts")
    app = show(essay, run, essay_id := surest(run), "ensemble")
    assert len(drawn(app, "The strongest features")["rows"]) == 10
    assert words(app).count("saved without its essays") == 1
    assert drawn(app, "The contributions in the text") is None
    assert len(gifts(tab(app, "Sentences"))) == (run.sentences["id"] == essay_id).sum()


def test_predictions_alone_show_the_text_and_say_what_is_missing(show, tiny_run, tmp_path):
    tables = ("sentences", "other_sentences", "explanations", "evidence")
    run = without(tiny_run, tmp_path, *tables, sentence_models=[])
    app = show(essay, run, essay_id := surest(run), "ensemble")
    assert drawn(app, "The essay")["runs"] == [{"text": run.texts()[essay_id]}]
    assert "no explanations" in words(app)


def test_without_a_sentence_model_the_evidence_still_shows(show, tiny_corpus, tmp_path):
    run = train(tiny_corpus, tmp_path / "run", models=["ensemble"], rfe=False, progress=False)
    essay_id = surest(run)
    app = show(essay, run, essay_id, "ensemble", item_sentence="1")
    assert "For the whole essay" in words(app)
    assert gifts(tab(app, "Sentences")) == against_the_truth(run, essay_id)
    assert "no sentence model" in words(app)


def test_a_language_models_words_are_shown_as_text(show, tiny_run, monkeypatch):
    run, essay_id, said = load_run(tiny_run.path), surest(tiny_run), "**Polish**, <b>surely</b> $x$"
    row = {"model": "ensemble", "id": essay_id, "status": "cut off", "rationale": said}
    answers, table = pd.DataFrame([row | {"response": None}]), run.table
    monkeypatch.setattr(run, "table", lambda name: answers if name == "answers" else table(name))
    app = show(essay, run, essay_id, "ensemble")
    assert [text.value for text in app.text] == [said] and "cut off" in words(app)
