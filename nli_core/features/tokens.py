"""Many parsed texts as one table of integer columns."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from nli_core.annotate.parsed import Edit, Parsed
from nli_core.features.names import MASK, find_names


@dataclass(frozen=True)
class Coded:
    """A sequence of strings, as indices into a list of distinct `symbols`."""

    symbols: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, values: Iterable[str]) -> "Coded":
        """Encode a sequence of strings."""
        listed = list(values)
        index = {value: code for code, value in enumerate(dict.fromkeys(listed))}
        return cls(list(index), np.fromiter(map(index.__getitem__, listed), np.int32, len(listed)))

    def map(self, change: Callable[[str], str]) -> "Coded":
        """Apply `change` to every value, at the cost of one call per distinct value."""
        changed = Coded.of(map(change, self.symbols))
        return Coded(changed.symbols, changed.codes[self.codes])

    def test(self, condition: Callable[[str], object]) -> np.ndarray:
        """Whether `condition` holds, for every value."""
        return np.array([bool(condition(symbol)) for symbol in self.symbols], bool)[self.codes]

    def unless(self, condition: np.ndarray, other: "Coded") -> "Coded":
        """This column, with the values of `other` wherever `condition` holds."""
        both = Coded.of([*self.symbols, *other.symbols])
        codes = np.where(condition, other.codes + len(self.symbols), self.codes)
        return Coded(both.symbols, both.codes[codes])


@dataclass(frozen=True)
class Tokens:
    """The tokens of some essays, end to end. Offsets and heads count from the very start."""

    language: str
    text: str
    starts: np.ndarray
    ends: np.ndarray
    heads: np.ndarray
    words: Coded
    lemmas: Coded
    pos: Coded
    tags: Coded
    relations: Coded
    sentences: np.ndarray
    """The index of each sentence's first token, and then the number of tokens."""
    essays: np.ndarray
    """The index of each essay's first sentence, and then the number of sentences."""
    masked: np.ndarray
    """The indices of the tokens that are hidden because they are names."""
    edits: list[tuple[int, int, Edit]]
    """Each correction after its first token and its stop. An insertion is at the next token."""


def tabulate(parsed: Sequence[Parsed], language: str, *, mask_names: bool = False) -> Tokens:
    """Join parsed essays into one table."""
    first_char = pointers([len(essay.text) for essay in parsed])
    n_tokens = [len(essay.starts) for essay in parsed]
    first_token = pointers(n_tokens)

    def column(name: str) -> Coded:
        return Coded.of(chain.from_iterable(getattr(essay, name) for essay in parsed))

    shift = np.repeat(first_char[:-1], n_tokens)
    heads = np.concatenate([essay.heads for essay in parsed])
    tokens = Tokens(
        language,
        "".join(essay.text for essay in parsed),
        np.concatenate([essay.starts for essay in parsed]) + shift,
        np.concatenate([essay.ends for essay in parsed]) + shift,
        np.where(heads < 0, -1, heads + np.repeat(first_token[:-1], n_tokens)).astype(np.int32),
        column("words"),
        column("lemmas").map(str.lower),
        column("pos"),
        column("tags"),
        column("relations"),
        pointers(np.concatenate([np.diff(essay.sentences) for essay in parsed])),
        pointers([len(essay.sentences) - 1 for essay in parsed]),
        np.empty(0, np.int64),
        [one for pair in zip(parsed, first_token, strict=False) for one in _placed(*pair)],
    )
    return _without_names(tokens) if mask_names else tokens


def _placed(essay: Parsed, offset: int) -> Iterator[tuple[int, int, Edit]]:
    if essay.edits:
        ranges = essay.tokens_at([edit[:2] for edit in essay.edits])
        ranges[ranges[:, 0] == len(essay.words)] -= 1  # After the last token, there is no next.
        for (first, stop), edit in zip((ranges + offset).tolist(), essay.edits, strict=True):
            yield first, stop, edit


def _without_names(tokens: Tokens) -> Tokens:
    proper = tokens.pos.test("PROPN".__eq__)
    named = find_names(tokens.words.symbols, tokens.words.codes, proper, tokens.language)
    mask = Coded([MASK], np.zeros(len(named), np.int32))

    def unnamed(edit: Edit) -> Edit:
        words = re.findall(r"\w+", edit.correction or "")
        found = find_names(words, np.arange(len(words)), np.ones(len(words), bool), tokens.language)
        return edit._replace(correction=MASK) if found.any() else edit

    return replace(
        tokens,
        edits=[(first, stop, unnamed(edit)) for first, stop, edit in tokens.edits],
        words=tokens.words.unless(named, mask),
        lemmas=tokens.lemmas.unless(named, mask),
        masked=np.flatnonzero(named),
    )


def pointers(sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each of some consecutive runs starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def ranges(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """All the integers of the half-open ranges `starts[i]:ends[i]`, in order."""
    bounds = pointers(ends - starts)
    return np.repeat(starts - bounds[:-1], ends - starts) + np.arange(bounds[-1])
