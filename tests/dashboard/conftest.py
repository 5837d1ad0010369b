"""The dashboard under test: in process through AppTest, and served to a real Chromium."""

import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
import streamlit as st
from streamlit import config
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

from nli_core.system.paths import DASHBOARD_SCRIPT
from tests.dashboard.browser import Server, Tab, launch


@pytest.fixture(autouse=True)
def no_search_for_components(monkeypatch):
    """Each AppTest would read every installed package, which takes longer than most pages."""
    monkeypatch.setattr(BidiComponentManager, "discover_and_register_components", Mock())


@pytest.fixture
def address():
    """Set the address that the app believes it is served on. It starts as loopback."""
    before = st.get_option("server.address")
    config.set_option("server.address", "127.0.0.1")
    yield lambda value: config.set_option("server.address", value)
    config.set_option("server.address", before)


@pytest.fixture
def open_page(monkeypatch, tmp_path, address):
    """`open_page("confusion", run, left="stacked")` runs a page as that URL would.

    `run` is a Run or its folder, whose siblings are listed too; by default, the shipped run.
    A string goes into the URL as it is, with the folder `tmp_path / "runs"` listed.
    """

    def open_(page, run=None, **query):
        if isinstance(run, str):
            run, query = None, query | {"run": run}
        folder = None if run is None else Path(getattr(run, "path", run))
        monkeypatch.setenv("L1LENS_RUNS", str(folder.parent if folder else tmp_path / "runs"))
        app = AppTest.from_file(str(DASHBOARD_SCRIPT), default_timeout=120)
        app.switch_page(f"views/{page}.py")
        app.query_params.update(({"run": folder.name} if folder else {}) | query)
        app.run()
        assert not app.exception, [(error.value, error.stack_trace) for error in app.exception]
        return app

    return open_


@pytest.fixture
def show(address):
    def show_(script, *args, **query):
        app = AppTest.from_function(script, args=args, default_timeout=120)
        app.query_params.update(query)
        assert not app.run().exception, app.exception[0].stack_trace
        return app

    return show_


@pytest.fixture(scope="session")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    with api.sync_playwright() as playwright:
        chromium = launch(playwright)
        if chromium is None:
            pytest.skip("No Chromium: install it, or run `playwright install chromium`")
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def served_runs(tmp_path_factory, tiny_run):
    """The served folder of runs. It starts with `tiny`, a copy of `tiny_run`."""
    folder = tmp_path_factory.mktemp("served")
    shutil.copytree(tiny_run.path, folder / "tiny")
    return folder


@pytest.fixture(scope="session")
def serving(browser, served_runs, tmp_path_factory):
    serving = Server(served_runs, tmp_path_factory.mktemp("server"))
    try:
        serving.start()
        yield serving
    finally:
        serving.stop()


@pytest.fixture(scope="session")
def server(serving):
    """The URL of a dashboard on loopback."""
    return serving.url


@pytest.fixture
def visit(browser, server):
    """`visit("confusion", left="stacked")` opens a page of the run `tiny` in a new session."""
    tabs = []

    def visit_(page="", **query):
        tabs.append(Tab(browser, server))
        return tabs[-1].open(page, **{"run": "tiny"} | query)

    yield visit_
    for tab in tabs:
        tab.page.context.close()
    assert [url for tab in tabs for url in tab.refused] == [], "A page asked another host"
