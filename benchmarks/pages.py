"""Time each page in Chromium, as it opens and answers clicks, and count the bytes it sends."""

import argparse
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from benchmarks.measuring import machine, print_table
from benchmarks.server import serving
from dashboard.shell.navigation import PAGES
from nli_core import L1LensError, Run, load_run
from nli_core.analysis.mistakes.confusion import top_confusions
from nli_core.system.ownership import token
from tests.dashboard.browser import Tab, launch

_TARGET_SECONDS = 1.0
_LOADING = ("overview", "load the app")
"""The first step of a tour. It is not a click, so the target does not apply to it."""

# Selectors for the controls of a page. Those for rows, tabs and options skip the chosen one.
_CELL = "[role=graphics-symbol][aria-roledescription='rect mark']"
_ROW = "tbody tr[aria-selected=false]"
_ESSAY_ROW = f"table[aria-label=Essays] {_ROW}"
_TAB = "[role=tab][aria-selected=false]"
_MENU = "[data-testid=stSelectbox] [role=combobox]"
_OPTION = "[data-testid=stButtonGroup] button[aria-checked=false]"


def _tab(name: str) -> str:
    return f"{_TAB}:has-text('{name}')"


def _button(name: str) -> str:
    return f"button:has-text('{name}')"


def _fullest_wrong_cell(run: Run) -> str:
    """Select the cell of the commonest confusion, or any cell if the model makes no errors."""
    top = top_confusions(run.predictions(run.default_model), run.labels, limit=1)
    if top.empty:
        return _CELL
    gold, predicted = top.loc[0, "gold"], top.loc[0, "predicted"]
    quoted_label = json.dumps(f"{gold} taken for {predicted}:", ensure_ascii=False)
    return f"{_CELL}[aria-label^={quoted_label}]"


def _clicks_by_page(run: Run) -> dict[str, dict[str, str]]:
    """Return the selector of each click, in order.

    A click goes to the first match, on the page as the clicks before it left it.
    """
    return {
        "essay": {
            "score a sample": _button("City traffic"),
            "a menu": _MENU,
            "What if?": _tab("What if?"),
            "a change": _button("Lower case"),
        },
        "confusion": {
            "an option": _OPTION,
            "a wrong cell": _fullest_wrong_cell(run),
            "a cause": f"table:not([aria-label=Essays]) {_ROW}",
            "an essay": _ESSAY_ROW,
            "the difference": _tab("Difference"),
        },
        "errors": {
            "an essay": _ESSAY_ROW,
            "the next essay": "[class*=st-key-selection-next] button",
            "its sentences": _tab("Sentences"),
            "What if?": _tab("What if?"),
            "an option": _OPTION,
            "a menu": _MENU,
            "the slices": _tab("Slices"),
            "a slice": _ROW,
        },
        "length": {"an option": _OPTION},
        "features": {"an option": _OPTION, "a tab": _TAB},
        "languages": {"a feature": _ROW, "a menu": _MENU},
        "compare": {"an essay": _ROW, "a cell": _CELL, "a menu": _MENU},
        "confidence": {"a menu": _MENU},
    }


@dataclass(frozen=True)
class Response:
    """The time from a click until the charts are drawn, and the bytes of data sent meanwhile."""

    seconds: float
    n_bytes: int


Tour = dict[tuple[str, str], Response | None]
"""The response to each click, by page and click. It is None where the control was not found."""


