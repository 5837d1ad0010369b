"""Crediting a model's scores of essays to the essays' words.

Most of a score comes from character n-grams, which nobody can read. Here each n-gram's part goes
to the words that it lies in. What no word owns, such as the grammar, goes to a few named causes.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from nli_core.annotate.parsed import Parsed
from nli_core.features.tokens import Tokens
from nli_core.features.vocabulary import Vocabulary
from nli_core.models.linear import LinearModel
from nli_core.models.recipes import Recipe
from nli_core.scoring.text_features import Occurrences, find_occurrences

CAPITALS = "Writing in capitals"
FEWER_CAPITALS = "Less writing in capitals"
LAYOUT = "Punctuation, spacing and layout"
GRAMMAR = "Grammar"
PROMPT = "The prompt"
OTHER_FEATURES = "Other features"
BASELINE = "The model's baseline"

WORD_FAMILIES = ("char", "word", "lemma", "spelling", "function", "skeleton", "frame")
"""The feature families that see words. Their n-grams are credited to places in the text."""

_MASKING_FAMILIES = ("skeleton", "frame")
_CAUSE_OF_FAMILY = {
    "habit": LAYOUT,
    "sentence-habit": LAYOUT,
    "pos": GRAMMAR,
    "pos-lemma": GRAMMAR,
    "dep-linear": GRAMMAR,
    "dep-path": GRAMMAR,
    "dep-subtree": GRAMMAR,
    "etymology": "The origins of words",
    "measure": "Length and other measures",
    "prompt": PROMPT,
    "sentence-scores": "The sentence model's scores",
    "edit": "The corrections",
    "edit-words": "The corrections",
}
NAMED_CAUSES = (*dict.fromkeys(_CAUSE_OF_FAMILY.values()), OTHER_FEATURES, BASELINE)
"""The causes that have no place in the text."""

_CONTINUES_A_WORD = re.compile(r"['’]?\w")
_FEWEST_WORDS_IN_CAPITALS = 3
_SHARE_IN_CAPITALS = 0.6


@dataclass(frozen=True)
class Credit:
    """Some essays' logits, taken apart. The last axis of each array has one place per L1.

    A "row" is what the model classifies: a whole essay, or a sentence. A row's
    logits are the sum of its tokens' and of its named causes'.
    """

    by_token: np.ndarray
    by_named_cause: np.ndarray
    """For each row, one entry per cause in `NAMED_CAUSES`."""


def words_as_read(parsed: Parsed) -> list[str]:
    """For each token, the word that a reader sees there: both "do" and "n't" give "don't".

    In a sentence that is written in capitals, the capitals are what the model reacts to, so each
    of its tokens gives `CAPITALS`.
    """
    words = list(parsed.words)
    word_start = 0
    last_joined = -1
    without_space_before = np.flatnonzero(parsed.starts[1:] == parsed.ends[:-1]) + 1
    for token in without_space_before.tolist():
        follows_a_letter = parsed.words[token - 1][-1].isalnum()
        if not follows_a_letter or not _CONTINUES_A_WORD.match(parsed.words[token]):
            continue
        if token != last_joined + 1:
            word_start = token - 1
        whole_word = "".join(parsed.words[word_start : token + 1])
        for part in range(word_start, token + 1):
            words[part] = whole_word
        last_joined = token

    for first, stop in pairwise(parsed.sentences.tolist()):
        if _is_in_capitals(parsed.words[first:stop]):
            words[first:stop] = [CAPITALS] * (stop - first)
    return words


def _is_in_capitals(sentence: list[str]) -> bool:
    in_capitals = sum(map(str.isupper, sentence))
    if in_capitals < _FEWEST_WORDS_IN_CAPITALS:
        return False
    return in_capitals >= _SHARE_IN_CAPITALS * sum(map(str.isalpha, sentence))


def credit_scores(
    tokens: Tokens,
    vocabulary: Vocabulary,
    recipe: Recipe,
    model: LinearModel,
    values: sparse.csr_array,
) -> Credit:
    """Share out a model's logits for a few essays.

    Parameters
    ----------
    tokens : Tokens
        The essays.
    vocabulary : Vocabulary
        The features that the model knows.
    recipe : Recipe
        What the model is made of.
    model : LinearModel
        The model that scored the essays.
    values : scipy.sparse.csr_array
        Their feature values: a row per essay, or per sentence for a sentence model.
    """
    n_rows = values.shape[0]
    n_tokens, n_named = len(tokens.starts), len(NAMED_CAUSES)
    row_of_sentence = np.arange(n_rows)
    if not recipe.of_sentences:
        row_of_sentence = row_of_sentence.repeat(np.diff(tokens.essays))
    families = [name for view in recipe.views for name in view.families if name in WORD_FAMILIES]
    n_entries = len(values.data)
    entry_rows = np.repeat(np.arange(n_rows), np.diff(values.indptr))
    entry_at = np.empty(values.shape, np.int32)  # Only the places that are read get filled in.
    entry_at[entry_rows, values.indices] = np.arange(n_entries)

    # An "entry" is one stored value of the matrix. An "owner" is a token, or a row's named cause.
    owners, entries, parts = [], [], []
    occurrences_of_entry = np.zeros(n_entries)
    for found in find_occurrences(tokens, vocabulary, families):
        columns = model.weighting.column_of.take(found.ids, mode="clip")
        used = columns >= 0
        if not used.any():
            continue
        rows = row_of_sentence[found.sentences[used]]
        own_entries = entry_at[rows, columns[used]]
        occurrences_of_entry += np.bincount(own_entries, minlength=n_entries)
        family, _ = vocabulary.name(int(found.ids[0]))
        own_owners, own_parts = _owners(tokens, family, found, used, n_tokens + rows * n_named)
        owners.append(own_owners.ravel())
        parts.append(own_parts.ravel())
        entries.append(np.tile(own_entries, found.length))

    unplaced = np.flatnonzero(occurrences_of_entry == 0)
    feature_ids = model.weighting.ids[values.indices[unplaced]]
    causes = _named_causes(vocabulary, feature_ids)
    owners.append(n_tokens + entry_rows[unplaced] * n_named + causes)
    parts.append(np.ones(len(unplaced)))
    entries.append(unplaced)

    all_entries = np.concatenate(entries)
    per_occurrence = values.data / occurrences_of_entry.clip(min=1)
    amounts = np.concatenate(parts) * per_occurrence[all_entries]
    shape = (n_tokens + n_rows * n_named, n_entries)
    owned = sparse.coo_array((amounts, (np.concatenate(owners), all_entries)), shape=shape)
    logits = owned @ model.weights[values.indices].astype(np.float64)

    by_named_cause = logits[n_tokens:].reshape(n_rows, n_named, -1)
    by_named_cause[:, NAMED_CAUSES.index(BASELINE)] = model.bias
    return Credit(logits[:n_tokens], by_named_cause)


def _named_causes(vocabulary: Vocabulary, feature_ids: np.ndarray) -> np.ndarray:
    """For each feature, the place in `NAMED_CAUSES` of the cause that its family stands for."""
    causes = [_CAUSE_OF_FAMILY.get(family, OTHER_FEATURES) for family in vocabulary.families]
    places = np.array([NAMED_CAUSES.index(cause) for cause in causes])
    return places[vocabulary.family_codes[feature_ids]]


def _owners(
    tokens: Tokens, family: str, found: Occurrences, used: np.ndarray, first_named: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The owner of each position of the `used` occurrences, and the part that goes to it.

    Both have a row per position and a column per occurrence. `first_named` is, for each
    occurrence, the owner that stands for its row's first named cause.
    """
    stream = found.stream
    positions = np.array(list(found.positions(used)))
    token_of_position = np.searchsorted(tokens.starts, stream.starts, "right") - 1
    owners = token_of_position[positions]

    if family in _MASKING_FAMILIES:
        # Where the model saw a part of speech instead of the word, the word is not the cause.
        is_tag = np.array([symbol.isupper() for symbol in stream.symbols], bool)
        masked = is_tag[stream.codes[positions]]
        owners = np.where(masked, first_named + NAMED_CAUSES.index(GRAMMAR), owners)

    # The space in " the" belongs to no word, so its part goes to the letters beside it.
    in_a_token = stream.starts[positions] < tokens.ends[token_of_position[positions]]
    only_spaces = ~in_a_token.any(axis=0)
    owners = np.where(only_spaces, first_named + NAMED_CAUSES.index(LAYOUT), owners)
    counted = in_a_token | only_spaces
    return owners, counted / counted.sum(axis=0)
