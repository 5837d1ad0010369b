import logging
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import nli_core
from nli_core import L1LensError
from nli_core.annotate import parser
from nli_core.corpus import Corpus
from nli_core.errors import L1LensWarning
from nli_core.runs.parses import parser_of
from nli_core.scoring.transfer import score_corpus
from tests.synthetic import SIGNALS, make_essays

pytestmark = pytest.mark.slow

ESSAY = make_essays(seed=7)[0].text


def test_each_sentence_is_scored_by_its_own_signal(tiny_run):
    text = " ".join(f"{word}, my friend likes the old book." for word in SIGNALS.values())
    assert [sentence.predicted for sentence in tiny_run.score(text).sentences] == list(SIGNALS)


def test_offsets_index_the_text_as_given_and_line_endings_change_no_score(tiny_run):
    text = "\ufeff  I like 😀 <script>$x$ **a lot**.\r\n\r\nשלום is a word.\r\nWe stop here. "
    score = tiny_run.score(text)
    assert all(text[one.start : one.end] == one.text for one in score.sentences)
    assert "".join("".join(one.text for one in score.sentences).split()) == "".join(
        text[1:].split()
    )
    assert score.verdicts == tiny_run.score(text[1:].replace("\r\n", "\n")).verdicts


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "empty"), (" \r\n", "empty"), ("123 ... 😀", "no words"), ("a " * 25_001, "50,000")],
    ids=["empty", "blank", "symbols", "long"],
)
def test_unscorable_text_is_refused(tiny_run, text, message):
    with pytest.raises(L1LensError, match=message):
        tiny_run.score(text)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (ESSAY, None),
        ("I like it.", "very short"),
        (" ".join([ESSAY] * 6), "far longer"),
        (
            "Ich wohne seit drei Jahren in einer kleinen Stadt am Meer. " * 5,
            "not look like English",
        ),
        ("Creo que no es posible vivir en una ciudad sin un coche. " * 5, "not look like English"),
        ("我认为学习外语非常重要。" * 20, "not look like English"),
    ],
    ids=["usual", "short", "long", "German", "Spanish", "Chinese"],
)
def test_warnings(tiny_run, text, warning):
    found = tiny_run.score(text).warnings
    assert warning in " ".join(found) if warning else not found


def test_scoring_writes_logs_and_remembers_nothing(tiny_run, private_cache, monkeypatch, caplog):
    tiny_run.score(ESSAY)
    folders = (private_cache, tiny_run.path)
    before = {file: file.stat().st_mtime_ns for top in folders for file in top.rglob("*")}
    written, watching = [], [True]

    def audit(event, arguments):
        if watching and event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            written.append(arguments[0])

    sys.addaudithook(audit)
    with caplog.at_level(logging.DEBUG):
        tiny_run.score("My secrets are called Quibblewort.")
        tiny_run.explain("My secret is called Quibblewort.")
    Path(os.devnull).write_text("")  # The hook does see a write.
    watching.clear()
    assert written == [os.devnull]
    assert before == {file: file.stat().st_mtime_ns for top in folders for file in top.rglob("*")}
    assert "Quibblewort" not in caplog.text
    nlp = parser.load(parser_of(tiny_run).folder)
    assert "Quibblewort" not in nlp.vocab.strings
    assert "secret" not in str(nlp.get_pipe("lemmatizer").cache)


def test_threads_get_their_own_results(tiny_run):
    texts = [essay.text for essay in make_essays(writers=5, seed=3)]
    with ThreadPoolExecutor(10) as pool:
        together = list(pool.map(nli_core.load_run(tiny_run.path).score, texts))
    assert together == [tiny_run.score(text) for text in texts]


def test_browsing_loads_no_parser_and_scoring_no_compiler(tiny_run):
    program = (
        "import sys, nli_core\n"
        "run = nli_core.load_run(sys.argv[1]); run.predictions('document')\n"
        "assert not {'spacy', 'numba', 'streamlit'} & set(sys.modules)\n"
        "run.score('A short one.'); run.explain('A short one.'); run.explain_held_out('e000')\n"
        "assert 'spacy' in sys.modules and not {'numba', 'streamlit'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program, tiny_run.path]).returncode == 0


def test_stored_weights_reproduce_training_for_a_test_set(tmp_path):
    """The last fit predicted the test set, so only quantising separates the two routes."""
    essays = [
        replace(essay, split="test" if number % 3 == 0 else "train")
        for number, essay in enumerate(make_essays(writers=24))
    ]
    run = nli_core.train(Corpus("c", essays), tmp_path / "run", rfe=False, progress=False)
    scores = [run.score(essay.text, as_essay=False) for essay in essays if essay.split == "test"]
    routes = {name: [score.verdicts[name] for score in scores] for name in run.scoring_models}
    routes["sentence-ensemble"] = [sentence for score in scores for sentence in score.sentences]
    for name, verdicts in routes.items():
        stored = run.predictions(name, prompt_withheld=True)
        pasted = [list(verdict.probabilities.values()) for verdict in verdicts]
        np.testing.assert_allclose(pasted, stored.filter(like="p_"), atol=0.005)
    with_prompt = run.predictions("document").filter(like="p_")
    assert not with_prompt.equals(
        run.predictions("document", prompt_withheld=True).filter(like="p_")
    )


def test_scoring_a_corpus_makes_a_run_of_unseen_writers_only(tiny_run, tmp_path):
    new = [replace(e, id=f"n{e.id}", writer=f"n{e.id}") for e in make_essays(writers=5, seed=9)]
    trained = make_essays()
    extra = [
        replace(new[0], id="x1", l1="Greek"),
        replace(trained[0], id="x2", writer="renamed"),
        replace(new[1], id="x3", writer=trained[1].writer),
    ]
    with pytest.warns(L1LensWarning, match="writer seen in training"):
        run = score_corpus(tiny_run, Corpus("other", new + extra), tmp_path / "r", progress=False)
    skipped = run.info["corpus"]["skipped"]
    assert skipped == {"L1 unknown to the model": 1, "writer seen in training": 2}
    expected = [list(tiny_run.score(essay.text).probabilities.values()) for essay in new]
    np.testing.assert_allclose(run.predictions("ensemble").filter(like="p_"), expected, atol=1e-5)
    assert run.explain_held_out(new[0].id, refit=True).score == pytest.approx(
        run.explain_held_out(new[0].id).score, abs=1e-4
    )
    with pytest.raises(L1LensError, match="No essay can be scored"):
        score_corpus(tiny_run, Corpus("same", trained), tmp_path / "s", progress=False)
