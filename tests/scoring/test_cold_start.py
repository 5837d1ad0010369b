"""What a cold `score` leaves out must not change its answer."""

import gc
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from nli_core.annotate.lexicon import lexicon, package_file
from nli_core.cli.scoring import _collecting_garbage_rarely
from nli_core.corpus.types import text_checksum
from nli_core.features.etymology import _words_of_language
from nli_core.models.calibration import to_probabilities
from nli_core.runs import texts
from nli_core.scoring.scorer import Scorer
from tests.synthetic import make_essays

ESSAY = make_essays(seed=7)[0].text


@pytest.mark.slow
def test_one_model_alone_answers_as_it_does_among_all(tiny_run):
    for model in tiny_run.scoring_models:
        among_all = tiny_run.score(ESSAY, model=model)
        alone = Scorer(tiny_run).score(ESSAY, model, every_model=False)
        assert alone == replace(among_all, verdicts={model: among_all.verdicts[model]})


@pytest.mark.slow
def test_one_model_alone_reads_only_its_own_weights(tiny_run):
    scorer, asked = Scorer(tiny_run), set()
    load = scorer.model
    scorer.model = lambda name: asked.add(name) or load(name)
    scorer.score(ESSAY, "ensemble", every_model=False)
    assert asked == {"ensemble", "sentence-ensemble"}


def test_one_language_is_cut_whole_from_the_etymologies():
    everything = json.loads(package_file("ety", "data/etymologies.json").read_bytes())
    first, *_, last = everything
    for code in (first, "deu", "enm", last):
        words = _words_of_language(code)
        assert {word: json.loads(bytes(words[word])) for word in words} == everything[code]
    assert _words_of_language("") == {}


def test_the_common_words_are_the_300_most_frequent():
    english = lexicon("en")
    ranked = sorted(english.frequencies, key=english.frequencies.get, reverse=True)
    assert english.common == set(ranked[:300])


def test_probabilities_are_scipys():
    logits = np.random.default_rng(0).normal(scale=500, size=(20, 5))
    np.testing.assert_allclose(to_probabilities(logits), softmax(logits, axis=1))


@pytest.mark.parametrize(
    ("separator", "encoding", "is_as_published"),
    [(",", "utf-8", True), (";", "utf-8", False), (",", "utf-16", False)],
)
def test_a_fetched_corpus_is_read_whole_only_if_it_was_saved_again(
    tmp_path, monkeypatch, separator, encoding, is_as_published
):
    wanted = {"a": 'A "café", and\na second line.', "b": "Another essay."}
    cells = ["Not in the run.", " Another essay. ", wanted["a"].replace("\n", "\r\n")]
    table = pd.DataFrame({"answer": cells, "l1": ["Greek", "Polish", "German"]})
    table.to_csv(tmp_path / "copy.csv", sep=separator, encoding=encoding, index=False)
    essays = pd.DataFrame({"id": list(wanted), "checksum": map(text_checksum, wanted.values())})
    if is_as_published:
        monkeypatch.delattr(texts, "join_corpus")
    info = {"corpus": {"fetch_name": "kupa-keys"}, "preparation": "none"}
    assert texts.join_fetched(essays, info, tmp_path / "copy.csv") == wanted


def test_garbage_collection_is_as_usual_after_a_failure():
    usual = gc.get_threshold()
    with pytest.raises(KeyError), _collecting_garbage_rarely():
        assert gc.get_threshold()[0] > usual[0]
        raise KeyError
    gc.unfreeze()
    assert gc.get_threshold() == usual
