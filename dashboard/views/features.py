"""The Features page: which groups of features the model needs, and what elimination keeps.

The second part is the paper's Figure 3. A task is "document" or "sentence": the model whose
features were ranked.
"""

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.picker import printed_table
from dashboard.components.ranked_features import show_ranked_features
from dashboard.components.study import study_answer, study_charts, study_details
from dashboard.intake.study import offer_rankings, offer_studies
from dashboard.shell import md
from dashboard.shell.navigation import PAGES
from nli_core.analysis.features import rankings
from nli_core.charts.features import bin_curves, family_bars
from nli_core.features.catalogue import FAMILIES, describe
from nli_core.features.measures import ESSAY_MEASURES
from nli_core.run import Run
from nli_core.summaries import studies
from nli_core.summaries.rankings import group_members, shares_summary

DIFFERENCE = "Document − sentence"
SHARE = "Share of the selected"
RELATIVE = "Relative to before selection"


@shell.per_run
def family_shares(run: Run) -> pd.DataFrame:
    return rankings.family_shares(run.rankings, run.info.get("rfe") or {})


@shell.per_run
def curves_by_group(run: Run, task: str | None, smooth: bool) -> dict[str, pd.DataFrame]:
    return rankings.curves(run.rankings, family_shares(run), task, smooth)


def show_family_shares(shares: pd.DataFrame) -> None:
    """Chart each feature family's share of the selected features: the paper's Figure 3(a)."""
    view = shell.switch("Show", [SHARE, RELATIVE], "share", label_visibility="collapsed")
    relative = view == RELATIVE
    if relative and shares["ratio"].isna().all():
        shell.lacks("This run does not record the size of each feature family before selection.")
        return

    title = "Each feature family's share of the selected features"
    if relative:
        title += ", relative to before selection"
        legend = "Pale bars rest on few features."
        caption = (
            "Past the dashed line at 1, selection kept more of a feature family than its size "
            "alone would give it. A pale bar rests on so few features that it means little."
        )
    else:
        legend = ""
        caption = (
            "As in the paper's Figure 3(a), for its document and sentence models. A large feature "
            "family can lead by size alone, which the relative view corrects, and can survive "
            "without being needed."
        )
    shell.show_chart(
        family_bars(shares, relative=relative),
        "feature-families",
        title,
        data=shares,
        about=shell.settings("share"),
        legend=legend,
    )
    st.caption(caption)


def show_curves(run: Run, tasks: list[str]) -> None:
    """Chart where each feature family lies along the ranking: the paper's Figure 3(b-d)."""
    views = [task.capitalize() for task in tasks]
    if len(tasks) > 1:
        views.insert(0, DIFFERENCE)
    with st.container(horizontal=True):
        view = shell.switch("Curves", views, "curves")
        drawn = shell.switch("Drawn", ["Smoothed", "Raw"], "drawn")
    smooth = drawn == "Smoothed"
    is_difference = view == DIFFERENCE

    task = None if is_difference else view.lower()
    for group, curves in curves_by_group(run, task, smooth).items():
        shell.show_zoomable(
            bin_curves(curves, difference=is_difference),
            f"bins-{group.lower().replace(' ', '-')}",
            f"{group} feature families over the bins of the ranking",
            about={"Curves": view, "Drawn": drawn.lower()},
            data=curves.reset_index(),
        )

    notes = [
        "As in the paper's Figure 3(b–d): the share of a feature family's selected features that "
        "falls in each bin."
    ]
    if is_difference:
        notes.append("Above zero, the bin holds more of it for documents.")
    if smooth:
        notes.append("Smoothed by a cubic spline, the same for every feature family.")
    notes.append(
        "A small feature family swings more by chance alone. Drag to zoom. Rare ones have no "
        "curve; their ranks are under Families."
    )
    st.caption(" ".join(notes))


def format_ranks(ranks: pd.Series) -> pd.Series:
    return ranks.map(lambda rank: "–" if pd.isna(rank) else f"{rank:,.0f}")


def show_rare_families(ranked: pd.DataFrame, shares: pd.DataFrame) -> None:
    ranks = rankings.rare_ranks(ranked, shares)
    counts = zip(ranks["selected"], ranks["before"], strict=True)
    cells = {
        "Feature family": [FAMILIES[family].title for family in ranks["family"]],
        "Task": ranks["task"],
        "Kept": [f"{selected:,} of {before:,}" for selected, before in counts],
        "Best": format_ranks(ranks["best"]),
        "Median": format_ranks(ranks["median"]),
    }
    title = "Ranks of rare feature families"
    printed_table(pd.DataFrame(cells), "rare-families", title, data=ranks)


