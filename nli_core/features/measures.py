"""The features that are numbers rather than counts."""

from collections.abc import Sequence

import numpy as np

from nli_core.features.tokens import Tokens

_TTR_LENGTHS = (100, 200, 300, 400)
SENTENCE_MEASURES = ("length in tokens", "mean word length")
ESSAY_MEASURES = (
    *SENTENCE_MEASURES,
    "mean sentence length",
    "standard deviation of sentence length",
    *(f"type/token ratio of the first {length} tokens" for length in _TTR_LENGTHS),
)


def _lengths(tokens: Tokens, bounds: np.ndarray) -> np.ndarray:
    """For each run of tokens, its size and the mean length of those with a letter or digit."""
    is_word = tokens.words.test(lambda word: any(map(str.isalnum, word)))
    letters = np.array([len(word) for word in tokens.words.symbols])[tokens.words.codes] * is_word
    n_words = np.add.reduceat(is_word.astype(np.int64), bounds[:-1])
    mean = np.add.reduceat(letters, bounds[:-1]) / np.maximum(n_words, 1)
    return np.column_stack([np.diff(bounds), mean])


def sentence_measures(tokens: Tokens) -> np.ndarray:
    """One row per sentence, in the order of `SENTENCE_MEASURES`."""
    return _lengths(tokens, tokens.sentences)


def essay_measures(tokens: Tokens) -> np.ndarray:
    """One row per essay, in the order of `ESSAY_MEASURES`. A short essay's ratios use all of it."""
    bounds, sizes = tokens.sentences[tokens.essays], np.diff(tokens.sentences)
    types = tokens.words.map(str.lower).codes
    rows = []
    for essay in range(len(bounds) - 1):
        own = sizes[tokens.essays[essay] : tokens.essays[essay + 1]]
        words = types[bounds[essay] : bounds[essay + 1]].tolist()
        ratios = [len(set(words[:length])) / len(words[:length]) for length in _TTR_LENGTHS]
        rows.append([own.mean(), own.std(), *ratios])
    return np.hstack([_lengths(tokens, bounds), rows])


def prompt_indicators(prompts: Sequence[str | None], known: Sequence[str]) -> np.ndarray:
    """One column per known prompt. An essay without a prompt has NaN, which counts as average."""
    rows = [[np.nan if own is None else own == prompt for prompt in known] for own in prompts]
    return np.array(rows, float).reshape(len(prompts), len(known))
