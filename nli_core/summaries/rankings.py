"""Sentences about feature families: which a group holds, and which elimination kept."""

import pandas as pd

from nli_core.analysis.features.rankings import in_order, rare_families
from nli_core.features.catalogue import FAMILIES
from nli_core.formatting.wording import counted
from nli_core.models.recipes import Recipe


def group_members(recipe: Recipe | None) -> dict[str, str]:
    """For each group, name the feature families of it that a recipe has."""
    if recipe is None:
        return {}
    families = in_order(family for view in recipe.views for family in view.families)
    names: dict[str, list[str]] = {}
    for family in families:
        names.setdefault(FAMILIES[family].group, []).append(_name_in_sentence(family))
    return {group: "; ".join(members) for group, members in names.items()}


def shares_summary(shares: pd.DataFrame) -> str:
    """Say, in Markdown, which families of `family_shares` are largest and which most favoured."""
    largest = _describe_largest(shares)
    if shares["selected"].equals(shares["before"]):
        return f"{largest} The corpus has so few features that all were kept, and only ranked."
    if shares["ratio"].isna().all():
        return largest
    return f"{largest} {_describe_most_favoured(shares)}"


def _describe_largest(shares: pd.DataFrame) -> str:
    """Name the family with the most selected features in each task."""
    clauses: list[str] = []
    previous_family = None
    for task, rows in shares.groupby("task"):
        largest = rows.loc[rows["share"].idxmax()]
        family = largest["family"]
        amount = f"{largest['share']:.0%} of the {rows['selected'].sum():,}"
        if not clauses:
            clause = f"**{FAMILIES[family].title}** make up {amount} features kept"
        elif family == previous_family:
            clause = amount
        else:
            clause = f"**{_name_in_sentence(family)}** make up {amount}"
        clauses.append(f"{clause} for {task}s")
        previous_family = family
    return ", and ".join(clauses) + "."


def _describe_most_favoured(shares: pd.DataFrame) -> str:
    """Name the family whose share grew most in selection and, if that is rare, a larger one."""
    ranked = shares.dropna(subset="ratio").sort_values("ratio", ascending=False, kind="stable")
    best = ranked.iloc[0]
    start = (
        f"For its size, selection favours **{_name_in_sentence(best['family'])}** most, at "
        f"{best['ratio']:.1f} times its share before"
    )
    large = ranked[~ranked["family"].isin(rare_families(shares))]
    if large.empty or large["family"].iloc[0] == best["family"]:
        return f"{start}."
    best_large = large.iloc[0]
    return (
        f"{start}, but that is only {counted(best['selected'], 'feature')}; of the larger feature "
        f"families, **{_name_in_sentence(best_large['family'])}** leads at "
        f"{best_large['ratio']:.1f}."
    )


def _name_in_sentence(family: str) -> str:
    """Give a family's title in lower case, unless it begins with an abbreviation."""
    title = FAMILIES[family].title
    if title[:2].isupper():
        return title
    return title[0].lower() + title[1:]