def show_measures(ranked: pd.DataFrame, tasks: list[str]) -> None:
    ranks = rankings.measure_ranks(ranked, ESSAY_MEASURES)
    cells = pd.DataFrame({"Measure": list(map(describe, ranks["family"], ranks["feature"]))})
    for task in tasks:
        cells[task.capitalize()] = format_ranks(ranks[task])
    printed_table(cells, "measures", "Ranks of the measures", data=ranks)


def show_rare_ranks(ranked: pd.DataFrame, shares: pd.DataFrame, tasks: list[str]) -> None:
    """List the ranks of what has too few features for a curve: rare families, and the measures."""
    left, right = st.columns([8, 7], gap="large")
    with left:
        show_rare_families(ranked, shares)
    with right:
        show_measures(ranked, tasks)
    st.caption(
        f"A feature family is rare with under {rankings.RARE_SHARE:.0%} of the selected features. "
        "A dash means eliminated before the ranking began, or not a feature of that task: "
        "sentences have only their length and mean word length."
    )


def show_ablation(run: Run, ablation: studies.Study | None) -> None:
    """Show how the model does without each group of feature families, and with it alone."""
    st.header("What is needed", anchor=False)
    if not offer_studies(run) or not ablation:
        return
    st.markdown(
        f"The **{md(ablation.model)}** model, trained again for each group of feature families."
    )
    study_charts(ablation)
    lines = [
        "Bars are 95% intervals. Verdicts are against all groups; a borderline one passes its "
        "own test, but not the correction for testing several."
    ]
    for group, families in group_members(run.recipes.get(ablation.model)).items():
        lines.append(f"**{md(group)}**: {md(families)}")
    st.caption("  \n".join(lines))


def show_elimination(run: Run, tasks: list[str], *, with_summary: bool) -> None:
    """Show which feature families recursive elimination kept."""
    st.header("What survives elimination", anchor=False)
    if not tasks:
        if offer_rankings(run):
            shell.lacks("No feature of this run was common enough to be ranked.")
        if run.table("markers") is not None:
            shell.link("languages", "See what contributes most to each L1", {"family": "Words"})
        return
    shares = family_shares(run)
    if with_summary:
        st.markdown(shares_summary(shares))
    show_family_shares(shares)
    unranked = [task for task in rankings.TASKS if task not in tasks]
    if unranked:
        shell.lacks(
            f"Only the features of {tasks[0]}s are ranked. For both, train the corpus with the "
            f"{unranked[0]} model too."
        )


def show_families(run: Run, ablation: studies.Study | None, tasks: list[str]) -> None:
    """Show the ablation and the elimination, side by side if the run has both."""
    left = right = None
    if ablation and tasks:
        left, right = st.columns(2, gap="large")
    with left or st.container():
        show_ablation(run, ablation)
    if ablation:
        study_details(ablation)
    with right or st.container():
        # Without an ablation, the summary is already the page's opening sentence.
        show_elimination(run, tasks, with_summary=ablation is not None)
    if tasks and run.rankings is not None:
        with st.expander("Where the rare feature families and the measures rank", type="compact"):
            show_rare_ranks(run.rankings, family_shares(run), tasks)


run = shell.current_run()
shell.header(PAGES["features"].question)
ablation = shell.per_run(studies.ablation)(run)
ranked = run.rankings
tasks = [] if ranked is None else list(family_shares(run)["task"].unique())
if ablation:
    shell.answer(study_answer(ablation))
elif tasks:
    shell.answer(shares_summary(family_shares(run)))

if not (run.scoring_models or tasks or ablation):
    shell.lacks(
        "This run holds predictions but no model, so it has no features to rank. Train a run on "
        "the Data page to see them."
    )
elif ranked is None or not tasks:
    show_families(run, ablation, tasks)
else:
    sections = ["Families", "Along the ranking", "Bins and search"]
    families_tab, curves_tab, search_tab = shell.tabs(sections, "features_tab")
    if families_tab.open:
        with families_tab:
            show_families(run, ablation, tasks)
    elif curves_tab.open:
        with curves_tab:
            show_curves(run, tasks)
    else:
        with search_tab:
            show_ranked_features(run, ranked, tasks)
