"""A corpus of TOEFL11's size and shape. It is generated word salad, and no learner wrote it.

Words are English, so that parsing, etymology and spelling cost what they usually do. Frequencies
follow Zipf's law and words have favourite successors, so that n-grams recur as they do in essays.
"""

import random
from itertools import accumulate

from spellchecker import SpellChecker

from nli_core.corpus import Corpus, Essay

FULL_SIZE = 13_200
LABELS = [f"Generated {letter}" for letter in "ABCDEFGHIJK"]
_SPLITS = ["train"] * 10 + ["dev", "test"]
_PROMPTS, _MEAN_TOKENS = 8, 330

_CLOSED = {
    "determiner": "the a this their some many my that every an our more no these all his",
    "pronoun": "I they it you we he people she that there someone everyone",
    "auxiliary": "can will have should are would is must could may has do might cannot",
    "preposition": "of in to for with on about from by at as without like after into through",
    "conjunction": "and because but that when if so which or while although since before",
}
_ENDINGS = {
    "adverb": ("ly",),
    "adjective": ("al", "ous", "ive", "ful", "ble", "ic", "y", "est"),
    "verb": ("ed", "ing", "ate", "ize", "en", "ke", "ve"),
    "noun": ("",),
}
# Each slot of a clause, and how often it is filled.
_OBJECT = [("determiner", 0.7), ("adjective", 0.35), ("noun", 1.0)]
_PREDICATE = [("auxiliary", 0.5), ("adverb", 0.2), ("verb", 1.0), *_OBJECT]

# How often a word follows from the one before, from the prompt and from the L1, or is misspelt.
_COLLOCATION, _TOPIC, _TRANSFER, _TYPO = 0.45, 0.1, 0.012, 0.015


class _Writer:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.words = {kind: words.split() for kind, words in _CLOSED.items()}
        closed = {word for words in self.words.values() for word in words}
        frequencies = SpellChecker().word_frequency.dictionary
        for word in sorted(frequencies, key=lambda word: (-frequencies[word], word))[:40_000]:
            if word.isalpha() and len(word) > 2 and word not in closed:
                kind = next(kind for kind, ends in _ENDINGS.items() if word.endswith(ends))
                self.words.setdefault(kind, []).append(word)
        self.zipf = {
            kind: list(accumulate((rank + 2) ** -1.15 for rank in range(len(words))))
            for kind, words in self.words.items()
        }
        self.favourites: dict[tuple[str, str], list[str]] = {}

    def draw(self, kind: str, count: int) -> list[str]:
        return self.rng.choices(self.words[kind], cum_weights=self.zipf[kind], k=count)

    def word(self, kind: str, contexts: list[tuple[str, float, int]]) -> str:
        for context, chance, count in contexts:
            if self.rng.random() < chance:
                if (kind, context) not in self.favourites:
                    self.favourites[kind, context] = self.draw(kind, count)
                return self.rng.choice(self.favourites[kind, context])
        return self.draw(kind, 1)[0]

    def slots(self) -> list[str]:
        slots = [*(_OBJECT if self.rng.random() < 0.5 else [("pronoun", 1.0)]), *_PREDICATE]
        while self.rng.random() < 0.45:
            slots += [("preposition", 1.0), *_OBJECT]
        kinds = [kind for kind, chance in slots if self.rng.random() < chance]
        return [*kinds, "conjunction", *self.slots()] if self.rng.random() < 0.52 else kinds

    def sentence(self, label: str, prompt: str) -> list[str]:
        tokens, word = [], ""
        for kind in self.slots():
            if kind == "conjunction" and self.rng.random() < 0.5:
                tokens.append(",")
            contexts = [(label, _TRANSFER, 30), (prompt, _TOPIC, 40), (word, _COLLOCATION, 2)]
            word = self.word(kind, contexts)
            slip = self.rng.randrange(1, len(word) + 1) if self.rng.random() < _TYPO else len(word)
            tokens.append(word[:slip] + word[slip + 1 :])
        return [tokens[0].capitalize(), *tokens[1:], "."]

    def text(self, label: str, prompt: str, length: float) -> str:
        tokens: list[str] = []
        while len(tokens) < length - 14:  # The last sentence overshoots by about this much.
            tokens += self.sentence(label, prompt)
        return " ".join(tokens).replace(" ,", ",").replace(" .", ".")


def generate(n_essays: int = FULL_SIZE, seed: int = 0) -> Corpus:
    """Eleven equal classes, eight prompts, three levels, and one essay in twelve for testing."""
    writer, essays = _Writer(seed), []
    for number in range(n_essays):
        turn, label = divmod(number, len(LABELS))
        prompt = f"P{writer.rng.randint(1, _PROMPTS)}"
        length = max(writer.rng.gauss(_MEAN_TOKENS, 80), 40)
        level = "low" if length < 230 else "medium" if length < 360 else "high"
        text, name = writer.text(LABELS[label], prompt, length), f"generated-{number:05}"
        split = _SPLITS[-1 - turn % len(_SPLITS)]
        essays.append(Essay(name, text, LABELS[label], name, prompt, level, split))
    return Corpus(
        "Generated benchmark corpus",
        essays,
        language="en",
        description="Random English words in the shape of TOEFL11, for measuring speed and memory. "
        "No learner wrote them, so the scores say nothing about accuracy.",
    )
