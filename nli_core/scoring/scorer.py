"""Scoring and explaining new text with a run's last fits. No text is kept or written."""

import threading
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import softmax

from nli_core.analysis.conformal import prediction_set, threshold
from nli_core.annotate.download import Pipeline
from nli_core.annotate.parsed import Parsed, clean, original_offsets
from nli_core.annotate.parser import parse
from nli_core.errors import L1LensError
from nli_core.features.vocabulary import Vocabulary
from nli_core.models.catalogue import SENTENCE
from nli_core.models.linear import LinearModel
from nli_core.results import Explanation, Score, SentenceScore, Span, Verdict
from nli_core.runs import Run
from nli_core.runs.weights import load_model, load_vocabulary, parser_of, require_weights
from nli_core.scoring.checks import find_warnings, require_scorable
from nli_core.scoring.explaining import Question, explain
from nli_core.scoring.reading import Reading


class Scorer:
    """A run's parser, vocabulary and weights, each loaded on first use. Threads may share it."""

    def __init__(self, run: Run) -> None:
        require_weights(run)
        self._run = run
        self._lock = threading.Lock()
        self._models: dict[str, LinearModel] = {}
        self._thresholds: dict[str, float] = {}

    @cached_property
    def parser(self) -> Pipeline:
        """The spaCy pipeline, downloaded if need be."""
        return parser_of(self._run)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The features that the models know."""
        return load_vocabulary(self._run)

    def model(self, name: str) -> LinearModel:
        """The stored weights of a model."""
        with self._lock:
            if name not in self._models:
                self._models[name] = load_model(self._run, name)
            return self._models[name]

    def read(self, text: str, vocabulary: Vocabulary | None = None) -> Reading:
        """Parse a text and find its features."""
        return self.reading_of(parse([clean(text)], self.parser.folder)[0], vocabulary)

    def reading_of(self, parsed: Parsed, vocabulary: Vocabulary | None = None) -> Reading:
        """Find the features of a parsed text."""
        settings = self._run.info["settings"]
        vocabulary = vocabulary or self.vocabulary
        return Reading(parsed, vocabulary, settings["language"], settings["mask_names"])

    def values(self, reading: Reading) -> dict[str, sparse.csr_array]:
        """A text's feature values for the sentence model and for each whole-essay model."""
        values = {SENTENCE: reading.sentence_values(self.model(SENTENCE))}
        numbers = reading.essay_numbers(self.model(SENTENCE).scores(values[SENTENCE]))
        for name in self._run.scoring_models:
            values[name] = reading.essay_values(self.model(name), numbers)
        return values

    def score(self, text: str, model: str | None) -> Score:
        """See `Run.score`."""
        model = self._scoring_model(model)
        require_scorable(text)
        reading, offsets = self.read(text), original_offsets(text)
        by_model = {
            name: self._verdicts(self.model(name).scores(values))
            for name, values in self.values(reading).items()
        }
        sentences = []
        for span, verdict in zip(reading.parsed.sentence_spans, by_model[SENTENCE], strict=True):
            start, end = _as_given(span, offsets)
            sentences.append(
                SentenceScore(verdict.predicted, verdict.probabilities, text[start:end], start, end)
            )
        verdicts = {name: by_model[name][0] for name in self._run.scoring_models}
        answer, info = verdicts[model], self._run.info
        return Score(
            answer.predicted,
            answer.probabilities,
            model,
            text,
            len(reading.parsed.words),
            verdicts,
            sentences,
            find_warnings(reading.parsed, info["settings"]["language"], info["usual_tokens"]),
            prediction_set(answer.probabilities, self._threshold(model)),
            reading.parsed,
        )

    def explain(self, given: str | Score, question: Question) -> Explanation:
        """See `Run.explain`."""
        if question.sentence is None:
            self._scoring_model(question.model)
        text, parsed = (given, None) if isinstance(given, str) else (given.text, given.parsed)
        require_scorable(text)
        reading = self.read(text) if parsed is None else self.reading_of(parsed)
        found = explain(reading, self.model, self._run.labels, question)
        offsets = original_offsets(text)
        return replace(
            found,
            features=[
                replace(feature, spans=[_as_given(span, offsets) for span in feature.spans])
                for feature in found.features
            ],
            highlights=[(*_as_given((a, b), offsets), value) for a, b, value in found.highlights],
        )

    def _scoring_model(self, name: str | None) -> str:
        known = self._run.scoring_models
        if name is not None and name not in known:
            raise L1LensError(
                f"The run has no whole-essay weights for “{name}”. Use one of: {', '.join(known)}."
            )
        return name or known[0]

    def _verdicts(self, logits: np.ndarray) -> list[Verdict]:
        labels = self._run.labels
        return [
            Verdict(labels[row.argmax()], dict(zip(labels, row.tolist(), strict=True)))
            for row in softmax(logits, axis=1)
        ]

    def _threshold(self, model: str) -> float:
        if model not in self._thresholds:
            held_out = self._run.predictions(model, prompt_withheld=True)
            self._thresholds[model] = threshold(held_out, self._run.labels)
        return self._thresholds[model]


def _as_given(span: Span, offsets: np.ndarray) -> Span:
    return int(offsets[span[0]]), int(offsets[span[1] - 1]) + 1
