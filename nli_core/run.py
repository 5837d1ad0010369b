"""A run as its users hold it: the stored data, and what can be asked of it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from nli_core.notebook import card
from nli_core.paths import SHIPPED_RUN
from nli_core.progress import Progress, reporting
from nli_core.results import Context, Explanation, Reason, Score
from nli_core.runs.stored import StoredRun
from nli_core.searchable import Searchable
from nli_core.sharing import once_property
from nli_core.wording import counted, listed

if TYPE_CHECKING:
    from scipy import sparse

    from nli_core.analysis.scores.comparison import Comparison
    from nli_core.annotate.download import Pipeline
    from nli_core.annotate.parsed import Parsed
    from nli_core.scoring.held_out import HeldOutExplainer
    from nli_core.scoring.refitting import FoldModels
    from nli_core.scoring.scorer import Scorer


def load_run(path: str | os.PathLike[str] | None = None) -> Run:
    """Open a run folder; by default, the shipped run."""
    return Run.open(SHIPPED_RUN if path is None else path).with_models()


class Run(StoredRun, Searchable):
    """A run folder. Each method imports what it needs, so browsing loads no parser or solver."""

    def score(
        self,
        text: str,
        model: str | None = None,
        *,
        l1: str | None = None,
        patterns: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
        keep_all: bool = False,
    ) -> Score:
        """Score a new text and its sentences, and find its patterns. Nothing is written anywhere.

        `l1` is the writer's, in any language, and `patterns` are files of your own. Page numbers,
        comments, references and the like are left out, unless `keep_all` is set.
        """
        from nli_core.patterns import library

        files = [patterns] if isinstance(patterns, str | os.PathLike) else patterns
        return self.scorer.score(text, model, l1, library(*files), keep_all)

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

        return self.scorer.explain(text, Question.of(self, model, label, against, sentence))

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

        The run stores the prediction against the truth, with the ten features that speak most
        for it; or, where it is right, against the runner-up with the ten strongest.
        Any other pair, or `refit=True`, fits that fold
        again, which needs every essay's text; the fit is kept in memory.
        """
        from nli_core.scoring.explaining import Question

        question = Question.of(self, model, label, against, sentence)
        return self.explainer.explain(essay_id, question, refit)

    def reasons(
        self,
        score: Score,
        label: str | None = None,
        against: str | None = None,
        *,
        sentence: int | None = None,
    ) -> list[Reason]:
        """What a scored or held-out text has that goes with `label` among the run's writers.

        By default that is its stated or likeliest L1, against all others. The list is often empty.
        """
        from nli_core.scoring.reasons import reasons_for

        return reasons_for(self, score, label or score.l1, against, sentence=sentence)

    def concordance(self, feature_id: int, ids: Sequence[str], limit: int = 20) -> list[Context]:
        """Occurrences of a feature in the given essays; none where the run lacks their text."""
        return self.explainer.concordance(feature_id, ids, limit)

    def parses(self, jobs: int, progress: Progress) -> tuple[dict[str, Parsed], Pipeline]:
        """See `Searchable`."""
        from nli_core.runs.parses import parse_essays, parser_of

        texts, ids = self.texts(), self.essays["id"]
        filled = texts and dict.fromkeys(ids, "") | texts  # With none, the error says what to do.
        parsed = parse_essays(self, filled, as_trained=False, jobs=jobs, progress=progress)
        at_hand = {essay: one for essay, one in zip(ids, parsed, strict=True) if essay in texts}
        return at_hand, parser_of(self)

    def splits(self) -> Iterator[tuple[list[str], list[str]]]:
        """The ids of the training essays and of the held-out ones, as the run used them."""
        from nli_core.scoring.experiments import splits

        return iter(splits(self))

    def evaluate(self, estimator: Any) -> pd.DataFrame:
        """Fit a clone of a scikit-learn classifier on the essays' text, split by split.

        The result has `id, gold, predicted` and, if the classifier gives them, `p_<L1>`.
        """
        from nli_core.scoring.experiments import evaluate

        return evaluate(self, estimator)

    def tokens(self, *, progress: Progress | bool = False) -> pd.DataFrame:
        """Every essay's tokens: `id, sentence, word, lemma, pos, tag, dep, head, start, end`.

        `head` is the row of the token's head, or -1 for a root. `word` is the characters
        `start:end` of the essay.
        """
        from nli_core.scoring.experiments import tokens

        with reporting(progress) as report:
            return tokens(self, report)

    def counts(
        self, families: Sequence[str] | None = None, *, progress: Progress | bool = False
    ) -> tuple[sparse.csr_array, pd.DataFrame]:
        """N-gram counts with a row per row of `essays`, and the columns' `family` and `feature`.

        By default they are the run's own families, whose `feature_id` suits `concordance`.
        N-grams that are too rare in the whole corpus are left out, as they are in training.
        """
        from nli_core.scoring.experiments import counts

        with reporting(progress) as report:
            return counts(self, families, report)

    def compare(self, a: str, b: str) -> Comparison:
        """The paired test of the model `b` against the model `a`, with writers as its units."""
        from nli_core.analysis.scores.comparison import compare
        from nli_core.errors import L1LensError

        found = compare(self.predictions(a), self.predictions(b))
        if found is None:
            raise L1LensError(
                f"“{a}” and “{b}” predict nothing in common. "
                "Name two whole-essay models, or two sentence models."
            )
        return found

    def confusion(self, model: str | None = None) -> pd.DataFrame:
        """A model's confusion matrix in counts, with a row per true L1."""
        from nli_core.analysis.mistakes.confusion import cells

        table = cells(self.predictions(model or self.default_model), self.labels)
        matrix = table.pivot(index="gold", columns="predicted", values="n")
        return matrix.reindex(index=self.labels, columns=table["predicted"].unique())

    @once_property
    def scorer(self) -> Scorer:
        """What scores and explains new text."""
        from nli_core.scoring.scorer import Scorer

        return Scorer(self)

    @once_property
    def explainer(self) -> HeldOutExplainer:
        """What explains the corpus's own essays."""
        from nli_core.scoring.held_out import HeldOutExplainer

        return HeldOutExplainer(self, self.scorer, lambda: self.fold_models)

    @once_property
    def fold_models(self) -> FoldModels:
        """The models that held each essay out. They are fitted again on first use."""
        from nli_core.scoring.refitting import FoldModels

        return FoldModels(self)

    def _repr_html_(self) -> str:
        from nli_core.analysis.scores.metrics import summary
        from nli_core.notation import score, with_interval

        rows: list[list[object]] = [["Model", "What it is", "Accuracy", "Macro-F1 (95% interval)"]]
        for model in [*self.models, *self.sentence_models]:
            found = summary(self.predictions(model))
            f1 = with_interval(found, "macro_f1", score)
            rows.append([model, self.describe(model), score(found["accuracy"]), f1])
        about = (
            f"{counted(len(self.essays), 'essay')} of {listed(self.labels, 12)}. "
            f"Scores are held out, and chance is {score(1 / len(self.labels))}."
        )
        return card(f"Run {self.name}", [about], rows)
