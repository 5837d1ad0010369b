"""Chromium, kept to the dashboard's own server."""

import shutil
from pathlib import Path
from urllib.parse import urlencode

from nli_core.ownership import token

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

    def click_mark(self, description, nth=0):
        """Click the middle of a chart's mark, whatever is drawn over it, as a person would."""
        mark = self.page.locator(f'.role-mark > [aria-label*="{description}"]').nth(nth)
        mark.scroll_into_view_if_needed()
        box = mark.bounding_box()
        self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        return self.settle()

    def open_box(self, box):
        """Open a select box. One that is scrolled into view by the click may close again."""
        for _ in range(5):
            box.click()
            self.page.wait_for_timeout(400)
            if self.page.get_by_role("option").count():
                break

    def settle(self):
        """Wait until the script has finished and the charts are drawn."""
        self.page.evaluate("window.idleSince = 0")
        self.page.wait_for_function(_IDLE, polling=50)
        errors = self.page.get_by_test_id("stException").all_inner_texts()
        assert not errors, errors
        return self
