"""Scoring and explaining a text. No text is kept or written.

New text gets the weights that the run stores. One of the run's own essays, even after editing,
gets the model that held it out.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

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
    own_text,
)
from nli_core.errors import L1LensError
from nli_core.features.vocabulary import Vocabulary
from nli_core.models.attribution import Attribution
from nli_core.models.calibration import to_probabilities
from nli_core.models.recipes import SENTENCE
from nli_core.results import Score, SentenceScore, Verdict
from nli_core.runs.parses import all_texts, parser_of
from nli_core.runs.stored import StoredRun
from nli_core.runs.weights import load_model, load_vocabulary, require_weights
from nli_core.schema import TRAINING_ONLY
from nli_core.scoring.checks import find_warnings, require_scorable
from nli_core.scoring.explaining import Models, values_of
from nli_core.scoring.marking import find_patterns, has_patterns, named_l1, with_l1
from nli_core.scoring.recognising import CorpusEssay, Recogniser
from nli_core.scoring.text_features import TextFeatures
from nli_core.system.progress import Progress, silent
from nli_core.system.threads import once, once_property

if TYPE_CHECKING:
    from nli_core.scoring.refitting import FoldModels

AsEssay = str | Literal[False] | None
"""The id of a corpus essay; None to look for one; or False to take the text for a new one."""


def parse_text(run: StoredRun, text: str, without: Sequence[Aside] = ()) -> Parsed:
    """Prepare and parse one text for a run, which need have no weights."""
    prepared = prepare(text, run.info["preparation"], run.language, closing_edits(text, without))
    folder = parser_of(run).folder
    (parsed,) = parse([prepared], folder)
    forget_lemmas(folder)
    return parsed


@dataclass(frozen=True)
class Predictor:
    """The models that answer for a text, the features that they know, and the text's prompt."""

    models: Models
    vocabulary: Vocabulary
    prompt: str | None = None


@dataclass(frozen=True)
class Reading:
    """A text as it will be scored."""

    parsed: Parsed
    left_out: list[Aside]
    essay: CorpusEssay | None


