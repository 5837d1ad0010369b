import pytest

from nli_core.features.catalogue import FAMILIES, Family, describe

CASES = [
    ("char", "oweve", "the letters “oweve”"),
    ("char", "ing ", "a word that ends with “ing”"),
    ("char", " ,", "a space before a comma"),
    ("char", "  ", "two spaces"),
    ("char", "r,\nA", "the characters “…r, [a line break] A…”"),
    ("word", "do n't", "the phrase “don't”"),
    ("word", ", that", "a comma before “that”"),
    ("word", "in ▯", "the phrase “in [name]”"),
    ("word", "Dear XYZ", "the phrase “Dear [name]”"),
    ("lemma", "i think", "the phrase “I think” in any form"),
    ("function", "to about", "the function words “to … about”"),
    ("etymology", "Old-French", "a word that comes from Old French"),
    ("pos", "DET ADJ", "the sequence determiner (the) + adjective (big)"),
    ("pos-lemma", "ADP+our", "preposition (in) before “our”"),
    ("dep-linear", "relcl", "any relative clause (a man [who sings])"),
    ("dep-linear", "oa", "any oa"),
    ("dep-path", "dobj > det", "any determiner ([the] house) under direct object (drink [tea])"),
    ("dep-subtree", "[neg] dobj", "the negation (is [not]) in the group negation + direct object"),
    ("skeleton", "i VBD", "the sequence “I” + past-tense verb (wrote)"),
    ("frame", ", JJ", "the sequence comma + adjective (useful)"),
    ("spelling", "nn for n", "a spelling unlike the word list’s, with “nn” for “n”"),
    ("spelling", "vowel left out", "a spelling unlike the word list’s, with a vowel left out"),
    ("habit", "a , ", "a space before a comma, in lower-case word + space + comma"),
    ("habit", ",a ", "no space after a comma, in comma + no space + lower-case word"),
    ("habit", "A A A ", "three words with capitals in a row"),
    ("habit", "A\n", "any word with capitals, then a line break"),
    ("habit", "'a a ", "apostrophe with letters, as in “'s” + lower-case word"),
    ("habit", "0 a. ", "number + lower-case word + full stop"),
    ("habit", ".  ", "a full stop followed by two spaces"),
    ("habit", "a a aa'a ", "two lower-case words + lower-case word ending in “n't”"),
    ("measure", "mean word length", "mean word length"),
]


@pytest.mark.parametrize(("family", "feature", "words"), CASES)
def test_a_feature_in_plain_words(family, feature, words):
    assert describe(family, feature) == words


def test_examples_can_be_left_out():
    assert describe("pos", "DET ADJ", examples=False) == "the sequence determiner + adjective"


def test_a_family_of_ones_own_needs_only_the_first_fields(monkeypatch):
    monkeypatch.setitem(FAMILIES, "rhyme", Family("Rhymes", "Other", "the rhyme {}"))
    assert describe("rhyme", "-ay") == "the rhyme -ay"
    assert describe("not here", "x") == "x"
