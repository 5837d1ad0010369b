"""The paper's dense features, which are numbers rather than counts: measures, and the prompt."""

from collections.abc import Sequence

import numpy as np

from nli_core.features.tokens import Tokens

_TYPE_TOKEN_LENGTHS = (100, 200, 300, 400)
SENTENCE_MEASURES = ("length in tokens", "mean word length")
ESSAY_MEASURES = (
    *SENTENCE_MEASURES,
    "mean sentence length",
    "standard deviation of sentence length",
    *(f"type/token ratio of the first {length} tokens" for length in _TYPE_TOKEN_LENGTHS),
)


def sentence_measures(tokens: Tokens) -> np.ndarray:
    """Compute `SENTENCE_MEASURES`, with one row per sentence."""
    return _length_measures(tokens, tokens.sentences)


def essay_measures(tokens: Tokens) -> np.ndarray:
    """Compute `ESSAY_MEASURES`, with one row per essay. A short essay's ratios use all of it."""
    essay_bounds = tokens.sentences[tokens.essays]
    all_sentence_lengths = np.diff(tokens.sentences)
    all_words = tokens.words.map(str.lower).codes
    rows = []
    for essay in range(len(essay_bounds) - 1):
        sentence_lengths = all_sentence_lengths[tokens.essays[essay] : tokens.essays[essay + 1]]
        words = all_words[essay_bounds[essay] : essay_bounds[essay + 1]].tolist()
        ratios = [_type_token_ratio(words[:length]) for length in _TYPE_TOKEN_LENGTHS]
        rows.append([sentence_lengths.mean(), sentence_lengths.std(), *ratios])
    return np.hstack([_length_measures(tokens, essay_bounds), rows])


def _type_token_ratio(words: list[int]) -> float:
    return len(set(words)) / len(words)


def _length_measures(tokens: Tokens, bounds: np.ndarray) -> np.ndarray:
    """For the tokens between each of `bounds` and the next, compute `SENTENCE_MEASURES`.

    A word is a token with a letter or a digit, so punctuation does not lower the mean word length.
    """
    is_word = tokens.words.test(lambda word: any(map(str.isalnum, word)))
    token_lengths = np.array([len(word) for word in tokens.words.symbols])[tokens.words.codes]
    word_lengths = np.where(is_word, token_lengths, 0)
    n_words = np.add.reduceat(is_word.astype(np.int64), bounds[:-1])
    n_characters = np.add.reduceat(word_lengths, bounds[:-1])
    return np.column_stack([np.diff(bounds), n_characters / np.maximum(n_words, 1)])


def prompt_indicators(prompts: Sequence[str | None], known: Sequence[str]) -> np.ndarray:
    """One-hot encode each essay's prompt, with a column for each of the `known` prompts.

    An essay without a prompt gets NaN throughout, which the weighting treats as the average.
    """
    indicators = np.full((len(prompts), len(known)), np.nan)
    for row, prompt in enumerate(prompts):
        if prompt is not None:
            indicators[row] = [prompt == candidate for candidate in known]
    return indicators
