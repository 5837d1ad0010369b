"""In a real browser, the screen, the URL and the downloads agree, and Back undoes one click."""

from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest

from dashboard.shell.navigation import PAGES
from tests.dashboard.made_up import LANGUAGES, made_up_run

pytestmark = [pytest.mark.browser, pytest.mark.slow]

CONTROLS = [
    "[data-testid=stSelectbox] [role=combobox]",
    "[data-testid=stButtonGroup] button[aria-checked=false]",
    "tbody tr[aria-selected=false]",
    "[role=tab][aria-selected=false]",
]


def query(tab):
    return {key: " ".join(words) for key, words in parse_qs(urlsplit(tab.page.url).query).items()}


def entries(tab):
    return tab.page.evaluate("history.length")


def select(tab, key, text):
    tab.open_box(tab.page.locator(f".st-key-{key}").get_by_role("combobox"))
    tab.page.get_by_role("option").filter(has_text=text).first.click()
    tab.page.keyboard.press("Escape")
    return tab.settle()


def download(tab, key):
    with tab.page.expect_download() as started:
        tab.page.locator(f'[class*="st-key-download-{key}"] button').first.click()
    return started.value


@pytest.fixture(scope="module")
def other(served_runs):
    return made_up_run(served_runs / "other", LANGUAGES[:3], 30)


def test_filters_the_url_and_the_download_move_together(visit, other, tiny_run):
    label = next(label for label in tiny_run.labels if label not in other.labels)
    tab = visit("errors", result="All", true=[label, "Klingon"], shortest=5, prompts="P1")
    assert query(tab)["true"] == label
    select(tab, "run", "other")
    assert query(tab) == {"run": "other", "result": "All", "shortest": "5"}
    assert len(pd.read_csv(download(tab, "selection").path())) == len(other.essays)
    select(tab, "model", "sentence")
    assert query(tab) == {"run": "other", "result": "All", "model": "sentence"}

    before = entries(tab)
    tab.page.get_by_test_id("stPagination").get_by_text("3", exact=True).click()
    tab.settle().page.locator("tr[aria-selected]").first.click()
    opened = query(tab.settle())
    assert (opened["page"], entries(tab) - before) == ("3", 2)
    assert {"item", "sentence"} <= set(opened)
    tab.page.go_back()
    assert "item" not in query(tab.settle())
    assert tab.page.get_by_text("Close the essay").count() == 0
    tab.page.go_back()
    assert tab.settle().page.get_by_text("1–10 of 360").count() == 1
    tab.page.go_back()
    assert query(tab.settle())["shortest"] == "5"
    assert tab.page.locator(".st-key-shortest input").input_value() == "5"


def test_a_link_brings_only_its_own_filters(visit, other):
    tab = visit("compare", run="other", outcome="Broken", row="Arabic", grouped="true")
    before = entries(tab)
    tab.page.get_by_test_id("stSidebarNav").get_by_text("Models").click()
    assert query(tab.settle()) == {"run": "other"}
    tab.click_mark("stacked")
    assert urlsplit(tab.page.url).path == "/compare"
    assert set(query(tab)) <= {"run", "a", "b"}
    assert entries(tab) - before == 2
    tab.page.go_back()
    assert tab.settle().page.locator("h1").inner_text() == "Which model is best?"


def test_a_click_on_a_cell_is_one_step_and_stays_out_of_the_saved_chart(visit, other):
    tab = visit("confusion", run="other", values="Counts")
    before = entries(tab)
    tab.click_mark("Arabic taken for Bengali", 1)
    chosen = {"gold": "Arabic", "predicted": "Bengali", "side": "sentence"}
    assert query(tab) == {"run": "other", "values": "Counts"} | chosen
    assert entries(tab) - before == 1
    saved = download(tab, "confusion-right-svg")
    svg = saved.path().read_text("utf-8")
    assert "sentence" in saved.suggested_filename and "other" in saved.suggested_filename
    assert "Run: other" in svg and 'stroke-width="2"' not in svg
    tab.page.get_by_role("tab", name="Difference").click()
    assert query(tab.settle())["matrices"] == "Difference"
    tab.page.go_back()
    assert tab.settle().page.get_by_role("tab", selected=True).inner_text() == "Side by side"


def test_a_chart_answers_every_click_however_many_came_before(visit, other):
    tab = visit("confusion", run="other", values="Counts")
    for gold, predicted in [("Arabic", "Bengali"), ("Bengali", "Arabic")] * 3:
        tab.click_mark(f"{gold} taken for {predicted}", 1)
        assert (query(tab)["gold"], query(tab)["predicted"]) == (gold, predicted)


def seen(tab):
    """The page's words, its controls' values, and the name and content of its first CSV."""
    main = tab.page.get_by_test_id("stMain")
    values = main.locator("input:visible").evaluate_all("all => all.map(box => box.value)")
    chosen = main.locator("[aria-checked=true], [role=tab][aria-selected=true]").all_inner_texts()
    tables = main.locator("table:visible").all_inner_texts()
    file = None
    if main.locator('[class*="st-key-download-"][class*="-csv"] button:visible').count():
        with tab.page.expect_download() as started:
            main.locator('[class*="st-key-download-"][class*="-csv"] button:visible').first.click()
        file = started.value.suggested_filename, started.value.path().read_bytes()
    return main.locator("p:visible").all_inner_texts(), values, chosen, tables, file


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_link_brings_back_its_screen_and_its_download(visit, page):
    tab = visit(page, **({"q": "the"} if page == "search" else {}))
    main, start = tab.page.get_by_test_id("stMain"), tab.page.url
    clicks = 0
    for selector in CONTROLS:
        target = main.locator(selector).filter(visible=True).first
        if not target.count():
            continue
        before, url = entries(tab), tab.page.url
        if "combobox" in selector:
            tab.open_box(target)
            target = tab.page.locator("[role=option]:not([aria-selected=true])").first
        target.click()
        tab.settle()
        assert (tab.page.url != url, entries(tab) - before) == (True, 1), selector
        clicks += 1
    assert clicks or page == "audit", "Only the audit has nothing to choose"
    url, shown = tab.page.url, seen(tab)
    tab.page.reload()
    assert (seen(tab.settle()), tab.page.url) == (shown, url)
    if clicks:
        tab.page.evaluate(f"history.go(-{clicks})")
        tab.page.wait_for_url(start)


def test_text_that_looks_like_markup_is_shown_and_copied_as_it_is(visit, served_runs):
    labels = [
        "http://a.example:80/{x} www.a.example a@b.example",
        ":material/add: :smile: :red[r] a -> b -- c >= d --flag $x$ 1:",
    ]
    made_up_run(served_runs / "markup", labels)
    tab = visit("confusion", run="markup", gold=labels[0], predicted=labels[1])
    title = tab.page.locator("p", has_text="essays taken for").first
    assert title.inner_text().startswith(f"{labels[0]} essays taken for {labels[1]}: ")
    assert title.locator("a").count() == 0
