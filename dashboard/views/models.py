"""The paper's Table 2 for this run: does any model beat the base? And the learning curve."""

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.glossary import glossary
from dashboard.components.picker import printed_table
from dashboard.components.study import study_answer, study_charts, study_details
from dashboard.intake.study import offer_studies
from dashboard.shell import md
from dashboard.shell.navigation import PAGES
from nli_core.analysis.scores import leaderboard, metrics, published
from nli_core.charts.scores import VERDICTS, gap_chart
from nli_core.models.recipes import SENTENCE
from nli_core.notation import score, signed, with_interval
from nli_core.run import Run
from nli_core.summaries import studies, table_2
from nli_core.summaries.corpora import CorpusComparison, compare_corpora
from nli_core.summaries.findings import base_model
from nli_core.wording import counted, p_text


@shell.per_run
def board(run: Run, reference: str) -> pd.DataFrame:
    """Every whole-essay model against the reference."""
    predictions = {name: run.predictions(name) for name in run.models}
    return leaderboard.leaderboard(predictions, reference, run.info.get("imported", {}))


@shell.per_run
def sentence_scores(run: Run) -> pd.DataFrame:
    """The scores of the sentence models."""
    return metrics.model_scores({name: run.predictions(name) for name in run.sentence_models})


def headline(table: pd.DataFrame, reference: str) -> str:
    """The best model, and whether its lead is real."""
    best = table.loc[table["macro_f1"].idxmax()].to_dict()
    name, f1 = f"**{md(best['model'])}**", with_interval(best, "macro_f1", score)
    if len(table) == 1:
        return f"This run has one model, {name}, with a macro-F1 of {f1}."
    start = f"{name} has the highest macro-F1, {f1}"
    if best["model"] == reference:
        level = table["verdict"].isin([leaderboard.NOISE, leaderboard.BORDERLINE]).sum()
        if not level:
            return f"{start}, and no other model is within noise of it."
        return f"{start}, but is **within noise** of {counted(level, 'other model')}."
    if pd.isna(best["p"]):
        return f"{start}, but shares no essays with {md(reference)}."
    verdict = {
        leaderboard.NOISE: "is **within noise**",
        leaderboard.BORDERLINE: "is **borderline**: among this many models, it could be luck",
        leaderboard.BETTER: "**exceeds noise**",
        leaderboard.WORSE: "**exceeds noise**",
    }[best["verdict"]]
    gap = f"{signed(best['difference'])}, {p_text(best['p'])}"
    return f"{start}. Its difference from {md(reference)} ({gap}) {verdict}."


def differences(run: Run, table: pd.DataFrame, reference: str) -> None:
    """Each model's lead over the reference."""
    if table["difference"].isna().all():
        shell.lacks(f"There is no other model to test it against. {shell.ADD_A_MODEL}")
        return
    best = table["model"][table["macro_f1"].idxmax()]
    shown = table[table["model"].isin(leaderboard.main_models(run.models, best))]
    shell.show_clickable(
        gap_chart(shown, reference),
        "differences",
        f"Each model's difference in macro-F1 from {reference}",
        lambda mark: shell.go("compare", {"a": reference, "b": mark["key"]}),
        data=shown,
        about={"Reference": reference},
        legend=VERDICTS,
    )
    st.caption(
        "Bars are 95% intervals. Click a model to see which essays it fixed and broke. "
        + table_2.tuning_caveat(run.info)
    )


def corpora(found: CorpusComparison) -> None:
    """Each corpus's model on its own essays, and on the others'."""
    st.header("Does it carry over to another corpus?", anchor=False)
    st.markdown(md(found.answer))
    if found.printed:
        cells = pd.DataFrame(found.printed[1:], columns=found.printed[0])
        title = "Macro-F1 within each corpus and across"
        latex = (cells, f"{title}. {found.method}")
        printed_table(cells, "corpora", title, data=found.table, latex=latex)
        st.caption(md(found.method))


def paper_table(run: Run, table: pd.DataFrame, reference: str) -> None:
    """Every model under the paper's name for it, with the paper's figure."""
    st.header("The paper’s Table 2, for this run", anchor=False)
    st.markdown(table_2.published_note(run.info))
    printed_table(
        table_2.formatted(table),
        "table-2",
        "Table 2",
        notes=["", *table["model"].where(table["paper_row"].notna(), "Not in the paper")],
        data=table,
        latex=table_2.for_paper(table, run.info),
        about={"Reference": reference},
    )
    if run.sentence_models:
        st.markdown(on_sentences(run))
    st.caption(
        f"{table_2.method(table)} A verdict allows for the number of models by Holm’s method, "
        "and is borderline where only the single test passes. The CSV adds accuracy and its test."
    )
    glossary(run, [*table["model"], *run.sentence_models])


def on_sentences(run: Run) -> str:
    """The sentence models' scores, which the paper gives beside its table."""
    scores, said = sentence_scores(run), []
    for row in scores.to_dict("records"):
        in_paper = row["model"] == SENTENCE and SENTENCE not in run.info.get("imported", {})
        paper = f", against {published.MACRO_F1[SENTENCE]} published" if in_paper else ""
        said.append(f"{with_interval(row, 'macro_f1', score)} for **{md(row['model'])}**{paper}")
    return f"On {scores['n'].max():,} single sentences, macro-F1 is {'; '.join(said)}."


run = shell.current_run()
shell.header(PAGES["models"].question)
answer = st.container()
reference = run.models[0]
if len(run.models) > 1:
    reference = shell.choose_model(
        run, "reference", "Test each against", base_model(run), sentences=False
    )
table = board(run, reference)
with answer:
    shell.answer(headline(table, reference))
differences(run, table, reference)
if crossed := shell.per_run(compare_corpora)(run):
    corpora(crossed)

st.header("Would more data help?", anchor=False)
if offer_studies(run) and (curve := shell.per_run(studies.learning_curve)(run)):
    st.markdown(study_answer(curve))
    study_charts(curve)
    study_details(curve)
paper_table(run, table, reference)
