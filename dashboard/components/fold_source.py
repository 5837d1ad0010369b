"""Explanations of a held-out essay: what the run stores at once, and the rest after a refit."""

import streamlit as st

from dashboard import shell
from dashboard.components import background
from dashboard.components.explanation import Question, default_pair
from dashboard.components.memory import Memory
from dashboard.components.waiting import may_refit
from nli_core.errors import L1LensError
from nli_core.results import Explanation, Score
from nli_core.run import Run
from nli_core.runs.weights import require_own_fits
from nli_core.system.progress import Progress

LARGEST_UNASKED_REFIT = 3_000
"""The most essays for which a fold is fitted again as soon as one of its essays is opened."""


@shell.per_run
def explained_models(run: Run) -> list[str]:
    """The models whose predictions the run explains."""
    stored = run.table("explanations")
    return [] if stored is None else list(stored["model"].unique())


def refit_obstacle(run: Run) -> str | None:
    """Why this session cannot have a fold fitted again, as a sentence; None if it can."""
    if len(run.texts()) < len(run.essays):
        return "That needs the text of every essay."
    if not may_refit(run):
        return "That is turned off on a shared server for a run this large."
    try:
        require_own_fits(run)
    except L1LensError:
        return "That needs the essays that the model was trained on, which are another run’s."
    return None


def refit_is_wanted(run: Run) -> bool:
    """Whether to fit folds again. A large run takes minutes, so it waits to be asked."""
    return len(run.essays) <= LARGEST_UNASKED_REFIT or run.stamp in _runs_to_refit()


def _runs_to_refit() -> set[str]:
    return shell.private("runs to refit", set)


class FoldSource:
    """Explains one essay from the run's tables, or from its fold's weights once they are there."""

    def __init__(self, run: Run, score: Score, essay_id: str, memory: Memory) -> None:
        essay = run.essays[run.essays["id"] == essay_id].iloc[0]
        self.run = run
        self.score = score
        self.essay_id = essay_id
        self.gold = str(essay["gold"])
        self.fold = int(essay["fold"])
        self.memory = memory

    def with_evidence(self) -> Score:
        """The score, with each sentence's contribution if that is to be had."""
        score = self.score
        if score.baseline or score.model not in explained_models(self.run):
            return score
        if not self._has_weights(score.model):
            self._get_weights(score.model, "A refit finds what each sentence gives.")
            return score
        # Opened at a sentence model, the essay keeps that model's sentences.
        is_default = score.sentence_model == self.run.sentence_model
        opened_at = score.model if is_default else score.sentence_model
        return self.memory.result(
            ("evidence", opened_at),
            lambda: self.run.explainer.with_evidence(self.essay_id, opened_at),
        )

    def explain(self, question: Question) -> Explanation | None:
        """Answer a question as fully as is possible now, or say why there is no answer yet."""
        score, sentence = self.score, question.sentence
        model = score.model if sentence is None else str(score.sentence_model)
        if model not in explained_models(self.run):
            shell.lacks(f"This run has no explanations for **{shell.md(model)}**.")
            return None
        if self._has_weights(model):
            return self._explanation(model, question, refit=True)
        label, against = default_pair(
            score if sentence is None else score.sentences[sentence], self.gold
        )
        if {question.label, question.against} != {label, against}:
            only = f"The run stores only {shell.md(label)} against {shell.md(against)}."
            self._get_weights(model, f"{only} A refit explains the pair you chose.")
            return None
        # The stored answer comes first, so that it does not share the processor with the refit.
        found = self._explanation(model, Question(label, against, sentence), refit=False)
        if score.text:
            self._get_weights(model, "The tints show the ten stored features. A refit shows all.")
        return found

    def _explanation(self, model: str, question: Question, *, refit: bool) -> Explanation:
        def work() -> Explanation:
            return self.run.explain_held_out(
                self.essay_id,
                question.label,
                question.against,
                model=model,
                sentence=question.sentence,
                refit=refit,
            )

        with st.spinner("Finding the words", show_time=True):
            return self.memory.result((model, question, refit, bool(self.score.text)), work)

    def _has_weights(self, model: str) -> bool:
        run = self.run
        if run.explainer.is_at_hand(self.essay_id, model):
            return True
        if refit_obstacle(run) or not refit_is_wanted(run):
            return False
        return run.fold_models.is_ready(model, self.fold)

    def _get_weights(self, model: str, why: str) -> None:
        """Start to fit the essay's fold again, or offer to, or say what prevents it."""
        run, fold = self.run, self.fold
        obstacle = refit_obstacle(run)
        if obstacle:
            st.caption(f"{why} {obstacle}")
            return
        if not refit_is_wanted(run):
            st.caption(why)
            offer_refit(run, "refit")
            return

        def refit(progress: Progress) -> None:
            run.fold_models.get(model, fold, progress)

        task = background.start("refit", (self.memory.subject, model), refit)
        if not task.is_done():
            background.show_progress(task, why)
            return
        with shell.messages():
            task.future.result()
            run.fold_models.get(model, fold)  # Other fits may have pushed it out of memory since.
            st.rerun()


def offer_refit(run: Run, key: str) -> None:
    """Draw the button by which the visitor lets a large run's folds be fitted again."""
    st.button(
        "Refit the fold (takes a while)",
        icon=":material/model_training:",
        key=key,
        on_click=_runs_to_refit().add,
        args=(run.stamp,),
    )
