"""One text as a run sees it: which known features occur, how often, and where."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from nli_core.annotate.parsed import Parsed, Span
from nli_core.features.catalogue import stream_of
from nli_core.features.measures import essay_measures, prompt_indicators, sentence_measures
from nli_core.features.streams import Stream
from nli_core.features.tokens import Tokens, bounds_from_sizes, tabulate
from nli_core.features.vocabulary import Vocabulary
from nli_core.models.attribution import SentenceCounts
from nli_core.models.calibration import to_probabilities
from nli_core.models.linear import LinearModel
from nli_core.models.stacking import sentence_statistics


@dataclass(frozen=True)
class Occurrences:
    """Where one family's n-grams of one length start, in which sentence, and their feature ids."""

    stream: Stream
    length: int
    starts: np.ndarray
    sentences: np.ndarray
    ids: np.ndarray

    def positions(self, chosen: np.ndarray) -> Iterator[np.ndarray]:
        """The first position of each chosen occurrence, then the second, and so on."""
        places = self.starts[chosen]
        for _ in range(self.length):
            yield places
            places = self.stream.links[places]


def find_occurrences(
    tokens: Tokens, vocabulary: Vocabulary, families: Iterable[str]
) -> list[Occurrences]:
    """Find the known n-grams of some feature families, in one text or in several."""
    occurrences = []
    for family in families:
        stream = stream_of(family, tokens)
        homes = np.repeat(np.arange(len(tokens.sentences) - 1), np.diff(stream.sentences))
        for length, (starts, found) in enumerate(vocabulary.tries[family].find(stream), 1):
            ids = found + vocabulary.first_id[family]
            occurrences.append(Occurrences(stream, length, starts, homes[starts], ids))
    return occurrences


