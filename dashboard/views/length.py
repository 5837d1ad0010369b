"""The Length page: scores by the length of a text, on essays cut short, and per writer."""

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.item_list import item_list
from dashboard.components.picker import printed_table
from dashboard.components.study import study_answer, study_charts, study_details
from dashboard.intake.study import offer_studies
from dashboard.shell import md
from dashboard.shell.navigation import PAGES
from nli_core.analysis.about import tested_labels
from nli_core.analysis.mistakes.filters import Filter, ordered, select
from nli_core.analysis.scores import length, metrics
from nli_core.analysis.scores.writers import score_per_writer
from nli_core.charts.curves import length_chart
from nli_core.charts.scores import INTERVALS, TITLES
from nli_core.formatting.notation import points, score
from nli_core.formatting.wording import listed
from nli_core.run import Run
from nli_core.summaries import studies, writers

METRICS = {TITLES[name]: name for name in ("accuracy", "macro_f1")}
BINNINGS = ["Equal size", "Equal width"]


@shell.per_run
def scores_by_bin(
    run: Run, model: str, bins: int, equal_width: bool, only: list[str]
) -> tuple[pd.DataFrame, dict[str, float], dict[str, float]]:
    """A model's scores in each bin of length, over all lengths, and by chance."""
    rows = length.with_length(run.predictions(model))
    chance = length.chance(rows, tested_labels(run), only)
    return length.by_length(rows, bins, equal_width, only), metrics.summary(rows, only), chance


@shell.per_run
def trend_sentence(run: Run, model: str, only: list[str]) -> str:
    """Whether accuracy changes with length, in a sentence; "" if that cannot be told."""
    trend = length.trend(run.predictions(model), only)
    if trend is None:
        return ""
    if trend.low > 0:
        verdict = "easier"
    elif trend.high < 0:
        verdict = "harder"
    else:
        verdict = "not clearly easier"
    return (
        f"Longer {shell.unit(run, model)} are **{verdict}**: {points(trend.value)} points of "
        f"accuracy per doubling (95% interval {points(trend.low)} to {points(trend.high)})."
    )


def show_bins(run: Run, model: str, metric: str, bins: int, equal: bool, only: list[str]) -> None:
    """One model's chart, and the texts of its chosen bin."""
    unit = shell.unit(run, model)
    table, mean, chance = scores_by_bin(run, model, bins, equal, only)
    if table.empty:
        how = "Choose other L1s, or import" if only else "Import"
        shell.lacks(f"The lengths of these {unit} are not known. {how} them with a `text` column.")
        return
    rows = {f"{row['tokens']} tokens": row for row in table.to_dict("records")}
    key, chart = f"{unit}_of", st.container()
    if unit == "essays" and shell.value("sentences_of") and shell.value(key):
        shell.update(essays_of=None)  # The page lists one bin at a time.
    name = shell.choose_or_none(
        f"Read the {unit} of a bin",
        list(rows),
        key,
        placeholder=f"Click a bin to read its {unit}",
        label_visibility="collapsed",
        width=280,
        on_change=lambda: choose_bin(key, shell.value(key)),
    )
    about = {"Model": model} | shell.settings("l1s")
    chosen = rows[name]["tokens"] if name else None
    with chart:
        shell.show_clickable(
            length_chart(table, metric, mean[metric], chance[metric], unit=unit, chosen=chosen),
            f"length-of-{unit}",
            f"{TITLES[metric]} by the length of {unit}",
            lambda mark: choose_bin(key, f"{mark['key']} tokens"),
            data=table,
            about=about | {"Score": TITLES[metric]} | shell.settings("binning", "bins"),
            legend=INTERVALS,
        )
    if name:
        shell.reveal()
        ends = rows[name]["shortest"], rows[name]["longest"]
        inside = select(run.predictions(model), Filter(None, {"gold": only}, {"n_tokens": ends}))
        item_list(run, model, ordered(inside, "surest"), key=unit, about=about | {"Length": name})


def choose_bin(key: str, name: str | None) -> None:
    """Choose a bin in one chart and let go of the other chart's."""
    shell.update(**{"sentences_of": None, "essays_of": None, key: name})


def show_as_written(run: Run, metric: str) -> str:
    """The paper's figure: texts in bins of their own length. Returns what it shows."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        equal_width = shell.switch("Bins of", BINNINGS, "binning") == BINNINGS[1]
        bins = shell.slider("Number of bins", "bins", 2, 20, 8, width=160)
        only = shell.choose_many("True L1", tested_labels(run), "l1s")
    findings = []
    for title, key, models in (
        ("By sentence length", "sentence_model", run.sentence_models),
        ("By essay length", "essay_model", run.models),
    ):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.markdown(f"**{title}**", width="stretch")
            if len(models) > 1:
                model = shell.choose_model(run, key, among=models, label_visibility="collapsed")
        if not models:
            shell.lacks(
                "This run has no predictions for single sentences. On the Data page, train the "
                "corpus with the sentence model, or import sentence-level rows."
            )
            continue
        model = model if len(models) > 1 else models[0]
        show_bins(run, model, metric, bins, equal_width, only)
        findings.append(trend_sentence(run, model, only))
    st.caption(
        "Bars are 95% intervals from resampling writers. Texts of equal length share a bin, so "
        "there may be fewer bins than asked for. With some L1s chosen, accuracy is their recall, "
        "and F1 still counts other texts that were taken for them. The trend is a least-squares "
        "fit within each L1, so it stays flat where the chart rises only because an easy L1 "
        "writes longer texts. It still mixes length with proficiency."
    )
    found = " ".join(filter(None, findings))
    if not found:
        return "These predictions have no differing lengths to compare."
    return f"Within {md(listed(only)) if only else 'an L1'}, {found[0].lower()}{found[1:]}"


@shell.per_run
def per_writer(run: Run, model: str) -> pd.DataFrame | None:
    return score_per_writer(run.predictions(model), run.labels)


def show_per_writer(run: Run) -> None:
    """Where writers have several essays: the score from all of them together."""
    chosen = shell.value("essay_model")
    model = chosen if chosen is not None and chosen in run.models else run.default_model
    table = per_writer(run, model)
    if table is None:
        return
    st.header("All of a writer's essays together", anchor=False)
    st.markdown(md(writers.per_writer_summary(table, model)))
    cells = pd.DataFrame([writers.per_writer_cells(row) for row in table.to_dict("records")])
    latex = cells, f"Scores per essay and per writer. {writers.PER_WRITER_METHOD}"
    about = {"Model": model}
    printed_table(cells, "per-writer", "Scores per writer", data=table, latex=latex, about=about)
    st.caption(f"Chance is {score(1 / len(tested_labels(run)))}. {writers.PER_WRITER_METHOD}")


run = shell.current_run()
shell.header(PAGES["length"].question)
answer = st.container()
study = shell.per_run(studies.controlled_length)(run)
with st.container(horizontal=True, vertical_alignment="bottom"):
    st.header("The same essays, cut short" if study else "Texts as they were written", anchor=False)
    metric = METRICS[shell.switch("Score", list(METRICS), "metric", label_visibility="collapsed")]
if study:
    study_charts(study, metric)
    study_details(study)
    st.header("Texts as they were written", anchor=False)
    st.container().markdown(show_as_written(run, metric))
    sentence = study_answer(study)
else:
    sentence = show_as_written(run, metric)
    st.header("The same essays, cut short", anchor=False)
    offer_studies(run)
show_per_writer(run)
with answer:
    shell.answer(sentence)
