"""The Data page offers a column of corrected essays."""

import shutil
from pathlib import Path

import pytest

from tests.dashboard.test_data import click, upload, words

PLAIN = Path(__file__).parents[1] / "fixtures" / "corrected" / "plain.csv"


@pytest.mark.slow
def test_one_click_takes_the_offered_column(open_page, tiny_run, tmp_path):
    run = shutil.copytree(tiny_run.path, tmp_path / "runs" / "tiny")
    app = upload(open_page("data", run), "plain.csv", PLAIN.read_bytes())
    assert "There are corrections" not in words(app)
    click(app, "Use the corrections in “corrected”")
    assert "There are corrections for 6 essays" in words(app)
    assert not [button for button in app.button if "corrections" in button.label]
