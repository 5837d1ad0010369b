import csv
import json

import pytest

from tests.dashboard.components import HOSTILE

pytestmark = pytest.mark.browser


def paste(tab, text):
    tab.page.get_by_role("textbox", name="Essay").fill(text)
    tab.page.get_by_role("button", name="Score").first.click()


def essay(tab):
    return tab.page.get_by_role("group", name="The essay, by sentence")


def evidence(tab):
    return tab.page.get_by_role("group", name="The contributions in the text")


def download(tab, name):
    with tab.page.expect_download() as started:
        tab.page.get_by_role("button", name=name).click()
    return started.value.path().read_text("utf-8-sig")


def test_a_paste_is_shown_as_typed_and_stays_out_of_the_url(visit, tiny_run):
    tab, score = visit("essay"), tiny_run.score(HOSTILE)
    page, last = tab.page, len(score.sentences)
    paste(tab, HOSTILE)
    page.get_by_text("Show each word’s contribution").click()
    assert essay(tab).text_content() == evidence(tab).text_content() == HOSTILE
    assert essay(tab).get_by_role("button").all_text_contents() == [s.text for s in score.sentences]
    assert page.evaluate("window.ran") is None
    assert page.locator(".katex, img[src=x], a[href$=other]").count() == 0
    tab.settle()

    essay(tab).get_by_role("button").first.press("End")
    page.keyboard.press("Enter")
    page.get_by_text(f"For sentence {last},").wait_for()
    tab.settle()
    assert evidence(tab).text_content() == score.sentences[-1].text

    page.get_by_role("grid", name="Each sentence").get_by_role("row").nth(1).click()
    page.get_by_text("For sentence 1,").wait_for()
    tab.settle()

    record = json.loads(download(tab, "All scores as JSON"))
    assert record["probabilities"] == pytest.approx(score.probabilities)
    rows = list(csv.DictReader(download(tab, "All scores as CSV").splitlines(keepends=True)))
    assert rows[-1]["text"] == score.sentences[-1].text

    for name in ("Languages", "Essay"):
        page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
        tab.settle()
    assert page.get_by_role("textbox", name="Essay").input_value() == HOSTILE
    assert essay(tab).text_content() == HOSTILE
    assert page.url == f"{tab.server}/essay?run=tiny"


def test_on_a_phone_a_mark_opens_its_pattern_and_back_leaves_a_file(visit):
    tab = visit("essay", input="Many files")
    page, text = tab.page, "Nowadays, my friend likes 😀. It depends of you. Nowadays, it rains."
    page.set_viewport_size({"width": 390, "height": 800})
    file = {"name": "a.txt", "mimeType": "text/plain", "buffer": text.encode()}
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_role("row", name="a.txt").click()
    essay(tab).locator(".error").click()
    assert essay(tab).locator(".correction").get_attribute("data-correction") == "depends on"
    assert essay(tab).locator(".ring").all_text_contents() == ["depends of"]
    tab.settle()
    for part in [*page.get_by_role("gridcell").all(), *page.locator(".key > *").all()]:
        assert 0 <= (box := part.bounding_box())["x"] <= 390 - box["width"]
    page.go_back()
    page.get_by_role("row", name="a.txt").wait_for()


def test_a_correction_is_typed_and_a_sentence_rewritten_in_place(visit):
    tab = visit("essay")
    page, filler = tab.page, "My friend likes 😀 the book. "
    paste(tab, f"{filler * 12}It depends of you.")
    rows = page.get_by_role("grid", name="Each sentence").get_by_role("row")
    page.get_by_role("button", name="Show all 13 sentences").click()
    assert rows.count() == 14

    essay(tab).locator(".error").click()
    page.get_by_role("textbox", name="Your correction").fill("is up to")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="It is up to you.", pressed=True).wait_for()
    page.get_by_role("button", name="Dismiss", exact=True).click()
    page.get_by_text("and 1 dismissed").wait_for()
    tab.settle()
    assert "likely error" not in page.locator(".st-key-answer").inner_text()

    page.get_by_role("tab", name="What if?").click()
    text = page.get_by_role("group", name="The text to change")
    text.get_by_role("button").last.click()
    page.get_by_role("textbox", name="Sentence 13").fill("It depends on <b>.")
    page.keyboard.press("Control+Enter")
    text.locator("ins").first.wait_for()
    assert "".join(text.locator("del").all_text_contents()) == "of you"
    assert "".join(text.locator("ins").all_text_contents()) == "on <b>"
    page.get_by_role("button", name="Back to the original").click()
    text.locator("ins").first.wait_for(state="detached")
    assert text.text_content() == f"{filler * 12}It depends of you."
