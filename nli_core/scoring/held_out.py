"""Explaining a corpus essay by the model that predicted it, and finding features in context."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from nli_core.errors import L1LensError
from nli_core.models.catalogue import SENTENCE
from nli_core.results import Context, Explanation
from nli_core.runs import Run
from nli_core.runs.folder import WHOLE_ESSAY
from nli_core.scoring.explaining import Question, explain, highlights, listed
from nli_core.scoring.reading import Reading
from nli_core.scoring.scorer import Scorer

if TYPE_CHECKING:
    from nli_core.training.rebuilding import FoldModels

_CONTEXT = 60
_PER_ESSAY = 2


class HeldOutExplainer:
    """Answers from what the run stores where it can, and otherwise by fitting the fold again."""

    def __init__(self, run: Run, scorer: Scorer) -> None:
        self._run, self._scorer = run, scorer
        self._refitting = threading.Lock()
        self._reading = lru_cache(maxsize=32)(self._read)

    def _read(self, essay_id: str) -> Reading:
        return self._scorer.read(self._run.texts()[essay_id])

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
        reading = self._reading(essay_id) if essay_id in self._run.texts() else None
        return Explanation(
            question.model,
            row["label"],
            row["against"],
            row["score"],
            row["bias"],
            row["remainder"],
            {key[2:]: total for key, total in row.items() if key.startswith("f_") and total},
            listed(reading, ids.tolist(), names, values.tolist(), question.sentence),
            highlights(reading, ids, values, question.sentence) if reading else [],
            complete=False,
        )

    @cached_property
    def _names(self) -> dict[int, tuple[str, str]]:
        table = self._run.table("feature_names")
        if table is None:
            return {}
        names = zip(table["family"].tolist(), table["feature"].tolist(), strict=True)
        return dict(zip(table["feature_id"].tolist(), names, strict=True))

    def _from_weights(self, essay_id: str, question: Question) -> Explanation:
        run = self._run
        essay = run.essays[run.essays["id"] == essay_id].iloc[0]
        prompt = essay["prompt"] if isinstance(essay["prompt"], str) else None
        kind = run.info["evaluation"]["kind"]
        # With a given split, or another corpus, the stored fit is the one that predicted the essay.
        stored = kind != "folds" and question.model in (SENTENCE, *run.scoring_models)
        if stored and essay_id in run.texts():
            reading, truth = self._reading(essay_id), essay["gold"]
            prompt = prompt if kind == "split" else None
            return explain(
                reading, self._scorer.model, run.labels, question, truth=truth, prompt=prompt
            )
        with self._refitting:
            folds = self._folds
            return explain(
                self._scorer.read(run.texts()[essay_id], folds.vocabulary),
                lambda name: folds.get(name, int(essay["fold"])),
                run.labels,
                question,
                truth=essay["gold"],
                prompt=prompt,
            )

    @cached_property
    def _folds(self) -> FoldModels:
        from nli_core.training.rebuilding import FoldModels

        return FoldModels(self._run)

    def concordance(self, feature_id: int, ids: Sequence[str], limit: int) -> list[Context]:
        """See `Run.concordance`."""
        texts, essays = self._run.texts(), self._run.essays
        wanted = [essay_id for essay_id in dict.fromkeys(ids) if essay_id in texts]
        gold = essays[essays["id"].isin(wanted)].set_index("id")["gold"]
        lines: list[Context] = []
        for essay_id in wanted:
            if len(lines) >= limit:
                break
            reading = self._reading(essay_id)
            text = reading.parsed.text
            for spans in reading.locate([feature_id])[feature_id][:_PER_ESSAY]:
                start, end = spans[0][0], spans[-1][1]
                before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
                lines.append(Context(essay_id, gold[essay_id], before, text[start:end], after))
        return lines[:limit]
