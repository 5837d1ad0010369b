"""Scoring and explaining new text with a run's last fits. No text is kept or written."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy.special import softmax

from nli_core import patterns
from nli_core.analysis.confidence.conformal import prediction_set, threshold_of
from nli_core.annotate.parsed import Parsed
from nli_core.annotate.parser import forget_lemmas, parse
from nli_core.annotate.preparing import prepare
from nli_core.corpus.formats.documents.asides import (
    Aside,
    closing_edits,
    find_asides,
    left_out_note,
)
from nli_core.errors import L1LensError
from nli_core.features.vocabulary import Vocabulary
from nli_core.models.attribution import Attribution
from nli_core.results import Explanation, Score, SentenceScore, Verdict
from nli_core.runs.parses import parser_of
from nli_core.runs.stored import StoredRun
from nli_core.runs.weights import load_model, load_vocabulary, require_weights
from nli_core.scoring.checks import find_warnings, require_scorable
from nli_core.scoring.explaining import Question, explain, values_of
from nli_core.scoring.marking import find_patterns, has_patterns, named_l1, with_l1
from nli_core.scoring.text_features import TextFeatures
from nli_core.sharing import once, once_property


def parse_text(run: StoredRun, text: str, without: Sequence[Aside] = ()) -> Parsed:
    """Prepare and parse one text for a run, which need have no weights."""
    prepared = prepare(text, run.info["preparation"], run.language, closing_edits(text, without))
    folder = parser_of(run).folder
    (parsed,) = parse([prepared], folder)
    forget_lemmas(folder)
    return parsed


class Scorer:
    """A run's parser, vocabulary and weights, each loaded on first use. Threads may share it."""

    def __init__(self, run: StoredRun) -> None:
        require_weights(run)
        self.run = run
        self.model = once(self._load_model)
        """The stored weights of a model, by its name."""
        self._threshold = once(partial(threshold_of, run))

    @once_property
    def vocabulary(self) -> Vocabulary:
        """The features that the models know."""
        return load_vocabulary(self.run)

    def _load_model(self, name: str) -> Attribution:
        return Attribution(load_model(self.run, name), self.vocabulary)

    def _load_weights(self) -> None:
        """Unpacking them needs no interpreter lock, so it goes on while spaCy loads."""
        for name, recipe in self.run.recipes.items():
            if recipe.scores_text:
                self.model(name)

    def parse(self, text: str, without: Sequence[Aside] = ()) -> Parsed:
        """Prepare and parse a text as the run's essays were."""
        return parse_text(self.run, text, without)

    def features(self, parsed: Parsed, vocabulary: Vocabulary | None = None) -> TextFeatures:
        """Find the features of a parsed text."""
        masked = self.run.info["settings"].get("mask_names", False)
        return TextFeatures(parsed, vocabulary or self.vocabulary, self.run.language, masked)

    def score(
        self,
        text: str,
        model: str | None,
        l1: str | None = None,
        library: patterns.Library | None = None,
        keep_all: bool = False,
    ) -> Score:
        """See `Run.score`."""
        run, model = self.run, self._scoring_model(model)
        require_scorable(text)
        left_out = [] if keep_all else find_asides(text)
        with ThreadPoolExecutor(1) as pool:  # A fault in loading is met again below, and raised.
            pool.submit(self._load_weights)
            parsed = self.parse(text, left_out)
            features = self.features(parsed)
        values = {name: values_of(run, features, self.model, name) for name in run.scoring_models}
        verdicts = {
            name: self._verdicts(self.model(name).model.scores(own))[0]
            for name, own in values.items()
        }
        lengths = np.diff(parsed.sentences)
        baseline, evidence = self.model(model).evidence(values[model], 0, features.placed, lengths)

        # A run without a sentence model reads each sentence as a very short essay.
        sentence_model = run.sentence_model if run.sentence_model in run.recipes else model
        judge = self.model(sentence_model).model
        judged = self._verdicts(judge.scores(features.sentence_values(judge)))
        spans = parsed.as_given(parsed.sentence_spans).tolist()
        sentences = [
            SentenceScore(
                own.predicted, own.probabilities, text[start:end], start, end, self._named(logits)
            )
            for own, (start, end), logits in zip(judged, spans, evidence, strict=True)
        ]
        answer = verdicts[model]
        warnings = find_warnings(parsed, run.language, run.info["usual_tokens"])
        library = library or patterns.library()
        score = Score(
            answer.predicted,
            answer.probabilities,
            model,
            text,
            len(parsed.words),
            verdicts,
            sentences,
            [left_out_note(left_out), *warnings] if left_out else warnings,
            prediction_set(answer.probabilities, self._threshold(model)),
            parsed,
            sentence_model,
            self._named(baseline),
            left_out=left_out,
            patterns=find_patterns(parsed, library) if has_patterns(run) else [],
        )
        return with_l1(score, named_l1(run, l1), library)

    def explain(self, given: str | Score, question: Question) -> Explanation:
        """See `Run.explain`."""
        if question.sentence is None or question.model not in self.run.recipes:
            self._scoring_model(question.model)
        text, parsed = (given.text, given.parsed) if isinstance(given, Score) else (given, None)
        require_scorable(text)
        parsed = parsed or self.parse(text, find_asides(text))
        return explain(self.run, self.features(parsed), self.model, question)

    def _scoring_model(self, name: str | None) -> str:
        known = self.run.scoring_models
        if name is not None and name not in known:
            raise L1LensError(
                f"The run has no whole-essay weights for “{name}”. Use one of: {', '.join(known)}."
            )
        return name or known[0]

    def _named(self, row: np.ndarray) -> dict[str, float]:
        return dict(zip(self.run.labels, row.tolist(), strict=True))

    def _verdicts(self, logits: np.ndarray) -> list[Verdict]:
        labels = self.run.labels
        return [Verdict(labels[row.argmax()], self._named(row)) for row in softmax(logits, axis=1)]
