"""How long each page takes to open and to answer a click in Chromium, and what it sends."""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import quote

from playwright.sync_api import sync_playwright

from benchmarks.measuring import machine, print_table
from benchmarks.server import serving
from dashboard.shell.navigation import PAGES
from nli_core import L1LensError, load_run
from tests.dashboard.browser import Tab, launch

_TARGET_SECONDS = 1.0

_CELL = "[role=graphics-symbol][aria-roledescription='rect mark']"
_ROW = "tbody tr[aria-selected=false]"
_TAB = "[role=tab][aria-selected=false]"
_MENU = "[data-testid=stSelectbox] [role=combobox]"
_OPTION = "[data-testid=stButtonGroup] button[aria-checked=false]"

# Each click goes to the first match of its selector, on the page as the clicks before left it.
_CLICKS = {
    "essay": {"score a sample": "button:has-text('City traffic')", "a menu": _MENU},
    "confusion": {"an option": _OPTION, "a cell": _CELL, "an essay": _ROW, "a tab": _TAB},
    "errors": {"an option": _OPTION, "an essay": _ROW, "a menu": _MENU, "a tab": _TAB},
    "length": {"an option": _OPTION},
    "features": {"an option": _OPTION, "a tab": _TAB},
    "languages": {"a feature": _ROW, "a menu": _MENU},
    "compare": {"an essay": _ROW, "a cell": _CELL, "a menu": _MENU},
    "confidence": {"a menu": _MENU},
}


@dataclass(frozen=True)
class Answer:
    """The time from a click until the charts are drawn, and the bytes of data sent meanwhile."""

    seconds: float
    size: int


class _Visitor:
    """One browser session, with a stopwatch and a count of the bytes on its WebSocket."""

    def __init__(self, browser: Any, server: str) -> None:
        self.tab, self.received = Tab(browser, server, width=1920, height=1080), 0
        self.page = self.tab.page
        self.page.set_default_timeout(300_000)
        self.page.on("websocket", lambda socket: socket.on("framereceived", self._count))

    def _count(self, frame: bytes | str) -> None:
        self.received += len(frame)

    def time(self, action: Callable[[], object]) -> Answer:
        before, start = self.received, time.perf_counter()
        action()
        self.tab.settle()
        # Settling waits a while to be sure that the page is idle. That wait is not the page's.
        idle = self.page.evaluate("performance.now() - window.idleSince") / 1000
        return Answer(time.perf_counter() - start - idle, self.received - before)

    def click(self, selector: str) -> Answer | None:
        """None if the page has no such control, as when the run lacks what it needs."""
        target = self.page.locator(selector).filter(visible=True).first
        if not target.count():
            return None
        target.scroll_into_view_if_needed()
        if selector.endswith(_MENU):
            self.tab.open_box(target)
            target = self.page.locator("[role=option]:not([aria-selected=true])").first
            target.hover(timeout=10_000)
        box = target.bounding_box()
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return self.time(partial(self.page.mouse.click, *middle))

    def tour(self, run: str) -> dict[tuple[str, str], Answer | None]:
        answers: dict[tuple[str, str], Answer | None] = {}
        url = f"{self.tab.server}/?run={quote(run)}"
        answers["overview", "load the app"] = self.time(partial(self.page.goto, url))
        for name in [*list(PAGES)[1:], "overview"]:
            link = f"[data-testid=stSidebarNavLink]:has(:text-is('{name.capitalize()}'))"
            answers[name, "open"] = self.click(link)
            for action, selector in _CLICKS.get(name, {}).items():
                answers[name, action] = self.click(f".stMain {selector}")
        self.page.context.close()
        return answers


def main() -> int:
    """Tour the pages on a new server, then again in a new session."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pages", description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN", help="a run folder")
    try:
        run = load_run(parser.parse_args().run.resolve())
    except L1LensError as error:
        parser.exit(2, f"{error}\n")
    print(machine(), flush=True)
    with sync_playwright() as playwright, serving(run.path.parent) as server:
        if (browser := launch(playwright)) is None:
            parser.exit(2, "No Chromium: install it, or run `playwright install chromium`.\n")
        first, second = (_Visitor(browser, server.address).tour(run.path.name) for _ in range(2))

    rows, clicks = [], []
    for step, cold in first.items():
        if cold and (warm := second[step]):
            size = max(cold.size, warm.size) / 1000
            rows.append([*step, f"{cold.seconds:.2f}", f"{warm.seconds:.2f}", f"{size:,.0f}"])
            clicks.append((cold.seconds, warm.seconds))
        else:
            rows.append([*step, "not found", "", ""])
    print_table(["Page", "Click", "New server (s)", "Next visitor (s)", "Sent (kB)"], rows)
    by_visit = zip(*clicks[1:], strict=True)  # Loading the app is not a click.
    for visit, seconds in zip(("New server", "Next visitor"), by_visit, strict=True):
        quick = sum(one <= _TARGET_SECONDS for one in seconds)
        print(
            f"{visit}: {quick} of {len(seconds)} clicks within {_TARGET_SECONDS:g} s, "
            f"median {median(seconds):.2f} s, slowest {max(seconds):.2f} s"
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
