import errno
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from nli_core.annotate import cache, parser
from nli_core.annotate.download import find_pipeline
from nli_core.annotate.parsed import Parsed
from nli_core.annotate.preparing import prepare
from nli_core.errors import L1LensWarning

TEXTS = ["The dogs  bark.\n\nWe ran home.", "She reads books."]


def parse(texts, folder, preparation="plain-1"):
    return parser.parse([prepare(text, preparation) for text in texts], folder)


@pytest.fixture
def pipeline(monkeypatch, tmp_path):
    monkeypatch.setattr(cache, "cache_dir", lambda: tmp_path)
    return find_pipeline("en_core_web_sm")


@pytest.fixture
def parsed_texts(monkeypatch):
    """The texts that reach spaCy."""
    seen = []
    monkeypatch.setattr(
        cache,
        "parse",
        lambda texts, at: seen.extend(one.origin.text for one in texts) or parser.parse(texts, at),
    )
    return seen


def as_lists(essays):
    return [[np.asarray(getattr(e, f.name)).tolist() for f in fields(Parsed)[:-2]] for e in essays]


@pytest.mark.parametrize("preparation", ["none", "plain-1"])
def test_tokens_sentences_and_heads_leave_white_space_out(pipeline, preparation):
    (essay,) = parse(["The dogs  are barking.\n\nWe ran home."], pipeline.folder, preparation)
    assert essay.words == ["The", "dogs", "are", "barking", ".", "We", "ran", "home", "."]
    assert essay.as_given(essay.sentence_spans).tolist() == [[0, 22], [24, 36]]
    assert essay.heads.tolist() == [1, 3, 3, -1, 3, 6, -1, 6, 6]
    assert (essay.lemmas[6], essay.pos[6], essay.relations[5]) == ("run", "VERB", "nsubj")


def test_a_very_long_run_without_spaces_stays_one_token(pipeline):
    (essay,) = parse(["Yes!! " + "!" * 101], pipeline.folder)
    assert essay.words == ["Yes", "!", "!", "!" * 101]


def test_the_cache_is_keyed_by_text_and_parser_version(pipeline, parsed_texts):
    first = cache.parse_corpus(TEXTS, pipeline)
    again = cache.parse_corpus([*TEXTS, "A new one."], pipeline)
    assert parsed_texts == [*TEXTS, "A new one."]
    assert as_lists(again[:2]) == as_lists(first) == as_lists(parse(TEXTS, pipeline.folder))
    cache.parse_corpus(TEXTS[:1], replace(pipeline, version="9.9"))
    assert parsed_texts[3:] == TEXTS[:1]


def test_a_damaged_entry_is_parsed_again(pipeline, parsed_texts, tmp_path):
    first = cache.parse_corpus(TEXTS, pipeline)
    entry = next(path for path in tmp_path.rglob("*") if path.is_file())
    entry.write_bytes(entry.read_bytes()[:-3])
    assert as_lists(cache.parse_corpus(TEXTS, pipeline)) == as_lists(first)
    assert len(parsed_texts) == 3


def test_a_full_disk_warns_and_leaves_no_entry(pipeline, tmp_path, monkeypatch):
    def write_half(path, data):
        with path.open("wb") as file:
            file.write(data[:5])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.warns(L1LensWarning, match="No space left"):
        essays = cache.parse_corpus(TEXTS, pipeline)
    assert essays[1].words == ["She", "reads", "books", "."]
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.slow
def test_several_processes_give_the_same_parses(pipeline, monkeypatch):
    monkeypatch.setattr(cache, "_WORTH_A_PROCESS", 0)
    monkeypatch.setattr(cache, "_BATCH", 1)
    found = cache.parse_corpus(TEXTS, pipeline, jobs=2)
    assert as_lists(found) == as_lists(parse(TEXTS, pipeline.folder))
