"""Features: which groups the model needs, and what recursive elimination keeps (Figure 3)."""

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.picker import printed_table
from dashboard.components.ranked_features import ranked_features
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


@shell.per_run
def shares_of(run: Run) -> pd.DataFrame:
    return rankings.family_shares(run.rankings, run.info.get("rfe") or {})


@shell.per_run
def curves_of(run: Run, task: str | None, smooth: bool) -> dict[str, pd.DataFrame]:
    return rankings.curves(run.rankings, shares_of(run), task, smooth)


def families(shares: pd.DataFrame) -> None:
    views = ["Share of the selected", "Relative to before selection"]
    relative = shell.switch("Show", views, "share", label_visibility="collapsed") == views[1]
    if relative and shares["ratio"].isna().all():
        shell.lacks("This run does not record how many features each family had before selection.")
        return
    shell.show_chart(
        family_bars(shares, relative=relative),
        "feature-families",
        "Each family's share of the selected features"
        + (", relative to before selection" if relative else ""),
        data=shares,
        about=shell.settings("share"),
        legend="Pale bars rest on few features." if relative else "",
    )
    st.caption(
        "Past the dashed line at 1, selection kept more of a family than its size alone would "
        "give it. A pale bar rests on so few features that it means little."
        if relative
        else "As in the paper's Figure 3(a), for its document and sentence models. A large family "
        "can lead by size alone, which the relative view corrects, and can survive without being "
        "needed."
    )


def curves(run: Run, tasks: list[str]) -> None:
    views = [DIFFERENCE] * (len(tasks) > 1) + [task.capitalize() for task in tasks]
    with st.container(horizontal=True):
        view = shell.switch("Curves", views, "curves")
        smooth = shell.switch("Drawn", ["Smoothed", "Raw"], "drawn") == "Smoothed"
    for group, own in curves_of(run, None if view == DIFFERENCE else view.lower(), smooth).items():
        shell.show_zoomable(
            bin_curves(own, difference=view == DIFFERENCE),
            f"bins-{group.lower().replace(' ', '-')}",
            f"{group} families over the bins of the ranking",
            about={"Curves": view, "Drawn": "smoothed" if smooth else "raw"},
            data=own.reset_index(),
        )
    st.caption(
        "As in the paper's Figure 3(b–d): the share of a family's selected features that falls in "
        "each bin."
        + (" Above zero, the bin holds more of it for documents." if view == DIFFERENCE else "")
        + (" Smoothed by a cubic spline, the same for every family." if smooth else "")
        + " A small family swings more by chance alone. Drag to zoom. Rare families have no "
        "curve; their ranks are under Families."
    )


def rare(ranked: pd.DataFrame, shares: pd.DataFrame, tasks: list[str]) -> None:
    def whole(ranks: pd.Series) -> pd.Series:
        return ranks.map(lambda rank: "–" if pd.isna(rank) else f"{rank:,.0f}")

    left, right = st.columns([8, 7], gap="large")
    with left:
        ranks = rankings.rare_ranks(ranked, shares)
        cells = {
            "Family": [FAMILIES[family].title for family in ranks["family"]],
            "Task": ranks["task"],
            "Kept": [f"{a:,} of {b:,}" for a, b in ranks[["selected", "before"]].to_numpy()],
            "Best": whole(ranks["best"]),
            "Median": whole(ranks["median"]),
        }
        printed_table(pd.DataFrame(cells), "rare-families", "Ranks of rare families", data=ranks)
    with right:
        ranks = rankings.measure_ranks(ranked, ESSAY_MEASURES)
        cells = {"Measure": list(map(describe, ranks["family"], ranks["feature"]))}
        cells |= {task.capitalize(): whole(ranks[task]) for task in tasks}
        printed_table(pd.DataFrame(cells), "measures", "Ranks of the measures", data=ranks)
    st.caption(
        f"A family is rare with under {rankings.RARE_SHARE:.0%} of the selected features. A dash "
        "means eliminated before the ranking began, or not a feature of that task: sentences have "
        "only their length and mean word length."
    )


def needed(run: Run, ablation: studies.Study | None) -> None:
    st.header("What is needed", anchor=False)
    if offer_studies(run) and ablation:
        st.markdown(
            f"The **{md(ablation.model)}** model, trained again for each group of families."
        )
        study_charts(ablation)
        members = group_members(run.recipes.get(ablation.model))
        st.caption(
            "Bars are 95% intervals. Verdicts are against all groups; a borderline one passes its "
            "own test, but not the correction for testing several."
            + "".join(f"  \n**{md(group)}**: {md(names)}" for group, names in members.items())
        )


def surviving(run: Run, tasks: list[str], summarised: bool) -> None:
    st.header("What survives elimination", anchor=False)
    if not tasks:
        if offer_rankings(run):
            shell.lacks("No feature of this run was common enough to be ranked.")
        if run.table("markers") is not None:
            shell.link("languages", "See each L1's heaviest features", {"family": "Words"})
        return
    if not summarised:
        st.markdown(shares_summary(shares_of(run)))
    families(shares_of(run))
    if lacking := [task for task in rankings.TASKS if task not in tasks]:
        shell.lacks(
            f"Only the features of {tasks[0]}s are ranked. For both, train the corpus with the "
            f"{lacking[0]} model too."
        )


def groups(run: Run, ablation: studies.Study | None, tasks: list[str]) -> None:
    left, right = st.columns(2, gap="large") if ablation and tasks else (None, None)
    with left or st.container():
        needed(run, ablation)
    if ablation:
        study_details(ablation)
    with right or st.container():
        surviving(run, tasks, summarised=ablation is None)
    if tasks and run.rankings is not None:
        with st.expander("Where the rare families and the measures rank", type="compact"):
            rare(run.rankings, shares_of(run), tasks)


run = shell.current_run()
shell.header(PAGES["features"].question)
ablation, ranked = shell.per_run(studies.ablation)(run), run.rankings
tasks = [] if ranked is None else list(shares_of(run)["task"].unique())
if ablation:
    shell.answer(study_answer(ablation))
elif tasks:
    shell.answer(shares_summary(shares_of(run)))

if not (run.scoring_models or tasks or ablation):
    shell.lacks(
        "This run holds predictions but no model, so it has no features to rank. Train a run on "
        "the Data page to see them."
    )
elif ranked is None or not tasks:
    groups(run, ablation, tasks)
else:
    sections = ["Families", "Along the ranking", "Bins and search"]
    first, second, third = shell.tabs(sections, "features_tab")
    if first.open:
        with first:
            groups(run, ablation, tasks)
    elif second.open:
        with second:
            curves(run, tasks)
    else:
        with third:
            ranked_features(run, ranked, tasks)
