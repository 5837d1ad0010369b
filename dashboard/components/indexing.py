"""What Search and the contrast share: getting the essays ready, and choosing whom to compare."""

from collections.abc import Iterable

import streamlit as st

from dashboard import shell
from dashboard.shell.fields import FIELDS, NONE, in_page_terms
from nli_core.analysis.inference.strata import NOTHING, strata_of
from nli_core.charts import palette
from nli_core.run import Run
from nli_core.search.contrasting import Contrast
from nli_core.search.searching import Search
from nli_core.search.sides import slices
from nli_core.wording import listed

_GROUP = ("Test these L1s", "group", "Each by itself")
_JOINED = ("Together with", "with", "No other L1")
_AS_ONE = "They count as one group, such as the languages without articles."


def indexed(run: Run) -> None:
    """Get the essays ready to search, with a progress bar while they are parsed."""
    bar = st.empty()

    def show(stage: str, done: int, total: int) -> None:
        bar.progress(min(done / max(total, 1), 1.0), f"{stage}: {done:,} of {total:,}")

    with st.spinner("Reading the essays. Only the first search waits for this."):
        run.index(show)
    bar.empty()


@shell.per_run
def values_of(run: Run) -> dict[str, list[str]]:
    """The values of each column in which the essays differ."""
    found = {name: list(column.categories) for name, column in slices(run.essays).items()}
    return {name: values for name, values in found.items() if len(values) > 1}


def choose_sides(run: Run, l1: str | None = None) -> tuple[list[str], list[str]]:
    """The controls for the groups to compare, of which the first has `l1`, and for `adjust`."""
    first, second, third = st.columns([3, 3, 2])
    label, key, empty = _GROUP if l1 is None else _JOINED
    with first:
        rest = [one for one in run.labels if one != l1]
        own = shell.choose_many(label, rest, key, placeholder=empty, help=_AS_ONE, wrap=True)
        own = own if l1 is None else [l1, *own]
    with second:
        rest = [one for one in run.labels if own and one not in own]
        other = shell.choose_many(
            "Against", rest, "other", placeholder="All the others", wrap=True, disabled=not own
        )
    with third:
        return ["+".join(side) for side in (own, other) if side], choose_adjust(run)


def choose_adjust(run: Run) -> list[str]:
    """The control for `adjust`, where the essays have anything to adjust for."""
    usual = strata_of(run.essays).names
    options = [name for name in values_of(run) if name not in usual] + [NOTHING] * bool(usual)
    if not options:
        return []
    always = f" {listed(usual).capitalize()} always counts, unless you choose {NONE}."
    return shell.choose_many(
        FIELDS["adjust"],
        options,
        "adjust",
        format_func=lambda name: NONE if name == NOTHING else name,
        placeholder=f"{listed(usual).capitalize()} only" if usual else "Nothing",
        help="The test compares only writers who share these. Rates stay as counted."
        + always * bool(usual),
        width=190,
    )


def colours(run: Run, groups: Iterable[str]) -> dict[str, str]:
    """A group has the colour of its first L1."""
    own = palette.colours(run.labels)
    return {name: own.get(name) or own.get(name.split("+")[0], palette.MUTED) for name in groups}


def remarks(found: Search | Contrast) -> None:
    """A result's warnings and notes."""
    for warning in found.warnings:
        st.warning(shell.md(in_page_terms(warning)), icon=":material/warning:")
    if found.notes:
        st.caption(shell.md(" ".join(found.notes)))
