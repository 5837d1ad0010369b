"""Generate a corpus of TOEFL11's size and shape. It is word salad, and no learner wrote it.

Words are English, so that parsing, etymology and spelling cost what they usually do. Frequencies
follow Zipf's law and words have favourite successors, so that n-grams recur as they do in essays.
"""

import random
from itertools import accumulate

from spellchecker import SpellChecker

from nli_core.corpus import Corpus, Essay

FULL_SIZE = 13_200
LABELS = [f"Generated {letter}" for letter in "ABCDEFGHIJK"]
_SPLITS = ["test", "dev"] + ["train"] * 10
"""Each label's essays are dealt to these in turn."""
_N_PROMPTS = 8
_MEAN_TOKENS = 330
_VOCABULARY_SIZE = 40_000

_FUNCTION_WORDS = {
    "determiner": "the a this their some many my that every an our more no these all his",
    "pronoun": "I they it you we he people she that there someone everyone",
    "auxiliary": "can will have should are would is must could may has do might cannot",
    "preposition": "of in to for with on about from by at as without like after into through",
    "conjunction": "and because but that when if so which or while although since before",
}
# Any other word belongs to the first class whose ending it has.
_ENDINGS = {
    "adverb": ("ly",),
    "adjective": ("al", "ous", "ive", "ful", "ble", "ic", "y", "est"),
    "verb": ("ed", "ing", "ate", "ize", "en", "ke", "ve"),
    "noun": ("",),
}
# The word classes of a phrase, each with the chance that it is there.
_NOUN_PHRASE = [("determiner", 0.7), ("adjective", 0.35), ("noun", 1.0)]
_PREDICATE = [("auxiliary", 0.5), ("adverb", 0.2), ("verb", 1.0), *_NOUN_PHRASE]

# The chances that a word is a favourite of the L1, of the prompt, or of the word before it.
_L1_CHANCE = 0.012
_PROMPT_CHANCE = 0.1
_COLLOCATION_CHANCE = 0.45
_TYPO_CHANCE = 0.015


def _words_by_class() -> dict[str, list[str]]:
    """Return the words of each word class, commonest first."""
    by_class = {name: words.split() for name, words in _FUNCTION_WORDS.items()}
    function_words = {word for words in by_class.values() for word in words}
    frequencies = SpellChecker().word_frequency.dictionary
    commonest_first = sorted(frequencies, key=lambda word: (-frequencies[word], word))
    for word in commonest_first[:_VOCABULARY_SIZE]:
        if word.isalpha() and len(word) > 2 and word not in function_words:
            word_class = next(name for name, endings in _ENDINGS.items() if word.endswith(endings))
            by_class.setdefault(word_class, []).append(word)
    return by_class


def _cumulative_zipf_weights(n_words: int) -> list[float]:
    return list(accumulate((rank + 2) ** -1.15 for rank in range(n_words)))


class _TextGenerator:
    """Writes random texts, and remembers the favourite words of each L1, prompt and word."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._words = _words_by_class()
        self._weights = {
            word_class: _cumulative_zipf_weights(len(words))
            for word_class, words in self._words.items()
        }
        self._favourites: dict[tuple[str, str], list[str]] = {}

    def write_text(self, label: str, prompt: str, n_tokens: float) -> str:
        """Write a text of about `n_tokens` tokens."""
        tokens: list[str] = []
        while len(tokens) < n_tokens - 14:  # The last sentence overshoots by about this much.
            tokens += self._write_sentence(label, prompt)
        return " ".join(tokens).replace(" ,", ",").replace(" .", ".")

    def _write_sentence(self, label: str, prompt: str) -> list[str]:
        tokens = []
        word = ""
        for word_class in self._plan_sentence():
            if word_class == "conjunction" and self._happens(0.5):
                tokens.append(",")
            word = self._choose_word(word_class, label, prompt, previous=word)
            tokens.append(self._drop_a_letter(word) if self._happens(_TYPO_CHANCE) else word)
        return [tokens[0].capitalize(), *tokens[1:], "."]

    def _plan_sentence(self) -> list[str]:
        """Return the word classes of a sentence of one clause or more."""
        subject = _NOUN_PHRASE if self._happens(0.5) else [("pronoun", 1.0)]
        slots = [*subject, *_PREDICATE]
        while self._happens(0.45):
            slots += [("preposition", 1.0), *_NOUN_PHRASE]
        word_classes = [word_class for word_class, chance in slots if self._happens(chance)]
        if self._happens(0.52):
            word_classes += ["conjunction", *self._plan_sentence()]
        return word_classes

    def _choose_word(self, word_class: str, label: str, prompt: str, previous: str) -> str:
        influences = [
            (label, _L1_CHANCE, 30),
            (prompt, _PROMPT_CHANCE, 40),
            (previous, _COLLOCATION_CHANCE, 2),
        ]
        for source, chance, n_favourites in influences:
            if self._happens(chance):
                key = (word_class, source)
                if key not in self._favourites:
                    self._favourites[key] = self._draw_words(word_class, n_favourites)
                return self._rng.choice(self._favourites[key])
        return self._draw_words(word_class, 1)[0]

    def _draw_words(self, word_class: str, count: int) -> list[str]:
        weights = self._weights[word_class]
        return self._rng.choices(self._words[word_class], cum_weights=weights, k=count)

    def _drop_a_letter(self, word: str) -> str:
        """Drop a letter other than the first or, now and then, none."""
        position = self._rng.randrange(1, len(word) + 1)
        return word[:position] + word[position + 1 :]

    def _happens(self, chance: float) -> bool:
        return self._rng.random() < chance


def _level_of(n_tokens: float) -> str:
    if n_tokens < 230:
        return "low"
    return "medium" if n_tokens < 360 else "high"


def generate(n_essays: int = FULL_SIZE, seed: int = 0) -> Corpus:
    """Generate essays in eleven equal classes and eight prompts, with one in twelve for testing."""
    rng = random.Random(seed)
    generator = _TextGenerator(rng)
    essays = []
    for number in range(n_essays):
        number_in_label, label_index = divmod(number, len(LABELS))
        label = LABELS[label_index]
        split = _SPLITS[number_in_label % len(_SPLITS)]
        prompt = f"P{rng.randint(1, _N_PROMPTS)}"
        n_tokens = max(rng.gauss(_MEAN_TOKENS, 80), 40)
        text = generator.write_text(label, prompt, n_tokens)
        name = f"generated-{number:05}"  # Of the essay, and also of its writer.
        essays.append(Essay(name, text, label, name, prompt, _level_of(n_tokens), split))
    return Corpus(
        "Generated benchmark corpus",
        essays,
        language="en",
        description="Random English words in the shape of TOEFL11, for measuring speed and memory. "
        "No learner wrote them, so the scores say nothing about accuracy.",
    )
