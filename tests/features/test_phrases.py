import pytest

from nli_core.features.catalogue import FAMILIES, Family, describe, kind_of

CASES = [
    ("char", "oweve", "the letters “oweve”", "word choice"),
    ("char", "ing ", "a word that ends with “ing”", "word choice"),
    ("char", " ,", "a space before a comma", "punctuation"),
    ("char", "  ", "two spaces", "punctuation"),
    ("char", "r,\nA", "the characters “…r, [a line break] A…”", "punctuation"),
    ("word", "do n't", "the phrase “don't”", "word choice"),
    ("word", ", that", "a comma before “that”", "punctuation"),
    ("word", "in ▯", "the phrase “in [name]”", "word choice"),
    ("lemma", "i think", "the phrase “I think” in any form", "word choice"),
    ("function", "to about", "the function words “to … about”", "grammar"),
    ("etymology", "Old-French", "a word that comes from Old French", "word choice"),
    ("pos", "DET ADJ", "the sequence determiner (the) + adjective (big)", "grammar"),
    ("pos-lemma", "ADP+our", "preposition (in) before “our”", "grammar"),
    ("dep-linear", "relcl", "any relative clause (a man [who sings])", "grammar"),
    ("dep-linear", "oa", "any oa", "grammar"),
    (
        "dep-path",
        "dobj > det",
        "any determiner ([the] house) under direct object (drink [tea])",
        "grammar",
    ),
    (
        "dep-subtree",
        "[neg] dobj",
        "the negation (is [not]) in the group negation + direct object",
        "grammar",
    ),
    ("skeleton", "i VBD", "the sequence “I” + past-tense verb (wrote)", "grammar"),
    ("frame", ", JJ", "the sequence comma + adjective (useful)", "punctuation"),
    ("spelling", "nn for n", "a spelling unlike the word list’s, with “nn” for “n”", "spelling"),
    (
        "spelling",
        "vowel left out",
        "a spelling unlike the word list’s, with a vowel left out",
        "spelling",
    ),
    ("habit", "a , ", "a space before a comma, in typing like “word ,”", "punctuation"),
    ("habit", "a,a ", "no space after a comma, in typing like “word,word”", "punctuation"),
    ("habit", ".  ", "a full stop followed by two spaces", "punctuation"),
    ("habit", "aa'a a ", "typing like “word'word word”", "punctuation"),
    ("measure", "mean word length", "mean word length", "other"),
]


@pytest.mark.parametrize(("family", "feature", "words", "kind"), CASES)
def test_a_feature_in_plain_words(family, feature, words, kind):
    assert (describe(family, feature), kind_of(family, feature)) == (words, kind)


def test_examples_can_be_left_out():
    assert describe("pos", "DET ADJ", examples=False) == "the sequence determiner + adjective"


def test_a_family_of_ones_own_needs_only_the_first_fields(monkeypatch):
    monkeypatch.setitem(FAMILIES, "rhyme", Family("Rhymes", "Other", "the rhyme {}"))
    assert (describe("rhyme", "-ay"), kind_of("rhyme", "-ay")) == ("the rhyme -ay", "other")
    assert describe("not here", "x") == "x"
