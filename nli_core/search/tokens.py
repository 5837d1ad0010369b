"""`TokenTable`: the tokens of one essay or of a whole corpus, end to end, in arrays.

Words and tags are stored as small integer codes, so that the matcher can test all tokens at once.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from nli_core.annotate.lexicon import is_misspelt
from nli_core.annotate.parsed import Parsed
from nli_core.features.tokens import Coded, tabulate
from nli_core.search.terms import CHOICES, fold, without_typography

LONGEST_MATCH = 63
"""No match has more tokens, so a distance is counted only this far and fits in a byte."""
_FEW = 12
"""Up to this many codes, comparing with each is quicker than looking every token up."""
_ERROR_CLASSES = "ADJ ADV CONJ DET NOUN OTHER PART PREP PRON PUNCT VERB"
_ENGLISH_ERROR_CLASSES = "CONTR NOUN:POSS VERB:FORM VERB:TENSE"
_ENGLISH_REPLACEMENTS = "ADJ:FORM MORPH NOUN:INFL NOUN:NUM ORTH SPELL VERB:INFL VERB:SVA WO"


@dataclass(frozen=True)
class Attribute:
    """One attribute of every token, or of every span of a layer."""

    codes: np.ndarray
    """The code of each token's value."""
    symbols: dict[str, int]
    """The code of each value, as a query names it."""
    shown: list[str]
    """Each symbol as it is written: tags keep their case."""

    @classmethod
    def of_words(cls, column: Coded, change: Callable[[str], str] = fold) -> "Attribute":
        """Words or lemmas, by default without case or typography."""
        folded = column.map(change)
        symbols = {word: code for code, word in enumerate(folded.symbols)}
        return cls(folded.codes, symbols, folded.symbols)

    @classmethod
    def of_tags(cls, column: Coded, known: Sequence[str]) -> "Attribute":
        """Tags, with those that the parser knows and these essays lack."""
        shown = list(dict.fromkeys([*column.symbols, *known]))
        symbols = {tag.lower(): code for code, tag in enumerate(shown)}
        return cls(column.codes, symbols, shown)

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each symbol's place in alphabetical order."""
        alphabetical = sorted(range(len(self.shown)), key=lambda code: self.shown[code])
        return np.argsort(alphabetical)

    @cached_property
    def _small_codes(self) -> np.ndarray:
        return self.codes.astype(np.min_scalar_type(len(self.shown)))

    def has(self, codes: Sequence[int]) -> np.ndarray:
        """Which tokens have one of `codes`."""
        if 0 < len(codes) <= _FEW:
            return reduce(operator.ior, (self._small_codes == int(code) for code in codes))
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

        def select(codes: list[int]) -> tuple[np.ndarray, np.ndarray]:
            chosen = labels.has(codes)
            return starts[chosen], lengths[chosen]

        return cls(labels, select)


class TokenTable:
    """The tokens of some texts. `known` lists the parser's values of `tag` and `dep`."""

    def __init__(
        self,
        parsed: Sequence[Parsed],
        language: str = "en",
        known: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        tokens = tabulate(parsed, language)
        known = known or {}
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
        first_sentences = tokens.essays[:-1][np.diff(tokens.essays) > 0]
        self.glued[self.sentences[first_sentences]] = False
        stops = np.repeat(tokens.sentences[1:], np.diff(tokens.sentences))
        self.room = np.minimum(stops - np.arange(len(stops)), LONGEST_MATCH).astype(np.uint8)
        """How many tokens there are from each one to the end of its sentence."""
        self.bounds = tokens.sentences[tokens.essays]
        """Each essay's first token, and then the number of tokens."""
        self.texts = [one.given for one in parsed]
        spans = [one.as_given(np.column_stack([one.starts, one.ends])) for one in parsed]
        self.spans = np.concatenate(spans).astype(np.int32)
        """Each token's characters in its essay as given."""
        self.edits = tokens.edits
        """The corrections as `(first token, stop, edit)`, in the order of the text."""
        self.layers: dict[str, Layer] = {}
        """The spans of `error` and of `pattern`."""
        if any(one.edits is not None for one in parsed):
            self.layers["error"] = self._layer_of_errors()

    def _layer_of_errors(self) -> Layer:
        """The corrections as spans. An insertion takes the next token."""
        spans = [(first, stop) for first, stop, _ in self.edits]
        firsts, stops = np.array(spans, np.int64).reshape(-1, 2).T
        lengths = (stops - firsts).clip(1, self.room[firsts])
        types = Coded.of(edit.type for _, _, edit in self.edits)
        return Layer.of(Attribute.of_tags(types, _error_types(self.language)), firsts, lengths)

    def __len__(self) -> int:
        return len(self.heads)

    def per_essay(self, values: np.ndarray) -> np.ndarray:
        """Add up a value per token within each essay."""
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
        """An attribute that is worked out only when a query asks for it."""
        if name == "text":
            return Attribute.of_words(self.as_typed, without_typography)
        if name == "case":
            return Attribute.of_tags(self.as_typed.map(_case), CHOICES[name])
        words = self.columns["word"]
        lemmas = self.columns["lemma"]
        if name == "inflected":
            as_lemma = np.array([lemmas.symbols.get(word, -1) for word in words.shown], np.int32)
            holds = as_lemma[words.codes] != lemmas.codes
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
        is_alphanumeric = words.test(str.isalnum)
        return self.glued & is_alphanumeric & np.roll(is_alphanumeric, 1)

    @cached_property
    def split_words(self) -> Layer:
        """The words that the parser split, such as `self-made`, `don't` and `cannot`."""
        column = self.columns["word"]
        words = Coded(column.shown, column.codes)
        is_word = words.test(lambda word: any(map(str.isalnum, word)))
        # np.roll(x, 1) is x of the token before, and np.roll(x, -1) of the one after.
        joined = self.glued & (np.roll(self.room, 1) > 1)
        between_words = joined & np.roll(is_word, 1) & np.roll(is_word & joined, -1)
        is_part = is_word | (words.test(lambda word: word == "-") & between_words)
        continues = is_part & np.roll(is_part, 1) & joined
        starts = np.flatnonzero(~continues & np.roll(continues, -1))
        stops = np.flatnonzero(continues & ~np.roll(continues, -1)) + 1
        spelled = Coded.of(
            "".join(column.shown[code] for code in column.codes[start:stop].tolist())
            for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
        )
        lengths = np.minimum(stops - starts, LONGEST_MATCH)
        return Layer.of(Attribute.of_tags(spelled, []), starts, lengths)


def _error_types(language: str) -> list[str]:
    """ERRANT's types, which count as 0 in a corpus that lacks them. Any other is a slip."""
    classes = _ERROR_CLASSES.split()
    only_replaced = []
    if language == "en":
        classes += _ENGLISH_ERROR_CLASSES.split()
        only_replaced = _ENGLISH_REPLACEMENTS.split()
    types = [f"{operation}:{name}" for operation in "MRU" for name in classes]
    return types + [f"R:{name}" for name in only_replaced]


def _case(word: str) -> str:
    if word.islower():
        return "lower"
    if word[:1].isupper():
        return "upper" if word.isupper() and len(word) > 1 else "title"
    return "other"
