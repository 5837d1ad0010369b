"""Folded lists that explain a page's words: the dashboard's terms, and the run's models."""

from collections.abc import Iterable, Mapping

import streamlit as st

from dashboard.shell import md
from nli_core.run import Run

TERMS = {
    "Reason": (
        "A pattern, word or phrase that an L1's writers use more than the others do, by a test "
        "over writers. It is a claim about the writers, whatever the model does."
    ),
    "Contribution": (
        "What the model's weights give to a word, feature or sentence, for or against an L1. It is "
        "a claim about the model, and may say nothing about the language."
    ),
    "Pattern": "Something named that can be found in a text: a learner error or a habit.",
    "Learner error": "Something in a writer's text that a teacher would correct.",
    "Habit": "A named pattern that is no learner error, but a way of writing that some prefer.",
    "Model error": "A wrong answer by the model: an essay or a sentence that it misclassified.",
    "Gap": (
        "Take the essays of one L1 that were taken for another. The gap is how much further the "
        "model leans to that wrong L1 in them than in the same L1's rightly classified essays."
    ),
    "Cause": (
        "A word, or something else in the essays such as their capitals, whose contributions make "
        "up part of the gap."
    ),
    "Influential essay": (
        "A training essay that did much to push the model towards its answer for this essay."
    ),
    "Slice": (
        "The essays that share something, such as a prompt, a trait or a tag. It is tested against "
        "the rest for lower accuracy, and for a pull towards one L1."
    ),
    "Trait": "Something measured in each essay's text, such as being written in capitals.",
    "Change": (
        "An edit made by rule, such as putting a text in lower case. Scoring the text before and "
        "after shows whether the answer depends on what was changed."
    ),
    "Tag": "A label of your own on an essay. You can filter, count and slice by it.",
    "Feature family": "A kind of feature, such as words or parts of speech. They form groups.",
    "Language family": "Related languages, such as the Romance or the Slavic ones.",
}
"""The dashboard's own terms. The glossary in docs/tour.md should agree with them."""


def show_terms(terms: Iterable[str] = TERMS) -> None:
    """Explain some of `TERMS`, by default all of them."""
    _show_folded("What the words mean", {term: TERMS[term] for term in terms})


def glossary(run: Run, models: Iterable[str]) -> None:
    """Say in a phrase what each of the models is."""
    _show_folded("What each model is", {name: run.describe(name) for name in models})


def _show_folded(title: str, meanings: Mapping[str, str]) -> None:
    lines = [f"- **{md(word)}**: {md(meaning)}" for word, meaning in meanings.items()]
    with st.expander(title, type="compact"):
        st.markdown("\n".join(lines))
