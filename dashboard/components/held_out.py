"""A corpus essay as the models that had not seen it judged it."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.closer_look import closer_look
from dashboard.components.fold_source import FoldSource, explained_models
from dashboard.components.memory import Memory, memory_of
from dashboard.components.picker import Cell, Column, picker
from dashboard.components.reader import Mark, Marks, marked_text
from nli_core.analysis.features import evidence
from nli_core.analysis.scores.leaderboard import main_models
from nli_core.charts import palette
from nli_core.charts.essay import probability_bars
from nli_core.features.terms import error_name
from nli_core.importing.answers import ANSWERED
from nli_core.results import Score, Verdict
from nli_core.run import Run
from nli_core.wording import counted, listed


@st.fragment
def held_out(
    run: Run,
    essay_id: str,
    model: str,
    sentence: int | None,
    marks: Marks = (),
    among: Sequence[str] | None = None,
) -> None:
    """One essay with every model's verdict, opened at `model` or at one of its sentences.

    `marks` are ringed in the text. With `among`, every answer is chosen again among those L1s.
    The visitor's choices are in the URL: `item_model`, `item_sentence`, `for`, `against`, `exact`.
    """
    with shell.messages():
        about = run.essays[run.essays["id"] == essay_id].iloc[0]
        _heading(about)
        memory = memory_of("held-out", (run.stamp, essay_id, model, sentence), linked=True)
        if about["fold"] < 0:
            if run.models:
                st.caption("This essay only served for training, so no model gives a verdict.")
            marks = [*marks, *_corrections(run, essay_id)]
            marked_text(run.texts().get(essay_id, ""), marks, key=memory.key("text"))
            return
        chosen = shell.remembered("item_model", run.models, scope=memory.subject) or model
        score = run.held_out(essay_id, chosen)
        memory.follow(len(score.sentences), sentence)
        memory.about = {"Essay": essay_id, "Model": score.model}
        kept = [label for label in run.labels if among is None or label in among]

        def shown(score: Score) -> Score:
            return score if kept == run.labels else evidence.among(score, kept)

        if kept != run.labels and score.probabilities:
            st.caption(
                "Every answer here is chosen again among the L1s that both runs know: "
                f"{shell.md(listed(kept, len(kept)))}. Their probabilities are scaled to add up."
            )
        judged = shown(score)
        if chosen in run.sentence_models and memory.sentence is not None:
            own = judged.sentences[memory.sentence]
            st.markdown(f"**Sentence {memory.sentence + 1}**, on its own: {shell.md(own.text)}")
            judged = replace(judged, model=chosen, verdicts={chosen: own})
        _verdicts(run, judged, about["gold"], memory)
        _own_words(run, essay_id, score.model)
        shell.offer_text(run, "held-out-text")
        marks = [*marks, *_corrections(run, essay_id)]
        if score.model not in explained_models(run):
            shell.lacks(f"This run has no explanations for **{shell.md(score.model)}**.")
            closer_look(run, shown(score), memory, None, about["gold"], marks)
            return
        stored = FoldSource(run, score, essay_id, about["gold"], memory)
        closer_look(
            run, shown(stored.with_evidence()), memory, stored.explain, about["gold"], marks
        )


def _heading(about: pd.Series) -> None:
    facts = [f"True L1 **{shell.md(about['gold'])}**"]
    facts += [f"writer {shell.md(about['writer'])}"] if about["writer"] != about["id"] else []
    facts += [
        f"{name} {shell.md(about[name])}" for name in ("prompt", "level") if pd.notna(about[name])
    ]
    facts += [f"{about['n_tokens']:,.0f} tokens"] if pd.notna(about.get("n_tokens")) else []
    st.header(f"Essay {shell.md(about['id'])}", anchor=False)
    st.markdown(" · ".join(facts))


def _corrections(run: Run, essay_id: str) -> list[Mark]:
    """What the corpus's corrector changed, unless the visitor wants the learner's text alone."""
    if "corrected" not in run.essays or essay_id not in run.texts():
        return []
    if not (edits := run.edits_of(essay_id)):
        st.caption("Nobody corrected it." if edits is None else "It needed no correction.")
        return []
    shown = shell.toggle(
        f"Show the essay's {counted(len(edits), 'correction')}", "corrections", True
    )
    return [
        Mark(
            edit.start,
            edit.end,
            "error",
            edit.correction,
            " · ".join(filter(None, [error_name(edit.type), edit.type, edit.code])),
        )
        for edit in edits * shown
    ]


def _verdicts(run: Run, score: Score, gold: str, memory: Memory) -> None:
    verdict, models = score.verdicts[score.model], main_models(list(score.verdicts), score.model)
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
            [_row(run, model, score.verdicts[model], gold) for model in models],
            key=memory.key("verdicts"),
            values=models,
            selected=score.model,
            on_pick=lambda model: shell.update(item_model=model),
            reveal=memory.key(),
        )
    with right:
        doubt = "" if verdict.is_clear else " It has no clear answer here."
        phrase = shell.md(run.describe(score.model).rstrip("."))
        st.markdown(f"**{shell.md(score.model)}**: {phrase}.{doubt}")
        if verdict.probabilities:
            shell.show_chart(
                probability_bars(verdict.probabilities, run.labels),
                "essay-probabilities",
                f"The probability of each L1 for the {shell.unit(run, score.model, 1)}",
                about=memory.about,
            )


def _own_words(run: Run, essay_id: str, model: str) -> None:
    """What a language model that was asked said about the essay."""
    if (answers := run.table("answers")) is None:
        return
    for row in answers[(answers["model"] == model) & (answers["id"] == essay_id)].itertuples():
        if row.status != ANSWERED:
            st.markdown(f"This counts as wrong, with the status **{shell.md(row.status)}**.")
        if said := next((one for one in (row.rationale, row.response) if pd.notna(one)), None):
            st.caption("The model's own words. They were not checked, and are no evidence.")
            st.container(border=True).text(said)


def _row(run: Run, model: str, verdict: Verdict, gold: str) -> list[Cell | str]:
    chances = (verdict.probabilities.get(label) for label in (verdict.predicted, gold))
    return [
        model,
        Cell(verdict.predicted, palette.colours(run.labels).get(verdict.predicted, palette.MUTED)),
        "✓ right" if verdict.predicted == gold else "✗ wrong",
        *("–" if p is None else f"{p:.0%}" for p in chances),
    ]
