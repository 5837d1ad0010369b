"""The feature families that the ensemble adds to the paper's. They see style rather than topic.

Each function makes a stream of symbols, as in `streams`. For "My freind has dogs , too":

    skeleton  my NN has NNS , too             rare words become their tags
    frame     my NN VBZ NNS , RB              all content words become their tags
    spelling  two letters swapped; ei for ie  each slip's kind, and its letters
    habit     A a a a , a                     only capitals, punctuation and spacing are left
"""

import re
import unicodedata

import numpy as np

from nli_core.annotate.lexicon import describe_edit, lexicon
from nli_core.features.names import MASK
from nli_core.features.streams import (
    CLOSED_CLASSES,
    Stream,
    left_to_right_links,
    left_to_right_stream,
    of_tokens,
)
from nli_core.features.tokens import Coded, Tokens

_SHORTEST_CHECKED_WORD = 4


def rare_words_masked(tokens: Tokens) -> Stream:
    """Keep common words and punctuation, in lower case, and replace other words by their tags."""
    common_words = lexicon(tokens.language).common
    is_rare = tokens.words.test(
        lambda word: word.lower() not in common_words and word[-1].isalnum()
    )
    lower_case = tokens.words.map(str.lower)
    return of_tokens(tokens, lower_case.replace_where(is_rare, tokens.tags))


def content_words_masked(tokens: Tokens) -> Stream:
    """Keep function words and punctuation, in lower case, and replace other words by their tags."""
    is_function_word = tokens.pos.test(lambda pos: pos in CLOSED_CLASSES)
    is_content_word = ~is_function_word & ~tokens.words.test(_is_punctuation)
    lower_case = tokens.words.map(str.lower)
    return of_tokens(tokens, lower_case.replace_where(is_content_word, tokens.tags))


def _is_punctuation(word: str) -> bool:
    return all(unicodedata.category(character).startswith("P") for character in word)


def spelling(tokens: Tokens) -> Stream:
    """Give each misspelling two symbols: the kind of slip, and the letters concerned."""
    word_list = lexicon(tokens.language)
    words = tokens.words.map(str.lower)
    slip_of_word = {}
    for code, word in enumerate(words.symbols):
        is_checked = len(word) >= _SHORTEST_CHECKED_WORD and word.isalpha()
        if not is_checked or word in word_list.frequencies:
            continue
        intended = word_list.intended(word)
        if intended:
            slip_of_word[code] = describe_edit(word, intended)

    is_name = tokens.pos.test(lambda pos: pos == "PROPN") & tokens.words.test(str.istitle)
    misspelt = np.flatnonzero(np.isin(words.codes, list(slip_of_word)) & ~is_name)
    symbols = []
    for code in words.codes[misspelt].tolist():
        kind, letters = slip_of_word[code]
        symbols += [kind, letters]

    token_of_symbol = np.repeat(misspelt, 2)
    sentences = np.searchsorted(token_of_symbol, tokens.sentences)
    return left_to_right_stream(
        Coded.of(symbols), sentences, tokens.starts[token_of_symbol], tokens.ends[token_of_symbol]
    )


def punctuation_in_essays(tokens: Tokens) -> Stream:
    """Give each token's shape with the white space after it. N-grams run across sentence ends."""
    return _shapes_and_spaces(tokens, tokens.sentences[tokens.essays])


def punctuation_in_sentences(tokens: Tokens) -> Stream:
    """Do the same for a model of single sentences, which must see nothing of the next one."""
    return _shapes_and_spaces(tokens, tokens.sentences)


def _shapes_and_spaces(tokens: Tokens, bounds: np.ndarray) -> Stream:
    """Make the stream of shapes. Neither n-grams nor white space cross `bounds`, in tokens."""
    space_ends = np.append(tokens.starts[1:], 0)
    last_tokens = bounds[1:] - 1
    space_ends[last_tokens] = tokens.ends[last_tokens]

    shapes = tokens.words.map(_shape)
    pieces = zip(shapes.codes.tolist(), tokens.ends.tolist(), space_ends.tolist(), strict=True)
    column = Coded.of(
        shapes.symbols[shape] + _simplify_space(tokens.text[token_end:space_end])
        for shape, token_end, space_end in pieces
    )
    links = left_to_right_links(len(column.codes), bounds)
    return Stream(column.symbols, column.codes, links, tokens.sentences, tokens.starts, space_ends)


def _shape(word: str) -> str:
    """Reduce a word in lower case to "a", and any other word to "A".

    In a token that is not all letters, each run of letters is "a", each run of digits is "0", and
    the rest stays. So "3rd" is "0a", and "n't" is "a'a".
    """
    if word == MASK or word.isalpha():
        return "a" if word.islower() else "A"
    without_digits = re.sub(r"\d+", "0", word)
    return re.sub(r"[^\W\d_]+", "a", without_digits)


def _simplify_space(space: str) -> str:
    # How many line breaks part two paragraphs depends on the program that a text was copied from.
    return "\n" if "\n" in space else space[:2]
