"""Putting corrections into a text."""

from types import SimpleNamespace

import pytest

from nli_core.patterns import apply_corrections

TEXT = "It was very nice indeed, he say."


def at(words, correction):
    start = TEXT.index(words)
    return SimpleNamespace(start=start, end=start + len(words), correction=correction)


@pytest.mark.parametrize(
    ("matches", "expected"),
    [
        ([at("say", "said"), at("very nice", "lovely")], "It was lovely indeed, he said."),
        ([at("say", None)], TEXT),
        ([at("nice indeed", "good"), at("very nice", "fine")], "It was fine indeed, he say."),
        ([at("very", "")], "It was nice indeed, he say."),
        ([at("indeed", "")], "It was very nice, he say."),
        ([at(",", "")], "It was very nice indeed he say."),
    ],
)
def test_corrections_go_in_their_places(matches, expected):
    assert apply_corrections(TEXT, matches) == expected
