"""Indexes of made-up essays, built without a parser, and a small corrected corpus."""

import random

import numpy as np
import pandas as pd

from nli_core.annotate.parsed import Parsed
from nli_core.search.index import Index
from tests.synthetic import NOUNS, essay_text

VOCABULARY = [f"w{rank}" for rank in range(400)]
_ZIPF = 1 / np.arange(1, len(VOCABULARY) + 1)


def parsed(words):
    """Words in sentences of ten, all of them nouns."""
    n, lengths = len(words), np.array([len(word) for word in words])
    ends = np.cumsum(lengths + 1) - 1
    sentences = np.append(np.arange(0, n, 10), n)
    tags = [["NOUN"] * n, ["NN"] * n, ["dep"] * n]
    return Parsed(
        " ".join(words), ends - lengths, ends, np.full(n, -1), sentences, words, words, *tags
    )


def writing(rng, n_words):
    """Words by a writer with tastes of their own."""
    taste = _ZIPF * rng.gamma(2, size=len(_ZIPF))
    return [VOCABULARY[rank] for rank in rng.choice(len(taste), n_words, p=taste / taste.sum())]


def index(essays, gold, **columns):
    """By default, each essay has a writer of its own."""
    ids = [f"e{number}" for number in range(len(essays))]
    table = {"id": ids, "writer": ids, "gold": list(gold), "prompt": None, "level": None}
    return Index(pd.DataFrame(table | columns), list(map(parsed, essays)), sorted(set(gold)))


def corrected():
    """Czech and Polish writers leave out one article each. Two of their essays are uncorrected."""
    rng, rows = random.Random(0), []
    for number, l1 in enumerate(["Czech", "Polish", "French", "Italian"] * 12):
        rest, noun = essay_text(rng, [None], 4), rng.choice(NOUNS)
        text, fixed = (f"I bought {a}{noun}. {rest}" for a in ("a " * (number % 4 > 1), "a "))
        about = {"prompt": f"P{number // 4 % 2}", "school": "NS"[number // 24]}
        rows.append({"l1": l1, "text": text, "fixed": fixed if number > 1 else None, **about})
    return pd.DataFrame(rows)
