"""Reading queries, and pointing at what is wrong with one."""

import random
from contextlib import suppress

import pytest

from nli_core.search import query_for
from nli_core.search.matching import find
from nli_core.search.query import QueryError
from nli_core.search.searching import Search
from tests.search import made


@pytest.fixture(scope="module")
def index():
    return made.index([["I", "think", "so", "?", "*", '"', "[", "a|b", "&", "$"]] * 2, "XY")


@pytest.mark.parametrize(
    ("query", "place", "says"),
    [
        ("I [pos=NOUN", "[", "never closed"),
        ("[pos=NOUN [pos=X]", "[", "never closed"),
        ("[pos=NOUN &", "[", "never closed"),
        ("I [colour=red]", "colour", "not an attribute"),
        ("[pos=NUON]", "NUON", "ADJ ADP ADV"),
        ("[pos=NN]", "NN", "write tag=NN"),
        ("[pos=]", "]", "value is missing"),
        ("[pos=NOUN lemma=so]", "l", "with &"),
        ("pos=NOUN", "pos=NOUN", "square brackets"),
        ("I []* so", "*", "upper limit"),
        ("I []{2,} so", "{2,}", "upper limit"),
        ("I []{6,2} so", "{6,2}", "fewest"),
        ("I []{0,999} so", "[]{0,999}", "30 tokens"),
        ('[word="inform.*"]', ".*", "Regular expressions"),
        ('[word="an?"]', "an?", "Write a|an."),
        ("[word=an?]", "an?", "Write a|an."),
        ('"colou?r"', "colou?r", "Write color|colour."),
        ('[word="(in|on)to"]', "(in|on)to", "Write into|onto."),
        ("[lemma='reali[sz]e']", "reali[sz]e", "Write realise|realize."),
        ('[word="so+"]', "so+", "Regular expressions"),
        ('[word="th.nk"]', "th.nk", "wom?n"),
        ("colo(u|)r", "(", "whole words"),
        ("(I think|)", "|", "between words"),
        ("<s>{999999999} I", "<s>{999999999}", "30 tokens"),
        ("so <s> I", "<s> ", "one sentence"),
        ("[error=M:DET]", "M:DET", "no corrections"),
        ("[" + "child." * 4 + "pos=X]", "child", "3 steps"),
        ("[" + "(" * 99 + "pos=X" + ")" * 99 + "]", "(", "deep"),
        ("who|", "|", "between words"),
        ("think OR believe", "OR", "write |"),
        ("I AND think", "AND", "leave a gap"),
        ("so{2}|very good", "|", "round brackets"),
        ('I "think', '"', "never closed"),
        ("{be}", "{", "[lemma=be]"),
        ("[]{0,2}", "[]{0,2}", "optional"),
        ("a " * 21, "a ", "20 words"),
        ("", "", "empty"),
    ],
)
def test_a_bad_query_is_pointed_at(index, query, place, says):
    with pytest.raises(QueryError) as raised:
        Search(index, query)
    error = raised.value
    assert query[error.start : error.end] == place
    assert says in error.problem
    if query:
        assert str(error).splitlines()[-1].index("^") == error.start


@pytest.mark.parametrize(
    "query",
    [
        "i THINK",
        '"I think"',
        "“I” “think”",
        "[word='I'] [ LEMMA == \"think\" ]",
        "I|we th?nk",
        "I think | we think",
        "(I | we) think",
        "I\xa0th*",
        "[word=we|I] [pos=noun]",
        "[word=we | lemma=i] think",
        "I []? think",
    ],
)
def test_ways_to_say_the_same(index, query):
    assert Search(index, query).lines()["match"].tolist() == ["I think"] * 2


@pytest.mark.parametrize("family", ["word", "lemma"])
@pytest.mark.parametrize("feature", ["so ?", "? *", '* "', '" [', "a|b & $"])
def test_a_feature_with_special_marks_finds_itself(index, family, feature):
    assert Search(index, query_for(family, feature)).lines()["match"].tolist() == [feature] * 2


def test_a_feature_in_capitals_is_not_taken_for_an_operator(index):
    assert Search(index, query_for("word", "I AND SO")).hits == 0


def test_any_string_gets_an_answer_or_a_message(index):
    pieces = [*"[]{}|&=\"\\*?!,. '()0\n", "pos", "word", "head.", "=", "so", "[word=", "{1,2}", "’"]
    pieces += ["<s>", "</s>", "<<", ">>", "child[", "@", "(so|I)"]
    rng, answered = random.Random(0), 0
    for _ in range(1500):
        with suppress(QueryError):
            find(index, "".join(rng.choices(pieces, k=rng.randint(1, 7))))
            answered += 1
    assert 100 < answered < 1400
