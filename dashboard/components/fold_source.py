"""Explanations of a held-out essay: what the run stores, and the rest on request."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import streamlit as st

from dashboard import shell
from dashboard.components.explanation import Question, default_pair
from dashboard.components.memory import Memory
from nli_core.errors import L1LensError
from nli_core.results import Explanation, Score
from nli_core.run import Run

T = TypeVar("T")

LARGEST_SHARED_REFIT = 2_000
"""The most essays for which a visitor to a read-only server may have a fold fitted again."""


@shell.per_run
def explained_models(run: Run) -> list[str]:
    """The models whose predictions the run explains."""
    stored = run.table("explanations")
    return [] if stored is None else list(stored["model"].unique())


class FoldSource:
    """Answers from the run, or from the fold's weights once the visitor has asked for a refit."""

    def __init__(self, run: Run, score: Score, essay_id: str, gold: str, memory: Memory) -> None:
        self.run, self.score, self.id, self.gold, self.memory = run, score, essay_id, gold, memory

    def _has_weights(self, model: str) -> bool:
        return model in self.memory.refitted or self.run.explainer.is_at_hand(self.id, model)

    def _work(self, model: str, question: Hashable, work: Callable[[], T]) -> T:
        weights = self._has_weights(model)
        doing = (
            "Fitting the fold again" if model in self.memory.refitted else "Finding the evidence"
        )
        with st.spinner(doing, show_time=True):
            try:
                return self.memory.result((model, question, weights, bool(self.score.text)), work)
            except L1LensError:
                self.memory.refitted.discard(model)  # So that the button is offered again.
                raise

    def with_evidence(self) -> Score:
        """The score, with each sentence's evidence if that is to be had."""
        score = self.score
        if score.baseline:
            return score
        if not self._has_weights(score.model):
            self._offer(score.model, "evidence", "A refit finds what each sentence gives.")
            return score
        # Opened at a sentence model, the essay keeps that model's sentences.
        explainer, default = self.run.explainer, score.sentence_model == self.run.sentence_model
        opened_at = score.model if default else score.sentence_model
        return self._work(
            score.model,
            "evidence",
            lambda: explainer.with_evidence(self.id, opened_at),
        )

    def explain(self, question: Question) -> Explanation | None:
        """See `closer_look.Explain`."""
        score, sentence = self.score, question.sentence
        model = score.model if sentence is None else str(score.sentence_model)
        if model not in explained_models(self.run):
            shell.lacks(f"This run has no explanations for **{shell.md(model)}**.")
            return None
        label, against, refit = question.label, question.against, self._has_weights(model)
        stored = default_pair(score if sentence is None else score.sentences[sentence], self.gold)
        if not refit and {label, against} != set(stored):
            only = f"The run stores only {stored[0]} against {stored[1]}."
            self._offer(model, "exact", f"{only} A refit explains the pair you chose.")
            return None
        if not refit:
            self._offer(model, "exact", "The run stores ten features. A refit highlights them all.")
            label, against = stored
        return self._work(
            model,
            question,
            lambda: self.run.explain_held_out(
                self.id, label, against, model=model, sentence=sentence, refit=refit
            ),
        )

    def _offer(self, model: str, place: str, why: str) -> None:
        """Offer to fit the essay's fold again, or say what prevents it."""
        run, obstacle = self.run, None
        if len(run.texts()) < len(run.essays):
            obstacle = "needs the text of every essay"
        elif shell.read_only() and len(run.essays) > LARGEST_SHARED_REFIT:
            obstacle = "is turned off on a shared server for a run this large"
        st.caption(shell.md(f"{why} But it {obstacle}." if obstacle else why))
        if not obstacle:
            st.button(
                "Refit the fold (takes a while)",
                icon=":material/model_training:",
                key=f"refit-{place}",
                on_click=self.memory.refitted.add,
                args=(model,),
            )
