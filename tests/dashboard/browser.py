"""The dashboard served on loopback, and Chromium kept to that server."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlencode

from nli_core.system.ownership import token
from nli_core.system.paths import DASHBOARD_SCRIPT

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_IDLE = """() => {
    const app = document.querySelector('[data-testid=stApp]');
    const idle = app?.dataset.testScriptState === 'notRunning'
        && document.querySelector('.stMain :is(h1, .stAlert, .stException)')
        && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')
        && [...document.querySelectorAll('[data-testid=stVegaLiteChart]')]
            .every(chart => !chart.checkVisibility() || chart.querySelector('svg, canvas'));
    window.idleSince = idle ? window.idleSince || performance.now() : 0;
    return idle && performance.now() - window.idleSince > 500;
}"""


def launch(playwright):
    """The Chromium on PATH or Playwright's own; None if there is neither."""
    path = next(filter(None, map(shutil.which, _NAMES)), playwright.chromium.executable_path)
    if not Path(path).exists():
        return None
    return playwright.chromium.launch(executable_path=path, args=_OFFLINE)


class Server:
    """A dashboard on a free port of loopback, which can be stopped and started again."""

    def __init__(self, runs, folder):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url, self.runs, self.log = f"http://127.0.0.1:{self.port}", runs, folder / "log"

    def start(self):
        command = [sys.executable, "-m", "streamlit", "run", str(DASHBOARD_SCRIPT)]
        with self.log.open("a") as output:
            self.process = subprocess.Popen(
                [*command, f"--server.port={self.port}", "--server.headless=true"],
                env=os.environ | {"L1LENS_RUNS": str(self.runs)},
                cwd=self.log.parent,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        deadline = time.monotonic() + 120
        while not self._answers():
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.2)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"{self.url}/_stcore/health", timeout=5):
                return True
        except OSError:
            return False


class Tab:
    """One browser session. `page` is Playwright's; `refused` lists requests to other hosts."""

    def __init__(self, browser, server, width=1280, height=900, theme="light", owner=True):
        self._token = {"token": token()} if owner else {}
        self.server = server
        self.refused = []
        size = {"width": width, "height": height}
        self.page = browser.new_context(viewport=size, color_scheme=theme).new_page()
        self.page.set_default_timeout(60_000)
        self.page.on("request", self._note)

    def _note(self, request):
        if not request.url.startswith((self.server, "data:", "blob:")):
            self.refused.append(request.url)

    def open(self, page="", **query):
        path = "" if page == "overview" else page
        self.page.goto(f"{self.server}/{path}?{urlencode(query | self._token, doseq=True)}")
        return self.settle()

    def click_mark(self, description, nth=0, times=1):
        """Click the middle of a chart's mark, whatever is drawn over it, as a person would."""
        mark = self.page.locator(f'.role-mark > [aria-label*="{description}"]').nth(nth)
        mark.scroll_into_view_if_needed()
        box = mark.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        for count in range(1, times + 1):
            self.page.mouse.down(click_count=count)
            self.page.mouse.up(click_count=count)
            self.page.wait_for_timeout(120)
        return self.settle()

    def open_box(self, box):
        """Open a select box with one click. Scrolling closes a box, so that comes first."""
        box.evaluate("box => box.scrollIntoView({block: 'center'})")  # Not under the header.
        self.settle()
        box.click()
        self.page.get_by_role("option").first.wait_for()

    def settle(self):
        """Wait until the script has finished and the charts are drawn."""
        self.page.evaluate("window.idleSince = 0")
        self.page.wait_for_function(_IDLE, polling=50)
        errors = self.page.get_by_test_id("stException").all_inner_texts()
        assert not errors, errors
        return self
