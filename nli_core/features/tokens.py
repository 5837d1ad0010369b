"""`Tokens`: the parses of many essays as one table, from which every feature family starts.

Strings are stored as integer codes, like a pandas categorical. Work on words is then done once for
each distinct word, and the rest is NumPy.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from nli_core.annotate.parsed import Edit, Parsed
from nli_core.features.names import MASK, find_names


@dataclass(frozen=True)
class Coded:
    """A column of strings, in which the value at position `i` is `symbols[codes[i]]`."""

    symbols: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, values: Iterable[str]) -> "Coded":
        """Encode a sequence of strings."""
        listed = list(values)
        code_of = {value: code for code, value in enumerate(dict.fromkeys(listed))}
        codes = np.fromiter(map(code_of.__getitem__, listed), np.int32, count=len(listed))
        return cls(list(code_of), codes)

    def map(self, change: Callable[[str], str]) -> "Coded":
        """Apply `change` to every value, at the cost of one call per distinct value."""
        changed = Coded.of(map(change, self.symbols))
        return Coded(changed.symbols, changed.codes[self.codes])

    def test(self, condition: Callable[[str], object]) -> np.ndarray:
        """Return a mask of the values for which `condition` is true."""
        by_symbol = np.array([bool(condition(symbol)) for symbol in self.symbols], bool)
        return by_symbol[self.codes]

    def replace_where(self, mask: np.ndarray, other: "Coded") -> "Coded":
        """Return a column with the values of `other` where `mask` is true, and ours elsewhere."""
        merged = Coded.of([*self.symbols, *other.symbols])
        positions = np.where(mask, other.codes + len(self.symbols), self.codes)
        return Coded(merged.symbols, merged.codes[positions])


class PlacedEdit(NamedTuple):
    """A correction of the tokens `first:stop`. For an insertion, both are the next token."""

    first: int
    stop: int
    edit: Edit


@dataclass(frozen=True)
class Tokens:
    """The tokens of some essays, end to end. All offsets and indices count from the first essay."""

    language: str
    text: str
    """The essays' texts, joined."""
    starts: np.ndarray
    ends: np.ndarray
    """Token `i` is `text[starts[i]:ends[i]]`."""
    heads: np.ndarray
    """The index of each token's head in the dependency tree, or -1 for a root."""
    words: Coded
    """The tokens as typed."""
    lemmas: Coded
    """Their lemmas, in lower case."""
    pos: Coded
    """Their universal parts of speech, such as NOUN."""
    tags: Coded
    """Their fine tags, such as NNS."""
    relations: Coded
    """Their dependency relations, such as nsubj."""
    sentences: np.ndarray
    """The index of each sentence's first token, and then the number of tokens."""
    essays: np.ndarray
    """The index of each essay's first sentence, and then the number of sentences."""
    masked: np.ndarray
    """The indices of the tokens that are hidden because they are names."""
    edits: list[PlacedEdit]
    """The essays' corrections, in order."""


def tabulate(parsed: Sequence[Parsed], language: str, *, mask_names: bool = False) -> Tokens:
    """Join parsed essays into one table. `mask_names` replaces each name by a placeholder."""
    n_tokens = [len(essay.starts) for essay in parsed]
    first_characters = bounds_from_sizes([len(essay.text) for essay in parsed])[:-1]
    first_tokens = bounds_from_sizes(n_tokens)[:-1]
    # For each token, how many characters and how many tokens come before its essay.
    character_shift = np.repeat(first_characters, n_tokens)
    token_shift = np.repeat(first_tokens, n_tokens)

    heads = np.concatenate([essay.heads for essay in parsed])
    sentence_sizes = np.concatenate([np.diff(essay.sentences) for essay in parsed])
    edits: list[PlacedEdit] = []
    for essay, first_token in zip(parsed, first_tokens, strict=True):
        edits.extend(_place_edits(essay, first_token))

    def column(name: str) -> Coded:
        return Coded.of(chain.from_iterable(getattr(essay, name) for essay in parsed))

    tokens = Tokens(
        language=language,
        text="".join(essay.text for essay in parsed),
        starts=np.concatenate([essay.starts for essay in parsed]) + character_shift,
        ends=np.concatenate([essay.ends for essay in parsed]) + character_shift,
        heads=np.where(heads < 0, -1, heads + token_shift).astype(np.int32),
        words=column("words"),
        lemmas=column("lemmas").map(str.lower),
        pos=column("pos"),
        tags=column("tags"),
        relations=column("relations"),
        sentences=bounds_from_sizes(sentence_sizes),
        essays=bounds_from_sizes([len(essay.sentences) - 1 for essay in parsed]),
        masked=np.empty(0, np.int64),
        edits=edits,
    )
    return _mask_names(tokens) if mask_names else tokens


def _place_edits(essay: Parsed, first_token: int) -> Iterator[PlacedEdit]:
    """Find the tokens of each of an essay's corrections, numbered from `first_token`."""
    if not essay.edits:
        return
    token_ranges = essay.tokens_at([(edit.start, edit.end) for edit in essay.edits])
    # An insertion at the very end has no next token, so it goes to the last one.
    is_at_end = token_ranges[:, 0] == len(essay.words)
    token_ranges[is_at_end] -= 1
    token_ranges = token_ranges + first_token
    for (first, stop), edit in zip(token_ranges.tolist(), essay.edits, strict=True):
        yield PlacedEdit(first, stop, edit)


def _mask_names(tokens: Tokens) -> Tokens:
    """Replace the names among the words, the lemmas and the corrections by `MASK`."""
    is_proper_noun = tokens.pos.test(lambda pos: pos == "PROPN")
    is_name = find_names(tokens.words.symbols, tokens.words.codes, is_proper_noun, tokens.language)
    all_masks = Coded([MASK], np.zeros(len(is_name), np.int32))
    edits = [
        PlacedEdit(first, stop, _mask_correction(edit, tokens.language))
        for first, stop, edit in tokens.edits
    ]
    return replace(
        tokens,
        edits=edits,
        words=tokens.words.replace_where(is_name, all_masks),
        lemmas=tokens.lemmas.replace_where(is_name, all_masks),
        masked=np.flatnonzero(is_name),
    )


def _mask_correction(edit: Edit, language: str) -> Edit:
    """Hide an edit's whole correction if it may contain a name."""
    words = re.findall(r"\w+", edit.correction or "")
    # A correction has no tags, so any of its words might be a proper noun.
    is_proper_noun = np.ones(len(words), bool)
    is_name = find_names(words, np.arange(len(words)), is_proper_noun, language)
    return edit._replace(correction=MASK) if is_name.any() else edit


def bounds_from_sizes(sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    """Return where each of some consecutive stretches starts, and then where the last one ends.

    The sizes `[2, 3]` give `[0, 2, 5]`, like the `indptr` of a CSR matrix.
    """
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def concatenate_ranges(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Concatenate `np.arange(starts[i], ends[i])` for every `i`, without a loop."""
    sizes = ends - starts
    bounds = bounds_from_sizes(sizes)
    shifts = np.repeat(starts - bounds[:-1], sizes)
    return np.arange(bounds[-1]) + shifts
