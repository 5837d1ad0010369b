"""For .ci/check-wheel: the dashboard on a loopback port has its theme, its run, and can score."""

import socket
import sys
import time
import tomllib

from playwright.sync_api import sync_playwright

from nli_core.system.paths import DASHBOARD_SCRIPT
from tests.dashboard.browser import Tab, launch


def main(port):
    for _ in range(240):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                break
        time.sleep(0.5)
    config = tomllib.loads((DASHBOARD_SCRIPT.parent / ".streamlit/config.toml").read_text())
    background = tuple(bytes.fromhex(config["theme"]["dark"]["backgroundColor"][1:]))
    with sync_playwright() as playwright:
        tab = Tab(launch(playwright), f"http://127.0.0.1:{port}", theme="dark").open()
        assert "KUPA-KEYS" in tab.page.inner_text("body")
        style = tab.page.get_by_test_id("stApp").evaluate(
            "e => getComputedStyle(e).backgroundColor"
        )
        assert style == f"rgb{background}", style
        box = tab.open("essay").page.locator("textarea").first
        box.fill("I am agree that the people is very friendly here.")
        box.press("Control+Enter")
        tab.page.get_by_text("very short").first.wait_for()
        assert not tab.settle().refused


if __name__ == "__main__":
    main(int(sys.argv[1]))
