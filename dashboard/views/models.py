"""The Models page: whether any model beats the reference, and whether more data would help.

It ends with the paper's Table 2, filled in for this run.
"""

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
from nli_core.formatting.notation import score, signed, with_interval
from nli_core.formatting.wording import counted, p_text
from nli_core.models.recipes import SENTENCE
from nli_core.run import Run
from nli_core.summaries import studies, table_2
from nli_core.summaries.corpora import CorpusComparison, compare_corpora
from nli_core.summaries.findings import base_model


@shell.per_run
def compare_models(run: Run, reference: str) -> pd.DataFrame:
    """Test every whole-essay model against the reference, as a `leaderboard`."""
    predictions = {name: run.predictions(name) for name in run.models}
    return leaderboard.leaderboard(predictions, reference, run.info.get("imported", {}))


@shell.per_run
def sentence_scores(run: Run) -> pd.DataFrame:
    """The scores of the sentence models."""
    return metrics.model_scores({name: run.predictions(name) for name in run.sentence_models})


def summarise_best_model(table: pd.DataFrame, reference: str) -> str:
    """Name the best model, and say whether its lead is real."""
    best = table.loc[table["macro_f1"].idxmax()].to_dict()
    name = f"**{md(best['model'])}**"
    f1 = with_interval(best, "macro_f1", score)
    if len(table) == 1:
        return f"This run has one model, {name}, with a macro-F1 of {f1}."

    start = f"{name} has the highest macro-F1, {f1}"
    if best["model"] == reference:
        n_close = table["verdict"].isin([leaderboard.NOISE, leaderboard.BORDERLINE]).sum()
        if not n_close:
            return f"{start}, and no other model is within noise of it."
        return f"{start}, but is **within noise** of {counted(n_close, 'other model')}."
    if pd.isna(best["p"]):
        return f"{start}, but shares no essays with {md(reference)}."

    if best["verdict"] == leaderboard.NOISE:
        verdict = "is **within noise**"
    elif best["verdict"] == leaderboard.BORDERLINE:
        verdict = "is **borderline**: among this many models, it could be luck"
    else:
        verdict = "**exceeds noise**"
    figures = f"{signed(best['difference'])}, {p_text(best['p'])}"
    return f"{start}. Its difference from {md(reference)} ({figures}) {verdict}."


def show_differences(run: Run, table: pd.DataFrame, reference: str) -> None:
    """Chart each model's lead over the reference."""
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


def show_corpora(comparison: CorpusComparison) -> None:
    """Show how each corpus's model does on its own essays, and on the other corpora's."""
    st.header("Does it carry over to another corpus?", anchor=False)
    st.markdown(md(comparison.answer))
    if not comparison.printed:
        return
    header, *rows = comparison.printed
    cells = pd.DataFrame(rows, columns=header)
    title = "Macro-F1 within each corpus and across"
    caption = f"{title}. {comparison.method}"
    printed_table(cells, "corpora", title, data=comparison.table, latex=(cells, caption))
    st.caption(md(comparison.method))


def show_learning_curve(run: Run) -> None:
    """Show how the score grows with the number of training writers."""
    st.header("Would more data help?", anchor=False)
    if not offer_studies(run):
        return
    curve = shell.per_run(studies.learning_curve)(run)
    if curve:
        st.markdown(study_answer(curve))
        study_charts(curve)
        study_details(curve)


def show_table_2(run: Run, table: pd.DataFrame, reference: str) -> None:
    """List every model under the paper's name for it, beside the paper's figure."""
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
        st.markdown(summarise_sentence_models(run))
    st.caption(
        f"{table_2.method(table)} A verdict allows for the number of models by Holm’s method, "
        "and is borderline where only the single test passes. The CSV adds accuracy and its test."
    )
    glossary(run, [*table["model"], *run.sentence_models])


def summarise_sentence_models(run: Run) -> str:
    """Give the sentence models' scores, as the paper does beside its table."""
    scores = sentence_scores(run)
    imported = run.info.get("imported", {})
    parts = []
    for row in scores.to_dict("records"):
        part = f"{with_interval(row, 'macro_f1', score)} for **{md(row['model'])}**"
        if row["model"] == SENTENCE and SENTENCE not in imported:
            part += f", against {published.MACRO_F1[SENTENCE]} published"
        parts.append(part)
    return f"On {scores['n'].max():,} single sentences, macro-F1 is {'; '.join(parts)}."


run = shell.current_run()
shell.header(PAGES["models"].question)
answer = st.container()
reference = run.models[0]
if len(run.models) > 1:
    reference = shell.choose_model(
        run, "reference", "Test each against", base_model(run), sentences=False
    )
table = compare_models(run, reference)
with answer:
    shell.answer(summarise_best_model(table, reference))
show_differences(run, table, reference)
corpus_comparison = shell.per_run(compare_corpora)(run)
if corpus_comparison:
    show_corpora(corpus_comparison)
show_learning_curve(run)
show_table_2(run, table, reference)
