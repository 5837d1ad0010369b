"""Explaining a text by the model that answered for it, and finding features in context."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from nli_core.annotate.parsed import Parsed
from nli_core.corpus.formats.documents.asides import own_text
from nli_core.errors import L1LensError
from nli_core.results import Context, Explanation, Score, SentenceScore
from nli_core.runs.parses import how_to_supply_essays, parse_some
from nli_core.runs.stored import StoredRun
from nli_core.schema import WHOLE_ESSAY
from nli_core.scoring.explaining import Question, explain, highlights, listed, values_of
from nli_core.scoring.recognising import CorpusEssay
from nli_core.scoring.scorer import Predictor, Scorer
from nli_core.scoring.text_features import TextFeatures
from nli_core.system.progress import Progress, silent
from nli_core.system.threads import once_property

_CONTEXT = 60
"""The characters on either side of a concordance's match."""
_PER_ESSAY = 2
_ESSAYS_AT_ONCE = 32
"""A concordance reads so many essays at a time, and stops when it has its lines."""


class HeldOutExplainer:
    """Answers from what the run stores where it can, and otherwise by fitting the fold again."""

    def __init__(self, run: StoredRun, scorer: Scorer) -> None:
        self._run, self._scorer = run, scorer
        self.features = lru_cache(maxsize=32)(self._read)
        """The features of a corpus essay, by its id."""

    def _read(self, essay_id: str) -> TextFeatures:
        (parsed,) = parse_some(self._run, [essay_id])
        return self._scorer.features(parsed)

    def explain_text(
        self, given: str | Score, question: Question, progress: Progress = silent
    ) -> Explanation:
        """See `Run.explain`."""
        run, scorer = self._run, self._scorer
        if question.sentence is None or question.model not in run.recipes:
            scorer.scoring_model(question.model)
        parsed, essay = self._parse_and_source(given)
        if not scorer.is_available(essay, question.model):
            if essay and essay.is_unchanged:
                return self._explain_without_essays(essay.id, parsed, question)
            essay = None  # As in scoring, the stored weights are all that there is.
        predictor = scorer.predictor(essay, question.model, progress)
        features = scorer.features(parsed, predictor.vocabulary)
        return explain(run, features, predictor.models, question, prompt=predictor.prompt)

    def _parse_and_source(self, given: str | Score) -> tuple[Parsed, CorpusEssay | None]:
        scorer = self._scorer
        if not isinstance(given, Score):
            reading = scorer.read(given)
        elif given.parsed is None:
            reading = scorer.read(given.text, as_essay=given.corpus_essay)
        elif given.corpus_essay is None:
            return given.parsed, None
        else:
            prose = own_text(given.text, given.left_out)
            return given.parsed, scorer.recogniser.essay(given.corpus_essay, prose)
        return reading.parsed, reading.essay

    def _explain_without_essays(
        self, essay_id: str, parsed: Parsed, question: Question
    ) -> Explanation:
        """The stored explanation of an essay that the user has and the run lacks."""
        stored = self._stored(essay_id, question)
        features = self._scorer.features(parsed)
        if _answers(stored, question):
            return self._from_stored(stored, features, question)
        raise L1LensError(
            f"This is one of the run's own essays, for which it stores only {stored['label']} "
            f"against {stored['against']}. Any other pair needs the text of every essay. ",
            how_to_supply_essays(self._run),
        )

    def explain(
        self, essay_id: str, question: Question, refit: bool, progress: Progress = silent
    ) -> Explanation:
        """See `Run.explain_held_out`."""
        run, stored = self._run, self._stored(essay_id, question)
        if _answers(stored, question) and not refit:
            features = self.features(essay_id) if essay_id in run.texts() else None
            return self._from_stored(stored, features, question)
        essay = self._scorer.recogniser.essay(essay_id)
        predictor = self._scorer.predictor(essay, question.model, progress)
        features = self._features_for(essay_id, predictor)
        return explain(
            run, features, predictor.models, question, truth=essay.gold, prompt=predictor.prompt
        )

    def _features_for(self, essay_id: str, predictor: Predictor) -> TextFeatures:
        features = self.features(essay_id)
        if features.vocabulary is predictor.vocabulary:
            return features
        return self._scorer.features(features.parsed, predictor.vocabulary)

    def _stored(self, essay_id: str, question: Question) -> dict[Any, Any]:
        table = self._run.table("explanations")
        index = WHOLE_ESSAY if question.sentence is None else question.sentence
        if table is not None:
            own = table[table["id"] == essay_id]
            rows = own[(own["model"] == question.model) & (own["index"] == index)]
            if len(rows):
                return rows.to_dict("records")[0]
        raise L1LensError(
            f"The run holds no explanation by “{question.model}” of this part of essay "
            f"“{essay_id}”. Choose a held-out essay, and a model that L1 Lens trained."
        )

    def _from_stored(
        self, row: dict[Any, Any], features: TextFeatures | None, question: Question
    ) -> Explanation:
        ids, values = np.asarray(row["feature_ids"]), np.asarray(row["values"], float)
        names = [self._names[number] for number in ids.tolist()]
        families = {key[2:]: total for key, total in row.items() if key.startswith("f_") and total}
        return Explanation(
            question.model,
            row["label"],
            row["against"],
            row["score"],
            row["bias"],
            row["remainder"],
            families,
            listed(features, ids.tolist(), names, values.tolist(), question.sentence),
            highlights(features, ids, values, question.sentence) if features else [],
            complete=False,
        )

    @once_property
    def _names(self) -> dict[int, tuple[str, str]]:
        table = self._run.table("feature_names")
        if table is None:
            return {}
        names = zip(table["family"].tolist(), table["feature"].tolist(), strict=True)
        return dict(zip(table["feature_id"].tolist(), names, strict=True))

    def is_at_hand(self, essay_id: str, model: str) -> bool:
        """Whether the stored weights predicted the essay, as with a given split."""
        essay = self._scorer.recogniser.essay(essay_id)
        return not self._scorer.needs_refit(essay, model) and essay_id in self._run.texts()

    def with_evidence(
        self, essay_id: str, model: str | None = None, progress: Progress = silent
    ) -> Score:
        """`Run.held_out`, with the evidence worked out from the weights if it is not stored."""
        run, score = self._run, self._run.held_out(essay_id, model)
        if score.baseline or score.model not in run.recipes:
            return score
        essay = self._scorer.recogniser.essay(essay_id)
        predictor = self._scorer.predictor(essay, score.model, progress)
        features = self._features_for(essay_id, predictor)
        values = values_of(run, features, predictor.models, score.model, predictor.prompt)
        parsed, fitted = features.parsed, predictor.models(score.model)
        lengths = np.diff(parsed.sentences)
        baseline, evidence = fitted.by_sentence(values, 0, features.placed, lengths)

        stored = {(own.start, own.end): own for own in score.sentences}
        spans = parsed.as_given(parsed.sentence_spans).tolist()
        sentences = []
        for (start, end), logits in zip(spans, evidence.tolist(), strict=True):
            unscored = SentenceScore("", {}, score.text[start:end], start, end)
            sentence = stored.get((start, end), unscored)
            sentences.append(replace(sentence, evidence=dict(zip(run.labels, logits, strict=True))))
        by_l1 = dict(zip(run.labels, baseline.tolist(), strict=True))
        return replace(score, sentences=sentences, baseline=by_l1)

    def concordance(
        self, feature_id: int, ids: Sequence[str], limit: int, progress: Progress = silent
    ) -> list[Context]:
        """See `Run.concordance`."""
        vocabulary = self._scorer.vocabulary
        n_features = vocabulary.n_ngrams + len(vocabulary.dense)
        if not isinstance(feature_id, Integral) or not 0 <= int(feature_id) < n_features:
            raise L1LensError(
                f"{feature_id!r} is not a feature id. Ids are whole numbers below {n_features:,}, "
                "as in an explanation or in `rankings`. To look for words, use `Run.search`."
            )
        known = set(self._run.essays["id"])
        unknown = [ids] if isinstance(ids, str) else sorted(set(ids) - known, key=str)
        if unknown:
            raise L1LensError(
                f"{unknown[0]!r} is not a list of the run's essay ids, or one of them. "
                "Give a list of ids from `essays`."
            )
        texts = self._run.texts()
        wanted = [essay_id for essay_id in dict.fromkeys(ids) if essay_id in texts]
        if not wanted or feature_id >= vocabulary.n_ngrams:  # A measure has no place in a text.
            return []
        report = partial(progress, "Finding the feature")
        lines = list(islice(self._contexts(feature_id, wanted, report), max(limit, 0)))
        report(len(wanted), len(wanted))
        return lines

    def _contexts(
        self, feature_id: int, ids: list[str], report: Callable[[int, int], None]
    ) -> Iterator[Context]:
        family, _ = self._scorer.vocabulary.name(feature_id)
        gold = self._run.essays.set_index("id")["gold"]
        for first in range(0, len(ids), _ESSAYS_AT_ONCE):
            report(first, len(ids))
            batch = ids[first : first + _ESSAYS_AT_ONCE]
            for essay_id, parsed in zip(batch, parse_some(self._run, batch), strict=True):
                features = self._scorer.features(parsed, families=[family])
                text = parsed.given
                for spans in features.locate([feature_id])[feature_id][:_PER_ESSAY]:
                    start, end = spans[0][0], spans[-1][1]
                    before = text[max(start - _CONTEXT, 0) : start]
                    after = text[end : end + _CONTEXT]
                    yield Context(essay_id, gold[essay_id], before, text[start:end], after)


def _answers(stored: dict[Any, Any], question: Question) -> bool:
    """Whether a stored explanation is about the pair of L1s that the question asks for."""
    same_label = question.label in (None, stored["label"])
    return same_label and question.against in (None, stored["against"])
