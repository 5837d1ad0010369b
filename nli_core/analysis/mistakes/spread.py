"""Two tests on model errors: over how many L1s they spread, and if related L1s get more."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from nli_core.analysis.inference.rates import Z_95, overall_rate

_DRAWS, _PERMUTATIONS = 500, 4999


@dataclass(frozen=True)
class Effect:
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Spread:
    """Over how many wrong L1s one L1's errors spread, in effect: the exponential of the entropy."""

    documents: float
    sentences: float
    difference: Effect
    errors: int
    """The number of errors on each side."""


@dataclass(frozen=True)
class Concentration:
    """The share of the errors that fall between related L1s, beside that of permuted groupings."""

    share: Effect
    expected: float
    p: float
    lowest_p: float
    """How often a permutation gives the same grouping; no p-value can be lower."""


def error_spread(
    documents: pd.DataFrame, sentences: pd.DataFrame, labels: Sequence[str]
) -> Spread | None:
    """Compare the spread of sentence and document errors, at equal numbers of errors.

    Entropy rises with the size of a sample, and there are far more sentences than essays. So each
    draw takes as many of an L1's sentence errors as of its document errors, one per writer. The
    interval is as wide as the noise in the difference would be if both kinds of error spread
    alike. None if no L1 has two writers' errors on both sides.
    """
    random = np.random.default_rng(0)
    essay_errors = dict(iter(_errors(documents, labels).groupby("gold")))
    sentence_errors = dict(iter(_errors(sentences, labels).groupby("gold")))
    # Each has a row for essays and one for sentences. `alike` is what chance alone would give.
    entropies = np.zeros((2, _DRAWS))
    alike = np.zeros((2, _DRAWS))
    total = 0
    for gold in sorted(essay_errors.keys() & sentence_errors.keys()):
        both = [essay_errors[gold], sentence_errors[gold]]
        size = min(errors["writer"].nunique() for errors in both)
        if size > 1:
            total += size
            entropies += [size * _entropies(errors, size, random) for errors in both]
            pooled = pd.concat(both)["predicted"].value_counts(normalize=True).to_numpy()
            for side, n in enumerate([size, len(both[1])]):
                shares = random.multinomial(n, pooled, _DRAWS) / n
                alike[side] += size * special.entr(shares).sum(axis=1)
    if not total:
        return None
    of_documents, of_sentences = np.exp(entropies / total).mean(axis=1).tolist()
    gap = of_sentences - of_documents
    half = Z_95 * float(np.diff(np.exp(alike / total), axis=0).std())
    return Spread(of_documents, of_sentences, Effect(gap, gap - half, gap + half), total)


def concentration(rows: pd.DataFrame, labels: Sequence[str], related: np.ndarray) -> Concentration:
    """Whether errors gather in the cells that the symmetric `related` marks.

    The L1s are weighted equally. The null deals them at random into groups of the same sizes.
    There must be an error.
    """
    random = np.random.default_rng(0)
    errors, size = _errors(rows, labels), len(labels)
    cells = errors["gold"] * size + errors["predicted"]
    rates = np.bincount(cells, errors["weight"], size * size).reshape(size, size)
    first, second = np.nonzero(np.triu(related))
    both_ways = rates + rates.T
    orders = random.permuted(np.tile(np.arange(len(labels)), (_PERMUTATIONS, 1)), axis=1)
    moved = orders[:, first], orders[:, second]
    null = both_ways[moved].sum(axis=1) / rates.sum()
    same = related[moved].all(axis=1).sum()
    share = float(rates[related].sum() / rates.sum())

    inside = related[errors["gold"], errors["predicted"]]
    rate = overall_rate(inside, errors["writer"].to_numpy(), errors["weight"].to_numpy())
    return Concentration(
        share=Effect(share, rate["low"], rate["high"]),
        expected=2 * len(first) / (len(labels) * (len(labels) - 1)),
        p=float((1 + (null >= share - 1e-12).sum()) / (1 + _PERMUTATIONS)),
        lowest_p=float((1 + same) / (1 + _PERMUTATIONS)),
    )


def _errors(rows: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """The errors that name an L1, as numbers, each weighing 1 over the size of its true L1."""
    index = pd.Index(labels)
    table = pd.DataFrame(
        {
            "gold": index.get_indexer(rows["gold"]),
            "predicted": index.get_indexer(rows["predicted"]),
            "writer": pd.factorize(rows["writer"], sort=True, use_na_sentinel=False)[0],
        }
    )
    table["weight"] = 1 / table.groupby("gold")["gold"].transform("size")
    named = (table["gold"] >= 0) & (table["predicted"] >= 0)
    return table[named & (table["gold"] != table["predicted"])]


def _entropies(errors: pd.DataFrame, size: int, random: np.random.Generator) -> np.ndarray:
    """The entropy of the predictions in each draw of one error from each of `size` writers."""
    errors = errors.sort_values("writer", kind="stable")
    _, starts, counts = np.unique(errors["writer"], return_index=True, return_counts=True)
    chosen = random.permuted(np.tile(np.arange(len(starts)), (_DRAWS, 1)), axis=1)[:, :size]
    drawn = errors["predicted"].to_numpy()[starts[chosen] + random.integers(counts[chosen])]
    width = int(drawn.max()) + 1
    tallies = np.bincount(
        (drawn + width * np.arange(_DRAWS)[:, None]).ravel(), None, width * _DRAWS
    )
    return special.entr(tallies.reshape(_DRAWS, width) / size).sum(axis=1)
