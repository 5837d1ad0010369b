"""A corpus must be in its parser's language. All text here is model-written."""

import pandas as pd
import pytest

from nli_core.annotate.language import require_language
from nli_core.corpus import read_corpus
from tests.corpus.forms import stops

ENGLISH = (
    "I am not agree with this, becouse the peoples in my city has not many time for there hobbys."
)
GERMAN = "Ich habe seit zwei Jahren eine kleine Wohnung in der Stadt, und fahre mit dem Bus hin."
FINNISH = "Olen asunut kaupungissa kaksi vuotta, ja menen joka päivä töihin linja-autolla."


def table(*texts):
    return pd.DataFrame({"text": texts, "l1": "pl"})


@pytest.mark.parametrize("stated", [None, "en"])
def test_most_essays_in_another_language_stop(stated):
    require_language(read_corpus(table(ENGLISH, ENGLISH, GERMAN)), "en", stated)
    corpus = read_corpus(table(ENGLISH, GERMAN, GERMAN))
    with stops("not in English: they look like German.*--language de"):
        require_language(corpus, "en", stated)
    require_language(corpus, "de", "de")


def test_where_no_language_fits_the_users_word_settles_it():
    corpus = read_corpus(table(FINNISH))
    with stops("not in English. Name their language with --language.*--language en"):
        require_language(corpus, "en")
    require_language(corpus, "en", "en")
    require_language(corpus, "fi", "fi")


def test_a_small_corpus_does_not_hide_behind_a_large_one():
    corpus = read_corpus({"large": table(*[ENGLISH] * 9), "small": table(GERMAN)})
    with stops("“small” are not in English"):
        require_language(corpus, "en")


def test_a_minority_in_another_language_is_pointed_out_once():
    corpus = read_corpus(table(*[ENGLISH] * 6, GERMAN, GERMAN))
    for _ in range(2):
        require_language(corpus, "en")
    assert sum("25% of the essays" in note for note in corpus.notes) == 1
