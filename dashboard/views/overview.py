"""The landing page: what the run is about, how well it does, and the way to every other page."""

from functools import partial

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.glossary import glossary, show_terms
from dashboard.shell import md
from dashboard.shell.navigation import PAGES
from nli_core.analysis import about
from nli_core.analysis.mistakes import confusion
from nli_core.analysis.scores import leaderboard, metrics, published
from nli_core.charts.confusion import confusions_chart
from nli_core.charts.scores import INTERVALS, TITLES, class_chart, model_chart
from nli_core.formatting.notation import percent
from nli_core.formatting.wording import counted, listed
from nli_core.run import Run
from nli_core.summaries import table_2
from nli_core.summaries.about import coverage, description, how_held_out, left_out, size
from nli_core.summaries.audit import check_corpora


@shell.per_run
def model_scores(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The models' scores, and the baselines."""
    baselines = metrics.baselines(run.predictions(run.default_model), about.tested_labels(run))
    return leaderboard.overview(run), baselines


@shell.per_run
def details(run: Run, model: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One model's scores by L1, and its commonest confusions."""
    top = confusion.top_confusions(run.predictions(model), run.labels)
    return about.scores_by_l1(run, model), top


def open_cell(model: str, cell: dict[str, str]) -> None:
    """Go to the texts in a cell, a row or a column of a model's confusion matrix."""
    shell.go("confusion", {"left": model, **cell})


def open_l1(model: str, side: str, mark: dict[str, str]) -> None:
    """Go to the texts that have an L1, or that were given it."""
    open_cell(model, {side: mark["key"]})


def corpus(run: Run) -> None:
    """What the corpus is, how its predictions were held out, and what the scores leave out."""
    name = run.info["corpus"].get("name") or run.name
    said = [f"{size(run.essays)}.", description(run), how_held_out(run)]
    st.markdown(f"**{md(name)}**: {md(' '.join(filter(None, said)))}")
    lost = left_out(run)
    if lost:
        st.caption(md(lost))
    covered = coverage(run)
    if covered:
        st.info(md(covered), icon=":material/info:")
    check = shell.per_run(check_corpora)(run)
    if check and check.status == "warning":
        st.warning(md(check.summary), icon=":material/warning:")


def models(run: Run, scores: pd.DataFrame, baselines: pd.DataFrame) -> None:
    """Each model's macro-F1 and accuracy."""
    st.header("The models", anchor=False)
    legend = INTERVALS
    if run.sentence_models:
        legend += " Yellow models judge single sentences."
    for column, metric in zip(st.columns(2, gap="large"), ("macro_f1", "accuracy"), strict=True):
        with column:
            shell.show_clickable(
                model_chart(scores, baselines, metric, run.sentence_models),
                f"models-{metric}",
                f"{TITLES[metric]} of each model, beside chance and the majority class",
                lambda mark: open_cell(mark["key"], {}),
                data=scores,
                legend=legend,
            )
    st.caption(
        f"{what_is_scored(scores)} Bars are 95% intervals from resampling writers. “Majority” "
        f"answers {md(baselines.loc['majority', 'label'])} for every essay. Macro-F1 counts each "
        "L1 equally, whatever its size. " + table_2.tuning_caveat(run.info)
    )
    glossary(run, list(scores["model"]))


def what_is_scored(scores: pd.DataFrame) -> str:
    """How many essays or sentences the scores are on, model by model where that differs."""
    amounts = []
    for (unit, count), rows in scores.groupby(["unit", "n"], sort=False):
        amount = f"{count:,} {unit}" + (" (yellow)" if unit == "sentences" else "")
        amounts.append((amount, listed([md(model) for model in rows["model"]], 3)))
    if len(amounts) == scores["unit"].nunique():
        return f"On {listed([amount for amount, _ in amounts])}."
    each = "; ".join(f"{names} on {amount}" for amount, names in amounts)
    return f"The models are not all scored on the same texts: {each}."


def beside_the_paper(run: Run, scores: pd.DataFrame) -> None:
    """Why a run that follows the paper's recipe scores far below it, where that is so."""
    paper, own = published.MACRO_F1["document"], scores[scores["model"] == "document"]
    trained = run.info["evaluation"].get("kind") in ("folds", "split")
    reasons = table_2.harder_than_paper(run.essays)
    if own.empty or not trained or not reasons or own["macro_f1_high"].iloc[0] > paper - 0.1:
        return
    with st.container(border=True):
        st.markdown(
            f"**Why {own['macro_f1'].iloc[0]:.2f} here, when the paper has {paper:.2f}?** "
            f"Both are the macro-F1 of the document model, but {published.CITATION} published "
            "theirs for TOEFL11. This corpus is harder:"
        )
        for column, (reason, figures) in zip(
            st.columns(len(reasons)), reasons.items(), strict=True
        ):
            with column.container(gap=None):
                st.markdown(f"**{reason}**")
                st.caption(figures[0].upper() + figures[1:])


def languages(run: Run) -> None:
    """One model's scores by L1 and its commonest confusions."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header("Each L1", anchor=False)
        model = shell.choose_model(run, label_visibility="collapsed")
    by_l1, top = details(run, model)
    unit = shell.unit(run, model)
    for column, metric in zip(st.columns(3), ("precision", "recall", "f1"), strict=True):
        side = "predicted" if metric == "precision" else "gold"
        with column:
            shell.show_clickable(
                class_chart(by_l1, metric, run.labels),
                f"{metric}-by-l1",
                f"{TITLES[metric]} for each L1",
                partial(open_l1, model, side),
                data=by_l1,
                about={"Model": model},
                legend=f"{INTERVALS} In brackets, the number of {unit}.",
            )
    st.caption(
        f"Precision: of the {unit} given an L1, the share that has it. Recall: of the {unit} that "
        f"have it, the share found. F1 balances the two. In brackets, the number of {unit}; "
        "click a dot to read them."
    )
    st.header("The most frequent confusions", anchor=False)
    if top.empty:
        st.markdown(f"This model gets all of the {unit} right.")
        return
    shell.show_clickable(
        confusions_chart(top, run.labels),
        "confusions",
        "The most frequent pairs of a true and a wrongly predicted L1",
        lambda mark: open_cell(model, mark),
        data=top,
        about={"Model": model},
        legend="True L1 → predicted L1, with 95% intervals.",
    )
    st.caption(f"True L1 → predicted L1, with 95% intervals. Click a bar to read its {unit}.")


def ways_in() -> None:
    """A link to each other page, with the question that it answers."""
    st.header("Where next", anchor=False)
    others = [name for name in PAGES if name != "overview"]
    half = (len(others) + 1) // 2
    for column, names in zip(st.columns(2), (others[:half], others[half:]), strict=True):
        with column.container(gap="xsmall"):
            for name in names:
                shell.link(name, f"**{name.capitalize()}**\u2002:gray[{PAGES[name].question}]")


def credit(run: Run) -> None:
    """Who made the corpus, and its licence, where those are known."""
    facts = [run.info["corpus"].get("credit"), run.info["corpus"].get("licence")]
    if any(facts):
        st.caption("Corpus: " + " · ".join(md(fact) for fact in facts if fact))


run = shell.current_run()
scores, baselines = model_scores(run)
lead = scores.set_index("model").loc[run.default_model]
shell.header(
    PAGES["overview"].question,
    f"The **{md(run.default_model)}** model names the writer’s native language (L1) for "
    f"**{percent(lead['accuracy'])}** of {counted(lead['n'], 'held-out essay')}, where chance is "
    f"{percent(about.chance(run))}. Its macro-F1 is **{lead['macro_f1']:.2f}** "
    f"(95% interval {lead['macro_f1_low']:.2f} to {lead['macro_f1_high']:.2f}).",
)
corpus(run)
models(run, scores, baselines)
beside_the_paper(run, scores)
languages(run)
ways_in()
show_terms()
credit(run)
