"""The matcher, against cases worked by hand and against a plain, slow one."""

import random
from collections import Counter
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np
import pytest

from nli_core.annotate.parsed import Edit, Parsed
from nli_core.search.matching import find
from nli_core.search.query import parse_query
from nli_core.search.tokens import TokenTable


def made(*sentences, heads=None, tags=None):
    """`~` parts tokens that have no space between them."""
    marked = " ".join(sentences)
    text, words = marked.replace("~", ""), marked.replace("~", " ").split()
    starts, at = [], 0
    for word in words:
        starts.append(at := text.index(word, at))
        at += len(word)
    starts, n = np.array(starts, int), len(words)
    bounds = np.cumsum([0, *(len(one.replace("~", " ").split()) for one in sentences)])
    ends = starts + np.array([len(word) for word in words], int)
    heads, tags = np.array(heads or [-1] * n, int), tags or ["NN"] * n
    return Parsed(text, starts, ends, heads, bounds, words, words, ["X"] * n, tags, ["dep"] * n)


def stretches(table, query):
    found = find(table, query)
    starts, lengths = found.spans(np.flatnonzero(found.counts))
    assert len(starts) == found.counts.sum()
    return list(zip(starts.tolist(), (starts + lengths).tolist(), strict=True))


def texts(table, query):
    [text] = table.texts
    return [text[table.spans[a, 0] : table.spans[b - 1, 1]] for a, b in stretches(table, query)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("self-*", ["self-made", "self-well-being"]),
        ("*-made", ["self-made"]),
        ("self*", ["self", "self", "self"]),
        ('[word="don\'t"]', ["don't"]),
        ("*n't", ["don't"]),
        ("do n't", ["don't"]),
        ("can not", ["can not"]),
        ("cannot", ["cannot"]),
        ("[word=can] [word=not]", ["cannot", "can not"]),
        ("for example|for instance", ["For example", "for instance"]),
        ("(for example)|(for instance)", ["For example", "for instance"]),
        ('"for example" | "for instance"', ["For example", "for instance"]),
        ("*-*", ["self-made", "self-well-being"]),
        ("(for example|see) ,", ["For example,"]),
        ("for example|instance", ["For example", "for instance"]),
        ("<s> for", ["For"]),
        ("too . </s>", ["too."]),
        ("[behind.word=.]", ["We"]),
        ("[text=i]", ["i"]),
        ("[text=I] [case=lower]", ["I can"]),
        ("( [] )", ["(see)"]),
        ("in fact | for instance", ["for instance"]),
        ("(in fact | for instance)", ["for instance"]),
        ("i | we can", ["i", "I", "We can"]),
        ("i|we can", ["I can", "We can"]),
        ("too | instance << [] >>", ["too", "."]),
        ("( * )", ["(see)"]),
        ("see * for", []),
        ("see [] for", ["see) for"]),
        ("can << not >> []{0,2} self", ["not"]),
    ],
)
def test_cases_worked_by_hand(query, expected):
    essay = made(
        "For example~, i do~n't and I can~not (~see~) for instance too~.",
        "We can not be self~-~made - self~-~well~-~being or self - made",
    )
    assert texts(TokenTable([essay]), query) == expected


def test_a_lone_star_is_any_word_and_no_punctuation():
    table = TokenTable([made("Well~, 2 of us~!")])
    assert texts(table, "*") == texts(table, "[word=*]") == ["Well", "2", "of", "us"]
    assert len(texts(table, "[tag=*]")) == 6
    assert parse_query("*").reading == "Read as: any word."


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("do", ["do"]),
        ("can", ["ca", "can"]),
        ("will|shall", ["Wo", "sha"]),
        ("I can", ["I ca", "I can"]),
        ("can't", ["can't"]),
        ("[word=can]", ["can"]),
    ],
)
def test_a_typed_word_is_found_in_its_negative_contraction(query, expected):
    essay = made("I do~n't and I ca~n't but I can at ca 9", "Wo~nt you ? We sha~n't")
    table = TokenTable([essay])
    assert texts(table, query) == expected
    assert find(table, query).absent == []


def test_a_query_says_how_it_was_read():
    assert parse_query("<s> [tag=NN & !child.dep=det] of|in").reading == (
        "Read as: a sentence's start, then a token with the tag “NN” and without a dependent "
        "with the relation “det”, then “of” or “in”."
    )
    assert parse_query("for example|for instance").reading == (
        "Read as: either (“for”, then “example”) or (“for”, then “instance”)."
    )
    assert parse_query("in fact|of course").reading == (
        "Read as: “in”, then “fact” or “of”, then “course”. "
        "For whole phrases, write (in fact)|(of course)."
    )


def test_each_span_of_a_layer_is_one_hit_and_an_insertion_takes_the_next_word():
    edits = [(3, 14, "R:VERB:TENSE"), (15, 15, "M:DET"), (15, 18, "R:NOUN"), (18, 18, "M:PUNCT")]
    edits = tuple(Edit(start, end, "", "", kind, None) for start, end, kind in edits)
    table = TokenTable([replace(made("He have bought car"), edits=edits)])
    assert texts(table, "[error=*]") == ["have bought", "car", "car", "car"]
    assert texts(table, "[error=M:DET]") == ["car"]
    assert texts(table, "he [error=R:VERB*] [error=M:DET]") == ["He have bought car"]
    assert texts(table, "[word=bought & error=R:*]") == ["have bought"]
    assert texts(table, "[error!=R:VERB*]") == ["He", "car"]
    assert texts(table, "[error=U:DET]") == texts(table, "[error=R:VERB:SVA]") == []


