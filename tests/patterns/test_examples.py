"""The library: its own examples, whole essays, users' files and the background."""

import re
from pathlib import Path

import numpy as np
import pytest

from nli_core.annotate.download import default_pipeline, find_pipeline
from nli_core.annotate.parser import parse
from nli_core.annotate.preparing import prepare
from nli_core.errors import L1LensError
from nli_core.patterns import background, library
from nli_core.patterns.finding import BUILT_IN_FILES
from nli_core.patterns.records import Definitions
from nli_core.search.matching import find
from nli_core.search.tokens import TokenTable

ESSAYS = Path(__file__).parent / "essays"
FAULTY = Path(__file__).parent / "faulty"
MUST_FIND = {
    "clean": ["was child", "without to", "something what", "in the internet"],
    "transfer": [
        "am not agree",
        "depend of",
        "couldn't understand nothing",
        "understand better its culture",
    ],
    "jobs": ["had nineteen years", "near of", "depends of", "am agree"],
}
OWN = """
[lists]
vague = "nice>pleasant good"

[[pattern]]
id = "vague-praise"
kind = "habit"
name = "Vague praise"
explanation = "Say what was good about it."
query = 'very << [word=@vague] >> [@last-noun] => {1.vague}'
"""


def parsed(*texts):
    return parse(list(map(prepare, texts)), find_pipeline(default_pipeline("en")).folder)


def marked(text, matches):
    """The text in the notation of the library's examples."""
    for match in reversed(matches):
        shown = text[match.start : match.end]
        others = match.suggestions
        if match.correction is not None:
            shown += f" => {match.correction}"
            others = others[1:]
        if others:
            shown += f" ~> {' | '.join(others)}"
        text = f"{text[: match.start]}[{shown}]{text[match.end :]}"
    return text


def test_every_rule_gives_its_own_example():
    known = library()
    cases = [
        (pattern.id, rule, record.example)
        for pattern in known.patterns.values()
        for rule, record in zip(known.rules[pattern.id], pattern.rule, strict=True)
    ]
    texts = [re.sub(r"\[(.*?)( [=~]> .*?)?\]", r"\1", example) for *_, example in cases]
    found = known.find_all(parsed(*texts))
    assert len(cases) > 500
    for (id_, rule, example), text, matches in zip(cases, texts, found, strict=True):
        own = [match for match in matches if match.id == id_]
        assert marked(text, own) == example
        assert [match.rule for match in own] == [rule], example
        assert own[0].suggestions or own[0].pattern.kind == "habit", example


def test_every_pattern_leaves_its_near_misses():
    patterns = library().patterns.values()
    assert len(patterns) >= 60 and all(one.near_misses for one in patterns)
    cases = [(one.id, text) for one in patterns for text in one.near_misses]
    found = library().find_all(parsed(*(text for _, text in cases)))
    for (id_, text), matches in zip(cases, found, strict=True):
        assert id_ not in [match.id for match in matches], text


def test_the_built_in_files_pass_the_checks_that_loading_them_skips():
    definitions = Definitions()
    for file in BUILT_IN_FILES:
        definitions.read(file, check=True)
    assert definitions.patterns == library().patterns


@pytest.mark.parametrize("name", [*MUST_FIND, "british"])
def test_whole_essays(name):
    text = (ESSAYS / f"{name}.txt").read_text("utf-8")
    matches = library().find(*parsed(text))
    errors = [text[one.start : one.end] for one in matches if one.pattern.kind == "error"]
    assert [one.start for one in matches] == sorted(one.start for one in matches)
    assert all(len(error.split()) <= 5 for error in errors)
    assert bool(errors) == (name != "british")
    for phrase in MUST_FIND.get(name, []):
        assert any(phrase in error for error in errors), phrase


def test_correct_text_in_capitals_has_no_errors():
    text = "When I got home, somebody had broken in. The dance shows were too short.".upper()
    assert library().find(*parsed(text)) == []


def test_places_are_in_the_text_as_given():
    text = "\ufeff  The ﬁrst day…\r\n\r\nHe don’t   like it."
    assert marked(text, library().find(*parsed(text))).endswith(
        "[He don’t => He doesn’t]   like it."
    )


def test_one_essay_many_essays_and_a_search_agree():
    parses = parsed(*(path.read_text("utf-8") for path in sorted(ESSAYS.iterdir())), "")
    each = [library().find(one) for one in parses]
    assert library().find_all(parses) == each
    table = TokenTable(parses)
    table.layers["pattern"] = library().layer(table)
    assert table.per_essay(find(table, "[pattern=*]").counts).tolist() == list(map(len, each))
    found = find(table, "[pattern=verb-preposition] a|the")
    starts, _ = found.spans(np.flatnonzero(found.counts))
    assert [table.as_typed.symbols[table.as_typed.codes[at]] for at in starts] == [
        "depends",
        "depend",
    ]


