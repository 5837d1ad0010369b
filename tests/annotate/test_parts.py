import numpy as np
import pytest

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
