"""Listing, opening and choosing runs, and caching results until their run changes."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

import streamlit as st

from dashboard.shell.access import is_owner, may_read_essays, on_loopback
from dashboard.shell.state import collect, control, private, update, value
from dashboard.shell.visitors import RunWithoutTags, VisitorRun
from nli_core.errors import L1LensError
from nli_core.run import Run
from nli_core.runs.folder import list_runs
from nli_core.system import paths

P = ParamSpec("P")
T = TypeVar("T")

_RUN_FILE_ENDINGS = (".json", ".parquet", ".npz")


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
    if os.environ.get("L1LENS_RUNS"):  # Whoever names a folder wants to see its runs first.
        return own | {name: shipped}
    return {name: shipped} | own


def open_run(name: str) -> Run:
    """A listed run as this session may see it. It is opened again when its folder changes."""
    path = listed_runs().get(name)
    if path is None:
        raise L1LensError(f"There is no run “{name}” here. Choose another in the sidebar.")
    essays_are_public = path == paths.SHIPPED_RUN and on_loopback()  # Anyone may download them.
    with_essays = may_read_essays() or essays_are_public
    return _load(path, _version(path), is_owner(), with_essays)


def _version(path: Path) -> tuple[tuple[str, int, int], ...]:
    """The size and time of a run's files. Its user's files, such as tags, do not count."""
    try:
        files = [file for file in sorted(path.iterdir()) if file.suffix in _RUN_FILE_ENDINGS]
        stats = {file.name: file.stat() for file in files}
    except OSError:
        return ()
    return tuple((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats.items())


@st.cache_resource(max_entries=6, show_spinner=False)
def _load(path: Path, version: object, for_owner: bool, with_essays: bool) -> Run:
    """Shared by all sessions. `version` is only a part of the cache's key."""
    if for_owner:
        return Run.open(path)
    if with_essays:
        return RunWithoutTags.open(path)
    return VisitorRun.open(path)


def current_run() -> Run:
    """The run that is chosen in the sidebar."""
    name = value("run")
    if name is None:
        raise L1LensError("There is no run to show. Make one on the Data page.")
    return open_run(name)


def select_run(name: str) -> None:
    """Make a listed run the chosen one from the next rerun on, whichever page that is."""
    update(run=name)
    _last_chosen()["run"] = name


def _last_chosen() -> dict[str, str]:
    """The sidebar's links lead to a bare address, which then gets the run that was in view."""
    return private("last", dict)


def pick_run() -> None:
    """The sidebar's run picker."""
    names = list(listed_runs())
    asked = value("run") or _last_chosen().get("run")
    chosen = asked if asked in names else _default_run(names)
    if asked and asked != chosen:
        st.toast("The run that was asked for is not here, so another is shown.", duration="long")
    # The run is always in the URL, so that a link outlives new runs in the folder.
    control("run", lambda _: chosen, chosen, widget=names, label="Run", explicit=True)
    st.selectbox("Run", names, key="run", on_change=collect)
    if chosen is None:
        return
    _last_chosen()["run"] = chosen
    run = _open_if_sound(chosen)
    if run is not None:
        st.caption(f"{len(run.essays):,} essays · {len(run.labels)} L1s")


def _default_run(names: list[str]) -> str | None:
    """The first sound run that has a model; or else the first sound one; or else the first."""
    without_models = []
    for name in names:
        run = _open_if_sound(name)
        if run is None:
            continue
        if run.models:
            return name
        without_models.append(name)
    return next(iter(without_models or names), None)


def _open_if_sound(name: str) -> Run | None:
    """The run, or None if it is damaged or empty."""
    try:
        run = open_run(name)
        rows = run.predictions(run.default_model) if run.models else run.essays
    except L1LensError:
        return None
    return None if rows.empty else run


def _stamp(run: Run) -> str:
    return run.stamp


def per_run(function: Callable[P, T]) -> Callable[P, T]:
    """Cache a function of runs and plain values, for all sessions. Never give it pasted text."""
    cache = st.cache_data(max_entries=64, show_spinner=False, hash_funcs={Run: _stamp})
    return cast("Callable[P, T]", cache(function))


def shared_per_run(function: Callable[P, T]) -> Callable[P, T]:
    """As `per_run`, for a result too large to copy on every click. It is shared: read only."""
    cache = st.cache_resource(max_entries=4, show_spinner=False, hash_funcs={Run: _stamp})
    return cast("Callable[P, T]", cache(function))
