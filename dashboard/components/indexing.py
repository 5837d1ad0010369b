"""What Search and the contrast share: getting the essays ready, and choosing whom to compare."""

from collections.abc import Iterable

import streamlit as st

from dashboard import shell
from dashboard.components.waiting import progress_bar
from dashboard.shell.fields import FIELDS, NONE, in_page_terms
from nli_core.analysis.inference.strata import NOTHING, strata_of
from nli_core.charts import palette
from nli_core.formatting.wording import listed
from nli_core.run import Run
from nli_core.search.contrasting import Contrast
from nli_core.search.groups import columns_to_split_by
from nli_core.search.searching import Search

_AS_ONE = "They count as one group, such as the languages without articles."


def prepare_index(run: Run) -> None:
    """Get the essays ready to search, with a progress bar while they are parsed."""
    waiting = "Reading the essays. Only the first search waits for this."
    with progress_bar() as progress, st.spinner(waiting):
        run.index(progress)


@shell.per_run
def values_by_column(run: Run) -> dict[str, list[str]]:
    """The values of each column in which the essays differ."""
    columns = columns_to_split_by(run.essays)
    values = {name: list(column.categories) for name, column in columns.items()}
    return {name: own for name, own in values.items() if len(own) > 1}


def choose_groups(run: Run, l1: str | None = None) -> tuple[list[str], list[str]]:
    """Draw the controls for whom to compare. Returns the groups, and the columns to adjust for.

    With `l1`, the first group always holds that L1.
    """
    first_place, second_place, adjust_place = st.columns([3, 3, 2])
    if l1 is None:
        label, key, placeholder = "Test these L1s", "group", "Each by itself"
    else:
        label, key, placeholder = "Together with", "with", "No other L1"
    with first_place:
        options = [one for one in run.labels if one != l1]
        first = shell.choose_many(
            label, options, key, placeholder=placeholder, help=_AS_ONE, wrap=True
        )
    if l1 is not None:
        first = [l1, *first]
    with second_place:
        options = [one for one in run.labels if one not in first] if first else []
        second = shell.choose_many(
            "Against", options, "other", placeholder="All the others", wrap=True, disabled=not first
        )
    with adjust_place:
        adjust = choose_adjust(run)
    return ["+".join(l1s) for l1s in (first, second) if l1s], adjust


def choose_adjust(run: Run) -> list[str]:
    """The control for `adjust`, where the essays have anything to adjust for."""
    always = strata_of(run.essays).names
    options = [name for name in values_by_column(run) if name not in always]
    placeholder = "Nothing"
    explanation = "The test compares only writers who share these. Rates stay as counted."
    if always:
        options.append(NOTHING)
        placeholder = f"{listed(always).capitalize()} only"
        explanation += f" {listed(always).capitalize()} always counts, unless you choose {NONE}."
    if not options:
        return []
    return shell.choose_many(
        FIELDS["adjust"],
        options,
        "adjust",
        format_func=lambda name: NONE if name == NOTHING else name,
        placeholder=placeholder,
        help=explanation,
        width=190,
    )


def group_colours(run: Run, groups: Iterable[str]) -> dict[str, str]:
    """A group has the colour of its first L1."""
    by_l1 = palette.colours(run.labels)
    colours = {}
    for group in groups:
        first_l1 = group if group in by_l1 else group.split("+")[0]
        colours[group] = by_l1.get(first_l1, palette.MUTED)
    return colours


def show_remarks(found: Search | Contrast) -> None:
    """A result's warnings and notes."""
    for warning in found.warnings:
        st.warning(shell.md(in_page_terms(warning)), icon=":material/warning:")
    if found.notes:
        st.caption(shell.md(" ".join(found.notes)))
