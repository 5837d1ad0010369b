"""Explaining a corpus essay by the model that predicted it, and finding features in context."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nli_core.errors import L1LensError
from nli_core.results import Context, Explanation, Score, SentenceScore
from nli_core.runs.stored import StoredRun
from nli_core.schema import WHOLE_ESSAY
from nli_core.scoring.explaining import Models, Question, explain, highlights, listed, values_of
from nli_core.scoring.scorer import Scorer
from nli_core.scoring.text_features import TextFeatures
from nli_core.sharing import heavy_work, once_property

if TYPE_CHECKING:
    from nli_core.scoring.refitting import FoldModels

_CONTEXT = 60
_PER_ESSAY = 2


class HeldOutExplainer:
    """Answers from what the run stores where it can, and otherwise by fitting the fold again."""

    def __init__(
        self, run: StoredRun, scorer: Scorer, fold_models: Callable[[], FoldModels]
    ) -> None:
        self._run, self._scorer, self._fold_models = run, scorer, fold_models
        self.features = lru_cache(maxsize=32)(self._read)

    def _read(self, essay_id: str) -> TextFeatures:
        parsed = self._scorer.parse(self._run.texts()[essay_id])
        edits = self._run.edits_of(essay_id, as_trained=True)
        return self._scorer.features(replace(parsed, edits=edits))

    def explain(self, essay_id: str, question: Question, refit: bool) -> Explanation:
        """See `Run.explain_held_out`."""
        stored = self._stored(essay_id, question)
        same = question.label in (None, stored["label"]) and question.against in (
            None,
            stored["against"],
        )
        if same and not refit:
            return self._from_stored(essay_id, stored, question)
        return self._from_weights(essay_id, question)

    def _stored(self, essay_id: str, question: Question) -> dict[str, Any]:
        table = self._run.table("explanations")
        index = WHOLE_ESSAY if question.sentence is None else question.sentence
        if table is not None:
            own = table[table["id"] == essay_id]
            for row in own[(own["model"] == question.model) & (own["index"] == index)].to_dict(
                "records"
            ):
                return row
        raise L1LensError(
            f"The run holds no explanation by “{question.model}” of this part of essay "
            f"“{essay_id}”. Choose a held-out essay, and a model that L1 Lens trained."
        )

    def _from_stored(self, essay_id: str, row: dict[str, Any], question: Question) -> Explanation:
        ids, values = np.asarray(row["feature_ids"]), np.asarray(row["values"], float)
        names = [self._names[number] for number in ids.tolist()]
        features = self.features(essay_id) if essay_id in self._run.texts() else None
        return Explanation(
            question.model,
            row["label"],
            row["against"],
            row["score"],
            row["bias"],
            row["remainder"],
            {key[2:]: total for key, total in row.items() if key.startswith("f_") and total},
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

    def _from_weights(self, essay_id: str, question: Question) -> Explanation:
        with self._predictor(essay_id, question.model) as (features, models, prompt):
            truth = self._essay(essay_id)["gold"]
            return explain(self._run, features, models, question, truth=truth, prompt=prompt)

    def is_at_hand(self, essay_id: str, model: str) -> bool:
        """Whether the stored weights predicted the essay, as with a given split."""
        run = self._run
        stored = model in run.recipes and run.recipes[model].scores_text
        return stored and run.info["evaluation"]["kind"] != "folds" and essay_id in run.texts()

    def with_evidence(self, essay_id: str, model: str | None = None) -> Score:
        """`Run.held_out`, with the evidence worked out from the weights if it is not stored."""
        run, score = self._run, self._run.held_out(essay_id, model)
        if score.baseline or score.model not in run.recipes:
            return score
        with self._predictor(essay_id, score.model) as (features, models, prompt):
            values = values_of(run, features, models, score.model, prompt)
            parsed, fitted = features.parsed, models(score.model)
        baseline, evidence = fitted.evidence(values, 0, features.placed, np.diff(parsed.sentences))
        stored = {(own.start, own.end): own for own in score.sentences}
        spans, sentences = parsed.as_given(parsed.sentence_spans).tolist(), []
        for (start, end), logits in zip(spans, evidence.tolist(), strict=True):
            own = stored.get((start, end)) or SentenceScore(
                "", {}, score.text[start:end], start, end
            )
            sentences.append(replace(own, evidence=dict(zip(run.labels, logits, strict=True))))
        named = dict(zip(run.labels, baseline.tolist(), strict=True))
        return replace(score, sentences=sentences, baseline=named)

    def _essay(self, essay_id: str) -> pd.Series:
        return self._run.essays[self._run.essays["id"] == essay_id].iloc[0]

    @contextmanager
    def _predictor(
        self, essay_id: str, name: str
    ) -> Iterator[tuple[TextFeatures, Models, str | None]]:
        """An essay's features, the models that predicted it, and the prompt if they saw it."""
        run, essay = self._run, self._essay(essay_id)
        kind = run.info["evaluation"]["kind"]
        prompt = (
            essay["prompt"] if isinstance(essay["prompt"], str) and kind != "transfer" else None
        )
        if self.is_at_hand(essay_id, name):
            yield self.features(essay_id), self._scorer.model, prompt
            return
        with heavy_work.turn():
            folds = self._fold_models()
            features = self._scorer.features(self.features(essay_id).parsed, folds.vocabulary)
            yield features, lambda name: folds.get(name, int(essay["fold"])), prompt

    def concordance(self, feature_id: int, ids: Sequence[str], limit: int) -> list[Context]:
        """See `Run.concordance`."""
        texts, essays = self._run.texts(), self._run.essays
        vocabulary = self._scorer.vocabulary
        n_features = vocabulary.n_ngrams + len(vocabulary.dense)
        if not isinstance(feature_id, Integral) or not 0 <= int(feature_id) < n_features:
            raise L1LensError(
                f"{feature_id!r} is not a feature id. Ids are whole numbers below {n_features:,}, "
                "as in an explanation or in `rankings`. To look for words, use `Run.search`."
            )
        unknown = [ids] if isinstance(ids, str) else sorted(set(ids) - set(essays["id"]), key=str)
        if unknown:
            raise L1LensError(
                f"{unknown[0]!r} is not a list of the run's essay ids, or one of them. "
                "Give a list of ids from `essays`."
            )
        wanted = [essay_id for essay_id in dict.fromkeys(ids) if essay_id in texts]
        gold = essays[essays["id"].isin(wanted)].set_index("id")["gold"]
        lines: list[Context] = []
        for essay_id in wanted:
            if len(lines) >= limit:
                break
            features = self.features(essay_id)
            text = features.parsed.given
            for spans in features.locate([feature_id])[feature_id][:_PER_ESSAY]:
                start, end = spans[0][0], spans[-1][1]
                before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
                lines.append(Context(essay_id, gold[essay_id], before, text[start:end], after))
        return lines[:limit]
