"""Parsed texts laid out for the matcher: one essay or a whole corpus, end to end."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from nli_core.annotate.lexicon import is_misspelt
from nli_core.annotate.parsed import Parsed
from nli_core.features.tokens import Coded, tabulate
from nli_core.search.terms import CHOICES, fold, plain

_FURTHEST = 63
_FEW = 12
"""Up to this many codes, comparing with each is quicker than looking every token up."""
_CLASSES = "ADJ ADV CONJ DET NOUN OTHER PART PREP PRON PUNCT VERB"
_IN_ENGLISH = "CONTR NOUN:POSS VERB:FORM VERB:TENSE"
_REPLACED_IN_ENGLISH = "ADJ:FORM MORPH NOUN:INFL NOUN:NUM ORTH SPELL VERB:INFL VERB:SVA WO"


@dataclass(frozen=True)
class Attribute:
    """One attribute of every token, or of every span of a layer."""

    codes: np.ndarray
    symbols: dict[str, int]
    shown: list[str]
    """Each symbol as it is written: tags keep their case."""

    @classmethod
    def of_words(cls, column: Coded, change: Callable[[str], str] = fold) -> "Attribute":
        """Words or lemmas, by default without case or typography."""
        folded = column.map(change)
        return cls(folded.codes, {s: code for code, s in enumerate(folded.symbols)}, folded.symbols)

    @classmethod
    def of_tags(cls, column: Coded, known: Sequence[str]) -> "Attribute":
        """Tags, with those that the parser knows and these essays lack."""
        shown = list(dict.fromkeys([*column.symbols, *known]))
        return cls(column.codes, {s.lower(): code for code, s in enumerate(shown)}, shown)

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each symbol's place in alphabetical order."""
        return np.argsort(sorted(range(len(self.shown)), key=self.shown.__getitem__))

    @cached_property
    def _narrow(self) -> np.ndarray:
        return self.codes.astype(np.min_scalar_type(len(self.shown)))

    def has(self, codes: Sequence[int]) -> np.ndarray:
        """Which tokens have one of `codes`."""
        if 0 < len(codes) <= _FEW:
            return reduce(operator.ior, (self._narrow == int(code) for code in codes))
        wanted = np.zeros(len(self.shown), bool)
        wanted[list(codes)] = True
        return wanted.take(self.codes)


@dataclass(frozen=True)
class Layer:
    """Labelled stretches of tokens, each within a sentence."""

    labels: Attribute
    select: Callable[[list[int]], tuple[np.ndarray, np.ndarray]]
    """The first tokens and the lengths of the spans whose label has one of some codes."""

    @classmethod
    def of(cls, labels: Attribute, starts: np.ndarray, lengths: np.ndarray) -> "Layer":
        """A layer whose spans are all at hand."""
        return cls(labels, lambda codes: (starts[labels.has(codes)], lengths[labels.has(codes)]))


