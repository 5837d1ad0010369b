"""The pages on a corpus with corrections."""

from urllib.parse import parse_qs, urlsplit

import pytest

import nli_core
from tests.dashboard.components import drawn
from tests.training.test_corrections import essays, train

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::nli_core.errors.L1LensWarning")]


@pytest.fixture(scope="module")
def run(shared):
    return nli_core.load_run(shared("corrected/run", lambda out: train(essays(), out)))


def said(app):
    return " ".join(one.value for one in [*app.markdown, *app.caption])


def test_a_row_of_the_profile_has_the_rate_of_its_search(open_page, run):
    app = open_page("languages", run, l1="Czech", view="Errors")
    assert "most surely is **missing determiner**: 167 against 0" in said(app)
    for kind, own, *_, search in drawn(app, "The corrections of Czech")["rows"]:
        [query] = parse_qs(urlsplit(search["link"]).query)["q"]
        rate = run.search(query).by_l1.loc["Czech", "per_1000"]
        assert float(own["text"]) == round(rate), kind


def test_an_l1_that_nobody_corrected_is_not_free_of_errors(open_page, tmp_path):
    table = essays().assign(fixed=lambda rows: rows["text"].where(rows["l1"] == "Thai"))
    run = train(table, tmp_path / "run")
    unknown, clean = (open_page("languages", run, l1=l1, view="Errors") for l1 in ("Czech", "Thai"))
    assert "errors are unknown" in said(unknown) and not drawn(unknown, "The corrections")
    assert "**0.00** corrections" in said(clean) and "24 essays that nobody" in said(clean)


def test_the_reader_shows_the_corrections_under_the_model_that_saw_them(open_page, run):
    query = {"item": run.essays["id"].iloc[0], "model": "ensemble-edits"}
    query |= {"result": "All", "item_tab": "Marks and reasons"}

    def corrections(app):
        runs = drawn(app, "The essay")["runs"]
        parts = [part for one in runs for part in one.get("parts", [one])]
        return [part["correction"] for part in parts if part.get("correction")]

    assert corrections(open_page("errors", run, **query)) == ["the"] * 4
    assert corrections(open_page("errors", run, **query, corrections="false")) == []
