"""Each named change, on texts whose right result was worked out by hand."""

import pytest

from nli_core import L1LensError
from nli_core.annotate.parsed import Edit
from nli_core.changes import CHANGES, Original
from nli_core.changes.countries import choose_other_l1


def changed(name, text, **known):
    return CHANGES[name].apply(Original(text, "en", parse=None, **known))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("one-paragraph", "Title\r\n\r\n  One. \nTwo.  Three.\n", "Title One. Two.  Three."),
        ("tidy-spacing", "Well ,yes !It is.so  what ?", "Well, yes! It is. so what?"),
        ("tidy-spacing", "A town( my own )is far;too far", "A town (my own) is far; too far"),
        ("tidy-spacing", "One .\n\n  Two : three", "One.\n\n  Two: three"),
        ("american-spelling", "COLOUR, Centre, travelled", "COLOR, Center, traveled"),
        ("american-spelling", "We realise our hours.", "We realize our hours."),
        ("british-spelling", "I realize my favorite color", "I realise my favourite colour"),
    ],
)
def test_a_change_gives_the_expected_text(name, text, expected):
    assert changed(name, text) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tidy-spacing", "At 10:30, pay 1,000.50 or .5, e.g. on www.shop.com :) The word(s)."),
        ("tidy-spacing", "See https://a.org/b?c=d,e or write to me@a.org."),
        ("american-spelling", "Four tours of an acre surprise the scourer, who promised."),
        ("british-spelling", "The meter, the program and the prize are for the doctor."),
    ],
)
def test_what_only_looks_wrong_stays(name, text):
    assert changed(name, text) == text


def test_the_corpus_corrections_keep_words_apart():
    text = "However I have cat,it is of black"
    edits = [(7, 7, ","), (15, 15, "a"), (18, 19, "and"), (25, 27, ""), (33, 33, ".")]
    corrections = tuple(Edit(a, b, text[a:b], new, "", None) for a, b, new in edits)
    expected = "However, I have a cat and it is black."
    assert changed("corrected", text, corrections=corrections) == expected


def test_a_named_country_is_neither_the_writers_nor_the_answers():
    labels = ["Hindi", "Telugu", "Greek", "Dutch", "Group A"]
    chosen = {choose_other_l1(f"Text {n}.", labels, "Hindi", "Greek") for n in range(20)}
    assert chosen == {"Dutch"}
    assert choose_other_l1("Text.", ["Hindi", "Greek"], "Hindi", "Greek") == "Greek"
    assert changed("name-a-country", "Hi.", other_l1="Dutch") == "Hi. I live in the Netherlands."


@pytest.mark.slow
def test_the_changes_that_need_a_parse(tiny_run):
    text = "My Title\n\nMaria is in Poland. She is happy.\n\nIt depends of the day."
    assert tiny_run.change_text(text, "mask-names").endswith(
        "▯ is in ▯. She is happy.\n\nIt depends of the day."
    )
    assert tiny_run.change_text(text, "fix-errors") == text.replace("depends of", "depends on")
    shuffled = tiny_run.change_text(text, "shuffle-sentences")
    assert shuffled != text
    assert shuffled.startswith("My Title\n\n")
    assert sorted(shuffled.split()) == sorted(text.split())
    with pytest.raises(L1LensError, match="holds no corrections"):
        tiny_run.change_text(text, "corrected")