class TokenTable:
    """The tokens of some texts. `known` lists the parser's values of `tag` and `dep`."""

    def __init__(
        self,
        parsed: Sequence[Parsed],
        language: str = "en",
        known: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        tokens, known = tabulate(parsed, language), known or {}
        self.language = language
        self.columns = {
            "word": Attribute.of_words(tokens.words),
            "lemma": Attribute.of_words(tokens.lemmas),
            "pos": Attribute.of_tags(tokens.pos, CHOICES["pos"]),
            "tag": Attribute.of_tags(tokens.tags, known.get("tag", [])),
            "dep": Attribute.of_tags(tokens.relations, known.get("dep", [])),
        }
        self.as_typed = tokens.words
        self.heads = tokens.heads
        self.glued = tokens.starts == np.append(-1, tokens.ends[:-1])
        """Whether no space comes before each token."""
        self.sentences = tokens.sentences
        """Each sentence's first token, and then the number of tokens."""
        self.glued[self.sentences[tokens.essays[:-1][np.diff(tokens.essays) > 0]]] = False
        stops = np.repeat(tokens.sentences[1:], np.diff(tokens.sentences))
        self.room = np.minimum(stops - np.arange(len(stops)), _FURTHEST).astype(np.uint8)
        """How many tokens there are from each one to the end of its sentence."""
        self.bounds = tokens.sentences[tokens.essays]
        """Each essay's first token, and then the number of tokens."""
        self.texts = [one.given for one in parsed]
        spans = [one.as_given(np.column_stack([one.starts, one.ends])) for one in parsed]
        self.spans = np.concatenate(spans).astype(np.int32)
        """Each token's characters in its essay as given."""
        self.edits = tokens.edits
        """Each correction after its first token and its stop, in the order of the text."""
        self.layers: dict[str, Layer] = {}
        """The spans of `error` and of `pattern`."""
        if any(one.edits is not None for one in parsed):
            first, stop = np.array([one[:2] for one in self.edits], np.int64).reshape(-1, 2).T
            types = Coded.of(edit.type for *_, edit in self.edits)
            labels = Attribute.of_tags(types, _error_types(language))
            self.layers["error"] = Layer.of(labels, first, (stop - first).clip(1, self.room[first]))

    def __len__(self) -> int:
        return len(self.heads)

    def per_essay(self, values: np.ndarray) -> np.ndarray:
        """The sums of a value per token."""
        sums = np.zeros(len(self.texts), np.int64)
        filled = np.diff(self.bounds) > 0
        sums[filled] = np.add.reduceat(values, self.bounds[:-1][filled], dtype=np.int64)
        return sums

    def column(self, name: str) -> Attribute:
        """An attribute of the tokens, or the labels of a layer."""
        if name in self.layers:
            return self.layers[name].labels
        if name not in self.columns:
            self.columns[name] = self._derived(name)
        return self.columns[name]

    def _derived(self, name: str) -> Attribute:
        if name == "text":
            return Attribute.of_words(self.as_typed, plain)
        if name == "case":
            return Attribute.of_tags(self.as_typed.map(_case), CHOICES[name])
        words, lemmas = self.columns["word"], self.columns["lemma"]
        if name == "inflected":
            same = np.array([lemmas.symbols.get(word, -1) for word in words.shown], np.int32)
            holds = same[words.codes] != lemmas.codes
        elif name == "misspelt":
            holds = Coded(words.shown, words.codes).test(lambda w: is_misspelt(w, self.language))
        else:
            holds = self.glued
        return Attribute.of_tags(Coded(["no", "yes"], holds.view(np.uint8)), [])

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """Every word and lemma, and the words that the parser split."""
        columns = (self.columns["word"], self.columns["lemma"], self.split_words.labels)
        return frozenset[str]().union(*(column.symbols for column in columns))

    @cached_property
    def fused(self) -> np.ndarray:
        """Whether each token goes on from the letters of the one before, as in `can` `not`."""
        words = Coded(self.columns["word"].shown, self.columns["word"].codes)
        return self.glued & words.test(str.isalnum) & np.roll(words.test(str.isalnum), 1)

    @cached_property
    def split_words(self) -> Layer:
        """The words that the parser split, such as `self-made`, `don't` and `cannot`."""
        column = self.columns["word"]
        words = Coded(column.shown, column.codes)
        wordy = words.test(lambda word: any(map(str.isalnum, word)))
        joined = self.glued & (np.roll(self.room, 1) > 1)
        hyphen = words.test("-".__eq__) & joined & np.roll(wordy, 1) & np.roll(wordy & joined, -1)
        inside = (wordy | hyphen) & np.roll(wordy | hyphen, 1) & joined
        starts = np.flatnonzero(~inside & np.roll(inside, -1))
        stops = np.flatnonzero(inside & ~np.roll(inside, -1)) + 1
        spelled = Coded.of(
            "".join(column.shown[code] for code in column.codes[start:stop].tolist())
            for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
        )
        lengths = np.minimum(stops - starts, _FURTHEST)
        return Layer.of(Attribute.of_tags(spelled, []), starts, lengths)


def _error_types(language: str) -> list[str]:
    """ERRANT's types, which count as 0 in a corpus that lacks them. Any other is a slip."""
    english = language == "en"
    classes = _CLASSES.split() + _IN_ENGLISH.split() * english
    replaced = [f"R:{name}" for name in _REPLACED_IN_ENGLISH.split() * english]
    return [f"{operation}:{name}" for operation in "MRU" for name in classes] + replaced


def _case(word: str) -> str:
    if word.islower():
        return "lower"
    if word[:1].isupper():
        return "upper" if word.isupper() and len(word) > 1 else "title"
    return "other"
