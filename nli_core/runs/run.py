"""A run as its readers see it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from nli_core.errors import L1LensError
from nli_core.models.catalogue import SENTENCE
from nli_core.paths import SHIPPED_RUN
from nli_core.results import Context, Explanation, Score, SentenceScore, Verdict
from nli_core.runs.folder import WHOLE_ESSAY, read_info, read_table
from nli_core.runs.texts import EssayTexts
from nli_core.runs.writing import recover

if TYPE_CHECKING:
    from nli_core.scoring.held_out import HeldOutExplainer
    from nli_core.scoring.scorer import Scorer


def load_run(path: str | os.PathLike[str] | None = None) -> Run:
    """Open a run folder; by default, the shipped run."""
    folder = SHIPPED_RUN if path is None else Path(path).resolve()
    if not folder.exists():
        recover(folder)
    return Run(folder, read_info(folder))


class Run:
    """A run folder. Tables load on first use and are shared: treat them as read-only."""

    def __init__(self, path: Path, info: dict[str, Any]) -> None:
        self.path = path
        self.info = info
        self.name = path.name
        self.labels: list[str] = info["labels"]
        self.models: list[str] = info["models"]
        """The whole-essay models; there is always at least one."""
        self.sentence_models: list[str] = info["sentence_models"]
        self.scoring_models: list[str] = info.get("scoring_models", [])
        """The whole-essay models that can score new text, the default first."""
        self.stamp = f"{path}@{(path / 'run.json').stat().st_mtime_ns}"
        """Changes whenever the folder is rewritten; a key for caches."""
        self._tables: dict[str, pd.DataFrame] = {}
        self._predictions: dict[tuple[str, bool], pd.DataFrame] = {}
        self._texts = EssayTexts(self)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r}, {len(self.labels)} labels)"

    def table(self, name: str) -> pd.DataFrame | None:
        """The table `<name>.parquet`, or None if this run has none."""
        return self._table(name) if f"{name}.parquet" in self.info["files"] else None

    def _table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = read_table(self.path, f"{name}.parquet")
        return self._tables[name]

    @property
    def essays(self) -> pd.DataFrame:
        """One row per essay, those that only served for training included."""
        return self._table("essays")

    @property
    def documents(self) -> pd.DataFrame:
        """One row per held-out essay and whole-essay model."""
        return self._table("documents")

    @property
    def sentences(self) -> pd.DataFrame | None:
        """One row per held-out sentence."""
        return self.table("sentences")

    @property
    def rankings(self) -> pd.DataFrame | None:
        """One row per task and feature that recursive elimination kept."""
        return self.table("rankings")

    def predictions(self, model: str, *, prompt_withheld: bool = False) -> pd.DataFrame:
        """One model's held-out predictions, in the same columns for essays and sentences.

        They are `id, index, start, end, writer, fold, gold, predicted, n_tokens, prompt, level,
        confidence` and `p_<L1>`. For essays `index` is -1 and `start` and `end` are absent.
        A model without probabilities has NaN in `confidence` and `p_<L1>`.
        """
        key = (model, prompt_withheld)
        if key not in self._predictions:
            rows = self._rows(model, prompt_withheld)
            about = self.essays[["id", "writer", "fold", "prompt", "level"]]
            rows = rows.drop(columns=["model", "writer", "fold"], errors="ignore")
            rows = rows.merge(about, on="id", how="left")
            columns = [f"p_{label}" for label in self.labels]
            scores = pd.DataFrame(rows.reindex(columns=columns).to_numpy(float), columns=columns)
            parts = [rows.drop(columns=columns, errors="ignore"), scores]
            self._predictions[key] = pd.concat(
                [*parts, scores.max(axis=1).rename("confidence")], axis=1
            )
        return self._predictions[key]

    def _rows(self, model: str, prompt_withheld: bool) -> pd.DataFrame:
        if model in self.sentence_models[:1]:
            return self._table("sentences")
        if model in self.sentence_models:
            others = self._table("other_sentences")
            return others[others["model"] == model]
        if model not in self.models:
            known = ", ".join([*self.models, *self.sentence_models])
            raise L1LensError(f"The run has no model “{model}”. Choose one of: {known}.")
        rows = self.table("unprompted") if prompt_withheld else None
        if rows is None or not (rows["model"] == model).any():
            rows = self.documents
        return rows[rows["model"] == model].assign(index=WHOLE_ESSAY)

    def texts(self) -> dict[str, str]:
        """Essay text by id: the run's own, or joined from the corpus if it is on this machine."""
        return self._texts.get()

    def held_out(self, essay_id: str, model: str | None = None) -> Score:
        """A corpus essay's stored predictions. Its texts are empty where the run lacks them."""
        rows = self.documents[self.documents["id"] == essay_id]
        verdicts = {row["model"]: self._verdict(row) for row in rows.to_dict("records")}
        if not verdicts:
            raise L1LensError(f"The run has no held-out essay “{essay_id}”. Check the id.")
        if model is None or model not in verdicts:
            model = next(name for name in self.models if name in verdicts)
        text = self.texts().get(essay_id, "")
        sentences = []
        if self.sentences is not None:
            own = self.sentences[self.sentences["id"] == essay_id].sort_values("index")
            for row in own.to_dict("records"):
                verdict, start, end = self._verdict(row), int(row["start"]), int(row["end"])
                sentences.append(
                    SentenceScore(
                        verdict.predicted, verdict.probabilities, text[start:end], start, end
                    )
                )
        return Score(
            verdicts[model].predicted,
            verdicts[model].probabilities,
            model,
            text,
            int(rows["n_tokens"].fillna(0).iloc[0]),
            verdicts,
            sentences,
        )

    def _verdict(self, row: dict[str, Any]) -> Verdict:
        values = {label: row.get(f"p_{label}") for label in self.labels}
        known = {label: float(p) for label, p in values.items() if p is not None and pd.notna(p)}
        return Verdict(row["predicted"], known)

    def score(self, text: str, model: str | None = None) -> Score:
        """Score a new text and each of its sentences. The text is never written anywhere."""
        return self._scorer.score(text, model)

    def explain(
        self,
        text: str | Score,
        label: str | None = None,
        against: str | None = None,
        *,
        model: str | None = None,
        sentence: int | None = None,
    ) -> Explanation:
        """Split a new text's log-odds of `label` against `against` among its features.

        By default that is the prediction against the runner-up. With `sentence`, the index of a
        sentence, it is the sentence model's score for that sentence. Passing the text's `Score`
        instead of the text saves a parse.
        """
        from nli_core.scoring.explaining import Question

        scorer = self._scorer
        model = SENTENCE if sentence is not None else model or self.scoring_models[0]
        return scorer.explain(text, Question(model, label, against, sentence))

    def explain_held_out(
        self,
        essay_id: str,
        label: str | None = None,
        against: str | None = None,
        *,
        model: str | None = None,
        sentence: int | None = None,
        refit: bool = False,
    ) -> Explanation:
        """Explain a corpus essay, or one of its sentences, by the fold model that predicted it.

        The run stores the prediction against the truth, or against the runner-up where it is
        right, with its ten strongest features. Any other pair, or `refit=True`, fits that fold
        again, which needs every essay's text; the fit is kept in memory.
        """
        from nli_core.scoring.explaining import Question

        model = SENTENCE if sentence is not None else model or self.models[0]
        return self._explainer.explain(essay_id, Question(model, label, against, sentence), refit)

    def concordance(self, feature_id: int, ids: Sequence[str], limit: int = 20) -> list[Context]:
        """Occurrences of a feature in the given essays; none where the run lacks their text."""
        return self._explainer.concordance(feature_id, ids, limit)

    @cached_property
    def _scorer(self) -> Scorer:
        from nli_core.scoring.scorer import Scorer

        return Scorer(self)

    @cached_property
    def _explainer(self) -> HeldOutExplainer:
        from nli_core.scoring.held_out import HeldOutExplainer

        return HeldOutExplainer(self, self._scorer)
