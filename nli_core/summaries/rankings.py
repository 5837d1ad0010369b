"""The families of features in words: what a group holds, and what elimination kept."""

import pandas as pd

from nli_core.analysis.features.rankings import in_order, rare_families
from nli_core.features.catalogue import FAMILIES
from nli_core.models.recipes import Recipe
from nli_core.wording import counted


def group_members(recipe: Recipe | None) -> dict[str, str]:
    """The families that a recipe has of each group, by their titles."""
    titles: dict[str, list[str]] = {}
    for key in in_order(key for view in (recipe.views if recipe else ()) for key in view.families):
        titles.setdefault(FAMILIES[key].group, []).append(_inside(FAMILIES[key].title))
    return {group: "; ".join(own) for group, own in titles.items()}


def shares_summary(shares: pd.DataFrame) -> str:
    """The longest bars of Figure 3(a) in both its views, in Markdown."""
    parts, named = [], None
    for task, own in shares.groupby("task"):
        largest = own.loc[own["share"].idxmax()]
        title = FAMILIES[largest["family"]].title
        lead = "" if title == named else f"**{_inside(title) if named else title}** make up "
        kept = f"{own['selected'].sum():,}{'' if named else ' features kept'}"
        parts.append(f"{lead}{largest['share']:.0%} of the {kept} for {task}s")
        named = title
    sentence = f"{', and '.join(parts)}."
    if shares["selected"].equals(shares["before"]):
        return f"{sentence} The corpus has so few features that all were kept, and only ranked."
    ranked = shares.dropna(subset="ratio").sort_values("ratio", ascending=False, kind="stable")
    if ranked.empty:
        return sentence
    best, large = ranked.iloc[0], ranked[~ranked["family"].isin(rare_families(shares))]
    sentence += (
        f" For its size, selection favours **{_inside(FAMILIES[best['family']].title)}** most, at "
        f"{best['ratio']:.1f} times its share before"
    )
    if large.empty or large["family"].iloc[0] == best["family"]:
        return f"{sentence}."
    return (
        f"{sentence}, but that is only {counted(best['selected'], 'feature')}; of the larger "
        f"families, **{_inside(FAMILIES[large['family'].iloc[0]].title)}** leads at "
        f"{large['ratio'].iloc[0]:.1f}."
    )


def _inside(title: str) -> str:
    return title if title[:2].isupper() else title[0].lower() + title[1:]
