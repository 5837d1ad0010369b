"""Scores by sentence length and by essay length: the paper's Figure 1, and on essays cut short."""

from typing import Any

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.item_list import item_list
from dashboard.components.study import study_answer, study_charts, study_details
from dashboard.intake.study import offer_studies
from dashboard.shell import md
from dashboard.shell.navigation import PAGES
from nli_core.analysis import about
from nli_core.analysis.mistakes.filters import Filter, ordered, select
from nli_core.analysis.mistakes.spread import Effect
from nli_core.analysis.scores import length, metrics
from nli_core.charts.curves import length_chart
from nli_core.charts.scores import INTERVALS, TITLES
from nli_core.notation import points
from nli_core.run import Run
from nli_core.summaries import studies
from nli_core.wording import listed

METRICS = {TITLES[name]: name for name in ("accuracy", "macro_f1")}
BINNINGS = ["Equal size", "Equal width"]


@shell.per_run
def binned(run: Run, model: str, bins: int, equal_width: bool, only: list[str]) -> pd.DataFrame:
    """A model's scores in each bin of length."""
    return length.by_length(run.predictions(model), bins, equal_width, only)


@shell.per_run
def overall(run: Run, model: str, only: list[str]) -> dict[str, Any]:
    """A model's scores over all lengths, chance, and the trend."""
    rows = length.with_length(run.predictions(model))
    return {
        "mean": metrics.summary(rows, only),
        "chance": length.chance(rows, about.tested_labels(run), only),
        "trend": length.trend(rows, only),
    }


def finding(unit: str, trend: Effect) -> str:
    """Whether accuracy changes with length, in a sentence."""
    verdict = "easier" if trend.low > 0 else "harder" if trend.high < 0 else "not clearly easier"
    return (
        f"Longer {unit} are **{verdict}**: {points(trend.value)} points of accuracy per doubling "
        f"(95% interval {points(trend.low)} to {points(trend.high)})."
    )


def section(
    run: Run, model: str, metric: str, bins: int, equal_width: bool, only: list[str]
) -> str | None:
    """One model's chart and the texts of its chosen bin. Returns its finding."""
    unit = shell.unit(run, model)
    table = binned(run, model, bins, equal_width, only)
    if table.empty:
        shell.lacks(
            f"None of these {unit} has a known length. Choose other L1s, or import the "
            "predictions with a `text` column."
            if only
            else f"The lengths of these {unit} are not known. Import the predictions with a "
            "`text` column to see this chart."
        )
        return None
    whole = overall(run, model, only)
    names = {f"{tokens} tokens": place for place, tokens in enumerate(table["tokens"])}
    key = f"{unit}_of"
    if unit == "essays" and shell.value("sentences_of") and shell.value(key):
        shell.update(essays_of=None)  # The page lists one bin at a time.
    chart = st.container()
    name = shell.choose_or_none(
        f"Read the {unit} of a bin",
        list(names),
        key,
        placeholder=f"Click a bin to read its {unit}",
        label_visibility="collapsed",
        width=280,
        on_change=lambda: only_one_bin(key, shell.value(key)),
    )
    chosen = None if name is None else table.iloc[names[name]]
    with chart:
        shell.show_clickable(
            length_chart(
                table,
                metric,
                whole["mean"][metric],
                whole["chance"][metric],
                unit=unit,
                chosen=None if chosen is None else chosen["tokens"],
            ),
            f"length-of-{unit}",
            f"{TITLES[metric]} by the length of {unit}",
            lambda mark: only_one_bin(key, f"{mark['key']} tokens"),
            data=table,
            about={
                "Model": model,
                "Score": TITLES[metric],
                "Bins": f"{len(table)} of {BINNINGS[equal_width].lower()}",
                "True L1": ", ".join(only),
            },
            legend=INTERVALS,
        )
    if chosen is not None:
        shell.reveal()
        ends = chosen["shortest"], chosen["longest"]
        rows = select(run.predictions(model), Filter(None, {"gold": only}, {"n_tokens": ends}))
        facts = {"Model": model, "Length": name, **shell.settings("l1s")}
        item_list(run, model, ordered(rows, "surest"), key=unit, about=facts)
    return finding(unit, whole["trend"]) if whole["trend"] else None


def only_one_bin(key: str, name: str | None) -> None:
    """Choose a bin in one chart and let go of the other chart's."""
    shell.update(**{"sentences_of": None, "essays_of": None, key: name})


def as_written(run: Run, metric: str) -> str:
    """The paper's figure: texts in bins of their own length. Returns what it shows."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        equal_width = shell.switch("Bins of", BINNINGS, "binning") == BINNINGS[1]
        bins = shell.slider("Number of bins", "bins", 2, 20, 8, width=160)
        only = shell.choose_many("True L1", about.tested_labels(run), "l1s")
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
        findings.append(section(run, model, metric, bins, equal_width, only))
    st.caption(
        "Bars are 95% intervals from resampling writers. Texts of equal length share a bin, so "
        "there may be fewer bins than asked for. With some L1s chosen, accuracy is their recall, "
        "and F1 still counts other texts that were taken for them. The trend is a least-squares "
        "fit within each L1, so it stays flat where the chart rises only because an easy L1 "
        "writes longer texts. It still mixes length with proficiency."
    )
    if not (found := " ".join(filter(None, findings))):
        return "These predictions have no differing lengths to compare."
    return f"Within {md(listed(only)) if only else 'an L1'}, {found[0].lower()}{found[1:]}"


run = shell.current_run()
shell.header(PAGES["length"].question)
answer = st.container()
study = shell.per_run(studies.controlled_length)(run)
with st.container(horizontal=True, vertical_alignment="bottom"):
    st.subheader(
        "The same essays, cut short" if study else "Texts as they were written", anchor=False
    )
    metric = METRICS[shell.switch("Score", list(METRICS), "metric", label_visibility="collapsed")]
if study:
    with answer:
        shell.answer(study_answer(study))
    study_charts(study, metric)
    study_details(study)
    st.subheader("Texts as they were written", anchor=False)
    st.container().markdown(as_written(run, metric))
else:
    found = as_written(run, metric)
    with answer:
        shell.answer(found)
    st.subheader("The same essays, cut short", anchor=False)
    offer_studies(run)