class _Visitor:
    """One browser session, with a stopwatch and a count of the bytes on its WebSocket."""

    def __init__(self, browser: Any, address: str) -> None:
        self._tab = Tab(browser, address, width=1920, height=1080)
        self._bytes_received = 0
        self._page = self._tab.page
        self._page.set_default_timeout(300_000)
        self._page.on("websocket", lambda socket: socket.on("framereceived", self._count_bytes))

    def tour(self, run: Run) -> Tour:
        """Load the dashboard as its owner, open each page from the sidebar, and make its clicks."""
        query = urlencode({"run": run.path.name, "token": token()})
        load_app = partial(self._page.goto, f"{self._tab.server}/?{query}")
        responses: Tour = {_LOADING: self._time(load_app)}
        clicks = _clicks_by_page(run)
        landing_page, *other_pages = PAGES
        for name in [*other_pages, landing_page]:
            link = f"[data-testid=stSidebarNavLink]:has(:text-is('{name.capitalize()}'))"
            responses[name, "open"] = self._click(link)
            for action, selector in clicks.get(name, {}).items():
                responses[name, action] = self._click(f".stMain {selector}")
        self._page.context.close()
        return responses

    def _click(self, selector: str) -> Response | None:
        """Time a click on a control, or on the first other option of a menu.

        Return None if the page has no such control, as when the run lacks what it needs.
        """
        target = self._page.locator(selector).filter(visible=True).first
        if not target.count():
            return None
        if selector.endswith(_MENU):
            self._tab.open_box(target)
            target = self._page.locator("[role=option]:not([aria-selected=true])").first
            target.hover(timeout=10_000)
        else:
            target.evaluate(
                "node => node.scrollIntoView({block: 'center'})"
            )  # Clear of the header.
            self._tab.settle()
        box = target.bounding_box()
        x = box["x"] + box["width"] / 2
        y = box["y"] + box["height"] / 2
        return self._time(partial(self._page.mouse.click, x, y))

    def _time(self, action: Callable[[], object]) -> Response:
        bytes_before = self._bytes_received
        start = time.perf_counter()
        action()
        self._tab.settle()
        # Settling waits a while to be sure that the page is idle. That wait is not the page's.
        idle_seconds = self._page.evaluate("performance.now() - window.idleSince") / 1000
        seconds = time.perf_counter() - start - idle_seconds
        return Response(seconds, self._bytes_received - bytes_before)

    def _count_bytes(self, frame: bytes | str) -> None:
        self._bytes_received += len(frame)


def _print_responses(first_tour: Tour, second_tour: Tour) -> None:
    rows = []
    for step, first in first_tour.items():
        second = second_tour[step]
        if first is None or second is None:
            rows.append([*step, "not found", "", ""])
            continue
        kilobytes = max(first.n_bytes, second.n_bytes) / 1000
        rows.append([*step, f"{first.seconds:.2f}", f"{second.seconds:.2f}", f"{kilobytes:,.0f}"])
    print_table(["Page", "Click", "New server (s)", "Next visitor (s)", "Sent (kB)"], rows)


def _print_summary(title: str, tour: Tour) -> None:
    clicks = [response for step, response in tour.items() if step != _LOADING]
    seconds = [response.seconds for response in clicks if response is not None]
    n_quick = sum(wait <= _TARGET_SECONDS for wait in seconds)
    print(
        f"{title}: {n_quick} of {len(seconds)} clicks within {_TARGET_SECONDS:g} s, "
        f"median {median(seconds):.2f} s, slowest {max(seconds):.2f} s"
    )


def main() -> int:
    """Tour the pages on a new server, then again in a new session."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pages", description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN", help="a run folder")
    args = parser.parse_args()
    try:
        run = load_run(args.run.resolve())
    except L1LensError as error:
        parser.exit(2, f"{error}\n")
    print(machine(), flush=True)
    with sync_playwright() as playwright, serving(run.path.parent) as server:
        browser = launch(playwright)
        if browser is None:
            parser.exit(2, "No Chromium: install it, or run `playwright install chromium`.\n")
        first_tour = _Visitor(browser, server.address).tour(run)
        second_tour = _Visitor(browser, server.address).tour(run)
    _print_responses(first_tour, second_tour)
    _print_summary("New server", first_tour)
    _print_summary("Next visitor", second_tour)
    return 0


if __name__ == "__main__":
    sys.exit(main())