class TextFeatures:
    """The features of one parsed text. Spans that it returns index the text as given."""

    def __init__(
        self,
        parsed: Parsed,
        vocabulary: Vocabulary,
        language: str,
        mask_names: bool,
        families: Iterable[str] | None = None,
    ) -> None:
        self.parsed, self.vocabulary = parsed, vocabulary
        self._tokens = tabulate([parsed], language, mask_names=mask_names)
        self.n_sentences = len(parsed.sentences) - 1
        if families is None:
            families = vocabulary.tries
        self.occurrences = find_occurrences(self._tokens, vocabulary, families)
        none = [np.empty(0, np.int64)]
        ids = np.concatenate(none + [found.ids for found in self.occurrences])
        sentences = np.concatenate(none + [found.sentences for found in self.occurrences])
        self.sentence_counts = self._count(sentences, ids, self.n_sentences)
        self.essay_counts = self._count(np.zeros_like(ids), ids, 1)

    def _count(self, rows: np.ndarray, ids: np.ndarray, n_rows: int) -> sparse.csr_array:
        width = self.vocabulary.n_ngrams + 1
        cells, counts = np.unique(rows * width + ids, return_counts=True)
        indptr = np.searchsorted(cells, np.arange(n_rows + 1) * width)
        return sparse.csr_array((counts, cells % width, indptr), shape=(n_rows, width))

    def opening_counts(self, n_sentences: int) -> sparse.csr_array:
        """The counts of the essay if it ended after its first sentences, as one row."""
        kept = [np.empty(0, np.int64)]
        for found in self.occurrences:
            *_, last = found.positions(found.sentences < n_sentences)
            end = found.stream.sentences[min(n_sentences, self.n_sentences)]
            kept.append(found.ids[found.sentences < n_sentences][last < end])
        ids = np.concatenate(kept)
        return self._count(np.zeros_like(ids), ids, 1)

    @property
    def placed(self) -> SentenceCounts:
        """The n-grams that start in each sentence."""
        counts = self.sentence_counts
        sentences = np.arange(self.n_sentences).repeat(np.diff(counts.indptr))
        return SentenceCounts(sentences, counts.indices, counts.data)

    def sentence_values(self, model: LinearModel) -> sparse.csr_array:
        """A model's feature values, a row per sentence. An essay's measures count as usual."""
        numbers = np.full((self.n_sentences, len(self.vocabulary.dense)), np.nan)
        measures = sentence_measures(self._tokens)
        numbers[:, : measures.shape[1]] = measures
        return model.weighting.transform(self.sentence_counts, numbers)

    def essay_values(
        self, model: LinearModel, stacked_on: LinearModel | None = None, prompt: str | None = None
    ) -> sparse.csr_array:
        """A whole-essay model's feature values, as one row. A stack needs its sentence model."""
        known = [name for family, name in self.vocabulary.dense if family == "prompt"]
        numbers = [essay_measures(self._tokens), prompt_indicators([prompt], known)]
        if stacked_on is not None:
            logits = stacked_on.scores(self.sentence_values(stacked_on))
            numbers.append(sentence_statistics(to_probabilities(logits))[None])
        return model.weighting.transform(self.essay_counts, np.hstack(numbers))

    def locate(
        self, feature_ids: list[int], sentence: int | None = None
    ) -> dict[int, list[list[Span]]]:
        """Each feature's occurrences, each as the separate stretches of text that it covers."""
        located: dict[int, list[list[Span]]] = {number: [] for number in feature_ids}
        for found in self.occurrences:
            chosen = np.isin(found.ids, feature_ids)
            if sentence is not None:
                chosen &= found.sentences == sentence
            if chosen.any():
                stretches = self._stretches(found, chosen)
                for number, spans in zip(found.ids[chosen].tolist(), stretches, strict=True):
                    located[number].append(spans)
        return located

    def _stretches(self, found: Occurrences, chosen: np.ndarray) -> list[list[Span]]:
        """Each chosen occurrence's positions, joined where only white space parts them."""
        places = np.sort(np.column_stack(list(found.positions(chosen))), axis=1)
        starts, ends = found.stream.starts[places], found.stream.ends[places]
        opens = np.ones(places.shape, bool)
        opens[:, 1:] = self._printed[starts[:, 1:]] > self._printed[ends[:, :-1]]
        joined = np.column_stack([starts[opens], ends[np.roll(opens, -1, axis=1)]])
        spans = list(zip(*self.parsed.as_given(joined).T.tolist(), strict=True))
        span_bounds = bounds_from_sizes(opens.sum(axis=1)).tolist()
        return [spans[low:high] for low, high in pairwise(span_bounds)]

    @cached_property
    def _printed(self) -> np.ndarray:
        """How many characters before each offset are not white space."""
        text = self.parsed.text
        return bounds_from_sizes(~np.fromiter(map(str.isspace, text), bool, len(text)))

    def spread(
        self, ids: np.ndarray, values: np.ndarray, sentence: int | None = None
    ) -> np.ndarray:
        """Share each n-gram's value equally among its occurrences, and those among their tokens."""
        totals = np.zeros(len(self.parsed.starts))
        if not len(ids):
            return totals
        order = np.argsort(ids)
        ids, values = ids[order], values[order]
        counts = self.essay_counts if sentence is None else self.sentence_counts[[sentence]]
        for found in self.occurrences:
            places = np.searchsorted(ids, found.ids).clip(max=len(ids) - 1)
            chosen = ids[places] == found.ids
            if sentence is not None:
                chosen &= found.sentences == sentence
            times = counts.data[np.searchsorted(counts.indices, found.ids[chosen])]
            halves = values[places[chosen]] / times / found.length / 2
            for positions in found.positions(chosen):
                # A position may span two tokens. White space counts for the token before it.
                for edge in (found.stream.starts[positions], found.stream.ends[positions] - 1):
                    np.add.at(
                        totals, np.searchsorted(self.parsed.starts, edge, "right") - 1, halves
                    )
        return totals
