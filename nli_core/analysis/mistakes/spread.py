"""Two tests on model errors: over how many L1s they spread, and whether related L1s get more."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from nli_core.analysis.inference.rates import Z_95, overall_rate

_DRAWS = 500
_PERMUTATIONS = 4999


@dataclass(frozen=True)
class Effect:
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Spread:
    """Over how many wrong L1s one L1's model errors spread, for essays and for sentences.

    The number is an effective one: the exponential of the entropy of the wrong answers.
    """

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
    rng = np.random.default_rng(0)
    essay_errors = _model_errors(documents, labels)
    sentence_errors = _model_errors(sentences, labels)
    # Sums over the L1s, weighted by their errors. Each has a row for essays and one for sentences.
    entropies = np.zeros((2, _DRAWS))
    null_entropies = np.zeros((2, _DRAWS))
    total = 0
    for gold in range(len(labels)):
        in_essays = essay_errors[essay_errors["gold"] == gold]
        in_sentences = sentence_errors[sentence_errors["gold"] == gold]
        size = min(in_essays["writer"].nunique(), in_sentences["writer"].nunique())
        if size < 2:
            continue
        total += size
        entropies[0] += size * _draw_entropies(in_essays, size, rng)
        entropies[1] += size * _draw_entropies(in_sentences, size, rng)

        pooled = pd.concat([in_essays, in_sentences])["predicted"].value_counts(normalize=True)
        for side, n in enumerate([size, len(in_sentences)]):
            shares = rng.multinomial(n, pooled.to_numpy(), _DRAWS) / n
            null_entropies[side] += size * special.entr(shares).sum(axis=1)
    if not total:
        return None

    of_documents, of_sentences = np.exp(entropies / total).mean(axis=1).tolist()
    difference = of_sentences - of_documents
    null_documents, null_sentences = np.exp(null_entropies / total)
    half_width = Z_95 * float((null_sentences - null_documents).std())
    effect = Effect(difference, difference - half_width, difference + half_width)
    return Spread(of_documents, of_sentences, effect, total)


def concentration(rows: pd.DataFrame, labels: Sequence[str], related: np.ndarray) -> Concentration:
    """Test whether model errors gather between related L1s. `rows` must hold an error.

    `related` is a symmetric matrix that marks the related pairs. The L1s are weighted equally. The
    null deals them at random into groups of the same sizes.
    """
    n_labels = len(labels)
    errors = _model_errors(rows, labels)
    cells = errors["gold"] * n_labels + errors["predicted"]
    rates = np.bincount(cells, errors["weight"], n_labels**2).reshape(n_labels, n_labels)
    share = float(rates[related].sum() / rates.sum())
    is_related = related[errors["gold"], errors["predicted"]]
    rate = overall_rate(is_related, errors["writer"].to_numpy(), errors["weight"].to_numpy())

    # Each permutation of the L1s turns the related pairs into other pairs.
    first, second = np.nonzero(np.triu(related))
    orders = _permutations(n_labels, _PERMUTATIONS, np.random.default_rng(0))
    permuted_pairs = (orders[:, first], orders[:, second])
    both_ways = rates + rates.T
    null_shares = both_ways[permuted_pairs].sum(axis=1) / rates.sum()
    n_as_high = (null_shares >= share - 1e-12).sum()
    n_same_grouping = related[permuted_pairs].all(axis=1).sum()
    return Concentration(
        share=Effect(share, rate["low"], rate["high"]),
        expected=2 * len(first) / (n_labels * (n_labels - 1)),
        p=float((1 + n_as_high) / (1 + _PERMUTATIONS)),
        lowest_p=float((1 + n_same_grouping) / (1 + _PERMUTATIONS)),
    )


def _model_errors(rows: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    """List the wrong answers that name an L1, as `gold, predicted, writer, weight`.

    L1s and writers are numbered. A row weighs 1 over the number of rows of its true L1.
    """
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


def _draw_entropies(errors: pd.DataFrame, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw one error from each of `size` writers, many times, and return each draw's entropy."""
    errors = errors.sort_values("writer", kind="stable")
    _, first_rows, n_rows = np.unique(errors["writer"], return_index=True, return_counts=True)
    writers = _permutations(len(first_rows), _DRAWS, rng)[:, :size]
    rows = first_rows[writers] + rng.integers(n_rows[writers])
    answers = errors["predicted"].to_numpy()[rows]

    counts = np.zeros((_DRAWS, answers.max() + 1))
    np.add.at(counts, (np.arange(_DRAWS)[:, None], answers), 1)
    return special.entr(counts / size).sum(axis=1)


def _permutations(length: int, how_many: int, rng: np.random.Generator) -> np.ndarray:
    """Shuffle the numbers below `length`, with a row for each shuffle."""
    return rng.permuted(np.tile(np.arange(length), (how_many, 1)), axis=1)
