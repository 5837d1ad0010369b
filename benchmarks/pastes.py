"""The dashboard's memory over many pastes in Chromium, each with words that it has never seen."""

import argparse
import random
import string
import sys
import tempfile
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.measuring import machine, print_table, verdict
from benchmarks.pages import serving
from nli_core.paths import DASHBOARD_SCRIPT
from tests.dashboard.browser import Tab, launch

_READINGS = 10
_MOST_GROWTH = 30e6
"""Bytes, from the lowest reading to the last. The first comes after everything has loaded."""


def _server_memory() -> int:
    """Without libraries' pages, which the system may take back and so hide a leak."""
    children = psutil.Process().children()
    memory = next(c for c in children if "streamlit" in c.cmdline()).memory_info()
    return memory.rss - getattr(memory, "shared", 0)


def main() -> int:
    """Paste into one session. The exit status is 1 if memory grows."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pastes", description=__doc__)
    parser.add_argument("--pastes", type=int, default=1000)
    step = max(parser.parse_args().pastes // _READINGS, 1)
    sample = next((DASHBOARD_SCRIPT.parent / "samples").glob("*.txt")).read_text(encoding="utf-8")
    rng, readings = random.Random(0), {}
    print(machine(), flush=True)
    with (
        tempfile.TemporaryDirectory() as runs,
        serving(Path(runs)) as server,
        sync_playwright() as playwright,
    ):
        if (browser := launch(playwright)) is None:
            parser.exit(2, "No Chromium: install it, or run `playwright install chromium`.\n")
        page = Tab(browser, server, height=400).open("essay").page
        for number in range(1, step * _READINGS + 1):
            words = ["".join(rng.choices(string.ascii_lowercase, k=8)) for _ in range(20)]
            page.locator("textarea").fill(f"{' '.join(words)}. {sample}")
            page.locator("textarea").press("Control+Enter")
            evidence = page.get_by_role("group", name="The evidence in the text")
            evidence.filter(has_text=words[0]).wait_for()
            page.locator("[data-test-script-state=notRunning]").wait_for()
            if number % step == 0:
                readings[number] = _server_memory()
                print(f"{number} pastes: {readings[number] / 1e6:.0f} MB", file=sys.stderr)
    print_table(
        ["Pastes", "Server (MB)"], ([str(n), f"{b / 1e6:.0f}"] for n, b in readings.items())
    )
    growth = readings[step * _READINGS] - min(readings.values())
    print(f"Growth {growth / 1e6:+.0f} MB: {verdict(growth <= _MOST_GROWTH)}")
    return 0 if growth <= _MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
