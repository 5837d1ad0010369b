"""What the models answered for a held-out essay: in one sentence, and model by model."""

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.memory import Memory
from dashboard.components.picker import Cell, Column, picker
from nli_core.analysis.scores.leaderboard import main_models
from nli_core.charts import palette
from nli_core.charts.essay import probability_bars
from nli_core.importing.answers import ANSWERED
from nli_core.results import Score, Verdict
from nli_core.run import Run


def verdict_sentence(score: Score, gold: str, subject: str) -> str:
    """Say in Markdown what `score.model` takes the `subject` for, beside the truth."""
    verdict = score.verdicts[score.model]

    def named(label: str) -> str:
        chance = verdict.probabilities.get(label)
        return f"**{shell.md(label)}**" + ("" if chance is None else f" ({chance:.0%})")

    model = f"The **{shell.md(score.model)}** model"
    if verdict.predicted == gold:
        said = f"{model} rightly takes {subject} for {named(gold)}."
    else:
        said = f"{model} takes {subject} for {named(verdict.predicted)}. It is {named(gold)}."
    return said if verdict.is_clear else f"{said} Its two likeliest L1s are close."


def every_verdict(run: Run, score: Score, gold: str, memory: Memory, *, with_chart: bool) -> None:
    """Draw each model's answer. Selecting a model makes it the one that is examined."""
    models = main_models(list(score.verdicts), score.model)
    left, right = st.columns([11, 9], gap="medium")
    with left:
        picker(
            "Every model's verdict",
            [
                Column("Model", 27),
                Column("Taken for"),
                Column("", 14),
                Column("Confidence", 18, "number"),
                Column("P(true L1)", 16, "number", f"The probability given to {gold}", lesser=True),
            ],
            [_cells(run, model, score.verdicts[model], gold) for model in models],
            key=memory.key("verdicts"),
            values=models,
            selected=score.model,
            on_pick=lambda model: shell.update(item_model=model),
        )
        if len(models) > 1:
            st.caption("Select a model to examine it in the other tabs.")
    with right:
        st.markdown(f"**{shell.md(score.model)}**: {shell.md(run.describe(score.model))}")
        probabilities = score.verdicts[score.model].probabilities
        if probabilities and with_chart:
            shell.show_chart(
                probability_bars(probabilities, run.labels),
                "essay-probabilities",
                f"The probability of each L1 for the {shell.unit(run, score.model, 1)}",
                about=memory.about,
            )


def _cells(run: Run, model: str, verdict: Verdict, gold: str) -> list[Cell | str]:
    colour = palette.colours(run.labels).get(verdict.predicted, palette.MUTED)
    chances = [verdict.probabilities.get(label) for label in (verdict.predicted, gold)]
    return [
        model,
        Cell(verdict.predicted, colour),
        "✓ right" if verdict.predicted == gold else "✗ wrong",
        *("–" if chance is None else f"{chance:.0%}" for chance in chances),
    ]


def models_own_words(run: Run, essay_id: str, model: str) -> None:
    """Show what a language model that was asked said about the essay."""
    answers = run.table("answers")
    if answers is None:
        return
    for row in answers[(answers["model"] == model) & (answers["id"] == essay_id)].itertuples():
        if row.status != ANSWERED:
            st.markdown(f"This counts as wrong, with the status **{shell.md(row.status)}**.")
        said = row.rationale if pd.notna(row.rationale) else row.response
        if pd.notna(said) and said:
            st.caption("The model's own words. They were not checked, and prove nothing.")
            st.container(border=True).text(said)
