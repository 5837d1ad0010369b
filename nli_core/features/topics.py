"""A few topics of a corpus, each named by its three strongest words.

The names are stored in runs that keep no text, and shown to visitors. So only ordinary words count:
those that many writers use, that are in the word list, and that are no names.
"""

import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable

import numpy as np
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfTransformer

from nli_core.annotate.lexicon import lexicon, package_file
from nli_core.features.names import find_names
from nli_core.features.traits import Text

FEWEST_WRITERS = 8
"""How many writers must use a word, in small letters, before it may name a topic."""

_MOST_TOPICS = 12
_ESSAYS_PER_TOPIC = 15
_MOST_WORDS = 3000
_NAMING_WORDS = 3
_SHORTEST_WORD = 3
_MOST_CAPITALISED = 0.1
"""A word that has a capital in more of its uses inside a sentence may be a name."""


class TopicFinder:
    """Collects the words of essays, one at a time, and then gives each essay its main topic."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._known = lexicon(language)
        self._essays: list[Counter[str]] = []
        self._spellings: dict[str, str] = {}
        self._writers: defaultdict[str, set[Hashable]] = defaultdict(set)
        self._capitalised: Counter[str] = Counter()

    def add(self, text: Text, writer: Hashable) -> None:
        """Count the words of the next essay."""
        counts: Counter[str] = Counter()
        for sentence in text.sentences:
            for place, typed in enumerate(sentence):
                word = typed.lower()
                if word not in self._known.frequencies or word in self._known.common:
                    continue
                # All the essays share one copy of each word, which saves much memory.
                counts[self._spellings.setdefault(word, word)] += 1
                if typed != word:
                    self._capitalised[word] += place > 0 and text.has_mixed_case
                elif len(self._writers[word]) < FEWEST_WRITERS:
                    self._writers[word].add(writer)
        self._essays.append(counts)

    def topics(self) -> list[str | None]:
        """Each essay's main topic, such as "beach, hotel, holiday", or None if it has none."""
        allowed = self._ordinary_words()
        n_topics = min(
            _MOST_TOPICS, len(self._essays) // _ESSAYS_PER_TOPIC, len(allowed) // _NAMING_WORDS
        )
        if n_topics < 2:
            return [None] * len(self._essays)
        vectorizer = DictVectorizer(dtype=np.float32)
        counts = vectorizer.fit_transform(
            {word: count for word, count in essay.items() if word in allowed}
            for essay in self._essays
        )
        model = NMF(n_topics, init="nndsvd", tol=1e-3, random_state=0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # Rough topics will do.
            weights = model.fit_transform(TfidfTransformer(sublinear_tf=True).fit_transform(counts))
        words = vectorizer.get_feature_names_out()
        strengths = model.components_ * ~self._may_be_names(words)
        names = []
        for topic in strengths:
            strongest = np.argsort(-topic, kind="stable")[:_NAMING_WORDS]
            names.append(", ".join(words[strongest[topic[strongest] > 0]]) or None)
        # NMF leaves each topic's scale open, so the weights are compared at equal scales.
        weights *= np.linalg.norm(model.components_, axis=1)
        return [names[own.argmax()] if own.any() else None for own in weights]

    def _ordinary_words(self) -> set[str]:
        """The commonest words that many writers use, and seldom with a capital."""
        uses: Counter[str] = Counter()
        for essay in self._essays:
            uses.update(essay)
        words = [
            word
            for word, count in uses.most_common()
            if len(self._writers[word]) >= FEWEST_WRITERS
            and self._capitalised[word] <= _MOST_CAPITALISED * count
            and len(word) >= _SHORTEST_WORD
            and word.isalpha()
        ]
        if self._language == "en":
            words = [word for word in words if word not in ENGLISH_STOP_WORDS]
        return set(words[:_MOST_WORDS])

    def _may_be_names(self, words: np.ndarray) -> np.ndarray:
        """Which words are also names, such as "turkey" and "maria", however they were typed."""
        listed, untagged = words.tolist(), np.zeros(len(words), bool)
        found = find_names(listed, np.arange(len(words)), untagged, self._language)
        # ERRANT's word list has the names of many countries' people and places, with capitals.
        file = package_file("errant", "en/resources/en_GB-large.txt")
        with file.open(encoding="utf-8") as lines:
            names = {line.strip().lower() for line in lines if line.istitle()}
        return found | np.array([word in names for word in listed])
