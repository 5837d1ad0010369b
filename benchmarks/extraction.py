"""Time our counting of n-grams as integers, against building strings for `CountVectorizer`."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks import kupa
from benchmarks.measuring import Result, timed
from nli_core.annotate.parsed import Parsed
from nli_core.features.counting import Counts, count_ngrams
from nli_core.features.etymology import UNKNOWN, origins
from nli_core.features.streams import CLOSED_CLASSES
from nli_core.features.tokens import tabulate
from nli_core.features.vocabulary import Vocabulary
from nli_core.models.recipes import PAPER, Recipe

_LEAST_SPEED_UP = 8
_MOST_SIBLINGS = 40

NamedCounts = dict[str, tuple[sparse.csr_array, np.ndarray]]
"""For each feature family, the essays' counts and the columns' names."""


def measure() -> Iterator[Result]:
    """Time the way from parsed essays to pruned counts, for each feature family of the paper."""
    parsed = kupa.parse(kupa.largest(8))
    as_integers(parsed[:10])  # Compiles, and loads the etymologies that both sides use.
    ours, counts = timed(lambda: as_integers(parsed))
    reference, expected = timed(lambda: as_strings(parsed))
    identical = same_counts(counts, expected)
    n_tokens = sum(len(essay.words) for essay in parsed)
    n_ngrams = Vocabulary(counts.tries).n_ngrams
    speed_up = reference / ours
    yield Result(
        "Feature extraction",
        ours,
        reference,
        outcome=f"{speed_up:.1f}x as fast, counts {'identical' if identical else 'DIFFERENT'}",
        target=f"{_LEAST_SPEED_UP}x, identical",
        met=speed_up >= _LEAST_SPEED_UP and identical,
        notes=[f"{len(parsed)} essays, {n_tokens:,} tokens, {n_ngrams:,} n-grams"],
    )


def as_integers(parsed: list[Parsed]) -> Counts:
    """Count n-grams our way. They are pruned by count alone, as the reference cannot do more."""
    return count_ngrams(
        tabulate(parsed, "en"),
        PAPER.families,
        np.arange(len(parsed)),
        min_count=Recipe.min_count,
        min_writers=1,
    )


def as_strings(parsed: list[Parsed]) -> NamedCounts:
    """Count n-grams the usual way. This shares no counting code with ours, so it also checks it."""
    by_family = {}
    for family in PAPER.families:
        vectorizer = CountVectorizer(analyzer=partial(_list_ngrams, family=family))
        X = sparse.csr_array(vectorizer.fit_transform(parsed))
        kept = np.flatnonzero(X.sum(axis=0) >= Recipe.min_count)
        names = np.empty(X.shape[1], object)
        columns = list(vectorizer.vocabulary_.values())
        names[columns] = list(vectorizer.vocabulary_)
        by_family[family] = X[:, kept], names[kept]
    return by_family


def same_counts(counts: Counts, expected: NamedCounts) -> bool:
    """Say whether both have the same n-grams by name, and the same count of each in each essay."""
    vocabulary = Vocabulary(counts.tries)
    for family, (expected_matrix, names) in expected.items():
        first_id, end_id = vocabulary.id_range(family, PAPER.families[family])
        our_names = [vocabulary.name(feature_id)[1] for feature_id in range(first_id, end_id)]
        if sorted(our_names) != sorted(names):
            return False
        block = counts.essays[family]
        our_matrix = sparse.csr_array(
            (block.counts, block.indices - first_id, block.indptr), expected_matrix.shape
        )
        column_of = {name: column for column, name in enumerate(our_names)}
        in_expected_order = our_matrix[:, [column_of[name] for name in names]]
        differences = in_expected_order != expected_matrix
        if differences.nnz:
            return False
    return True


def _list_ngrams(essay: Parsed, family: str) -> list[str]:
    """List every n-gram of one feature family in an essay. None crosses the end of a sentence."""
    if family == "dep-path":
        return _dependency_paths(essay)
    if family == "dep-subtree":
        return _dependency_subtrees(essay)
    ngrams: list[str] = []
    for first, end in pairwise(essay.sentences.tolist()):
        symbols = _symbols(essay, family, slice(first, end))
        for n in range(1, PAPER.families[family] + 1):
            starts = range(len(symbols) - n + 1)
            if isinstance(symbols, str):
                ngrams += [symbols[start : start + n] for start in starts]
            else:
                ngrams += [" ".join(symbols[start : start + n]) for start in starts]
    return ngrams


def _symbols(essay: Parsed, family: str, sentence: slice) -> str | list[str]:
    """Return what a feature family's n-grams are made of in one sentence, such as its lemmas."""
    words = essay.words[sentence]
    tags = essay.pos[sentence]
    match family:
        case "char":
            return essay.text[essay.starts[sentence.start] : essay.ends[sentence.stop - 1]]
        case "word":
            return words
        case "pos":
            return tags
        case "dep-linear":
            return essay.relations[sentence]
        case "function":
            tagged_words = zip(words, tags, strict=True)
            return [word.lower() for word, tag in tagged_words if tag in CLOSED_CLASSES]
    lemmas = [lemma.lower() for lemma in essay.lemmas[sentence]]
    match family:
        case "etymology":
            origin_of = origins("en")
            tagged_lemmas = zip(lemmas, tags, strict=True)
            return [origin_of.get(lemma, UNKNOWN) for lemma, tag in tagged_lemmas if tag != "PUNCT"]
        case "pos-lemma":  # Each tag with the next word's lemma.
            return [f"{tag}+{lemma}" for tag, lemma in zip(tags, lemmas[1:], strict=False)]
    return lemmas


def _dependency_paths(essay: Parsed) -> list[str]:
    """List each token's relation, and that relation after those of the heads above it."""
    heads = essay.heads.tolist()
    paths = []
    for relation, head in zip(essay.relations, heads, strict=True):
        path = relation
        paths.append(path)
        for _ in range(PAPER.families["dep-path"] - 1):
            if head < 0:
                break
            path = f"{essay.relations[head]} > {path}"
            paths.append(path)
            head = heads[head]
    return paths


def _dependency_subtrees(essay: Parsed) -> list[str]:
    """List each token's relation, in brackets, among those of the tokens with the same head."""
    relations_by_head: dict[int, list[str]] = {}
    for token, head in enumerate(essay.heads.tolist()):
        key = head if head >= 0 else -1 - token  # Each root is a group of its own.
        relations_by_head.setdefault(key, []).append(essay.relations[token])
    subtrees = []
    for siblings in relations_by_head.values():
        if len(siblings) > _MOST_SIBLINGS:
            continue
        for position, relation in enumerate(siblings):
            marked = [*siblings[:position], f"[{relation}]", *siblings[position + 1 :]]
            subtrees.append(" ".join(marked))
    return subtrees