def test_a_file_of_ones_own_adds_to_the_library(tmp_path, monkeypatch):
    text, file = "We had a very nice day and a very good meal.", tmp_path / "own.toml"
    file.write_text(OWN, "utf-8-sig", newline="\r\n")
    expected = "We had a very [nice => pleasant] day and a very [good] meal."
    assert marked(text, library(file).find(*parsed(text))) == expected
    assert "vague-praise" not in library().patterns
    monkeypatch.setenv("L1LENS_PATTERNS", str(file))
    assert "vague-praise" in library().patterns and "spelling" in library(file).patterns


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tight-arrow", "It was [very nice => pleasant] and very good."),
        ("list-with-commas", "It was [very nice] and [very good]."),
    ],
)
def test_a_loosely_typed_file_works_as_meant(name, expected):
    text = "It was very nice and very good."
    assert marked(text, library(FAULTY / f"{name}.toml").find(*parsed(text))) == expected


def test_an_error_too_long_ever_to_match_is_refused(tmp_path):
    file = tmp_path / "own.toml"
    error = OWN.replace('"habit"', '"error"').partition("query")[0]
    file.write_text(error + "query = 'at the end of the day'", "utf-8")
    with pytest.raises(L1LensError, match=r"vague-praise.*5 words at most"):
        library(file)
    with pytest.raises(L1LensError, match=r"“mine”.*token 5"):
        library(FAULTY / "no-such-token.toml")


def test_a_list_of_ones_own_leaves_the_built_in_corrections_alone(tmp_path):
    file = tmp_path / "own.toml"
    file.write_text('[lists]\nplural = "country>lands"', "utf-8")
    text = "I saw many country."
    assert library(file).find(*parsed(text))[0].correction == "many countries"


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('"habit"', '"mistake"', "kind \\(error or habit\\)"),
        ("explanation", "explaination", "unknown field `explaination`"),
        ('name = "Vague praise"', "", "missing required field `name`"),
        ("vague-praise", "spelling", "Another pattern has this id"),
        ("vague-praise", "Vague praise", "small letters"),
        ("=@vague", "=@vage", "names no list"),
        ("@last-noun", "pos=NUON", "none of the values of pos"),
        ("@last-noun", "dep=obj", "dobj"),
        ("@last-noun", "error=M:DET", "cannot ask for error"),
        (">> ", "", "never closed"),
        ("{1.vague}", "{1.vage}", "neither a list"),
        ("{1.vague}", "{first}", "token's number"),
        ("'", "", "not valid TOML"),
        (OWN, "", "empty"),
        ("{1.vague}", "{2}", "vague-praise.*names token 2, but a match has only 1"),
        ("{1.vague}", "{3:1}", "runs backwards"),
        ("{1.vague}", "fine => good", "one => for its correction"),
        (" => ", " -> ", "vague-praise.*Write => before"),
        (" => ", "→", "vague-praise.*Write => before"),
        ("nice>pleasant", "nice", "gives no replacements"),
        ('"nice>pleasant good"', '["nice>pleasant", "not bad"]', "vague-praise.*“not bad” is more"),
        ("nice>pleasant good", "nice>pleasant, not bad", "“not bad” is more than one token"),
        ("nice>pleasant good", "nice>pleasant so-so", "“so-so” is more than one token"),
        ("nice>pleasant good", "nice>pleasant good*", "cannot hold a wildcard"),
        ("nice>pleasant good", "", "list “vague”.*empty"),
        ("@last-noun", 'word="day out"', "hold one token"),
        ("@last-noun", "lemma=went", "Write lemma=go"),
        ("=@vague", "=vague", "vague-praise.*write word=@vague"),
        ("{1.vague}", "", "vague-praise.*Nothing follows"),
        ("{1.vague}", "fine | kind", "For a choice, write ~>"),
        ("{1.vague}", "$1", "by its number in braces"),
        ("{1.vague}", "{1:4}", "names token 4"),
        ("nice>pleasant good", "nice>pleasant good:sound", "“good:sound” is not one word"),
        ("Say what was good about it.", "", "vague-praise.*Give both"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, old, new, says):
    (tmp_path / "own.toml").write_text(OWN.replace(old, new), "utf-8")
    with pytest.raises(L1LensError, match=rf"own\.toml.*{says}"):
        library(tmp_path / "own.toml")


@pytest.mark.parametrize(
    ("pattern", "l1", "says"),
    [
        ("missing-article", "Polish", "Polish has no definite article (WALS 37A)"),
        ("missing-article", "ko", "Korean has no definite article"),
        ("missing-article", "Serbian", "for Serbian-Croatian"),
        ("missing-article", "Spanish", None),
        ("missing-article", "Arabic", None),
        ("missing-article", "Mandarin", None),
        ("missing-subject", "Arabic", "marks the subject on the verb"),
        ("missing-subject", "Greek", "marks the subject on the verb"),
        ("missing-subject", "German", None),
        ("present-for-past", "Chinese", "no past tense (WALS 66A, for Cantonese and Mandarin)"),
        ("present-for-past", "French", None),
        ("missing-be", "Russian", None),
        ("missing-article", "Russia", None),
        ("missing-article", "group 7", None),
    ],
)
def test_background_claims_only_what_the_atlas_says(pattern, l1, says):
    found = background(library().patterns[pattern], l1)
    assert says in found if says else found is None