class Scorer:
    """A run's parser, vocabulary and weights, each loaded on first use. Threads may share it."""

    def __init__(self, run: StoredRun) -> None:
        require_weights(run)
        self.run = run
        self.recogniser = Recogniser(run)
        self.model = once(self._load_model)
        """The stored weights of a model, by its name."""
        self._threshold = once(partial(threshold_of, run))

    @once_property
    def vocabulary(self) -> Vocabulary:
        """The features that the stored models know."""
        return load_vocabulary(self.run)

    @once_property
    def fold_models(self) -> FoldModels:
        """See `Run.fold_models`."""
        from nli_core.scoring.refitting import FoldModels  # It loads the solver's compiler.

        return FoldModels(self.run)

    def _load_model(self, name: str) -> Attribution:
        return Attribution(load_model(self.run, name), self.vocabulary)

    def _load_weights(self, models: Sequence[str]) -> None:
        """Unpacking them needs no interpreter lock, so it goes on while spaCy loads."""
        for name in self._with_sentence_models(models):
            self.model(name)

    def _with_sentence_models(self, models: Sequence[str]) -> list[str]:
        """`models`, the sentence model that the stacks among them use, and the run's own one."""
        run, names = self.run, list(models)
        if any(run.recipes[name].statistics for name in models):
            names.append(SENTENCE)
        if run.sentence_model in run.recipes:
            names.append(run.sentence_model)
        return names

    def _families_used(self, models: Sequence[str], vocabulary: Vocabulary) -> list[str]:
        """The feature families that a score by `models` reads. Each has its own data to load."""
        used: set[str] = set()
        for name in self._with_sentence_models(models):
            for view in self.run.recipes[name].views:
                used.update(view.families)
        return [family for family in vocabulary.tries if family in used]

    def parse(self, text: str, without: Sequence[Aside] = ()) -> Parsed:
        """Prepare and parse a text as the run's essays were."""
        return parse_text(self.run, text, without)

    def features(
        self,
        parsed: Parsed,
        vocabulary: Vocabulary | None = None,
        families: Iterable[str] | None = None,
    ) -> TextFeatures:
        """Find the features of a parsed text: all, or those of some feature families."""
        run, vocabulary = self.run, vocabulary or self.vocabulary
        masked = run.info["settings"].get("mask_names", False)
        return TextFeatures(parsed, vocabulary, run.language, masked, families)

    def needs_refit(self, essay: CorpusEssay | None, model: str) -> bool:
        """Whether the model for this essay is a fold's, whose weights the run does not store."""
        if essay is None:
            return False
        recipe = self.run.recipes.get(model)
        is_stored = recipe is not None and recipe.scores_text
        return self.run.info["evaluation"]["kind"] == "folds" or not is_stored

    def is_available(self, essay: CorpusEssay | None, model: str) -> bool:
        """Whether the model for this essay is stored, or the run has the essays to fit it on."""
        return not self.needs_refit(essay, model) or len(self.run.texts()) == len(self.run.essays)

    def predictor(
        self, essay: CorpusEssay | None, model: str, progress: Progress = silent
    ) -> Predictor:
        """What answers for a corpus essay and its edited copies, or with None for new text."""
        if essay is None:
            return Predictor(self.model, self.vocabulary)
        if not self.needs_refit(essay, model):
            return Predictor(self.model, self.vocabulary, essay.prompt)
        folds = self.fold_models
        folds.prepare(progress)
        models = partial(folds.get, fold=essay.fold, progress=progress)
        return Predictor(models, folds.vocabulary, essay.prompt)

    def read(self, text: str, keep_all: bool = False, as_essay: AsEssay = None) -> Reading:
        """Find the corpus essay that a text comes from and what to leave out, and parse it."""
        require_scorable(text)
        asides = [] if keep_all else find_asides(text)
        prose = own_text(text, asides)
        essay = None if as_essay is False else self._find_essay(text, prose, as_essay)
        if essay and asides and self._was_read_whole(essay, text):
            asides = []
        return Reading(self.parse(text, asides), asides, essay)

    def _find_essay(self, text: str, prose: str, essay_id: str | None) -> CorpusEssay | None:
        recogniser = self.recogniser
        if essay_id is None:
            exact = recogniser.exact_copy(text) or recogniser.exact_copy(prose)
            return exact or recogniser.edited_copy(prose)
        essay = recogniser.essay(essay_id, text)
        return essay if essay.is_unchanged else recogniser.essay(essay_id, prose)

    def _was_read_whole(self, essay: CorpusEssay, text: str) -> bool:
        """Whether training saw this essay with its asides. Then leaving them out is an edit."""
        if essay.is_unchanged:
            return self.recogniser.essay(essay.id, text).is_unchanged
        original = self.run.texts().get(essay.id)
        return original is not None and bool(find_asides(original))

    def score(
        self,
        text: str,
        model: str | None,
        l1: str | None = None,
        library: patterns.Library | None = None,
        keep_all: bool = False,
        *,
        as_essay: AsEssay = None,
        progress: Progress = silent,
        every_model: bool = True,
    ) -> Score:
        """See `Run.score`. Unless `every_model`, `verdicts` may lack all but the chosen model."""
        run, chosen = self.run, self.scoring_model(model)
        wanted = run.scoring_models if every_model else [chosen]
        with ThreadPoolExecutor(1) as pool:  # A fault in loading is met again below, and raised.
            pool.submit(self._load_weights, wanted)
            reading = self.read(text, keep_all, as_essay)
        parsed, essay = reading.parsed, reading.essay

        # Each further model of a fold is one more fit, so a caller who names one gets that alone.
        only_chosen = model is not None and self.needs_refit(essay, chosen)
        models = [chosen] if only_chosen else wanted
        is_held_out = essay is not None and essay.fold != TRAINING_ONLY
        if essay and is_held_out and essay.is_unchanged:
            score = self._stored_score(parsed, essay, chosen, progress)
        elif self.is_available(essay, chosen):
            score = self._new_score(parsed, self.predictor(essay, chosen, progress), chosen, models)
        else:
            if as_essay:
                all_texts(run)  # It raises, and says how to supply them.
            is_held_out = False
            score = self._new_score(parsed, self.predictor(None, chosen), chosen, wanted)

        note = None if essay is None else _note_on(essay, is_held_out)
        warnings = [left_out_note(reading.left_out) if reading.left_out else None, note]
        warnings += find_warnings(parsed, run.language, run.info["usual_tokens"])
        library = library or patterns.library()
        score = replace(
            score,
            warnings=[warning for warning in warnings if warning],
            candidates=prediction_set(score.probabilities, self._threshold(chosen)),
            left_out=reading.left_out,
            patterns=find_patterns(parsed, library) if has_patterns(run) else [],
            corpus_essay=None if essay is None else essay.id,
            seen_in_training=essay is not None and not is_held_out,
            note_on_corpus=note,
        )
        return with_l1(score, named_l1(run, l1), library)

    def _new_score(
        self, parsed: Parsed, predictor: Predictor, model: str, models: Sequence[str]
    ) -> Score:
        """Work out the answers of `models`, and what each sentence gives to that of `model`."""
        run, fitted = self.run, predictor.models
        families = self._families_used(models, predictor.vocabulary)
        features = self.features(parsed, predictor.vocabulary, families)
        values = {name: values_of(run, features, fitted, name, predictor.prompt) for name in models}
        verdicts = {
            name: self._verdicts(fitted(name).model.scores(own))[0] for name, own in values.items()
        }
        lengths = np.diff(parsed.sentences)
        baseline, evidence = fitted(model).by_sentence(values[model], 0, features.placed, lengths)

        # A run without a sentence model reads each sentence as a very short essay.
        sentence_model = run.sentence_model if run.sentence_model in run.recipes else model
        judge = fitted(sentence_model).model
        judged = self._verdicts(judge.scores(features.sentence_values(judge)))
        return Score(
            verdicts[model].predicted,
            verdicts[model].probabilities,
            model,
            parsed.given,
            len(parsed.words),
            verdicts,
            _sentences(parsed, judged, [self._by_l1(row) for row in evidence]),
            parsed=parsed,
            sentence_model=sentence_model,
            baseline=self._by_l1(baseline),
        )

    def _stored_score(
        self, parsed: Parsed, essay: CorpusEssay, model: str, progress: Progress
    ) -> Score:
        """The held-out answer that the run stores, with its sentences placed in the given text.

        Older runs, and those without a sentence model, store less about sentences. The fold's
        model supplies the rest where it can be had.
        """
        run = self.run
        stored = run.held_out(essay.id, model)
        verdicts = {name: stored.verdicts[name] for name in run.scoring_models}
        n_sentences = len(parsed.sentences) - 1
        if len(stored.sentences) != n_sentences:  # Another version of the parser cut them.
            unknown = [SentenceScore("", {}, "", 0, 0)] * n_sentences
            stored = replace(stored, sentences=unknown, baseline={})
        is_complete = stored.baseline and stored.sentences[0].probabilities
        if is_complete or not self.is_available(essay, model):
            evidence = [sentence.evidence for sentence in stored.sentences]
            sentences = _sentences(parsed, stored.sentences, evidence)
            return replace(
                stored, text=parsed.given, verdicts=verdicts, sentences=sentences, parsed=parsed
            )
        refitted = self._new_score(parsed, self.predictor(essay, model, progress), model, [model])
        return replace(
            refitted,
            predicted=stored.predicted,
            probabilities=stored.probabilities,
            verdicts=verdicts,
        )

    def scoring_model(self, name: str | None) -> str:
        """The model that scores text, by default the run's first. Any other name is refused."""
        known = self.run.scoring_models
        if name is not None and name not in known:
            raise L1LensError(
                f"The run has no whole-essay weights for “{name}”. Use one of: {', '.join(known)}."
            )
        return name or known[0]

    def _by_l1(self, row: np.ndarray) -> dict[str, float]:
        return dict(zip(self.run.labels, row.tolist(), strict=True))

    def _verdicts(self, logits: np.ndarray) -> list[Verdict]:
        labels = self.run.labels
        return [Verdict(labels[row.argmax()], self._by_l1(row)) for row in to_probabilities(logits)]


def _sentences(
    parsed: Parsed, verdicts: Sequence[Verdict], evidence: Sequence[dict[str, float]]
) -> list[SentenceScore]:
    spans = parsed.as_given(parsed.sentence_spans).tolist()
    return [
        SentenceScore(own.predicted, own.probabilities, parsed.given[start:end], start, end, logits)
        for own, (start, end), logits in zip(verdicts, spans, evidence, strict=True)
    ]


def _note_on(essay: CorpusEssay, is_held_out: bool) -> str:
    """What users are told about a corpus essay. Visitors read it too, so it has no id."""
    what = "one" if essay.is_unchanged else "an edited copy of one"
    opening = f"This is {what} of the run's own essays"
    if is_held_out:
        return f"{opening}, so the answer is held out: it comes from a model that never saw it."
    return (
        f"{opening}, and the model was trained on it. The answer is not held out, and says "
        "nothing of how the model treats new text."
    )
