"""The runs on offer, the one that is chosen, and results cached for as long as a run stands."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

import streamlit as st

from dashboard.shell import state
from dashboard.shell.access import may_read_essays, on_loopback
from dashboard.shell.withheld import Withheld
from nli_core import paths
from nli_core.errors import L1LensError
from nli_core.run import Run
from nli_core.runs.folder import list_runs

P = ParamSpec("P")
T = TypeVar("T")


def listed_runs() -> dict[str, Path]:
    """Run folders by name, the default first. A visitor can open these and no other path."""
    shipped = paths.SHIPPED_RUN
    own = {
        path.name: path
        for path in list_runs(paths.runs_dir())
        if path.resolve() != shipped.resolve()
    }
    if not shipped.is_dir():
        return own
    name = f"{shipped.name} (shipped)" if shipped.name in own else shipped.name
    return own | {name: shipped} if os.environ.get("L1LENS_RUNS") else {name: shipped} | own


def open_run(name: str) -> Run:
    """A listed run, shared by all sessions and opened again when its folder changes."""
    path = listed_runs().get(name)
    if path is None:
        raise L1LensError(f"There is no run “{name}” here. Choose another in the sidebar.")
    public = path == paths.SHIPPED_RUN and on_loopback()  # Anyone may download its essays.
    return _load(path, _version(path), may_read_essays() or public)


def _version(path: Path) -> tuple[tuple[str, int, int], ...]:
    try:
        files = [(file.name, file.stat()) for file in sorted(path.iterdir())]
    except OSError:
        return ()
    return tuple((name, stat.st_size, stat.st_mtime_ns) for name, stat in files)


@st.cache_resource(max_entries=6, show_spinner=False)
def _load(path: Path, version: tuple[tuple[str, int, int], ...], whole: bool) -> Run:
    return (Run if whole else Withheld).open(path)


def current_run() -> Run:
    """The run that is chosen in the sidebar."""
    name = state.value("run")
    if name is None:
        raise L1LensError("There is no run to show. Make one on the Data page.")
    return open_run(name)


def select_run(name: str) -> None:
    """Make a listed run the chosen one from the next rerun on, whichever page that is."""
    state.update(run=name)
    _last()["run"] = name


def _last() -> dict[str, str]:
    """The sidebar's links lead to a bare address, which then gets the run that was in view."""
    return state.private("last", dict)


def pick_run() -> None:
    """The sidebar's run picker."""
    names = list(listed_runs())
    asked = state.value("run") or _last().get("run")
    chosen = asked if asked in names else next(filter(_opens, names), next(iter(names), None))
    if asked and asked != chosen:
        st.toast("The run that was asked for is not here, so another is shown.", duration="long")
    # The run is always in the URL, so that a link outlives new runs in the folder.
    state.control("run", lambda _: chosen, chosen, widget=names, explicit=True)
    st.selectbox("Run", names, key="run", on_change=state.collect)
    if chosen is None:
        return
    _last()["run"] = chosen
    if _opens(chosen):
        run = current_run()
        st.caption(f"{len(run.essays):,} essays · {len(run.labels)} L1s")


def _opens(name: str) -> bool:
    try:
        run = open_run(name)
        return not (run.predictions(run.models[0]) if run.models else run.essays).empty
    except L1LensError:
        return False


def per_run(function: Callable[P, T]) -> Callable[P, T]:
    """Cache a function of runs and plain values, for all sessions. Never give it pasted text."""
    cache = st.cache_data(
        max_entries=64, show_spinner=False, hash_funcs={Run: lambda run: run.stamp}
    )
    return cast("Callable[P, T]", cache(function))


def shared_per_run(function: Callable[P, T]) -> Callable[P, T]:
    """As `per_run`, for a result too large to copy on every click. It is shared: read only."""
    cache = st.cache_resource(
        max_entries=4, show_spinner=False, hash_funcs={Run: lambda run: run.stamp}
    )
    return cast("Callable[P, T]", cache(function))
