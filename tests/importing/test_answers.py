"""Answers, labels and probabilities as other programs write them."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nli_core import L1LensError, import_predictions, load_run
from nli_core.analysis.scores import metrics
from nli_core.corpus.labels import LabelMap
from nli_core.errors import render_message
from nli_core.importing import ImportOptions, report
from nli_core.importing.answers import read_answer
from nli_core.importing.spellings import Spellings
from nli_core.runs.writing import amended_run
from nli_core.schema import OUTSIDE

FILES = Path(__file__).parents[1] / "fixtures" / "predictions"
NUMBERED = {"LABEL_0": "German", "LABEL_1": "Spanish", "LABEL_2": "Polish"}


@pytest.fixture
def make(tmp_path):
    def make_(source, labels=None, **arguments):
        table = FILES / source if isinstance(source, str) else pd.DataFrame(source)
        arguments = arguments or {"out": tmp_path / "new"}
        return import_predictions(table, options=ImportOptions(labels=labels), **arguments)

    return make_


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["floats", "prefixed", "sentences", "bare-probabilities", "no-ids"]
)
def test_files_as_programs_write_them(make, name):
    imported = make(f"{name}.csv")
    rows = imported.run.predictions(name)
    assert (len(rows), metrics.accuracy(rows), imported.problems) == (12, 0.75, {})
    if name == "sentences":
        assert imported.notes[0].startswith("12 answers named exactly one of the labels")
    if name == "bare-probabilities":
        np.testing.assert_allclose(rows["p_Spanish"][:3], [0.2, 0.6, 0.2])
    if name == "no-ids":
        assert list(rows["id"]) == [str(number) for number in range(1, 13)]


def test_most_answers_outside_the_labels_stop_the_import(make, tmp_path):
    with pytest.raises(L1LensError, match=r"12 of the 12 answers.*LABEL_0") as stop:
        make("numbered.csv")
    assert "--label OLD=NEW" in render_message(stop.value, "command", str)
    found = {one.typed: one.label for one in stop.value.found_labels}
    assert (found["LABEL_0"], found["German"]) == (OUTSIDE, "German")
    assert not (tmp_path / "new").exists()
    assert metrics.accuracy(make("numbered.csv", NUMBERED).run.documents) == 0.75


def test_gold_labels_that_read_better_as_countries_stop_it(make):
    table = {"gold": ["UK", "German"] * 2, "predicted": ["UK", "UK", "German", "German"]}
    with pytest.raises(L1LensError, match="United Kingdom, or Ukrainian"):
        make(table)
    assert make(table, {"UK": "English"}).run.labels == ["English", "German"]


def test_one_unreadable_model_among_several_stops_it_too(make):
    table = {"model": [*"aabbcc"], "gold": ["de", "fr"] * 3, "predicted": [*["de"] * 4, "0", "1"]}
    with pytest.raises(L1LensError, match="2 of the 2 answers of “c”"):
        make(table)
    run = make(table, {"0": OUTSIDE, "1": OUTSIDE}).run
    assert run.predictions("c")[["id", "predicted"]].to_numpy().tolist() == [
        ["1", OUTSIDE],
        ["2", OUTSIDE],
    ]


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("It needs polish, but I would say German.", "German"),
        ("my guess is polish", "Polish"),
        ("Probably Swiss German, I think", "Swiss German"),
        ('{"l1": "deu"}', "German"),
        ("German or Polish", None),
        ("It is not German.", None),
        ("Germanic, from Germany", None),
        ("1 of those", None),
        ("I think so.", None),
        ("Answer: so", "Somali"),
        ("The essay is German.", None),
        ("Answer: 1", "1"),
        ("['LABEL_1']", "1"),
        ("1,0", "1"),
        ("1.000000e+00", "1"),
        ("１", "1"),
        ("1.5", None),
    ],
)
def test_what_an_answer_names(answer, label):
    known = Spellings(["1", "German", "Polish", "Somali", "Swiss German"], LabelMap(None))
    assert read_answer(answer, known).label == label


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("<think>German, surely.</think>Polish", "Polish"),
        ("German? No, the articles.\n</think>\n\n**Polish**", "Polish"),
        ("<think>Start with German. Answer: German", "cut off"),
        ("<think>German it is.</think>", "cut off"),
        ('{"rationale": "Typical of German writers, who', "cut off"),
        ('{"l1": "Polish", "rationale": "Unlike German writers, who', "Polish"),
        ('Here you are: {"rationale": "Answer: German", "l1": "pl"} Enjoy.', "Polish"),
        ('{"rationale": "Close to German.", "l1": "Dutch"}', "not listed"),
        ('{"rationale": "It may be German.", "l1": null}', "no answer"),
        ('{"rationale": "It is German."}', "no answer"),
        ('{"language": "English", "nativeLanguage": "German"}', "German"),
        ('{"result": {"origin": "Polish", "why": "not German"}}', "Polish"),
        ("{'reason': 'not German', 'label': 'Polish'}", "Polish"),
        ("Language: English\nNative language: German", "German"),
        ("Candidates: German, Polish.\n\n**Final answer:** Polish (not German)", "Polish"),
        ("## Answer\n\nPolish\n\nGerman came second.", "Polish"),
        ("German fits less well. <answer>Polish</answer>", "Polish"),
        (r"Either German or Polish, so $\boxed{\text{Polish}}$", "Polish"),
        ("Answer: German or Polish", "no answer"),
        ("Answer: Dutch\nIt resembles German.", "not listed"),
        ("Polish. The writer's English lacks articles, unlike a German's.", "Polish"),
        ("Polish - German writers would use articles", "Polish"),
        ("Dutch. It is close to German.", "not listed"),
        ("The writer's English suggests Polish rather than German.", "no answer"),
        ("The L1 is probably Polish, because German has articles.", "Polish"),
        ("It could be German. Yet articles are missing. Therefore, Polish.", "Polish"),
        ("Articles are missing. This points to Polish.", "no answer"),
        ("The writer is a native English speaker.", "English"),
        ("The writer's English is too good to tell.", "no answer"),
        ("I cannot determine this. Some errors suggest German.", "no answer"),
        ("Let me go through them, starting with German. The use of the", "cut off"),
        ("The first language is probably German, but the articles are", "cut off"),
        ("Thinking...\nThe answer is German? No.\n...done thinking.\n\nPolish", "Polish"),
        ("Prediction: Polish\nAlternative answer: German", "Polish"),
        ("Answer: Polish\nOne might think the answer is German.", "Polish"),
        ("The native language of the author is Polish. German is also likely.", "Polish"),
        ("The writer is likely a **Polish** speaker.\n- Commas suggest German.", "Polish"),
        ("At first the language seems German. However, the articles point to Polish.", "no answer"),
        ("I cannot tell with certainty. However, it is most likely Polish.", "Polish"),
        ("A non-native English speaker, most likely German.", "no answer"),
        ("Polish, although German is possible.", "Polish"),
        ("B. Polish\n\nGerman writers keep articles.", "Polish"),
        ("1. Polish (60%)\n2. German (40%)", "no answer"),
        ('{"language": "English", "l1_guess": "Polish"}', "Polish"),
        ("The L1 is probably Polish. My second guess would be German.", "Polish"),
        ("The native language is Polish. Overall, German word order is absent.", "Polish"),
        ("L1: Polish\nConclusion: the errors differ from German ones", "Polish"),
        ("I think it is Polish. A native English speaker would use articles.", "Polish"),
        ("Polish: English articles are missing", "Polish"),
        ("", "no answer"),
        ("Based on the spelling, grammar, and style, the writer's L1 is **Polish**.", "Polish"),
        ("The most likely native language (L1) of the writer is:\n\n**Polish**", "Polish"),
        ("I cannot be sure, but the first language appears to be Polish.", "Polish"),
        ("We can rule out German. The answer is Polish.", "Polish"),
        ("Candidates:\n- German\n- Polish\n\nSo the L1 is Polish rather than German.", "Polish"),
        ("Articles are missing.\n\nPolish", "Polish"),
        ("**Answer**: Polish (confidence: 80%)", "Polish"),
        ("The writer is a native speaker of Polish.", "Polish"),
        ("I would say Polish.", "Polish"),
        ("Polish speaker", "Polish"),
        ("The answer is (B) Polish", "Polish"),
        ("Polish: 80%", "Polish"),
        ("Polish. No articles are used.", "Polish"),
        ("<b>The L1 is Polish.</b>&nbsp;", "Polish"),
        ("\x1b[32mAnswer: Polish\x1b[0m", "Polish"),
        ("The essay was most likely written by a native Polish speaker.", "Polish"),
        ("Predicted L1 - Polish", "Polish"),
    ],
)
def test_only_a_stated_answer_counts(reply, expected):
    answer = read_answer(reply, Spellings(["English", "German", "Polish"], LabelMap(None)))
    assert (answer.label or answer.status) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "We can rule out Polish.",
        "Definitely not a native Polish speaker.",
        "This is unlikely to be Polish.",
        "Polish can be excluded.",
        "Anything but Polish.",
        "I doubt that the L1 is Polish.",
        "I don't think the writer's first language is Polish.",
        "It would be wrong to say the answer is Polish.",
        "The L1 is probably not Polish.",
        "The writer is no Polish speaker.",
        "If the L1 is Polish, articles would be missing.",
        "Is it Polish?",
        "Polish? No.",
        "Polish: 0%",
        "Polish. No, that cannot be right.",
        "Polish: ruled out",
        "Polish - does not fit",
        "Polish (unlikely)",
        "Ruled out:\n- Polish",
        "Which can be ruled out? Polish.",
        "Least likely L1: Polish",
        "Wrong answer: Polish",
        "Answer: not Polish",
        "Answer: Polish is unlikely",
        "Answer: Polish, German",
        "Answer: Polish (or German)",
        "The L1 is Polish. On reflection, no.\nFinal answer: unknown",
        "The essay is about Polish food.",
        '{"ruled_out": "Polish"}',
        '{"l1": "anything except Polish"}',
        "<answer>not Polish</answer>",
    ],
)
def test_a_language_that_is_only_mentioned_is_no_answer(reply):
    answer = read_answer(reply, Spellings(["English", "German", "Polish"], LabelMap(None)))
    assert (answer.label, answer.status) == (None, "no answer")


@pytest.mark.parametrize(
    "name", ["thinking", "thinking-cut-off", "json-with-reason", "explained", "denials"]
)
def test_replies_as_language_models_write_them(make, name):
    imported = make(f"{name}.jsonl")
    assert metrics.accuracy(imported.run.predictions(name)) == 0.75
    cut = "3 answers gave no label and counted as wrong: 3 ended before the answer"
    assert any(cut in note for note in imported.notes) == (name == "thinking-cut-off")


@pytest.mark.parametrize("header", ["logit_{}", "{}_logits", "logprob[{}]", "score_{}", "{}"])
def test_logits_become_probabilities(make, header):
    both, odds = ["de", "fr"], np.log(3)
    logits = {header.format("de"): [odds, -1], header.format("fr"): [0, odds - 1]}
    imported = make({"id": [1, 2], "gold": both, "predicted": both} | logits)
    np.testing.assert_allclose(imported.run.documents["p_German"], [0.75, 0.25])
    assert "softmax" in imported.notes[0]


def test_labels_map_gold_answers_and_probabilities_and_leave_rows_out(make):
    table = {
        "id": [*"abc"],
        "gold": ["pt-BR", "pt-PT", "en"],
        "predicted": ["0", "pt-PT", "0"],
        "p_0": [0.9, 0.3, 0.5],
        "p_pt-PT": [0.1, 0.7, 0.5],
    }
    imported = make(table, {"pt-BR": "pt-BR", "pt-PT": "pt-PT", "0": "pt-BR", "en": "", "x": "y"})
    rows = imported.run.predictions("imported")
    assert list(rows["gold"]) == list(rows["predicted"]) == ["pt-BR", "pt-PT"]
    np.testing.assert_allclose(rows["p_pt-BR"], [0.9, 0.3])
    assert imported.problems == {report.MAPPED_AWAY: ["c"]}
    assert "No label is typed as “x”" in imported.notes[0]
    again = make(rows[["id", "gold", "predicted"]], into=imported.run, name="again")
    assert (again.problems, metrics.accuracy(again.run.predictions("again"))) == ({}, 1)


@pytest.mark.parametrize(
    ("german", "french", "kept", "note"),
    [([2.5, 1], [0.1, 3], False, "not taken as"), ([0.1, 0.9], [0.9, 0.1], True, "likeliest")],
)
def test_doubtful_columns_named_for_labels(make, german, french, kept, note):
    both = ["de", "fr"]
    imported = make({"id": [1, 2], "gold": both, "predicted": both, "de": german, "fr": french})
    assert list(imported.run.documents["p_German"].notna()) == [kept] * 2
    assert note in imported.notes[0]


def test_decorated_gold_labels_are_no_new_l1s_and_a_stray_one_is_pointed_out(make):
    gold = ["**German**", "<b>German</b>&nbsp;", "\x1b[32mGerman\x1b[0m", *["fr"] * 3, "12"]
    imported = make({"id": [*"abcdef", "Total"], "gold": gold, "predicted": "de"})
    assert imported.run.labels == ["12", "French", "German"]
    assert imported.notes[0].startswith("Only one essay has the gold label “12”")


def test_rows_without_ids_are_not_paired_with_a_runs_essays(make):
    run = make("no-ids.csv").run
    with pytest.raises(L1LensError, match="essay's id"):
        make("no-ids.csv", into=run, name="again")


def test_what_is_no_table_is_refused(tmp_path):
    with pytest.raises(L1LensError, match="cannot be read from a list"):
        import_predictions(["German"], out=tmp_path / "new")


@pytest.mark.slow
def test_an_estimators_predictions_join_a_run_and_leave_the_rest_alone(tiny_run, tmp_path):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    path = shutil.copytree(tiny_run.path, tmp_path / "own")
    with amended_run(path) as draft:
        study = tiny_run.essays[["id", "gold"]].assign(study="size", setting="100", predicted="x")
        draft.table("studies", study)
        draft.info["studies"] = {"model": "ensemble", "writers": {"100": 9.0}}
    run = load_run(path)
    studies, essay = run.info["studies"], run.held_out("e000")
    frame = run.evaluate(make_pipeline(TfidfVectorizer(), MultinomialNB()))
    import_predictions(frame, into=run, name="bayes")
    import_predictions(run.sentences[["id", "index", "predicted"]], into=run, name="lines")

    pd.testing.assert_frame_equal(run.predictions("bayes")[frame.columns], frame, check_dtype=False)
    assert (run.sentence_model, run.info["studies"]) == ("sentence-ensemble", studies)
    assert run.table("studies").to_dict() == study.to_dict()
    after = run.held_out("e000")
    assert (after.sentences, after.baseline) == (essay.sentences, essay.baseline)
    assert set(after.sentences[0].evidence) == set(run.labels)


@pytest.mark.slow
def test_the_command_lists_its_options_without_pandas():
    script = "import sys; import nli_core.cli.app; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
