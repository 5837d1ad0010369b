"""Parses written out by hand, so that the expected features owe nothing to a parser."""

import numpy as np

from nli_core.annotate.parsed import Parsed
from nli_core.features.counting import count_ngrams
from nli_core.features.tokens import tabulate
from nli_core.features.vocabulary import Vocabulary


def parsed(text, *sentences):
    """Each sentence is `word/lemma/POS/relation/head ...`; heads count from 1, and 0 is a root."""
    rows, firsts, place = [], [], 0
    for sentence in sentences:
        firsts.append(len(rows))
        for token in sentence.split():
            word, lemma, pos, relation, head = token.split("/")
            start = text.index(word, place)
            place = start + len(word)
            head = firsts[-1] + int(head) - 1 if int(head) else -1
            rows.append((start, place, head, word, lemma, pos, pos, relation))
    columns = list(zip(*rows, strict=True))
    numbers = [np.array(column, np.int32) for column in columns[:3]]
    return Parsed(text, *numbers, np.array([*firsts, len(rows)]), *map(list, columns[3:]))


def named_counts(block, vocabulary, row):
    own = slice(block.indptr[row], block.indptr[row + 1])
    pairs = zip(block.indices[own].tolist(), block.counts[own].tolist(), strict=True)
    return {vocabulary.name(number)[1]: count for number, count in pairs}


def features(essay, family, longest, **options):
    """One essay's counts by name, with nothing pruned."""
    tokens = tabulate([essay], "en", **options)
    counts = count_ngrams(tokens, {family: longest}, np.zeros(1), min_count=1, min_writers=1)
    return named_counts(counts.essays[family], Vocabulary(counts.tries), 0)


DOGS = parsed(
    "The dogs bark at us. We run",
    "The/the/DET/det/2 dogs/dog/NOUN/nsubj/3 bark/bark/VERB/ROOT/0 at/at/ADP/prep/3 "
    "us/we/PRON/pobj/4 ././PUNCT/punct/3",
    "We/we/PRON/nsubj/2 run/run/VERB/ROOT/0",
)