class Slow:
    """Draws a query together with a function that matches it, one token at a time."""

    def __init__(self, rng, tokens):
        self.rng, self.tokens = rng, tokens

    def relatives(self, name, at):
        own = self.tokens[at]
        same = [n for n, one in enumerate(self.tokens) if one["sentence"] == own["sentence"]]
        return {
            "head": [n for n in same if n == own["head"]],
            "child": [n for n in same if self.tokens[n]["head"] == at],
            "prev": [n for n in same if n == at - 1],
            "next": [n for n in same if n == at + 1],
            "earlier": [n for n in same if n < at],
            "later": [n for n in same if n > at],
        }[name]

    def test(self, depth):
        kind = self.rng.choice(["is", "is", "not", "and", "or", "relative"][: 6 if depth else 1])
        if kind == "is":
            name, value = self.rng.choice(
                [("word", "a"), ("word", "b*"), ("text", "A"), ("tag", "NN"), ("tag", "V*")]
            )
            return f"{name}={value}", lambda at: fnmatchcase(self.tokens[at][name], value)
        (text, holds), (other, also) = self.test(depth - 1), self.test(depth - 1)
        if kind == "relative":
            name = self.rng.choice(["head", "child", "prev", "next", "earlier", "later"])
            return f"{name}[{text}]", lambda at: any(map(holds, self.relatives(name, at)))
        return {
            "not": (f"!({text})", lambda at: not holds(at)),
            "and": (f"({text} & {other})", lambda at: holds(at) and also(at)),
            "or": (f"({text} | {other})", lambda at: holds(at) or also(at)),
        }[kind]

    def term(self, depth):
        """The function gives the ends of the matches from a token, before a sentence's end."""
        kind = self.rng.choice(["token", "word", "any", "row", "either", "repeat"][: 3 + 3 * depth])
        if kind in ("token", "word", "any"):
            text, holds = {
                "token": self.test(2),
                "word": ("a|bb", lambda at: self.tokens[at]["word"] in ("a", "bb")),
                "any": ("", lambda at: True),
            }[kind]
            text = text if kind == "word" else f"[{text}]"
            return text, lambda at, stop: {at + 1} if at < stop and holds(at) else set()
        (text, ends), (other, more) = self.term(depth - 1), self.term(depth - 1)
        if kind == "row":
            return f"{text} {other}", lambda at, stop: {
                end for middle in ends(at, stop) for end in more(middle, stop)
            }
        text, other = (one.replace("a|bb", "(a|bb)") for one in (text, other))
        if kind == "either":
            return f"({text})|({other})", lambda at, stop: ends(at, stop) | more(at, stop)

        def repeated(at, stop):
            once = ends(at, stop)
            return once | {end for middle in once for end in ends(middle, stop)}

        return f"({text}){{1,2}}", repeated


@pytest.mark.parametrize("short", [0, 1000])
def test_random_queries_agree_with_a_slow_matcher(short, monkeypatch):
    monkeypatch.setattr("nli_core.search.matching._SHORT", short)
    rng, essays, tokens, sentences = random.Random(0), [], [], []
    for _ in range(3):
        words = [rng.choices(["a", "A", "b", "bb", "c"], k=rng.randint(1, 9)) for _ in range(4)]
        heads, tags, first = [], [], len(tokens)
        for sentence in words:
            start = len(tokens)
            sentences.append((start, start + len(sentence)))
            for place, word in enumerate(sentence):
                head = rng.choice([None, *(start + n for n in range(len(sentence)) if n != place)])
                tags.append(rng.choice(["NN", "VB", "VBZ"]))
                heads.append(-1 if head is None else head - first)
                own = {"word": word.lower(), "text": word, "tag": tags[-1], "head": head}
                tokens.append(own | {"sentence": start})
        essays.append(made(*map(" ".join, words), heads=heads, tags=tags))
    table, slow, outcomes = TokenTable(essays), Slow(rng, tokens), Counter()
    for _ in range(400):
        (text, ends), (other, more) = slow.term(2), slow.term(1)
        opens, closes, gap = rng.random() < 0.2, rng.random() < 0.2, rng.randint(0, 2)
        query = (
            f"{'<s> ' * opens}{text} {f'[]{{0,{gap}}} ' if gap else ''}{other}{' </s>' * closes}"
        )
        expected = {
            (at, end)
            for start, stop in sentences
            for at in range(start, start + 1 if opens else stop)
            for middle in ends(at, stop)
            for skipped in range(middle, min(middle + gap, stop) + 1)
            for end in more(skipped, stop)
            if end == stop or not closes
        }
        assert stretches(table, query) == sorted(expected), query
        outcomes[bool(expected)] += 1
    assert outcomes[True] > 200 and outcomes[False] > 20
