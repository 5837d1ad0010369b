from itertools import product

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

from nli_core.annotate import parser, parts
from nli_core.annotate.download import find_pipeline
from nli_core.annotate.preparing import prepare

PROSE = "Many people think that cities need fewer cars. They don't agree about buses. "
DENSE = {
    "marks": "a " + ("!" * 99 + " ") * 495,
    "letters": "a " * 25_000,
    "lines": "a\n" * 25_000,
    "emoji": "a " + ("😀" * 99 + " ") * 495,
}


@pytest.fixture(scope="module")
def folder():
    return find_pipeline("en_core_web_sm").folder


@pytest.mark.slow
@pytest.mark.parametrize("preparation", ["none", "plain-1"])
@pytest.mark.parametrize("name", DENSE)
def test_dense_text_is_cut_into_small_parts_and_nothing_is_lost(name, preparation):
    prepared = prepare(DENSE[name], preparation)
    found = parts.cut(prepared)
    assert "".join(part.text for part in found) == prepared.text
    assert max(len("".join(part.text.split())) for part in found) < 2_100


def test_format_1_keeps_the_longest_prose_whole():
    assert len(parts.cut(prepare((PROSE * 700)[:50_000], "none"))) == 1


def test_prose_is_cut_between_sentences():
    found = parts.cut(prepare(PROSE * 600))
    assert len(found) > 4
    assert all(part.text.endswith(("cars. ", "buses. ", "buses.")) for part in found)


def test_parts_join_to_the_parse_of_the_whole(folder, monkeypatch):
    texts = [prepare(f"A “title”\n\n{PROSE}\n\n{PROSE * 3}"), prepare(""), prepare(PROSE)]
    wholes = parser.parse(texts, folder)
    monkeypatch.setattr(parts, "PART_TOKENS", 20)
    monkeypatch.setattr(parser, "PART_TOKENS", 20)
    assert len(parts.cut(texts[0])) > 2
    for joined, whole in zip(parser.parse(texts, folder), wholes, strict=True):
        assert (joined.words, joined.tags, joined.given) == (whole.words, whole.tags, whole.given)
        for name in ("starts", "ends", "heads", "sentences"):
            np.testing.assert_array_equal(getattr(joined, name), getattr(whole, name), strict=True)


@pytest.mark.slow
def test_the_quickly_built_tokenizer_is_the_stored_one(folder):
    ours, stored = parser.load(folder).tokenizer, spacy.load(folder, exclude=["ner"]).tokenizer
    text = " ".join([*stored.rules, PROSE, "(e.g. U.S.-made), http://a.org/b?c=1 2.50€ ok:)..."])
    assert [(t.text, t.norm_) for t in ours(text)] == [(t.text, t.norm_) for t in stored(text)]


@pytest.mark.slow
def test_rules_that_are_looked_up_match_as_in_spacy(folder):
    ours, stored = parser.load(folder), spacy.load(folder, exclude=["ner"])
    rules = stored.get_pipe("attribute_ruler").patterns
    conditions = [token for rule in rules for pattern in rule["patterns"] for token in pattern]

    def named(column):
        values = [one[column] for one in conditions if column in one]
        return sorted(
            {v for one in values for v in ([one] if isinstance(one, str) else one.get("IN", []))}
        )

    # Every word that a rule names, with every tag and relation that one does.
    tokens = [*product([*named("LOWER"), "lamp", " "], named("TAG"))]
    tokens += [("Gon", "VBG"), ("na", "TO"), ("ai", "VBP"), ("n't", "RB")]
    words, tags = map(list, zip(*tokens, strict=True))
    for relation in named("DEP"):
        given = {"words": words, "tags": tags, "deps": [relation] * len(words)}
        found, expected = (
            nlp.get_pipe("attribute_ruler").match(Doc(nlp.vocab, **given)) for nlp in (ours, stored)
        )
        assert sorted(set(found)) == expected
        assert len(expected) > len(words)
