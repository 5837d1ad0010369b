"""The Audit page, and names that look like Markdown."""

import pytest

from tests.analysis.planted import LABELS, answered, bare_run, full_run, write_run
from tests.dashboard.components import said

pytestmark = pytest.mark.slow


def test_a_bare_run_says_which_checks_it_cannot_make(open_page, tmp_path):
    assert said(open_page("audit", bare_run(tmp_path / "bare"))).count("Cannot be checked") == 6


def test_the_audit_leads_with_a_leak_and_its_remedy(open_page, tmp_path):
    rows = answered(LABELS * 30, 0.5, prompt=["*a*", "*a*", "b", "c"] * 30)
    text = said(open_page("audit", write_run(tmp_path / "run", {"document": rows})))
    assert "raises a warning: the prompt as a clue to the L1" in text
    assert "Train again with “Hold out whole prompts”" in text


@pytest.mark.parametrize("page", ["errors", "confidence", "audit"])
def test_two_labels_of_markdown(open_page, tmp_path, page):
    text = said(open_page(page, full_run(tmp_path / "run", ["*x*", "$y$"], 15)))
    assert "*x*" not in text
    assert "$y$" not in text
