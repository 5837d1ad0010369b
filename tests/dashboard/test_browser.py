"""What only a browser can show: history, downloads, real clicks, and a phone's screen."""

from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest

from nli_core.report import render_html
from tests.dashboard.made_up import LANGUAGES, made_up_run

pytestmark = [pytest.mark.browser, pytest.mark.slow]

MARKUP = [
    "$x$ *y* [a](b) http://a.example:80/{x} www.a.example a@b.example",
    "<b>:smile:</b> :material/add: :red[r] a -> `c` -- d >= e &amp; 1:",
]

# On a busy machine a press, such as the second of a double click, can land between two writes.
PRESS_AFTER_EVERY_WRITE = """() => {
    const write = history.pushState;
    history.pushState = (...entry) => {
        write.apply(history, entry);
        document.body.dispatchEvent(new PointerEvent("pointerdown", { bubbles: true }));
    };
}"""


@pytest.fixture(scope="module")
def other(served_runs):
    return made_up_run(served_runs / "other", LANGUAGES[:3], 30)


def query(tab):
    """The address's keys. One that occurs twice shows both values."""
    return {key: " ".join(words) for key, words in parse_qs(urlsplit(tab.page.url).query).items()}


def entries(tab):
    return tab.page.evaluate("history.length")


def download(tab, key):
    with tab.page.expect_download() as started:
        tab.page.locator(f".st-key-download-{key} button").click()
    return started.value


def test_a_download_has_what_was_just_typed_also_after_a_restart(visit, serving, other):
    tab = visit("errors", run="other", result="All", shortest=1)
    rows, box = other.predictions("document"), tab.page.get_by_label("Fewest tokens")
    for fewest in (200, 300):
        box.fill(str(fewest))
        saved = download(tab, "selection-csv")
        assert set(pd.read_csv(saved.path())["id"]) == set(rows["id"][rows["n_tokens"] >= fewest])
        assert saved.suggested_filename == f"other_selection_document_Fewest-tokens-{fewest}.csv"
    serving.stop()
    serving.start()
    assert download(tab, "selection-csv").path().read_bytes() == saved.path().read_bytes()


def test_back_undoes_one_click_at_a_time(visit, other):
    tab = visit("errors", result="All", prompts="P1")
    steps = [query(tab)]
    tab.open_box(tab.page.get_by_role("combobox", name="Run"))
    tab.page.get_by_role("option", name="other").click()
    steps.append(query(tab.settle()))
    assert steps[-1] == {"run": "other", "result": "All"}
    tab.page.locator("tr[aria-selected]").first.click()
    steps.append(query(tab.settle()))
    assert "item" in steps[-1]
    tab.page.get_by_test_id("stSidebarNav").get_by_text("Models").click()
    steps.append(query(tab.settle()))
    assert steps[-1] == {"run": "other"}
    assert tab.page.locator("[data-testid=stSidebarNav] a[href$='models?run=other']").count() == 1
    tab.click_mark("stacked")
    assert (urlsplit(tab.page.url).path, query(tab)["run"]) == ("/compare", "other")
    for step in reversed(steps):
        tab.page.go_back()
        assert query(tab.settle()) == step
        assert tab.page.get_by_role("combobox", name="Run").input_value() == step["run"]
        assert tab.page.get_by_text("Close the essay").count() == ("item" in step)


def test_a_cell_answers_every_click_and_a_double_click_once(visit, served_runs):
    made_up_run(served_runs / "markup", MARKUP, 30)
    tab = visit("confusion", run="markup", values="Counts")
    tab.page.evaluate(PRESS_AFTER_EVERY_WRITE)
    for times, (gold, predicted) in zip([2, 1, 1, 1, 2], [MARKUP, MARKUP[::-1]] * 3, strict=False):
        before = entries(tab)
        tab.click_mark(f"{gold} taken for {predicted}", 1, times)
        chosen = {"gold": gold, "predicted": predicted, "side": "sentence"}
        assert query(tab) == {"run": "markup", "values": "Counts"} | chosen
        assert entries(tab) - before == 1
    title = tab.page.locator("p", has_text="sentences taken for").first
    assert title.inner_text().startswith(f"{gold} sentences taken for {predicted}: ")
    assert title.locator("a").count() == 0


def test_on_a_phone_labels_stay_apart_and_tables_fit(visit, other):
    tab = visit("length", run="other")
    tab.page.set_viewport_size({"width": 390, "height": 800})
    labels = tab.settle().page.locator('[aria-label^="X-axis"] .role-axis-label text')
    assert ["rotate(" in one.get_attribute("transform") for one in labels.all()] == [True] * 16
    table = tab.open("models", run="other").page.get_by_role("table", name="Table 2")
    assert not table.locator("thead").is_visible()
    assert table.evaluate("table => table.scrollWidth") <= 390


def test_the_html_report_opens_offline(browser, other, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(render_html(other), "utf-8")
    with browser.new_context(offline=True) as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        assert requests == [file.as_uri()]
        assert page.locator("#confusions svg").first.bounding_box()["width"] > 300
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
