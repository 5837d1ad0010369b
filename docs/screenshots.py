"""Take the pictures in these docs: `make screenshots`. They never show a corpus's text."""

import os
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.server import serving
from nli_core.annotate.download import default_pipeline, find_pipeline
from tests.dashboard.browser import Tab, launch

_IMAGES = Path(__file__).parent / "images"
# Each page's query, and the height of its picture.
_PAGES: dict[str, tuple[dict[str, str], int]] = {
    "overview": ({}, 900),
    "essay": ({}, 2000),
    "confusion": ({}, 900),
    "errors": ({}, 900),
    "length": ({}, 800),
    "features": ({}, 900),
    "languages": ({"l1": "Polish"}, 900),
    "models": ({}, 900),
    "compare": ({}, 900),
    "confidence": ({}, 900),
    "audit": ({}, 900),
    "data": ({}, 800),
}


def main() -> None:
    """Serve the shipped run where no corpus can be found, and photograph its pages."""
    parser = find_pipeline(default_pipeline("en")).folder
    _IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as empty:
        Path(empty, "parsers").symlink_to(parser.parent, target_is_directory=True)
        os.environ |= {"L1LENS_CORPORA": empty, "L1LENS_CACHE": empty}
        with serving(Path(empty)) as server, sync_playwright() as playwright:
            browser = launch(playwright)
            for page, (query, height) in _PAGES.items():
                tab = Tab(browser, server.address, height=height).open(page, **query)
                if page == "essay":
                    tab.page.get_by_role("button", name="Working from home").click()
                    tab.page.get_by_role("group", name="The essay, by sentence").wait_for()
                    tab.page.mouse.move(0, 0)
                    tab.settle()
                tab.page.screenshot(path=_IMAGES / f"{page}.png")
                tab.page.context.close()
            _photograph_causes(Tab(browser, server.address, height=1700))


def _photograph_causes(tab: Tab) -> None:
    """The part of Confusion from the matrices down to the causes of the commonest model error."""
    tab.open("confusion", gold="Portuguese", predicted="Spanish")
    top = tab.page.get_by_role("tab", name="Side by side").bounding_box()
    bottom = tab.page.get_by_role("heading", name="The essays").bounding_box()
    assert top is not None and bottom is not None
    margin = 24
    left = top["x"] - margin
    area = {"x": left, "y": top["y"] + top["height"], "width": 1280 - left - 2 * margin}
    area["height"] = bottom["y"] - area["y"] - margin
    tab.page.screenshot(path=_IMAGES / "causes.png", clip=area)


if __name__ == "__main__":
    main()
